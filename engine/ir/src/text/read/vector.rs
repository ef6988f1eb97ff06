//! Vector instructions. What LLVM allows but the IR lacks is unsupported by name.

use super::body::Body;
use super::{Result, unsupported};
use crate::vector::VectorOp;
use crate::{Node, Op, Type};

impl Body<'_, '_> {
    /// Reads the rest of an instruction, if `opcode` is one that the IR has only for vectors.
    pub fn vector_instruction(&mut self, opcode: &str, at: usize) -> Result<Option<Node>> {
        let (op, operands) = match opcode {
            "extractelement" => (VectorOp::ExtractElement, self.typed_operands::<2>()?.into()),
            "insertelement" => (VectorOp::InsertElement, self.typed_operands::<3>()?.into()),
            "shufflevector" => {
                let [first, second] = self.typed_operands()?;
                let ty = self.function[first].ty;
                self.cursor.expect(b',')?;
                if ty.is_fixed_vector() {
                    (VectorOp::Shuffle, vec![first, second, self.typed_operand()?])
                } else if self.broadcast_mask(ty) {
                    (VectorOp::Broadcast, vec![first])
                } else {
                    return unsupported(at, opcode);
                }
            }
            _ => return self.float_instruction(opcode),
        };
        let source = self.function[operands[0]].ty;
        let ty = match op {
            VectorOp::ExtractElement => source.lane(),
            VectorOp::Shuffle => self.function[operands[2]].ty.with_lane(source.lane()),
            _ => source,
        };
        let node = Node::new(Op::Vector(op), ty, &operands);
        if op.accepts(&self.function, &node) { Ok(Some(node)) } else { unsupported(at, opcode) }
    }

    /// Completes a call of a vector intrinsic. `alignment` is that of its pointer argument, which
    /// newer releases write in place of an operand.
    pub fn vector_call(&mut self, op: VectorOp, node: &mut Node, alignment: Option<u32>) -> bool {
        if matches!(op, VectorOp::MaskedLoad | VectorOp::MaskedStore) && node.operands.len() == 3 {
            let alignment = self.function.integer(Type::I32, alignment.unwrap_or(1).into());
            node.operands.insert(if op == VectorOp::MaskedLoad { 1 } else { 2 }, alignment);
        }
        op.accepts(&self.function, node)
    }
}
