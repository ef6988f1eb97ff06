//! Gives an input the memory and the pointers that the reference found missing.

use super::{BUFFER_ALIGNMENT, BufferId, Drawer, Input};
use crate::reference::{Cause, Open, Undefined};

/// The most bytes that repairs bring an input to, and the same for a single access far out.
const MOST_BYTES: u64 = 64 << 10;
const MOST_BYTES_IN_ONE_LEAP: u64 = 2 << 20;
/// Buffers are enlarged on a mere guess only while the input is smaller than this.
const MOST_GUESSED_BYTES: u64 = 8 << 10;

impl Drawer<'_> {
    /// Whether the input was changed in a way that may get it past `cause`.
    pub(super) fn repair(&mut self, input: &mut Input, cause: Cause) -> bool {
        let total = input.buffer_bytes();
        match cause {
            _ if !self.is_guessing => false,
            Cause::Open(Open::Race) | Cause::Undefined(Undefined::GroupSize) => {
                input.group.size = [1; 3];
                true
            }
            Cause::Undefined(Undefined::OutOfBounds { buffer: Some(buffer), offset, size }) => {
                let length = input.buffers[buffer].bytes.len() as u64;
                let (before, after) = match u64::try_from(offset) {
                    Ok(offset) => {
                        (0, offset.saturating_add(size).saturating_sub(length).max(length))
                    }
                    Err(_) => (offset.unsigned_abs().max(length), 0),
                };
                let most =
                    if self.choices.percent(10) { MOST_BYTES_IN_ONE_LEAP } else { MOST_BYTES };
                let fits =
                    total.saturating_add(before).saturating_add(after) <= most.min(self.most_bytes);
                if fits {
                    self.enlarge(input, buffer, before, after);
                }
                fits
            }
            Cause::Undefined(Undefined::WildPointer { loaded_from: Some((buffer, offset)) }) => {
                self.place_pointer(input, buffer, offset)
            }
            Cause::Undefined(Undefined::CallOfData { buffer: Some(buffer) }) => {
                input.turn_into_function(buffer);
                true
            }
            _ => false,
        }
    }

    /// The same on a mere guess: an `inbounds` step out of a buffer gives poison, which no longer
    /// names the buffer.
    pub(super) fn enlarge_all(&mut self, input: &mut Input, cause: Cause) -> bool {
        let total = input.buffer_bytes();
        let is_poison = matches!(
            cause,
            Cause::Undefined(Undefined::WildPointer { loaded_from: None } | Undefined::Branch)
        );
        let may_help = self.is_guessing
            && is_poison
            && (1..MOST_GUESSED_BYTES.min(self.most_bytes / 6)).contains(&total);
        for buffer in input.buffers.keys().filter(|_| may_help) {
            let length = input.buffers[buffer].bytes.len() as u64;
            self.enlarge(input, buffer, length, 4 * length);
        }
        may_help
    }

    fn enlarge(&mut self, input: &mut Input, id: BufferId, before: u64, after: u64) {
        let buffer = &mut input.buffers[id];
        if buffer.is_function {
            return;
        }
        let before = before.next_multiple_of(buffer.alignment.into());
        buffer.bytes.extend(self.bytes(after.next_multiple_of(BUFFER_ALIGNMENT) as usize));
        self.displace(input, id, before);
    }

    /// Moves a buffer's contents up by `before` bytes, with every pointer to them.
    pub(super) fn displace(&mut self, input: &mut Input, id: BufferId, before: u64) {
        let buffer = &mut input.buffers[id];
        if buffer.is_function {
            return;
        }
        buffer.bytes.splice(..0, self.bytes(before as usize));
        buffer.pointers.iter_mut().for_each(|(offset, _)| *offset += before);
        input.pointers().filter(|it| it.buffer == id).for_each(|it| it.offset += before);
    }

    /// Puts a pointer at `offset`, or null, which ends a list. Null is likelier as buffers mount up.
    fn place_pointer(&mut self, input: &mut Input, id: BufferId, offset: u64) -> bool {
        let ends_here = self.choices.index(12) < input.buffers.len();
        let (buffer, size) = (&mut input.buffers[id], self.types.layout().pointer_bytes());
        let overlaps = buffer.pointers.iter().any(|&(other, _)| other.abs_diff(offset) < size);
        let Some(bytes) =
            buffer.bytes.get_mut(offset as usize..(offset + size) as usize).filter(|_| !overlaps)
        else {
            return false;
        };
        let was_null = bytes.iter().all(|&byte| byte == 0);
        bytes.fill(0);
        if was_null || !ends_here {
            let pointer = self.pointer(input);
            let pointers = &mut input.buffers[id].pointers;
            pointers.push((offset, pointer));
            pointers.sort_unstable_by_key(|&(offset, _)| offset);
        }
        true
    }
}
