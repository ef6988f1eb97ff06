//! LLVM's own reductions, on lanes of any type, as repeated scalar operations.

use super::instruction::Instruction;
use super::reduce;
use crate::float::{Calculation, FloatOp};
use crate::reference::Cause;
use crate::reference::datum::{Datum, State};
use crate::reference::decode::Action;
use crate::reference::float::{flushed_format, meets_subnormals};
use crate::vector::Reduction;
use crate::{BinaryOp, Flags, Op};

impl Instruction<'_, '_> {
    pub(super) fn reduce(&mut self, op: Reduction) -> Result<Datum, Cause> {
        let (vector, width) = (self.vectors[0], self.width());
        if op == Reduction::Uaddv
            && !vector.is_plain()
            && let Some(total) = self.total(vector)
        {
            Ok(Datum::defined(total))
        } else if width <= u64::BITS {
            Ok(reduce::reduce(op, None, vector, [width; 2]))
        } else {
            self.fold_integers(op.operation().expect("LLVM has it"), &self.all_terms())
        }
    }

    /// Any start of a reduction, and then the lanes of its vector.
    pub(super) fn all_terms(&self) -> Vec<Datum> {
        let last = self.scalars.len() - 1;
        let lanes = (0..self.vectors[last].bits.len()).map(|lane| self.vectors[last].get(lane));
        self.scalars[..last].iter().copied().chain(lanes).collect()
    }

    /// There is at least one term.
    pub(super) fn fold_integers(&mut self, op: BinaryOp, terms: &[Datum]) -> Result<Datum, Cause> {
        let widths = [self.width(); 2];
        terms[1..].iter().try_fold(terms[0], |all, &term| {
            self.memory.integer(Action::Binary(op), Flags::empty(), widths, [all, term, all])
        })
    }

    /// A sum or a product is taken in order, and an extreme in any. There is at least one term.
    pub(super) fn fold_floats(&mut self, op: FloatOp, terms: &[Datum]) -> Datum {
        let (ty, flags) = (self.node.ty, self.step.flags.get());
        let format = ty.as_float().expect("it gives a float");
        let worst = terms.iter().map(|term| term.state).max().unwrap_or_default();
        let may_signal = |&term: &Datum| {
            let candidates = self.memory.floats.candidates(term, ty);
            candidates.is_none_or(|all| all.iter().any(|it| format.is_signalling(it.bits)))
        };
        // The NaN that one step makes of a signalling one may be dropped by the next, with the
        // number that it had met.
        if matches!(op, FloatOp::MinNum | FloatOp::MaxNum) && terms.iter().any(may_signal) {
            let may_poison = flags.intersects(Flags::NNAN | Flags::NINF);
            let least = if may_poison { State::Doubtful } else { State::Open };
            return Datum::unknown(format.bits(), worst.max(least));
        }
        // A lone term may be combined with one that changes nothing but a NaN's bits.
        let neutral = match op {
            FloatOp::FAdd => Datum::defined(format.sign_bit()),
            FloatOp::FMul => Datum::defined(format.nearest(1.0)),
            _ => terms[0],
        };
        let rest = if terms.len() == 1 { &[neutral] } else { &terms[1..] };
        let calculation = Calculation::alike(op, format);
        let types = &self.memory.module.types;
        let mut operands = self.node.operands.iter().map(|&it| self.function[it].ty);
        let flushed = operands.find_map(|source| flushed_format(types, Op::Float(op), source));
        let result = rest.iter().fold(terms[0], |all, &term| {
            let operands = [all, term, term];
            let next = self.memory.calculate(&calculation, flags, operands);
            match flushed.is_some_and(|it| meets_subnormals(it, Op::Float(op), operands, next)) {
                true => Datum::unknown(format.bits(), next.state),
                false => next,
            }
        });
        // The flags need not speak of the steps on the way.
        if result.state == State::Poison && worst < State::Poison {
            return Datum::spoilt(State::Doubtful);
        }
        result
    }
}
