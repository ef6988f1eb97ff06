//! Operations on floats that take or give an integer of over 128 bits, which no [`Calculation`] does.

use crate::float::arithmetic::Rounding;
use crate::float::{Calculation, FloatForm, FloatOp};
use crate::reference::datum::{Datum, DatumOf, State};
use crate::reference::memory::Memory;
use crate::reference::partial;
use crate::semantics::{self, BitVector, Concrete, Word};
use crate::{BinaryOp, CastOp, Flags, Sign, Type, Wide};

pub fn is_wide(calculation: &Calculation) -> bool {
    calculation.result.is_wide() || calculation.operands.iter().any(|ty| ty.is_wide())
}

impl Memory<'_> {
    /// As [`Memory::calculate`], where a type [is wide](is_wide).
    pub(super) fn calculate_wide(
        &mut self,
        calculation: &Calculation,
        flags: Flags,
        operands: [Datum; 3],
    ) -> Datum {
        let Calculation { op, operands: [first, last], result, .. } = *calculation;
        let whole = match op.form() {
            FloatForm::FromInteger => return self.wide_to_float(calculation, flags, operands[0]),
            FloatForm::Power => {
                let exponent = self.clamped_exponent(operands[1], last.bits());
                let narrow = Calculation { operands: [first, Type::I128], ..*calculation };
                return self.calculate(&narrow, flags, [operands[0], exponent, exponent]);
            }
            FloatForm::WithExponent => {
                let narrow = Calculation { result: Type::I128, ..*calculation };
                match self.calculate(&narrow, flags, operands).extended() {
                    exponent if exponent.is_defined() => {
                        partial::cast(CastOp::SExt, Flags::empty(), exponent, 128, result.bits())
                    }
                    open => DatumOf::unknown(result.bits(), open.state),
                }
            }
            _ => self.float_to_wide(calculation, operands[0]),
        };
        self.wides.keep(whole, result.bits())
    }

    fn wide_to_float(&self, calculation: &Calculation, flags: Flags, integer: Datum) -> Datum {
        let (format, width) = (calculation.format(), calculation.operands[0].bits());
        let integer = self.widened(integer, width);
        let breaks = |bits: Wide| flags.contains(Flags::NNEG) && bits.bit(width as usize - 1);
        let sign = if calculation.op == FloatOp::SIToFP { Sign::Signed } else { Sign::Unsigned };
        match integer.state {
            _ if breaks(integer.bits) => Datum::spoilt(State::Poison),
            _ if breaks(integer.unknown) => Datum::spoilt(State::Doubtful),
            State::Defined => Datum::defined(format.of_integer(integer.bits, width, sign)),
            state => Datum::unknown(format.bits(), state),
        }
    }

    /// The nearest `i128`, which takes any float as far.
    fn clamped_exponent(&self, exponent: Datum, width: u32) -> Datum {
        let exponent = self.widened(exponent, width);
        if !exponent.is_defined() {
            return Datum::unknown(128, exponent.state);
        }
        let bounds = [(BinaryOp::SMax, i128::MIN), (BinaryOp::SMin, i128::MAX)];
        let clamped = bounds.iter().fold(Word::exact(exponent.bits, width), |it, &(op, bound)| {
            semantics::binary(op, Flags::empty(), &it, &Word::constant(bound as u128, width)).value
        });
        Datum::defined(clamped.bits().wrapping_to())
    }

    /// The bits on which the results for all the candidates agree.
    fn float_to_wide(&self, calculation: &Calculation, float: Datum) -> DatumOf<Wide> {
        use FloatOp::*;
        let (op, format, width) = (calculation.op, calculation.format(), calculation.result.bits());
        let may_poison = matches!(op, FPToSI | FPToUI);
        let convert = |bits| {
            let integral = match op {
                LRound | LLRound => format.to_integral(bits, Rounding::NearestTiesToAway),
                LRint | LLRint => format.to_integral(bits, Rounding::NearestTiesToEven),
                _ => bits,
            };
            let sign = if matches!(op, FPToUI | FPToUISat) { Sign::Unsigned } else { Sign::Signed };
            match format.to_integer(integral, width, sign) {
                (_, false) if may_poison => DatumOf::spoilt(State::Poison),
                (_, false) if !matches!(op, FPToSISat | FPToUISat) => {
                    DatumOf::unknown(width, float.state)
                }
                (integer, _) => DatumOf::defined(integer),
            }
        };
        let Some(candidates) = self.floats.candidates(float, calculation.operands[0]) else {
            let least = if may_poison { State::Doubtful } else { State::Open };
            return DatumOf::unknown(width, float.state.max(least));
        };
        let choice = DatumOf::unknown(1, float.state);
        let results = candidates.iter().map(|candidate| convert(candidate.bits));
        results.reduce(|all, next| partial::either(choice, all, next)).expect("it has a candidate")
    }
}
