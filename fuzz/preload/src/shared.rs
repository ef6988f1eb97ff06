//! The memory and the messages that phizz shares with a compiler's processes. Zero bytes are a valid
//! value of each type.

use core::ffi::CStr;
use core::sync::atomic::AtomicU32;

/// Names a file, to which each process adds the paths that it has loaded. A NUL ends each path,
/// and another ends the list.
pub const SURVEY_VARIABLE: &CStr = c"PHIZZ_SURVEY";
/// Names the file that starts with a [`Directory`].
pub const CODE_VARIABLE: &CStr = c"PHIZZ_CODE";
/// Names the file that holds a [`Tally`].
pub const TALLY_VARIABLE: &CStr = c"PHIZZ_TALLY";
/// Makes a process a fork server, with a socket as its standard input.
pub const SERVER_VARIABLE: &CStr = c"PHIZZ_FORK_SERVER";

/// The most in a request to a fork server. It has two `u64`s, the soft and the hard limit on CPU
/// seconds, and a third with the length of the rest: the temporary folder, and each word of the
/// command. A NUL ends each of those.
pub const MOST_REQUEST_BYTES: usize = 1 << 14;
pub const MOST_WORDS: usize = 256;
/// A fork server says this once it is ready, and then two `u64`s for each request: the status that
/// `wait` gave, and the CPU time in microseconds.
pub const GREETING: [u8; 8] = *b"\0forking";

/// `int3`.
pub const BREAKPOINT: u8 = 0xcc;
pub const MOST_SEGMENTS: usize = 512;
pub const MOST_NAMES: usize = 1 << 14;

#[repr(C)]
pub struct Directory {
    pub count: usize,
    pub segments: [Segment; MOST_SEGMENTS],
}

/// Whole pages of a file's code.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Segment {
    /// The file's device, inode, size and time of modification. One that was rebuilt is left alone.
    pub identity: [u64; 5],
    /// As the file's headers count.
    pub address: usize,
    pub length: usize,
    pub blocks: usize,
    /// Where the copy with breakpoints is. It is followed by a `u32` for each block, its offset in
    /// the copy, in order. Then comes the byte that each breakpoint replaced.
    pub position: usize,
}

/// What one run of a command is asked, and answers.
#[repr(C)]
pub struct Tally {
    /// The processes that took the code with breakpoints, and those of them that came to an exit.
    pub started: AtomicU32,
    pub exited: AtomicU32,
    /// The traps whose handler has not returned. A process that ends there has been disturbed.
    pub open_traps: AtomicU32,
    /// The blocks that no run had reached before.
    pub reached: AtomicU32,
    /// The owners are numbered from 0, and each has a name. With none, no credit is given.
    pub owner_count: usize,
    pub name_count: usize,
    pub longest_name: usize,
    /// In the order of their hashes.
    pub names: [Name; MOST_NAMES],
    /// The blocks of each owner.
    pub credits: [AtomicU32; MOST_NAMES],
}

/// The name of a function in the compiler's input.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Name {
    pub hash: u64,
    pub owner: usize,
}

/// FNV-1a.
pub fn hash(name: &[u8]) -> u64 {
    name.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
