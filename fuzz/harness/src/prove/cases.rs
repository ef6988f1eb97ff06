//! Proofs of promotion on generated programs, for campaigns and fuzz targets.

use phizz_engine::{Pass, Target};

use super::{Effort, Refutation, Verdict, prove_passes};
use crate::case::Case;
use crate::compiler::PlantedEngine;
use crate::setup::Setup;
use crate::summary::Summary;
use crate::verdict::{Failure, Kind};

/// A twentieth of the default, so that no program holds a campaign up for long.
const EFFORT: Effort = Effort(1_000_000);

/// `None` if the pass left the program alone, or if the engine failed, which compiling reports.
fn verdict(case: &Case, target: Target, engine: PlantedEngine) -> Option<Verdict<Refutation>> {
    let options = engine.options(&case.headers, target).ok()?;
    let subject = (case.entry, case.trials.iter().map(|trial| trial.input.clone()).collect());
    let steps =
        prove_passes(&case.module, &[subject], &options, EFFORT, |pass| pass == Pass::Promote);
    steps.ok()?.pop()?.verdicts.pop()?
}

fn unless_refuted(verdict: Verdict<Refutation>) -> Result<Verdict<Refutation>, Failure> {
    let Verdict::Refuted(Refutation { counterexample, .. }) = verdict else { return Ok(verdict) };
    let symptom = "its output does not refine its input";
    Err(Failure::new(Kind::Refuted, symptom, counterexample.difference)
        .in_pass(Pass::Promote.into()))
}

/// Counts the verdicts on a wave's lane masks and on `promote`, and gives a refutation.
pub fn prove_case(
    case: &Case,
    target: Target,
    setup: &Setup,
    summary: &mut Summary,
) -> Option<Failure> {
    let engine = setup.compiler.as_engine()?;
    if let Some(verdict) = super::prove_case_lanes(case, target, engine) {
        summary.count_proofs("lanes", verdict.name(), 1);
        if let Verdict::Refuted(failure) = verdict {
            return Some(failure);
        }
    }
    let verdict = verdict(case, target, engine)?;
    summary.count_proofs(Pass::Promote.into(), verdict.name(), 1);
    unless_refuted(verdict).err()
}

/// The verdict on the engine as it is, unless `promote` left the program alone.
pub fn prove_promotion(
    case: &Case,
    target: Target,
) -> Result<Option<Verdict<Refutation>>, Failure> {
    verdict(case, target, PlantedEngine::default()).map(unless_refuted).transpose()
}
