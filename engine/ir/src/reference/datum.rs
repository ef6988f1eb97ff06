//! One scalar at run time, with all that is known about it.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use super::{Cause, Open, Undefined};
use crate::semantics::{Concrete, Word};
use crate::{Wide, mask, wide};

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
    /// The value is no less than this number.
    AtLeast(u32),
    /// The value is what `llvm.stacksave` gave when it put this empty object on the stack.
    Saved(ObjectId),
    /// The value is one of the alternatives at this index. See [`super::float`].
    Among(u32),
    /// The value is the wide integer with this handle. See [`super::wide`].
    Limbs(u32),
    /// In memory, it is this limb of a wide integer of this width, which has padding.
    Limb { index: u8, width: u16 },
    /// The value is this lane of the partial reduction whose total has this index.
    Share { total: u32, lane: u16 },
    /// The bits are the handle of a vector, and the state is that of its worst lane.
    Lanes,
}

/// What holds the bits of a [`DatumOf`].
pub trait Container:
    Copy
    + Default
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    type Word: Concrete<Self>;
    const ZERO: Self;
    const ONE: Self;

    /// The low `width` bits, as far as it has them. There is at least one.
    fn mask(width: u32) -> Self;
    fn trailing_zeros(self) -> u32;
}

impl Container for u128 {
    type Word = Word<u128>;
    const ZERO: u128 = 0;
    const ONE: u128 = 1;

    #[inline]
    fn mask(width: u32) -> u128 {
        mask(width)
    }

    fn trailing_zeros(self) -> u32 {
        self.trailing_zeros()
    }
}

impl Container for Wide {
    type Word = Word<Wide>;
    const ZERO: Wide = Wide::ZERO;
    const ONE: Wide = Wide::ONE;

    fn mask(width: u32) -> Wide {
        wide::all_ones(width.min(wide::MOST_INTEGER_BITS))
    }

    fn trailing_zeros(self) -> u32 {
        Wide::trailing_zeros(&self) as u32
    }
}

/// What a slot or a lane holds.
pub type Datum = DatumOf<u128>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DatumOf<B> {
    /// Zero above the width and under `unknown`.
    pub bits: B,
    /// Not zero exactly in the states `Open` and `Undef`.
    pub unknown: B,
    pub state: State,
    pub link: Link,
}

impl<B: Container> DatumOf<B> {
    #[inline(always)]
    pub fn defined(bits: B) -> Self {
        DatumOf { bits, unknown: B::ZERO, state: State::Defined, link: Link::None }
    }

    /// A value of which nothing is known, in a state from `Doubtful` on.
    #[inline]
    pub fn spoilt(state: State) -> Self {
        DatumOf { state, ..Self::default() }
    }

    /// A value with some bits unknown, made from operands of which the worst had `state`.
    #[inline]
    pub fn partial(bits: B, unknown: B, state: State) -> Self {
        match unknown {
            _ if state >= State::Doubtful => Self::spoilt(state),
            _ if unknown == B::ZERO => Self::defined(bits),
            _ => {
                let state = state.max(State::Open);
                DatumOf { bits: bits & !unknown, unknown, state, link: Link::None }
            }
        }
    }

    pub fn unknown(width: u32, state: State) -> Self {
        Self::partial(B::ZERO, B::mask(width), state)
    }

    #[inline(always)]
    pub fn is_defined(&self) -> bool {
        self.state == State::Defined
    }

    pub fn is_spoilt(&self) -> bool {
        self.state >= State::Doubtful
    }

    /// The value with every unknown bit set.
    pub fn highest(&self) -> B {
        self.bits | self.unknown
    }

    /// The bits of a value that decides what happens next, or else why the call stops.
    #[inline(always)]
    pub fn decisive(&self, if_poison: Undefined, if_open: Open) -> Result<B, Cause> {
        match self.state {
            State::Defined => Ok(self.bits),
            State::Poison => Err(if_poison.into()),
            _ => Err(if_open.into()),
        }
    }

    pub fn frozen(self, width: u32) -> Self {
        match self.state {
            State::Undef => DatumOf { state: State::Open, ..self },
            State::Doubtful | State::Poison => Self::unknown(width, State::Open),
            _ => self,
        }
    }
}

impl Datum {
    #[inline(always)]
    pub fn address(object: ObjectId, offset: u64) -> Datum {
        Datum { bits: offset.into(), unknown: 0, state: State::Address, link: Link::Object(object) }
    }

    /// The object and offset of an address.
    #[inline(always)]
    pub fn as_address(&self) -> Option<(ObjectId, u64)> {
        match (self.state, self.link) {
            (State::Address, Link::Object(object)) => Some((object, self.bits as u64)),
            _ => None,
        }
    }
}
