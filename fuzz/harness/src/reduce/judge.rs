//! Decides whether a candidate still fails: by the compiler under test, or by a user's script.

use std::ffi::OsString;
use std::path::Path;

use phizz_programs::wrap::callable;

use crate::Error;
use crate::blame::Blame;
use crate::case::Case;
use crate::clue::Clues;
use crate::tester::{Tester, parts};
use crate::tool::{self, End};
use crate::verdict::Failure;

pub trait Judge {
    /// How many instructions of candidates it would rather have at once.
    fn batch_instructions(&self) -> usize {
        0
    }

    /// Whether it ignores the bits that LLVM leaves open, as the oracle does.
    fn knows_open_bits(&self) -> bool {
        false
    }

    fn first_failing(&mut self, candidates: &[Case]) -> Result<Option<usize>, Error>;
}

/// Accepts a failure of the same sort in the same pass.
pub struct SameFailure<'a, 'c> {
    pub tester: &'a mut Tester<'c>,
    /// Of the last candidate that was accepted.
    pub failure: Failure,
    pub blame: Blame,
    /// The marks of other bugs in this pass. A candidate with all of one could slip to that bug.
    pub avoided: Vec<Clues>,
}

impl<'a, 'c> SameFailure<'a, 'c> {
    /// `None` if the case does not fail.
    pub fn of(case: &Case, tester: &'a mut Tester<'c>) -> Option<SameFailure<'a, 'c>> {
        let case = callable(case);
        let failure = tester.test(&case).failure()?.clone();
        let blame = Blame::new(&case, &failure, tester);
        Some(SameFailure { tester, failure, blame, avoided: Vec::new() })
    }

    pub fn accepts_alone(&mut self, case: &Case) -> bool {
        self.search(std::slice::from_ref(&callable(case))).is_some()
    }

    fn accepts(&mut self, case: &Case, failure: &Failure) -> bool {
        let blame = Blame::new(case, failure, self.tester);
        let is_same = self.blame.admits(&blame)
            && !self.avoided.iter().any(|marks| marks.is_subset(&blame.features));
        if is_same {
            (self.failure, self.blame) = (failure.clone(), blame);
        }
        is_same
    }

    /// A batch that gives no code is split, and its later parts compiled only if need be.
    fn search(&mut self, batch: &[Case]) -> Option<usize> {
        let verdicts = match self.tester.test_together(batch) {
            Ok(verdicts) => verdicts,
            Err(problem) if batch.len() == 1 => vec![problem.into()],
            Err(problem) => {
                return parts(batch, &problem)
                    .into_iter()
                    .find_map(|part| Some(part.start + self.search(&batch[part])?));
            }
        };
        let mut tested = batch.iter().zip(&verdicts);
        tested.position(|(case, verdict)| {
            verdict.failure().is_some_and(|failure| self.accepts(case, failure))
        })
    }
}

impl Judge for SameFailure<'_, '_> {
    /// About what an outside compiler gets through in the time that it takes to start. A batch
    /// costs more than it saves if a candidate can spoil it.
    fn batch_instructions(&self) -> usize {
        let takes_batches = self.tester.compiler.support(self.tester.target).takes_batches;
        if takes_batches && self.failure.trial.is_some() { 500 } else { 0 }
    }

    fn knows_open_bits(&self) -> bool {
        true
    }

    fn first_failing(&mut self, candidates: &[Case]) -> Result<Option<usize>, Error> {
        Ok(match candidates {
            [] => None,
            [only] => self.accepts_alone(only).then_some(0),
            _ => self.search(&Vec::from_iter(
                candidates.iter().enumerate().map(|(index, case)| callable(case).numbered(index)),
            )),
        })
    }
}

/// A program that takes the path of a candidate, and exits with 0 if that still fails.
pub struct Script {
    /// The program and its first arguments.
    words: Vec<OsString>,
}

impl Script {
    pub fn new(program: &Path, arguments: &[String]) -> Result<Script, Error> {
        // A bare name is a file here, if there is one, and otherwise a command on the path.
        let is_bare = program.components().count() == 1;
        let program = if is_bare && program.is_file() {
            Path::new(".").join(program)
        } else {
            program.into()
        };
        let words = [program.into()].into_iter().chain(arguments.iter().map(OsString::from));
        Ok(Script { words: words.collect() })
    }

    pub fn accepts(&self, case: &Case) -> Result<bool, Error> {
        self.accepts_text(&case.to_program().to_string())
    }

    pub fn accepts_text(&self, text: &str) -> Result<bool, Error> {
        let end = tool::run_script(&self.words, "candidate.ll", text.as_bytes());
        Ok(matches!(end.map_err(|cause| Error::Outage(cause.to_string()))?, End::Success(_)))
    }
}

impl Judge for Script {
    fn first_failing(&mut self, candidates: &[Case]) -> Result<Option<usize>, Error> {
        for (index, candidate) in candidates.iter().enumerate() {
            if self.accepts(candidate)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}
