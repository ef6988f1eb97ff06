//! The files of one finding, and how two findings of one bug become one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, Example};
use super::{Finding, Marks, Oddity, draft};
use crate::case::Case;
use crate::reproduce::{self, REDUCED, SCRIPT};
use crate::setup::{Replay, Setup};
use crate::verdict::Failure;
use crate::{Error, Target, stored, written};

pub const RECORD: &str = "finding.json";
pub const DISASSEMBLY: &str = "disassembly.txt";
pub(super) const ORIGINAL: &str = "original.ll";
pub(super) const DRAFT: &str = "report.md";
const HEADING: &str = "; A finding of phizz";

/// The contents of `finding.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: String,
    pub compiler_version: String,
    #[serde(flatten)]
    pub finding: Finding,
    /// That of its reproducer.
    #[serde(flatten)]
    pub form: Form,
    /// In which the same cause has shown with other operations, or on other targets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    other_forms: Vec<Form>,
    /// The flags under which it was met, if the reproducer's are plainer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub met_under: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// Names the failure that began it, and its owner. Format 1 has none.
    #[serde(default)]
    origin: String,
    /// The failures that it counts, by the origin of the finding that first held them, so that none
    /// counts twice.
    counts: BTreeMap<String, u64>,
    /// Those of them that were only counted, and not reduced.
    #[serde(default)]
    unexamined: BTreeMap<String, u64>,
    pub(crate) command: Replay,
    /// The other files of the folder that phizz wrote, but for the draft.
    files: Vec<String>,
}

/// Failures that look alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Form {
    pub marks: Marks,
    /// It has no example unless it was reduced.
    #[serde(default)]
    pub evidence: Evidence,
}

/// What the draft shows of an [`Exhibit`](crate::compiler::Exhibit).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    pub program: String,
    pub command: String,
    /// With its language.
    pub output: Option<(String, String)>,
    pub link: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Folder {
    pub record: Record,
    pub files: BTreeMap<String, String>,
    /// The count at which the next repeat is reduced.
    pub next_sample: u64,
    /// The folders that it was read from, until their notes are saved with it.
    #[serde(skip)]
    pub(super) sources: Vec<PathBuf>,
    /// Whether it holds one failure, and has not been saved.
    #[serde(skip)]
    is_fresh: bool,
}

impl Folder {
    /// `failure` is that of `reduced`.
    pub fn new(
        original: &Case,
        reduced: &Case,
        failure: &Failure,
        target: Target,
        form: Form,
        setup: &Setup,
        owner: &str,
    ) -> Folder {
        let text =
            |(name, case): (&str, &Case)| (name.into(), setup.compiler.text(&case.to_program()));
        let files = BTreeMap::from([(ORIGINAL, original), (REDUCED, reduced)].map(text));
        let origin = stored::digest((owner, &form.marks.class, &files));
        let mut finding = Finding::new(failure, reduced, target, Path::new(""), setup);
        finding.assessment.reduced = Some(!form.evidence.examples.is_empty());
        finding.assessment.oddities = Oddity::all_in(&reduced.module);
        let record = Record {
            version: stored::VERSION.into(),
            compiler_version: setup.compiler.version(),
            finding,
            form,
            other_forms: Vec::new(),
            met_under: None,
            excerpt: None,
            counts: BTreeMap::from([(origin.clone(), 1)]),
            origin,
            unexamined: BTreeMap::new(),
            command: setup.replay_of(failure, target),
            files: Vec::new(),
        };
        Folder { record, files, next_sample: 1, sources: Vec::new(), is_fresh: true }
    }

    pub fn read(path: &Path) -> Result<Folder, Error> {
        let mut record: Record = stored::read_json(&path.join(RECORD))?;
        record.finding.file = path.join(REDUCED);
        let mut files = BTreeMap::new();
        for name in record.files.iter().filter(|name| written::is_plain(name)) {
            files.insert(name.clone(), without_heading(&stored::read_text(&path.join(name))?));
        }
        if record.origin.is_empty() {
            record.migrate(files.get(ORIGINAL) != files.get(REDUCED));
        }
        Ok(Folder { record, files, next_sample: 0, sources: vec![path.into()], is_fresh: false })
    }

    /// Those of its reproducer.
    pub fn marks(&self) -> &Marks {
        &self.record.form.marks
    }

    pub fn forms(&self) -> impl Iterator<Item = &Form> + Clone {
        [&self.record.form].into_iter().chain(&self.record.other_forms)
    }

    pub(super) fn examples(&self) -> impl Iterator<Item = (&Marks, &Example)> {
        self.forms().flat_map(|form| form.evidence.examples.iter().map(|it| (&form.marks, it)))
    }

    /// The least is that of the better reproducer.
    pub fn grade(&self) -> (bool, usize, u64) {
        let Finding { assessment, instructions, .. } = &self.record.finding;
        (!self.is_reduced(), assessment.oddities.len(), *instructions)
    }

    pub fn count(&self) -> u64 {
        self.record.counts.values().sum()
    }

    /// Counts a failure that was not reduced.
    pub fn count_repeat(&mut self, target: Target) {
        let Record { origin, counts, unexamined, .. } = &mut self.record;
        for counts in [counts, unexamined] {
            *counts.entry(origin.clone()).or_default() += 1;
        }
        self.add_targets([target.to_string()]);
    }

    pub fn is_reduced(&self) -> bool {
        !self.record.form.evidence.examples.is_empty()
    }

    pub(super) fn has_unexamined(&self) -> bool {
        !self.record.unexamined.is_empty()
    }

    /// Whether all the failures that the other only counted are among this one's.
    pub(super) fn has_unexamined_of(&self, other: &Folder) -> bool {
        let own = &self.record.unexamined;
        other.record.unexamined.iter().all(|(origin, count)| own.get(origin) >= Some(count))
    }

    pub fn origin(&self) -> &str {
        &self.record.origin
    }

    /// Its own, and those of the findings that it took in.
    pub fn origins(&self) -> impl Iterator<Item = &String> {
        self.record.counts.keys()
    }

    /// Takes in a saved finding whose failures it counts already.
    pub fn supersede(&mut self, origin: String) {
        self.record.counts.entry(origin).or_default();
    }

    pub(super) fn shares_failures_with(&self, other: &Folder) -> bool {
        self.origins().any(|origin| other.record.counts.contains_key(origin))
    }

    fn add_targets(&mut self, more: impl IntoIterator<Item = String>) {
        let targets = &mut self.record.finding.targets;
        targets.extend(more);
        targets.sort_by_key(|name| name.parse::<Target>().ok());
        targets.dedup();
    }

    /// Agreement is asked of every pair of forms, so that no chain of likenesses joins two bugs.
    pub fn is_same_bug(&self, other: &Folder) -> bool {
        let pairs = self.forms().flat_map(|own| other.forms().map(|it| (&own.marks, &it.marks)));
        self.record.finding.compiler == other.record.finding.compiler
            && self.is_reduced() == other.is_reduced()
            && (pairs.clone().any(|(own, it)| own.is_same_form(it))
                || pairs.clone().all(|(own, it)| own.has_same_cause(it)))
    }

    /// Keeps the better reproducer, or else this one's.
    pub(super) fn merged(mut self, mut other: Folder) -> Folder {
        let (origin, is_overlapping) =
            (self.record.origin.clone(), self.shares_failures_with(&other));
        if other.is_fresh {
            // It has no folder to be found by, so it needs no origin of its own.
            other.record.counts = BTreeMap::from([(
                origin.clone(),
                self.record.counts.get(&origin).unwrap_or(&0) + 1,
            )]);
        }
        if other.grade() < self.grade() {
            std::mem::swap(&mut self, &mut other);
        }
        let is_comparable = self.is_reduced() == other.is_reduced();
        let Record { finding, form, other_forms, counts, unexamined, .. } = other.record;
        for form in [form].into_iter().chain(other_forms).filter(|_| is_comparable) {
            self.record.take_in(form, is_overlapping);
        }
        for (own, more) in
            [(&mut self.record.counts, counts), (&mut self.record.unexamined, unexamined)]
        {
            for (origin, count) in more {
                let own = own.entry(origin).or_default();
                *own = count.max(*own);
            }
        }
        self.add_targets(finding.targets);
        self.next_sample = self.next_sample.max(other.next_sample);
        self.sources.append(&mut other.sources);
        (self.record.origin, self.is_fresh) = (origin, false);
        self
    }

    /// Brings the finding up to date for a folder at `path`, and gives its files. The record is last.
    pub(super) fn render(&mut self, path: &Path) -> Vec<(String, String)> {
        self.is_fresh = false;
        let count = self.count();
        let record = &mut self.record;
        self.files
            .entry(SCRIPT.into())
            .or_insert_with(|| reproduce::with_phizz(&record.command, record.finding.kind));
        record.files = self.files.keys().cloned().collect();
        let finding = &mut record.finding;
        (finding.signature, finding.count, finding.file) =
            (record.form.marks.signature(), count, path.join(REDUCED));
        finding.replay = record.command.of(&finding.file);

        // Each line has a bar, so that no compiler's message can pass for a header.
        let lines = String::from_iter(
            finding.to_string().split(['\n', '\r']).map(|line| format!("; | {line}\n")),
        );
        let comment =
            format!("{HEADING} {}, in format {}.\n{lines}\n", record.version, stored::FORMAT);
        let record = stored::to_json(record);
        let mut files = self.files.clone();
        files.entry(REDUCED.into()).or_default().insert_str(0, &comment);
        files
            .into_iter()
            .chain([(DRAFT.into(), draft::write(self)), (RECORD.into(), record)])
            .collect()
    }
}

impl Record {
    fn take_in(&mut self, form: Form, is_overlapping: bool) {
        let is_same = |own: &&mut Form| own.marks.is_same_form(&form.marks);
        let same = [&mut self.form].into_iter().chain(&mut self.other_forms).find(is_same);
        match same {
            Some(own) => {
                own.marks.merge(&form.marks);
                own.evidence.merge(form.evidence, is_overlapping);
            }
            None => self.other_forms.push(form),
        }
    }

    /// From format 1, which kept only the features that a finding's reduced failures shared.
    fn migrate(&mut self, is_reduced: bool) {
        self.origin =
            self.counts.keys().next().cloned().unwrap_or_else(|| self.form.marks.signature());
        self.counts.entry(self.origin.clone()).or_insert(1);
        self.unexamined = self.counts.clone();
        self.unexamined.retain(|_, count| *count > 1);
        if is_reduced {
            let example = Example::new(self.form.marks.core.clone());
            self.form.evidence = Evidence { is_partial: true, ..Evidence::of(example, false) };
        }
    }
}

/// A file's text without the comment that phizz puts above a reproducer.
pub(super) fn without_heading(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let parts = text.split_once("\n\n").filter(|_| text.starts_with(HEADING));
    parts.map_or(&*text, |parts| parts.1).into()
}
