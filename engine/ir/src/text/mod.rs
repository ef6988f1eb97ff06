//! The text form: LLVM's assembly, with headers and `run` lines in its comments.
//!
//! [`Module`](crate::Module) and [`Program`](crate::Program) print through `Display`.

mod error;
pub mod limits;
mod print;
mod read;
pub(crate) mod spelling;

pub use self::spelling::float::library_operation;
pub use crate::Release;
pub use error::ParseError;
pub(crate) use print::declaration;
pub use print::{buffer_name, for_release, function, instruction, run, symbol, ty, value};
pub use read::{Context, parse, parse_bytes, parse_in};
