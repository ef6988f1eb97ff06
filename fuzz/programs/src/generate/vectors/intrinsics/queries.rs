//! The intrinsics that give a position, a count or a mask, and partial reductions.

use phizz_ir::vector::{Query, Reduction, VectorOp};
use phizz_ir::{BinaryOp, Op, Type, Value};

use super::{least_count, with_count};
use crate::generate::body::Generator;
use crate::generate::vectors::{integers_like, predicate_of};

impl Generator<'_> {
    fn ask(&mut self, op: Query, ty: Type, operands: &[Value]) -> Value {
        self.emit(Op::Vector(VectorOp::Query(op)), ty, operands)
    }

    pub(super) fn query(&mut self) {
        use Query::*;
        let subject = self.vector_subject();
        let ty = integers_like(self.type_of(subject));
        let dependence = self.choices.pick(&[WriteAfterRead, ReadAfterWrite]);
        let op = self.choices.pick(&[
            TrailingZeros,
            TrailingZeros,
            LastActive,
            Match,
            NextLength,
            dependence,
        ]);
        if !self.takes_type(ty) || !self.settings.compiles(VectorOp::Query(op), ty) {
            return;
        }
        let value = match op {
            TrailingZeros => self.count_zeros(ty),
            LastActive => {
                let operands = [self.vector_of(ty), self.mask_for(ty), self.operand(ty.lane())];
                self.ask(op, ty.lane(), &operands)
            }
            Match => self.match_lanes(ty),
            NextLength => self.next_length(ty),
            WriteAfterRead | ReadAfterWrite => self.dependence_mask(op, ty),
        };
        self.offer(value);
    }

    /// A predicate, or integers of which many are zero.
    pub(super) fn counted_lanes(&mut self, ty: Type) -> Value {
        let mask = self.vector_of(predicate_of(ty));
        if self.choices.percent(80) {
            return mask;
        }
        let [lanes, zero] = [self.vector_of(ty), self.integer(ty, 0)];
        self.select(mask, lanes, zero)
    }

    fn count_zeros(&mut self, ty: Type) -> Value {
        let (mut lanes, must_find) = (self.counted_lanes(ty), self.choices.percent(30));
        if must_find {
            let one = self.integer(self.type_of(lanes).lane(), 1);
            let index = self.choices.below(self.lane_count(ty));
            lanes = self.with_lane_at(lanes, one, index);
        }
        let result = self.choices.pick(&[Type::I32, Type::I64]);
        let must_find = self.integer(Type::BOOL, must_find.into());
        self.ask(Query::TrailingZeros, result, &[lanes, must_find])
    }

    /// The lanes are cut to a few bits, so that some match.
    fn match_lanes(&mut self, ty: Type) -> Value {
        let (lanes, kept) = (self.vector_of(ty), self.choices.pick(&[7, 0x83]));
        let lanes = self.with_constant(BinaryOp::And, lanes, kept);
        let list = ty.lane().times(self.choices.pick(&[1, 2, 4, 8, 16]));
        let wanted = self.lanes_from(list, |this, _| u128::from(this.choices.byte()) & kept);
        let variable = self.operand(ty.lane());
        let variable = self.with_constant(BinaryOp::And, variable, kept);
        let operands = [lanes, self.with_lane_at(wanted, variable, 0), self.mask_for(ty)];
        self.ask(Query::Match, predicate_of(ty), &operands)
    }

    /// A length of at most all the lanes of `ty`. For a greater count, targets have a choice.
    pub(super) fn next_length(&mut self, ty: Type) -> Value {
        let count_type = self.choices.pick(&[Type::I32, Type::I64]);
        let count = self.bounded(count_type, self.lane_count(ty) + 1);
        let lanes = self.integer(Type::I32, least_count(ty).into());
        let is_scalable = self.integer(Type::BOOL, ty.is_scalable().into());
        self.ask(Query::NextLength, Type::I32, &[count, lanes, is_scalable])
    }

    /// Between two elements of one array.
    fn dependence_mask(&mut self, op: Query, ty: Type) -> Value {
        let (array, count) = self.lane_array(ty, false);
        let [first, second] = [(); 2].map(|()| {
            let index = self.bounded(self.pointer_integer(), count);
            self.element_pointer(ty.lane(), &[array.pointer, index], Default::default())
        });
        let size = self.integer(Type::I64, (ty.lane().bits() / 8).into());
        self.ask(op, predicate_of(ty), &[first, second, size])
    }

    /// Accumulates narrower lanes, or their products, and sums the accumulator.
    pub(super) fn partial_sum(&mut self) {
        let (mut sums, factor) = (self.vector_subject(), self.choices.pick(&[1, 2, 2, 4, 4, 8]));
        let ty = self.type_of(sums);
        let (terms_type, narrow_bits) =
            (with_count(ty, least_count(ty) * factor), ty.lane().bits() / factor);
        if !matches!(ty.lane(), Type::Int(..=64))
            || narrow_bits < 8
            || !self.settings.compiles(VectorOp::PartialSum, ty)
        {
            return;
        }
        let narrow = terms_type.with_lane(Type::Int(narrow_bits as u16));
        if !self.takes_type(narrow) {
            return;
        }
        for _ in 0..self.choices.pick(&[1, 1, 2]) {
            let first = self.vector_of(narrow);
            let mut terms = self.convert(first, terms_type);
            if self.choices.percent(60) {
                let second = self.partner(first);
                let second = self.convert(second, terms_type);
                terms = self.binary(BinaryOp::Mul, terms, second);
            }
            sums = self.emit(Op::Vector(VectorOp::PartialSum), ty, &[sums, terms]);
        }
        let total = self.emit(Op::Vector(VectorOp::Reduce(Reduction::Uaddv)), ty.lane(), &[sums]);
        self.offer(total);
    }
}
