//! Small target-independent intrinsics that belong to no family.
//!
//! Every argument is an operand, also one that must be a constant. The `strum` names are LLVM's.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::annotation::{Promise, Slot};
use crate::{Function, Node, Release, Type, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
pub enum Utility {
    #[strum(serialize = "llvm.stacksave")]
    StackSave,
    /// `saved`
    #[strum(serialize = "llvm.stackrestore")]
    StackRestore,
    /// `pointer, mask`, lane by lane.
    #[strum(serialize = "llvm.ptrmask")]
    PointerMask,
    /// `pointer`, lane by lane. It is spelt as a cast.
    #[strum(serialize = "ptrtoaddr")]
    AddressOf,
    /// `pointer, is_minimum`, and up to two more constants that only say how hard to look.
    #[strum(serialize = "llvm.objectsize")]
    ObjectSize,
    /// `value`
    #[strum(serialize = "llvm.is.constant")]
    IsConstant,
    /// `i8 constant kind`; gives either answer.
    #[strum(serialize = "llvm.allow.ubsan.check")]
    AllowCheck,
    /// Gives either answer.
    #[strum(serialize = "llvm.experimental.widenable.condition")]
    WidenableCondition,
    /// `i64 constant size, pointer`
    #[strum(serialize = "llvm.invariant.start")]
    InvariantStart,
    /// `start, i64 constant size, pointer`
    #[strum(serialize = "llvm.invariant.end")]
    InvariantEnd,
    #[strum(serialize = "llvm.sideeffect")]
    SideEffect,
    /// `left, right`, lane by lane.
    #[strum(serialize = "llvm.clmul")]
    CarrylessProduct,
    /// `destination, value, count, i1 constant is_volatile`
    #[strum(serialize = "llvm.experimental.memset.pattern")]
    FillPattern,
    /// `destination, source, length, i32 constant element size`
    #[strum(serialize = "llvm.memcpy.element.unordered.atomic")]
    CopyElements,
    /// Likewise.
    #[strum(serialize = "llvm.memmove.element.unordered.atomic")]
    MoveElements,
    /// `destination, byte, length, i32 constant element size`
    #[strum(serialize = "llvm.memset.element.unordered.atomic")]
    FillElements,
    /// `list`
    #[strum(serialize = "llvm.va_start")]
    ListStart,
    /// `destination, source`
    #[strum(serialize = "llvm.va_copy")]
    ListCopy,
    /// `list`
    #[strum(serialize = "llvm.va_end")]
    ListEnd,
    /// `list`. It is spelt as an instruction.
    #[strum(serialize = "va_arg")]
    NextArgument,
}

impl Utility {
    /// The intrinsic that is named so without `llvm.` and without mangled types.
    pub(crate) fn of_stem(stem: &str) -> Option<Utility> {
        let has_stem = |it: &&Utility| <&str>::from(*it).strip_prefix("llvm.") == Some(stem);
        Utility::VARIANTS.iter().find(has_stem).copied()
    }

    pub(crate) fn first_release(self) -> Release {
        match self {
            // With typed pointers, these have a type that no other pointer has.
            Utility::InvariantStart | Utility::InvariantEnd => Release(15),
            Utility::AllowCheck => Release(19),
            Utility::FillPattern => Release(20),
            Utility::AddressOf | Utility::CarrylessProduct => Release(22),
            _ => Release::OLDEST,
        }
    }

    /// Whether it does nothing but give its value.
    pub fn is_pure(self) -> bool {
        use Utility::*;
        matches!(self, PointerMask | AddressOf | ObjectSize | IsConstant | CarrylessProduct)
    }

    /// The types that its name ends with.
    pub(crate) fn mangled_types(self, result: Type, operands: &[Type]) -> Vec<Type> {
        use Utility::*;
        let pick = |indices: &[usize]| {
            Vec::from_iter(indices.iter().filter_map(|&at| operands.get(at).copied()))
        };
        // In older releases these had no other pointer, and later ones take the old names.
        let unless_plain = |ty: Type| Vec::from_iter((ty != Type::Ptr).then_some(ty));
        match self {
            StackSave => unless_plain(result),
            StackRestore | ListStart | ListCopy | ListEnd => {
                pick(&[0]).into_iter().flat_map(unless_plain).collect()
            }
            AllowCheck | WidenableCondition | SideEffect | AddressOf | NextArgument => Vec::new(),
            ObjectSize => [vec![result], pick(&[0])].concat(),
            IsConstant | CarrylessProduct => pick(&[0]),
            PointerMask => pick(&[0, 1]),
            InvariantStart => pick(&[1]),
            InvariantEnd => pick(&[2]),
            FillPattern | CopyElements | MoveElements => pick(&[0, 1, 2]),
            FillElements => pick(&[0, 2]),
        }
    }

    pub(crate) fn accepts(self, types: &Types, function: &Function, node: &Node) -> bool {
        use Type::{Int, Void};
        use Utility::*;
        let operands = Vec::from_iter(node.operands.iter().map(|&it| function[it].ty));
        let constant = |index: usize| function.constant_bits(node.operands[index]);
        let is_constant = |index: usize, ty| operands[index] == ty && constant(index).is_some();
        let is_address_of = |integer: Type, pointer: Type| {
            pointer.lane().is_pointer()
                && integer == pointer.with_lane(Int(types.bits(pointer.lane()) as u16))
        };
        let has_whole_elements = |pointers: u32| {
            let size = constant(3).filter(|size| size.is_power_of_two() && operands[3] == Int(32));
            size.is_some_and(|size| {
                let is_aligned = |index| {
                    node.annotations.promises().any(|it| {
                        matches!(it, (slot, &Promise::Aligned(bytes))
                            if slot == Slot::Parameter(index) && u128::from(bytes) >= size)
                    })
                };
                (0..pointers)
                    .all(|index| operands[index as usize].is_pointer() && is_aligned(index))
                    && constant(2).is_none_or(|length| length % size == 0)
            })
        };
        match (self, &operands[..], node.ty) {
            (StackSave, [], saved) | (StackRestore, &[saved], Void) => saved.is_pointer(),
            (PointerMask, &[pointer, mask], ty) => ty == pointer && is_address_of(mask, pointer),
            (AddressOf, &[pointer], ty) => is_address_of(ty, pointer),
            (ObjectSize, [pointer, flags @ ..], Int(..=128)) if (1..=3).contains(&flags.len()) => {
                pointer.is_pointer() && (1..=flags.len()).all(|it| is_constant(it, Type::BOOL))
            }
            (IsConstant, [_], Type::BOOL) | (WidenableCondition, [], Type::BOOL) => true,
            (SideEffect, [], Void) => true,
            (AllowCheck, [_], Type::BOOL) => is_constant(0, Type::I8),
            (InvariantStart, [_, pointer], Type::Ptr) => {
                is_constant(0, Type::I64) && pointer.is_pointer()
            }
            (InvariantEnd, [Type::Ptr, _, pointer], Void) => {
                is_constant(1, Type::I64) && pointer.is_pointer()
            }
            (CarrylessProduct, &[left, right], ty) => {
                ty.lane().is_int() && left == ty && right == ty
            }
            (FillPattern, &[pointer, value, Int(_), _], Void) => {
                let is_plain = !value.is_aggregate() && !value.is_scalable() && value != Type::Ref;
                pointer.is_pointer() && is_plain && is_constant(3, Type::BOOL)
            }
            (CopyElements | MoveElements, [_, _, Int(_), _], Void) => has_whole_elements(2),
            (FillElements, [_, Int(8), Int(_), _], Void) => has_whole_elements(1),
            (ListStart, [Type::Ptr], Void) => function.signature.variadic_from.is_some(),
            (ListEnd, [Type::Ptr], Void) | (ListCopy, [Type::Ptr, Type::Ptr], Void) => true,
            (NextArgument, [Type::Ptr], ty) => ty != Void && types.is_trivial(ty),
            _ => false,
        }
    }
}
