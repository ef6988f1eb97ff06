//! The operations that depend on the result's type or on the mode.
//!
//! The host rounds to nearest. Its double is over twice as precise as a single, so a sum or a
//! product may be rounded twice. The other directions take the slow way, through a soft float.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::format::{Layout, hard, is_signalling, soft};
use crate::half::power_of_two;
use crate::wave::mode::Mode;
use crate::wave::operand::Type;

#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub ty: Type,
    pub rounding: Round,
    mode: Mode,
}

impl Arithmetic {
    pub fn new(ty: Type, mode: Mode) -> Arithmetic {
        Arithmetic { ty, rounding: mode.rounding(ty), mode }
    }

    pub fn in_single_precision(self) -> Arithmetic {
        Arithmetic::new(Type::F32, self.mode)
    }

    pub fn add(self, a: f64, b: f64) -> f64 {
        match self.rounding {
            Round::NearestTiesToEven => a + b,
            _ => self.scaled_multiply_add([a, 1.0, b], 0),
        }
    }

    pub fn multiply(self, a: f64, b: f64) -> f64 {
        match self.rounding {
            Round::NearestTiesToEven => a * b,
            _ => self.scaled_multiply_add([a, b, 0f64.copysign(a * b)], 0),
        }
    }

    /// For halves, a double is inexact only where the product is too small to move the addend.
    pub fn multiply_add(self, [a, b, c]: [f64; 3]) -> f64 {
        match (self.rounding, self.ty) {
            (Round::NearestTiesToEven, Type::F32) => (a as f32).mul_add(b as f32, c as f32).into(),
            (Round::NearestTiesToEven, _) => a.mul_add(b, c),
            _ => self.scaled_multiply_add([a, b, c], 0),
        }
    }

    /// `(a * b + c) * 2^exponent`, rounded once. Until then an odd last bit stands for all lost ones.
    pub fn scaled_multiply_add(self, operands: [f64; 3], exponent: i32) -> f64 {
        let [a, b, c] = operands.map(|operand| soft::<Quad>(operand, self.rounding));
        let truncated = a.mul_add_r(b, c, Round::TowardZero);
        let sum = match truncated.status.contains(Status::INEXACT) {
            true => Quad::from_bits(truncated.value.to_bits() | 1),
            false => a.mul_add_r(b, c, self.rounding).value,
        };
        self.round(sum.scalbn(exponent))
    }

    pub fn scale(self, value: f64, exponent: f64) -> f64 {
        // Beyond this, every double overflows or vanishes, and no quad does.
        let exponent = (exponent as i32).clamp(-4000, 4000);
        self.round(soft::<Quad>(value, self.rounding).scalbn(exponent))
    }

    fn round(self, value: Quad) -> f64 {
        match self.ty {
            Type::F16 => hard::<Half>(value.convert_r(self.rounding, &mut false).value),
            Type::F32 => hard::<Single>(value.convert_r(self.rounding, &mut false).value),
            _ => hard::<Double>(value.convert_r(self.rounding, &mut false).value),
        }
    }

    /// It stays below one, even where the difference would round to one.
    pub fn fraction(self, value: f64) -> f64 {
        let below_one = 1.0 - power_of_two(-1 - Layout::of(self.ty).fraction_bits as i32);
        let fraction = self.add(value, -value.floor());
        if fraction > below_one { below_one } else { fraction }
    }

    /// A negative zero is the less. A NaN is ignored, unless it signals.
    pub fn minimum(self, a: f64, b: f64) -> f64 {
        match (a.is_nan(), b.is_nan()) {
            (false, false) => std::cmp::min_by(a, b, f64::total_cmp),
            _ if self.mode.is_ieee() && (is_signalling(a) || is_signalling(b)) => f64::NAN,
            (_, true) => a,
            (_, false) => b,
        }
    }

    pub fn maximum(self, a: f64, b: f64) -> f64 {
        -self.minimum(-a, -b)
    }

    pub fn median(self, [a, b, c]: [f64; 3]) -> f64 {
        match a.is_nan() || b.is_nan() || c.is_nan() {
            true => self.minimum(self.minimum(a, b), c),
            false => self.maximum(self.minimum(a, b), self.minimum(self.maximum(a, b), c)),
        }
    }
}

/// A value as a significand from a half up to one, and an exponent. What has neither is left whole.
pub fn split(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let mut exponent = 0;
    let significand = Double::from_bits(value.to_bits().into()).frexp(&mut exponent);
    (hard(significand), exponent)
}
