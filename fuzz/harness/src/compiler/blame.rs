//! What a compiler can tell of a failure's cause.

use std::sync::Arc;

use phizz_ir::Module;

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
