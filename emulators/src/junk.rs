//! Repeatable noise for whatever a program has no right to rely on.

use std::sync::LazyLock;

const TABLE_BYTES: usize = 4096;

/// Twice as long as a run, so that a run can start anywhere in the first half.
static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut junk = Junk::new(0);
    // A zero would pass for a string's end, and would hide a stray store of zero.
    (0..2 * TABLE_BYTES).map(|_| (junk.word() % 255 + 1) as u8).collect()
});

/// A SplitMix64 sequence.
#[derive(Clone, Copy, Debug)]
pub struct Junk(u64);

impl Junk {
    /// The seed that gives only zeros, to learn whether a failure needs junk.
    pub const ZEROS: u64 = 0x5a45_524f_5a45_524f;

    pub fn new(seed: u64) -> Junk {
        Junk(seed)
    }

    /// Another sequence, which takes one word of this one however far it is read.
    pub fn fork(&mut self) -> Junk {
        if self.0 == Junk::ZEROS { *self } else { Junk(self.word()) }
    }

    pub fn word(&mut self) -> u64 {
        if self.0 == Junk::ZEROS {
            return 0;
        }
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// The low `width` bits of `bits`, under junk.
    pub fn above(&mut self, bits: u64, width: u32) -> u64 {
        let upper = u64::MAX.checked_shl(width).unwrap_or(0);
        bits & !upper | self.word() & upper
    }

    /// One page of bytes, none of them zero unless all are.
    pub fn page(&mut self) -> &'static [u8] {
        if self.0 == Junk::ZEROS {
            return &[0; TABLE_BYTES];
        }
        &TABLE[self.word() as usize % TABLE_BYTES..][..TABLE_BYTES]
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        for chunk in bytes.chunks_mut(TABLE_BYTES) {
            chunk.copy_from_slice(&self.page()[..chunk.len()]);
        }
    }
}
