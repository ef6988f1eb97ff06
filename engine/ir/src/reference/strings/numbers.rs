//! The functions that read a number from a string, and those on one number. `errno` is not modelled.

use super::{StringCall, count};
use crate::reference::builtins::comparison;
use crate::reference::datum::{Datum, State};
use crate::reference::{Cause, Open};
use crate::strings::StringFunction::{self, *};
use crate::{Type, mask, sign_extend};

impl StringCall<'_, '_> {
    pub fn parse(&mut self, function: StringFunction) -> Result<Datum, Cause> {
        let is_plain = matches!(function, Atoi | Atol | Atoll);
        let (string, base) = (self.string(0)?, if is_plain { 10 } else { self.number(2)? as u32 });
        if base == 1 || base > 36 {
            return Err(Open::Conversion.into());
        }
        let (value, end) = leading_integer(&string, base);
        let (width, greatest) = (self.result_width, mask(self.result_width) as i128);
        let bounded = match function {
            Strtoul | Strtoull if value.abs() > greatest => greatest,
            Strtoul | Strtoull => value,
            _ => value.clamp(!(greatest >> 1), greatest >> 1),
        };
        if is_plain && bounded != value {
            return Err(Open::Conversion.into());
        } else if !is_plain && self.arguments[1] != Datum::defined(0) {
            let (end, types) = (self.after(0, end), &self.memory.module.types);
            let (size, alignment) = (types.size(Type::Ptr), types.alignment(Type::Ptr));
            let place = self.memory.access(&self.arguments[1], size, alignment, true)?;
            self.memory.store_scalar(place, Type::Ptr, &end);
        }
        Ok(Datum::defined(bounded as u128 & mask(width)))
    }

    pub fn on_number(&self, function: StringFunction) -> Result<Datum, Cause> {
        let (number, width) = (self.number(0)?, self.result_width);
        // True is any number but zero.
        let truth = |holds: bool| comparison(holds.cmp(&false), false);
        Ok(match function {
            Abs | Labs | Llabs if number == 1 << (width - 1) => Datum::spoilt(State::Poison),
            Abs | Labs | Llabs => Datum::defined(sign_extend(number.into(), width).unsigned_abs()),
            Ffs | Ffsl | Ffsll if number == 0 => count(0),
            Ffs | Ffsl | Ffsll => count(number.trailing_zeros() as usize + 1),
            Fls | Flsl | Flsll => count((u64::BITS - number.leading_zeros()) as usize),
            Isdigit => truth(u8::try_from(number).is_ok_and(|it| it.is_ascii_digit())),
            Isascii => truth(number < 128),
            _ => count(number as usize % 128),
        })
    }
}

/// The number at the start of a string, as far as an `i128` goes, and where it ends. Without digits
/// both are zero.
fn leading_integer(string: &[u8], base: u32) -> (i128, usize) {
    let spaces = string.iter().take_while(|it| matches!(it, b' ' | b'\t'..=b'\r')).count();
    let (sign, unsigned) = match &string[spaces..] {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let (base, digits) = match (base, unsigned) {
        (0 | 16, [b'0', b'x' | b'X', first, ..]) if first.is_ascii_hexdigit() => {
            (16, &unsigned[2..])
        }
        (0, [b'0', ..]) => (8, unsigned),
        (0, _) => (10, unsigned),
        _ => (base, unsigned),
    };
    let values = digits.iter().map_while(|&digit| char::from(digit).to_digit(base));
    let append =
        |sum: i128, digit: u32| sum.saturating_mul(base.into()).saturating_add(digit.into());
    match values.clone().count() {
        0 => (0, 0),
        length => (sign * values.fold(0, append), string.len() - digits.len() + length),
    }
}
