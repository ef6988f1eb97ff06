//! The facts by which failures are told apart.
//!
//! A clue is stored as its text. Format 1 did not mark rules, so a rule equals an operation of its name.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub type Clues = BTreeSet<Clue>;

/// Each is named by the words that start its stored text. The first that fits counts.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray, strum::IntoStaticStr,
)]
pub enum Sort {
    /// How the program fails.
    #[strum(serialize = "with the symptom ")]
    Symptom,
    /// Whether the compiler stops, or its code is illegal or wrong.
    #[strum(serialize = "with the outcome ")]
    Outcome,
    /// What a prover says is the first thing to go wrong.
    #[strum(serialize = "with the refutation ")]
    Refutation,
    /// Something in the program that is too common for a signature, such as a flag or a loop.
    #[strum(serialize = "with ")]
    Circumstance,
    /// A rule that the compiler applied.
    #[strum(serialize = "rule ")]
    Rule,
    /// An operation in the program.
    #[strum(serialize = "")]
    Operation,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Clue {
    pub sort: Sort,
    pub name: String,
}

impl Sort {
    pub fn named(self, name: impl ToString) -> Clue {
        Clue { sort: self, name: name.to_string() }
    }
}

impl Clue {
    /// Whether it may be in a signature.
    pub fn is_feature(&self) -> bool {
        matches!(self.sort, Sort::Rule | Sort::Operation)
    }

    /// Whether it tells of the program, and not of how that fails.
    pub fn is_of_program(&self) -> bool {
        self.is_feature() || self.sort == Sort::Circumstance
    }

    fn identity(&self) -> (Option<Sort>, &str) {
        (Some(self.sort).filter(|_| !self.is_feature()), &self.name)
    }
}

impl Ord for Clue {
    fn cmp(&self, other: &Clue) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl PartialOrd for Clue {
    fn partial_cmp(&self, other: &Clue) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Clue {
    fn eq(&self, other: &Clue) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Clue {}

impl From<Clue> for String {
    fn from(clue: Clue) -> String {
        format!("{}{}", <&str>::from(clue.sort), clue.name)
    }
}

impl From<String> for Clue {
    fn from(text: String) -> Clue {
        let read = |&sort: &Sort| Some(sort.named(text.strip_prefix(<&str>::from(sort))?));
        Sort::VARIANTS.iter().find_map(read).expect("any text is an operation")
    }
}
