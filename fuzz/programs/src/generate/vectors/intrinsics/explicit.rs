//! The `llvm.vp.*` operations.
//!
//! Arithmetic is not written a second time. An ordinary statement runs, and the instructions that
//! only its result needs are then respelt under one mask and length. A `vp.merge` or a `select`
//! replaces the poison in the lanes that are disabled.

use cranelift_entity::EntityRef;
use phizz_ir::annotation::{Annotation, Slot};
use phizz_ir::float::FloatOp;
use phizz_ir::vector::{ExplicitOp, Query, VectorOp};
use phizz_ir::{BinaryOp, Flags, Node, Op, Type, Value};

use super::addresses::lane_size;
use super::least_count;
use super::support::is_usual_lane;
use crate::generate::body::Generator;
use crate::generate::swarm::{Features, Statement};
use crate::generate::vectors::{integers_like, predicate_of};

const STATEMENTS: [Statement; 6] = [
    |g| g.arithmetic(),
    |g| g.arithmetic(),
    |g| g.idiom(),
    |g| g.intrinsic(),
    |g| g.conversion(),
    |g| g.comparison(),
];

/// The last operands of an operation.
#[derive(Clone, Copy)]
struct Enabled {
    mask: Value,
    length: Value,
}

impl Generator<'_> {
    fn has_explicit(&self, op: ExplicitOp, ty: Type) -> bool {
        self.settings.compiles(VectorOp::Explicit(op), ty)
    }

    fn explicit_node(op: ExplicitOp, ty: Type, operands: &[Value], enabled: Enabled) -> Node {
        let operands = [operands, &[enabled.mask, enabled.length]].concat();
        Node::new(Op::Vector(VectorOp::Explicit(op)), ty, &operands)
    }

    fn explicit(
        &mut self,
        op: ExplicitOp,
        ty: Type,
        operands: &[Value],
        enabled: Enabled,
    ) -> Value {
        self.push(Self::explicit_node(op, ty, operands, enabled))
    }

    /// From zero to the number of lanes.
    fn explicit_length(&mut self, ty: Type) -> Value {
        let count = self.lane_count(ty);
        match self.choices.below(8) {
            0 => self.integer(Type::I32, count.into()),
            1 => {
                let length = self.choices.between(0, count);
                self.integer(Type::I32, length.into())
            }
            2 if self.settings.compiles(VectorOp::Query(Query::NextLength), ty) => {
                self.next_length(ty)
            }
            _ => self.bounded(Type::I32, count + 1),
        }
    }

    fn enabled(&mut self, ty: Type) -> Enabled {
        Enabled { mask: self.mask_for(ty), length: self.explicit_length(ty) }
    }

    /// Offers a vector's enabled lanes among others, or a reduction of them.
    fn offer_enabled(&mut self, vector: Value, enabled: Enabled) {
        use BinaryOp::*;
        use FloatOp::{FAdd, FMul, Maximum, Minimum};
        let ty = self.type_of(vector);
        let reduce = ExplicitOp::Reduce(
            self.choices.pick(&[Add, Add, Mul, And, Or, Xor, SMax, SMin, UMax, UMin]),
        );
        let reduce = match ty.lane().is_float() {
            true => {
                ExplicitOp::ReduceFloats(self.choices.pick(&[FAdd, FAdd, FMul, Minimum, Maximum]))
            }
            false => reduce,
        };
        let value = if self.is_pooled(ty.lane())
            && self.has_explicit(reduce, ty)
            && self.choices.percent(25)
        {
            let start = self.operand(ty.lane());
            self.explicit(reduce, ty.lane(), &[start, vector], enabled)
        } else {
            let (Enabled { mut mask, length }, mut vector) = (enabled, vector);
            if self.has_explicit(ExplicitOp::Select, ty) && self.choices.percent(20) {
                let operands = [mask, vector, self.background(ty), length];
                vector =
                    self.emit(Op::Vector(VectorOp::Explicit(ExplicitOp::Select)), ty, &operands);
                mask = self.integer(predicate_of(ty), 1);
            }
            let operands = [mask, vector, self.background(ty), length];
            self.emit(Op::Vector(VectorOp::Explicit(ExplicitOp::Merge)), ty, &operands)
        };
        self.offer(value);
    }

    pub(super) fn explicit_expression(&mut self) {
        let (own, first) = (self.vector_type(), self.body.function.value_capacity());
        if !self.has_explicit(ExplicitOp::Merge, own) {
            return;
        }
        self.choices.pick(&STATEMENTS)(self);
        let Some(&result) = self.body.unseen.last() else { return };
        let ty = self.type_of(result);
        if !self.has_explicit(ExplicitOp::Merge, ty) || self.respelling(result, first, 0).is_none()
        {
            return;
        }
        self.body.unseen.pop();
        self.body.pool.retain(|&value| value != result);
        let enabled = self.enabled(ty);
        let vector = self.respell(result, first, 0, enabled);
        self.offer_enabled(vector, enabled);
    }

    /// What an instruction can become, if it is a value from `first` on that has just `uses` uses.
    fn respelling(&mut self, value: Value, first: usize, uses: usize) -> Option<ExplicitOp> {
        let (function, node) = (&self.body.function, &self.body.function[value]);
        let op = ExplicitOp::of_plain(node.op)?;
        let later = (value.index()..function.value_capacity()).map(Value::new);
        let users = later.filter(|&it| function.block_of(it).is_some());
        let operands = users.flat_map(|user| &function[user].operands);
        let types = [node.ty, function[node.operands[0]].ty];
        (value.index() >= first
            && function.block_of(value) == Some(self.body.block)
            && operands.filter(|&&operand| operand == value).count() == uses
            && types.iter().all(|&ty| ty.is_vector() && self.has_explicit(op, ty))
            && !node.flags.intersects(Flags::CONSTRAINED | Flags::LIBRARY)
            && !self.decisions.is_pending(self.body.id, value))
        .then_some(op)
    }

    /// Moves an instruction, and those that only it uses, to the end of the block in their new form.
    fn respell(&mut self, value: Value, first: usize, uses: usize, enabled: Enabled) -> Value {
        let is_known = self.body.pool.contains(&value) || self.body.unseen.contains(&value);
        let Some(op) = self.respelling(value, first, uses).filter(|_| !is_known) else {
            return value;
        };
        let Node { ty, operands, flags, .. } = self.body.function[value].clone();
        let mut operands =
            Vec::from_iter(operands.iter().map(|&it| self.respell(it, first, 1, enabled)));
        self.body.function.remove(value);
        self.emitted -= 1;
        if op.has_edge_operand() {
            operands.push(self.integer(Type::BOOL, 0));
        } else if matches!(op, ExplicitOp::Binary(op) if op.is_division())
            && self.choices.percent(50)
        {
            // A lane that is masked off may divide by zero.
            let zero = self.integer(ty, 0);
            operands[1] = self.select(enabled.mask, operands[1], zero);
        }
        let node = Self::explicit_node(op, ty, &operands, enabled);
        let flags = flags & node.op.float_flags(ty, &self.module.types);
        let respelt = self.push(node.with_flags(flags));
        self.set_samples(respelt, self.samples(value));
        respelt
    }

    /// The operations that are not lane by lane, on values.
    pub(super) fn explicit_movement(&mut self) {
        use ExplicitOp::{Reverse, Splat, Splice, TrailingZeros};
        let (first, op) =
            (self.vector_subject(), self.choices.pick(&[Reverse, Splat, Splice, TrailingZeros]));
        let ty = self.type_of(first);
        let needs_integers = matches!(op, Splat | TrailingZeros);
        if !self.has_explicit(op, ty) || (needs_integers && !ty.lane().is_int()) {
            return;
        }
        let enabled = self.enabled(ty);
        let vector = match op {
            TrailingZeros => {
                let operands = [self.counted_lanes(ty), self.integer(Type::BOOL, 0)];
                let result = self.choices.pick(&[Type::I32, Type::I64]);
                let count = self.explicit(op, result, &operands, enabled);
                return self.offer(count);
            }
            Splat => {
                let lane = self.operand(ty.lane());
                self.explicit(op, ty, &[lane], enabled)
            }
            Splice => {
                // The first vector must be long enough for the offset.
                let amount = self.choices.below(least_count(ty));
                let offset = self.choices.pick(&[amount, !amount]);
                let spare = self.bounded(Type::I32, self.lane_count(ty) - amount);
                let first_length = self.with_constant(BinaryOp::Add, spare, (amount + 1).into());
                let [second, offset] =
                    [self.partner(first), self.integer(Type::I32, offset.into())];
                let operands = [first, second, offset, enabled.mask, first_length, enabled.length];
                self.emit(Op::Vector(VectorOp::Explicit(op)), ty, &operands)
            }
            _ => self.explicit(op, ty, &[first], enabled),
        };
        self.offer_enabled(vector, enabled);
    }

    pub(super) fn explicit_access(&mut self) {
        use ExplicitOp::{Gather, Load, Scatter, Store, StridedLoad, StridedStore};
        let kinds = [Load, Store, StridedLoad, StridedStore, Gather, Scatter];
        let kinds = &kinds[..if self.has(Features::POINTER_VECTORS) { 6 } else { 4 }];
        let (subject, op) = (self.vector_subject(), self.choices.pick(kinds));
        let (ty, writes) = (self.type_of(subject), op.writes_memory());
        if !is_usual_lane(ty.lane())
            || !self.takes_type(integers_like(ty))
            || !self.has_explicit(op, ty)
        {
            return;
        }
        let enabled = self.enabled(ty);
        let mut operands = Vec::from_iter(writes.then(|| self.deterministic(subject)));
        match op {
            Load | Store => {
                operands.push(self.aligned_lanes(ty, self.lane_count(ty), writes).pointer)
            }
            Gather | Scatter => operands.push(self.addresses(ty, enabled.mask, writes)),
            _ => operands.extend(self.strided_lanes(ty, writes)),
        }
        let mut node =
            Self::explicit_node(op, if writes { Type::Void } else { ty }, &operands, enabled);
        node.annotations
            .extend([Annotation::aligned(Slot::Parameter(writes.into()), lane_size(ty))]);
        let result = self.push(node);
        if !writes {
            self.offer_enabled(result, enabled);
        }
    }

    /// The first address and the stride in bytes, which is up to two lanes in either direction.
    fn strided_lanes(&mut self, ty: Type, writable: bool) -> [Value; 2] {
        let (span, stride_type) =
            (2 * self.lane_count(ty), self.choices.pick(&[Type::I32, Type::I64]));
        let (mut pointer, mut size) =
            (self.aligned_lanes(ty, span, writable).pointer, u128::from(lane_size(ty)));
        if self.choices.percent(40) {
            let last = self.size_constant((span - 1).into());
            pointer = self.element_pointer(ty.lane(), &[pointer, last], Flags::INBOUNDS);
            size = size.wrapping_neg();
        }
        if self.choices.percent(50) {
            let lanes = self.choices.below(3);
            return [pointer, self.integer(stride_type, size.wrapping_mul(lanes.into()))];
        }
        let lanes = self.bounded(stride_type, 3);
        [pointer, self.with_constant(BinaryOp::Mul, lanes, size)]
    }
}
