//! The fields of an AArch64 instruction.

/// An encoded instruction.
#[derive(Clone, Copy)]
pub struct Word(pub u32);

impl Word {
    pub fn field(self, high: u32, low: u32) -> u32 {
        self.0 << (31 - high) >> (31 - high + low)
    }

    pub fn signed_field(self, high: u32, low: u32) -> u64 {
        i64::from((self.0 << (31 - high)) as i32 >> (31 - high + low)) as u64
    }

    pub fn bit(self, position: u32) -> bool {
        self.0 >> position & 1 == 1
    }
}
