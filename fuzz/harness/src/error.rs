//! What stops a command: bad input, a missing tool, or the machine.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{}:{cause}", path.display())]
    Parse { path: PathBuf, cause: phizz_ir::text::ParseError },
    #[error("{}: {problem}", path.display())]
    Input { path: PathBuf, problem: String },
    #[error("compiler `{name}`: {problem}")]
    Compiler { name: String, problem: String },
    /// What was asked for cannot be done with what was given.
    #[error("{0}")]
    Usage(String),
    /// The machine fails, or the compiler no longer runs at all.
    #[error("{0}")]
    Outage(String),
    #[error("cannot start a worker: {0}; try fewer --jobs")]
    Worker(io::Error),
    #[error("phizz's own process {0} outside any one program, three times in a row")]
    Died(String),
    #[error(transparent)]
    Executor(#[from] phizz_emulators::StartError),
}

impl Error {
    /// For `map_err`: an error that names the file.
    pub fn in_file(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| Error::File { path: path.into(), cause }
    }
}
