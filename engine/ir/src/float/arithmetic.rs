//! IEEE 754's operations on bits, each written once for all formats.
//!
//! Operands are [valid](Format::is_valid). Where the result is a NaN it may be any NaN.

use std::cmp::Ordering;

use ruint::aliases::U256;
pub use rustc_apfloat::Round as Rounding;
use rustc_apfloat::{Float, FloatConvert, Status, StatusAnd, ieee};

use super::Format;
use crate::Wide;

const NEAREST: Rounding = Rounding::NearestTiesToEven;
/// Scaling by more takes any finite value to zero or to infinity.
const MOST_SCALE: i128 = 1 << 16;

/// Evaluates `$body` with `$soft` as the type of a format.
macro_rules! with_type {
    ($format:expr, $soft:ident => $body:expr) => {
        with_type!($format, $soft, $body, Half Half, BFloat BFloat, Single Single, Double Double,
            Extended X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $soft:ident, $body:expr, $($name:ident $ty:ident),*) => {
        match $format {
            $(Format::$name => {
                type $soft = ieee::$ty;
                $body
            })*
        }
    };
}

/// A result, and whether rounding left it as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rounded {
    pub bits: u128,
    pub is_exact: bool,
}

impl<F: Float> From<StatusAnd<F>> for Rounded {
    fn from(StatusAnd { status, value }: StatusAnd<F>) -> Rounded {
        Rounded { bits: value.to_bits(), is_exact: !status.contains(Status::INEXACT) }
    }
}

/// An integer by its sign and size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignedMagnitude {
    pub is_negative: bool,
    pub magnitude: Wide,
}

impl Format {
    pub fn add(self, left: u128, right: u128) -> Rounded {
        with_type!(self, F => (F::from_bits(left) + F::from_bits(right)).into())
    }

    pub fn multiply(self, left: u128, right: u128) -> Rounded {
        with_type!(self, F => (F::from_bits(left) * F::from_bits(right)).into())
    }

    pub fn divide(self, left: u128, right: u128) -> Rounded {
        with_type!(self, F => (F::from_bits(left) / F::from_bits(right)).into())
    }

    /// C's `fmod`.
    pub fn remainder(self, left: u128, right: u128) -> Rounded {
        with_type!(self, F => F::from_bits(left).c_fmod(F::from_bits(right)).into())
    }

    /// Rounds once.
    pub fn multiply_add(self, left: u128, right: u128, addend: u128) -> Rounded {
        with_type!(self, F => {
            F::from_bits(left).mul_add(F::from_bits(right), F::from_bits(addend)).into()
        })
    }

    pub fn square_root(self, bits: u128) -> Rounded {
        if self.magnitude(bits) == 0 || bits == self.infinity() {
            return Rounded { bits, is_exact: true };
        } else if self.is_negative(bits) || self.is_nan(bits) {
            return Rounded { bits: self.nan(), is_exact: true };
        }
        // The root gets two bits beyond the precision, and a third that stands for all the rest.
        let (significand, exponent) = self.unpack(bits);
        let mut shift = 2 * (self.precision() as i32 + 2) - (significand.ilog2() as i32 + 1);
        shift += (exponent - shift) & 1;
        let square = U256::from(significand) << shift;
        let root = (0..self.precision() + 3).rev().fold(0, |root: u128, bit| {
            let larger = U256::from(root | 1 << bit);
            if larger * larger <= square { larger.to() } else { root }
        });
        let sticky = U256::from(root) * U256::from(root) != square;
        self.scaled_integer(root << 1 | u128::from(sticky), (exponent - shift) / 2 - 1)
    }

    /// An integer times a power of two that takes it to no subnormal.
    fn scaled_integer(self, integer: u128, exponent: i32) -> Rounded {
        with_type!(self, F => F::from_u128(integer).map(|it| it.scalbn(exponent)).into())
    }

    pub fn to_integral(self, bits: u128, round: Rounding) -> u128 {
        with_type!(self, F => F::from_bits(bits).round_to_integral(round).value.to_bits())
    }

    pub fn convert(self, bits: u128, to: Format) -> Rounded {
        with_type!(self, From => with_type!(to, To => {
            FloatConvert::<To>::convert(From::from_bits(bits), &mut false).into()
        }))
    }

    /// The value that is nearest to a number of the host's.
    pub fn nearest(self, value: f64) -> u128 {
        Format::Double.convert(value.to_bits().into(), self).bits
    }

    /// The value that is nearest to a decimal or hexadecimal number, `inf` or `nan`.
    pub fn parse(self, text: &str) -> Option<Rounded> {
        with_type!(self, F => F::from_str_r(text, NEAREST).ok().map(Rounded::from))
    }

    /// Enough decimal digits to tell it from every other number.
    pub fn decimal(self, bits: u128) -> String {
        with_type!(self, F => F::from_bits(bits).to_string())
    }

    /// The next value towards positive infinity.
    pub fn next_up(self, bits: u128) -> u128 {
        with_type!(self, F => F::from_bits(bits).next_up().value.to_bits())
    }

    pub fn next_down(self, bits: u128) -> u128 {
        self.next_up(bits ^ self.sign_bit()) ^ self.sign_bit()
    }

    /// The value times a power of two.
    pub fn scale(self, bits: u128, exponent: i128) -> u128 {
        let exponent = exponent.clamp(-MOST_SCALE, MOST_SCALE) as i32;
        with_type!(self, F => F::from_bits(bits).scalbn(exponent).to_bits())
    }

    /// A finite value as a fraction from a half up to one, or a zero, and a power of two.
    pub fn fraction_and_exponent(self, bits: u128) -> (u128, i32) {
        let mut exponent = 0;
        (with_type!(self, F => F::from_bits(bits).frexp(&mut exponent).to_bits()), exponent)
    }

    pub fn round_integer(
        self,
        SignedMagnitude { is_negative, magnitude }: SignedMagnitude,
    ) -> u128 {
        // The lowest bit that is kept stands for all below it.
        let dropped = magnitude.bit_len().saturating_sub(128);
        let sticky = magnitude.trailing_zeros() < dropped;
        let kept = (magnitude >> dropped).to::<u128>() | u128::from(sticky);
        self.scaled_integer(kept, dropped as i32).bits | (u128::from(is_negative) * self.sign_bit())
    }

    /// Rounds towards zero. `None` unless the value is finite and a [`Wide`] holds its size.
    pub fn integer_part(self, bits: u128) -> Option<SignedMagnitude> {
        let (significand, exponent) = self.is_finite(bits).then(|| self.unpack(bits))?;
        let magnitude = match usize::try_from(exponent) {
            Ok(exponent) => Wide::from(significand).checked_shl(exponent)?,
            Err(_) => Wide::from(significand.unbounded_shr(exponent.unsigned_abs())),
        };
        Some(SignedMagnitude { is_negative: self.is_negative(bits), magnitude })
    }

    /// A number that sorts as the values do, with the negative zero below the positive one.
    #[inline]
    pub fn rank(self, bits: u128) -> i128 {
        self.magnitude(bits) as i128 ^ -i128::from(self.is_negative(bits))
    }

    /// `None` if either is a NaN. The two zeros are equal.
    #[inline]
    pub fn compare(self, left: u128, right: u128) -> Option<Ordering> {
        match self.magnitude(left | right) {
            _ if self.is_nan(left) || self.is_nan(right) => None,
            0 => Some(Ordering::Equal),
            _ => Some(self.rank(left).cmp(&self.rank(right))),
        }
    }
}
