//! Removes what spilling left unused: spills that nothing reloads, reloads that were evicted again,
//! and definitions that are recomputed at every use.
//!
//! One backward pass over use counts. It leaves a dead cycle of phis, which is harmless.

use cranelift_entity::EntityRef;
use phizz_ir::graph::Graph;

use super::Bank;
use crate::machine::{Function, Kind, Operand, Register, Storage};
use crate::{Context, Fault, Rule};

pub fn sweep(function: &mut Function, graph: &Graph, bank: &Bank, context: &mut Context) {
    let mut uses = vec![0u32; function.registers.len()];
    let instructions = function.blocks.values().flat_map(|block| &block.instructions);
    for input in instructions.flat_map(|instruction| instruction.inputs()) {
        uses[input.register.index()] += 1;
    }
    if context.is_planted(Fault::RaRematPhiInputDropped) {
        arguments_of_spilled_phis(function).for_each(|name| uses[name.index()] -= 1);
    }
    let is_unused = |function: &Function, uses: &[u32], result: &Operand| {
        let data = &function.registers[result.register];
        uses[result.register.index()] == 0
            && data.storage != Storage::Physical
            && data.class == bank.class
    };

    for &block in graph.order().iter().rev() {
        let mut instructions = std::mem::take(&mut function.blocks[block].instructions);
        for instruction in instructions.iter_mut().rev() {
            if instruction.kind == Kind::Copy {
                instruction.retain_pairs(|[destination, source]| {
                    let unused = is_unused(function, &uses, destination);
                    uses[source.register.index()] -= u32::from(unused);
                    !unused
                });
            } else if function.effects(instruction).pure
                && instruction.results().all(|result| is_unused(function, &uses, result))
            {
                instruction.inputs().for_each(|input| uses[input.register.index()] -= 1);
                instruction.kind = Kind::Copy;
                instruction.operands.clear();
                context.count(Rule::DeadDefinition);
            }
        }
        instructions.retain(|instruction| {
            instruction.kind != Kind::Copy || !instruction.operands.is_empty()
        });
        function.blocks[block].instructions = instructions;

        let parameters = &function.blocks[block].parameters;
        if parameters.iter().any(|parameter| is_unused(function, &uses, parameter)) {
            let keep: Vec<_> =
                parameters.iter().map(|parameter| !is_unused(function, &uses, parameter)).collect();
            for &from in graph.predecessors(block) {
                for (argument, &kept) in
                    function.blocks[from].terminator().operands.iter().zip(&keep)
                {
                    uses[argument.register.index()] -= u32::from(!kept);
                }
            }
            function.retain_phis(graph, block, &keep);
        }
    }
}

/// Those that are passed in registers.
fn arguments_of_spilled_phis(function: &Function) -> impl Iterator<Item = Register> {
    let jumps = function.blocks.values().filter(|block| block.terminator().kind == Kind::Jump);
    jumps
        .flat_map(|from| {
            function.blocks[from.successors[0]].parameters.iter().zip(&from.terminator().operands)
        })
        .filter(|(phi, _)| function.storage(phi.register) == Storage::Memory)
        .map(|(_, argument)| argument.register)
        .filter(|&argument| function.storage(argument) == Storage::Virtual)
}
