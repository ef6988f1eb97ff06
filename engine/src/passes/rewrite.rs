//! Edits that several passes make.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use phizz_ir::graph::Graph;
use phizz_ir::{Block, Function, Value};

use crate::phis::EdgeChanges;
use crate::{Context, Rule};

/// Values that others stand in for. The IR has no lists of uses, so users are updated as a pass
/// reaches them, and all at once at its end.
#[derive(Default)]
pub struct Replacements {
    replacements: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Replacements {
    /// Removes an instruction in favour of `replacement`.
    pub fn replace(&mut self, function: &mut Function, value: Value, replacement: Value) {
        function.remove(value);
        self.rename(value, replacement);
    }

    /// Has the users of `value` use `replacement`.
    pub fn rename(&mut self, value: Value, replacement: Value) {
        self.replacements[value] = replacement.into();
        self.any = true;
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(replacement) = self.replacements[value].expand() {
            value = replacement;
        }
        value
    }

    pub fn update_operands(&self, function: &mut Function, user: Value) {
        for operand in &mut function[user].operands {
            *operand = self.resolve(*operand);
        }
    }

    /// Updates every user, and tells whether anything was replaced.
    pub fn finish(mut self, function: &mut Function) -> bool {
        if self.any {
            function.map_operands(|operand| self.shorten(operand));
        }
        self.any
    }

    /// Resolves a value, so that no long chain is followed twice.
    fn shorten(&mut self, mut value: Value) -> Value {
        let last = self.resolve(value);
        while value != last {
            value = std::mem::replace(&mut self.replacements[value], last.into()).unwrap();
        }
        last
    }
}

/// Calls `visit` on each instruction of `blocks`. It may remove that instruction, and add others
/// before it.
pub fn for_each_instruction(
    function: &mut Function,
    blocks: &[Block],
    mut visit: impl FnMut(&mut Function, Value),
) {
    for &block in blocks {
        let mut next = function.first(block);
        while let Some(value) = next {
            next = function.next(value);
            visit(function, value);
        }
    }
}

/// Removes the blocks that `graph` does not reach, and tells whether there were any.
pub fn remove_unreachable_blocks(
    function: &mut Function,
    graph: &Graph,
    context: &mut Context,
) -> bool {
    if graph.order().len() == function.layout.len() {
        return false;
    }
    let unreachable: Vec<_> =
        function.layout.extract_if(.., |block| !graph.is_reachable(*block)).collect();
    let mut edges = EdgeChanges::default();
    for &block in &unreachable {
        function.successors(block).iter().for_each(|&to| edges.remove(block, to));
        context.count(Rule::UnreachableBlock);
    }
    edges.apply(function);
    for_each_instruction(function, &unreachable, Function::remove);
    true
}
