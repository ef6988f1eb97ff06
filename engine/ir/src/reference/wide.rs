//! Integers of over 128 bits at run time.
//!
//! A [`Datum`] of such a type is zero above its `bits`, or else wholly unknown if all of those are.
//! Any other value is kept here until the call ends, and the datum links to it. Such a handle reads
//! as the greatest `u128` if it is defined, so it is too large for any index or length, and otherwise
//! as wholly unknown. Equal values have equal handles.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::datum::{Datum, DatumOf, Link};
use super::memory::{Memory, Place};
use crate::wide::{self, LIMB_BITS, all_ones};
use crate::{Type, Wide};

/// The most limbs that one call may keep.
const MOST_LIMBS: usize = 1 << 20;

/// The bits of each limb, and those that are unknown.
type Limbs = Arc<[(u128, u128)]>;

/// The wide integers of one call.
#[derive(Default)]
pub struct Wides {
    values: Vec<Limbs>,
    handles: FxHashMap<Limbs, u32>,
    limb_count: usize,
}

impl Wides {
    #[inline]
    pub fn clear(&mut self) {
        if self.limb_count > 0 {
            *self = Wides::default();
        }
    }

    /// Whether a value could not be kept, so that the call must not have an outcome.
    pub fn has_overflowed(&self) -> bool {
        self.limb_count > MOST_LIMBS
    }

    /// A value of any width, in the form that a slot holds.
    pub fn keep(&mut self, value: DatumOf<Wide>, width: u32) -> Datum {
        let DatumOf { bits, unknown, state, .. } = value;
        let fits = bits.bit_len() <= LIMB_BITS as usize && unknown < all_ones(LIMB_BITS);
        if fits || width <= LIMB_BITS || unknown == all_ones(width) {
            return value.narrowed();
        }
        let limbs = Limbs::from_iter(wide::limbs(bits, width).zip(wide::limbs(unknown, width)));
        match self.intern(limbs).map(Link::Limbs) {
            Some(link) if value.is_defined() => Datum { link, ..Datum::defined(u128::MAX) },
            Some(link) => Datum { link, ..Datum::unknown(width, state) },
            None => Datum::unknown(width, state),
        }
    }

    fn intern(&mut self, limbs: Limbs) -> Option<u32> {
        if let Some(&handle) = self.handles.get(&limbs) {
            return Some(handle);
        }
        self.limb_count += limbs.len();
        let handle = (!self.has_overflowed()).then_some(self.values.len() as u32)?;
        self.values.push(limbs.clone());
        self.handles.insert(limbs, handle);
        Some(handle)
    }
}

impl Memory<'_> {
    /// All the bits of a scalar of any width. An address gives those that its alignment fixes.
    pub fn widened(&self, value: Datum, width: u32) -> DatumOf<Wide> {
        match self.as_bits(value, width) {
            Datum { link: Link::Limbs(handle), state, .. } => {
                let limbs = self.wides.values[handle as usize].iter();
                let bits = wide::from_limbs(limbs.clone().map(|limb| limb.0));
                DatumOf::partial(bits, wide::from_limbs(limbs.map(|limb| limb.1)), state)
            }
            Datum { unknown: u128::MAX, state, .. } => DatumOf::unknown(width, state),
            narrow => narrow.extended(),
        }
    }

    /// Loads a scalar of any type.
    #[inline]
    pub fn load_scalar(&mut self, place: Place, ty: Type) -> Datum {
        let width = self.module.types.bits(ty);
        if !ty.is_wide() {
            return self.load(place, width, ty.is_pointer() && width == self.pointer_bits);
        }
        let value = self.region(place.area).load_wide(place.at, width);
        self.wides.keep(value, width)
    }

    /// Stores a scalar of any type.
    #[inline]
    pub fn store_scalar(&mut self, place: Place, ty: Type, value: &Datum) {
        let width = self.module.types.bits(ty);
        if !ty.is_wide() {
            return self.store(place, width, value);
        }
        let value = self.widened(*value, width);
        self.region_mut(place.area).store_wide(place.at, width, value);
    }
}

impl Datum {
    /// The same, with zeroes above it. It is not a handle.
    pub fn extended(self) -> DatumOf<Wide> {
        let Datum { bits, unknown, state, link } = self;
        DatumOf { bits: Wide::from(bits), unknown: Wide::from(unknown), state, link }
    }
}

impl DatumOf<Wide> {
    /// Its lowest limb, with the state and the link of the whole.
    pub fn narrowed(self) -> Datum {
        let DatumOf { bits, unknown, state, link } = self;
        Datum { bits: bits.wrapping_to(), unknown: unknown.wrapping_to(), state, link }
    }

    /// Each limb as a value of its own, with its width. The lowest is first.
    pub fn limbs(self, width: u32) -> impl Iterator<Item = (Datum, u32)> {
        let limbs = wide::limbs(self.bits, width).zip(wide::limbs(self.unknown, width));
        let values = limbs.map(move |(bits, unknown)| Datum::partial(bits, unknown, self.state));
        values.zip(wide::limb_widths(width))
    }
}
