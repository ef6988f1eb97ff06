//! The programs that campaigns keep, as `.ll` files in a folder for each target.
//!
//! A file is named by its contents and is never changed, so any number of campaigns can share the
//! folder, and a merge is a copy. Its first line records the flags under which it was kept.

use std::path::{Path, PathBuf};

use crate::case::Case;
use crate::compiler::Compiler;
use crate::{Error, Target, plain, stored, written};

/// Within an output folder.
pub const FOLDER: &str = "corpus";
const FLAGS: &str = "; | kept under:";

/// A program that is yet to be saved.
pub struct Keepsake {
    target: Target,
    text: String,
}

impl Keepsake {
    pub fn new(case: &Case, compiler: &dyn Compiler, target: Target) -> Keepsake {
        let text = format!("{}\n{}", first_line(compiler), compiler.text(&case.to_program()));
        Keepsake { target, text }
    }

    pub fn save(&self, corpus: &Path) -> Result<(), Error> {
        let file = folder_of(self.target, corpus).join(stored::digest(&self.text));
        written::keep(&file.with_extension("ll"), &self.text).map(drop)
    }
}

pub fn folder_of(target: Target, corpus: &Path) -> PathBuf {
    corpus.join(target.name)
}

/// That of each program which is kept under this compiler's flags. It is only ever compared.
pub fn first_line(compiler: &dyn Compiler) -> String {
    plain::line(&format!("{FLAGS} {}", compiler.flags().join(" "))).trim_end().into()
}

/// Copies the programs of each corpus under `input` to the corpus of the output folder `out`.
pub fn merge(input: &Path, out: &Path) -> Result<(), Error> {
    let target_of = |file: &Path| {
        let folder = file.parent().filter(|_| file.extension() == Some("ll".as_ref()))?;
        Target::all().find(|&target| folder.ends_with(folder_of(target, FOLDER.as_ref())))
    };
    for file in stored::named_under(input, |file| target_of(file).is_some())? {
        let target = target_of(&file).expect("it was chosen by that");
        Keepsake { target, text: stored::read_text(&file)? }.save(&out.join(FOLDER))?;
    }
    Ok(())
}
