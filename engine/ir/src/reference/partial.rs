//! Integer operations on values that are not fully defined.
//!
//! A result's bit is known only if it is the same for every choice of the operands' unknown bits.
//! The reverse need not hold: calling a bit unknown merely leaves it uncompared. No operand here
//! is an address.

use super::datum::{Datum, Link, State};
use super::{Cause, Open, Undefined};
use crate::semantics::{self, Concrete, Word};
use crate::{BinaryOp, CastOp, Direction, Flags, Predicate, UnaryOp, mask};

fn word(bits: u128, width: u32) -> Word<u128> {
    Word::exact(bits, width)
}

fn sign_is_unknown(value: Datum, width: u32) -> bool {
    value.unknown >> (width - 1) != 0
}

/// For an operation that only moves and copies bits.
fn moved(value: Datum, operation: impl Fn(u128) -> u128) -> Datum {
    Datum::partial(operation(value.bits), operation(value.unknown), value.state)
}

pub fn unary(op: UnaryOp, flags: Flags, value: Datum, width: u32) -> Datum {
    let meaning = |bits| semantics::unary(op, flags, &word(bits, width));
    match op {
        UnaryOp::Bswap | UnaryOp::BitReverse => moved(value, |bits| meaning(bits).value.bits()),
        _ if flags.is_empty() => Datum::unknown(width, value.state),
        _ => Datum::spoilt(value.state.max(State::Doubtful)),
    }
}

pub fn cast(op: CastOp, flags: Flags, value: Datum, from: u32, to: u32) -> Datum {
    let meaning = |bits| semantics::cast(op, flags, &word(bits, from), to);
    let may_be_poison = meaning(value.bits).poison
        || meaning(value.highest()).poison
        || (flags.contains(Flags::NSW) && sign_is_unknown(value, from));
    if may_be_poison {
        return Datum::spoilt(value.state.max(State::Doubtful));
    }
    let result = moved(value, |bits| meaning(bits).value.bits());
    if to >= from && value.link == Link::NonZero {
        Datum { link: value.link, ..result }
    } else {
        result
    }
}

pub fn funnel(direction: Direction, [high, low, amount]: [Datum; 3], width: u32) -> Datum {
    let state = high.state.max(low.state).max(amount.state);
    if !amount.is_defined() {
        return Datum::unknown(width, state);
    }
    let shift = |high, low| {
        let [high, low, amount] = [high, low, amount.bits].map(|bits| word(bits, width));
        semantics::funnel(direction, &high, &low, &amount).bits()
    };
    Datum::partial(shift(high.bits, low.bits), shift(high.unknown, low.unknown), state)
}

/// One of two values, on a condition that is not defined.
pub fn either(condition: Datum, first: Datum, second: Datum) -> Datum {
    if condition.is_spoilt() {
        return Datum::spoilt(condition.state);
    }
    let state = match condition.state.max(first.state).max(second.state) {
        State::Poison if first.state != second.state => State::Doubtful,
        state => state,
    };
    Datum::partial(first.bits, first.unknown | second.unknown | (first.bits ^ second.bits), state)
}

pub fn binary(
    op: BinaryOp,
    flags: Flags,
    left: Datum,
    right: Datum,
    width: u32,
) -> Result<Datum, Cause> {
    if op.is_division() {
        check_division(op, left, right, width)?;
    }
    let state = left.state.max(right.state);
    if state >= State::Doubtful || may_be_poison(op, flags, left, right, width) {
        return Ok(Datum::spoilt(state.max(State::Doubtful)));
    }
    let apply = |left, right| {
        semantics::binary(op, Flags::empty(), &word(left, width), &word(right, width)).value.bits()
    };
    let (lowest, either_unknown) = (apply(left.bits, right.bits), left.unknown | right.unknown);
    let unknown = match op {
        BinaryOp::And | BinaryOp::Or => lowest ^ apply(left.highest(), right.highest()),
        BinaryOp::Xor => either_unknown,
        // A carry is the same for all choices if it is the same for the two extreme ones.
        BinaryOp::Add => either_unknown | (lowest ^ apply(left.highest(), right.highest())),
        BinaryOp::Sub => {
            either_unknown | (apply(left.bits, right.highest()) ^ apply(left.highest(), right.bits))
        }
        BinaryOp::Mul => {
            let spread = |factor: Datum, other: Datum| {
                let start = factor.unknown.trailing_zeros() + other.highest().trailing_zeros();
                u128::MAX.unbounded_shl(start)
            };
            (spread(left, right) | spread(right, left)) & mask(width)
        }
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr if right.is_defined() => {
            apply(left.unknown, right.bits)
        }
        BinaryOp::URem if right.bits.is_power_of_two() => apply(left.unknown, right.bits),
        _ => mask(width),
    };
    Ok(Datum::partial(lowest, unknown, state))
}

fn check_division(op: BinaryOp, left: Datum, right: Datum, width: u32) -> Result<(), Cause> {
    let divisor = word(right.decisive(Undefined::Division, Open::Division)?, width);
    let minimum = word(1 << (width - 1), width);
    if divisor.bits() == 0 {
        return Err(Undefined::Division.into());
    }
    if semantics::binary_is_undefined(op, &minimum, &divisor) {
        left.decisive(Undefined::Division, Open::Division)?;
    }
    Ok(())
}

/// Tries the extremes, which suffices because each condition is monotonic while signs are fixed.
fn may_be_poison(op: BinaryOp, flags: Flags, left: Datum, right: Datum, width: u32) -> bool {
    let unknown_sign = sign_is_unknown(left, width) || sign_is_unknown(right, width);
    if (op.is_division() && !flags.is_empty()) || (flags.contains(Flags::NSW) && unknown_sign) {
        return true;
    }
    [left.bits, left.highest()].into_iter().any(|left| {
        [right.bits, right.highest()].into_iter().any(|right| {
            semantics::binary(op, flags, &word(left, width), &word(right, width)).poison
        })
    })
}

pub fn compare(predicate: Predicate, flags: Flags, left: Datum, right: Datum, width: u32) -> Datum {
    let state = left.state.max(right.state);
    let signs_may_differ = (left.unknown | right.unknown | (left.bits ^ right.bits)) >> (width - 1);
    if state >= State::Doubtful || (flags.contains(Flags::SAMESIGN) && signs_may_differ != 0) {
        return Datum::spoilt(state.max(State::Doubtful));
    }
    let decided = match predicate {
        Predicate::Eq | Predicate::Ne => differ(left, right).then_some(predicate == Predicate::Ne),
        _ => {
            let [left, right] = [left, right].map(|value| extremes(value, predicate, width));
            let first = predicate.holds(left.0, right.1, width);
            (first == predicate.holds(left.1, right.0, width)).then_some(first)
        }
    };
    decided.map_or(Datum::unknown(1, state), |holds| Datum::defined(holds.into()))
}

fn differ(left: Datum, right: Datum) -> bool {
    let zero_and_not =
        |zero: Datum, other: Datum| zero.highest() == 0 && other.link == Link::NonZero;
    (left.bits ^ right.bits) & !(left.unknown | right.unknown) != 0
        || zero_and_not(left, right)
        || zero_and_not(right, left)
}

/// The least and the greatest possible value, in the order that `predicate` uses.
fn extremes(value: Datum, predicate: Predicate, width: u32) -> (u128, u128) {
    let sign = if predicate.is_signed() { value.unknown & (1 << (width - 1)) } else { 0 };
    let least = (value.bits | sign).max((value.link == Link::NonZero).into());
    (least, value.highest() & !sign)
}
