//! The prover as the judge, for a pass whose mistake no input at hand shows.

use super::Judge;
use crate::case::Case;
use crate::compiler::proofs::Prover;
use crate::verdict::Failure;
use crate::{Error, Target};

/// Accepts a program on which the same pass is refuted.
pub struct SameRefutation<'a> {
    pub prover: &'a dyn Prover,
    pub target: Target,
    /// Of the last candidate that was accepted.
    pub failure: Failure,
}

impl Judge for SameRefutation<'_> {
    fn first_failing(&mut self, candidates: &[Case]) -> Result<Option<usize>, Error> {
        Ok(candidates.iter().position(|case| {
            let refuted = self.prover.refute(case, self.target, self.failure.pass.as_ref());
            refuted.map(|failure| self.failure = failure).is_some()
        }))
    }
}
