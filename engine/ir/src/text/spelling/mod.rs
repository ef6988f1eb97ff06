//! The words that the reader and the printer share: flags and intrinsics.

pub(crate) mod float;
mod vector;

pub(crate) use self::vector::{is_spelt, predicate_argument};
use crate::float::{FloatForm, FloatOp};
use crate::{
    BinaryOp, Builtin, Direction, Flags, Op, Release, Sign, Type, Types, Utility, ownership,
};

/// In the order in which LLVM prints them.
pub(super) const FLAGS: [(&str, Flags); 17] = [
    ("fast", Flags::FAST_MATH),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
    ("inbounds", Flags::INBOUNDS),
    ("nusw", Flags::NUSW),
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
    ("volatile", Flags::VOLATILE),
];

/// The intrinsics whose names the operations' own enums do not give.
const INTRINSICS: [(&str, Op); 11] = [
    ("scmp", Op::ThreeWay(Sign::Signed)),
    ("ucmp", Op::ThreeWay(Sign::Unsigned)),
    ("fshl", Op::Funnel(Direction::Left)),
    ("fshr", Op::Funnel(Direction::Right)),
    ("memcpy", Op::Builtin(Builtin::Memcpy)),
    ("memmove", Op::Builtin(Builtin::Memmove)),
    ("memset", Op::Builtin(Builtin::Memset)),
    ("load.relative", Op::Builtin(Builtin::LoadRelative)),
    ("lifetime.start", Op::Builtin(Builtin::LifetimeStart)),
    ("lifetime.end", Op::Builtin(Builtin::LifetimeEnd)),
    ("assume", Op::Builtin(Builtin::Assume)),
];

/// The builtins that are calls of C functions, unless they are void.
const LIBRARY: [Builtin; 6] = {
    use Builtin::*;
    [Memcpy, Memmove, Memset, Memcmp, Bcmp, Strlen]
};

const WITH_OVERFLOW: &str = ".with.overflow";

pub(crate) fn library_builtin(name: &str) -> Option<Builtin> {
    LIBRARY.into_iter().find(|builtin| <&str>::from(builtin) == name)
}

/// The C function that an instruction calls.
pub(crate) fn library_name(op: Op, result: Type) -> Option<&'static str> {
    LIBRARY.iter().find(|&&it| Op::Builtin(it) == op && result != Type::Void).map(<&str>::from)
}

/// The parts of the name that an intrinsic is called by, before any mangled types.
pub(super) fn callee(op: Op, release: Release) -> Option<[&'static str; 3]> {
    Some(match op {
        Op::Unary(op) => ["llvm.", op.into(), ""],
        Op::Binary(op) => op.is_intrinsic().then(|| ["llvm.", op.into(), ""])?,
        Op::Float(op) => op.is_intrinsic().then(|| ["llvm.", op.into(), ""])?,
        Op::Vector(op) => vector::callee(op, release)?,
        Op::FixedPoint(op) => ["llvm.", op.into(), ""],
        Op::Utility(op) => ["", op.into(), ""],
        Op::GridIndex(index) => ["llvm.", index.name(), ""],
        Op::Ownership(op) => [ownership::PREFIX, op.into(), ""],
        Op::Overflow(op) => ["llvm.", op.into(), WITH_OVERFLOW],
        _ => ["llvm.", INTRINSICS.iter().find(|entry| entry.1 == op)?.0, ""],
    })
}

/// The operation of an intrinsic, named without `llvm.` and without mangled types.
pub(super) fn intrinsic(stem: &str) -> Option<Op> {
    if let Some(op) = stem.strip_suffix(WITH_OVERFLOW) {
        return op.parse().ok().map(Op::Overflow);
    }
    let binary = || stem.parse().ok().filter(|op: &BinaryOp| op.is_intrinsic()).map(Op::Binary);
    let float = || stem.parse().ok().filter(|op: &FloatOp| op.is_intrinsic()).map(Op::Float);
    let fixed_point = || stem.parse().ok().map(Op::FixedPoint);
    let vector = || vector::intrinsic(stem).map(Op::Vector);
    let listed = || INTRINSICS.iter().find(|entry| entry.0 == stem).map(|entry| entry.1);
    stem.parse()
        .ok()
        .map(Op::Unary)
        .or_else(binary)
        .or_else(float)
        .or_else(listed)
        .or_else(fixed_point)
        .or_else(|| stem.parse().ok().map(Op::GridIndex))
        .or_else(vector)
        .or_else(|| Utility::of_stem(stem).map(Op::Utility))
}

/// The types that an intrinsic's name ends with.
pub(super) fn mangled_types(types: &Types, op: Op, result: Type, operands: &[Type]) -> Vec<Type> {
    let pick =
        |indices: &[usize]| indices.iter().filter_map(|&at| operands.get(at).copied()).collect();
    match op {
        Op::Ownership(op) => {
            let subject = operands.first().map(|&first| op.subject(result, first));
            subject.into_iter().filter(|ty| ty.is_aggregate()).collect()
        }
        Op::Utility(op) => op.mangled_types(result, operands),
        Op::Vector(op) => vector::mangled_types(op, result, operands),
        Op::Float(FloatOp::FromHalfBits) => vec![result],
        Op::Float(FloatOp::ToHalfBits) => pick(&[0]),
        Op::Float(FloatOp::Frexp) => types.members(result).map(|(member, _)| member).collect(),
        Op::Float(op) if op.form() == FloatForm::Power => pick(&[0, 1]),
        Op::Float(op) if !op.form().converts() => pick(&[0]),
        Op::ThreeWay(_) | Op::Float(_) => {
            [result].into_iter().chain(operands.first().copied()).collect()
        }
        Op::Builtin(Builtin::Memcpy | Builtin::Memmove) => pick(&[0, 1, 2]),
        Op::Builtin(Builtin::Memset) => pick(&[0, 2]),
        Op::Builtin(Builtin::LoadRelative) => pick(&[1]),
        Op::Builtin(Builtin::Assume) => pick(&[]),
        _ => pick(&[0]),
    }
}

/// The flag that an intrinsic takes as a last argument of type `i1`.
pub(super) fn flag_argument(op: Op) -> Option<Flags> {
    Some(op.allowed_flags() & (Flags::EDGE_IS_POISON | Flags::VOLATILE)).filter(|it| !it.is_empty())
}

/// Whether a byte may be in a name that has no quotes.
#[inline]
pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'$' | b'-')
}
