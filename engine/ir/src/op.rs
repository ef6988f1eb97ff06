//! The operations of the IR and their flags.
//!
//! An intrinsic is an operation like any other; only the text form spells it as a call. The
//! `strum` names are LLVM's spellings.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::atomic::{Atomic, AtomicOp};
use crate::float::{FloatOp, FloatPredicate};
use crate::grid::GridIndex;
use crate::ownership::OwnershipOp;
use crate::vector::VectorOp;
use crate::{FixedPointOp, FunctionId, Global, SignatureId, Type, Types, Utility};

/// What a node computes. Each variant's comment lists its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Op {
    // Values outside any block.
    /// The function's parameter at this index.
    Parameter(u32),
    /// A scalar's bits, zero above its width. The only such pointer is null.
    Constant(u128),
    /// `i128 constant...`: the [limbs](crate::wide) of a number that does not fit a `Constant`.
    Limbs,
    /// `zeroinitializer` of an aggregate type.
    Zero,
    /// A vector with these bits in every lane.
    Splat(u128),
    /// `lane...`: a fixed vector of scalar constants that are not all the same.
    Lanes,
    Undef,
    Poison,
    /// A global's address.
    Global(Global),

    // Instructions.
    /// `value`
    Unary(UnaryOp),
    /// `left, right`
    Binary(BinaryOp),
    /// `left, right`; gives `{ result, i1 }`.
    Overflow(OverflowOp),
    /// `left, right`; gives -1, 0 or 1 in the node's own type.
    ThreeWay(Sign),
    /// `high, low, amount`
    Funnel(Direction),
    /// `left, right, i32 constant scale`: the scale is the number of bits in the fraction.
    FixedPoint(FixedPointOp),
    /// `left, right`, both integers or both pointers.
    Compare(Predicate),
    /// `value`
    Cast(CastOp),
    /// As its [`FloatForm`](crate::float::FloatForm) says.
    Float(FloatOp),
    /// `left, right`
    FloatCompare(FloatPredicate),
    /// `condition, if_true, if_false`
    Select,
    /// `value`
    Freeze,
    /// One operand for each distinct predecessor, in the order of the node's `blocks`.
    Phi,
    /// `aggregate`
    ExtractValue(u32),
    /// `aggregate, member`
    InsertValue(u32),
    Alloca {
        ty: Type,
        alignment: u32,
    },
    /// `count`: so many objects of the type.
    DynamicAlloca {
        ty: Type,
        alignment: u32,
    },
    /// `address`
    Load {
        alignment: u32,
    },
    /// `value, address`
    Store {
        alignment: u32,
    },
    Atomic(Atomic),
    /// `base, index...`: `getelementptr` over this source element type.
    ElementPointer(Type),
    /// `argument...`, passed as the callee's signature says.
    Call(FunctionId),
    /// `argument..., callee`: any other call, such as one of a declared function. The signature has
    /// every argument, and only the attributes that say how each is passed.
    CallPointer(SignatureId),
    Builtin(Builtin),
    Utility(Utility),
    /// `clause...`, all constants: a pointer is caught, and an array is a filter.
    LandingPad {
        is_cleanup: bool,
    },
    /// Gives an `i32`.
    GridIndex(GridIndex),
    Ownership(OwnershipOp),
    Vector(VectorOp),
    /// `argument...`: a call of inline assembly or of an intrinsic that is [known only by its text](crate::opaque).
    Opaque,

    // Terminators. Their successors are the node's `blocks`.
    Jump,
    /// `condition`; blocks `if_true, if_false`.
    Branch,
    /// `selector, case...`; blocks `default, target...`. The cases are distinct constants.
    Switch,
    /// The result, unless it is void.
    Return,
    Unreachable,
    /// Blocks `normal, unwind`. It makes the call before it an `invoke`, and takes the first.
    Invoke,
    /// `exception`
    Resume,
}

impl Op {
    /// False for parameters and constants, which are in no block.
    pub fn is_instruction(self) -> bool {
        !matches!(self, Op::Parameter(_)) && !self.is_constant()
    }

    pub fn is_constant(self) -> bool {
        use Op::*;
        matches!(self, Constant(_) | Limbs | Splat(_) | Lanes | Zero | Undef | Poison | Global(_))
    }

    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Jump | Branch | Switch | Return | Unreachable | Invoke | Resume)
    }

    /// The flags that LLVM accepts on this operation, apart from those of [`Op::float_flags`].
    pub fn allowed_flags(self) -> Flags {
        use BinaryOp::*;
        match self {
            Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => Flags::NSW | Flags::NUW,
            Op::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Op::Binary(Or) => Flags::DISJOINT,
            Op::Cast(CastOp::ZExt) | Op::Float(FloatOp::UIToFP) => Flags::NNEG,
            Op::Compare(_) => Flags::SAMESIGN,
            Op::Unary(UnaryOp::Abs | UnaryOp::Ctlz | UnaryOp::Cttz) => Flags::EDGE_IS_POISON,
            Op::ElementPointer(_) => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            Op::Atomic(atomic) if atomic.op != AtomicOp::Fence => Flags::VOLATILE,
            Op::Load { .. }
            | Op::Store { .. }
            | Op::Builtin(Builtin::Memcpy | Builtin::Memmove | Builtin::Memset) => Flags::VOLATILE,
            _ => Flags::empty(),
        }
    }

    /// The further flags that it may have where its result is of type `ty`.
    pub fn float_flags(self, ty: Type, types: &Types) -> Flags {
        use VectorOp::{Broadcast, ExtractElement, InsertElement, Shuffle};
        let gives_floats = || types.is_of_floats(ty);
        let spellings = Flags::CONSTRAINED | Flags::LIBRARY;
        match self {
            Op::Float(FloatOp::SIToFP | FloatOp::UIToFP) => Flags::CONSTRAINED,
            Op::Float(_) if gives_floats() => Flags::FAST_MATH | spellings,
            Op::Float(_) => spellings,
            Op::FloatCompare(_) => Flags::FAST_MATH | Flags::CONSTRAINED,
            Op::Vector(InsertElement | ExtractElement | Shuffle | Broadcast) => Flags::empty(),
            Op::Select
            | Op::Phi
            | Op::Call(_)
            | Op::CallPointer(_)
            | Op::Vector(_)
            | Op::Opaque
                if gives_floats() =>
            {
                Flags::FAST_MATH
            }
            _ => Flags::empty(),
        }
    }
}

bitflags::bitflags! {
    /// Modifiers of an instruction. Those before `VOLATILE` make the result poison when they do not hold.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const NSW = 1 << 0;
        const NUW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        /// Implies `NUSW`, which is then left unset.
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        /// The `i1` argument of `abs` (for the minimum), `ctlz` and `cttz` (for zero).
        const EDGE_IS_POISON = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const VOLATILE = 1 << 11;
        const NSZ = 1 << 12;
        const ARCP = 1 << 13;
        const CONTRACT = 1 << 14;
        const AFN = 1 << 15;
        const REASSOC = 1 << 16;
        /// It is spelt as an `llvm.experimental.constrained` intrinsic that rounds to nearest.
        const CONSTRAINED = 1 << 17;
        /// It is spelt as a call of C's function.
        const LIBRARY = 1 << 18;
    }
}

impl Flags {
    /// What `fast` stands for.
    pub const FAST_MATH: Flags = (Flags::NNAN.union(Flags::NINF).union(Flags::NSZ))
        .union(Flags::ARCP.union(Flags::CONTRACT).union(Flags::AFN).union(Flags::REASSOC));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum UnaryOp {
    Abs,
    Ctlz,
    Cttz,
    Ctpop,
    Bswap,
    BitReverse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    // Intrinsics.
    SMin,
    SMax,
    UMin,
    UMax,
    #[strum(serialize = "sadd.sat")]
    SAddSat,
    #[strum(serialize = "uadd.sat")]
    UAddSat,
    #[strum(serialize = "ssub.sat")]
    SSubSat,
    #[strum(serialize = "usub.sat")]
    USubSat,
    #[strum(serialize = "sshl.sat")]
    SShlSat,
    #[strum(serialize = "ushl.sat")]
    UShlSat,
}

impl BinaryOp {
    /// Whether LLVM spells it as a call.
    pub fn is_intrinsic(self) -> bool {
        self as u8 >= BinaryOp::SMin as u8
    }

    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | SAddSat | UAddSat)
    }

    pub fn is_division(self) -> bool {
        matches!(self, BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
    }

    /// Whether the right operand is an amount that must be below the width.
    pub fn is_shift(self) -> bool {
        use BinaryOp::*;
        matches!(self, Shl | LShr | AShr | SShlSat | UShlSat)
    }
}

/// The `llvm.*.with.overflow` family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum OverflowOp {
    SAdd,
    UAdd,
    SSub,
    USub,
    SMul,
    UMul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, VariantArray)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, VariantArray)]
pub enum Direction {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

impl Predicate {
    pub fn is_signed(self) -> bool {
        matches!(self, Predicate::Slt | Predicate::Sle | Predicate::Sgt | Predicate::Sge)
    }

    /// The predicate that holds exactly when this one does not.
    pub fn inverse(self) -> Predicate {
        use Predicate::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ult => Uge,
            Ule => Ugt,
            Ugt => Ule,
            Uge => Ult,
            Slt => Sge,
            Sle => Sgt,
            Sgt => Sle,
            Sge => Slt,
        }
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Predicate {
        use Predicate::*;
        match self {
            Eq | Ne => self,
            Ult => Ugt,
            Ule => Uge,
            Ugt => Ult,
            Uge => Ule,
            Slt => Sgt,
            Sle => Sge,
            Sgt => Slt,
            Sge => Sle,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    PtrToInt,
    IntToPtr,
    Bitcast,
    AddrSpaceCast,
}

/// Intrinsics and C functions that touch memory or state a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Builtin {
    /// `destination, source, length`. This and the next two are the intrinsics if they are void, and
    /// C's functions if they give `destination`.
    Memcpy,
    /// `destination, source, length`
    Memmove,
    /// `destination, byte, length`; the byte is an `i8`, or for C's function an `i32`.
    Memset,
    /// `left, right, length`; gives an `i32` of which only the sign is specified.
    Memcmp,
    /// `left, right, length`; gives an `i32` that is specified only as zero or not.
    Bcmp,
    /// `string`; gives an integer as wide as a pointer.
    Strlen,
    /// `table, offset`; gives `table` plus the signed 32-bit entry at that byte offset.
    LoadRelative,
    /// `alloca`
    LifetimeStart,
    /// `alloca`
    LifetimeEnd,
    /// `condition`
    Assume,
    /// `operand...`: does nothing, as `llvm.expect`, `llvm.prefetch` or a debug record. Unless it is
    /// void, it gives its first operand. Its annotations hold its text.
    Hint,
}
