//! Runs the vector ALU's floating-point instructions.
//!
//! A double holds every half, single and 32-bit integer exactly. So operands are widened, each
//! operation is written once, on doubles, and its result is narrowed. A conversion is the identity
//! between two types. A result that is a NaN has the payload of the first NaN among the operands.

mod arithmetic;
mod division;
mod estimate;
mod format;
mod opcodes;

use self::arithmetic::Arithmetic;
pub use self::estimate::Estimate;
use self::format::{class, narrow, propagated, widen};
pub use self::opcodes::{mixed, opcode};
use super::instruction::VectorInstruction;
use super::lanes::{Words, gather, related};
use super::operand::Type;
use super::registers::{Lanes, State};

/// A value in each lane.
pub type Values = [f64; 64];

#[derive(Clone, Copy)]
pub enum FloatOperation {
    /// Its result may be more precise than its type, if rounding it again does no harm.
    Exact(fn(Arithmetic, [f64; 3]) -> f64),
    /// Hardware only estimates this function. In single precision it always flushes subnormals.
    Estimated(fn(f64) -> f64),
    /// It also writes the mask of the lanes whose quotient must be scaled back.
    DivisionScale,
    /// A multiply-add that scales its result back in the lanes of `vcc`.
    ScaledMultiplyAdd,
    /// The bits stand for less, equal, greater and unordered.
    Compare(u8),
    /// The second operand has a bit for each class that is asked for.
    Class,
}

impl State {
    /// Fills in the results, and gives the mask that the instruction makes, if any.
    pub(super) fn compute_floats(
        &self,
        (instruction, operation): (&VectorInstruction, FloatOperation),
        operands: [Words; 3],
        values: &mut [Values; 4],
        results: &mut [Lanes; 2],
    ) -> u64 {
        let (opcode, mode) = (&instruction.opcode, self.mode);
        let always_flushes =
            matches!(operation, FloatOperation::Estimated(_)) && opcode.result == Type::F32;
        let [a, b, c, computed] = values.each_mut().map(|values| &mut values[..self.lanes]);
        for ((values, words), &ty) in
            [&mut *a, &mut *b, &mut *c].into_iter().zip(operands).zip(opcode.sources)
        {
            let flushes = always_flushes || mode.flushes_operands(ty);
            widen(ty, words, flushes && !matches!(operation, FloatOperation::Class), values);
        }
        let arithmetic = Arithmetic::new(opcode.result, mode);
        let triples = a.iter().zip(&*b).zip(&*c).map(|((&a, &b), &c)| [a, b, c]);
        let lanes = computed.iter_mut().zip(triples.clone());
        let mut mask = 0;
        match operation {
            FloatOperation::Compare(relations) => return related(a.iter().zip(&*b), relations),
            FloatOperation::Class => {
                let ty = opcode.sources[0];
                return gather(triples.map(|[a, b, _]| b as u32 >> class(ty, a) & 1 != 0));
            }
            FloatOperation::Exact(exact) => {
                lanes.for_each(|(result, it)| *result = exact(arithmetic, it))
            }
            FloatOperation::Estimated(exact) => lanes.for_each(|(result, [a, ..])| {
                *result = self.estimate.of(exact(a), opcode.result);
            }),
            FloatOperation::DivisionScale => {
                mask = gather(lanes.map(|(result, operands)| {
                    let is_scaled;
                    (*result, is_scaled) = division::scale(opcode.result, operands);
                    is_scaled
                }));
            }
            FloatOperation::ScaledMultiplyAdd => {
                for (lane, (result, operands)) in lanes.enumerate() {
                    *result = match self.vcc() >> lane & 1 {
                        0 => arithmetic.multiply_add(operands),
                        _ => division::scale_back(arithmetic, operands),
                    };
                }
            }
        }
        for (lane, result) in computed.iter_mut().enumerate().filter(|(_, it)| it.is_nan()) {
            let operands = [a[lane], b[lane], c[lane]];
            *result = propagated(&operands[..opcode.sources.len()], mode.is_ieee());
        }
        let flushes = always_flushes || mode.flushes_results(opcode.result);
        if instruction.scale != 0 && flushes && !mode.is_ieee() {
            // The sum turns a negative zero into a positive one.
            let factor = [2.0, 4.0, 0.5][usize::from(instruction.scale) - 1];
            computed.iter_mut().for_each(|result| *result = *result * factor + 0.0);
        }
        if instruction.clamps {
            for result in computed.iter_mut().filter(|it| !it.is_nan() || mode.clamps_nans()) {
                *result = if *result > 0.0 { result.min(1.0) } else { 0.0 };
            }
        }
        narrow(opcode.result, computed, arithmetic.rounding, flushes, results);
        mask
    }
}
