//! Takes one failure to its minimal program, without slipping to a bug that is known already.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use phizz_ir::{Function, Value, text};
use phizz_programs::edit::{random_edit, settle};
use phizz_programs::wrap::callable;

use crate::blame::{Blame, operations};
use crate::case::Case;
use crate::clue::Clues;
use crate::files::Reach;
use crate::finding::Marks;
use crate::reduce::{Failing, Reducer, SameFailure};
use crate::series::Series;
use crate::setup::Variant;
use crate::tester::Tester;
use crate::tool::Haste;
use crate::verdict::{Failure, Kind};
use crate::{Error, Target, watch};

/// The random edits that set a reduction on another path.
const DETOUR_EDITS: u64 = 40;

/// A failure of a campaign, or of a function in a user's file.
#[derive(Clone)]
pub struct Sighting {
    /// The number of its program.
    pub index: u64,
    pub target: Target,
    /// The variant of the compiler that it is blamed on. A file's function has none.
    pub variant: Option<Variant>,
    pub case: Case,
    pub failure: Failure,
    pub blame: Blame,
    /// Compiling or running it again would end this process.
    pub is_deadly: bool,
    /// The time that it took to trace it to its program.
    pub cost: Duration,
}

/// What a reduction showed.
pub struct Minimal {
    pub failing: Failing,
    /// Its features are those that the failure had at every stage.
    pub blame: Blame,
    /// Whether a reduction ended, in a case that fails.
    pub is_reduced: bool,
    /// Whether that was for lack of edits, and not of budget.
    pub is_finished: bool,
}

impl Sighting {
    /// A failure that the usual settings share is theirs, so that its bug is one finding.
    pub fn new(
        (index, mut variant): (u64, Variant),
        case: Case,
        mut failure: Failure,
        tester: &mut Tester,
    ) -> Sighting {
        let (target, tested) = (tester.target, callable(&case));
        tester.choose(variant);
        let own = tester.compiler;
        tester.choose(Variant::USUAL);
        if own.mode(target) != tester.compiler.mode(target)
            && let Some(usual) = tester.test(&tested).failure()
            && (usual.kind, usual.is_shared) == (failure.kind, failure.is_shared)
        {
            (variant, failure) = (Variant::USUAL, usual.clone());
        }
        tester.choose(variant);
        let blame = Blame::new(&tested, &failure, tester);
        Sighting {
            index,
            target,
            variant: Some(variant),
            case,
            failure,
            blame,
            is_deadly: false,
            cost: Duration::ZERO,
        }
    }

    pub fn deadly(
        (index, variant): (u64, Variant),
        case: Case,
        failure: Failure,
        tester: &Tester,
    ) -> Sighting {
        let blame = Blame::by_symptom(&case, &failure, tester);
        Sighting {
            index,
            target: tester.target,
            variant: Some(variant),
            case,
            failure,
            blame,
            is_deadly: true,
            cost: Duration::ZERO,
        }
    }

    /// The tester has the compiler under which it failed. Only a function by itself is reduced.
    pub fn in_file(
        index: u64,
        case: Case,
        failure: Failure,
        reach: Reach,
        tester: &mut Tester,
    ) -> Sighting {
        let (target, size) = (tester.target, case.module.instruction_count() as u64);
        let look = || Blame::new(&callable(&case), &failure, tester);
        let blame =
            (reach == Reach::Function).then(|| watch::attempt(("sighting", index), size, look));
        let blame = blame.and_then(Result::ok);
        let is_deadly = blame.is_none();
        let mut blame = blame.unwrap_or_else(|| Blame::by_symptom(&case, &failure, tester));
        match reach {
            Reach::Batch(recurrence) => blame.class += &format!(", {recurrence}"),
            Reach::Module => {
                blame.class += &format!(
                    ", in the module of {}",
                    text::symbol(&case.module.functions[case.entry].name)
                )
            }
            Reach::Function | Reach::Deadly => {}
        }
        Sighting {
            index,
            target,
            variant: None,
            case,
            failure,
            blame,
            is_deadly,
            cost: Duration::ZERO,
        }
    }

    /// Reduction judges by running the code, which need not show what a proof found.
    pub fn can_be_reduced(&self) -> bool {
        !self.is_deadly && self.failure.kind != Kind::Refuted
    }

    pub fn unreduced(&self) -> Minimal {
        let (case, failure) = (self.case.clone(), self.failure.clone());
        let mut blame = self.blame.clone();
        blame.features.clear();
        Minimal { failing: Failing { case, failure }, blame, is_reduced: false, is_finished: false }
    }

    /// Takes the operations of the known bugs out, if it then still fails and lacks their keys.
    /// That costs one test, where a reduction costs a hundred.
    pub fn strip(&mut self, known: &[&Marks], tester: &mut Tester) -> Result<bool, Error> {
        // A tracer's keys are mostly rules, which no instruction has by itself.
        let is_traced = tester.compiler.tracer().is_some();
        if self.failure.trial.is_none() && (is_traced || self.blame.features.is_empty()) {
            return Ok(false);
        }
        let describe = if is_traced { operations::broad } else { operations::fine };
        let needs = known
            .iter()
            .flat_map(|bug| bug.core.keys().filter(|&it| is_traced || Some(it) == bug.key()));
        let is_known = |function: &Function, value: Value| {
            describe(function, value).iter().any(|name| needs.clone().any(|it| it.name == *name))
        };
        let avoided = known.iter().map(key_of).collect();
        let mut judge = SameFailure { avoided, ..self.judge(known, tester) };
        let trial = self.case.trials.get(self.failure.trial.unwrap_or(0));
        let case = Case { trials: Vec::from_iter(trial.cloned()), ..self.case.clone() };
        let haste = Haste::ForInquiries.against(&self.failure);
        let stripped =
            Haste::during_any(haste, || Reducer::new(case, &mut judge).without(is_known))?;
        let Some(case) = stripped else { return Ok(false) };
        (self.case, self.failure, self.blame) = (case, judge.failure, judge.blame);
        Ok(true)
    }

    /// Under a short limit a hang may slip to a program that is only slow. It then gets a longer one.
    pub fn minimise(&self, known: &[&Marks], tester: &mut Tester) -> Result<Minimal, Error> {
        let minimal = self.minimise_under(Haste::ForSmallPrograms, known, tester)?;
        match self.failure.is_compilers_hang() && !minimal.is_reduced {
            true => self.minimise_under(Haste::ForInquiries, known, tester),
            false => Ok(minimal),
        }
    }

    /// Reduces the case, and then what the blamed pass got from that.
    fn minimise_under(
        &self,
        haste: Haste,
        known: &[&Marks],
        tester: &mut Tester,
    ) -> Result<Minimal, Error> {
        let (mut judge, mut minimal) = (self.judge(known, tester), self.unreduced());
        let (mut case, is_finished) = reduce(self.case.clone(), &mut judge, haste)?;
        minimal.blame = judge.blame.clone();
        minimal.blame.narrow(&self.blame);
        if let Some(lowered) = judge.blame.input_of_pass(&case)
            && judge.accepts_alone(&lowered)
        {
            let (lowered, _) = reduce(lowered, &mut judge, haste)?;
            minimal.blame.narrow(&judge.blame);
            if lowered.module.instruction_count() < case.module.instruction_count() {
                let Blame { input, circumstances, .. } = judge.blame.clone();
                (case, minimal.blame.input, minimal.blame.circumstances) =
                    (lowered, input, circumstances);
            }
        }
        if self.variant.is_some() {
            Series::unnumber(&mut case, self.index);
        }
        // Only now does a hang have its full time.
        Ok(match judge.tester.test(&callable(&case)).failure().cloned() {
            Some(failure) => Minimal {
                failing: Failing { case, failure },
                is_reduced: true,
                is_finished,
                ..minimal
            },
            None => self.unreduced(),
        })
    }

    /// The same failure after some random edits, from which it may reduce to another program.
    pub fn detour(&self, number: u64, known: &[&Marks], tester: &mut Tester) -> Sighting {
        let (mut judge, mut case) = (self.judge(known, tester), self.case.clone());
        let steps = case.most_steps();
        if let Some(trial) = self.failure.trial {
            let alone = Case { trials: vec![case.trials[trial].clone(); 4], ..case.clone() };
            case = if judge.accepts_alone(&alone) { alone } else { case };
        }
        for edit in 0..DETOUR_EDITS {
            let mut choice = DefaultHasher::new();
            (number, edit).hash(&mut choice);
            let edited = random_edit(&case, choice.finish());
            if let Some(edited) = edited.and_then(|draft| settle(&draft, 2 * steps + 1000))
                && !edited.trials.is_empty()
                && judge.accepts_alone(&edited)
            {
                case = edited;
            }
        }
        Sighting { case, failure: judge.failure, blame: judge.blame, ..*self }
    }

    /// A judge that keeps the failure from slipping to a known bug whose key it lacks.
    fn judge<'t, 'c>(&self, known: &[&Marks], tester: &'t mut Tester<'c>) -> SameFailure<'t, 'c> {
        self.variant.into_iter().for_each(|variant| tester.choose(variant));
        let (failure, blame) = (self.failure.clone(), self.blame.clone());
        let avoided =
            known.iter().map(key_of).filter(|key| !key.is_subset(&blame.features)).collect();
        SameFailure { tester, failure, blame, avoided }
    }
}

fn key_of(bug: &&Marks) -> Clues {
    bug.key().into_iter().cloned().collect()
}

/// Tells too whether its budget sufficed. That is small if each test may take until a time limit.
pub(super) fn reduce(
    case: Case,
    judge: &mut SameFailure,
    haste: Haste,
) -> Result<(Case, bool), Error> {
    let (size, trial) = (case.module.instruction_count() as u64, judge.failure.trial);
    let haste = haste.against(&judge.failure);
    let mut reducer = Reducer::new(case, judge);
    reducer.budget = if haste.is_some() { 5000 + 60 * size } else { 100_000 + 200 * size };
    let case = Haste::during_any(haste, || reducer.run(trial))?;
    Ok((case, !reducer.is_cut_short))
}
