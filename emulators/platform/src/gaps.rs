//! What `llc` cannot compile, by operation and type, so that the generator leaves it out.
//!
//! Each gap was found by trying releases 14, 16, 19 and 22, and lasts until the first that lacks it.

use crate::{LlvmRecord, fits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueShape {
    Scalar,
    Fixed,
    Scalable,
}

#[derive(Clone, Copy)]
pub struct Gap {
    operations: &'static str,
    formats: &'static str,
    /// It holds for this shape and the later ones.
    shape: ValueShape,
    before: u32,
}

impl Gap {
    /// Both are [patterns](fits) for LLVM's names, separated by spaces. A wider format as an operation
    /// stands for conversions with it, and `i64`, `i128` and `i256` for those with integers of over
    /// half as many bits. A reduction is `reduce.` and its step. An operation that is not on
    /// floats has the format `integer`.
    pub(crate) const fn of(operations: &'static str, formats: &'static str) -> Gap {
        Gap { operations, formats, shape: ValueShape::Scalar, before: u32::MAX }
    }

    pub(crate) const fn before(self, release: u32) -> Gap {
        Gap { before: release, ..self }
    }

    pub(crate) const fn in_vectors(self) -> Gap {
        Gap { shape: ValueShape::Fixed, ..self }
    }

    pub(crate) const fn in_scalable_vectors(self) -> Gap {
        Gap { shape: ValueShape::Scalable, ..self }
    }
}

/// The functions that round to an integer type.
pub(crate) const INTEGER_ROUNDINGS: &str = "lrint llrint lround llround";
/// What a back end leaves to C's library, unless it has an instruction.
pub(crate) const LIBRARY_FUNCTIONS: &str =
    "frem sqrt fma floor ceil trunc rint nearbyint round* lr* llr* min* max* ldexp frexp modf";
/// The functions that have no exact result.
pub(crate) const APPROXIMATIONS: &str = "sin* cos* tan* asin acos atan* exp* log* pow*";

/// That of a target which some of its settings leave with no vector registers.
pub(crate) const WITHOUT_VECTOR_UNIT: Gap = Gap::of("match partial.reduce.add", "integer");

/// Those of nearly every back end.
const COMMON: &[Gap] = &[
    Gap::of("canonicalize", "*").before(22),
    Gap::of("minimum maximum", "*").before(19),
    Gap::of("minimum maximum", "fp128").before(22),
    Gap::of("*", "bfloat").before(19),
    Gap::of("arithmetic.fence", "half").before(16),
    Gap::of(INTEGER_ROUNDINGS, "half bfloat").before(22),
    Gap::of("fp128 x86_fp80", "bfloat").before(22),
    Gap::of("i256", "*").before(16),
    Gap::of("sincospi", "*"),
    Gap::of("*", "x86_fp80").in_vectors(),
    Gap::of(APPROXIMATIONS, "*").in_scalable_vectors(),
    Gap::of("frem canonicalize ldexp frexp modf lround llround reduce.fmul", "*")
        .in_scalable_vectors(),
    Gap::of("fptosi.sat fptoui.sat", "*").in_scalable_vectors().before(16),
];

impl LlvmRecord {
    /// Whether a release lacks an operation on a format. Without `fadd`, it lacks the format.
    pub fn lacks(&self, release: u32, operation: &str, format: &str, shape: ValueShape) -> bool {
        let names = |patterns: &str, name| patterns.split(' ').any(|it| fits(&[it], name));
        COMMON.iter().chain(self.gaps).any(|gap| {
            (release < gap.before && shape >= gap.shape)
                && names(gap.formats, format)
                && names(gap.operations, operation)
        })
    }
}
