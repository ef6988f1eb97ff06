//! What can happen to one lane. SVE, NEON and the scalar instructions share these definitions.

use super::float::{self, sign_bit, value};
use super::lanes::{Vector, extend, map, mask, rotate_right, signed, specialise};

/// Defines each operation from its operands, which are zero-extended, and their width. The caller
/// drops any bits of the result above that width. Floating operations are never 8 bits wide.
macro_rules! operations {
    (
        |$a:ident, $b:ident, $c:ident, $width:ident|
        integer { $($integer:ident => $integer_body:expr,)* }
        floating { $($floating:ident => $floating_body:expr,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operation {
            $($integer,)*
            $($floating,)*
        }

        #[allow(non_snake_case, unused_variables)]
        mod definition {
            use super::*;
            $(#[inline(always)]
            pub fn $integer([$a, $b, $c]: [u64; 3], $width: u32) -> u64 { $integer_body })*
            $(#[inline(always)]
            pub fn $floating([$a, $b, $c]: [u64; 3], $width: u32) -> u64 { $floating_body })*
        }

        impl Operation {
            /// The operation on one lane of a given width.
            pub fn scalar(self) -> fn([u64; 3], u32) -> u64 {
                match self {
                    $(Operation::$integer => definition::$integer,)*
                    $(Operation::$floating => definition::$floating,)*
                }
            }

            /// The operation on whole vectors with lanes of a given size.
            pub fn kernel(self) -> Kernel {
                match self {
                    $(Operation::$integer => |out, size, sources| specialise!(size, {
                        map(out, size, sources, |_, lane| definition::$integer(lane, 8 << size))
                    }),)*
                    $(Operation::$floating => |out, size, sources| specialise!(size, {
                        map(out, size, sources, |_, lane| definition::$floating(lane, 8 << size))
                    }, 1 2),)*
                }
            }
        }
    };
}

pub type Kernel = fn(&mut [u8], u32, [&Vector; 3]);

operations! {
    |a, b, c, width|
    integer {
        Move => a,
        Select => if c & 1 == 1 { a } else { b },
        Add => a.wrapping_add(b),
        AddThree => a.wrapping_add(b).wrapping_add(c),
        Subtract => a.wrapping_sub(b),
        Multiply => a.wrapping_mul(b),
        MultiplyAdd => a.wrapping_add(b.wrapping_mul(c)),
        MultiplySubtract => a.wrapping_sub(b.wrapping_mul(c)),
        SignedHigh => ((wide(a, width) * wide(b, width)) >> width) as u64,
        UnsignedHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        AddSignedProducts => a.wrapping_add(dot_product(b, c, width, true)),
        AddUnsignedProducts => a.wrapping_add(dot_product(b, c, width, false)),
        DoubledHigh => doubled_high(a, b, 0, width),
        RoundingDoubledHigh => doubled_high(a, b, 1, width),
        SignedDivide => {
            if b == 0 { 0 } else { signed(a, width).wrapping_div(signed(b, width)) as u64 }
        },
        UnsignedDivide => a.checked_div(b).unwrap_or(0),
        SignedMaximum => signed(a, width).max(signed(b, width)) as u64,
        SignedMinimum => signed(a, width).min(signed(b, width)) as u64,
        UnsignedMaximum => a.max(b),
        UnsignedMinimum => a.min(b),
        SignedDifference => signed(a, width).abs_diff(signed(b, width)),
        UnsignedDifference => a.abs_diff(b),
        AddSignedDifference => a.wrapping_add(SignedDifference([b, c, 0], width)),
        AddUnsignedDifference => a.wrapping_add(b.abs_diff(c)),
        Absolute => signed(a, width).unsigned_abs(),
        Negate => a.wrapping_neg(),

        SignedSaturatingAdd => saturate(signed(a, width).saturating_add(signed(b, width)), width),
        SignedSaturatingSubtract => {
            saturate(signed(a, width).saturating_sub(signed(b, width)), width)
        },
        UnsignedSaturatingAdd => a.saturating_add(b).min(mask(width)),
        UnsignedSaturatingSubtract => a.saturating_sub(b),
        // A signed `a` and an unsigned `b`.
        MixedSaturatingAdd => saturate(signed(a, width).saturating_add_unsigned(b), width),
        MixedSaturatingSubtract => saturate(signed(a, width).saturating_sub_unsigned(b), width),
        SaturatingAbsolute => saturate(signed(a, width).saturating_abs(), width),
        SaturatingNegate => saturate(signed(a, width).saturating_neg(), width),
        SignedHalvingAdd => (a & b).wrapping_add((signed(a ^ b, width) >> 1) as u64),
        UnsignedHalvingAdd => (a & b) + ((a ^ b) >> 1),
        SignedRoundingAdd => (a | b).wrapping_sub((signed(a ^ b, width) >> 1) as u64),
        UnsignedRoundingAdd => (a | b) - ((a ^ b) >> 1),
        SignedHalvingSubtract => ((signed(a ^ b, width) >> 1) as u64).wrapping_sub(!a & b),
        UnsignedHalvingSubtract => ((a ^ b) >> 1).wrapping_sub(!a & b),

        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        AndNot => a & !b,
        OrNot => a | !b,
        Nand => !(a & b),
        Nor => !(a | b),
        Not => !a,
        IsZero => (a == 0).into(),
        XorThree => a ^ b ^ c,
        XorAndNot => a ^ b & !c,
        XorRotate => rotate_right(a ^ b, c as u32, width),
        Blend => a & c | b & !c,
        BlendNotFirst => !a & c | b & !c,
        BlendNotSecond => a & c | !b & !c,
        NotBlend => !(a & c | b & !c),

        // An amount does not wrap.
        ShiftLeft => if b < width.into() { a << b } else { 0 },
        LogicalShift => if b < width.into() { a >> b } else { 0 },
        ArithmeticShift => (signed(a, width) >> b.min(u64::from(width) - 1)) as u64,
        // These have an immediate amount, of at most the width.
        DividingShift => {
            let magnitude = signed(a, width).unsigned_abs().unbounded_shr(b as u32);
            if signed(a, width) < 0 { magnitude.wrapping_neg() } else { magnitude }
        },
        RoundingLogicalShift => LogicalShift([a, b, 0], width) + (a >> (b - 1) & 1),
        RoundingArithmeticShift => ArithmeticShift([a, b, 0], width).wrapping_add(a >> (b - 1) & 1),
        AddLogicalShift => a.wrapping_add(LogicalShift([b, c, 0], width)),
        AddArithmeticShift => a.wrapping_add(ArithmeticShift([b, c, 0], width)),
        AddRoundingLogicalShift => a.wrapping_add(RoundingLogicalShift([b, c, 0], width)),
        AddRoundingArithmeticShift => a.wrapping_add(RoundingArithmeticShift([b, c, 0], width)),
        AddShiftLeft => a.wrapping_add(b << c),
        AddSignedWord => a.wrapping_add(extend(b, 32, true) << c),
        AddUnsignedWord => a.wrapping_add(extend(b, 32, false) << c),
        InsertLeft => a & !(u64::MAX << c) | b << c,
        InsertRight => a & !mask(width).unbounded_shr(c as u32) | b.unbounded_shr(c as u32),

        LeadingZeros => (a.leading_zeros() - (64 - width)).into(),
        LeadingSigns => LeadingZeros([(a ^ a >> 1) & mask(width - 1), 0, 0], width) - 1,
        CountOnes => a.count_ones().into(),
        ReverseBits => a.reverse_bits() >> (64 - width),
        ReverseBytes => a.swap_bytes() >> (64 - width),
        ReverseHalves => {
            let bytes = ReverseBytes([a, 0, 0], width);
            (bytes & 0x00ff_00ff_00ff_00ff) << 8 | bytes >> 8 & 0x00ff_00ff_00ff_00ff
        },
        ReverseWords => a.rotate_left(32),
        // `b` is the width to extend from.
        SignExtend => extend(a, b as u32, true),
        AddSignedHalves => {
            (signed(a, width / 2) + signed(a >> (width / 2), width / 2)) as u64
        },
        AddUnsignedHalves => (a & mask(width / 2)) + (a >> (width / 2)),

        Equal => truth(a == b),
        NotEqual => truth(a != b),
        SharesBits => truth(a & b != 0),
        SignedGreater => truth(signed(a, width) > signed(b, width)),
        SignedAtLeast => truth(signed(a, width) >= signed(b, width)),
        UnsignedGreater => truth(a > b),
        UnsignedAtLeast => truth(a >= b),
    }
    floating {
        FloatAdd => float::binary(a, b, width, |a, b| a + b),
        FloatSubtract => float::binary(a, b, width, |a, b| a - b),
        FloatMultiply => float::binary(a, b, width, |a, b| a * b),
        FloatDivide => float::binary(a, b, width, |a, b| a / b),
        FloatNegatedMultiply => FloatMultiply([a, b, 0], width) ^ sign_bit(width),
        FloatMultiplyExtended => float::multiply_extended(a, b, width),
        FloatDifference => FloatSubtract([a, b, 0], width) & !sign_bit(width),
        FloatMaximum => float::extreme(a, b, width, true),
        FloatMinimum => float::extreme(a, b, width, false),
        FloatMaximumNumber => float::extreme_number(a, b, width, true),
        FloatMinimumNumber => float::extreme_number(a, b, width, false),
        // A NaN's sign is flipped too, so these cannot be written with a subtraction.
        FloatMultiplyAdd => float::multiply_add(a, b, c, width),
        FloatMultiplySubtract => float::multiply_add(a, b ^ sign_bit(width), c, width),
        FloatNegatedMultiplyAdd => {
            float::multiply_add(a ^ sign_bit(width), b ^ sign_bit(width), c, width)
        },
        FloatNegatedMultiplySubtract => float::multiply_add(a ^ sign_bit(width), b, c, width),
        FloatAbsolute => a & !sign_bit(width),
        FloatNegate => a ^ sign_bit(width),
        FloatScale => float::scale(a, signed(b, width), width),
        NarrowToOdd => float::narrow_to_odd(a),
        FloatRoot => float::unary(a, width, f64::sqrt),
        RoundToEven => float::unary(a, width, f64::round_ties_even),
        RoundUp => float::unary(a, width, f64::ceil),
        RoundDown => float::unary(a, width, f64::floor),
        RoundToZero => float::unary(a, width, f64::trunc),
        RoundAway => float::unary(a, width, f64::round),

        // `b` is the width to convert from, and `c` the width to convert to.
        ChangePrecision => float::convert(a, b as u32, c as u32),
        FloatToSigned => float::to_integer(value(a, b as u32), c as u32, true),
        FloatToUnsigned => float::to_integer(value(a, b as u32), c as u32, false),
        SignedToFloat => float::from_integer(extend(a, b as u32, true), c as u32, true),
        UnsignedToFloat => float::from_integer(extend(a, b as u32, false), c as u32, false),

        FloatEqual => truth(value(a, width) == value(b, width)),
        FloatNotEqual => truth(value(a, width) != value(b, width)),
        FloatGreater => truth(value(a, width) > value(b, width)),
        FloatAtLeast => truth(value(a, width) >= value(b, width)),
        FloatUnordered => truth(value(a, width).is_nan() || value(b, width).is_nan()),
        MagnitudeGreater => truth(value(a, width).abs() > value(b, width).abs()),
        MagnitudeAtLeast => truth(value(a, width).abs() >= value(b, width).abs()),
    }
}

#[inline(always)]
fn truth(holds: bool) -> u64 {
    u64::from(holds).wrapping_neg()
}

#[inline(always)]
fn wide(bits: u64, width: u32) -> i128 {
    signed(bits, width).into()
}

#[inline(always)]
fn saturate(value: i64, width: u32) -> u64 {
    let greatest = mask(width - 1) as i64;
    value.min(greatest).max(!greatest) as u64
}

/// The sum of the products of the quarters of two lanes.
#[inline(always)]
fn dot_product(a: u64, b: u64, width: u32, is_signed: bool) -> u64 {
    let quarter = |bits: u64, index: u32| extend(bits >> (index * width / 4), width / 4, is_signed);
    let products = (0..4).map(|index| quarter(a, index).wrapping_mul(quarter(b, index)));
    products.fold(0, u64::wrapping_add)
}

/// The upper half of twice a product, saturated. A `bias` of one rounds it.
#[inline(always)]
fn doubled_high(a: u64, b: u64, bias: i128, width: u32) -> u64 {
    let high = (wide(a, width) * wide(b, width) + (bias << (width - 2))) >> (width - 1);
    high.min(mask(width - 1).into()) as u64
}

impl Operation {
    /// Converts a float of one width to an integer of another, with this rounding.
    pub fn then_to_integer(self, is_signed: bool) -> impl Fn(u64, u32, u32) -> u64 {
        let round = self.scalar();
        move |bits, from, to| {
            float::to_integer(value(round([bits, 0, 0], from), from), to, is_signed)
        }
    }

    /// The rounding that a three-bit field names, in scalar and SVE encodings alike.
    pub fn rounding(field: u32) -> Option<Operation> {
        use Operation::*;
        match field {
            0 | 6 | 7 => Some(RoundToEven),
            1..=4 => Some([RoundUp, RoundDown, RoundToZero, RoundAway][field as usize - 1]),
            _ => None,
        }
    }

    /// The fused multiply-add that a two-bit field names, likewise.
    pub fn fused(field: u32) -> Operation {
        use Operation::*;
        match field {
            0 => FloatMultiplyAdd,
            1 => FloatMultiplySubtract,
            2 => FloatNegatedMultiplyAdd,
            _ => FloatNegatedMultiplySubtract,
        }
    }
}
