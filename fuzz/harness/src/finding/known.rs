//! The bugs that a user has listed, so that a job fails only on new ones.

use std::path::PathBuf;

use phizz_engine::Target;
use serde::{Deserialize, Serialize};

use super::{Finding, Folder, REDUCED, Shelf};
use crate::files::{Check, Source};
use crate::setup::Setup;
use crate::verdict::Kind;
use crate::{Error, stored};

/// More than any compiler's rotation has.
const MOST_VARIANTS: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Standing {
    /// The campaign met it, or its reproducer still fails.
    Present,
    /// The campaign did not meet it, and no reproducer could be tried.
    Unseen,
    /// Its reproducer now passes.
    Fixed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownBug {
    pub signature: String,
    pub standing: Standing,
}

/// Each bug, with its finding if it was listed by that.
#[derive(Clone, Default)]
pub struct Known(Vec<(KnownBug, Option<Folder>)>);

impl Known {
    /// Each path is a folder that holds findings, or a file of one signature a line.
    pub fn read(paths: &[PathBuf]) -> Result<Known, Error> {
        let unseen =
            |signature: &str| KnownBug { signature: signature.into(), standing: Standing::Unseen };
        let mut bugs = Vec::new();
        for path in paths {
            if path.is_dir() {
                let folders = Shelf::find_under(path)?.into_iter();
                bugs.extend(
                    folders.map(|folder| (unseen(&folder.record.finding.signature), Some(folder))),
                );
            } else {
                let text = stored::read_text(path)?;
                let lines = text
                    .split(['\n', '\r'])
                    .map(str::trim)
                    .filter(|line| !line.is_empty() && !line.starts_with('#'));
                bugs.extend(lines.map(|line| (unseen(line), None)));
            }
        }
        Ok(Known(bugs))
    }

    /// Tries each reproducer whose target and flags are among those under test.
    pub fn replay(&mut self, setup: &Setup, targets: &[Target]) -> Result<(), Error> {
        for (bug, folder) in &mut self.0 {
            let Some(folder) = folder else { continue };
            let finding = &folder.record.finding;
            let target = targets.iter().find(|target| target.to_string() == finding.target);
            let read = |text: &String| Source::of(&finding.file, text.clone().into()).ok();
            let source = folder.files.get(REDUCED).and_then(read);
            let (Some(&target), Some(source), false) =
                (target, source, finding.kind == Kind::Refuted)
            else {
                continue;
            };
            let mut variants = (0..MOST_VARIANTS).map(|index| setup.numbered(index, target));
            let Some(setup) = variants.find(|setup| setup.compiler.flags() == finding.flags) else {
                continue;
            };
            let summary = Check { setup: &setup, targets: &[target], jobs: 1 }
                .run(&[source], &|_| {})?
                .summary;
            bug.standing = match (summary.findings.len(), summary.programs, summary.skipped) {
                (1.., ..) => Standing::Present,
                (0, 1.., 0) => Standing::Fixed,
                _ => Standing::Unseen,
            };
        }
        Ok(())
    }

    /// Takes over what a campaign learnt from the reproducers.
    pub fn learn(&mut self, learnt: &[KnownBug]) {
        for (bug, _) in self.0.iter_mut().filter(|(bug, _)| bug.standing != Standing::Present) {
            let other = learnt.iter().find(|other| {
                other.signature == bug.signature && other.standing != Standing::Unseen
            });
            bug.standing = other.map_or(bug.standing, |other| other.standing);
        }
    }

    /// A folder's finding, marked if it is listed. A bug that is fixed excuses nothing.
    pub fn mark(&mut self, folder: &Folder) -> Finding {
        let mut finding = folder.record.finding.clone();
        for (bug, listed) in self.0.iter_mut().filter(|(bug, _)| bug.standing != Standing::Fixed) {
            let is_alike = listed
                .as_ref()
                .is_some_and(|listed| listed.record.marks.is_same_bug(&folder.record.marks));
            if is_alike || bug.signature == finding.signature {
                (finding.known, bug.standing) = (true, Standing::Present);
            }
        }
        finding
    }

    pub fn bugs(&self) -> Vec<KnownBug> {
        self.0.iter().map(|(bug, _)| bug.clone()).collect()
    }
}
