//! The bugs that a user has listed, so that a job fails only on new ones.
//!
//! A finding is excused only if each of its failures was reduced, and a listed bug
//! [explains](super::evidence) each. A bug that is fixed, or was not reduced, explains nothing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::evidence::{Cause, Example};
use super::folder::RECORD;
use super::{Finding, Folder, Marks, Shelf};
use crate::{Error, stored};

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

/// Why a finding that resembles a known bug is not excused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    #[strum(to_string = "it was not reduced, so no known bug can excuse it")]
    Unreduced,
    #[strum(to_string = "some of its failures were only counted; run `fuzz` itself with --known")]
    Unexamined,
    #[strum(to_string = "only some of its failures fit a known bug; `fuzz --known` parts them")]
    Mixed,
    #[strum(to_string = "a known bug has this signature, but nothing shows that it is the cause")]
    Unexplained,
}

#[derive(Clone)]
struct Listed {
    signature: String,
    /// If it was listed by that.
    folder: Option<Folder>,
    cause: Option<Cause>,
    /// How its reproducer fared, by compiler.
    standings: BTreeMap<String, Standing>,
    is_met: bool,
}

impl Listed {
    fn new(signature: &str, folder: Option<Folder>) -> Listed {
        let cause = folder.as_ref().and_then(|it| Cause::of(&it.record.evidence));
        Listed {
            signature: signature.into(),
            folder,
            cause,
            standings: BTreeMap::new(),
            is_met: false,
        }
    }

    /// Whether it may explain a failure of this compiler and class.
    fn covers(&self, compiler: &str, class: &str) -> bool {
        let Some(folder) = &self.folder else { return self.signature.starts_with(class) };
        let is_there = match self.standings.get(compiler) {
            Some(&standing) => standing == Standing::Present,
            None => folder.record.finding.compiler == compiler,
        };
        let has_evidence = self.cause.is_some() || folder.record.evidence.is_partial;
        is_there && has_evidence && folder.record.marks.class == class
    }

    fn explains(&self, compiler: &str, class: &str, example: &Example) -> bool {
        self.covers(compiler, class)
            && match self.folder.as_ref().filter(|folder| !folder.record.evidence.is_partial) {
                Some(_) => self.cause.as_ref().is_some_and(|cause| cause.explains(example)),
                None => example.fits(class, &self.signature),
            }
    }

    fn standing(&self) -> Standing {
        let has = |standing| self.standings.values().any(|&other| other == standing);
        match (self.is_met || has(Standing::Present), has(Standing::Fixed)) {
            (true, _) => Standing::Present,
            (false, true) => Standing::Fixed,
            (false, false) => Standing::Unseen,
        }
    }

    fn note(&mut self, compiler: &str, standing: Standing) {
        // Where two runs differ, it excuses nothing.
        if standing != Standing::Unseen && self.standings.get(compiler) != Some(&Standing::Fixed) {
            self.standings.insert(compiler.into(), standing);
        }
    }
}

#[derive(Clone, Default)]
pub struct KnownBugs(Vec<Listed>);

impl KnownBugs {
    /// Each path is a folder that holds findings, or a file of one signature a line.
    pub fn read(paths: &[PathBuf]) -> Result<KnownBugs, Error> {
        let mut bugs = Vec::new();
        for path in paths {
            if path.is_dir() {
                for folder in Shelf::find_under(path)? {
                    bugs.push(Listed::new(&folder.record.finding.signature.clone(), Some(folder)));
                }
            } else if path.is_file() && path.with_file_name(RECORD).exists() {
                let problem = "it is a part of a finding; give --known the whole folder".into();
                return Err(Error::Input { path: path.clone(), problem });
            } else {
                let text = stored::read_text(path)?;
                let lines = text
                    .split(['\n', '\r'])
                    .map(|line| line.split(" # ").next().unwrap_or(line).trim())
                    .filter(|line| !line.is_empty() && !line.starts_with('#'));
                bugs.extend(lines.map(|line| Listed::new(line, None)));
            }
        }
        Ok(KnownBugs(bugs))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Learns how each reproducer fares with a compiler.
    pub fn try_each(
        &mut self,
        compiler: &str,
        test: impl Fn(&Folder) -> Result<Standing, Error>,
    ) -> Result<(), Error> {
        for bug in &mut self.0 {
            bug.note(compiler, bug.folder.as_ref().map_or(Ok(Standing::Unseen), &test)?);
        }
        Ok(())
    }

    /// Takes over what a campaign learnt in that way.
    pub fn learn(&mut self, compiler: &str, known: &[KnownBug]) {
        // Only with the same list can two bugs of one signature be told apart.
        let is_same_list =
            known.iter().map(|it| &it.signature).eq(self.0.iter().map(|it| &it.signature));
        for (index, bug) in self.0.iter_mut().enumerate() {
            for (place, other) in known.iter().enumerate() {
                if other.signature == bug.signature && (place == index || !is_same_list) {
                    bug.note(compiler, other.standing);
                }
            }
        }
    }

    /// Whether a failure of this compiler and class could be excused, and so must be reduced.
    pub fn covers(&self, compiler: &str, class: &str) -> bool {
        self.0.iter().any(|bug| bug.covers(compiler, class))
    }

    /// The marks of the bugs that cover a class.
    pub fn marks(&self, compiler: &str, class: &str) -> Vec<&Marks> {
        let bugs = self.0.iter().filter(|bug| bug.covers(compiler, class));
        bugs.filter_map(|bug| Some(&bug.folder.as_ref()?.record.marks)).collect()
    }

    pub fn explains_example(&self, compiler: &str, class: &str, example: &Example) -> bool {
        self.0.iter().any(|bug| bug.explains(compiler, class, example))
    }

    /// For each example of a finding, whether it is explained.
    fn verdicts<'a>(&'a self, folder: &'a Folder) -> impl Iterator<Item = bool> + 'a {
        let record = &folder.record;
        let (compiler, class) = (&record.finding.compiler, &record.marks.class);
        record.evidence.examples.iter().map(|it| self.explains_example(compiler, class, it))
    }

    /// Whether a finding was reduced, and all of its failures that were are explained.
    pub fn explains(&self, folder: &Folder) -> bool {
        folder.is_reduced() && self.verdicts(folder).all(|is_explained| is_explained)
    }

    /// `Ok` if a finding is excused. Otherwise why not, if it resembles a listed bug at all.
    pub fn excuse(&self, folder: &Folder) -> Result<(), Option<Doubt>> {
        let (finding, marks) = (&folder.record.finding, &folder.record.marks);
        let covering = || self.0.iter().filter(|bug| bug.covers(&finding.compiler, &marks.class));
        if finding.shared_with_baseline {
            return Ok(());
        } else if self.explains(folder) {
            // A user who lists a finding accepts the failures that it had counted by then.
            let is_accepted =
                |bug: &Listed| bug.folder.as_ref().is_some_and(|it| it.has_unexamined_of(folder));
            let is_settled = !folder.has_unexamined() || covering().any(is_accepted);
            return if is_settled { Ok(()) } else { Err(Some(Doubt::Unexamined)) };
        }
        let is_namesake = self.0.iter().any(|bug| bug.signature == marks.signature());
        Err(if !folder.is_reduced() {
            (is_namesake || covering().next().is_some()).then_some(Doubt::Unreduced)
        } else if self.verdicts(folder).any(|is_explained| is_explained) {
            Some(Doubt::Mixed)
        } else {
            is_namesake.then_some(Doubt::Unexplained)
        })
    }

    /// A folder's finding, marked if it is excused.
    pub fn mark(&mut self, folder: &Folder) -> Finding {
        let (record, excuse) = (&folder.record, self.excuse(folder));
        for bug in &mut self.0 {
            let explains = |it| bug.explains(&record.finding.compiler, &record.marks.class, it);
            bug.is_met |= record.evidence.examples.iter().any(explains);
        }
        Finding { known: excuse.is_ok(), doubt: excuse.err().flatten(), ..record.finding.clone() }
    }

    pub fn bugs(&self) -> Vec<KnownBug> {
        let bug =
            |it: &Listed| KnownBug { signature: it.signature.clone(), standing: it.standing() };
        self.0.iter().map(bug).collect()
    }
}
