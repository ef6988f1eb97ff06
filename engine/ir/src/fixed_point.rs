//! Multiplication and division of integers that stand for multiples of a power of two.

use ruint::aliases::U2048;
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::wide::all_ones;
use crate::{Function, Node, Type, Wide};

/// The `strum` names are LLVM's spellings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[rustfmt::skip]
pub enum FixedPointOp {
    #[strum(serialize = "smul.fix")] SMul,
    #[strum(serialize = "umul.fix")] UMul,
    #[strum(serialize = "sdiv.fix")] SDiv,
    #[strum(serialize = "udiv.fix")] UDiv,
    #[strum(serialize = "smul.fix.sat")] SMulSat,
    #[strum(serialize = "umul.fix.sat")] UMulSat,
    #[strum(serialize = "sdiv.fix.sat")] SDivSat,
    #[strum(serialize = "udiv.fix.sat")] UDivSat,
}

impl FixedPointOp {
    pub fn is_signed(self) -> bool {
        use FixedPointOp::*;
        matches!(self, SMul | SDiv | SMulSat | SDivSat)
    }

    pub fn is_division(self) -> bool {
        use FixedPointOp::*;
        matches!(self, SDiv | UDiv | SDivSat | UDivSat)
    }

    pub fn saturates(self) -> bool {
        self as u8 >= FixedPointOp::SMulSat as u8
    }

    /// The most bits of a fraction that integers of this width can have.
    pub fn greatest_scale(self, width: u32) -> u32 {
        width - u32::from(self.is_signed())
    }

    /// Whether `node`, which has this operation, is well formed.
    pub(crate) fn accepts(self, function: &Function, node: &Node) -> bool {
        let [left, right, scale] = node.operands[..] else { return false };
        let fits = |bits| bits <= self.greatest_scale(node.ty.lane().bits()).into();
        node.ty.lane().is_int()
            && [left, right, scale].map(|it| function[it].ty) == [node.ty, node.ty, Type::I32]
            && function.constant_bits(scale).is_some_and(fits)
    }

    /// The result rounded towards zero and away from it, of which LLVM allows either. `None` if one
    /// does not fit. A divisor is not zero.
    pub fn results(self, operands: [Wide; 2], width: u32, scale: u32) -> Option<[Wide; 2]> {
        let negated = |bits: Wide| bits.wrapping_neg() & all_ones(width);
        let is_negative = |bits: Wide| self.is_signed() && bits.bit(width as usize - 1);
        let [left, right] =
            operands.map(|bits| U2048::from(if is_negative(bits) { negated(bits) } else { bits }));
        let (dividend, divisor) = match self.is_division() {
            true => (left << scale, right),
            false => (left * right, U2048::ONE << scale),
        };
        let is_negative = is_negative(operands[0]) != is_negative(operands[1]);
        let greatest = all_ones(width) >> usize::from(self.is_signed());
        let limit = U2048::from(greatest) + U2048::from(is_negative);
        let magnitudes = [dividend / divisor, dividend.div_ceil(divisor)];
        (self.saturates() || magnitudes[1] <= limit).then(|| {
            let signed = |size: Wide| if is_negative { negated(size) } else { size };
            magnitudes.map(|size| signed(size.min(limit).to()))
        })
    }
}
