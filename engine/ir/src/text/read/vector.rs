//! Vector instructions and constants. What LLVM allows but the IR lacks is unsupported by name.

use super::body::Body;
use super::constant::{Form, Literal};
use super::{Parser, Result, error, unsupported};
use crate::vector::VectorOp;
use crate::{Node, Op, Type};

impl Parser<'_> {
    /// `splat (LANE)`, or the shuffle of an insertion that older releases write for it.
    pub(super) fn splat(&mut self, ty: Type) -> Result<Op> {
        let first = self.cursor.take();
        self.cursor.expect(b'(')?;
        let lane = if first.text == "splat" { self.leaf_of(ty.lane())? } else { self.shuffle(ty)? };
        let constant = match lane {
            Some(Op::Constant(bits)) => Op::Splat(bits),
            Some(lane @ (Op::Undef | Op::Poison)) => lane,
            _ => return unsupported(first.start, "vector constant"),
        };
        self.cursor.expect(b')').map(|()| constant)
    }

    /// `<LANE, ...>`
    pub(super) fn lane_literals(&mut self, ty: Type) -> Result<Form> {
        let (open, mut lanes) = (self.cursor.take(), Vec::new());
        while self.cursor.more(lanes.len(), b'>')? {
            let Some(lane) = self.leaf_of(ty.lane())? else {
                return unsupported(open.start, "vector constant");
            };
            lanes.push(Literal { ty: ty.lane(), form: Form::Leaf(lane) });
        }
        if Some(lanes.len()) != ty.fixed_lanes() {
            let message = format!("this has the wrong number of lanes for {}", self.describe(ty));
            return error(open.start, message);
        }
        Ok(Form::Members(lanes))
    }

    /// The lane that a constant `shufflevector` repeats.
    fn shuffle(&mut self, ty: Type) -> Result<Option<Op>> {
        self.value_type()?;
        let at = self.cursor.token.start;
        if !self.cursor.eat_word("insertelement") {
            return unsupported(at, "shufflevector");
        }
        self.cursor.expect(b'(')?;
        self.typed_literal()?;
        self.cursor.expect(b',')?;
        let lane = self.leaf_of(ty.lane())?;
        self.cursor.expect(b',')?;
        let index = self.typed_literal()?.leaf();
        self.cursor.expect(b')')?;
        self.cursor.expect(b',')?;
        self.typed_literal()?;
        self.cursor.expect(b',')?;
        let broadcasts = self.broadcast_mask(ty);
        Ok(lane.filter(|_| index == Some(Op::Constant(0)) && broadcasts))
    }

    /// Takes a shuffle's mask, if it puts the first lane in every lane of `ty`. The mask's own type
    /// may be too large for the IR.
    fn broadcast_mask(&mut self, ty: Type) -> bool {
        let count = ty.as_vector().map_or(0, |shape| shape.count).to_string();
        let words = ["<", "vscale", "x", &count, "x", "i32", ">", "zeroinitializer"];
        words.iter().all(|word| self.cursor.take().text == *word)
    }

    fn leaf_of(&mut self, ty: Type) -> Result<Option<Op>> {
        let (at, literal) = (self.cursor.token.start, self.typed_literal()?);
        if literal.ty != ty {
            return error(at, format!("expected a lane of type {}", self.describe(ty)));
        }
        Ok(literal.leaf())
    }
}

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
            _ => return self.float_instruction(opcode, at),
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
