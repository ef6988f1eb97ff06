//! Vectors made from scalars, lanes moved about, and scalars made from vectors.

use phizz_ir::vector::{FloatOp, Probe, Reduction, VectorOp};
use phizz_ir::{BinaryOp, CastOp, Op, Type, Value};
use strum::VariantArray;

use super::{governor_of, integers_like};
use crate::generate::body::Generator;

impl Generator<'_> {
    pub(super) fn new_vector(&mut self) {
        let ty = self.vector_type();
        let value = self.fresh_vector(ty);
        self.offer_vector(value);
    }

    /// A value whose lanes mostly differ, and depend on the input.
    pub(super) fn fresh_vector(&mut self, ty: Type) -> Value {
        if ty.is_predicate() {
            return self.fresh_predicate(ty);
        } else if ty.lane().is_float() {
            return self.fresh_floats(ty);
        }
        let other = self.choices.recent(&self.body.vectors.available, 8, |&value| {
            let found = self.body.function[value].ty;
            found != ty && found.is_packed()
        });
        match (self.choices.below(12), other) {
            (0..4, Some(other)) => self.reinterpret(other, ty),
            (4, _) => {
                let lane = self.operand(ty.lane());
                let (splat, steps) = (self.splat(ty, lane), self.vector(VectorOp::Steps, ty, &[]));
                self.lanewise_binary(BinaryOp::Xor, splat, steps)
            }
            (5, _) if self.has(crate::generate::Features::MEMORY) => self.whole_load(ty),
            _ => {
                // A large odd step reaches every bit, also where the scalars are small.
                let (start, wild) = (self.operand(ty.lane()), self.choices.word() | 1);
                let step = match self.choices.percent(25) {
                    true => self.partner(start),
                    false => self.integer(ty.lane(), wild.into()),
                };
                self.vector(VectorOp::Index, ty, &[start, step])
            }
        }
    }

    /// Mostly numbers of a moderate size, whose products stay finite.
    fn fresh_floats(&mut self, ty: Type) -> Value {
        let integers = self.vector_of(integers_like(ty));
        if self.choices.percent(15) {
            return self.reinterpret(integers, ty);
        }
        let amount = ty.lane().bits() - self.choices.pick(&[3, 6, 10, 26]);
        let small = self.lanewise_constant(BinaryOp::AShr, integers, amount.into());
        let mut floats = self.vector(VectorOp::Float(FloatOp::SIToFP), ty, &[small]);
        if self.choices.percent(60) {
            let scale = self.choices.pick(&[0.1, 0.37, 0.5, 1.0 / 3.0]);
            let scale = self.float_constant(ty, scale);
            floats = self.vector(VectorOp::Float(FloatOp::FMul), ty, &[floats, scale]);
        }
        self.note_exact(floats)
    }

    pub(super) fn float_constant(&mut self, ty: Type, value: f64) -> Value {
        let single = u64::from((value as f32).to_bits());
        self.integer(ty, if ty.lane() == Type::Float { single } else { value.to_bits() }.into())
    }

    /// A constant of a vector type. Many fit an instruction's immediate field, or just miss it.
    pub(super) fn splat_constant(&mut self, ty: Type) -> Value {
        if ty.lane().is_float() {
            let usual = self.choices.pick(&[0.0, 0.5, 0.5, 1.0, 1.0, 2.0, -1.0, 3.0, 0.1, -7.25]);
            let rare = self.choices.pick(&[-0.0, f64::INFINITY, f64::NEG_INFINITY, 1e-40, 1e30]);
            let value = if self.choices.percent(8) { rare } else { usual };
            return self.float_constant(ty, value);
        }
        let byte = self.choices.byte();
        let bits = match self.choices.below(6) {
            0 => byte.into(),
            1 => byte as i8 as u128,
            2 => u128::from(byte) << 8,
            _ => self.constants.draw(&mut self.choices, ty.lane().bits()),
        };
        self.integer(ty, bits)
    }

    pub(super) fn splat(&mut self, ty: Type, lane: Value) -> Value {
        if self.choices.percent(50) {
            return self.vector(VectorOp::Duplicate, ty, &[lane]);
        }
        let (blank, zero) =
            (self.body.function.constant(Op::Poison, ty), self.integer(Type::I64, 0));
        let first = self.vector(VectorOp::InsertElement, ty, &[blank, lane, zero]);
        self.vector(VectorOp::Broadcast, ty, &[first])
    }

    fn lane_index(&mut self, ty: Type) -> Value {
        let (count, index_type) = (self.lane_count(ty), self.choices.pick(&[Type::I32, Type::I64]));
        let bound = self.choices.pick(&[2, count, count]);
        match self.choices.below(bound) {
            _ if self.choices.percent(30) => self.bounded(index_type, count),
            index => self.integer(index_type, index.into()),
        }
    }

    /// Moves lanes within a vector, or between it and a scalar.
    pub(super) fn lane_move(&mut self) {
        let ty = self.vector_type();
        let first = self.vector_of(ty);
        let value = match self.choices.below(8) {
            0..4 => {
                let second = if self.choices.percent(50) { first } else { self.vector_of(ty) };
                let bound = self.choices.pick(&[self.lane_count(ty), 2048 / ty.lane().bits()]);
                let start = self.choices.below(bound);
                let start = self.integer(Type::I32, start.into());
                self.vector(VectorOp::Window, ty, &[first, second, start])
            }
            4 => {
                let (all, other) =
                    (self.vector(VectorOp::Broadcast, ty, &[first]), self.vector_of(ty));
                let governor = self.vector_of(governor_of(ty));
                self.choose(governor, all, other)
            }
            _ => {
                let (lane, index) = (self.value_of(ty.lane()), self.lane_index(ty));
                self.vector(VectorOp::InsertElement, ty, &[first, lane, index])
            }
        };
        self.offer_vector(value);
    }

    /// Makes a scalar from a vector or a predicate.
    pub(super) fn reduction(&mut self) {
        let ty = self.vector_type();
        let (lane, governor) = (ty.lane(), self.vector_of(governor_of(ty)));
        let value = match self.choices.below(12) {
            0 | 1 => self.predicate_scalar(governor),
            2 => self.length_scalar(),
            3..6 => {
                let vector = self.vector_of(ty);
                let (vector, index) = (self.exact(vector), self.lane_index(ty));
                self.vector(VectorOp::ExtractElement, lane, &[vector, index])
            }
            6 | 7 => {
                let (vector, after) = (self.vector_of(ty), self.choices.percent(50));
                let vector = self.exact(vector);
                self.vector(VectorOp::Last { after }, lane, &[governor, vector])
            }
            _ if lane.is_float() => return self.float_reduction(ty, governor),
            _ => {
                let op = self.choices.pick(&Reduction::VARIANTS[..Reduction::Faddv as usize]);
                let vector = self.vector_of(ty);
                let is_sum = matches!(op, Reduction::Uaddv | Reduction::Saddv);
                match op != Reduction::Saddv && self.choices.percent(35) {
                    true => self.vector(VectorOp::Reduce(op), lane, &[vector]),
                    false => {
                        let ty = if is_sum { Type::I64 } else { lane };
                        self.vector(VectorOp::ReduceActive(op), ty, &[governor, vector])
                    }
                }
            }
        };
        self.adopt(value);
    }

    /// The result may be an open NaN, so it goes back into a vector.
    fn float_reduction(&mut self, ty: Type, governor: Value) {
        let vector = self.vector_of(ty);
        let total = match self.choices.pick(&Reduction::VARIANTS[Reduction::Faddv as usize..]) {
            _ if self.choices.percent(30) => {
                let start = self.splat_constant(ty);
                let zero = self.integer(Type::I64, 0);
                let start = self.vector(VectorOp::ExtractElement, ty.lane(), &[start, zero]);
                self.vector(VectorOp::OrderedSum, ty.lane(), &[governor, start, vector])
            }
            op => self.vector(VectorOp::ReduceActive(op), ty.lane(), &[governor, vector]),
        };
        let splat = self.splat(ty, total);
        self.observe_vector(splat);
    }

    fn predicate_scalar(&mut self, predicate: Value) -> Value {
        let ty = self.type_of(predicate);
        match self.choices.below(8) {
            0 => {
                let index = self.lane_index(ty);
                self.vector(VectorOp::ExtractElement, Type::BOOL, &[predicate, index])
            }
            1 => {
                let op = self.choices.pick(&[Reduction::Orv, Reduction::Andv, Reduction::Eorv]);
                self.vector(VectorOp::Reduce(op), Type::BOOL, &[predicate])
            }
            _ => {
                let (probe, governor) = (self.choices.pick(Probe::VARIANTS), self.vector_of(ty));
                let result = if probe == Probe::Count { Type::I64 } else { Type::BOOL };
                self.vector(VectorOp::Probe(probe), result, &[governor, predicate])
            }
        }
    }

    fn length_scalar(&mut self) -> Value {
        if self.choices.percent(30) {
            let ty = self.choices.pick(&[Type::I32, Type::I64]);
            return self.vector(VectorOp::Scale, ty, &[]);
        }
        let (width, pattern) = (self.choices.pick(&[8, 16, 32, 64]), self.pattern());
        self.vector(VectorOp::Count(width), Type::I64, &[pattern])
    }

    /// Changes the kind or the width of lanes, and perhaps changes them back.
    pub(super) fn lane_conversion(&mut self) {
        let ty = self.vector_type();
        let (integers, extension) =
            (integers_like(ty), Op::Cast(self.choices.pick(&[CastOp::SExt, CastOp::ZExt])));
        let value = match (self.choices.below(4), self.narrower_lanes(integers)) {
            (0, _) => {
                let predicate = self.vector_of(governor_of(ty));
                let lanes = self.lanewise(extension, integers, &[predicate]);
                return self.observe_vector(lanes);
            }
            (1 | 2, Some(narrow)) => {
                let first = self.truncated(narrow);
                let result = self.integer_operation(first);
                self.lanewise(extension, integers, &[result])
            }
            _ => {
                let (source, other) = (self.vector_of(ty), self.vector_type());
                let target = if other == ty {
                    self.choices.pick(&[Type::I8, Type::I64]).packed()
                } else {
                    other
                };
                self.reinterpret(source, target)
            }
        };
        self.offer_vector(value);
    }

    /// A vector with as many lanes as the packed `ty`, but narrower ones.
    pub(super) fn narrower_lanes(&mut self, ty: Type) -> Option<Type> {
        let choices = (ty.lane().bits() / 8).ilog2();
        (choices > 0).then(|| ty.with_lane(Type::Int(8 << self.choices.below(choices))))
    }

    /// An operand of any integer type, packed or not.
    pub(super) fn truncated(&mut self, ty: Type) -> Value {
        let packed = self.vector_of(integers_like(ty));
        if ty.is_packed() { packed } else { self.lanewise(Op::Cast(CastOp::Trunc), ty, &[packed]) }
    }
}
