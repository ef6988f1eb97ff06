//! Proofs: of users' pairs of functions, and of what the engine's passes make of a program.

mod cases;
mod files;
mod lowering;

use phizz_engine::{Options, Pass, Trace};
use phizz_ir::input::Input;
use phizz_ir::{FunctionId, Module, text};
pub use phizz_verify::prefix::prove as prove_prefixes;
use phizz_verify::{Change, Refinement};
pub use phizz_verify::{Counterexample, Effort, Verdict, z3_version};

pub use self::cases::{prove_case, prove_promotion};
pub use self::files::{Proof, Verify};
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
pub fn prove_passes(
    module: &Module,
    subjects: &[Subject],
    options: &Options,
    effort: Effort,
    is_judged: impl Fn(Pass) -> bool,
) -> Result<Vec<Step>, Problem> {
    let (mut module, mut steps) = (module.clone(), Vec::new());
    for &pass in options.passes.as_deref().unwrap_or(&PIPELINE) {
        let before = is_judged(pass).then(|| module.clone());
        let options = Options { passes: Some(vec![pass]), ..options.clone() };
        Engine::guard(&mut Trace::default(), |trace| {
            phizz_engine::optimise(&mut module, &options, trace)
        })?;
        steps.extend(before.map(|before| {
            let after = module.clone();
            Step { pass, verdicts: judge(pass.into(), before, after, subjects, effort) }
        }));
    }
    Ok(steps)
}

/// The verdict on each subject, or `None` where `pass` left it alone.
fn judge(
    pass: &str,
    before: Module,
    after: Module,
    subjects: &[Subject],
    effort: Effort,
) -> Vec<Option<Verdict<Refutation>>> {
    match Change::new(before, after) {
        Ok(change) => {
            let mut refinement = Refinement::new(&change.module, effort);
            let judge =
                |(function, inputs): &Subject| match change.pair(*function) {
                    Some(pair) if change.is_untouched(pair) => None,
                    Some(pair) => Some(refinement.check(pair, inputs).map(|counterexample| {
                        Refutation { pass: Some(pass.into()), counterexample }
                    })),
                    None => Some(Verdict::Unknown("the function is gone".into())),
                };
            subjects.iter().map(judge).collect()
        }
        Err(reason) => vec![Some(Verdict::Unknown(reason)); subjects.len()],
    }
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
