//! Gets a function ready for spilling: gives constants registers, and renames repeated phi operands.

use cranelift_entity::SecondaryMap;
use phizz_ir::graph::Dominators;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flow;
use crate::machine::{Block, Function, Instruction, Kind, Register, Storage};
use crate::{Context, Rule, Switch};

/// The most constants that are placed before one loop. Each is then live in many of its blocks.
const MOST_HOISTED: u32 = 128;

pub fn prepare(function: &mut Function, flow: &Flow, context: &mut Context) {
    replace_constant_phis(function, flow, context);
    place_constants(function, flow, context);
    if context.options.is_enabled(Switch::PhiDedupe) {
        rename_repeated_arguments(function, context);
    }
}

/// A phi whose inputs are one constant, or the phi itself, is that constant.
fn replace_constant_phis(function: &mut Function, flow: &Flow, context: &mut Context) {
    let mut constants = FxHashMap::default();
    for &block in flow.graph.order() {
        let known = constants.len();
        let parameters = &function.blocks[block].parameters;
        for (index, parameter) in parameters.iter().enumerate() {
            let mut arguments = (flow.graph.predecessors(block).iter())
                .map(|&from| function.argument(from, index))
                .filter(|&argument| argument != parameter.register)
                .map(|argument| constants.get(&argument).copied().unwrap_or(argument));
            let first = arguments.next().filter(|&first| function.is_constant(first));
            if let Some(constant) = first.filter(|&first| arguments.all(|other| other == first)) {
                constants.insert(parameter.register, constant);
                context.count(Rule::ConstantPhi);
            }
        }
        if constants.len() > known {
            let keep: Vec<_> =
                parameters.iter().map(|phi| !constants.contains_key(&phi.register)).collect();
            function.retain_phis(&flow.graph, block, &keep);
        }
    }
    if !constants.is_empty() {
        let instructions = function.blocks.values_mut().flat_map(|block| &mut block.instructions);
        for operand in instructions.flat_map(|instruction| &mut instruction.operands) {
            operand.register =
                constants.get(&operand.register).copied().unwrap_or(operand.register);
        }
    }
}

/// Copies each constant that an operation reads into a register: just before its first use in the
/// block or, where that is cheaper, just before the innermost loop. Copies and jumps read
/// constants directly.
fn place_constants(function: &mut Function, flow: &Flow, context: &mut Context) {
    let dominators = (!flow.loops.all.is_empty()).then(|| Dominators::new(&flow.graph));
    let mut placed = FxHashMap::<(Block, Register), Register>::default();
    let mut hoisted = SecondaryMap::<Block, u32>::new();
    let mut homes = SecondaryMap::<Block, Option<Block>>::new();
    for &block in flow.graph.order() {
        let before_loop =
            flow.loops.innermost(block).and_then(|data| dominators.as_ref()?.parent(data.header));
        homes[block] = before_loop.filter(|&outside| flow.weights[outside] < flow.weights[block]);
    }

    for &block in flow.graph.order() {
        let mut instructions = std::mem::take(&mut function.blocks[block].instructions);
        let mut copies = Vec::new();
        for (position, instruction) in instructions.iter_mut().enumerate() {
            if !matches!(instruction.kind, Kind::Operation(_)) {
                continue;
            }
            for operand in &mut instruction.operands {
                let constant = operand.register;
                if !function.is_constant(constant) {
                    continue;
                }
                let home = homes[block].filter(|&outside| {
                    hoisted[outside] < MOST_HOISTED || placed.contains_key(&(outside, constant))
                });
                let key = (home.unwrap_or(block), constant);
                operand.register = *placed.entry(key).or_insert_with(|| {
                    let register = function.name_like(constant, Storage::Virtual);
                    let copy = Instruction::copy(register, constant, function.width(constant));
                    match home {
                        Some(outside) => {
                            hoisted[outside] += 1;
                            function.blocks[outside].insert_before_terminator(copy);
                            context.count(Rule::ConstantBeforeLoop);
                        }
                        None => copies.push((position, copy)),
                    }
                    register
                });
            }
        }
        function.blocks[block].instructions = interleave(instructions, copies);
    }
}

/// Puts each addition before the instruction at its position. The positions must not fall.
pub fn interleave(
    instructions: Vec<Instruction>,
    additions: Vec<(usize, Instruction)>,
) -> Vec<Instruction> {
    if additions.is_empty() {
        return instructions;
    }
    let mut merged = Vec::with_capacity(instructions.len() + additions.len());
    let mut additions = additions.into_iter().peekable();
    for (position, instruction) in instructions.into_iter().enumerate() {
        while let Some((_, addition)) = additions.next_if(|&(before, _)| before == position) {
            merged.push(addition);
        }
        merged.push(instruction);
    }
    merged
}

/// Passing one value to two phis would unite their penalty vectors although they interfere, and
/// steering one would steer both. So each repeat gets its own name, from a copy before the jump.
fn rename_repeated_arguments(function: &mut Function, context: &mut Context) {
    let mut seen = FxHashSet::default();
    for block in function.blocks.keys() {
        let jump = function.blocks[block].terminator();
        if jump.kind != Kind::Jump || jump.operands.len() < 2 {
            continue;
        }
        seen.clear();
        let mut copies: Vec<Instruction> = Vec::new();
        for index in 0..jump.operands.len() {
            let argument = function.argument(block, index);
            let data = function.registers[argument];
            if data.storage != Storage::Virtual || seen.insert(argument) {
                continue;
            }
            let renamed = function.name_like(argument, Storage::Virtual);
            function.blocks[block].terminator_mut().operands[index].register = renamed;
            match copies
                .iter_mut()
                .find(|copy| function.registers[copy.operands[0].register].class == data.class)
            {
                Some(copy) => copy.add_pair(renamed, argument, data.width),
                None => copies.push(Instruction::copy(renamed, argument, data.width)),
            }
            context.count(Rule::RepeatedPhiOperand);
        }
        for copy in copies {
            function.blocks[block].insert_before_terminator(copy);
        }
    }
}
