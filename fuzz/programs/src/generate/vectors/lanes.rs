//! Operations that move lanes about, or make scalars of them.

use phizz_ir::vector::{Reduction, Vector, VectorOp};
use phizz_ir::{Op, Type, Value};
use strum::VariantArray;

use super::INTEGER_LANES;
use crate::generate::body::Generator;

impl Generator<'_> {
    /// Shuffles a vector, regroups its bits into other lanes, or replaces one lane.
    pub fn move_lanes(&mut self, value: Value) -> Value {
        let (ty, lane) = (self.type_of(value), self.choices.pick(&INTEGER_LANES));
        let regrouped = ty.as_vector().and_then(|shape| {
            Vector::new(lane, (shape.least_bits() / lane.bits()) as u16, shape.scalable)
        });
        match (self.choices.below(5), regrouped.map(Type::Vector)) {
            (0 | 1, _) if ty.is_fixed_vector() => self.rearranged(value),
            (..4, Some(to)) if self.takes_type(to) && self.may_reinterpret(ty, to) => {
                self.reinterpret(value, to)
            }
            _ => {
                let (lane, index) = (self.value_of(ty.lane()), self.lane_index(ty));
                self.vector(VectorOp::InsertElement, ty, &[value, lane, index])
            }
        }
    }

    /// One lane of a vector, or a shuffle of it.
    pub fn part_of(&mut self, vector: Value) -> Value {
        let ty = self.type_of(vector);
        if self.choices.percent(50) || !self.is_pooled(ty.lane()) {
            return self.move_lanes(vector);
        }
        let index = self.lane_index(ty);
        self.vector(VectorOp::ExtractElement, ty.lane(), &[vector, index])
    }

    fn lane_index(&mut self, ty: Type) -> Value {
        let (count, index_type) =
            (self.lane_count(ty), self.choices.pick(&[Type::I32, Type::I64, Type::I8]));
        let bound = self.choices.pick(&[count.min(2), count, count]);
        match self.choices.below(bound) {
            _ if self.choices.percent(25) => self.bounded(index_type, count),
            index => self.integer(index_type, index.into()),
        }
    }

    /// Makes a scalar from one lane, from all of them, or from the vector's bits.
    pub(super) fn reduction(&mut self) {
        let subject = self.vector_subject();
        let mut vector = self.chain(subject, &[0, 1, 2]);
        if self.choices.percent(25) {
            vector = self.condition_on(vector);
        }
        let ty = self.type_of(vector);
        let value = match self.choices.below(8) {
            3 | 4 if let Some(whole) = self.as_one_integer(ty) => self.reinterpret(vector, whole),
            3.. if ty.lane().is_float() && self.computes_floats() => self.reduce_floats(vector),
            3.. if ty.lane().is_int() => {
                let op = match self.choices.pick(&Reduction::VARIANTS[..Reduction::Faddv as usize])
                {
                    _ if ty.is_fixed_vector() && self.choices.percent(8) => VectorOp::Product,
                    Reduction::Saddv => VectorOp::Reduce(Reduction::Uaddv),
                    op => VectorOp::Reduce(op),
                };
                let is_taken = self.takes(Op::Vector(op), ty);
                let op = if is_taken { op } else { VectorOp::Reduce(Reduction::Eorv) };
                self.vector(op, ty.lane(), &[vector])
            }
            _ => {
                let index = self.lane_index(ty);
                let vector =
                    if self.is_pooled(ty.lane()) { vector } else { self.deterministic(vector) };
                self.vector(VectorOp::ExtractElement, ty.lane(), &[vector, index])
            }
        };
        let goes_on = ty.lane().is_int() && self.choices.percent(30);
        let value = if goes_on { self.transform(value) } else { value };
        self.adopt(value);
    }
}
