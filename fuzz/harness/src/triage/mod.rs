//! Groups failures into bugs, and decides which are worth reducing.
//!
//! A failure takes three steps. [`Groups`] gives it a [`Brief`] from the findings so far, an
//! [`Examiner`] carries that out, and the groups record the result. Only the second step compiles
//! anything, and it depends on the brief alone, so any number of workers can do it at once.
//!
//! A failure that lacks the [key](crate::finding::Marks) of every known bug in its class is a new
//! bug, however rare, and is reduced. So are the first few of each bug, and every one that a listed
//! bug could excuse. Any other is counted as a repeat, and is reduced only now and then, or if it
//! still fails without the operations of the known bugs.

mod clues;
mod examiner;
mod presentation;
mod replay;
mod sighting;

use std::collections::BTreeSet;

pub use self::examiner::{Assignment, Examiner};
pub(crate) use self::replay::MOST_VARIANTS;
pub use self::replay::replay_known;
pub use self::sighting::Sighting;
use crate::Error;
use crate::blame::Blame;
use crate::finding::{Finding, Folder, Form, Marks, Shelf};
use crate::tester::Tester;

/// So many failures of each bug are all reduced, where that needs no outside program.
const FIRST_FAILURES: u64 = 64;
/// Where a listed bug covers a class, so many failures of each new finding in it are reduced.
const FIRST_NEW_FAILURES: u64 = 16;
/// A crash whose reproducer is this small is not reduced again.
const SMALL_ENOUGH: u64 = 10;

/// How much work a likely repeat may still get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leisure {
    Ample,
    /// None is reduced as a sample.
    Scarce,
    /// Each is only counted.
    Spent,
}

/// What is done with a failure, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Approach {
    /// It is counted with the likeliest finding, or is a finding as it stands.
    Count,
    /// No finding explains it.
    Reduce,
    /// It is reduced, without the operations of the known bugs if it still fails then.
    StripAndReduce,
    /// It is a repeat, unless it still fails without those.
    Strip,
    /// It is likely to be a repeat, and is reduced to make sure.
    Sample,
}

/// A form of a finding in the same class as a failure.
#[derive(Clone, PartialEq, Eq)]
struct Neighbour {
    marks: Marks,
    /// How many of its failures were reduced.
    failures: u64,
    /// [That](Folder::grade) of its finding.
    grade: (bool, usize, u64),
    is_explained: bool,
}

/// All that an examination takes from the findings so far.
#[derive(Clone, PartialEq, Eq)]
pub struct Brief {
    pub approach: Approach,
    neighbours: Vec<Neighbour>,
}

pub struct Groups {
    /// Findings are saved as soon as they are made or improved.
    pub shelf: Shelf,
    /// The origins of findings that an interrupted run saved without reducing them. Each gives way
    /// when its failure is met again.
    pub provisional: Vec<String>,
}

impl Groups {
    pub fn new(shelf: Shelf) -> Groups {
        Groups { shelf, provisional: Vec::new() }
    }

    /// Takes all three steps. Gives the origin of its finding, or nothing if the work was cancelled.
    pub fn add(
        &mut self,
        sighting: &Sighting,
        examiner: &Examiner,
        tester: &mut Tester,
        found: impl FnOnce(&Finding),
    ) -> Result<Option<String>, Error> {
        let brief = self.brief(sighting, examiner, Leisure::Ample);
        let assignment = examiner.attempt(sighting, &brief, tester)?;
        let record = |it| Ok(self.record(sighting, it, examiner, found)?.0.origin().into());
        assignment.map(record).transpose()
    }

    pub fn brief(&self, sighting: &Sighting, examiner: &Examiner, leisure: Leisure) -> Brief {
        let approach = self.approach(sighting, examiner, leisure);
        let neighbour = |(index, form): (usize, &Form)| {
            let folder = &self.shelf.folders[index];
            let (marks, failures) = (form.marks.clone(), form.evidence.failures);
            Neighbour {
                marks,
                failures,
                grade: folder.grade(),
                is_explained: examiner.listed.explains(folder),
            }
        };
        let neighbours = self.of_class(&sighting.blame).filter(|_| approach != Approach::Count);
        Brief { approach, neighbours: neighbours.map(neighbour).collect() }
    }

    pub fn approach(&self, sighting: &Sighting, examiner: &Examiner, leisure: Leisure) -> Approach {
        let Sighting { blame, failure, case, .. } = sighting;
        if !sighting.can_be_reduced() {
            return Approach::Count;
        } else if examiner.is_covered(blame) {
            let is_repeat = self.likeliest(blame, |it| is_settled_as_new(it, examiner)).is_some();
            return if is_repeat { Approach::Count } else { Approach::StripAndReduce };
        }
        let Some(folder) = self.likeliest(blame, |_| true).map(|it| &self.shelf.folders[it]) else {
            return Approach::Reduce;
        };
        let smallest = folder.record.finding.instructions;
        let is_named_by_symptom =
            blame.features.is_empty() && examiner.setup.compiler.tracer().is_none();
        match leisure {
            _ if failure.is_shared => Approach::Count,
            Leisure::Spent => Approach::Count,
            _ if !examiner.reduces && (case.module.instruction_count() as u64) < smallest => {
                Approach::Reduce
            }
            _ if !examiner.reduces => Approach::Count,
            _ if examiner.is_cheap() && folder.count() < FIRST_FAILURES => Approach::StripAndReduce,
            _ if is_named_by_symptom && smallest <= SMALL_ENOUGH => Approach::Count,
            Leisure::Ample
                if folder.count() >= folder.next_sample && !failure.is_compilers_hang() =>
            {
                Approach::Sample
            }
            _ if is_named_by_symptom => Approach::Count,
            _ => Approach::Strip,
        }
    }

    /// Counts a failure, and gives its finding. If that is new, it says so and tells `found`.
    pub fn record(
        &mut self,
        sighting: &Sighting,
        assignment: Assignment,
        examiner: &Examiner,
        found: impl FnOnce(&Finding),
    ) -> Result<(&Folder, bool), Error> {
        if let Some(index) = self.likeliest(&sighting.blame, |_| true) {
            let folder = &mut self.shelf.folders[index];
            if folder.count() >= folder.next_sample {
                folder.next_sample = 2 * folder.count();
            }
        }
        // What a folder shows but for its counts, which are saved at the end.
        let outline = |shelf: &Shelf| {
            BTreeSet::from_iter(shelf.folders.iter().map(|it| (it.marks().signature(), it.grade())))
        };
        let (before, count) = (outline(&self.shelf), self.shelf.folders.len());
        let (index, is_new) = self.place(sighting, assignment, examiner);
        let superseded = (!self.provisional.is_empty())
            .then(|| examiner.unreduced(sighting).origin().to_owned());
        let superseded = superseded.filter(|origin| self.provisional.contains(origin));
        if superseded.is_some()
            || count != self.shelf.folders.len()
            || before != outline(&self.shelf)
        {
            superseded.into_iter().for_each(|origin| self.shelf.folders[index].supersede(origin));
            let finding = self.shelf.save(index)?;
            is_new.then(|| found(finding));
        }
        Ok((&self.shelf.folders[index], is_new))
    }

    /// The index of its finding, and whether that is new. A failure that was not reduced never joins
    /// a finding that could be excused.
    fn place(
        &mut self,
        sighting: &Sighting,
        assignment: Assignment,
        examiner: &Examiner,
    ) -> (usize, bool) {
        let is_covered = examiner.is_covered(&sighting.blame);
        let is_eligible =
            |it: &Folder| !is_covered || !it.is_reduced() || is_settled_as_new(it, examiner);
        let folder = match (assignment, self.likeliest(&sighting.blame, is_eligible)) {
            (Assignment::Member(folder), _) => *folder,
            (Assignment::Unexamined, None) => examiner.unreduced(sighting),
            (Assignment::Unexamined, Some(index)) => {
                self.shelf.folders[index].count_repeat(sighting.target);
                return (index, false);
            }
        };
        let is_new = self.shelf.insert(folder, &examiner.listed);
        (self.shelf.folders.len() - 1, is_new)
    }

    /// Each form of this class, with the index of its finding.
    fn of_class(&self, blame: &Blame) -> impl Iterator<Item = (usize, &Form)> {
        let folders = self.shelf.folders.iter().enumerate();
        let forms = folders.flat_map(|(index, it)| it.forms().map(move |form| (index, form)));
        forms.filter(|(_, form)| form.marks.class == blame.class)
    }

    /// Of the findings that could explain a failure, the one with the most members.
    fn likeliest(&self, blame: &Blame, is_eligible: impl Fn(&Folder) -> bool) -> Option<usize> {
        let explains = |Form { marks, .. }: &Form| match marks.key() {
            Some(key) => blame.features.contains(key),
            // A reproducer with no operation must not stand for all the wrong code of a selector.
            None => marks.trail.scope.is_empty() || blame.features.is_empty(),
        };
        let possible =
            self.of_class(blame).filter(|(_, form)| explains(form)).map(|(index, _)| index);
        let folders = &self.shelf.folders;
        possible
            .filter(|&index| is_eligible(&folders[index]))
            .max_by_key(|&index| folders[index].count())
    }
}

/// A repeat of such a finding excuses nothing, and so needs no evidence.
fn is_settled_as_new(folder: &Folder, examiner: &Examiner) -> bool {
    folder.count() >= FIRST_NEW_FAILURES && folder.is_reduced() && !examiner.listed.explains(folder)
}
