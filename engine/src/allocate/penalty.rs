//! Penalty vectors: what each physical register would cost a value from here on.
//!
//! Values that should share a register share a vector. Each penalty has a cause at some
//! instruction, and is withdrawn when colouring passes it, so all vectors end at zero.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::liveness::Liveness;
use super::{Bank, Flow, leader};
use crate::machine::{Block, Function, Instruction, Kind, Operand, Register, RegisterSet, Role};

pub type Costs = [i64; Register::PER_CLASS as usize];

const NO_COSTS: Costs = [0; _];

/// Its block's weight, on each of `registers`, for `value`.
#[derive(Clone, Copy)]
pub struct Cause {
    pub position: usize,
    value: Register,
    registers: RegisterSet,
}

pub struct Penalties {
    /// A union-find forest over values.
    parents: Vec<Register>,
    /// By root, an index into `vectors`. Index 0 is shared by all values without penalties.
    indices: Vec<u32>,
    vectors: Vec<Costs>,
    /// The causes not yet passed, by rising position.
    causes: SecondaryMap<Block, Vec<Cause>>,
}

impl Penalties {
    pub fn new(function: &Function, flow: &Flow, bank: &Bank, liveness: &Liveness) -> Penalties {
        let mut penalties = Penalties {
            parents: function.registers.keys().collect(),
            indices: vec![0; function.registers.len()],
            vectors: vec![NO_COSTS],
            causes: SecondaryMap::with_capacity(function.blocks.len()),
        };
        let mut live = Vec::new();
        for block in function.blocks.keys() {
            live.clear();
            live.extend(liveness.live_in(block));
            penalties.scan(function, bank, block, &mut live);
        }
        // Parents always have lower handles, so one pass points every value at its root.
        for index in 0..penalties.parents.len() {
            penalties.parents[index] = penalties.parents[penalties.parents[index].index()];
        }
        for block in function.blocks.keys() {
            for index in 0..penalties.causes[block].len() {
                penalties.apply(penalties.causes[block][index], flow.weights[block]);
            }
        }
        penalties
    }

    fn scan(&mut self, function: &Function, bank: &Bank, block: Block, live: &mut Vec<Register>) {
        let holds = |operand: &Operand| bank.holds(function, operand.register);
        let data = &function.blocks[block];
        let survivor =
            |result: &Operand| (holds(result) && !result.dies()).then_some(result.register);
        live.extend(data.parameters.iter().filter_map(survivor));
        for (position, instruction) in data.instructions.iter().enumerate() {
            for input in instruction.inputs().filter(|input| input.dies()) {
                if let Some(index) = live.iter().position(|&value| value == input.register) {
                    live.swap_remove(index);
                }
            }
            let overwritten = bank.overwritten(function, instruction);
            if !overwritten.is_empty() {
                let across = instruction
                    .inputs()
                    .filter(|input| input.role == Role::Across && input.dies() && holds(input));
                let values = live.iter().copied().chain(across.map(|input| input.register));
                let cause = |value| Cause { position, value, registers: overwritten };
                self.causes[block].extend(values.map(cause));
            }
            for_each_hint(function, block, instruction, |result, input| {
                if !holds(input) || !input.dies() {
                    return false;
                }
                let fixed = bank.physical(result.register);
                if holds(result) {
                    self.unite(result.register, input.register);
                } else if !fixed.is_empty() {
                    let registers = bank.allocatable - fixed;
                    self.causes[block].push(Cause { position, value: input.register, registers });
                }
                true
            });
            live.extend(instruction.results().filter_map(survivor));
        }
    }

    fn unite(&mut self, first: Register, second: Register) {
        let [first, second] = [first, second].map(|value| leader(&mut self.parents, value));
        self.parents[first.max(second).index()] = first.min(second);
    }

    fn apply(&mut self, cause: Cause, weight: i64) {
        let index = &mut self.indices[self.parents[cause.value.index()].index()];
        if *index == 0 {
            *index = self.vectors.len() as u32;
            self.vectors.push(NO_COSTS);
        }
        let costs = &mut self.vectors[*index as usize];
        for number in cause.registers.numbers() {
            costs[usize::from(number)] += weight;
        }
    }

    pub fn costs(&self, value: Register) -> &Costs {
        &self.vectors[self.indices[self.parents[value.index()].index()] as usize]
    }

    pub fn are_shared(&self, first: Register, second: Register) -> bool {
        self.parents[first.index()] == self.parents[second.index()]
    }

    /// Makes `value` prefer register `number` until the end of a block that is not yet coloured.
    pub fn prefer_at_end(&mut self, flow: &Flow, block: Block, value: Register, number: u8) {
        // Rewarding one register is the same as penalising all others, and touches one entry.
        let cause = Cause { position: usize::MAX, value, registers: RegisterSet::one(number) };
        self.apply(cause, -flow.weights[block]);
        self.causes[block].push(cause);
    }

    /// Hands over a block's causes, each of which must then be withdrawn.
    pub fn take_causes(&mut self, block: Block) -> Vec<Cause> {
        std::mem::take(&mut self.causes[block])
    }

    /// Undoes a cause in a block of this weight.
    pub fn withdraw(&mut self, cause: Cause, weight: i64) {
        self.apply(cause, if cause.position == usize::MAX { weight } else { -weight });
    }

    pub fn are_all_withdrawn(&self) -> bool {
        self.vectors.iter().all(|costs| *costs == NO_COSTS)
    }
}

/// Offers each result with an input that would save a move by sharing its register. An operation
/// stops offering once `accept` returns true.
fn for_each_hint(
    function: &Function,
    block: Block,
    instruction: &Instruction,
    mut accept: impl FnMut(&Operand, &Operand) -> bool,
) {
    match instruction.kind {
        Kind::Copy => {
            for [destination, source] in instruction.pairs() {
                accept(destination, source);
            }
        }
        Kind::Jump => {
            let parameters = function.parameters_after(block);
            for (parameter, argument) in parameters.iter().zip(&instruction.operands) {
                accept(parameter, argument);
            }
        }
        _ => {
            let mut hinted = instruction.inputs().filter(|input| input.role == Role::Hinted);
            hinted.any(|input| accept(&instruction.operands[0], input));
        }
    }
}
