//! Vectors in memory. Only active lanes are accessed, so the others may lie outside any object.

use super::lanes::{Lanes, View};
use super::packing::{load_packed, store_packed};
use crate::Type;
use crate::reference::datum::Datum;
use crate::reference::memory::{Memory, Place};
use crate::reference::{Cause, Open, Unmodelled};
use crate::vector::Vector;

/// The lanes that an instruction loads or stores.
pub struct Access<'a> {
    pub pointer: Datum,
    pub alignment: u64,
    pub governor: Option<View<'a>>,
    pub shape: Vector,
    pub length: usize,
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
        let size = memory.module.types.store_size(self.shape.lane()) as usize;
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
                visit(memory, lane, start.after((lane - first) * size));
            }
            first = (end..=last).find(is_active).unwrap_or(last + 1);
        }
        Ok(())
    }

    /// Checks an access to all the lanes. `None` if a governor picks among them.
    fn whole(&self, memory: &mut Memory, write: bool) -> Result<Option<Place>, Cause> {
        match self.governor {
            Some(_) if shares_bytes(self.shape.lane()) => Err(Unmodelled::MaskedBits.into()),
            Some(_) => Ok(None),
            None => {
                let size = memory.vector_size(self.shape, self.length);
                memory.access(&self.pointer, size, self.alignment, write).map(Some)
            }
        }
    }

    /// Replaces the active lanes of `result`.
    pub fn load(&self, memory: &mut Memory, result: &mut Lanes) -> Result<(), Cause> {
        let ty = self.shape.lane();
        match self.whole(memory, false)? {
            Some(place) => memory.load_vector(place, self.shape, self.length, result),
            None => self.visit(memory, false, |memory, lane, place| {
                result.set(lane, memory.load_scalar(place, ty))
            })?,
        }
        Ok(())
    }

    pub fn store(&self, memory: &mut Memory, vector: View) -> Result<(), Cause> {
        let ty = self.shape.lane();
        match self.whole(memory, true)? {
            Some(place) => memory.store_vector(place, self.shape, vector),
            None => self.visit(memory, true, |memory, lane, place| {
                memory.store_scalar(place, ty, &vector.get(lane))
            })?,
        }
        Ok(())
    }
}

/// Whether a vector's lanes of this type share bytes.
pub fn shares_bytes(lane: Type) -> bool {
    lane.is_int() && !lane.bits().is_multiple_of(8)
}

impl Memory<'_> {
    /// The bytes that a store may write. A scalable vector has whole bytes for each unit of `vscale`.
    fn vector_size(&self, shape: Vector, length: usize) -> u64 {
        self.module.types.store_size(Type::Vector(shape))
            * (length / usize::from(shape.count)) as u64
    }

    pub(super) fn load_vector(
        &mut self,
        start: Place,
        shape: Vector,
        length: usize,
        result: &mut Lanes,
    ) {
        let (ty, width) = (shape.lane(), self.module.types.bits(shape.lane()));
        if shares_bytes(ty) {
            let lanes = load_packed(self.region(start.area), start.at, length, width);
            return result.gather(length, |lane| self.wides.keep(lanes[lane], width));
        }
        result.gather(length, |lane| self.load_scalar(start.after(lane * width as usize / 8), ty));
    }

    pub(super) fn store_vector(&mut self, start: Place, shape: Vector, vector: View) {
        let (ty, width) = (shape.lane(), self.module.types.bits(shape.lane()));
        let length = vector.bits.len();
        if shares_bytes(ty) {
            let lanes = Vec::from_iter((0..length).map(|it| self.widened(vector.get(it), width)));
            let end = start.at + self.vector_size(shape, length) as usize;
            self.region_mut(start.area).forget(start.at..end);
            return store_packed(self.region_mut(start.area), start.at, length, width, |it| {
                lanes[it]
            });
        }
        for lane in 0..length {
            self.store_scalar(start.after(lane * width as usize / 8), ty, &vector.get(lane));
        }
    }
}
