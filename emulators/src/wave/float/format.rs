//! Between the bits of each type and doubles. A NaN keeps its sign, its payload and its quiet bit.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::half::{self, power_of_two};
use crate::wave::lanes::{Words, wide};
use crate::wave::operand::Type;
use crate::wave::registers::Lanes;

const QUIET: u64 = 1 << 51;
const FRACTION: u64 = (1 << 52) - 1;
const DEFAULT_NAN: u64 = 0xfff8 << 48;

/// The sizes of a float's fields.
#[derive(Clone, Copy)]
pub struct Layout {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
}

impl Layout {
    pub fn of(ty: Type) -> Layout {
        let (exponent_bits, fraction_bits) = match ty {
            Type::F16 => (5, 10),
            Type::F32 => (8, 23),
            _ => (11, 52),
        };
        Layout { exponent_bits, fraction_bits }
    }

    pub fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn least_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// The exponent field of a finite value.
    pub fn exponent(self, value: f64) -> i32 {
        ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023 + self.bias()).max(0)
    }

    fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    fn widen_nan(self, bits: u64) -> f64 {
        let payload = bits << (52 - self.fraction_bits) & FRACTION;
        let sign = u64::from(bits & self.sign() != 0) << 63;
        f64::from_bits(sign | f64::INFINITY.to_bits() | payload)
    }

    fn narrow_nan(self, nan: f64) -> u64 {
        let sign = if nan.is_sign_negative() { self.sign() } else { 0 };
        sign | self.infinity() | ((nan.to_bits() & FRACTION) >> (52 - self.fraction_bits)).max(1)
    }
}

pub fn soft<F: Float>(value: f64, rounding: Round) -> F
where
    Double: FloatConvert<F>,
{
    Double::from_bits(value.to_bits().into()).convert_r(rounding, &mut false).value
}

pub fn hard<F: FloatConvert<Double>>(value: F) -> f64 {
    f64::from_bits(value.convert(&mut false).value.to_bits() as u64)
}

pub fn is_signalling(value: f64) -> bool {
    value.is_nan() && value.to_bits() & QUIET == 0
}

/// The NaN that an operation on these gives.
pub fn propagated(operands: &[f64], quiets: bool) -> f64 {
    let first = operands.iter().find(|operand| operand.is_nan());
    f64::from_bits(first.map_or(DEFAULT_NAN, |nan| nan.to_bits() | if quiets { QUIET } else { 0 }))
}

/// A value's bit in the mask of `v_cmp_class`: the NaNs, and then from one infinity to the other.
pub fn class(ty: Type, value: f64) -> u32 {
    let from_zero = match value.abs() {
        nan if nan.is_nan() => return u32::from(!is_signalling(value)),
        f64::INFINITY => 3,
        0.0 => 0,
        size if size < Layout::of(ty).least_normal() => 1,
        _ => 2,
    };
    if value.is_sign_negative() { 5 - from_zero } else { 6 + from_zero }
}

pub fn widen(ty: Type, words: Words, flushes: bool, values: &mut [f64]) {
    let (layout, lanes) = (Layout::of(ty), values.iter_mut().zip(words[0]));
    let or_nan = |it: f64, bits: u32| if it.is_nan() { layout.widen_nan(bits.into()) } else { it };
    match ty {
        Type::F16 => lanes.for_each(|(it, &w)| *it = or_nan(half::widen(w as u16), w)),
        Type::F32 => lanes.for_each(|(it, &w)| *it = or_nan(f32::from_bits(w).into(), w)),
        Type::F64 => values.iter_mut().zip(wide(words)).for_each(|(it, w)| *it = f64::from_bits(w)),
        Type::I16 | Type::I32 => lanes.for_each(|(it, &w)| *it = (w as i32).into()),
        _ => lanes.for_each(|(it, &w)| *it = w.into()),
    }
    if flushes && ty.is_float() {
        let subnormals = values.iter_mut().filter(|it| it.abs() < layout.least_normal());
        subnormals.for_each(|it| *it = 0f64.copysign(*it));
    }
}

/// An integer is truncated and saturated, and is zero for a NaN.
pub fn narrow(ty: Type, values: &[f64], rounding: Round, flushes: bool, results: &mut [Lanes; 2]) {
    #[inline(always)]
    fn store(values: &[f64], [low, high]: &mut [Lanes; 2], bits: impl Fn(f64) -> u64) {
        for ((low, high), &value) in low.iter_mut().zip(high).zip(values) {
            let bits = bits(value);
            (*low, *high) = (bits as u32, (bits >> 32) as u32);
        }
    }
    let layout = Layout::of(ty);
    let float = |value: f64, bits: u64| match value.is_nan() {
        true => layout.narrow_nan(value),
        false if flushes && bits & layout.infinity() == 0 => bits & layout.sign(),
        false => bits,
    };
    match ty {
        Type::F16 if rounding == Round::NearestTiesToEven => {
            store(values, results, |it| float(it, half::narrow(it).into()))
        }
        Type::F16 => {
            store(values, results, |it| float(it, soft::<Half>(it, rounding).to_bits() as u64))
        }
        Type::F32 if rounding == Round::NearestTiesToEven => {
            store(values, results, |it| float(it, (it as f32).to_bits().into()))
        }
        Type::F32 => {
            store(values, results, |it| float(it, soft::<Single>(it, rounding).to_bits() as u64))
        }
        Type::F64 => store(values, results, |it| float(it, it.to_bits())),
        Type::U16 => store(values, results, |it| (it as u16).into()),
        Type::I16 => store(values, results, |it| (it as i16 as u16).into()),
        Type::I32 => store(values, results, |it| it as i32 as u64),
        _ => store(values, results, |it| (it as u32).into()),
    }
}
