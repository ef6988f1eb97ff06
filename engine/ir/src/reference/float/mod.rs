//! Operations on floats whose operands may be undefined, and the fast-math flags.
//!
//! A NaN that arithmetic gives has any sign and payload, and is quiet unless an operand may be
//! signalling. [`crate::float`] has the meaning of each operation on known operands.

mod candidates;
mod contraction;
mod deviations;
mod instruction;
mod wide;

use std::cell::OnceCell;

pub use self::candidates::Union;
use self::candidates::{Candidate, Candidates};
use self::contraction::Roundings;
pub use self::deviations::{flushed_format, meets_subnormals};
pub use self::instruction::FloatInstruction;
use super::datum::{Datum, State};
use super::memory::Memory;
use crate::float::{Answer, Calculation, Classes, FloatForm, FloatOp, FloatPredicate, Format};
use crate::outcome::Alternatives;
use crate::{Flags, Type};

const POISONING: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NNEG);
const LOOSENING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::AFN);

/// What one call knows of its floats.
#[derive(Default)]
pub struct Floats {
    alternatives: Vec<Alternatives>,
    roundings: Roundings,
    /// Whether a product without `contract` may be fused too.
    fuses_any_product: OnceCell<bool>,
}

impl Floats {
    pub fn clear(&mut self) {
        self.alternatives.clear();
        self.roundings.clear();
    }
}

/// The classes that make an operation poison.
fn excluded(flags: Flags) -> Classes {
    let under = |flag, classes| if flags.contains(flag) { classes } else { Classes::empty() };
    under(Flags::NNAN, Classes::NAN) | under(Flags::NINF, Classes::INFINITY)
}

/// Under `nsz` a zero stands for both.
fn with_both_zeros(bits: u128, format: Format, flags: Flags) -> impl Iterator<Item = u128> {
    let is_open = flags.contains(Flags::NSZ) && format.magnitude(bits) == 0;
    [bits].into_iter().chain(is_open.then_some(bits ^ format.sign_bit()))
}

fn breaks(flags: Flags, ty: Type, bits: u128) -> bool {
    match ty.as_float() {
        Some(format) => excluded(flags).contains(format.class(bits)),
        None => flags.contains(Flags::NNEG) && bits >> (ty.bits() - 1) == 1,
    }
}

/// An answer that is one number, or a NaN that `op` only passes on.
#[inline(always)]
pub fn certain(calculation: &Calculation, answer: Answer) -> Option<u128> {
    let is_nan = |bits| calculation.result.as_float().is_some_and(|format| format.is_nan(bits));
    match answer {
        Answer::Exactly(bits) if !is_nan(bits) || calculation.op.keeps_payload() => Some(bits),
        _ => None,
    }
}

impl Memory<'_> {
    /// Whether an operation on defined and valid operands has just the answer that its meaning gives.
    #[inline]
    pub fn is_plain(&self, calculation: &Calculation, flags: Flags) -> bool {
        !flags.intersects(Flags::FAST_MATH | POISONING)
            && !calculation.operands.contains(&Type::X86_FP80)
            && match calculation.op {
                FloatOp::FMul => !self.fuses_any_product(),
                FloatOp::FPExt => self.floats.roundings.is_empty(),
                _ => true,
            }
    }

    fn fuses_any_product(&self) -> bool {
        *self.floats.fuses_any_product.get_or_init(|| {
            let mut nodes = self.module.functions.values().flat_map(|function| function.nodes());
            !self.module.release.rewrites_need_flags_throughout()
                && nodes.any(|node| node.flags.contains(Flags::CONTRACT))
        })
    }

    /// One lane of an operation. Operands that it lacks repeat its last.
    pub fn calculate(
        &mut self,
        calculation: &Calculation,
        flags: Flags,
        operands: [Datum; 3],
    ) -> Datum {
        self.calculate_by(calculation, flags, operands, &|bits| calculation.answer(bits))
    }

    /// The same for an operation that has the types of `calculation`, and its own `meaning`.
    pub fn calculate_by(
        &mut self,
        calculation: &Calculation,
        flags: Flags,
        operands: [Datum; 3],
        meaning: &dyn Fn([u128; 3]) -> Answer,
    ) -> Datum {
        let Calculation { op, operands: [first, last], result, .. } = *calculation;
        if operands.iter().all(Datum::is_defined)
            && self.is_plain(calculation, flags)
            && let Some(bits) = certain(calculation, meaning(operands.map(|it| it.bits)))
        {
            return Datum::defined(bits);
        }
        let (types, count) = ([first, last, last], op.form().operand_count());
        let state = operands.iter().map(|it| it.state).max().unwrap_or_default();
        let Some(lists) = self.candidate_lists(&operands[..count], types, flags) else {
            let may_poison =
                flags.intersects(POISONING) || matches!(op, FloatOp::FPToSI | FloatOp::FPToUI);
            let least = if may_poison { State::Doubtful } else { State::Open };
            return Datum::unknown(result.bits(), state.max(least));
        };
        let mut union = Union::default();
        for combination in combinations(&lists) {
            let bits = combination.map(|it| it.bits);
            if (0..count).any(|index| breaks(flags, types[index], bits[index])) {
                union.add_poison();
                continue;
            }
            let mut add = |answer| add_answer(&mut union, calculation, flags, combination, answer);
            add(if is_loosened(op, flags) { Answer::Any } else { meaning(bits) });
            if flags.contains(Flags::CONTRACT) && op.form() != FloatForm::FromInteger {
                self.floats.roundings.contract(calculation, bits, flags, add);
            }
            self.note_rounding(calculation, flags, bits);
        }
        self.floats.conclude(union, result.bits(), state)
    }

    fn note_rounding(&mut self, calculation: &Calculation, flags: Flags, operands: [u128; 3]) {
        match (calculation.op, calculation.result) {
            (FloatOp::FPExt, Type::Float(to)) => {
                self.floats.roundings.extend(operands[0], [calculation.format(), to]);
            }
            (op, _)
                if flags.contains(Flags::CONTRACT)
                    || (op == FloatOp::FMul && self.fuses_any_product()) =>
            {
                self.floats.roundings.note(calculation, operands)
            }
            _ => {}
        }
    }

    /// An operand that is not given has one candidate.
    fn candidate_lists(
        &self,
        operands: &[Datum],
        types: [Type; 3],
        flags: Flags,
    ) -> Option<[Candidates; 3]> {
        let list = |index: usize| {
            let Some(&operand) = operands.get(index) else { return Some([0.into()][..].into()) };
            let mut list = self.floats.candidates(operand, types[index])?;
            if let Type::Float(format) = types[index] {
                let others =
                    list.iter().flat_map(|it| with_both_zeros(it.bits, format, flags).skip(1));
                list.extend(Candidates::from_iter(others.map(Candidate::from)));
            }
            Some(list)
        };
        Some([list(0)?, list(1)?, list(2)?])
    }

    pub fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        format: Format,
        flags: Flags,
        operands: [Datum; 2],
    ) -> Datum {
        let [left, right] = operands;
        let (ty, state) = (Type::Float(format), left.state.max(right.state));
        let Some(lists) = self.candidate_lists(&operands, [ty; 3], Flags::empty()) else {
            let least = if flags.intersects(POISONING) { State::Doubtful } else { State::Open };
            return Datum::unknown(1, state.max(least));
        };
        let mut union = Union::default();
        for [left, right, _] in combinations(&lists).map(|all| all.map(|it| it.bits)) {
            match breaks(flags, ty, left) || breaks(flags, ty, right) {
                true => union.add_poison(),
                false if self.floats.roundings.may_stay_wide(format, flags, &[left, right]) => {
                    union.add_any()
                }
                false => union.add(predicate.holds(format.compare(left, right)).into()),
            }
        }
        self.floats.conclude(union, 1, state)
    }

    /// The value, or poison if it is in one of the classes.
    pub fn outside_classes(&self, value: Datum, format: Format, classes: Classes) -> Datum {
        if classes.is_empty() || value.is_spoilt() {
            return value;
        }
        let is_inside = |it: &Candidate| classes.contains(format.class(it.bits));
        match self.floats.candidates(value, Type::Float(format)) {
            Some(list) if !list.iter().any(is_inside) => value,
            Some(list) if list.iter().all(is_inside) => Datum::spoilt(State::Poison),
            _ => Datum::spoilt(State::Doubtful),
        }
    }

    /// What the flags of a `select`, a `phi` or a call make of its result.
    pub fn under_flags(&mut self, value: Datum, format: Format, flags: Flags) -> Datum {
        let value = self.outside_classes(value, format, excluded(flags));
        let may_be_zero = format.magnitude(value.bits) == 0 && !value.is_spoilt();
        if !flags.contains(Flags::NSZ) || !may_be_zero {
            return value;
        }
        self.calculate(&Calculation::alike(FloatOp::Fence, format), Flags::NSZ, [value; 3])
    }
}

fn is_loosened(op: FloatOp, flags: Flags) -> bool {
    flags.intersects(LOOSENING) && !op.keeps_payload() && !op.is_extreme()
}

fn combinations([first, second, third]: &[Candidates; 3]) -> impl Iterator<Item = [Candidate; 3]> {
    let pairs = first.iter().flat_map(|&first| second.iter().map(move |&second| (first, second)));
    pairs.flat_map(|(first, second)| third.iter().map(move |&third| [first, second, third]))
}

fn add_answer(
    union: &mut Union,
    calculation: &Calculation,
    flags: Flags,
    operands: [Candidate; 3],
    answer: Answer,
) {
    let values = match answer {
        Answer::Exactly(bits) => [bits; 2],
        Answer::Either(first, second) => [first, second],
        Answer::Poison => return union.add_poison(),
        Answer::Any => {
            if flags.intersects(POISONING) && calculation.result.is_float() {
                union.add_poison();
            }
            return union.add_any();
        }
    };
    let Type::Float(format) = calculation.result else {
        return values.into_iter().for_each(|bits| union.add(bits));
    };
    let op = calculation.op;
    let is_signalling = |(operand, ty): (Candidate, Type)| {
        ty.as_float().is_some_and(|format| format.is_signalling(operand.bits))
    };
    for bits in values.into_iter().flat_map(|bits| with_both_zeros(bits, format, flags)) {
        if breaks(flags - Flags::NNEG, calculation.result, bits) {
            union.add_poison();
        } else if !format.is_nan(bits) || (op.keeps_payload() && !operands[0].is_any_payload) {
            union.add(bits);
        } else if op.keeps_payload() {
            union.add_nans(format, bits, 0);
        } else {
            let [first, last] = calculation.operands;
            let may_signal = op != FloatOp::Canonicalize
                && operands.into_iter().zip([first, last, last]).any(is_signalling);
            let open = format.sign_bit() | if may_signal { format.quiet_bit() } else { 0 };
            union.add_nans(format, format.nan(), open);
        }
    }
}
