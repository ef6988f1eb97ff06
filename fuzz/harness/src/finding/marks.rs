//! What tells one bug from another.
//!
//! Marks that are merged keep only what they share. So a bug that was wrongly taken for another
//! gets its own finding as soon as it shows without that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::clue::{Clue, Sort};

/// A feature that more programs of the sample have is likely to be there by chance.
pub(super) const MOST_TELLING: u32 = 60;

/// Each clue with the number of programs in a fixed sample that have it.
pub type Frequencies = BTreeMap<Clue, u32>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Marks {
    /// Failures of different classes are different bugs.
    pub class: String,
    /// The features that all its minimal programs share, and so what it seems to need.
    pub core: Frequencies,
    /// What a checker or a crash said. Wrong code says nothing.
    pub symptoms: Vec<String>,
}

impl Marks {
    /// The rarest feature of the core.
    pub fn key(&self) -> Option<&Clue> {
        self.core.iter().min_by_key(|&(_, frequency)| frequency).map(|(feature, _)| feature)
    }

    pub fn signature(&self) -> String {
        self.key().map_or(self.class.clone(), |key| format!("{}: {}", self.class, key.name))
    }

    pub fn is_same_bug(&self, other: &Marks) -> bool {
        self.class == other.class
            && (self.key() == other.key() || self.explains(other) || other.explains(self))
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
