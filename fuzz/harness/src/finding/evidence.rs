//! The evidence on which a known bug excuses a failure.
//!
//! A failure is reduced, perhaps along several paths. A trait of every small program so reached is
//! one that the failure needs. A bug explains a failure that has what all its own failures needed,
//! and needs little that none of them had. Reduction leaves some traits by chance, so there is
//! a little slack, which shrinks as more of the bug's failures are seen. No slack covers the lack
//! of a message that all of them had.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Marks;
use super::marks::{MOST_TELLING, is_rule};

/// Starts the name of a trait that is no feature, and so is never in a signature.
pub const CIRCUMSTANCE: &str = "with ";
/// Starts the name of the trait that says how a program fails.
pub const SYMPTOM: &str = "with the symptom ";
/// The same, for whether the compiler stops, or its code is illegal or wrong.
pub const OUTCOME: &str = "with the outcome ";
/// The same, for what a prover says is the first thing to go wrong.
pub const REFUTATION: &str = "with the refutation ";

/// The slack for any bug. To lack one of its traits costs 1, so this allows only strange ones.
const LEAST_SLACK: f64 = 0.9;
/// The further slack for each rare trait of a bug that was seen once, of which a common one gets half.
const FIRST_SLACK: f64 = 0.4;
/// A bug whose symptoms are this few, after so many failures, is unlikely to have others.
const FEW_SYMPTOMS: usize = 2;
const SETTLING_FAILURES: u64 = 8;

/// Each with the number of programs in a fixed sample that have it.
pub type Traits = BTreeMap<String, u32>;

/// What the reductions of one failure showed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Example {
    /// Of all its small programs.
    needed: Traits,
    /// Of only some.
    chance: BTreeSet<String>,
}

impl Example {
    pub fn new(traits: Traits) -> Example {
        Example { needed: traits, chance: BTreeSet::new() }
    }

    /// Takes in another small program of the same failure.
    pub fn add(&mut self, traits: Traits) {
        let lost = self.needed.extract_if(.., |name, _| !traits.contains_key(name));
        self.chance.extend(lost.map(|(name, _)| name));
        self.chance.extend(traits.into_keys().filter(|name| !self.needed.contains_key(name)));
    }

    fn has(&self, name: &str) -> bool {
        self.needed.contains_key(name) || self.chance.contains(name)
    }

    /// Whether this failure alone would have the signature, and that says more than its class.
    pub fn fits(&self, class: &str, signature: &str) -> bool {
        let mut core = self.needed.clone();
        core.retain(|name, _| !name.starts_with(CIRCUMSTANCE));
        let marks = Marks { class: class.into(), core, symptoms: Vec::new() };
        marks.signature() == signature && (marks.key().is_some() || names_a_place(class))
    }
}

/// Whether a compiler's message has a function or a file of its source, as a bare signal has not.
pub fn names_a_place(message: &str) -> bool {
    ["::", ".rs:", ".c:", ".cc:", ".cpp:", ".h:"].iter().any(|sign| message.contains(sign))
}

/// The examples of one finding.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// How many failures were reduced. Several may give one example.
    pub failures: u64,
    pub examples: BTreeSet<Example>,
    /// An example came from format 1, and has only features.
    pub is_partial: bool,
}

impl Evidence {
    pub fn of(example: Example) -> Evidence {
        Evidence { failures: 1, examples: [example].into(), is_partial: false }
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
    /// Whether the compiler counts its rules. Without them, any operation may be the cause.
    has_rules: bool,
    /// Whether it has shown all the symptoms that it is likely to have.
    is_settled: bool,
}

fn is_in_program(name: &str) -> bool {
    ![SYMPTOM, OUTCOME, REFUTATION].iter().any(|start| name.starts_with(start))
}

impl Cause {
    /// `None` if the examples have nothing in common, so that any failure would fit.
    pub fn of(evidence: &Evidence, has_rules: bool) -> Option<Cause> {
        let mut whole = evidence.examples.first()?.clone();
        for example in &evidence.examples {
            whole.add(example.needed.clone());
            whole.chance.extend(example.chance.iter().cloned());
        }
        whole.needed.keys().find(|name| !name.starts_with(OUTCOME))?;
        let needs = whole.needed.iter().filter(|(name, _)| is_in_program(name));
        let needs: f64 =
            needs.map(|(_, &often)| if often <= MOST_TELLING { 1.0 } else { 0.5 }).sum();
        let slack = LEAST_SLACK + FIRST_SLACK * needs / evidence.failures as f64;
        let names = whole.needed.keys().chain(&whole.chance);
        let symptoms = names.filter(|name| name.starts_with(SYMPTOM)).count();
        let is_settled =
            evidence.failures >= SETTLING_FAILURES && (1..=FEW_SYMPTOMS).contains(&symptoms);
        Some(Cause { whole, slack, has_rules, is_settled })
    }

    pub fn explains(&self, example: &Example) -> bool {
        let needed = || self.whole.needed.keys();
        let lacking = Vec::from_iter(needed().filter(|name| !example.has(name)));
        let strange = example.needed.iter().filter(|(name, _)| !self.whole.has(name));
        let cost = |(name, &often): (&String, &u32)| match often <= MOST_TELLING {
            // A checker has many words for one mistake, so new ones alone are no other bug.
            _ if self.is_settled && name.starts_with(SYMPTOM) => LEAST_SLACK,
            _ if !self.has_rules && !name.starts_with(CIRCUMSTANCE) => 0.5,
            true if is_rule(name) => 0.5,
            true => 0.25,
            false => 0.0,
        };
        // The engine's message names the invariant that broke, which leaves less to the other traits.
        let is_named = self.has_rules && needed().any(|name| name.starts_with(SYMPTOM));
        let weight = if is_named { 0.5 } else { 1.0 };
        lacking.iter().all(|name| is_in_program(name))
            && 2 * lacking.len() < needed().filter(|name| is_in_program(name)).count().max(1)
            && lacking.len() as f64 + weight * strange.map(cost).sum::<f64>() <= self.slack
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// All its traits are rare.
    fn example(names: &[&str]) -> Example {
        Example::new(names.iter().map(|&name| (name.into(), 1)).collect())
    }

    fn cause(failures: u64, examples: &[&[&str]]) -> Cause {
        let examples = examples.iter().map(|names| example(names)).collect();
        Cause::of(&Evidence { failures, examples, is_partial: false }, true).unwrap()
    }

    #[test]
    fn a_new_symptom_leaves_no_slack_once_the_old_ones_are_settled() {
        let [first, second, third] = ["a", "b", "c"].map(|words| format!("{SYMPTOM}{words}"));
        let examples: [&[&str]; 2] = [&["swap", &first], &["swap", &second]];
        assert!(cause(2, &examples).explains(&example(&["swap", "spill", &third])));
        assert!(!cause(20, &examples).explains(&example(&["swap", "spill", &third])));
        assert!(cause(20, &examples).explains(&example(&["swap", "spill", &second])));
        assert!(cause(20, &examples).explains(&example(&["swap", &third])));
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
