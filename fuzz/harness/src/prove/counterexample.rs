//! The file that a refutation is saved in, and what its first line tells a later `verify`.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use phizz_ir::text::Context;
use phizz_ir::{DataLayout, Program, Release};
use rustc_hash::FxHasher;

use super::Counterexample;
use crate::Error;
use crate::files::Source;
use crate::stored::write_atomically;

const OPENING: &str = "; A counterexample of phizz ";
const FORMAT_VERSION: u32 = 2;

/// The name has a hash of the contents, so no other file is ever replaced.
pub fn save(
    folder: &Path,
    origin: &Path,
    counterexample: &Counterexample,
) -> Result<PathBuf, Error> {
    let mut program = counterexample.program.clone();
    program.module.preamble.states_layout = true;
    let text = format!(
        "{OPENING}{}, with the meaning of LLVM {}, in format {FORMAT_VERSION}.\n; | {}\n{program}",
        env!("CARGO_PKG_VERSION"),
        program.module.release.0,
        counterexample.difference.replace('\n', "\n; | "),
    );
    let mut hasher = FxHasher::default();
    text.hash(&mut hasher);
    let stem = origin.file_stem().unwrap_or_default().to_string_lossy();
    let file = folder.join(format!("refuted-{stem:.40}-{:016x}.ll", hasher.finish()));
    fs::create_dir_all(folder).map_err(Error::in_file(folder))?;
    write_atomically(&file, &text)?;
    Ok(file)
}

/// The program of a saved counterexample, as it was meant. `None` for any other file.
pub fn reopen(source: &Source) -> Result<Option<Program>, Error> {
    let line = source.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let Some(line) = str::from_utf8(line).ok().and_then(|line| line.strip_prefix(OPENING)) else {
        return Ok(None);
    };
    let number = |before| line.split_once(before)?.1.split([',', '.']).next()?.parse::<u32>().ok();
    let format = number("in format ");
    if format > Some(FORMAT_VERSION) {
        let problem = "a later version of phizz wrote this counterexample".into();
        return Err(Error::Input { path: source.path.clone(), problem });
    }
    // Format 1 left out the natural layout, and compared internal globals like any others.
    let release = number("LLVM ").map(Release).unwrap_or_default();
    let context = Context { layout: Some(DataLayout::default()), release };
    let mut program = Program::clone(&*source.read_as(&context)?);
    if format == Some(1) {
        phizz_verify::export_all(&mut program.module);
    }
    Ok(Some(program))
}
