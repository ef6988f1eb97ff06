//! Scalars that are made from whole vectors.

use super::integer::signed;
use super::lanes::View;
use crate::float::{Calculation, FloatOp, Format};
use crate::reference::datum::{Datum, State};
use crate::reference::memory::Memory;
use crate::vector::{Probe, Reduction};
use crate::{Flags, mask};

/// The worst state among the governor and the active lanes.
fn state(governor: Option<View>, vector: View) -> State {
    let counts = |lane: usize| governor.is_none_or(|governor| governor.bits[lane] != 0);
    match governor.map_or(State::Defined, |governor| governor.state()) {
        State::Defined => (vector.shadows.iter().enumerate())
            .filter(|&(lane, _)| counts(lane))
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

/// `widths` are those of a lane and of the result.
pub fn reduce(op: Reduction, governor: Option<View>, vector: View, widths: [u32; 2]) -> Datum {
    let [width, result_width] = widths;
    let state = state(governor, vector);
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
        Reduction::Faddv | Reduction::Fmaxv | Reduction::Fminv => unreachable!("it is on floats"),
    };
    Datum::defined(u128::from(bits) & mask(result_width))
}

/// Combines neighbours in pairs. Inactive lanes, and padding up to a power of two, are the identity.
pub fn floats(
    op: Reduction,
    governor: View,
    vector: View,
    format: Format,
    memory: &mut Memory,
) -> Datum {
    if !governor.is_defined() {
        return Datum::unknown(format.bits(), state(Some(governor), vector));
    }
    let (op, identity) = match op {
        Reduction::Fmaxv => (FloatOp::Maximum, format.infinity() | format.sign_bit()),
        Reduction::Fminv => (FloatOp::Minimum, format.infinity()),
        _ => (FloatOp::FAdd, 0),
    };
    let term = |lane: usize| match governor.bits.get(lane) {
        Some(1) => vector.get(lane),
        _ => Datum::defined(identity),
    };
    let mut terms = Vec::from_iter((0..vector.bits.len().next_power_of_two()).map(term));
    while terms.len() > 1 {
        let combine = |pair: &[Datum]| combine(op, format, [pair[0], pair[1]], memory);
        terms = terms.chunks(2).map(combine).collect();
    }
    terms[0]
}

fn combine(op: FloatOp, format: Format, [left, right]: [Datum; 2], memory: &mut Memory) -> Datum {
    memory.calculate(&Calculation::alike(op, format), Flags::empty(), [left, right, right])
}

pub fn ordered_sum(
    governor: View,
    start: Datum,
    vector: View,
    format: Format,
    memory: &mut Memory,
) -> Datum {
    if !governor.is_defined() {
        return Datum::unknown(format.bits(), state(Some(governor), vector).max(start.state));
    }
    let lanes = (0..vector.bits.len()).filter(|&lane| governor.bits[lane] != 0);
    lanes.fold(start, |sum, lane| combine(FloatOp::FAdd, format, [sum, vector.get(lane)], memory))
}

/// With no active lane, the last lane counts as the last active one.
pub fn last(after: bool, governor: View, vector: View, width: u32) -> Datum {
    if !governor.is_defined() {
        return Datum::unknown(width, state(Some(governor), vector));
    }
    let length = vector.bits.len();
    let last = governor.bits.iter().rposition(|&active| active != 0).unwrap_or(length - 1);
    vector.get((last + usize::from(after)) % length)
}

pub fn probe(probe: Probe, governor: View, predicate: View) -> Datum {
    let state = state(Some(governor), predicate);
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
