//! Lanes of floats, in portable IR.
//!
//! The sign and payload of a NaN that arithmetic gives are nondeterministic. A vector is made
//! *deterministic*, by replacing its NaNs, before anything looks at its bits.

use phizz_ir::float::{FloatOp, FloatPredicate};
use phizz_ir::{BinaryOp, Op, Type, Value};
use strum::VariantArray;

use super::{integers_like, predicate_of};
use crate::generate::body::Generator;
use crate::generate::swarm::Features;

impl Generator<'_> {
    fn float_splat(&mut self, ty: Type, value: f64) -> Value {
        let single = u64::from((value as f32).to_bits());
        self.integer(ty, if ty.lane() == Type::FLOAT { single } else { value.to_bits() }.into())
    }

    pub fn float_constant(&mut self, ty: Type) -> Value {
        let usual = self.choices.pick(&[0.0, 0.5, 0.5, 1.0, 1.0, 2.0, -1.0, 3.0, 0.1, -7.25]);
        let rare = self.choices.pick(&[-0.0, f64::INFINITY, f64::NEG_INFINITY, 1e-40, 1e30]);
        let value = if self.choices.percent(8) { rare } else { usual };
        self.float_splat(ty, value)
    }

    /// An operation whose result has the type of its operands.
    pub(super) fn on_floats(&mut self, op: FloatOp, operands: &[Value]) -> Value {
        self.emit(Op::Float(op), self.type_of(operands[0]), operands)
    }

    fn float_test(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        let ty = predicate_of(self.type_of(left));
        self.emit(Op::FloatCompare(predicate), ty, &[left, right])
    }

    pub fn compare_floats(&mut self, left: Value) -> Value {
        let (predicate, right) = (self.choices.pick(FloatPredicate::VARIANTS), self.partner(left));
        self.float_test(predicate, left, right)
    }

    pub(super) fn note_deterministic(&mut self, value: Value) -> Value {
        if self.type_of(value).lane().is_float() {
            self.body.deterministic.push(value);
        }
        value
    }

    /// The value with a number in place of each NaN that may be nondeterministic.
    pub(super) fn deterministic(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        if !ty.lane().is_float()
            || self.body.function[value].op.is_constant()
            || self.body.deterministic.iter().rev().take(32).any(|&known| known == value)
        {
            return value;
        }
        let (is_nan, number) =
            (self.float_test(FloatPredicate::Uno, value, value), self.float_constant(ty));
        let replaced = self.select(is_nan, number, value);
        self.note_deterministic(replaced)
    }

    /// Mostly numbers of a moderate size, whose products stay finite.
    pub(super) fn fresh_floats(&mut self, ty: Type) -> Value {
        if self.has(Features::MEMORY) && self.choices.percent(10) {
            return self.vector_load(ty);
        }
        let integers = self.vector_of(integers_like(ty));
        if self.choices.percent(15) {
            return self.reinterpret(integers, ty);
        }
        let amount = ty.lane().bits() - self.choices.pick(&[3, 6, 10, 26]);
        let small = self.with_constant(BinaryOp::AShr, integers, amount.into());
        let op = self.choices.pick(&[
            FloatOp::SIToFP,
            FloatOp::SIToFP,
            FloatOp::SIToFP,
            FloatOp::UIToFP,
        ]);
        let mut floats = self.emit(Op::Float(op), ty, &[small]);
        if self.choices.percent(60) {
            let scale = self.choices.pick(&[0.1, 0.37, 0.5, 1.0 / 3.0]);
            let scale = self.float_splat(ty, scale);
            floats = self.on_floats(FloatOp::FMul, &[floats, scale]);
        }
        self.note_deterministic(floats)
    }

    /// Now and then the result is of integers.
    pub fn float_operation(&mut self, first: Value) -> Value {
        use FloatOp::*;
        let runs = self.settings.target.scalable_vectors.is_none_or(|it| it.truncates_floats);
        match self
            .choices
            .pick(&[FAdd, FAdd, FSub, FSub, FMul, FMul, FDiv, Fma, Fma, FNeg, Sqrt, FPToSI])
        {
            FPToSI if runs => self.truncate_floats(first),
            FPToSI | FNeg => self.on_floats(FNeg, &[first]),
            Sqrt => {
                let size = self.on_floats(FAbs, &[first]);
                self.on_floats(Sqrt, &[size])
            }
            Fma => {
                let operands = [first, self.other_operand(first), self.partner(first)];
                self.on_floats(Fma, &operands)
            }
            op => {
                let second = self.partner(first);
                self.on_floats(op, &[first, second])
            }
        }
    }

    /// Converts to integers, and replaces the lanes that may be out of range.
    fn truncate_floats(&mut self, floats: Value) -> Value {
        let (ty, size) = (self.type_of(floats), self.on_floats(FloatOp::FAbs, &[floats]));
        let limit = self.float_splat(ty, 1e9);
        let fits = self.float_test(FloatPredicate::Olt, size, limit);
        let (op, source) = self.choices.pick(&[(FloatOp::FPToSI, floats), (FloatOp::FPToUI, size)]);
        let source = self.deterministic(source);
        let converted = self.emit(Op::Float(op), integers_like(ty), &[source]);
        let other = self.vector_of(integers_like(ty));
        self.select(fits, converted, other)
    }
}
