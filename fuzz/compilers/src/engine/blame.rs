//! Names the first stage of the engine after which a program is wrong.
//!
//! The IR is interpreted after each pass. If all of those are right, the prover speaks for lane masks
//! and the engine's checkers for the allocator, and what is left is selection or emission. Nothing
//! here knows which faults are planted.

use phizz_emulators::CallErrorKind::{self, *};
use phizz_engine::{Error, Isa, Options, Pass, Rule, Stage, Switch, Trace};
use phizz_harness::Target;
use phizz_harness::blame::operations;
use phizz_harness::case::Case;
use phizz_harness::clue::{Clues, Sort};
use phizz_harness::compiler::{Diagnosis, Inquiry, Tracer};
use phizz_harness::oracle::refines;
use phizz_harness::verdict::{self, Failure, Kind, Symptom};
use phizz_harness::watch::panic;
use phizz_ir::refinement::Refinement;
use phizz_ir::{Headers, Module};
use strum::VariantArray;

use super::Engine;

/// A frame that is laid out wrongly shows so, which no choice of instructions can cause.
const OF_FRAME: [CallErrorKind; 3] = [MisalignedStack, MisalignedStackAccess, UnbalancedStack];

/// A compilation of a case, with the engine's checkers on.
struct Replay<'a> {
    engine: &'a Engine,
    case: &'a Case,
    options: Options,
    log: Vec<(Stage, Rule)>,
    /// The IR after each pass.
    modules: Vec<(Pass, Module)>,
    /// Where it panicked or broke an invariant.
    stopped: Option<Stage>,
}

impl<'a> Replay<'a> {
    fn new(engine: &'a Engine, case: &'a Case, target: Target) -> Option<Replay<'a>> {
        let options = Options { is_checked: true, ..engine.configure(&case.headers, target).ok()? };
        let mut trace = Trace { log: Some(vec![]), modules: Some(vec![]), ..Trace::default() };
        let compile = || phizz_engine::compile(case.module.clone(), &options, &mut trace);
        let stopped = match panic::catch(compile) {
            Ok(Ok(_) | Err(Error::Unsupported { .. })) => None,
            Ok(Err(Error::Invariant { stage, .. })) => Some(stage),
            Err(_) => Some(trace.stage),
        };
        Some(Replay { engine, case, options, log: trace.log?, modules: trace.modules?, stopped })
    }

    fn input_of(&self, stage: Stage) -> &Module {
        let earlier = self.modules.iter().take_while(|(pass, _)| Stage::Pass(*pass) != stage);
        earlier.last().map_or(&self.case.module, |(_, module)| module)
    }

    fn clues(&self, stage: Stage) -> Clues {
        // A target's own stages between the IR's passes and allocation count as selection.
        let is_lowering = |it| !matches!(it, Stage::Pass(_) | Stage::Regalloc | Stage::Emit);
        let is_in_stage = |it| it == stage || stage == Stage::Select && is_lowering(it);
        let merges = Rule::MergeZerosIntoZeros as usize..=Rule::MergeValueIntoVariable as usize;
        let mut clues = Clues::new();
        for &(_, rule) in self.log.iter().filter(|applied| is_in_stage(applied.0)) {
            // The same code emits a row of SVE's expansions and its zeroing form.
            let (name, variant) =
                (<&str>::from(rule), if stage == Stage::Emit { "zeroing-" } else { "" });
            clues.insert(Sort::Rule.named(name.strip_prefix(variant).unwrap_or(name)));
            // The rules that merge a value into a lane mask are cases of one step.
            clues.extend(
                merges.contains(&(rule as usize)).then(|| Sort::Circumstance.named("merge")),
            );
        }
        if matches!(stage, Stage::Select | Stage::Pass(_)) {
            clues.extend(operations::of(self.input_of(stage), operations::broad));
        }
        clues
    }

    /// The first stage that can be shown to be wrong, with what a prover says of it. `Select` stands
    /// for `Emit` too, unless the symptom or tied SVE operands decide.
    fn wrong_stage(&self, inquiry: &mut Inquiry) -> (Stage, Option<String>) {
        if let Some(pass) = self.wrong_pass(inquiry) {
            return (Stage::Pass(pass), None);
        }
        #[cfg(feature = "verify")]
        if self.stopped.is_none_or(|stage| matches!(stage, Stage::Regalloc | Stage::Emit))
            && let Some(verdict) = super::lowering::prove_lanes(self.case, &self.options)
            && !verdict.is_proved()
        {
            // What goes wrong first, without the run that shows it.
            let words = |it: Failure| it.detail.split(';').next().map(verdict::generalise);
            return (Stage::LanePhis, verdict.refutation().and_then(words));
        }
        let stage = self.stopped.unwrap_or_else(|| {
            // With tied operands, emission has nothing to expand.
            let tie = |headers: &mut Headers| headers.disable.push(Switch::UntiedSve.to_string());
            let is_emission = betrays_emission(inquiry.failure)
                || self.options.target == Isa::Sve && self.passes_with(inquiry, tie);
            if is_emission { Stage::Emit } else { Stage::Select }
        });
        (stage, None)
    }

    /// Whether the case agrees, and the checkers accept it, once its headers are changed.
    fn passes_with(&self, inquiry: &mut Inquiry, change: impl Fn(&mut Headers)) -> bool {
        let mut case = self.case.clone();
        change(&mut case.headers);
        (inquiry.test)(&Engine { is_unchecked: false, ..self.engine.clone() }, &case)
            .problem
            .is_none()
    }

    /// The trial on which to judge the IR's passes. A lane that goes astray can hang its whole wave
    /// or write over another's memory, so the trial that shows a failure need not be its cause.
    fn telling_trial(&self, shown_by: usize) -> usize {
        let (Some((_, last)), Some(_)) = (self.modules.last(), self.options.target.lanes()) else {
            return shown_by;
        };
        let refinement = |&trial: &usize| refines::check(self.case, trial, last);
        if refinement(&shown_by) != Refinement::Holds {
            return shown_by;
        }
        // Of equals the last is taken.
        (0..self.case.trials.len())
            .chain([shown_by])
            .max_by_key(|it| refinement(it).severity())
            .unwrap_or(shown_by)
    }

    /// The first IR pass whose output is wrong on a trial.
    fn wrong_pass(&self, inquiry: &mut Inquiry) -> Option<Pass> {
        let (modules, trial) = (&self.modules, self.telling_trial(inquiry.failure.trial?));
        let mut fails_after = |count: usize| {
            let passes = Some(modules[..count].iter().map(|(pass, _)| *pass).collect());
            let engine = Engine { passes, is_unchecked: false, ..*self.engine };
            let verdict = (inquiry.test)(&engine, self.case);
            verdict.failure().is_some_and(|other| other.symptom == inquiry.failure.symptom)
        };
        let is_wrong = |&index: &usize| match refines::check(self.case, trial, &modules[index].1) {
            Refinement::Holds => false,
            Refinement::Fails(_) => true,
            // The pass is to blame if the symptom comes with it.
            Refinement::Undecided(_) => !fails_after(index) && fails_after(index + 1),
        };
        (0..modules.len()).find(is_wrong).map(|index| modules[index].0)
    }
}

fn betrays_emission(failure: &Failure) -> bool {
    failure.kind == Kind::IllegalCode
        || matches!(failure.symptom, Symptom::Call(kind) if OF_FRAME.contains(&kind))
}

impl Tracer for Engine {
    fn diagnose(&self, inquiry: &mut Inquiry) -> Option<Diagnosis> {
        let (case, failure) = (inquiry.case, inquiry.failure);
        let replay = Replay::new(self, case, inquiry.target)?;
        let (stage, refutation) = replay.wrong_stage(inquiry);
        let (mut clues, input) = (replay.clues(stage), replay.input_of(stage));
        clues.extend(refutation.map(|words| Sort::Refutation.named(words)));
        if stage == Stage::Emit && betrays_emission(failure) {
            clues.insert(Sort::Operation.named(&failure.symptom));
        }
        // If the reference cannot run the legalised program, `legalise` may be wrong instead.
        let is_undecided =
            |trial| matches!(refines::check(case, trial, input), Refinement::Undecided(_));
        let is_doubtful = stage == Stage::Select && failure.trial.is_some_and(is_undecided);
        let suspect = is_doubtful.then(|| verdict::Pass::named(Pass::Legalise));
        Some(Diagnosis {
            pass: verdict::Pass::named(stage),
            suspect,
            input: input.clone().into(),
            clues,
        })
    }

    fn survey(&self, case: &Case, target: Target) -> Vec<(verdict::Pass, Clues)> {
        use Stage::{Divergence, Emit, LanePhis, Regalloc, Select, Structure};
        let Some(replay) = Replay::new(self, case, target) else { return Vec::new() };
        let passes = Pass::VARIANTS.iter().copied().map(Stage::Pass);
        let stages = passes.chain([Structure, Divergence, Select, LanePhis, Regalloc, Emit]);
        stages.map(|stage| (verdict::Pass::named(stage), replay.clues(stage))).collect()
    }

    fn peers(&self, target: Target) -> Vec<Target> {
        match super::isa(target) {
            Ok(Isa::X86_64 | Isa::AArch64) => vec![Target::X86_64, Target::AARCH64],
            Ok(Isa::Wave32 | Isa::Wave64) => target.relatives().collect(),
            Ok(Isa::Sve) | Err(_) => vec![target],
        }
    }
}

/// Selection is wrong whichever registers its values get. So if the checker accepts two allocations
/// and only one of them fails, the mistake is in emission.
pub fn culprit(engine: &Engine, inquiry: &mut Inquiry) -> Option<Stage> {
    let replay = Replay::new(engine, inquiry.case, inquiry.target)?;
    let (stage, range) = (replay.wrong_stage(inquiry).0, replay.options.target.register_range());
    let loses_register = matches!(
        inquiry.failure.symptom,
        Symptom::Call(ClobberedRegister | ClobberedScalableRegister)
    );
    let mut limits = [*range.start(), range.start() + 2, *range.end()].into_iter();
    let passes = |limit| replay.passes_with(inquiry, |headers| headers.registers = Some(limit));
    let is_emission = stage == Stage::Select
        && replay.stopped.is_none()
        && (loses_register || limits.any(passes));
    Some(if is_emission { Stage::Emit } else { stage })
}
