//! Comparisons, which are fused with the branch, select or set that reads them.

use phizz_ir::{self as ir, BinaryOp, Node, Predicate, Sign, Value};
use smallvec::{SmallVec, smallvec};

use super::{Selector, class_of, input, result};
use crate::machine::op::{Condition, Op};
use crate::machine::{Class, Operand};
use crate::targets::BackEnd;
use crate::{Fault, Isa, Rule};

/// A condition and its inputs.
pub type Fused = (Condition, SmallVec<[Operand; 6]>);

impl<T: BackEnd> Selector<'_, '_, T> {
    pub(super) fn select_compare(&mut self, value: Value) {
        let (condition, mut operands) = self.comparison(&self.source[value]);
        operands.insert(0, result(self.destination(value)));
        self.pure(Op::Set(condition), &operands);
    }

    pub(super) fn select_select(&mut self, value: Value) {
        let node = &self.source[value];
        let destination = self.destination(value);
        let arms = [node.operands[1], node.operands[2]].map(|arm| self.register(arm));
        let arms = arms.map(|arm| self.in_class(arm, Class::General));
        let is_general = class_of(node.ty) == Class::General;
        let chosen = if is_general { destination } else { self.temporary(Class::General) };
        let (condition, mut operands) = self.condition(node.operands[0]);
        operands.insert(0, result(chosen));
        operands.extend(arms.map(|arm| self.first_input(arm)));
        self.fixed(Op::Select { condition, wide: self.is_wide(value) }, &operands);
        if chosen != destination {
            self.transfer(destination, chosen);
        }
    }

    /// The test that an `i1` is true.
    pub(super) fn condition(&mut self, value: Value) -> Fused {
        match self.local(value) {
            Some(node @ Node { op: ir::Op::Compare(_), .. }) => {
                self.count(Rule::FusedCompare);
                self.comparison(node)
            }
            _ => {
                let condition = Condition {
                    predicate: Predicate::Ne,
                    masked: true,
                    wide: false,
                    immediate: Some(1),
                };
                (condition, smallvec![input(self.register(value))])
            }
        }
    }

    fn comparison(&mut self, node: &Node) -> Fused {
        let ir::Op::Compare(mut predicate) = node.op else {
            unreachable!("only a comparison has a predicate")
        };
        let (mut left, mut right) = (node.operands[0], node.operands[1]);
        if self.unsigned(left).is_some() {
            (left, right, predicate) = (right, left, predicate.swapped());
        }
        let wide = self.is_wide(left);
        let is_equality = matches!(predicate, Predicate::Eq | Predicate::Ne);
        if is_equality
            && self.unsigned(right) == Some(0)
            && let Some(fused) = self.bit_test(predicate, left)
        {
            self.count(Rule::BitTest);
            return fused;
        }

        // Either extension serves for equality, so take one that is there already.
        let prefers_signs = is_equality
            && !self.facts.is_extended(left, self.bits(left), Sign::Unsigned, wide)
            && self.facts.is_extended(left, self.bits(left), Sign::Signed, wide);
        let sign =
            if predicate.is_signed() || prefers_signs { Sign::Signed } else { Sign::Unsigned };
        let is_unextended = self.is_planted(Fault::IselCompareImmUnextended)
            && self.context.options.target == Isa::AArch64;
        let immediate = self
            .extended_constant(right, if is_unextended { Sign::Unsigned } else { sign }, wide)
            .filter(|&bits| T::is_legal_comparand(bits, false, wide));
        let mut operands: SmallVec<_> = smallvec![input(self.extended(left, sign, wide))];
        match immediate {
            Some(_) => self.count(Rule::CompareImmediate),
            None => operands.push(input(self.extended(right, sign, wide))),
        }
        (Condition { predicate, masked: false, wide, immediate }, operands)
    }

    /// The comparison of an `and` with zero, without computing the `and`.
    fn bit_test(&mut self, predicate: Predicate, value: Value) -> Option<Fused> {
        let (tested, mask) = self.fold_binary(value, BinaryOp::And)?;
        let wide = self.is_wide(value);
        let immediate = self
            .extended_constant(mask, Sign::Unsigned, wide)
            .filter(|&bits| T::is_legal_comparand(bits, true, wide));
        let mut operands: SmallVec<_> = smallvec![input(self.register(tested))];
        if immediate.is_none() {
            operands.push(input(self.extended(mask, Sign::Unsigned, wide)));
        }
        Some((Condition { predicate, masked: true, wide, immediate }, operands))
    }
}
