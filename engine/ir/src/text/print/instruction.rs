//! Prints instructions other than calls, and operands.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Printer;
use super::names::Names;
use super::release::Pointees;
use crate::annotation::{Promise, Slot};
use crate::text::spelling;
use crate::{Block, Builtin, Flags, Function, Node, Op, Type, Utility, Value};

/// A function that is being printed.
pub(super) struct Body<'a> {
    pub function: &'a Function,
    /// The instructions that are printed as constant operands.
    pub constants: FxHashSet<Value>,
    pub names: Names<'a>,
    pub pointees: Pointees,
    /// How many edges join two blocks, where that may be more than one.
    parallel_edges: FxHashMap<(Block, Block), usize>,
}

impl<'a> Body<'a> {
    pub fn new(function: &'a Function) -> Body<'a> {
        let mut parallel_edges = FxHashMap::default();
        for &from in &function.layout {
            match function.successors(from) {
                [] | [_] => {}
                [first, second] if first != second => {}
                all => {
                    all.iter().for_each(|&to| *parallel_edges.entry((from, to)).or_default() += 1)
                }
            }
        }
        let constants = super::annotations::constants(function);
        Body {
            function,
            names: Names::new(function, |value| constants.contains(&value)),
            constants,
            pointees: Pointees::default(),
            parallel_edges,
        }
    }

    fn node(&self, value: Value) -> Option<&'a Node> {
        (value.index() < self.function.value_capacity()).then(|| &self.function[value])
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.node(value).map_or(Type::Void, |node| node.ty)
    }
}

impl Printer<'_> {
    pub(super) fn instruction(&mut self, body: &Body, value: Value) {
        let node = &body.function[value];
        if body.constants.contains(&value) {
            return self.typed_operands(body, &[value]);
        } else if node.ty != Type::Void && node.op.is_instruction() {
            self.operand(body, value);
            self.text(" = ");
        }
        let start = self.out.len();
        match node.op {
            Op::Parameter(_)
            | Op::Constant(_)
            | Op::Splat(_)
            | Op::Limbs
            | Op::Lanes
            | Op::Zero
            | Op::Undef
            | Op::Poison
            | Op::Global(_) => {
                self.typed_operands(body, &[value]);
            }
            Op::Binary(op) if !op.is_intrinsic() => {
                self.opcode(op.into(), node);
                self.alike_operands(body, node);
            }
            Op::Compare(predicate) => {
                self.opcode("icmp", node);
                self.text(predicate.into());
                self.text(" ");
                self.alike_operands(body, node);
            }
            Op::Cast(cast) => {
                self.plain(cast.into(), body, node);
                self.text(" to ");
                self.type_of(body, value);
            }
            Op::Float(_) | Op::FloatCompare(_)
                if let Some(callee) = self.other_spelling(body, node) =>
            {
                self.declared_call(body, node, callee)
            }
            Op::Float(op) if !op.is_intrinsic() => {
                self.opcode(op.into(), node);
                self.alike_operands(body, node);
                if op.form().converts() {
                    self.text(" to ");
                    self.ty(node.ty);
                }
            }
            Op::FloatCompare(predicate) => {
                self.opcode("fcmp", node);
                put!(self, "{} ", <&str>::from(predicate));
                self.alike_operands(body, node);
            }
            Op::Select => self.plain("select", body, node),
            Op::Freeze => self.plain("freeze", body, node),
            Op::Phi => self.phi(body, value),
            Op::ExtractValue(index) => {
                self.plain("extractvalue", body, node);
                self.last_number(", ", index);
            }
            Op::InsertValue(index) => {
                self.plain("insertvalue", body, node);
                self.last_number(", ", index);
            }
            Op::Alloca { ty, alignment } | Op::DynamicAlloca { ty, alignment } => {
                self.opcode("alloca", node);
                self.ty(ty);
                self.text(if node.operands.is_empty() { "" } else { ", " });
                self.typed_operands(body, &node.operands);
                self.last_number(", align ", alignment);
                self.address_space(", ", node.ty.address_space(), "");
            }
            Op::Load { alignment } => {
                self.with_type("load", node.ty, body, node);
                self.last_number(", align ", alignment);
            }
            Op::Store { alignment } => {
                self.plain("store", body, node);
                self.last_number(", align ", alignment);
            }
            Op::Atomic(atomic) => self.atomic(atomic, body, node),
            Op::Utility(op @ (Utility::AddressOf | Utility::NextArgument)) => {
                self.plain(op.into(), body, node);
                self.text(if op == Utility::AddressOf { " to " } else { ", " });
                self.ty(node.ty);
            }
            Op::LandingPad { is_cleanup } => self.landing_pad(body, node, is_cleanup),
            Op::Invoke => self.edges_of_invoke(body, node),
            Op::Resume => self.plain("resume", body, node),
            Op::ElementPointer(source) => self.with_type("getelementptr", source, body, node),
            Op::Vector(op) => self.vector_instruction(op, body, node),
            Op::Call(callee) => self.call(body, node, callee),
            Op::Opaque => self.opaque(body, node),
            Op::CallPointer(id) => self.pointer_call(body, node, self.module.types.signature(id)),
            Op::Builtin(Builtin::Hint) => self.hint(body, node),
            Op::Unary(_)
            | Op::Float(_)
            | Op::Binary(_)
            | Op::Overflow(_)
            | Op::ThreeWay(_)
            | Op::Funnel(_)
            | Op::FixedPoint(_)
            | Op::GridIndex(_)
            | Op::Builtin(_)
            | Op::Utility(_)
            | Op::Ownership(_) => {
                self.intrinsic(body, node);
            }
            Op::Jump | Op::Branch => {
                self.plain("br", body, node);
                self.text(if node.operands.is_empty() { "" } else { ", " });
                self.list(&node.blocks, |printer, &block| printer.label(body, block));
            }
            Op::Switch => self.switch(body, node),
            Op::Return if node.operands.is_empty() => self.text("ret void"),
            Op::Return => self.plain("ret", body, node),
            Op::Unreachable => self.text("unreachable"),
        }
        if let Some(terminator) = body.function.invoker(value) {
            self.make_invoke(body, start, terminator);
        }
        let takes_range = !node.ty.is_vector() || self.release.vectors_have_ranges();
        for annotation in node.annotations.at(Slot::Metadata) {
            if takes_range || !matches!(annotation.promise(), Some(Promise::Range { .. })) {
                self.annotation(", ", annotation, "");
            }
        }
    }

    /// Prints the opcode and the flags, each followed by a space.
    pub(super) fn opcode(&mut self, opcode: &str, node: &Node) {
        self.text(opcode);
        self.text(" ");
        self.flags(node.flags);
    }

    /// Each is followed by a space.
    #[inline]
    pub(super) fn flags(&mut self, mut flags: Flags) {
        if flags.is_empty() {
            return;
        }
        for (word, named) in spelling::FLAGS {
            if flags.contains(named) {
                self.text(word);
                self.text(" ");
                flags -= named;
            }
        }
    }

    pub(super) fn plain(&mut self, opcode: &str, body: &Body, node: &Node) {
        self.opcode(opcode, node);
        self.typed_operands(body, &node.operands);
    }

    fn with_type(&mut self, opcode: &str, ty: Type, body: &Body, node: &Node) {
        self.opcode(opcode, node);
        self.ty(ty);
        self.text(", ");
        self.typed_operands(body, &node.operands);
    }

    pub(super) fn last_number(&mut self, lead: &str, number: u32) {
        self.text(lead);
        self.number(number);
    }

    pub(super) fn operand(&mut self, body: &Body, value: Value) {
        match body.node(value).map(|node| (node.op, node.ty)) {
            Some((Op::Constant(bits), ty)) => self.scalar(ty, bits),
            Some((Op::Limbs, ty)) => {
                self.wide(ty, body.function.wide_bits(value).unwrap_or_default())
            }
            Some((Op::Lanes, _)) => {
                self.text("<");
                self.typed_operands(body, &body.function[value].operands);
                self.text(">");
            }

            Some((Op::Splat(bits @ 1..), ty)) if let Some(count) = ty.fixed_lanes() => {
                let lane = crate::Constant::Scalar(bits);
                self.text("<");
                self.list(0..count, |printer, _| printer.initialiser(ty.lane(), &lane));
                self.text(">");
            }
            Some((Op::Splat(bits @ 1..), ty)) => self.splat(ty, bits),
            Some((Op::Zero | Op::Splat(_), _)) => self.text("zeroinitializer"),
            Some((Op::Undef, _)) => self.text("undef"),
            Some((Op::Poison, _)) => self.text("poison"),
            Some((Op::Global(global), ty)) => self.global_as(global, ty),
            _ if body.constants.contains(&value) => self.constant_expression(body, value),
            _ => {
                self.text("%");
                body.names.values[value].write(&mut self.out);
            }
        }
    }

    pub(super) fn type_of(&mut self, body: &Body, value: Value) {
        match (body.type_of(value), body.pointees.get(&value)) {
            (ty, Some(&pointee)) if ty.is_pointer() => self.pointer_to(pointee, ty.address_space()),
            (Type::Vector(shape), Some(&pointee)) if shape.lane().is_pointer() => {
                self.vector_type(shape, pointee)
            }
            (ty, _) => self.ty(ty),
        }
    }

    pub(super) fn typed_operands(&mut self, body: &Body, operands: &[Value]) {
        self.list(operands, |printer, &operand| {
            printer.type_of(body, operand);
            printer.text(" ");
            printer.operand(body, operand);
        });
    }

    /// Prints operands that share a type. In invalid code, one that differs shows its own.
    pub(super) fn alike_operands(&mut self, body: &Body, node: &Node) {
        let mut shared = None;
        self.list(&node.operands, |printer, &operand| {
            let ty = body.type_of(operand);
            if shared.replace(ty) != Some(ty) {
                printer.ty(ty);
                printer.text(" ");
            }
            printer.operand(body, operand);
        });
    }

    pub(super) fn label(&mut self, body: &Body, block: Block) {
        self.text("label %");
        body.names.blocks[block].write(&mut self.out);
    }

    /// LLVM wants an entry for each edge.
    fn phi(&mut self, body: &Body, phi: Value) {
        let (node, block) = (&body.function[phi], body.function.block_of(phi));
        self.opcode("phi", node);
        self.ty(node.ty);
        self.text(" ");
        let entries = node.incoming().flat_map(|(from, value)| {
            let edges = block.and_then(|to| body.parallel_edges.get(&(from, to)));
            std::iter::repeat_n((from, value), edges.copied().unwrap_or(1))
        });
        self.list(entries, |printer, (from, value)| {
            printer.text("[ ");
            printer.operand(body, value);
            printer.text(", %");
            body.names.blocks[from].write(&mut printer.out);
            printer.text(" ]");
        });
    }

    fn switch(&mut self, body: &Body, node: &Node) {
        self.opcode("switch", node);
        for (index, (&operand, &block)) in node.operands.iter().zip(&node.blocks).enumerate() {
            self.text(if index == 0 { "" } else { "\n    " });
            self.typed_operands(body, &[operand]);
            self.text(", ");
            self.label(body, block);
            self.text(if index == 0 { " [" } else { "" });
        }
        self.text("\n  ]");
    }
}
