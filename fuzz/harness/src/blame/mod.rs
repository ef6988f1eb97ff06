//! Says what a failure has in common with others of its bug, and which pass and releases have that bug.
//!
//! A compiler with a [`Tracer`](crate::compiler::Tracer) names the first pass after which a program
//! is wrong. Any other's failures are told apart by their symptoms and operations.

mod attribution;
pub mod junk;
pub mod operations;
pub mod pair;

use std::sync::Arc;

use phizz_ir::Module;
use phizz_programs::edit::settle;
use phizz_programs::wrap::callable;

pub use self::attribution::{Attribution, Elsewhere, Relation, fails_with};
use crate::Target;
use crate::case::Case;
use crate::clue::{Clue, Clues};
use crate::compiler::{Compiler, Diagnosis};
use crate::oracle::refines::usual_steps;
use crate::tester::Tester;
use crate::verdict::{Failure, Kind, Pass, Symptom};

/// What can be said of a failure for the price of about one test.
#[derive(Clone, Debug)]
pub struct Blame {
    /// Failures of different classes are different bugs. It starts their signatures.
    pub class: String,
    manner: Manner,
    /// What the pass was given, and what it did.
    pub features: Clues,
    /// The further clues that a tracer gave.
    pub circumstances: Clues,
    /// The pass that a tracer named, and one that may be wrong in its place.
    passes: [Option<Pass>; 2],
    /// The program as that pass got it.
    pub input: Option<Arc<Module>>,
}

/// How a program fails, without what may change as it shrinks.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Manner {
    kind: Kind,
    symptom: Option<Symptom>,
    is_shared: bool,
}

impl Manner {
    /// Wrong code shows in many ways, and a checker has many words for one mistake.
    fn of(failure: &Failure) -> Manner {
        let (kind, symptom) = match (failure.kind, failure.trial) {
            (Kind::WrongCode | Kind::Hang, Some(_)) => (Kind::WrongCode, None),
            (Kind::Invariant, _) => (Kind::Invariant, None),
            (kind, _) => (kind, Some(failure.symptom.clone())),
        };
        Manner { kind, symptom, is_shared: failure.is_shared }
    }
}

impl Blame {
    fn of_class(class: String, failure: &Failure) -> Blame {
        let (features, circumstances, passes, input) = Default::default();
        let class = class + failure.sharing();
        Blame { class, manner: Manner::of(failure), features, circumstances, passes, input }
    }

    /// `case` is as the tester had it.
    pub fn new(case: &Case, failure: &Failure, tester: &mut Tester) -> Blame {
        if let (Kind::Refuted, Some(pass)) = (failure.kind, &failure.pass) {
            return Blame::of_class(format!("{pass} refuted"), failure);
        }
        let tracer = tester.compiler.tracer();
        let diagnosis = tester.inquire(case, failure, |inquiry| tracer?.diagnose(inquiry));
        let Some(Diagnosis { pass, suspect, input, clues }) = diagnosis else {
            return Blame::by_symptom(case, failure, tester);
        };
        let (features, circumstances) = clues.into_iter().partition(Clue::is_feature);
        let bare = Blame::of_class(pass.to_string(), failure);
        Blame { features, circumstances, passes: [Some(pass), suspect], input: Some(input), ..bare }
    }

    /// Without compiling anything. Each back end and mode of a compiler has bugs of its own.
    pub fn by_symptom(case: &Case, failure: &Failure, tester: &Tester) -> Blame {
        let (target, Manner { kind, symptom, .. }) = (tester.target, Manner::of(failure));
        let mut class = format!("{} {kind}", scope(tester.compiler, target));
        class.extend(symptom.iter().map(|symptom| format!(": {symptom}")));
        class.extend(failure.pass.iter().map(|pass| format!(" in {pass}")));
        let mut blame = Blame::of_class(class, failure);
        // Any other symptom says enough by itself.
        let is_bare_crash = kind == Kind::Crash && !failure.symptom.names_a_place();
        if kind == Kind::WrongCode && symptom.is_none()
            || is_bare_crash
            || failure.is_compilers_hang()
        {
            blame.features = operations::of(&case.module, operations::fine);
        }
        blame
    }

    /// Keeps the features that another form of the failure has too, if its pass is the same.
    pub fn narrow(&mut self, other: &Blame) {
        self.features.retain(|it| self.class != other.class || other.features.contains(it));
    }

    /// Whether a smaller program's failure may be the same one.
    pub fn admits(&self, other: &Blame) -> bool {
        let is_settled = self.passes[1].is_some() && self.passes[1] == other.passes[0];
        self.manner == other.manner && (self.class == other.class || is_settled)
    }

    /// Its case as the blamed pass got it, if earlier passes changed it. It is the same for programs
    /// that reach one bug by different ways.
    pub fn input_of_pass(&self, case: &Case) -> Option<Case> {
        let case = callable(case);
        let module =
            self.input.as_deref().filter(|it| it.to_string() != case.module.to_string())?;
        // The reference must agree afresh, or the case would not replay.
        let lowered = Case { module: module.clone(), ..case.as_ref().clone() };
        settle(&lowered, usual_steps(case.most_steps()))
            .filter(|it| it.trials.len() == case.trials.len())
    }
}

/// The back end, and the part of it that a compiler's settings choose. It starts a class.
pub fn scope(compiler: &dyn Compiler, target: Target) -> String {
    let mode = compiler.mode(target).map(|mode| format!(" {mode}"));
    target.family.to_owned() + &mode.unwrap_or_default()
}
