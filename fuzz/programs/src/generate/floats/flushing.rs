//! Guards for a target whose vectors of `float` take subnormals for zero, as Arm's NEON does.
//!
//! No operation there may meet a subnormal or give one. So an operand is replaced where it is tiny,
//! and a divisor where it is huge. The tests are on integers, since one on floats would be flushed too.

use phizz_ir::float::{Deviations, FloatOp, Format};
use phizz_ir::vector::VectorOp;
use phizz_ir::{BinaryOp, CastOp, Node, Op, Predicate, Type, Value, mask};

use crate::generate::body::Generator;
use crate::generate::vectors::{integers_like, predicate_of};

/// Between this and its inverse, the last bit of a product is still normal.
const TINY: f64 = 1.0 / (1u64 << 36) as f64;

impl Generator<'_> {
    /// `is_extreme` says that it meets a `minimum` or a `maximum`.
    fn is_flushed(&self, value: Value, is_extreme: bool) -> bool {
        let (ty, layout) = (self.type_of(value), self.module.types.layout());
        layout.deviations().contains(Deviations::FLUSHES_VECTORS)
            && (ty.is_vector() || is_extreme)
            && ty.lane() == Type::FLOAT
    }

    /// Guards the operands of an instruction that is about to be added, if it would flush them.
    pub fn guard_against_flushing(&mut self, node: &mut Node) {
        let computes = match node.op {
            Op::Float(op) => !op.keeps_payload(),
            op => matches!(op, Op::FloatCompare(_) | Op::Vector(VectorOp::ReduceFloats(_))),
        };
        let is_extreme = matches!(node.op, Op::Float(FloatOp::Minimum | FloatOp::Maximum));
        if !computes || !node.operands.iter().any(|&operand| self.is_flushed(operand, is_extreme)) {
            return;
        }
        for (index, operand) in node.operands.iter_mut().enumerate() {
            if self.type_of(*operand).lane() == Type::FLOAT {
                *operand =
                    self.moderate(*operand, (node.op, index) == (Op::Float(FloatOp::FDiv), 1));
            }
        }
    }

    /// What a guard's own test may take for the value.
    pub(super) fn testable(&mut self, value: Value) -> Value {
        if self.is_flushed(value, false) { self.moderate(value, false) } else { value }
    }

    fn moderate(&mut self, value: Value, is_divisor: bool) -> Value {
        let (ty, emitted) = (integers_like(self.type_of(value)), self.emitted);
        let [tiny, huge, one] = [TINY, 1.0 / TINY, 1.0].map(|it| Format::Single.nearest(it));
        let with = |this: &mut Self, op, result, left, bits| {
            let right = this.integer(ty, bits);
            this.tentative(op, result, &[left, right])
        };
        let bits = self.tentative(Op::Cast(CastOp::Bitcast), ty, &[value]);
        let size = with(self, Op::Binary(BinaryOp::And), ty, bits, mask(31));
        let (join, test, bound) = match is_divisor {
            true => (BinaryOp::Or, Predicate::Ugt, huge),
            false => (BinaryOp::And, Predicate::Ne, 0),
        };
        let tests = [(Predicate::Ult, tiny), (test, bound)]
            .map(|(test, bound)| with(self, Op::Compare(test), predicate_of(ty), size, bound));
        let is_bad = self.tentative(Op::Binary(join), predicate_of(ty), &tests);
        let (guarded, stake) = self.replace(value, bits, is_bad, one);
        self.probe(is_bad, stake);
        // Most of these go again.
        self.emitted = emitted + 1;
        guarded
    }
}
