//! Loads and stores of vectors, whole or under a governing predicate.

use phizz_ir::vector::VectorOp;
use phizz_ir::{BinaryOp, Type, Value};

use super::{fixed, predicate_of};
use crate::generate::body::Generator;
use crate::generate::places::{Facts, Lifetime, Place};

/// Whether memory holds it lane by lane, in a place of moderate size.
pub fn is_storable(ty: Type) -> bool {
    ty.lane().bits().is_multiple_of(8) && ty.fixed_bits() <= fixed::MOST_BITS
}

impl Generator<'_> {
    /// Room for `count` lanes of `ty`. Targets need the lanes of a scalable vector to be aligned.
    pub(super) fn lane_place(&mut self, ty: Type, count: u32, writable: bool) -> Place {
        let size = ty.lane().bits() / 8;
        let alignment = if ty.is_scalable() { size } else { 1 };
        let place = self.place_with(Facts {
            writable,
            ..Facts::plain(count * size, alignment, Lifetime::Scope)
        });
        let moves = ty.is_fixed_vector() && self.choices.percent(40);
        if moves { self.within(place, count * size) } else { place }
    }

    /// A place, with a governing predicate if the access is masked. Inactive lanes may lie outside.
    fn vector_place(&mut self, ty: Type, writable: bool) -> (Place, Option<Value>) {
        // Most targets expand a masked access to a fixed vector lane by lane.
        let is_masked = self.choices.percent(match ty.fixed_lanes() {
            None => 70,
            Some(..=8) if ty.lane().bits().is_power_of_two() => 10,
            Some(_) => 0,
        });
        if !is_masked || self.choices.percent(55) {
            let mask = is_masked.then(|| match self.choices.percent(20) {
                true => self.constant(predicate_of(ty)),
                false => self.vector_of(predicate_of(ty)),
            });
            return (self.lane_place(ty, self.lane_count(ty), writable), mask);
        }
        let place = self.lane_place(ty, 1, writable);
        let room = self.size_constant((place.facts.after * 8 / ty.lane().bits()).into());
        let mut mask = self.lanes_below(predicate_of(ty), room);
        if self.choices.percent(50) {
            let other = self.vector_of(predicate_of(ty));
            mask = self.binary(BinaryOp::And, mask, other);
        }
        (place, Some(mask))
    }

    pub(super) fn masked_load(&mut self, ty: Type, place: Place, mask: Value) -> Value {
        let inactive = match self.choices.below(6) {
            0 => self.constant(ty),
            1 => self.vector_of(ty),
            _ => self.integer(ty, 0),
        };
        let alignment = self.integer(Type::I32, place.facts.alignment.into());
        self.vector(VectorOp::MaskedLoad, ty, &[place.pointer, alignment, mask, inactive])
    }

    pub(super) fn masked_store(&mut self, value: Value, place: Place, mask: Value) {
        let alignment = self.integer(Type::I32, place.facts.alignment.into());
        let operands = [self.deterministic(value), place.pointer, alignment, mask];
        self.vector(VectorOp::MaskedStore, Type::Void, &operands);
    }

    pub fn vector_load(&mut self, ty: Type) -> Value {
        match self.vector_place(ty, false) {
            (place, Some(mask)) => self.masked_load(ty, place, mask),
            (place, None) => self.load(ty, place),
        }
    }

    pub(super) fn vector_store(&mut self) {
        let subject = self.vector_subject();
        let value = self.chain(subject, &[0, 1, 2]);
        let ty = self.type_of(value);
        if !is_storable(ty) {
            return self.offer(value);
        }
        let value = self.deterministic(value);
        match self.vector_place(ty, true) {
            (place, Some(mask)) => self.masked_store(value, place, mask),
            (place, None) => self.store(value, place),
        }
    }
}
