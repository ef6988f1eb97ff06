//! Selects comparisons and the operations on predicates.

use phizz_ir::float::FloatPredicate;
use phizz_ir::vector::{Comparison, Logic, Probe, VectorOp};
use phizz_ir::{Predicate, Type, Value};

use super::select::{container, element};
use super::{Size, SveOp};
use crate::machine::Register;
use crate::machine::op::Constant;
use crate::select::Selector;
use crate::targets::aarch64::AArch64;

impl Selector<'_, '_, AArch64> {
    pub(super) fn predicate_operation(
        &mut self,
        to: Register,
        ty: Type,
        op: VectorOp,
        operands: &[Value],
    ) {
        let size = container(ty);
        match (op, operands) {
            (VectorOp::Compare(comparison), &[governor, left, right]) => {
                let governor = self.register(governor);
                match comparison {
                    Comparison::Integer(test) => {
                        self.compare_lanes(to, test, governor, left, right)
                    }
                    Comparison::Float(test) => self.compare_floats(to, test, governor, left, right),
                }
            }
            (VectorOp::Logic(op), _) => self.direct(to, SveOp::Logic(Some(op)), size, operands),
            (VectorOp::Pattern, &[pattern]) => {
                self.give(to, SveOp::Pattern(self.immediate(pattern) as u8), size, &[]);
            }
            (VectorOp::While(predicate), &[start, _]) => {
                self.direct(
                    to,
                    SveOp::While { predicate, wide: self.is_wide(start) },
                    size,
                    operands,
                );
            }
            (VectorOp::Probe(probe), &[governor, tested]) => {
                let (size, mut exact) =
                    (container(self.source[tested].ty), self.register(governor));
                if probe != Probe::Count && size != Size::B {
                    exact = self.new_predicate();
                    self.clear_junk(exact, governor);
                }
                let inputs = [exact, self.register(tested)];
                self.give(to, SveOp::Probe(probe), size, &inputs);
            }
            (VectorOp::ToBytes, &[predicate]) => self.clear_junk(to, predicate),
            _ => unreachable!("{op:?} needs no instruction"),
        }
    }

    fn clear_junk(&mut self, to: Register, predicate: Value) {
        let (lanes, source) =
            (self.exact_lanes(container(self.source[predicate].ty)), self.register(predicate));
        self.give(to, SveOp::Logic(Some(Logic::And)), Size::B, &[lanes, source, source]);
    }

    pub(super) fn compare_lanes(
        &mut self,
        to: Register,
        test: Predicate,
        governor: Register,
        left: Value,
        right: Value,
    ) {
        let (size, left) = (element(self.source[left].ty), self.register(left));
        let is_unsigned = !test.is_signed() && !matches!(test, Predicate::Eq | Predicate::Ne);
        let immediate = self.splat_bits(right).and_then(|bits| match is_unsigned {
            true => i8::try_from(bits).ok(),
            false => {
                i8::try_from(size.signed(bits)).ok().filter(|number| (-16..16).contains(number))
            }
        });
        let right = immediate.is_none().then(|| self.register(right));
        let inputs: smallvec::SmallVec<[_; 3]> =
            [governor, left].into_iter().chain(right).collect();
        self.give(to, SveOp::Compare(test, immediate), size, &inputs);
    }

    pub(super) fn compare_floats(
        &mut self,
        to: Register,
        test: FloatPredicate,
        governor: Register,
        left: Value,
        right: Value,
    ) {
        use FloatPredicate::*;
        let mut part = |test| {
            let part = self.new_predicate();
            self.compare_floats(part, test, governor, left, right);
            part
        };
        let (op, [first, second]) = match test {
            False | True => {
                let constant = self.constant(Constant::Lanes(test == True));
                return self.copy(to, constant);
            }
            Oeq | Une | Oge | Ogt | Uno => {
                let inputs = [governor, self.register(left), self.register(right)];
                return self.give(
                    to,
                    SveOp::CompareFloats(test),
                    element(self.source[left].ty),
                    &inputs,
                );
            }
            Ole => return self.compare_floats(to, Oge, governor, right, left),
            Olt => return self.compare_floats(to, Ogt, governor, right, left),
            One => (Logic::Orr, [part(Ogt), part(Olt)]),
            Ueq => (Logic::Nor, [part(Ogt), part(Olt)]),
            Ord => (Logic::Nor, [part(Uno); 2]),
            Ugt => (Logic::Nor, [part(Ole); 2]),
            Uge => (Logic::Nor, [part(Olt); 2]),
            Ult => (Logic::Nor, [part(Oge); 2]),
            Ule => (Logic::Nor, [part(Ogt); 2]),
        };
        self.give(to, SveOp::Logic(Some(op)), Size::B, &[governor, first, second]);
    }
}
