//! Prints `invoke`, `landingpad` and a function's personality.

use rustc_hash::FxHashSet;

use super::Printer;
use super::instruction::Body;
use crate::annotation::Slot;
use crate::{Function, Node, Type, Value};

impl Printer<'_> {
    /// Turns the call that has been printed from the offset `start` on into an `invoke`.
    pub(super) fn make_invoke(&mut self, body: &Body, start: usize, terminator: Value) {
        if self.out[start..].starts_with("call ") {
            self.out.replace_range(start..start + "call".len(), "invoke");
        }
        self.text(" ");
        self.edges_of_invoke(body, &body.function[terminator]);
        self.after(", ", &body.function[terminator].annotations, Slot::Metadata);
    }

    pub(super) fn edges_of_invoke(&mut self, body: &Body, terminator: &Node) {
        for (word, &block) in ["to ", " unwind "].into_iter().zip(&terminator.blocks) {
            self.text(word);
            self.label(body, block);
        }
    }

    pub(super) fn landing_pad(&mut self, body: &Body, node: &Node, is_cleanup: bool) {
        self.opcode("landingpad", node);
        self.ty(node.ty);
        self.text(if is_cleanup { " cleanup" } else { "" });
        for &clause in &node.operands {
            self.text(if body.type_of(clause) == Type::Ptr { " catch " } else { " filter " });
            self.typed_operands(body, &[clause]);
        }
    }

    /// With typed pointers, a personality that the module defines would need its type, and is null.
    pub(super) fn personality(&mut self, function: &Function) {
        let Some(name) = function.personality().map(|it| it.text()) else { return };
        let module = self.module;
        let names = self.symbol_names.get_or_insert_with(|| {
            let globals = module.globals.values().map(|it| &*it.name);
            FxHashSet::from_iter(module.functions.values().map(|it| &*it.name).chain(globals))
        });
        let (is_taken, is_typed) = (names.contains(name), self.release.has_typed_pointers());
        self.text(if is_typed { " personality i32 (...)* " } else { " personality ptr " });
        if name.is_empty() || is_taken && is_typed {
            return self.text("null");
        }
        self.symbol(name);
        if !is_taken {
            self.declarations.insert(format!("i32 {}(...)", super::symbol(name)));
        }
    }
}
