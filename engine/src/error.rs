//! Why a compilation gave no code.

/// A refusal, or a fault that the engine found in its own work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("@{function} uses {construct}, which the engine does not compile")]
    Unsupported { function: String, construct: String },
    #[error("invariant broken by {pass}: {message}")]
    Invariant { pass: &'static str, message: String },
}
