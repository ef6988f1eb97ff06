//! Shuffles: the patterns that targets have instructions for, and near misses of them.

use phizz_ir::vector::VectorOp;
use phizz_ir::{Op, Value};

use super::{MOST_BITS, length};
use crate::generate::body::Generator;
use crate::generate::swarm::Features;

impl Generator<'_> {
    pub(super) fn shuffle(
        &mut self,
        first: Value,
        second: Value,
        picks: &[Option<usize>],
    ) -> Value {
        let (ty, mask) =
            (self.type_of(first).lane().times(picks.len()), self.body.function.shuffle_mask(picks));
        self.plain(Op::Vector(VectorOp::Shuffle), ty, &[first, second, mask])
    }

    /// `count` lanes of two vectors that have `from` each.
    fn picks(&mut self, from: usize, count: usize) -> Vec<Option<usize>> {
        let (pattern, start, side) =
            (self.choices.below(12), self.choices.index(from), self.choices.index(2));
        let group = 2 << self.choices.below(3);
        let mut picks = Vec::from_iter((0..count).map(|lane| match pattern {
            0 => start,
            1 => lane ^ (group - 1),
            2 => lane + start,
            3 => (lane + start) % from,
            4 => lane / 2 + side * from / 2 + lane % 2 * from,
            5 => lane * group + side,
            6 => (lane & !1) + side + lane % 2 * from,
            7 => lane + self.choices.index(2) * from,
            8 => lane + side * from / 2,
            9 => {
                if lane % group == 0 {
                    lane / group
                } else {
                    from + lane % from
                }
            }
            10 => lane / group * group + self.choices.index(group),
            _ => self.choices.index(2 * from),
        }));
        if self.choices.percent(2 * self.swarm.near_misses) {
            picks[self.choices.index(count)] = self.choices.index(2 * from);
        }
        picks.into_iter().map(|pick| Some(pick % (2 * from))).collect()
    }

    pub(super) fn shuffled(&mut self, first: Value, count: usize) -> Value {
        let (ty, mut picks) = (self.type_of(first), self.picks(length(self.type_of(first)), count));
        let second = match self.choices.below(8) {
            0..3 => {
                picks.iter_mut().flatten().for_each(|pick| *pick %= length(ty));
                self.body.function.constant(Op::Poison, ty)
            }
            3 => self.integer(ty, 0),
            _ => self.partner(first),
        };
        self.shuffle(first, second, &picks)
    }

    /// A shuffle that may halve or double the length.
    pub(super) fn rearranged(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        let doubled = if ty.fixed_bits() < MOST_BITS && length(ty) <= 32 { 2 } else { 1 };
        let count = self.choices.pick(&[1, 1, 1, doubled]) * length(ty);
        let count = count.div_ceil(self.choices.pick(&[1, 1, 1, 2]));
        self.shuffled(value, count)
    }

    /// Two shuffles with an operation between them or on both, or with poison lanes that are then
    /// replaced.
    pub(super) fn shuffle_statement(&mut self) {
        let subject = self.fixed_subject();
        let (ty, count) = (self.type_of(subject), length(self.type_of(subject)));
        let value = match self.choices.below(4) {
            0 if self.has(Features::POISON) => {
                let (other, mut picks) = (self.partner(subject), self.picks(count, count));
                picks.iter_mut().for_each(|pick| _ = pick.take_if(|_| self.choices.percent(30)));
                let partial = self.shuffle(subject, other, &picks);
                let op = self.choices.pick(&[phizz_ir::BinaryOp::Add, phizz_ir::BinaryOp::And]);
                let partial = if self.choices.percent(50) {
                    self.plain(Op::Binary(op), ty, &[partial, other])
                } else {
                    partial
                };
                let fill =
                    |(lane, pick): (usize, &Option<usize>)| Some(lane + pick.map_or(count, |_| 0));
                let filler = self.partner(subject);
                self.shuffle(partial, filler, &Vec::from_iter(picks.iter().enumerate().map(fill)))
            }
            1 => {
                let (other, picks) = (self.partner(subject), self.picks(count, count));
                let next = Vec::from_iter(
                    picks.iter().map(|pick| pick.map(|lane| (lane + 1) % (2 * count))),
                );
                let [left, right] = [picks, next].map(|picks| self.shuffle(subject, other, &picks));
                let op = self.operation();
                self.binary(op, left, right)
            }
            _ => {
                let (first, steps) = (self.rearranged(subject), self.choices.below(3));
                let changed = self.chain(first, steps);
                self.rearranged(changed)
            }
        };
        self.offer(value);
    }
}
