//! The intrinsics that give a position, a count or a mask.

use super::instruction::Instruction;
use super::lanes::View;
use crate::mask;
use crate::reference::datum::{Datum, State};
use crate::reference::{Cause, Undefined};
use crate::vector::Query;

impl Instruction<'_, '_> {
    /// Gives the result, if it is a scalar.
    pub(super) fn query(&mut self, op: Query) -> Result<Option<Datum>, Cause> {
        let [first, second, ..] = self.vectors;
        Ok(Some(match op {
            Query::TrailingZeros => self.trailing_zeros(0..first.bits.len(), first.bits.len())?,
            Query::LastActive if second.is_defined() => {
                second.active().next_back().map_or(self.scalars[2], |lane| first.get(lane))
            }
            Query::LastActive => self.undecided(second, first.state().max(self.scalars[2].state)),
            Query::NextLength => self.next_length(),
            Query::Match => {
                self.find_matches();
                return Ok(None);
            }
            Query::WriteAfterRead | Query::ReadAfterWrite => {
                self.independent_lanes(op);
                return Ok(None);
            }
        }))
    }

    /// A result that a mask with undefined lanes picks from values of which the worst has `state`.
    pub(super) fn undecided(&self, mask: View, state: State) -> Datum {
        Datum::unknown(self.width(), mask.state().max(state).min(State::Doubtful))
    }

    /// The first of `lanes` in which the first operand is not zero, or else `end`.
    pub(super) fn trailing_zeros(
        &mut self,
        lanes: impl Iterator<Item = usize>,
        end: usize,
    ) -> Result<Datum, Cause> {
        let (vector, must_find, width) = (self.vectors[0], self.scalars[1].bits == 1, self.width());
        if vector.bits.len() as u128 > mask(width) {
            return Err(Undefined::LaneCount.into());
        }
        let (mut found, mut state) = (None, State::Defined);
        for lane in lanes {
            let value = vector.get(lane);
            // A back end may compute with the lanes after the first that it finds, too.
            if found.is_none() || value.is_spoilt() {
                state = state.max(value.state);
            }
            found = found.or((value.bits != 0).then_some(lane));
        }
        Ok(match (state, found) {
            (State::Defined, None) if must_find => Datum::spoilt(State::Poison),
            (State::Defined, _) => Datum::defined(found.unwrap_or(end) as u128),
            _ if must_find => Datum::spoilt(State::Doubtful),
            _ => Datum::unknown(width, state.min(State::Doubtful)),
        })
    }

    /// A target may spread the elements evenly over the fewest steps that hold them.
    fn next_length(&self) -> Datum {
        let count = self.scalar(0);
        let scale = if self.scalars[2].bits == 1 { self.vscale.into() } else { 1 };
        let lanes = self.scalars[1].bits * scale;
        if lanes > mask(31) {
            return Datum::spoilt(State::Doubtful);
        } else if !count.is_defined() {
            return Datum::unknown(32, count.state);
        }
        let steps = count.bits.div_ceil(lanes).max(1);
        let (least, most) = (count.bits.div_ceil(steps), count.bits.min(lanes));
        Datum::partial(most, u128::MAX.unbounded_shr((least ^ most).leading_zeros()), State::Open)
    }

    fn find_matches(&mut self) {
        let [vector, wanted, governor, _] = self.vectors;
        let (wanted_state, width) = (wanted.state(), self.width_of(0));
        let number = |lane: Datum| self.memory.widened(lane, width).bits;
        let wanted = Vec::from_iter((0..wanted.bits.len()).map(|lane| number(wanted.get(lane))));
        self.result.gather(vector.bits.len(), |lane| {
            match vector.get(lane).state.max(wanted_state) {
                State::Defined => Datum::defined(wanted.contains(&number(vector.get(lane))).into()),
                state => Datum::unknown(1, state.min(State::Doubtful)),
            }
        });
        self.clear_inactive(governor);
    }

    /// The distance is known only within one object. Back ends and the LangRef differ on one that is
    /// no multiple of the size.
    fn independent_lanes(&mut self, op: Query) {
        let ([first, second], length) = ([self.scalars[0], self.scalars[1]], self.length());
        let size = self.scalars[2].bits as i128;
        let place = |pointer: Datum| {
            let (object, offset) = pointer.as_address()?;
            self.memory.in_bounds(object, offset).then(|| (self.memory.root(object), offset))
        };
        let distance = match (place(first), place(second)) {
            (Some(from), Some(to)) if from.0 == to.0 => i128::from(to.1) - i128::from(from.1),
            (Some(_), Some(_)) => return self.result.fill(length, Datum::unknown(1, State::Open)),
            _ => return self.result.fill(length, Datum::spoilt(State::Doubtful)),
        };
        match if op == Query::ReadAfterWrite { distance.abs() } else { distance } {
            ..=0 => self.leading(length),
            distance if distance % size == 0 => self.leading((distance / size) as usize),
            _ => self.result.fill(length, Datum::unknown(1, State::Open)),
        }
    }
}
