//! Generates programs, compiles them, runs them and compares the results.
//!
//! A [`case::Case`] comes from [`generate`] or from a user's [`files`]. A [`tester::Tester`] takes
//! it through a [`compiler`], the [`loader`] and the [`oracle`] to a [`verdict`]. A [`campaign`]
//! does that on every core, and gathers a [`report`].
//!
//! ```
//! use phizz_engine::Target;
//! use phizz_harness::{campaign::Series, compiler::Engine, setup::Setup, tester::Tester};
//!
//! let case = Series { setup: &Setup::new(&Engine), seed: 7, size: 50 }.case(0, Target::AArch64);
//! let verdict = Tester::new(&Engine, Target::AArch64)?.test(&case);
//! assert_eq!((verdict.compared, verdict.problem), (16, None));
//! # Ok::<(), phizz_harness::Error>(())
//! ```

pub mod batch;
pub mod blame;
pub mod campaign;
pub mod case;
pub mod compiler;
pub mod doctor;
mod error;
pub mod files;
pub mod finding;
pub mod generate;
pub mod hunt;
pub mod inputs;
pub mod loader;
mod machine;
pub mod mutate;
pub mod oracle;
pub mod overwrite;
pub mod plain;
pub mod properties;
#[cfg(feature = "verify")]
pub mod prove;
pub mod reduce;
pub mod report;
pub mod setup;
pub mod stored;
pub mod summary;
pub mod tester;
pub mod verdict;
pub mod watch;
mod workers;
pub mod wrap;
mod written;

pub use error::Error;

/// What a build without the `verify` feature says when it is asked for a proof.
pub const WITHOUT_PROOFS: &str =
    "this phizz was built without Z3; for proofs, build it with `./run` or the feature `verify`";
