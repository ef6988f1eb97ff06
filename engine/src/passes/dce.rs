//! Removes the instructions on which no effect depends, dead cycles of phis included.

use cranelift_entity::EntityRef;
use phizz_ir::{Builtin, Flags, Function, Node, Op, Types};

use super::rewrite::for_each_instruction;
use crate::{Context, Rule};

pub fn remove_dead_code(function: &mut Function, types: &Types, context: &mut Context) -> bool {
    let mut live = vec![false; function.value_capacity()];
    // Whatever gives a reference also consumes one, or is consumed.
    let stays = |node: &Node| has_effect(node) || !types.is_trivial(node.ty);
    let mut pending: Vec<_> =
        function.all_instructions().filter(|&value| stays(&function[value])).collect();
    pending.iter().for_each(|value| live[value.index()] = true);
    while let Some(value) = pending.pop() {
        pending.extend(
            function[value]
                .operands
                .iter()
                .filter(|operand| !std::mem::replace(&mut live[operand.index()], true)),
        );
    }

    let mut changed = false;
    for_each_instruction(function, &function.layout.clone(), |function, value| {
        if !live[value.index()] {
            function.remove(value);
            context.count(Rule::DeadInstruction);
            changed = true;
        }
    });
    changed
}

/// Whether an instruction must stay even if nothing uses its value.
pub fn has_effect(node: &Node) -> bool {
    match node.op {
        Op::Builtin(Builtin::Memcmp | Builtin::Bcmp | Builtin::Strlen | Builtin::LoadRelative) => {
            false
        }
        Op::Vector(op) => op.writes_memory(),
        Op::Store { .. } | Op::Call(_) | Op::Builtin(_) | Op::Ownership(_) | Op::Opaque => true,
        op => op.is_terminator() || node.flags.contains(Flags::VOLATILE),
    }
}
