//! Compares each function of users' files with the reference, on each target.

use std::collections::hash_map::{Entry, HashMap};

use phizz_engine::Target;
use phizz_ir::reference::Interpreter;
use phizz_ir::{DataLayout, FunctionId, Run, text};

use super::run::{check_line, note_unmodelled, runs_by_function, vector_length};
use super::{Report, Source, Status};
use crate::case::{Case, Trial};
use crate::finding::{Elsewhere, Finding};
use crate::setup::Setup;
use crate::tester::Tester;
use crate::verdict::{Failure, Problem, Verdict};
use crate::watch::{self, Abandoned};
use crate::{Error, blame, inputs, oracle, workers, wrap};

/// For a compiler that takes batches.
const FUNCTIONS_PER_BATCH: usize = 64;

pub struct Check<'a> {
    pub setup: &'a Setup<'a>,
    /// If empty, each file's header decides, and without one every target is used.
    pub targets: &'a [Target],
    pub jobs: usize,
}

/// One function to check.
struct Task<'a> {
    source: &'a Source,
    function: FunctionId,
    runs: Vec<&'a Run>,
    targets: Vec<Target>,
}

/// A function with its inputs, ready for any target that has its layout.
struct Prepared {
    layout: DataLayout,
    /// The user's function, or why it cannot be compared.
    case: Result<Case, String>,
    /// What is compiled in its place, if the oracle cannot call it. The trials correspond.
    wrapped: Option<Case>,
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

    /// The functions of a file that can be checked. The others go into `report` as skips.
    fn tasks<'a>(&self, source: &'a Source, report: &mut Report) -> Vec<Task<'a>> {
        let module = &source.program.module;
        let targets = match (self.targets, &source.program.headers.target) {
            ([], None) => Target::DEFAULT
                .iter()
                .copied()
                .filter(|&target| self.setup.compiler.refusal(target).is_none())
                .collect(),
            ([], Some(name)) => {
                let Ok(target) = name.parse() else {
                    let cause = format!("there is no target `{name}`");
                    let read =
                        module.functions.values().map(|function| (&function.name, function.line));
                    let unread =
                        module.skipped.iter().map(|skipped| (&skipped.function, skipped.line));
                    read.chain(unread).for_each(|(function, line)| {
                        report.skip(source, function, line, name, &cause)
                    });
                    return Vec::new();
                };
                vec![target]
            }
            (chosen, _) => chosen.to_vec(),
        };
        for skipped in &module.skipped {
            targets
                .iter()
                .filter(|&&target| !self.is_optional(source, target))
                .for_each(|target| report.skip_unread(source, skipped, &target.to_string()));
        }
        note_unmodelled(source, report);
        let task = |(function, runs)| Task { source, function, runs, targets: targets.clone() };
        runs_by_function(source).into_iter().map(task).collect()
    }

    /// A wave takes only some functions, so its skips are reported only if it was asked for.
    fn is_optional(&self, source: &Source, target: Target) -> bool {
        self.targets.is_empty()
            && source.program.headers.target.is_none()
            && target.lanes().is_some()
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
                let layout = self.setup.compiler.support(target).layout;
                last.take_if(|prepared| prepared.layout != layout);
                let Prepared { case, wrapped, .. } =
                    last.get_or_insert_with(|| self.prepare(task, layout, &mut report));
                match case {
                    Ok(case) => {
                        self.setup.override_headers(
                            &mut wrapped.as_mut().unwrap_or(case).headers,
                            target,
                        );
                        ready.push((task, &*case, wrapped.as_ref().unwrap_or(case)));
                    }
                    Err(_) if self.is_optional(task.source, target) => {}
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
            if !matches!(verdict.problem, Some(Problem::Skip(_)))
                || !self.is_optional(task.source, target)
            {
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

    fn prepare(&self, task: &Task, layout: DataLayout, report: &mut Report) -> Prepared {
        let mut case = self.find_trials(task, layout, report);
        let needs_wrapper =
            |case: &&mut Case| !oracle::is_callable(&case.module.functions[case.entry]);
        let wrapped = case.as_mut().ok().filter(needs_wrapper).map(wrap::wrap_case);
        Prepared { layout, case, wrapped }
    }

    fn find_trials(
        &self,
        task: &Task,
        layout: DataLayout,
        report: &mut Report,
    ) -> Result<Case, String> {
        let Task { source, function, runs, .. } = task;
        let (mut module, entry) = source.program.module.extract(*function);
        module.types.set_layout(layout);
        let function = &module.functions[entry];
        let boundary = function.signature.parameters.iter().chain([&function.signature.result]);
        if !boundary.map(|parameter| parameter.ty).all(|ty| module.types.is_trivial(ty)) {
            return Err("a reference as a parameter or result".into());
        }
        if !wrap::is_within_limit(&function.signature, &module.types) {
            return Err(format!(
                "a parameter or result of more than {} scalars",
                wrap::MOST_LEAVES
            ));
        }
        let vector_length = vector_length(source, runs, self.setup);
        let (trials, dropped_inputs) = if runs.is_empty() {
            let found = inputs::search(&module, entry, vector_length);
            if let (true, Some(stop)) = (found.trials.is_empty(), found.obstacle) {
                return Err(format!("no input is defined: {}", stop.cause));
            }
            if found.trials.iter().all(|trial| inputs::has_open_result(&trial.expected)) {
                let text = format!(
                    "{} gives poison or undefined bits on every input tried, so its result is not compared",
                    text::symbol(&function.name)
                );
                report.note(source, function.line, text);
            }
            (found.trials, found.dropped)
        } else {
            let mut interpreter = Interpreter::new(&module).with_vector_length(vector_length);
            let trial = |run: &&Run| {
                let outcome = interpreter.run(entry, &run.input);
                check_line(source, run, &outcome, self.setup, report);
                Some(Trial { input: run.input.clone(), expected: outcome.ok()? })
            };
            let trials: Vec<Trial> = runs.iter().filter_map(trial).collect();
            let dropped = (runs.len() - trials.len()) as u32;
            (trials, dropped)
        };
        let headers = phizz_ir::Headers { vector_length, ..source.program.headers.clone() };
        Ok(Case { headers, module, entry, trials, dropped_inputs, executed_instructions: 0 })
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
