//! Vector loads and stores, and loops that walk an array under `whilelo`.

use cranelift_entity::EntityRef;
use phizz_ir::vector::{ALL_LANES, Inactive, LaneOp, Probe, VectorOp};
use phizz_ir::{BinaryOp, CastOp, Constant, Op, Predicate, Type, Value};

use super::{governor_of, integers_like};
use crate::generate::body::Generator;
use crate::generate::places::{Facts, Place, Span};

/// A loop goes round no more often than this.
const MOST_TRIPS: u32 = 3;

impl Generator<'_> {
    /// Room for `count` lanes of `ty`.
    fn lane_place(&mut self, ty: Type, count: u32, writable: bool) -> Place {
        let size = ty.lane().bits() / 8;
        self.place_with(Facts { writable, ..Facts::plain(count * size, size, Span::Scope) })
    }

    pub(super) fn whole_load(&mut self, ty: Type) -> Value {
        let place = self.lane_place(ty, self.lane_count(ty), false);
        self.lanewise(Op::Load { alignment: place.facts.alignment }, ty, &[place.pointer])
    }

    fn governed_load(&mut self, ty: Type, governor: Value, pointer: Value) -> Value {
        if ty.is_packed() && self.choices.percent(55) {
            return self.vector(VectorOp::Load, ty, &[governor, pointer]);
        }
        let is_merging = ty.is_packed() && self.choices.percent(50);
        let inactive = if is_merging { self.vector_of(ty) } else { self.integer(ty, 0) };
        let alignment = self.integer(Type::I32, (ty.lane().bits() / 8).into());
        self.vector(VectorOp::MaskedLoad, ty, &[pointer, alignment, governor, inactive])
    }

    fn governed_store(&mut self, value: Value, governor: Value, pointer: Value) {
        let ty = self.type_of(value);
        if ty.is_packed() && self.choices.percent(55) {
            self.vector(VectorOp::Store, Type::Void, &[value, governor, pointer]);
        } else {
            let alignment = self.integer(Type::I32, (ty.lane().bits() / 8).into());
            self.vector(VectorOp::MaskedStore, Type::Void, &[value, pointer, alignment, governor]);
        }
    }

    /// A place, and a governor that keeps an access inside it, if one is wanted or needed.
    fn vector_place(&mut self, ty: Type, writable: bool) -> (Place, Option<Value>) {
        let (count, predicate) = (self.lane_count(ty), governor_of(ty));
        if self.choices.percent(60) {
            let governor = self.choices.percent(65).then(|| self.vector_of(predicate));
            return (self.lane_place(ty, count, writable), governor);
        }
        let place = self.lane_place(ty, 1, writable);
        let room = place.facts.after / (ty.lane().bits() / 8);
        let bounds = [0, room].map(|bound| self.integer(Type::I64, bound.into()));
        let mut governor = self.vector(VectorOp::While(Predicate::Ult), predicate, &bounds);
        if self.choices.percent(50) {
            let other = self.vector_of(predicate);
            governor = self.lanewise_binary(BinaryOp::And, governor, other);
        }
        (place, Some(governor))
    }

    pub(super) fn vector_access(&mut self) {
        let packed = self.vector_type();
        let narrow =
            self.narrower_lanes(integers_like(packed)).filter(|_| self.choices.percent(20));
        let ty = narrow.unwrap_or(packed);
        if self.choices.percent(50) {
            return self.vector_store(ty);
        }
        let (place, governor) = self.vector_place(ty, false);
        let mut value = match governor {
            Some(governor) => self.governed_load(ty, governor, place.pointer),
            None => {
                self.lanewise(Op::Load { alignment: place.facts.alignment }, ty, &[place.pointer])
            }
        };
        if narrow.is_some() {
            let extension = self.choices.pick(&[CastOp::SExt, CastOp::ZExt]);
            value = self.lanewise(Op::Cast(extension), integers_like(ty), &[value]);
        }
        self.offer_vector(value);
    }

    fn vector_store(&mut self, ty: Type) {
        let mut value = if ty.is_packed() { self.vector_of(ty) } else { self.truncated(ty) };
        let (place, governor) = if ty.lane().is_float() && self.choices.percent(40) {
            // Open NaNs may go to a global that nothing reads.
            let facts = Facts::plain(self.vector_mix().length / 8, 16, Span::Run);
            let bytes = self.module.types.array(Type::I8, facts.after.into());
            let global = self.add_global(bytes, Constant::Zero, facts);
            (self.global_place(global, facts), None)
        } else {
            value = self.exact(value);
            self.vector_place(ty, true)
        };
        match governor {
            Some(governor) => self.governed_store(value, governor, place.pointer),
            None => {
                let store = Op::Store { alignment: place.facts.alignment };
                self.lanewise(store, Type::Void, &[value, place.pointer]);
            }
        }
    }

    /// Walks an array whose length is no multiple of the vector's, and sums what it computes.
    pub(super) fn strip_mined_loop(&mut self) {
        let repeats = self.body.context.repeats;
        let Some(size) = self.nested_size(16).filter(|_| repeats <= 2) else { return };
        let ty = self.vector_type();
        let (predicate, lanes) = (governor_of(ty), self.lane_count(ty));
        let most = self.choices.between(lanes + 1, 2 * lanes + 1);
        let (place, fewer) = (self.lane_place(ty, most, true), self.bounded(Type::I64, lanes));
        let [zero, most] = [0, most].map(|count| self.integer(Type::I64, count.into()));
        let end = self.binary(BinaryOp::Sub, most, fewer);
        let test = VectorOp::While(self.choices.pick(&[Predicate::Ult, Predicate::Slt]));
        let (first, start) = (self.vector(test, predicate, &[zero, end]), self.vector_of(ty));
        let header = self.label(&[Type::I64, predicate, ty]);
        self.supply(&header, &[zero, first, start]);
        self.supply_checksum(&header);
        self.terminate(Op::Jump, &[], &[header.block]);

        let scope = self.open(size - 10);
        self.body.context.first_value = header.first_phi().index();
        self.body.context.repeats *= MOST_TRIPS;
        self.arrive(&header);
        let [index, active, sum] = [0, 1, 2].map(|phi| header.carried[phi]);
        let pointer = self.plain(Op::ElementPointer(ty.lane()), Type::Ptr, &[place.pointer, index]);
        let loaded = self.governed_load(ty, active, pointer);
        self.offer_vector(loaded);
        self.fill();
        let (term, add) =
            (self.vector_of(ty), if ty.lane().is_float() { LaneOp::Fadd } else { LaneOp::Add });
        let sum = self.vector(VectorOp::Lanes(add, Inactive::Merged), ty, &[active, sum, term]);
        if self.choices.percent(60) {
            let stored = self.exact(term);
            self.governed_store(stored, active, pointer);
        }

        let all = self.integer(Type::I32, ALL_LANES);
        let step = self.vector(VectorOp::Count(ty.lane().bits() as u8), Type::I64, &[all]);
        let next = self.binary(BinaryOp::Add, index, step);
        let (active, all) = (self.vector(test, predicate, &[next, end]), self.all_lanes(predicate));
        let probe = self.choices.pick(&[Probe::First, Probe::Any]);
        let more = self.vector(VectorOp::Probe(probe), Type::BOOL, &[all, active]);
        self.supply(&header, &[next, active, sum]);
        self.fold_unseen();
        self.supply_checksum(&header);
        let exit = self.body.function.add_block();
        self.terminate(Op::Branch, &[more], &[header.block, exit]);
        self.close_keeping_integers(scope);
        self.move_to(exit);
        self.offer_vector(sum);
    }
}
