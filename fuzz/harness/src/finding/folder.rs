//! The files of one finding.

use std::fs;
use std::hash::BuildHasher;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use phizz_engine::Target;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::{FORMAT_VERSION, Finding, draft};
use crate::Error;
use crate::case::Case;
use crate::setup::Setup;
use crate::verdict::Failure;

/// A finding with its programs.
pub struct Folder {
    pub finding: Finding,
    target: Target,
    original: Case,
    reduced: Case,
    /// Where it, and the findings that it took in, are saved.
    saved: Vec<PathBuf>,
}

/// The contents of `finding.json`.
#[derive(Serialize)]
struct Record<'a> {
    format: u32,
    version: &'static str,
    compiler: &'a str,
    flags: &'a [String],
    #[serde(flatten)]
    finding: &'a Finding,
}

impl Folder {
    /// `failure` is that of `reduced`.
    pub fn new(
        original: Case,
        reduced: Case,
        failure: &Failure,
        target: Target,
        setup: &Setup,
    ) -> Folder {
        let finding = Finding::new(failure, &reduced, target, Path::new(""), setup);
        Folder { finding, target, original, reduced, saved: Vec::new() }
    }

    /// Of two folders of one bug, the one with the smaller reproducer, or else this one.
    pub fn or_smaller(mut self, mut other: Folder) -> Folder {
        if other.finding.instructions < self.finding.instructions {
            std::mem::swap(&mut self, &mut other);
        }
        self.saved.append(&mut other.saved);
        self
    }

    /// Writes the folder under `out`, in place of any with the same signature and options.
    ///
    /// Each file is replaced whole, and the JSON comes last, so a folder that has it is complete.
    pub fn save(&mut self, setup: &Setup, out: &Path) -> Result<(), Error> {
        let path = out.join(self.name(setup));
        let finding = &mut self.finding;
        finding.file = path.join("reduced.ll");
        finding.replay = match finding.kind {
            crate::verdict::Kind::Refuted => {
                setup.command_for("verify", &finding.file, self.target)
            }
            _ => setup.replay_command(&finding.file, self.target),
        };
        let (compiler, flags) = (setup.compiler.name(), setup.compiler.flags());
        let record = Record {
            format: FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION"),
            compiler,
            flags,
            finding,
        };
        let files = [
            ("original.ll", self.original.to_program().to_string()),
            ("reduced.ll", format!("{}\n{}", finding.comment(), self.reduced.to_program())),
            ("report.md", draft::write(finding, &self.reduced, self.target, setup)),
            (
                "finding.json",
                serde_json::to_string_pretty(&record).expect("its keys are strings") + "\n",
            ),
        ];
        fs::create_dir_all(&path).map_err(Error::in_file(&path))?;
        files.iter().try_for_each(|(name, text)| write_atomically(&path.join(name), text))?;
        for old in self.saved.drain(..).filter(|old| *old != path) {
            // Whatever else a user has put there stays.
            files.iter().rev().for_each(|(name, _)| _ = fs::remove_file(old.join(name)));
            _ = fs::remove_dir(old);
        }
        self.saved.push(path);
        Ok(())
    }

    /// The first words of the signature, and a hash of it and of what was tested.
    fn name(&self, setup: &Setup) -> String {
        let signature = &self.finding.signature;
        let words = signature
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let words = Vec::from_iter(words).join("-").to_lowercase();
        let tested = Setup { command: String::new(), ..Setup::new(setup.compiler) };
        let hash = FxBuildHasher
            .hash_one((signature, tested.replay_command(Path::new(""), Target::X86_64)));
        format!("{words:.48}-{:08x}", hash as u32)
    }
}

/// A reader sees the old file or the whole new one, whenever this process dies.
pub fn write_atomically(path: &Path, text: &str) -> Result<(), Error> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        let ordinary = fs::Permissions::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(ordinary).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(Error::in_file(path))
}
