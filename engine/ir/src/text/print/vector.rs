//! Prints the instructions that only vectors have.

use super::Printer;
use super::instruction::Body;
use crate::vector::VectorOp;
use crate::{Node, Type};

impl Printer<'_> {
    pub(super) fn vector_instruction(&mut self, op: VectorOp, body: &Body, node: &Node) {
        match op {
            VectorOp::ExtractElement => self.plain("extractelement", body, node),
            VectorOp::InsertElement => self.plain("insertelement", body, node),
            VectorOp::Shuffle => self.plain("shufflevector", body, node),
            VectorOp::Broadcast => {
                self.plain("shufflevector", body, node);
                self.text(", ");
                self.type_of(body, node.operands[0]);
                self.text(" poison, ");
                self.ty(node.ty.with_lane(Type::I32));
                self.text(" zeroinitializer");
            }
            _ => self.intrinsic(body, node),
        }
    }
}
