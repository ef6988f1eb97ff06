//! The order of a number's bytes in memory, and of a vector's lanes in a number.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    #[default]
    Little,
    Big,
}

impl ByteOrder {
    /// The number that up to 16 bytes of memory hold.
    pub fn read(self, bytes: &[u8]) -> u128 {
        let mut whole = [0; 16];
        whole[..bytes.len()].copy_from_slice(bytes);
        self.arrange(u128::from_le_bytes(whole), bytes.len())
    }

    /// Fills up to 16 bytes of memory with the low bits of a number.
    pub fn write(self, bits: u128, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.arrange(bits, bytes.len()).to_le_bytes()[..bytes.len()]);
    }

    /// The low `size` bytes of a number, as memory holds them.
    pub fn bytes(self, bits: u128, size: usize) -> impl Iterator<Item = u8> {
        self.arrange(bits, size).to_le_bytes().into_iter().take(size)
    }

    /// Where the part of this significance lies among `count`. It is its own inverse.
    #[inline(always)]
    pub fn position(self, significance: usize, count: usize) -> usize {
        match self {
            ByteOrder::Little => significance,
            ByteOrder::Big => count - 1 - significance,
        }
    }

    /// Converts between a number of `size` bytes and a little-endian reading of its memory.
    #[inline(always)]
    pub(crate) fn arrange(self, bits: u128, size: usize) -> u128 {
        match self {
            ByteOrder::Little => bits,
            ByteOrder::Big => bits.swap_bytes().unbounded_shr(128 - 8 * size as u32),
        }
    }
}
