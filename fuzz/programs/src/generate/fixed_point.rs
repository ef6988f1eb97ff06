//! Fixed-point multiplication and division, of scalars and of lanes.
//!
//! An inexact result may be rounded either way. So it is stored where it is compared with both, and
//! only an exact one is used again.

use phizz_ir::{BinaryOp, FixedPointOp, Op, Type, Value};
use strum::VariantArray;

use super::Settings;
use super::body::Generator;

impl Settings {
    /// The greatest scale at which the compiler takes an operation on this type, if it takes any.
    pub(super) fn greatest_scale(&self, op: FixedPointOp, ty: Type) -> Option<u32> {
        // A back end divides in twice the width, and has no routine for over twice that of a pointer.
        let (width, widest) =
            (ty.lane().bits(), if op.is_division() { self.layout.pointer_bits() } else { 64 });
        let fits =
            (4..=widest).contains(&width) && !ty.is_scalable() && ty.fixed_lanes() <= Some(8);
        // Nor does it pad a vector for a division.
        let is_padded = op.is_division() && ty.is_vector() && ty.fixed_bits() != 128;
        // A division takes up to two bits more, to see an overflow.
        let room = if op.is_division() { widest - 2 } else { width };
        (fits && !is_padded && !self.lacks(op.into(), ty))
            .then(|| op.greatest_scale(width).min(room))
    }
}

impl Generator<'_> {
    pub fn fixed_point(&mut self) {
        let (mut left, op) = (self.integer_subject(), self.choices.pick(FixedPointOp::VARIANTS));
        let (ty, width) = (self.type_of(left), self.width_of(left));
        let Some(greatest) = self.settings.greatest_scale(op, ty) else { return };
        let is_exact = !op.is_division() && (self.choices.percent(50) || !self.may_exhibit());
        if !is_exact && !self.may_exhibit() {
            return;
        }
        let any = self.choices.between(0, greatest);
        let scale = self.choices.pick(&[0, width / 2, greatest, any, any]);
        let mut right = self.partner(left);
        if op.is_division() {
            right = self.with_constant(BinaryOp::UMax, right, 1);
        }
        // The bits that the operands have too many for every result to fit. A saturating operation
        // sometimes loses them too, since it would seldom give anything but its bounds.
        let mut lost = [0; 2];
        if !op.saturates() || self.choices.percent(60) {
            let spare = u32::from(op.is_signed());
            if op.is_division() {
                left = self.without_high_bits(op, left, scale + spare);
            } else {
                let excess = width - scale + spare;
                let share = self.choices.between(0, excess);
                lost = [share, excess - share];
                left = self.without_high_bits(op, left, share);
                right = self.without_high_bits(op, right, excess - share);
            }
        }
        if is_exact {
            let share = self.choices.between(0, scale);
            // Clearing all the bits that a negative number has left would make it larger.
            let high = |count, lost| if count + lost < width { u128::MAX << count } else { 0 };
            left = self.with_constant(BinaryOp::And, left, high(share, lost[0]));
            right = self.with_constant(BinaryOp::And, right, high(scale - share, lost[1]));
        }
        let scale = self.integer(Type::I32, scale.into());
        let result = self.emit(Op::FixedPoint(op), ty, &[left, right, scale]);
        if is_exact { self.offer(result) } else { self.exhibit(result) }
    }

    /// Divides a value by at least two to the power of `count`.
    fn without_high_bits(&mut self, op: FixedPointOp, value: Value, count: u32) -> Value {
        let shift = if op.is_signed() { BinaryOp::AShr } else { BinaryOp::LShr };
        match count {
            0 => value,
            _ if count >= self.width_of(value) => self.integer(self.type_of(value), 0),
            _ => self.with_constant(shift, value, count.into()),
        }
    }
}
