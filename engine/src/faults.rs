//! Mistakes that can be planted in the engine, to measure how fast the harness finds them.
//!
//! Each is a line or two behind `context.is_planted`, and is off unless the options name it.

use strum::{Display, EnumCount, EnumString, VariantArray, VariantNames};

use crate::Isa;

/// What is known of a fault.
#[derive(Clone, Copy, Debug)]
pub struct FaultInfo {
    /// The pass that goes wrong, by the name of its [`Stage`](crate::Stage).
    pub pass: &'static str,
    /// The target that shows it, or `None` if any will do. `Wave32` stands for both wave sizes.
    pub target: Option<Isa>,
    /// If not, the engine stops or its code is right all the same, so execution cannot see it.
    pub changes_results: bool,
    pub description: &'static str,
}

macro_rules! faults {
    ($($name:ident in $pass:literal $(on $target:ident)? $(as $structural:ident)?: $description:literal;)*) => {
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
                        target: None$(.or(Some(Isa::$target)))?,
                        changes_results: stringify!($($structural)?).is_empty(),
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

    MemTakeNotAKill in "memopt" as structural:
        "The search for a stored value walks past a taking load";
    MemBypassLeak in "memopt":
        "The copy made at a store is not destroyed on paths that miss the load";
    MemConsumedEachIteration in "memopt":
        "A load in a loop uses up the copy that a store made before the loop";
    MemSharedInputDestroyedTwice in "memopt":
        "A copy that feeds two phis is cleaned up once for each";
    MemReborrowLeak in "memopt":
        "A borrowing load that a phi passes on becomes a copy that nothing destroys";
    MemExtractAfterConsume in "memopt" as structural:
        "A field of an owned value is extracted at the load, after the store consumed it";
    MemLeafIndexIgnored in "memopt":
        "Two stores of one value agree, whichever of its leaves they supply";
    MemUpdaterReadsBlockEnd in "memopt" as structural:
        "A load is given the value that reaches the end of its block";

    ExtKindOverwritten in "promote":
        "The record of a first promotion survives a second, of the other kind";
    ExtNnegCarried in "promote":
        "A zero extension keeps `nneg` as it moves to an instruction's operands";
    ExtStaleAddressRegister in "promote":
        "An address keeps an extension that promotion has deleted";
    ExtUndefWidened in "promote":
        "A narrow `undef` operand becomes a wide one";
    ExtEitherWrapFlag in "promote":
        "Either wrap flag lets either extension pass";
    ExtShlMaskTooWide in "promote":
        "A shift is widened under a mask that keeps one bit too many";
    ExtRollbackKeepsRedirect in "promote":
        "A rollback leaves one user with the truncation that it was redirected to";

    LaneUnfinishedIsUndef in "lane-phis" on Wave32:
        "At a join in a loop, the unfinished phi of its header counts as undefined";
    LaneUniformIgnoresExtraExit in "lane-phis" on Wave32 as structural:
        "A phi is relabelled although its block has more linear predecessors than logical ones";
    LaneHeaderRangeShort in "lane-phis" on Wave32:
        "What one back edge gives a boolean header phi is undefined at the next";
    LaneScalarExitNotCarried in "lane-phis" on Wave32:
        "A uniform exit phi is not carried around its loop";
    LaneExitPhiFolded in "lane-phis" on Wave32:
        "A boolean exit phi with one input is treated as a copy";
    LaneBreakInnerMaskOnly in "lane-phis" on Wave32:
        "A break updates the innermost saved mask and the loop's, but none between";
    LaneUniformBreakAfterContinue in "lane-phis" on Wave32:
        "A uniform break leaves at once, although some lanes wait at a continue";

    IselNarrowShiftInAddress in "select" on X86_64:
        "A zero-extended 32-bit shift becomes the scale of a 64-bit address";
    IselDisplacementWraps in "select" on X86_64:
        "The offset of a later piece of an access is added to its displacement unchecked";
    IselExtrZeroShift in "select" on AArch64:
        "A funnel shift left by zero becomes an `extr`, which gives the other operand";
    IselCompareImmUnextended in "select" on AArch64:
        "A narrow signed comparison extends the register but not the immediate";
    IselNarrowShiftUnmasked in "select":
        "A shift amount of under five bits is used with the junk above it";
    EncZeroRegisterIsSp in "select" on AArch64:
        "Register 31 stands for zero beside an extended operand, where it is the stack pointer";
    AbiNarrowArgumentUnextended in "select":
        "A narrow argument or result is not extended as its attribute promises";
    AbiStackSlotTooSmall in "select":
        "A narrow stack argument gets four bytes, but is accessed as eight";

    RaDeadPhiPressure in "regalloc":
        "Unused phis are not counted among the registers that a block needs on entry";
    RaRematPhiInputDropped in "regalloc":
        "A definition is deleted although a spilled phi still reads it";
    RaRematMutableSource in "regalloc":
        "A copy from a physical register is repeated instead of reloaded";
    RaTrivialPhiWrongReg in "regalloc":
        "A value that a loop leaves alone is taken to enter it in the header's register";
    RaSlotWidthFromCopy in "regalloc" on Sve:
        "A slot takes its width from the first of the values that share it";
    RaCycleReversed in "regalloc":
        "The swaps for a cycle of copies are emitted in reverse order";
    RaEvictOntoDyingInput in "regalloc":
        "An eviction on to a dying input is a move, where a swap is needed";
    RaResultOverwritesInput in "regalloc" on X86_64:
        "A result may take the register of an input that is read after it is written";

    SveAllSameNoShift in "emit" on Sve as structural:
        "A zeroing prefix directly precedes a commutative operation that reads its result twice";
    SveAllSameReversed in "emit" on Sve as structural:
        "The shift that absorbs a zeroing prefix is left out for reversible operations";
    SvePrefixDestroysSecond in "emit" on Sve:
        "A zeroing operation that cannot be reversed may have its result in its second source";
    SvePairwiseZeroPrefix in "emit" on Sve:
        "A pairwise operation is given a zeroing prefix";
    SveDestSharesSource in "emit" on Sve as structural:
        "A zeroing unary operation may have its result in its source";
    SveTernaryAddendSwapped in "emit" on Sve:
        "A multiply-add in place of its second factor exchanges the addend and the first";
    SvePrefixSizeByte in "emit" on Sve:
        "A zeroing prefix always has byte elements";

    EncRipIgnoresImmediate in "emit" on X86_64:
        "A displacement from the instruction pointer leaves out the immediate that follows it";
    FrameOddSlotCount in "emit":
        "The frame is not rounded up to 16 bytes";
}

impl Fault {
    /// The target whose campaign should find it.
    pub fn target(self) -> Isa {
        self.info().target.unwrap_or(<Isa as VariantArray>::VARIANTS[0])
    }
}

/// A set of faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults(u128);

const _: () = assert!(Fault::COUNT <= u128::BITS as usize);

impl Faults {
    pub const NONE: Faults = Faults(0);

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
