//! Bit-vectors of any width, for those that no `u128` holds.

use super::{BitVector, Concrete, Word};
use crate::wide::{self, MOST_INTEGER_BITS, all_ones};
use crate::{Sign, Wide};

impl Word<Wide> {
    fn with(&self, bits: Wide) -> Self {
        Word { bits: bits & all_ones(self.width), width: self.width }
    }

    fn counting(&self, count: usize) -> Self {
        self.with(Wide::from(count))
    }

    fn spare(&self) -> usize {
        (MOST_INTEGER_BITS - self.width) as usize
    }

    fn is_below_zero(&self, sign: Sign) -> bool {
        sign == Sign::Signed && self.bits.bit(self.width as usize - 1)
    }

    fn negated_if(&self, condition: bool) -> Self {
        if condition { self.with(self.bits.wrapping_neg()) } else { *self }
    }

    fn magnitude(&self, sign: Sign) -> Wide {
        self.negated_if(self.is_below_zero(sign)).bits
    }

    fn extended(&self, sign: Sign) -> Wide {
        if self.is_below_zero(sign) { self.bits | !all_ones(self.width) } else { self.bits }
    }
}

impl Concrete<Wide> for Word<Wide> {
    fn exact(bits: Wide, width: u32) -> Self {
        Word { bits, width }
    }

    fn bits(self) -> Wide {
        self.bits
    }
}

impl BitVector for Word<Wide> {
    type Bool = bool;

    fn constant(bits: u128, width: u32) -> Self {
        Word { bits: wide::from_signed(bits as i128, width), width }
    }

    fn least_signed(width: u32) -> Self {
        Word { bits: Wide::ONE << (width - 1), width }
    }

    fn greatest_signed(width: u32) -> Self {
        Word { bits: all_ones(width - 1), width }
    }

    fn width(&self) -> u32 {
        self.width
    }

    fn select(condition: &bool, if_true: &Self, if_false: &Self) -> Self {
        if *condition { *if_true } else { *if_false }
    }

    fn resize(&self, width: u32, sign: Sign) -> Self {
        Word { bits: self.extended(sign) & all_ones(width), width }
    }

    fn add(&self, other: &Self) -> Self {
        self.with(self.bits.wrapping_add(other.bits))
    }

    fn sub(&self, other: &Self) -> Self {
        self.with(self.bits.wrapping_sub(other.bits))
    }

    fn mul(&self, other: &Self) -> Self {
        self.with(self.bits.wrapping_mul(other.bits))
    }

    fn mul_overflows(&self, other: &Self, sign: Sign) -> bool {
        let most = match sign {
            Sign::Unsigned => all_ones(self.width),
            _ if self.xor(other).is_below_zero(sign) => Self::least_signed(self.width).bits,
            _ => Self::greatest_signed(self.width).bits,
        };
        self.magnitude(sign).checked_mul(other.magnitude(sign)).is_none_or(|size| size > most)
    }

    fn div(&self, other: &Self, sign: Sign) -> Self {
        let size = self.magnitude(sign).checked_div(other.magnitude(sign));
        self.with(size.unwrap_or_default()).negated_if(self.xor(other).is_below_zero(sign))
    }

    fn rem(&self, other: &Self, sign: Sign) -> Self {
        let size = self.magnitude(sign).checked_rem(other.magnitude(sign));
        self.with(size.unwrap_or_default()).negated_if(self.is_below_zero(sign))
    }

    fn shl(&self, amount: &Self) -> Self {
        self.with(self.bits << amount.bits.saturating_to::<u32>())
    }

    fn shr(&self, amount: &Self, sign: Sign) -> Self {
        let (bits, amount) = (self.extended(sign), amount.bits.saturating_to::<u32>());
        self.with(if self.is_below_zero(sign) { !(!bits >> amount) } else { bits >> amount })
    }

    fn and(&self, other: &Self) -> Self {
        self.with(self.bits & other.bits)
    }

    fn or(&self, other: &Self) -> Self {
        self.with(self.bits | other.bits)
    }

    fn xor(&self, other: &Self) -> Self {
        self.with(self.bits ^ other.bits)
    }

    fn equals(&self, other: &Self) -> bool {
        self.bits == other.bits
    }

    fn less(&self, other: &Self, sign: Sign) -> bool {
        (!self.is_below_zero(sign), self.bits) < (!other.is_below_zero(sign), other.bits)
    }

    fn count_ones(&self) -> Self {
        self.counting(self.bits.count_ones())
    }

    fn leading_zeros(&self) -> Self {
        self.counting(self.bits.leading_zeros() - self.spare())
    }

    fn reverse_bits(&self) -> Self {
        self.with(self.bits.reverse_bits() >> self.spare())
    }

    fn swap_bytes(&self) -> Self {
        self.with(Wide::from_be_bytes(self.bits.to_le_bytes::<{ Wide::BYTES }>()) >> self.spare())
    }
}
