//! Instructions on floats.

use super::body::Body;
use super::{Result, error};
use crate::float::FloatOp;
use crate::{Node, Op, Type};

impl Body<'_, '_> {
    /// Reads the rest of an instruction, if `opcode` is one on floats.
    pub fn float_instruction(&mut self, opcode: &str, at: usize) -> Result<Option<Node>> {
        let op = opcode.parse().ok().filter(|op: &FloatOp| !op.is_intrinsic());
        if op.is_none() && opcode != "fcmp" {
            return Ok(None);
        }
        self.fast_math_flags()?;
        let Some(op) = op else {
            let Ok(predicate) = self.cursor.take().text.parse() else {
                return error(at, "expected a predicate, such as `oeq`");
            };
            let operands = self.alike_operands()?;
            let ty = self.function[operands[0]].ty.with_lane(Type::BOOL);
            return Ok(Some(Node::new(Op::FloatCompare(predicate), ty, &operands)));
        };
        let operands = match op.form().operand_count() {
            1 => vec![self.typed_operand()?],
            _ => self.alike_operands()?.into(),
        };
        let ty = match op.form().converts() {
            true => self.cursor.expect_word("to").and_then(|()| self.value_type())?,
            false => self.function[operands[0]].ty,
        };
        Ok(Some(Node::new(Op::Float(op), ty, &operands)))
    }
}
