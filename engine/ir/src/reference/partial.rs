//! Integer operations on values that are not fully defined.
//!
//! A result's bit is known only if it is the same for every choice of the operands' unknown bits.
//! The reverse need not hold: calling a bit unknown merely leaves it uncompared. No operand here
//! is an address or a handle.

use super::datum::{Container, DatumOf, Link, State};
use super::{Cause, Open, Undefined};
use crate::semantics::{self, Concrete};
use crate::{BinaryOp, CastOp, Direction, Flags, Predicate, Sign, UnaryOp};

fn word<B: Container>(bits: B, width: u32) -> B::Word {
    B::Word::exact(bits, width)
}

pub fn bit<B: Container>(is_set: bool) -> B {
    if is_set { B::ONE } else { B::ZERO }
}

fn sign_is_unknown<B: Container>(value: DatumOf<B>, width: u32) -> bool {
    value.unknown >> (width - 1) != B::ZERO
}

/// For an operation that only moves and copies bits.
fn moved<B: Container>(value: DatumOf<B>, operation: impl Fn(B) -> B) -> DatumOf<B> {
    DatumOf::partial(operation(value.bits), operation(value.unknown), value.state)
}

pub fn unary<B: Container>(op: UnaryOp, flags: Flags, value: DatumOf<B>, width: u32) -> DatumOf<B> {
    let meaning = |bits| semantics::unary(op, flags, &word(bits, width));
    match op {
        UnaryOp::Bswap | UnaryOp::BitReverse => moved(value, |bits| meaning(bits).value.bits()),
        _ if flags.is_empty() => DatumOf::unknown(width, value.state),
        _ => DatumOf::spoilt(value.state.max(State::Doubtful)),
    }
}

pub fn cast<B: Container>(
    op: CastOp,
    flags: Flags,
    value: DatumOf<B>,
    from: u32,
    to: u32,
) -> DatumOf<B> {
    let meaning = |bits| semantics::cast(op, flags, &word(bits, from), to);
    let may_be_poison = meaning(value.bits).poison
        || meaning(value.highest()).poison
        || (flags.contains(Flags::NSW) && sign_is_unknown(value, from));
    if may_be_poison {
        return DatumOf::spoilt(value.state.max(State::Doubtful));
    }
    let result = moved(value, |bits| meaning(bits).value.bits());
    if to >= from && value.link == Link::NonZero {
        DatumOf { link: value.link, ..result }
    } else {
        result
    }
}

pub fn funnel<B: Container>(
    direction: Direction,
    [high, low, amount]: [DatumOf<B>; 3],
    width: u32,
) -> DatumOf<B> {
    let state = high.state.max(low.state).max(amount.state);
    if !amount.is_defined() {
        return DatumOf::unknown(width, state);
    }
    let shift = |high, low| {
        let [high, low, amount] = [high, low, amount.bits].map(|bits| word(bits, width));
        semantics::funnel(direction, &high, &low, &amount).bits()
    };
    DatumOf::partial(shift(high.bits, low.bits), shift(high.unknown, low.unknown), state)
}

/// It is known where both strict comparisons are, as for what `strcmp` gives.
pub fn three_way<B: Container>(
    sign: Sign,
    [left, right]: [DatumOf<B>; 2],
    [width, result_width]: [u32; 2],
) -> DatumOf<B> {
    let less = if sign == Sign::Signed { Predicate::Slt } else { Predicate::Ult };
    let [is_less, is_greater] =
        [less, less.swapped()].map(|test| compare(test, Flags::empty(), left, right, width));
    match is_less.is_defined() && is_greater.is_defined() {
        true if is_less.bits == B::ONE => DatumOf::defined(B::mask(result_width)),
        true => is_greater,
        false => DatumOf::unknown(result_width, left.state.max(right.state)),
    }
}

/// One of two values, on a condition that is not defined.
pub fn either<B: Container>(
    condition: DatumOf<B>,
    first: DatumOf<B>,
    second: DatumOf<B>,
) -> DatumOf<B> {
    if condition.is_spoilt() {
        return DatumOf::spoilt(condition.state);
    }
    let state = match condition.state.max(first.state).max(second.state) {
        State::Poison if first.state != second.state => State::Doubtful,
        state => state,
    };
    DatumOf::partial(first.bits, first.unknown | second.unknown | (first.bits ^ second.bits), state)
}

pub fn binary<B: Container>(
    op: BinaryOp,
    flags: Flags,
    left: DatumOf<B>,
    right: DatumOf<B>,
    width: u32,
) -> Result<DatumOf<B>, Cause> {
    if op.is_division() {
        check_division(op, left, right, width)?;
    }
    let state = left.state.max(right.state);
    if state >= State::Doubtful || may_be_poison(op, flags, left, right, width) {
        return Ok(DatumOf::spoilt(state.max(State::Doubtful)));
    }
    let apply = |left: B, right: B| {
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
            let spread = |factor: DatumOf<B>, other: DatumOf<B>| {
                let start = factor.unknown.trailing_zeros() + other.highest().trailing_zeros();
                if start == 0 { !B::ZERO } else { !B::mask(start) }
            };
            (spread(left, right) | spread(right, left)) & B::mask(width)
        }
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr if right.is_defined() => {
            apply(left.unknown, right.bits)
        }
        BinaryOp::URem if right.bits == B::ONE << right.bits.trailing_zeros() => {
            apply(left.unknown, right.bits)
        }
        _ => B::mask(width),
    };
    Ok(DatumOf::partial(lowest, unknown, state))
}

fn check_division<B: Container>(
    op: BinaryOp,
    left: DatumOf<B>,
    right: DatumOf<B>,
    width: u32,
) -> Result<(), Cause> {
    let divisor = word(right.decisive(Undefined::Division, Open::Division)?, width);
    let minimum = word(B::ONE << (width - 1), width);
    if divisor.bits() == B::ZERO {
        return Err(Undefined::Division.into());
    }
    if semantics::binary_is_undefined(op, &minimum, &divisor) {
        left.decisive(Undefined::Division, Open::Division)?;
    }
    Ok(())
}

/// Tries the extremes, which suffices because each condition is monotonic while signs are fixed.
fn may_be_poison<B: Container>(
    op: BinaryOp,
    flags: Flags,
    left: DatumOf<B>,
    right: DatumOf<B>,
    width: u32,
) -> bool {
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

pub fn compare<B: Container>(
    predicate: Predicate,
    flags: Flags,
    left: DatumOf<B>,
    right: DatumOf<B>,
    width: u32,
) -> DatumOf<B> {
    let state = left.state.max(right.state);
    let signs_may_differ = (left.unknown | right.unknown | (left.bits ^ right.bits)) >> (width - 1);
    if state >= State::Doubtful || (flags.contains(Flags::SAMESIGN) && signs_may_differ != B::ZERO)
    {
        return DatumOf::spoilt(state.max(State::Doubtful));
    }
    let decided = match predicate {
        Predicate::Eq | Predicate::Ne => {
            differ(left, right).then_some(bit(predicate == Predicate::Ne))
        }
        _ => {
            let [left, right] = [left, right].map(|value| extremes(value, predicate, width));
            let holds = |left: B, right: B| {
                semantics::compare(
                    predicate,
                    Flags::empty(),
                    &word(left, width),
                    &word(right, width),
                )
                .value
                .bits()
            };
            let first = holds(left.0, right.1);
            (first == holds(left.1, right.0)).then_some(first)
        }
    };
    decided.map_or(DatumOf::unknown(1, state), DatumOf::defined)
}

fn differ<B: Container>(left: DatumOf<B>, right: DatumOf<B>) -> bool {
    let zero_and_not = |zero: DatumOf<B>, other: DatumOf<B>| {
        zero.highest() == B::ZERO && other.link == Link::NonZero
    };
    (left.bits ^ right.bits) & !(left.unknown | right.unknown) != B::ZERO
        || zero_and_not(left, right)
        || zero_and_not(right, left)
}

/// The least and the greatest possible value, in the order that `predicate` uses.
fn extremes<B: Container>(value: DatumOf<B>, predicate: Predicate, width: u32) -> (B, B) {
    let sign =
        if predicate.is_signed() { value.unknown & (B::ONE << (width - 1)) } else { B::ZERO };
    let least = (value.bits | sign).max(bit(value.link == Link::NonZero));
    (least, value.highest() & !sign)
}
