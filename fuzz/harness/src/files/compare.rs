//! Compares functions of users' files with the reference, under one configuration and on one target.
//!
//! Functions are compiled in batches, each with only what it needs. A file with the header
//! `; compile: whole` is compiled as it stands, and so is one whose functions share many callees.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use phizz_ir::input::BlockShare;
use phizz_ir::{FunctionId, text};

use super::prepare::{Prepared, Task};
use super::{Checked, Configuration, Occurrence, Reach, Status};
use crate::batch::{self, Examined, Witness};
use crate::blame::Attribution;
use crate::case::{self, Case};
use crate::finding::{self, Finding};
use crate::source::{Source, retarget};
use crate::summary::SkipSample;
use crate::tester::Tester;
use crate::verdict::{Failure, Problem, Skip, Verdict};
use crate::watch::{self, Abandoned};
use crate::{Error, Target, plain, stored, written};

/// How often a whole module is tried, since its failure may come and go.
const WHOLE_TRIES: usize = 8;
/// Within an output folder.
const BATCHES: &str = "batches";

pub(super) struct Comparison<'a, 'c> {
    pub configuration: &'a Configuration<'c>,
    pub keeps_failures: bool,
    /// For what shows a failure, if that is not one function of a file.
    pub out: &'a Path,
    pub tester: &'a mut Tester<'c>,
    pub memory: &'a mut Memory,
    pub report: &'a mut Checked,
}

/// All on which the inputs of a function depend, the vector length last.
type Preparation = (*const Source, FunctionId, Target, bool, Option<u32>);

/// What the configurations of some functions share.
#[derive(Default)]
pub(super) struct Memory {
    prepared: HashMap<Preparation, Rc<Prepared>>,
    /// The blame of each finding, by its signature without the pass.
    blamed: HashMap<String, Attribution>,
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
    pub blocks: BlockShare,
}

impl Ready<'_> {
    fn name(&self, target: Target) -> impl Hash + use<> {
        let Task { source, function, configuration, .. } = self.task;
        (source.path.clone(), *function, *configuration, target)
    }

    fn is_whole(&self) -> bool {
        self.task.source.program.headers.is_whole
    }
}

impl Comparison<'_, '_> {
    pub fn check_apart(&mut self, tasks: &[&Task]) -> Result<(), Error> {
        let (target, mut ready) = (self.tester.target, Vec::new());
        let prepared = Vec::from_iter(tasks.iter().map(|task| self.prepare(task)));
        for (task, prepared) in tasks.iter().zip(&prepared) {
            match &prepared.case {
                Ok(case) => {
                    let tested = prepared.wrapped.as_ref().unwrap_or(case);
                    let instructions = case.module.instruction_count();
                    ready.push(Ready { task, case, tested, instructions, blocks: prepared.blocks });
                }
                Err(cause) => self.report.skip_task(task, target, cause),
            }
        }
        for group in case::companies(ready, |it| it.tested) {
            match &group[..] {
                [only] if only.is_whole() => self.compare_whole(only)?,
                _ => _ = self.compare(&group)?,
            }
        }
        watch::check_halt()
    }

    fn prepare(&mut self, task: &Task) -> Rc<Prepared> {
        let (configuration, target) = (self.configuration, self.tester.target);
        let Task { source, function, .. } = *task;
        let length = configuration.setup.vector_length;
        let preparation = (&raw const *source, function, target, task.is_for_any_target, length);
        let prepare = || {
            let name = (&source.path, function, target, length, "prepare");
            let size = task.function().all_instructions().count() as u64;
            let cause = match watch::attempt(name, size, || {
                configuration.prepare(task, target, self.report)
            }) {
                Ok(prepared) => return Rc::new(prepared),
                Err(Abandoned::Died(death)) => Problem::from(death).to_string(),
                Err(Abandoned::Cancelled) => "the search for inputs was stopped".into(),
            };
            Rc::new(Prepared::skipped(cause))
        };
        self.memory.prepared.entry(preparation).or_insert_with(prepare).clone()
    }

    /// Gives the number of functions that killed the process. A batch that does is tried one by one.
    fn compare(&mut self, ready: &[Ready]) -> Result<usize, Error> {
        let target = self.tester.target;
        let batch = match ready {
            [only] => vec![only.tested.clone()],
            _ => ready.iter().enumerate().map(|(index, it)| it.tested.numbered(index)).collect(),
        };
        let (name, size) = ((ready[0].name(target), batch.len()), batch.iter().map(size).sum());
        let examine = || batch::examine(self.tester, &batch, |index| ready[index].tested);
        let (mut examined, deaths) = match watch::attempt(name, size, examine) {
            Ok(examined) => (examined, 0),
            Err(Abandoned::Cancelled) => return Ok(0),
            Err(Abandoned::Died(death)) => {
                let mut deaths = 0;
                for one in ready.chunks(1).filter(|_| ready.len() > 1) {
                    deaths += self.compare(one)?;
                }
                let witness = Witness::of_death(&batch, &death).filter(|_| deaths == 0);
                let verdict = (ready.len() == 1).then(|| Problem::from(death).into());
                let (verdicts, witnesses) = (vec![verdict], Vec::from_iter(witness));
                (Examined { verdicts, witnesses, ..Examined::default() }, deaths.max(1))
            }
        };
        let mut victims = vec![Vec::new(); examined.witnesses.len()];
        for (index, (ready, verdict)) in ready.iter().zip(&mut examined.verdicts).enumerate() {
            let Some(mut verdict) = verdict.take() else { continue };
            let witness = examined.witnesses.iter().position(|it| it.victims.contains(&index));
            match witness.filter(|_| deaths > 0 || verdict.failure().is_none()) {
                Some(witness) => {
                    verdict.problem = Some(examined.witnesses[witness].failure.clone().into());
                    victims[witness].extend(self.list(ready, &self.excused(verdict)));
                }
                None if deaths > 0 => self.record(ready, verdict, Reach::Deadly),
                None => self.record(ready, verdict, Reach::Function),
            }
        }
        for (witness, listed) in examined.witnesses.into_iter().zip(victims) {
            if self.excuse(&witness.failure).is_none() {
                self.record_witness(&ready[witness.victims[0]], witness, listed)?;
            }
        }
        Ok(deaths)
    }

    fn compare_whole(&mut self, ready: &Ready) -> Result<(), Error> {
        let (setup, target) = (&self.configuration.setup, self.tester.target);
        let mut module = ready.task.source.read_as(&setup.context(target))?.module.clone();
        let support = setup.compiler.support(target);
        retarget(
            &mut module,
            &ready.task.source.program.headers,
            target,
            support.writes_ir,
            support.kernels,
        );
        module.oracle.clone_from(&ready.case.module.oracle);
        let size = module.instruction_count() as u64;
        let mut whole = None;
        let test = || {
            let case = whole.insert(batch::within(ready.case, module));
            let case = phizz_programs::wrap::callable(case);
            let mut verdict = self.tester.test(&case);
            for _ in 1..WHOLE_TRIES {
                if verdict.failure().is_none() {
                    verdict = self.tester.test(&case);
                }
            }
            verdict
        };
        let verdict = match watch::attempt(ready.name(target), size, test) {
            Ok(verdict) => verdict,
            Err(Abandoned::Died(death)) => Problem::from(death).into(),
            Err(Abandoned::Cancelled) => return Ok(()),
        };
        let case = whole.as_ref().filter(|_| self.keeps_failures).unwrap_or(ready.case);
        self.record(&Ready { case, ..*ready }, verdict, Reach::Module);
        Ok(())
    }

    /// A compiler may need an option that a `RUN` line gave it, and phizz did not. Wrong code has no
    /// such excuse.
    fn excuse(&self, failure: &Failure) -> Option<Skip> {
        let option = self.configuration.left_out.as_ref().filter(|_| failure.trial.is_none())?;
        let cause = format!("the compiler fails without `{option}`, which is left out");
        Some(Skip::Refused { cause, message: failure.detail.clone() })
    }

    fn excused(&self, verdict: Verdict) -> Verdict {
        let skip = verdict.failure().and_then(|failure| self.excuse(failure));
        skip.map_or(verdict, |skip| Problem::from(skip).into())
    }

    pub fn record(&mut self, ready: &Ready, verdict: Verdict, reach: Reach) {
        let verdict = self.excused(verdict);
        let listed = Vec::from_iter(self.list(ready, &verdict));
        let Some(Problem::Failure(mut failure)) = verdict.problem else { return };
        if self.keeps_failures {
            return self.keep(ready, ready.case.clone(), failure, reach, listed);
        }
        let (target, ending) = (self.tester.target, self.ending(&failure, ready));
        let attribution = (reach == Reach::Function).then(|| self.blame(ready, &failure, &ending));
        let attribution = attribution.unwrap_or_default();
        failure.pass = attribution.pass().or(failure.pass);
        let (file, setup) = (&ready.task.source.path, &self.configuration.setup);
        let mut finding = Finding::new(&failure, ready.case, target, file, setup);
        finding.signature = finding::signature(&failure, target, &ending);
        finding.attribute(&attribution, &failure, &ready.case.module);
        self.report.add_finding(finding, &listed);
    }

    fn record_witness(
        &mut self,
        first: &Ready,
        Witness { case, failure, recurrence, victims }: Witness,
        listed: Vec<usize>,
    ) -> Result<(), Error> {
        if self.keeps_failures {
            self.keep(first, case, failure, Reach::Batch(recurrence), listed);
            return Ok(());
        }
        let (target, setup) = (self.tester.target, &self.configuration.setup);
        let mut finding = Finding::new(&failure, &case, target, &self.save(&case)?, setup);
        let ending = format!("{}, {recurrence}", self.ending(&failure, first));
        finding.signature = finding::signature(&failure, target, &ending);
        self.report.add_finding(Finding { count: victims.len() as u64, ..finding }, &listed);
        Ok(())
    }

    fn keep(
        &mut self,
        ready: &Ready,
        case: Case,
        failure: Failure,
        reach: Reach,
        listed: Vec<usize>,
    ) {
        let (configuration, target) = (ready.task.configuration, self.tester.target);
        let occurrence = Occurrence { configuration, target, case, failure, reach, listed };
        self.report.occurrences.push(occurrence);
    }

    fn save(&self, case: &Case) -> Result<PathBuf, Error> {
        let text = self.tester.compiler.text(&case.to_program());
        let file = self.out.join(BATCHES).join(stored::digest(&text)).with_extension("ll");
        written::keep(&file, &text)
    }

    /// Counts and lists everything about a verdict but its finding. Gives its index in the list.
    fn list(&mut self, ready: &Ready, verdict: &Verdict) -> Option<usize> {
        let (Ready { task, case, .. }, target) = (ready, self.tester.target);
        let (file, function) = (&task.source.path, task.function());
        if let Some(Problem::Skip(skip)) = &verdict.problem {
            if task.is_optional(target) {
                return None;
            }
            let (cause, sample) = SkipSample::new(file, case, skip);
            self.report.summary.keep_sample(cause, sample);
        }
        self.report.summary.count(case, ready.instructions, verdict);
        let listed = self.report.list(file, &function.name, function.line, &target.to_string());
        listed.inputs = verdict.compared;
        (listed.blocks, listed.executed_blocks) = (ready.blocks.all, ready.blocks.executed);
        (listed.status, listed.reason) = match &verdict.problem {
            None => (Status::Agreed, None),
            Some(Problem::Failure(_)) => (Status::Failed, None),
            Some(Problem::Skip(skip)) => (Status::Skipped, Some(plain::line(&skip.to_string()))),
        };
        Some(self.report.functions.len() - 1)
    }

    /// Names the pass that fails, and tries the compiler's other releases and settings. A function
    /// that fails in the same way under several `RUN` lines is looked into once.
    fn blame(&mut self, ready: &Ready, failure: &Failure, ending: &str) -> Attribution {
        let (case, tester) = (ready.tested, &mut *self.tester);
        let (name, mut key) = (
            (ready.name(tester.target), "blame"),
            finding::signature(failure, tester.target, ending),
        );
        if failure.pass.is_none() {
            key += &format!("{:p} {}", ready.task.source, ready.task.function);
        }
        let work = || Attribution::of(case, failure, tester);
        let blame = || watch::attempt(name, size(case), work).unwrap_or_default();
        self.memory.blamed.entry(key).or_insert_with(blame).clone()
    }

    /// Ends a signature. A symptom of the running code says too little to group the failures of two
    /// functions, and each selector that `RUN` lines choose has bugs of its own.
    fn ending(&self, failure: &Failure, Ready { task, .. }: &Ready) -> String {
        let function = text::symbol(&task.function().name);
        let file = plain::line(&task.source.path.to_string_lossy());
        let place = failure.trial.map(|_| format!(" of {function} in {file}"));
        let mode =
            self.tester.compiler.mode(self.tester.target).filter(|_| self.configuration.is_lit);
        place.into_iter().chain(mode.map(|mode| format!(", with {mode}"))).collect()
    }
}

fn size(case: &Case) -> u64 {
    case.module.instruction_count() as u64
}
