//! Vectors of pointers, the accesses whose lanes lie apart or are packed together, and vectors on
//! the stack.

use phizz_ir::vector::{Movement, Transfer, VectorOp};
use phizz_ir::{BinaryOp, CastOp, Flags, Node, Op, Predicate, Sign, Type, Value};
use strum::VariantArray;

use super::support::is_usual_lane;
use crate::generate::body::Generator;
use crate::generate::places::{Facts, Lifetime, Place};
use crate::generate::vectors::{INTEGER_LANES, integers_like, predicate_of};

pub fn lane_size(ty: Type) -> u32 {
    ty.lane().bits() / 8
}

impl Generator<'_> {
    /// Aligned room for at least `count` lanes of `ty`.
    pub(super) fn aligned_lanes(&mut self, ty: Type, count: u32, writable: bool) -> Place {
        let facts = Facts::plain(count * lane_size(ty), lane_size(ty), Lifetime::Scope);
        self.place_with(Facts { writable, ..facts })
    }

    /// A short array of the lanes of `ty`, and its length.
    pub(super) fn lane_array(&mut self, ty: Type, writable: bool) -> (Place, u32) {
        let count = self.choices.pick(&[2, 4, 8, 16]);
        (self.aligned_lanes(ty, count, writable), count)
    }

    fn offset_each(
        &mut self,
        element: Type,
        operands: [Value; 2],
        ty: Type,
        flags: Flags,
    ) -> Value {
        let node = Node::new(Op::ElementPointer(element), ty.with_lane(Type::Ptr), &operands);
        self.push(node.with_flags(flags))
    }

    /// For each lane of `ty`, the address of some element of an array. Several may be the same.
    fn addresses_in(&mut self, ty: Type, (array, count): (Place, u32)) -> Value {
        let lane = self.choices.pick(&INTEGER_LANES);
        let index_type = self.with_lane_if_taken(integers_like(ty), lane);
        let (mut indices, mut base) = (self.bounded(index_type, count), array.pointer);
        let (mut element, mut flags) = (ty.lane(), self.pointer_flags(true));
        match self.choices.below(6) {
            // From the last element backwards.
            0 => {
                let [last, zero] =
                    [self.size_constant((count - 1).into()), self.integer(index_type, 0)];
                base = self.element_pointer(element, &[base, last], flags);
                (indices, flags) =
                    (self.binary(BinaryOp::Sub, zero, indices), self.pointer_flags(false));
            }
            1 => {
                indices = self.with_constant(BinaryOp::Mul, indices, lane_size(ty).into());
                element = Type::I8;
            }
            2 | 3 if index_type.lane().bits() < 64 => {
                let wider = self.choices.pick(&[Type::I32, Type::I64]).max(index_type.lane());
                indices = self.convert(indices, ty.with_lane(wider));
            }
            // Out of the array by a scalar, and back.
            4 => {
                let distance = u128::from(self.choices.between(1, 40));
                let [away, back] =
                    [distance.wrapping_neg(), distance].map(|it| self.size_constant(it));
                let outside = self.element_pointer(element, &[base, away], Flags::empty());
                let outside = self.offset_each(element, [outside, indices], ty, Flags::empty());
                return self.offset_each(element, [outside, back], ty, Flags::empty());
            }
            _ => base = self.splat(ty.with_lane(Type::Ptr), base),
        }
        self.offset_each(element, [base, indices], ty, flags)
    }

    /// Addresses in one or two objects. Those of inactive lanes may be null.
    pub(super) fn addresses(&mut self, ty: Type, mask: Value, writable: bool) -> Value {
        let array = self.lane_array(ty, writable);
        let addresses = self.addresses_in(ty, array);
        match self.choices.below(8) {
            0 => {
                let null = self.integer(ty.with_lane(Type::Ptr), 0);
                self.select(mask, addresses, null)
            }
            1 => {
                let array = self.lane_array(ty, writable);
                let [others, which] =
                    [self.addresses_in(ty, array), self.vector_of(predicate_of(ty))];
                self.select(which, addresses, others)
            }
            _ => addresses,
        }
    }

    /// The type of a vector that an access can have, with its value for a store.
    fn transferred(&mut self, op: Transfer) -> Option<(Type, Value)> {
        let subject = self.vector_subject();
        let ty = self.type_of(subject);
        let is_taken =
            is_usual_lane(ty.lane()) && self.settings.compiles(VectorOp::Transfer(op), ty);
        is_taken
            .then(|| (ty, if op.writes_memory() { self.deterministic(subject) } else { subject }))
    }

    fn transfer(&mut self, op: Transfer, ty: Type, operands: &[Value]) {
        let op = VectorOp::Transfer(op);
        if op.writes_memory() {
            self.emit(Op::Vector(op), Type::Void, operands);
        } else {
            let value = self.emit(Op::Vector(op), ty, operands);
            self.offer(value);
        }
    }

    pub(super) fn scattered_access(&mut self) {
        use Transfer::{Gather, Histogram, Scatter};
        let update =
            self.choices.pick(&[BinaryOp::Add, BinaryOp::UAddSat, BinaryOp::UMax, BinaryOp::UMin]);
        let op = self.choices.pick(&[Gather, Gather, Gather, Scatter, Scatter, Histogram(update)]);
        let Some((ty, vector)) = self.transferred(op) else { return };
        let mask = self.mask_for(ty);
        let addresses = self.addresses(ty, mask, op.writes_memory());
        let alignment = self.integer(Type::I32, lane_size(ty).into());
        let operands = match op {
            Gather => vec![addresses, alignment, mask, self.background(ty)],
            Scatter => vec![vector, addresses, alignment, mask],
            _ => vec![addresses, self.operand(integers_like(ty).lane()), mask],
        };
        self.transfer(op, ty, &operands);
    }

    pub(super) fn consecutive_access(&mut self) {
        let op = self.choices.pick(&[Transfer::ExpandingLoad, Transfer::CompressingStore]);
        let Some((ty, vector)) = self.transferred(op) else { return };
        let mask = self.mask_for(ty);
        let pointer = self.aligned_lanes(ty, self.lane_count(ty), op.writes_memory()).pointer;
        let operands = match op {
            Transfer::ExpandingLoad => [pointer, mask, self.background(ty)],
            _ => [vector, pointer, mask],
        };
        self.transfer(op, ty, &operands);
    }

    /// Compares or subtracts addresses in one object, or loads through one of them.
    pub(super) fn address_arithmetic(&mut self) {
        let Some((ty, _)) = self.transferred(Transfer::Gather) else { return };
        let (array, pointers) = (self.lane_array(ty, false), ty.with_lane(Type::Ptr));
        let [mut first, second] = [(); 2].map(|()| self.addresses_in(ty, array));
        if self.choices.percent(25) {
            first = self.emit(Op::Vector(VectorOp::Move(Movement::Reverse)), pointers, &[first]);
        }
        let value = match self.choices.below(3) {
            0 => {
                // An object may lie across the middle of the address space.
                let any = self.choices.pick(Predicate::VARIANTS);
                let predicate = if any.is_signed() { Predicate::Eq } else { any };
                self.emit(Op::Compare(predicate), predicate_of(ty), &[first, second])
            }
            1 => {
                let integers = ty.with_lane(self.pointer_integer());
                let terms = [first, second]
                    .map(|it| self.emit(Op::Cast(CastOp::PtrToInt), integers, &[it]));
                let distances = self.emit(Op::Binary(BinaryOp::Sub), integers, &terms);
                self.resize(distances, integers_like(ty), Sign::Signed)
            }
            _ => {
                let index = self.bounded(Type::I32, self.lane_count(ty));
                let pointer =
                    self.emit(Op::Vector(VectorOp::ExtractElement), Type::Ptr, &[first, index]);
                self.load(
                    integers_like(ty).lane(),
                    Place { pointer, ..array.0.spread(lane_size(ty), array.1) },
                )
            }
        };
        self.offer(value);
    }

    /// A vector goes through a stack object of its own type, in which one lane is replaced.
    pub(super) fn vector_local(&mut self) {
        let subject = self.vector_subject();
        let (ty, lane) = (self.type_of(subject), integers_like(self.type_of(subject)).lane());
        if !is_usual_lane(ty.lane()) {
            return;
        }
        let (count, alignment) = (self.lane_count(ty), self.choices.pick(&[lane_size(ty), 16]));
        let place =
            self.alloca(ty, Facts::plain(count * lane_size(ty), alignment, Lifetime::Frame));
        let vector = self.deterministic(subject);
        self.store(vector, place);
        let [index, new] = [self.bounded(self.pointer_integer(), count), self.operand(lane)];
        let flags = self.pointer_flags(true);
        let pointer = self.element_pointer(lane, &[place.pointer, index], flags);
        self.store(new, Place { pointer, ..place.spread(lane_size(ty), count) });
        let value = self.load(ty, place);
        self.offer(value);
    }
}
