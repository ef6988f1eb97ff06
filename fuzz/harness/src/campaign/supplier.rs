//! Decides what the programs of each piece are.
//!
//! Without [feedback](super::feedback) a program depends only on its number: it is generated, or with
//! seeds it is a mutant.

use std::time::Instant;

use super::feedback::{Feedback, Pursuit};
use super::{Campaign, Limit};
use crate::Target;
use crate::case::Case;
use crate::seeds::{BROOD, Brood, Seed, Seeds};
use crate::setup::Variant;
use crate::tester::Tester;

/// The work that is taken at a time: enough to keep one target's code in the processor's caches.
const INSTRUCTIONS_PER_PIECE: u32 = 10_000;
/// A compiler that starts anew for each of its variants gets this many times as much.
const PIECES_FOR_VARIANTS: usize = 4;
/// Shards take whole broods if each then gets at least this many.
const FEWEST_BROODS: u64 = 8;

pub struct Supplier<'a> {
    pub campaign: &'a Campaign<'a>,
    pub feedback: Option<Feedback<'a>>,
    /// The programs of a piece.
    length: usize,
}

/// Programs that are made in the same way.
pub struct Portion<'a> {
    pub indices: Vec<u64>,
    /// Unless they are generated.
    pub brood: Option<Brood>,
    /// Where its unmutated programs are from, if the compiler is yet to show that it takes them.
    pub untried: Option<&'a Seeds>,
    /// Whether its unmutated programs are in the corpus.
    pub is_saved: bool,
}

impl Portion<'_> {
    pub fn new(indices: Vec<u64>, brood: Option<Brood>) -> Self {
        Portion { indices, brood, untried: None, is_saved: false }
    }

    pub fn variant(&self, index: u64) -> Variant {
        self.brood.as_ref().map_or(Variant::Numbered(index), |brood| brood.variant)
    }

    pub fn unmutated(&self, index: u64) -> Option<&Seed> {
        self.brood.as_ref()?.unmutated.get(&index)
    }

    pub fn case(
        &self,
        campaign: &Campaign,
        index: u64,
        target: Target,
    ) -> Result<Case, &'static str> {
        match &self.brood {
            Some(brood) => brood.case(&campaign.series, index),
            None => Ok(campaign.series.case(index, target)),
        }
    }
}

impl<'a> Supplier<'a> {
    pub fn new(campaign: &'a Campaign<'a>) -> Supplier<'a> {
        let Campaign { series, targets, seeds, .. } = campaign;
        let compiler = series.setup.compiler;
        let is_rotated = |&target: &Target| {
            compiler.support(target).takes_batches && compiler.variant(0, target).is_some()
        };
        let length = (INSTRUCTIONS_PER_PIECE / series.size.max(1)).clamp(1, 200) as usize;
        let length = match seeds {
            Some(_) => BROOD as usize,
            None if targets.iter().any(is_rotated) => length * PIECES_FOR_VARIANTS,
            None => length,
        };
        Supplier { campaign, feedback: None, length }
    }

    /// The numbers of the programs that each target gets in a round.
    pub fn indices(&self, round: u64) -> Vec<u64> {
        let Campaign { shard, limit, seeds, .. } = self.campaign;
        let end = if let Limit::Programs(programs) = *limit { programs } else { u64::MAX };
        let takes_broods = seeds.is_some() && end / shard.count >= FEWEST_BROODS * BROOD;
        let stride = if takes_broods { BROOD } else { 1 };
        let positions = (round * self.length as u64..).take(self.length);
        positions.map(|it| shard.number_at(it, stride)).take_while(|&index| index < end).collect()
    }

    /// Has `test` work through the programs with these numbers. `None` if that is cut short.
    pub fn supply(
        &self,
        (round, indices): (u64, Vec<u64>),
        tester: &mut Tester,
        mut test: impl FnMut(Portion, &mut Tester) -> Option<()>,
    ) -> Option<Pursuit> {
        let (Campaign { series, seeds, .. }, target, start) =
            (self.campaign, tester.target, Instant::now());
        let plain = if seeds.is_some() { Pursuit::Seeds } else { Pursuit::Generator };
        let feedback = self.feedback.as_ref().filter(|_| round > 0 || seeds.is_some());
        let pursuit = feedback.map_or(plain, |feedback| feedback.choose(target));
        match (pursuit, feedback, seeds) {
            (Pursuit::Replay, Some(feedback), _) => {
                test(feedback.replay(indices, tester)?, tester)?
            }
            (Pursuit::Kept, Some(feedback), _) => test(feedback.brood(indices, target), tester)?,
            (Pursuit::Seeds, _, Some(seeds)) => {
                for indices in indices.chunk_by(|left, right| left / BROOD == right / BROOD) {
                    let brood = seeds.brood(series, indices[0] / BROOD, tester)?;
                    test(Portion::new(indices.into(), Some(brood)), tester)?;
                }
            }
            _ => test(Portion::new(indices, None), tester)?,
        }
        self.charge(target, pursuit, start);
        Some(pursuit)
    }

    /// Counts the time since `start` against a pursuit's share.
    pub fn charge(&self, target: Target, pursuit: Pursuit, start: Instant) {
        self.feedback.iter().for_each(|it| it.charge(target, pursuit, start.elapsed()));
    }
}
