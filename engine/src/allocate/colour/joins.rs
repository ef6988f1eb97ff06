//! Colouring across edges. A block with one predecessor inherits its registers; a join chooses
//! afresh, leaning towards its coloured predecessors and steering the others.

use cranelift_entity::EntityRef;

use super::Colourer;
use crate::allocate::penalty::Costs;
use crate::machine::{Block, Register, RegisterSet};
use crate::{Fault, Rule};

/// Something that needs a register on entry to a join.
#[derive(Clone, Copy)]
enum Arrival {
    /// By position among the live values.
    Live(usize),
    /// By position among the parameters.
    Parameter(usize),
}

impl Colourer<'_, '_> {
    pub(super) fn enter_block(&mut self, block: Block) {
        self.occupied = RegisterSet::EMPTY;
        self.live_physical = RegisterSet::EMPTY;
        if self.flow.is_join(self.function, block) {
            self.choose_at_join(block);
        } else {
            for (index, &value) in self.liveness.range(block).zip(self.liveness.live_in(block)) {
                self.occupy(self.entries[index], value);
            }
        }
    }

    pub(super) fn leave_block(&mut self, block: Block) {
        self.coloured[block] = true;
        for &to in self.flow.graph.successors(block) {
            let numbers = self.liveness.live_in(to).iter().map(|value| self.numbers[value.index()]);
            if self.flow.is_join(self.function, to) {
                self.exits[block] = numbers.collect();
            } else {
                self.entries[self.liveness.range(to)]
                    .iter_mut()
                    .zip(numbers)
                    .for_each(|(entry, number)| *entry = number);
            }
        }
    }

    fn choose_at_join(&mut self, block: Block) {
        let parameters = &self.function.blocks[block].parameters;
        let parameters = (0..parameters.len()).filter(|&index| self.tracks(&parameters[index]));
        let live = 0..self.liveness.live_in(block).len();
        let mut arrivals: Vec<_> =
            live.map(Arrival::Live).chain(parameters.map(Arrival::Parameter)).collect();

        // Those whose first choice is gone wait, so that they take no other's first choice.
        let mut free = self.bank.allocatable;
        arrivals.retain(|&arrival| {
            let (costs, preferred) = self.costs_at_join(block, arrival);
            let number = self.cheapest(&costs, free);
            let loses = preferred
                .numbers()
                .any(|other| costs[usize::from(other)] < costs[usize::from(number)]);
            let waits = loses || preferred.is_empty();
            if !waits {
                self.settle(block, arrival, number, &mut free);
            }
            waits
        });
        for arrival in arrivals {
            let number = self.cheapest(&self.costs_at_join(block, arrival).0, free);
            self.settle(block, arrival, number, &mut free);
        }
    }

    fn value_of(&self, block: Block, arrival: Arrival) -> Register {
        match arrival {
            Arrival::Live(index) => self.liveness.live_in(block)[index],
            Arrival::Parameter(index) => self.function.blocks[block].parameters[index].register,
        }
    }

    /// Its costs, and the registers in which the coloured predecessors have it.
    fn costs_at_join(&self, block: Block, arrival: Arrival) -> (Costs, RegisterSet) {
        let mut costs = *self.penalties.costs(self.value_of(block, arrival));
        let mut preferred = RegisterSet::EMPTY;
        for &from in self.flow.graph.predecessors(block).iter().filter(|&&from| self.coloured[from])
        {
            let register = match arrival {
                Arrival::Live(index) => RegisterSet::one(self.exits[from][index]),
                Arrival::Parameter(index) => {
                    self.bank.physical(self.function.argument(from, index))
                }
            };
            preferred |= register;
            register
                .numbers()
                .for_each(|number| costs[usize::from(number)] -= self.flow.weights[from]);
        }
        (costs, preferred)
    }

    fn settle(&mut self, block: Block, arrival: Arrival, number: u8, free: &mut RegisterSet) {
        let value = self.value_of(block, arrival);
        *free -= RegisterSet::one(number);
        for &from in
            self.flow.graph.predecessors(block).iter().filter(|&&from| !self.coloured[from])
        {
            let source = match arrival {
                Arrival::Live(_) => value,
                Arrival::Parameter(index) => self.function.argument(from, index),
            };
            if self.penalties.are_shared(source, value) {
                self.penalties.prefer_at_end(self.flow, from, value, number);
            }
        }
        match arrival {
            Arrival::Live(index) => self.entries[self.liveness.range(block).start + index] = number,
            Arrival::Parameter(index) => {
                let parameter = &mut self.function.blocks[block].parameters[index];
                parameter.register = self.bank.register(number);
                if parameter.dies() {
                    if self.context.is_planted(Fault::RaDeadPhiPressure) {
                        *free |= RegisterSet::one(number);
                    }
                    return;
                }
            }
        }
        self.occupy(number, value);
    }

    /// Adds a phi for each live value that some edge brings in another register.
    pub(super) fn add_physical_phis(&mut self) {
        let is_careless = self.context.is_planted(Fault::RaTrivialPhiWrongReg);
        for &block in self.flow.graph.order() {
            if !self.flow.is_join(self.function, block) {
                continue;
            }
            let predecessors = self.flow.graph.predecessors(block);
            let entries = &self.entries[self.liveness.range(block)];
            for (index, (&value, &number)) in
                self.liveness.live_in(block).iter().zip(entries).enumerate()
            {
                let compared = match predecessors {
                    [_, latches @ ..]
                        if is_careless && self.flow.loops.headed_by(block).is_some() =>
                    {
                        latches
                    }
                    all => all,
                };
                if compared.iter().any(|&from| self.exits[from][index] != number) {
                    let register = |from| self.bank.register(self.exits[from][index]);
                    let arguments = predecessors.iter().map(|&from| (from, register(from)));
                    let width = self.function.width(value);
                    self.function.add_phi(block, self.bank.register(number), width, arguments);
                    self.context.count(Rule::PhysicalPhi);
                }
            }
        }
    }
}
