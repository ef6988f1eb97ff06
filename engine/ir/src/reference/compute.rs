//! Executes the integer operations: quickly for defined operands, with care for all others.

use super::datum::{Container, Datum, DatumOf, State};
use super::decode::{Action, Step};
use super::memory::Memory;
use super::{Cause, Observer, Site, Undefined, partial};
use crate::semantics::{self, Concrete, Meaning};
use crate::wide::LIMB_BITS;
use crate::{CastOp, Flags, OverflowOp, mask};

/// The bits of the result, or `None` for poison. The operands are defined.
#[inline(always)]
pub fn on_defined<B: Copy, W: Concrete<B>>(
    action: Action,
    flags: Flags,
    [width, result_width]: [u32; 2],
    [first, second, third]: [B; 3],
) -> Result<Option<B>, Undefined> {
    let word = |bits| W::exact(bits, width);
    let (left, right) = (&word(first), &word(second));
    let total = |value| Meaning { value, poison: false };
    let meaning = match action {
        Action::Unary(op) => semantics::unary(op, flags, left),
        Action::Binary(op) if semantics::binary_is_undefined(op, left, right) => {
            return Err(Undefined::Division);
        }
        Action::Binary(op) => semantics::binary(op, flags, left, right),
        Action::Compare(predicate) => semantics::compare(predicate, flags, left, right),
        Action::Cast(op) => semantics::cast(op, flags, left, result_width),
        Action::ThreeWay(sign) => total(semantics::three_way(sign, left, right, result_width)),
        Action::Funnel(direction) => total(semantics::funnel(direction, left, right, &word(third))),
        _ => unreachable!("not an integer operation"),
    };
    Ok((!meaning.poison).then_some(meaning.value.bits()))
}

/// Runs a step of any integer operation on any operands. Those that it lacks are defined.
#[inline(never)]
pub fn general(
    step: &Step,
    frame: &[Datum],
    memory: &mut Memory,
    observer: &mut (impl Observer + ?Sized),
    site: Site,
) -> Result<Datum, Cause> {
    let operands = step.operands.map(|slot| frame[slot as usize]);
    let defined = operands.iter().all(Datum::is_defined);
    let mut evaluate = |flags| memory.integer(step.action, flags, step.widths(), operands);
    let mut result = evaluate(step.flags.get())?;
    if !step.flags.get().is_empty() && (result.is_spoilt() || !defined) {
        offer_waivers(step, observer, site, &mut evaluate);
        result = evaluate(step.flags.get())?;
    }
    match step.action {
        _ if !defined => observer.indefinite(site),
        Action::Binary(_) => observer.binary(site, result != operands[0]),
        Action::Compare(_) if !step.is_wide() => {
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

impl Memory<'_> {
    /// Any integer operation on any operands. `widths` are those of the operands and of the result.
    /// Operands that it lacks are defined, or repeat another.
    #[inline]
    pub fn integer(
        &mut self,
        action: Action,
        flags: Flags,
        widths @ [width, result_width]: [u32; 2],
        operands: [Datum; 3],
    ) -> Result<Datum, Cause> {
        if width.max(result_width) > LIMB_BITS {
            return self.wide_integer(action, flags, widths, operands);
        } else if operands.iter().all(|operand| operand.state != State::Address) {
            return on_numbers(action, flags, widths, operands);
        }
        match self.on_addresses(action, flags, widths, operands) {
            Some(result) => Ok(result),
            None => on_numbers(action, flags, widths, operands.map(|it| self.as_bits(it, width))),
        }
    }

    #[inline(never)]
    fn wide_integer(
        &mut self,
        action: Action,
        flags: Flags,
        widths: [u32; 2],
        operands: [Datum; 3],
    ) -> Result<Datum, Cause> {
        let operands = operands.map(|operand| self.widened(operand, widths[0]));
        Ok(self.wides.keep(on_numbers(action, flags, widths, operands)?, widths[1]))
    }

    /// The result, if it follows from more than the bits that alignment fixes.
    fn on_addresses(
        &self,
        action: Action,
        flags: Flags,
        [width, result_width]: [u32; 2],
        [first, second, _]: [Datum; 3],
    ) -> Option<Datum> {
        match action {
            Action::Binary(op) => self.address_binary(op, flags, first, second, width),
            Action::Compare(predicate) => {
                let holds = self.address_compare(predicate, flags, first, second, width)?;
                Some(Datum::defined(holds.into()))
            }
            Action::Cast(op) if result_width <= width && flags.is_empty() => {
                if op == CastOp::IntToPtr {
                    self.watches.has_made_pointers.set(true);
                }
                Some(Datum { bits: first.bits & mask(result_width), ..first })
            }
            _ => None,
        }
    }

    /// The result and the flag of an `llvm.*.with.overflow`.
    pub fn overflow(&mut self, op: OverflowOp, operands: [Datum; 2], width: u32) -> [Datum; 2] {
        if width <= LIMB_BITS {
            return overflow(op, operands, width);
        }
        let [result, flag] = overflow(op, operands.map(|it| self.widened(it, width)), width);
        [self.wides.keep(result, width), flag.narrowed()]
    }

    /// One of two scalars, on a condition that is not defined.
    #[inline(never)]
    pub fn either(&mut self, condition: Datum, arms: [Datum; 2], width: u32) -> Datum {
        if width <= LIMB_BITS {
            let [first, second] = arms.map(|arm| self.as_bits(arm, width));
            return partial::either(condition, first, second);
        }
        let [first, second] = arms.map(|arm| self.widened(arm, width));
        self.wides.keep(partial::either(condition.extended(), first, second), width)
    }
}

/// No operand is an address or a handle.
#[inline]
fn on_numbers<B: Container>(
    action: Action,
    flags: Flags,
    widths @ [width, result_width]: [u32; 2],
    operands @ [first, second, _]: [DatumOf<B>; 3],
) -> Result<DatumOf<B>, Cause> {
    if operands.iter().all(DatumOf::is_defined) {
        let bits = on_defined::<B, B::Word>(action, flags, widths, operands.map(|it| it.bits))?;
        return Ok(bits.map_or(DatumOf::spoilt(State::Poison), DatumOf::defined));
    }
    Ok(match action {
        Action::Unary(op) => partial::unary(op, flags, first, width),
        Action::Binary(op) => partial::binary(op, flags, first, second, width)?,
        Action::Compare(predicate) => partial::compare(predicate, flags, first, second, width),
        Action::Cast(CastOp::Bitcast) => first,
        Action::Cast(op) => partial::cast(op, flags, first, width, result_width),
        Action::Funnel(direction) => partial::funnel(direction, operands, width),
        Action::ThreeWay(sign) => partial::three_way(sign, [first, second], widths),
        _ => DatumOf::unknown(result_width, first.state.max(second.state)),
    })
}

fn overflow<B: Container>(
    op: OverflowOp,
    [left, right]: [DatumOf<B>; 2],
    width: u32,
) -> [DatumOf<B>; 2] {
    let state = left.state.max(right.state);
    if state != State::Defined {
        return [DatumOf::unknown(width, state), DatumOf::unknown(1, state)];
    }
    let [left, right] = [left, right].map(|value| B::Word::exact(value.bits, width));
    let (result, overflowed) = semantics::overflow(op, &left, &right);
    [result.bits(), partial::bit(overflowed)].map(DatumOf::defined)
}
