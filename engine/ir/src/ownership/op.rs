//! The operations on references, their names and their types.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Type, Types};

/// Starts the name by which each operation is called.
pub(crate) const PREFIX: &str = "phizz.";

/// The name of the struct that stands for [`Type::Ref`] in the text.
pub(crate) const TYPE_NAME: &str = "phizz.ref";

/// A counted object is an `i64` count, then an `i64` payload at this offset.
pub const PAYLOAD_OFFSET: u64 = 8;

/// Each variant's comment lists its operands. A `value`, and whatever is loaded, is a reference or
/// an aggregate that holds some. An `address` needs no alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum OwnershipOp {
    /// `object`; gives an owned reference to it.
    Make,
    /// `reference`; gives its object's payload.
    Read,
    /// `value`; gives an owned value.
    Copy,
    /// `value`; gives a borrowed value, which must end before `value` does.
    Borrow,
    /// `value`, a borrow.
    EndBorrow,
    /// `value`, which it consumes.
    Destroy,
    /// `address`; gives an owned value, and the memory keeps its own.
    LoadCopy,
    /// `address`; gives a borrowed value.
    LoadBorrow,
    /// `address`; gives an owned value, and empties the memory.
    LoadTake,
    /// `value, address`: destroys what is there, and consumes `value` by storing it.
    Assign,
    /// `poison, address`: destroys a value of the first operand's type, and empties the memory.
    DestroyAt,
}

impl OwnershipOp {
    /// The operation that a function's name stands for. One last part may tell types apart.
    pub(crate) fn named(name: &str) -> Option<OwnershipOp> {
        name.strip_prefix(PREFIX)?.split('.').next()?.parse().ok()
    }

    pub fn is_load(self) -> bool {
        matches!(self, OwnershipOp::LoadCopy | OwnershipOp::LoadBorrow | OwnershipOp::LoadTake)
    }

    /// The type that it works on.
    pub fn subject(self, result: Type, first_operand: Type) -> Type {
        if self.is_load() || self == OwnershipOp::Make { result } else { first_operand }
    }

    pub(crate) fn has_right_types(self, types: &Types, result: Type, operands: &[Type]) -> bool {
        use OwnershipOp::*;
        match (self, operands) {
            (Make, [Type::Ptr]) => result == Type::Ref,
            (Read, [Type::Ref]) => result == Type::I64,
            (Copy | Borrow, &[value]) => result == value && !types.is_trivial(value),
            (LoadCopy | LoadBorrow | LoadTake, [Type::Ptr]) => !types.is_trivial(result),
            (EndBorrow | Destroy, &[value]) | (Assign | DestroyAt, &[value, Type::Ptr]) => {
                result == Type::Void && !types.is_trivial(value)
            }
            _ => false,
        }
    }
}
