//! Tests one run of a campaign's programs.

use rustc_hash::FxHashMap;

use super::samples::Skipped;
use super::{Campaign, Limit};
use crate::Target;
use crate::batch::{self, Witness};
use crate::blame::operations;
use crate::case::Case;
use crate::compiler::{Compiler, Counters};
use crate::state::{Fingerprint, Totals};
use crate::tester::Tester;
use crate::triage::Sighting;
use crate::verdict::{Failure, Problem, Skip, Verdict};
use crate::watch::{self, Abandoned, Death, Phase};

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
    /// The first program that was skipped for each cause.
    pub skipped: Vec<Skipped>,
    /// It was cut short, so a campaign that resumes must do it again.
    pub is_partial: bool,
    takes_fingerprints: bool,
    /// The programs that have killed a process.
    deaths: usize,
    operations: FxHashMap<&'static str, u64>,
    counters: Counters,
}

/// `None` if the campaign has no such piece.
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
    let mut piece = Piece::new(target, round == 0 && !compiler.files().is_empty());
    watch::begin_piece(number);
    let flags = |&index: &u64| compiler.numbered(index, target).flags();
    indices.sort_by_key(flags);
    let takes_batches = compiler.support(target).takes_batches;
    for batch in indices.chunk_by(|left, right| takes_batches && flags(left) == flags(right)) {
        // The program that killed an earlier process is still to be met, however late it is.
        let is_owed = watch::was_begun(number) && piece.deaths == 0;
        if watch::is_overdue() && !is_owed || piece.attempt(campaign, batch, tester).is_none() {
            piece.is_partial = true;
            break;
        }
    }
    piece.sightings.sort_by_key(|sighting| sighting.index);
    piece.totals.rules = compiler.rules(target, &piece.counters).into_iter().collect();
    piece.totals.operations =
        piece.operations.drain().map(|(name, count)| (name.into(), count)).collect();
    Some(piece)
}

/// What one attempt gives.
#[derive(Default)]
struct Tested {
    /// Each with its number.
    verdicts: Vec<(u64, Case, Verdict)>,
    sightings: Vec<Sighting>,
    fingerprints: Vec<Fingerprint>,
}

impl Piece {
    fn new(target: Target, takes_fingerprints: bool) -> Piece {
        Piece {
            target,
            totals: Totals::default(),
            sightings: Vec::new(),
            disagreements: Vec::new(),
            skipped: Vec::new(),
            is_partial: false,
            takes_fingerprints,
            deaths: 0,
            operations: FxHashMap::default(),
            counters: Counters::default(),
        }
    }

    /// A batch that kills the process is tried again program by program. `None` if it is cut short.
    fn attempt(&mut self, campaign: &Campaign, indices: &[u64], tester: &mut Tester) -> Option<()> {
        let size = u64::from(campaign.series.size) * indices.len() as u64;
        tester.choose(indices[0]);
        match watch::attempt((self.target, indices), size, || {
            self.test_batch(campaign, indices, tester)
        }) {
            Ok(Tested { verdicts, sightings, fingerprints }) => {
                let is_whole = verdicts.len() == indices.len();
                verdicts.into_iter().for_each(|(index, case, it)| self.count(index, case, it));
                self.sightings.extend(sightings);
                self.totals.fingerprints.extend(fingerprints);
                is_whole.then_some(())
            }
            Err(Abandoned::Died(death)) => {
                let before = self.deaths;
                if indices.len() > 1 {
                    indices.chunks(1).try_for_each(|one| self.attempt(campaign, one, tester))?;
                }
                if self.deaths == before {
                    self.record_death(campaign, indices, death, tester);
                }
                Some(())
            }
            Err(Abandoned::Cancelled) => None,
        }
    }

    fn test_batch(&mut self, campaign: &Campaign, indices: &[u64], tester: &mut Tester) -> Tested {
        let setup = campaign.series.setup;
        let cases = self.cases(campaign, indices);
        // What reductions reach is left out of the counters.
        std::mem::swap(&mut self.counters, &mut tester.counters);
        let examined = batch::examine(tester, &cases, |position| &cases[position]);
        std::mem::swap(&mut self.counters, &mut tester.counters);

        let mut tested = Tested::default();
        for (part, digest) in examined.outputs.into_iter().filter(|_| self.takes_fingerprints) {
            tested.fingerprints.push(Fingerprint { programs: indices[part].into(), digest });
        }
        for witness in examined.witnesses {
            tested.sightings.push(sighting_of(witness, indices, tester));
        }
        for ((case, verdict), &index) in cases.into_iter().zip(examined.verdicts).zip(indices) {
            let Some(verdict) = verdict else { continue };
            let is_proved = setup.prove_every.is_some_and(|every| index.is_multiple_of(every));
            let refutation = is_proved.then(|| self.prove(&case, tester.compiler));
            if let Some(failure) = verdict.failure().cloned().or(refutation.flatten()) {
                tested.sightings.push(Sighting::new(index, case.clone(), failure, tester));
            }
            tested.verdicts.push((index, case, verdict));
        }
        tested
    }

    /// Counts the verdicts on the compiler's passes, and gives a refutation.
    #[cfg(feature = "verify")]
    fn prove(&mut self, case: &Case, compiler: &dyn Compiler) -> Option<Failure> {
        let mut verdicts = compiler.prover()?.prove_case(case, self.target).into_iter();
        verdicts.find_map(|(pass, verdict)| {
            self.totals.summary.count_proofs(&pass.to_string(), verdict.name(), 1);
            verdict.refutation()
        })
    }

    /// The command line refuses to ask for proofs without Z3.
    #[cfg(not(feature = "verify"))]
    fn prove(&mut self, _: &Case, _: &dyn Compiler) -> Option<Failure> {
        None
    }

    fn cases(&self, campaign: &Campaign, indices: &[u64]) -> Vec<Case> {
        indices.iter().map(|&index| campaign.series.case(index, self.target)).collect()
    }

    /// Takes the death of one program, or of a batch whose programs are counted already.
    fn record_death(
        &mut self,
        campaign: &Campaign,
        indices: &[u64],
        death: Death,
        tester: &mut Tester,
    ) {
        self.deaths += 1;
        let problem = Problem::from(death.clone());
        // It may be the making of the program that kills.
        if death.phase == Phase::Harness {
            if indices.len() == 1 {
                self.totals.summary.count_skip(&problem.to_string());
            }
            return;
        }
        let mut cases = self.cases(campaign, indices);
        tester.choose(indices[0]);
        if let Some(failure) = problem.failure().cloned() {
            self.sightings.push(match Witness::of_death(&cases, &death) {
                Some(witness) => sighting_of(witness, indices, tester),
                None => Sighting::deadly(indices[0], cases[0].clone(), failure, tester),
            });
        }
        if let [index] = *indices {
            self.count(index, cases.remove(0), problem.into());
        }
    }

    fn count(&mut self, index: u64, case: Case, verdict: Verdict) {
        let (mut instructions, skip) = (0, verdict.skip());
        for function in case.module.functions.values().filter(|_| skip.is_none()) {
            for value in function.all_instructions() {
                *self.operations.entry(operations::spelling(function[value].op)).or_default() += 1;
                instructions += 1;
            }
        }
        self.totals.summary.count(&case, instructions, &verdict);
        if skip.is_none() {
            self.totals.executed_instructions += u64::from(case.executed_instructions);
        }
        if let Some(Problem::Skip(skip)) = &verdict.problem
            && self.skipped.iter().all(|earlier| earlier.skip.to_string() != skip.to_string())
        {
            self.skipped.push(Skipped { index, case: case.clone(), skip: skip.clone() });
        }
        if let Some(Skip::Disputed(_)) = skip {
            self.disagreements.push((index, case));
        }
    }
}

/// No one program shows its failure, so it is not reduced, and is a class by itself.
fn sighting_of(witness: Witness, indices: &[u64], tester: &Tester) -> Sighting {
    let Witness { case, failure, recurrence, victims } = witness;
    let mut sighting = Sighting::deadly(indices[victims[0]], case, failure, tester);
    sighting.blame.class += &format!(", {recurrence}");
    sighting
}
