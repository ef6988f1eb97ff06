//! Prints atomic instructions and fences.

use super::Printer;
use super::instruction::Body;
use crate::Node;
use crate::annotation::Slot;
use crate::atomic::{Atomic, AtomicOp};

impl Printer<'_> {
    pub(super) fn atomic(&mut self, atomic: Atomic, body: &Body, node: &Node) {
        let is_weak = matches!(atomic.op, AtomicOp::CompareExchange { is_weak: true, .. });
        self.opcode(if is_weak { "cmpxchg weak" } else { atomic.op.into() }, node);
        match atomic.op {
            AtomicOp::Load => {
                self.ty(node.ty);
                self.text(", ");
            }
            AtomicOp::Update(update) => put!(self, "{} ", <&str>::from(update)),
            _ => {}
        }
        self.typed_operands(body, &node.operands);
        self.text(if node.operands.is_empty() { "" } else { " " });
        self.before(&node.annotations, Slot::Scope);
        self.text(atomic.order.into());
        if let AtomicOp::CompareExchange { on_failure, .. } = atomic.op {
            put!(self, " {}", <&str>::from(on_failure));
        }
        if atomic.op != AtomicOp::Fence {
            self.last_number(", align ", atomic.alignment);
        }
    }
}
