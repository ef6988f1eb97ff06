//! Whether a module that a pass made still gives a trial's outcome.

use phizz_ir::Module;
use phizz_ir::outcome::{Contents, Object, Scalar};
use phizz_ir::reference::{Cause, Interpreter, Limit};

use crate::case::{Case, Trial};

/// In order of strength: the strongest answer about any part is the answer about the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refinement {
    Holds,
    /// The reference no longer knows some bits that it knew.
    Undecided,
    /// A defined bit changed or became poison, or the call is now undefined or endless.
    Fails,
}

/// `module` has the entry and the globals of `case`, under the same handles.
pub fn check(case: &Case, trial: usize, module: &Module) -> Refinement {
    let Trial { input, expected } = &case.trials[trial];
    let mut interpreter = Interpreter::new(module).with_vector_length(case.headers.vector_length);
    interpreter.limits.steps = 100 * expected.steps + 10_000;
    let actual = match interpreter.run(case.entry, input).map_err(|stop| stop.cause) {
        Ok(actual) => actual,
        Err(Cause::Undefined(_) | Cause::Limit(Limit::Steps | Limit::CallDepth)) => {
            return Refinement::Fails;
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
    let is_known = |object: &Object| !matches!(*object, Object::Global(global) if !case.module.globals.is_valid(global));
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
            compare([bits, actual], [defined, known])
        }
        _ if expected == actual => Refinement::Holds,
        (_, Scalar::Poison) | (Scalar::Address(_), Scalar::Address(_)) => Refinement::Fails,
        _ => Refinement::Undecided,
    }
}

fn compare([expected, actual]: [u128; 2], [defined, known]: [u128; 2]) -> Refinement {
    if (expected ^ actual) & defined & known != 0 {
        Refinement::Fails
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
    let poison = actual.poison.iter().any(is_spoilt).then_some(Refinement::Fails);
    bytes.chain(addresses).chain(poison).max().unwrap_or(Refinement::Holds)
}
