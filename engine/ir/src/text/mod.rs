//! The text form: LLVM's assembly, with headers and `run` lines in its comments.
//!
//! [`Module`](crate::Module) and [`Program`](crate::Program) print through `Display`.

mod print;
pub mod spelling;

pub use print::{function, instruction, run, symbol, ty};
