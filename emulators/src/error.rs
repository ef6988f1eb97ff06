//! The ways in which a call can fail to return properly.

use crate::Region;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    Fetch,
}

impl Access {
    pub(crate) fn suits(self, region: Region) -> bool {
        match self {
            Access::Read => true,
            Access::Write => matches!(region, Region::Globals | Region::Buffers | Region::Stack),
            Access::Fetch => matches!(region, Region::Runtime | Region::Code),
        }
    }
}

/// All but [`CallError::Unsupported`] are the code's own doing. An `offset` counts from the start of
/// the image's code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, strum::EnumDiscriminants)]
#[strum_discriminants(name(CallErrorKind), derive(Hash, strum::Display))]
#[strum_discriminants(strum(serialize_all = "kebab-case"))]
pub enum CallError {
    /// The executor lacks an instruction or a library function, so the run shows nothing.
    #[error("the emulator lacks {0}")]
    Unsupported(String),
    #[error("it did not return within {blocks} basic blocks")]
    OutOfFuel { blocks: u64 },
    #[error("wild {access} at address {address:#x}")]
    WildAccess { access: Access, address: u64 },
    #[error("a wild or misaligned access by the instruction at code offset {offset:#x}")]
    BadAccess { offset: u64 },
    #[error("an access that needs alignment, to the address {address:#x}")]
    MisalignedAccess { address: u64 },
    #[error(
        "the load at code offset {offset:#x} is from below the stack, where a signal may write"
    )]
    LoadBelowStack { offset: u64 },
    #[error("it did not return within its CPU time")]
    OutOfTime,
    #[error("write to read-only memory at address {address:#x}")]
    ReadOnlyWrite { address: u64 },
    #[error("write outside every object, at address {address:#x}")]
    StrayWrite { address: u64 },
    #[error("write to byte {distance} of the caller's frame")]
    CallerFrameWrite { distance: u64 },
    #[error("the callee-saved register {register} was not preserved")]
    ClobberedRegister { register: String },
    #[error("the callee-saved register {register} was not preserved")]
    #[strum_discriminants(strum(to_string = "clobbered-register"))]
    ClobberedScalableRegister { register: String },
    #[error("the function at code offset {offset:#x} did not return its `sret` pointer")]
    LostResultPointer { offset: u64 },
    #[error("{control} was left changed")]
    ChangedControl { control: &'static str },
    #[error("the stack pointer is off by {bytes} bytes after the return")]
    UnbalancedStack { bytes: i64 },
    #[error("the stack pointer is misaligned at a call")]
    MisalignedStack,
    #[error("the stack pointer is not a multiple of 16 at an access through it")]
    #[strum_discriminants(strum(to_string = "misaligned-stack"))]
    MisalignedStackAccess,
    #[error("its stack protector called __stack_chk_fail")]
    SmashedStack,
    #[error("a `_chk` function was given a size that is too small")]
    FailedSizeCheck,
    #[error("memcpy was called on overlapping memory")]
    OverlappingCopy,
    #[error("a division by zero, or one that overflows")]
    Division,
    #[error("it reached a trap instruction near code offset {offset:#x}")]
    Trap { offset: u64 },
    #[error("the instruction at code offset {offset:#x} is illegal: {rule}")]
    IllegalInstruction { offset: u64, rule: &'static str },
    #[error("MOVPRFX at code offset {offset:#x} is unpredictable: {error}")]
    IllegalPrefix { offset: u64, error: crate::PrefixError },
}

impl CallError {
    /// Whether a [`crate::ProcessExecutor`] looks for it, so that a run there can speak against it.
    pub fn shows_in_process(&self) -> bool {
        !matches!(
            self,
            CallError::MisalignedAccess { .. }
                | CallError::LoadBelowStack { .. }
                | CallError::ClobberedScalableRegister { .. }
                | CallError::LostResultPointer { .. }
                | CallError::MisalignedStack
                | CallError::MisalignedStackAccess
                | CallError::IllegalInstruction { .. }
                | CallError::IllegalPrefix { .. }
        )
    }
}
