//! Atomic accesses and fences. A run has one thread, so an ordering changes no result.
//!
//! The `strum` names are LLVM's spellings. A `syncscope` is an annotation.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::float::FloatOp;
use crate::{AggregateData, Release, Type, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    pub op: AtomicOp,
    pub order: MemoryOrder,
    /// 1 for a fence.
    pub alignment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
pub enum AtomicOp {
    /// `address`
    #[strum(serialize = "load atomic")]
    Load,
    /// `value, address`
    #[strum(serialize = "store atomic")]
    Store,
    /// `address, value`; gives what memory held.
    #[strum(serialize = "atomicrmw")]
    Update(Update),
    /// `address, expected, value`; gives what memory held, and whether that was replaced.
    #[strum(serialize = "cmpxchg")]
    CompareExchange { on_failure: MemoryOrder, is_weak: bool },
    #[strum(serialize = "fence")]
    Fence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum MemoryOrder {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl MemoryOrder {
    /// Whether it orders other accesses.
    pub fn synchronises(self) -> bool {
        !matches!(self, MemoryOrder::Unordered | MemoryOrder::Monotonic)
    }
}

/// The operations of `atomicrmw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum Update {
    Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin,
    #[strum(serialize = "uinc_wrap")] UIncWrap,
    #[strum(serialize = "udec_wrap")] UDecWrap,
    #[strum(serialize = "usub_cond")] USubCond,
    #[strum(serialize = "usub_sat")] USubSat,
    FAdd, FSub, FMax, FMin, FMaximum, FMinimum,
}

impl Update {
    /// The operation that it carries out, if that is on floats.
    pub fn on_floats(self) -> Option<FloatOp> {
        Some(match self {
            Update::FAdd => FloatOp::FAdd,
            Update::FSub => FloatOp::FSub,
            Update::FMax => FloatOp::MaxNum,
            Update::FMin => FloatOp::MinNum,
            Update::FMaximum => FloatOp::Maximum,
            Update::FMinimum => FloatOp::Minimum,
            _ => return None,
        })
    }

    pub(crate) fn first_release(self) -> Release {
        match self {
            Update::FMax | Update::FMin => Release(15),
            Update::UIncWrap | Update::UDecWrap => Release(16),
            Update::USubCond | Update::USubSat => Release(20),
            Update::FMaximum | Update::FMinimum => Release(21),
            _ => Release::OLDEST,
        }
    }
}

impl AtomicOp {
    pub fn takes(self, order: MemoryOrder) -> bool {
        use MemoryOrder::*;
        match self {
            AtomicOp::Load => !matches!(order, Release | AcqRel),
            AtomicOp::Store => !matches!(order, Acquire | AcqRel),
            AtomicOp::Update(_) => order != Unordered,
            AtomicOp::CompareExchange { on_failure, .. } => {
                order != Unordered && !matches!(on_failure, Unordered | Release | AcqRel)
            }
            AtomicOp::Fence => order.synchronises(),
        }
    }

    /// Whether it can access a value of this type.
    pub fn accesses(self, types: &Types, ty: Type) -> bool {
        let is_of_kind = match self {
            _ if ty.is_scalable() => false,
            AtomicOp::Load | AtomicOp::Store => ty.lane().is_number() || ty.lane().is_pointer(),
            AtomicOp::Update(Update::Xchg) => ty.is_number() || ty.is_pointer(),
            AtomicOp::Update(op) if op.on_floats().is_some() => ty.lane().is_float(),
            AtomicOp::Update(_) => ty.is_int(),
            AtomicOp::CompareExchange { .. } => ty.is_int() || ty.is_pointer(),
            AtomicOp::Fence => false,
        };
        is_of_kind && types.fixed_bits(ty) >= 8 && types.fixed_bits(ty).is_power_of_two()
    }

    /// The position of its address among its operands.
    pub fn address_operand(self) -> usize {
        usize::from(self == AtomicOp::Store)
    }

    pub fn computes_floats(self) -> bool {
        matches!(self, AtomicOp::Update(op) if op.on_floats().is_some())
    }

    pub(crate) fn has_right_types(self, types: &Types, result: Type, operands: &[Type]) -> bool {
        let (address, accessed, is_right) = match (self, operands) {
            (AtomicOp::Fence, []) => return result == Type::Void,
            (AtomicOp::Load, &[address]) => (address, result, true),
            (AtomicOp::Store, &[value, address]) => (address, value, result == Type::Void),
            (AtomicOp::Update(_), &[address, value]) => (address, value, result == value),
            (AtomicOp::CompareExchange { .. }, &[address, expected, value]) => {
                let is_pair = matches!(types.aggregate(result),
                    Some(AggregateData::Struct { fields, packed: false })
                        if fields[..] == [value, Type::BOOL]);
                (address, value, is_pair && expected == value)
            }
            _ => return false,
        };
        is_right && address.is_pointer() && self.accesses(types, accessed)
    }
}
