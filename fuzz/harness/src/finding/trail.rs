//! The evidence that two reduced failures have one cause, or that they have two.
//!
//! Alike programs are one bug unless their trails contradict each other. Programs that differ, in
//! their operations, their selector or their target, are one bug only if their trails agree in full.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::blame::{Attribution, Relation};
use crate::clue::Clues;
use crate::compiler::Certainty;
use crate::verdict::Pass;

/// Whether the reproducer fails, by the name of where it was tried.
pub type Outcomes = BTreeMap<String, bool>;

/// It is empty for a compiler with a tracer, whose passes and rules say all this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trail {
    /// The [scope](crate::blame::scope) that starts its class.
    pub scope: String,
    /// All the features of its reproducer.
    pub traits: Clues,
    pub pass: Option<Pass>,
    certainty: Option<Certainty>,
    cures: BTreeSet<String>,
    releases: Outcomes,
    settings: Outcomes,
    /// Of targets, its own among them.
    families: Outcomes,
}

fn agree(own: &Outcomes, other: &Outcomes) -> bool {
    own.iter().all(|(name, fails)| other.get(name).is_none_or(|it| it == fails))
}

impl Trail {
    pub fn new(scope: String, traits: Clues) -> Trail {
        Trail { scope, traits, ..Trail::default() }
    }

    pub fn follow(&mut self, Attribution { culprit, elsewhere }: &Attribution, families: Outcomes) {
        if let Some(culprit) = culprit {
            (self.pass, self.certainty) = (Some(culprit.pass.clone()), culprit.certainty);
            self.cures = culprit.cures.iter().cloned().collect();
        }
        for other in elsewhere {
            let (outcomes, name) = match other.relation {
                Some(Relation::OtherSettings) => (&mut self.settings, other.flags.join(" ")),
                _ => (&mut self.releases, other.compiler.clone()),
            };
            outcomes.extend(other.fails.map(|fails| (name, fails)));
        }
        self.families = families;
    }

    /// The pass, if it is certain.
    pub fn convict(&self) -> Option<&Pass> {
        self.pass.as_ref().filter(|_| self.certainty == Some(Certainty::Shown))
    }

    /// Whether one is certain of a pass that the other, which was looked into, does not blame.
    pub fn blames_another_pass(&self, other: &Trail) -> bool {
        let is_followed = |trail: &Trail| !trail.families.is_empty();
        is_followed(self) && is_followed(other) && self.convict() != other.convict()
    }

    pub fn contradicts(&self, other: &Trail) -> bool {
        self.blames_another_pass(other) || !agree(&self.releases, &other.releases)
    }

    pub fn agrees_with(&self, other: &Trail) -> bool {
        let is_common =
            |(name, &fails): (&String, &bool)| fails && other.families.get(name) == Some(&true);
        let is_one_place = if self.scope == other.scope {
            agree(&self.settings, &other.settings) && agree(&self.families, &other.families)
        } else {
            // A pass that is shown to be wrong is the same code wherever it runs.
            self.convict().is_some()
                || agree(&self.families, &other.families) && self.families.iter().any(is_common)
        };
        let shares_cure = self.cures == other.cures || !self.cures.is_disjoint(&other.cures);
        self.pass.is_some()
            && self.pass == other.pass
            && is_one_place
            && !self.contradicts(other)
            && (shares_cure || self.scope != other.scope)
    }
}
