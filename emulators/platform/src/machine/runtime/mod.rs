//! The library functions that compiled code calls: what each name means, and where its values lie.

mod atomic;
mod names;
mod placement;
mod strings;

use std::cmp::Ordering;

pub use self::atomic::{AtomicRoutine, Combination};
pub use self::names::RuntimeFunctions;
pub use self::placement::{CType, Destination, Routine, Source};
pub use self::strings::StringRoutine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Memcpy,
    Memmove,
    Memset,
    /// It takes the length before the byte.
    MemsetReordered,
    Bzero,
    Memcmp,
    Bcmp,
    Strlen,
    StackCheckFailed,
    Divide {
        is_signed: bool,
    },
    Remainder {
        is_signed: bool,
    },
    /// The remainder follows the quotient in the result registers.
    DivideWithRemainder {
        is_signed: bool,
    },
    Multiply,
    MultiplyWithOverflow,
    ShiftLeft,
    ShiftRight {
        is_signed: bool,
    },
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    /// The checked form is the one whose name ends in `_chk`.
    String {
        routine: StringRoutine,
        is_checked: bool,
    },
    Atomic(AtomicRoutine),
    Float(FloatOperation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOperation {
    Add,
    Subtract,
    Product,
    Quotient,
    Fmod,
    Sqrt,
    Fma,
    Fabs,
    CopySign,
    Round(Rounding),
    /// The operand that lies on this side of the other.
    Extremum(Ordering, ExtremumRule),
    Frexp,
    Ldexp,
    Modf,
    Convert,
    ToInteger {
        rounding: Rounding,
        is_signed: bool,
    },
    FromInteger {
        is_signed: bool,
    },
    /// A number whose sign is the operands' order, or else `unordered`.
    Compare {
        unordered: Ordering,
    },
    /// Zero, unless the operands' order is one of these. Then 1 if `is_boolean`, or else any other.
    Test {
        orders: &'static [Option<Ordering>],
        is_boolean: bool,
    },
    /// A function of so many floats, whose result no standard fixes.
    Inexact(usize),
    /// Likewise, of a float and an `int`.
    Powi,
    /// Likewise, with two results that go through pointers.
    SinCos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    TiesToEven,
    TiesAway,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtremumRule {
    /// As `fmin`: it ignores a quiet NaN, may ignore a signalling one, and may give either zero.
    Loose,
    /// As `fminimum`: a NaN wins, and -0 is less than +0.
    NanWins,
    /// As `fminimum_num`: a number wins, and -0 is less than +0.
    NumberWins,
}
