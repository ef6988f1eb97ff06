//! What a compiler needs in order to have its passes proved.

use std::sync::Arc;

use phizz_ir::input::Input;
use phizz_ir::{FunctionId, Headers, Module, Program};
use phizz_verify::{Change, Counterexample, Effort, Judgement, Verdict};

use crate::case::Case;
use crate::source::Source;
use crate::verdict::{Failure, Pass};
use crate::{Error, Target};

pub trait Prover {
    /// The file as the passes got it, and what became of each of its functions.
    fn prove_file(&self, request: &Request) -> Result<(Arc<Program>, Vec<Outcome>), Error>;

    /// Whether it has [`Prover::prove_case`].
    fn proves_cases(&self) -> bool {
        false
    }

    /// Quick verdicts on the passes that changed a campaign's program.
    fn prove_case(&self, _case: &Case, _target: Target) -> Vec<(Pass, Verdict<Failure>)> {
        Vec::new()
    }

    /// The first refutation on a case, of this pass or else of any.
    fn refute(&self, _case: &Case, _target: Target, _pass: Option<&Pass>) -> Option<Failure> {
        None
    }
}

pub struct Request<'a> {
    pub source: &'a Source,
    /// The file's, as the command line overrides them.
    pub headers: Headers,
    pub target: Option<Target>,
    /// The names of passes. With none, the compiler runs its usual ones.
    pub passes: &'a [String],
    pub effort: Effort,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each function")]
pub enum Outcome {
    Unchanged,
    Decided(Verdict<Refutation>),
    Internal,
}

/// A counterexample, with the pass that it convicts.
#[derive(Clone, Debug)]
pub struct Refutation {
    pub pass: Option<Pass>,
    pub counterexample: Counterexample,
}

/// A function to judge, with inputs that are known to be defined.
pub type Root = (FunctionId, Vec<Input>);

/// What became of each root between two modules.
pub fn judge(before: Module, after: Module, roots: &[Root], effort: Effort) -> Vec<Judgement> {
    match Change::new(before, after) {
        Ok(change) => change.judge(roots, effort),
        Err(reason) => {
            roots.iter().map(|_| Judgement::Changed(Verdict::Unknown(reason.clone()))).collect()
        }
    }
}

pub fn convict(verdict: Verdict<Counterexample>, pass: Option<&Pass>) -> Verdict<Refutation> {
    verdict.map(|counterexample| Refutation { pass: pass.cloned(), counterexample })
}

/// Every function, with the inputs of its `run` lines.
pub fn roots(program: &Program) -> Vec<Root> {
    let mut roots =
        Vec::from_iter(program.module.functions.keys().map(|id: FunctionId| (id, Vec::new())));
    for run in &program.runs {
        roots[run.function.as_u32() as usize].1.push(run.input.clone());
    }
    roots
}

pub fn outside_subset<E>(construct: &str) -> Verdict<E> {
    Verdict::Unknown(format!("outside the subset: {construct}"))
}
