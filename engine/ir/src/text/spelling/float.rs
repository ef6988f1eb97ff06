//! How LLVM and C spell floats: constants, classes, constrained operations and library functions.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use crate::float::{Classes, FloatOp, FloatPredicate, Format};
use crate::{Flags, Function, Module, Node, Op, Triple, Type};

/// What the name of a constrained intrinsic has between `llvm.` and its operation.
pub const CONSTRAINED: &str = "experimental.constrained.";

/// In the order in which LLVM prints them.
pub const CLASSES: [(&str, Classes); 16] = [
    ("all", Classes::all()),
    ("nan", Classes::NAN),
    ("snan", Classes::SIGNALLING_NAN),
    ("qnan", Classes::QUIET_NAN),
    ("inf", Classes::INFINITY),
    ("ninf", Classes::NEGATIVE_INFINITY),
    ("pinf", Classes::POSITIVE_INFINITY),
    ("zero", Classes::ZERO),
    ("nzero", Classes::NEGATIVE_ZERO),
    ("pzero", Classes::POSITIVE_ZERO),
    ("sub", Classes::SUBNORMAL),
    ("nsub", Classes::NEGATIVE_SUBNORMAL),
    ("psub", Classes::POSITIVE_SUBNORMAL),
    ("norm", Classes::NORMAL),
    ("nnorm", Classes::NEGATIVE_NORMAL),
    ("pnorm", Classes::POSITIVE_NORMAL),
];

/// What stands in the brackets of `nofpclass`.
pub fn class_names(mut classes: Classes) -> String {
    let mut names = Vec::new();
    for (name, named) in CLASSES {
        if classes.contains(named) {
            names.push(name);
            classes -= named;
        }
    }
    names.join(" ")
}

/// A format in the name of an intrinsic.
pub fn mangled(format: Format) -> &'static str {
    match format {
        Format::Half => "f16",
        Format::BFloat => "bf16",
        Format::Single => "f32",
        Format::Double => "f64",
        Format::Extended => "f80",
        Format::Quad => "f128",
    }
}

/// The bits of a constant, if LLVM takes it for this format.
///
/// A letter after `0x` names the format whose bits follow. Any other constant is a `double`, which
/// also stands for a narrower float of the same value.
pub fn read_constant(format: Format, text: &str) -> Option<u128> {
    // LLVM fills one 64-bit word after the other, however few digits there are.
    let word = |digits: &str| match digits {
        "" => Some(0),
        _ => u64::from_str_radix(digits, 16).ok().map(u128::from),
    };
    let Some(hex) = text.strip_prefix("0x") else {
        let double = text.parse::<f64>().ok().filter(|_| text.contains('.'))?;
        return from_double(format, double.to_bits().into());
    };
    match (hex.split_at_checked(1)?, format) {
        (("H" | "R" | "K" | "L", ""), _) => None,
        (("H", digits), Format::Half) | (("R", digits), Format::BFloat) => {
            u16::from_str_radix(digits, 16).ok().map(u128::from)
        }
        (("K", digits), Format::Extended) => {
            let (high, low) = digits.split_at_checked(4).unwrap_or((digits, ""));
            Some(word(high)? << 64 | word(low)?)
        }
        (("L", digits), Format::Quad) => {
            let (low, high) = digits.split_at_checked(16).unwrap_or(("", digits));
            Some(word(high)? << 64 | word(low)?)
        }
        _ => from_double(format, word(hex)?),
    }
}

/// A constant as LLVM prints it: a `float` or a `double` in decimal if six digits are enough.
pub fn constant(format: Format, bits: u128) -> String {
    let double = match format {
        Format::Half => return format!("0xH{bits:04X}"),
        Format::BFloat => return format!("0xR{bits:04X}"),
        Format::Extended => return format!("0xK{bits:020X}"),
        Format::Quad => return format!("0xL{:032X}", bits.rotate_left(64)),
        Format::Single | Format::Double => recast(format, bits, Format::Double) as u64,
    };
    // The crate rounds its digits as LLVM does, which is not always to the nearest.
    let decimal = format!("{:#width$.6}", Double::from_bits(double.into()), width = 0);
    let value = f64::from_bits(double);
    if value.is_finite() && decimal.parse() == Ok(value) {
        decimal
    } else {
        format!("0x{double:X}")
    }
}

fn from_double(format: Format, double: u128) -> Option<u128> {
    let narrow = (format.bits() <= 64).then(|| recast(Format::Double, double, format))?;
    (recast(format, narrow, Format::Double) == double).then_some(narrow)
}

/// Converts between formats of up to 64 bits. A NaN keeps its quiet bit and the top of its payload.
fn recast(from: Format, bits: u128, to: Format) -> u128 {
    if !from.is_nan(bits) {
        return from.convert(bits, to).bits;
    }
    let fraction = (bits & from.fraction_mask()) << to.precision() >> from.precision();
    (u128::from(from.is_negative(bits)) * to.sign_bit()) | to.infinity() | fraction
}

/// Whether the constrained form of an operation takes a rounding mode; `None` if it has no such form.
pub fn takes_rounding(op: Op) -> Option<bool> {
    use FloatOp::*;
    match op {
        Op::FloatCompare(FloatPredicate::False | FloatPredicate::True) => None,
        Op::FloatCompare(_) => Some(false),
        Op::Float(
            FPExt | FPToSI | FPToUI | Floor | Ceil | Trunc | Round | RoundEven | LRound | LLRound
            | MinNum | MaxNum | Minimum | Maximum,
        ) => Some(false),
        Op::Float(
            FAdd | FSub | FMul | FDiv | FRem | Fma | FMulAdd | Sqrt | FPTrunc | SIToFP | UIToFP
            | Rint | NearbyInt | LRint | LLRint | Ldexp | Sin | Cos | Tan | Asin | Acos | Atan
            | Atan2 | Sinh | Cosh | Tanh | Exp | Exp2 | Log | Log2 | Log10 | Pow | Powi,
        ) => Some(true),
        _ => None,
    }
}

/// Whether an instruction is to be spelt as a constrained intrinsic, and LLVM has one for it.
pub fn is_constrained(function: &Function, node: &Node) -> bool {
    use FloatOp::{LLRint, LLRound, LRint, LRound, Powi};
    node.flags.contains(Flags::CONSTRAINED)
        && takes_rounding(node.op).is_some()
        && match node.op {
            Op::Float(LRint | LLRint | LRound | LLRound) => !node.ty.is_vector(),
            Op::Float(Powi) => node.operands.last().is_some_and(|&it| function[it].ty == Type::I32),
            _ => true,
        }
}

/// The name of C's function on `double` that means the operation, apart from `errno`.
fn library_stem(op: FloatOp) -> Option<&'static str> {
    use FloatOp::*;
    Some(match op {
        FRem => "fmod",
        MinNum => "fmin",
        MaxNum => "fmax",
        MinimumNum => "fminimum_num",
        MaximumNum => "fmaximum_num",
        FAbs | CopySign | Sqrt | Fma | Floor | Ceil | Trunc | Rint | NearbyInt | Round
        | RoundEven | Ldexp | LRound | LLRound | LRint | LLRint | Sin | Cos | Tan | Asin | Acos
        | Atan | Atan2 | Sinh | Cosh | Tanh | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Pow => {
            op.into()
        }
        _ => return None,
    })
}

/// The operation of a C function with this name, whatever its types.
pub fn library_operation(name: &str) -> Option<FloatOp> {
    let suffix = |op| name.strip_prefix(library_stem(op)?);
    let mut all = <FloatOp as strum::VariantArray>::VARIANTS.iter().copied();
    all.find(|&op| matches!(suffix(op), Some("" | "f" | "l")))
}

/// The C function that has an instruction's operation and types, if there is one on the module's target.
pub fn library_name(module: &Module, function: &Function, node: &Node) -> Option<String> {
    let Op::Float(op) = node.op else { return None };
    let operands = Vec::from_iter(node.operands.iter().map(|&operand| function[operand].ty));
    let has_quad = || module.preamble.triple.as_ref().is_some_and(Triple::has_quad_long_double);
    let suffix = match operands.first()?.as_float()? {
        Format::Single => "f",
        Format::Double => "",
        Format::Extended if !has_quad() => "l",
        Format::Quad if has_quad() => "l",
        _ => return None,
    };
    let has_c_types = op.has_right_types(&module.types, node.ty, &operands)
        && match op {
            FloatOp::LRound | FloatOp::LRint => node.ty == module.types.layout().pointer_integer(),
            FloatOp::LLRound | FloatOp::LLRint => node.ty == Type::I64,
            FloatOp::Ldexp => operands[1] == Type::I32,
            _ => true,
        };
    library_stem(op).filter(|_| has_c_types).map(|stem| format!("{stem}{suffix}"))
}
