//! Says how the target's outcome fails to refine the source's, where that is certain.
//!
//! The interpreter masks out whatever LLVM leaves open. Only bits that both outcomes specify can
//! differ, so a choice that the source was free to make never counts against the target.

use phizz_ir::input::Input;
use phizz_ir::outcome::{Address, Contents, Object, Outcome, Scalar};
use phizz_ir::reference::{Cause, Interpreter, Stop};
use phizz_ir::{mask, sign_extend, text};

use crate::pair::Pair;

pub fn difference(
    pair: &Pair,
    interpreter: &mut Interpreter,
    input: &Input,
    expected: &Outcome,
    actual: Result<Outcome, Stop>,
) -> Option<String> {
    let actual = match actual {
        Ok(actual) => actual,
        Err(Stop { cause: cause @ Cause::Undefined(_), .. }) => {
            return Some(format!("only the target has {cause}"));
        }
        Err(_) => return None,
    };
    let widths = result_widths(pair);
    for ((ours, theirs), width) in expected.result.iter().zip(&actual.result).zip(widths) {
        if contradicts(ours, theirs, width) {
            let [ours, theirs] = [ours, theirs].map(|scalar| describe(pair, scalar, width));
            return Some(format!("the source returns {ours}, and the target {theirs}"));
        }
    }
    let mut written =
        expected.written.iter().chain(&actual.written).map(|contents| contents.object);
    written.find_map(|object| {
        let [ours, theirs] =
            [expected, &actual].map(|outcome| final_contents(interpreter, input, outcome, object));
        let (at, how) = first_difference(&ours?, &theirs?)?;
        Some(format!("byte {at} of {} ends as {how}", name(pair, object)))
    })
}

fn result_widths(pair: &Pair) -> Vec<u32> {
    let leaves = pair.module.types.leaves(pair.functions()[0].signature.result.ty);
    leaves.iter().map(|(ty, _)| ty.bits()).collect()
}

/// The bits of the result, if a `run` line can state them.
pub fn stated_result(pair: &Pair, outcome: &Outcome) -> Option<Vec<u128>> {
    let bits =
        outcome.result.iter().zip(result_widths(pair)).map(|(scalar, width)| match *scalar {
            Scalar::Bits { bits, defined } if defined == mask(width) => Some(bits),
            _ => None,
        });
    bits.collect::<Option<Vec<_>>>().filter(|bits| !bits.is_empty())
}

fn contradicts(ours: &Scalar, theirs: &Scalar, width: u32) -> bool {
    match (*ours, *theirs) {
        // With no bit specified, the source may itself be poison.
        (Scalar::Poison | Scalar::Bits { defined: 0, .. }, _) => false,
        (_, Scalar::Poison) => true,
        (Scalar::Bits { bits, defined }, Scalar::Bits { bits: other, defined: also }) => {
            (bits ^ other) & defined & also != 0
        }
        (Scalar::Address(first), Scalar::Address(second)) => first != second,
        (Scalar::Address(_), Scalar::Bits { defined, .. })
        | (Scalar::Bits { defined, .. }, Scalar::Address(_)) => defined == mask(width),
    }
}

fn describe(pair: &Pair, scalar: &Scalar, width: u32) -> String {
    match *scalar {
        Scalar::Poison => "poison".into(),
        Scalar::Bits { bits, .. } if width == 1 => (bits == 1).to_string(),
        Scalar::Bits { bits, defined } if defined == mask(width) => {
            sign_extend(bits, width).to_string()
        }
        Scalar::Bits { bits, defined } => format!("{bits:#x} under the mask {defined:#x}"),
        Scalar::Address(Address { object, offset }) => {
            format!("{} bytes into {}", offset as i64, name(pair, object))
        }
    }
}

fn name(pair: &Pair, object: Object) -> String {
    match object {
        Object::Buffer(buffer) => format!("buffer {}", buffer.as_u32() + 1),
        Object::Global(global) => text::symbol(&pair.module.globals[global].name),
    }
}

fn final_contents(
    interpreter: &mut Interpreter,
    input: &Input,
    outcome: &Outcome,
    object: Object,
) -> Option<Contents> {
    match (outcome.written.iter().find(|contents| contents.object == object), object) {
        (Some(contents), _) => Some(contents.clone()),
        (None, Object::Global(global)) => interpreter.initial_contents(global).ok(),
        (None, Object::Buffer(id)) => {
            let buffer = &input.buffers[id];
            let mut contents = Contents::plain(object, buffer.bytes.clone());
            for &(at, pointer) in &buffer.pointers {
                contents.defined[at as usize..][..8].fill(0);
                contents.addresses.push((
                    at,
                    Address { object: Object::Buffer(pointer.buffer), offset: pointer.offset },
                ));
            }
            Some(contents)
        }
    }
}

fn first_difference(ours: &Contents, theirs: &Contents) -> Option<(u64, String)> {
    let byte = (0..ours.bytes.len()).find_map(|at| {
        let (own, other) = (ours.bytes[at], theirs.bytes[at]);
        if ours.defined[at] != 0 && theirs.poison.binary_search(&(at as u64)).is_ok() {
            return Some((
                at as u64,
                format!("{own:#04x} in the source, and poison in the target"),
            ));
        }
        ((own ^ other) & ours.defined[at] & theirs.defined[at] != 0).then(|| {
            (at as u64, format!("{own:#04x} in the source, and {other:#04x} in the target"))
        })
    });
    let is_fixed = |contents: &Contents, at: u64| contents.defined[at as usize..][..8] == [0xff; 8];
    let moved = |from: &Contents, to: &Contents| {
        let is_other = |&&(at, address): &&(u64, Address)| {
            is_fixed(to, at)
                || to.addresses.iter().any(|&(place, other)| place == at && other != address)
        };
        from.addresses
            .iter()
            .find(is_other)
            .map(|&(at, _)| (at, "the start of different pointers".into()))
    };
    byte.or_else(|| moved(ours, theirs)).or_else(|| moved(theirs, ours))
}
