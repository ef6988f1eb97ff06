//! Poison and `undef` that arise at run time, and are masked before anything sees them. A vector
//! has them lane by lane.

use phizz_ir::{
    BinaryOp, CastOp, Flags, Node, Op, OverflowOp, Predicate, Sign, Type, UnaryOp, Value,
};

use super::body::Generator;
use super::settle::Decision;

/// A value, and a condition under which it is not poison.
struct Risky {
    value: Value,
    is_safe: Value,
}

impl Generator<'_> {
    /// Adds an instruction that keeps its flags even where they do not hold.
    pub fn strict(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Value {
        let value = self.push(Node::new(op, ty, operands).with_flags(flags));
        self.decide_later(value, Decision::Strict);
        value
    }

    pub fn masked_poison(&mut self) {
        let subject = self.integer_subject();
        let has_checks = self.takes(Op::Overflow(OverflowOp::SAdd), self.type_of(subject));
        let Risky { mut value, is_safe } = match self.choices.below(8) {
            0 => return self.masked_undef(subject),
            1 => self.risky_shift(subject),
            2 => self.risky_edge(subject),
            3 => self.risky_cast(subject),
            5.. if has_checks => self.risky_arithmetic(subject),
            _ => self.risky_bits(subject),
        };
        // The poison may spread a little before it is masked.
        if self.choices.percent(40) && self.takes(Op::Binary(BinaryOp::Add), self.type_of(value)) {
            let other = self.operand(self.type_of(value));
            let ops = [BinaryOp::Add, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor, BinaryOp::UMin];
            let (op, ty) = match self.choices.percent(50) {
                true => (Op::Binary(self.choices.pick(&ops)), self.type_of(value)),
                false => {
                    let predicate = self.choices.pick(&[Predicate::Slt, Predicate::Ugt]);
                    (Op::Compare(predicate), self.type_of(is_safe))
                }
            };
            value = self.emit(op, ty, &[value, other]);
        }
        let ty = self.type_of(value);
        let result = if self.choices.percent(25) {
            let frozen = self.emit(Op::Freeze, ty, &[value]);
            let keep = self.resize(is_safe, ty, Sign::Signed);
            self.emit(Op::Binary(BinaryOp::And), ty, &[frozen, keep])
        } else {
            let fallback =
                if self.choices.percent(50) { self.constant(ty) } else { self.operand(ty) };
            self.select(is_safe, value, fallback)
        };
        self.offer(result);
    }

    /// The same operation with and without a flag, in either order.
    fn risky_arithmetic(&mut self, left: Value) -> Risky {
        use {BinaryOp::*, OverflowOp::*};
        let kinds = [(Add, SAdd, UAdd), (Sub, SSub, USub), (Mul, SMul, UMul)];
        let ((op, signed, unsigned), right) = (self.choices.pick(&kinds), self.partner(left));
        let (flag, check) = self.choices.pick(&[(Flags::NSW, signed), (Flags::NUW, unsigned)]);
        let (ty, twin_position) = (self.type_of(left), self.choices.below(3));
        let twin = |generator: &mut Self, position| {
            if position == twin_position {
                let twin = generator.emit(Op::Binary(op), ty, &[left, right]);
                generator.offer(twin);
            }
        };
        twin(self, 0);
        let value = self.strict(Op::Binary(op), ty, flag, &[left, right]);
        twin(self, 1);
        let [_, overflowed] = self.overflow(check, left, right);
        Risky { value, is_safe: self.with_constant(Xor, overflowed, 1) }
    }

    fn risky_shift(&mut self, left: Value) -> Risky {
        let ty = self.type_of(left);
        let op = self.choices.pick(&[BinaryOp::Shl, BinaryOp::LShr, BinaryOp::AShr]);
        let amount = self.bounded(ty, 2 * ty.lane().bits());
        let value = self.emit(Op::Binary(op), ty, &[left, amount]);
        Risky {
            value,
            is_safe: self.compare_constant(Predicate::Ult, amount, ty.lane().bits().into()),
        }
    }

    fn risky_edge(&mut self, subject: Value) -> Risky {
        let ty = self.type_of(subject);
        let op = self.choices.pick(&[UnaryOp::Ctlz, UnaryOp::Cttz, UnaryOp::Abs]);
        let edge = if op == UnaryOp::Abs { self.above_lowest(ty, 0) } else { self.integer(ty, 0) };
        let value = self.strict(Op::Unary(op), ty, Flags::EDGE_IS_POISON, &[subject]);
        Risky { value, is_safe: self.compare(Predicate::Ne, subject, edge) }
    }

    fn risky_cast(&mut self, subject: Value) -> Risky {
        let (from, to) = (self.type_of(subject), self.swarm_type_like(self.type_of(subject)));
        if to > from {
            let value = self.strict(Op::Cast(CastOp::ZExt), to, Flags::NNEG, &[subject]);
            return Risky { value, is_safe: self.compare_constant(Predicate::Sge, subject, 0) };
        } else if to == from {
            return self.risky_bits(subject);
        }
        let (flag, sign) =
            self.choices.pick(&[(Flags::NSW, Sign::Signed), (Flags::NUW, Sign::Unsigned)]);
        let value = self.strict(Op::Cast(CastOp::Trunc), to, flag, &[subject]);
        let narrow = self.resize(subject, to, sign);
        let restored = self.resize(narrow, from, sign);
        Risky { value, is_safe: self.compare(Predicate::Eq, restored, subject) }
    }

    /// `or disjoint`, an exact shift, or `icmp samesign`.
    fn risky_bits(&mut self, left: Value) -> Risky {
        let (ty, right) = (self.type_of(left), self.partner(left));
        let (value, offending) = match self.choices.below(3) {
            0 => {
                let value =
                    self.strict(Op::Binary(BinaryOp::Or), ty, Flags::DISJOINT, &[left, right]);
                (value, self.binary(BinaryOp::And, left, right))
            }
            1 => {
                let count = self.choices.below(ty.lane().bits().min(4));
                let (op, amount) = (
                    self.choices.pick(&[BinaryOp::LShr, BinaryOp::AShr]),
                    self.integer(ty, count.into()),
                );
                let value = self.strict(Op::Binary(op), ty, Flags::EXACT, &[left, amount]);
                (value, self.with_constant(BinaryOp::And, left, (1 << count) - 1))
            }
            _ => {
                let op = Op::Compare(self.choices.pick(&[
                    Predicate::Ult,
                    Predicate::Uge,
                    Predicate::Sgt,
                ]));
                let value =
                    self.strict(op, ty.with_lane(Type::BOOL), Flags::SAMESIGN, &[left, right]);
                let difference = self.binary(BinaryOp::Xor, left, right);
                (
                    value,
                    self.with_constant(BinaryOp::LShr, difference, (ty.lane().bits() - 1).into()),
                )
            }
        };
        Risky { value, is_safe: self.compare_constant(Predicate::Eq, offending, 0) }
    }

    /// Mixes undefined bits into a value, perhaps widens it, and masks them out again.
    fn masked_undef(&mut self, subject: Value) {
        let ty = self.type_of(subject);
        let mut junk = self.body.function.constant(Op::Undef, ty);
        if self.choices.percent(50) {
            let poison = self.body.function.constant(Op::Poison, ty);
            junk = self.emit(Op::Freeze, ty, &[poison]);
        }
        let undefined = self.constants.draw(&mut self.choices, ty.lane().bits());
        let undefined_mask = self.integer(ty, undefined);
        let junk = self.emit(Op::Binary(BinaryOp::And), ty, &[junk, undefined_mask]);
        let op = self.choices.pick(&[BinaryOp::Or, BinaryOp::Xor]);
        let mut mixed = self.emit(Op::Binary(op), ty, &[subject, junk]);
        let wide = self.swarm_type_like(ty).max(ty);
        if wide != ty {
            mixed = self.emit(Op::Cast(CastOp::ZExt), wide, &[mixed]);
        }
        let (op, bits) =
            self.choices.pick(&[(BinaryOp::And, !undefined), (BinaryOp::Or, undefined)]);
        let cover = self.integer(wide, bits);
        let result = self.emit(Op::Binary(op), wide, &[mixed, cover]);
        self.offer(result);
    }
}
