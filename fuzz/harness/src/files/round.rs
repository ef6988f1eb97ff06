//! Shares the functions of some files among workers.
//!
//! A worker takes a run of functions with all the configurations of each, so that their inputs are
//! found once, and those of different files that have the same flags are compiled together.

use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::compare::{Comparison, Memory};
use super::prepare::Task;
use super::{Checked, together};
use crate::finding::DEFAULT_FOLDER;
use crate::setup::Setup;
use crate::source::Source;
use crate::tester::Tester;
use crate::{Error, Target, plain, workers};

/// For a compiler that takes batches.
const FUNCTIONS_PER_BATCH: usize = 64;
/// The functions of lit tests are so small that starting the tool would otherwise cost the most.
const TESTS_PER_BATCH: usize = 256;

pub struct Check<'a> {
    pub setup: &'a Setup<'a>,
    /// If empty, each file's header decides, and without one every target is used.
    pub targets: &'a [Target],
    pub jobs: usize,
}

impl Check<'_> {
    /// What shows a failure is saved in the default folder, if it is not one function of a file.
    /// `progress` hears the share of the functions that is done.
    pub fn run(
        &self,
        sources: &[Source],
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Checked, Error> {
        let round = Round::of(Configuration::of(self), sources);
        let mut report = round.run(self.jobs, DEFAULT_FOLDER.as_ref(), progress)?;
        report.sort();
        Ok(report)
    }
}

/// One way to compile a file.
pub(crate) struct Configuration<'a> {
    pub setup: Setup<'a>,
    /// If empty, the file decides.
    pub targets: Vec<Target>,
    /// Whether a `RUN` line chose it. A file that leaves the target open then gets only one.
    pub is_lit: bool,
    /// Something that the line asks for and does not get, so that the compiler may rightly fail.
    pub left_out: Option<String>,
}

impl<'a> Configuration<'a> {
    pub fn of(check: &Check<'a>) -> Configuration<'a> {
        let (setup, targets) = (check.setup.clone(), check.targets.into());
        Configuration { setup, targets, is_lit: false, left_out: None }
    }
}

/// Files that are in memory together.
pub(crate) struct Round<'a> {
    pub configurations: Vec<Configuration<'a>>,
    /// Each with the indices of its configurations.
    pub files: Vec<(&'a Source, Vec<usize>)>,
    /// Whether failures are handed back as occurrences, in place of findings.
    pub keeps_failures: bool,
}

/// What one worker takes at a time.
struct Share<'a> {
    tasks: &'a [Task<'a>],
    /// Whether they are a file's functions, which are best compiled in one module.
    is_one_module: bool,
}

impl<'a> Round<'a> {
    pub fn of(configuration: Configuration<'a>, sources: &'a [Source]) -> Round<'a> {
        let files = sources.iter().map(|source| (source, vec![0])).collect();
        Round { configurations: vec![configuration], files, keeps_failures: false }
    }

    pub fn run(
        &self,
        jobs: usize,
        out: &Path,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Checked, Error> {
        let mut report = Checked::default();
        let tasks = self.tasks(&mut report);
        let takes_batches = |task: &Task| {
            let compiler = self.configurations[task.configuration].setup.compiler;
            task.targets.iter().any(|&target| compiler.support(target).takes_batches)
        };
        let length = match self.configurations.iter().any(|it| it.is_lit) {
            true => TESTS_PER_BATCH,
            false if tasks.iter().any(takes_batches) => FUNCTIONS_PER_BATCH,
            false => 1,
        };
        let done = AtomicUsize::new(0);
        let check = |testers: &mut HashMap<_, _>, share: &Share| {
            let part = self.check(share, length, out, testers)?;
            let done = done.fetch_add(share.tasks.len(), Relaxed) + share.tasks.len();
            progress(done as f64 / tasks.len() as f64);
            Ok(part)
        };
        let parts = workers::map_with(jobs, &shares(&tasks, length), check)?;
        parts.into_iter().for_each(|part| report.merge(part));
        Ok(report)
    }

    /// In the order of the files, their functions and the configurations.
    fn tasks(&self, report: &mut Checked) -> Vec<Task<'a>> {
        let is_company = |Task { source, runs, .. }: &Task| {
            source.program.headers.is_whole && runs.is_empty() && !source.program.runs.is_empty()
        };
        let mut tasks = Vec::new();
        for (source, indices) in &self.files {
            let start = tasks.len();
            report.note_slips(source);
            for &index in indices {
                let (configuration, mut skips) = (&self.configurations[index], Checked::default());
                let own = configuration.tasks(source, index, &mut skips);
                tasks.extend(own.into_iter().filter(|task| !is_company(task)));
                report.merge(skips.under(configuration.setup.compiler.flags()));
            }
            tasks[start..].sort_by_key(|task| task.function);
        }
        tasks
    }

    fn check(
        &self,
        share: &Share,
        length: usize,
        out: &Path,
        testers: &mut HashMap<Target, Tester<'a>>,
    ) -> Result<Checked, Error> {
        let (mut whole, mut memory) = (Checked::default(), Memory::default());
        if let Some(first) = share.tasks.first() {
            self.configurations[first.configuration].announce_probes(share.tasks);
        }
        let mut tasks = Vec::from_iter(share.tasks);
        tasks.sort_by_key(|task| task.configuration);
        for tasks in tasks.chunk_by(|left, right| left.configuration == right.configuration) {
            let configuration = &self.configurations[tasks[0].configuration];
            let (compiler, mut report) = (configuration.setup.compiler, Checked::default());
            for target in Target::all() {
                let tasks = tasks.iter().copied().filter(|task| task.targets.contains(&target));
                let tasks = Vec::from_iter(tasks);
                if tasks.is_empty() {
                    continue;
                } else if let Some(cause) = crate::targets::obstacle(compiler, target) {
                    let cause = plain::line(cause.lines().next().unwrap_or_default());
                    tasks.iter().for_each(|task| report.skip_task(task, target, &cause));
                    continue;
                }
                let tester = match testers.entry(target) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(Tester::of(&configuration.setup, target)?),
                };
                tester.compiler = compiler;
                let mut comparison = Comparison {
                    configuration,
                    keeps_failures: self.keeps_failures,
                    out,
                    tester,
                    memory: &mut memory,
                    report: &mut report,
                };
                if !(share.is_one_module && comparison.check_together(&tasks)?) {
                    tasks.chunks(length).try_for_each(|it| comparison.check_apart(it))?;
                }
            }
            whole.merge(report.under(compiler.flags()));
        }
        Ok(whole)
    }
}

/// Each file that is best compiled in one module by itself, and the other functions in runs of `length`.
fn shares<'a>(tasks: &'a [Task<'a>], length: usize) -> Vec<Share<'a>> {
    let apart = |tasks: &'a [Task]| {
        let mut functions = 1;
        let runs = tasks.chunk_by(move |left, right| {
            functions += usize::from(!left.has_function_of(right));
            functions <= length || {
                functions = 1;
                false
            }
        });
        runs.map(|tasks| Share { tasks, is_one_module: false })
    };
    let (mut shares, mut start, mut end) = (Vec::new(), 0, 0);
    for file in tasks.chunk_by(|first, second| std::ptr::eq(first.source, second.source)) {
        if together::share_much(file) {
            shares.extend(apart(&tasks[start..end]));
            shares.push(Share { tasks: file, is_one_module: true });
            start = end + file.len();
        }
        end += file.len();
    }
    shares.into_iter().chain(apart(&tasks[start..])).collect()
}
