//! Gives an input the memory and the pointers that the reference found missing.

use phizz_ir::input::{Argument, BUFFER_ALIGNMENT, BufferId, BufferPointer, Input};
use phizz_ir::reference::{Cause, Open, Undefined};
use rand::RngExt;

use super::draw::Drawer;

/// The most bytes that repairs bring an input to, and the same for a single access far out.
const MOST_BYTES: u64 = 64 << 10;
const MOST_BYTES_IN_ONE_LEAP: u64 = 2 << 20;
/// Buffers are enlarged on a mere guess only while the input is smaller than this.
const MOST_GUESSED_BYTES: u64 = 8 << 10;

impl Drawer<'_> {
    /// Whether the input was changed in a way that may get it past `cause`.
    pub fn repair(&mut self, input: &mut Input, cause: Cause) -> bool {
        let total: u64 = input.buffers.values().map(|buffer| buffer.bytes.len() as u64).sum();
        match cause {
            Cause::Undefined(Undefined::OutOfBounds { buffer: Some(buffer), offset, size }) => {
                let length = input.buffers[buffer].bytes.len() as u64;
                let (before, after) = match u64::try_from(offset) {
                    Ok(offset) => {
                        (0, offset.saturating_add(size).saturating_sub(length).max(length))
                    }
                    Err(_) => (offset.unsigned_abs().max(length), 0),
                };
                let most =
                    if self.random.random_bool(0.1) { MOST_BYTES_IN_ONE_LEAP } else { MOST_BYTES };
                let fits = total.saturating_add(before).saturating_add(after) <= most;
                if fits {
                    self.enlarge(input, buffer, before, after);
                }
                fits
            }
            Cause::Open(Open::Alignment { buffer, bytes }) => {
                input.buffers[buffer].alignment = bytes;
                true
            }
            Cause::Undefined(Undefined::WildPointer { loaded_from: Some((buffer, offset)) }) => {
                self.place_pointer(input, buffer, offset)
            }
            // An `inbounds` step out of a buffer gives poison, which no longer names the buffer.
            Cause::Undefined(Undefined::WildPointer { loaded_from: None } | Undefined::Branch)
                if (1..MOST_GUESSED_BYTES).contains(&total) =>
            {
                for buffer in input.buffers.keys() {
                    let length = input.buffers[buffer].bytes.len() as u64;
                    self.enlarge(input, buffer, length, 4 * length);
                }
                true
            }
            _ => false,
        }
    }

    fn enlarge(&mut self, input: &mut Input, id: BufferId, before: u64, after: u64) {
        let buffer = &mut input.buffers[id];
        let before = before.next_multiple_of(buffer.alignment.into());
        buffer.bytes.extend(self.bytes(after.next_multiple_of(BUFFER_ALIGNMENT) as usize));
        self.displace(input, id, before);
    }

    /// Moves a buffer's contents up by `before` bytes, with every pointer to them.
    pub fn displace(&mut self, input: &mut Input, id: BufferId, before: u64) {
        let buffer = &mut input.buffers[id];
        buffer.bytes.splice(..0, self.bytes(before as usize));
        buffer.pointers.iter_mut().for_each(|(offset, _)| *offset += before);

        let shift = |pointer: &mut BufferPointer| {
            if pointer.buffer == id {
                pointer.offset += before;
            }
        };
        for buffer in input.buffers.values_mut() {
            buffer.pointers.iter_mut().for_each(|(_, pointer)| shift(pointer));
        }
        let mut arguments: Vec<_> = input.arguments.iter_mut().collect();
        while let Some(argument) = arguments.pop() {
            match argument {
                Argument::Pointer(pointer) => shift(pointer),
                Argument::Members(members) => arguments.extend(members),
                Argument::Scalar(_) | Argument::Poison => {}
            }
        }
    }

    /// Puts a pointer at `offset`, or null, which ends a list. Null is likelier as buffers mount up.
    fn place_pointer(&mut self, input: &mut Input, id: BufferId, offset: u64) -> bool {
        let ends_here = self.random.random_range(0..12) < input.buffers.len();
        let buffer = &mut input.buffers[id];
        let overlaps = buffer.pointers.iter().any(|&(other, _)| other.abs_diff(offset) < 8);
        let Some(bytes) =
            buffer.bytes.get_mut(offset as usize..offset as usize + 8).filter(|_| !overlaps)
        else {
            return false;
        };
        let was_null = bytes == [0; 8];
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
