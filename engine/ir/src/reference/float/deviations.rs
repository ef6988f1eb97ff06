//! What a machine's [`Deviations`] leave open.

use crate::float::{Deviations, FloatForm, FloatOp, Format};
use crate::reference::Machine;
use crate::reference::datum::Datum;
use crate::{Op, Type, Types};

/// The format in which an operation on `source` may take subnormals for zero.
pub fn flushed_format(types: &Types, op: Op, source: Type) -> Option<Format> {
    let computes = match op {
        Op::Float(op) => !op.keeps_payload() && op.form() != FloatForm::ToInteger,
        _ => true,
    };
    let flushes = types.layout().deviations().contains(Deviations::FLUSHES_VECTORS);
    // These have no scalar instruction.
    let uses_vectors =
        source.is_vector() || matches!(op, Op::Float(FloatOp::Minimum | FloatOp::Maximum));
    let format = source.lane().as_float().filter(|_| flushes && computes && uses_vectors);
    format.filter(|format| matches!(format, Format::Single | Format::BFloat))
}

/// Whether an operation meets a value that is subnormal, or that may have been before its rounding.
pub fn meets_subnormals(format: Format, op: Op, operands: [Datum; 3], result: Datum) -> bool {
    let is_tiny = |value: &Datum| {
        format.magnitude(value.bits) <= format.fraction_mask() + 1
            && format.magnitude(value.highest()) != 0
    };
    let product = || Datum::defined(format.multiply(operands[0].bits, operands[1].bits).bits);
    let has_integer = matches!(op, Op::Float(op) if matches!(op.form(), FloatForm::Power | FloatForm::Classification));
    operands[..if has_integer { 1 } else { 3 }].iter().any(is_tiny)
        || match op {
            Op::Float(FloatOp::FMulAdd) => is_tiny(&result) || is_tiny(&product()),
            Op::Float(op) => matches!(op.form(), FloatForm::Alike(_)) && is_tiny(&result),
            _ => false,
        }
}

impl Machine<'_> {
    /// Applies them to the result in `passed`, which has type `ty`.
    #[inline]
    pub(in crate::reference) fn deviate_on_return(&mut self, ty: Type) {
        let types = &self.memory.module.types;
        if !types.layout().deviations().contains(Deviations::QUIETS_RESULTS) {
            return;
        }
        for (leaf, (ty, _)) in self.passed.iter_mut().zip(types.leaves(ty)) {
            let Type::Float(format @ (Format::Single | Format::Double)) = ty.lane() else {
                continue;
            };
            let quiet = |value: Datum| match format.is_nan(value.highest()) {
                true if value.highest() & format.quiet_bit() == 0 => {
                    Datum::partial(value.bits, value.unknown | format.quiet_bit(), value.state)
                }
                _ => value,
            };
            *leaf = match ty.as_vector() {
                Some(shape) if shape.count == 1 => self.vectors.map(*leaf, shape, quiet),
                Some(_) => *leaf,
                None => quiet(*leaf),
            };
        }
    }
}
