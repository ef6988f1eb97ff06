//! Predicates. Most have a mixture of active and inactive lanes that depends on the input.

use phizz_ir::vector::{ALL_LANES, Comparison, FloatPredicate, Logic, VectorOp};
use phizz_ir::{BinaryOp, CastOp, Op, Predicate, Type, Value};
use strum::VariantArray;

use super::{governor_of, integers_like};
use crate::generate::body::Generator;

impl Generator<'_> {
    pub(super) fn new_predicate(&mut self) {
        let ty = governor_of(self.vector_type());
        let value = match self.choices.below(10) {
            0..4 => self.combined_predicate(ty),
            4 => {
                let source = governor_of(self.vector_type());
                let source = self.vector_of(source);
                let mut bytes = source;
                if self.choices.percent(70) || self.type_of(source) != Type::BOOL.packed() {
                    bytes = self.vector(VectorOp::ToBytes, Type::BOOL.packed(), &[source]);
                }
                let ty = self.choices.pick(&[
                    ty,
                    ty,
                    Type::BOOL.packed(),
                    governor_of(Type::I64.packed()),
                ]);
                self.vector(VectorOp::FromBytes, ty, &[bytes])
            }
            _ => self.fresh_predicate(ty),
        };
        self.offer_vector(value);
    }

    pub(super) fn pattern(&mut self) -> Value {
        let pattern = match self.choices.below(17) {
            pattern @ ..14 => pattern,
            last => last + 15,
        };
        self.integer(Type::I32, pattern.into())
    }

    pub(super) fn all_lanes(&mut self, ty: Type) -> Value {
        if self.choices.percent(30) {
            return self.integer(ty, 1);
        }
        let all = self.integer(Type::I32, ALL_LANES);
        self.vector(VectorOp::Pattern, ty, &[all])
    }

    pub(super) fn fresh_predicate(&mut self, ty: Type) -> Value {
        match self.choices.below(16) {
            0 => {
                let pattern = self.pattern();
                self.vector(VectorOp::Pattern, ty, &[pattern])
            }
            1 | 2 => self.leading_lanes(ty),
            3 => {
                let source = self.vector_of(integers_like(ty));
                self.lanewise(Op::Cast(CastOp::Trunc), ty, &[source])
            }
            _ => {
                let data = Some(self.vector_type()).filter(|&data| governor_of(data) == ty);
                self.vector_comparison(data.unwrap_or(integers_like(ty)))
            }
        }
    }

    /// A `while` predicate whose bounds are usually close together.
    fn leading_lanes(&mut self, ty: Type) -> Value {
        use Predicate::*;
        let scalar = self.choices.pick(&[Type::I32, Type::I64]);
        let (test, mut end) = (self.choices.pick(&[Ult, Ult, Ule, Slt, Sle]), self.operand(scalar));
        let start =
            if self.choices.percent(50) { self.integer(scalar, 0) } else { self.operand(scalar) };
        if self.choices.percent(90) {
            end = self.confine(end, 2 * self.lane_count(ty));
            if self.body.function.constant_bits(start).is_none() {
                end = self.binary(BinaryOp::Add, start, end);
            }
        }
        self.vector(VectorOp::While(test), ty, &[start, end])
    }

    fn vector_comparison(&mut self, data: Type) -> Value {
        let (ty, mut left) = (governor_of(data), self.vector_of(data));
        let known = self
            .choices
            .recent(&self.body.vectors.available, 6, |&value| self.body.function[value].ty == ty);
        let governor = known.filter(|_| self.choices.percent(40));
        let is_float = data.lane().is_float();
        let right = match self.choices.below(10) {
            0..3 if is_float => self.splat_constant(data),
            0..3 => {
                // Small lanes make the edges of a small constant matter.
                let op = self.choices.pick(&[BinaryOp::LShr, BinaryOp::AShr]);
                let kept = self.choices.pick(&[2, 3, 5, 7]);
                left = self.lanewise_constant(op, left, (data.lane().bits() - kept).into());
                let bits = self.choices.below(1 << kept);
                let offset = if op == BinaryOp::AShr { 1 << (kept - 1) } else { 0 };
                self.integer(data, u128::from(bits).wrapping_sub(offset))
            }
            _ => Some(self.vector_of(data))
                .filter(|&right| right != left)
                .unwrap_or_else(|| self.fresh_vector(data)),
        };
        let Some(governor) = governor else {
            let op = match is_float {
                true => {
                    Op::Vector(VectorOp::FloatCompare(self.choices.pick(FloatPredicate::VARIANTS)))
                }
                false => Op::Compare(self.choices.pick(Predicate::VARIANTS)),
            };
            return self.lanewise(op, ty, &[left, right]);
        };
        let comparison = if is_float {
            use FloatPredicate::*;
            Comparison::Float(self.choices.pick(&[Oeq, Une, Oge, Oge, Ogt, Ogt, Uno]))
        } else {
            use Predicate::*;
            Comparison::Integer(self.choices.pick(&[Eq, Ne, Sge, Sgt, Uge, Ugt]))
        };
        self.vector(VectorOp::Compare(comparison), ty, &[governor, left, right])
    }

    fn combined_predicate(&mut self, ty: Type) -> Value {
        let left = self.vector_of(ty);
        let right = self.next_operand(&[left]);
        match self.choices.below(8) {
            0 => self.lanewise_constant(BinaryOp::Xor, left, 1),
            1 | 2 => {
                let op = self.choices.pick(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]);
                self.lanewise_binary(op, left, right)
            }
            3 => {
                let governor = self.vector_of(ty);
                self.lanewise(Op::Select, ty, &[governor, left, right])
            }
            kind => {
                let governor = if kind < 6 { self.all_lanes(ty) } else { self.vector_of(ty) };
                let op = self.choices.pick(Logic::VARIANTS);
                self.vector(VectorOp::Logic(op), ty, &[governor, left, right])
            }
        }
    }
}
