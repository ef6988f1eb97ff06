//! Restores SSA form after spilling: each definition of a reloaded value gets a name of its own,
//! and phis merge them.

use cranelift_entity::{EntityRef, SecondaryMap};
use phizz_ir::graph::Graph;

use crate::machine::{Block, Function, Operand, Register, Storage};
use crate::ssa::{Reaching, Updater};
use crate::{Context, Rule};

/// What a block does with a value. Definitions sort first, each block's in their own order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    Definition {
        name: Register,
    },
    /// A use that no definition in the block precedes.
    Exposed {
        position: u32,
        operand: u32,
    },
}

/// `redefined` tells, by name, which values have several definitions.
pub fn repair(function: &mut Function, graph: &Graph, redefined: &[bool], context: &mut Context) {
    let mut mentions = rename_within_blocks(function, redefined);
    mentions.sort_unstable();

    let mut updater = Updater::new(graph);
    let mut last_definitions = SecondaryMap::<Block, Option<Register>>::new();
    let mut phis = SecondaryMap::<Block, Option<Register>>::new();
    for mentions in mentions.chunk_by(|left, right| left.0 == right.0) {
        let value = mentions[0].0;
        let (definitions, uses) = mentions.split_at(
            mentions.partition_point(|mention| matches!(mention.1, Mention::Definition { .. })),
        );
        if uses.is_empty() {
            continue;
        }
        updater.solve(
            definitions.iter().map(|mention| mention.2),
            uses.iter().map(|mention| mention.2),
        );
        for block in updater.phis() {
            phis[block] = Some(function.name_like(value, Storage::Virtual));
            context.count(Rule::RepairPhi);
        }
        for &(_, mention, block) in definitions {
            if let Mention::Definition { name } = mention {
                last_definitions[block] = Some(name);
            }
        }
        let name_of = |reaching| {
            let name = match reaching {
                Reaching::Definition(block) => last_definitions[block],
                Reaching::Phi(block) => phis[block],
            };
            name.expect("the updater names a definition or a phi")
        };
        let width = function.width(value);
        for block in updater.phis() {
            let argument = |&from| (from, name_of(updater.on_exit(from)));
            let arguments = graph.predecessors(block).iter().map(argument);
            function.add_phi(block, name_of(Reaching::Phi(block)), width, arguments);
        }
        for &(_, mention, block) in uses {
            if let Mention::Exposed { position, operand } = mention {
                let instruction = &mut function.blocks[block].instructions[position as usize];
                instruction.operands[operand as usize].register = name_of(updater.on_entry(block));
            }
        }
    }
}

/// Renames each definition, and the uses that follow it in its block.
fn rename_within_blocks(
    function: &mut Function,
    redefined: &[bool],
) -> Vec<(Register, Mention, Block)> {
    let is_redefined = |operand: &Operand| redefined.get(operand.register.index()) == Some(&true);
    let mut latest = vec![None; redefined.len()];
    let mut mentions = Vec::new();
    for (block, data) in &mut function.blocks {
        let mut define = |result: &mut Operand,
                          latest: &mut [Option<(Block, Register)>],
                          mentions: &mut Vec<_>| {
            let name = function.registers.push(function.registers[result.register]);
            let value = std::mem::replace(&mut result.register, name);
            latest[value.index()] = Some((block, name));
            mentions.push((value, Mention::Definition { name }, block));
        };
        for parameter in data.parameters.iter_mut().filter(|parameter| is_redefined(parameter)) {
            define(parameter, &mut latest, &mut mentions);
        }
        for (position, instruction) in data.instructions.iter_mut().enumerate() {
            for (index, operand) in instruction
                .operands
                .iter_mut()
                .enumerate()
                .filter(|(_, operand)| is_redefined(operand))
            {
                // No instruction reads and defines one value, so their order does not matter.
                match latest[operand.register.index()] {
                    _ if operand.is_result() => define(operand, &mut latest, &mut mentions),
                    Some((defining, name)) if defining == block => operand.register = name,
                    _ => {
                        let exposed =
                            Mention::Exposed { position: position as u32, operand: index as u32 };
                        mentions.push((operand.register, exposed, block));
                    }
                }
            }
        }
    }
    mentions
}
