//! What a compiler can tell of a failure's cause.

use std::fmt;
use std::sync::Arc;

use phizz_ir::Module;
use serde::{Deserialize, Serialize};

use super::Compiler;
use crate::Target;
use crate::case::Case;
use crate::clue::Clues;
use crate::verdict::{Failure, Pass, Verdict};

/// A failure, and the means to test again.
pub struct Inquiry<'a> {
    pub case: &'a Case,
    pub target: Target,
    pub failure: &'a Failure,
    /// Tests a case on the same target, with any compiler.
    pub test: &'a mut dyn FnMut(&dyn Compiler, &Case) -> Verdict,
}

impl Inquiry<'_> {
    /// Whether another compiler gets the case wrong too. `None` if it cannot be compared there.
    pub fn fails_with(&mut self, compiler: &dyn Compiler) -> Option<bool> {
        let verdict = (self.test)(compiler, self.case);
        match verdict.failure() {
            Some(failure) if failure.kind == self.failure.kind => Some(true),
            _ => verdict.skip().is_none().then_some(verdict.problem.is_some()),
        }
    }
}

/// How sure it is that a pass holds a bug, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Certainty {
    #[serde(rename = "certain")]
    Shown,
    #[serde(rename = "very-likely")]
    Rejected,
    #[serde(rename = "likely")]
    Needed,
    #[serde(rename = "suspected")]
    Suspected,
}

impl Certainty {
    fn words(self) -> [&'static str; 2] {
        match self {
            Certainty::Shown => ["certain", "all is well before it, and it then goes wrong"],
            Certainty::Rejected => ["very likely", "a verifier rejects its output"],
            Certainty::Needed => {
                ["likely", "bisection needs it, but it may only bring out a later pass's bug"]
            }
            Certainty::Suspected => ["suspected", "no IR pass and no optional pass is at fault"],
        }
    }

    pub fn word(self) -> &'static str {
        self.words()[0]
    }
}

/// With its reason.
impl fmt::Display for Certainty {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.words().join(": "))
    }
}

/// The pass to name in a report.
#[derive(Clone, Debug)]
pub struct Culprit {
    pub pass: Pass,
    /// `None` if the compiler does not say.
    pub certainty: Option<Certainty>,
    /// Further flags, each set of which makes the case pass.
    pub cures: Vec<String>,
    /// For a pass on IR, its input, which is right, and its output, which is wrong.
    pub change: Option<[Module; 2]>,
}

impl Culprit {
    pub fn new(pass: Pass, certainty: impl Into<Option<Certainty>>) -> Culprit {
        Culprit { pass, certainty: certainty.into(), cures: Vec::new(), change: None }
    }
}

/// The first pass after which a program is wrong.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    pub pass: Pass,
    /// An earlier pass that could not be judged on this program, and may be the wrong one.
    pub suspect: Option<Pass>,
    /// The program as the pass got it, under the case's handles.
    pub input: Arc<Module>,
    /// What the pass was given, and what it did.
    pub clues: Clues,
}

/// A view of what a compiler's passes do. They are shared among its targets.
pub trait Tracer {
    /// It is asked of each candidate of a reduction, so it should cost about one test.
    fn diagnose(&self, inquiry: &mut Inquiry) -> Option<Diagnosis>;

    /// Each pass that runs on a case, with the clues that a failure in it would have.
    fn survey(&self, case: &Case, target: Target) -> Vec<(Pass, Clues)>;

    /// The targets whose programs show how common this one's clues are.
    fn peers(&self, target: Target) -> Vec<Target>;
}
