//! What [`Check`] and [`run`] make of users' files.

mod check;
mod prepare;
mod run;
mod together;

use std::path::PathBuf;

use phizz_ir::Skipped;
use serde::Serialize;

pub use self::check::Check;
pub use self::run::run;
use crate::Target;
use crate::finding::serialise_path;
use crate::source::Source;
use crate::summary::Summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Agreed,
    Failed,
    Skipped,
}

/// What became of one function on one target.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionReport {
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    /// The line of the construct that it was skipped for, or else of its `define`.
    pub line: u32,
    pub function: String,
    pub target: String,
    pub status: Status,
    /// The inputs that were compared.
    pub inputs: u32,
    /// Why it was skipped.
    pub reason: Option<String>,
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
    fn merge(&mut self, other: Checked) {
        self.summary.merge(other.summary);
        self.functions.extend(other.functions);
        self.notes.extend(other.notes);
    }

    fn note(&mut self, source: &Source, line: u32, text: String) {
        let note = Note { file: source.path.clone(), line, text };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Lists a function, without counting it.
    fn list(
        &mut self,
        source: &Source,
        function: &str,
        line: u32,
        target: &str,
    ) -> &mut FunctionReport {
        let (file, function, target) = (source.path.clone(), function.into(), target.into());
        let status = Status::Skipped;
        self.functions.push_mut(FunctionReport {
            file,
            line,
            function,
            target,
            status,
            inputs: 0,
            reason: None,
        })
    }

    /// Says so if a file has no function at all.
    fn note_slips(&mut self, source: &Source) {
        let module = &source.program.module;
        if module.functions.is_empty() && module.skipped.is_empty() {
            self.note(source, 1, "the file defines no function".into());
        }
        for (number, line) in (1..).zip(source.bytes.split(|&byte| byte == b'\n')) {
            let comment =
                line.trim_ascii().strip_prefix(b";").and_then(|it| str::from_utf8(it).ok());
            if let Some(text) = comment.and_then(slip) {
                self.note(source, number, text.into());
            }
        }
    }

    fn skip(&mut self, source: &Source, function: &str, line: u32, target: &str, cause: &str) {
        self.summary.count_skip(cause);
        self.list(source, function, line, target).reason = Some(cause.into());
    }

    /// Skips a function that the parser could not take.
    fn skip_unread(&mut self, source: &Source, skipped: &Skipped, target: &str) {
        let cause = format!("outside the subset: {}", skipped.construct);
        self.skip(source, &skipped.function, skipped.line, target, &cause);
    }
}
