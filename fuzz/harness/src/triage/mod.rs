//! Groups failures into bugs, and decides which are worth reducing.
//!
//! A failure that lacks the [key](crate::finding::Marks) of every known bug in its class is a new
//! bug, however rare, and is reduced. So are the first few of each bug, and every one that a listed
//! bug could excuse. Any other is counted as a repeat, and is reduced only now and then, or if it
//! still fails without the operations of the known bugs. The groups depend only on the order of
//! failures.

mod clues;
mod replay;
mod sighting;

use std::collections::BTreeSet;

use self::clues::Census;
pub(crate) use self::replay::MOST_VARIANTS;
pub use self::replay::replay_known;
pub use self::sighting::Sighting;
use self::sighting::{Minimal, Neighbour};
use crate::Error;
use crate::blame::{self, Blame};
use crate::finding::evidence::{Evidence, Example};
use crate::finding::{Finding, Folder, KnownBugs, Marks, Shelf};
use crate::setup::Setup;
use crate::tester::Tester;
use crate::verdict::Kind;
use crate::watch::{self, Abandoned};

/// So many failures of each bug are all reduced, where that needs no outside program.
const FIRST_FAILURES: u64 = 64;
/// Where a listed bug covers a class, so many failures of each new finding in it are reduced.
const FIRST_NEW_FAILURES: u64 = 16;
/// The further paths along which a bug's first failure is then reduced. Later ones get fewer.
const FIRST_DETOURS: u64 = 8;
/// The most further paths for a failure that a listed bug covers, but does not yet explain.
const MOST_DETOURS: u64 = 4;
/// A crash whose reproducer is this small is not reduced again.
const SMALL_ENOUGH: u64 = 10;

pub struct Groups<'a> {
    setup: &'a Setup<'a>,
    /// Findings are saved as soon as they are made or improved.
    pub shelf: Shelf,
    /// The origins of findings that an interrupted run saved without reducing them. Each gives way
    /// when its failure is met again.
    pub provisional: Vec<String>,
    listed: KnownBugs,
    reduces: bool,
    census: Census,
}

enum Assignment {
    /// Of the finding at this index.
    Repeat(usize),
    Member(Box<Folder>),
}

impl<'a> Groups<'a> {
    pub fn new(setup: &'a Setup<'a>, shelf: Shelf, listed: KnownBugs, reduces: bool) -> Groups<'a> {
        let (provisional, census) = Default::default();
        Groups { setup, shelf, provisional, listed, reduces, census }
    }

    /// The same groups, for failures under another setup of the same compiler.
    pub fn under<'b>(self, setup: &'b Setup<'b>) -> Groups<'b> {
        let Groups { shelf, provisional, listed, reduces, census, .. } = self;
        Groups { setup, shelf, provisional, listed, reduces, census }
    }

    /// Whether a listed bug explains a failure. Nothing is counted or saved.
    pub fn is_excused(&mut self, sighting: &Sighting, tester: &mut Tester) -> Result<bool, Error> {
        Ok(self.is_covered(&sighting.blame)
            && matches!(self.examine(sighting.clone(), tester, false)?, Assignment::Member(folder) if self.listed.explains(&folder)))
    }

    /// Counts a failure, and tells `found` if it is a new bug. `is_late` spares all repeats. Gives
    /// the origin of its finding, or nothing if the work was cancelled and nothing has changed.
    pub fn add(
        &mut self,
        sighting: &Sighting,
        tester: &mut Tester,
        is_late: bool,
        found: impl FnOnce(&Finding),
    ) -> Result<Option<String>, Error> {
        let (name, size) =
            (("group", sighting.target, sighting.index), sighting.case.module.instruction_count());
        let examined = match watch::attempt(name, size as u64, || {
            self.examine(sighting.clone(), tester, is_late)
        }) {
            Ok(examined) => examined?,
            Err(Abandoned::Died(_)) => self.glance(sighting),
            Err(Abandoned::Cancelled) => return Ok(None),
        };
        self.record(examined, sighting, found).map(Some)
    }

    /// Counts a failure without compiling anything.
    pub fn add_hastily(
        &mut self,
        sighting: &Sighting,
        found: impl FnOnce(&Finding),
    ) -> Result<(), Error> {
        self.record(self.glance(sighting), sighting, found).map(drop)
    }

    fn record(
        &mut self,
        examined: Assignment,
        sighting: &Sighting,
        found: impl FnOnce(&Finding),
    ) -> Result<String, Error> {
        if let Some(index) = self.likeliest(&sighting.blame) {
            let folder = &mut self.shelf.folders[index];
            if folder.count() >= folder.next_sample {
                folder.next_sample = 2 * folder.count();
            }
        }
        // What a folder shows but for its counts, which are saved at the end.
        let outline = |shelf: &Shelf| {
            let outline =
                |it: &Folder| (it.record.marks.signature(), it.record.finding.instructions);
            BTreeSet::from_iter(shelf.folders.iter().map(outline))
        };
        let (before, count) = (outline(&self.shelf), self.shelf.folders.len());
        let (index, is_new) = match examined {
            Assignment::Repeat(index) => {
                self.shelf.folders[index].count_repeat(sighting.target);
                (index, false)
            }
            Assignment::Member(folder) => {
                let is_new = self.shelf.insert(*folder, &self.listed);
                (self.shelf.folders.len() - 1, is_new)
            }
        };
        let superseded =
            (!self.provisional.is_empty()).then(|| self.unreduced(sighting).origin().to_owned());
        let superseded = superseded.filter(|origin| self.provisional.contains(origin));
        if superseded.is_some()
            || count != self.shelf.folders.len()
            || before != outline(&self.shelf)
        {
            superseded.into_iter().for_each(|origin| self.shelf.folders[index].supersede(origin));
            let finding = self.shelf.save(index)?;
            is_new.then(|| found(finding));
        }
        Ok(self.shelf.folders[index].origin().into())
    }

    /// A failure that was not reduced never joins a finding that could be excused.
    fn glance(&self, sighting: &Sighting) -> Assignment {
        let is_covered = self.is_covered(&sighting.blame);
        let likeliest = self.likeliest_of(&sighting.blame, |it| !is_covered || !it.is_reduced());
        likeliest.map_or_else(
            || Assignment::Member(Box::new(self.unreduced(sighting))),
            Assignment::Repeat,
        )
    }

    fn unreduced(&self, sighting: &Sighting) -> Folder {
        let whole = sighting.unreduced();
        self.folder(sighting, &whole, bare_marks(&whole))
    }

    fn is_covered(&self, blame: &Blame) -> bool {
        self.reduces && self.listed.covers(self.setup.compiler.name(), &blame.class)
    }

    fn examine(
        &mut self,
        mut sighting: Sighting,
        tester: &mut Tester,
        is_late: bool,
    ) -> Result<Assignment, Error> {
        // Reduction judges by running the code, which need not show what a proof found.
        if sighting.is_deadly || sighting.failure.kind == Kind::Refuted {
            return Ok(self.glance(&sighting));
        }
        if self.is_covered(&sighting.blame) {
            // A repeat of a finding that is new excuses nothing, and so needs no evidence.
            let is_new = |it: &Folder| {
                it.count() >= FIRST_NEW_FAILURES && it.is_reduced() && !self.listed.explains(it)
            };
            if let Some(index) = self.likeliest_of(&sighting.blame, is_new) {
                return Ok(Assignment::Repeat(index));
            }
            sighting.strip(&self.neighbours(&sighting.blame), tester)?;
        } else if let Some(index) = self.likeliest(&sighting.blame)
            && (is_late
                || sighting.failure.is_shared
                || !self.is_worth_a_look(index, &mut sighting, tester)?)
        {
            return Ok(Assignment::Repeat(index));
        }
        let minimal = sighting.minimise(&self.neighbours(&sighting.blame), self.reduces, tester)?;
        let mut marks = bare_marks(&minimal);
        if minimal.is_reduced {
            let Blame { features, class, .. } = &minimal.blame;
            marks.core = self.census.of(features, class, self.setup.compiler, sighting.target);
        }
        let mut folder = self.folder(&sighting, &minimal, marks);
        if minimal.is_reduced {
            let example = self.example(&sighting, &minimal, tester)?;
            folder.record.evidence = Evidence::of(example, tester.compiler.tracer().is_some());
        }
        // A reproducer that will not be kept needs no more work.
        let size = |folder: &Folder| folder.record.finding.instructions;
        let home = self.shelf.home_of(&folder, &self.listed);
        if home.is_none_or(|index| size(&self.shelf.folders[index]) > size(&folder)) {
            let (Minimal { case, failure, .. }, finding) = (&minimal, &mut folder.record.finding);
            finding.pass = blame::culprit(case, failure, tester);
            finding.elsewhere = blame::elsewhere(case, failure, tester);
            folder.attach_code(case, sighting.target, tester.compiler);
        }
        Ok(Assignment::Member(Box::new(folder)))
    }

    /// Reduces a failure along further paths, to learn which of its clues are there by chance.
    fn example(
        &mut self,
        sighting: &Sighting,
        minimal: &Minimal,
        tester: &mut Tester,
    ) -> Result<Example, Error> {
        let (compiler, class, target) =
            (self.setup.compiler, &minimal.blame.class, sighting.target);
        let earlier = self
            .likeliest(&minimal.blame)
            .map(|it| self.shelf.folders[it].record.evidence.failures);
        let detours = match self.is_covered(&minimal.blame) {
            // Each test of a compiler that hangs takes until its time limit.
            _ if sighting.failure.is_compilers_hang() => 0,
            true => MOST_DETOURS,
            false if self.is_cheap() => FIRST_DETOURS / (1 + earlier.unwrap_or(0)),
            false => 0,
        };
        let known = self.neighbours(&sighting.blame);
        // A program may have two bugs, and a path that ends at a listed one says nothing of the other.
        let listed = self.listed.marks(compiler.name(), class);
        let has_slipped = |other: &Minimal| {
            let mut keys = listed.iter().filter_map(|marks| marks.key());
            keys.any(|key| {
                other.blame.features.contains(key) && !minimal.blame.features.contains(key)
            })
        };
        let mut clues = |minimal: &Minimal| {
            self.census.of(&clues::of(minimal, &sighting.failure), class, compiler, target)
        };
        let mut example = Example::new(clues(minimal));
        for number in 0..detours {
            if self.listed.explains_example(compiler.name(), class, &example) {
                break;
            }
            let other = sighting.detour(number, &known, tester).minimise(&known, true, tester)?;
            if other.is_reduced && other.blame.class == *class && !has_slipped(&other) {
                example.add(clues(&other));
            }
        }
        Ok(example)
    }

    /// Whether a reduction takes moments, since it starts no program.
    fn is_cheap(&self) -> bool {
        self.setup.compiler.files().is_empty()
    }

    fn folder(&self, sighting: &Sighting, minimal: &Minimal, marks: Marks) -> Folder {
        let (target, owner) = (sighting.target, self.shelf.owner());
        let setup = sighting.variant.map_or(self.setup.clone(), |it| self.setup.under(it, target));
        Folder::new(&sighting.case, &minimal.case, &minimal.failure, target, marks, &setup, owner)
    }

    fn of_class(&self, blame: &Blame) -> impl Iterator<Item = (usize, &Folder)> {
        self.shelf
            .folders
            .iter()
            .enumerate()
            .filter(|(_, folder)| folder.record.marks.class == blame.class)
    }

    fn neighbours(&self, blame: &Blame) -> Vec<Neighbour> {
        let known = |marks: &Marks| Neighbour {
            key: marks.key().into_iter().cloned().collect(),
            core: marks.core.keys().cloned().collect(),
        };
        let met = self.of_class(blame).map(|(_, folder)| &folder.record.marks);
        let listed = self.listed.marks(self.setup.compiler.name(), &blame.class);
        met.chain(listed).map(known).collect()
    }

    /// Of the findings that could explain a failure, the one with the most members.
    fn likeliest(&self, blame: &Blame) -> Option<usize> {
        self.likeliest_of(blame, |_| true)
    }

    fn likeliest_of(&self, blame: &Blame, is_eligible: impl Fn(&Folder) -> bool) -> Option<usize> {
        let explains = |folder: &Folder| {
            is_eligible(folder)
                && folder.record.marks.key().is_none_or(|key| blame.features.contains(key))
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
            sighting.blame.features.is_empty() && tester.compiler.tracer().is_none();
        if !self.reduces {
            Ok((sighting.case.module.instruction_count() as u64) < smallest)
        } else if self.is_cheap() && folder.count() < FIRST_FAILURES {
            sighting.strip(&self.neighbours(&sighting.blame), tester).map(|_| true)
        } else if is_named_by_symptom
            && (smallest <= SMALL_ENOUGH || sighting.failure.kind == Kind::Hang)
        {
            Ok(false)
        } else if folder.count() >= folder.next_sample {
            Ok(true)
        } else {
            sighting.strip(&self.neighbours(&sighting.blame), tester)
        }
    }
}

fn bare_marks(Minimal { failure, blame, .. }: &Minimal) -> Marks {
    let symptoms = Vec::from_iter(failure.trial.is_none().then(|| failure.symptom.to_string()));
    Marks { class: blame.class.clone(), symptoms, ..Marks::default() }
}
