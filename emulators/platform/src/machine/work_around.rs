//! Replaces the instructions that some release of QEMU gets wrong, in little-endian code.
//!
//! Each becomes a jump to a few after the code, which do the same on any release. No other moves.

/// No replacement is longer with its jump back, so none crosses a page or a line of 64 bytes.
const REPLACEMENT_BYTES: usize = 32;

pub struct WorkAround {
    /// The bytes of the instruction that starts with this word.
    pub(crate) length: fn(u32) -> usize,
    pub(crate) replacement: fn(u32) -> Option<Vec<u32>>,
    /// A jump over this distance, or else an instruction that makes the run a skip.
    pub(crate) jump: fn(isize) -> u32,
}

impl WorkAround {
    pub fn apply(&self, code: &mut Vec<u8>) {
        let jump = |from: usize, to: usize| (self.jump)(to as isize - from as isize).to_le_bytes();
        let (mut place, end) = (0, code.len());
        while let Some(word) = code.get(place..end).and_then(|rest| rest.first_chunk()) {
            let word = u32::from_le_bytes(*word);
            if let Some(words) = (self.replacement)(word) {
                // Code that runs off its end still meets a trap.
                let copy = code.len().max(end + 4).next_multiple_of(REPLACEMENT_BYTES);
                code.resize(copy, 0);
                code.extend(words.into_iter().flat_map(u32::to_le_bytes));
                code.extend(jump(code.len(), place + 4));
                code[place..][..4].copy_from_slice(&jump(place, copy));
            }
            place += (self.length)(word);
        }
    }
}
