//! Turns phis and parallel copies into moves and swaps.
//!
//! A cycle of n registers takes n - 1 swaps. A cycle through a slot is cut with a spare slot.

use smallvec::smallvec;
use strum::EnumCount;

use super::Flow;
use crate::machine::{
    Block, Function, Instruction, Kind, Operand, Register, RegisterData, Storage, Width,
};
use crate::{Context, Fault, Rule};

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
    let mut copy = Instruction { kind: Kind::Copy, operands: smallvec![] };
    let mut keep = vec![true; parameters.len()];
    for (index, parameter) in parameters.iter().enumerate() {
        let argument = |from: &Block| function.blocks[*from].terminator().operands[index].register;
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
                    let parameters =
                        &self.function.blocks[self.function.blocks[block].successors[0]].parameters;
                    self.pending.extend(
                        parameters
                            .iter()
                            .zip(instruction.operands.drain(..))
                            .map(|(&to, from)| [to, from]),
                    );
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
            let [destination, source] = self.pending[index];
            let spare = self.spare_slot(source.register, destination.width);
            assert!(source.register != spare, "a parallel copy writes one place twice");
            self.emit(Kind::Move, [Operand { register: spare, ..destination }, source]);
            self.pending[index][1].register = spare;
            self.context.count(Rule::CycleThroughSlot);
            return;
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
