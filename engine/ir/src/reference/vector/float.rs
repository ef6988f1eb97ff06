//! Float lanes, in the host's IEEE 754 arithmetic, which rounds to nearest and keeps subnormals.
//!
//! A NaN that arithmetic gives is open: only its exponent is known, and that it is a NaN.

use super::integer::each;
use super::lanes::{Lanes, View};
use crate::reference::datum::{Datum, Link, State};
use crate::vector::{FloatPredicate, LaneOp};

/// The bits of the positive infinity.
pub fn infinity(width: u32) -> u64 {
    if width == 32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() }
}

pub fn is_nan(bits: u64, width: u32) -> bool {
    bits & (u64::MAX >> (65 - width)) > infinity(width)
}

pub fn open_nan(width: u32) -> Datum {
    let exponent = u128::from(infinity(width));
    Datum {
        link: Link::Nan,
        ..Datum::partial(exponent, crate::mask(width) ^ exponent, State::Open)
    }
}

/// The exact value of a lane.
pub fn value(bits: u64, width: u32) -> f64 {
    if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

pub fn holds(predicate: FloatPredicate, left: f64, right: f64) -> bool {
    let unordered = left.is_nan() | right.is_nan();
    let relation = u8::from(left == right)
        | u8::from(left > right) << 1
        | u8::from(left < right) << 2
        | u8::from(unordered) << 3;
    predicate as u8 & relation != 0
}

macro_rules! arithmetic {
    ($name:ident, $float:ty, $unsigned:ty, $signed:ty) => {
        fn $name(result: &mut Lanes, op: LaneOp, operands: [View; 3]) {
            use LaneOp::*;
            const WIDTH: u32 = <$unsigned>::BITS;
            const SIGN: u64 = 1 << (WIDTH - 1);
            let float = |bits: u64| <$float>::from_bits(bits as $unsigned);
            // A zero's sign orders it.
            let extreme = |a: $float, b: $float, greatest: bool| match a.is_nan() || b.is_nan() {
                true => <$float>::NAN,
                false if a.total_cmp(&b).is_gt() == greatest => a,
                false => b,
            };
            let is_quiet =
                |a: $float| a.is_nan() && a.to_bits() >> (<$float>::MANTISSA_DIGITS - 2) & 1 == 1;
            let number = |a, b, greatest| match (is_quiet(a), is_quiet(b)) {
                (true, false) => b,
                (false, true) => a,
                _ => extreme(a, b, greatest),
            };
            let extended_product = |a: $float, b: $float| match a * b {
                product if product.is_nan() && !a.is_nan() && !b.is_nan() => {
                    2.0 * a.signum() * b.signum()
                }
                product => product,
            };
            macro_rules! floats {
                ($lane:expr) => {
                    each(result, WIDTH, operands, |a, b, c| {
                        let lane: &dyn Fn($float, $float, $float) -> $float = &$lane;
                        lane(float(a), float(b), float(c)).to_bits().into()
                    })
                };
            }
            match op {
                Fabs => each(result, WIDTH, operands, |a, _, _| a & !SIGN),
                Fneg => each(result, WIDTH, operands, |a, _, _| a ^ SIGN),
                Fcvtzs => each(result, WIDTH, operands, |a, _, _| float(a) as $signed as u64),
                Fcvtzu => each(result, WIDTH, operands, |a, _, _| float(a) as $unsigned as u64),
                Scvtf => floats!(|a, _, _| a.to_bits() as $signed as $float),
                Ucvtf => floats!(|a, _, _| a.to_bits() as $float),
                Fsqrt => floats!(|a, _, _| a.sqrt()),
                Frinta => floats!(|a, _, _| a.round()),
                Frintm => floats!(|a, _, _| a.floor()),
                Frintn => floats!(|a, _, _| a.round_ties_even()),
                Frintp => floats!(|a, _, _| a.ceil()),
                Frintz => floats!(|a, _, _| a.trunc()),
                Fadd => floats!(|a, b, _| a + b),
                Fsub => floats!(|a, b, _| a - b),
                Fsubr => floats!(|a, b, _| b - a),
                Fmul => floats!(|a, b, _| a * b),
                Fmulx => floats!(|a, b, _| extended_product(a, b)),
                Fdiv => floats!(|a, b, _| a / b),
                Fdivr => floats!(|a, b, _| b / a),
                Fmax => floats!(|a, b, _| extreme(a, b, true)),
                Fmin => floats!(|a, b, _| extreme(a, b, false)),
                Fmaxnm => floats!(|a, b, _| number(a, b, true)),
                Fminnm => floats!(|a, b, _| number(a, b, false)),
                Fabd => floats!(|a, b, _| (a - b).abs()),
                Fmla => floats!(|a, b, c| b.mul_add(c, a)),
                Fmls => floats!(|a, b, c| (-b).mul_add(c, a)),
                Fnmla => floats!(|a, b, c| (-b).mul_add(c, -a)),
                Fnmls => floats!(|a, b, c| b.mul_add(c, -a)),
                Fmad => floats!(|a, b, c| a.mul_add(b, c)),
                Fmsb => floats!(|a, b, c| (-a).mul_add(b, c)),
                Fnmad => floats!(|a, b, c| (-a).mul_add(b, -c)),
                Fnmsb => floats!(|a, b, c| a.mul_add(b, -c)),
                _ => unreachable!("{op:?} is on integers"),
            }
        }
    };
}

arithmetic!(singles, f32, u32, i32);
arithmetic!(doubles, f64, u64, i64);

/// An operation on every lane, as if all were defined.
pub fn predicated(result: &mut Lanes, op: LaneOp, width: u32, operands: [View; 3]) {
    if width == 32 {
        singles(result, op, operands)
    } else {
        doubles(result, op, operands)
    }
    let only_sets_sign = matches!(op, LaneOp::Fabs | LaneOp::Fneg) && operands[0].is_defined();
    if op.gives_floats()
        && !only_sets_sign
        && result.bits.iter().fold(false, |any, &bits| any | is_nan(bits, width))
    {
        let nan = open_nan(width);
        for lane in 0..result.bits.len() {
            if is_nan(result.bits[lane], width) {
                result.set(lane, nan);
            }
        }
    }
}

/// The sum of two lanes.
pub fn sum(left: u64, right: u64, width: u32) -> u64 {
    match width {
        32 => (f32::from_bits(left as u32) + f32::from_bits(right as u32)).to_bits().into(),
        _ => (f64::from_bits(left) + f64::from_bits(right)).to_bits(),
    }
}
