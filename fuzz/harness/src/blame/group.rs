//! Groups failures into bugs, and decides which are worth reducing.
//!
//! A group's *core* is the features that all its minimal programs share, and so what the bug seems
//! to need. Its *key* is the rarest of those, by a fixed sample of programs, and gives the signature.
//! A failure that lacks the key of every group in its class is a new bug, however rare, and is
//! reduced. Any other is counted as a repeat, and is reduced only now and then, or if it still
//! fails without the operations of the known bugs. The groups depend only on the order of failures.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use phizz_engine::Target;

use super::{Blame, Features, Replay, features};
use crate::Error;
use crate::campaign::Series;
use crate::case::Case;
use crate::finding::{Finding, Folder};
use crate::reduce::{Reducer, SameFailure};
use crate::setup::Setup;
use crate::tester::Tester;
use crate::verdict::{Failure, Kind};
use crate::wrap::callable;

/// The sample that says how common each feature is.
const SAMPLE_PROGRAMS: u64 = 200;
const SAMPLE_SIZE: u32 = 60;

/// A failure of a campaign.
pub struct Sighting {
    pub target: Target,
    pub case: Case,
    pub failure: Failure,
    pub blame: Blame,
}

/// What a reduction showed.
struct Minimal {
    case: Case,
    failure: Failure,
    core: Features,
}

struct Group {
    class: String,
    core: Features,
    key: Features,
    count: u64,
    /// The count at which the next repeat is reduced.
    next_sample: u64,
    targets: BTreeSet<Target>,
    /// The member with the smallest reproducer.
    folder: Folder,
}

pub struct Groups<'a> {
    setup: &'a Setup<'a>,
    out: &'a Path,
    reduces: bool,
    groups: Vec<Group>,
    /// By class: in how many programs of the sample each feature occurs.
    frequencies: HashMap<String, HashMap<&'static str, u32>>,
}

impl<'a> Groups<'a> {
    /// Findings are saved under `out`, as soon as they are made or improved.
    pub fn new(setup: &'a Setup<'a>, out: &'a Path, reduces: bool) -> Groups<'a> {
        Groups { setup, out, reduces, groups: Vec::new(), frequencies: HashMap::new() }
    }

    /// Counts a failure, and gives its finding if that is new. `is_late` spares all repeats.
    pub fn add(
        &mut self,
        mut sighting: Sighting,
        tester: &mut Tester,
        is_late: bool,
    ) -> Result<Option<&Finding>, Error> {
        // Reduction judges by running the code, which need not show what a proof found.
        if sighting.failure.kind == Kind::Refuted {
            let (case, failure) = (sighting.case.clone(), sighting.failure.clone());
            return self.join(sighting, Minimal { case, failure, core: Features::new() });
        }
        if let Some(index) = self.likeliest(&sighting.blame)
            && (is_late || !self.is_worth_a_look(index, &mut sighting, tester)?)
        {
            self.groups[index].count += 1;
            self.groups[index].targets.insert(sighting.target);
            return Ok(None);
        }
        let minimal = self.minimise(&sighting, tester)?;
        self.join(sighting, minimal)
    }

    /// Saves the final counts, and gives the findings in the order of their signatures.
    pub fn finish(mut self) -> Result<Vec<Finding>, Error> {
        self.groups.iter_mut().try_for_each(|group| group.save(self.setup, self.out))?;
        let mut findings =
            Vec::from_iter(self.groups.into_iter().map(|group| group.folder.finding));
        findings.sort_by(|left, right| left.signature.cmp(&right.signature));
        Ok(findings)
    }

    fn of_class(&self, blame: &Blame) -> impl Iterator<Item = (usize, &Group)> {
        self.groups.iter().enumerate().filter(|(_, group)| group.class == blame.class)
    }

    /// Of the groups that could explain a failure, the one with the most members.
    fn likeliest(&self, blame: &Blame) -> Option<usize> {
        let possible =
            self.of_class(blame).filter(|(_, group)| group.key.is_subset(&blame.features));
        possible.max_by_key(|(_, group)| group.count).map(|(index, _)| index)
    }

    /// Whether a likely repeat may still improve its group, or be another bug.
    fn is_worth_a_look(
        &mut self,
        index: usize,
        sighting: &mut Sighting,
        tester: &mut Tester,
    ) -> Result<bool, Error> {
        let group = &mut self.groups[index];
        if !self.reduces {
            Ok((sighting.case.module.instruction_count() as u64)
                < group.folder.finding.instructions)
        } else if group.count >= group.next_sample {
            group.next_sample = 2 * group.count;
            Ok(true)
        } else {
            self.strip_known_bugs(sighting, tester)
        }
    }

    /// Takes the operations of its class's known bugs out of a failure, if it then still fails and
    /// lacks their keys. That costs one test of the engine, where a reduction costs a hundred.
    fn strip_known_bugs(
        &self,
        sighting: &mut Sighting,
        tester: &mut Tester,
    ) -> Result<bool, Error> {
        let Some(trial) =
            sighting.failure.trial.filter(|_| self.setup.compiler.as_engine().is_some())
        else {
            return Ok(false);
        };
        let known = || self.of_class(&sighting.blame).map(|(_, group)| group);
        let is_known = |family| known().any(|group| group.core.contains(family));
        let avoided = known().map(|group| group.key.clone()).collect();
        let mut judge = SameFailure { avoided, ..self.judge(sighting, tester) };
        let case =
            Case { trials: vec![sighting.case.trials[trial].clone()], ..sighting.case.clone() };
        let stripped = Reducer::new(case, &mut judge)
            .without(|op| features::family(op).is_some_and(is_known))?;
        let Some(case) = stripped else { return Ok(false) };
        *sighting =
            Sighting { case, failure: judge.failure, blame: judge.blame, target: sighting.target };
        Ok(true)
    }

    /// A judge that keeps a failure from slipping to a known bug whose key it lacks.
    fn judge<'t, 'c>(
        &self,
        sighting: &Sighting,
        tester: &'t mut Tester<'c>,
    ) -> SameFailure<'t, 'c> {
        let (failure, blame) = (sighting.failure.clone(), sighting.blame.clone());
        let keys = self.of_class(&blame).map(|(_, group)| group.key.clone());
        let avoided = keys.filter(|key| !key.is_subset(&blame.features)).collect();
        SameFailure { tester, failure, blame, avoided }
    }

    /// Reduces the case, and then what the blamed pass got from that.
    fn minimise(&self, sighting: &Sighting, tester: &mut Tester) -> Result<Minimal, Error> {
        let mut judge = self.judge(sighting, tester);
        let mut minimal = Minimal {
            case: sighting.case.clone(),
            failure: sighting.failure.clone(),
            core: Features::new(),
        };
        if self.reduces {
            let mut case = reduce(sighting.case.clone(), &mut judge)?;
            minimal.core = &sighting.blame.features & &judge.blame.features;
            if let Some(lowered) = judge.blame.input_of_pass(&case, judge.tester)
                && judge.accepts_alone(&lowered)
            {
                let lowered = reduce(lowered, &mut judge)?;
                minimal.core = &minimal.core & &judge.blame.features;
                case = std::cmp::min_by_key(case, lowered, |case| case.module.instruction_count());
            }
            case.rename_symbols(|name| name.replacen(Series::prefix_of(name), "", 1));
            if let Some(failure) = judge.tester.test(&callable(&case)).failure() {
                (minimal.case, minimal.failure) = (case, failure.clone());
            }
        }
        minimal.failure.pass = sighting.blame.pass(&minimal.case, &minimal.failure, judge.tester);
        Ok(minimal)
    }

    /// Puts a reduced failure in a group, which takes in every other that it then explains.
    fn join(&mut self, sighting: Sighting, minimal: Minimal) -> Result<Option<&Finding>, Error> {
        let Sighting { target, case, blame: Blame { class, .. }, .. } = sighting;
        let mut group = Group {
            key: self.key(&class, target, &minimal.core),
            folder: Folder::new(case, minimal.case, &minimal.failure, target, self.setup),
            class,
            core: minimal.core,
            count: 1,
            next_sample: 1,
            targets: BTreeSet::from([target]),
        };
        let mut is_new = true;
        while let Some(index) = self.groups.iter().position(|known| known.is_same_bug(&group)) {
            let known = self.groups.remove(index);
            let key = self.key(&group.class, target, &(&known.core & &group.core));
            group = known.merged(group, key);
            is_new = false;
        }
        group.save(self.setup, self.out)?;
        let group = self.groups.push_mut(group);
        Ok(is_new.then_some(&group.folder.finding))
    }

    /// An outside compiler has no rules to count, so there every operation is part of the key.
    fn key(&mut self, class: &str, target: Target, core: &Features) -> Features {
        if self.setup.compiler.as_engine().is_none() || core.len() < 2 {
            return core.clone();
        }
        let frequencies = self
            .frequencies
            .entry(class.into())
            .or_insert_with(|| sample(self.setup, class, target));
        core.iter().copied().min_by_key(|feature| frequencies.get(feature)).into_iter().collect()
    }
}

/// The sample is the same for every seed, size and option, and for the two plain targets.
fn sample(setup: &Setup, class: &str, target: Target) -> HashMap<&'static str, u32> {
    const PLAIN: [Target; 2] = [Target::X86_64, Target::AArch64];
    let mut frequencies = HashMap::new();
    let series = Series { setup: &Setup::new(setup.compiler), seed: 0, size: SAMPLE_SIZE };
    for index in 0..SAMPLE_PROGRAMS {
        let target = if PLAIN.contains(&target) { PLAIN[index as usize % 2] } else { target };
        let case = series.case(index, target);
        let features =
            Replay::new(&case, setup.compiler, target).map(|replay| replay.features(class, &case));
        features
            .into_iter()
            .flatten()
            .for_each(|feature| *frequencies.entry(feature).or_default() += 1);
    }
    frequencies
}

/// Within a budget, which is small if each test may take until a time limit.
fn reduce(case: Case, judge: &mut SameFailure) -> Result<Case, Error> {
    let (size, trial) = (case.module.instruction_count() as u64, judge.failure.trial);
    let compiler_hangs = judge.failure.kind == Kind::Hang && trial.is_none();
    let mut reducer = Reducer::new(case, judge);
    reducer.budget = if compiler_hangs { 10 * size } else { 100_000 + 200 * size };
    reducer.run(trial)
}

impl Group {
    /// Whether either always has the other's key. A bug with no key explains only its like.
    fn is_same_bug(&self, other: &Group) -> bool {
        let explains = |first: &Group, second: &Group| {
            !first.key.is_empty() && first.key.is_subset(&second.core)
        };
        self.class == other.class
            && (self.key == other.key || explains(self, other) || explains(other, self))
    }

    fn merged(self, later: Group, key: Features) -> Group {
        Group {
            class: self.class,
            core: &self.core & &later.core,
            key,
            count: self.count + later.count,
            next_sample: self.next_sample.max(later.next_sample),
            targets: &self.targets | &later.targets,
            folder: self.folder.or_smaller(later.folder),
        }
    }

    fn save(&mut self, setup: &Setup, out: &Path) -> Result<(), Error> {
        let key = Vec::from_iter(self.key.iter().copied()).join(", ");
        let finding = &mut self.folder.finding;
        finding.signature =
            if key.is_empty() { self.class.clone() } else { format!("{}: {key}", self.class) };
        finding.count = self.count;
        finding.targets = self.targets.iter().map(Target::to_string).collect();
        self.folder.save(setup, out)
    }
}
