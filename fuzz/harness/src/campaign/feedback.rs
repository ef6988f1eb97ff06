//! Steers a campaign by what its programs do to an outside compiler.
//!
//! A program is kept if it is the first to reach some block of the compiler, or if the baseline makes
//! other code of it. Each [`Pursuit`] gets a fixed share of the time, with that for its failures. The programs then depend on the
//! machine's load, so a compiler that could take this process with it is never steered: after a
//! restart, its deadly program would not come again.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use phizz_ir::{FunctionId, text};
use rustc_hash::FxBuildHasher;
use strum::{EnumCount, VariantArray};

use super::pool::Pool;
use super::supplier::Portion;
use super::{Campaign, Limit};
use crate::case::{self, Case};
use crate::compiler::Compiler;
use crate::corpus::{self, Keepsake};
use crate::coverage::Coverage;
use crate::seeds::{BROOD, Brood, Flagging, Handful, Seeds, Sowing};
use crate::series::Series;
use crate::setup::Variant;
use crate::source::Listing;
use crate::tester::{Compilation, Tester};
use crate::triage::MOST_VARIANTS;
use crate::workers::locked;
use crate::{Error, Target};

/// A changed program counts for this many that reach a new block.
const MERIT_OF_CHANGE: f64 = 50.0;
/// A pursuit with a small share waits until it has earned this much.
const USUAL_PIECE: Duration = Duration::from_secs(1);
/// For each target. Against another release, nearly every program has changed.
const MOST_SAVED_CHANGES: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq, EnumCount, VariantArray)]
pub enum Pursuit {
    /// The corpus and the seeds as they stand, until each has had its turn.
    Replay,
    /// Mutants of the programs that were kept.
    Kept,
    /// Mutants of any seeds.
    Seeds,
    Generator,
}

/// Why a program is worth keeping.
#[derive(Clone, Copy)]
pub struct Merit {
    pub new_blocks: u32,
    pub differs_from_baseline: bool,
}

pub struct Feedback<'a> {
    campaign: &'a Campaign<'a>,
    pub coverage: Option<Coverage>,
    /// What earlier campaigns kept for each target.
    corpora: BTreeMap<Target, Seeds>,
    fronts: BTreeMap<Target, Mutex<Front>>,
}

/// How far it has come on one target.
#[derive(Default)]
struct Front {
    pool: Pool,
    /// The next is last. Each says whether it is from the corpus.
    unplayed: Vec<(Handful, bool)>,
    spent: [Duration; Pursuit::COUNT],
    changes: usize,
}

fn is_outside(compiler: &dyn Compiler) -> bool {
    !compiler.files().is_empty()
}

impl Campaign<'_> {
    /// `None` if it is not wanted. The error says why the compiler cannot be followed.
    pub(super) fn coverage(&self) -> Option<Result<Coverage, String>> {
        let (compiler, target) = (self.series.setup.compiler, *self.targets.first()?);
        if !self.feedback.unwrap_or(is_outside(compiler) && matches!(self.limit, Limit::Time(_))) {
            return None;
        } else if !is_outside(compiler) {
            return Some(Err("it runs inside phizz, where `cargo fuzz` follows it".into()));
        }
        let program = text::parse("define void @f() { ret void }").expect("it is valid");
        let (usual, entry) = (compiler.numbered(0, target), FunctionId::from_u32(0));
        let case = Case::of(&program, entry, usual.support(target).layout_on(target));
        let trial = || drop(Compilation::of(usual, case.as_slice(), target, &mut Vec::new()));
        Some(Coverage::start(&compiler.files(), trial))
    }

    pub(super) fn follows_changes(&self) -> bool {
        let setup = self.series.setup;
        let has_outside_baseline = setup.baseline.is_some_and(|it| is_outside(&*it.compiler));
        self.feedback != Some(false) && has_outside_baseline && is_outside(setup.compiler)
    }

    pub(super) fn corpus_folder(&self) -> PathBuf {
        self.corpus.clone().unwrap_or_else(|| self.out.join(corpus::FOLDER))
    }

    fn read_corpus(&self, target: Target) -> Result<Seeds, Error> {
        let (setup, folder) = (self.series.setup, corpus::folder_of(target, &self.corpus_folder()));
        let all = (0..MOST_VARIANTS)
            .map(Variant::Numbered)
            .chain((0..setup.stated.len()).map(Variant::Stated));
        let recorded =
            |variant| (corpus::first_line(setup.under(variant, target).compiler), variant);
        let flagging = Flagging::Recorded(&all.rev().map(recorded).collect());
        let sowing =
            Sowing { setup, targets: &[target], are_named: true, flagging, jobs: self.jobs };
        sowing.survey(Listing::of(&[folder]).files, &[])
    }
}

impl<'a> Feedback<'a> {
    pub fn new(
        campaign: &'a Campaign<'a>,
        coverage: Option<Coverage>,
    ) -> Result<Feedback<'a>, Error> {
        let mut feedback =
            Feedback { campaign, coverage, corpora: BTreeMap::new(), fronts: BTreeMap::new() };
        let choices = &mut campaign.series.choices(campaign.shard.index);
        for &target in &campaign.targets {
            let (corpus, mut unplayed) = (campaign.read_corpus(target)?, Vec::new());
            for (seeds, is_saved) in
                campaign.seeds.map(|it| (it, false)).into_iter().chain([(&corpus, true)])
            {
                let mut all = seeds.all(target, BROOD as usize);
                while !all.is_empty() {
                    unplayed.push((all.swap_remove(choices.index(all.len())), is_saved));
                }
            }
            feedback.corpora.insert(target, corpus);
            feedback.fronts.insert(target, Mutex::new(Front { unplayed, ..Front::default() }));
        }
        Ok(feedback)
    }

    /// The pursuit that is furthest behind its share.
    pub fn choose(&self, target: Target) -> Pursuit {
        let (front, has_seeds) = (locked(&self.fronts[&target]), self.campaign.seeds.is_some());
        let share = |pursuit: Pursuit| match pursuit {
            Pursuit::Replay if front.unplayed.is_empty() => 0,
            Pursuit::Replay => 12,
            Pursuit::Kept if front.pool.is_empty() => 0,
            Pursuit::Kept if front.changes > 0 => 12,
            Pursuit::Kept => 4,
            Pursuit::Seeds => 3 * u32::from(has_seeds),
            Pursuit::Generator if has_seeds => {
                u32::from(matches!(self.campaign.limit, Limit::Time(_)))
            }
            Pursuit::Generator => 6,
        };
        let lead = |&pursuit: &Pursuit| {
            Some((
                (front.spent[pursuit as usize] + USUAL_PIECE).checked_div(share(pursuit))?,
                pursuit,
            ))
        };
        let behind = Pursuit::VARIANTS.iter().filter_map(lead).min_by_key(|it| it.0);
        behind.expect("there are seeds, or else the generator has a share").1
    }

    pub fn charge(&self, target: Target, pursuit: Pursuit, time: Duration) {
        locked(&self.fronts[&target]).spent[pursuit as usize] += time;
    }

    /// The next seeds as they stand. Where programs are counted, their mutants make up the number.
    /// `None` if the work was cancelled.
    pub fn replay(&self, mut indices: Vec<u64>, tester: &mut Tester) -> Option<Portion<'_>> {
        let (Campaign { series, limit, seeds, .. }, target) = (self.campaign, tester.target);
        let mut front = locked(&self.fronts[&target]);
        // Another worker may have taken the last.
        let Some((mut handful, is_saved)) = front.unplayed.pop() else {
            return Some(Portion::new(indices, None));
        };
        front.unplayed.extend(handful.split_off(indices.len()).map(|rest| (rest, is_saved)));
        drop(front);
        let sown = seeds.filter(|_| !is_saved).unwrap_or(&self.corpora[&target]);
        let is_counted = matches!(limit, Limit::Programs(_));
        let mut witnesses = Vec::new();
        let (played, untried) = match is_counted || handful.lacks_option() {
            true => (sown.vet(&handful, series.setup, tester, &mut witnesses)?, None),
            false => (sown.load(&handful, series.setup, target)?, Some(sown)),
        };
        if is_counted && played.is_empty() && witnesses.is_empty() {
            return Some(Portion::new(indices, None));
        }
        indices.truncate(if is_counted { usize::MAX } else { played.len() });
        let parents = played.iter().map(|seed| seed.case.clone()).collect();
        let mut brood = Brood::new(series, target, handful.variant, parents);
        brood.witnesses = witnesses;
        brood.unmutated = indices.iter().copied().zip(played).collect();
        Some(Portion { indices, brood: Some(brood), untried, is_saved })
    }

    /// Mutants of some programs that were kept.
    pub fn brood(&self, indices: Vec<u64>, target: Target) -> Portion<'_> {
        let series = &self.campaign.series;
        let (variant, parents) =
            locked(&self.fronts[&target]).pool.draw(&mut series.choices(!indices[0]));
        Portion::new(indices, Some(Brood::new(series, target, variant, parents)))
    }

    /// Takes a program that the compiler got right, if it has any merit. Gives what is to be saved.
    pub fn keep(
        &self,
        (index, variant): (u64, Variant),
        case: &Case,
        merit: Merit,
        target: Target,
    ) -> Option<Keepsake> {
        let Merit { new_blocks, differs_from_baseline } = merit;
        (new_blocks > 0 || differs_from_baseline).then_some(())?;
        let (mut case, compiler) =
            (case.clone(), self.campaign.series.setup.under(variant, target).compiler);
        Series::unnumber(&mut case, index);
        let company = FxBuildHasher.hash_one((compiler.flags(), case::platform(&case.module)));
        let front = &self.fronts[&target];
        let is_saved = new_blocks > 0 || locked(front).changes < MOST_SAVED_CHANGES;
        let keepsake = is_saved.then(|| Keepsake::new(&case, compiler, target));
        let merit =
            f64::from(new_blocks).ln_1p() + MERIT_OF_CHANGE * f64::from(differs_from_baseline);
        let mut front = locked(front);
        front.changes += usize::from(differs_from_baseline);
        front.pool.add(case, variant, company, merit);
        keepsake
    }
}
