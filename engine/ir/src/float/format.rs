//! How each format lays out its bits, and the classes of its values.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::mask;

/// The `strum` names are those of LLVM's types.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Half,
    BFloat,
    #[strum(serialize = "float")]
    Single,
    Double,
    /// The x87's, which stores the integer bit that the others imply.
    #[strum(serialize = "x86_fp80")]
    Extended,
    #[strum(serialize = "fp128")]
    Quad,
}

bitflags::bitflags! {
    /// Numbered as in `llvm.is.fpclass` and `nofpclass`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Classes: u16 {
        const SIGNALLING_NAN = 1 << 0;
        const QUIET_NAN = 1 << 1;
        const NEGATIVE_INFINITY = 1 << 2;
        const NEGATIVE_NORMAL = 1 << 3;
        const NEGATIVE_SUBNORMAL = 1 << 4;
        const NEGATIVE_ZERO = 1 << 5;
        const POSITIVE_ZERO = 1 << 6;
        const POSITIVE_SUBNORMAL = 1 << 7;
        const POSITIVE_NORMAL = 1 << 8;
        const POSITIVE_INFINITY = 1 << 9;

        const NAN = 1 << 0 | 1 << 1;
        const INFINITY = 1 << 2 | 1 << 9;
        const NORMAL = 1 << 3 | 1 << 8;
        const SUBNORMAL = 1 << 4 | 1 << 7;
        const ZERO = 1 << 5 | 1 << 6;
    }
}

impl Format {
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Format::Half | Format::BFloat => 16,
            Format::Single => 32,
            Format::Double => 64,
            Format::Extended => 80,
            Format::Quad => 128,
        }
    }

    /// The bits of the significand, with its integer bit.
    #[inline]
    pub const fn precision(self) -> u32 {
        match self {
            Format::Half => 11,
            Format::BFloat => 8,
            Format::Single => 24,
            Format::Double => 53,
            Format::Extended => 64,
            Format::Quad => 113,
        }
    }

    /// The bits below the exponent.
    #[inline]
    const fn stored_precision(self) -> u32 {
        self.precision() - !matches!(self, Format::Extended) as u32
    }

    /// The greatest power of two that is finite, which is also the exponent's bias.
    pub const fn greatest_exponent(self) -> i32 {
        (1 << (self.bits() - self.stored_precision() - 2)) - 1
    }

    /// The least power of two that is normal.
    pub const fn least_exponent(self) -> i32 {
        1 - self.greatest_exponent()
    }

    #[inline]
    pub const fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    /// The bits below the integer bit.
    #[inline]
    pub fn fraction_mask(self) -> u128 {
        mask(self.precision() - 1)
    }

    #[inline]
    pub const fn quiet_bit(self) -> u128 {
        1 << (self.precision() - 2)
    }

    /// The positive one. Every NaN has these bits too.
    #[inline]
    pub fn infinity(self) -> u128 {
        mask(self.bits() - 1) & !self.fraction_mask()
    }

    /// The positive quiet NaN with no payload.
    pub fn nan(self) -> u128 {
        self.infinity() | self.quiet_bit()
    }

    /// The value without its sign.
    #[inline]
    pub fn magnitude(self, bits: u128) -> u128 {
        bits & !self.sign_bit()
    }

    #[inline]
    pub fn is_negative(self, bits: u128) -> bool {
        bits & self.sign_bit() != 0
    }

    #[inline]
    pub fn is_nan(self, bits: u128) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub fn is_signalling(self, bits: u128) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    pub fn is_finite(self, bits: u128) -> bool {
        self.magnitude(bits) < self.infinity()
    }

    fn biased_exponent(self, bits: u128) -> i32 {
        (self.magnitude(bits) >> self.stored_precision()) as i32
    }

    /// False for the x87's encodings whose integer bit contradicts the exponent. Its processors and
    /// LLVM disagree on those.
    #[inline]
    pub fn is_valid(self, bits: u128) -> bool {
        self != Format::Extended || (bits >> 63 & 1 == 1) == (self.biased_exponent(bits) != 0)
    }

    /// The one class of a value.
    pub fn class(self, bits: u128) -> Classes {
        let (magnitude, infinity) = (self.magnitude(bits), self.infinity());
        let rank = match magnitude {
            _ if self.is_signalling(bits) => return Classes::SIGNALLING_NAN,
            _ if magnitude > infinity => return Classes::QUIET_NAN,
            _ if magnitude == infinity => 3,
            0 => 0,
            _ => 1 + u32::from(self.biased_exponent(bits) != 0),
        };
        Classes::from_bits_retain(if self.is_negative(bits) { 32 >> rank } else { 64 << rank })
    }

    /// The magnitude of a finite value, as an integer times a power of two.
    pub fn unpack(self, bits: u128) -> (u128, i32) {
        let (exponent, fraction_bits) = (self.biased_exponent(bits), self.precision() - 1);
        let significand = bits & self.fraction_mask() | u128::from(exponent != 0) << fraction_bits;
        (significand, exponent.max(1) - self.greatest_exponent() - fraction_bits as i32)
    }

    /// The valid value that has the sign, the exponent and the fraction of these bits.
    pub fn made_valid(self, bits: u128) -> u128 {
        bits & mask(self.bits()) ^ u128::from(!self.is_valid(bits & mask(self.bits()))) << 63
    }
}
