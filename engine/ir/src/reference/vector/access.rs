//! Vectors in memory. Only active lanes are accessed, so the others may lie outside any object.

use super::lanes::{Lanes, View};
use super::packing::{load_packed, store_packed};
use crate::reference::datum::Datum;
use crate::reference::memory::{Memory, Place};
use crate::reference::{Cause, Open};

/// The lanes that an instruction loads or stores.
pub struct Access<'a> {
    pub pointer: Datum,
    pub alignment: u64,
    pub governor: Option<View<'a>>,
    pub length: usize,
    pub width: u32,
}

impl Access<'_> {
    /// Checks the access, and visits each active lane with its place.
    fn visit(
        &self,
        memory: &mut Memory,
        write: bool,
        mut visit: impl FnMut(&mut Memory, usize, Place),
    ) -> Result<(), Cause> {
        if self.governor.is_some_and(|governor| !governor.is_defined()) {
            return Err(Open::Address.into());
        }
        let is_active = |lane: &usize| self.governor.is_none_or(|lanes| lanes.bits[*lane] != 0);
        // The alignment is that of the base, even if the first lane is off.
        let aligned = memory.require_alignment(&self.pointer, self.alignment);
        let Some(mut first) = (0..self.length).find(is_active) else {
            return aligned.map_err(|cause| {
                if let Cause::Open(_) = cause { cause } else { Open::Address.into() }
            });
        };
        aligned?;
        let size = self.width as usize / 8;
        let last = (0..self.length).rfind(is_active).unwrap_or(first);
        while first <= last {
            // No promise may hear of an inactive lane.
            let gap = (first..last).find(|lane| memory.watches.count() > 0 && !is_active(lane));
            let end = gap.unwrap_or(last + 1);
            let start = memory.access(
                &memory.advanced(&self.pointer, (first * size) as u64),
                ((end - first) * size) as u64,
                1,
                write,
            )?;
            for lane in (first..end).filter(is_active) {
                visit(memory, lane, Place { at: start.at + (lane - first) * size, ..start });
            }
            first = (end..=last).find(is_active).unwrap_or(last + 1);
        }
        Ok(())
    }

    /// Checks an access to lanes that share bytes. It has no governor.
    fn packed_place(&self, memory: &mut Memory, write: bool) -> Result<Place, Cause> {
        let size = (self.length as u64 * u64::from(self.width)).div_ceil(8);
        memory.access(&self.pointer, size, self.alignment, write)
    }

    /// Replaces the active lanes of `result`.
    pub fn load(&self, memory: &mut Memory, result: &mut Lanes) -> Result<(), Cause> {
        if !self.width.is_multiple_of(8) {
            let Place { area, at } = self.packed_place(memory, false)?;
            let lanes = load_packed(memory.region(area), at, self.length, self.width);
            result.gather(self.length, |lane| lanes[lane]);
            return Ok(());
        }
        self.visit(memory, false, |memory, lane, place| {
            result.set(lane, memory.as_bits(memory.load(place, self.width, false), self.width))
        })
    }

    pub fn store(&self, memory: &mut Memory, vector: View) -> Result<(), Cause> {
        if !self.width.is_multiple_of(8) {
            let Place { area, at } = self.packed_place(memory, true)?;
            let lane = |lane| vector.get(lane);
            store_packed(memory.region_mut(area), at, self.length, self.width, lane);
            return Ok(());
        }
        self.visit(memory, true, |memory, lane, place| {
            memory.store(place, self.width, &vector.get(lane))
        })
    }
}
