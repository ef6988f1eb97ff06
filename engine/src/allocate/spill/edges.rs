//! Spilling across edges: what a join keeps in registers, and the code that makes its edges agree.

use cranelift_entity::EntityRef;

use super::usage::Outlook;
use super::{MEMORY_COST, Place, Spiller};
use crate::Rule;
use crate::machine::{Block, NextUse, Register, RegisterSet, Storage};

/// A live value or a parameter of a join.
struct Candidate {
    /// Its position in the predecessors' exits.
    index: usize,
    /// What a register saves, with the value's uses.
    benefit: f32,
    /// A live value that the loop which starts here never reads.
    idle: bool,
}

impl Spiller<'_, '_> {
    pub(super) fn enter_block(&mut self) {
        let block = self.block;
        let parameters = if self.flow.is_join(self.function, block) {
            self.choose_at_join()
        } else {
            Vec::new()
        };
        self.held.clear();
        self.live_physical = RegisterSet::EMPTY;
        let values = self.liveness.live_in(block).iter().zip(self.liveness.first_uses(block));
        for ((&value, &first_use), &place) in values.zip(&self.entries[self.liveness.range(block)])
        {
            let state = &mut self.values[value.index()];
            (state.place, state.next_use) = (place, first_use);
            if place.register {
                self.held.push(value);
            }
        }
        for (index, place) in parameters.into_iter().enumerate() {
            let mut parameter = self.function.blocks[block].parameters[index];
            if !self.tracks(&parameter) {
                continue;
            } else if place.register {
                self.define_in_register(&parameter);
            } else {
                self.context.count(Rule::PhiInMemory);
                self.define_in_home(&mut parameter);
                self.function.blocks[block].parameters[index] = parameter;
            }
        }
    }

    pub(super) fn leave_block(&mut self) {
        for &to in self.flow.graph.successors(self.block) {
            let places =
                self.liveness.live_in(to).iter().map(|value| self.values[value.index()].place);
            if self.flow.is_join(self.function, to) {
                let arguments = self.function.blocks[self.block].terminator().operands.iter();
                let arguments = arguments.map(|argument| match self.tracks(argument) {
                    true => self.values[argument.register.index()].place,
                    false => Place::HOME,
                });
                self.exits[self.block] = places.chain(arguments).collect();
            } else {
                self.entries[self.liveness.range(to)]
                    .iter_mut()
                    .zip(places)
                    .for_each(|(entry, place)| *entry = place);
            }
        }
    }

    /// Sets the entries of the live values, and returns the places of the parameters.
    fn choose_at_join(&mut self) -> Vec<Place> {
        let live = self.liveness.range(self.block);
        let count = live.len() + self.function.blocks[self.block].parameters.len();
        let mut candidates: Vec<_> = (0..count).filter_map(|index| self.candidate(index)).collect();
        let registers = self.bank.allocatable.len();
        if candidates.len() > registers || self.flow.loops.headed_by(self.block).is_some() {
            candidates.sort_by(|left, right| right.benefit.total_cmp(&left.benefit));
            candidates.truncate(registers);
            self.hoist_spills(&mut candidates);
        }

        let mut places = vec![Place::HOME; count];
        for Candidate { index, .. } in candidates {
            let home = index < live.len()
                && self
                    .flow
                    .forward_predecessors(self.block)
                    .all(|from| self.exits[from][index].home);
            places[index] = Place { home, ..Place::REGISTER };
        }
        let parameters = places.split_off(live.len());
        self.entries[live].copy_from_slice(&places);
        parameters
    }

    /// The live value or parameter at `index`, unless its home is cheaper than a register.
    fn candidate(&self, index: usize) -> Option<Candidate> {
        let block = self.block;
        let live = self.liveness.live_in(block);
        let (value, first_use) = match live.get(index) {
            Some(&value) => (value, self.liveness.first_uses(block)[index]),
            None => {
                let parameter = &self.function.blocks[block].parameters[index - live.len()];
                self.tracks(parameter).then_some((parameter.register, parameter.next_use))?
            }
        };
        if first_use == NextUse::NEVER {
            return None;
        }

        let mut saving = 0.0;
        for from in self.flow.forward_predecessors(self.block) {
            let (place, weight) = (self.exits[from][index], self.flow.weights[from] as f32);
            let source = match live.get(index) {
                Some(&value) => value,
                None => self.function.argument(from, index - live.len()),
            };
            let is_stored =
                place.home && (index < live.len() || self.reload_cost(source) == MEMORY_COST);
            saving += if is_stored { 0.0 } else { weight * MEMORY_COST };
            saving -= if place.register { 0.0 } else { weight * self.reload_cost(source) };
        }

        let is_header = self.flow.loops.headed_by(block).is_some();
        let idle = is_header
            && index < live.len()
            && !self.usage.read_in_loop[self.liveness.range(block).start + index];
        let outlook = Outlook::from_here(
            first_use,
            self.flow.weights[block] as f32,
            self.outlooks[value.index()],
        );
        let usage = if idle { 0.0 } else { outlook.weight * self.reload_cost(value) };
        let wanted = if is_header { saving + usage } else { saving };
        (wanted >= 0.0).then_some(Candidate { index, benefit: saving + usage, idle })
    }

    /// Spills, ahead of a loop, values that it never reads and would otherwise evict at more cost.
    fn hoist_spills(&mut self, candidates: &mut Vec<Candidate>) {
        let loops = &self.flow.loops;
        let Some(this) = loops.headed_by(self.block).and(loops.around(self.block)) else { return };
        let entry_weight: i64 =
            self.flow.forward_predecessors(self.block).map(|from| self.flow.weights[from]).sum();
        let pressure = self.peaks.pressure_above(this, entry_weight);
        let idle = self.usage.read_in_loop[self.liveness.range(self.block)]
            .iter()
            .filter(|&&read| !read)
            .count();
        let mut room = self.bank.allocatable.len().saturating_sub(pressure.saturating_sub(idle));
        candidates.retain(|candidate| {
            if !candidate.idle {
                return true;
            }
            let fits = room > 0;
            room = room.saturating_sub(1);
            if !fits {
                self.context.count(Rule::SpillBeforeLoop);
            }
            fits
        });
    }

    pub(super) fn reconcile_edges(&mut self) {
        for &block in self.flow.graph.order() {
            if self.flow.is_join(self.function, block) {
                self.name_arguments(block);
                for (index, &value) in self.liveness.live_in(block).iter().enumerate() {
                    self.reconcile_value(block, index, value);
                }
            }
        }
    }

    /// Passes each argument from the kind of place that its parameter has, where it is in both.
    fn name_arguments(&mut self, block: Block) {
        let live = self.liveness.live_in(block).len();
        for &from in self.flow.graph.predecessors(block) {
            for index in 0..self.function.blocks[block].parameters.len() {
                let argument = self.function.blocks[from].terminator().operands[index];
                let place = self.exits[from][live + index];
                let to_memory =
                    self.function.storage(self.function.blocks[block].parameters[index].register)
                        == Storage::Memory;
                if self.tracks(&argument) && (!place.register || place.home && to_memory) {
                    self.function.blocks[from].terminator_mut().operands[index].register =
                        self.home(argument.register);
                }
            }
        }
    }

    fn reconcile_value(&mut self, block: Block, index: usize, value: Register) {
        let wanted = self.entries[self.liveness.range(block).start + index];
        let predecessors = self.flow.graph.predecessors(block);
        for &from in predecessors {
            if wanted.home && !self.exits[from][index].home {
                let spill = self.spill_of(value, from);
                self.function.blocks[from].insert_before_terminator(spill);
                self.context.count(Rule::SpillOnEdge);
            }
        }
        // A reload before the jump could lack a register, so it becomes the argument of a phi.
        if wanted.register && predecessors.iter().any(|&from| !self.exits[from][index].register) {
            let home = self.home(value);
            let arguments = predecessors
                .iter()
                .map(|&from| (from, if self.exits[from][index].register { value } else { home }));
            self.function.add_phi(block, value, self.function.width(value), arguments);
            self.redefined[value.index()] = true;
            self.context.count(Rule::ReloadOnEdge);
        }
    }
}
