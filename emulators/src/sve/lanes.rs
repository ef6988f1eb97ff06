//! Bit fields, and the lanes of a vector.
//!
//! A `size` is the logarithm of a lane's bytes, as in the encodings. A `width` counts bits.

/// The unit in which vector lengths grow, and the length of a NEON register.
pub const GRANULE: usize = 16;
pub const MOST_BYTES: usize = 16 * GRANULE;

pub type Vector = [u8; MOST_BYTES];

/// Compiles `$body` once for each size, so that its loops have lanes of a known type.
macro_rules! specialise {
    ($size:ident, $body:expr) => {
        specialise!($size, $body, 0 1 2)
    };
    ($size:ident, $body:expr, $($known:literal)*) => {
        match $size {
            $($known => {
                let $size: u32 = $known;
                $body
            })*
            _ => {
                let $size: u32 = 3;
                $body
            }
        }
    };
}
pub(super) use specialise;

/// The low `width` bits, for a width from 1 to 64.
#[inline(always)]
pub fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

#[inline(always)]
pub fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

#[inline(always)]
pub fn extend(bits: u64, width: u32, is_signed: bool) -> u64 {
    if is_signed { signed(bits, width) as u64 } else { bits & mask(width) }
}

/// Rotates the low `width` bits, by less than or exactly their number.
#[inline(always)]
pub fn rotate_right(bits: u64, amount: u32, width: u32) -> u64 {
    (bits.unbounded_shr(amount) | bits.unbounded_shl(width - amount)) & mask(width)
}

/// Fills 64 bits with copies of the low `width`, a power of two.
#[inline(always)]
pub fn repeat(bits: u64, width: u32) -> u64 {
    const ONES: [u64; 7] = {
        let (mut ones, mut power) = ([0; 7], 0);
        while power < 7 {
            ones[power] = u64::MAX / (u64::MAX >> (64 - (1 << power)));
            power += 1;
        }
        ones
    };
    (bits & mask(width)) * ONES[width.trailing_zeros() as usize]
}

#[inline(always)]
pub fn get(bytes: &[u8], size: u32, lane: usize) -> u64 {
    match size {
        0 => bytes[lane].into(),
        1 => u16::from_le_bytes(bytes.as_chunks().0[lane]).into(),
        2 => u32::from_le_bytes(bytes.as_chunks().0[lane]).into(),
        _ => u64::from_le_bytes(bytes.as_chunks().0[lane]),
    }
}

#[inline(always)]
pub fn set(bytes: &mut [u8], size: u32, lane: usize, value: u64) {
    match size {
        0 => bytes[lane] = value as u8,
        1 => bytes.as_chunks_mut().0[lane] = (value as u16).to_le_bytes(),
        2 => bytes.as_chunks_mut().0[lane] = (value as u32).to_le_bytes(),
        _ => bytes.as_chunks_mut().0[lane] = value.to_le_bytes(),
    }
}

#[inline]
pub fn fill(bytes: &mut [u8], size: u32, value: u64) {
    bytes.as_chunks_mut().0.fill(repeat(value, 8 << size).to_le_bytes());
}

/// Sets each lane of `out`, a whole number of granules, from its old value and the same lane of
/// each source. The inner loop has a fixed length, so it becomes the host's vector instructions.
#[inline(always)]
pub fn map(
    out: &mut [u8],
    size: u32,
    sources: [&Vector; 3],
    function: impl Fn(u64, [u64; 3]) -> u64,
) {
    let [first, second, third] = sources;
    let granules = out.as_chunks_mut::<GRANULE>().0;
    for index in 0..granules.len().min(MOST_BYTES / GRANULE) {
        let a = first.as_chunks::<GRANULE>().0[index];
        let b = second.as_chunks::<GRANULE>().0[index];
        let c = third.as_chunks::<GRANULE>().0[index];
        let out = &mut granules[index];
        for lane in 0..GRANULE >> size {
            let operands = [get(&a, size, lane), get(&b, size, lane), get(&c, size, lane)];
            let value = function(get(out, size, lane), operands);
            set(out, size, lane, value);
        }
    }
}

/// Each 64-bit word of a predicate, with only the bits that govern lanes of this size.
fn governing_words(predicate: &[u8], size: u32) -> impl Iterator<Item = u64> {
    let governing = repeat(1, 8 << size);
    predicate.as_chunks().0.iter().map(move |&word| u64::from_le_bytes(word) & governing)
}

pub fn first_active(predicate: &[u8], size: u32) -> Option<usize> {
    let (index, word) = governing_words(predicate, size).enumerate().find(|word| word.1 != 0)?;
    Some((8 * index + word.trailing_zeros() as usize / 8) >> size)
}

pub fn last_active(predicate: &[u8], size: u32) -> Option<usize> {
    let (index, word) =
        governing_words(predicate, size).enumerate().filter(|word| word.1 != 0).last()?;
    Some((8 * index + word.ilog2() as usize / 8) >> size)
}

/// The number of lanes that are active in both predicates.
pub fn count_active(first: &[u8], second: &[u8], size: u32) -> u64 {
    let words = governing_words(first, size).zip(governing_words(second, size));
    // The product's top byte is the sum of the bytes.
    words.map(|(first, second)| (first & second).wrapping_mul(repeat(1, 8)) >> 56).sum()
}
