//! Which names are live where, and how many registers that takes.
//!
//! Each name is traced backwards from its uses to its definitions, of which there may be several,
//! so the work is proportional to the total length of the live ranges. That can be the square of
//! a function's size, so it has a limit, which bounds the work and memory of the later steps too.

use std::ops::Range;

use cranelift_entity::EntityRef;
use phizz_ir::graph::Graph;

use super::{Bank, Flow};
use crate::machine::{Block, Function, Instruction, Kind, NextUse, Register, RegisterSet, Role};
use crate::{Fault, Faults};

/// The most live names, summed over a function's blocks.
pub const MAXIMUM_TOTAL: usize = 20_000_000;

/// A function's live ranges exceed [`MAXIMUM_TOTAL`].
pub struct TooLong;

/// The names that are live on entry to each block, without its parameters.
pub struct Liveness {
    /// The lists of all blocks, end to end.
    names: Vec<Register>,
    starts: Vec<u32>,
    /// Beside `names`: the first use in the block. Only [`Liveness::of_bank`] fills it.
    first_uses: Vec<NextUse>,
    /// The most registers that each block needs at once. Only [`Liveness::of_bank`] fills it.
    pressures: Vec<u32>,
}

impl Liveness {
    pub fn new(
        function: &Function,
        graph: &Graph,
        tracked: impl Fn(Register) -> bool,
    ) -> Result<Liveness, TooLong> {
        let mut events = boundary_events(function, tracked);
        events.sort_unstable();

        let none = Register::new(0);
        let mut defining = vec![none; function.blocks.len()];
        let mut live = vec![none; function.blocks.len()];
        let mut found = Vec::with_capacity(8 * events.len());
        // The name of each use, and where the blocks that were found from it start.
        let mut runs = Vec::with_capacity(events.len());
        let mut counts = vec![0; function.blocks.len() + 1];
        let mut pending = Vec::new();
        for event in events {
            let Event { name, is_use, block } = Event::unpack(event);
            if !is_use {
                defining[block.index()] = name;
                continue;
            }
            runs.push((name, found.len()));
            pending.push(block);
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut live[block.index()], name) != name {
                    found.push(block);
                    counts[block.index()] += 1;
                    pending.extend(
                        graph
                            .predecessors(block)
                            .iter()
                            .filter(|from| defining[from.index()] != name),
                    );
                }
            }
            if found.len() > MAXIMUM_TOTAL {
                return Err(TooLong);
            }
        }

        // A counting sort by block, which leaves each count as the start of its list.
        let mut total = 0;
        for count in &mut counts {
            total += *count;
            *count = total;
        }
        let mut names = vec![none; found.len()];
        for (name, start) in runs.into_iter().rev() {
            for block in found.drain(start..) {
                counts[block.index()] -= 1;
                names[counts[block.index()] as usize] = name;
            }
        }
        Ok(Liveness { names, starts: counts, first_uses: Vec::new(), pressures: Vec::new() })
    }

    /// The liveness of a bank's values. It also sets `next_use` in their operands, and in those
    /// of physical registers.
    pub fn of_bank(
        function: &mut Function,
        flow: &Flow,
        bank: &Bank,
        planted: Faults,
    ) -> Result<Liveness, TooLong> {
        let mut liveness = Liveness::new(function, &flow.graph, |name| bank.holds(function, name))?;
        liveness.first_uses = vec![NextUse::LATER; liveness.names.len()];
        let mut next_uses = vec![NextUse::NEVER; function.registers.len()];
        for block in function.blocks.keys() {
            liveness.annotate(function, bank, block, &mut next_uses, planted);
        }
        Ok(liveness)
    }

    /// A block's part of any table that lies beside the lists of live names.
    pub fn range(&self, block: Block) -> Range<usize> {
        self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize
    }

    /// The length of such a table.
    pub fn total(&self) -> usize {
        self.names.len()
    }

    pub fn live_in(&self, block: Block) -> &[Register] {
        &self.names[self.range(block)]
    }

    pub fn first_uses(&self, block: Block) -> &[NextUse] {
        &self.first_uses[self.range(block)]
    }

    pub fn pressure(&self, block: Block) -> usize {
        self.pressures[block.index()] as usize
    }

    pub fn maximum_pressure(&self) -> usize {
        self.pressures.iter().copied().max().unwrap_or(0) as usize
    }

    /// Scans a block backwards. `next_uses` is all `NEVER` before and after.
    fn annotate(
        &mut self,
        function: &mut Function,
        bank: &Bank,
        block: Block,
        next_uses: &mut [NextUse],
        planted: Faults,
    ) {
        let mut data = std::mem::take(&mut function.blocks[block]);
        let mut live = 0;
        for name in data.successors.iter().flat_map(|&to| self.live_in(to)) {
            live += usize::from(
                std::mem::replace(&mut next_uses[name.index()], NextUse::LATER) == NextUse::NEVER,
            );
        }
        let counts = |name| bank.holds(function, name) || !bank.physical(name).is_empty();
        let mut pressure = live;
        for (position, instruction) in data.instructions.iter_mut().enumerate().rev() {
            let results = instruction.operands.iter_mut().filter(|operand| operand.is_result());
            for result in results.filter(|result| counts(result.register)) {
                result.next_use =
                    std::mem::replace(&mut next_uses[result.register.index()], NextUse::NEVER);
                live -= usize::from(!result.dies());
            }
            let through = live;
            for input in instruction.operands.iter_mut().filter(|input| !input.is_result()) {
                input.next_use = next_uses[input.register.index()];
            }
            for input in instruction.inputs().filter(|input| counts(input.register)) {
                let here = NextUse(position as u32);
                live += usize::from(
                    std::mem::replace(&mut next_uses[input.register.index()], here)
                        == NextUse::NEVER,
                );
            }
            pressure =
                pressure.max(live).max(through + needed_besides(function, bank, instruction));
        }
        for parameter in data.parameters.iter_mut().filter(|parameter| counts(parameter.register)) {
            parameter.next_use =
                std::mem::replace(&mut next_uses[parameter.register.index()], NextUse::NEVER);
            live += usize::from(parameter.dies() && !planted.contains(Fault::RaDeadPhiPressure));
        }
        for index in self.range(block) {
            self.first_uses[index] =
                std::mem::replace(&mut next_uses[self.names[index].index()], NextUse::NEVER);
        }
        for number in bank.allocatable.numbers() {
            next_uses[bank.register(number).index()] = NextUse::NEVER;
        }
        self.pressures.push(pressure.max(live) as u32);
        function.blocks[block] = data;
    }
}

/// The physical registers that no value may occupy while an instruction writes its results.
pub fn reserved_during(function: &Function, bank: &Bank, instruction: &Instruction) -> RegisterSet {
    let overwritten = bank.overwritten(function, instruction);
    if instruction.kind == Kind::Copy {
        return overwritten;
    }
    instruction.inputs().fold(overwritten, |set, input| set | bank.physical(input.register))
}

/// An upper bound on the registers that an instruction needs besides the values that outlive it.
fn needed_besides(function: &Function, bank: &Bank, instruction: &Instruction) -> usize {
    let own = (instruction.operands.iter())
        .filter(|operand| operand.is_result() || operand.role == Role::Across && operand.dies())
        .filter(|operand| bank.holds(function, operand.register));
    own.count() + reserved_during(function, bank, instruction).len()
}

/// A block that defines a name, or that reads it before defining it.
struct Event {
    name: Register,
    is_use: bool,
    block: Block,
}

impl Event {
    /// Packed events sort by name, with the definitions first.
    fn pack(self) -> u64 {
        u64::from(self.name.as_u32()) << 32
            | u64::from(self.is_use) << 31
            | u64::from(self.block.as_u32())
    }

    fn unpack(packed: u64) -> Event {
        Event {
            name: Register::from_u32((packed >> 32) as u32),
            is_use: packed >> 31 & 1 != 0,
            block: Block::from_u32(packed as u32 & u32::MAX >> 1),
        }
    }
}

/// The packed events of the names that are live across some block boundary.
fn boundary_events(function: &Function, tracked: impl Fn(Register) -> bool) -> Vec<u64> {
    let mut last_mention = vec![u32::MAX; function.registers.len()];
    let mut crosses = vec![false; function.registers.len()];
    let mut events = Vec::with_capacity(2 * function.registers.len());
    for (block, data) in &function.blocks {
        let mut mention = |name: Register, is_use: bool| {
            let is_first = std::mem::replace(&mut last_mention[name.index()], block.as_u32())
                != block.as_u32();
            if (is_first || !is_use) && tracked(name) {
                crosses[name.index()] |= is_use;
                events.push(Event { name, is_use, block }.pack());
            }
        };
        data.parameters.iter().for_each(|parameter| mention(parameter.register, false));
        for instruction in &data.instructions {
            instruction.inputs().for_each(|input| mention(input.register, true));
            instruction.results().for_each(|result| mention(result.register, false));
        }
    }
    events.retain(|&event| crosses[Event::unpack(event).name.index()]);
    events
}
