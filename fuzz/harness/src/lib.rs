//! Takes programs through any compiler, runs the code and compares the results.
//!
//! A [`case::Case`] comes from a [`series`] or from a user's [`source`]. A [`tester::Tester`] takes
//! it through a [`compiler`], the [`loader`] and the [`oracle`] to a [`verdict`]. A [`campaign`]
//! does that on every core, and gathers a [`report`]. `examples/back_end.rs` shows the whole.
//!
//! The modules form layers. Each uses only those that are declared before it.

// Text, files and verdicts.
mod error;

pub mod plain;
pub mod stored;

mod written;

pub mod clue;
pub mod verdict;

// Processes, and what goes into and comes out of a compiler.
pub mod loader;
pub mod source;
pub mod watch;

pub mod tool;
pub mod workers;

pub mod coverage;

// One test.
pub mod compiler;
pub mod oracle;
pub mod prober;
pub mod setup;

mod digests;
mod machine;
pub mod series;
pub mod targets;
pub mod tester;

// One failure.
pub mod batch;
pub mod blame;
pub mod reproduce;

pub mod finding;
pub mod reduce;
pub mod summary;

// Commands.
pub mod corpus;
pub mod files;
#[cfg(feature = "verify")]
pub mod prove;
pub mod state;
pub mod triage;

pub mod audit;
pub mod seeds;

pub mod overwrite;
pub mod properties;
pub mod report;

pub mod campaign;

pub use phizz_platform::Target;
pub use phizz_programs::{case, features};

pub use error::Error;

/// What a build without the `verify` feature says when it is asked for a proof.
pub const WITHOUT_PROOFS: &str =
    "this phizz was built without Z3; for proofs, build it with `./run` or the feature `verify`";
