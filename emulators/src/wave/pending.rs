//! Loads that are under way.
//!
//! Hardware does not wait for a load by itself. Here each one reads memory at once, but reaches its
//! registers as late as it may: when a wait demands it, or its counter is full. So code that lacks
//! a wait computes with the old contents, as it might on hardware.

use std::collections::VecDeque;

use super::instruction::Wait;
use super::lanes::each_set;
use super::operand::Registers;
use super::registers::{Lanes, State};

/// The highest value of a counter.
pub const MOST_PENDING: u8 = 63;

pub struct VectorLoad {
    pub data: Registers,
    /// The lanes that were active, and the bits of each register that change.
    pub exec: u64,
    pub changed: u32,
}

/// Each kind, oldest first, with the values for its registers in the same order.
#[derive(Default)]
pub struct Pending {
    vector_loads: VecDeque<VectorLoad>,
    vectors: VecDeque<Lanes>,
    scalar_loads: VecDeque<Registers>,
    scalars: VecDeque<u32>,
}

impl Pending {
    pub fn clear(&mut self) {
        self.vector_loads.clear();
        self.vectors.clear();
        self.scalar_loads.clear();
        self.scalars.clear();
    }

    pub fn add_vector(&mut self, load: VectorLoad, values: &[Lanes], state: &mut State) {
        self.vector_loads.push_back(load);
        self.vectors.extend(values);
        self.wait(Wait::NOTHING, state);
    }

    pub fn add_scalar(
        &mut self,
        data: Registers,
        values: impl Iterator<Item = u32>,
        state: &mut State,
    ) {
        self.scalar_loads.push_back(data);
        self.scalars.extend(values);
        self.wait(Wait::NOTHING, state);
    }

    pub fn wait(&mut self, wait: Wait, state: &mut State) {
        let due = self.vector_loads.len().saturating_sub(wait.vector.into());
        for VectorLoad { data, exec, changed } in self.vector_loads.drain(..due) {
            let values = self.vectors.drain(..usize::from(data.words));
            for (new, old) in values.zip(&mut state.vectors[data.first.into()..]) {
                each_set(exec).for_each(|lane| old[lane] ^= (old[lane] ^ new[lane]) & changed);
            }
        }
        let due = self.scalar_loads.len().saturating_sub(wait.scalar.into());
        for data in self.scalar_loads.drain(..due) {
            let values = self.scalars.drain(..usize::from(data.words));
            values.zip(&mut state.scalars[data.first.into()..]).for_each(|(new, old)| *old = new);
        }
    }
}
