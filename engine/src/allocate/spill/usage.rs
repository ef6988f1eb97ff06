//! How much it matters that a value is in a register at a block boundary.
//!
//! A value's usage is the expected weight of its first use over the forward paths from a point.
//! A retreating edge counts as a use if the loop reads the value.

use cranelift_entity::EntityRef;

use crate::allocate::Flow;
use crate::allocate::liveness::Liveness;
use crate::machine::{Block, Function, NextUse};

/// Makes every use in a later block farther than any use in this one.
const BLOCK_DISTANCE: u32 = 1 << 24;

#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    pub weight: f32,
    /// Instructions until the nearest use.
    pub distance: u32,
}

impl Outlook {
    pub const NONE: Outlook = Outlook { weight: 0.0, distance: u32::MAX };

    /// The outlook inside a block of this weight, given the one after the block.
    pub fn from_here(next_use: NextUse, weight: f32, after: Outlook) -> Outlook {
        match next_use {
            NextUse::NEVER => Outlook::NONE,
            NextUse::LATER => {
                Outlook { distance: after.distance.saturating_add(BLOCK_DISTANCE), ..after }
            }
            NextUse(position) => Outlook { weight, distance: position },
        }
    }
}

/// Tables beside the liveness lists.
pub struct Usage {
    on_entry: Vec<Outlook>,
    /// For a loop's header: whether the loop reads the value.
    pub read_in_loop: Vec<bool>,
}

impl Usage {
    pub fn new(function: &Function, flow: &Flow, liveness: &Liveness) -> Usage {
        let mut usage = Usage {
            on_entry: vec![Outlook::NONE; liveness.total()],
            read_in_loop: find_loop_reads(function, flow, liveness),
        };
        let mut after = vec![Outlook::NONE; function.registers.len()];
        for &block in flow.graph.order().iter().rev() {
            usage.after_block(flow, liveness, block, &mut after);
            let length = function.blocks[block].instructions.len() as u32;
            let values = liveness.live_in(block).iter().zip(liveness.first_uses(block));
            for (entry, (value, &first_use)) in
                usage.on_entry[liveness.range(block)].iter_mut().zip(values)
            {
                let later = after[value.index()];
                *entry = match first_use {
                    NextUse::LATER => {
                        Outlook { distance: later.distance.saturating_add(length), ..later }
                    }
                    _ => Outlook::from_here(first_use, flow.weights[block] as f32, later),
                };
            }
        }
        usage
    }

    /// Sets the outlook of each value that is live at the end of `block`.
    pub fn after_block(
        &self,
        flow: &Flow,
        liveness: &Liveness,
        block: Block,
        outlooks: &mut [Outlook],
    ) {
        let successors = flow.graph.successors(block);
        for value in successors.iter().flat_map(|&to| liveness.live_in(to)) {
            outlooks[value.index()] = Outlook::NONE;
        }
        let weight = flow.weights[block] as f32;
        for &to in successors {
            let retreats = flow.graph.is_retreating(block, to);
            // The part of the successor's runs that come from here.
            let share = (weight / flow.weights[to] as f32).min(1.0);
            for (index, value) in liveness.range(to).zip(liveness.live_in(to)) {
                let along = match retreats {
                    false => Outlook {
                        weight: self.on_entry[index].weight * share,
                        ..self.on_entry[index]
                    },
                    true if self.read_in_loop[index] => Outlook { weight, distance: 0 },
                    true => Outlook::NONE,
                };
                let outlook = &mut outlooks[value.index()];
                *outlook = Outlook {
                    weight: outlook.weight + along.weight,
                    distance: outlook.distance.min(along.distance),
                };
            }
        }
    }
}

fn find_loop_reads(function: &Function, flow: &Flow, liveness: &Liveness) -> Vec<bool> {
    let mut reads = vec![false; liveness.total()];
    // By value, the position among the loops' blocks of the latest that reads it.
    let mut last_reader = vec![None; function.registers.len()];
    for (position, &block) in (0u32..).zip(&flow.loops.blocks) {
        for (value, &first_use) in liveness.live_in(block).iter().zip(liveness.first_uses(block)) {
            if first_use != NextUse::LATER {
                last_reader[value.index()] = Some(position);
            }
        }
        if let Some(data) = flow.loops.headed_by(block) {
            for (index, value) in liveness.range(block).zip(liveness.live_in(block)) {
                reads[index] = last_reader[value.index()] >= Some(data.range.start as u32);
            }
        }
    }
    reads
}
