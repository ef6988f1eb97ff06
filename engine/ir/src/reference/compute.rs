//! Executes the integer operations: quickly for defined operands, with care for all others.

use super::datum::{Datum, State};
use super::decode::{Action, Step};
use super::memory::Memory;
use super::{Cause, Observer, Site, Undefined, partial};
use crate::semantics::{self, Concrete, Meaning, Word};
use crate::{CastOp, Flags, mask};

/// The bits of the result, or `None` for poison. The operands are defined.
#[inline(always)]
pub fn on_defined<W: Concrete>(
    step: &Step,
    action: Action,
    flags: Flags,
    [first, second, third]: [u128; 3],
) -> Result<Option<u128>, Undefined> {
    let word = |bits| W::exact(bits, step.width.into());
    let (left, right) = (&word(first), &word(second));
    let total = |value| Meaning { value, poison: false };
    let meaning = match action {
        Action::Unary(op) => semantics::unary(op, flags, left),
        Action::Binary(op) if semantics::binary_is_undefined(op, left, right) => {
            return Err(Undefined::Division);
        }
        Action::Binary(op) => semantics::binary(op, flags, left, right),
        Action::Compare(predicate) => semantics::compare(predicate, flags, left, right),
        Action::Cast(op) => semantics::cast(op, flags, left, step.result_width.into()),
        Action::ThreeWay(sign) => {
            total(semantics::three_way(sign, left, right, step.result_width.into()))
        }
        Action::Funnel(direction) => total(semantics::funnel(direction, left, right, &word(third))),
        _ => unreachable!("not an integer operation"),
    };
    Ok((!meaning.poison).then_some(meaning.value.bits()))
}

/// Any integer operation on any operands. Those that it lacks are defined.
#[inline(never)]
pub fn general(
    step: &Step,
    frame: &[Datum],
    memory: &Memory,
    observer: &mut (impl Observer + ?Sized),
    site: Site,
) -> Result<Datum, Cause> {
    let operands = step.operands.map(|slot| &frame[slot as usize]);
    let defined = operands.iter().all(|operand| operand.is_defined());
    let evaluate = |flags| -> Result<Datum, Cause> {
        if !defined {
            return on_indefinite(step, flags, operands.map(|&operand| operand), memory);
        }
        let bits = on_defined::<Word<u128>>(
            step,
            step.action,
            flags,
            operands.map(|operand| operand.bits),
        )?;
        Ok(bits.map_or(Datum::spoilt(State::Poison), Datum::defined))
    };
    let mut result = evaluate(step.flags.get())?;
    if !step.flags.get().is_empty() && (result.is_spoilt() || !defined) {
        offer_waivers(step, observer, site, evaluate);
        result = evaluate(step.flags.get())?;
    }
    match step.action {
        _ if !defined => observer.indefinite(site),
        Action::Binary(_) => observer.binary(site, result != *operands[0]),
        Action::Compare(_) => {
            let decided = observer.compare(site, operands[0].bits);
            return Ok(decided.map_or(result, |holds| Datum::defined(holds.into())));
        }
        _ => {}
    }
    Ok(result)
}

/// Lets the observer remove each of a step's flags that changes its result.
pub fn offer_waivers<R: PartialEq>(
    step: &Step,
    observer: &mut (impl Observer + ?Sized),
    site: Site,
    mut evaluate: impl FnMut(Flags) -> R,
) {
    let plain = evaluate(Flags::empty());
    for flag in step.flags.get() {
        if evaluate(flag) != plain && observer.waive(site, flag) {
            step.flags.set(step.flags.get() - flag);
        }
    }
}

fn on_indefinite(
    step: &Step,
    flags: Flags,
    operands: [Datum; 3],
    memory: &Memory,
) -> Result<Datum, Cause> {
    let (width, result_width) = (step.width.into(), step.result_width.into());
    let [first, second, _] = operands;
    let bits = |value| memory.as_bits(value, width);
    Ok(match step.action {
        Action::Unary(op) => partial::unary(op, flags, bits(first), width),
        Action::Binary(op) => match memory.address_binary(op, flags, first, second, width) {
            Some(result) => result,
            None => partial::binary(op, flags, bits(first), bits(second), width)?,
        },
        Action::Compare(predicate) => {
            match memory.address_compare(predicate, flags, first, second, width) {
                Some(holds) => Datum::defined(holds.into()),
                None => partial::compare(predicate, flags, bits(first), bits(second), width),
            }
        }
        Action::Cast(CastOp::Bitcast) => first,
        Action::Cast(_)
            if first.state == State::Address && result_width <= width && flags.is_empty() =>
        {
            if let Action::Cast(CastOp::IntToPtr) = step.action {
                memory.watches.has_made_pointers.set(true);
            }
            Datum { bits: first.bits & mask(result_width), ..first }
        }
        Action::Cast(op) => partial::cast(op, flags, bits(first), width, result_width),
        Action::Funnel(direction) => partial::funnel(direction, operands.map(bits), width),
        _ => Datum::unknown(result_width, first.state.max(second.state)),
    })
}

/// The result and the flag of an `llvm.*.with.overflow`.
pub fn overflow(op: crate::OverflowOp, left: &Datum, right: &Datum, width: u32) -> [Datum; 2] {
    let state = left.state.max(right.state);
    if state != State::Defined {
        return [Datum::unknown(width, state), Datum::unknown(1, state)];
    }
    let [left, right] = [left, right].map(|value| Word::<u128>::exact(value.bits, width));
    let (result, overflowed) = semantics::overflow(op, &left, &right);
    [Datum::defined(result.bits()), Datum::defined(overflowed.into())]
}
