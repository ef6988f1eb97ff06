//! Numbers at which compilers change their minds: boundaries, masks, the edges of immediate
//! fields, and relatives of numbers that a program already has.

use super::choices::Choices;
use crate::wide::{self, all_ones};
use crate::{Wide, mask};

/// The integers from `low` up to `high`, both included. It wraps at the width that it is used with.
/// With a wide integer it has signed numbers of 128 bits, and all of those stand for any number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: u128,
    pub high: u128,
}

impl Interval {
    /// The signed numbers of this many bits.
    pub fn signed(bits: u32) -> Interval {
        let low = u128::MAX << (bits.min(u128::BITS) - 1);
        Interval { low, high: !low }
    }

    /// The number itself if it is inside, and otherwise one that is.
    pub fn restrict(self, bits: u128, width: u32) -> u128 {
        let [offset, last] = [bits, self.high].map(|it| it.wrapping_sub(self.low) & mask(width));
        self.low.wrapping_add(if offset <= last { offset } else { offset % (last + 1) })
            & mask(width)
    }

    /// The values at which arithmetic turns over. The first two together overflow a division.
    pub fn extremes(self, width: u32) -> [u128; 5] {
        [self.low, u128::MAX, self.high, 0, 1].map(|bits| self.restrict(bits, width))
    }
}

/// A number to take the place of `bits`.
pub fn nearby(choices: &mut Choices, bits: u128, width: u32) -> u128 {
    if choices.percent(60) { relative(choices, bits, width) } else { notable(choices, width) }
}

pub fn relative(choices: &mut Choices, known: u128, width: u32) -> u128 {
    let bits = match choices.below(10) {
        0 => known.wrapping_add(1),
        1 => known.wrapping_sub(1),
        2 => known.wrapping_neg(),
        3 => !known,
        4 => known << 1,
        5 => known >> 1,
        6 => known ^ (1 << choices.below(width)),
        _ => known,
    };
    bits & mask(width)
}

pub fn uniform(choices: &mut Choices, width: u32) -> u128 {
    let high = if width > 64 { choices.word() } else { 0 };
    (u128::from(high) << 64 | u128::from(choices.word())) & mask(width)
}

pub fn notable(choices: &mut Choices, width: u32) -> u128 {
    let position = choices.below(width);
    let bits = match choices.below(16) {
        0 => choices.pick(&[0, 1, 1, u128::MAX, u128::MAX]),
        1 => (1u128 << (width - 1)).wrapping_add_signed(choices.pick(&[0, 0, -1, -1, 1, -2])),
        2..=4 => choices.between(1, 17).into(),
        5 => u128::from(choices.between(1, 17)).wrapping_neg(),
        6 => 1 << position,
        7 => mask(position + 1),
        8 => u128::MAX << position,
        9 => mask(position + 1) << choices.below(width - position),
        10 => (1u128 << position).wrapping_add_signed(choices.pick(&[1, -1, -2])),
        11 => {
            let edge = 1u128 << choices.pick(&[5, 7, 8, 11, 12, 15, 16, 24, 31, 32, 63, 64]);
            let edge = edge - u128::from(choices.below(2));
            if choices.percent(30) { edge.wrapping_neg() } else { edge }
        }
        12 => {
            let period = choices.pick(&[2, 4, 8, 16, 32]);
            let element = mask(choices.between(1, period - 1));
            (u128::MAX / mask(period) * element).rotate_left(choices.below(period))
        }
        13 => (0..width.div_ceil(16)).fold(0, |bits, _| {
            let piece = u128::from(choices.byte()) * 0x101;
            bits << 16 | choices.pick(&[0, 0xffff, 0xff, 0xff00, piece])
        }),
        14 => u128::from(choices.byte()) << choices.pick(&[0, 0, 4, 12, position]),
        _ => uniform(choices, width),
    };
    bits & mask(width)
}

/// A notable integer of any width. Those made of notable words carry far, or nearly do.
pub fn wide(choices: &mut Choices, width: u32) -> Wide {
    let position = match choices.below(3) {
        0 => width - 1,
        1 => choices.below(width) / 64 * 64,
        _ => choices.below(width),
    };
    let mut words = |word: fn(&mut Choices, u32) -> u128| {
        (0..width.div_ceil(64))
            .fold(Wide::ZERO, |high, _| high << 64 | Wide::from(word(choices, 64)))
    };
    let (notable_words, noise) = (words(notable), words(uniform));
    let bits = match choices.below(12) {
        0 => wide::from_signed(notable(choices, 128) as i128, width),
        1 => Wide::from(position + choices.below(2)),
        2 | 3 => Wide::ONE << position,
        4 => Wide::MAX << position,
        5 => Wide::from(notable(choices, 64)) << position,
        6 => (noise & all_ones(width)) >> position,
        7 => noise << position,
        8 => noise,
        _ => notable_words,
    };
    wide_relative(choices, bits, width)
}

pub fn wide_relative(choices: &mut Choices, known: Wide, width: u32) -> Wide {
    let bits = match choices.below(10) {
        0 => known.wrapping_add(Wide::ONE),
        1 | 2 => known.wrapping_sub(Wide::ONE),
        3 => known.wrapping_neg(),
        4 => known ^ Wide::ONE << choices.below(width),
        _ => known,
    };
    bits & all_ones(width)
}
