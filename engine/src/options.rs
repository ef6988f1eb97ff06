//! What a caller can choose about a compilation. The `strum` names are the command line's.

use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

use crate::Faults;

/// An instruction set that the engine has a back end for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray, VariantNames,
)]
pub enum Isa {
    #[strum(serialize = "x86-64")]
    X86_64,
    #[strum(serialize = "aarch64")]
    AArch64,
    #[strum(serialize = "sve")]
    Sve,
    #[strum(serialize = "wave32")]
    Wave32,
    #[strum(serialize = "wave64")]
    Wave64,
}

impl Isa {
    /// The number of lanes of a GPU wave target.
    pub fn lanes(self) -> Option<u32> {
        match self {
            Isa::Wave32 => Some(32),
            Isa::Wave64 => Some(64),
            _ => None,
        }
    }

    /// The values of [`Options::registers`] that make a difference. Others are clamped.
    pub fn register_range(self) -> std::ops::RangeInclusive<u32> {
        match self {
            Isa::X86_64 => 4..=15,
            Isa::AArch64 | Isa::Sve => 4..=26,
            Isa::Wave32 | Isa::Wave64 => 4..=31,
        }
    }
}

/// A pass from IR to IR.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Pass {
    /// Replaces loads from local allocations with stored values, and removes dead allocations.
    Memopt,
    /// Turns references into pointers, and their operations into counting.
    LowerOwnership,
    /// Constant folding.
    Fold,
    /// Moves extensions towards loads and out of addresses.
    Promote,
    /// Dead code removal.
    Dce,
    /// Rewrites the program into the types and operations that the target selects.
    Legalise,
}

/// A step of the pipeline, which a rule or a failure belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    /// No pass has started.
    #[default]
    Input,
    #[strum(transparent)]
    Pass(Pass),
    Structure,
    Divergence,
    Select,
    LanePhis,
    Regalloc,
    Emit,
}

/// An improvement that can be turned off, to measure what it saves.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray, VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Switch {
    /// Gives each repeated phi operand its own name before allocation.
    PhiDedupe,
    /// Lets promotion tell free extensions from costly ones.
    ExtCostModel,
    /// Takes a trivial piece out of a trivial value where that is stored, not where it is loaded.
    ExtractAtStore,
    /// Passes an undefined lane mask on through a join, instead of making a phi of it.
    UndefLanePhis,
    /// Lets the destination of a destructive SVE instruction differ from its first source, and
    /// copies and zeroes with prefixes.
    UntiedSve,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub target: Isa,
    /// The most registers of a class that the allocator may choose from.
    pub registers: Option<u32>,
    /// The IR passes to run in place of the default pipeline.
    pub passes: Option<Vec<Pass>>,
    pub disabled: Vec<Switch>,
    pub planted: Faults,
    /// Whether the structural checkers run. Without them, only execution can find a fault.
    pub is_checked: bool,
}

impl Options {
    pub fn new(target: Isa) -> Options {
        Options {
            target,
            registers: None,
            passes: None,
            disabled: Vec::new(),
            planted: Faults::default(),
            is_checked: true,
        }
    }

    pub fn is_enabled(&self, switch: Switch) -> bool {
        !self.disabled.contains(&switch)
    }
}
