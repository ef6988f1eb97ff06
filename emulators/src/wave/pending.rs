//! Loads that are under way.
//!
//! Hardware does not wait for a load by itself. Here each one reads memory at once, but reaches its
//! registers as late as it may: when a wait demands it, or its counter is full. So code that lacks
//! a wait computes with the old contents, as it might on hardware.

use std::collections::VecDeque;

use super::instruction::{Segment, Wait};
use super::lanes::each_set;
use super::operand::Registers;
use super::registers::{Lanes, State};

/// The highest value of a counter.
pub const MOST_PENDING: u8 = 63;

#[derive(Clone, Copy)]
pub struct VectorLoad {
    pub data: Registers,
    /// The lanes that were active, and the bits of each register that change.
    pub exec: u64,
    pub changed: u32,
}

#[derive(Clone, Copy)]
enum Entry {
    Vector(VectorLoad),
    Scalar(Registers),
    /// It only counts.
    Store,
}

/// What one counter counts, oldest first, with the values for the registers in the same order.
#[derive(Default)]
struct Counter {
    entries: VecDeque<Entry>,
    vectors: VecDeque<Lanes>,
    scalars: VecDeque<u32>,
}

impl Counter {
    fn add_vector(&mut self, load: VectorLoad, values: &[Lanes], state: &mut State) {
        self.vectors.extend(values);
        self.add(Entry::Vector(load), state);
    }

    fn add(&mut self, entry: Entry, state: &mut State) {
        self.entries.push_back(entry);
        self.wait(MOST_PENDING, state);
    }

    fn wait(&mut self, count: u8, state: &mut State) {
        let due = self.entries.len().saturating_sub(count.into());
        for entry in self.entries.drain(..due) {
            match entry {
                Entry::Vector(VectorLoad { data, exec, changed }) => {
                    let values = self.vectors.drain(..usize::from(data.words));
                    for (new, old) in values.zip(&mut state.vectors[data.first.into()..]) {
                        each_set(exec)
                            .for_each(|lane| old[lane] ^= (old[lane] ^ new[lane]) & changed);
                    }
                }
                Entry::Scalar(data) => {
                    let values = self.scalars.drain(..usize::from(data.words));
                    let registers = &mut state.scalars[data.first.into()..];
                    values.zip(registers).for_each(|(new, old)| *old = new);
                }
                Entry::Store => {}
            }
        }
    }
}

#[derive(Default)]
pub struct Pending {
    /// `vmcnt`
    vector: Counter,
    /// `lgkmcnt`
    scalar: Counter,
}

impl Pending {
    pub fn clear(&mut self) {
        for counter in [&mut self.vector, &mut self.scalar] {
            counter.entries.clear();
            counter.vectors.clear();
            counter.scalars.clear();
        }
    }

    /// A flat load counts twice: once for the `local` lanes, which reached the LDS, and once for the others.
    pub fn add_load(
        &mut self,
        (segment, local): (Segment, u64),
        load: VectorLoad,
        values: &[Lanes],
        state: &mut State,
    ) {
        if segment != Segment::Local {
            self.vector.add_vector(VectorLoad { exec: load.exec & !local, ..load }, values, state);
        }
        if matches!(segment, Segment::Local | Segment::Flat) {
            self.scalar.add_vector(VectorLoad { exec: local, ..load }, values, state);
        }
    }

    pub fn add_store(&mut self, segment: Segment, state: &mut State) {
        if matches!(segment, Segment::Local | Segment::Flat) {
            self.scalar.add(Entry::Store, state);
        }
    }

    pub fn add_scalar(
        &mut self,
        data: Registers,
        values: impl Iterator<Item = u32>,
        state: &mut State,
    ) {
        self.scalar.scalars.extend(values);
        self.scalar.add(Entry::Scalar(data), state);
    }

    pub fn wait(&mut self, wait: Wait, state: &mut State) {
        self.vector.wait(wait.vector, state);
        self.scalar.wait(wait.scalar, state);
    }
}
