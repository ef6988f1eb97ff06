//! Instructions on floats, and the calls that stand for them.

use super::body::Body;
use super::lexer::Kind;
use super::{Result, error, unsupported};
use crate::annotation::{Annotation, Meaning, Slot};
use crate::float::FloatOp;
use crate::text::spelling::float;
use crate::{Flags, Node, Op, Type, Value};

impl<'a> Body<'_, 'a> {
    /// Reads the rest of an instruction, if `opcode` is one on floats.
    pub fn float_instruction(&mut self, opcode: &str) -> Result<Option<Node>> {
        let op = opcode.parse().ok().filter(|op: &FloatOp| !op.is_intrinsic());
        if op.is_none() && opcode != "fcmp" {
            return Ok(None);
        }
        let flags = self.flags();
        let Some(op) = op else {
            let predicate = self.predicate("`oeq` or `ult`")?;
            let operands = self.alike_operands()?;
            let ty = self.function[operands[0]].ty.with_lane(Type::BOOL);
            return Ok(Some(
                Node::new(Op::FloatCompare(predicate), ty, &operands).with_flags(flags),
            ));
        };
        let operands = match op.form().operand_count() {
            1 => vec![self.typed_operand()?],
            _ => self.alike_operands()?.into(),
        };
        let ty = match op.form().converts() {
            true => self.cursor.expect_word("to").and_then(|()| self.value_type())?,
            false => self.function[operands[0]].ty,
        };
        Ok(Some(Node::new(Op::Float(op), ty, &operands).with_flags(flags)))
    }

    /// Reads `metadata !"WORD"`, if it is next.
    pub fn metadata_word(&mut self) -> Result<Option<&'a str>> {
        if !self.cursor.eat_word("metadata") {
            return Ok(None);
        } else if (self.cursor.token.kind, self.cursor.token.quoted) != (Kind::Metadata, true) {
            return unsupported(self.cursor.token.start, "metadata");
        }
        Ok(Some(self.cursor.take().text))
    }

    /// The operation of a constrained intrinsic, given the end of its name and its metadata.
    pub fn constrained(
        &mut self,
        name: &str,
        words: &[&str],
        ty: Type,
        operands: &[Value],
    ) -> Result<Node> {
        let (op, rounding, exceptions) = match (name, words) {
            ("fcmp" | "fcmps", &[predicate, exceptions]) => {
                (predicate.parse().ok().map(Op::FloatCompare), None, exceptions)
            }
            (_, &[rounding, exceptions]) => {
                (name.parse().ok().map(Op::Float), Some(rounding), exceptions)
            }
            (_, &[exceptions]) => (name.parse().ok().map(Op::Float), None, exceptions),
            _ => (None, None, ""),
        };
        let node = op.map(|op| Node::new(op, ty, operands).with_flags(Flags::CONSTRAINED));
        let is_whole = |node: &Node| {
            float::is_constrained(&self.function, node)
                && float::takes_rounding(node.op) == Some(rounding.is_some())
        };
        let Some(node) = node.filter(is_whole) else {
            return unsupported(self.at, format!("llvm.{}{name}", float::CONSTRAINED));
        };
        if !matches!(rounding, None | Some("round.dynamic" | "round.tonearest")) {
            return unsupported(self.at, "constrained operation that does not round to nearest");
        } else if !matches!(exceptions, "fpexcept.ignore" | "fpexcept.maytrap" | "fpexcept.strict")
        {
            return error(self.at, "the last argument must be such as `!\"fpexcept.strict\"`");
        }
        let signalling = (name == "fcmps").then_some("s");
        let kept = [
            (Slot::Variant, signalling),
            (Slot::Rounding, rounding),
            (Slot::Exceptions, Some(exceptions)),
        ];
        let annotation =
            |(slot, text): (_, Option<_>)| Some(Annotation::new(slot, Meaning::Hint, text?));
        self.pending.extend(kept.into_iter().filter_map(annotation));
        Ok(node)
    }

    /// The operation of a C function on floats, if the call has the types that C gives it.
    pub fn library_operation(&self, name: &str, ty: Type, operands: &[Value]) -> Option<Node> {
        let node = Node::new(Op::Float(float::library_operation(name)?), ty, operands);
        let has_name = float::library_name(&self.module, &self.function, &node)? == name;
        has_name.then(|| node.with_flags(Flags::LIBRARY))
    }
}
