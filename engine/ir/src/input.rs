//! The arguments of one call, and the memory behind them.

use cranelift_entity::{PrimaryMap, entity_impl};

/// A buffer of one [`Input`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BufferId(u32);
entity_impl!(BufferId, "buffer");

/// The least and the greatest alignment of a buffer.
pub const BUFFER_ALIGNMENT: u64 = 16;
pub const MOST_BUFFER_ALIGNMENT: u32 = 4096;

/// An address in a buffer, or just past its end. Two pointers alias by naming one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferPointer {
    pub buffer: BufferId,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A scalar's bits. For a pointer, an address that belongs to no object, such as null.
    Scalar(u128),
    Pointer(BufferPointer),
    /// One argument for each field or element. For a vector, lanes that repeat until it is full.
    Members(Vec<Argument>),
    /// A scalar that is poison. A machine gets zero for it.
    Poison,
}

/// A writable object that the caller owns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    /// Pointers that the buffer holds, by byte offset. Each replaces as many of `bytes` as it is wide.
    pub pointers: Vec<(u64, BufferPointer)>,
    /// It starts at a multiple of this power of two.
    pub alignment: u32,
}

impl Buffer {
    pub fn new(bytes: Vec<u8>) -> Buffer {
        Buffer { bytes, pointers: Vec::new(), alignment: BUFFER_ALIGNMENT as u32 }
    }
}

impl Default for Buffer {
    fn default() -> Buffer {
        Buffer::new(Vec::new())
    }
}

/// All that one call depends on. Globals start from their initialisers in every call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    pub arguments: Vec<Argument>,
    pub buffers: PrimaryMap<BufferId, Buffer>,
}
