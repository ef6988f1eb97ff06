//! What a compilation records of itself: the pass now running, and how often each rule applied.
//!
//! A campaign adds the counters up, and lists the rules that its programs never reached.

use phizz_ir::Module;
use strum::{EnumCount, IntoStaticStr, VariantArray};

use crate::passes::Costs;
use crate::{Error, Fault, Isa, Options, Pass, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    // Memory optimisation.
    MemoptEscape,
    MemoptPromoteLoad,
    MemoptUnknownContents,
    MemoptConflict,
    MemoptMismatch,
    MemoptEmptied,
    MemoptRebuildAggregate,
    MemoptNarrowLoad,
    MemoptSplitCopy,
    MemoptExtractAtStore,
    MemoptPhi,
    MemoptRemoveAllocation,
    MemoptRescan,

    // The ownership that it repairs.
    MemoptBorrowAtStore,
    MemoptCopyAtStore,
    MemoptCopyAtLoad,
    MemoptBorrowPiece,
    MemoptForwardToPhi,
    MemoptCopyOnEdge,
    MemoptDestroyAfterUse,
    MemoptDestroyOnEdge,
    MemoptSplitEdge,
    MemoptDestroyAfterBorrow,
    MemoptDeclineReborrow,
    MemoptRewriteTake,
    MemoptRewriteDestroy,
    MemoptCompleteLifetime,
    MemoptKeepOwnedAllocation,

    // Folding and dead code.
    FoldConstant,
    FoldIdentity,
    FoldPowerOfTwo,
    FoldPhi,
    FoldBranch,
    UnreachableBlock,
    DeadInstruction,

    // Promotion. A rule counts when it is committed, and a rollback when it undoes anything.
    PromoteZeroExtension,
    PromoteSignExtension,
    PromoteNoSignedWrap,
    PromoteNoUnsignedWrap,
    PromoteAndOr,
    PromoteXor,
    PromoteRightShift,
    PromoteMaskedShift,
    PromoteTruncatedExtension,
    PromoteTruncatedPromotion,
    PromoteIdentity,
    PromoteSharedOperand,
    PromoteUnderBothKinds,
    PromoteUndef,
    ExtensionJoinsLoad,
    SignExtensionReachesLoad,
    ZeroExtensionReachesLoad,
    ChainWithSharedRoot,
    ChainOfMultipleIndex,
    ChainThatWaited,
    ChainExtensionMerged,
    AddressPromotion,
    AddressEvenPromotion,
    RebuiltOffsetAddress,
    RebuiltIndexedAddress,
    RebuiltAddressReused,
    RollbackCostlyStep,
    RollbackIllegalWidth,
    RollbackFreeExtension,
    RollbackSharedLoad,
    RollbackNoLoad,
    RollbackLoneChain,
    RollbackUnprofitableAddress,
    RollbackIllegalAddress,
    RollbackSharedAddress,
    RollbackTrialMatch,

    // Legalisation.
    ExpandBitCount,
    ExpandBitOrder,
    ExpandSaturation,
    ExpandOverflow,
    ExpandFunnel,
    SplitAccess,
    SplitAggregate,
    IndirectResult,
    SwitchSearch,

    // Selection.
    AddressOffset,
    AddressIndex,
    AddressScaledIndex,
    AddressExtendedIndex,
    SignExtendingLoad,
    StoreImmediate,
    InlineCopy,
    InlineFill,
    Extend,
    Transfer,
    FusedCompare,
    CompareImmediate,
    BitTest,
    JumpTable,
    StackArgument,
    ArgumentCopy,
    LibraryCall,
    ArithmeticImmediate,
    Rotate,
    DoubleShift,
    CheckedMultiply,
    ScaledSum,
    MultiplyAdd,
    ShiftedOperand,
    ExtendedOperand,
    InvertedOperand,
    ShiftedExtension,
    BitField,

    // Waves: selection, masks and phis.
    LibraryLoop,
    ExitPhi,
    UniformLoad,
    DivideByConstant,
    DivideByVariable,
    UniformBranch,
    UniformBreak,
    DivergentBreak,
    DivergentContinue,
    DivergentReturn,
    BreakAfterContinue,
    MaskSave,
    MaskLoop,
    MaskBranch,
    MaskInvert,
    MaskRemove,
    MaskRestore,
    MaskReload,
    EmptyElse,
    EmptyJoin,
    EmptyLoop,
    RelabelPhi,
    CarryScalarPhi,
    UndefinedJoin,
    ConstantArm,
    EmptyArm,
    MergeZerosIntoUndefined,
    MergeOnesIntoUndefined,
    MergeValueIntoUndefined,
    MergeZerosIntoZeros,
    MergeOnesIntoZeros,
    MergeValueIntoZeros,
    MergeZerosIntoOnes,
    MergeOnesIntoOnes,
    MergeValueIntoOnes,
    MergeZerosIntoCleared,
    MergeOnesIntoCleared,
    MergeValueIntoCleared,
    MergeZerosIntoVariable,
    MergeOnesIntoVariable,
    MergeValueIntoVariable,
    MergeNothing,

    // SVE: selects that fold into zeroing, then the rows of the table of expansions.
    ZeroingOfSource,
    ZeroingOfResult,
    BinaryApart,
    ZeroingBinaryApart,
    BinaryOnFirst,
    ZeroingBinaryOnFirst,
    BinaryOnBoth,
    ZeroingBinaryOnBoth,
    BinaryCommuted,
    ZeroingBinaryCommuted,
    BinaryReversed,
    ZeroingBinaryReversed,
    ImmediateApart,
    ZeroingImmediateApart,
    ImmediateInPlace,
    ZeroingImmediateInPlace,
    UnaryApart,
    ZeroingUnaryApart,
    TernaryApart,
    ZeroingTernaryApart,
    TernaryOnAddend,
    ZeroingTernaryOnAddend,
    TernaryOnFirstFactor,
    ZeroingTernaryOnFirstFactor,
    TernaryOnSecondFactor,
    ZeroingTernaryOnSecondFactor,
    TernaryOnSeveral,
    ZeroingTernaryOnSeveral,
    UnaryInPlace,
    UnpredicatedApart,
    UnpredicatedInPlace,
    WindowApart,
    WindowInPlace,
    PairwiseApart,
    PairwiseInPlace,
    MergedApart,
    MergedInPlace,

    // Allocation.
    ConstantPhi,
    ConstantBeforeLoop,
    RepeatedPhiOperand,
    Spill,
    Reload,
    RematerialiseConstant,
    Recompute,
    PhiInMemory,
    SpillBeforeLoop,
    SpillAtDefinition,
    SpillOnEdge,
    ReloadOnEdge,
    RepairPhi,
    DeadDefinition,
    DeadSpill,
    EvictForFixedRegister,
    EvictForGain,
    EvictOntoDyingInput,
    PhysicalPhi,
    SlotSharedAlongCopy,
    SlotReused,
    CopyAfterJoin,
    Swap,
    LongCycle,
    CycleThroughSlot,
}

impl Rule {
    /// Those that an instruction set has.
    pub fn of(isa: Isa) -> impl Iterator<Item = Rule> {
        Rule::VARIANTS.iter().copied().filter(move |rule| rule.applies_to(isa))
    }

    fn applies_to(self, target: Isa) -> bool {
        use Rule::*;
        let is_among = |first, last| (first as usize..=last as usize).contains(&(self as usize));
        match self {
            ChainWithSharedRoot | ChainOfMultipleIndex | ChainThatWaited | ChainExtensionMerged
            | RollbackLoneChain => Costs::of(target).shares_index_chains,
            RebuiltIndexedAddress => Costs::of(target).has_indexed_addresses(),
            _ if is_among(ZeroingOfSource, MergedInPlace) => target == Isa::Sve,
            _ if is_among(LibraryLoop, MergeNothing) => target.lanes().is_some(),
            InlineCopy | InlineFill | Extend | Rotate | DoubleShift | CheckedMultiply => true,
            IndirectResult | ConstantBeforeLoop | RematerialiseConstant | EvictForFixedRegister => {
                target.lanes().is_none()
            }
            _ if is_among(AddressOffset, BitField) && target.lanes().is_some() => false,
            ScaledSum => target == Isa::X86_64,
            AddressExtendedIndex | MultiplyAdd | ShiftedOperand | ExtendedOperand
            | InvertedOperand | ShiftedExtension | BitField => {
                matches!(target, Isa::AArch64 | Isa::Sve)
            }
            _ => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counters([u64; Rule::COUNT]);

impl Default for Counters {
    fn default() -> Counters {
        Counters([0; _])
    }
}

impl Counters {
    pub fn get(&self, rule: Rule) -> u64 {
        self.0[rule as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The stage that is running, or that ran last. It names the culprit after a panic.
    pub stage: Stage,
    pub counters: Counters,
    /// If it is given a list: each rule that applied, with the stage that was running.
    pub log: Option<Vec<(Stage, Rule)>>,
    /// If it is given a list: the IR after each pass.
    pub modules: Option<Vec<(Pass, Module)>>,
    /// If it is given a list: what the allocator did to each function.
    pub allocations: Option<Vec<crate::Allocation>>,
}

/// What every pass is handed.
pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub trace: &'a mut Trace,
}

impl Context<'_> {
    pub fn count(&mut self, rule: Rule) {
        self.trace.counters.0[rule as usize] += 1;
        if let Some(log) = &mut self.trace.log {
            log.push((self.trace.stage, rule));
        }
    }

    #[inline]
    pub fn is_planted(&self, fault: Fault) -> bool {
        self.options.planted.contains(fault)
    }

    /// Checks the IR that the running stage has left.
    pub fn validate(&self, module: &Module) -> Result<(), Error> {
        let checked = if self.options.is_checked { phizz_ir::validate(module) } else { Ok(()) };
        checked.map_err(|invalid| self.broken(invalid.to_string()))
    }

    /// Blames the stage that is running.
    pub fn broken(&self, message: String) -> Error {
        Error::Invariant { stage: self.trace.stage, message }
    }
}
