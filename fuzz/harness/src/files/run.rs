//! Runs `run` lines in the reference alone, and checks the results that they state.

use std::borrow::Cow;
use std::sync::Arc;

use phizz_ir::input::run_repaired;
use phizz_ir::opaque::IntrinsicOracle;
use phizz_ir::outcome::{Outcome, Scalar};
use phizz_ir::reference::{Interpreter, Stop};
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{FunctionId, Run, Type, mask, text, wide};

use super::{Checked, Status};
use crate::case::least_vector_length;
use crate::finding::Finding;
use crate::setup::{Replay, Setup};
use crate::source::Source;
use crate::verdict::Kind;

/// Stands for the target where no compiler takes part.
const REFERENCE: &str = "reference";

pub fn run(sources: &[Source], setup: &Setup, oracle: Option<Arc<dyn IntrinsicOracle>>) -> Checked {
    let mut report = Checked::default();
    for source in sources {
        let mut module = Cow::Borrowed(&source.program.module);
        if !source.program.runs.is_empty() && module.probes().next().is_some() {
            module.to_mut().consult(oracle.clone());
        }
        module.skipped.iter().for_each(|skipped| report.skip_unread(source, skipped, REFERENCE));
        if source.program.runs.is_empty() {
            for function in module.functions.values() {
                report.skip(
                    &source.path,
                    &function.name,
                    function.line,
                    REFERENCE,
                    "the file has no run line",
                );
            }
        }
        report.note_slips(source);
        let mut interpreter = Interpreter::new(&module);
        for (function, runs) in runs_by_function(source) {
            if !runs.is_empty() {
                interpreter.vector_length = vector_length(source, &runs, setup)
                    .or_else(|| least_vector_length(&module.extract(function).0))
                    .unwrap_or(LEAST_VECTOR_BITS);
                report.merge(run_function(source, function, &runs, &mut interpreter, setup));
            }
        }
    }
    report
}

/// The length for one function: the command line's, else its `run` lines', else the header's.
pub(super) fn vector_length(source: &Source, runs: &[&Run], setup: &Setup) -> Option<u32> {
    let own = runs.first().and_then(|run| run.vector_length);
    setup.vector_length.or(own).or(source.program.headers.vector_length)
}

/// Every function, with its `run` lines.
pub(super) fn runs_by_function(
    source: &Source,
) -> cranelift_entity::PrimaryMap<FunctionId, Vec<&Run>> {
    let mut runs: cranelift_entity::PrimaryMap<_, _> =
        source.program.module.functions.keys().map(|_| Vec::new()).collect();
    source.program.runs.iter().for_each(|run| runs[run.function].push(run));
    runs
}

fn run_function(
    source: &Source,
    id: FunctionId,
    runs: &[&Run],
    interpreter: &mut Interpreter,
    setup: &Setup,
) -> Checked {
    let mut report = Checked::default();
    let function = &source.program.module.functions[id];
    let mut compared = 0;
    for run in runs {
        let (_, outcome) = run_repaired(interpreter, id, run.input.clone(), None);
        check_line(source, run, &outcome, &setup.replay_run(), &mut report);
        match outcome {
            Ok(outcome) if !outcome.has_open_result() => {
                compared += 1;
                if run.expected.is_none() {
                    let text = format!(
                        "{} gives {}",
                        text::symbol(&function.name),
                        describe(&outcome, source, run)
                    );
                    report.note(&source.path, run.line, text);
                }
            }
            _ => report.summary.dropped_inputs += 1,
        }
    }
    if compared == 0 {
        report.skip(
            &source.path,
            &function.name,
            function.line,
            REFERENCE,
            "no run line has a defined result",
        );
        return report;
    }
    report.summary.programs = 1;
    report.summary.instructions = instruction_count(source, id);
    report.summary.executions = compared.into();
    let status = if report.summary.findings.is_empty() { Status::Agreed } else { Status::Failed };
    let listed = report.list(&source.path, &function.name, function.line, REFERENCE);
    (listed.status, listed.inputs) = (status, compared);
    report
}

fn instruction_count(source: &Source, function: FunctionId) -> u64 {
    source.program.module.extract(function).0.instruction_count() as u64
}

/// Reports a `run` line that has no defined result, or that states another than the reference's.
pub(super) fn check_line(
    source: &Source,
    run: &Run,
    outcome: &Result<Outcome, Stop>,
    replay: &Replay,
    report: &mut Checked,
) {
    let outcome = match outcome {
        Ok(outcome) if outcome.has_open_result() => {
            return report.note(
                &source.path,
                run.line,
                "the result is poison or undefined, and is not compared".into(),
            );
        }
        Ok(outcome) if !outcome.returns() && run.expected.is_some() => {
            let text = "the run ends at a call that does not return, so it has no result";
            return report.note(&source.path, run.line, text.into());
        }
        Ok(outcome) => outcome,
        Err(stop) => {
            return report.note(&source.path, run.line, format!("this input is dropped: {stop}"));
        }
    };
    let differs = |(index, (scalar, stated)): (usize, (&Scalar, &u128))| match *scalar {
        _ if let Some(allowed) = outcome.alternatives_at(index) => !allowed.contains(*stated),
        Scalar::Bits { bits, defined } => (bits ^ stated) & defined != 0,
        // No object lies at null; any other address is open.
        Scalar::Address(address) => *stated == 0 && address.offset == 0,
        Scalar::Poison => false,
    };
    if !outcome.result.iter().zip(run.expected.iter().flatten().cycle()).enumerate().any(differs) {
        return;
    }
    let module = &source.program.module;
    report.summary.findings.push(Finding {
        kind: Kind::WrongCode,
        compiler: REFERENCE.into(),
        flags: Vec::new(),
        confirmed_on: None,
        shared_with_baseline: false,
        elsewhere: Vec::new(),
        known: false,
        doubt: None,
        assessment: Default::default(),
        target: REFERENCE.into(),
        signature: format!("failed run line at {}:{}", source.path.display(), run.line),
        targets: Vec::new(),
        count: 1,
        pass: None,
        file: source.path.clone(),
        function: module.functions[run.function].name.clone(),
        instructions: instruction_count(source, run.function),
        replay: replay.of(&source.path),
        detail: format!("the reference gives {}", describe(outcome, source, run)),
        input: Some(text::run(module, run)),
    });
}

fn describe(outcome: &Outcome, source: &Source, run: &Run) -> String {
    let module = &source.program.module;
    let result = module.functions[run.function].signature.result.ty;
    let types = module.types.scalars(result).into_iter().cycle();
    let is_whole = |scalar: &Scalar, ty| matches!(*scalar, Scalar::Bits { defined, .. } if defined == mask(module.types.bits(ty)));
    let describe_leaf = |(index, (scalar, ty)): (usize, (&Scalar, Type))| match *scalar {
        _ if let Some(allowed) = outcome.alternatives_at(index) => allowed.to_string(),
        Scalar::Bits { bits, .. }
            if ty.as_float().is_some_and(|it| it.is_nan(bits)) && !is_whole(scalar, ty) =>
        {
            "a NaN".into()
        }
        Scalar::Bits { bits, .. }
            if let Type::Float(format) = ty
                && is_whole(scalar, ty) =>
        {
            format!("{} ({bits:#x})", format.decimal(bits))
        }
        Scalar::Bits { bits, defined } if !is_whole(scalar, ty) => {
            format!("{bits:#x} in the bits {defined:#x}")
        }
        Scalar::Bits { bits, .. } => match phizz_ir::sign_extend(bits, module.types.bits(ty)) {
            signed if signed < 0 && module.types.bits(ty) > 1 => format!("{signed} ({bits:#x})"),
            _ => bits.to_string(),
        },
        Scalar::Address(address) => {
            format!(
                "an address {} bytes into an object",
                phizz_ir::sign_extend(address.offset.into(), module.types.bits(ty))
            )
        }
        Scalar::Poison => "poison".into(),
    };
    let mut scalars = outcome.result.iter().zip(types).enumerate();
    let lanes = |(leaf, _): (Type, u64)| vec![leaf.lane(); leaf.fixed_lanes().unwrap_or(1)];
    let describe_lane = |lane: Type| {
        let limbs = Vec::from_iter(scalars.by_ref().take(lane.limbs().count()));
        let known = limbs.iter().map(|&(_, (scalar, ty))| match *scalar {
            Scalar::Bits { bits, .. } if is_whole(scalar, ty) => Some(bits),
            _ => None,
        });
        let known: Option<Vec<u128>> = known.collect();
        let parts = Vec::from_iter(limbs.into_iter().map(describe_leaf));
        match known {
            _ if parts.len() < 2 => parts.into_iter().next(),
            Some(known) => Some(format!("{:#x}", wide::from_limbs(known.into_iter()))),
            None => Some(format!("(from the lowest 128 bits up: {})", parts.join(", "))),
        }
    };
    let lanes = module.types.leaves(result).into_iter().flat_map(lanes).cycle();
    let values = Vec::from_iter(lanes.map_while(describe_lane));
    if values.is_empty() { "no result".into() } else { values.join(", ") }
}
