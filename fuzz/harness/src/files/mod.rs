//! What [`Check`] and [`run`] make of users' files.

mod compare;
mod prepare;
mod round;
mod run;
mod together;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use phizz_ir::Skipped;
use serde::{Serialize, Serializer};

pub use self::round::Check;
pub(crate) use self::round::{Configuration, Round};
pub use self::run::run;
use crate::Target;
use crate::batch::Recurrence;
use crate::case::Case;
use crate::finding::{Finding, serialise_path};
use crate::source::Source;
use crate::summary::Summary;
use crate::verdict::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Agreed,
    Failed,
    Skipped,
}

/// What became of one function on one target, under one set of flags.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionReport {
    #[serde(serialize_with = "serialise_path")]
    pub file: Arc<Path>,
    /// The line of the construct that it was skipped for, or else of its `define`.
    pub line: u32,
    pub function: String,
    pub target: String,
    #[serde(serialize_with = "serialise_flags")]
    pub flags: Arc<[String]>,
    pub status: Status,
    /// The inputs that were compared.
    pub inputs: u32,
    /// Its own blocks, and those of them that its inputs execute in the reference.
    pub blocks: u64,
    pub executed_blocks: u64,
    /// Why it was skipped.
    pub reason: Option<String>,
    /// The signature of the finding that counts its failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
}

fn serialise_flags<S: Serializer>(flags: &[String], serialiser: S) -> Result<S::Ok, S::Error> {
    flags.serialize(serialiser)
}

impl FunctionReport {
    pub fn is_compared(&self) -> bool {
        self.status != Status::Skipped && self.inputs > 0
    }

    /// Its target and flags.
    pub fn setting(&self) -> String {
        [std::slice::from_ref(&self.target), &self.flags].concat().join(" ")
    }
}

/// A failure that is yet to be reduced and grouped.
#[derive(Debug)]
pub(crate) struct Occurrence {
    /// Its index in the round.
    pub configuration: usize,
    pub target: Target,
    pub case: Case,
    pub failure: Failure,
    pub reach: Reach,
    /// The indices of the functions that it is listed under.
    pub listed: Vec<usize>,
}

/// What it takes to show a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Function,
    /// A function, which takes the process with it.
    Deadly,
    /// A function in the module of its whole file.
    Module,
    Batch(Recurrence),
}

/// Something that bears on how far a verdict can be trusted, or a value that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Note {
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    pub line: u32,
    pub text: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Checked {
    #[serde(flatten)]
    pub summary: Summary,
    pub functions: Vec<FunctionReport>,
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub(crate) occurrences: Vec<Occurrence>,
}

/// What is amiss with a comment that was probably meant as a `run` line or a header.
fn slip(comment: &str) -> Option<&'static str> {
    let (key, value) = comment.split_once(':')?;
    let (bare_key, value) = (key.trim_start_matches(';').trim(), value.trim());
    let is_target = |name: &str| name.parse::<Target>().is_ok();
    match (bare_key, key.trim() == bare_key) {
        ("run", is_plain) if value.contains('(') && !(is_plain && value.starts_with('@')) => {
            Some("this is an ordinary comment: a run line starts with `; run: @`")
        }
        ("target", is_plain)
            if is_target(&value.to_lowercase()) && !(is_plain && is_target(value)) =>
        {
            Some("this is an ordinary comment: a header is in lower case, after one `;`")
        }
        _ => None,
    }
}

impl Checked {
    pub(crate) fn merge(&mut self, other: Checked) {
        for mut occurrence in other.occurrences {
            occurrence.listed.iter_mut().for_each(|index| *index += self.functions.len());
            self.occurrences.push(occurrence);
        }
        self.summary.merge(other.summary);
        self.functions.extend(other.functions);
        self.notes.extend(other.notes);
    }

    /// Puts the functions in the order of their lines, and gives each note once.
    pub(crate) fn sort(&mut self) {
        let mut seen = rustc_hash::FxHashSet::default();
        self.notes.retain(|note| seen.insert(note.clone()));
        self.functions
            .sort_by(|left, right| (&left.file, left.line).cmp(&(&right.file, right.line)));
    }

    /// The same, where all its functions were checked under these flags.
    fn under(mut self, flags: &[String]) -> Checked {
        let flags = Arc::<[String]>::from(flags);
        self.functions.iter_mut().for_each(|listed| listed.flags = flags.clone());
        self
    }

    pub(crate) fn note(&mut self, file: &Path, line: u32, text: String) {
        let note = Note { file: file.into(), line, text };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Lists a function, without counting it.
    fn list(
        &mut self,
        file: &Path,
        function: &str,
        line: u32,
        target: &str,
    ) -> &mut FunctionReport {
        let shared = self.functions.last().map(|it| it.file.clone()).filter(|it| **it == *file);
        self.functions.push_mut(FunctionReport {
            file: shared.unwrap_or_else(|| file.into()),
            line,
            function: function.into(),
            target: target.into(),
            flags: Arc::default(),
            status: Status::Skipped,
            inputs: 0,
            blocks: 0,
            executed_blocks: 0,
            reason: None,
            finding: None,
        })
    }

    /// `listed` are the indices of the functions that showed it.
    fn add_finding(&mut self, finding: Finding, listed: &[usize]) {
        listed.iter().for_each(|&it| self.functions[it].finding = Some(finding.signature.clone()));
        self.summary.findings.push(finding);
    }

    /// Says so if a file has no function at all.
    fn note_slips(&mut self, source: &Source) {
        let module = &source.program.module;
        if module.functions.is_empty() && module.skipped.is_empty() {
            self.note(&source.path, 1, "the file defines no function".into());
        }
        for (number, line) in (1..).zip(source.bytes.split(|&byte| byte == b'\n')) {
            let comment =
                line.trim_ascii().strip_prefix(b";").and_then(|it| str::from_utf8(it).ok());
            if let Some(text) = comment.and_then(slip) {
                self.note(&source.path, number, text.into());
            }
        }
    }

    pub(crate) fn skip(
        &mut self,
        file: &Path,
        function: &str,
        line: u32,
        target: &str,
        cause: &str,
    ) {
        self.summary.count_skip(cause);
        self.list(file, function, line, target).reason = Some(cause.into());
    }

    /// Skips a function that the parser could not take.
    fn skip_unread(&mut self, source: &Source, skipped: &Skipped, target: &str) {
        let cause = format!("outside the subset: {}", skipped.construct);
        self.skip(&source.path, &skipped.function, skipped.line, target, &cause);
    }
}
