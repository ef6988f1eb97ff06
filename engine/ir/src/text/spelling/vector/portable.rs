//! The names of the target-independent vector intrinsics, and the releases that have them.

use crate::float::{FloatOp, FloatPredicate};
use crate::vector::{ExplicitOp, Movement, Query, Reduction, Transfer, VectorOp};
use crate::{BinaryOp, CastOp, Direction, Predicate, Release, UnaryOp};

/// The first release that has a name, the name without `llvm.`, and its operation.
type Row<Operation> = (u32, &'static str, Operation);

const fn histogram(op: BinaryOp) -> VectorOp {
    VectorOp::Transfer(Transfer::Histogram(op))
}

/// The names of one operation are in order. Later releases read the earlier ones too.
const NAMES: &[Row<VectorOp>] = {
    use VectorOp::{
        ActiveLaneMask, MaskedLoad, MaskedStore, Move, PartialFloatSum, PartialSum, Product,
        Reduce, ReduceFloats, Scale, Steps,
    };
    &[
        (13, "vector.reduce.add", Reduce(Reduction::Uaddv)),
        (13, "vector.reduce.mul", Product),
        (13, "vector.reduce.and", Reduce(Reduction::Andv)),
        (13, "vector.reduce.or", Reduce(Reduction::Orv)),
        (13, "vector.reduce.xor", Reduce(Reduction::Eorv)),
        (13, "vector.reduce.smax", Reduce(Reduction::Smaxv)),
        (13, "vector.reduce.smin", Reduce(Reduction::Sminv)),
        (13, "vector.reduce.umax", Reduce(Reduction::Umaxv)),
        (13, "vector.reduce.umin", Reduce(Reduction::Uminv)),
        (13, "vector.reduce.fadd", ReduceFloats(FloatOp::FAdd)),
        (13, "vector.reduce.fmul", ReduceFloats(FloatOp::FMul)),
        (13, "vector.reduce.fmax", ReduceFloats(FloatOp::MaxNum)),
        (13, "vector.reduce.fmin", ReduceFloats(FloatOp::MinNum)),
        (17, "vector.reduce.fmaximum", ReduceFloats(FloatOp::Maximum)),
        (17, "vector.reduce.fminimum", ReduceFloats(FloatOp::Minimum)),
        (19, "experimental.vector.partial.reduce.add", PartialSum),
        (22, "vector.partial.reduce.add", PartialSum),
        (22, "vector.partial.reduce.fadd", PartialFloatSum),
        (13, "vscale", Scale),
        (13, "experimental.stepvector", Steps),
        (20, "stepvector", Steps),
        (13, "get.active.lane.mask", ActiveLaneMask),
        (13, "masked.load", MaskedLoad),
        (13, "masked.store", MaskedStore),
        (13, "masked.gather", VectorOp::Transfer(Transfer::Gather)),
        (13, "masked.scatter", VectorOp::Transfer(Transfer::Scatter)),
        (13, "masked.expandload", VectorOp::Transfer(Transfer::ExpandingLoad)),
        (13, "masked.compressstore", VectorOp::Transfer(Transfer::CompressingStore)),
        (19, "experimental.vector.histogram.add", histogram(BinaryOp::Add)),
        (21, "experimental.vector.histogram.uadd.sat", histogram(BinaryOp::UAddSat)),
        (21, "experimental.vector.histogram.umax", histogram(BinaryOp::UMax)),
        (21, "experimental.vector.histogram.umin", histogram(BinaryOp::UMin)),
        (13, "experimental.vector.insert", Move(Movement::Insert)),
        (15, "vector.insert", Move(Movement::Insert)),
        (13, "experimental.vector.extract", Move(Movement::Extract)),
        (15, "vector.extract", Move(Movement::Extract)),
        (13, "experimental.vector.reverse", Move(Movement::Reverse)),
        (19, "vector.reverse", Move(Movement::Reverse)),
        (13, "experimental.vector.splice", Move(Movement::Splice)),
        (19, "vector.splice", Move(Movement::Splice)),
        (17, "experimental.vector.interleave2", Move(Movement::Interleave(2))),
        (19, "vector.interleave2", Move(Movement::Interleave(2))),
        (17, "experimental.vector.deinterleave2", Move(Movement::Deinterleave(2))),
        (19, "vector.deinterleave2", Move(Movement::Deinterleave(2))),
        (21, "vector.interleave3", Move(Movement::Interleave(3))),
        (21, "vector.interleave4", Move(Movement::Interleave(4))),
        (21, "vector.interleave5", Move(Movement::Interleave(5))),
        (21, "vector.interleave6", Move(Movement::Interleave(6))),
        (21, "vector.interleave7", Move(Movement::Interleave(7))),
        (21, "vector.interleave8", Move(Movement::Interleave(8))),
        (21, "vector.deinterleave3", Move(Movement::Deinterleave(3))),
        (21, "vector.deinterleave4", Move(Movement::Deinterleave(4))),
        (21, "vector.deinterleave5", Move(Movement::Deinterleave(5))),
        (21, "vector.deinterleave6", Move(Movement::Deinterleave(6))),
        (21, "vector.deinterleave7", Move(Movement::Deinterleave(7))),
        (21, "vector.deinterleave8", Move(Movement::Deinterleave(8))),
        (22, "vector.splice.left", Move(Movement::Slide(Direction::Left))),
        (22, "vector.splice.right", Move(Movement::Slide(Direction::Right))),
        (19, "experimental.vector.compress", Move(Movement::Compress)),
        (18, "experimental.cttz.elts", VectorOp::Query(Query::TrailingZeros)),
        (20, "experimental.vector.extract.last.active", VectorOp::Query(Query::LastActive)),
        (20, "experimental.vector.match", VectorOp::Query(Query::Match)),
        (17, "experimental.get.vector.length", VectorOp::Query(Query::NextLength)),
        (22, "loop.dependence.war.mask", VectorOp::Query(Query::WriteAfterRead)),
        (22, "loop.dependence.raw.mask", VectorOp::Query(Query::ReadAfterWrite)),
    ]
};

/// A comparison stands for all of its kind, since its predicate is an argument.
const EXPLICIT_NAMES: &[Row<ExplicitOp>] = {
    use ExplicitOp::*;
    &[
        (13, "vp.add", Binary(BinaryOp::Add)),
        (13, "vp.sub", Binary(BinaryOp::Sub)),
        (13, "vp.mul", Binary(BinaryOp::Mul)),
        (13, "vp.udiv", Binary(BinaryOp::UDiv)),
        (13, "vp.sdiv", Binary(BinaryOp::SDiv)),
        (13, "vp.urem", Binary(BinaryOp::URem)),
        (13, "vp.srem", Binary(BinaryOp::SRem)),
        (13, "vp.shl", Binary(BinaryOp::Shl)),
        (13, "vp.lshr", Binary(BinaryOp::LShr)),
        (13, "vp.ashr", Binary(BinaryOp::AShr)),
        (13, "vp.and", Binary(BinaryOp::And)),
        (13, "vp.or", Binary(BinaryOp::Or)),
        (13, "vp.xor", Binary(BinaryOp::Xor)),
        (16, "vp.smin", Binary(BinaryOp::SMin)),
        (16, "vp.smax", Binary(BinaryOp::SMax)),
        (16, "vp.umin", Binary(BinaryOp::UMin)),
        (16, "vp.umax", Binary(BinaryOp::UMax)),
        (19, "vp.sadd.sat", Binary(BinaryOp::SAddSat)),
        (19, "vp.uadd.sat", Binary(BinaryOp::UAddSat)),
        (19, "vp.ssub.sat", Binary(BinaryOp::SSubSat)),
        (19, "vp.usub.sat", Binary(BinaryOp::USubSat)),
        (16, "vp.abs", Unary(UnaryOp::Abs)),
        (16, "vp.ctlz", Unary(UnaryOp::Ctlz)),
        (16, "vp.cttz", Unary(UnaryOp::Cttz)),
        (16, "vp.ctpop", Unary(UnaryOp::Ctpop)),
        (16, "vp.bswap", Unary(UnaryOp::Bswap)),
        (16, "vp.bitreverse", Unary(UnaryOp::BitReverse)),
        (16, "vp.fshl", Funnel(Direction::Left)),
        (16, "vp.fshr", Funnel(Direction::Right)),
        (15, "vp.icmp", Compare(Predicate::Eq)),
        (15, "vp.fcmp", FloatCompare(FloatPredicate::Oeq)),
        (15, "vp.trunc", Cast(CastOp::Trunc)),
        (15, "vp.zext", Cast(CastOp::ZExt)),
        (15, "vp.sext", Cast(CastOp::SExt)),
        (15, "vp.ptrtoint", Cast(CastOp::PtrToInt)),
        (15, "vp.inttoptr", Cast(CastOp::IntToPtr)),
        (13, "vp.fadd", Float(FloatOp::FAdd)),
        (13, "vp.fsub", Float(FloatOp::FSub)),
        (13, "vp.fmul", Float(FloatOp::FMul)),
        (13, "vp.fdiv", Float(FloatOp::FDiv)),
        (13, "vp.frem", Float(FloatOp::FRem)),
        (15, "vp.fneg", Float(FloatOp::FNeg)),
        (15, "vp.fma", Float(FloatOp::Fma)),
        (15, "vp.fptrunc", Float(FloatOp::FPTrunc)),
        (15, "vp.fpext", Float(FloatOp::FPExt)),
        (15, "vp.sitofp", Float(FloatOp::SIToFP)),
        (15, "vp.uitofp", Float(FloatOp::UIToFP)),
        (15, "vp.fptosi", Float(FloatOp::FPToSI)),
        (15, "vp.fptoui", Float(FloatOp::FPToUI)),
        (16, "vp.fabs", Float(FloatOp::FAbs)),
        (16, "vp.copysign", Float(FloatOp::CopySign)),
        (16, "vp.sqrt", Float(FloatOp::Sqrt)),
        (16, "vp.fmuladd", Float(FloatOp::FMulAdd)),
        (16, "vp.minnum", Float(FloatOp::MinNum)),
        (16, "vp.maxnum", Float(FloatOp::MaxNum)),
        (16, "vp.floor", Float(FloatOp::Floor)),
        (16, "vp.ceil", Float(FloatOp::Ceil)),
        (16, "vp.roundtozero", Float(FloatOp::Trunc)),
        (16, "vp.rint", Float(FloatOp::Rint)),
        (16, "vp.nearbyint", Float(FloatOp::NearbyInt)),
        (16, "vp.round", Float(FloatOp::Round)),
        (16, "vp.roundeven", Float(FloatOp::RoundEven)),
        (19, "vp.is.fpclass", Float(FloatOp::IsClass)),
        (19, "vp.minimum", Float(FloatOp::Minimum)),
        (19, "vp.maximum", Float(FloatOp::Maximum)),
        (19, "vp.lrint", Float(FloatOp::LRint)),
        (19, "vp.llrint", Float(FloatOp::LLRint)),
        (14, "vp.reduce.add", Reduce(BinaryOp::Add)),
        (14, "vp.reduce.mul", Reduce(BinaryOp::Mul)),
        (14, "vp.reduce.and", Reduce(BinaryOp::And)),
        (14, "vp.reduce.or", Reduce(BinaryOp::Or)),
        (14, "vp.reduce.xor", Reduce(BinaryOp::Xor)),
        (14, "vp.reduce.smax", Reduce(BinaryOp::SMax)),
        (14, "vp.reduce.smin", Reduce(BinaryOp::SMin)),
        (14, "vp.reduce.umax", Reduce(BinaryOp::UMax)),
        (14, "vp.reduce.umin", Reduce(BinaryOp::UMin)),
        (14, "vp.reduce.fadd", ReduceFloats(FloatOp::FAdd)),
        (14, "vp.reduce.fmul", ReduceFloats(FloatOp::FMul)),
        (14, "vp.reduce.fmax", ReduceFloats(FloatOp::MaxNum)),
        (14, "vp.reduce.fmin", ReduceFloats(FloatOp::MinNum)),
        (19, "vp.reduce.fmaximum", ReduceFloats(FloatOp::Maximum)),
        (19, "vp.reduce.fminimum", ReduceFloats(FloatOp::Minimum)),
        (19, "vp.cttz.elts", TrailingZeros),
        (14, "vp.select", Select),
        (14, "vp.merge", Merge),
        (19, "experimental.vp.splat", Splat),
        (18, "experimental.vp.reverse", Reverse),
        (14, "experimental.vp.splice", Splice),
        (14, "vp.load", Load),
        (14, "vp.store", Store),
        (15, "experimental.vp.strided.load", StridedLoad),
        (15, "experimental.vp.strided.store", StridedStore),
        (14, "vp.gather", Gather),
        (14, "vp.scatter", Scatter),
    ]
};

fn rows() -> impl DoubleEndedIterator<Item = Row<VectorOp>> {
    let explicit =
        EXPLICIT_NAMES.iter().map(|&(since, name, op)| (since, name, VectorOp::Explicit(op)));
    NAMES.iter().copied().chain(explicit)
}

fn rows_of(op: VectorOp) -> impl DoubleEndedIterator<Item = Row<VectorOp>> {
    use {
        ExplicitOp::{Compare, FloatCompare},
        VectorOp::Explicit,
    };
    let listed = match op {
        Explicit(Compare(_)) => Explicit(Compare(Predicate::Eq)),
        Explicit(FloatCompare(_)) => Explicit(FloatCompare(FloatPredicate::Oeq)),
        _ => op,
    };
    rows().filter(move |row| row.2 == listed)
}

pub(super) fn named(name: &str) -> Option<VectorOp> {
    rows().find(|row| row.1 == name).map(|row| row.2)
}

impl VectorOp {
    /// That of a target-independent intrinsic in a release, without `llvm.` and without types.
    pub fn portable_name(self, release: Release) -> Option<&'static str> {
        let row = rows_of(self).rfind(|row| row.0 <= release.0).or_else(|| rows_of(self).next());
        row.map(|row| row.1)
    }

    /// False for a target-independent intrinsic that the release lacks.
    pub(crate) fn is_in(self, release: Release) -> bool {
        let is_removed = self == VectorOp::Explicit(ExplicitOp::Splat) && release.0 >= 22;
        match rows_of(self).next() {
            Some(row) => row.0 <= release.0 && !is_removed,
            None => !matches!(self, VectorOp::Explicit(_)),
        }
    }
}
