//! Generates and tests programs on every core.
//!
//! Program number `i` depends only on the seed, the size and the setup. Workers take fixed runs of
//! numbers, totals are sums, and failures are grouped in the order of their programs' numbers.
//! So with a number of programs as the limit, neither the jobs nor the load change the result.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use phizz_engine::{Counters, Target};
use phizz_ir::Program;
use serde::Serialize;

use crate::Error;
use crate::blame::{Blame, Groups, Sighting};
use crate::case::Case;
use crate::finding::Finding;
use crate::generate::{self, Settings};
#[cfg(feature = "verify")]
use crate::prove::prove_case;
use crate::setup::Setup;
use crate::summary::Summary;
use crate::tester::Tester;
use crate::workers::{self, Queue};

/// The work that is taken at a time: enough to hide the start-up of an outside compiler, and to
/// keep one target's code in the processor's caches.
const INSTRUCTIONS_PER_PIECE: u32 = 10_000;

/// An endless series of programs for each target.
pub struct Series<'a> {
    pub setup: &'a Setup<'a>,
    pub seed: u64,
    /// The mean number of instructions in a program.
    pub size: u32,
}

impl Series<'_> {
    /// No two cases share a symbol.
    pub fn case(&self, index: u64, target: Target) -> Case {
        let settings = Settings {
            size: self.size,
            prefix: format!("p{index}_"),
            ..self.setup.settings(target)
        };
        let mut case = generate::from_seed(self.seed, index, &settings);
        self.setup.override_headers(&mut case.headers, target);
        case
    }

    /// The start of a symbol's name that sets it apart from those of other cases, if it has one.
    pub fn prefix_of(name: &str) -> &str {
        let digits =
            name.strip_prefix('p').and_then(|rest| rest.split_once('_')).map(|parts| parts.0);
        digits
            .filter(|digits| digits.parse::<u64>().is_ok())
            .map_or("", |digits| &name[..digits.len() + 2])
    }

    /// The first `count` cases as one module, with the headers of the first.
    pub fn program(&self, count: u64, target: Target) -> Program {
        let mut programs = (0..count).map(|index| self.case(index, target).to_program());
        let mut whole = programs.next().unwrap_or_default();
        programs.for_each(|program| whole.append(program));
        whole
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// For each target, over all shards.
    Programs(u64),
    Time(Duration),
}

/// The programs whose number leaves the remainder `index` on division by `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// How many of the first `programs` are in this shard.
    pub fn share_of(self, programs: u64) -> u64 {
        programs.saturating_sub(self.index).div_ceil(self.count)
    }
}

pub struct Campaign<'a> {
    pub series: Series<'a>,
    pub targets: Vec<Target>,
    pub limit: Limit,
    pub shard: Shard,
    pub jobs: usize,
    /// The folder for findings. It is made when there is one.
    pub out: PathBuf,
    pub reduces: bool,
}

/// What a campaign tells its user while it runs.
pub enum Event<'a> {
    Tested {
        programs: u64,
    },
    /// The first failure of a bug, whose signature later ones may refine.
    Found(&'a Finding),
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub summary: Summary,
    pub seed: u64,
    /// Of `instructions`, those that some input executes.
    pub executed_instructions: u64,
    pub seconds: f64,
    /// With that of outside compilers.
    pub cpu_seconds: f64,
    pub instructions_per_cpu_second: u64,
    /// Of this process, for all its workers.
    pub peak_memory_bytes: u64,
    /// For each target, the compiler's rules that no program reached.
    pub unreached_rules: BTreeMap<String, Vec<String>>,
}

/// One worker's share of the totals.
#[derive(Default)]
struct Totals {
    summary: Summary,
    executed_instructions: u64,
    /// One for each target.
    counters: Vec<Counters>,
}

/// A campaign under way.
struct Running<'a> {
    campaign: &'a Campaign<'a>,
    start: Instant,
    observer: &'a (dyn Fn(Event) + Sync),
    backlog: Mutex<Backlog>,
    groups: Mutex<Groups<'a>>,
}

/// The failures of finished pieces, until those before them are grouped.
#[derive(Default)]
struct Backlog {
    next_piece: u64,
    pieces: BTreeMap<u64, Vec<Sighting>>,
}

impl Backlog {
    fn take_next(&mut self) -> Option<Vec<Sighting>> {
        self.pieces.remove(&self.next_piece).inspect(|_| self.next_piece += 1)
    }
}

impl Campaign<'_> {
    pub fn run(&self, observer: &(dyn Fn(Event) + Sync)) -> Result<Report, Error> {
        let cpu_before = cpu_seconds();
        let groups = Mutex::new(Groups::new(self.series.setup, &self.out, self.reduces));
        let running = Running {
            campaign: self,
            start: Instant::now(),
            observer,
            backlog: Mutex::default(),
            groups,
        };
        let mut report = Report { seed: self.series.seed, ..Report::default() };
        let mut counters = vec![Counters::default(); self.targets.len()];
        for totals in workers::run(self.jobs, |queue| running.work(queue))? {
            report.summary.merge(totals.summary);
            report.executed_instructions += totals.executed_instructions;
            counters.iter_mut().zip(&totals.counters).for_each(|(sum, part)| *sum += part);
        }
        if running.backlog().pieces.values().any(|sightings| !sightings.is_empty()) {
            running.group(&mut self.testers()?)?;
        }
        report.summary.findings =
            running.groups.into_inner().expect("no worker panicked").finish()?;
        for (&target, counters) in self.targets.iter().zip(&counters) {
            let unreached = self.series.setup.compiler.unreached_rules(target, counters);
            report.unreached_rules.insert(target.to_string(), unreached);
        }
        report.seconds = running.start.elapsed().as_secs_f64();
        report.cpu_seconds = cpu_seconds() - cpu_before;
        report.instructions_per_cpu_second =
            (report.summary.instructions as f64 / report.cpu_seconds) as u64;
        report.peak_memory_bytes =
            getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| 1024 * usage.max_rss() as u64);
        Ok(report)
    }

    fn testers(&self) -> Result<Vec<Tester<'_>>, Error> {
        self.targets.iter().map(|&target| Tester::new(self.series.setup.compiler, target)).collect()
    }
}

impl Running<'_> {
    fn work(&self, queue: &Queue) -> Result<Totals, Error> {
        let Campaign { series, targets, shard, limit, .. } = self.campaign;
        let compiler = series.setup.compiler;
        let mut testers = self.campaign.testers()?;
        let mut totals =
            Totals { counters: vec![Counters::default(); targets.len()], ..Totals::default() };
        let piece_length = (INSTRUCTIONS_PER_PIECE / series.size.max(1)).clamp(1, 200) as usize;
        let end = match *limit {
            Limit::Programs(programs) => shard.share_of(programs),
            Limit::Time(_) => shard.share_of(u64::MAX),
        };
        while !self.is_out_of_time()
            && let Some(piece) = queue.take()
        {
            let (round, turn) = (piece / targets.len() as u64, piece as usize % targets.len());
            let positions = (round * piece_length as u64..end).take(piece_length);
            let indices: Vec<u64> =
                positions.map(|position| position * shard.count + shard.index).collect();
            if indices.is_empty() {
                break;
            }
            let target = targets[turn];
            let batch_length =
                if compiler.support(target).takes_batches { piece_length } else { 1 };
            // What reductions reach is left out of the counters.
            let tester = &mut testers[turn];
            tester.counters = Counters::default();
            let batches = indices.chunks(batch_length);
            let sightings = batches
                .flat_map(|batch| self.test_batch(batch, target, tester, &mut totals))
                .collect();
            totals.counters[turn] += &tester.counters;
            self.backlog().pieces.insert(piece, sightings);
            self.group(&mut testers)?;
            (self.observer)(Event::Tested { programs: indices.len() as u64 });
        }
        Ok(totals)
    }

    fn is_out_of_time(&self) -> bool {
        matches!(self.campaign.limit, Limit::Time(limit) if self.start.elapsed() >= limit)
    }

    fn test_batch(
        &self,
        indices: &[u64],
        target: Target,
        tester: &mut Tester,
        totals: &mut Totals,
    ) -> Vec<Sighting> {
        let cases: Vec<Case> =
            indices.iter().map(|&index| self.campaign.series.case(index, target)).collect();
        let mut sightings = Vec::new();
        for ((verdict, case), &index) in
            tester.test_batch(&cases).into_iter().zip(cases).zip(indices)
        {
            totals.summary.count(&case, case.module.instruction_count(), &verdict);
            if verdict.compared > 0 {
                totals.executed_instructions += u64::from(case.executed_instructions);
            }
            let setup = self.campaign.series.setup;
            let is_proved = setup.prove_every.is_some_and(|every| index.is_multiple_of(every));
            let refutation =
                is_proved.then(|| prove_case(&case, target, setup, &mut totals.summary));
            if let Some(failure) = verdict.failure().cloned().or(refutation.flatten()) {
                let blame = Blame::new(&case, &failure, tester);
                sightings.push(Sighting { target, case, failure, blame });
            }
        }
        sightings
    }

    /// Groups the failures of the pieces that are next in order, unless another worker is at it.
    fn group(&self, testers: &mut [Tester]) -> Result<(), Error> {
        let Ok(mut groups) = self.groups.try_lock() else { return Ok(()) };
        let take_next = || self.backlog().take_next();
        while let Some(sightings) = take_next() {
            for sighting in sightings {
                let tester = testers.iter_mut().find(|tester| tester.target == sighting.target);
                let tester = tester.expect("each target has a tester");
                if let Some(finding) = groups.add(sighting, tester, self.is_out_of_time())? {
                    (self.observer)(Event::Found(finding));
                }
            }
        }
        Ok(())
    }

    fn backlog(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Without Z3 nothing is proved, and the command line refuses to ask for it.
#[cfg(not(feature = "verify"))]
fn prove_case(_: &Case, _: Target, _: &Setup, _: &mut Summary) -> Option<crate::verdict::Failure> {
    None
}

/// The CPU time of this process, and of its children that have ended.
pub fn cpu_seconds() -> f64 {
    let usages = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].into_iter().flat_map(getrusage);
    usages
        .map(|usage| (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
        .sum()
}
