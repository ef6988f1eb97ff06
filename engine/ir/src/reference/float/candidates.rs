//! Values that LLVM leaves to a choice among a few.
//!
//! An operation runs on each candidate of each operand, and its result is the union of the answers.
//! A [`Datum`] holds the bits on which those agree. Where that would let another value pass, its link
//! leads to the exact [`Alternatives`].

use smallvec::{SmallVec, smallvec};

use super::Floats;
use crate::float::Format;
use crate::outcome::Alternatives;
use crate::reference::datum::{Datum, Link, State};
use crate::{Type, mask};

/// Beyond this many in one call, only the agreeing bits are kept.
const MOST_ALTERNATIVES: usize = 1 << 16;

#[derive(Clone, Copy, Default)]
pub struct Candidate {
    pub bits: u128,
    /// It stands for every NaN that has its sign and its quiet bit.
    pub is_any_payload: bool,
}

pub type Candidates = SmallVec<[Candidate; 2]>;

impl From<u128> for Candidate {
    fn from(bits: u128) -> Candidate {
        Candidate { bits, is_any_payload: false }
    }
}

/// The values that `bit` may have, in its place.
fn settings(value: Datum, bit: u128) -> impl Iterator<Item = u128> {
    [value.bits & bit].into_iter().chain((value.unknown & bit != 0).then_some(bit))
}

fn nans(value: Datum, format: Format) -> impl Iterator<Item = Candidate> {
    settings(value, format.sign_bit()).flat_map(move |sign| {
        settings(value, format.quiet_bit()).map(move |quiet| Candidate {
            bits: sign | format.infinity() | quiet.max(1),
            is_any_payload: true,
        })
    })
}

/// The answers of an operation so far.
#[derive(Default)]
pub struct Union {
    /// The bits that are set in every answer, and in any.
    bounds: Option<[u128; 2]>,
    values: SmallVec<[u128; 4]>,
    nan: Option<Format>,
    has_any: bool,
    has_poison: bool,
}

impl Union {
    fn include(&mut self, bits: u128, unknown: u128) {
        let [all, any] = self.bounds.unwrap_or([u128::MAX, 0]);
        self.bounds = Some([all & bits & !unknown, any | bits | unknown]);
    }

    pub fn add(&mut self, bits: u128) {
        self.include(bits, 0);
        if !self.values.contains(&bits) {
            self.values.push(bits);
        }
    }

    /// Every NaN that agrees with `model` on its sign and its quiet bit, unless they are `open`.
    pub fn add_nans(&mut self, format: Format, model: u128, open: u128) {
        self.include(model, open | (format.quiet_bit() - 1));
        self.nan = Some(format);
    }

    pub fn add_any(&mut self) {
        self.include(0, u128::MAX);
        self.has_any = true;
    }

    pub fn add_poison(&mut self) {
        self.has_poison = true;
    }
}

impl Floats {
    /// All that a value of `width` bits may be, if that is known beyond its agreeing bits.
    pub fn alternatives(&self, value: Datum, width: u32) -> Option<Alternatives> {
        self.linked(value.link).filter(|it| it.width == width)
    }

    /// A NaN with any sign and payload, quiet or not.
    pub fn any_nan(&mut self, format: Format) -> Datum {
        let mut union = Union::default();
        union.add_nans(format, format.nan(), format.sign_bit() | format.quiet_bit());
        self.conclude(union, Type::Float(format).bits(), State::Defined)
    }

    pub fn linked(&self, link: Link) -> Option<Alternatives> {
        let Link::Among(index) = link else { return None };
        Some(self.alternatives[index as usize])
    }

    /// `None` if they are too many to list, or if one has no meaning.
    pub fn candidates(&self, value: Datum, ty: Type) -> Option<Candidates> {
        let format = ty.as_float();
        let candidates: Candidates = match (value.state, format) {
            (State::Defined, _) => smallvec![value.bits.into()],
            (State::Address, _) => return None,
            _ if value.is_spoilt() => return None,
            _ if let Some(set) = self.alternatives(value, ty.bits())
                && (set.nan.is_none() || set.nan == format) =>
            {
                let values = set.values.into_iter().flatten().map(Candidate::from);
                values.chain(set.nan.into_iter().flat_map(|it| nans(value, it))).collect()
            }
            (_, Some(format)) if value.bits & format.nan() == format.nan() => {
                nans(value, format).collect()
            }
            _ if value.unknown.is_power_of_two() => {
                smallvec![value.bits.into(), value.highest().into()]
            }
            _ => return None,
        };
        let is_valid = |format: Format| candidates.iter().all(|it| format.is_valid(it.bits));
        format.is_none_or(is_valid).then_some(candidates)
    }

    /// The result of `width` bits, from operands of which the worst had `state`.
    pub fn conclude(&mut self, union: Union, width: u32, state: State) -> Datum {
        let Some([all, any]) = union.bounds.filter(|_| !union.has_poison) else {
            let is_certain = union.bounds.is_none();
            return Datum::spoilt(if is_certain { State::Poison } else { State::Doubtful });
        };
        let value = Datum::partial(all, (all ^ any) & mask(width), state);
        let bits_tell_all = match union.nan {
            Some(format) => all & format.nan() == format.nan(),
            None => value.unknown.count_ones() < 2,
        };
        if bits_tell_all
            || union.has_any
            || union.values.len() > Alternatives::MOST
            || self.alternatives.len() == MOST_ALTERNATIVES
        {
            return value;
        }
        let values = std::array::from_fn(|index| union.values.get(index).copied());
        self.alternatives.push(Alternatives { width, values, nan: union.nan });
        Datum { link: Link::Among(self.alternatives.len() as u32 - 1), ..value }
    }
}
