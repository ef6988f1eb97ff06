//! Keeps a command's output from taking the place of anything that the command reads.
//!
//! Files are compared by identity, so no link or spelling of a path gets past.

use std::path::{Component, Path, PathBuf};

use same_file::Handle;
use walkdir::WalkDir;

use crate::Error;

/// Fails if `output` is one of the `inputs`, or a program, finding or campaign under one of them.
/// The input `-` is standard input.
pub fn refuse(output: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    let Some(written) = handle(&once_made(output)) else { return Ok(()) };
    let is_written = |file: &Path| handle(file).is_some_and(|it| it == written);
    let holds_it = |input: &PathBuf| match input.to_str() {
        Some("-") => Handle::stdin().is_ok_and(|it| it == written),
        _ if input.is_dir() => (WalkDir::new(input).into_iter().flatten())
            .any(|entry| is_read_in_folders(entry.path()) && is_written(entry.path())),
        _ => is_written(input),
    };
    if inputs.iter().any(holds_it) {
        let problem = "the output would overwrite the input".into();
        return Err(Error::Input { path: output.into(), problem });
    }
    Ok(())
}

/// Where a path will lead once its missing folders are made.
fn once_made(path: &Path) -> PathBuf {
    let mut made = PathBuf::new();
    for component in path.components() {
        if component != Component::ParentDir || made.exists() || !made.pop() {
            made.push(component);
        }
    }
    made
}

/// Only an ordinary file can be overwritten, and opening a pipe would block.
fn handle(file: &Path) -> Option<Handle> {
    file.is_file().then(|| Handle::from_path(file).ok())?
}

fn is_read_in_folders(file: &Path) -> bool {
    file.extension() == Some("ll".as_ref())
        || file.with_file_name(crate::finding::RECORD).exists()
        || crate::state::State::is_kept_in(file)
}
