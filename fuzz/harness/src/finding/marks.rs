//! What tells one bug from another.
//!
//! Marks that are merged keep only what they share. So a bug that was wrongly taken for another
//! gets its own finding as soon as it shows without that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Trail;
use crate::blame::operations::{in_ir_words, kin};
use crate::clue::{Clue, Sort};
use crate::verdict::Kind;

/// A feature that more programs of the sample have is likely to be there by chance.
pub(super) const MOST_TELLING: u32 = 60;

/// Each clue with the number of programs in a fixed sample that have it.
pub type Frequencies = BTreeMap<Clue, u32>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marks {
    /// Failures of different classes are different bugs.
    pub class: String,
    /// The features that all its minimal programs share, and so what it seems to need.
    pub core: Frequencies,
    /// What a checker or a crash said. Wrong code says nothing.
    pub symptoms: Vec<String>,
    /// That of its best reproducer.
    #[serde(default)]
    pub trail: Trail,
}

impl Marks {
    /// The rarest feature of the core.
    pub fn key(&self) -> Option<&Clue> {
        self.core.iter().min_by_key(|&(_, frequency)| frequency).map(|(feature, _)| feature)
    }

    /// Wrong code that one pass is shown to make goes by that pass, on any target.
    pub fn signature(&self) -> String {
        let is_wrong_code = self.manner().starts_with(&format!(" {}", Kind::WrongCode));
        let heading = match self.trail.convict().filter(|_| is_wrong_code) {
            Some(pass) => format!("{pass}{}", self.manner()),
            None => self.class.clone(),
        };
        // A tracer's words are its own.
        let spell = |key: &Clue| match self.trail.scope.is_empty() {
            true => format!(": {}", key.name),
            false => format!(": {}", in_ir_words(&key.name)),
        };
        heading + &self.key().map(spell).unwrap_or_default()
    }

    /// Its class without the scope.
    fn manner(&self) -> &str {
        self.class.strip_prefix(&self.trail.scope).unwrap_or(&self.class)
    }

    /// Whether their programs are alike, and nothing speaks for two bugs.
    pub fn is_same_form(&self, other: &Marks) -> bool {
        self.class == other.class
            && (self.key() == other.key() || self.explains(other) || other.explains(self))
            && !self.trail.contradicts(&other.trail)
    }

    /// Whether all that is known of their causes agrees, and each has the kin of the other's key.
    pub fn has_same_cause(&self, other: &Marks) -> bool {
        let has_key_of = |own: &Marks, other: &Marks| {
            other
                .key()
                .is_none_or(|key| own.trail.traits.iter().any(|it| kin(&it.name) == kin(&key.name)))
        };
        self.manner() == other.manner()
            && self.trail.agrees_with(&other.trail)
            && self.key().is_some() == other.key().is_some()
            && (has_key_of(self, other) || has_key_of(other, self))
    }

    /// Whether the other has this one's key or one of its telling rules. A bug with nothing that
    /// tells is known by its symptoms.
    fn explains(&self, other: &Marks) -> bool {
        let telling = self.core.iter().filter(|&(_, &frequency)| frequency <= MOST_TELLING);
        let rules = telling.clone().map(|(clue, _)| clue).filter(|clue| clue.sort == Sort::Rule);
        self.key().into_iter().chain(rules).any(|feature| other.core.contains_key(feature))
            || telling.count() == 0 && self.symptoms.iter().any(|it| other.symptoms.contains(it))
    }

    pub fn merge(&mut self, other: &Marks) {
        self.core.retain(|feature, _| other.core.contains_key(feature));
        self.symptoms.extend(other.symptoms.iter().cloned());
        self.symptoms.sort();
        self.symptoms.dedup();
    }
}
