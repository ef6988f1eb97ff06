//! What the reference expects of one call: the result and the final memory.
//!
//! An outcome is independent of where objects lie. Whatever LLVM leaves open is masked out, so a
//! difference in any remaining bit is a wrong result.

use crate::input::{BufferId, Input};
use crate::{DataLayout, Global};

/// An object that outlives the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Buffer(BufferId),
    Global(Global),
}

/// An object's address plus an offset, which wraps at the width of a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub object: Object,
    pub offset: u64,
}

/// One expected scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// Only the bits set in `defined` are specified, and `bits` is zero elsewhere.
    Bits {
        bits: u128,
        defined: u128,
    },
    /// A pointer, or the integer of its width made from one.
    Address(Address),
    Poison,
}

/// The expected final contents of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contents {
    pub object: Object,
    pub bytes: Vec<u8>,
    /// For each byte, the bits that are specified. Zero under `addresses`.
    pub defined: Vec<u8>,
    /// Whole addresses that the object holds, by byte offset.
    pub addresses: Vec<(u64, Address)>,
    /// The offsets of the bytes that are poison, in order. None of their bits is specified.
    pub poison: Vec<u64>,
}

impl Contents {
    /// Bytes that are all specified.
    pub fn plain(object: Object, bytes: Vec<u8>) -> Contents {
        let defined = vec![0xff; bytes.len()];
        Contents { object, bytes, defined, addresses: Vec::new(), poison: Vec::new() }
    }

    /// What a buffer holds when a call starts.
    pub fn of_buffer(input: &Input, id: BufferId, layout: &DataLayout) -> Contents {
        let buffer = &input.buffers[id];
        let (mut defined, mut addresses) = (vec![0xff; buffer.bytes.len()], Vec::new());
        for &(at, pointer) in &buffer.pointers {
            defined[at as usize..][..layout.pointer_bytes() as usize].fill(0);
            addresses.push((
                at,
                Address { object: Object::Buffer(pointer.buffer), offset: pointer.offset },
            ));
        }
        Contents {
            object: Object::Buffer(id),
            bytes: buffer.bytes.clone(),
            defined,
            addresses,
            poison: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The leaves of the result, depth first: none for void, one for a scalar or a lane.
    pub result: Vec<Scalar>,
    /// The objects that the call wrote. Every other object must end as it started.
    pub written: Vec<Contents>,
    /// Instructions executed, plus bytes that builtins touched: a measure for the machine's fuel.
    pub steps: u64,
    /// The most bytes of `alloca` and `byval` memory that were live at once.
    pub stack_bytes: u64,
    /// The greatest number of nested calls.
    pub call_depth: u32,
}
