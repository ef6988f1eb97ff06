//! Describes each target as data. This crate knows neither the IR, an emulator nor a compiler.
//!
//! Other crates read a [`Target`]'s [`Record`], and never ask which target it is.

mod target;
mod targets;

pub use target::{Record, Target, UnknownTarget};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    AArch64,
    Gfx1030,
}

impl Architecture {
    /// A byte that makes trap instructions when it is repeated.
    pub fn trap_byte(self) -> u8 {
        match self {
            Architecture::X86_64 => 0xcc,
            Architecture::AArch64 | Architecture::Gfx1030 => 0,
        }
    }
}
