//! How vectors reach the checksum, in portable IR.

use cranelift_entity::EntityRef;
use phizz_ir::vector::{Reduction, VectorOp};
use phizz_ir::{BinaryOp, Type, Value};
use smallvec::SmallVec;

use crate::features::Feature;
use crate::generate::body::Generator;

impl Generator<'_> {
    /// As many integers as `ty` has lanes, no narrower, of a power of two of bytes. Scalable ones
    /// fill at least a register.
    pub fn padded_lanes(&self, ty: Type) -> Type {
        let scalable = ty.as_vector().filter(|shape| shape.scalable);
        let filling = scalable.map_or(0, |shape| self.granule_bits() / u32::from(shape.count));
        ty.with_lane(Type::Int(ty.lane().bits().next_power_of_two().max(filling).max(8) as u16))
    }

    /// Sums the innermost scope's unseen vectors of integers, those of one size together.
    pub fn fold_vectors(&mut self) {
        let (first, function) = (self.body.nesting.first_value, &self.body.function);
        let is_due = |value: &mut Value| value.index() >= first && function[*value].ty.is_vector();
        let mut values: SmallVec<[Value; 16]> = self.body.unseen.extract_if(.., is_due).collect();
        values.sort_by_cached_key(|&value| {
            let ty = self.padded_lanes(self.type_of(value));
            (self.vector_bits(ty), ty)
        });
        let mut sum = None;
        for value in values {
            let ty = self.padded_lanes(self.type_of(value));
            if let Some(other) = sum.take_if(|sum| !self.may_reinterpret(self.type_of(*sum), ty)) {
                self.reveal(other);
            }
            let (so_far, term) =
                (sum.map(|sum| self.reinterpret(sum, ty)), self.convert(value, ty));
            sum = Some(self.mix(so_far, term));
        }
        sum.into_iter().for_each(|sum| self.reveal(sum));
    }

    /// Stores a vector where it is compared, or makes an unseen scalar of it.
    fn reveal(&mut self, mut vector: Value) {
        let ty = self.type_of(vector);
        let chance = if ty.is_scalable() { 15 } else { 60 };
        if self.may_exhibit() && self.choices.percent(chance) {
            return self.exhibit(vector);
        }
        if let Some(count) = ty.fixed_lanes().filter(|_| !self.allows(Feature::Intrinsics)) {
            for index in 0..count {
                let index = self.integer(Type::I32, index as u128);
                let lane = self.vector(VectorOp::ExtractElement, ty.lane(), &[vector, index]);
                self.body.unseen.push(lane);
            }
            return;
        }
        if self.allows(Feature::Multiplication) && self.choices.percent(65) {
            // Odd weights tell the lanes apart, and lose no bit.
            let weights = match ty.is_scalable() {
                true => {
                    let even = self.multiples(ty, 2);
                    self.with_constant(BinaryOp::Or, even, 1)
                }
                false => self.lanes_from(ty, |_, lane| 2 * lane as u128 + 1),
            };
            vector = self.binary(BinaryOp::Mul, vector, weights);
        }
        let total = self.vector(VectorOp::Reduce(Reduction::Uaddv), ty.lane(), &[vector]);
        self.body.unseen.push(total);
    }
}
