//! The results that LLVM allows for one operation on known operands, before any fast-math flag.

use super::arithmetic::{Rounded, Rounding, SignedMagnitude};
use super::{Classes, FloatOp, Format};
use crate::wide::all_ones;
use crate::{Sign, Type, Wide, mask, sign_extend};

/// Unless the operation [keeps payloads](FloatOp::keeps_payload), a NaN stands for any NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Exactly(u128),
    Either(u128, u128),
    /// Any value of the type.
    Any,
    Poison,
}

/// An operation on one lane. None of its types has over 128 bits.
#[derive(Clone, Copy, Debug)]
pub struct Calculation {
    pub op: FloatOp,
    /// The types of its first and its last operand.
    pub operands: [Type; 2],
    pub result: Type,
    /// Whether this is the second member of a result that has two.
    pub is_second: bool,
}

impl Calculation {
    /// One whose operands and result have one format.
    pub fn alike(op: FloatOp, format: Format) -> Calculation {
        Calculation::new(op, Type::Float(format), Type::Float(format))
    }

    /// One whose operands have one type.
    pub fn new(op: FloatOp, source: Type, result: Type) -> Calculation {
        let (op, source, result) = match op {
            FloatOp::ToHalfBits => (FloatOp::FPTrunc, source, Type::HALF),
            FloatOp::FromHalfBits => (FloatOp::FPExt, Type::HALF, result),
            _ => (op, source, result),
        };
        Calculation { op, operands: [source; 2], result, is_second: false }
    }

    /// That of the first operand, or else of the result.
    #[inline(always)]
    pub fn format(&self) -> Format {
        self.operands[0].as_float().or(self.result.as_float()).expect("one side is a float")
    }

    /// The result of an operation that rounds, and whether it is exact.
    pub fn rounded(&self, [first, second, third]: [u128; 3]) -> Option<Rounded> {
        let format = self.format();
        Some(match self.op {
            FloatOp::FAdd => format.add(first, second),
            FloatOp::FSub => format.add(first, second ^ format.sign_bit()),
            FloatOp::FMul => format.multiply(first, second),
            FloatOp::FDiv => format.divide(first, second),
            FloatOp::FRem => format.remainder(first, second),
            FloatOp::Fma => format.multiply_add(first, second, third),
            FloatOp::Sqrt => format.square_root(first),
            FloatOp::FPTrunc | FloatOp::FPExt => format.convert(first, self.result.as_float()?),
            _ => return None,
        })
    }

    /// Operands that the operation lacks are ignored.
    #[inline(always)]
    pub fn answer(&self, operands: [u128; 3]) -> Answer {
        self.on_host(operands).map_or_else(|| self.in_software(operands), Answer::Exactly)
    }

    /// The same as [`Calculation::answer`], with no help from the host.
    pub fn in_software(&self, operands: [u128; 3]) -> Answer {
        use FloatOp::*;
        let (format, [first, second, third]) = (self.format(), operands);
        let integral = |round| format.to_integral(first, round);
        let with_sign_of = |size, model| format.magnitude(size) | model & format.sign_bit();
        let converted = |bits, sign| format.to_integer(bits, self.result.bits(), sign);
        let integer = |bits, sign, otherwise| match converted(bits, sign) {
            (integer, true) => Answer::Exactly(integer.to()),
            (_, false) => otherwise,
        };
        let saturated = |sign| converted(first, sign).0.to();
        let from = |sign| format.of_integer(Wide::from(first), self.operands[0].bits(), sign);
        Answer::Exactly(match self.op {
            FAdd | FSub | FMul | FDiv | FRem | Fma | Sqrt | FPTrunc | FPExt => {
                self.rounded(operands).expect("it rounds").bits
            }
            FMulAdd => {
                let apart = format.add(format.multiply(first, second).bits, third);
                return Answer::Either(format.multiply_add(first, second, third).bits, apart.bits);
            }
            FNeg => first ^ format.sign_bit(),
            FAbs => format.magnitude(first),
            CopySign => with_sign_of(first, second),
            Fence | Canonicalize => first,
            Floor => integral(Rounding::TowardNegative),
            Ceil => integral(Rounding::TowardPositive),
            Trunc => integral(Rounding::TowardZero),
            Rint | NearbyInt | RoundEven => integral(Rounding::NearestTiesToEven),
            Round => integral(Rounding::NearestTiesToAway),
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
                return self.extreme(first, second);
            }
            SIToFP => from(Sign::Signed),
            UIToFP => from(Sign::Unsigned),
            FPToSI => return integer(first, Sign::Signed, Answer::Poison),
            FPToUI => return integer(first, Sign::Unsigned, Answer::Poison),
            FPToSISat => saturated(Sign::Signed),
            FPToUISat => saturated(Sign::Unsigned),
            LRound | LLRound => {
                return integer(integral(Rounding::NearestTiesToAway), Sign::Signed, Answer::Any);
            }
            LRint | LLRint => {
                return integer(integral(Rounding::NearestTiesToEven), Sign::Signed, Answer::Any);
            }
            Ldexp => format.scale(first, sign_extend(second, self.operands[1].bits())),
            Frexp if self.is_second => return self.exponent(first),
            Frexp if format.is_finite(first) => format.fraction_and_exponent(first).0,
            Frexp => first,
            Modf if self.is_second => integral(Rounding::TowardZero),
            Modf if format.magnitude(first) == format.infinity() => with_sign_of(0, first),
            Modf => {
                let whole = integral(Rounding::TowardZero) ^ format.sign_bit();
                with_sign_of(format.add(first, whole).bits, first)
            }
            IsClass => {
                Classes::from_bits_truncate(second as u16).contains(format.class(first)).into()
            }
            ToHalfBits | FromHalfBits => unreachable!("these are conversions of a half"),
            Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Exp | Exp2
            | Exp10 | Log | Log2 | Log10 | Pow | Powi | SinCos | SinCosPi => return Answer::Any,
        })
    }

    /// That of `frexp`, which an infinity or a NaN leaves open.
    fn exponent(&self, bits: u128) -> Answer {
        let (format, width) = (self.format(), self.result.bits());
        let exponent = i128::from(format.fraction_and_exponent(bits).1);
        match format.is_finite(bits) && sign_extend(exponent as u128, width) == exponent {
            true => Answer::Exactly(exponent as u128 & mask(width)),
            false => Answer::Any,
        }
    }

    /// `minnum` and `maxnum` may take a signalling NaN for a quiet one, and either of two zeros.
    fn extreme(&self, left: u128, right: u128) -> Answer {
        use FloatOp::*;
        let (format, is_loose) = (self.format(), matches!(self.op, MinNum | MaxNum));
        let (nan, other) = if format.is_nan(left) { (left, right) } else { (right, left) };
        let is_greatest = matches!(self.op, MaxNum | Maximum | MaximumNum);
        match format.is_nan(nan) {
            true if matches!(self.op, Minimum | Maximum) => Answer::Exactly(nan),
            true if is_loose && format.is_signalling(nan) => Answer::Either(nan, other),
            true => Answer::Exactly(other),
            false if is_loose && format.magnitude(left | right) == 0 => Answer::Either(left, right),
            false if (format.rank(left) > format.rank(right)) == is_greatest => {
                Answer::Exactly(left)
            }
            false => Answer::Exactly(right),
        }
    }
}

impl Format {
    /// The value nearest to an integer of `width` bits.
    pub fn of_integer(self, bits: Wide, width: u32, sign: Sign) -> u128 {
        let is_negative = sign == Sign::Signed && bits.bit(width as usize - 1);
        let magnitude = if is_negative { bits.wrapping_neg() & all_ones(width) } else { bits };
        self.round_integer(SignedMagnitude { is_negative, magnitude })
    }

    /// The integer part in `width` bits, and whether it fits. If not, it is the nearest integer that
    /// does, or zero for a NaN.
    pub fn to_integer(self, bits: u128, width: u32, sign: Sign) -> (Wide, bool) {
        let is_negative = self.is_negative(bits);
        let limit = match (sign, is_negative) {
            _ if self.is_nan(bits) => Wide::ZERO,
            (Sign::Unsigned, true) => Wide::ZERO,
            (Sign::Unsigned, false) => all_ones(width),
            (Sign::Signed, true) => Wide::ONE << (width - 1),
            (Sign::Signed, false) => all_ones(width) >> 1,
        };
        match self.integer_part(bits).map(|it| it.magnitude).filter(|&size| size <= limit) {
            Some(size) if is_negative => (size.wrapping_neg() & all_ones(width), true),
            Some(size) => (size, true),
            None => (limit, false),
        }
    }
}
