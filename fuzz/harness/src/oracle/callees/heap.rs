//! The allocator that compiled code calls. It never reuses memory, and gives what is freed its first
//! junk again, so that a later write shows.

use std::ops::Range;

use phizz_emulators::{Access, CallError, CalleeView, Junk};
use phizz_ir::library::{Allocator, HEAP_ALIGNMENT};

/// A write just past an object lands here, and not in the next.
const GAP_BYTES: u64 = 16;

pub struct Heap<'a> {
    start: u64,
    junk: &'a [u8],
    /// The addresses that are not in use yet. They hold junk.
    free: Range<u64>,
    objects: Vec<Range<u64>>,
}

impl<'a> Heap<'a> {
    /// A caller may hand over its `buffers` to be freed.
    pub fn new((start, junk): (u64, &'a [u8]), buffers: Vec<Range<u64>>) -> Heap<'a> {
        Heap { start, junk, free: start..start + junk.len() as u64, objects: buffers }
    }

    pub fn objects(&self) -> &[Range<u64>] {
        &self.objects
    }

    /// Whether some addresses start on the heap, and are not all in one live object.
    pub fn lacks(&self, place: &Range<u64>) -> bool {
        (self.start..self.free.end).contains(&place.start)
            && !self.objects.iter().any(|it| it.start <= place.start && place.end <= it.end)
    }

    pub fn allocate(
        &mut self,
        callee: &mut dyn CalleeView,
        size: u64,
        alignment: u64,
        is_zeroed: bool,
    ) -> Result<u64, CallError> {
        let start =
            (self.free.start + GAP_BYTES).checked_next_multiple_of(alignment.max(HEAP_ALIGNMENT));
        let start = start.filter(|start| start.saturating_add(size) <= self.free.end);
        let start = start
            .ok_or_else(|| CallError::Unsupported("the heap that this code asks for".into()))?;
        if is_zeroed {
            callee.bytes(start, size, Access::Write)?.fill(0);
        }
        self.free.start = start + size;
        self.objects.push(start..start + size);
        Ok(start)
    }

    /// Gives the result of a call, or else the pointer that cannot be freed.
    pub fn serve(
        &mut self,
        callee: &mut dyn CalleeView,
        allocator: Allocator,
        arguments: &[u64],
    ) -> Result<Result<u64, u64>, CallError> {
        let argument =
            |position: Option<u32>, default| position.map_or(default, |it| arguments[it as usize]);
        let (pointer, mut old) = (argument(allocator.freed, 0), 0..0);
        if pointer != 0 {
            let Some(index) = self.objects.iter().rposition(|it| it.start == pointer) else {
                return Ok(Err(pointer));
            };
            old = self.objects.remove(index);
        }
        let contents = callee.bytes(old.start, old.end - old.start, Access::Write)?;
        let kept = contents.to_vec();
        match pointer.checked_sub(self.start) {
            Some(offset) => contents.copy_from_slice(&self.junk[offset as usize..][..kept.len()]),
            None => Junk::new(pointer).fill(contents),
        }
        let Some((first, second)) = allocator.size else { return Ok(Ok(0)) };
        let size = argument(Some(first), 0).saturating_mul(argument(second, 1));
        let new =
            self.allocate(callee, size, argument(allocator.alignment, 1), allocator.is_zeroed)?;
        let kept = &kept[..kept.len().min(size as usize)];
        callee.bytes(new, kept.len() as u64, Access::Write)?.copy_from_slice(kept);
        Ok(Ok(new))
    }
}
