//! Bytes, each with what is known about it.
//!
//! Most bytes are plain: fully defined, and part of nothing special. Only the others have a valid
//! shadow, so that ordinary loads and stores never look at one. A wide integer is loaded and stored
//! limb by limb.

use std::ops::Range;

use super::datum::{Datum, DatumOf, Link, ObjectId, State};
use crate::wide::{self, LIMB_BITS};
use crate::{ByteOrder, Wide, mask};

/// Spare bytes at the end, so that any scalar can be accessed as a whole `u128`.
const SLACK: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
struct Shadow {
    state: State,
    unknown: u8,
    /// The width of the scalar that was stored, and which of its bytes this is, from the lowest.
    width: u8,
    part: u8,
    link: Link,
}

#[derive(Default)]
pub struct Region {
    pub order: ByteOrder,
    length: usize,
    bytes: Vec<u8>,
    /// Not zero for a byte that has a shadow.
    special: Vec<u8>,
    shadows: Vec<Shadow>,
}

#[inline(always)]
fn window(bytes: &[u8], at: usize) -> u128 {
    u128::from_le_bytes(bytes[at..at + SLACK].try_into().expect("the range has that length"))
}

/// Spells out the common sizes, which then need no call.
#[inline(always)]
fn put(bytes: &mut [u8], at: usize, size: usize, bits: u128) {
    let source = bits.to_le_bytes();
    match size {
        1 => bytes[at] = source[0],
        2 => bytes[at..at + 2].copy_from_slice(&source[..2]),
        4 => bytes[at..at + 4].copy_from_slice(&source[..4]),
        8 => bytes[at..at + 8].copy_from_slice(&source[..8]),
        _ => bytes[at..at + size].copy_from_slice(&source[..size]),
    }
}

impl Region {
    pub fn new(order: ByteOrder) -> Region {
        Region { order, ..Region::default() }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = length;
    }

    /// Adds bytes, which the caller must fill, and gives their position.
    pub fn grow(&mut self, size: usize) -> usize {
        let start = self.length;
        self.length += size;
        if self.length + SLACK > self.bytes.len() {
            let capacity = self.length + SLACK + 128;
            self.bytes.resize(capacity, 0);
            self.special.resize(capacity, 0);
            self.shadows.resize(capacity, Shadow::default());
        }
        start
    }

    pub fn write_plain(&mut self, at: usize, bytes: &[u8]) {
        self.bytes[at..at + bytes.len()].copy_from_slice(bytes);
        self.special[at..at + bytes.len()].fill(0);
    }

    /// Sets every byte to an `i8` that is not an address.
    pub fn fill(&mut self, range: Range<usize>, byte: Datum) {
        self.bytes[range.clone()].fill(byte.bits as u8);
        self.special[range.clone()].fill((!byte.is_defined()).into());
        if !byte.is_defined() {
            let shadow =
                Shadow { state: byte.state, unknown: byte.unknown as u8, ..Shadow::default() };
            self.shadows[range].fill(shadow);
        }
    }

    pub fn forget(&mut self, range: Range<usize>) {
        self.fill(range, Datum::unknown(8, State::Undef));
    }

    /// The bytes, if all of them are plain.
    #[inline]
    pub fn plain(&self, range: Range<usize>) -> Option<&[u8]> {
        let special = self.special[range.clone()].iter().fold(0, |any, &special| any | special);
        (special == 0).then(|| &self.bytes[range])
    }

    pub fn copy_within(&mut self, source: Range<usize>, at: usize) {
        if self.plain(source.clone()).is_none() {
            self.shadows.copy_within(source.clone(), at);
        }
        self.bytes.copy_within(source.clone(), at);
        self.special.copy_within(source, at);
    }

    pub fn copy_from(&mut self, other: &Region, source: Range<usize>, at: usize) {
        if let Some(bytes) = other.plain(source.clone()) {
            return self.write_plain(at, bytes);
        }
        let target = at..at + source.len();
        self.bytes[target.clone()].copy_from_slice(&other.bytes[source.clone()]);
        self.special[target.clone()].copy_from_slice(&other.special[source.clone()]);
        self.shadows[target].copy_from_slice(&other.shadows[source]);
    }

    /// An address must be as wide as a pointer.
    #[inline(always)]
    pub fn store(&mut self, at: usize, width: u32, value: &Datum) {
        let size = width.div_ceil(8) as usize;
        put(&mut self.bytes, at, size, self.order.arrange(value.bits, size));
        if value.is_defined() && value.link == Link::None && width.is_multiple_of(8) {
            put(&mut self.special, at, size, 0);
        } else {
            self.store_shadows(at, size, width, value);
        }
    }

    fn store_shadows(&mut self, at: usize, size: usize, width: u32, value: &Datum) {
        put(&mut self.special, at, size, u128::MAX);
        let (state, link, unknown) = (value.state, value.link, value.unknown.to_le_bytes());
        for (position, shadow) in self.shadows[at..at + size].iter_mut().enumerate() {
            let part = self.order.position(position, size);
            let (width, unknown, part) = (width as u8, unknown[part], part as u8);
            *shadow = Shadow { state, unknown, width, part, link };
        }
    }

    /// The low `width` bits of the number that their bytes hold.
    #[inline(always)]
    fn bits(&self, at: usize, width: u32) -> u128 {
        self.order.arrange(window(&self.bytes, at), width.div_ceil(8) as usize) & mask(width)
    }

    /// The bits of a whole number of plain bytes.
    #[inline(always)]
    pub fn load_plain(&self, at: usize, width: u32) -> Option<u128> {
        (width.is_multiple_of(8) && window(&self.special, at) & mask(width) == 0)
            .then(|| self.bits(at, width))
    }

    /// The value that one store of this width left here, unless it was plain.
    pub fn load_as_stored(&self, at: usize, width: u32) -> Option<Datum> {
        let (size, first) = (width.div_ceil(8) as usize, self.shadows[at]);
        let mut unknown = [0; 16];
        let bytes = self.shadows[at..at + size].iter().zip(&self.special[at..at + size]);
        for (position, (shadow, &special)) in bytes.enumerate() {
            let part = self.order.position(position, size);
            let in_place = u32::from(shadow.width) == width && usize::from(shadow.part) == part;
            if special == 0 || !in_place || (shadow.state, shadow.link) != (first.state, first.link)
            {
                return None;
            }
            unknown[part] = shadow.unknown;
        }
        let (bits, unknown) = (self.bits(at, width), u128::from_le_bytes(unknown));
        // Bytes of two such values may have been put together into one with no unknown bit.
        let consistent = unknown != 0 || !matches!(first.state, State::Open | State::Undef);
        consistent.then_some(Datum { bits, unknown, state: first.state, link: first.link })
    }

    /// The object of the address that a byte is part of.
    pub fn address_link(&self, at: usize) -> Option<ObjectId> {
        match self.shadows[at] {
            Shadow { state: State::Address, link: Link::Object(id), .. }
                if self.special[at] != 0 =>
            {
                Some(id)
            }
            _ => None,
        }
    }

    /// The link of the value that a byte is part of.
    pub fn link(&self, at: usize) -> Link {
        if self.special[at] == 0 { Link::None } else { self.shadows[at].link }
    }

    /// One byte by itself. A piece of an address is unknown, and so are a store's padding bits.
    pub fn byte(&self, at: usize) -> Datum {
        let (bits, shadow) = (u128::from(self.bytes[at]), self.shadows[at]);
        if self.special[at] == 0 {
            return Datum::defined(bits);
        }
        let used = shadow.width.wrapping_sub(shadow.part * 8);
        match shadow.state {
            State::Address => Datum::unknown(8, State::Open),
            state if (1..8).contains(&used) => Datum::partial(
                bits,
                (shadow.unknown | (0xff << used)).into(),
                state.max(State::Undef),
            ),
            state => Datum::partial(bits, shadow.unknown.into(), state),
        }
    }

    /// Loads what [`Region::load_plain`] cannot.
    pub fn load_special(&self, at: usize, width: u32) -> Datum {
        let whole_bytes = width.is_multiple_of(8);
        match self.load_as_stored(at, width).filter(|it| !matches!(it.link, Link::Limb { .. })) {
            // A store of `undef` or poison may be deleted, which leaves any padding bits behind.
            Some(value) if whole_bytes || value.state < State::Undef => value,
            _ if !whole_bytes => Datum::spoilt(State::Malformed),
            _ => self.load_bytes(at, width),
        }
    }

    /// Puts a number together from whole bytes.
    fn load_bytes(&self, at: usize, width: u32) -> Datum {
        let (mut bits, mut unknown, mut state) = (0, 0, State::Defined);
        let size = width as usize / 8;
        for byte in (0..size).rev().map(|part| self.byte(at + self.order.position(part, size))) {
            bits = bits << 8 | byte.bits;
            unknown = unknown << 8 | byte.unknown;
            state = state.max(byte.state);
        }
        Datum::partial(bits, unknown, state)
    }

    /// The position and the width of each limb of an integer, with the link that it is stored with.
    fn limbs(&self, at: usize, width: u32) -> impl Iterator<Item = (usize, u32, Link)> + use<> {
        let (order, size) = (self.order, width.div_ceil(8) as usize);
        (0..).zip(wide::limb_widths(width)).map(move |(index, used)| {
            let lowest = usize::from(index) * LIMB_BITS as usize / 8;
            let ends = [lowest, lowest + used.div_ceil(8) as usize - 1];
            let [first, last] = ends.map(|byte| order.position(byte, size));
            let limb = Link::Limb { index, width: width as u16 };
            (at + first.min(last), used, if width.is_multiple_of(8) { Link::None } else { limb })
        })
    }

    pub fn store_wide(&mut self, at: usize, width: u32, value: DatumOf<Wide>) {
        for ((at, used, link), (limb, _)) in self.limbs(at, width).zip(value.limbs(width)) {
            self.store(at, used, &Datum { link, ..limb });
        }
    }

    /// As with any odd width, it has a value only if it was stored as that type.
    pub fn load_wide(&self, at: usize, width: u32) -> DatumOf<Wide> {
        let load = |(at, used, link)| match link {
            Link::None => match self.load_plain(at, used) {
                Some(bits) => Datum::defined(bits),
                None => self.load_bytes(at, used),
            },
            _ => (self.load_as_stored(at, used))
                .filter(|limb| limb.link == link && limb.state < State::Undef)
                .unwrap_or(Datum::spoilt(State::Malformed)),
        };
        let limbs = Vec::from_iter(self.limbs(at, width).map(load));
        let state = limbs.iter().map(|limb| limb.state).max().unwrap_or_default();
        let join = |part: fn(&Datum) -> u128| wide::from_limbs(limbs.iter().map(part));
        DatumOf::partial(join(|limb| limb.bits), join(|limb| limb.unknown), state)
    }
}
