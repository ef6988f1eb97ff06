//! Where the parts of a program lie, and how memory holds a number.

pub const PAGE: usize = 4096;
/// The distance between the entry points in [`Region::Runtime`].
pub const SLOT_BYTES: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressSpace {
    /// The size of a pointer and of a general register.
    pub word_bytes: usize,
    pub is_big_endian: bool,
    /// For an object that can lie anywhere.
    pub map: AddressMap,
    /// A byte that makes trap instructions when it is repeated.
    pub trap_byte: u8,
}

impl AddressSpace {
    pub const LITTLE_64: AddressSpace =
        AddressSpace { word_bytes: 8, is_big_endian: false, map: AddressMap::High, trap_byte: 0 };
    pub const LITTLE_32: AddressSpace =
        AddressSpace { word_bytes: 4, map: AddressMap::Narrow, ..AddressSpace::LITTLE_64 };

    pub fn word_bits(self) -> u32 {
        8 * self.word_bytes as u32
    }

    /// The low word of a number.
    pub fn word(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.word_bits())
    }

    /// The number in up to 16 bytes.
    pub fn read(self, bytes: &[u8]) -> u128 {
        let mut little = [0; 16];
        little[..bytes.len()].copy_from_slice(bytes);
        if self.is_big_endian {
            little[..bytes.len()].reverse();
        }
        u128::from_le_bytes(little)
    }

    /// The word that `bytes` start with.
    pub fn read_word(self, bytes: &[u8]) -> u64 {
        self.read(&bytes[..self.word_bytes]) as u64
    }

    /// Fills up to 16 bytes with the low part of a number.
    pub fn write(self, bytes: &mut [u8], value: u128) {
        bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
        if self.is_big_endian {
            bytes.reverse();
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressMap {
    /// The image lies below 2 GiB, as absolute addresses of 32 bits need. The buffers and the stack
    /// lie above 4 GiB, so that a pointer which loses its upper half is wild.
    #[default]
    Low,
    /// Everything lies above 4 GiB.
    High,
    /// For 32-bit pointers. The image lies below 2 GiB and the rest above, where it is negative.
    Narrow,
}

impl AddressMap {
    pub const fn base(self, region: Region) -> u64 {
        match (self, region) {
            (AddressMap::Narrow, _) => region.base() & 0xffff_ffff,
            (AddressMap::Low, _) | (_, Region::Buffers | Region::Stack) => region.base(),
            (AddressMap::High, _) => region.base() + 0x4d2b_8000_0000,
        }
    }

    /// The like map whose image lies below 2 GiB.
    pub fn lowered(self) -> AddressMap {
        if self == AddressMap::High { AddressMap::Low } else { self }
    }

    pub const fn stack_top(self) -> u64 {
        self.base(Region::Stack) + Region::Stack.capacity() as u64
    }

    /// It leads to junk in the caller's frame, which serves as the stack protector's canary.
    pub const fn thread_pointer(self) -> u64 {
        self.stack_top() - 64
    }

    /// The region that holds an address, and the offset in it.
    pub fn locate(self, address: u64) -> Option<(Region, usize)> {
        Region::ALL.into_iter().rev().find_map(|region| {
            let offset = address.wrapping_sub(self.base(region)) as usize;
            (offset < region.capacity()).then_some((region, offset))
        })
    }

    /// The entry point of an image's import. Those for which there is no room share the last.
    pub fn import_address(self, index: usize) -> u64 {
        let last = Region::Runtime.capacity() as u64 - SLOT_BYTES;
        self.base(Region::Runtime) + last.min((index as u64 + 1) * SLOT_BYTES)
    }

    /// The same, unless it is shared.
    pub fn own_import_address(self, index: usize) -> Option<u64> {
        Some(self.import_address(index)).filter(|&it| it != self.import_address(index + 1))
    }

    pub fn code_offset(self, address: u64) -> u64 {
        address.wrapping_sub(self.base(Region::Code))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// The slot that a whole call returns to, and then one for each library function.
    Runtime,
    Code,
    Constants,
    Globals,
    Buffers,
    Stack,
}

impl Region {
    pub const ALL: [Region; 6] = {
        use Region::*;
        [Runtime, Code, Constants, Globals, Buffers, Stack]
    };

    /// In [`AddressMap::Low`].
    pub const fn base(self) -> u64 {
        match self {
            Region::Runtime => 0x0ffc_1000,
            Region::Code => 0x1000_2000,
            Region::Constants => 0x2001_1000,
            Region::Globals => 0x3002_3000,
            Region::Buffers => 0x5a3c_9603_5000,
            Region::Stack => 0x6b5c_a404_8000,
        }
    }

    /// The most bytes that it holds.
    pub const fn capacity(self) -> usize {
        match self {
            Region::Runtime => 16 * PAGE,
            _ => 64 << 20,
        }
    }
}
