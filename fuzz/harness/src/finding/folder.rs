//! The files of one finding, and how two findings of one bug become one.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use phizz_engine::Target;
use serde::{Deserialize, Serialize};

use super::{Finding, Marks, draft};
use crate::case::Case;
use crate::compiler::Compiler;
use crate::setup::{Replay, Setup};
use crate::verdict::Failure;
use crate::wrap::callable;
use crate::{Error, stored};

pub const RECORD: &str = "finding.json";
pub const REDUCED: &str = "reduced.ll";
pub const DISASSEMBLY: &str = "disassembly.txt";
const ORIGINAL: &str = "original.ll";
const DRAFT: &str = "report.md";
const HEADING: &str = "; A finding of phizz";

/// The contents of `finding.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: String,
    pub compiler_version: String,
    #[serde(flatten)]
    pub finding: Finding,
    pub marks: Marks,
    /// The failures that it counts, by the folder that first held them, so that none counts twice.
    /// Those of a running campaign have no name yet.
    counts: BTreeMap<String, u64>,
    command: Replay,
    /// The other files of the folder that phizz wrote, but for the draft.
    files: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Folder {
    pub record: Record,
    pub files: BTreeMap<String, String>,
    /// The count at which the next repeat is reduced.
    pub next_sample: u64,
    /// The names under which it, and the findings that it took in, are saved.
    pub(super) saved: Vec<String>,
}

impl Folder {
    /// `failure` is that of `reduced`.
    pub fn new(
        original: &Case,
        reduced: &Case,
        failure: &Failure,
        target: Target,
        marks: Marks,
        setup: &Setup,
    ) -> Folder {
        let record = Record {
            version: stored::VERSION.into(),
            compiler_version: setup.compiler.version(),
            finding: Finding::new(failure, reduced, target, Path::new(""), setup),
            marks,
            counts: BTreeMap::from([(String::new(), 1)]),
            command: setup.replay(super::action(failure.kind), target),
            files: Vec::new(),
        };
        let text =
            |(name, case): (&str, &Case)| (name.into(), setup.compiler.text(&case.to_program()));
        let files = [(ORIGINAL, original), (REDUCED, reduced)].map(text).into();
        Folder { record, files, next_sample: 1, saved: Vec::new() }
    }

    /// Adds what the compiler makes of the reproducer.
    pub fn attach_code(&mut self, reduced: &Case, target: Target, compiler: &dyn Compiler) {
        let case = callable(reduced);
        let listing = compiler.disassembly(&case, target).map(|text| (DISASSEMBLY, text));
        let files = listing.into_iter().chain(compiler.attachments(&case, target));
        self.files.extend(files.map(|(name, text)| (name.into(), text)));
    }

    pub fn read(path: &Path) -> Result<Folder, Error> {
        let mut record: Record = stored::read_json(&path.join(RECORD))?;
        record.finding.file = path.join(REDUCED);
        let mut files = BTreeMap::new();
        // A name that leads out of the folder is none of phizz's.
        for name in
            record.files.iter().filter(|name| Path::new(name).file_name() == Some(name.as_ref()))
        {
            let text = stored::read_text(&path.join(name))?.replace("\r\n", "\n");
            let body = text.split_once("\n\n").filter(|_| text.starts_with(HEADING));
            files.insert(name.clone(), body.map_or(&*text, |parts| parts.1).into());
        }
        Ok(Folder { record, files, next_sample: 0, saved: Vec::new() })
    }

    pub fn count(&self) -> u64 {
        self.record.counts.values().sum()
    }

    pub fn count_repeat(&mut self, target: Target) {
        *self.record.counts.entry(String::new()).or_default() += 1;
        self.add_targets([target.to_string()]);
    }

    fn add_targets(&mut self, more: impl IntoIterator<Item = String>) {
        let targets = &mut self.record.finding.targets;
        targets.extend(more);
        targets.sort_by_key(|name| name.parse::<Target>().ok());
        targets.dedup();
    }

    pub fn is_same_bug(&self, other: &Folder) -> bool {
        self.record.finding.compiler == other.record.finding.compiler
            && self.record.marks.is_same_bug(&other.record.marks)
    }

    /// Keeps the smaller reproducer, or else this one's.
    pub(super) fn merged(mut self, mut other: Folder) -> Folder {
        if other.record.finding.instructions < self.record.finding.instructions {
            std::mem::swap(&mut self, &mut other);
        }
        let Record { finding, marks, counts, .. } = other.record;
        self.record.marks.merge(&marks);
        for (origin, count) in counts {
            let is_running = origin.is_empty();
            let own = self.record.counts.entry(origin).or_default();
            *own = if is_running { *own + count } else { count.max(*own) };
        }
        self.add_targets(finding.targets);
        self.next_sample = self.next_sample.max(other.next_sample);
        self.saved.append(&mut other.saved);
        self
    }

    /// Brings the finding up to date for a folder at `path`, and gives its files. The record is last.
    pub(super) fn render(&mut self, path: &Path, name: &str) -> Vec<(String, String)> {
        let count = self.count();
        let record = &mut self.record;
        record.files = self.files.keys().cloned().collect();
        let finding = &mut record.finding;
        (finding.signature, finding.count, finding.file) =
            (record.marks.signature(), count, path.join(REDUCED));
        finding.replay = record.command.of(&finding.file);

        // Each line has a bar, so that no compiler's message can pass for a header.
        let lines = String::from_iter(
            finding.to_string().split(['\n', '\r']).map(|line| format!("; | {line}\n")),
        );
        let comment =
            format!("{HEADING} {}, in format {}.\n{lines}\n", record.version, stored::FORMAT);
        let mut record = record.clone();
        if let Some(count) = record.counts.remove("") {
            record.counts.insert(name.into(), count);
        }
        let mut files = self.files.clone();
        files.entry(REDUCED.into()).or_default().insert_str(0, &comment);
        files
            .into_iter()
            .chain([(DRAFT.into(), draft::write(self)), (RECORD.into(), stored::to_json(&record))])
            .collect()
    }
}

/// Removes phizz's files from a finding's folder, and the folder too unless a user has put more there.
pub(super) fn remove(path: &Path) {
    let written = Folder::read(path).map(|folder| folder.files.into_keys()).into_iter().flatten();
    for name in [RECORD.into(), DRAFT.into()].into_iter().chain(written) {
        _ = fs::remove_file(path.join::<String>(name));
    }
    _ = fs::remove_dir(path);
}
