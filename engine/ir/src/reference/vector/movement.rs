//! The intrinsics that only move lanes.

use super::instruction::Instruction;
use super::lanes::View;
use crate::reference::datum::{Datum, State};
use crate::vector::Movement;
use crate::{Direction, Type, sign_extend};

/// Where a splice starts in a first vector of `length` lanes, unless that is outside it.
pub fn splice_start(offset: Datum, length: usize) -> Option<usize> {
    let offset = sign_extend(offset.bits, 32) as isize;
    let start = if offset < 0 { length.checked_add_signed(offset)? } else { offset as usize };
    (start < length).then_some(start)
}

/// A lane of the first `length` lanes of one vector, followed by another.
pub fn joined(first: View, length: usize, second: View, lane: usize) -> Datum {
    lane.checked_sub(length).map_or_else(|| first.get(lane), |lane| second.get(lane))
}

impl Instruction<'_, '_> {
    /// The members of a struct are left end to end.
    pub(super) fn move_lanes(&mut self, op: Movement) {
        let ([first, second, third, _], length) = (self.vectors, self.length());
        let poison = Datum::spoilt(State::Poison);
        match op {
            Movement::Insert => {
                let start = self.start_of(self.type_of(1), 2);
                let part = start..start + second.bits.len();
                self.result.gather(length, |lane| match part.contains(&lane) {
                    _ if part.end > length => poison,
                    true => second.get(lane - start),
                    false => first.get(lane),
                });
            }
            Movement::Extract => match self.start_of(self.node.ty, 1) {
                start if start + length > first.bits.len() => self.result.fill(length, poison),
                start => self.result.gather(length, |lane| first.get(start + lane)),
            },
            Movement::Reverse => self.result.gather(length, |lane| first.get(length - 1 - lane)),
            Movement::Splice | Movement::Slide(_) => {
                let start = match op {
                    Movement::Slide(Direction::Right) => {
                        length.checked_sub(self.scalars[2].bits as usize)
                    }
                    _ => splice_start(self.scalars[2], length),
                };
                self.result.gather(length, |lane| {
                    start.map_or(poison, |start| joined(first, length, second, start + lane))
                });
            }
            Movement::Interleave(_) => {
                let parts = Vec::from_iter(self.scalars.iter().map(|it| self.store.view(it)));
                self.result
                    .gather(length, |lane| parts[lane % parts.len()].get(lane / parts.len()));
            }
            Movement::Deinterleave(count) => {
                let (count, whole) = (usize::from(count), first.bits.len());
                let part = whole / count;
                self.result.gather(whole, |lane| first.get(lane % part * count + lane / part));
            }
            Movement::Compress if second.is_defined() => {
                let mut active = second.active();
                self.result.gather(length, |lane| {
                    active.next().map_or_else(|| third.get(lane), |from| first.get(from))
                });
            }
            Movement::Compress => {
                self.result.fill(length, self.undecided(second, first.state().max(third.state())))
            }
        }
    }

    /// The first lane of a part, from the constant operand that gives it.
    fn start_of(&self, part: Type, operand: usize) -> usize {
        self.scalars[operand].bits as usize
            * if part.is_scalable() { self.vscale as usize } else { 1 }
    }
}
