//! Single integer operations, each defined for any operands: scalars, or vectors lane by lane.
//!
//! A shift, division or index gets a guard that leaves valid operands as they are. Guards that no
//! input needs are removed after the inputs have run, so they seldom hide a pattern.

use phizz_ir::{
    BinaryOp, CastOp, Direction, Op, OverflowOp, Predicate, Sign, Type, UnaryOp, Value, Wide, mask,
};
use strum::VariantArray;

use super::body::Generator;
use super::settle::{Decision, Split};
use super::vectors::predicate_of;
use super::{constants, samples};
use crate::features::Feature;

impl Generator<'_> {
    fn guard(&mut self, op: BinaryOp, value: Value, bits: u128) -> Value {
        let bound = self.integer(self.type_of(value), bits);
        self.guard_by(op, value, bound)
    }

    fn guard_by(&mut self, op: BinaryOp, value: Value, bound: Value) -> Value {
        let guard = self.emit(Op::Binary(op), self.type_of(value), &[value, bound]);
        self.decide_later(guard, Decision::Guard { needed: false });
        guard
    }

    /// Brings a value below `bound`, as an unsigned number.
    pub fn confine(&mut self, value: Value, bound: u32) -> Value {
        self.prefer_below(value, bound);
        let (ty, bound) = (self.type_of(value), u128::from(bound));
        let node = &self.body.function[value];
        let masked = |op| {
            node.op == Op::Binary(op)
                && self.constant_bits(node.operands[1]).is_some_and(|bits| bits < bound)
        };
        if bound > mask(ty.lane().bits()) || masked(BinaryOp::And) || masked(BinaryOp::URem) {
            return value;
        }
        match (self.constant_bits(value), self.choices.below(8)) {
            (Some(bits), _) => self.integer(ty, bits % bound),
            (_, 0) if self.allows(Feature::Intrinsics) => {
                self.guard(BinaryOp::UMin, value, bound - 1)
            }
            (_, 1 | 2)
                if self.allows(Feature::Division) && self.takes(Op::Binary(BinaryOp::URem), ty) =>
            {
                self.guard(BinaryOp::URem, value, bound)
            }
            _ => self.guard(BinaryOp::And, value, (1 << bound.ilog2()) - 1),
        }
    }

    /// A value that is probably below `bound` already, or else any.
    pub fn small_operand(&mut self, bound: u32) -> Value {
        let is_small = |value: &&Value| {
            matches!(self.type_of(**value), Type::Int(2..=128))
                && self.samples(**value).iter().all(|&bits| bits < bound.into())
        };
        let small = self
            .body
            .pool
            .iter()
            .rev()
            .take(12)
            .chain(self.body.pool.iter().take(4))
            .find(is_small)
            .copied();
        small.filter(|_| self.choices.percent(70)).unwrap_or_else(|| self.any_operand())
    }

    /// A variable of this type that is below `bound`.
    pub fn bounded(&mut self, ty: Type, bound: u32) -> Value {
        if ty.is_vector() && self.choices.percent(60) {
            let lanes = self.vector_of(ty);
            return self.confine(lanes, bound);
        }
        let value = self.small_operand(bound);
        if self.choices.percent(50) {
            let value = self.confine(value, bound);
            return self.resize(value, ty, Sign::Unsigned);
        }
        let value = self.convert(value, ty);
        self.confine(value, bound)
    }

    /// An operation that the compiler does not take on this type becomes an `xor`.
    pub fn binary(&mut self, op: BinaryOp, mut left: Value, mut right: Value) -> Value {
        let (ty, width) = (self.type_of(left), self.width_of(left));
        let op = if self.takes(Op::Binary(op), ty) { op } else { BinaryOp::Xor };
        let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        if op.is_shift() {
            right = self.confine(right, width);
        } else if op.is_division() {
            let divisor = self.constant_bits(right).map(|bits| bits.max(1));
            right = match divisor {
                Some(bits) => self.integer(ty, bits),
                None if self.allows(Feature::Intrinsics) => self.guard(BinaryOp::UMax, right, 1),
                None => self.guard(BinaryOp::Or, right, 1),
            };
            if signed && divisor.is_none_or(|bits| bits == mask(width)) {
                let least = self.above_lowest(ty, 1);
                let op = match width {
                    _ if self.allows(Feature::Intrinsics) => BinaryOp::SMax,
                    1 => BinaryOp::And,
                    _ => BinaryOp::Or,
                };
                let bound = if op == BinaryOp::Or { self.integer(ty, 1) } else { least };
                left = self.guard_by(op, left, bound);
            }
        }
        self.emit_flagged(Op::Binary(op), ty, &[left, right])
    }

    pub fn with_constant(&mut self, op: BinaryOp, left: Value, right: u128) -> Value {
        let right = self.integer(self.type_of(left), right);
        self.binary(op, left, right)
    }

    pub fn unary(&mut self, op: UnaryOp, value: Value) -> Value {
        let swappable = self.width_of(value).is_multiple_of(16);
        let op = if op == UnaryOp::Bswap && !swappable { UnaryOp::BitReverse } else { op };
        self.emit_flagged(Op::Unary(op), self.type_of(value), &[value])
    }

    pub fn compare(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.emit_flagged(
            Op::Compare(predicate),
            self.type_of(left).with_lane(Type::BOOL),
            &[left, right],
        )
    }

    pub fn compare_constant(&mut self, predicate: Predicate, left: Value, right: u128) -> Value {
        let right = self.integer(self.type_of(left), right);
        self.compare(predicate, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let value = self.emit(Op::Select, self.type_of(if_true), &[condition, if_true, if_false]);
        self.promise_flags(value, &[if_true, if_false]);
        value
    }

    /// The result and the flag.
    pub fn overflow(&mut self, op: OverflowOp, left: Value, right: Value) -> [Value; 2] {
        let fields = [self.type_of(left), self.type_of(left).with_lane(Type::BOOL)];
        self.emit_pair(Op::Overflow(op), fields, &[left, right])
    }

    /// An amount for shifting a value of this type, with the edges favoured.
    pub fn shift_constant(&mut self, width: u32) -> u128 {
        let any = self.choices.between(1, width - 1);
        let edge =
            self.choices.pick(&[1, 2, 3, 8, 16, 32, width / 2, width - 1, width.wrapping_sub(8)]);
        u128::from(if edge < width && self.choices.percent(50) { edge } else { any })
    }

    /// A second operand that suits the operation.
    pub fn right_operand(&mut self, op: BinaryOp, left: Value) -> Value {
        let (ty, width) = (self.type_of(left), self.width_of(left));
        if op.is_shift() && ty.is_vector() && self.choices.percent(40) {
            if ty.is_scalable() { self.operand(ty) } else { self.uneven_amounts(ty) }
        } else if op.is_shift() && self.choices.percent(60) {
            let amount = self.shift_constant(width);
            self.integer(ty, amount)
        } else if op.is_shift() || (op.is_division() && self.choices.percent(30)) {
            let amount = self.small_operand(width);
            self.convert(amount, ty)
        } else if op.is_division() && self.choices.percent(50) {
            self.constant(ty)
        } else {
            self.partner(left)
        }
    }

    pub fn operation(&mut self) -> BinaryOp {
        self.choices.pick(&self.swarm.operations)
    }

    /// Applies one of the program's operations to a value.
    pub fn transform(&mut self, left: Value) -> Value {
        if self.type_of(left).lane().is_float() {
            return self.float_operation(left);
        }
        let op = self.operation();
        let right = self.right_operand(op, left);
        match self.choices.percent(if op.is_shift() { 4 } else { 15 }) {
            true => self.binary(op, right, left),
            false => self.binary(op, left, right),
        }
    }

    /// A few operations, whose inner values have one use each. There are as many as one of `lengths`.
    pub fn chain(&mut self, mut value: Value, lengths: &[u32]) -> Value {
        for _ in 0..self.choices.pick(lengths) {
            let moves = self.type_of(value).is_vector() && self.choices.percent(25);
            value = if moves { self.move_lanes(value) } else { self.transform(value) };
            if !self.choices.percent(15) {
                continue;
            } else if self.type_of(value).lane().is_float() {
                value = self.convert_floats_somehow(value);
            } else {
                let ty = self.swarm_type_like(self.type_of(value));
                value = self.convert(value, ty);
            }
        }
        value
    }

    pub fn arithmetic(&mut self) {
        let subject = self.subject();
        let value = self.chain(subject, &[1, 1, 2, 2, 3]);
        self.offer(value);
    }

    pub fn intrinsic(&mut self) {
        let first = self.integer_subject();
        let ty = self.type_of(first);
        let value = match self.choices.below(10) {
            4..6 if self.takes(Op::Overflow(OverflowOp::SAdd), ty) => {
                let (op, second) = (self.choices.pick(OverflowOp::VARIANTS), self.partner(first));
                let [result, flag] = self.overflow(op, first, second);
                self.offer(flag);
                result
            }
            6 if self.takes(Op::ThreeWay(Sign::Signed), ty) => {
                let (sign, second, lane) = (self.sign(), self.partner(first), self.swarm_type());
                let ty = self.with_lane_if_taken(ty, lane.max(Type::Int(2)));
                self.emit(Op::ThreeWay(sign), ty, &[first, second])
            }
            7.. if self.takes(Op::Funnel(Direction::Left), ty) => {
                let second = if self.choices.percent(40) { first } else { self.partner(first) };
                let (direction, amount) =
                    (self.choices.pick(Direction::VARIANTS), self.partner(first));
                self.emit(Op::Funnel(direction), ty, &[first, second, amount])
            }
            _ => {
                let op = self.choices.pick(UnaryOp::VARIANTS);
                self.unary(op, first)
            }
        };
        self.offer(value);
    }

    pub fn conversion(&mut self) {
        let (source, ty) = (self.any_operand(), self.swarm_type());
        let value = match self.type_of(source) == ty {
            true => {
                let op = self.choices.pick(&[Op::Freeze, Op::Freeze, Op::Cast(CastOp::Bitcast)]);
                self.emit(op, ty, &[source])
            }
            false => self.convert(source, ty),
        };
        self.offer(value);
    }

    /// A comparison with a constant that is chosen once two different values have come by: the
    /// first gives `first`, and the second does not. With `rare`, only that second value differs.
    pub fn split(&mut self, first: bool, rare: bool) -> Value {
        let mut subject = self.any_operand();
        for _ in 0..3 {
            if samples::variety(&self.samples(subject)) < 4 {
                subject = self.random_scalar();
            }
        }
        let placeholder = self.integer(self.type_of(subject), 0);
        let value = self.emit(Op::Compare(Predicate::Ne), Type::BOOL, &[subject, placeholder]);
        self.set_samples(value, [1, 0, 0, 1]);
        let split = Split::new(first, rare, self.width_of(subject), self.choices.byte());
        self.decide_later(value, Decision::Split(split));
        value
    }

    /// A new `i1`, or a predicate.
    fn fresh_condition(&mut self, ty: Type) -> Value {
        match self.choices.below(16) {
            _ if ty.is_vector() => self.fresh_vector(ty),
            kind @ ..4 => self.split(kind < 2, kind == 0),
            _ if let Some(ty) = self.wanted_scalar_type() => {
                let left = self.operand(ty);
                self.condition_on(left)
            }
            _ => {
                let left = self.any_operand();
                self.condition_on(left)
            }
        }
    }

    /// A test of a scalar, or of each lane.
    pub fn condition_on(&mut self, left: Value) -> Value {
        let ty = self.type_of(left);
        let equality = self.choices.pick(&[Predicate::Eq, Predicate::Ne]);
        let predicate = self.choices.pick(Predicate::VARIANTS);
        match self.choices.below(12) {
            _ if ty.lane().is_float() => self.float_condition(left),
            0..5 => {
                let right = self.other_operand(left);
                self.compare(predicate, left, right)
            }
            5 => {
                let (sample, width) = (self.samples(left)[0], self.width_of(left));
                let bits = constants::relative(&mut self.choices, sample, width);
                self.compare_constant(predicate, left, bits)
            }
            6 => {
                let right = self.constant(ty);
                self.compare(predicate, left, right)
            }
            7 => {
                let tests = [
                    (Predicate::Slt, 0),
                    (Predicate::Sgt, u128::MAX),
                    (Predicate::Sgt, 0),
                    (Predicate::Slt, 1),
                ];
                let (predicate, bits) = self.choices.pick(&tests);
                self.compare_constant(predicate, left, bits)
            }
            8 | 9 => {
                let bits = Wide::from(self.choices.pick(&[1u8, 1, 3, 5]));
                let bits = bits << self.choices.below(self.width_of(left));
                let bits = self.wide_integer(ty, bits);
                let masked = self.binary(BinaryOp::And, left, bits);
                self.compare_constant(equality, masked, 0)
            }
            10 if self.takes(Op::Overflow(OverflowOp::SAdd), ty) => {
                let (op, right) = (self.choices.pick(OverflowOp::VARIANTS), self.partner(left));
                let [result, flag] = self.overflow(op, left, right);
                self.offer(result);
                flag
            }
            _ => self.resize(left, ty.with_lane(Type::BOOL), Sign::Unsigned),
        }
    }

    pub fn condition(&mut self) -> Value {
        self.condition_for(Type::BOOL)
    }

    /// An `i1` for each lane of `shape`, new or shared.
    pub fn condition_for(&mut self, shape: Type) -> Value {
        let ty = predicate_of(shape);
        let shared = self.choices.percent(40).then(|| self.find(|other| other == ty)).flatten();
        let first = shared.unwrap_or_else(|| self.fresh_condition(ty));
        if self.choices.percent(82) {
            return first;
        }
        let second = self.fresh_condition(ty);
        match self.choices.below(5) {
            0 => {
                let never = self.integer(ty, 0);
                self.select(first, second, never)
            }
            1 => {
                let always = self.integer(ty, 1);
                self.select(first, always, second)
            }
            kind => self.binary(
                [BinaryOp::And, BinaryOp::Or, BinaryOp::Xor][kind as usize - 2],
                first,
                second,
            ),
        }
    }

    pub fn comparison(&mut self) {
        let shape = self.wanted_vector_type();
        let condition = self.condition_for(shape.unwrap_or(Type::BOOL));
        self.offer(condition);
    }

    /// One or more selects on one condition.
    pub fn selection(&mut self) {
        let shape = self.wanted_vector_type();
        let condition = self.condition_for(shape.unwrap_or(Type::BOOL));
        for _ in 0..self.choices.pick(&[1, 1, 1, 2, 3]) {
            let first = if let Some(ty) = shape { self.operand(ty) } else { self.subject() };
            let second = self.partner(first);
            let first =
                if self.choices.percent(15) { self.constant(self.type_of(first)) } else { first };
            let (first, second) = self.choices.pick(&[(first, second), (second, first)]);
            let value = self.select(condition, first, second);
            self.offer(value);
        }
    }

    /// Repeats an earlier operation on the same operands: as it was, with other flags, commuted, or
    /// as another operation.
    pub fn repeat_operation(&mut self) {
        let model = if self.wants_vectors() { self.vector_subject() } else { self.any_operand() };
        let node = &self.body.function[model];
        let (Op::Binary(op), &[left, right]) = (node.op, &node.operands[..]) else { return };
        if self.decisions.is_pending(self.body.id, model)
            || ![left, right].iter().all(|&value| self.is_defined(value))
        {
            return;
        }
        let (left, right) = self.choices.pick(&[(left, right), (left, right), (right, left)]);
        let value = match self.choices.below(4) {
            0 => {
                let predicate = self.choices.pick(Predicate::VARIANTS);
                self.compare(predicate, left, right)
            }
            1 => {
                let op = self.operation();
                self.binary(op, left, right)
            }
            _ => self.binary(op, left, right),
        };
        self.offer(value);
    }

    fn is_defined(&self, value: Value) -> bool {
        self.constant_bits(value).is_some()
            || self.body.pool.iter().rev().take(64).any(|&known| known == value)
    }

    /// Many values that are live at once, across whatever comes next.
    pub fn many_live_values(&mut self) {
        let count = self.choices.between(4, 32).min(self.room() / 3);
        let shape = self.wanted_vector_type().or_else(|| self.wanted_float_type());
        let values = Vec::from_iter((0..count).map(|_| match shape {
            Some(ty) if ty.lane() == Type::BOOL => self.fresh_vector(ty),
            _ => {
                let source = shape.map(|ty| self.operand(ty)).unwrap_or_else(|| self.any_operand());
                self.transform(source)
            }
        }));
        let end = self.body.nesting.end;
        self.body.nesting.end = self.emitted + (self.room().saturating_sub(count) / 2).min(30);
        if self.body.nesting.depth < 5 {
            self.body.nesting.depth += 1;
            self.fill();
            self.body.nesting.depth -= 1;
        }
        self.body.nesting.end = end;
        values.into_iter().for_each(|value| self.offer(value));
    }
}
