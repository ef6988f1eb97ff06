//! Groups a campaign's failures into bugs, and decides which are worth reducing.
//!
//! A failure that lacks the [key](crate::finding::Marks) of every known bug in its class is a new
//! bug, however rare, and is reduced. Any other is counted as a repeat, and is reduced only now and
//! then, or if it still fails without the operations of the known bugs. The groups depend only on
//! the order of failures.

use std::collections::HashMap;

use phizz_engine::Target;

use super::triage::{Known, Minimal, Sighting};
use super::{Blame, Features, Replay, features};
use crate::Error;
use crate::campaign::Series;
use crate::finding::{Finding, Folder, Marks, Shelf};
use crate::setup::Setup;
use crate::tester::Tester;
use crate::verdict::Kind;
use crate::watch::{self, Abandoned};

/// The sample that says how common each feature is.
const SAMPLE_PROGRAMS: u64 = 200;
const SAMPLE_SIZE: u32 = 60;
/// A crash whose reproducer is this small is not reduced again.
const SMALL_ENOUGH: u64 = 10;

pub struct Groups<'a> {
    setup: &'a Setup<'a>,
    /// Findings are saved as soon as they are made or improved.
    pub shelf: Shelf,
    reduces: bool,
    /// By class: in how many programs of the sample each feature occurs.
    frequencies: HashMap<String, HashMap<String, u32>>,
}

enum Examined {
    /// Of the finding at this index.
    Repeat(usize),
    Member(Box<Folder>),
}

impl<'a> Groups<'a> {
    pub fn new(setup: &'a Setup<'a>, shelf: Shelf, reduces: bool) -> Groups<'a> {
        Groups { setup, shelf, reduces, frequencies: HashMap::new() }
    }

    /// Counts a failure, and tells `found` if it is a new bug. `is_late` spares all repeats. Gives
    /// false, and changes nothing, if the work was cancelled.
    pub fn add(
        &mut self,
        sighting: &Sighting,
        tester: &mut Tester,
        is_late: bool,
        found: impl FnOnce(&Finding),
    ) -> Result<bool, Error> {
        let (name, size) =
            (("group", sighting.target, sighting.index), sighting.case.module.instruction_count());
        let examined = match watch::attempt(name, size as u64, || {
            self.examine(sighting.clone(), tester, is_late)
        }) {
            Ok(examined) => examined?,
            Err(Abandoned::Died(_)) => self.glance(sighting),
            Err(Abandoned::Cancelled) => return Ok(false),
        };
        self.record(examined, sighting, found).map(|()| true)
    }

    /// Counts a failure without compiling anything.
    pub fn add_hastily(
        &mut self,
        sighting: &Sighting,
        found: impl FnOnce(&Finding),
    ) -> Result<(), Error> {
        self.record(self.glance(sighting), sighting, found)
    }

    fn record(
        &mut self,
        examined: Examined,
        sighting: &Sighting,
        found: impl FnOnce(&Finding),
    ) -> Result<(), Error> {
        if let Some(index) = self.likeliest(&sighting.blame) {
            let folder = &mut self.shelf.folders[index];
            if folder.count() >= folder.next_sample {
                folder.next_sample = 2 * folder.count();
            }
        }
        match examined {
            Examined::Repeat(index) => self.shelf.folders[index].count_repeat(sighting.target),
            Examined::Member(folder) => {
                let is_new = self.shelf.insert(*folder);
                let finding = self.shelf.save_last()?;
                is_new.then(|| found(finding));
            }
        }
        Ok(())
    }

    fn glance(&self, sighting: &Sighting) -> Examined {
        self.likeliest(&sighting.blame).map_or_else(
            || {
                let whole = sighting.unreduced();
                Examined::Member(Box::new(self.folder(sighting, &whole, bare_marks(&whole))))
            },
            Examined::Repeat,
        )
    }

    fn examine(
        &mut self,
        mut sighting: Sighting,
        tester: &mut Tester,
        is_late: bool,
    ) -> Result<Examined, Error> {
        // Reduction judges by running the code, which need not show what a proof found.
        if sighting.is_deadly || sighting.failure.kind == Kind::Refuted {
            return Ok(self.glance(&sighting));
        }
        if let Some(index) = self.likeliest(&sighting.blame)
            && (is_late || !self.is_worth_a_look(index, &mut sighting, tester)?)
        {
            return Ok(Examined::Repeat(index));
        }
        let minimal = sighting.minimise(&self.known(&sighting.blame), self.reduces, tester)?;
        let marks = self.marks(&minimal, sighting.target);
        let mut folder = self.folder(&sighting, &minimal, marks);
        // A reproducer that will not be kept needs no more work.
        let size = |folder: &Folder| folder.record.finding.instructions;
        if !self
            .shelf
            .folders
            .iter()
            .any(|known| known.is_same_bug(&folder) && size(known) <= size(&folder))
        {
            let (Minimal { case, failure, blame }, finding) =
                (&minimal, &mut folder.record.finding);
            finding.pass = blame.pass(case, failure, tester);
            finding.elsewhere = super::elsewhere(case, failure.kind, tester);
            folder.attach_code(case, sighting.target, tester.compiler);
        }
        Ok(Examined::Member(Box::new(folder)))
    }

    fn folder(&self, sighting: &Sighting, minimal: &Minimal, marks: Marks) -> Folder {
        let setup = self.setup.numbered(sighting.variant, sighting.target);
        Folder::new(&sighting.case, &minimal.case, &minimal.failure, sighting.target, marks, &setup)
    }

    fn of_class(&self, blame: &Blame) -> impl Iterator<Item = (usize, &Folder)> {
        self.shelf
            .folders
            .iter()
            .enumerate()
            .filter(|(_, folder)| folder.record.marks.class == blame.class)
    }

    fn known(&self, blame: &Blame) -> Vec<Known> {
        let known = |marks: &Marks| Known {
            key: marks.key().into_iter().cloned().collect(),
            core: marks.core.keys().cloned().collect(),
        };
        self.of_class(blame).map(|(_, folder)| known(&folder.record.marks)).collect()
    }

    /// Of the findings that could explain a failure, the one with the most members.
    fn likeliest(&self, blame: &Blame) -> Option<usize> {
        let explains = |folder: &Folder| {
            folder.record.marks.key().is_none_or(|key| blame.features.contains(key))
        };
        let possible = self.of_class(blame).filter(|(_, folder)| explains(folder));
        possible.max_by_key(|(_, folder)| folder.count()).map(|(index, _)| index)
    }

    /// Whether a likely repeat may still improve its finding, or be another bug.
    fn is_worth_a_look(
        &self,
        index: usize,
        sighting: &mut Sighting,
        tester: &mut Tester,
    ) -> Result<bool, Error> {
        let folder = &self.shelf.folders[index];
        let smallest = folder.record.finding.instructions;
        let is_named_by_symptom =
            sighting.blame.features.is_empty() && tester.compiler.as_engine().is_none();
        if !self.reduces {
            Ok((sighting.case.module.instruction_count() as u64) < smallest)
        } else if is_named_by_symptom
            && (smallest <= SMALL_ENOUGH || sighting.failure.kind == Kind::Hang)
        {
            Ok(false)
        } else if folder.count() >= folder.next_sample {
            Ok(true)
        } else {
            sighting.strip(&self.known(&sighting.blame), tester)
        }
    }

    fn marks(&mut self, minimal: &Minimal, target: Target) -> Marks {
        let (class, mut marks) = (&minimal.blame.class, bare_marks(minimal));
        for feature in &minimal.blame.features {
            let frequencies = self.frequencies.entry(class.clone());
            let frequencies = frequencies.or_insert_with(|| sample(self.setup, class, target));
            marks.core.insert(feature.clone(), frequencies.get(feature).copied().unwrap_or(0));
        }
        marks
    }
}

fn bare_marks(Minimal { failure, blame, .. }: &Minimal) -> Marks {
    let symptoms = Vec::from_iter(failure.trial.is_none().then(|| failure.symptom.clone()));
    Marks { class: blame.class.clone(), symptoms, ..Marks::default() }
}

/// The sample is the same for every seed, size and option, and for targets that are alike.
fn sample(setup: &Setup, class: &str, target: Target) -> HashMap<String, u32> {
    let mut frequencies = HashMap::new();
    let series = Series { setup: &Setup::new(setup.compiler), seed: 0, size: SAMPLE_SIZE };
    let targets = match (setup.compiler.as_engine(), target) {
        (Some(_), Target::X86_64 | Target::AArch64) => [Target::X86_64, Target::AArch64],
        (Some(_), Target::Sve) => [target; 2],
        _ => super::back_end(target),
    };
    for index in 0..SAMPLE_PROGRAMS {
        let target = targets[index as usize % 2];
        let case = series.case(index, target);
        let found = Replay::new(&case, setup.compiler, target).map_or_else(
            || {
                let mut found = Features::new();
                features::add_operations(&case.module, features::fine, &mut found);
                found
            },
            |replay| replay.features(class, &case),
        );
        found.into_iter().for_each(|feature| *frequencies.entry(feature).or_default() += 1);
    }
    frequencies
}
