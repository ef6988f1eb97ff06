//! Accesses in which each active lane is a scalar load or store of its own, from the first to the last.

use super::instruction::Instruction;
use super::lanes::View;
use crate::annotation::{Promise, Slot};
use crate::reference::datum::Datum;
use crate::reference::decode::Action;
use crate::reference::memory::Place;
use crate::reference::{Cause, Open};
use crate::vector::Transfer;
use crate::{Flags, Type};

/// Where the lanes are.
#[derive(Clone, Copy)]
pub enum Addresses<'a> {
    Each(View<'a>),
    /// So many bytes apart.
    Strided(Datum, u64),
    /// The active lanes follow one another. Only the first has the alignment.
    Consecutive(Datum),
}

/// The scalar accesses of one instruction.
#[derive(Clone, Copy)]
pub struct Scattered<'a> {
    pub addresses: Addresses<'a>,
    pub alignment: u64,
    pub governor: View<'a>,
    pub lane: Type,
}

impl Instruction<'_, '_> {
    pub(super) fn transfer(&mut self, op: Transfer) -> Result<(), Cause> {
        let [first, second, third, fourth] = self.vectors;
        let lane = match op {
            Transfer::Gather | Transfer::ExpandingLoad => self.node.ty.lane(),
            Transfer::Scatter | Transfer::CompressingStore => self.type_of(0).lane(),
            Transfer::Histogram(_) => self.type_of(1),
        };
        let own = self.memory.module.types.alignment(lane);
        let given = |operand: usize| Some(self.scalars[operand].bits as u64).filter(|&it| it > 0);
        let consecutive = |operand| Addresses::Consecutive(self.scalars[operand]);
        let (addresses, alignment, governor) = match op {
            Transfer::Gather => (Addresses::Each(first), given(1).unwrap_or(own), third),
            Transfer::Scatter => (Addresses::Each(second), given(2).unwrap_or(own), fourth),
            Transfer::ExpandingLoad => (consecutive(0), self.alignment_of(0).unwrap_or(1), second),
            Transfer::CompressingStore => {
                (consecutive(1), self.alignment_of(1).unwrap_or(1), third)
            }
            Transfer::Histogram(_) => (Addresses::Each(first), own, third),
        };
        let access = Scattered { addresses, alignment, governor, lane };
        match op {
            Transfer::Gather | Transfer::ExpandingLoad => {
                self.result.copy(if op == Transfer::Gather { fourth } else { third });
                self.gather(access)
            }
            Transfer::Scatter | Transfer::CompressingStore => self.scatter(access, first),
            Transfer::Histogram(op) => {
                // A lane sees what the lanes before it have stored.
                (0..).zip(governor.checked_active()?).try_for_each(|(rank, index)| {
                    let place = self.place_of(access, rank, index, false)?;
                    let old = self.memory.load_scalar(place, lane);
                    let (action, terms) = (Action::Binary(op), [old, self.scalars[1], old]);
                    let new =
                        self.memory.integer(action, Flags::empty(), [lane.bits(); 2], terms)?;
                    let place = self.place_of(access, rank, index, true)?;
                    self.memory.store_scalar(place, lane, &new);
                    Ok(())
                })
            }
        }
    }

    /// The alignment that the instruction states of an operand.
    pub(super) fn alignment_of(&self, operand: u32) -> Option<u64> {
        self.node.annotations.promises().find_map(|it| match it {
            (Slot::Parameter(index), &Promise::Aligned(bytes)) if index == operand => {
                Some(bytes.into())
            }
            _ => None,
        })
    }

    /// Replaces the active lanes of the result.
    pub(super) fn gather(&mut self, access: Scattered) -> Result<(), Cause> {
        for (rank, index) in (0..).zip(access.governor.checked_active()?) {
            let place = self.place_of(access, rank, index, false)?;
            let value = self.memory.load_scalar(place, access.lane);
            self.result.set(index, value);
        }
        Ok(())
    }

    pub(super) fn scatter(&mut self, access: Scattered, vector: View) -> Result<(), Cause> {
        for (rank, index) in (0..).zip(access.governor.checked_active()?) {
            let place = self.place_of(access, rank, index, true)?;
            self.memory.store_scalar(place, access.lane, &vector.get(index));
        }
        Ok(())
    }

    /// Checks the access of lane `index`, which has `rank` active lanes before it.
    fn place_of(
        &mut self,
        access: Scattered,
        rank: u64,
        index: usize,
        write: bool,
    ) -> Result<Place, Cause> {
        let size = self.memory.module.types.store_size(access.lane);
        let (pointer, alignment) = match access.addresses {
            Addresses::Each(addresses) => (addresses.get(index), access.alignment),
            Addresses::Strided(base, stride) => {
                (self.memory.advanced(&base, stride.wrapping_mul(index as u64)), access.alignment)
            }
            Addresses::Consecutive(base) if rank == 0 => (base, access.alignment),
            Addresses::Consecutive(base) => (self.memory.advanced(&base, rank * size), 1),
        };
        self.memory.access(&pointer, size, alignment, write)
    }
}

impl<'a> View<'a> {
    /// The lanes of a defined mask that are on.
    pub fn active(self) -> impl DoubleEndedIterator<Item = usize> + 'a {
        (0..self.bits.len()).filter(move |&lane| self.bits[lane] != 0)
    }

    /// The same for any mask that governs an access.
    fn checked_active(self) -> Result<impl Iterator<Item = usize> + 'a, Open> {
        if self.is_defined() { Ok(self.active()) } else { Err(Open::Address) }
    }
}
