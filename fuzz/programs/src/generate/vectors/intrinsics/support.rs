//! Which intrinsics LLVM's back ends can compile. Where one stops for want of a lowering, a campaign
//! would only find that again and again. The bounds are among the releases 14, 16, 19 and 22.

use phizz_ir::float::{FloatOp, FloatPredicate};
use phizz_ir::vector::Movement::{
    Compress, Deinterleave, Insert, Interleave, Reverse, Slide, Splice,
};
use phizz_ir::vector::VectorOp::{Explicit, Move};
use phizz_ir::vector::{ExplicitOp, Query, Transfer, VectorOp};
use phizz_ir::{BinaryOp, Op, Type};

use super::least_count;
use crate::generate::Settings;

/// Whether vector units have lanes of this type.
pub fn is_usual_lane(lane: Type) -> bool {
    matches!(lane, Type::Int(8 | 16 | 32 | 64) | Type::FLOAT | Type::DOUBLE)
}

impl Settings {
    /// Whether the compiler takes an intrinsic on data of this type.
    pub(in crate::generate) fn compiles(&self, op: VectorOp, ty: Type) -> bool {
        let release = self.release;
        // LLVM's verifier refuses these.
        let is_constant = matches!(
            op,
            Explicit(ExplicitOp::FloatCompare(FloatPredicate::False | FloatPredicate::True))
        );
        release.has_operation(Op::Vector(op), ty)
            && !is_constant
            && match self.target.scalable_vectors.filter(|_| ty.is_scalable()) {
                None => on_fixed(op, ty, release.0) && !self.has_gap(op, ty),
                Some(_) if !is_usual_lane(ty.lane()) && !ty.is_predicate() => false,
                Some(registers) if registers.has_sve_intrinsics => on_sve(op, ty, release.0),
                Some(_) => on_riscv(op, ty, release.0),
            }
    }

    /// Whether the target's record excepts an intrinsic on fixed vectors.
    fn has_gap(&self, op: VectorOp, ty: Type) -> bool {
        let name = match op {
            VectorOp::Query(Query::Match) => "match",
            VectorOp::PartialSum => "partial.reduce.add",
            _ => return false,
        };
        self.lacks(name, ty)
    }
}

/// What every target expands, with or without a vector unit.
fn on_fixed(op: VectorOp, ty: Type, release: u32) -> bool {
    use ExplicitOp as Vp;
    let count = least_count(ty);
    let is_usual = is_usual_lane(ty.lane()) && count.is_power_of_two() && count > 1;
    match op {
        Move(Reverse | Splice | Slide(_)) => true,
        VectorOp::Transfer(_) => is_usual_lane(ty.lane()) && count <= 8,
        _ if !is_usual => false,
        Move(Interleave(factor) | Deinterleave(factor)) => factor == 2,
        Move(Insert) => release >= 22,
        Move(Compress) => release >= 22 && matches!(ty.lane(), Type::I32 | Type::I64),
        VectorOp::Query(Query::LastActive | Query::WriteAfterRead | Query::ReadAfterWrite) => false,
        VectorOp::PartialSum => ty.fixed_bits() >= 128,
        Explicit(_) if release < 22 => false,
        Explicit(Vp::Float(op)) => {
            use FloatOp::*;
            matches!(op, FAdd | FSub | FMul | FDiv | FRem | FNeg | FAbs | Sqrt | Fma | FMulAdd)
                || matches!(
                    op,
                    MinNum | MaxNum | FPTrunc | FPExt | SIToFP | UIToFP | FPToSI | FPToUI
                )
        }
        Explicit(
            Vp::TrailingZeros | Vp::Reverse | Vp::Splice | Vp::StridedLoad | Vp::StridedStore,
        ) => false,
        Explicit(_) if op.address_operand().is_some() => count <= 8,
        _ => true,
    }
}

fn on_sve(op: VectorOp, ty: Type, release: u32) -> bool {
    match op {
        Move(Interleave(factor) | Deinterleave(factor)) => factor <= 4,
        Move(Compress) | VectorOp::Transfer(Transfer::CompressingStore) => {
            release >= 22 && least_count(ty) <= 4
        }
        VectorOp::Transfer(op) => matches!(op, Transfer::Gather | Transfer::Scatter),
        _ => !matches!(op, Explicit(_)),
    }
}

fn on_riscv(op: VectorOp, ty: Type, release: u32) -> bool {
    use {
        BinaryOp::{And, Mul, Or, Xor},
        ExplicitOp as Vp,
    };
    match op {
        _ if ty.is_predicate() && release < 16 => false,
        Move(Insert) => release >= 16,
        Move(Compress) => release >= 22,
        VectorOp::Query(Query::WriteAfterRead | Query::ReadAfterWrite) => false,
        VectorOp::Transfer(Transfer::Histogram(_)) => false,
        VectorOp::Transfer(Transfer::ExpandingLoad) => release >= 22 && ty.lane() != Type::I8,
        VectorOp::Transfer(Transfer::CompressingStore) => release >= 19,
        VectorOp::Transfer(_) | Explicit(Vp::Gather | Vp::Scatter) => least_count(ty) <= 16,
        Explicit(Vp::Reduce(Mul) | Vp::ReduceFloats(FloatOp::FMul) | Vp::Float(FloatOp::FRem)) => {
            false
        }
        Explicit(Vp::Splice) => release >= 19,
        Explicit(Vp::Binary(op)) if ty.is_predicate() => matches!(op, And | Or | Xor),
        Explicit(Vp::Unary(_) | Vp::Funnel(_)) => !ty.is_predicate(),
        _ => true,
    }
}
