//! The releases of LLVM, where they differ in what a program means and in the operations that they
//! have. The printer knows where they differ in spelling.

use crate::atomic::{Atomic, AtomicOp};
use crate::float::FloatOp;
use crate::{AggregateData, BinaryOp, CastOp, Flags, Op, Type, Types};

/// A major version of LLVM, from 13 on. The default is the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub u32);

impl Default for Release {
    fn default() -> Release {
        Release::NEWEST
    }
}

impl Release {
    pub const OLDEST: Release = Release(13);
    pub const NEWEST: Release = Release(22);

    /// Whether it can be given an operation whose first operand has this type. That includes those
    /// that the printer rewrites for it.
    pub fn has_operation(self, op: Op, operand: Type) -> bool {
        use FloatOp::*;
        let since = match op {
            Op::Vector(op) => return op.is_in(self),
            Op::Utility(op) => op.first_release().0,
            Op::Atomic(Atomic { op: AtomicOp::Update(op), .. }) => op.first_release().0,
            Op::Float(IsClass) => 15,
            Op::Float(Ldexp | Frexp) => 17,
            Op::Float(Exp10) => 18,
            Op::Float(LRint | LLRint) if operand.is_vector() => 18,
            Op::Float(Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh) => 19,
            Op::Float(Atan2 | SinCos | MinimumNum | MaximumNum) => 20,
            Op::Float(LRound | LLRound) if operand.is_vector() => 20,
            Op::Float(Modf | SinCosPi) => 21,
            _ => Release::OLDEST.0,
        };
        self.0 >= since
    }

    /// The flags that it lacks on an operation with this result. The printer leaves them out.
    pub fn missing_flags(self, op: Op, result: Type, types: &Types) -> Flags {
        let is_struct = || matches!(types.aggregate(result), Some(AggregateData::Struct { .. }));
        match (op, self.0) {
            (Op::Binary(BinaryOp::Or), ..18) => Flags::DISJOINT,
            (Op::Cast(CastOp::ZExt), ..18) | (Op::Float(FloatOp::UIToFP), ..19) => Flags::NNEG,
            (Op::Cast(CastOp::Trunc), ..19) => Flags::NSW | Flags::NUW,
            (Op::ElementPointer(_), ..19) => Flags::NUSW | Flags::NUW,
            (Op::Compare(_), ..20) => Flags::SAMESIGN,
            (Op::Float(FloatOp::FPTrunc | FloatOp::FPExt), ..20) => Flags::FAST_MATH,
            (_, ..20) if is_struct() => Flags::FAST_MATH,
            _ => Flags::empty(),
        }
    }

    /// Whether a lane that a shuffle's mask leaves open is poison, and not `undef`.
    pub fn open_shuffle_lane_is_poison(self) -> bool {
        self.0 >= 17
    }

    /// Whether a value that breaks `!range`, `!nonnull` or `!align` is poison. Otherwise the
    /// behaviour is undefined.
    pub fn broken_metadata_is_poison(self) -> bool {
        self.0 >= 17
    }

    /// Whether an instruction that gives a vector may have `!range`.
    pub fn vectors_have_ranges(self) -> bool {
        self.0 >= 17
    }

    /// Whether `getelementptr inbounds` with no offset takes a pointer that is out of bounds.
    pub fn zero_offset_is_in_bounds(self) -> bool {
        self.0 >= 17
    }

    /// Whether a load from an `alloca` outside its lifetime is poison. Before, the LangRef made it
    /// undefined behaviour, while passes speculated it.
    pub fn dead_load_is_poison(self) -> bool {
        self.0 >= 22
    }

    /// Whether a lifetime marker has a size, and may be on any pointer.
    pub fn sizes_lifetimes(self) -> bool {
        self.0 < 22
    }

    /// Whether a fast-math flag such as `contract` must be on each instruction that is rewritten.
    pub fn rewrites_need_flags_throughout(self) -> bool {
        self.0 >= 20
    }

    /// Whether the LangRef makes a lane that a `vp` operation disables poison, and not `undef`.
    pub fn disabled_lane_is_poison(self) -> bool {
        self.0 >= 16
    }

    /// Whether `get.active.lane.mask` takes a count of zero. Before, the LangRef made that poison.
    pub fn takes_empty_lane_mask(self) -> bool {
        self.0 >= 22
    }

    /// Whether `vscale` is a power of two.
    pub fn has_power_of_two_vectors(self) -> bool {
        self.0 >= 16
    }
}
