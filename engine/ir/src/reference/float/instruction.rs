//! From an instruction on floats to the calculation of each of its lanes.

use super::certain;
use super::deviations::{flushed_format, meets_subnormals};
use super::wide::is_wide;
use crate::annotation::Meaning;
use crate::float::{Calculation, FloatForm, FloatOp, Format};
use crate::reference::datum::{Datum, State};
use crate::reference::decode::Step;
use crate::reference::memory::Memory;
use crate::reference::{Machine, Observer, Site, compute};
use crate::{Flags, Function, Node, Op, Type, Types};

/// What an instruction does to one lane, for one member of its result.
#[derive(Clone, Copy)]
pub struct FloatInstruction {
    op: Op,
    /// For a comparison, only its types count.
    calculation: Calculation,
    /// The flags that its metadata stands for.
    implied: Flags,
    flushed: Option<Format>,
}

impl FloatInstruction {
    /// One for each member of the result.
    pub fn of(
        types: &Types,
        function: &Function,
        node: &Node,
    ) -> impl Iterator<Item = Self> + use<> {
        let [first, last] = [0, node.operands.len() - 1].map(|it| function[node.operands[it]].ty);
        let op = if let Op::Float(op) = node.op { op } else { FloatOp::IsClass };
        let is_loose = node.annotations.has(&Meaning::LooseFloats);
        let instruction = |member: u64| {
            let whole = (member == 0).then_some(node.ty);
            let result = types.member(node.ty, member).map(|it| it.0).or(whole)?;
            let mut calculation = Calculation::new(op, first.lane(), result.lane());
            calculation.is_second = member == 1;
            if matches!(op.form(), FloatForm::Power | FloatForm::Classification) {
                calculation.operands[1] = last.lane();
            }
            let implied = if is_loose { Flags::AFN } else { Flags::empty() };
            let flushed = flushed_format(types, node.op, first);
            Some(FloatInstruction { op: node.op, calculation, implied, flushed })
        };
        [0, 1].map(instruction).into_iter().flatten()
    }

    /// Whether [`FloatInstruction::quickly`] may be used on defined operands.
    pub fn is_plain(&self, flags: Flags, memory: &Memory) -> bool {
        self.flushed.is_none()
            && !is_wide(&self.calculation)
            && memory.is_plain(&self.calculation, flags | self.implied)
    }

    /// The result, if it is one number.
    #[inline(always)]
    pub fn quickly(&self, operands: [u128; 3]) -> Option<u128> {
        let calculation = &self.calculation;
        match self.op {
            Op::FloatCompare(predicate) => {
                Some(predicate.holds(calculation.format().compare(operands[0], operands[1])).into())
            }
            _ => certain(calculation, calculation.answer(operands)),
        }
    }

    /// Operands that it lacks repeat its last.
    pub fn run(
        &self,
        step: &Step,
        operands: [Datum; 3],
        memory: &mut Memory,
        observer: &mut (impl Observer + ?Sized),
        site: Site,
    ) -> Datum {
        let FloatInstruction { op, ref calculation, implied, flushed } = *self;
        let mut evaluate = |flags| match op {
            Op::FloatCompare(predicate) => {
                let [left, right, _] = operands;
                memory.compare_floats(predicate, calculation.format(), flags, [left, right])
            }
            _ if is_wide(calculation) => {
                memory.calculate_wide(calculation, flags | implied, operands)
            }
            _ => memory.calculate(calculation, flags | implied, operands),
        };
        let mut result = evaluate(step.flags.get());
        if !result.is_defined() && step.flags.get().intersects(Flags::FAST_MATH | Flags::NNEG) {
            // Two equal sets have links of their own.
            let unlinked = |flags| {
                let Datum { bits, unknown, state, .. } = evaluate(flags);
                (bits, unknown, state)
            };
            compute::offer_waivers(step, observer, site, unlinked);
            result = evaluate(step.flags.get());
        }
        if !operands.iter().all(Datum::is_defined) {
            observer.indefinite(site);
        }
        match flushed.is_some_and(|format| meets_subnormals(format, op, operands, result)) {
            true => Datum::unknown(calculation.result.bits(), result.state),
            false => result,
        }
    }
}

impl Machine<'_> {
    /// Applies the fast-math flags of a `select`, a `phi` or a call. `passed` has the leaves of its
    /// result, and then those of any operands that the flags cover too.
    pub(in crate::reference) fn apply_fast_math(&mut self, function: &Function, step: &Step) {
        let Machine { memory, passed, vectors, .. } = self;
        let (node, flags) = (&function[step.instruction], step.flags.get());
        let leaves = |ty| memory.module.types.leaves(ty).into_iter().map(|(leaf, _)| leaf);
        let results = Vec::from_iter(leaves(node.ty));
        let operands = node.operands.iter().flat_map(|&operand| leaves(function[operand].ty));
        let types = Vec::from_iter(results.iter().copied().chain(operands));
        // Passes differ on whether an operand that is not the result can make it poison.
        let mut is_doubtful = false;
        for (index, (leaf, ty)) in passed.iter_mut().zip(types).enumerate() {
            let Type::Float(format) = ty.lane() else { continue };
            let mut change = |lane: Datum| {
                let changed = memory.under_flags(lane, format, flags);
                is_doubtful |= index >= results.len() && changed.is_spoilt() && !lane.is_spoilt();
                changed
            };
            *leaf = match ty.as_vector() {
                Some(shape) => vectors.map(*leaf, shape, change),
                None => change(*leaf),
            };
        }
        passed.truncate(results.len());
        for (leaf, ty) in passed.iter_mut().zip(results).filter(|_| is_doubtful) {
            let doubt = |lane: Datum| Datum::spoilt(lane.state.max(State::Doubtful));
            *leaf = ty.as_vector().map_or(doubt(*leaf), |shape| vectors.map(*leaf, shape, doubt));
        }
    }
}
