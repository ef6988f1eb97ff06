//! Spilling: lowers the pressure to the number of registers at every point.
//!
//! Blocks are visited in reverse postorder, tracking for each live value whether it is in a
//! register, in its home, or both. A value's home is the constant that it equals, or else one name
//! in memory that all its spills write. Spills and reloads are copies. A reload defines the value's
//! own name again, so the result needs SSA repair.

mod edges;
mod peaks;
mod stores;
mod usage;

use cranelift_entity::{EntityRef, SecondaryMap};

use self::peaks::Peaks;
use self::usage::{Outlook, Usage};
use super::liveness::{Liveness, reserved_during};
use super::{Bank, Flow};
use crate::machine::{
    Block, Function, Instruction, Kind, NextUse, Operand, Register, RegisterSet, Role, Storage,
};
use crate::{Context, Fault, Rule};

/// The cost of a spill or reload, where materialising a constant costs 1.
const MEMORY_COST: f32 = 25.0;

/// Where a live value can be found: in at least one of the two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Place {
    register: bool,
    home: bool,
}

impl Place {
    const REGISTER: Place = Place { register: true, home: false };
    const HOME: Place = Place { register: false, home: true };
}

#[derive(Clone, Copy)]
struct ValueState {
    place: Place,
    next_use: NextUse,
    home: Option<Register>,
    /// The block and position of its definition, if that can be repeated.
    recipe: Option<(Block, u32)>,
    /// The total weight of its spills.
    spill_weight: i64,
}

struct Spiller<'a, 'c> {
    function: &'a mut Function,
    flow: &'a Flow,
    bank: &'a Bank,
    liveness: &'a Liveness,
    context: &'a mut Context<'c>,
    usage: Usage,
    peaks: Peaks,
    values: Vec<ValueState>,
    redefined: Vec<bool>,
    /// The place of each live value on entry to each block, beside the liveness lists.
    entries: Vec<Place>,
    /// For a block that jumps to a join: the places of that join's live values, then of the arguments.
    exits: SecondaryMap<Block, Vec<Place>>,

    // The current point.
    block: Block,
    /// By value, its uses after this block.
    outlooks: Vec<Outlook>,
    held: Vec<Register>,
    live_physical: RegisterSet,
    output: Vec<Instruction>,
}

/// Returns, by name, which values now have several definitions.
pub fn spill(
    function: &mut Function,
    flow: &Flow,
    bank: &Bank,
    liveness: &Liveness,
    context: &mut Context,
) -> Vec<bool> {
    let count = function.registers.len();
    let unseen = ValueState {
        place: Place::HOME,
        next_use: NextUse::NEVER,
        home: None,
        recipe: None,
        spill_weight: 0,
    };
    let mut spiller = Spiller {
        usage: Usage::new(function, flow, liveness),
        peaks: Peaks::new(flow, liveness),
        function,
        flow,
        bank,
        liveness,
        context,
        values: vec![unseen; count],
        redefined: vec![false; count],
        entries: vec![Place::default(); liveness.total()],
        exits: SecondaryMap::new(),
        block: flow.graph.order()[0],
        outlooks: vec![Outlook::NONE; count],
        held: Vec::new(),
        live_physical: RegisterSet::EMPTY,
        output: Vec::new(),
    };
    for &block in flow.graph.order() {
        spiller.visit(block);
    }
    spiller.reconcile_edges();
    spiller.spill_at_definitions();
    spiller.redefined
}

impl Spiller<'_, '_> {
    fn visit(&mut self, block: Block) {
        self.block = block;
        self.usage.after_block(self.flow, self.liveness, block, &mut self.outlooks);
        self.enter_block();
        let instructions = std::mem::take(&mut self.function.blocks[block].instructions);
        self.output = Vec::with_capacity(2 * instructions.len());
        for mut instruction in instructions {
            match instruction.kind {
                Kind::Jump => {}
                Kind::Copy => self.copy(&mut instruction),
                _ => self.operation(&instruction),
            }
            self.output.push(instruction);
        }
        self.function.blocks[block].instructions = std::mem::take(&mut self.output);
        self.leave_block();
    }

    /// An operation needs all its operands in registers.
    fn operation(&mut self, instruction: &Instruction) {
        let is_input = |value| instruction.inputs().any(|input| input.register == value);
        for input in instruction.inputs() {
            if self.tracks(input) && !self.values[input.register.index()].place.register {
                while self.held.len() + self.live_physical.len() >= self.bank.allocatable.len() {
                    let victim = self.cheapest_to_evict(is_input);
                    self.evict(victim);
                }
                self.reload(input.register);
            }
        }

        // An input that lives on may be evicted too: its register is then free for a result.
        let is_across = |value| {
            instruction.inputs().any(|input| input.register == value && input.role == Role::Across)
        };
        self.pass_inputs(instruction, is_across);
        let results = instruction.results().filter(|result| self.tracks(result)).count();
        let reserved = self.live_physical | reserved_during(self.function, self.bank, instruction);
        while self.held.len() + results + reserved.len() > self.bank.allocatable.len() {
            let victim = self.cheapest_to_evict(is_across);
            self.evict(victim);
        }
        self.pass_inputs(instruction, |_| false);

        self.define_results(instruction);
        if results == 1
            && self.function.effects(instruction).pure
            && instruction.operands.iter().all(|operand| self.tracks(operand))
        {
            let value = instruction.operands[0].register;
            self.values[value.index()].recipe = Some((self.block, self.output.len() as u32));
        }
    }

    /// A copy can read and write homes directly.
    fn copy(&mut self, copy: &mut Instruction) {
        self.pass_inputs(copy, |_| false);
        copy.retain_pairs(|[destination, _]| !(self.tracks(destination) && destination.dies()));
        for [destination, source] in copy.operands.as_chunks_mut().0 {
            let source_is_spilled =
                self.tracks(source) && !self.values[source.register.index()].place.register;
            if source_is_spilled {
                source.register = self.home(source.register);
            }
            let is_repeatable = self.function.is_constant(source.register)
                || source.register.is_physical()
                    && self.context.is_planted(Fault::RaRematMutableSource);
            if self.tracks(destination) && is_repeatable {
                self.values[destination.register.index()].home = Some(source.register);
            } else if self.tracks(destination) && source_is_spilled {
                self.define_in_home(destination);
            }
        }
        self.define_results(copy);
        if self.held.len() > 2 * Register::PER_CLASS as usize {
            self.define_surplus_in_homes(copy);
        }

        let reserved = self.live_physical | reserved_during(self.function, self.bank, copy);
        while self.held.len() + reserved.len() > self.bank.allocatable.len() {
            let victim = self.cheapest_to_evict(|_| false);
            match copy
                .operands
                .iter_mut()
                .find(|operand| operand.is_result() && operand.register == victim)
            {
                Some(destination) => {
                    self.release(victim);
                    self.define_in_home(destination);
                }
                None => self.evict(victim),
            }
        }
        copy.retain_pairs(|[destination, _]| !self.function.is_constant(destination.register));
    }

    /// Keeps in registers no more of a long copy's results than the bank could hold. One sort does
    /// the work of a search for each of the others.
    fn define_surplus_in_homes(&mut self, copy: &mut Instruction) {
        let is_held = |operand: &&mut Operand| operand.is_result() && self.tracks(operand);
        let mut results: Vec<_> = copy.operands.iter_mut().filter(is_held).collect();
        results.sort_by_key(|result| self.eviction_cost(result.register));
        results.truncate(results.len().saturating_sub(self.bank.allocatable.len()));
        results.into_iter().for_each(|result| self.define_in_home(result));
        self.held.retain(|value| self.values[value.index()].place.register);
    }

    fn tracks(&self, operand: &Operand) -> bool {
        self.bank.holds(self.function, operand.register)
    }

    /// Moves on to each input's next use, and frees the registers of those that have none.
    fn pass_inputs(&mut self, instruction: &Instruction, stays: impl Fn(Register) -> bool) {
        for input in instruction.inputs() {
            if self.tracks(input) {
                self.values[input.register.index()].next_use = input.next_use;
                if input.dies() && !stays(input.register) {
                    self.release(input.register);
                }
            } else if input.dies() {
                self.live_physical -= self.bank.physical(input.register);
            }
        }
    }

    fn define_results(&mut self, instruction: &Instruction) {
        for result in instruction.results().filter(|result| !result.dies()) {
            self.live_physical |= self.bank.physical(result.register);
            if self.tracks(result) {
                self.define_in_register(result);
            }
        }
    }

    fn define_in_register(&mut self, result: &Operand) {
        let state = &mut self.values[result.register.index()];
        state.place = Place { register: true, home: state.home.is_some() };
        state.next_use = result.next_use;
        self.held.push(result.register);
    }

    fn define_in_home(&mut self, result: &mut Operand) {
        let state = &mut self.values[result.register.index()];
        state.place = Place::HOME;
        state.next_use = result.next_use;
        result.register = self.home(result.register);
    }

    fn release(&mut self, value: Register) {
        if let Some(index) = self.held.iter().position(|&held| held == value) {
            self.held.swap_remove(index);
        }
    }

    fn home(&mut self, value: Register) -> Register {
        *self.values[value.index()]
            .home
            .get_or_insert_with(|| self.function.name_like(value, Storage::Memory))
    }

    /// The cost of bringing a value from its home, for each unit of weight.
    fn reload_cost(&self, value: Register) -> f32 {
        let home = self.values[value.index()].home.unwrap_or(value);
        if self.function.is_constant(home) { 1.0 } else { MEMORY_COST }
    }

    /// Orders values by their usage, and then from the farthest next use to the nearest.
    fn eviction_cost(&self, value: Register) -> (u32, u32) {
        let weight = self.flow.weights[self.block] as f32;
        let state = &self.values[value.index()];
        let outlook = Outlook::from_here(state.next_use, weight, self.outlooks[value.index()]);
        let spill = if state.place.home { 0.0 } else { weight * MEMORY_COST };
        // Costs are not negative, so their bits sort as they do.
        ((outlook.weight * self.reload_cost(value) + spill).to_bits(), !outlook.distance)
    }

    fn cheapest_to_evict(&self, exempt: impl Fn(Register) -> bool) -> Register {
        let candidates = self.held.iter().copied().filter(|&value| !exempt(value));
        candidates
            .min_by_key(|&value| self.eviction_cost(value))
            .expect("an instruction needs no more registers than there are")
    }

    fn evict(&mut self, value: Register) {
        self.release(value);
        if !std::mem::replace(&mut self.values[value.index()].place, Place::HOME).home {
            let spill = self.spill_of(value, self.block);
            self.output.push(spill);
        }
    }

    fn spill_of(&mut self, value: Register, block: Block) -> Instruction {
        self.values[value.index()].spill_weight += self.flow.weights[block];
        self.context.count(Rule::Spill);
        Instruction::copy(self.home(value), value, self.function.width(value))
    }

    fn reload(&mut self, value: Register) {
        let instruction = self.recomputation(value).unwrap_or_else(|| {
            let home = self.home(value);
            self.context.count(if self.function.is_constant(home) {
                Rule::RematerialiseConstant
            } else {
                Rule::Reload
            });
            Instruction::copy(value, home, self.function.width(value))
        });
        self.output.push(instruction);
        self.held.push(value);
        self.values[value.index()].place.register = true;
        self.redefined[value.index()] = true;
    }

    /// A value's definition again, if its inputs are all in registers. In strict SSA they cannot
    /// have changed since.
    fn recomputation(&mut self, value: Register) -> Option<Instruction> {
        let (block, position) = self.values[value.index()].recipe?;
        let instructions = if block == self.block {
            &self.output
        } else {
            &self.function.blocks[block].instructions
        };
        let definition = &instructions[position as usize];
        let Kind::Operation(operation) = definition.kind else { return None };
        definition.inputs().all(|input| self.held.contains(&input.register)).then(|| {
            self.context.count(Rule::Recompute);
            Instruction { kind: Kind::Recompute(operation), operands: definition.operands.clone() }
        })
    }
}
