//! Integers of over 128 bits.
//!
//! Where the IR keeps a number in a `u128`, that of a wide type is zero above it. A number that does
//! not fit is a list of *limbs*: pieces of 128 bits, the lowest first.

/// The widest integer.
pub const MOST_INTEGER_BITS: u32 = 1024;
pub const LIMB_BITS: u32 = 128;

/// The bits of any integer, zero above its width.
pub type Wide = ruint::aliases::U1024;

/// The low `width` bits.
pub fn all_ones(width: u32) -> Wide {
    Wide::MAX >> (MOST_INTEGER_BITS - width)
}

/// The limbs of an integer of `width` bits.
pub fn limbs(bits: Wide, width: u32) -> impl Iterator<Item = u128> {
    (0..width.div_ceil(LIMB_BITS)).map(move |limb| (bits >> (limb * LIMB_BITS)).wrapping_to())
}

pub fn from_limbs(limbs: impl DoubleEndedIterator<Item = u128>) -> Wide {
    limbs.rev().fold(Wide::ZERO, |high, limb| high << LIMB_BITS | Wide::from(limb))
}
