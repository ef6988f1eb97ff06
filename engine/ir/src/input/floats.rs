//! Floats at which compilers go wrong: zeros, subnormals, ties, the edges of conversions, infinities
//! and NaNs, with ordinary numbers among them.
//!
//! Every value here is [valid](Format::is_valid).

use strum::VariantArray;

use super::choices::Choices;
use super::numbers;
use crate::float::Format;
use crate::{Sign, Wide, wide};

/// The integers' widths at which a conversion changes its method.
const INTEGER_WIDTHS: [u32; 12] = [1, 8, 8, 16, 16, 32, 32, 32, 64, 64, 64, 128];

/// What a float shrinks to, the simplest first.
const SIMPLE: [f64; 12] =
    [0.0, 1.0, 2.0, -1.0, 3.0, 0.5, 4.0, 10.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
pub const SPECIAL_COUNT: usize = 16;
pub const SIMPLE_COUNT: u32 = SIMPLE.len() as u32;

/// A float of any kind. `known` has numbers that the program uses, which it may be close to.
pub fn draw(choices: &mut Choices, format: Format, known: &[(Format, u128)]) -> u128 {
    let magnitude = match choices.below(20) {
        0..3 if !known.is_empty() => {
            let (from, bits) = choices.pick(known);
            let converted = if from == format { bits } else { from.convert(bits, format).bits };
            return relative(choices, format, format.made_valid(converted));
        }
        0..5 => return ordinary(choices, format),
        5..9 => return choices.pick(&specials(format)),
        9..12 => integer_edge(choices, format),
        12..15 => narrowing_edge(choices, format),
        15 => integral_tie(choices, format),
        16 => numbers::notable(choices, format.precision() - 1),
        17 => {
            let (least, greatest) = (format.least_exponent(), format.greatest_exponent());
            let precision = format.precision() as i32;
            let exponents = [least, least / 2, -precision, precision, greatest / 2, greatest];
            let (significand, exponent) = (significand(choices, format), choices.pick(&exponents));
            format.scale(significand, (exponent - choices.below(2) as i32).into())
        }
        18 => format.infinity() | numbers::notable(choices, format.precision() - 1),
        _ => format.made_valid(numbers::uniform(choices, format.bits())),
    };
    signed(choices, format, magnitude)
}

/// A finite number of modest size, on which arithmetic seldom overflows.
pub fn ordinary(choices: &mut Choices, format: Format) -> u128 {
    let magnitude = match choices.below(4) {
        0 => format.nearest(choices.below(17).into()),
        1 => format.nearest(f64::from(choices.below(128)) / choices.pick(&[2.0, 8.0, 10.0])),
        _ => format.scale(significand(choices, format), i128::from(choices.below(12)) - 4),
    };
    signed(choices, format, magnitude)
}

/// The number itself, or one that is a step away from it.
pub fn relative(choices: &mut Choices, format: Format, bits: u128) -> u128 {
    match choices.below(10) {
        0 | 1 => bits ^ format.sign_bit(),
        2 => format.scale(bits, choices.pick(&[1, -1])),
        3 => format.add(bits, format.nearest(choices.pick(&[0.5, -0.5, 1.0, -1.0]))).bits,
        _ => around(choices, format, bits),
    }
}

/// One or two of each class, with the ends of the finite ranges. The corners of a search name
/// the first eight by position.
pub fn specials(format: Format) -> [u128; SPECIAL_COUNT] {
    let (infinity, nan, sign) = (format.infinity(), format.nan(), format.sign_bit());
    let (least_normal, greatest) =
        (format.next_up(format.fraction_mask()), format.next_down(infinity));
    let one = format.nearest(1.0);
    [
        0,
        sign,
        infinity,
        infinity | sign,
        nan,
        nan | sign,
        infinity | format.quiet_bit() >> 1,
        one,
        one | sign,
        1,
        1 | sign,
        format.fraction_mask(),
        least_normal,
        greatest,
        greatest | sign,
        format.nearest(-0.5),
    ]
}

/// An integer of `width` bits that is a tie when it is converted to `format`, or one beside a tie,
/// which a conversion that rounds twice gets wrong.
pub fn hard_integer(choices: &mut Choices, format: Format, width: u32) -> Wide {
    let precision = format.precision();
    let longest = width.min(format.greatest_exponent() as u32 + 1);
    let lengths = [longest, longest - 1, precision + 1, choices.between(precision + 1, longest)];
    let dropped = choices.pick(&lengths).saturating_sub(precision).max(1);
    let kept = numbers::notable(choices, precision) | 1 << (precision - 1);
    // Beside a tie, the last bit that is kept makes the tie itself round the other way.
    let (kept, distance) = choices.pick(&[(kept, 0), (kept & !1, 1), (kept | 1, -1)]);
    let tie = Wide::from(2 * kept + 1) << (dropped - 1);
    let near: Wide = wide::from_signed(distance, width).wrapping_add(tie);
    (if choices.percent(30) { near.wrapping_neg() } else { near }) & wide::all_ones(width)
}

/// How far a float is from being simple: its place among the simplest, or else their count and the
/// bits of its fraction up to the last that is set.
pub(super) fn complexity(format: Format, bits: u128) -> u32 {
    let fraction = (format.precision() - 1).saturating_sub(bits.trailing_zeros());
    let place = SIMPLE.iter().position(|&simple| format.nearest(simple) == bits);
    place.map_or(SIMPLE_COUNT + fraction, |place| place as u32)
}

/// The float like `bits` that has at most this [`complexity`].
pub(super) fn simplified(format: Format, bits: u128, most: u32) -> u128 {
    match most.checked_sub(SIMPLE_COUNT) {
        _ if complexity(format, bits) <= most => bits,
        Some(kept) => bits & !(format.fraction_mask() >> kept),
        None => format.nearest(SIMPLE[most as usize]),
    }
}

pub(super) fn signed(choices: &mut Choices, format: Format, bits: u128) -> u128 {
    if choices.percent(40) { bits ^ format.sign_bit() } else { bits }
}

/// The number, or the next on either side.
pub(super) fn around(choices: &mut Choices, format: Format, bits: u128) -> u128 {
    match choices.below(4) {
        0 => format.next_up(bits),
        1 => format.next_down(bits),
        _ => bits,
    }
}

/// A number from 1 up to 2. A fraction with few bits set makes ties of sums and products.
pub(super) fn significand(choices: &mut Choices, format: Format) -> u128 {
    let fraction = choices.pick(&[numbers::uniform, numbers::uniform, numbers::notable]);
    format.nearest(1.0) | fraction(choices, format.precision() - 1)
}

pub(super) fn power_of_two(format: Format, exponent: i32) -> u128 {
    format.scale(format.nearest(1.0), exponent.into())
}

/// Beside a power of two at which a signed or an unsigned integer ends.
fn integer_edge(choices: &mut Choices, format: Format) -> u128 {
    let width = match choices.below(8) {
        0 => choices.between(1, 130),
        1 => choices.pick(&[format.precision(), format.precision(), 256, 512, 1024]),
        _ => choices.pick(&INTEGER_WIDTHS),
    };
    integer_end(choices, format, width)
}

/// The same for integers of one width.
pub(super) fn integer_end(choices: &mut Choices, format: Format, width: u32) -> u128 {
    let edge = power_of_two(format, (width - choices.below(2)) as i32);
    let distance = format.nearest(choices.pick(&[0.0, 0.0, 0.0, -1.0, -0.5, 0.5, 1.0]));
    around(choices, format, format.add(edge, distance).bits)
}

/// At or beside a number of a narrower format, or the tie between it and the next. That above the
/// greatest is where it overflows.
fn narrowing_edge(choices: &mut Choices, format: Format) -> u128 {
    let narrower = Format::VARIANTS.iter().filter(|it| it.precision() < format.precision());
    let count = narrower.clone().count();
    let Some(&narrow) = narrower.clone().nth(choices.index(count)) else {
        return integral_tie(choices, format);
    };
    narrowing_tie(choices, format, narrow)
}

/// The same for one narrower format.
pub(super) fn narrowing_tie(choices: &mut Choices, format: Format, narrow: Format) -> u128 {
    let below = match choices.pick(&specials(narrow)) {
        special if narrow.is_finite(special) => narrow.magnitude(special),
        _ => narrow.magnitude(ordinary(choices, narrow)),
    };
    let (widened, half_step) = (narrow.convert(below, format).bits, narrow.unpack(below).1 - 1);
    let tie = format.add(widened, power_of_two(format, half_step)).bits;
    let edge = choices.pick(&[tie, tie, tie, widened]);
    around(choices, format, edge)
}

/// At or beside an integer and a half.
pub(super) fn integral_tie(choices: &mut Choices, format: Format) -> u128 {
    let small = choices.below(4).into();
    let large = numbers::notable(choices, format.precision() - 1);
    let halves = Wide::from(2 * choices.pick(&[small, small, large]) + 1);
    around(choices, format, format.scale(format.of_integer(halves, 128, Sign::Unsigned), -1))
}
