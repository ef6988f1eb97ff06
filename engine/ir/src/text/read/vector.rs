//! Vector instructions. What LLVM allows but the IR lacks is unsupported by name.

use super::attributes::signature_promises;
use super::body::Body;
use super::call::Site;
use super::{Result, unsupported};
use crate::annotation::Annotations;
use crate::vector::ExplicitOp::{Compare, FloatCompare};
use crate::vector::VectorOp::{self, Explicit};
use crate::{Node, Op, Type, Value};

impl Body<'_, '_> {
    /// Reads the rest of an instruction, if `opcode` is one that the IR has only for vectors.
    pub fn vector_instruction(&mut self, opcode: &str, at: usize) -> Result<Option<Node>> {
        let operands: Vec<Value> = match opcode {
            "extractelement" => self.typed_operands::<2>()?.into(),
            "insertelement" | "shufflevector" => self.typed_operands::<3>()?.into(),
            _ => return self.float_instruction(opcode),
        };
        let (source, last) =
            (self.function[operands[0]].ty, &self.function[operands[operands.len() - 1]]);
        let shuffled = last.ty.with_lane(source.lane());
        let is_first_lane = (last.op, last.ty.lane()) == (Op::Splat(0), Type::I32);
        let (op, ty, operands) = match opcode {
            "extractelement" => (VectorOp::ExtractElement, source.lane(), &operands[..]),
            "insertelement" => (VectorOp::InsertElement, source, &operands[..]),
            _ if source.is_scalable() && is_first_lane => {
                (VectorOp::Broadcast, shuffled, &operands[..1])
            }
            _ => (VectorOp::Shuffle, shuffled, &operands[..]),
        };
        let node = Node::new(Op::Vector(op), ty, operands);
        match op.accepts(&self.module, &self.function, &node) {
            true => Ok(Some(node)),
            false => unsupported(at, opcode),
        }
    }

    /// The instruction for a call of a vector intrinsic, if the IR has it with these arguments.
    pub(super) fn vector_call(&mut self, op: VectorOp, mut site: Site) -> Option<Node> {
        let op = match (op, &site.words[..]) {
            (Explicit(Compare(_)), [word]) => Explicit(Compare(word.parse().ok()?)),
            (Explicit(FloatCompare(_)), [word]) => Explicit(FloatCompare(word.parse().ok()?)),
            (Explicit(Compare(_) | FloatCompare(_)), _) => return None,
            _ => op,
        };
        // Newer releases write an alignment on its pointer, in place of an operand.
        let implied = op.alignment_operand().filter(|_| site.arguments.len() == 3);
        if let Some(position) = implied {
            let bytes = site.signature.parameters[position - 1].attributes.alignment.take();
            let alignment = self.function.integer(Type::I32, bytes.unwrap_or(1).into());
            site.arguments.insert(position, alignment);
        }
        let promises = signature_promises(&site.signature, None);
        let mut annotations = Annotations::from_iter(self.pending.drain(..).chain(promises));
        annotations.renumber(|index| {
            Some(index + u32::from(implied.is_some_and(|it| index >= it as u32)))
        });
        // LLVM 16 has the flag of an `abs` or a count after the mask and the length.
        if matches!(op, Explicit(op) if op.has_edge_operand())
            && matches!(site.arguments[..], [_, _, _, last] if self.function[last].ty == Type::BOOL)
        {
            site.arguments[1..].rotate_right(1);
            annotations.renumber(|index| [0, 2, 3, 1].get(index as usize).copied());
        }
        let node = Node::new(Op::Vector(op), site.signature.result.ty, &site.arguments);
        op.accepts(&self.module, &self.function, &node).then(|| Node { annotations, ..node })
    }
}
