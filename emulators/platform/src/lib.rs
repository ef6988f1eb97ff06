//! Describes each target as data. This crate knows neither the IR, an emulator nor a compiler.
//!
//! Other crates read a [`Target`]'s [`Record`], and never ask which target it is.

mod llvm;
pub mod object;
mod target;
mod targets;
mod triple;

pub use llvm::{LlvmRecord, RequiredFeature, Selector, Setting};
pub use target::{Record, ScalableVectors, Target, UnknownTarget};
pub use triple::fits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    AArch64,
    Gfx1030,
    Riscv64,
    I686,
    Arm,
    Ppc64le,
}

impl Architecture {
    /// A byte that makes trap instructions when it is repeated.
    pub fn trap_byte(self) -> u8 {
        match self {
            Architecture::X86_64 => 0xcc,
            _ => 0,
        }
    }
}
