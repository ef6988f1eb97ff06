//! Rewrites what is kept only for the sake of the text, for consumers that want the plain operations.

use rustc_hash::FxHashMap;

use super::{Annotation, Annotations, Meaning, Promise, Slot};
use crate::text::spelling::library_name;
use crate::{
    Builder, Builtin, CastOp, Flags, Function, Module, Node, Op, Position, Preamble, Type, Value,
};

impl Module {
    /// Keeps the meaning, with fewer kinds of instruction. C's `memcpy`, `memmove` and `memset` become
    /// the intrinsics. A hint goes. What it promises of a value moves to a `bitcast` of that value, and
    /// anything unknown to a [`Builtin::Assume`] of `true`.
    pub fn desugar(&mut self) {
        for function in self.functions.values_mut() {
            doubt_library_calls(function);
            desugar(function, true);
        }
    }

    /// Leaves a module with no annotation, hint or triple. It refines the original.
    pub fn strip(&mut self) {
        self.preamble = Preamble::default();
        self.globals.values_mut().for_each(|global| global.annotations = Annotations::default());
        for function in self.functions.values_mut() {
            function.retain_annotations(|_| false);
            function.drop_flags(Flags::CONSTRAINED | Flags::LIBRARY);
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

/// Under `nobuiltin`, a compiler may not take a C function for what its name says.
fn doubt_library_calls(function: &mut Function) {
    let is_for_all = function.annotations.has(&Meaning::NoBuiltin);
    let is_doubtful = |&value: &Value| {
        let node = &function[value];
        (library_name(node.op, node.ty).is_some() || node.flags.contains(Flags::LIBRARY))
            && (is_for_all || node.annotations.has(&Meaning::NoBuiltin))
    };
    for value in Vec::from_iter(function.all_instructions().filter(is_doubtful)) {
        function[value].annotations.extend([Annotation::doubt("nobuiltin")]);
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
        let copy = |builder: &mut Builder, source: Value, slot: Slot| {
            let is_of_value =
                |it: &Promise| !matches!(it, Promise::Access(_) | Promise::Captures { .. });
            let promises = node.annotations.at(slot);
            let promises = promises.filter(|it| it.promise().is_some_and(is_of_value));
            let annotations: Annotations =
                promises.map(|it| Annotation { slot: Slot::Result, ..it.clone() }).collect();
            if annotations.is_empty() {
                return source;
            }
            let copy = Node::new(Op::Cast(CastOp::Bitcast), builder[source].ty, &[source]);
            builder.push(Node { annotations, ..copy })
        };
        let (is_hint, mut operands) =
            (node.op == Op::Builtin(Builtin::Hint), node.operands.clone());
        for (index, operand) in (0..).zip(&mut operands).filter(|_| is_hint) {
            *operand = copy(&mut builder, *operand, Slot::Parameter(index));
        }
        if node.ty != Type::Void {
            replacements.insert(value, copy(&mut builder, operands[0], Slot::Result));
        }
        if is_hint {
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
        function.replace_uses(&replacements);
    }
}
