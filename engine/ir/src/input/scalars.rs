//! Draws one number, in the style of the present input.

use super::numbers::{self, Interval};
use super::{Argument, Domain, Drawer, floats};
use crate::float::{Classes, Format};
use crate::{Type, Wide, wide};

/// How often a float is drawn again while its class is excluded.
const FLOAT_ATTEMPTS: usize = 8;
/// The most floats of an input that later ones are drawn close to.
const MOST_KNOWN_FLOATS: usize = 16;

impl Drawer<'_> {
    /// An integer or a float that is an argument, or a part of one.
    pub(super) fn number(&mut self, ty: Type, domain: Domain) -> Argument {
        let width = self.types.bits(ty);
        let interval = domain.interval(width);
        let bits = match (self.style.extremes, self.style.count) {
            _ if let Type::Float(format) = ty => {
                let excluded = if let Domain::Floats(it) = domain { it } else { Classes::empty() };
                return Argument::Scalar(self.float_argument(format, excluded));
            }
            (Some(pair), _) => return extreme(interval, width, self.choices.pick(&pair)),
            (_, Some((count, share))) if self.choices.percent(share) => {
                interval.restrict(count, width)
            }
            _ if ty.is_wide() => return Argument::integer(self.wide(interval, width), width),
            _ => self.integer(interval, width),
        };
        self.drawn.push(bits);
        Argument::Scalar(bits)
    }

    pub(super) fn small(&mut self) -> u128 {
        let most = self.choices.pick(&[3, 8, 16, 40]);
        self.choices.between(0, most).into()
    }

    pub(super) fn integer(&mut self, interval: Interval, width: u32) -> u128 {
        if let Some(hard) = self.hard_integer(width) {
            return interval.restrict(hard.to(), width);
        }
        let Drawer { choices, style, drawn, constants, .. } = self;
        let bits = match (choices.percent(style.notable), choices.below(12)) {
            _ if choices.percent(style.small) => self.small(),
            (true, 0..2) if !drawn.is_empty() => {
                let earlier = choices.pick(drawn);
                numbers::relative(choices, earlier, width)
            }
            (true, 2..5) => {
                let constant = choices.pick(constants);
                if choices.percent(50) {
                    constant
                } else {
                    numbers::relative(choices, constant, width)
                }
            }
            (true, 5..7) => choices.pick(&interval.extremes(width)),
            (true, _) => numbers::notable(choices, width),
            (false, 0) => numbers::uniform(choices, width) >> choices.below(width),
            (false, _) => numbers::uniform(choices, width),
        };
        interval.restrict(bits, width)
    }

    /// Now and then one that is hard to convert, if the function converts any.
    fn hard_integer(&mut self, width: u32) -> Option<Wide> {
        let (choices, formats) = (&mut self.choices, &self.favourites.conversions);
        let is_wanted = !formats.is_empty() && self.style.small < 100 && choices.percent(35);
        let format = is_wanted.then(|| choices.pick(formats))?;
        (width > format.precision()).then(|| floats::hard_integer(choices, format, width))
    }

    fn wide(&mut self, interval: Interval, width: u32) -> Wide {
        let is_any = interval == Interval::signed(width);
        if !is_any || self.choices.percent(self.style.small.max(15)) {
            return wide::from_signed(self.integer(interval, u128::BITS) as i128, width);
        } else if let Some(hard) = self.hard_integer(width) {
            return hard;
        }
        let Drawer { choices, drawn_wide, favourites, .. } = self;
        let bits = match choices.pick(&[&*drawn_wide, &favourites.wide]) {
            known if !known.is_empty() && choices.percent(40) => {
                let known = choices.pick(known);
                numbers::wide_relative(choices, known, width)
            }
            _ => numbers::wide(choices, width),
        };
        drawn_wide.push(bits);
        bits
    }

    fn float_argument(&mut self, format: Format, excluded: Classes) -> u128 {
        let is_allowed = |bits: &u128| !excluded.contains(format.class(*bits));
        let drawn = (0..FLOAT_ATTEMPTS).map(|_| self.float(format)).find(is_allowed);
        let bits = drawn.or_else(|| floats::specials(format).into_iter().find(is_allowed));
        if self.drawn_floats.len() < MOST_KNOWN_FLOATS {
            self.drawn_floats.extend(bits.map(|bits| (format, bits)));
        }
        bits.unwrap_or(0)
    }

    pub(super) fn float(&mut self, format: Format) -> u128 {
        let Drawer { choices, style, drawn_floats, favourites, constants, .. } = self;
        match choices.below(8) {
            1.. if let Some(pitfall) = style.pitfall => pitfall.draw(choices, format, drawn_floats),
            _ if choices.percent(style.small / 2) || !choices.percent(style.notable.max(15)) => {
                floats::ordinary(choices, format)
            }
            // What it is converted to may be compared with an integer.
            0 => {
                let integer = format.nearest(choices.pick(constants) as i128 as f64);
                floats::relative(choices, format, integer)
            }
            1..4 => floats::draw(choices, format, drawn_floats),
            _ => floats::draw(choices, format, &favourites.floats),
        }
    }
}

/// One of an interval's [extremes](Interval::extremes), at any width.
pub fn extreme(interval: Interval, width: u32, choice: usize) -> Argument {
    let bits = interval.extremes(width.min(u128::BITS))[choice];
    if width <= u128::BITS {
        return Argument::Scalar(bits);
    }
    let bits = match bits as i128 {
        i128::MIN => Wide::ONE << (width - 1),
        i128::MAX => wide::all_ones(width - 1),
        number => wide::from_signed(number, width),
    };
    Argument::integer(bits, width)
}
