//! Prints declarations, the types of functions, and calls through pointers.

use std::collections::BTreeMap;

use super::Printer;
use super::instruction::Body;
use crate::annotation::{Annotations, Slot};
use crate::{AddressSpace, GlobalData, Node, Op, Parameter, Signature, text};

impl Printer<'_> {
    /// The lines for the declared functions, and then for the operations that are spelt as calls.
    /// Modules that were linked may each declare a function of a library.
    pub(super) fn all_declarations(&mut self) -> String {
        let mut lines = BTreeMap::new();
        for global in self.module.globals.values().filter(|it| it.declared_signature().is_some()) {
            let line = || self.aside(|printer| printer.declaration(global));
            lines.entry(format!(" {}(", text::symbol(&global.name))).or_insert_with(line);
        }
        let is_hidden = |line: &str| {
            let name = line.find(" @").and_then(|at| line[at..].split_inclusive('(').next());
            name.is_some_and(|name| lines.contains_key(name))
        };
        let others = self.declarations.iter().filter(|line| !is_hidden(line));
        lines.values().chain(others).map(|line| format!("declare {line}\n")).collect()
    }

    pub(super) fn declaration(&mut self, global: &GlobalData) {
        let signature = global.declared_signature().expect("it is a declared function");
        let (signature, annotations) =
            (self.module.types.signature(signature), &global.annotations);
        self.linkage(global.linkage, annotations);
        self.before(annotations, Slot::Convention);
        self.result(&signature.result, annotations);
        self.symbol(&global.name);
        self.parameter_list(signature, Some(annotations));
        self.after(" ", annotations, Slot::Address);
        self.after(" ", annotations, Slot::Function);
        self.after(" ", annotations, Slot::Placement);
    }

    /// With annotations, each has its attributes too.
    fn parameter_list(&mut self, signature: &Signature, annotations: Option<&Annotations>) {
        self.text("(");
        self.list((0..).zip(signature.fixed()), |printer, (index, parameter)| {
            match parameter.attributes.byval.or(parameter.attributes.sret) {
                Some(pointee) => printer.pointer_to(pointee, parameter.ty.address_space()),
                None => printer.ty(parameter.ty),
            }
            if let Some(annotations) = annotations {
                printer.text(" ");
                printer.attributes(&parameter.attributes);
                printer.before(annotations, Slot::Parameter(index));
                printer.out.pop();
            }
        });
        self.end_parameters(signature);
    }

    pub(super) fn end_parameters(&mut self, signature: &Signature) {
        self.text(match signature.variadic_from {
            None => ")",
            Some(0) => "...)",
            Some(_) => ", ...)",
        });
    }

    /// What a call of a variadic function states after the type of its result.
    pub(super) fn variadic_type(&mut self, signature: &Signature) {
        if signature.variadic_from.is_some() {
            self.parameter_list(signature, None);
            self.text(" ");
        }
    }

    /// The type of a function's address.
    pub(super) fn function_pointer(&mut self, signature: &Signature) {
        if !self.release.has_typed_pointers() {
            return self.pointer_to(crate::Type::I8, AddressSpace::default());
        }
        self.ty(signature.result.ty);
        self.text(" ");
        self.parameter_list(signature, None);
        self.text("*");
    }

    /// Whether a call's callee has another type than the call needs.
    fn needs_cast(&self, body: &Body, node: &Node, signature: &Signature) -> bool {
        let heading = || self.module.heading(body.function.named_callee(node)?);
        self.release.has_typed_pointers() && heading().is_none_or(|it| !signature.suits(it.0))
    }

    /// Prints the line that a call needs before it, if it needs one.
    pub(super) fn cast_callee(&mut self, body: &Body, node: &Node) {
        let Op::CallPointer(signature) = node.op else { return };
        let signature = self.module.types.signature(signature);
        if self.needs_cast(body, node, signature) {
            self.cast_callees += 1;
            let number = self.cast_callees;
            put!(self, "  %phizz.callee.{number} = bitcast ");
            self.typed_operands(body, &node.operands[node.operands.len() - 1..]);
            self.text(" to ");
            self.function_pointer(signature);
            self.text("\n");
        }
    }

    pub(super) fn pointer_call(&mut self, body: &Body, node: &Node, signature: &Signature) {
        let Some((&callee, arguments)) = node.operands.split_last() else { return };
        self.before(&node.annotations, Slot::Tail);
        self.opcode("call", node);
        self.before(&node.annotations, Slot::Convention);
        self.result(&Parameter { ty: node.ty, ..signature.result }, &node.annotations);
        self.variadic_type(signature);
        let named = body.function.named_callee(node).and_then(|it| self.module.globals.get(it));
        match named.filter(|global| global.function.is_some()) {
            _ if self.needs_cast(body, node, signature) => {
                self.last_number("%phizz.callee.", self.cast_callees)
            }
            Some(global) => self.symbol(&global.name),
            None => self.operand(body, callee),
        }
        self.text("(");
        let arguments = (0..).zip(arguments.iter().zip(&signature.parameters));
        self.list(arguments, |printer, (index, (&operand, parameter))| {
            printer.argument(body, parameter, operand, (&node.annotations, index))
        });
        self.text(")");
        self.after(" ", &node.annotations, Slot::Function);
    }
}
