//! Whether a module that a pass made still gives a trial's outcome.

use phizz_ir::input::Input;
use phizz_ir::outcome::{Address, Contents, Object, Outcome, Scalar};
use phizz_ir::reference::{Cause, Interpreter, Limit};
use phizz_ir::{FunctionId, Global, Linkage, Module};

use crate::case::Case;
use crate::verdict::{Failure, Kind, Problem, Verdict};

/// In order of strength: the strongest answer about any part is the answer about the whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refinement {
    Holds,
    /// The reference no longer knows some bits that it knew.
    Undecided,
    /// A defined bit changed or became poison, or the call is now undefined or endless.
    Fails(String),
}

/// `module` has the entry and the globals of `case`, under the same handles.
pub fn check(case: &Case, trial: usize, module: &Module) -> Refinement {
    let (trial, mut interpreter) = (
        &case.trials[trial],
        Interpreter::new(module).with_vector_length(case.headers.vector_length),
    );
    run(&mut interpreter, case.entry, &trial.input, &trial.expected, |global| {
        case.module.globals.is_valid(global)
    })
}

/// Judges a case by what an optimiser made of it, in which only external symbols keep their meaning.
pub fn judge(case: &Case, module: &Module) -> Verdict {
    let name = &case.module.functions[case.entry].name;
    let Some(entry) = module.function_named(name) else {
        let skipped = module.skipped.iter().find(|skipped| skipped.function == *name);
        let construct = skipped.map_or("no such function", |skipped| {
            skipped.construct.split(" in @").next().unwrap_or_default()
        });
        return Problem::Skip(format!("the output is outside the subset: {construct}")).into();
    };
    let is_external = |global: Global| module.globals[global].linkage == Linkage::External;
    let find = |name: &String| {
        module.globals.keys().find(|&it| is_external(it) && module.globals[it].name == *name)
    };
    let globals = Vec::from_iter(case.module.globals.values().map(|global| find(&global.name)));
    let mut interpreter = Interpreter::new(module).with_vector_length(case.headers.vector_length);
    let mut compared = 0;
    for (index, trial) in case.trials.iter().enumerate() {
        let expected = renamed(&trial.expected, |global| globals[global.as_u32() as usize]);
        match run(&mut interpreter, entry, &trial.input, &expected, is_external) {
            Refinement::Holds => compared += 1,
            Refinement::Undecided => {}
            Refinement::Fails(detail) => {
                let failure = Failure {
                    trial: Some(index),
                    ..Failure::new(Kind::WrongCode, "wrong output", detail)
                };
                return Verdict { compared: compared + 1, problem: Some(failure.into()) };
            }
        }
    }
    let cause = if case.trials.is_empty() {
        "no input is defined"
    } else {
        "the reference cannot decide the output"
    };
    Verdict { compared, problem: (compared == 0).then(|| Problem::Skip(cause.into())) }
}

/// An outcome in another module's handles, which says nothing of the globals that have none.
fn renamed(outcome: &Outcome, rename: impl Fn(Global) -> Option<Global>) -> Outcome {
    let object = |object| {
        if let Object::Global(global) = object {
            rename(global).map(Object::Global)
        } else {
            Some(object)
        }
    };
    let address = |address: Address| Some(Address { object: object(address.object)?, ..address });
    let scalar = |&scalar: &Scalar| match scalar {
        Scalar::Address(it) => address(it).map_or(Scalar::Poison, Scalar::Address),
        _ => scalar,
    };
    let contents = |contents: &Contents| {
        let addresses = contents
            .addresses
            .iter()
            .filter_map(|&(offset, it)| Some((offset, address(it)?)))
            .collect();
        Some(Contents { object: object(contents.object)?, addresses, ..contents.clone() })
    };
    let (result, written) = (
        outcome.result.iter().map(scalar).collect(),
        outcome.written.iter().filter_map(contents).collect(),
    );
    Outcome { result, written, ..*outcome }
}

fn run(
    interpreter: &mut Interpreter,
    entry: FunctionId,
    input: &Input,
    expected: &Outcome,
    is_compared: impl Fn(Global) -> bool,
) -> Refinement {
    interpreter.limits.steps = 100 * expected.steps + 10_000;
    let actual = match interpreter.run(entry, input) {
        Ok(actual) => actual,
        Err(stop)
            if matches!(
                stop.cause,
                Cause::Undefined(_) | Cause::Limit(Limit::Steps | Limit::CallDepth)
            ) =>
        {
            return Refinement::Fails(format!("the output stops: {stop}"));
        }
        Err(_) => return Refinement::Undecided,
    };
    let mut contents = |written: &[Contents], object: Object| {
        let found = written.iter().find(|contents| contents.object == object).cloned();
        found.or_else(|| match object {
            Object::Global(global) => interpreter.initial_contents(global).ok(),
            Object::Buffer(buffer) => Some(Contents::of_buffer(input, buffer)),
        })
    };
    let is_known =
        |object: &Object| !matches!(*object, Object::Global(global) if !is_compared(global));
    let objects = expected.written.iter().chain(&actual.written).map(|contents| contents.object);
    let in_memory = objects.filter(is_known).map(|object| {
        let both = contents(&expected.written, object).zip(contents(&actual.written, object));
        both.map_or(Refinement::Undecided, |(expected, actual)| memory(&expected, &actual))
    });
    let in_result = expected
        .result
        .iter()
        .zip(&actual.result)
        .map(|(&expected, &actual)| scalar(expected, actual));
    in_memory.chain(in_result).max().unwrap_or(Refinement::Holds)
}

fn scalar(expected: Scalar, actual: Scalar) -> Refinement {
    match (expected, actual) {
        (Scalar::Poison | Scalar::Bits { defined: 0, .. }, _) => Refinement::Holds,
        (Scalar::Bits { bits, defined }, Scalar::Bits { bits: actual, defined: known }) => {
            compare([bits, actual], [defined, known], "the result")
        }
        _ if expected == actual => Refinement::Holds,
        (_, Scalar::Poison) => Refinement::Fails("the output gives poison".into()),
        (Scalar::Address(ours), Scalar::Address(theirs)) if ours.object == theirs.object => {
            Refinement::Fails("the output gives another address".into())
        }
        (Scalar::Address(_), Scalar::Address(_)) => {
            Refinement::Fails("the output points to another object".into())
        }
        _ => Refinement::Undecided,
    }
}

fn compare([expected, actual]: [u128; 2], [defined, known]: [u128; 2], place: &str) -> Refinement {
    if (expected ^ actual) & defined & known != 0 {
        Refinement::Fails(format!(
            "in {place}, expected {:#x}, got {:#x}",
            expected & defined,
            actual & defined
        ))
    } else if defined & !known != 0 {
        Refinement::Undecided
    } else {
        Refinement::Holds
    }
}

fn memory(expected: &Contents, actual: &Contents) -> Refinement {
    let bytes = (0..expected.bytes.len().min(actual.bytes.len())).map(|index| {
        let both = [expected, actual];
        compare(
            both.map(|side| side.bytes[index].into()),
            both.map(|side| side.defined[index].into()),
            "a byte of memory",
        )
    });
    let addresses = expected.addresses.iter().map(|&(offset, address)| {
        let found = actual.addresses.iter().find(|other| other.0 == offset);
        found.map_or(Refinement::Undecided, |other| {
            scalar(Scalar::Address(address), Scalar::Address(other.1))
        })
    });
    let is_spoilt =
        |&offset: &u64| expected.defined.get(offset as usize).is_some_and(|&defined| defined != 0);
    let poison = actual
        .poison
        .iter()
        .any(is_spoilt)
        .then(|| Refinement::Fails("the output leaves poison in memory".into()));
    bytes.chain(addresses).chain(poison).max().unwrap_or(Refinement::Holds)
}
