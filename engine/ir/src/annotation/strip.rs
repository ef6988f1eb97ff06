//! Rewrites what is kept only for the sake of the text, for consumers that want the plain operations.

use rustc_hash::FxHashMap;

use super::{Annotations, Meaning, Slot};
use crate::{Builder, Builtin, CastOp, Function, Module, Node, Op, Position, Preamble, Type};

impl Module {
    /// Keeps the meaning, with fewer kinds of instruction. C's `memcpy`, `memmove` and `memset` become
    /// the intrinsics. A hint goes. What it promises of a value moves to a `bitcast` of that value, and
    /// anything unknown to a [`Builtin::Assume`] of `true`.
    pub fn desugar(&mut self) {
        self.functions.values_mut().for_each(|function| desugar(function, true));
    }

    /// Leaves a module with no annotation, hint or triple. It refines the original.
    pub fn strip(&mut self) {
        self.preamble = Preamble::default();
        self.globals.values_mut().for_each(|global| global.annotations = Annotations::default());
        for function in self.functions.values_mut() {
            function.retain_annotations(|_| false);
            desugar(function, true);
        }
    }
}

impl Function {
    /// Removes every hint, with what it promises.
    pub fn drop_hints(&mut self) {
        for value in Vec::from_iter(self.all_instructions()) {
            if self[value].op == Op::Builtin(Builtin::Hint) {
                self[value].annotations = Annotations::default();
            }
        }
        desugar(self, false);
    }
}

fn desugar(function: &mut Function, lowers_library: bool) {
    let is_sugar = |node: &Node| match node.op {
        Op::Builtin(Builtin::Hint) => true,
        Op::Builtin(Builtin::Memcpy | Builtin::Memmove | Builtin::Memset) => {
            lowers_library && node.ty == Type::Ptr
        }
        _ => false,
    };
    let mut replacements = FxHashMap::default();
    for value in Vec::from_iter(function.all_instructions().filter(|&it| is_sugar(&function[it]))) {
        let mut node = function[value].clone();
        let mut builder = Builder::new(function, Position::Before(value));
        let copy = |builder: &mut Builder, operand: usize, slot: Slot| {
            let (source, promises) = (node.operands[operand], node.annotations.at(slot));
            let promises = promises.filter(|it| it.promise().is_some());
            let annotations: Annotations =
                promises.map(|it| super::Annotation { slot: Slot::Result, ..it.clone() }).collect();
            if annotations.is_empty() {
                return source;
            }
            let copy = Node::new(Op::Cast(CastOp::Bitcast), builder[source].ty, &[source]);
            builder.push(Node { annotations, ..copy })
        };
        if node.ty != Type::Void {
            replacements.insert(value, copy(&mut builder, 0, Slot::Result));
        }
        if node.op == Op::Builtin(Builtin::Hint) {
            (0..node.operands.len())
                .for_each(|it| _ = copy(&mut builder, it, Slot::Parameter(it as u32)));
            node.annotations.retain(|annotation| annotation.meaning == Meaning::Unknown);
            let holds = builder.integer(Type::BOOL, 1);
            (node.op, node.operands) = (Op::Builtin(Builtin::Assume), [holds][..].into());
            if node.annotations.is_empty() {
                function.remove(value);
                continue;
            }
        } else if node.op == Op::Builtin(Builtin::Memset) {
            node.operands[1] = builder.cast(CastOp::Trunc, node.operands[1], Type::I8);
        }
        node.ty = Type::Void;
        function[value] = node;
        function.value_names.remove(&value);
    }
    if !replacements.is_empty() {
        // Unreachable code may hold a cycle.
        let chain = |value| std::iter::successors(Some(value), |it| replacements.get(it).copied());
        function.map_operands(|value| {
            chain(value).take(replacements.len() + 1).last().unwrap_or(value)
        });
    }
}
