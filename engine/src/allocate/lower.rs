//! Turns phis and parallel copies into moves and swaps.
//!
//! A cycle of n registers takes n - 1 swaps. A cycle through a slot is cut with a spare slot.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use strum::EnumCount;

use super::Flow;
use crate::machine::{
    Block, Function, Instruction, Kind, Operand, Register, RegisterData, Storage, Width,
};
use crate::{Context, Fault, Rule};

/// Up to this many pairs, searching among them is quicker than indexing them.
const SHORT_COPY: usize = 64;

/// A destination and its source.
type Pair = [Operand; 2];

struct Lowerer<'a, 'c> {
    function: &'a mut Function,
    context: &'a mut Context<'c>,
    spare_slots: [Option<Register>; Width::COUNT],
    pending: Vec<Pair>,
    output: Vec<Instruction>,
}

pub fn lower(function: &mut Function, flow: &Flow, context: &mut Context) {
    for &block in flow.graph.order() {
        copy_after_join(function, flow, block, context);
    }
    let mut lowerer = Lowerer {
        function,
        context,
        spare_slots: [None; _],
        pending: Vec::new(),
        output: Vec::new(),
    };
    for &block in flow.graph.order() {
        lowerer.lower_block(block);
    }
    function.blocks.values_mut().for_each(|block| block.parameters.clear());
}

/// A phi whose inputs all arrive in one register, which no phi overwrites, needs only one copy.
fn copy_after_join(function: &mut Function, flow: &Flow, block: Block, context: &mut Context) {
    let [first, others @ ..] = flow.graph.predecessors(block) else { return };
    let parameters = &function.blocks[block].parameters;
    let mut copy = Instruction::new(Kind::Copy);
    let mut keep = vec![true; parameters.len()];
    for (index, parameter) in parameters.iter().enumerate() {
        let argument = |from: &Block| function.argument(*from, index);
        let source = argument(first);
        if parameter.register.is_physical()
            && source.is_physical()
            && !others.is_empty()
            && others.iter().all(|from| argument(from) == source)
            && parameters.iter().all(|other| other.register != source)
        {
            copy.add_pair(parameter.register, source, parameter.width);
            keep[index] = false;
            context.count(Rule::CopyAfterJoin);
        }
    }
    if !copy.operands.is_empty() {
        function.retain_phis(&flow.graph, block, &keep);
        function.blocks[block].instructions.insert(0, copy);
    }
}

impl Lowerer<'_, '_> {
    fn lower_block(&mut self, block: Block) {
        let instructions = std::mem::take(&mut self.function.blocks[block].instructions);
        self.output = Vec::with_capacity(instructions.len() + 4);
        for mut instruction in instructions {
            match instruction.kind {
                Kind::Copy => {
                    self.pending.extend(instruction.pairs());
                    self.sequence();
                    continue;
                }
                Kind::Jump => {
                    let parameters = self.function.parameters_after(block).iter();
                    let pairs = parameters.zip(instruction.operands.drain(..));
                    self.pending.extend(pairs.map(|(&to, from)| [to, from]));
                    self.sequence();
                }
                _ => {}
            }
            self.output.push(instruction);
        }
        self.function.blocks[block].instructions = std::mem::take(&mut self.output);
    }

    /// Emits the pending pairs so that each source is read before it is overwritten.
    fn sequence(&mut self) {
        if self.pending.len() > SHORT_COPY {
            self.emit_all_but_register_cycles();
        }
        loop {
            self.pending.retain(|[destination, source]| destination.register != source.register);
            if self.pending.is_empty() {
                return;
            }
            if !self.emit_unblocked_moves() {
                self.break_cycle();
            }
        }
    }

    /// Takes linear time, and leaves no more pairs than there are registers.
    fn emit_all_but_register_cycles(&mut self) {
        self.pending.retain(|[destination, source]| destination.register != source.register);
        let mut readers = FxHashMap::<Register, u32>::default();
        let mut writers = FxHashMap::default();
        for (index, [destination, source]) in self.pending.iter().enumerate() {
            *readers.entry(source.register).or_default() += 1;
            writers.insert(destination.register, index);
        }
        let unblocked: Vec<_> = (0..self.pending.len())
            .filter(|&index| !readers.contains_key(&self.pending[index][0].register))
            .collect();
        // Counts a read of a place, and gives the pair that writes it if that was the last.
        let mut unblock = |source: Register| {
            let count = readers.get_mut(&source)?;
            *count -= 1;
            writers.get(&source).copied().filter(|_| *count == 0)
        };
        let mut emitted = vec![false; self.pending.len()];
        for index in unblocked {
            self.emit_chain(Some(index), &mut emitted, &mut unblock);
        }
        for index in 0..self.pending.len() {
            let source = self.pending[index][1].register;
            if !emitted[index] && !source.is_physical() {
                self.read_into_spare_slot(index);
                self.emit_chain(unblock(source), &mut emitted, &mut unblock);
            }
        }
        let mut emitted = emitted.into_iter();
        self.pending.retain(|_| emitted.next() == Some(false));
    }

    /// Emits a pair, then the one that this unblocks, and so on.
    fn emit_chain(
        &mut self,
        mut next: Option<usize>,
        emitted: &mut [bool],
        mut unblock: impl FnMut(Register) -> Option<usize>,
    ) {
        while let Some(index) = next {
            let pair @ [_, source] = self.pending[index];
            self.emit(Kind::Move, pair);
            emitted[index] = true;
            next = unblock(source.register);
        }
    }

    /// Emits moves whose destination nothing still reads, and tells whether there was any.
    fn emit_unblocked_moves(&mut self) -> bool {
        let before = self.pending.len();
        let mut index = 0;
        while let Some(&pair) = self.pending.get(index) {
            if self.pending.iter().any(|[_, source]| source.register == pair[0].register) {
                index += 1;
            } else {
                self.pending.swap_remove(index);
                self.emit(Kind::Move, pair);
            }
        }
        self.pending.len() < before
    }

    /// Only disjoint cycles are pending. Slots are cut out first, so that swaps see only registers.
    fn break_cycle(&mut self) {
        if let Some(index) =
            self.pending.iter().position(|[_, source]| !source.register.is_physical())
        {
            return self.read_into_spare_slot(index);
        }
        let pair @ [destination, source] = self.pending.swap_remove(0);
        self.emit(Kind::Swap, pair);
        if self.context.is_planted(Fault::RaCycleReversed) {
            let run = self.output.rsplit_mut(|earlier| earlier.kind != Kind::Swap).next();
            run.into_iter().for_each(|swaps| swaps.rotate_right(1));
        }
        for [reader, read] in &mut self.pending {
            if read.register == destination.register {
                read.register = source.register;
                self.context.count(if reader.register == source.register {
                    Rule::Swap
                } else {
                    Rule::LongCycle
                });
            }
        }
    }

    /// Cuts the cycle of the pair at `index`.
    fn read_into_spare_slot(&mut self, index: usize) {
        let [destination, source] = self.pending[index];
        let spare = self.spare_slot(source.register, destination.width);
        assert!(source.register != spare, "a parallel copy writes one place twice");
        self.emit(Kind::Move, [Operand { register: spare, ..destination }, source]);
        self.pending[index][1].register = spare;
        self.context.count(Rule::CycleThroughSlot);
    }

    fn spare_slot(&mut self, like: Register, width: Width) -> Register {
        *self.spare_slots[width as usize].get_or_insert_with(|| {
            let data =
                RegisterData { width, storage: Storage::Memory, ..self.function.registers[like] };
            let slot = self.function.registers.push(data);
            self.function.slots.push(slot);
            slot
        })
    }

    fn emit(&mut self, kind: Kind, [destination, source]: Pair) {
        self.output.push(Instruction { kind, operands: smallvec![destination, source] });
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::machine::{Class, Role};
    use crate::{Isa, Options, Trace};

    const REGISTERS: usize = 24;

    /// For each place, the one that it copies: a permutation, with a few entries redirected.
    fn sources() -> impl Strategy<Value = Vec<usize>> {
        let permutation =
            |range: std::ops::Range<_>| Just(range.collect::<Vec<_>>()).prop_shuffle();
        (REGISTERS + 1..3 * SHORT_COPY, 0..=REGISTERS)
            .prop_flat_map(move |(count, apart)| {
                let changes = prop::collection::vec((0..count, 0..count), 0..4);
                (permutation(0..apart), permutation(apart..count), changes)
            })
            .prop_map(|(mut sources, rest, changes)| {
                sources.extend(rest);
                changes.into_iter().for_each(|(to, from)| sources[to] = from);
                sources
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_moves_and_swaps_do_what_the_parallel_copy_does(sources in sources()) {
            let mut function = Function::default();
            let mut places: Vec<_> =
                (0..REGISTERS as u8).map(|number| Register::physical(Class::General, number)).collect();
            let like = places[0];
            places.resize_with(sources.len(), || function.name_like(like, Storage::Memory));
            let pair = |(to, &from): (usize, &usize)| {
                [Operand::new(Role::Result, places[to]), Operand::new(Role::Input, places[from])]
            };
            let (options, trace) = (&Options::new(Isa::AArch64), &mut Trace::default());
            let mut lowerer = Lowerer {
                function: &mut function,
                context: &mut Context { options, trace },
                spare_slots: [None; _],
                pending: sources.iter().enumerate().map(pair).collect(),
                output: Vec::new(),
            };
            lowerer.sequence();

            let mut contents: Vec<_> = lowerer.function.registers.keys().collect();
            for Instruction { kind, operands } in lowerer.output {
                let [to, from] = [0, 1].map(|index| operands[index].register);
                if kind == Kind::Swap {
                    prop_assert!(to.is_physical() && from.is_physical());
                    contents.swap(to.index(), from.index());
                } else {
                    contents[to.index()] = contents[from.index()];
                }
            }
            for (place, from) in places.iter().zip(sources) {
                prop_assert_eq!(contents[place.index()], places[from]);
            }
        }
    }
}
