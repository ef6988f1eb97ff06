//! From an instruction on floats to the calculation of each of its lanes.

use crate::annotation::Meaning;
use crate::float::{Calculation, FloatForm, FloatPredicate, Format};
use crate::reference::datum::{Datum, State};
use crate::reference::decode::Step;
use crate::reference::memory::Memory;
use crate::reference::{Machine, Observer, Site, compute};
use crate::{Flags, Function, Node, Op, Type, Types};

/// What an instruction does to one lane, for one member of its result.
#[derive(Clone, Copy)]
pub enum FloatInstruction {
    /// With the flags that its metadata implies.
    Calculate(Calculation, Flags),
    Compare(FloatPredicate, Format),
}

impl FloatInstruction {
    /// One for each member of the result.
    pub fn of(
        types: &Types,
        function: &Function,
        node: &Node,
    ) -> impl Iterator<Item = Self> + use<> {
        let [first, last] =
            [0, node.operands.len() - 1].map(|index| function[node.operands[index]].ty.lane());
        let instruction = |member: u64| match (node.op, first) {
            (Op::FloatCompare(predicate), Type::Float(format)) => {
                (member == 0).then_some(FloatInstruction::Compare(predicate, format))
            }
            (Op::Float(op), _) => {
                let whole = (member == 0).then_some(node.ty);
                let result = types.member(node.ty, member).map(|it| it.0).or(whole)?.lane();
                let mut calculation = Calculation::new(op, first, result);
                calculation.is_second = member == 1;
                if matches!(op.form(), FloatForm::Power | FloatForm::Classification) {
                    calculation.operands[1] = last;
                }
                let is_loose = node.annotations.has(&Meaning::LooseFloats);
                let implied = if is_loose { Flags::AFN } else { Flags::empty() };
                Some(FloatInstruction::Calculate(calculation, implied))
            }
            (op, _) => unreachable!("{op:?} is not on floats"),
        };
        [0, 1].map(instruction).into_iter().flatten()
    }

    /// Operands that it lacks repeat its last.
    pub fn run(
        self,
        step: &Step,
        operands: [Datum; 3],
        memory: &mut Memory,
        observer: &mut (impl Observer + ?Sized),
        site: Site,
    ) -> Datum {
        let mut evaluate = |flags| match self {
            FloatInstruction::Calculate(calculation, implied) => {
                memory.calculate(&calculation, flags | implied, operands)
            }
            FloatInstruction::Compare(predicate, format) => {
                memory.compare_floats(predicate, format, flags, [operands[0], operands[1]])
            }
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
        result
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
