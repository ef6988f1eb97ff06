//! Integers of over 128 bits.
//!
//! Where the IR keeps a number in a `u128`, that of a wide type is zero above it. A number that does
//! not fit is a list of *limbs*: pieces of 128 bits, the lowest first.

use crate::ByteOrder;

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

/// The width of each limb of an integer.
pub fn limb_widths(width: u32) -> impl Iterator<Item = u32> {
    (0..width).step_by(LIMB_BITS as usize).map(move |start| (width - start).min(LIMB_BITS))
}

pub fn from_limbs(limbs: impl DoubleEndedIterator<Item = u128>) -> Wide {
    limbs.rev().fold(Wide::ZERO, |high, limb| high << LIMB_BITS | Wide::from(limb))
}

/// The low `width` bits of a signed number.
pub fn from_signed(number: i128, width: u32) -> Wide {
    let magnitude = Wide::from(number.unsigned_abs());
    (if number < 0 { magnitude.wrapping_neg() } else { magnitude }) & all_ones(width)
}

/// The low `size` bytes of a number, as memory holds them.
pub fn bytes(bits: Wide, size: usize, order: ByteOrder) -> impl Iterator<Item = u8> {
    (0..size).map(move |at| bits.byte(order.position(at, size)))
}
