//! Legalises addresses, objects and accesses of odd sizes.

use phizz_ir::{BinaryOp, CastOp, Flags, Node, Op, Sign, Type, Value};

use super::{Expander, Expansion};
use crate::layout::width;
use crate::machine::frame::STACK_ALIGNMENT;
use crate::{Indices, Rule, select};

/// The alignment of an address `offset` bytes past one with this alignment.
pub fn alignment_at(alignment: u32, offset: u64) -> u32 {
    1 << (u64::from(alignment) | offset).trailing_zeros()
}

/// Memory that is accessed in parts.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub alignment: u32,
    pub flags: Flags,
}

fn is_legal_access(ty: Type) -> bool {
    matches!(width(ty), 8 | 16 | 32 | 64)
}

/// The byte offset and type of each legal piece of an integer in memory.
fn pieces(ty: Type) -> impl Iterator<Item = (u64, Type)> {
    let pieces = select::pieces(ty.bits().div_ceil(8).into(), 8);
    pieces.map(|(offset, bytes)| (offset as u64, Type::Int(8 * u16::from(bytes))))
}

impl Expander<'_, '_> {
    pub(super) fn pointer_cast(&mut self, cast: CastOp, operand: Value, ty: Type) -> Option<Value> {
        let builder = &mut self.builder;
        (width(builder[operand].ty) != width(ty)).then(|| match cast {
            CastOp::PtrToInt => {
                let address = builder.cast(cast, operand, Type::I64);
                builder.resize(address, ty, Sign::Unsigned)
            }
            _ => {
                let address = builder.resize(operand, Type::I64, Sign::Unsigned);
                builder.cast(cast, address, ty)
            }
        })
    }

    /// An object with room to spare, and the first aligned address in it.
    pub(super) fn over_aligned_object(&mut self, ty: Type, alignment: u32) -> Option<Value> {
        if alignment <= STACK_ALIGNMENT {
            return None;
        }
        let padded = self.types.array(Type::I8, self.types.size(ty) + u64::from(alignment));
        let builder = &mut self.builder;
        let object = builder.instruction(
            Op::Alloca { ty: padded, alignment: STACK_ALIGNMENT },
            Type::Ptr,
            &[],
        );
        let (address, zero) =
            (builder.cast(CastOp::PtrToInt, object, Type::I64), builder.zero(Type::I64));
        let negated = builder.binary(BinaryOp::Sub, zero, address);
        let padding = builder.binary_constant(BinaryOp::And, negated, (alignment - 1).into());
        Some(builder.instruction(Op::ElementPointer(Type::I8), Type::Ptr, &[object, padding]))
    }

    /// One step in bytes for each variable index, then one for all the constants.
    pub(super) fn element_pointer(&mut self, value: Value, element: Type) -> Option<Value> {
        let operands = self.builder[value].operands.clone();
        if element == Type::I8
            && matches!(operands[..], [_, index] if self.builder[index].ty == Type::I64)
        {
            return None;
        }
        let Indices { offset, variable, .. } = Indices::of(&self.builder, self.types, value);
        let step =
            |pointer, (position, stride)| self.step(pointer, operands[position], stride as u64);
        let pointer = variable.into_iter().fold(operands[0], step);
        Some(self.builder.offset(pointer, offset))
    }

    fn step(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        let builder = &mut self.builder;
        let index = builder.resize(index, Type::I64, Sign::Signed);
        let bytes = match stride {
            1 => index,
            _ if stride.is_power_of_two() => {
                builder.binary_constant(BinaryOp::Shl, index, stride.ilog2().into())
            }
            _ => builder.binary_constant(BinaryOp::Mul, index, stride.into()),
        };
        builder.instruction(Op::ElementPointer(Type::I8), Type::Ptr, &[pointer, bytes])
    }

    pub(super) fn load_part(&mut self, ty: Type, place: Place, offset: u64) -> Value {
        let address = self.builder.offset(place.address, offset as i64);
        let op = Op::Load { alignment: alignment_at(place.alignment, offset) };
        self.builder.push(Node::new(op, ty, &[address]).with_flags(place.flags))
    }

    pub(super) fn store_part(&mut self, value: Value, place: Place, offset: u64) {
        let address = self.builder.offset(place.address, offset as i64);
        let op = Op::Store { alignment: alignment_at(place.alignment, offset) };
        self.builder.push(Node::new(op, Type::Void, &[value, address]).with_flags(place.flags));
    }

    pub(super) fn odd_load(&mut self, ty: Type, place: Place) -> Option<Value> {
        if is_legal_access(ty) {
            return None;
        }
        self.context.count(Rule::SplitAccess);
        pieces(ty).fold(None, |below, (offset, piece_type)| {
            let piece = self.load_part(piece_type, place, offset);
            let piece = self.builder.resize(piece, ty, Sign::Unsigned);
            Some(below.map_or(piece, |below| {
                let raised =
                    self.builder.binary_constant(BinaryOp::Shl, piece, (8 * offset).into());
                self.builder.binary(BinaryOp::Or, below, raised)
            }))
        })
    }

    /// The padding bits are stored as zeros.
    pub(super) fn odd_store(&mut self, value: Value, place: Place) -> Expansion {
        let ty = self.builder[value].ty;
        if is_legal_access(ty) {
            return Expansion::Legal;
        }
        self.context.count(Rule::SplitAccess);
        for (offset, piece_type) in pieces(ty) {
            let lowered = match offset {
                0 => value,
                _ => self.builder.binary_constant(BinaryOp::LShr, value, (8 * offset).into()),
            };
            let piece = self.builder.resize(lowered, piece_type, Sign::Unsigned);
            self.store_part(piece, place, offset);
        }
        Expansion::Removed
    }
}
