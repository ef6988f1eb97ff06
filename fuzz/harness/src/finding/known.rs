//! The bugs that a user has listed, so that a job fails only on new ones.
//!
//! A finding is excused only if each of its failures was reduced, and a listed bug
//! [explains](super::evidence) each. A bug that is fixed, or was not reduced, explains nothing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::evidence::{Cause, Example};
use super::folder::RECORD;
use super::{Finding, Folder, Form, Marks, Shelf};
use crate::verdict::Kind;
use crate::{Error, Target, stored};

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
    /// Of each of the folder's forms.
    causes: Vec<Option<Cause>>,
    /// How its reproducer fared, by compiler.
    standings: BTreeMap<String, Standing>,
    is_met: bool,
}

impl Listed {
    fn new(signature: &str, folder: Option<Folder>) -> Listed {
        let causes =
            folder.iter().flat_map(Folder::forms).map(|it| Cause::of(&it.evidence)).collect();
        Listed {
            signature: signature.into(),
            folder,
            causes,
            standings: BTreeMap::new(),
            is_met: false,
        }
    }

    /// Its forms that may explain a failure of this compiler and class.
    fn covering(&self, compiler: &str, class: &str) -> Vec<(&Form, Option<&Cause>)> {
        let is_there = |folder: &&Folder| match self.standings.get(compiler) {
            Some(&standing) => standing == Standing::Present,
            None => folder.record.finding.compiler == compiler,
        };
        let forms = self.folder.iter().filter(is_there).flat_map(Folder::forms);
        let has_evidence = |(form, cause): &(&Form, Option<&Cause>)| {
            form.marks.class == class && (cause.is_some() || form.evidence.is_partial)
        };
        forms.zip(self.causes.iter().map(Option::as_ref)).filter(has_evidence).collect()
    }

    fn covers(&self, compiler: &str, class: &str) -> bool {
        if self.folder.is_some() {
            return !self.covering(compiler, class).is_empty();
        }
        // A signature that starts with a pass may be of any back end.
        let wrong_code = format!(" {}", Kind::WrongCode);
        let heading = self.signature.split_once(&wrong_code).map(|parts| parts.0);
        let is_of_pass = heading.is_some_and(|it| {
            Target::all().all(|target| it.split(' ').next() != Some(target.family))
        });
        self.signature.starts_with(class) || is_of_pass && class.ends_with(&wrong_code)
    }

    /// `marks` are those of the example's finding.
    fn explains(&self, compiler: &str, marks: &Marks, example: &Example) -> bool {
        let by_form = |(form, cause): (&Form, Option<&Cause>)| match cause {
            _ if form.evidence.is_partial => example.fits(marks, &form.marks.signature()),
            _ if form.marks.trail.blames_another_pass(&marks.trail) => false,
            cause => cause.is_some_and(|cause| cause.explains(example)),
        };
        match self.folder {
            Some(_) => self.covering(compiler, &marks.class).into_iter().any(by_form),
            None => example.fits(marks, &self.signature),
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
        let forms = self.0.iter().flat_map(|bug| bug.covering(compiler, class));
        forms.map(|(form, _)| &form.marks).collect()
    }

    pub fn explains_example(&self, compiler: &str, marks: &Marks, example: &Example) -> bool {
        self.0.iter().any(|bug| bug.explains(compiler, marks, example))
    }

    /// For each example of a finding, whether it is explained.
    fn verdicts<'a>(&'a self, folder: &'a Folder) -> impl Iterator<Item = bool> + 'a {
        let compiler = &folder.record.finding.compiler;
        folder.examples().map(|(marks, example)| self.explains_example(compiler, marks, example))
    }

    /// Whether a finding was reduced, and all of its failures that were are explained.
    pub fn explains(&self, folder: &Folder) -> bool {
        folder.is_reduced() && self.verdicts(folder).all(|is_explained| is_explained)
    }

    /// `Ok` if a finding is excused. Otherwise why not, if it resembles a listed bug at all.
    pub fn excuse(&self, folder: &Folder) -> Result<(), Option<Doubt>> {
        let (finding, marks) = (&folder.record.finding, folder.marks());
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
            let explains =
                |(marks, example)| bug.explains(&record.finding.compiler, marks, example);
            bug.is_met |= folder.examples().any(explains);
        }
        Finding { known: excuse.is_ok(), doubt: excuse.err().flatten(), ..record.finding.clone() }
    }

    pub fn bugs(&self) -> Vec<KnownBug> {
        let bug =
            |it: &Listed| KnownBug { signature: it.signature.clone(), standing: it.standing() };
        self.0.iter().map(bug).collect()
    }
}
