//! Mistakes that can be planted in the engine, to measure how fast the harness finds them.
//!
//! Each is a line or two behind `context.is_planted`, and is off unless the options name it.

use strum::{Display, EnumCount, EnumString, VariantArray, VariantNames};

use crate::Target;

/// What is known of a fault.
#[derive(Clone, Copy, Debug)]
pub struct FaultInfo {
    /// The pass that goes wrong, as [`Trace::pass`](crate::Trace::pass) names it.
    pub pass: &'static str,
    /// The one target that it affects, or `None` if it is in code that targets share.
    pub target: Option<Target>,
    pub description: &'static str,
}

macro_rules! faults {
    ($($name:ident in $pass:literal $(on $target:ident)?: $description:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(Display, EnumCount, EnumString, VariantArray, VariantNames)]
        #[strum(serialize_all = "kebab-case")]
        pub enum Fault {
            $(#[doc = $description] $name,)*
        }

        impl Fault {
            pub fn info(self) -> FaultInfo {
                match self {
                    $(Fault::$name => FaultInfo {
                        pass: $pass,
                        target: None$(.or(Some(Target::$target)))?,
                        description: $description,
                    },)*
                }
            }
        }
    };
}

faults! {
    FoldRemainderMaskTooWide in "fold":
        "A remainder by a power of two keeps one bit too many";
    FoldSubtractionCommutes in "fold":
        "Zero minus a value is folded to the value";

    LegaliseTrailingZerosUnpadded in "legalise":
        "A narrow count of trailing zeros runs on into the padding";
    LegaliseBorrowWhenEqual in "legalise":
        "An unsigned subtraction of equal values is said to overflow";

    IselCompareImmUnextended in "select" on AArch64:
        "A narrow signed comparison extends the register but not the immediate";
    IselNarrowShiftUnmasked in "select":
        "A shift amount of under five bits is used with the junk above it";
    AbiNarrowArgumentUnextended in "select":
        "A narrow argument or result is not extended as its attribute promises";

    RaCycleReversed in "regalloc":
        "The swaps for a cycle of copies are emitted in reverse order";
    RaEvictOntoDyingInput in "regalloc":
        "An eviction on to a dying input is a move, where a swap is needed";

    FrameOddSlotCount in "emit":
        "The frame is not rounded up to 16 bytes";
}

/// A set of faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults(u128);

const _: () = assert!(Fault::COUNT <= u128::BITS as usize);

impl Faults {
    #[inline]
    pub fn contains(self, fault: Fault) -> bool {
        self.0 >> fault as u32 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Fault> {
        <Fault as VariantArray>::VARIANTS.iter().copied().filter(move |&fault| self.contains(fault))
    }
}

impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Faults {
        Faults(faults.into_iter().fold(0, |set, fault| set | 1 << fault as u32))
    }
}
