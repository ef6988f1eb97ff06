//! Bit-vectors that are plain numbers.

use super::BitVector;
use crate::{Flags, Predicate, Sign};

/// A bit-vector whose bits can be read, as a `B`.
pub trait Concrete<B = u128>: BitVector<Bool = bool> + Copy {
    /// Like [`BitVector::constant`], for bits that are already zero above the width.
    fn exact(bits: B, width: u32) -> Self;
    fn bits(self) -> B;
}

/// An integer held in a `u64`, a `u128` or a [`Wide`](crate::Wide), zero above its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word<T> {
    pub(super) bits: T,
    pub(super) width: u32,
}

impl Predicate {
    /// Whether it holds of two numbers, which are zero above `width`.
    #[inline]
    pub fn holds(self, left: u128, right: u128, width: u32) -> bool {
        let [left, right] = [left, right].map(|bits| Word::<u128>::exact(bits, width));
        super::compare(self, Flags::empty(), &left, &right).value.bits() != 0
    }
}

macro_rules! implement_word {
    ($unsigned:ty, $signed:ty) => {
        impl Word<$unsigned> {
            #[inline(always)]
            fn spare(&self) -> u32 {
                <$unsigned>::BITS - self.width
            }

            #[inline(always)]
            fn with(&self, bits: $unsigned) -> Self {
                Word { bits: bits & (<$unsigned>::MAX >> self.spare()), width: self.width }
            }

            #[inline(always)]
            fn signed(&self) -> $signed {
                ((self.bits << self.spare()) as $signed) >> self.spare()
            }
        }

        impl Concrete for Word<$unsigned> {
            #[inline(always)]
            fn exact(bits: u128, width: u32) -> Self {
                Word { bits: bits as $unsigned, width }
            }

            #[inline(always)]
            fn bits(self) -> u128 {
                self.bits.into()
            }
        }

        impl BitVector for Word<$unsigned> {
            type Bool = bool;

            #[inline(always)]
            fn constant(bits: u128, width: u32) -> Self {
                Word::<$unsigned> { bits: 0, width }.with(bits as $unsigned)
            }

            #[inline(always)]
            fn width(&self) -> u32 {
                self.width
            }

            #[inline(always)]
            fn select(condition: &bool, if_true: &Self, if_false: &Self) -> Self {
                std::hint::select_unpredictable(*condition, *if_true, *if_false)
            }

            #[inline(always)]
            fn resize(&self, width: u32, sign: Sign) -> Self {
                let bits = match sign {
                    Sign::Signed => self.signed() as $unsigned,
                    Sign::Unsigned => self.bits,
                };
                Self::constant(bits.into(), width)
            }

            #[inline(always)]
            fn add(&self, other: &Self) -> Self {
                self.with(self.bits.wrapping_add(other.bits))
            }

            #[inline(always)]
            fn sub(&self, other: &Self) -> Self {
                self.with(self.bits.wrapping_sub(other.bits))
            }

            #[inline(always)]
            fn mul(&self, other: &Self) -> Self {
                self.with(self.bits.wrapping_mul(other.bits))
            }

            #[inline(always)]
            fn mul_overflows(&self, other: &Self, sign: Sign) -> bool {
                let wrapped = self.mul(other);
                match sign {
                    Sign::Signed => {
                        self.signed().checked_mul(other.signed()) != Some(wrapped.signed())
                    }
                    Sign::Unsigned => self.bits.checked_mul(other.bits) != Some(wrapped.bits),
                }
            }

            #[inline(always)]
            fn div(&self, other: &Self, sign: Sign) -> Self {
                self.with(match sign {
                    Sign::Signed => self.signed().checked_div(other.signed()).unwrap_or(0) as _,
                    Sign::Unsigned => self.bits.checked_div(other.bits).unwrap_or(0),
                })
            }

            #[inline(always)]
            fn rem(&self, other: &Self, sign: Sign) -> Self {
                self.with(match sign {
                    Sign::Signed => self.signed().checked_rem(other.signed()).unwrap_or(0) as _,
                    Sign::Unsigned => self.bits.checked_rem(other.bits).unwrap_or(0),
                })
            }

            #[inline(always)]
            fn shl(&self, amount: &Self) -> Self {
                self.with(self.bits.wrapping_shl(amount.bits as u32))
            }

            #[inline(always)]
            fn shr(&self, amount: &Self, sign: Sign) -> Self {
                self.with(match sign {
                    Sign::Signed => self.signed().wrapping_shr(amount.bits as u32) as _,
                    Sign::Unsigned => self.bits.wrapping_shr(amount.bits as u32),
                })
            }

            #[inline(always)]
            fn and(&self, other: &Self) -> Self {
                Word { bits: self.bits & other.bits, ..*self }
            }

            #[inline(always)]
            fn or(&self, other: &Self) -> Self {
                Word { bits: self.bits | other.bits, ..*self }
            }

            #[inline(always)]
            fn xor(&self, other: &Self) -> Self {
                Word { bits: self.bits ^ other.bits, ..*self }
            }

            #[inline(always)]
            fn equals(&self, other: &Self) -> bool {
                self.bits == other.bits
            }

            #[inline(always)]
            fn less(&self, other: &Self, sign: Sign) -> bool {
                match sign {
                    Sign::Signed => self.signed() < other.signed(),
                    Sign::Unsigned => self.bits < other.bits,
                }
            }

            #[inline(always)]
            fn count_ones(&self) -> Self {
                self.with(self.bits.count_ones().into())
            }

            #[inline(always)]
            fn leading_zeros(&self) -> Self {
                self.with((self.bits.leading_zeros() - self.spare()).into())
            }

            #[inline(always)]
            fn reverse_bits(&self) -> Self {
                self.with(self.bits.reverse_bits() >> self.spare())
            }

            #[inline(always)]
            fn swap_bytes(&self) -> Self {
                self.with(self.bits.swap_bytes() >> self.spare())
            }
        }
    };
}

implement_word!(u64, i64);
implement_word!(u128, i128);
