//! A subset of LLVM IR, with LLVM's text and LLVM's meaning.
//!
//! This crate knows no compiler, and of targets only their triples' layouts. The
//! reference interpreter lives here so that it
//! cannot call into the engine that it judges.
//!
//! ```
//! use phizz_ir::{outcome::Scalar, reference::Interpreter, text};
//!
//! let source = "; run: @f(127)\ndefine i8 @f(i8 %x) {\n  %y = add nsw i8 %x, 1\n  ret i8 %y\n}";
//! let program = text::parse(source)?;
//! let run = &program.runs[0];
//! let outcome = Interpreter::new(&program.module).run(run.function, &run.input)?;
//! assert_eq!(outcome.result, [Scalar::Poison]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod annotation;
pub mod atomic;
mod builder;
mod callee;
pub mod event;
mod fixed_point;
pub mod float;
mod function;
pub mod graph;
pub mod grid;
pub mod input;
mod interface;
mod layout;
pub mod library;
mod link;
mod module;
mod op;
pub mod opaque;
pub mod outcome;
pub mod ownership;
mod program;
pub mod reference;
pub mod refinement;
mod release;
pub mod semantics;
mod spaces;
pub mod strings;
pub mod text;
mod types;
mod unwind;
mod utility;
mod validate;
pub mod vector;
pub mod wide;

pub use builder::{Builder, Position};
pub use callee::FunctionSymbol;
pub use fixed_point::FixedPointOp;
pub use function::{
    Attributes, Block, Extension, Function, Node, Parameter, Signature, Value, last_replacement,
};
pub use interface::Unread;
pub use layout::{Alignment, ByteOrder, DataLayout, Spaces, Triple};
pub use module::{Constant, FunctionId, Global, GlobalData, Linkage, Module, Preamble, Skipped};
pub use op::{
    BinaryOp, Builtin, CastOp, Direction, Flags, Op, OverflowOp, Predicate, Sign, UnaryOp,
};
pub use program::{Headers, Program, Run};
pub use release::Release;
pub use types::{
    AddressSpace, Aggregate, AggregateData, SignatureId, Type, Types, mask, sign_extend,
};
pub use utility::Utility;
pub use validate::{Invalid, is_well_formed, validate};
pub use wide::Wide;
