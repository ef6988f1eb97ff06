//! What only fixed vectors have: their types, constants whose lanes differ, and shuffles in the
//! patterns that targets have instructions for, with near misses.

use phizz_ir::float::FloatOp;
use phizz_ir::vector::VectorOp;
use phizz_ir::{BinaryOp, Op, Type, Value};

use super::INTEGER_LANES;
use crate::generate::body::Generator;
use crate::generate::choices::Choices;
use crate::generate::constants;
use crate::generate::swarm::{ALWAYS, Features, StatementTable};

/// The largest vector that a program starts from. Extensions and concatenation make larger ones.
pub const MOST_BITS: u32 = 512;

pub const STATEMENTS: StatementTable = &[
    (6, ALWAYS, |g| g.shuffle_statement()),
    (4, Features::MEMORY.union(Features::STRIDED_GROUPS), |g| g.strided_group()),
];

/// Mostly of a size that some register has.
pub fn draw_types(choices: &mut Choices, features: Features) -> [Type; 3] {
    let is_odd = features.contains(Features::ODD_WIDTHS) && choices.percent(30);
    [(); 3].map(|()| {
        let mut lane = choices.pick(&INTEGER_LANES);
        let bits = choices.pick(&[32, 64, 64, 128, 128, 128, 256, MOST_BITS]);
        let mut count = (bits / lane.bits()).clamp(choices.pick(&[1, 2, 2, 2]), 32);
        if is_odd && choices.percent(50) {
            lane = Type::Int(choices.between(4, lane.bits()) as u16);
        } else if is_odd {
            count = choices.between(1, count + 1);
        }
        lane.times(count as usize)
    })
}

fn length(ty: Type) -> usize {
    ty.fixed_lanes().unwrap_or(1)
}

impl Generator<'_> {
    pub fn lanes_from(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Self, usize) -> u128,
    ) -> Value {
        let lanes = Vec::from_iter((0..length(ty)).map(|index| {
            let bits = lane(self, index);
            self.integer(ty.lane(), bits)
        }));
        self.body.function.constant_vector(&lanes)
    }

    /// A short repeating pattern, a mask of whole lanes, or unrelated lanes.
    pub fn uneven_constant(&mut self, ty: Type) -> Value {
        let draw = |this: &mut Self| this.constants.draw(&mut this.choices, ty.lane().bits());
        let pair = [draw(self), draw(self)];
        match self.choices.below(6) {
            0 => self.lanes_from(ty, |_, lane| pair[lane % 2]),
            1 => self.lanes_from(ty, |this, _| this.choices.pick(&pair)),
            2 => self.lanes_from(ty, |this, _| this.choices.pick(&[0, u128::MAX])),
            3 => self.lanes_from(ty, |this, _| 1 << this.choices.below(ty.lane().bits().min(127))),
            _ => self.lanes_from(ty, |this, _| draw(this)),
        }
    }

    /// A splat that may have one other lane.
    pub fn nearly_splat(&mut self, ty: Type, bits: u128) -> Value {
        let other = constants::relative(&mut self.choices, bits, ty.lane().bits());
        let odd_one = self.choices.index(length(ty));
        self.lanes_from(ty, |_, lane| if lane == odd_one { other } else { bits })
    }

    /// Constant shift amounts that differ among lanes.
    pub fn uneven_amounts(&mut self, ty: Type) -> Value {
        self.lanes_from(ty, |this, _| this.choices.below(ty.lane().bits()).into())
    }

    /// Lane by lane, from scalars.
    pub fn build_vector(&mut self, ty: Type) -> Value {
        let is_partial = self.choices.percent(30);
        let mut vector = if is_partial { self.constant(ty) } else { self.blank(Op::Poison, ty) };
        for index in 0..length(ty) as u32 {
            if !is_partial || index == 0 || self.choices.percent(50) {
                let lane = self.operand(ty.lane());
                vector = self.with_lane_at(vector, lane, index);
            }
        }
        vector
    }

    pub(super) fn shuffle(
        &mut self,
        first: Value,
        second: Value,
        picks: &[Option<usize>],
    ) -> Value {
        let (ty, mask) =
            (self.type_of(first).lane().times(picks.len()), self.body.function.shuffle_mask(picks));
        self.emit(Op::Vector(VectorOp::Shuffle), ty, &[first, second, mask])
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
                self.blank(Op::Poison, ty)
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
    fn shuffle_statement(&mut self) {
        let subject = self.vector_subject();
        let (ty, count) = (self.type_of(subject), length(self.type_of(subject)));
        let value = match self.choices.below(4) {
            0 if self.has(Features::POISON) => {
                let (other, mut picks) = (self.partner(subject), self.picks(count, count));
                picks.iter_mut().for_each(|pick| _ = pick.take_if(|_| self.choices.percent(30)));
                let partial = self.shuffle(subject, other, &picks);
                let op = Op::Binary(self.choices.pick(&[BinaryOp::Add, BinaryOp::And]));
                let op = if ty.lane().is_float() { Op::Float(FloatOp::FAdd) } else { op };
                let partial = if self.choices.percent(50) {
                    self.emit(op, ty, &[partial, other])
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
                if ty.lane().is_float() {
                    self.combine_floats(left, right)
                } else {
                    let op = self.operation();
                    self.binary(op, left, right)
                }
            }
            _ => {
                let first = self.rearranged(subject);
                let changed = self.chain(first, &[0, 1, 2]);
                self.rearranged(changed)
            }
        };
        self.offer(value);
    }
}
