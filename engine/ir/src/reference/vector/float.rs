//! Lanes of floats: LLVM's own operations, and SVE's, which are defined by those.

use super::lanes::{Lanes, View};
use crate::float::{Answer, Calculation, FloatOp, FloatPredicate, Format};
use crate::reference::datum::Datum;
use crate::reference::decode::Step;
use crate::reference::float::{FloatInstruction, certain};
use crate::reference::memory::Memory;
use crate::reference::{Observer, Site};
use crate::vector::LaneOp;
use crate::{Flags, Type};

/// Computes each lane by `quickly` if its operands are plain and that gives a number, and
/// otherwise by `carefully`.
#[inline(always)]
fn each(
    result: &mut Lanes,
    operands: [View; 3],
    quickly: impl Fn([u128; 3]) -> Option<u128>,
    mut carefully: impl FnMut([Datum; 3]) -> Datum,
) {
    let are_plain = operands.iter().all(View::is_plain);
    result.fill(operands[0].bits.len(), Datum::default());
    for lane in 0..result.bits.len() {
        let is_plain = are_plain || operands.iter().all(|view| view.shadow(lane).is_plain());
        match is_plain.then(|| quickly(operands.map(|view| view.bits[lane].into()))).flatten() {
            Some(bits) => result.set(lane, Datum::defined(bits)),
            None => result.set(lane, carefully(operands.map(|view| view.get(lane)))),
        }
    }
}

/// Operands that the instruction lacks repeat its last.
pub fn ordinary(
    result: &mut Lanes,
    (instruction, step): (FloatInstruction, &Step),
    operands: [View; 3],
    memory: &mut Memory,
    observer: &mut dyn Observer,
    site: Site,
) {
    let is_plain = instruction.is_plain(step.flags.get(), memory);
    let quickly = |bits| if is_plain { instruction.quickly(bits) } else { None };
    each(result, operands, quickly, |lanes| instruction.run(step, lanes, memory, observer, site));
}

/// An SVE comparison, on every lane.
pub fn compare(
    result: &mut Lanes,
    predicate: FloatPredicate,
    format: Format,
    [left, right]: [View; 2],
    memory: &mut Memory,
) {
    each(
        result,
        [left, right, right],
        |[left, right, _]| Some(predicate.holds(format.compare(left, right)).into()),
        |[left, right, _]| memory.compare_floats(predicate, format, Flags::empty(), [left, right]),
    );
}

/// An SVE operation on every lane. `types` are those of the operands' lanes and of the result's.
pub fn predicated(
    result: &mut Lanes,
    op: LaneOp,
    [source, ty]: [Type; 2],
    operands: [View; 3],
    memory: &mut Memory,
) {
    let calculation = Calculation::new(portable(op), source, ty);
    let meaning = |bits| answer(op, &calculation, bits);
    each(
        result,
        operands,
        |bits| certain(&calculation, meaning(bits)),
        |lanes| memory.calculate_by(&calculation, Flags::empty(), lanes, &meaning),
    );
}

/// LLVM's operation that is at the heart of one of SVE's.
fn portable(op: LaneOp) -> FloatOp {
    use LaneOp::*;
    match op {
        Fabs => FloatOp::FAbs,
        Fneg => FloatOp::FNeg,
        Fsqrt => FloatOp::Sqrt,
        Frinta => FloatOp::Round,
        Frintm => FloatOp::Floor,
        Frintn => FloatOp::RoundEven,
        Frintp => FloatOp::Ceil,
        Frintz => FloatOp::Trunc,
        Scvtf => FloatOp::SIToFP,
        Ucvtf => FloatOp::UIToFP,
        Fcvtzs => FloatOp::FPToSISat,
        Fcvtzu => FloatOp::FPToUISat,
        Fadd => FloatOp::FAdd,
        Fsub | Fsubr | Fabd => FloatOp::FSub,
        Fmul | Fmulx => FloatOp::FMul,
        Fdiv | Fdivr => FloatOp::FDiv,
        Fmax => FloatOp::Maximum,
        Fmin => FloatOp::Minimum,
        Fmaxnm => FloatOp::MaximumNum,
        Fminnm => FloatOp::MinimumNum,
        Fmla | Fmls | Fnmla | Fnmls | Fmad | Fmsb | Fnmad | Fnmsb => FloatOp::Fma,
        _ => unreachable!("{op:?} is on integers"),
    }
}

#[inline(always)]
fn answer(op: LaneOp, calculation: &Calculation, [a, b, c]: [u128; 3]) -> Answer {
    use LaneOp::*;
    let format = calculation.format();
    let minus = |bits| bits ^ format.sign_bit();
    let operands = match op {
        Fsubr | Fdivr => [b, a, c],
        Fmla => [b, c, a],
        Fmls => [minus(b), c, a],
        Fnmla => [minus(b), c, minus(a)],
        Fnmls => [b, c, minus(a)],
        Fmsb => [minus(a), b, c],
        Fnmad => [minus(a), b, minus(c)],
        Fnmsb => [a, b, minus(c)],
        _ => [a, b, c],
    };
    Answer::Exactly(match (op, calculation.answer(operands)) {
        (Fabd, Answer::Exactly(difference)) => format.magnitude(difference),
        (Fmulx, Answer::Exactly(product))
            if format.is_nan(product) && !format.is_nan(a) && !format.is_nan(b) =>
        {
            format.nearest(2.0) | (a ^ b) & format.sign_bit()
        }
        (Fmaxnm | Fminnm, _) if format.is_signalling(a) || format.is_signalling(b) => format.nan(),
        (_, answer) => return answer,
    })
}
