//! The meaning of each integer operation, written once for any kind of bit-vector.
//!
//! Operands are taken to be neither poison nor undefined. What becomes of those is the caller's
//! business: each operation here gives poison for a poison operand.

mod wide;
mod word;

use std::ops::{BitAnd, BitOr, Not};

pub use word::{Concrete, Word};

use crate::{BinaryOp, CastOp, Direction, Flags, OverflowOp, Predicate, Sign, UnaryOp, mask};

/// An integer of a fixed width, or a term for one.
///
/// Arithmetic wraps. Dividing by zero, and shifting by the width or more, may give any value but
/// must not fail.
pub trait BitVector: Clone {
    /// A truth value, or a formula for one.
    type Bool: Copy
        + From<bool>
        + Not<Output = Self::Bool>
        + BitAnd<Output = Self::Bool>
        + BitOr<Output = Self::Bool>;

    /// The low `width` bits of `bits`, whose highest bit repeats without end.
    fn constant(bits: u128, width: u32) -> Self;

    /// A type that can have over 128 bits must define this and the next for itself.
    #[inline(always)]
    fn least_signed(width: u32) -> Self {
        Self::constant(1 << (width - 1), width)
    }

    #[inline(always)]
    fn greatest_signed(width: u32) -> Self {
        Self::constant(mask(width) >> 1, width)
    }

    fn width(&self) -> u32;
    fn select(condition: &Self::Bool, if_true: &Self, if_false: &Self) -> Self;
    /// Truncates, or extends as `sign` says.
    fn resize(&self, width: u32, sign: Sign) -> Self;

    fn add(&self, other: &Self) -> Self;
    fn sub(&self, other: &Self) -> Self;
    fn mul(&self, other: &Self) -> Self;
    fn mul_overflows(&self, other: &Self, sign: Sign) -> Self::Bool;
    /// Rounds towards zero.
    fn div(&self, other: &Self, sign: Sign) -> Self;
    /// Takes the sign of `self`.
    fn rem(&self, other: &Self, sign: Sign) -> Self;
    fn shl(&self, amount: &Self) -> Self;
    fn shr(&self, amount: &Self, sign: Sign) -> Self;
    fn and(&self, other: &Self) -> Self;
    fn or(&self, other: &Self) -> Self;
    fn xor(&self, other: &Self) -> Self;

    fn equals(&self, other: &Self) -> Self::Bool;
    fn less(&self, other: &Self, sign: Sign) -> Self::Bool;

    fn count_ones(&self) -> Self;
    /// The width, for zero.
    fn leading_zeros(&self) -> Self;
    fn reverse_bits(&self) -> Self;
    fn swap_bytes(&self) -> Self;
}

/// An operation's value, which counts only where `poison` is false.
#[derive(Clone, Copy, Debug)]
pub struct Meaning<V: BitVector> {
    pub value: V,
    pub poison: V::Bool,
}

#[inline(always)]
fn like<V: BitVector>(model: &V, bits: u128) -> V {
    V::constant(bits, model.width())
}

#[inline(always)]
fn is<V: BitVector>(value: &V, bits: u128) -> V::Bool {
    value.equals(&like(value, bits))
}

#[inline(always)]
fn is_negative<V: BitVector>(value: &V) -> V::Bool {
    value.less(&like(value, 0), Sign::Signed)
}

#[inline(always)]
fn is_minimum<V: BitVector>(value: &V) -> V::Bool {
    value.equals(&V::least_signed(value.width()))
}

/// The signed extreme that has the sign of `value`.
#[inline(always)]
fn signed_extreme<V: BitVector>(value: &V) -> V {
    let width = value.width();
    V::select(&is_negative(value), &V::least_signed(width), &V::greatest_signed(width))
}

#[inline(always)]
fn total<V: BitVector>(value: V) -> Meaning<V> {
    Meaning { value, poison: false.into() }
}

impl<V: BitVector> Meaning<V> {
    /// Also poison if `flag` is among `flags` and `broken` holds of the value.
    #[inline(always)]
    fn under(self, flags: Flags, flag: Flags, broken: impl FnOnce(&V) -> V::Bool) -> Meaning<V> {
        if !flags.contains(flag) {
            return self;
        }
        Meaning { poison: self.poison | broken(&self.value), value: self.value }
    }
}

#[inline(always)]
pub fn unary<V: BitVector>(op: UnaryOp, flags: Flags, value: &V) -> Meaning<V> {
    let edge = Flags::EDGE_IS_POISON;
    match op {
        UnaryOp::Abs => total(V::select(&is_negative(value), &like(value, 0).sub(value), value))
            .under(flags, edge, |_| is_minimum(value)),
        UnaryOp::Ctlz => total(value.leading_zeros()).under(flags, edge, |_| is(value, 0)),
        UnaryOp::Cttz => {
            total(value.reverse_bits().leading_zeros()).under(flags, edge, |_| is(value, 0))
        }
        UnaryOp::Ctpop => total(value.count_ones()),
        UnaryOp::Bswap => total(value.swap_bytes()),
        UnaryOp::BitReverse => total(value.reverse_bits()),
    }
}

/// The wrapped result, and whether it differs from the true one.
#[inline(always)]
pub fn overflow<V: BitVector>(op: OverflowOp, left: &V, right: &V) -> (V, V::Bool) {
    let result = match op {
        OverflowOp::SAdd | OverflowOp::UAdd => left.add(right),
        OverflowOp::SSub | OverflowOp::USub => left.sub(right),
        OverflowOp::SMul | OverflowOp::UMul => left.mul(right),
    };
    let overflowed = match op {
        OverflowOp::SAdd => is_negative(&result.xor(left).and(&result.xor(right))),
        OverflowOp::UAdd => result.less(left, Sign::Unsigned),
        OverflowOp::SSub => is_negative(&left.xor(right).and(&left.xor(&result))),
        OverflowOp::USub => left.less(right, Sign::Unsigned),
        OverflowOp::SMul => left.mul_overflows(right, Sign::Signed),
        OverflowOp::UMul => left.mul_overflows(right, Sign::Unsigned),
    };
    (result, overflowed)
}

/// Whether executing the operation is undefined behaviour.
#[inline(always)]
pub fn binary_is_undefined<V: BitVector>(op: BinaryOp, left: &V, right: &V) -> V::Bool {
    match op {
        BinaryOp::UDiv | BinaryOp::URem => is(right, 0),
        BinaryOp::SDiv | BinaryOp::SRem => is(right, 0) | (is_minimum(left) & is(right, u128::MAX)),
        _ => false.into(),
    }
}

#[inline(always)]
pub fn binary<V: BitVector>(op: BinaryOp, flags: Flags, left: &V, right: &V) -> Meaning<V> {
    use {OverflowOp::*, Sign::*};
    match op {
        BinaryOp::Add => wrapping(left.add(right), [SAdd, UAdd], flags, left, right),
        BinaryOp::Sub => wrapping(left.sub(right), [SSub, USub], flags, left, right),
        BinaryOp::Mul => wrapping(left.mul(right), [SMul, UMul], flags, left, right),
        BinaryOp::UDiv => divide(Unsigned, flags, left, right),
        BinaryOp::SDiv => divide(Signed, flags, left, right),
        BinaryOp::URem => total(left.rem(right, Unsigned)),
        BinaryOp::SRem => total(left.rem(right, Signed)),
        BinaryOp::Shl => shifted(left.shl(right), right)
            .under(flags, Flags::NSW, |_| shift_overflows(Signed, left, right))
            .under(flags, Flags::NUW, |_| shift_overflows(Unsigned, left, right)),
        BinaryOp::LShr => shift_right(Unsigned, flags, left, right),
        BinaryOp::AShr => shift_right(Signed, flags, left, right),
        BinaryOp::And => total(left.and(right)),
        BinaryOp::Or => {
            total(left.or(right)).under(flags, Flags::DISJOINT, |_| !is(&left.and(right), 0))
        }
        BinaryOp::Xor => total(left.xor(right)),
        BinaryOp::SMin => total(V::select(&left.less(right, Signed), left, right)),
        BinaryOp::SMax => total(V::select(&left.less(right, Signed), right, left)),
        BinaryOp::UMin => total(V::select(&left.less(right, Unsigned), left, right)),
        BinaryOp::UMax => total(V::select(&left.less(right, Unsigned), right, left)),
        BinaryOp::SAddSat => saturate(overflow(SAdd, left, right), &signed_extreme(left)),
        BinaryOp::UAddSat => saturate(overflow(UAdd, left, right), &like(left, u128::MAX)),
        BinaryOp::SSubSat => saturate(overflow(SSub, left, right), &signed_extreme(left)),
        BinaryOp::USubSat => saturate(overflow(USub, left, right), &like(left, 0)),
        BinaryOp::SShlSat => saturating_shift(Signed, left, right, &signed_extreme(left)),
        BinaryOp::UShlSat => saturating_shift(Unsigned, left, right, &like(left, u128::MAX)),
    }
}

#[inline(always)]
fn wrapping<V: BitVector>(
    value: V,
    [signed, unsigned]: [OverflowOp; 2],
    flags: Flags,
    left: &V,
    right: &V,
) -> Meaning<V> {
    let meaning = total(value).under(flags, Flags::NSW, |_| overflow(signed, left, right).1);
    meaning.under(flags, Flags::NUW, |_| overflow(unsigned, left, right).1)
}

#[inline(always)]
fn divide<V: BitVector>(sign: Sign, flags: Flags, left: &V, right: &V) -> Meaning<V> {
    total(left.div(right, sign)).under(flags, Flags::EXACT, |_| !is(&left.rem(right, sign), 0))
}

#[inline(always)]
fn shifted<V: BitVector>(value: V, amount: &V) -> Meaning<V> {
    let highest = like(amount, u128::from(amount.width() - 1));
    Meaning { value, poison: highest.less(amount, Sign::Unsigned) }
}

#[inline(always)]
fn shift_overflows<V: BitVector>(sign: Sign, value: &V, amount: &V) -> V::Bool {
    !value.shl(amount).shr(amount, sign).equals(value)
}

#[inline(always)]
fn shift_right<V: BitVector>(sign: Sign, flags: Flags, value: &V, amount: &V) -> Meaning<V> {
    let inexact = |result: &V| !result.shl(amount).equals(value);
    shifted(value.shr(amount, sign), amount).under(flags, Flags::EXACT, inexact)
}

#[inline(always)]
fn saturate<V: BitVector>((wrapped, overflowed): (V, V::Bool), extreme: &V) -> Meaning<V> {
    total(V::select(&overflowed, extreme, &wrapped))
}

#[inline(always)]
fn saturating_shift<V: BitVector>(sign: Sign, value: &V, amount: &V, extreme: &V) -> Meaning<V> {
    let overflowed = shift_overflows(sign, value, amount);
    shifted(V::select(&overflowed, extreme, &value.shl(amount)), amount)
}

/// Gives an `i1`.
#[inline(always)]
pub fn compare<V: BitVector>(
    predicate: Predicate,
    flags: Flags,
    left: &V,
    right: &V,
) -> Meaning<V> {
    use {Predicate::*, Sign::*};
    let holds = match predicate {
        Eq => left.equals(right),
        Ne => !left.equals(right),
        Ult => left.less(right, Unsigned),
        Ule => !right.less(left, Unsigned),
        Ugt => right.less(left, Unsigned),
        Uge => !left.less(right, Unsigned),
        Slt => left.less(right, Signed),
        Sle => !right.less(left, Signed),
        Sgt => right.less(left, Signed),
        Sge => !left.less(right, Signed),
    };
    total(V::select(&holds, &V::constant(1, 1), &V::constant(0, 1))).under(
        flags,
        Flags::SAMESIGN,
        |_| is_negative(&left.xor(right)),
    )
}

#[inline(always)]
pub fn three_way<V: BitVector>(sign: Sign, left: &V, right: &V, width: u32) -> V {
    let number = |bits| V::constant(bits, width);
    let not_less = V::select(&left.equals(right), &number(0), &number(1));
    V::select(&left.less(right, sign), &number(u128::MAX), &not_less)
}

#[inline(always)]
pub fn funnel<V: BitVector>(direction: Direction, high: &V, low: &V, amount: &V) -> V {
    let width = like(high, high.width().into());
    let amount = amount.rem(&width, Sign::Unsigned);
    let (up, down, unshifted) = match direction {
        Direction::Left => (amount.clone(), width.sub(&amount), high),
        Direction::Right => (width.sub(&amount), amount.clone(), low),
    };
    V::select(&is(&amount, 0), unshifted, &high.shl(&up).or(&low.shr(&down, Sign::Unsigned)))
}

/// A pointer counts as its address.
#[inline(always)]
pub fn cast<V: BitVector>(op: CastOp, flags: Flags, value: &V, width: u32) -> Meaning<V> {
    let loses = |result: &V, sign| !result.resize(value.width(), sign).equals(value);
    let sign = if op == CastOp::SExt { Sign::Signed } else { Sign::Unsigned };
    total(value.resize(width, sign))
        .under(flags, Flags::NSW, |result| loses(result, Sign::Signed))
        .under(flags, Flags::NUW, |result| loses(result, Sign::Unsigned))
        .under(flags, Flags::NNEG, |_| is_negative(value))
}
