//! Whether a module that a pass made still gives a case's outcomes.

use phizz_ir::reference::Limits;
use phizz_ir::refinement::{Refinement, RefinementCheck, Uncertainty};
use phizz_ir::{Function, Module, Op, Release, Type, mask, text};

use super::returned::StoredResult;
use crate::case::Case;
use crate::verdict::{Failure, Kind, Problem, Skip, Symptom, Verdict, generalise};

/// The steps that the work of a pass usually needs, if the original needed `steps`.
pub fn usual_steps(steps: u64) -> u64 {
    100 * steps + 10_000
}

/// `module` has the entry of `case` under the same handle, and must keep all its globals.
pub fn check(case: &Case, trial: usize, module: &Module) -> Refinement {
    let mut check = RefinementCheck::new([&case.module, module], case.headers.vector_length);
    check.exports_all = true;
    check.call([case.entry; 2], &case.trials[trial], usual_steps(case.trials[trial].expected.steps))
}

/// Reads the text that an optimiser of this release has made of `source`.
pub fn read(output: &[u8], release: Release, source: &Module) -> Result<Module, Problem> {
    let unread = |error: text::ParseError| {
        let cause = generalise(&error.to_string());
        Problem::unsupported(format!("phizz cannot read the output: {cause}"))
    };
    let context = text::Context { layout: None, release };
    let mut module = text::parse_in(output, &context).map_err(unread)?.module;
    let layout = module.types.layout().clone();
    module.types.set_layout(layout.with_lists_of(source.types.layout()));
    module.consult(source.oracle.clone());
    Ok(module)
}

/// Judges a case by what an optimiser made of it, in which only external symbols keep their meaning.
pub fn judge(case: &Case, module: &Module) -> Verdict {
    let name = &case.module.functions[case.entry].name;
    let skip = |cause: String| Verdict::from(Problem::unsupported(cause));
    let Some(entry) = module.function_named(name) else {
        let skipped = module.skipped.iter().find(|skipped| skipped.function == *name);
        let construct = skipped.map_or("no such function", |skipped| {
            skipped.construct.split(" in @").next().unwrap_or_default()
        });
        return skip(format!("the output is outside the subset: {construct}"));
    };
    let mut check = RefinementCheck::new([&case.module, module], case.headers.vector_length);
    if !case.module.types.aggregates_agree_with(module.types.layout()) {
        return skip("the output lays out the types otherwise".into());
    } else if case.trials.is_empty() {
        return Problem::from(Skip::NoDefinedInput).into();
    } else if check.drops_an_initialiser() {
        return skip("the output leaves a global's initialiser to another module".into());
    }
    let (mut compared, mut doubt) = (0, None);
    for (index, trial) in case.trials.iter().enumerate() {
        // One run to the limit shows that the case is a skip, unless a short one fails.
        let generous = if doubt.is_none() { Limits::default().steps } else { 0 };
        let steps = usual_steps(trial.expected.steps).max(generous);
        let symbols = if index == 0 { check.symbols() } else { Refinement::Holds };
        match check.call([case.entry, entry], trial, steps).and(symbols) {
            Refinement::Holds => compared += 1,
            Refinement::Undecided(uncertainty) => doubt = doubt.or(Some(uncertainty)),
            Refinement::Fails(difference) => {
                let in_result = StoredResult::of(case).and_then(|it| {
                    it.describe_output(&difference, trial, check.last_outcome.as_ref()?)
                });
                let detail = in_result
                    .unwrap_or_else(|| check.describe(&difference, ["original", "output"]));
                let symptom = Symptom::WrongOutput { shows_in_code: difference.shows_in_code() };
                let failure = Failure {
                    trial: Some(index),
                    ..Failure::new(Kind::WrongCode, symptom, detail)
                };
                return Verdict { compared: compared + 1, ..Problem::from(failure).into() };
            }
        }
    }
    if doubt == Some(Uncertainty::UnknownBits)
        && let Some(failure) = with_undef_chosen(case, module)
    {
        return Verdict { compared: compared + 1, ..Problem::from(failure).into() };
    }
    let skip =
        |reason| Problem::unsupported(format!("the reference cannot decide the output: {reason}"));
    Verdict { compared, problem: doubt.map(skip), ..Verdict::default() }
}

/// The reference may take more bits for undefined than are. But each `undef` may be any value, so a
/// module is wrong if it is with one of those.
fn with_undef_chosen(case: &Case, module: &Module) -> Option<Failure> {
    let is_open = |op, ty: Type| op == Op::Undef && matches!(ty.lane(), Type::Int(..=128));
    let mut nodes = module.functions.values().flat_map(Function::nodes_in_use);
    nodes.any(|node| is_open(node.op, node.ty)).then_some(())?;
    [(0, "zero"), (u128::MAX, "all ones")].into_iter().find_map(|(bits, name)| {
        let choose = |op, ty: Type| match is_open(op, ty).then(|| bits & mask(ty.lane().bits())) {
            Some(bits) if ty.is_vector() => (Op::Splat(bits), ty),
            Some(bits) => (Op::Constant(bits), ty),
            None => (op, ty),
        };
        let mut chosen = module.clone();
        chosen.functions.values_mut().for_each(|function| function.map_nodes(choose));
        let failure = judge(case, &chosen).failure()?.clone();
        let detail = format!("{}, if the output's `undef` is {name}", failure.detail);
        Some(Failure { symptom: Symptom::WrongOutput { shows_in_code: false }, detail, ..failure })
    })
}
