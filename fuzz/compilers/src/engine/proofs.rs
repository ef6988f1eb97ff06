//! Proofs of the engine's passes on the IR.

use std::sync::Arc;

use phizz_engine::{Options, Pass, Trace};
use phizz_harness::case::Case;
use phizz_harness::compiler::Compiler;
use phizz_harness::compiler::proofs::{
    Outcome, Prover, Refutation, Request, Root, convict, judge, roots,
};
use phizz_harness::verdict::{self, Failure, Kind, Problem};
use phizz_harness::{Error, Target};
use phizz_ir::annotation::{Annotation, Annotations, Meaning};
use phizz_ir::{Module, Program};
use phizz_verify::{Effort, Judgement, Verdict};
use strum::VariantNames;

use super::{Engine, lowering};

/// A twentieth of the default, so that no program holds a campaign up for long.
pub(super) const CASE_EFFORT: Effort = Effort(1_000_000);

/// The passes that are run unless others are named: the engine's own, up to legalisation.
const PIPELINE: [Pass; 5] =
    [Pass::Memopt, Pass::LowerOwnership, Pass::Fold, Pass::Promote, Pass::Dce];

/// What one pass did to each root. `None` where it left the function and its callees alone.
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
    roots: &[Root],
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
            Judgement::Changed(verdict) => {
                Some(convict(verdict, Some(&verdict::Pass::named(pass))))
            }
            Judgement::Unchanged => None,
            Judgement::Internal => Some(Verdict::Unknown("the function is gone".into())),
        };
        steps.extend(before.map(|before| {
            let judgements = judge(before, as_judged(&module), roots, effort);
            Step { pass, verdicts: judgements.into_iter().map(verdict).collect() }
        }));
    }
    Ok(steps)
}

impl Engine {
    /// The verdicts on the judged passes that changed a case. There are none if the engine fails,
    /// which compiling reports.
    fn judge_case(
        &self,
        case: &Case,
        target: Target,
        effort: Effort,
        is_judged: impl Fn(Pass) -> bool,
    ) -> impl Iterator<Item = (verdict::Pass, Verdict<Failure>)> {
        let root = (case.entry, case.trials.iter().map(|trial| trial.input.clone()).collect());
        let prove = |options| prove_passes(&case.module, &[root], &options, effort, is_judged).ok();
        let steps = self.configure(&case.headers, target).ok().and_then(prove);
        steps.into_iter().flatten().filter_map(|Step { pass, mut verdicts }| {
            let failure = |Refutation { counterexample, .. }| {
                let symptom = "its output does not refine its input";
                Failure::new(Kind::Refuted, symptom, counterexample.difference).in_pass(pass)
            };
            Some((verdict::Pass::named(pass), verdicts.pop()??.map(failure)))
        })
    }
}

impl Prover for Engine {
    fn prove_file(&self, request: &Request) -> Result<(Arc<Program>, Vec<Outcome>), Error> {
        let (Request { source, effort, .. }, target) =
            (request, request.target.unwrap_or(Target::X86_64));
        let unknown =
            |name| format!("the engine has no pass `{name}`, only {}", Pass::VARIANTS.join(", "));
        let passes = request
            .passes
            .iter()
            .map(|name| name.parse().map_err(|_| source.refuse(unknown(name))));
        let passes = Some(passes.collect::<Result<Vec<Pass>, _>>()?).filter(|it| !it.is_empty());
        let options = self.configure(&request.headers, target).map_err(|it| source.refuse(it))?;
        let options = Options { passes, ..options };
        let program = source.read_as(&self.support(target).context(target))?;
        let is_judged = |pass| options.passes.is_some() || pass != Pass::LowerOwnership;
        let steps = prove_passes(&program.module, &roots(&program), &options, *effort, is_judged);
        let verdicts = |position: usize| match &steps {
            Ok(steps) => Vec::from_iter(steps.iter().filter_map(|step| {
                Some(match step.verdicts[position].clone()? {
                    Verdict::Unknown(reason) => {
                        Verdict::Unknown(format!("in {}, {reason}", step.pass))
                    }
                    verdict => verdict,
                })
            })),
            Err(Problem::Failure(failure)) => vec![Verdict::Unknown(format!(
                "the engine failed, which `phizz check` will report: {}",
                failure.detail
            ))],
            Err(problem) => vec![Verdict::Unknown(problem.to_string())],
        };
        let outcome = |(position, lowered)| {
            let all = verdicts(position).into_iter().chain(lowered);
            all.reduce(Verdict::and).map_or(Outcome::Unchanged, Outcome::Decided)
        };
        let lowered = lowering::prove_lowering(&program, &options, *effort);
        Ok((program.clone(), lowered.into_iter().enumerate().map(outcome).collect()))
    }

    fn proves_cases(&self) -> bool {
        true
    }

    /// A wave's lane masks, and `promote`.
    fn prove_case(&self, case: &Case, target: Target) -> Vec<(verdict::Pass, Verdict<Failure>)> {
        let options = self.configure(&case.headers, target).ok();
        let lanes = options.and_then(|options| lowering::prove_lanes(case, &options));
        let promotion = self.judge_case(case, target, CASE_EFFORT, |pass| pass == Pass::Promote);
        lanes
            .map(|it| (verdict::Pass::named(lowering::LANES), it))
            .into_iter()
            .chain(promotion)
            .collect()
    }

    fn refute(&self, case: &Case, target: Target, only: Option<&verdict::Pass>) -> Option<Failure> {
        let is_judged = |pass| {
            only.map_or(pass != Pass::LowerOwnership, |only| *only == verdict::Pass::named(pass))
        };
        self.judge_case(case, target, Effort::DEFAULT, is_judged).find_map(|it| it.1.refutation())
    }
}
