//! Compares each function of users' files with the reference, on each target.

use std::collections::hash_map::{Entry, HashMap};

use phizz_engine::Target;
use phizz_ir::text;

use super::prepare::{Prepared, Task};
use super::{Report, Source, Status};
use crate::case::Case;
use crate::finding::{Elsewhere, Finding};
use crate::setup::Setup;
use crate::tester::Tester;
use crate::verdict::{Failure, Problem, Verdict};
use crate::watch::{self, Abandoned};
use crate::{Error, blame, workers};

/// For a compiler that takes batches.
const FUNCTIONS_PER_BATCH: usize = 64;

pub struct Check<'a> {
    pub setup: &'a Setup<'a>,
    /// If empty, each file's header decides, and without one every target is used.
    pub targets: &'a [Target],
    pub jobs: usize,
}

impl Check<'_> {
    /// `progress` hears how many functions there are in all, each time that one is done.
    pub fn run(
        &self,
        sources: &[Source],
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Report, Error> {
        let mut report = Report::default();
        let tasks: Vec<Task> =
            sources.iter().flat_map(|source| self.tasks(source, &mut report)).collect();
        let takes_batches = |task: &Task| {
            task.targets.iter().any(|&target| self.setup.compiler.support(target).takes_batches)
        };
        let batches = Vec::from_iter(tasks.chunks(if tasks.iter().any(takes_batches) {
            FUNCTIONS_PER_BATCH
        } else {
            1
        }));
        let parts = workers::run(self.jobs.min(batches.len()), |queue| {
            let (mut testers, mut parts) = (HashMap::new(), Vec::new());
            while let Some((index, batch)) =
                queue.take().and_then(|index| Some((index, batches.get(index as usize)?)))
            {
                parts.push((index, self.check(batch, &mut testers)?));
                batch.iter().for_each(|_| progress(tasks.len() as u64));
            }
            Ok(parts)
        })?;
        let mut parts: Vec<_> = parts.into_iter().flatten().collect();
        parts.sort_by_key(|&(index, _)| index);
        parts.into_iter().for_each(|(_, part)| report.merge(part));
        report
            .functions
            .sort_by(|left, right| (&left.file, left.line).cmp(&(&right.file, right.line)));
        Ok(report)
    }

    fn check<'a>(
        &'a self,
        batch: &[Task],
        testers: &mut HashMap<Target, Tester<'a>>,
    ) -> Result<Report, Error> {
        let mut report = Report::default();
        let mut prepared = Vec::from_iter(batch.iter().map(|_| None::<Prepared>));
        for &target in Target::DEFAULT {
            let mut ready = Vec::new();
            for (task, last) in
                batch.iter().zip(&mut prepared).filter(|(task, _)| task.targets.contains(&target))
            {
                let Prepared { case, wrapped } =
                    last.insert(self.prepare(task, target, &mut report));
                match case {
                    Ok(case) => {
                        self.setup.override_headers(
                            &mut wrapped.as_mut().unwrap_or(case).headers,
                            target,
                        );
                        ready.push((task, &*case, wrapped.as_ref().unwrap_or(case)));
                    }
                    Err(_) if task.is_optional(target) => {}
                    Err(cause) => {
                        let function = &task.source.program.module.functions[task.function];
                        report.skip(
                            task.source,
                            &function.name,
                            function.line,
                            &target.to_string(),
                            cause,
                        );
                    }
                }
            }
            if !ready.is_empty() {
                let tester = match testers.entry(target) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(Tester::new(self.setup.compiler, target)?),
                };
                self.compare(&ready, tester, &mut report);
            }
        }
        Ok(report)
    }

    /// Takes each task with the user's case and the one to test. One that fails among others is tested
    /// again alone, under its own names.
    fn compare(&self, ready: &[(&Task, &Case, &Case)], tester: &mut Tester, report: &mut Report) {
        let target = tester.target;
        let name = |task: &Task| (task.source.path.clone(), task.function, target);
        let size = |case: &Case| case.module.instruction_count() as u64;
        let mut together = Vec::new();
        if ready.len() > 1 && tester.compiler.refusal(target).is_none() {
            let batch = Vec::from_iter(
                ready.iter().enumerate().map(|(index, ready)| ready.2.numbered(index)),
            );
            let attempt =
                watch::attempt((name(ready[0].0), "batch"), batch.iter().map(size).sum(), || {
                    tester.test_batch(&batch)
                });
            together = attempt.unwrap_or_default();
        }
        for (index, &(task, case, tested)) in ready.iter().enumerate() {
            let (verdict, elsewhere) = match together
                .get(index)
                .filter(|verdict| verdict.failure().is_none())
            {
                Some(verdict) => (verdict.clone(), Vec::new()),
                None => {
                    match watch::attempt(name(task), size(tested), || self.test(tested, tester)) {
                        Ok(tested) => tested,
                        Err(Abandoned::Died(death)) => (Problem::from(death).into(), Vec::new()),
                        Err(Abandoned::Cancelled) => return,
                    }
                }
            };
            if !matches!(verdict.problem, Some(Problem::Skip(_))) || !task.is_optional(target) {
                self.record(task, case, target, &verdict, elsewhere, report);
            }
        }
    }

    /// A failure of LLVM is also blamed, and tried on its other releases and settings.
    fn test(&self, case: &Case, tester: &mut Tester) -> (Verdict, Vec<Elsewhere>) {
        if let Some(cause) = tester.compiler.refusal(tester.target) {
            return (Problem::Skip(cause).into(), Vec::new());
        }
        let mut verdict = tester.test(case);
        let Some(Problem::Failure(failure)) = &mut verdict.problem else {
            return (verdict, Vec::new());
        };
        failure.pass = failure.pass.take().or_else(|| blame::bisect(case, failure.kind, tester));
        let elsewhere = blame::elsewhere(case, failure.kind, tester);
        (verdict, elsewhere)
    }

    fn record(
        &self,
        task: &Task,
        case: &Case,
        target: Target,
        verdict: &Verdict,
        elsewhere: Vec<Elsewhere>,
        report: &mut Report,
    ) {
        let (source, function) = (task.source, &case.module.functions[case.entry]);
        report.summary.count(case, case.module.instruction_count(), verdict);
        let listed = report.list(source, &function.name, function.line, &target.to_string());
        listed.inputs = verdict.compared;
        let Some(failure) = verdict.failure() else {
            listed.reason = verdict.skip_cause().map(String::from);
            listed.status = if listed.reason.is_some() { Status::Skipped } else { Status::Agreed };
            return;
        };
        listed.status = Status::Failed;
        // A symptom of the running code says too little to group the failures of two functions.
        let mut symptom = failure.symptom.clone();
        if failure.trial.is_some() {
            symptom +=
                &format!(" of {} in {}", text::symbol(&function.name), source.path.display());
        }
        let failure = Failure { symptom, ..failure.clone() };
        let finding = Finding::new(&failure, case, target, &source.path, self.setup);
        report.summary.findings.push(Finding { elsewhere, ..finding });
    }
}
