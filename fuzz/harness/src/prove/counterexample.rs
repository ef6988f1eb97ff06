//! The file that a refutation is saved in, and what its first line tells a later `verify`.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use phizz_ir::Program;
use phizz_verify::Counterexample;
use rustc_hash::FxHasher;

use crate::Error;
use crate::source::{Opening, Source};
use crate::stored::write_atomically;

const FORMAT_VERSION: u32 = 2;

/// The name has a hash of the contents. A file that has it already stays, with any edits.
pub fn save(
    folder: &Path,
    origin: &Path,
    counterexample: &Counterexample,
) -> Result<PathBuf, Error> {
    let mut program = counterexample.program.clone();
    program.module.preamble.states_layout = true;
    let text = format!(
        "{}{}, with the meaning of LLVM {}, in format {FORMAT_VERSION}.\n; | {}\n{program}",
        Opening::START,
        env!("CARGO_PKG_VERSION"),
        program.module.release.0,
        counterexample.difference.replace('\n', "\n; | "),
    );
    let mut hasher = FxHasher::default();
    text.hash(&mut hasher);
    let stem = origin.file_stem().unwrap_or_default().to_string_lossy();
    let file = folder.join(format!("refuted-{stem:.40}-{:016x}.ll", hasher.finish()));
    fs::create_dir_all(folder).map_err(Error::in_file(folder))?;
    if !file.exists() {
        write_atomically(&file, &text)?;
    }
    Ok(file)
}

/// The program of a saved counterexample, as it was meant. `None` for any other file.
pub fn reopen(source: &Source) -> Result<Option<Program>, Error> {
    let Some(Opening { format, context }) = Opening::of(&source.bytes) else { return Ok(None) };
    if format > Some(FORMAT_VERSION) {
        let problem = "a later version of phizz wrote this counterexample".into();
        return Err(Error::Input { path: source.path.clone(), problem });
    }
    let mut program = Program::clone(&*source.read_as(&context)?);
    // Format 1 compared internal globals like any others.
    if format == Some(1) {
        phizz_verify::export_all(&mut program.module);
    }
    Ok(Some(program))
}
