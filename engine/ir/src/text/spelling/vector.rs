//! The names of the vector intrinsics.

use crate::float::FloatPredicate;
use crate::vector::{Comparison, Inactive, Reduction, VectorOp};
use crate::{Predicate, Type};

const SVE: &str = "llvm.aarch64.sve.";

const fn integers(predicate: Predicate) -> VectorOp {
    VectorOp::Compare(Comparison::Integer(predicate))
}

const fn floats(predicate: FloatPredicate) -> VectorOp {
    VectorOp::Compare(Comparison::Float(predicate))
}

/// The first name of an operation is the one that is printed.
const GENERAL_NAMES: [(&str, VectorOp); 15] = [
    ("vector.reduce.add", VectorOp::Reduce(Reduction::Uaddv)),
    ("vector.reduce.mul", VectorOp::Product),
    ("vector.reduce.and", VectorOp::Reduce(Reduction::Andv)),
    ("vector.reduce.or", VectorOp::Reduce(Reduction::Orv)),
    ("vector.reduce.xor", VectorOp::Reduce(Reduction::Eorv)),
    ("vector.reduce.smax", VectorOp::Reduce(Reduction::Smaxv)),
    ("vector.reduce.smin", VectorOp::Reduce(Reduction::Sminv)),
    ("vector.reduce.umax", VectorOp::Reduce(Reduction::Umaxv)),
    ("vector.reduce.umin", VectorOp::Reduce(Reduction::Uminv)),
    ("vscale", VectorOp::Scale),
    ("stepvector", VectorOp::Steps),
    ("experimental.stepvector", VectorOp::Steps),
    ("get.active.lane.mask", VectorOp::ActiveLaneMask),
    ("masked.load", VectorOp::MaskedLoad),
    ("masked.store", VectorOp::MaskedStore),
];

/// The names that the operations' own enums do not give.
const SVE_NAMES: [(&str, VectorOp); 31] = [
    ("cmpeq", integers(Predicate::Eq)),
    ("cmpne", integers(Predicate::Ne)),
    ("cmpge", integers(Predicate::Sge)),
    ("cmpgt", integers(Predicate::Sgt)),
    ("cmphs", integers(Predicate::Uge)),
    ("cmphi", integers(Predicate::Ugt)),
    ("fcmpeq", floats(FloatPredicate::Oeq)),
    ("fcmpne", floats(FloatPredicate::Une)),
    ("fcmpge", floats(FloatPredicate::Oge)),
    ("fcmpgt", floats(FloatPredicate::Ogt)),
    ("fcmpuo", floats(FloatPredicate::Uno)),
    ("whilelo", VectorOp::While(Predicate::Ult)),
    ("whilels", VectorOp::While(Predicate::Ule)),
    ("whilelt", VectorOp::While(Predicate::Slt)),
    ("whilele", VectorOp::While(Predicate::Sle)),
    ("cntb", VectorOp::Count(8)),
    ("cnth", VectorOp::Count(16)),
    ("cntw", VectorOp::Count(32)),
    ("cntd", VectorOp::Count(64)),
    ("fadda", VectorOp::OrderedSum),
    ("lasta", VectorOp::Last { after: true }),
    ("lastb", VectorOp::Last { after: false }),
    ("ptrue", VectorOp::Pattern),
    ("index", VectorOp::Index),
    ("dup.x", VectorOp::Duplicate),
    ("sel", VectorOp::Choose),
    ("ext", VectorOp::Window),
    ("ld1", VectorOp::Load),
    ("st1", VectorOp::Store),
    ("convert.to.svbool", VectorOp::ToBytes),
    ("convert.from.svbool", VectorOp::FromBytes),
];

pub(super) fn callee(op: VectorOp) -> Option<[&'static str; 3]> {
    let listed = |names: &[(&'static str, VectorOp)], prefix| {
        names.iter().find(|entry| entry.1 == op).map(|entry| [prefix, entry.0, ""])
    };
    Some(match op {
        VectorOp::Lanes(op, Inactive::Merged) => [SVE, op.into(), ""],
        VectorOp::Lanes(op, Inactive::Undefined) => [SVE, op.into(), ".u"],
        VectorOp::Logic(op) => [SVE, op.into(), ".z"],
        VectorOp::ReduceActive(op) => [SVE, op.into(), ""],
        VectorOp::Probe(probe) => [SVE, probe.into(), ""],
        _ => listed(&SVE_NAMES, SVE).or_else(|| listed(&GENERAL_NAMES, "llvm."))?,
    })
}

/// Whether LLVM has an intrinsic for it.
pub(crate) fn is_spelt(op: VectorOp) -> bool {
    callee(op).is_some()
}

pub(super) fn intrinsic(stem: &str) -> Option<VectorOp> {
    let listed = |names: &[(&str, VectorOp)], name| {
        names.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    };
    let Some(name) = stem.strip_prefix(&SVE["llvm.".len()..]) else {
        return listed(&GENERAL_NAMES, stem);
    };
    match name.rsplit_once('.') {
        Some((op, "u")) => op.parse().ok().map(|op| VectorOp::Lanes(op, Inactive::Undefined)),
        Some((op, "z")) => op.parse().ok().map(VectorOp::Logic),
        _ => (name.parse().ok().map(|op| VectorOp::Lanes(op, Inactive::Merged)))
            .or_else(|| name.parse().ok().map(VectorOp::ReduceActive))
            .or_else(|| name.parse().ok().map(VectorOp::Probe))
            .or_else(|| listed(&SVE_NAMES, name)),
    }
}

pub(super) fn mangled_types(op: VectorOp, result: Type, operands: &[Type]) -> Vec<Type> {
    use VectorOp::*;
    let operand = |index: usize| operands.get(index).copied().unwrap_or(Type::Void);
    match op {
        Count(_) => Vec::new(),
        Lanes(op, _) if op.converts() => vec![result, operand(2)],
        While(_) | ActiveLaneMask | MaskedLoad => vec![result, operand(0)],
        MaskedStore => vec![operand(0), operand(1)],
        Reduce(_) | Product | Store | ToBytes => vec![operand(0)],
        Compare(_) | ReduceActive(_) | Last { .. } | Probe(_) => vec![operand(1)],
        OrderedSum => vec![operand(2)],
        _ => vec![result],
    }
}
