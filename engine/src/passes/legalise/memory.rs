//! Legalises addresses, objects and accesses of odd sizes.

use phizz_ir::{AggregateData, BinaryOp, CastOp, Node, Op, Sign, Type, Value, sign_extend};

use super::{Expander, Expansion};
use crate::Rule;
use crate::layout::width;
use crate::machine::frame::STACK_ALIGNMENT;

/// The alignment of an address `offset` bytes past one with this alignment.
pub fn alignment_at(alignment: u32, offset: u64) -> u32 {
    1 << (u64::from(alignment) | offset).trailing_zeros()
}

fn is_legal_access(ty: Type) -> bool {
    matches!(width(ty), 8 | 16 | 32 | 64)
}

/// The byte offset and type of each legal piece of an integer in memory.
fn pieces(ty: Type) -> impl Iterator<Item = (u32, Type)> {
    let bytes = ty.bits().div_ceil(8);
    [8, 4, 2, 1]
        .into_iter()
        .filter(move |size| bytes & size != 0)
        .map(move |size| (bytes & !(2 * size - 1), Type::Int(8 * size as u8)))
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
        let (mut pointer, mut offset, mut ty) = (operands[0], 0u64, element);
        for (position, &index) in operands[1..].iter().enumerate() {
            let constant = self
                .builder
                .constant_bits(index)
                .map(|bits| sign_extend(bits, self.builder[index].ty.bits()) as u64);
            match self.types.aggregate(ty).filter(|_| position > 0) {
                Some(AggregateData::Struct { .. }) => {
                    let (field, field_offset) = constant
                        .and_then(|index| self.types.member(ty, index))
                        .expect("a field's index is valid");
                    (ty, offset) = (field, offset.wrapping_add(field_offset));
                    continue;
                }
                Some(&AggregateData::Array { element, .. }) => ty = element,
                None => {}
            }
            let stride = self.types.size(ty);
            match constant {
                Some(constant) => offset = offset.wrapping_add(constant.wrapping_mul(stride)),
                None => pointer = self.step(pointer, index, stride),
            }
        }
        Some(self.builder.offset(pointer, offset as i64))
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

    pub(super) fn odd_load(&mut self, load: Value, alignment: u32) -> Option<Value> {
        let Node { ty, flags, ref operands, .. } = self.builder[load];
        if is_legal_access(ty) {
            return None;
        }
        self.context.count(Rule::SplitAccess);
        let (address, builder) = (operands[0], &mut self.builder);
        pieces(ty).fold(None, |below, (offset, piece_type)| {
            let address = builder.offset(address, offset.into());
            let op = Op::Load { alignment: alignment_at(alignment, offset.into()) };
            let piece = builder.push(Node::new(op, piece_type, &[address]).with_flags(flags));
            let piece = builder.resize(piece, ty, Sign::Unsigned);
            Some(below.map_or(piece, |below| {
                let raised = builder.binary_constant(BinaryOp::Shl, piece, (8 * offset).into());
                builder.binary(BinaryOp::Or, below, raised)
            }))
        })
    }

    /// The padding bits are stored as zeros.
    pub(super) fn odd_store(&mut self, store: Value, alignment: u32) -> Expansion {
        let Node { flags, ref operands, .. } = self.builder[store];
        let (value, address) = (operands[0], operands[1]);
        let builder = &mut self.builder;
        if is_legal_access(builder[value].ty) {
            return Expansion::Legal;
        }
        self.context.count(Rule::SplitAccess);
        for (offset, piece_type) in pieces(builder[value].ty) {
            let lowered = if offset == 0 {
                value
            } else {
                builder.binary_constant(BinaryOp::LShr, value, (8 * offset).into())
            };
            let operands = [
                builder.resize(lowered, piece_type, Sign::Unsigned),
                builder.offset(address, offset.into()),
            ];
            let op = Op::Store { alignment: alignment_at(alignment, offset.into()) };
            builder.push(Node::new(op, Type::Void, &operands).with_flags(flags));
        }
        Expansion::Removed
    }
}
