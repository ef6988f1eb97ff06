//! Gives the spilled values slots, and drops the spills that no path reloads.
//!
//! Values of one width whose live ranges are apart share a slot: first along the copies between
//! them, heaviest first, which makes those copies vanish, and then wherever they fit.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use cranelift_entity::EntityRef;
use strum::EnumCount;

use super::liveness::{Liveness, TooLong};
use super::{Flow, leader};
use crate::machine::{Block, Function, Kind, Operand, Register, Storage, Width};
use crate::{Context, Fault, Rule};

/// So many slots are searched for a gap. A further one is reused only after its last range.
const SEARCHED_SLOTS: usize = 512;

/// Disjoint half-open ranges of positions, in order.
#[derive(Clone, Default)]
struct Ranges(Vec<(u32, u32)>);

impl Ranges {
    fn overlaps(&self, other: &Ranges) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().any(|&(start, end)| {
            let next = many.0.partition_point(|range| range.1 <= start);
            many.0.get(next).is_some_and(|range| range.0 < end)
        })
    }

    fn absorb(&mut self, other: Ranges) {
        let Some(first) = other.0.first() else { return };
        let unchanged = self.0.partition_point(|range| range < first);
        self.0.extend(other.0);
        self.0[unchanged..].sort();
    }
}

struct Spilled {
    /// By name. A name that joins another's group hands its ranges over.
    ranges: Vec<Ranges>,
    /// The weight, destination and source of each copy from memory to memory.
    copies: Vec<(i64, Register, Register)>,
    /// During a backward scan, by name, the end of its range if it is live.
    ends: Vec<Option<u32>>,
}

pub fn assign(function: &mut Function, flow: &Flow, context: &mut Context) -> Result<(), TooLong> {
    let mut names: Vec<_> =
        function.registers.keys().filter(|&name| is_spilled(function, name)).collect();
    if names.is_empty() {
        return Ok(());
    }
    let Spilled { mut ranges, mut copies, .. } = Spilled::new(function, flow, context)?;

    let mut leaders: Vec<_> = function.registers.keys().collect();
    copies.sort_unstable_by_key(|&(weight, destination, source)| {
        (Reverse(weight), destination, source)
    });
    for (_, destination, source) in copies {
        let mut groups = [destination, source].map(|name| leader(&mut leaders, name));
        groups.sort_by_key(|group| ranges[group.index()].0.len());
        let [small, large] = groups;
        let same_width = function.width(small) == function.width(large);
        if small != large && same_width && !ranges[small.index()].overlaps(&ranges[large.index()]) {
            let moved = std::mem::take(&mut ranges[small.index()]);
            ranges[large.index()].absorb(moved);
            leaders[small.index()] = large;
            context.count(Rule::SlotSharedAlongCopy);
        }
    }

    names.retain(|name| !ranges[name.index()].0.is_empty());
    names.sort_unstable_by_key(|name| (ranges[name.index()].0[0], *name));
    // By width, the slots that are not searched, with the end of each one's last range.
    let mut further: [BinaryHeap<Reverse<(u32, Register)>>; Width::COUNT] = Default::default();
    for name in names {
        let own = std::mem::take(&mut ranges[name.index()]);
        let fits = |slot: &Register| {
            (function.width(*slot) == function.width(name)
                || context.is_planted(Fault::RaSlotWidthFromCopy))
                && !ranges[slot.index()].overlaps(&own)
        };
        let searched = function.slots.iter().take(SEARCHED_SLOTS).copied().find(fits);
        let further = &mut further[function.width(name) as usize];
        let ended = || {
            let earliest = further.peek_mut().filter(|earliest| earliest.0.0 <= own.0[0].0)?;
            Some(PeekMut::pop(earliest).0.1)
        };
        let slot = searched.or_else(ended).inspect(|_| context.count(Rule::SlotReused));
        leaders[name.index()] = slot.unwrap_or_else(|| {
            function.slots.push(name);
            name
        });
        if searched.is_none() && function.slots.len() > SEARCHED_SLOTS {
            further.push(Reverse((own.0[own.0.len() - 1].1, leaders[name.index()])));
        }
        ranges[leaders[name.index()].index()].absorb(own);
    }

    for block in function.blocks.values_mut() {
        let operands =
            block.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands);
        for operand in operands.chain(&mut block.parameters) {
            operand.register = leader(&mut leaders, operand.register);
        }
    }
    Ok(())
}

fn is_spilled(function: &Function, name: Register) -> bool {
    function.storage(name) == Storage::Memory
}

impl Spilled {
    fn new(
        function: &mut Function,
        flow: &Flow,
        context: &mut Context,
    ) -> Result<Spilled, TooLong> {
        let liveness = Liveness::new(function, &flow.graph, |name| is_spilled(function, name))?;
        let count = function.registers.len();
        let mut spilled = Spilled {
            ranges: vec![Ranges::default(); count],
            copies: Vec::new(),
            ends: vec![None; count],
        };
        // An instruction reads at an even position and writes at the next. Parameters have a pair too.
        let mut position =
            function.blocks.values().map(|block| 2 * block.instructions.len() as u32 + 2).sum();
        for &block in flow.graph.order().iter().rev() {
            for name in flow.graph.successors(block).iter().flat_map(|&to| liveness.live_in(to)) {
                spilled.ends[name.index()] = Some(position);
            }
            position = spilled.scan(function, flow, block, position, context);
            for &name in liveness.live_in(block) {
                spilled.begin(name, position);
            }
        }
        spilled.ranges.iter_mut().for_each(|ranges| ranges.0.reverse());
        Ok(spilled)
    }

    /// Scans a block backwards from its end at `position`, and returns the position of its start.
    fn scan(
        &mut self,
        function: &mut Function,
        flow: &Flow,
        block: Block,
        mut position: u32,
        context: &mut Context,
    ) -> u32 {
        let weight = flow.weights[block];
        let mut instructions = std::mem::take(&mut function.blocks[block].instructions);
        let in_memory = |operand: &Operand| is_spilled(function, operand.register);
        for instruction in instructions.iter_mut().rev() {
            position -= 2;
            match instruction.kind {
                Kind::Copy => instruction.retain_pairs(|[destination, source]| {
                    if in_memory(destination) && !self.begin(destination.register, position + 1) {
                        context.count(Rule::DeadSpill);
                        return false;
                    }
                    if in_memory(destination) && in_memory(source) {
                        self.copies.push((weight, destination.register, source.register));
                    }
                    true
                }),
                Kind::Jump => {
                    for (to, from) in
                        function.parameters_after(block).iter().zip(&instruction.operands)
                    {
                        if in_memory(to) && in_memory(from) {
                            self.copies.push((weight, to.register, from.register));
                        }
                    }
                }
                _ => continue,
            }
            for input in instruction.inputs().filter(|input| in_memory(input)) {
                self.ends[input.register.index()].get_or_insert(position + 1);
            }
        }
        position -= 2;
        for parameter in
            function.blocks[block].parameters.iter().filter(|parameter| in_memory(parameter))
        {
            // Its edges write it even if nothing reads it.
            self.ends[parameter.register.index()].get_or_insert(position + 1);
            self.begin(parameter.register, position);
        }
        function.blocks[block].instructions = instructions;
        position
    }

    /// Starts the range of `name` here, if it is live.
    fn begin(&mut self, name: Register, start: u32) -> bool {
        let Some(end) = self.ends[name.index()].take() else { return false };
        let ranges = &mut self.ranges[name.index()].0;
        match ranges.last_mut() {
            Some(following) if following.0 == end => following.0 = start,
            _ => ranges.push((start, end)),
        }
        true
    }
}
