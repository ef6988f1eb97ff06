//! SVE's intrinsics, for the programs of a target that has them.
//!
//! They add statements, sources of vectors, and other spellings of portable operations. Data that
//! they take always has one of the program's own types, which fill a register.

mod predicated;

use phizz_ir::float::FloatPredicate;
use phizz_ir::vector::{
    ALL_LANES, Comparison, LaneOp, Logic, MOST_VECTOR_BITS, Probe, Reduction, VectorOp,
};
use phizz_ir::{BinaryOp, Predicate, Type, Value};
use strum::VariantArray;

use super::predicate_of;
use crate::generate::body::Generator;
use crate::generate::choices::Choices;
use crate::generate::swarm::{ALWAYS, Statement, StatementTable, draw_statements};

const STATEMENTS: StatementTable = &[
    (70, ALWAYS, |g| g.predicated_operation()),
    (12, ALWAYS, |g| g.sve_predicate_logic()),
    (5, ALWAYS, |g| g.window()),
    (8, ALWAYS, |g| g.sve_reduction()),
];

/// One program's own mix of SVE's features.
#[derive(Clone, Copy)]
pub struct SveMix {
    /// Drawn more often than the other operations.
    favourites: [LaneOp; 4],
    // Chances in a hundred.
    repeats: u32,
    zeroing: u32,
    undefined: u32,
}

impl SveMix {
    pub fn new(choices: &mut Choices, statements: &mut Vec<Statement>) -> SveMix {
        statements.extend([STATEMENTS[0].2; 130]);
        statements.extend(draw_statements(choices, ALWAYS, &[STATEMENTS]));
        SveMix {
            favourites: [(); 4].map(|()| choices.pick(LaneOp::VARIANTS)),
            repeats: choices.pick(&[5, 15, 35]),
            zeroing: choices.pick(&[5, 30, 60]),
            undefined: choices.pick(&[0, 30, 60]),
        }
    }
}

impl Generator<'_> {
    /// Now and then, the intrinsic that means the same as a portable operation.
    pub(super) fn sve_equivalent(
        &mut self,
        op: VectorOp,
        ty: Type,
        operands: &[Value],
    ) -> Option<Value> {
        self.vector_mix().sve.filter(|_| self.choices.noise().is_multiple_of(2))?;
        let (op, operands): (_, &[Value]) = match (op, operands) {
            (VectorOp::ActiveLaneMask, _) => (VectorOp::While(Predicate::Ult), operands),
            (VectorOp::MaskedLoad, &[pointer, _, governing, inactive])
                if ty.is_packed() && self.constant_bits(inactive) == Some(0) =>
            {
                (VectorOp::Load, &[governing, pointer])
            }
            (VectorOp::MaskedStore, &[data, pointer, _, governing])
                if self.type_of(data).is_packed() =>
            {
                (VectorOp::Store, &[data, governing, pointer])
            }
            (VectorOp::Reduce(Reduction::Orv), &[predicate]) if ty == Type::BOOL => {
                (VectorOp::Probe(Probe::Any), &[self.all_lanes(self.type_of(predicate)), predicate])
            }
            _ => return None,
        };
        Some(self.vector(op, ty, operands))
    }

    /// Now and then, a new predicate or vector of integers.
    pub(super) fn sve_source(&mut self, ty: Type) -> Option<Value> {
        self.vector_mix().sve?;
        let kind = self.choices.below(16);
        let (op, operands): (_, &[Value]) = match kind {
            ..8 if ty.is_packed() => {
                // A large odd step reaches every bit, also where the scalars are small.
                let (start, wild) = (self.operand(ty.lane()), self.choices.word() | 1);
                let step = if kind < 2 {
                    self.partner(start)
                } else {
                    self.integer(ty.lane(), wild.into())
                };
                (VectorOp::Index, &[start, step])
            }
            _ if !ty.is_predicate() => return None,
            0 => (VectorOp::Pattern, &[self.pattern()]),
            1 | 2 => return Some(self.while_predicate(ty)),
            3..7 => return self.governed_comparison(ty),
            _ => return None,
        };
        Some(self.vector(op, ty, operands))
    }

    fn pattern(&mut self) -> Value {
        let pattern = match self.choices.below(17) {
            pattern @ ..14 => pattern,
            last => last + 15,
        };
        self.integer(Type::I32, pattern.into())
    }

    fn all_lanes(&mut self, ty: Type) -> Value {
        if self.choices.percent(30) {
            return self.integer(ty, 1);
        }
        let all = self.integer(Type::I32, ALL_LANES);
        self.vector(VectorOp::Pattern, ty, &[all])
    }

    /// Its bounds are usually close together.
    fn while_predicate(&mut self, ty: Type) -> Value {
        use Predicate::*;
        let scalar = self.choices.pick(&[Type::I32, Type::I64]);
        let (test, mut end) = (self.choices.pick(&[Ult, Ule, Slt, Sle]), self.operand(scalar));
        let start =
            if self.choices.percent(50) { self.integer(scalar, 0) } else { self.operand(scalar) };
        if self.choices.percent(90) {
            end = self.confine(end, 2 * self.lane_count(ty));
            if self.constant_bits(start).is_none() {
                end = self.binary(BinaryOp::Add, start, end);
            }
        }
        self.vector(VectorOp::While(test), ty, &[start, end])
    }

    fn governed_comparison(&mut self, ty: Type) -> Option<Value> {
        let governing = self.find(|other| other == ty)?;
        let is_short = |lane: Type| lane.is_float() && lane.bits() < 32;
        let left =
            self.find(|it| it.is_packed() && predicate_of(it) == ty && !is_short(it.lane()))?;
        let comparison = if self.type_of(left).lane().is_float() {
            use FloatPredicate::*;
            Comparison::Float(self.choices.pick(&[Oeq, Une, Oge, Oge, Ogt, Ogt, Uno]))
        } else {
            use Predicate::*;
            Comparison::Integer(self.choices.pick(&[Eq, Ne, Sge, Sgt, Uge, Ugt]))
        };
        let operands = [governing, left, self.partner(left)];
        Some(self.vector(VectorOp::Compare(comparison), ty, &operands))
    }

    /// Combines two predicates, or regroups the bits of one.
    fn sve_predicate_logic(&mut self) {
        let (ty, bytes) = (predicate_of(self.vector_type()), Type::BOOL.packed());
        let first = self.vector_of(ty);
        let value = match self.choices.below(8) {
            0 | 1 => {
                let bits = self.vector(VectorOp::ToBytes, bytes, &[first]);
                let other = predicate_of(self.vector_type());
                let to =
                    self.choices.pick(&[other, other, bytes, predicate_of(Type::I64.packed())]);
                self.vector(VectorOp::FromBytes, to, &[bits])
            }
            kind => {
                let governing = if kind < 5 { self.all_lanes(ty) } else { self.vector_of(ty) };
                let (op, second) =
                    (self.choices.pick(Logic::VARIANTS), self.next_operand(&[first]));
                self.vector(VectorOp::Logic(op), ty, &[governing, first, second])
            }
        };
        self.offer(value);
    }

    fn window(&mut self) {
        let ty = self.vector_type();
        let first = self.vector_of(ty);
        let second = if self.choices.percent(50) { first } else { self.vector_of(ty) };
        let bound = self.choices.pick(&[self.lane_count(ty), MOST_VECTOR_BITS / ty.lane().bits()]);
        let start = self.choices.below(bound);
        let start = self.integer(Type::I32, start.into());
        let value = self.vector(VectorOp::Window, ty, &[first, second, start]);
        self.offer(value);
    }

    /// Makes a scalar from the active lanes of a vector or a predicate, or from their number.
    fn sve_reduction(&mut self) {
        let ty = self.vector_type();
        let (lane, governing) = (ty.lane(), self.vector_of(predicate_of(ty)));
        let (op, result, operands): (_, _, &[Value]) = match self.choices.below(9) {
            0 => (VectorOp::Count(lane.bits() as u8), Type::I64, &[self.pattern()]),
            1 | 2 => {
                let probe = self.choices.pick(Probe::VARIANTS);
                let result = if probe == Probe::Count { Type::I64 } else { Type::BOOL };
                (VectorOp::Probe(probe), result, &[governing, self.vector_of(predicate_of(ty))])
            }
            3 | 4 => {
                let (vector, after) = (self.vector_of(ty), self.choices.percent(50));
                (VectorOp::Last { after }, lane, &[governing, self.deterministic(vector)])
            }
            _ if lane.is_float() => return self.float_reduction(ty, governing),
            _ => {
                let op = self.choices.pick(&Reduction::VARIANTS[..Reduction::Faddv as usize]);
                let is_sum = matches!(op, Reduction::Uaddv | Reduction::Saddv);
                let result = if is_sum { Type::I64 } else { lane };
                (VectorOp::ReduceActive(op), result, &[governing, self.vector_of(ty)])
            }
        };
        let value = self.vector(op, result, operands);
        self.adopt(value);
    }

    /// The result may be a nondeterministic NaN, so it goes back into a vector.
    fn float_reduction(&mut self, ty: Type, governing: Value) {
        let vector = self.vector_of(ty);
        let (op, operands): (_, &[Value]) = if self.choices.percent(30) {
            let start = self.float_constant(ty.lane());
            (VectorOp::OrderedSum, &[governing, start, vector])
        } else {
            let op = self.choices.pick(&Reduction::VARIANTS[Reduction::Faddv as usize..]);
            (VectorOp::ReduceActive(op), &[governing, vector])
        };
        let total = self.vector(op, ty.lane(), operands);
        let splat = self.vector(VectorOp::Duplicate, ty, &[total]);
        self.body.unseen.push(splat);
    }
}
