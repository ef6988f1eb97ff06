//! Describes each target as data. This crate knows neither the IR, an emulator nor a compiler.
//!
//! Other crates read a [`Target`]'s [`Record`], and name a target only as a default, or for the engine.

mod gaps;
mod llvm;
pub mod machine;
pub mod object;
mod target;
mod targets;
mod triple;

pub use gaps::{Gap, ValueShape};
pub use llvm::{LlvmRecord, RequiredFeature, Selector, Setting};
pub use target::{Record, ScalableVectors, Target, UnknownTarget};
pub use triple::fits;
