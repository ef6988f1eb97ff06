//! The prover as the judge, for a pass whose mistake no input at hand shows.

use phizz_engine::{Options, Pass};

use super::Judge;
use crate::Error;
use crate::case::Case;
use crate::prove::{Effort, Verdict, prove_passes};
use crate::verdict::{Failure, Kind};

/// Accepts a program on which the same pass is refuted.
pub struct SameRefutation {
    options: Options,
    pass: Option<Pass>,
    /// Of the last candidate that was accepted.
    pub failure: Failure,
}

impl SameRefutation {
    /// `None` if no pass is refuted on this case.
    pub fn of(case: &Case, options: Options) -> Option<SameRefutation> {
        let failure = Failure::new(Kind::Refuted, "a counterexample", "");
        let mut judge = SameRefutation { options, pass: None, failure };
        judge.accepts(case).then_some(judge)
    }

    fn accepts(&mut self, case: &Case) -> bool {
        let subject = (case.entry, case.trials.iter().map(|trial| trial.input.clone()).collect());
        let is_judged =
            |pass| self.pass.map_or(pass != Pass::LowerOwnership, |refuted| refuted == pass);
        let steps =
            prove_passes(&case.module, &[subject], &self.options, Effort::DEFAULT, is_judged);
        for mut step in steps.unwrap_or_default() {
            if let Some(Some(Verdict::Refuted(refutation))) = step.verdicts.pop() {
                self.pass = Some(step.pass);
                self.failure.pass = Some(step.pass.to_string());
                self.failure.detail = refutation.counterexample.difference;
                return true;
            }
        }
        false
    }
}

impl Judge for SameRefutation {
    fn first_failing(&mut self, candidates: &[Case]) -> Result<Option<usize>, Error> {
        Ok(candidates.iter().position(|candidate| self.accepts(candidate)))
    }
}
