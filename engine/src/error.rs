//! Why a compilation gave no code.

use crate::Stage;

/// A refusal, or a mistake that the engine found in its own work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("@{function} uses {construct}, which the engine does not compile")]
    Unsupported { function: String, construct: String },
    #[error("invariant broken by {stage}: {message}")]
    Invariant { stage: Stage, message: String },
}

impl Error {
    pub(crate) fn unsupported(function: &str, construct: impl Into<String>) -> Error {
        Error::Unsupported { function: function.into(), construct: construct.into() }
    }
}
