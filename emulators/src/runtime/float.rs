//! The library functions on floats, each written once for every format.
//!
//! A NaN that arithmetic gives has a junk sign and payload. A conversion keeps both, as every
//! library's does: compilers count on that when they compute with `half` as `float`.

use std::cmp::Ordering;

use phizz_platform::machine::FloatFormat;
use phizz_platform::machine::runtime::FloatOperation::{self, *};
use phizz_platform::machine::runtime::{CType, ExtremumRule, Rounding, Routine};
use ruint::aliases::U256;
use rustc_apfloat::{Float, FloatConvert, Round as Direction, Status, StatusAnd, ieee};

use super::{signed, unsigned};
use crate::memory::Memory;
use crate::{CallError, Junk};

/// Evaluates `$body` with `$name` as the type of a format's floats.
macro_rules! with_format {
    ($format:expr, $name:ident => $body:expr) => {
        with_format!($format, $name => $body; Half Half, Brain BFloat, Single Single, Double Double,
            Extended X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $name:ident => $body:expr; $($variant:ident $float:ident),*) => {
        match $format {
            $(FloatFormat::$variant => {
                type $name = ieee::$float;
                $body
            })*
        }
    };
}

/// Ignores the bits above the float.
pub fn convert(bits: u128, from: FloatFormat, to: FloatFormat) -> u128 {
    let bits = unsigned(bits, from.bits());
    if from == to {
        return bits;
    }
    // This format holds every value of the others.
    let exact: ieee::Quad = with_format!(from, F => read::<F>(bits).convert(&mut false).value);
    with_format!(to, F => FloatConvert::<F>::convert(exact, &mut false).value.to_bits())
}

/// Above their widths, arguments and result hold anything.
pub fn run(
    operation: FloatOperation,
    routine: &Routine,
    arguments: [u128; 3],
    memory: &mut Memory,
    junk: &mut Junk,
) -> Result<u128, CallError> {
    let parameters = routine.parameters.iter().flatten().map(|it| it.0);
    let mut formats = parameters
        .chain(routine.result.map(|it| it.0))
        .filter_map(|ty| if let CType::Float(format) = ty { Some(format) } else { None });
    let format = formats.next().expect("it takes or gives a float");
    if let (Convert, Some(other)) = (operation, formats.next()) {
        return Ok(convert(arguments[0], format, other));
    }
    with_format!(format, F => compute::<F>(operation, routine.bits, arguments, memory, junk))
}

fn read<F: Float>(bits: u128) -> F {
    F::from_bits(unsigned(bits, F::BITS as u32))
}

/// `bits` is the width of an integer that is converted.
fn compute<F: Float>(
    operation: FloatOperation,
    bits: u32,
    arguments: [u128; 3],
    memory: &mut Memory,
    junk: &mut Junk,
) -> Result<u128, CallError> {
    let ([x, y, z], [first, second, third]) = (arguments.map(read::<F>), arguments);
    let magnitude = (junk.word() % 255 + 1) as i32;
    let result = match operation {
        Add => (x + y).value,
        Subtract => (x - y).value,
        Product => (x * y).value,
        Quotient => (x / y).value,
        Fma => x.mul_add(y, z).value,
        Fmod => fmod(x, y),
        Sqrt => sqrt(x),
        Round(rounding) => x.round_to_integral(direction(rounding)).value,
        Extremum(side, rule) => extremum(x, y, side, rule, junk),
        Ldexp => x.scalbn(second as i32),
        Frexp => {
            let mut exponent = 0;
            let fraction = x.frexp(&mut exponent);
            let exponent = if x.is_finite() { exponent as u64 } else { junk.word() };
            memory.write_integer(second as u64, CType::INT.bits(), exponent.into())?;
            fraction
        }
        Modf => {
            let whole = x.round_to_integral(Direction::TowardZero).value;
            memory.write_integer(second as u64, F::BITS as u32, disguise(whole, junk))?;
            if x.is_infinite() { F::ZERO } else { (x - whole).value }.copy_sign(x)
        }
        FromInteger { is_signed: true } => F::from_i128(signed(first, bits)).value,
        FromInteger { is_signed: false } => F::from_u128(unsigned(first, bits)).value,
        Inexact(_) | Powi => any_fraction(junk),
        SinCos => {
            for pointer in [second, third] {
                let value = any_fraction::<F>(junk).to_bits();
                memory.write_integer(pointer as u64, F::BITS as u32, value)?;
            }
            return Ok(0);
        }
        Fabs => return Ok(first & !(1 << (F::BITS - 1))),
        CopySign => return Ok(first ^ (first ^ second) & 1 << (F::BITS - 1)),
        ToInteger { rounding, is_signed } => {
            let (width, direction) = (bits as usize, direction(rounding));
            let StatusAnd { status, value } = match is_signed {
                true => x.to_i128_r(width, direction, &mut false).map(|it| it as u128),
                false => x.to_u128_r(width, direction, &mut false),
            };
            return Ok(if status.contains(Status::INVALID_OP) { any_bits(junk) } else { value });
        }
        Compare { unordered } => {
            return Ok((x.partial_cmp(&y).unwrap_or(unordered) as i32 * magnitude) as u128);
        }
        Test { orders, is_boolean } => {
            let any = if junk.word() & 1 == 0 { magnitude } else { -magnitude };
            let truth = if is_boolean { 1 } else { any };
            return Ok(if orders.contains(&x.partial_cmp(&y)) { truth as u128 } else { 0 });
        }
        Convert => unreachable!("it has two formats"),
    };
    Ok(disguise(result, junk))
}

fn direction(rounding: Rounding) -> Direction {
    match rounding {
        Rounding::Down => Direction::TowardNegative,
        Rounding::Up => Direction::TowardPositive,
        Rounding::TowardZero => Direction::TowardZero,
        Rounding::TiesToEven => Direction::NearestTiesToEven,
        Rounding::TiesAway => Direction::NearestTiesToAway,
    }
}

fn any_bits(junk: &mut Junk) -> u128 {
    u128::from(junk.word()) << 64 | u128::from(junk.word())
}

/// A number from 0 to 1.
fn any_fraction<F: Float>(junk: &mut Junk) -> F {
    F::from_u128(any_bits(junk) >> 120).value.scalbn(-8)
}

/// The bits of a number, or of any quiet NaN.
fn disguise<F: Float>(value: F, junk: &mut Junk) -> u128 {
    if !value.is_nan() {
        return value.to_bits();
    }
    let nan = F::qnan(Some(any_bits(junk)));
    if junk.word() & 1 == 0 { nan } else { -nan }.to_bits()
}

fn extremum<F: Float>(x: F, y: F, side: Ordering, rule: ExtremumRule, junk: &mut Junk) -> F {
    let is_perverse = rule == ExtremumRule::Loose && junk.word() & 1 == 1;
    let is_first = match x.partial_cmp(&y) {
        None if rule == ExtremumRule::NanWins => return F::NAN,
        None if is_perverse && (x.is_signaling() || y.is_signaling()) => return F::NAN,
        None => y.is_nan(),
        Some(Ordering::Equal) => (y.is_negative().cmp(&x.is_negative()) == side) != is_perverse,
        Some(order) => order == side,
    };
    if is_first { x } else { y }
}

/// The magnitude of a finite number other than zero, as an integer of [`Float::PRECISION`] bits and
/// the power of two that it counts.
fn split<F: Float>(x: F) -> (U256, i32) {
    let exponent = x.ilogb() + 1 - F::PRECISION as i32;
    (U256::from(x.abs().scalbn(-exponent).to_u128(128).value), exponent)
}

/// The crate's own takes a step for each bit of the quotient.
fn fmod<F: Float>(x: F, y: F) -> F {
    if !x.is_finite() || y.is_nan() || y.is_zero() {
        return F::NAN;
    } else if x.abs() < y.abs() {
        return x;
    }
    let ((mut rest, mut exponent), (divisor, least)) = (split(x), split(y));
    while exponent > least {
        let step = (exponent - least).min(128);
        (rest, exponent) = ((rest << step as usize) % divisor, exponent - step);
    }
    F::from_u128((rest % divisor).to()).value.scalbn(least).copy_sign(x)
}

fn sqrt<F: Float>(x: F) -> F {
    if x < F::ZERO {
        return F::NAN;
    } else if !x.is_finite_non_zero() {
        return x;
    }
    // The root gets two more bits than it keeps, the last of which tells whether it is inexact.
    let (significand, exponent) = split(x);
    let halved = (exponent - F::PRECISION as i32 - 4).div_euclid(2);
    let square = significand << (exponent - 2 * halved) as usize;
    let fits = |root: u128| U256::from(root) * U256::from(root) <= square;
    let bits = (0..F::PRECISION + 3).rev().map(|place| 1 << place);
    let root = bits.fold(0, |root, bit| if fits(root | bit) { root | bit } else { root });
    let is_inexact = U256::from(root) * U256::from(root) != square;
    F::from_u128(root | u128::from(is_inexact)).value.scalbn(halved)
}
