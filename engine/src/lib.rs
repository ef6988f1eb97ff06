//! The compiler back end built into phizz: passes on the IR, instruction selection into one
//! machine IR, one register allocator, and a folder for each target.
//!
//! ```
//! use phizz_engine::{Options, Isa, Trace};
//!
//! let text = "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}";
//! let module = phizz_ir::text::parse(text)?.module;
//! let compiled = phizz_engine::compile(module, &Options::new(Isa::AArch64), &mut Trace::default())?;
//! assert!(compiled.assembly().contains("add w0, w0, w0"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod allocate;
mod error;
mod faults;
mod indices;
mod layout;
mod loops;
pub mod machine;
mod options;
mod output;
mod passes;
mod phis;
mod pipeline;
mod select;
mod ssa;
mod targets;
mod trace;
mod uses;

pub use allocate::{Allocation, Bank, Flow};
pub use error::Error;
pub use faults::{Fault, FaultInfo, Faults};
pub use indices::Indices;
pub use machine::op::Symbol;
pub use options::{Isa, Options, Pass, Stage, Switch};
pub use output::{Compiled, Relocation, Statistics, Text, write_object};
pub use pipeline::{compile, lane_graphs, optimise};
pub use targets::sve::expand as destructive;
pub use targets::wave::lanes;
use trace::Context;
pub use trace::{Counters, Rule, Trace};
