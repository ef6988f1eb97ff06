//! The operations on floats, for scalars and for each lane of a vector. The `strum` names are LLVM's.

use std::cmp::Ordering;

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{AggregateData, Type, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum FloatOp {
    FNeg, FAdd, FSub, FMul, FDiv, FRem, FPTrunc, FPExt, SIToFP, UIToFP, FPToSI, FPToUI,

    // Intrinsics.
    FAbs, CopySign, Sqrt, Fma, FMulAdd, Floor, Ceil, Trunc, Rint, NearbyInt, Round, RoundEven,
    MinNum, MaxNum, Minimum, Maximum, MinimumNum, MaximumNum, Canonicalize, Ldexp, Frexp, Modf,
    LRound, LLRound, LRint, LLRint,
    #[strum(serialize = "fptosi.sat")] FPToSISat,
    #[strum(serialize = "fptoui.sat")] FPToUISat,
    #[strum(serialize = "is.fpclass")] IsClass,
    #[strum(serialize = "arithmetic.fence")] Fence,
    #[strum(serialize = "convert.to.fp16")] ToHalfBits,
    #[strum(serialize = "convert.from.fp16")] FromHalfBits,

    // Intrinsics that have no exact result.
    Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Exp, Exp2, Exp10, Log, Log2, Log10,
    Pow, Powi, SinCos, SinCosPi,
}

/// The operands and the result of a [`FloatOp`]. On vectors all have one shape, except that the
/// integer of `powi` and of `is.fpclass` stays a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatForm {
    /// So many floats of the result's type.
    Alike(usize),
    /// `float`; gives one with fewer bits.
    Narrowing,
    /// `float`; gives one with more bits.
    Widening,
    /// `integer`
    FromInteger,
    /// `float`; gives an integer.
    ToInteger,
    /// `float, integer`
    Power,
    /// `float, i32 constant classes`; gives an `i1`.
    Classification,
    /// `float`; gives `{ float, integer }`.
    WithExponent,
    /// `float`; gives `{ float, float }`.
    Pair,
}

impl FloatOp {
    /// Whether LLVM spells it as a call.
    pub fn is_intrinsic(self) -> bool {
        self as u8 >= FloatOp::FAbs as u8
    }

    /// Whether libraries differ in its result, which is then not compared.
    pub fn is_approximate(self) -> bool {
        self as u8 >= FloatOp::Sin as u8
    }

    /// Whether it changes at most the sign, and so keeps a NaN's other bits.
    pub fn keeps_payload(self) -> bool {
        matches!(self, FloatOp::FNeg | FloatOp::FAbs | FloatOp::CopySign | FloatOp::Fence)
    }

    pub fn is_extreme(self) -> bool {
        (FloatOp::MinNum as u8..=FloatOp::MaximumNum as u8).contains(&(self as u8))
    }

    pub fn rounds_to_integral(self) -> bool {
        (FloatOp::Floor as u8..=FloatOp::RoundEven as u8).contains(&(self as u8))
    }

    pub fn is_commutative(self) -> bool {
        self.is_extreme() || matches!(self, FloatOp::FAdd | FloatOp::FMul)
    }

    pub fn form(self) -> FloatForm {
        use FloatOp::*;
        match self {
            FNeg | FAbs | Sqrt | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven
            | Canonicalize | Fence | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh
            | Exp | Exp2 | Exp10 | Log | Log2 | Log10 => FloatForm::Alike(1),
            FAdd | FSub | FMul | FDiv | FRem | CopySign | MinNum | MaxNum | Minimum | Maximum
            | MinimumNum | MaximumNum | Atan2 | Pow => FloatForm::Alike(2),
            Fma | FMulAdd => FloatForm::Alike(3),
            FPTrunc => FloatForm::Narrowing,
            FPExt => FloatForm::Widening,
            SIToFP | UIToFP | FromHalfBits => FloatForm::FromInteger,
            FPToSI | FPToUI | FPToSISat | FPToUISat | LRound | LLRound | LRint | LLRint
            | ToHalfBits => FloatForm::ToInteger,
            Ldexp | Powi => FloatForm::Power,
            IsClass => FloatForm::Classification,
            Frexp => FloatForm::WithExponent,
            Modf | SinCos | SinCosPi => FloatForm::Pair,
        }
    }

    pub fn has_right_types(self, types: &Types, result: Type, operands: &[Type]) -> bool {
        let Some((&first, rest)) = operands.split_first() else { return false };
        let is_like = |ty: Type| ty == first.with_lane(ty.lane());
        let is_integer = |ty: Type| is_like(ty) && ty.lane().is_int();
        let is_float = |ty: Type| is_like(ty) && ty.lane().is_float();
        let widths = || first.lane().bits().cmp(&result.lane().bits());
        let members = match types.aggregate(result) {
            Some(AggregateData::Struct { fields, packed: false }) => &fields[..],
            _ => &[],
        };
        operands.len() == self.form().operand_count()
            && match self.form() {
                _ if self == FloatOp::FromHalfBits => first == Type::I16 && result.is_float(),
                _ if self == FloatOp::ToHalfBits => first.is_float() && result == Type::I16,
                FloatForm::FromInteger => is_integer(first) && is_float(result),
                _ if !is_float(first) => false,
                FloatForm::Alike(_) => operands.iter().all(|&ty| ty == result),
                FloatForm::Narrowing => is_float(result) && widths().is_gt(),
                FloatForm::Widening => is_float(result) && widths().is_lt(),
                FloatForm::ToInteger => is_integer(result),
                FloatForm::Power if self == FloatOp::Powi => result == first && rest[0].is_int(),
                FloatForm::Power => result == first && is_integer(rest[0]),
                FloatForm::Classification => {
                    rest == [Type::I32] && result == first.with_lane(Type::BOOL)
                }
                FloatForm::WithExponent => {
                    matches!(*members, [fraction, exponent] if fraction == first && is_integer(exponent))
                }
                FloatForm::Pair => members == [first; 2],
            }
    }
}

impl FloatForm {
    pub fn operand_count(self) -> usize {
        match self {
            FloatForm::Alike(count) => count,
            FloatForm::Power | FloatForm::Classification => 2,
            _ => 1,
        }
    }

    /// Whether the result has another type than the one operand, and is not a struct.
    pub fn converts(self) -> bool {
        use FloatForm::*;
        matches!(self, Narrowing | Widening | FromInteger | ToInteger)
    }
}

/// From the lowest, the bits of its number say whether it holds if equal, greater, less, unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum FloatPredicate {
    False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True,
}

impl FloatPredicate {
    /// `None` stands for unordered operands.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        let bit = match order {
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 2,
            Some(Ordering::Less) => 4,
            None => 8,
        };
        self as u8 & bit != 0
    }
}
