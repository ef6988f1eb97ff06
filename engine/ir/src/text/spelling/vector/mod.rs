//! The names of the vector intrinsics.

mod portable;

use crate::float::FloatPredicate;
use crate::vector::{Comparison, ExplicitOp, Inactive, Movement, Query, Transfer, VectorOp};
use crate::{Op, Predicate, Release, Type};

const SVE: &str = "llvm.aarch64.sve.";

const fn integers(predicate: Predicate) -> VectorOp {
    VectorOp::Compare(Comparison::Integer(predicate))
}

const fn floats(predicate: FloatPredicate) -> VectorOp {
    VectorOp::Compare(Comparison::Float(predicate))
}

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

pub(super) fn callee(op: VectorOp, release: Release) -> Option<[&'static str; 3]> {
    Some(match op {
        VectorOp::Lanes(op, Inactive::Merged) => [SVE, op.into(), ""],
        VectorOp::Lanes(op, Inactive::Undefined) => [SVE, op.into(), ".u"],
        VectorOp::Logic(op) => [SVE, op.into(), ".z"],
        VectorOp::ReduceActive(op) => [SVE, op.into(), ""],
        VectorOp::Probe(probe) => [SVE, probe.into(), ""],
        _ if op.is_sve_intrinsic() => [SVE, SVE_NAMES.iter().find(|entry| entry.1 == op)?.0, ""],
        _ => ["llvm.", op.portable_name(release)?, ""],
    })
}

/// Whether LLVM has an intrinsic for it.
pub(crate) fn is_spelt(op: VectorOp) -> bool {
    callee(op, Release::NEWEST).is_some()
}

pub(super) fn intrinsic(stem: &str) -> Option<VectorOp> {
    let Some(name) = stem.strip_prefix(&SVE["llvm.".len()..]) else {
        return portable::named(stem);
    };
    match name.rsplit_once('.') {
        Some((op, "u")) => op.parse().ok().map(|op| VectorOp::Lanes(op, Inactive::Undefined)),
        Some((op, "z")) => op.parse().ok().map(VectorOp::Logic),
        _ => (name.parse().ok().map(|op| VectorOp::Lanes(op, Inactive::Merged)))
            .or_else(|| name.parse().ok().map(VectorOp::ReduceActive))
            .or_else(|| name.parse().ok().map(VectorOp::Probe))
            .or_else(|| SVE_NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)),
    }
}

/// The positions of the types that an intrinsic's name ends with. `None` is the result.
fn overloaded(op: VectorOp) -> &'static [Option<usize>] {
    use VectorOp::*;
    use {self::Query as Asks, self::Transfer as Moves, ExplicitOp as Vp};
    match op {
        Count(_) => &[],
        Lanes(op, _) if op.converts() => &[None, Some(2)],
        Explicit(Vp::Float(op)) if op.form().converts() => &[None, Some(0)],
        While(_)
        | ActiveLaneMask
        | MaskedLoad
        | Move(Movement::Extract)
        | Transfer(Moves::Gather)
        | Query(Asks::TrailingZeros)
        | Explicit(Vp::Cast(_) | Vp::TrailingZeros | Vp::Load | Vp::Gather) => &[None, Some(0)],
        PartialSum | PartialFloatSum | Move(Movement::Insert) => &[None, Some(1)],
        Explicit(Vp::StridedLoad) => &[None, Some(0), Some(1)],
        Explicit(Vp::StridedStore) => &[Some(0), Some(1), Some(2)],
        MaskedStore
        | Transfer(Moves::Scatter | Moves::Histogram(_))
        | Query(Asks::Match)
        | Explicit(Vp::Store | Vp::Scatter) => &[Some(0), Some(1)],
        ReduceFloats(op) if op.is_extreme() => &[Some(0)],
        Reduce(_)
        | Product
        | Store
        | ToBytes
        | Move(Movement::Deinterleave(_))
        | Transfer(Moves::CompressingStore)
        | Query(Asks::LastActive | Asks::NextLength)
        | Explicit(Vp::Compare(_) | Vp::FloatCompare(_) | Vp::Float(_)) => &[Some(0)],
        Compare(_)
        | ReduceActive(_)
        | Last { .. }
        | Probe(_)
        | ReduceFloats(_)
        | Explicit(Vp::Reduce(_) | Vp::ReduceFloats(_)) => &[Some(1)],
        OrderedSum => &[Some(2)],
        _ => &[None],
    }
}

pub(super) fn mangled_types(op: VectorOp, result: Type, operands: &[Type]) -> Vec<Type> {
    let operand = |index: usize| operands.get(index).copied().unwrap_or(Type::Void);
    overloaded(op).iter().map(|position| position.map_or(result, operand)).collect()
}

/// The predicate that a comparison takes as a string of metadata, after its second operand.
pub(crate) fn predicate_argument(op: Op) -> Option<&'static str> {
    match op {
        Op::Vector(VectorOp::Explicit(ExplicitOp::Compare(predicate))) => Some(predicate.into()),
        Op::Vector(VectorOp::Explicit(ExplicitOp::FloatCompare(predicate))) => {
            Some(predicate.into())
        }
        _ => None,
    }
}
