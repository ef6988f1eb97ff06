//! The steps around a division's Newton iterations, which keep those clear of the range's ends.
//!
//! AMD's pseudo-code does not divide as it stands. It scales a huge denominator up, scales back by
//! one fixed factor, and tests the denominator for overflow. Here each step does what its
//! description says, so that the whole sequence rounds correctly, as AMD promises.

use super::arithmetic::Arithmetic;
use super::format::Layout;
use crate::half::power_of_two;
use crate::wave::operand::Type;

/// The exponent of the factor, and the difference of exponents from which a quotient is huge.
fn steps(ty: Type) -> (i32, i32) {
    if ty == Type::F32 { (64, 96) } else { (128, 768) }
}

/// Scales `value`, which is one of the other two. Also says whether that changes their quotient.
pub fn scale(ty: Type, [value, denominator, numerator]: [f64; 3]) -> (f64, bool) {
    if denominator == 0.0 || numerator == 0.0 {
        return (f64::NAN, false);
    }
    let (layout, (step, huge)) = (Layout::of(ty), steps(ty));
    let is_tiny = |value: f64| value.abs() < layout.least_normal();
    let [for_denominator, for_numerator] =
        match (is_tiny(denominator.recip()), is_tiny(numerator / denominator)) {
            _ if layout.exponent(numerator) - layout.exponent(denominator) >= huge => [step, 0],
            _ if is_tiny(denominator) => [step, step],
            (true, true) => [-step, 0],
            (true, false) => [-step, -step],
            (false, true) => [0, step],
            _ if layout.exponent(numerator) <= layout.fraction_bits as i32 + 1 => [step, step],
            _ => [0, 0],
        };
    let exponent = if value == denominator { for_denominator } else { for_numerator };
    (value * power_of_two(exponent), for_denominator != for_numerator)
}

/// The last iteration. The addend is the scaled quotient, whose size shows which way it was scaled.
pub fn scale_back(arithmetic: Arithmetic, operands: [f64; 3]) -> f64 {
    let (step, _) = steps(arithmetic.ty);
    arithmetic.scaled_multiply_add(operands, if operands[2].abs() < 2.0 { -step } else { step })
}

/// Gives a quotient its sign, and replaces it where the iterations cannot have found it.
pub fn fix_up(arithmetic: Arithmetic, [quotient, denominator, numerator]: [f64; 3]) -> f64 {
    let (layout, exact) = (Layout::of(arithmetic.ty), numerator / denominator);
    let is_special = |value: f64| value == 0.0 || !value.is_finite();
    let vanishing = -layout.bias() - layout.fraction_bits as i32;
    let sign = 1f64.copysign(exact);
    if is_special(numerator) || is_special(denominator) {
        exact
    } else if layout.exponent(numerator) - layout.exponent(denominator) < vanishing {
        arithmetic.scale(sign, f64::NEG_INFINITY)
    } else if !quotient.is_finite() {
        arithmetic.scale(sign, f64::INFINITY)
    } else {
        quotient.copysign(sign)
    }
}
