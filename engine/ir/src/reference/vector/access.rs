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
    /// Checks the access, and gives each active lane with its place.
    fn places(
        &self,
        memory: &mut Memory,
        write: bool,
    ) -> Result<impl Iterator<Item = (usize, Place)> + use<'_>, Cause> {
        if self.governor.is_some_and(|governor| !governor.is_defined()) {
            return Err(Open::Address.into());
        }
        let is_active = |lane: &usize| self.governor.is_none_or(|lanes| lanes.bits[*lane] != 0);
        let first = (0..self.length).find(is_active).unwrap_or(0);
        let end = (0..self.length).rfind(is_active).map_or(0, |last| last + 1);
        let size = self.width as usize / 8;
        let skipped = (first * size) as u64;
        let pointer =
            Datum { bits: (self.pointer.bits as u64).wrapping_add(skipped).into(), ..self.pointer };
        let alignment = 1 << (self.alignment | skipped).trailing_zeros();
        let bytes = ((end - first) * size) as u64;
        let start = (bytes > 0).then(|| memory.access(&pointer, bytes, alignment, write));
        let start = start.transpose()?;
        Ok((first..end).filter(is_active).filter_map(move |lane| {
            start.map(|start| (lane, Place { at: start.at + (lane - first) * size, ..start }))
        }))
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
        for (lane, place) in self.places(memory, false)? {
            result.set(lane, memory.as_bits(memory.load(place, self.width, false), self.width));
        }
        Ok(())
    }

    pub fn store(&self, memory: &mut Memory, vector: View) -> Result<(), Cause> {
        if !self.width.is_multiple_of(8) {
            let Place { area, at } = self.packed_place(memory, true)?;
            let lane = |lane| vector.get(lane);
            store_packed(memory.region_mut(area), at, self.length, self.width, lane);
            return Ok(());
        }
        for (lane, place) in self.places(memory, true)? {
            memory.store(place, self.width, &vector.get(lane));
        }
        Ok(())
    }
}
