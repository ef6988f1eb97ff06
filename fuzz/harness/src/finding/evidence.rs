//! The evidence on which a known bug excuses a failure.
//!
//! A failure is reduced, perhaps along several paths. A clue of every small program so reached is
//! one that the failure needs. A bug explains a failure that has what all its own failures needed,
//! and needs little that none of them had. Reduction leaves some clues by chance, so there is
//! a little slack, which shrinks as more of the bug's failures are seen. No slack covers the lack
//! of a message that all of them had.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::marks::MOST_TELLING;
use super::{Frequencies, Marks, Trail};
use crate::blame::operations;
use crate::clue::{Clue, Clues, Sort};
use crate::verdict::names_a_place;

/// The slack for any bug. To lack one of its clues costs 1, so this allows only strange ones.
const LEAST_SLACK: f64 = 0.9;
/// The further slack for each rare clue of a bug that was seen once, of which a common one gets half.
const FIRST_SLACK: f64 = 0.4;
/// A bug whose symptoms are this few, after so many failures, is unlikely to have others.
const FEW_SYMPTOMS: usize = 2;
const SETTLING_FAILURES: u64 = 8;

/// What the reductions of one failure showed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Example {
    /// Of all its small programs.
    needed: Frequencies,
    /// Of only some.
    chance: Clues,
}

impl Example {
    pub fn new(clues: Frequencies) -> Example {
        Example { needed: clues, chance: BTreeSet::new() }
    }

    /// Takes in another small program of the same failure.
    pub fn add(&mut self, clues: Frequencies) {
        let lost = self.needed.extract_if(.., |clue, _| !clues.contains_key(clue));
        self.chance.extend(lost.map(|(clue, _)| clue));
        self.chance.extend(clues.into_keys().filter(|clue| !self.needed.contains_key(clue)));
    }

    fn has(&self, clue: &Clue) -> bool {
        self.needed.contains_key(clue) || self.chance.contains(clue)
    }

    /// Whether this failure alone would have the signature, and that says more than its class. The
    /// signatures of format 1 are those without a trail.
    pub fn fits(&self, of_finding: &Marks, signature: &str) -> bool {
        let mut core = self.needed.clone();
        core.retain(|clue, _| clue.is_feature());
        let released = Marks { core: core.clone(), trail: Trail::default(), ..of_finding.clone() };
        let essential = operations::essential(&core.keys().cloned().collect());
        core.retain(|clue, _| essential.contains(clue));
        let marks = Marks { core, ..of_finding.clone() };
        [marks.signature(), released.signature()].iter().any(|own| own == signature)
            && (marks.key().is_some() || names_a_place(&marks.class))
    }
}

/// The examples of one finding.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// How many failures were reduced. Several may give one example.
    pub failures: u64,
    pub examples: BTreeSet<Example>,
    /// An example came from format 1, and has only features.
    pub is_partial: bool,
    /// Whether the compiler counts its rules. Without them, any operation may be the cause.
    #[serde(default)]
    pub has_rules: bool,
}

impl Evidence {
    pub fn of(example: Example, has_rules: bool) -> Evidence {
        Evidence { failures: 1, examples: [example].into(), is_partial: false, has_rules }
    }

    /// `is_overlapping` says that they have failures in common.
    pub fn merge(&mut self, other: Evidence, is_overlapping: bool) {
        let (own, more) = (self.failures, other.failures);
        self.failures = if is_overlapping { own.max(more) } else { own + more };
        self.examples.extend(other.examples);
        self.is_partial |= other.is_partial;
    }
}

/// What the examples of a bug say of its cause.
#[derive(Clone, Debug)]
pub struct Cause {
    whole: Example,
    slack: f64,
    has_rules: bool,
    /// Whether it has shown all the symptoms that it is likely to have.
    is_settled: bool,
}

impl Cause {
    /// `None` if the examples have nothing in common, so that any failure would fit.
    pub fn of(evidence: &Evidence) -> Option<Cause> {
        let mut whole = evidence.examples.first()?.clone();
        for example in &evidence.examples {
            whole.add(example.needed.clone());
            whole.chance.extend(example.chance.iter().cloned());
        }
        whole.needed.keys().find(|clue| clue.sort != Sort::Outcome)?;
        let needs = whole.needed.iter().filter(|(clue, _)| clue.is_of_program());
        let needs: f64 =
            needs.map(|(_, &often)| if often <= MOST_TELLING { 1.0 } else { 0.5 }).sum();
        let slack = LEAST_SLACK + FIRST_SLACK * needs / evidence.failures as f64;
        let names = whole.needed.keys().chain(&whole.chance);
        let symptoms = names.filter(|clue| clue.sort == Sort::Symptom).count();
        let is_settled =
            evidence.failures >= SETTLING_FAILURES && (1..=FEW_SYMPTOMS).contains(&symptoms);
        Some(Cause { whole, slack, has_rules: evidence.has_rules, is_settled })
    }

    pub fn explains(&self, example: &Example) -> bool {
        let needed = || self.whole.needed.keys();
        let lacking = Vec::from_iter(needed().filter(|clue| !example.has(clue)));
        let strange = example.needed.iter().filter(|(clue, _)| !self.whole.has(clue));
        let cost = |(clue, &often): (&Clue, &u32)| match often <= MOST_TELLING {
            // A reduction may slip to the known bug, and then only its first message is left to tell.
            _ if self.is_settled && clue.sort == Sort::Symptom => f64::INFINITY,
            _ if !self.has_rules && clue.is_feature() => 0.5,
            true if clue.sort == Sort::Rule => 0.5,
            true => 0.25,
            false => 0.0,
        };
        // Such a compiler's message names the invariant that broke, which leaves less to the other clues.
        let is_named = self.has_rules && needed().any(|clue| clue.sort == Sort::Symptom);
        let weight = if is_named { 0.5 } else { 1.0 };
        lacking.iter().all(|clue| clue.is_of_program())
            && 2 * lacking.len() < needed().filter(|clue| clue.is_of_program()).count().max(1)
            && lacking.len() as f64 + weight * strange.map(cost).sum::<f64>() <= self.slack
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYMPTOM: &str = "with the symptom ";
    const REFUTATION: &str = "with the refutation ";

    /// All its clues are rare, and its features are rules.
    fn example(names: &[&str]) -> Example {
        let clue = |name: &&str| match Clue::from(name.to_string()) {
            clue if clue.is_feature() => Sort::Rule.named(name),
            clue => clue,
        };
        Example::new(names.iter().map(|name| (clue(name), 1)).collect())
    }

    fn cause(failures: u64, examples: &[&[&str]]) -> Cause {
        let examples = examples.iter().map(|names| example(names)).collect();
        Cause::of(&Evidence { failures, examples, is_partial: false, has_rules: true }).unwrap()
    }

    #[test]
    fn a_new_symptom_is_another_bug_once_the_old_ones_are_settled() {
        let [first, second, third] = ["a", "b", "c"].map(|words| format!("{SYMPTOM}{words}"));
        let examples: [&[&str]; 2] = [&["swap", &first], &["swap", &second]];
        assert!(cause(2, &examples).explains(&example(&["swap", "spill", &third])));
        assert!(!cause(20, &examples).explains(&example(&["swap", "spill", &third])));
        assert!(cause(20, &examples).explains(&example(&["swap", "spill", &second])));
        assert!(!cause(20, &examples).explains(&example(&["swap", &third])));
    }

    #[test]
    fn no_slack_covers_another_refutation() {
        let [mask, phi] = ["mask", "phi"].map(|words| format!("{REFUTATION}{words}"));
        let cause = cause(1, &[&["mask-loop", "mask-reload", "empty-loop", &mask]]);
        assert!(cause.explains(&example(&["mask-loop", "mask-reload", &mask])));
        assert!(!cause.explains(&example(&["mask-loop", "mask-reload", "empty-loop", &phi])));
    }

    #[test]
    fn a_shared_message_allows_a_few_more_strange_rules() {
        let symptom = format!("{SYMPTOM}a");
        let named = cause(20, &[&["swap", &symptom]]);
        assert!(!cause(20, &[&["swap"]]).explains(&example(&["swap", "spill", "reload"])));
        assert!(named.explains(&example(&["swap", "spill", "reload", &symptom])));
        let many = ["swap", "spill", "reload", "recompute", "long-cycle", &symptom];
        assert!(!named.explains(&example(&many)));
    }
}
