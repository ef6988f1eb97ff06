//! SVE's predicated arithmetic, which merges, zeroes or leaves undefined its inactive lanes.

use phizz_ir::float::FloatOp;
use phizz_ir::vector::{Inactive, LaneForm, LaneOp, VectorOp};
use phizz_ir::{BinaryOp, Op, Type, Value};
use smallvec::{SmallVec, smallvec};
use strum::VariantArray;

use super::SveMix;
use crate::generate::body::Generator;
use crate::generate::vectors::{integers_like, predicate_of};

/// Whether its results soon collapse to a few values.
fn is_dull(op: LaneOp) -> bool {
    use LaneOp::*;
    matches!(op, Cnot | Cls | Clz | Cnt | Sdiv | Sdivr | Udiv | Udivr | And | Bic | Orr)
}

impl Generator<'_> {
    fn sve_mix(&self) -> SveMix {
        self.vector_mix().sve.expect("only a program with SVE has its statements")
    }

    /// One more operand for an instruction that has `earlier` ones, which it may repeat.
    pub(super) fn next_operand(&mut self, earlier: &[Value]) -> Value {
        let repeated = self.choices.pick(earlier);
        if self.choices.percent(self.sve_mix().repeats) {
            return repeated;
        }
        let other = self.vector_of(self.type_of(repeated));
        if earlier.contains(&other) { self.vector_of(self.type_of(repeated)) } else { other }
    }

    /// A `select`, or SVE's own, which then shows its operands.
    fn choose(&mut self, governing: Value, active: Value, inactive: Value) -> Value {
        let op = if self.choices.percent(15) { Op::Vector(VectorOp::Choose) } else { Op::Select };
        [governing, active, inactive].into_iter().for_each(|operand| self.mark_seen(operand));
        self.emit(op, self.type_of(active), &[governing, active, inactive])
    }

    /// An operation that gives `ty`, with each form about as likely as its share of the operations.
    fn lane_operation(&mut self, ty: Type) -> LaneOp {
        let lane = ty.lane();
        loop {
            let op = match self.choices.below(10) {
                0..3 => self.choices.pick(&self.sve_mix().favourites),
                3 => self.choices.pick(&LaneOp::VARIANTS[LaneOp::Mla as usize..]),
                _ => self.choices.pick(LaneOp::VARIANTS),
            };
            if op.gives_floats() == lane.is_float() && op.has_width(lane.bits()) {
                return op;
            }
        }
    }

    pub(super) fn predicated_operation(&mut self) {
        let (ty, mix) = (self.vector_type(), self.sve_mix());
        let op = self.lane_operation(ty);
        let is_everywhere = self.choices.percent(12);
        let governing = match is_everywhere {
            true => self.all_lanes(predicate_of(ty)),
            false => self.vector_of(predicate_of(ty)),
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
            operands.insert_many(0, [kept, governing]);
            is_partial = undefined;
        } else {
            if zeroing && self.choices.percent(75) {
                operands[0] = self.choose(governing, operands[0], zero);
            } else if (undefined || zeroing) && op.may_leave_undefined() {
                (inactive, is_partial) = (Inactive::Undefined, true);
            }
            operands.insert(0, governing);
        }
        let mut value = self.vector(VectorOp::Lanes(op, inactive), ty, &operands);
        if (is_partial && !is_everywhere) || self.choices.percent(4) {
            let other = if zeroing || self.choices.percent(15) { zero } else { self.vector_of(ty) };
            value = self.choose(governing, value, other);
        }
        match (is_dull(op) || zeroing) && self.choices.percent(60) {
            true => self.body.unseen.push(value),
            false => self.offer(value),
        }
    }

    /// The operands that are neither the governing predicate nor there only for their inactive lanes.
    fn lane_operands(&mut self, op: LaneOp, ty: Type) -> SmallVec<[Value; 4]> {
        use LaneOp::*;
        let width = ty.lane().bits();
        let source = match op {
            Scvtf | Ucvtf => integers_like(ty),
            Fcvtzs | Fcvtzu => if width == 32 { Type::FLOAT } else { Type::DOUBLE }.packed(),
            _ => ty,
        };
        let mut operands: SmallVec<[Value; 4]> = smallvec![self.vector_of(source)];
        let second = match op.form() {
            LaneForm::Unary if op == Fsqrt && self.choices.percent(85) => {
                return smallvec![self.on_floats(FloatOp::FAbs, &operands)];
            }
            LaneForm::Unary => return operands,
            LaneForm::Immediate => {
                let amount = self.choices.between(1, width);
                self.integer(Type::I32, amount.into())
            }
            LaneForm::Wide if self.choices.percent(self.sve_mix().repeats) => {
                operands[0] = self.with_constant(BinaryOp::And, operands[0], 7);
                self.reinterpret(operands[0], Type::I64.packed())
            }
            LaneForm::Wide => self.amounts(Type::I64.packed(), 2 * width),
            _ if matches!(op, Lsl | Lsr | Asr) && self.choices.percent(80) => {
                let bound = width << self.choices.below(2);
                self.amounts(ty, bound)
            }
            _ if self.choices.percent(self.swarm.constants / 2) => self.constant(ty),
            _ if self.choices.percent(4) => {
                let lane = self.value_of(ty.lane());
                self.vector(VectorOp::Duplicate, ty, &[lane])
            }
            _ if matches!(op, Sdiv | Udiv) && self.choices.percent(60) => self.amounts(ty, 64),
            _ => self.next_operand(&operands),
        };
        operands.push(second);
        if op.form() == LaneForm::Ternary {
            operands.push(self.next_operand(&operands));
        }
        if matches!(op, Fmaxnm | Fminnm) {
            operands.iter_mut().for_each(|operand| *operand = self.deterministic(*operand));
        }
        operands
    }

    /// Lanes that are below `bound`.
    fn amounts(&mut self, ty: Type, bound: u32) -> Value {
        match self.choices.below(bound) {
            amount if self.choices.percent(40) => self.integer(ty, amount.into()),
            _ => self.bounded(ty, bound),
        }
    }
}
