//! Calls of functions that lie outside the module, as their callees see them.
//!
//! A callee that may read and write memory of its own tells each call from the next, so every compilation
//! makes those calls in the same order. Any other callee is a function of what it sees, so only
//! its results and writes show whether a compiler was right to drop, repeat or move a call.

use std::sync::Arc;

use crate::input::Argument;
use crate::outcome::{Alternatives, Contents, LocalObject, Object, Scalar};
use crate::reference::Site;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// A declared function, or a buffer that is a function.
    pub callee: Object,
    pub site: Site,
    /// It is the same for all of a run's calls of one callee, but for those that print nothing.
    pub is_ordered: bool,
    /// The scalars of all the arguments, as [`Outcome::result`](crate::outcome::Outcome) has them.
    pub arguments: Vec<Scalar>,
    pub alternatives: Vec<(usize, Alternatives)>,
    /// What the callee can read. A local object follows a pointer to it, here or in the arguments.
    pub seen: Vec<Arc<Contents>>,
    /// The local objects among those that it may keep a pointer to.
    pub kept: Vec<LocalObject>,
    pub printed: Option<Printed>,
    /// `None` if it never returns.
    pub reply: Option<Reply>,
}

/// All that a call of one of C's functions for output does. Any other that prints the same may take
/// its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Printed {
    /// Its position among the arguments, unless it is the standard output.
    pub stream: Option<usize>,
    pub text: Vec<u8>,
}

/// What a callee does. The input decides it, and every compilation meets the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub answer: Answer,
    pub writes: Vec<Write>,
}

/// What a callee returns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Nothing,
    Value(Argument),
    /// The argument at this position.
    Passed(usize),
    /// A new object of zeroes.
    Fresh {
        size: u64,
        alignment: u64,
    },
}

/// A store of a number or a pointer, of at most 8 bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub base: WriteBase,
    /// The offset from the base of a pointer that takes its place.
    pub through: Option<u64>,
    pub offset: u64,
    pub size: u64,
    pub value: Argument,
}

/// How a callee finds what it writes. A compiler may give it another local object than the source's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WriteBase {
    Object(Object),
    /// The pointer at this position among its own arguments.
    Argument(usize),
    /// The pointer at this position among the arguments of the ordered call with this index.
    Passed {
        call: usize,
        position: usize,
    },
}
