//! Brings a function back into shape after edits.

use cranelift_entity::SecondaryMap;
use phizz_ir::graph::Graph;
use phizz_ir::{Builder, Flags, Function, Node, Op, Position, Type, Value};

/// Whether an instruction may do more than give its value.
pub fn has_effect(node: &Node) -> bool {
    node.ty == Type::Void
        || matches!(node.op, Op::Call(_) | Op::CallPointer(_) | Op::Ownership(_) | Op::Opaque)
        || matches!(node.op, Op::Atomic(_) | Op::LandingPad { .. })
        || matches!(node.op, Op::Utility(op) if !op.is_pure())
        || node.flags.contains(Flags::VOLATILE)
}

/// Removes instructions and their users, as far as terminators, which get zero instead.
pub fn erase(function: &mut Function, mut pending: Vec<Value>) {
    let mut users = SecondaryMap::<Value, Vec<Value>>::new();
    if pending.iter().any(|&value| function[value].ty != Type::Void) {
        for user in function.all_instructions().filter(|&user| !function[user].op.is_terminator()) {
            function[user].operands.iter().for_each(|&operand| users[operand].push(user));
        }
    }
    while let Some(value) = pending.pop() {
        if function.block_of(value).is_some() {
            function.remove(value);
            pending.append(&mut users[value]);
        }
    }
}

/// The instructions that the roots depend on.
pub fn needed(function: &Function, is_root: impl Fn(Value) -> bool) -> SecondaryMap<Value, bool> {
    let mut needed = SecondaryMap::with_capacity(function.value_capacity());
    let mut pending = Vec::from_iter(function.all_instructions().filter(|&value| is_root(value)));
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut needed[value], true) {
            pending.extend(&function[value].operands);
        }
    }
    needed
}

/// Removes the code that edits made unreachable or dead. What was dead `before` them stays, since
/// the failure may need it.
pub fn tidy(function: &mut Function, before: &Function) {
    let was_needed = needed(before, |value| has_effect(&before[value]));
    sweep(function, |value| value.as_u32() < before.value_capacity() as u32 && !was_needed[value]);
}

/// Removes the code that is unreachable, and that which is dead and not spared.
pub fn sweep(function: &mut Function, is_spared: impl Fn(Value) -> bool) {
    end_broken_invokes(function);
    remove_unreachable_blocks(function);
    for value in Vec::from_iter(function.all_instructions()) {
        for index in 0..function[value].operands.len() {
            let operand = function[value].operands[index];
            let Node { op, ty, .. } = function[operand];
            if op.is_instruction() && function.block_of(operand).is_none() {
                function[value].operands[index] = function.zero(ty);
            }
        }
    }
    let needed = needed(function, |value| has_effect(&function[value]) || is_spared(value));
    for value in Vec::from_iter(function.all_instructions().filter(|&value| !needed[value])) {
        function.remove(value);
    }
}

/// A copy without the nodes that edits have left behind, and without the names of values.
pub fn compacted(old: &Function) -> Function {
    let mut function = Function::new(old.name.clone(), old.signature.clone());
    (function.linkage, function.annotations) = (old.linkage, old.annotations.clone());
    (function.noinline, function.is_artificial) = (old.noinline, old.is_artificial);
    let mut blocks = SecondaryMap::with_default(function.entry());
    old.layout[1..].iter().for_each(|&block| blocks[block] = function.add_block());
    let mut values = SecondaryMap::new();
    old.parameters().zip(function.parameters()).for_each(|(old, new)| values[old] = Some(new));
    for &block in &old.layout {
        let mut builder = Builder::new(&mut function, Position::End(blocks[block]));
        old.instructions(block).for_each(|it| values[it] = Some(builder.push(old[it].clone())));
    }
    for value in Vec::from_iter(function.all_instructions()) {
        let mut node = function[value].clone();
        for operand in &mut node.operands {
            *operand = values[*operand].unwrap_or_else(|| function.copy_constant(old, *operand));
        }
        node.blocks.iter_mut().for_each(|block| *block = blocks[*block]);
        function[value] = node;
    }
    function
}

/// An `invoke` that has lost its call or its landing pad becomes a jump.
fn end_broken_invokes(function: &mut Function) {
    let lasts = function.layout.iter().filter_map(|&block| function.last(block));
    let is_broken =
        |&last: &Value| function[last].op == Op::Invoke && !function.is_whole_invoke(last);
    for terminator in Vec::from_iter(lasts.filter(is_broken)) {
        super::control::jump(function, terminator, function[terminator].blocks[0]);
    }
}

/// Also makes each phi forget the edges that are gone.
fn remove_unreachable_blocks(function: &mut Function) {
    let graph = Graph::of(function);
    for block in Vec::from_iter(function.layout.extract_if(.., |block| !graph.is_reachable(*block)))
    {
        while let Some(value) = function.first(block) {
            function.remove(value);
        }
    }
    for &block in graph.order() {
        for phi in Vec::from_iter(function.phis(block)) {
            for from in function[phi].blocks.clone() {
                if !graph.predecessors(block).contains(&from) {
                    function[phi].remove_incoming(from);
                }
            }
        }
    }
}
