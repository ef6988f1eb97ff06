//! Limits on what the parser takes. They bound its time, its memory and the depth of any
//! recursion over types and constants.

/// The bytes in a file. More is an error.
pub const FILE_BYTES: usize = 256 << 20;

/// The depth to which types, constants and arguments nest. More is an error.
pub const NESTING: u32 = 128;

/// The size of a type in bytes. A function that needs a larger one is skipped.
pub const TYPE_BYTES: u64 = 256 << 20;

/// The members, at all depths, of an aggregate value. A function with a larger one is skipped.
pub const VALUE_MEMBERS: u64 = 16_384;

/// The bytes in all the buffers of a file's `run` lines. More is an error.
pub const BUFFER_BYTES: usize = 256 << 20;
