//! Tests one run of a campaign's programs.

use phizz_engine::{Counters, Target};
use rustc_hash::FxHashMap;

use super::{Campaign, Limit, Totals};
use crate::blame::{Sighting, features};
use crate::case::Case;
use crate::oracle::confirm::DISAGREEMENT;
#[cfg(feature = "verify")]
use crate::prove::prove_case;
use crate::tester::Tester;
use crate::verdict::{Problem, Verdict};
use crate::watch::{self, Abandoned, Death};

/// The work that is taken at a time: enough to keep one target's code in the processor's caches.
const INSTRUCTIONS_PER_PIECE: u32 = 10_000;
/// A compiler that starts anew for each of its variants gets this many times as much.
const PIECES_FOR_VARIANTS: usize = 4;

pub struct Piece {
    pub target: Target,
    pub totals: Totals,
    /// In the order of their programs.
    pub sightings: Vec<Sighting>,
    /// The programs on which two executors differ, with their numbers.
    pub disagreements: Vec<(u64, Case)>,
    operations: FxHashMap<&'static str, u64>,
    counters: Counters,
}

/// `None` if the campaign has no such piece, or if the work was cancelled.
pub fn test(campaign: &Campaign, number: u64, testers: &mut [Tester]) -> Option<Piece> {
    let Campaign { series, targets, shard, limit, .. } = campaign;
    let compiler = series.setup.compiler;
    let is_rotated = |&target: &Target| {
        compiler.support(target).takes_batches && compiler.variant(0, target).is_some()
    };
    let length = (INSTRUCTIONS_PER_PIECE / series.size.max(1)).clamp(1, 200) as usize;
    let length = length * if targets.iter().any(is_rotated) { PIECES_FOR_VARIANTS } else { 1 };
    let end =
        shard.share_of(if let Limit::Programs(programs) = *limit { programs } else { u64::MAX });
    let (round, tester) =
        (number / targets.len() as u64, &mut testers[number as usize % targets.len()]);
    let positions = (round * length as u64..end).take(length);
    let mut indices =
        Vec::from_iter(positions.map(|position| position * shard.count + shard.index));
    indices.first()?;

    let target = tester.target;
    let (totals, sightings, disagreements, operations, counters) = Default::default();
    let mut piece = Piece { target, totals, sightings, disagreements, operations, counters };
    let flags = |&index: &u64| compiler.numbered(index, target).flags();
    indices.sort_by_key(flags);
    let takes_batches = compiler.support(target).takes_batches;
    for batch in indices.chunk_by(|left, right| takes_batches && flags(left) == flags(right)) {
        piece.attempt(campaign, batch, tester)?;
    }
    piece.sightings.sort_by_key(|sighting| sighting.index);
    piece.totals.rules = compiler.rules(target, &piece.counters).into_iter().collect();
    piece.totals.operations =
        piece.operations.drain().map(|(name, count)| (name.into(), count)).collect();
    Some(piece)
}

/// A program's verdict, with what its failure or a refuted proof shows.
type Tested = (Case, Verdict, Option<Sighting>);

impl Piece {
    /// A batch that kills the process is tried again program by program.
    fn attempt(&mut self, campaign: &Campaign, indices: &[u64], tester: &mut Tester) -> Option<()> {
        let size = u64::from(campaign.series.size) * indices.len() as u64;
        tester.choose(indices[0]);
        match watch::attempt((self.target, indices), size, || {
            self.test_batch(campaign, indices, tester)
        }) {
            Ok(tested) => {
                indices.iter().zip(tested).for_each(|(&index, tested)| self.count(index, tested))
            }
            Err(Abandoned::Died(death)) if let [index] = *indices => {
                self.bury(campaign, index, death, tester)
            }
            Err(Abandoned::Died(_)) => {
                return indices.chunks(1).try_for_each(|one| self.attempt(campaign, one, tester));
            }
            Err(Abandoned::Cancelled) => return None,
        }
        Some(())
    }

    fn test_batch(
        &mut self,
        campaign: &Campaign,
        indices: &[u64],
        tester: &mut Tester,
    ) -> Vec<Tested> {
        let (setup, target) = (campaign.series.setup, self.target);
        let cases =
            Vec::from_iter(indices.iter().map(|&index| campaign.series.case(index, target)));
        // What reductions reach is left out of the counters.
        std::mem::swap(&mut self.counters, &mut tester.counters);
        let verdicts = tester.test_batch(&cases);
        std::mem::swap(&mut self.counters, &mut tester.counters);
        let examine = |((case, verdict), &index): ((Case, Verdict), &u64)| {
            let is_proved = setup.prove_every.is_some_and(|every| index.is_multiple_of(every));
            let refutation =
                is_proved.then(|| prove_case(&case, target, setup, &mut self.totals.summary));
            let failure = verdict.failure().cloned().or(refutation.flatten());
            let sighting =
                failure.map(|failure| Sighting::new(index, case.clone(), failure, tester));
            (case, verdict, sighting)
        };
        cases.into_iter().zip(verdicts).zip(indices).map(examine).collect()
    }

    /// Only a compiler's death shows that the program could at least be made.
    fn bury(&mut self, campaign: &Campaign, index: u64, death: Death, tester: &Tester) {
        match Problem::from(death) {
            Problem::Skip(cause) => self.totals.summary.count_skip(&cause),
            Problem::Failure(failure) => {
                let case = campaign.series.case(index, self.target);
                let sighting = Sighting::deadly(index, case.clone(), failure.clone(), tester);
                self.count(index, (case, Problem::from(failure).into(), Some(sighting)));
            }
        }
    }

    fn count(&mut self, index: u64, (case, verdict, sighting): Tested) {
        let mut instructions = 0;
        for function in case.module.functions.values().filter(|_| verdict.compared > 0) {
            for value in function.all_instructions() {
                *self.operations.entry(features::spelling(function[value].op)).or_default() += 1;
                instructions += 1;
            }
        }
        self.totals.summary.count(&case, instructions, &verdict);
        if verdict.compared > 0 {
            self.totals.executed_instructions += u64::from(case.executed_instructions);
        }
        self.sightings.extend(sighting);
        if verdict.skip_cause().is_some_and(|cause| cause.starts_with(DISAGREEMENT)) {
            self.disagreements.push((index, case));
        }
    }
}

/// Without Z3 nothing is proved, and the command line refuses to ask for it.
#[cfg(not(feature = "verify"))]
fn prove_case(
    _: &Case,
    _: Target,
    _: &crate::setup::Setup,
    _: &mut crate::summary::Summary,
) -> Option<crate::verdict::Failure> {
    None
}
