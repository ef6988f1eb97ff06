//! Proves with Z3 that a compiler's passes keep a program's meaning.
//!
//! [`PairProver`] compares two functions, and a [`Change`] pairs those of a module before and after
//! a pass. Every prover builds [`Term`]s inside a [`scope`], asks a [`Solver`], and gives a
//! [`Verdict`].
//!
//! ```
//! use phizz_verify::{Effort, PairProver};
//!
//! let text = "define i8 @src(i8 %x) {\n  %y = mul i8 %x, 2\n  ret i8 %y\n}\n\
//!             define i8 @tgt(i8 %x) {\n  %y = shl i8 %x, 1\n  ret i8 %y\n}";
//! let module = phizz_ir::text::parse(text)?.module;
//! let pair = ["src", "tgt"].map(|name| module.function_named(name).unwrap());
//! assert!(PairProver::new(&module, Effort::DEFAULT).check(pair, &[]).is_proved());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(test)]
mod agreement;
mod budget;
mod change;
mod concrete;
mod flow;
mod lockstep;
mod objects;
mod operations;
mod pair;
mod promises;
mod refinement;
mod scalar;
mod sequence;
mod slots;
mod solver;
mod survey;
mod term;
mod unroll;
mod verdict;

pub use budget::Effort;
pub use change::{Change, Judgement, export_all};
pub use concrete::Counterexample;
pub use refinement::PairProver;
pub use solver::{Answer, Model, Solver, z3_version};
pub use term::{Term, scope};
pub use verdict::Verdict;
