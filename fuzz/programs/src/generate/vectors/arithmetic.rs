//! Arithmetic on vectors: SVE's predicated operations, and LLVM's own.

use phizz_ir::vector::{FloatOp, FloatPredicate, Inactive, LaneForm, LaneOp, VectorOp};
use phizz_ir::{BinaryOp, Op, Predicate, Type, UnaryOp, Value};
use smallvec::{SmallVec, smallvec};
use strum::VariantArray;

use super::{governor_of, integers_like};
use crate::generate::body::Generator;

/// Whether its results soon collapse to a few values.
fn is_dull(op: LaneOp) -> bool {
    use LaneOp::*;
    matches!(op, Cnot | Cls | Clz | Cnt | Sdiv | Sdivr | Udiv | Udivr | And | Bic | Orr)
}

impl Generator<'_> {
    /// An operation that gives `ty`, with each form about as likely as its share of the operations.
    fn lane_operation(&mut self, ty: Type) -> LaneOp {
        let lane = ty.lane();
        loop {
            let op = match self.choices.below(10) {
                0..3 => self.choices.pick(&self.vector_mix().favourites),
                3 => self.choices.pick(&LaneOp::VARIANTS[LaneOp::Mla as usize..]),
                _ => self.choices.pick(LaneOp::VARIANTS),
            };
            if op.gives_floats() == lane.is_float() && op.has_width(lane.bits()) {
                return op;
            }
        }
    }

    pub(super) fn predicated_operation(&mut self) {
        let (ty, mix) = (self.vector_type(), self.vector_mix());
        let op = self.lane_operation(ty);
        let is_everywhere = self.choices.percent(12);
        let governor = match is_everywhere {
            true => self.all_lanes(governor_of(ty)),
            false => self.vector_of(governor_of(ty)),
        };
        let mut operands = self.lane_operands(op, ty);
        let (zero, zeroing) = (self.integer(ty, 0), self.choices.percent(mix.zeroing));
        let undefined = !zeroing && self.choices.percent(mix.undefined);
        let (mut inactive, mut is_partial) = (Inactive::Merged, false);
        if op.form() == LaneForm::Unary {
            let kept = match (zeroing, undefined) {
                (true, _) => zero,
                (_, true) => {
                    self.body.function.constant(self.choices.pick(&[Op::Undef, Op::Poison]), ty)
                }
                _ if op.converts() => self.vector_of(ty),
                _ => self.next_operand(&operands),
            };
            operands.insert_many(0, [kept, governor]);
            is_partial = undefined;
        } else {
            if zeroing && self.choices.percent(75) {
                operands[0] = self.choose(governor, operands[0], zero);
            } else if (undefined || zeroing) && op.may_leave_undefined() {
                (inactive, is_partial) = (Inactive::Undefined, true);
            }
            operands.insert(0, governor);
        }
        let mut value = self.vector(VectorOp::Lanes(op, inactive), ty, &operands);
        if (is_partial && !is_everywhere) || self.choices.percent(4) {
            let other = if zeroing || self.choices.percent(15) { zero } else { self.vector_of(ty) };
            value = self.choose(governor, value, other);
        }
        match (is_dull(op) || zeroing) && self.choices.percent(60) {
            true => self.observe_vector(value),
            false => self.offer_vector(value),
        }
    }

    /// The operands that are neither the governor nor there only for their inactive lanes.
    fn lane_operands(&mut self, op: LaneOp, ty: Type) -> SmallVec<[Value; 4]> {
        use LaneOp::*;
        let width = ty.lane().bits();
        let source = match op {
            Scvtf | Ucvtf => integers_like(ty),
            Fcvtzs | Fcvtzu => if width == 32 { Type::Float } else { Type::Double }.packed(),
            _ => ty,
        };
        let mut operands: SmallVec<[Value; 4]> = smallvec![self.vector_of(source)];
        let second = match op.form() {
            LaneForm::Unary if op == Fsqrt && self.choices.percent(85) => {
                return smallvec![self.vector(VectorOp::Float(FloatOp::FAbs), ty, &operands)];
            }
            LaneForm::Unary => return operands,
            LaneForm::Immediate => {
                let amount = self.choices.between(1, width);
                self.integer(Type::I32, amount.into())
            }
            LaneForm::Wide if self.choices.percent(self.vector_mix().repeats) => {
                operands[0] = self.lanewise_constant(BinaryOp::And, operands[0], 7);
                self.reinterpret(operands[0], Type::I64.packed())
            }
            LaneForm::Wide => self.amounts(Type::I64.packed(), 2 * width),
            _ if matches!(op, Lsl | Lsr | Asr) && self.choices.percent(80) => {
                let bound = width << self.choices.below(2);
                self.amounts(ty, bound)
            }
            _ if self.choices.percent(self.swarm.constants / 2) => self.splat_constant(ty),
            _ if matches!(op, Sdiv | Udiv) && self.choices.percent(60) => self.amounts(ty, 64),
            _ => self.next_operand(&operands),
        };
        operands.push(second);
        if op.form() == LaneForm::Ternary {
            operands.push(self.next_operand(&operands));
        }
        if matches!(op, Fmaxnm | Fminnm) {
            operands.iter_mut().for_each(|operand| *operand = self.exact(*operand));
        }
        operands
    }

    /// Lanes that are below `bound`, a power of two.
    fn amounts(&mut self, ty: Type, bound: u32) -> Value {
        if self.choices.percent(40) {
            let amount = self.choices.below(bound);
            return self.integer(ty, amount.into());
        }
        let source = self.truncated(ty);
        self.lanewise_constant(BinaryOp::And, source, (bound - 1).into())
    }

    pub(super) fn lanewise_operation(&mut self) {
        let ty = self.vector_type();
        let first = self.vector_of(ty);
        let value = match ty.lane().is_float() {
            true => self.float_operation(first),
            false => self.integer_operation(first),
        };
        self.offer_vector(value);
    }

    /// One of LLVM's own operations, with operands on which it is defined.
    pub(super) fn integer_operation(&mut self, left: Value) -> Value {
        use BinaryOp::*;
        let (ty, width) = (self.type_of(left), self.type_of(left).lane().bits());
        if self.choices.percent(15) {
            let op = self.choices.pick(UnaryOp::VARIANTS);
            let op = if op == UnaryOp::Bswap && width == 8 { UnaryOp::BitReverse } else { op };
            return self.lanewise(Op::Unary(op), ty, &[left]);
        }
        let op = match self.operation() {
            SShlSat | UShlSat => Add,
            op if op.is_division() && width < 32 => Mul,
            op => op,
        };
        let right = match op {
            Shl | LShr | AShr => self.amounts(ty, width),
            UDiv | SDiv | URem | SRem => {
                // Neither 0 nor -1.
                let bound = self.choices.pick(&[16, 1 << 12]);
                let small = self.amounts(ty, bound);
                let offset = if self.choices.percent(70) { 1 } else { u128::MAX << 13 };
                self.lanewise_constant(Add, small, offset)
            }
            _ if self.choices.percent(self.swarm.constants) => self.splat_constant(ty),
            _ if self.choices.percent(10) => {
                let lane = self.operand(ty.lane());
                if ty.is_packed() { self.splat(ty, lane) } else { self.splat_constant(ty) }
            }
            _ => self.truncated(ty),
        };
        let is_reversed = !op.is_shift() && !op.is_division() && self.choices.percent(15);
        let [left, right] = if is_reversed { [right, left] } else { [left, right] };
        self.lanewise_binary(op, left, right)
    }

    fn float_operation(&mut self, first: Value) -> Value {
        use FloatOp::*;
        let ty = self.type_of(first);
        let op = self.choices.pick(&[
            FAdd, FAdd, FSub, FSub, FMul, FMul, FDiv, Fma, Fma, FNeg, Sqrt, UIToFP, FPToSI,
        ]);
        let operands: SmallVec<[Value; 3]> = match op {
            FNeg => smallvec![first],
            Sqrt => smallvec![self.vector(VectorOp::Float(FAbs), ty, &[first])],
            UIToFP => smallvec![self.vector_of(integers_like(ty))],
            FPToSI => return self.truncate_floats(first),
            Fma => {
                let second = self.next_operand(&[first]);
                smallvec![first, second, self.next_operand(&[first, second])]
            }
            _ if self.choices.percent(self.swarm.constants) => {
                smallvec![first, self.splat_constant(ty)]
            }
            _ => smallvec![first, self.next_operand(&[first])],
        };
        self.vector(VectorOp::Float(op), ty, &operands)
    }

    /// Converts to integers, and replaces the lanes that may be out of range.
    fn truncate_floats(&mut self, floats: Value) -> Value {
        let (ty, integers) = (self.type_of(floats), integers_like(self.type_of(floats)));
        let size = self.vector(VectorOp::Float(FloatOp::FAbs), ty, &[floats]);
        let limit = self.float_constant(ty, 1e9);
        let fits = self.vector(
            VectorOp::FloatCompare(FloatPredicate::Olt),
            governor_of(ty),
            &[size, limit],
        );
        let (op, source) = self.choices.pick(&[(FloatOp::FPToSI, floats), (FloatOp::FPToUI, size)]);
        let source = self.exact(source);
        let (converted, other) =
            (self.vector(VectorOp::Float(op), integers, &[source]), self.vector_of(integers));
        self.lanewise(Op::Select, integers, &[fits, converted, other])
    }

    /// A shift whose poison lanes are then selected away.
    pub(super) fn poison_lanes(&mut self) {
        let ty = integers_like(self.vector_type());
        let (width, value) = (ty.lane().bits(), self.vector_of(ty));
        let (amounts, limit) = (self.amounts(ty, 2 * width), self.integer(ty, width.into()));
        let op = self.choices.pick(&[BinaryOp::Shl, BinaryOp::LShr, BinaryOp::AShr]);
        let shifted = self.lanewise_binary(op, value, amounts);
        let valid = self.lanewise(Op::Compare(Predicate::Ult), governor_of(ty), &[amounts, limit]);
        let other = self.vector_of(ty);
        let masked = self.lanewise(Op::Select, ty, &[valid, shifted, other]);
        self.offer_vector(masked);
    }

    /// A select of lanes or of whole vectors, or a freeze.
    pub(super) fn blend(&mut self) {
        let Some(ty) = self.carried_vector_type(100) else { return };
        let first = self.vector_of(ty);
        let is_constant = !ty.is_predicate() && self.choices.percent(20);
        let second =
            if is_constant { self.splat_constant(ty) } else { self.next_operand(&[first]) };
        let value = match self.choices.below(8) {
            0 => self.lanewise(Op::Freeze, ty, &[first]),
            kind => {
                let condition =
                    if kind < 3 { self.condition() } else { self.vector_of(governor_of(ty)) };
                self.lanewise(Op::Select, ty, &[condition, first, second])
            }
        };
        self.offer_vector(value);
    }

    /// Many values that stay live until their scope ends.
    pub(super) fn vector_burst(&mut self) {
        let (ty, predicates) = (self.vector_type(), self.choices.percent(50));
        for _ in 0..self.choices.between(6, 34).min(self.room() / 3) {
            let value = match (predicates, ty.lane().is_float()) {
                (true, _) => self.fresh_predicate(governor_of(ty)),
                (false, is_float) => {
                    let first = self.vector_of(ty);
                    if is_float {
                        self.float_operation(first)
                    } else {
                        self.integer_operation(first)
                    }
                }
            };
            self.observe_vector(value);
        }
    }
}
