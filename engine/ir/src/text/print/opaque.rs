//! Prints opaque instructions, and notes the declarations that they need.

use super::Printer;
use super::instruction::Body;
use crate::Node;
use crate::annotation::Slot;
use crate::opaque::{CalleeKind, Expected, OpaqueCallee};

impl Printer<'_> {
    pub(super) fn opaque(&mut self, body: &Body, node: &Node) {
        let Some(callee) = node.opaque_callee() else { return self.plain("call", body, node) };
        let parameters = self.aside(|printer| printer.parameter_types(body, node, callee));
        self.before(&node.annotations, Slot::Tail);
        self.opcode("call", node);
        self.before(&node.annotations, Slot::Convention);
        self.before(&node.annotations, Slot::Result);
        self.ty(node.ty);
        self.text(" ");
        if callee.declared.is_some() {
            put!(self, "({parameters}) ");
        }
        self.text_with_gaps(body, node, Slot::Callee);
        self.after(" ", &node.annotations, Slot::Function);
        if let CalleeKind::Intrinsic { name, .. } = &callee.kind {
            let declaration = self.aside(|printer| {
                printer.ty(node.ty);
                put!(printer, " {}({parameters})", super::symbol(name));
            });
            self.declarations.insert(declaration);
        }
    }

    fn parameter_types(&mut self, body: &Body, node: &Node, callee: &OpaqueCallee) {
        let (mut operands, count) = (node.operands.iter(), callee.declared.unwrap_or(usize::MAX));
        self.list(callee.arguments.iter().take(count), |printer, expected| match expected {
            Expected::Metadata => printer.text("metadata"),
            _ => operands.next().into_iter().for_each(|&operand| printer.type_of(body, operand)),
        });
        match callee.declared {
            Some(0) => self.text("..."),
            Some(_) => self.text(", ..."),
            None => {}
        }
    }
}
