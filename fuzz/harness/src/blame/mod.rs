//! Names the first pass after which a program is wrong, and groups failures into bugs.
//!
//! The engine's IR is interpreted after each pass. If all of those are right, the prover speaks for
//! lane masks and the engine's checkers for the allocator, and what is left is selection or emission.
//! Nothing here knows which faults are planted.

pub mod features;
mod group;
mod outside;
mod traits;
mod triage;

use phizz_engine::{Options, Pass, Switch, Target, Trace};
use phizz_ir::Module;

pub use self::features::Features;
pub use self::group::Groups;
pub use self::outside::{bisect, elsewhere};
pub use self::triage::Sighting;
use crate::case::Case;
use crate::compiler::{Compiler, Engine};
use crate::finding::evidence::names_a_place;
use crate::oracle::refines::{self, Refinement};
use crate::reduce::settle;
use crate::tester::Tester;
use crate::verdict::{Failure, Kind, Problem};
use crate::wrap::callable;

const SELECT: &str = "select";
const LANE_PHIS: &str = "lane-phis";
const REGALLOC: &str = "regalloc";
const EMIT: &str = "emit";

/// Symptoms of a frame that is laid out wrongly, which no choice of instructions can cause.
const FRAME_SYMPTOMS: [&str; 2] = ["misaligned stack", "unbalanced stack"];

/// What can be said of a failure for the price of about one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blame {
    /// Failures of different classes are different bugs. For the engine it is the pass, with
    /// `select` standing for `emit` too unless the symptom or tied SVE operands decide.
    pub class: String,
    /// How it fails, without what may change as the program shrinks.
    pub manner: String,
    /// What the pass was given, and what it did.
    pub features: Features,
    /// The reference cannot run the legalised program, so `legalise` may be at fault instead.
    pub is_doubtful: bool,
}

/// A compilation by the engine, with its checkers on.
struct Replay {
    options: Options,
    trace: Trace,
    stopped: Option<Failure>,
}

impl Replay {
    /// `None` for an outside compiler.
    fn new(case: &Case, compiler: &dyn Compiler, target: Target) -> Option<Replay> {
        let options = compiler.as_engine()?.options(&case.headers, target).ok()?;
        let options = Options { is_checked: true, ..options };
        let mut trace =
            Trace { log: Some(Vec::new()), stages: Some(Vec::new()), ..Trace::default() };
        let result = Engine::guard(&mut trace, |trace| {
            phizz_engine::compile(case.module.clone(), &options, trace)
        });
        let stopped =
            if let Err(Problem::Failure(failure)) = result { Some(failure) } else { None };
        Some(Replay { options, trace, stopped })
    }

    fn stages(&self) -> &[(Pass, Module)] {
        self.trace.stages.as_deref().unwrap_or_default()
    }

    /// The IR that a pass started from.
    fn input_of<'a>(&'a self, pass: &str, case: &'a Case) -> &'a Module {
        let earlier = self.stages().iter().take_while(|stage| <&str>::from(stage.0) != pass);
        earlier.last().map_or(&case.module, |stage| &stage.1)
    }

    fn features(&self, pass: &str, case: &Case) -> Features {
        // A target's own passes between selection and allocation count as selection.
        let is_in_pass = |name: &str| name == pass || pass == SELECT && is_lowering(name);
        let log = self.trace.log.iter().flatten().filter(|applied| is_in_pass(applied.0));
        // The same code emits a row of SVE's expansions and its zeroing form.
        let variant = if pass == EMIT { "zeroing-" } else { "" };
        let name = |rule: &'static str| rule.strip_prefix(variant).unwrap_or(rule).into();
        let mut features = Features::from_iter(log.map(|&(_, rule)| name(rule.into())));
        if pass == SELECT || pass.parse::<Pass>().is_ok() {
            features::add_operations(self.input_of(pass, case), features::broad, &mut features);
        }
        features
    }

    /// The first pass after the IR's that can be shown to be wrong, or else `select`.
    fn wrong_lowering<'a>(
        &'a self,
        case: &Case,
        failure: &'a Failure,
        tester: &mut Tester,
    ) -> &'a str {
        let stopped = self.stopped.as_ref().unwrap_or(failure).pass.as_deref();
        if stopped.is_none_or(|pass| [REGALLOC, EMIT].contains(&pass)) && self.has_wrong_lanes(case)
        {
            return LANE_PHIS;
        }
        // With tied operands, emission has nothing to expand.
        let tied = Options { disabled: vec![Switch::UntiedSve], ..self.options.clone() };
        stopped.unwrap_or_else(|| {
            let is_emission = betrays_emission(failure)
                || tester.target == Target::Sve && !fails_with(case, &tied, tester);
            if is_emission { EMIT } else { SELECT }
        })
    }

    #[cfg(feature = "verify")]
    fn has_wrong_lanes(&self, case: &Case) -> bool {
        crate::prove::prove_lanes_with(case, &self.options).is_some_and(|it| !it.is_proved())
    }

    #[cfg(not(feature = "verify"))]
    fn has_wrong_lanes(&self, _: &Case) -> bool {
        false
    }

    /// What goes wrong first in the lane masks, without the run that shows it.
    #[cfg(feature = "verify")]
    fn lane_refutation(&self, case: &Case) -> Option<String> {
        let verdict = crate::prove::prove_lanes_with(case, &self.options)?;
        let phizz_verify::Verdict::Refuted(failure) = verdict else { return None };
        failure.detail.split(';').next().map(crate::verdict::generalise)
    }

    #[cfg(not(feature = "verify"))]
    fn lane_refutation(&self, _: &Case) -> Option<String> {
        None
    }

    /// The trial on which to judge the IR's passes. A lane that goes astray can hang its whole wave
    /// or write over another's memory, so the trial that shows a failure need not be its cause.
    fn suspect(&self, case: &Case, shown_by: usize) -> usize {
        let (Some((_, last)), Some(_)) = (self.stages().last(), self.options.target.lanes()) else {
            return shown_by;
        };
        let refinement = |&trial: &usize| refines::check(case, trial, last);
        if refinement(&shown_by) != Refinement::Holds {
            return shown_by;
        }
        // Of equals the last is taken.
        (0..case.trials.len()).chain([shown_by]).max_by_key(refinement).unwrap_or(shown_by)
    }

    /// The first IR pass whose output is wrong on a trial.
    fn wrong_stage(&self, case: &Case, failure: &Failure, tester: &mut Tester) -> Option<Pass> {
        let (stages, trial) = (self.stages(), self.suspect(case, failure.trial?));
        let mut fails_after = |count: usize| {
            let passes = Some(stages[..count].iter().map(|stage| stage.0).collect());
            let problem = problem_with(case, &Options { passes, ..self.options.clone() }, tester);
            matches!(problem, Some(Problem::Failure(other)) if other.symptom == failure.symptom)
        };
        let is_wrong = |&index: &usize| match refines::check(case, trial, &stages[index].1) {
            Refinement::Holds => false,
            Refinement::Fails(_) => true,
            // The pass is to blame if the symptom comes with it.
            Refinement::Undecided(_) => !fails_after(index) && fails_after(index + 1),
        };
        (0..stages.len()).find(is_wrong).map(|index| stages[index].0)
    }
}

/// The targets that share a back end with this one.
fn back_end(target: Target) -> [Target; 2] {
    match target {
        Target::X86_64 => [Target::X86_64; 2],
        Target::AArch64 | Target::Sve => [Target::AArch64, Target::Sve],
        Target::Wave32 | Target::Wave64 => [Target::Wave32, Target::Wave64],
    }
}

/// Wrong code shows in many ways, and a checker has many words for one mistake.
fn manner(failure: &Failure) -> String {
    match (failure.kind, failure.trial) {
        (Kind::WrongCode | Kind::Hang, Some(_)) => Kind::WrongCode.to_string(),
        (Kind::Invariant, _) => Kind::Invariant.to_string(),
        (kind, _) => format!("{kind}: {}", failure.symptom),
    }
}

fn betrays_emission(failure: &Failure) -> bool {
    failure.kind == Kind::IllegalCode || FRAME_SYMPTOMS.contains(&failure.symptom.as_str())
}

fn is_lowering(pass: &str) -> bool {
    pass.parse::<Pass>().is_err() && ![REGALLOC, EMIT].contains(&pass)
}

fn fails_with(case: &Case, options: &Options, tester: &mut Tester) -> bool {
    problem_with(case, options, tester).is_some()
}

fn problem_with(case: &Case, options: &Options, tester: &mut Tester) -> Option<Problem> {
    let compile = |trace: &mut Trace| phizz_engine::compile(case.module.clone(), options, trace);
    let verdicts = Engine::guard(&mut Trace::default(), compile).and_then(|compiled| {
        tester.run_object(tester.compiler, std::slice::from_ref(case), &compiled.object())
    });
    verdicts.map_or_else(Some, |mut verdicts| verdicts.remove(0).problem)
}

impl Blame {
    /// `case` is as the tester had it.
    pub fn new(case: &Case, failure: &Failure, tester: &mut Tester) -> Blame {
        if let (Kind::Refuted, Some(pass)) = (failure.kind, &failure.pass) {
            let (class, manner) = (format!("{pass} refuted"), failure.symptom.clone());
            return Blame { class, manner, features: Features::new(), is_doubtful: false };
        }
        let Some(replay) = Replay::new(case, tester.compiler, tester.target) else {
            return Blame::by_symptom(case, failure, tester);
        };
        let manner = manner(failure);
        let pass = match replay.wrong_stage(case, failure, tester) {
            Some(pass) => <&'static str>::from(pass),
            None => replay.wrong_lowering(case, failure, tester),
        };
        let mut features = replay.features(pass, case);
        if pass == EMIT && betrays_emission(failure) {
            features.insert(failure.symptom.clone());
        }
        let is_undecided = |(trial, (_, legal)): (usize, &(Pass, Module))| {
            matches!(refines::check(case, trial, legal), Refinement::Undecided(_))
        };
        let is_doubtful =
            pass == SELECT && failure.trial.zip(replay.stages().last()).is_some_and(is_undecided);
        Blame { class: pass.into(), manner, features, is_doubtful }
    }

    /// Without compiling anything. Each back end and mode of a compiler has bugs of its own.
    pub fn by_symptom(case: &Case, failure: &Failure, tester: &Tester) -> Blame {
        let (target, manner) = (tester.target, manner(failure));
        let family = match back_end(target) {
            [Target::Wave32, _] => "wave".into(),
            [first, _] => first.to_string(),
        };
        let mode = tester.compiler.mode(target).map(|mode| format!(" {mode}")).unwrap_or_default();
        let pass = failure.pass.as_ref().map(|pass| format!(" in {pass}")).unwrap_or_default();
        let mut features = Features::new();
        // Any other symptom says enough by itself.
        let is_bare_crash = failure.kind == Kind::Crash && !names_a_place(&failure.symptom);
        if manner == Kind::WrongCode.to_string() || is_bare_crash {
            features::add_operations(&case.module, features::fine, &mut features);
        }
        Blame {
            class: format!("{family}{mode} {manner}{pass}"),
            manner,
            features,
            is_doubtful: false,
        }
    }

    /// Keeps the features that another form of the failure has too, if its pass is the same.
    fn narrow(&mut self, other: &Blame) {
        self.features.retain(|it| self.class != other.class || other.features.contains(it));
    }

    /// Whether a smaller program's failure may be the same one.
    pub fn admits(&self, other: &Blame) -> bool {
        let is_settled = self.is_doubtful && other.class == <&str>::from(Pass::Legalise);
        self.manner == other.manner && (self.class == other.class || is_settled)
    }

    /// The pass to name in a report, best asked of a small case.
    ///
    /// Selection is wrong whichever registers its values get. So if the checker accepts two
    /// allocations and only one of them fails, the fault is in emission.
    pub fn pass(&self, case: &Case, failure: &Failure, tester: &mut Tester) -> Option<String> {
        let case = callable(case);
        let Some(Replay { options, stopped, .. }) =
            Replay::new(&case, tester.compiler, tester.target)
        else {
            return failure.pass.clone().or_else(|| bisect(&case, failure.kind, tester));
        };
        let range = tester.target.register_range();
        let mut limits = [*range.start(), range.start() + 2, *range.end()].into_iter();
        let is_emission = self.class == SELECT
            && stopped.is_none()
            && (failure.symptom == "clobbered register"
                || limits.any(|limit| {
                    !fails_with(
                        &case,
                        &Options { registers: Some(limit), ..options.clone() },
                        tester,
                    )
                }));
        Some(if is_emission { EMIT } else { &self.class }.into())
    }

    /// The program as the blamed pass got it, if earlier passes changed it. It is the same for
    /// programs that reach one bug by different ways.
    pub fn input_of_pass(&self, case: &Case, tester: &Tester) -> Option<Case> {
        let case = callable(case);
        let replay = Replay::new(&case, tester.compiler, tester.target)?;
        let module = replay.input_of(&self.class, &case);
        if module.to_string() == case.module.to_string() {
            return None;
        }
        // The reference must agree afresh, or the case would not replay.
        let steps = case.trials.iter().map(|trial| trial.expected.steps).max().unwrap_or(0);
        let lowered = Case { module: module.clone(), ..case.as_ref().clone() };
        settle(&lowered, 100 * steps + 10_000).filter(|it| it.trials.len() == case.trials.len())
    }
}
