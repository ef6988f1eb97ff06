//! Allocators, which never fail, and the objects on the heap that a run leaves to its caller.

use super::OutsideCall;
use crate::library::{Allocator, HEAP_ALIGNMENT};
use crate::outcome::{Contents, LocalObject};
use crate::reference::datum::{Datum, ObjectId, State};
use crate::reference::memory::Memory;
use crate::reference::{Cause, Limit, Machine, Open, Undefined, cost};

impl<'a> Machine<'a> {
    /// Replaces the arguments in `passed` with the result.
    pub(super) fn manage_heap(
        &mut self,
        call: &OutsideCall<'a, '_>,
        allocator: Allocator,
    ) -> Result<(), Cause> {
        let freed = allocator.freed.map(|position| self.argument(call, position));
        let old =
            freed.flatten().map(|pointer| self.memory.freeable(&pointer)).transpose()?.flatten();
        let mut new = None;
        if let Some(factors) = allocator.size {
            let size = self.product(call, factors)?;
            let alignment =
                allocator.alignment.map(|it| self.product(call, (it, None))).transpose()?;
            // Allocators differ on these.
            if alignment.is_some_and(|it| !it.is_power_of_two()) || size == 0 && old.is_some() {
                return Err(Open::Length.into());
            }
            let (memory, alignment) =
                (&mut self.memory, alignment.unwrap_or(1).max(HEAP_ALIGNMENT));
            let pointer =
                new.insert(memory.allocate_on_heap(size, alignment, allocator.is_zeroed)?);
            if let Some(link) = old {
                let kept = size.min(memory.objects[link as usize].size);
                let target = memory.access(pointer, kept, 1, true)?;
                let source = memory.access(&Datum::address(link, 0), kept, 1, false)?;
                memory.copy(source, target, kept as usize);
            }
        }
        old.map_or(Ok(()), |link| self.memory.free(link))?;
        self.passed.clear();
        self.passed.extend(new);
        Ok(())
    }

    fn argument(&self, call: &OutsideCall<'a, '_>, position: u32) -> Option<Datum> {
        let (.., first) = *self.arguments(&call.subject).get(position as usize)?;
        self.passed.get(first).copied()
    }

    /// That of the arguments at one position or two.
    pub(super) fn product(
        &self,
        call: &OutsideCall<'a, '_>,
        (first, second): (u32, Option<u32>),
    ) -> Result<u64, Cause> {
        [first].into_iter().chain(second).try_fold(1u64, |product, position| {
            let factor = self.argument(call, position).ok_or(Cause::Arguments)?;
            let factor = factor.decisive(Undefined::Length, Open::Length)?;
            Ok(product.saturating_mul(factor.try_into().unwrap_or(u64::MAX)))
        })
    }
}

impl Memory<'_> {
    pub(super) fn allocate_on_heap(
        &mut self,
        size: u64,
        alignment: u64,
        is_zeroed: bool,
    ) -> Result<Datum, Limit> {
        if alignment > self.limit {
            return Err(Limit::Memory);
        }
        let (id, place) = self.add_heap_object(size, alignment)?;
        let byte = if is_zeroed { Datum::defined(0) } else { Datum::unknown(8, State::Undef) };
        self.region_mut(place.area).fill(place.at..place.at + size as usize, byte);
        self.outside.heap.push(id);
        self.outside.heap_bytes += size + 2 * alignment;
        self.outside.steps += size / cost::ALLOCATED_BYTES_IN_A_STEP;
        Ok(Datum::address(id, 0))
    }

    /// The link of a pointer that can be freed, unless it is null. A caller may hand over a buffer.
    fn freeable(&self, pointer: &Datum) -> Result<Option<ObjectId>, Cause> {
        let Some((link, offset)) = pointer.as_address() else {
            let is_null = pointer.is_defined() && pointer.bits == 0;
            return if is_null { Ok(None) } else { Err(self.explain_wild(pointer)) };
        };
        let id = self.root(link);
        let is_owned = self.outside.is_on_heap(id) || self.buffers().contains(&id);
        match is_owned && offset == 0 && self.is_data(id) {
            true => Ok(Some(link)),
            false => Err(Undefined::Free.into()),
        }
    }

    fn free(&mut self, link: ObjectId) -> Result<(), Cause> {
        let size = self.objects[link as usize].size;
        let place = self.access(&Datum::address(link, 0), size, 1, true)?;
        self.region_mut(place.area).forget(place.at..place.at + size as usize);
        self.end_lifetime(self.root(link));
        Ok(())
    }

    /// Numbers the objects on the heap that the caller can reach from these links or from memory.
    /// Each comes after one that points to it.
    fn reveal_heap(&mut self, result: Vec<ObjectId>) -> Vec<ObjectId> {
        let known = self.outside.heap.iter().copied().filter(|&id| self.outside.name(id).is_some());
        let roots = Vec::from_iter(result.into_iter().chain(self.written_links()).chain(known));
        let live = |links: Vec<ObjectId>| {
            let objects = links.into_iter().map(|link| self.root(link));
            objects.filter(|&id| self.outside.is_on_heap(id) && self.is_alive(id))
        };
        let held = |id| live(self.links_at(self.place_of(id), self.objects[id as usize].size));
        let reached = crate::graph::reached(live(roots), held);
        for &id in &reached {
            if self.outside.name(id).is_none() {
                self.give_name(id);
            }
        }
        reached
    }
}

impl Machine<'_> {
    /// The objects that outlive a run whose result, of this type, is in `passed`.
    pub(in crate::reference) fn final_contents(
        &mut self,
        result: crate::Type,
    ) -> (Vec<Contents>, Vec<LocalObject>) {
        if self.memory.outside.heap.is_empty() {
            return (self.memory.written_contents(), Vec::new());
        }
        let links = self.update(0, result, |_, scalars| {
            Vec::from_iter(scalars.iter().filter_map(|it| Some(it.as_address()?.0)))
        });
        let heap = self.memory.reveal_heap(links);
        let mut contents = self.memory.written_contents();
        contents.extend(heap.iter().map(|&id| self.memory.contents(id)));
        (contents, heap.into_iter().filter_map(|id| self.memory.as_local_object(id)).collect())
    }
}
