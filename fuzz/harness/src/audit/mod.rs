//! Checks any number of files with one command, under the user's flags or under their `RUN` lines.
//!
//! Files are read in rounds of a bounded size, and only the report outlives a round. A file that
//! cannot be read costs only itself. The result depends on neither the jobs nor the load.

mod grouping;
mod lines;
mod shares;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use self::grouping::Grouping;
pub use self::lines::LineReport;
use self::lines::Lines;
pub(crate) use self::lines::honoured_settings;
pub use self::shares::Shares;
use crate::compiler::LitTool;
use crate::files::{Check, Checked, Configuration, Round};
use crate::finding::{KnownBug, KnownBugs};
use crate::source::{ListedFile, Listing, Source};
use crate::verdict::Problem;
use crate::watch::{self, Abandoned};
use crate::{Error, workers};

/// The text of one round, unless a single file has more.
const BYTES_PER_ROUND: u64 = 16 << 20;

pub struct Audit<'a> {
    pub check: Check<'a>,
    /// If the files' `RUN` lines choose the flags.
    pub lit: Option<&'a dyn LitTool>,
    pub out: &'a Path,
    /// If failures are reduced, grouped and saved: the bugs that fail no job.
    pub known: Option<KnownBugs>,
}

#[derive(Debug, Default, Serialize)]
pub struct Audited {
    #[serde(flatten)]
    pub checked: Checked,
    #[serde(flatten)]
    pub shares: Shares,
    /// The comparisons under each set of flags, if `RUN` lines chose them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub programs_by_flags: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub run_lines: Vec<LineReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<KnownBug>,
    /// What was wrong with each file that could not be read.
    #[serde(skip)]
    pub errors: Vec<String>,
    #[serde(skip)]
    pub files_read: u64,
    /// Whether some file leaves its target to the compiler.
    #[serde(skip)]
    pub has_open_target: bool,
}

impl Audit<'_> {
    /// `progress` hears the share of the work that is done.
    pub fn run(
        &self,
        listing: &Listing,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Audited, Error> {
        let mut audited = Audited { errors: listing.errors.clone(), ..Audited::default() };
        audited.checked.summary.changed = self.check.setup.baseline.map(|_| 0);
        let grouping = self.known.clone().map(|known| Grouping::open(self, listing, known));
        let (mut grouping, mut lines) = (grouping.transpose()?, self.lit.map(Lines::new));
        let (mut done, total) = (0, listing.files.len() as f64);
        for files in rounds(&listing.files) {
            let mut report = Checked::default();
            let read = workers::map(self.check.jobs, files, |file| Ok(read(file)))?;
            let mut sources = Vec::new();
            for (file, source) in files.iter().zip(read) {
                match (source, &lines) {
                    (Ok(source), _) => sources.push(source),
                    (Err(error), None) => audited.errors.push(error.to_string()),
                    (Err(error), Some(lines)) => {
                        lines.skip_unread(file, error, self, &mut report, &mut audited)
                    }
                }
            }
            audited.files_read += sources.len() as u64;
            let round = match &mut lines {
                Some(lines) => lines.round(&sources, self, &mut report, &mut audited.run_lines)?,
                None => {
                    audited.has_open_target |= sources.iter().any(|it| it.own_target().is_none());
                    Round::of(Configuration::of(&self.check), &sources)
                }
            };
            let round = Round { keeps_failures: grouping.is_some(), ..round };
            let progress = |share| progress((done as f64 + share * files.len() as f64) / total);
            report.merge(round.run(self.check.jobs, self.out, &progress)?);
            if let Some(grouping) = &mut grouping {
                grouping.add(&round, &mut report)?;
            }
            audited.checked.merge(report);
            done += files.len();
        }
        audited.checked.sort();
        if let Some(grouping) = grouping {
            grouping.close(&mut audited)?;
        }
        let functions = &audited.checked.functions;
        audited.shares = Shares::of(functions);
        for listed in functions.iter().filter(|it| self.lit.is_some() && it.is_compared()) {
            *audited.programs_by_flags.entry(listed.setting()).or_default() += 1;
        }
        Ok(audited)
    }
}

fn rounds(files: &[ListedFile]) -> impl Iterator<Item = &[ListedFile]> {
    let mut bytes = files.first().map_or(0, |file| file.length);
    files.chunk_by(move |_, next| {
        let fits = bytes + next.length <= BYTES_PER_ROUND;
        bytes = next.length + if fits { bytes } else { 0 };
        fits
    })
}

pub(crate) fn read(file: &ListedFile) -> Result<Source, Error> {
    let refuse = |problem: String| Err(Error::Input { path: file.path.clone(), problem });
    match watch::attempt((&file.path, "read"), file.length, || file.source()) {
        Ok(source) => source,
        Err(Abandoned::Died(death)) => refuse(Problem::from(death).to_string()),
        Err(Abandoned::Cancelled) => refuse("it was not read in time".into()),
    }
}
