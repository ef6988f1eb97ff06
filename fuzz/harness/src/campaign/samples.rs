//! Keeps the first program that a campaign skips for each cause on each target.

use super::{Campaign, Piece};
use crate::case::Case;
use crate::setup::Variant;
use crate::state::{Plan, State};
use crate::summary::{SkipSample, Summary};
use crate::verdict::Skip;
use crate::{Error, Target, plain, written};

/// Within an output folder.
const SKIPS: &str = "skips";

/// A skipped program, before it is known whether it is saved.
#[derive(Clone)]
pub struct Skipped {
    /// Its number.
    pub index: u64,
    pub variant: Variant,
    pub case: Case,
    pub skip: Skip,
}

/// Saves the samples that `state` lacks, from pieces that are about to be counted in this order.
pub fn save<'a>(
    campaign: &Campaign,
    state: &mut State,
    pieces: impl IntoIterator<Item = &'a Piece>,
) -> Result<(), Error> {
    for piece in pieces {
        let summary = &mut state.targets.entry(piece.target.to_string()).or_default().summary;
        for skipped in &piece.skipped {
            skipped.save(campaign, &state.plan, piece.target, summary)?;
        }
    }
    Ok(())
}

impl Skipped {
    fn save(
        &self,
        campaign: &Campaign,
        plan: &Plan,
        target: Target,
        summary: &mut Summary,
    ) -> Result<(), Error> {
        let Skipped { index, variant, case, skip } = self;
        let file = campaign.out.join(SKIPS).join(format!("{}-{target}-{index}.ll", plan.name()));
        let (cause, sample) = SkipSample::new(&file, case, skip);
        if summary.wants_sample(&cause) {
            let setup = campaign.series.setup.under(*variant, target);
            let replay = plain::line(&setup.replay("check", target).of("THIS-FILE".as_ref()));
            // Each line has a bar, so that no compiler's message can pass for a header.
            let lines = [&*cause].into_iter().chain(sample.message.lines()).chain([&*replay]);
            let comment = String::from_iter(lines.map(|line| format!("; | {line}\n")));
            let file = written::keep(&file, &(comment + &setup.compiler.text(&case.to_program())))?;
            summary.keep_sample(cause, SkipSample { file: file.display().to_string(), ..sample });
        }
        Ok(())
    }
}
