//! Carries out a failure's brief: reduces it, gathers its evidence, and makes a finding of it.

use std::sync::Arc;

use super::clues::{self, Census};
use super::presentation::Presentation;
use super::sighting::{Minimal, Sighting};
use super::{Approach, Brief, Neighbour};
use crate::blame::{self, Blame, operations};
use crate::finding::evidence::{Evidence, Example};
use crate::finding::{Folder, Form, KnownBugs, Marks, Trail};
use crate::reduce::Failing;
use crate::setup::Setup;
use crate::tester::Tester;
use crate::watch::{self, Abandoned};
use crate::{Error, Target};

/// The further paths along which a bug's first failure is reduced, where that needs no outside
/// program. Later ones get fewer.
const FIRST_DETOURS: u64 = 8;
/// The most further paths for a failure that a listed bug covers, but does not yet explain.
const MOST_DETOURS: u64 = 4;

pub struct Examiner<'a> {
    pub setup: &'a Setup<'a>,
    pub listed: Arc<KnownBugs>,
    pub reduces: bool,
    /// Those under test, on which a reproducer is tried too.
    pub targets: Vec<Target>,
    /// [That](crate::finding::Shelf::owner) of its findings.
    owner: String,
    census: Arc<Census>,
}

pub enum Assignment {
    /// It is taken for what it looks like.
    Unexamined,
    Member(Box<Folder>),
}

impl<'a> Examiner<'a> {
    pub fn new(setup: &'a Setup<'a>, listed: KnownBugs, owner: &str) -> Examiner<'a> {
        let (targets, census) = Default::default();
        Examiner {
            setup,
            listed: listed.into(),
            reduces: true,
            targets,
            owner: owner.into(),
            census,
        }
    }

    /// The same, for failures under another setup of the same compiler.
    pub fn under<'b>(&self, setup: &'b Setup<'b>) -> Examiner<'b> {
        let (listed, targets, census) =
            (self.listed.clone(), self.targets.clone(), self.census.clone());
        Examiner {
            setup,
            listed,
            reduces: self.reduces,
            targets,
            owner: self.owner.clone(),
            census,
        }
    }

    /// Whether a listed bug explains a failure.
    pub fn is_excused(&self, sighting: &Sighting, tester: &mut Tester) -> Result<bool, Error> {
        if !self.is_covered(&sighting.blame) || !sighting.can_be_reduced() {
            return Ok(false);
        }
        let (mut sighting, known) = (sighting.clone(), self.known(&sighting.blame, &[]));
        sighting.strip(&known, tester)?;
        let minimal = sighting.minimise(&known, tester)?;
        let form = self.form(&sighting, &minimal, &[], tester)?;
        Ok(self.listed.explains(&self.folder(&sighting, &minimal.failing, form)))
    }

    /// `None` if the work was cancelled.
    pub fn attempt(
        &self,
        sighting: &Sighting,
        brief: &Brief,
        tester: &mut Tester,
    ) -> Result<Option<Assignment>, Error> {
        let name = ("group", sighting.target, sighting.index);
        let size = sighting.case.module.instruction_count() as u64;
        match watch::attempt(name, size, || self.examine(sighting.clone(), brief, tester)) {
            Ok(assignment) => assignment.map(Some),
            Err(Abandoned::Died(_)) => Ok(Some(Assignment::Unexamined)),
            Err(Abandoned::Cancelled) => Ok(None),
        }
    }

    fn examine(
        &self,
        mut sighting: Sighting,
        brief: &Brief,
        tester: &mut Tester,
    ) -> Result<Assignment, Error> {
        let (neighbours, known) =
            (&brief.neighbours, self.known(&sighting.blame, &brief.neighbours));
        match brief.approach {
            Approach::Count => return Ok(Assignment::Unexamined),
            Approach::Strip if !sighting.strip(&known, tester)? => {
                return Ok(Assignment::Unexamined);
            }
            Approach::StripAndReduce => _ = sighting.strip(&known, tester)?,
            Approach::Strip | Approach::Reduce | Approach::Sample => {}
        }
        sighting.variant.into_iter().for_each(|variant| tester.choose(variant));
        let minimal =
            if self.reduces { sighting.minimise(&known, tester)? } else { sighting.unreduced() };
        let form = self.form(&sighting, &minimal, neighbours, tester)?;
        let mut folder = self.folder(&sighting, &minimal.failing, form);
        if !self.is_redundant(&folder, neighbours) {
            let (setup, targets) = (&self.setup_of(&sighting), &self.targets);
            let presentation = Presentation {
                setup,
                family: self.setup.compiler,
                targets,
                original: &sighting.case,
                owner: &self.owner,
            };
            folder = presentation.of(minimal, folder.record.form, tester)?;
        }
        Ok(Assignment::Member(Box::new(folder)))
    }

    /// Whether a finding will give way to a better one, whatever else is learnt of it.
    fn is_redundant(&self, folder: &Folder, neighbours: &[Neighbour]) -> bool {
        let is_explained = self.listed.explains(folder);
        let takes_it = |it: &Neighbour| {
            it.marks.is_same_form(folder.marks())
                && (it.is_explained, !it.grade.0) == (is_explained, folder.is_reduced())
                && it.grade <= folder.grade()
        };
        // Only a trail can tell two bugs of one form apart.
        let needs_trail = folder.is_reduced() && !is_explained && !self.is_cheap();
        !needs_trail && neighbours.iter().any(takes_it)
    }

    pub(super) fn unreduced(&self, sighting: &Sighting) -> Folder {
        let whole = sighting.unreduced();
        self.folder(sighting, &whole.failing, bare_form(&whole))
    }

    pub(super) fn is_covered(&self, blame: &Blame) -> bool {
        self.reduces && self.listed.covers(self.setup.compiler.name(), &blame.class)
    }

    /// Whether a reduction takes moments, since it starts no program.
    pub(super) fn is_cheap(&self) -> bool {
        self.setup.compiler.files().is_empty()
    }

    /// The marks of the bugs in a class that were met or are listed.
    fn known<'k>(&'k self, blame: &Blame, neighbours: &'k [Neighbour]) -> Vec<&'k Marks> {
        let listed = self.listed.marks(self.setup.compiler.name(), &blame.class);
        neighbours.iter().map(|it| &it.marks).chain(listed).collect()
    }

    fn form(
        &self,
        sighting: &Sighting,
        minimal: &Minimal,
        neighbours: &[Neighbour],
        tester: &mut Tester,
    ) -> Result<Form, Error> {
        let (mut form, compiler, target) =
            (bare_form(minimal), self.setup.compiler, sighting.target);
        if minimal.is_reduced {
            let Blame { features, class, .. } = &minimal.blame;
            form.marks.core =
                self.census.of(&operations::essential(features), class, compiler, target);
            if compiler.tracer().is_none() {
                let traits = operations::of(&minimal.failing.case.module, operations::fine);
                form.marks.trail = Trail::new(blame::scope(tester.compiler, target), traits);
            }
            let example = self.example(sighting, minimal, (&form.marks, neighbours), tester)?;
            form.evidence = Evidence::of(example, compiler.tracer().is_some());
        }
        Ok(form)
    }

    /// Reduces a failure along further paths, to learn which of its clues are there by chance.
    fn example(
        &self,
        sighting: &Sighting,
        minimal: &Minimal,
        (marks, neighbours): (&Marks, &[Neighbour]),
        tester: &mut Tester,
    ) -> Result<Example, Error> {
        let (compiler, class, target) = (self.setup.compiler, &marks.class, sighting.target);
        let may_be_same =
            |it: &&Neighbour| it.marks.key().is_none_or(|key| marks.core.contains_key(key));
        let earlier = neighbours.iter().filter(may_be_same).map(|it| it.failures).max();
        let detours = match self.is_covered(&minimal.blame) {
            // Each test of a compiler that hangs takes until its time limit.
            _ if sighting.failure.is_compilers_hang() => 0,
            true => MOST_DETOURS,
            false if self.is_cheap() => FIRST_DETOURS / (1 + earlier.unwrap_or(0)),
            false => 0,
        };
        let known = self.known(&sighting.blame, neighbours);
        // A program may have two bugs, and a path that ends at a listed one says nothing of the other.
        let listed = self.listed.marks(compiler.name(), class);
        let has_slipped = |other: &Minimal| {
            let mut keys = listed.iter().filter_map(|marks| marks.key());
            keys.any(|key| {
                other.blame.features.contains(key) && !minimal.blame.features.contains(key)
            })
        };
        let clues = |minimal: &Minimal| {
            self.census.of(&clues::of(minimal, &sighting.failure), class, compiler, target)
        };
        let mut example = Example::new(clues(minimal));
        for number in 0..detours {
            if self.listed.explains_example(compiler.name(), marks, &example) {
                break;
            }
            let other = sighting.detour(number, &known, tester).minimise(&known, tester)?;
            if other.is_reduced && other.blame.class == *class && !has_slipped(&other) {
                example.add(clues(&other));
            }
        }
        Ok(example)
    }

    fn setup_of(&self, sighting: &Sighting) -> Setup<'a> {
        sighting.variant.map_or(self.setup.clone(), |it| self.setup.under(it, sighting.target))
    }

    fn folder(
        &self,
        sighting: &Sighting,
        Failing { case, failure }: &Failing,
        form: Form,
    ) -> Folder {
        let setup = self.setup_of(sighting);
        Folder::new(&sighting.case, case, failure, sighting.target, form, &setup, &self.owner)
    }
}

fn bare_form(Minimal { failing: Failing { failure, .. }, blame, .. }: &Minimal) -> Form {
    let symptoms = Vec::from_iter(failure.trial.is_none().then(|| failure.symptom.to_string()));
    let marks = Marks { class: blame.class.clone(), symptoms, ..Marks::default() };
    Form { marks, evidence: Evidence::default() }
}
