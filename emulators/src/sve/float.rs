//! Arm's half, single and double precision, with the control register as Linux sets it: round to
//! nearest, subnormals kept, NaNs propagated.
//!
//! The host does the arithmetic, in double precision: rounding that again to a narrower format gives the
//! right sum, product, quotient and root. Which NaN comes out is decided here, never by the host.

use std::cmp::Ordering;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use super::lanes::mask;
use crate::half;

#[inline(always)]
pub fn value(bits: u64, width: u32) -> f64 {
    match width {
        64 => f64::from_bits(bits),
        32 => f32::from_bits(bits as u32).into(),
        _ => half::widen(bits as u16),
    }
}

#[inline(always)]
pub fn round(value: f64, width: u32) -> u64 {
    match width {
        64 => value.to_bits(),
        32 => (value as f32).to_bits().into(),
        _ => half::narrow(value).into(),
    }
}

#[inline(always)]
pub fn sign_bit(width: u32) -> u64 {
    1 << (width - 1)
}

fn quiet_bit(width: u32) -> u64 {
    match width {
        64 => 1 << 51,
        32 => 1 << 22,
        _ => 1 << 9,
    }
}

pub fn default_nan(width: u32) -> u64 {
    round(f64::INFINITY, width) | quiet_bit(width)
}

fn is_quiet_nan(bits: u64, width: u32) -> bool {
    value(bits, width).is_nan() && bits & quiet_bit(width) != 0
}

/// The first signalling NaN, made quiet; else the first quiet one; else the default.
#[cold]
fn choose_nan(operands: &[u64], width: u32) -> u64 {
    let nans = operands.iter().filter(|&&bits| value(bits, width).is_nan());
    (nans.min_by_key(|&&bits| bits & quiet_bit(width)))
        .map_or(default_nan(width), |bits| bits | quiet_bit(width))
}

#[inline(always)]
pub fn unary(a: u64, width: u32, function: impl Fn(f64) -> f64) -> u64 {
    binary(a, a, width, |a, _| function(a))
}

/// `function` must give a NaN if it is given one.
#[inline(always)]
pub fn binary(a: u64, b: u64, width: u32, function: impl Fn(f64, f64) -> f64) -> u64 {
    let result = function(value(a, width), value(b, width));
    if result.is_nan() { choose_nan(&[a, b], width) } else { round(result, width) }
}

fn is_zero_times_infinity(a: u64, b: u64, width: u32) -> bool {
    let (a, b) = (value(a, width), value(b, width));
    a == 0.0 && b.is_infinite() || a.is_infinite() && b == 0.0
}

/// `addend + a * b`, rounded once.
#[inline]
pub fn multiply_add(addend: u64, a: u64, b: u64, width: u32) -> u64 {
    let single = |bits| f32::from_bits(bits as u32);
    let result = match width {
        64 => value(a, 64).mul_add(value(b, 64), value(addend, 64)),
        32 => single(a).mul_add(single(b), single(addend)).into(),
        // A double is inexact only where the product is too small to move the addend.
        _ => value(a, 16) * value(b, 16) + value(addend, 16),
    };
    if !result.is_nan() {
        round(result, width)
    } else if is_quiet_nan(addend, width) && is_zero_times_infinity(a, b, width) {
        default_nan(width)
    } else {
        choose_nan(&[addend, a, b], width)
    }
}

/// A product in which zero times infinity is two.
pub fn multiply_extended(a: u64, b: u64, width: u32) -> u64 {
    if is_zero_times_infinity(a, b, width) {
        return round(2.0, width) | (a ^ b) & sign_bit(width);
    }
    binary(a, b, width, |a, b| a * b)
}

/// The greater or the lesser operand, where -0 is less than +0.
#[inline]
pub fn extreme(a: u64, b: u64, width: u32, is_greater: bool) -> u64 {
    let (left, right) = (value(a, width), value(b, width));
    if left.is_nan() || right.is_nan() {
        choose_nan(&[a, b], width)
    } else if left.total_cmp(&right).is_gt() == is_greater {
        a
    } else {
        b
    }
}

/// The same, but a number wins against a quiet NaN.
#[inline]
pub fn extreme_number(a: u64, b: u64, width: u32, is_greater: bool) -> u64 {
    match (is_quiet_nan(a, width), is_quiet_nan(b, width)) {
        (true, false) => extreme(b, b, width, is_greater),
        (false, true) => extreme(a, a, width, is_greater),
        _ => extreme(a, b, width, is_greater),
    }
}

/// Changes precision. A NaN keeps its sign and the top of its payload.
pub fn convert(bits: u64, from: u32, to: u32) -> u64 {
    if !value(bits, from).is_nan() {
        return round(value(bits, from), to);
    }
    let [old, new] = [from, to].map(|width| quiet_bit(width).ilog2());
    let payload = bits << (64 - old) >> (64 - new);
    (bits >> (from - 1) & 1) << (to - 1) | default_nan(to) | payload
}

/// From double to single precision, with an odd last bit in place of any that are lost.
pub fn narrow_to_odd(bits: u64) -> u64 {
    let (exact, nearest) = (value(bits, 64).abs(), convert(bits, 64, 32));
    match value(nearest, 32).abs().partial_cmp(&exact) {
        Some(Ordering::Less) => nearest | 1,
        Some(Ordering::Greater) => (nearest - 1) | 1,
        _ => nearest,
    }
}

/// `a * 2^exponent`, rounded once.
pub fn scale(a: u64, exponent: i64, width: u32) -> u64 {
    unary(a, width, |a| {
        let exponent = exponent.clamp(-4000, 4000) as i32;
        f64::from_bits(Double::from_bits(a.to_bits().into()).scalbn(exponent).to_bits() as u64)
    })
}

/// Rounds towards zero and saturates. A signed result is extended to 64 bits.
pub fn to_integer(value: f64, to: u32, is_signed: bool) -> u64 {
    let greatest = mask(to - 1) as i64;
    match is_signed {
        true => (value as i64).clamp(!greatest, greatest) as u64,
        false => (value as u64).min(mask(to)),
    }
}

/// `integer` is already extended to 64 bits. One that a double rounds is too large for a half.
pub fn from_integer(integer: u64, to: u32, is_signed: bool) -> u64 {
    match (is_signed, to) {
        (true, 32) => (integer as i64 as f32).to_bits().into(),
        (true, _) => round(integer as i64 as f64, to),
        (false, 32) => (integer as f32).to_bits().into(),
        (false, _) => round(integer as f64, to),
    }
}

/// The number that an 8-bit immediate stands for: a sign, 3 bits of exponent and 4 of fraction.
pub fn immediate(byte: u32, width: u32) -> u64 {
    let scale = f64::from(1 << (byte >> 4 & 7 ^ 4)) / 128.0;
    round(f64::from(16 + (byte & 15)) * scale, width) | u64::from(byte >> 7) << (width - 1)
}
