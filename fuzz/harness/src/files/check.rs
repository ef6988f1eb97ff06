//! Compares each function of users' files with the reference, on each target.
//!
//! Functions are compiled in batches, each with only what it needs. A file with the header
//! `; compile: whole` is compiled as it stands, and so is one whose functions share many callees.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};

use phizz_ir::text;

use super::prepare::{Prepared, Task};
use super::{Checked, Status, together};
use crate::batch::{self, Examined, Witness};
use crate::blame::Elsewhere;
use crate::case::Case;
use crate::finding::{DEFAULT_FOLDER, Finding};
use crate::setup::Setup;
use crate::source::{Source, retarget};
use crate::summary::SkipSample;
use crate::tester::Tester;
use crate::verdict::{Failure, Problem, Verdict};
use crate::watch::{self, Abandoned};
use crate::{Error, Target, blame, plain, stored, workers, written};

/// For a compiler that takes batches.
const FUNCTIONS_PER_BATCH: usize = 64;
/// How often a whole module is tried, since its failure may come and go.
const WHOLE_TRIES: usize = 8;
/// Within an output folder.
const BATCHES: &str = "batches";

pub struct Check<'a> {
    pub setup: &'a Setup<'a>,
    /// If empty, each file's header decides, and without one every target is used.
    pub targets: &'a [Target],
    pub jobs: usize,
}

/// A function that is ready for one target.
pub(super) struct Ready<'a> {
    pub task: &'a Task<'a>,
    /// As the user wrote it.
    pub case: &'a Case,
    /// What is compiled.
    pub tested: &'a Case,
    /// Those of the function and its callees.
    pub instructions: usize,
}

impl Ready<'_> {
    fn name(&self, target: Target) -> impl std::hash::Hash {
        (&self.task.source.path, self.task.function, target)
    }

    fn is_whole(&self) -> bool {
        self.task.source.program.headers.is_whole
    }
}

impl Check<'_> {
    /// As [`Check::run_into`], with the default folder.
    pub fn run(
        &self,
        sources: &[Source],
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Checked, Error> {
        self.run_into(DEFAULT_FOLDER.as_ref(), sources, progress)
    }

    /// What shows a failure is saved under `out`, if it is not one function of a file.
    /// `progress` hears how many functions there are in all, each time that one is done.
    pub fn run_into(
        &self,
        out: &Path,
        sources: &[Source],
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Checked, Error> {
        let mut report = Checked::default();
        let is_company = |Task { source, runs, .. }: &Task| {
            source.program.headers.is_whole && runs.is_empty() && !source.program.runs.is_empty()
        };
        let tasks = sources.iter().flat_map(|source| self.tasks(source, &mut report));
        let tasks = Vec::from_iter(tasks.filter(|task| !is_company(task)));
        let takes_batches = |task: &Task| {
            task.targets.iter().any(|&target| self.setup.compiler.support(target).takes_batches)
        };
        let length = if tasks.iter().any(takes_batches) { FUNCTIONS_PER_BATCH } else { 1 };
        let batches = batches(&tasks, length);
        let parts = workers::run(self.jobs.min(batches.len()), |queue| {
            let (mut testers, mut parts) = (HashMap::new(), Vec::new());
            while let Some((index, batch)) =
                queue.take().and_then(|index| Some((index, batches.get(index as usize)?)))
            {
                parts.push((index, self.check(batch, length, out, &mut testers)?));
                batch.tasks.iter().for_each(|_| progress(tasks.len() as u64));
            }
            Ok(parts)
        })?;
        let mut parts: Vec<_> = parts.into_iter().flatten().collect();
        parts.sort_by_key(|&(index, _)| index);
        parts.into_iter().for_each(|(_, part)| report.merge(part));
        let mut seen = rustc_hash::FxHashSet::default();
        report.notes.retain(|note| seen.insert(note.clone()));
        report
            .functions
            .sort_by(|left, right| (&left.file, left.line).cmp(&(&right.file, right.line)));
        Ok(report)
    }

    fn check<'a>(
        &'a self,
        batch: &Batch,
        length: usize,
        out: &Path,
        testers: &mut HashMap<Target, Tester<'a>>,
    ) -> Result<Checked, Error> {
        let mut report = Checked::default();
        for target in Target::all() {
            let tasks =
                Vec::from_iter(batch.tasks.iter().filter(|task| task.targets.contains(&target)));
            if tasks.is_empty() {
                continue;
            } else if let Some(cause) = crate::targets::obstacle(self.setup.compiler, target) {
                let cause = plain::line(cause.lines().next().unwrap_or_default());
                tasks.iter().for_each(|task| report.skip_task(task, target, &cause));
                continue;
            }
            let tester = match testers.entry(target) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(Tester::new(self.setup.compiler, target)?),
            };
            if !(batch.is_one_module && self.check_together(&tasks, tester, &mut report)?) {
                tasks
                    .chunks(length)
                    .try_for_each(|it| self.check_apart(it, out, tester, &mut report))?;
            }
        }
        Ok(report)
    }

    fn check_apart(
        &self,
        tasks: &[&Task],
        out: &Path,
        tester: &mut Tester,
        report: &mut Checked,
    ) -> Result<(), Error> {
        let (target, mut ready) = (tester.target, Vec::new());
        let mut prepared =
            Vec::from_iter(tasks.iter().map(|task| self.prepare(task, target, report)));
        for (task, Prepared { case, wrapped }) in tasks.iter().zip(&mut prepared) {
            match case {
                Ok(case) => {
                    self.setup
                        .override_headers(&mut wrapped.as_mut().unwrap_or(case).headers, target);
                    let (tested, instructions) =
                        (wrapped.as_ref().unwrap_or(case), case.module.instruction_count());
                    ready.push(Ready { task, case, tested, instructions });
                }
                Err(cause) => report.skip_task(task, target, cause),
            }
        }
        for group in groups(ready) {
            match &group[..] {
                [only] if only.is_whole() => self.compare_whole(only, tester, report)?,
                _ => _ = self.compare(&group, out, tester, report)?,
            }
        }
        watch::check_halt()
    }

    /// Gives the number of functions that killed the process. A batch that does is tried one by one.
    fn compare(
        &self,
        ready: &[Ready],
        out: &Path,
        tester: &mut Tester,
        report: &mut Checked,
    ) -> Result<usize, Error> {
        let target = tester.target;
        let batch = match ready {
            [only] => vec![only.tested.clone()],
            _ => ready.iter().enumerate().map(|(index, it)| it.tested.numbered(index)).collect(),
        };
        let (name, size) = ((ready[0].name(target), batch.len()), batch.iter().map(size).sum());
        let examine = || batch::examine(tester, &batch, |index| ready[index].tested);
        let (examined, deaths) = match watch::attempt(name, size, examine) {
            Ok(examined) => (examined, 0),
            Err(Abandoned::Cancelled) => return Ok(0),
            Err(Abandoned::Died(death)) => {
                let mut deaths = 0;
                for one in ready.chunks(1).filter(|_| ready.len() > 1) {
                    deaths += self.compare(one, out, tester, report)?;
                }
                let witness = Witness::of_death(&batch, &death).filter(|_| deaths == 0);
                let verdict = (ready.len() == 1).then(|| Problem::from(death).into());
                let (verdicts, witnesses) = (vec![verdict], Vec::from_iter(witness));
                (Examined { verdicts, witnesses, ..Examined::default() }, deaths.max(1))
            }
        };
        for (index, (ready, verdict)) in ready.iter().zip(examined.verdicts).enumerate() {
            let Some(mut verdict) = verdict else { continue };
            let witness = examined.witnesses.iter().find(|it| it.victims.contains(&index));
            match witness.filter(|_| deaths > 0 || verdict.failure().is_none()) {
                Some(witness) => {
                    verdict.problem = Some(witness.failure.clone().into());
                    self.list(ready, target, &verdict, report);
                }
                None => {
                    let elsewhere = (deaths == 0).then(|| blame(ready, &mut verdict, tester));
                    self.record(ready, target, &verdict, elsewhere.unwrap_or_default(), report);
                }
            }
        }
        for witness in &examined.witnesses {
            let Witness { case, failure, recurrence, victims } = witness;
            let mut finding =
                Finding::new(failure, case, target, &self.save(case, out)?, self.setup);
            finding.signature += &format!("{}, {recurrence}", place(failure, &ready[victims[0]]));
            report.summary.findings.push(Finding { count: victims.len() as u64, ..finding });
        }
        Ok(deaths)
    }

    fn compare_whole(
        &self,
        ready: &Ready,
        tester: &mut Tester,
        report: &mut Checked,
    ) -> Result<(), Error> {
        let target = tester.target;
        let mut module = ready.task.source.read_as(&self.setup.context(target))?.module.clone();
        retarget(&mut module, target, self.setup.compiler.support(target).writes_ir);
        let test = || {
            let case = batch::within(ready.case, module.clone());
            let case = phizz_programs::wrap::callable(&case);
            let mut verdict = tester.test(&case);
            for _ in 1..WHOLE_TRIES {
                if verdict.failure().is_none() {
                    verdict = tester.test(&case);
                }
            }
            verdict
        };
        let verdict =
            match watch::attempt(ready.name(target), module.instruction_count() as u64, test) {
                Ok(verdict) => verdict,
                Err(Abandoned::Died(death)) => Problem::from(death).into(),
                Err(Abandoned::Cancelled) => return Ok(()),
            };
        self.record(ready, target, &verdict, Vec::new(), report);
        Ok(())
    }

    fn save(&self, case: &Case, out: &Path) -> Result<PathBuf, Error> {
        let text = self.setup.compiler.text(&case.to_program());
        written::keep(&out.join(BATCHES).join(stored::digest(&text)).with_extension("ll"), &text)
    }

    pub(super) fn record(
        &self,
        ready: &Ready,
        target: Target,
        verdict: &Verdict,
        elsewhere: Vec<Elsewhere>,
        report: &mut Checked,
    ) {
        self.list(ready, target, verdict, report);
        if let Some(failure) = verdict.failure() {
            let file = &ready.task.source.path;
            let mut finding = Finding::new(failure, ready.case, target, file, self.setup);
            finding.signature += &place(failure, ready);
            report.summary.findings.push(Finding { elsewhere, ..finding });
        }
    }

    /// Counts and lists everything about a verdict but its finding.
    fn list(&self, ready: &Ready, target: Target, verdict: &Verdict, report: &mut Checked) {
        let Ready { task, case, .. } = ready;
        let (source, function) = (task.source, &case.module.functions[case.entry]);
        if let Some(Problem::Skip(skip)) = &verdict.problem {
            if task.is_optional(target) {
                return;
            }
            let (cause, sample) = SkipSample::new(&source.path, case, skip);
            report.summary.keep_sample(cause, sample);
        }
        report.summary.count(case, ready.instructions, verdict);
        let listed = report.list(source, &function.name, function.line, &target.to_string());
        listed.inputs = verdict.compared;
        (listed.status, listed.reason) = match &verdict.problem {
            None => (Status::Agreed, None),
            Some(Problem::Failure(_)) => (Status::Failed, None),
            Some(Problem::Skip(skip)) => (Status::Skipped, Some(plain::line(&skip.to_string()))),
        };
    }
}

/// What one worker takes at a time.
struct Batch<'a> {
    tasks: &'a [Task<'a>],
    /// Whether they are a file's functions, which are best compiled in one module.
    is_one_module: bool,
}

/// Each such file by itself, and the other tasks in runs of `length`.
fn batches<'a>(tasks: &'a [Task<'a>], length: usize) -> Vec<Batch<'a>> {
    let apart =
        |tasks: &'a [Task]| tasks.chunks(length).map(|tasks| Batch { tasks, is_one_module: false });
    let (mut batches, mut start, mut end) = (Vec::new(), 0, 0);
    for file in tasks.chunk_by(|first, second| std::ptr::eq(first.source, second.source)) {
        if together::share_much(file) {
            batches.extend(
                apart(&tasks[start..end]).chain([Batch { tasks: file, is_one_module: true }]),
            );
            start = end + file.len();
        }
        end += file.len();
    }
    batches.into_iter().chain(apart(&tasks[start..])).collect()
}

/// Those that can share a module.
fn groups(ready: Vec<Ready>) -> Vec<Vec<Ready>> {
    let mut groups = Vec::<Vec<Ready>>::new();
    for one in ready {
        let fits = |group: &&mut Vec<Ready>| {
            let [ours, theirs] = [&one, &group[0]].map(|it| &it.tested.module);
            !one.is_whole()
                && !group[0].is_whole()
                && ours.preamble == theirs.preamble
                && ours.types.layout() == theirs.types.layout()
        };
        match groups.iter_mut().find(fits) {
            Some(group) => group.push(one),
            None => groups.push(vec![one]),
        }
    }
    groups
}

fn size(case: &Case) -> u64 {
    case.module.instruction_count() as u64
}

/// Names the pass that fails, and tries the compiler's other releases and settings.
fn blame(ready: &Ready, verdict: &mut Verdict, tester: &mut Tester) -> Vec<Elsewhere> {
    let Some(Problem::Failure(failure)) = &mut verdict.problem else { return Vec::new() };
    let (case, name) = (ready.tested, (ready.name(tester.target), "blame"));
    let work = || {
        failure.pass = blame::culprit(case, failure, tester);
        blame::elsewhere(case, failure, tester)
    };
    watch::attempt(name, size(case), work).unwrap_or_default()
}

/// Ends a signature. A symptom of the running code says too little to group the failures of two functions.
fn place(failure: &Failure, Ready { task, case, .. }: &Ready) -> String {
    let function = text::symbol(&case.module.functions[case.entry].name);
    let file = plain::line(&task.source.path.to_string_lossy());
    match failure.trial {
        Some(_) => format!(" of {function} in {file}"),
        None => String::new(),
    }
}
