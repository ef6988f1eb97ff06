//! Floating point: the formats, the operations, and the answers that LLVM allows for each.
//!
//! A float is its bits, zero above its width. Arithmetic is IEEE 754's in the default environment:
//! it rounds to nearest and keeps subnormals.

pub mod arithmetic;
mod deviations;
mod format;
mod host;
mod meaning;
mod op;

pub use self::deviations::Deviations;
pub use self::format::{Classes, Format};
pub use self::meaning::{Answer, Calculation};
pub use self::op::{FloatForm, FloatOp, FloatPredicate};
