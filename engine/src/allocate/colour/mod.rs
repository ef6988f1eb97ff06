//! Colouring: gives each value the cheapest register by its penalty vector, hottest paths first.
//!
//! A value has no one register for life. It may be evicted to another, and each join chooses
//! afresh; where an edge then disagrees, a phi of physical registers is left for lowering.
//! The pressure must nowhere exceed the number of registers.

mod joins;

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::liveness::{Liveness, reserved_during};
use super::penalty::{Costs, Penalties};
use super::{Bank, Flow};
use crate::machine::{Block, Function, Instruction, Kind, Operand, Register, RegisterSet, Role};
use crate::{Context, Error, Fault, Rule};

/// The instructions that an exchange takes without one for the purpose.
const LONG_SWAP: i64 = 3;

struct Colourer<'a, 'c> {
    function: &'a mut Function,
    flow: &'a Flow,
    bank: &'a Bank,
    liveness: &'a Liveness,
    context: &'a mut Context<'c>,
    penalties: Penalties,
    coloured: SecondaryMap<Block, bool>,
    /// The register of each live value on entry to each block, beside the liveness lists.
    entries: Vec<u8>,
    /// For a block that jumps to a join: the registers of that join's live values.
    exits: SecondaryMap<Block, Vec<u8>>,

    // The current point.
    weight: i64,
    /// By value.
    numbers: Vec<u8>,
    /// By number; meaningful for the occupied ones.
    occupants: [Register; Register::PER_CLASS as usize],
    occupied: RegisterSet,
    live_physical: RegisterSet,
    output: Vec<Instruction>,
}

/// The registers around one instruction.
struct Step {
    /// Not to be chosen or disturbed any more.
    settled: RegisterSet,
    /// Those of dying inputs, which hold them until the instruction and are free after it.
    released: RegisterSet,
}

pub fn colour(
    function: &mut Function,
    flow: &Flow,
    bank: &Bank,
    liveness: &Liveness,
    context: &mut Context,
) -> Result<(), Error> {
    let mut colourer = Colourer {
        penalties: Penalties::new(function, flow, bank, liveness),
        numbers: vec![0; function.registers.len()],
        function,
        flow,
        bank,
        liveness,
        context,
        coloured: SecondaryMap::new(),
        entries: vec![0; liveness.total()],
        exits: SecondaryMap::new(),
        weight: 0,
        occupants: [Register::new(0); _],
        occupied: RegisterSet::EMPTY,
        live_physical: RegisterSet::EMPTY,
        output: Vec::new(),
    };
    for block in colouring_order(flow) {
        colourer.visit(block);
    }
    colourer.add_physical_phis();
    match colourer.penalties.are_all_withdrawn() || !context.options.is_checked {
        true => Ok(()),
        false => Err(context.broken("a penalty vector does not end at zero".into())),
    }
}

/// Blocks by falling score, each after its best forward predecessor. A block's score is its weight
/// plus that predecessor's score.
fn colouring_order(flow: &Flow) -> Vec<Block> {
    let mut scores = SecondaryMap::<Block, i64>::new();
    let mut best = SecondaryMap::<Block, Option<Block>>::new();
    for &block in flow.graph.order() {
        best[block] = flow.forward_predecessors(block).max_by_key(|&from| scores[from]);
        scores[block] = flow.weights[block] + best[block].map_or(0, |from| scores[from]);
    }
    let mut by_score = flow.graph.order().to_vec();
    by_score.sort_unstable_by_key(|&block| (Reverse(scores[block]), block));

    let mut order = Vec::with_capacity(by_score.len());
    let mut listed = SecondaryMap::<Block, bool>::new();
    for block in by_score {
        let start = order.len();
        let chain = std::iter::successors(Some(block), |&block| best[block]);
        order.extend(chain.take_while(|&block| !std::mem::replace(&mut listed[block], true)));
        order[start..].reverse();
    }
    order
}

impl Colourer<'_, '_> {
    fn visit(&mut self, block: Block) {
        self.weight = self.flow.weights[block];
        self.enter_block(block);
        let instructions = std::mem::take(&mut self.function.blocks[block].instructions);
        let mut causes = self.penalties.take_causes(block).into_iter().peekable();
        self.output = Vec::with_capacity(instructions.len() + 2);
        for (position, mut instruction) in instructions.into_iter().enumerate() {
            while let Some(cause) = causes.next_if(|cause| cause.position == position) {
                self.penalties.withdraw(cause, self.weight);
            }
            self.colour_instruction(&mut instruction);
            self.output.push(instruction);
        }
        causes.for_each(|cause| self.penalties.withdraw(cause, self.weight));
        self.function.blocks[block].instructions = std::mem::take(&mut self.output);
        self.leave_block(block);
    }

    fn tracks(&self, operand: &Operand) -> bool {
        self.bank.holds(self.function, operand.register)
    }

    /// The register that holds an input now, if it is one of the bank's.
    fn register_of(&self, input: &Operand) -> RegisterSet {
        match self.tracks(input) {
            true => RegisterSet::one(self.numbers[input.register.index()]),
            false => self.bank.physical(input.register),
        }
    }

    fn colour_instruction(&mut self, instruction: &mut Instruction) {
        let (mut dying, mut across) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        for input in instruction.inputs().filter(|input| input.dies()) {
            let register = self.register_of(input);
            self.live_physical -= register;
            dying |= register & self.occupied;
            if input.role == Role::Across
                && !self.context.is_planted(Fault::RaResultOverwritesInput)
            {
                across |= register;
            }
        }
        for result in instruction.results().filter(|result| !result.dies()) {
            self.live_physical |= self.bank.physical(result.register);
        }
        let reserved = reserved_during(self.function, self.bank, instruction);
        let mut step = Step { settled: reserved | self.live_physical, released: dying - across };
        if instruction.kind == Kind::Copy {
            // A copy reads its sources before anything moves, and evictions become part of it.
            self.name_inputs(instruction);
        }

        for number in ((reserved & self.occupied) - step.released).numbers() {
            let refuge = self.cheapest(
                self.penalties.costs(self.occupants[usize::from(number)]),
                self.free(&step),
            );
            self.evict(number, refuge, &mut step, instruction);
            self.context.count(Rule::EvictForFixedRegister);
        }
        let mut chosen = smallvec::SmallVec::<[(usize, u8); 8]>::new();
        for index in 0..instruction.operands.len() {
            if instruction.operands[index].is_result() && self.tracks(&instruction.operands[index])
            {
                chosen.push((index, self.choose(instruction, index, &mut step)));
            }
        }

        if instruction.kind != Kind::Copy {
            self.name_inputs(instruction);
        }

        for (index, number) in chosen {
            let result = &mut instruction.operands[index];
            if !result.dies() {
                self.occupy(number, result.register);
            }
            result.register = self.bank.register(number);
        }
    }

    /// Replaces the inputs with their registers, and frees those of the dying ones.
    fn name_inputs(&mut self, instruction: &mut Instruction) {
        for input in instruction.operands.iter_mut().filter(|input| !input.is_result()) {
            if self.tracks(input) {
                let number = self.numbers[input.register.index()];
                input.register = self.bank.register(number);
                if input.dies() {
                    self.occupied -= RegisterSet::one(number);
                }
            }
        }
    }

    fn free(&self, step: &Step) -> RegisterSet {
        self.bank.allocatable - step.settled - (self.occupied - step.released)
    }

    fn occupy(&mut self, number: u8, value: Register) {
        self.numbers[value.index()] = number;
        self.occupants[usize::from(number)] = value;
        self.occupied |= RegisterSet::one(number);
    }

    /// Ties go to registers that need no saving, then to low numbers, which encode shorter.
    fn cheapest(&self, costs: &Costs, among: RegisterSet) -> u8 {
        let numbers = (among - self.bank.callee_saved)
            .numbers()
            .chain((among & self.bank.callee_saved).numbers());
        numbers
            .min_by_key(|&number| costs[usize::from(number)])
            .expect("spilling leaves a register free")
    }

    /// The register for the result at `index`.
    fn choose(&mut self, instruction: &mut Instruction, index: usize, step: &mut Step) -> u8 {
        let mut costs = *self.penalties.costs(instruction.operands[index].register);
        let hints = match instruction.kind {
            Kind::Copy => self.register_of(&instruction.operands[index + 1]),
            _ if index > 0 => RegisterSet::EMPTY,
            _ => (instruction.inputs().filter(|input| input.role == Role::Hinted))
                .fold(RegisterSet::EMPTY, |set, input| set | self.register_of(input)),
        };
        let free = self.free(step);
        for number in (hints & free).numbers() {
            costs[usize::from(number)] -= self.weight;
        }

        let mut number = self.cheapest(&costs, free);
        let taken = self.bank.allocatable - step.settled - free;
        if !taken.is_empty() {
            let wanted = self.cheapest(&costs, taken);
            let gap = costs[usize::from(number)] - costs[usize::from(wanted)];
            if gap > self.weight {
                let occupant_costs = self.penalties.costs(self.occupants[usize::from(wanted)]);
                let refuge = self.cheapest(occupant_costs, free);
                let increase =
                    occupant_costs[usize::from(refuge)] - occupant_costs[usize::from(wanted)];
                let moves =
                    if self.occupied.has(refuge) && !self.bank.has_swap { LONG_SWAP } else { 1 };
                if gap > increase + moves * self.weight {
                    self.evict(wanted, refuge, step, instruction);
                    self.context.count(Rule::EvictForGain);
                    number = wanted;
                }
            }
        }
        step.settled |= RegisterSet::one(number);
        number
    }

    /// Moves the occupant of `number` to `refuge`. A dying input there takes its place.
    fn evict(&mut self, number: u8, refuge: u8, step: &mut Step, instruction: &mut Instruction) {
        let [from, to] = [number, refuge].map(|number| self.bank.register(number));
        let value = self.occupants[usize::from(number)];
        let width = self.function.width(value);
        if instruction.kind == Kind::Copy {
            instruction.add_pair(to, from, width);
            self.occupied -= RegisterSet::one(number);
        } else if self.occupied.has(refuge) {
            let input = self.occupants[usize::from(refuge)];
            let mut swap = Instruction::copy(to, from, width);
            if !self.context.is_planted(Fault::RaEvictOntoDyingInput) {
                swap.add_pair(from, to, self.function.width(input));
            }
            self.output.push(swap);
            self.occupy(number, input);
            step.released |= RegisterSet::one(number);
            self.context.count(Rule::EvictOntoDyingInput);
        } else {
            self.output.push(Instruction::copy(to, from, width));
            self.occupied -= RegisterSet::one(number);
        }
        self.occupy(refuge, value);
        step.released -= RegisterSet::one(refuge);
        step.settled |= RegisterSet::one(refuge);
    }
}
