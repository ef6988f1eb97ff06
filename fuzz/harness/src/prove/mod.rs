//! Proofs: of users' pairs of functions, and of what the engine's passes make of a program.

mod cases;
mod counterexample;
mod files;
mod lowering;
mod pairs;

use phizz_engine::{Options, Pass, Trace};
use phizz_ir::annotation::{Annotation, Annotations, Meaning};
use phizz_ir::input::Input;
use phizz_ir::{FunctionId, Module, text};
pub use phizz_verify::prefix::prove as prove_prefixes;
use phizz_verify::{Change, Judgement, Refinement};
pub use phizz_verify::{Counterexample, Effort, Verdict, z3_version};

pub use self::cases::{prove_case, prove_promotion};
pub use self::files::{Internal, Proof, Proofs, Verify};
pub use self::lowering::{prove_case_lanes, prove_lanes_with, prove_small_graphs};
use crate::compiler::Engine;
use crate::verdict::Problem;

/// The passes that are run unless others are named: the engine's own, up to legalisation.
const PIPELINE: [Pass; 5] =
    [Pass::Memopt, Pass::LowerOwnership, Pass::Fold, Pass::Promote, Pass::Dce];

/// A counterexample, with the pass that it convicts.
#[derive(Clone, Debug)]
pub struct Refutation {
    pub pass: Option<String>,
    pub counterexample: Counterexample,
}

/// A function of the module, with inputs that are known to be defined.
pub type Subject = (FunctionId, Vec<Input>);

/// What one pass did to each subject. `None` where it left the function and its callees alone.
pub struct Step {
    pub pass: Pass,
    pub verdicts: Vec<Option<Verdict<Refutation>>>,
}

/// Runs the passes of `options` one by one, and judges those that `is_judged` holds of.
///
/// The engine's passes keep each function's meaning, so every symbol counts as exported. They drop all
/// annotations first, so both sides are judged without promises, but with what limits a proof.
pub fn prove_passes(
    original: &Module,
    subjects: &[Subject],
    options: &Options,
    effort: Effort,
    is_judged: impl Fn(Pass) -> bool,
) -> Result<Vec<Step>, Problem> {
    let is_limit = |it: &&Annotation| {
        matches!(it.meaning, Meaning::Unknown | Meaning::NullIsValid | Meaning::Interposable)
    };
    let as_judged = |module: &Module| {
        let mut module = module.clone();
        for (function, given) in module.functions.values_mut().zip(original.functions.values()) {
            function.annotations =
                Annotations::from_iter(given.all_annotations().filter(is_limit).cloned());
        }
        for (global, given) in module.globals.values_mut().zip(original.globals.values()) {
            global.annotations = given.annotations.clone();
        }
        phizz_verify::export_all(&mut module);
        module
    };
    let (mut module, mut steps) = (original.clone(), Vec::new());
    module.strip();
    for &pass in options.passes.as_deref().unwrap_or(&PIPELINE) {
        let before = is_judged(pass).then(|| as_judged(&module));
        let options = Options { passes: Some(vec![pass]), ..options.clone() };
        Engine::guard(&mut Trace::default(), |trace| {
            phizz_engine::optimise(&mut module, &options, trace)
        })?;
        let verdict = |judgement| match judgement {
            Judgement::Changed(verdict) => Some(convict(verdict, Some(pass.into()))),
            Judgement::Unchanged => None,
            Judgement::Internal => Some(Verdict::Unknown("the function is gone".into())),
        };
        steps.extend(before.map(|before| {
            let judgements = judge(before, as_judged(&module), subjects, effort);
            Step { pass, verdicts: judgements.into_iter().map(verdict).collect() }
        }));
    }
    Ok(steps)
}

fn judge(before: Module, after: Module, subjects: &[Subject], effort: Effort) -> Vec<Judgement> {
    match Change::new(before, after) {
        Ok(change) => change.judge(subjects, effort),
        Err(reason) => {
            subjects.iter().map(|_| Judgement::Changed(Verdict::Unknown(reason.clone()))).collect()
        }
    }
}

fn convict(verdict: Verdict<Counterexample>, pass: Option<&str>) -> Verdict<Refutation> {
    verdict.map(|counterexample| Refutation { pass: pass.map(String::from), counterexample })
}

/// Proves and refutes one small claim, for `doctor`.
pub fn try_z3() -> Result<String, String> {
    let version = z3_version()?;
    let function =
        |name, body| format!("define i32 @{name}(i32 %x) {{\n%y = {body}\nret i32 %y\n}}\n");
    let text = function("a", "mul i32 %x, 2")
        + &function("b", "add i32 %x, %x")
        + &function("c", "add nsw i32 %x, %x");
    let module = text::parse(&text).expect("the text is valid").module;
    let verdicts = [1, 2].map(|other| {
        Refinement::new(&module, Effort::DEFAULT)
            .check([0, other].map(FunctionId::from_u32), &[])
            .name()
    });
    match verdicts {
        ["proved", "refuted"] => Ok(format!("Z3 {version}, for `verify`")),
        _ => Err(format!(
            "Z3 {version} gave the verdicts {verdicts:?} on a right and a wrong change"
        )),
    }
}
