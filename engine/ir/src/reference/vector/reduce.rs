//! Scalars that are made from whole vectors.

use super::float;
use super::integer::signed;
use super::lanes::View;
use crate::mask;
use crate::reference::datum::{Datum, Link, State};
use crate::vector::{Probe, Reduction};

/// The worst state among the governor and the active lanes. An open NaN is as good as any if
/// `is_float`.
fn state(governor: Option<View>, vector: View, is_float: bool) -> State {
    let counts = |lane: usize| governor.is_none_or(|governor| governor.bits[lane] != 0);
    match governor.map_or(State::Defined, |governor| governor.state()) {
        State::Defined => (vector.shadows.iter().enumerate())
            .filter(|&(lane, shadow)| counts(lane) && !(is_float && shadow.is_nan))
            .map(|(_, shadow)| shadow.state)
            .max()
            .unwrap_or_default(),
        doubt => doubt.max(vector.state().min(State::Doubtful)),
    }
}

fn active<'a>(governor: Option<View<'a>>, vector: View<'a>) -> impl Iterator<Item = u64> {
    let lanes = vector.bits.iter().enumerate();
    lanes
        .filter(move |&(lane, _)| governor.is_none_or(|governor| governor.bits[lane] != 0))
        .map(|(_, &bits)| bits)
}

fn float_result(bits: u64, width: u32) -> Datum {
    if float::is_nan(bits, width) { float::open_nan(width) } else { Datum::defined(bits.into()) }
}

/// `widths` are those of a lane and of the result.
pub fn reduce(op: Reduction, governor: Option<View>, vector: View, widths: [u32; 2]) -> Datum {
    let [width, result_width] = widths;
    let state = state(governor, vector, op.is_on_floats());
    if state != State::Defined {
        return Datum::unknown(result_width, state);
    }
    let (lanes, sign) = (active(governor, vector), 1 << (width - 1));
    let bits = match op {
        Reduction::Uaddv => lanes.fold(0, u64::wrapping_add),
        Reduction::Saddv => lanes.map(|bits| signed(bits, width) as u64).fold(0, u64::wrapping_add),
        Reduction::Andv => lanes.fold(u64::MAX, |all, bits| all & bits),
        Reduction::Orv => lanes.fold(0, |any, bits| any | bits),
        Reduction::Eorv => lanes.fold(0, |parity, bits| parity ^ bits),
        Reduction::Smaxv => lanes.map(|bits| bits ^ sign).fold(0, u64::max) ^ sign,
        Reduction::Sminv => lanes.map(|bits| bits ^ sign).fold(u64::MAX, u64::min) ^ sign,
        Reduction::Umaxv => lanes.fold(0, u64::max),
        Reduction::Uminv => lanes.fold(u64::MAX, u64::min),
        Reduction::Faddv => return float_result(tree_sum(governor, vector, width), width),
        Reduction::Fmaxv => return float_extreme(lanes, true, width),
        Reduction::Fminv => return float_extreme(lanes, false, width),
    };
    Datum::defined(u128::from(bits) & mask(result_width))
}

pub fn product(vector: View, width: u32) -> Datum {
    let bits = vector.bits.iter().copied().fold(1, u64::wrapping_mul);
    match vector.state() {
        State::Defined => Datum::defined(u128::from(bits) & mask(width)),
        state => Datum::unknown(width, state),
    }
}

/// Adds neighbours in pairs. Inactive lanes, and padding up to a power of two, are +0.
fn tree_sum(governor: Option<View>, vector: View, width: u32) -> u64 {
    let mut terms = smallvec::SmallVec::<[u64; 64]>::from_slice(vector.bits);
    if let Some(governor) = governor {
        terms.iter_mut().zip(governor.bits).for_each(|(term, active)| *term *= active);
    }
    terms.resize(terms.len().next_power_of_two(), 0);
    while terms.len() > 1 {
        let half = terms.len() / 2;
        for index in 0..half {
            terms[index] = float::sum(terms[2 * index], terms[2 * index + 1], width);
        }
        terms.truncate(half);
    }
    terms[0]
}

fn float_extreme(lanes: impl Iterator<Item = u64>, greatest: bool, width: u32) -> Datum {
    let mut best = float::infinity(width) | u64::from(greatest) << (width - 1);
    for bits in lanes {
        if float::is_nan(bits, width) {
            return float::open_nan(width);
        } else if float::value(bits, width).total_cmp(&float::value(best, width)).is_gt()
            == greatest
        {
            best = bits;
        }
    }
    Datum::defined(best.into())
}

pub fn ordered_sum(governor: View, start: Datum, vector: View, width: u32) -> Datum {
    let start_state = if start.link == Link::Nan { State::Defined } else { start.state };
    match state(Some(governor), vector, true).max(start_state) {
        State::Defined => {
            let add = |total, bits| float::sum(total, bits, width);
            float_result(active(Some(governor), vector).fold(start.highest() as u64, add), width)
        }
        state => Datum::unknown(width, state),
    }
}

/// With no active lane, the last lane counts as the last active one.
pub fn last(after: bool, governor: View, vector: View, width: u32) -> Datum {
    if !governor.is_defined() {
        return Datum::unknown(width, state(Some(governor), vector, false));
    }
    let length = vector.bits.len();
    let last = governor.bits.iter().rposition(|&active| active != 0).unwrap_or(length - 1);
    vector.get((last + usize::from(after)) % length)
}

pub fn probe(probe: Probe, governor: View, predicate: View) -> Datum {
    let state = state(Some(governor), predicate, false);
    if state != State::Defined {
        return Datum::unknown(if probe == Probe::Count { 64 } else { 1 }, state);
    }
    let mut lanes = active(Some(governor), predicate);
    let bits = match probe {
        Probe::Count => Some(lanes.sum()),
        Probe::Any => lanes.max(),
        Probe::First => lanes.next(),
        Probe::Last => lanes.last(),
    };
    Datum::defined(bits.unwrap_or(0).into())
}
