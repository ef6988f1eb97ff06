//! Tests one run of a campaign's programs.

use std::time::{Duration, Instant};

use phizz_programs::wrap;
use rustc_hash::FxHashMap;

use super::feedback::{Merit, Pursuit};
use super::samples::Skipped;
use super::supplier::{Portion, Supplier};
use super::thrift::{Trigger, has_trigger};
use super::{Campaign, fingerprint};
use crate::Target;
use crate::batch::{self, Witness};
use crate::blame::{self, operations};
use crate::case::{self, Case};
use crate::compiler::{Compiler, Counters};
use crate::corpus::Keepsake;
use crate::seeds::Brood;
use crate::setup::Variant;
use crate::state::{Fingerprint, Totals};
use crate::tester::Tester;
use crate::triage::Sighting;
use crate::verdict::{Failure, Problem, Skip, Verdict};
use crate::watch::{self, Abandoned, Death, Phase};

/// Of mutants. A piece that is cut short ends with the batch that is under way.
const INSTRUCTIONS_PER_BATCH: u64 = 20_000;

pub struct Piece {
    pub target: Target,
    pub totals: Totals,
    /// In the order of their programs.
    pub sightings: Vec<Sighting>,
    /// The programs on which two executors differ.
    pub disagreements: Vec<Skipped>,
    /// The first program that was skipped for each cause.
    pub skipped: Vec<Skipped>,
    pub keepsakes: Vec<Keepsake>,
    /// By the whole campaign, when it ended.
    pub blocks_reached: Option<u64>,
    /// `None` if it was cut short, so that a campaign that resumes must do it again.
    pub pursuit: Option<Pursuit>,
    takes_fingerprints: bool,
    /// Programs that have one of these are left out.
    triggers: Vec<Trigger>,
    /// The programs that have killed a process.
    deaths: usize,
    operations: FxHashMap<&'static str, u64>,
    counters: Counters,
}

/// `None` if the campaign has no such piece.
pub fn test(
    supplier: &Supplier,
    number: u64,
    triggers: &[Trigger],
    testers: &mut [Tester],
) -> Option<Piece> {
    let (campaign, count) = (supplier.campaign, testers.len() as u64);
    let (round, tester) = (number / count, &mut testers[(number % count) as usize]);
    let indices = supplier.indices(round);
    let first = *indices.first()?;

    let (compiler, target) = (campaign.series.setup.compiler, tester.target);
    let mut piece = Piece::new(target, round == 0 && !compiler.files().is_empty());
    piece.triggers = triggers.into();
    watch::begin_piece(number);
    if campaign.seeds.is_some() && std::mem::take(&mut piece.takes_fingerprints) {
        piece.totals.fingerprints.extend(fingerprint::of_sample(campaign, target));
    }
    let test = |mut portion: Portion, tester: &mut Tester| {
        let variant = portion.variant(first);
        for witness in portion.brood.iter_mut().flat_map(|brood| brood.witnesses.drain(..)) {
            piece.sightings.push(sighting_of(witness, |_| (first, variant), tester));
        }
        let batches = batches(campaign, &mut portion, target);
        batches.iter().try_for_each(|batch| {
            // The program that killed an earlier process is still to be met, however late it is.
            let is_owed = watch::was_begun(number) && piece.deaths == 0;
            (is_owed || !watch::is_overdue()).then_some(())?;
            piece.attempt((supplier, &portion), batch, tester)
        })
    };
    piece.pursuit = supplier.supply((round, indices), tester, test);
    piece.blocks_reached =
        supplier.feedback.as_ref().and_then(|it| Some(it.coverage.as_ref()?.blocks_reached()));
    piece.sightings.sort_by_key(|sighting| sighting.index);
    piece.totals.rules = compiler.rules(target, &piece.counters).into_iter().collect();
    piece.totals.operations =
        piece.operations.drain().map(|(name, count)| (name.into(), count)).collect();
    Some(piece)
}

/// The numbers of the programs for each call of the compiler.
fn batches(campaign: &Campaign, portion: &mut Portion, target: Target) -> Vec<Vec<u64>> {
    let (setup, mut indices) = (campaign.series.setup, std::mem::take(&mut portion.indices));
    let flags =
        |&index: &u64| portion.variant(index).of(setup.compiler, setup.stated, target).flags();
    indices.sort_by_key(flags);
    let length = match &portion.brood {
        _ if !setup.compiler.support(target).takes_batches => 1,
        Some(brood) => (INSTRUCTIONS_PER_BATCH / brood.mean_size()).max(1) as usize,
        None => usize::MAX,
    };
    let alike = indices.chunk_by(|left, right| flags(left) == flags(right));
    alike.flat_map(|alike| alike.chunks(length)).map(Vec::from).collect()
}

/// Where the programs of a batch come from.
type Provenance<'a> = (&'a Supplier<'a>, &'a Portion<'a>);

/// A program that is ready to be compiled.
struct Specimen {
    index: u64,
    case: Case,
    /// What `case` wraps, if the oracle cannot call that.
    wrapped: Option<Case>,
}

impl Specimen {
    fn new(index: u64, mut case: Case) -> Specimen {
        match wrap::is_callable(&case.module.functions[case.entry]) {
            true => Specimen { index, case, wrapped: None },
            false => Specimen { index, case: wrap::wrap_case(&mut case), wrapped: Some(case) },
        }
    }
}

/// What one attempt gives.
#[derive(Default)]
struct Tested {
    /// Each with its number.
    verdicts: Vec<(u64, Case, Verdict)>,
    /// Why each other number has no program.
    unmade: Vec<&'static str>,
    avoided: usize,
    sightings: Vec<Sighting>,
    fingerprints: Vec<Fingerprint>,
    keepsakes: Vec<Keepsake>,
}

impl Piece {
    fn new(target: Target, takes_fingerprints: bool) -> Piece {
        Piece {
            target,
            totals: Totals::default(),
            sightings: Vec::new(),
            disagreements: Vec::new(),
            skipped: Vec::new(),
            keepsakes: Vec::new(),
            blocks_reached: None,
            pursuit: None,
            takes_fingerprints,
            triggers: Vec::new(),
            deaths: 0,
            operations: FxHashMap::default(),
            counters: Counters::default(),
        }
    }

    /// A batch that kills the process is tried again program by program. `None` if it is cut short.
    fn attempt(
        &mut self,
        from @ (supplier, portion): Provenance,
        indices: &[u64],
        tester: &mut Tester,
    ) -> Option<()> {
        let size =
            portion.brood.as_ref().map_or(supplier.campaign.series.size.into(), Brood::mean_size);
        tester.choose(portion.variant(indices[0]));
        match watch::attempt((self.target, indices), size * indices.len() as u64, || {
            self.test_batch(from, indices, tester)
        }) {
            Ok(Tested { verdicts, unmade, avoided, sightings, fingerprints, keepsakes }) => {
                let is_whole = verdicts.len() + unmade.len() + avoided == indices.len();
                self.totals.avoided += avoided as u64;
                verdicts
                    .into_iter()
                    .for_each(|(index, case, it)| self.count(portion, index, case, it));
                unmade.into_iter().for_each(|cause| self.totals.summary.count_skip(cause));
                self.sightings.extend(sightings);
                self.totals.fingerprints.extend(fingerprints);
                self.totals.kept += keepsakes.len() as u64;
                self.keepsakes.extend(keepsakes);
                is_whole.then_some(())
            }
            Err(Abandoned::Died(death)) => {
                let before = self.deaths;
                if indices.len() > 1 {
                    indices.chunks(1).try_for_each(|one| self.attempt(from, one, tester))?;
                }
                if self.deaths == before {
                    self.record_death(from, indices, death, tester);
                }
                Some(())
            }
            Err(Abandoned::Cancelled) => None,
        }
    }

    fn test_batch(
        &mut self,
        from @ (supplier, portion): Provenance,
        indices: &[u64],
        tester: &mut Tester,
    ) -> Tested {
        let (mut tested, mut specimens) = (Tested::default(), Vec::new());
        let scope = blame::scope(tester.compiler, self.target);
        for &index in indices {
            let may_avoid =
                2 * tested.avoided < indices.len() - 1 && portion.unmutated(index).is_none();
            match portion.case(supplier.campaign, index, self.target) {
                Ok(case) if may_avoid && has_trigger(&case, &scope, &self.triggers) => {
                    tested.avoided += 1
                }
                Ok(case) => specimens.push(Specimen::new(index, case)),
                Err(cause) => tested.unmade.push(cause),
            }
        }
        let companies = match portion.brood {
            Some(_) => case::companies(specimens, |specimen| &specimen.case),
            None => vec![specimens],
        };
        companies
            .into_iter()
            .for_each(|company| self.test_company(from, company, tester, &mut tested));
        tested
    }

    fn test_company(
        &mut self,
        (supplier, portion): Provenance,
        company: Vec<Specimen>,
        tester: &mut Tester,
        tested: &mut Tested,
    ) {
        let parts = company.into_iter().map(|it| (it.index, it.case, it.wrapped));
        let (indices, cases, wrapped): (Vec<_>, Vec<_>, Vec<_>) = parts.collect();
        let (setup, feedback) = (supplier.campaign.series.setup, supplier.feedback.as_ref());
        let numbered = |index: u64| (index, portion.variant(index));
        tester.choose(portion.variant(indices[0]));
        let (start, earlier) = (Instant::now(), tested.sightings.len());
        // What reductions reach is left out of the counters.
        std::mem::swap(&mut self.counters, &mut tester.counters);
        let mut examine = || batch::examine(tester, &cases, |position| &cases[position]);
        let names =
            |case: &Case| case.module.functions.values().map(|it| it.name.clone()).collect();
        let (examined, new_blocks) = match feedback.and_then(|it| it.coverage.as_ref()) {
            Some(coverage) => coverage.follow(&Vec::from_iter(cases.iter().map(names)), examine),
            None => (examine(), vec![0; cases.len()]),
        };
        std::mem::swap(&mut self.counters, &mut tester.counters);

        for (part, digest) in examined.outputs.into_iter().filter(|_| self.takes_fingerprints) {
            tested.fingerprints.push(Fingerprint { programs: indices[part].into(), digest });
        }
        for witness in examined.witnesses {
            tested.sightings.push(sighting_of(witness, |at| numbered(indices[at]), tester));
        }
        let judged = cases.into_iter().zip(wrapped).zip(examined.verdicts);
        for (((case, wrapped), verdict), (index, new_blocks)) in
            judged.zip(indices.into_iter().zip(new_blocks))
        {
            let (Some(verdict), case) = (verdict, wrapped.unwrap_or(case)) else { continue };
            let is_proved = setup.prove_every.is_some_and(|every| index.is_multiple_of(every));
            let refutation = is_proved.then(|| self.prove(&case, tester.compiler));
            if let Some(failure) = verdict.failure().cloned().or(refutation.flatten()) {
                tested.sightings.push(Sighting::new(
                    numbered(index),
                    case.clone(),
                    failure,
                    tester,
                ));
            } else if let (Some(feedback), None) = (feedback, &verdict.problem) {
                let merit =
                    Merit { new_blocks, differs_from_baseline: verdict.differs_from_baseline };
                let keepsake = feedback.keep(numbered(index), &case, merit, self.target);
                let is_saved = portion.is_saved && portion.unmutated(index).is_some();
                tested.keepsakes.extend(keepsake.filter(|_| !is_saved));
            }
            tested.verdicts.push((index, case, verdict));
        }
        share_out(
            start.elapsed().saturating_sub(examined.fruitful),
            &mut tested.sightings[earlier..],
        );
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

    /// Takes the death of one program, or of a batch whose programs are counted already.
    fn record_death(
        &mut self,
        (supplier, portion): Provenance,
        indices: &[u64],
        death: Death,
        tester: &mut Tester,
    ) {
        self.deaths += 1;
        let problem = Problem::from(death.clone());
        let make = |&index: &u64| {
            Some(
                Specimen::new(index, portion.case(supplier.campaign, index, self.target).ok()?)
                    .case,
            )
        };
        // It may be the making of the program that kills.
        let made =
            indices.iter().map(|index| (death.phase != Phase::Harness).then(|| make(index))?);
        let Some(mut cases) = made.collect::<Option<Vec<_>>>() else {
            if indices.len() == 1 {
                self.totals.summary.count_skip(&problem.to_string());
            }
            return;
        };
        let numbered = |at: usize| (indices[at], portion.variant(indices[at]));
        tester.choose(portion.variant(indices[0]));
        if let Some(failure) = problem.failure().cloned() {
            self.sightings.push(match Witness::of_death(&cases, &death) {
                Some(witness) => sighting_of(witness, numbered, tester),
                None => Sighting::deadly(numbered(0), cases[0].clone(), failure, tester),
            });
        }
        if let [index] = *indices {
            self.count(portion, index, cases.remove(0), problem.into());
        }
    }

    fn count(&mut self, portion: &Portion, index: u64, case: Case, verdict: Verdict) {
        let (mut instructions, skip) = (0, verdict.skip());
        if let (Some(Problem::Skip(skip)), Some(seeds), Some(seed)) =
            (&verdict.problem, portion.untried, portion.unmutated(index))
        {
            return seeds.set_aside(seed.id, &skip.to_string());
        }
        for function in case.module.functions.values().filter(|_| skip.is_none()) {
            for value in function.all_instructions() {
                *self.operations.entry(operations::spelling(function[value].op)).or_default() += 1;
                instructions += 1;
            }
        }
        self.totals.summary.count(&case, instructions, &verdict);
        if skip.is_none() {
            self.totals.executed_instructions += u64::from(case.executed_instructions);
            self.totals.mutants +=
                u64::from(portion.brood.is_some() && portion.unmutated(index).is_none());
            self.totals.from_corpus +=
                u64::from(portion.is_saved && portion.unmutated(index).is_some());
        }
        let Some(Problem::Skip(skip)) = verdict.problem else { return };
        let skipped = Skipped { index, variant: portion.variant(index), case, skip };
        if let Skip::Disputed(_) = skipped.skip {
            self.disagreements.push(skipped.clone());
        }
        if self.skipped.iter().all(|earlier| earlier.skip.to_string() != skipped.skip.to_string()) {
            self.skipped.push(skipped);
        }
    }
}

/// No one program shows its failure, so it is not reduced, and is a class by itself.
fn sighting_of(
    witness: Witness,
    numbered: impl Fn(usize) -> (u64, Variant),
    tester: &Tester,
) -> Sighting {
    let Witness { case, failure, recurrence, victims } = witness;
    let mut sighting = Sighting::deadly(numbered(victims[0]), case, failure, tester);
    sighting.blame.class += &format!(", {recurrence}");
    sighting
}

/// Puts the time that a batch lost down to its failures. A hang dwarfs any other.
fn share_out(lost: Duration, sightings: &mut [Sighting]) {
    let weight = |it: &Sighting| if it.failure.is_compilers_hang() { 100 } else { 1 };
    let total: u32 = sightings.iter().map(weight).sum();
    sightings.iter_mut().for_each(|it| it.cost = lost * weight(it) / total);
}
