//! One scalar at run time, with all that is known about it.

use super::{Cause, Open, Undefined};
use crate::mask;

/// An index into the memory's objects.
pub type ObjectId = u32;

/// How far a value can be relied on. The later of two operands' states spreads to a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    #[default]
    Defined,
    /// The linked object's address plus `bits`, cut to the value's width.
    Address,
    /// The `unknown` bits are fixed, but LLVM does not say to what.
    Open,
    /// The `unknown` bits may be `undef`.
    Undef,
    /// Poison for some choices of what LLVM leaves open.
    Doubtful,
    Poison,
    /// An odd-width load of bytes that were stored as something else. Selectors then assume
    /// padding bits that are not there, so not even `freeze` makes it a value of its type.
    Malformed,
}

/// A fact that follows a value through copies and through memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Link {
    #[default]
    None,
    /// What an address is based on. A spoilt address keeps it, to explain a later access.
    Object(ObjectId),
    /// A pointer that was read from plain bytes, at this position among the input's buffers.
    LoadedAt(u32),
    /// The value is not zero, although no bit is known to be set.
    NonZero,
    /// The value is one of the alternatives at this index. See [`super::float`].
    Among(u32),
    /// The bits are the handle of a vector, and the state is that of its worst lane.
    Lanes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Datum {
    /// Zero above the width and under `unknown`.
    pub bits: u128,
    /// Not zero exactly in the states `Open` and `Undef`.
    pub unknown: u128,
    pub state: State,
    pub link: Link,
}

impl Datum {
    #[inline(always)]
    pub fn defined(bits: u128) -> Datum {
        Datum { bits, unknown: 0, state: State::Defined, link: Link::None }
    }

    #[inline(always)]
    pub fn address(object: ObjectId, offset: u64) -> Datum {
        Datum { bits: offset.into(), unknown: 0, state: State::Address, link: Link::Object(object) }
    }

    /// A value of which nothing is known, in a state from `Doubtful` on.
    pub fn spoilt(state: State) -> Datum {
        Datum { state, ..Datum::default() }
    }

    /// A value with some bits unknown, made from operands of which the worst had `state`.
    pub fn partial(bits: u128, unknown: u128, state: State) -> Datum {
        match unknown {
            _ if state >= State::Doubtful => Datum::spoilt(state),
            0 => Datum::defined(bits),
            _ => {
                let state = state.max(State::Open);
                Datum { bits: bits & !unknown, unknown, state, link: Link::None }
            }
        }
    }

    pub fn unknown(width: u32, state: State) -> Datum {
        Datum::partial(0, mask(width), state)
    }

    #[inline(always)]
    pub fn is_defined(&self) -> bool {
        self.state == State::Defined
    }

    pub fn is_spoilt(&self) -> bool {
        self.state >= State::Doubtful
    }

    /// The object and offset of an address.
    #[inline(always)]
    pub fn as_address(&self) -> Option<(ObjectId, u64)> {
        match (self.state, self.link) {
            (State::Address, Link::Object(object)) => Some((object, self.bits as u64)),
            _ => None,
        }
    }

    /// The value with every unknown bit set.
    pub fn highest(&self) -> u128 {
        self.bits | self.unknown
    }

    /// The bits of a value that decides what happens next, or else why the call stops.
    #[inline(always)]
    pub fn decisive(&self, if_poison: Undefined, if_open: Open) -> Result<u128, Cause> {
        match self.state {
            State::Defined => Ok(self.bits),
            State::Poison => Err(if_poison.into()),
            _ => Err(if_open.into()),
        }
    }

    pub fn frozen(self, width: u32) -> Datum {
        match self.state {
            State::Undef => Datum { state: State::Open, ..self },
            State::Doubtful | State::Poison => Datum::unknown(width, State::Open),
            _ => self,
        }
    }
}
