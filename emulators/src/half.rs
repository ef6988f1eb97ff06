//! Half precision to and from doubles, rounding to nearest. The interpreters convert whole vectors
//! for each instruction, which a soft float is too slow for. A NaN's payload is not kept.

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;

/// The exponent is that of a normal double.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[inline]
pub fn widen(bits: u16) -> f64 {
    let size = match (bits >> 10 & 31, bits & 0x3ff) {
        (31, 0) => f64::INFINITY,
        (31, _) => f64::NAN,
        (0, fraction) => f64::from(fraction) * power_of_two(-24),
        (exponent, fraction) => {
            f64::from(0x400 | fraction) * power_of_two(i32::from(exponent) - 25)
        }
    };
    if bits & SIGN == 0 { size } else { -size }
}

#[inline]
pub fn narrow(value: f64) -> u16 {
    let (size, sign) = (value.abs(), if value.is_sign_negative() { SIGN } else { 0 });
    let exponent = ((size.to_bits() >> 52) as i32 - 1023).max(-14);
    if exponent > 15 {
        return sign | INFINITY | u16::from(value.is_nan()) << 9;
    }
    // The sum rounds to whole units of the last place, which may carry into the exponent.
    let units = (size + power_of_two(exponent + 42)).to_bits() as u16;
    sign | ((((exponent + 14) as u16) << 10) + units)
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{Double, Half};
    use rustc_apfloat::{Float, FloatConvert};

    use super::*;

    #[test]
    fn every_half_and_every_tie_converts_as_in_a_soft_float() {
        for bits in (0..=u16::MAX).filter(|&bits| !Half::from_bits(bits.into()).is_nan()) {
            let wide: Double = Half::from_bits(bits.into()).convert(&mut false).value;
            assert_eq!(u128::from(widen(bits).to_bits()), wide.to_bits());
            let value = widen(bits);
            let tie = value + (value - widen(bits ^ 1)).abs().copysign(value) / 2.0;
            for near in [value, tie, tie.next_up(), tie.next_down(), value * 1e30, value * 1e-30] {
                let half: Half = Double::from_bits(near.to_bits().into()).convert(&mut false).value;
                assert!(near.is_nan() || u128::from(narrow(near)) == half.to_bits(), "{near}");
            }
        }
        assert!(widen(narrow(f64::NAN)).is_nan());
    }
}
