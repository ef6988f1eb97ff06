//! Proofs about generated programs, for campaigns and fuzz targets.

use phizz_engine::{Pass, Target};

use super::{Effort, Refutation, Verdict, prove_passes};
use crate::case::Case;
use crate::compiler::PlantedEngine;
use crate::setup::Setup;
use crate::summary::Summary;
use crate::verdict::{Failure, Kind};

/// A twentieth of the default, so that no program holds a campaign up for long.
pub const CAMPAIGN_EFFORT: Effort = Effort(1_000_000);

/// The verdict on each of `passes` that changed the program. If the engine fails there is none: that
/// is for compiling the program to report.
fn verdicts(
    case: &Case,
    target: Target,
    engine: PlantedEngine,
    passes: &[Pass],
) -> Vec<(Pass, Verdict<Refutation>)> {
    let Ok(options) = engine.options(&case.headers, target) else { return Vec::new() };
    let inputs = case.trials.iter().map(|trial| trial.input.clone()).collect();
    let steps =
        prove_passes(&case.module, &[(case.entry, inputs)], &options, CAMPAIGN_EFFORT, |pass| {
            passes.contains(&pass)
        });
    steps
        .into_iter()
        .flatten()
        .filter_map(|mut step| Some((step.pass, step.verdicts.pop()??)))
        .collect()
}

fn failure(pass: Pass, refutation: Refutation) -> Failure {
    let detail = refutation.counterexample.difference;
    Failure::new(Kind::Refuted, "its output does not refine its input", detail).in_pass(pass.into())
}

/// Counts the verdicts on `promote` and `memopt`, and gives a refutation.
pub fn prove_case(
    case: &Case,
    target: Target,
    setup: &Setup,
    summary: &mut Summary,
) -> Option<Failure> {
    let mut found = None;
    for (pass, verdict) in
        verdicts(case, target, setup.compiler.as_engine()?, &[Pass::Memopt, Pass::Promote])
    {
        summary.count_proofs(pass.into(), verdict.name(), 1);
        if let Verdict::Refuted(refutation) = verdict {
            found.get_or_insert(failure(pass, refutation));
        }
    }
    found
}

/// The verdict on `promote`, unless it left the program alone.
pub fn prove_promotion(
    case: &Case,
    target: Target,
) -> Result<Option<Verdict<Refutation>>, Failure> {
    match verdicts(case, target, PlantedEngine::default(), &[Pass::Promote]).pop() {
        Some((pass, Verdict::Refuted(refutation))) => Err(failure(pass, refutation)),
        other => Ok(other.map(|(_, verdict)| verdict)),
    }
}
