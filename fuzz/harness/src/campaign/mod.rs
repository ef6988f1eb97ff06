//! Makes and tests programs on every core.
//!
//! Workers take fixed runs of program numbers, called pieces, and the results enter the campaign's
//! state in the order of the pieces. So with a number of programs as the limit, neither the jobs,
//! the load nor an interruption changes the result, unless [`feedback`] steers it.

mod docket;
mod feedback;
mod fingerprint;
mod ledger;
mod piece;
mod pool;
mod running;
mod samples;
mod supplier;
mod thrift;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Instant, SystemTime};

use self::docket::Docket;
use self::feedback::Feedback;
use self::ledger::Ledger;
use self::piece::Piece;
use self::running::Running;
use self::supplier::Supplier;
use self::thrift::Thrift;
use crate::finding::{DEFAULT_FOLDER, Finding, KnownBugs};
use crate::report::Report;
use crate::seeds::Seeds;
pub use crate::series::Series;
pub use crate::state::{Limit, Shard};
use crate::state::{Plan, State};
use crate::{Error, Target, watch, workers};

pub struct Campaign<'a> {
    pub series: Series<'a>,
    /// With these, its programs are their mutants. Each target must have some.
    pub seeds: Option<&'a Seeds>,
    /// Whether it is steered by an outside compiler's coverage and by the changes from a baseline.
    /// With `None`, coverage steers it only under a time limit.
    pub feedback: Option<bool>,
    /// The folder for the programs that it keeps, unless that is in `out`.
    pub corpus: Option<PathBuf>,
    pub targets: Vec<Target>,
    pub limit: Limit,
    pub shard: Shard,
    pub jobs: usize,
    /// The folder for its findings and its state.
    pub out: PathBuf,
    pub reduces: bool,
    pub known: KnownBugs,
    /// Once this is set, it stops as soon as it can, and the same campaign later goes on from there.
    pub stop: Arc<AtomicBool>,
    /// When it was made. Its time counts from here, also if a supervisor starts it again.
    pub start: (Instant, SystemTime),
}

/// What a campaign tells its user while it runs.
pub enum Event<'a> {
    /// Another process is running the same campaign.
    Waiting,
    /// Why it goes on without the compiler's coverage.
    NoCoverage(&'a str),
    /// An earlier run has done this much.
    Resumed(&'a State),
    Tested {
        programs: u64,
    },
    /// The first failure of a bug, whose signature later ones may refine.
    Found(&'a Finding),
}

type Observer<'a> = &'a (dyn Fn(Event) + Sync);

impl<'a> Campaign<'a> {
    /// A whole campaign on one core, which saves its findings under `phizz-out`.
    pub fn new(series: Series<'a>, targets: Vec<Target>, limit: Limit) -> Campaign<'a> {
        Campaign {
            series,
            seeds: None,
            feedback: None,
            corpus: None,
            targets,
            limit,
            shard: Shard::WHOLE,
            jobs: 1,
            out: DEFAULT_FOLDER.into(),
            reduces: true,
            known: KnownBugs::default(),
            stop: Arc::default(),
            start: (Instant::now(), SystemTime::now()),
        }
    }

    fn plan(&self) -> Plan {
        let (series, mut options) = (&self.series, Vec::new());
        options.extend((!self.reduces).then(|| "--no-reduce".into()));
        options.extend(series.setup.prove_every.map(|every| format!("--prove={every}")));
        options.extend(self.seeds.iter().flat_map(|seeds| seeds.options.clone()));
        options
            .extend(self.feedback.map(|it| if it { "--feedback" } else { "--no-feedback" }.into()));
        options.extend(series.setup.baseline_options());
        options.extend(series.setup.selection.options());
        options.extend(series.setup.options());
        let targets = self.targets.iter().map(ToString::to_string).collect();
        Plan {
            seed: series.seed,
            size: series.size,
            targets,
            limit: self.limit,
            shard: self.shard,
            options,
        }
    }

    pub fn run(&self, observer: &(dyn Fn(Event) + Sync)) -> Result<Report, Error> {
        let mut known = self.known.clone();
        let setup = self.series.setup;
        let lit = setup.compiler.lit().filter(|_| !setup.stated.is_empty());
        crate::triage::replay_known(&mut known, setup, &self.targets, lit)?;
        let Some(mut ledger) = Ledger::open(self, &known, observer)? else {
            return Ok(Report::default());
        };
        ledger.state.known = known.bugs();
        ledger.state.wrapped = fingerprint::wrapped(setup.compiler);
        if !ledger.state.is_finished {
            // Setting up feedback must not use up a short campaign's time.
            let elapsed = ledger.elapsed();
            let supplier = self.supplier(&mut ledger.state, observer)?;
            let end = match self.limit {
                Limit::Time(time) => Instant::now().checked_add(time.saturating_sub(elapsed)),
                Limit::Programs(_) => None,
            };
            let is_thrifty = end.is_some() && self.reduces && !setup.compiler.files().is_empty();
            let docket = Docket::new(ledger, is_thrifty.then(|| Thrift::new(self.jobs)));
            let running = Running::new(supplier, docket, end, observer);
            let worked = workers::run(self.jobs, |queue| running.work(queue));
            // What was seen before an outage is saved, and the campaign can go on from there.
            ledger = match worked {
                Ok(_) | Err(Error::Outage(_) | Error::Compiler { .. }) => {
                    running.into_docket().close(worked.is_ok() && !self.stop.load(Relaxed))?
                }
                Err(error) => return Err(error),
            };
            worked?;
        }
        let (state, folders) = ledger.into_parts();
        let mut report = Report::new(vec![state], folders, known);
        report.unused_seeds = self.seeds.map(Seeds::unused).unwrap_or_default();
        Ok(report)
    }

    fn supplier(&'a self, state: &mut State, observer: Observer) -> Result<Supplier<'a>, Error> {
        let (mut supplier, coverage) =
            (Supplier::new(self), watch::unless_halted(|| Ok::<_, Error>(self.coverage()))?);
        state.no_coverage = coverage.as_ref().and_then(|it| it.as_ref().err().cloned());
        state.no_coverage.iter().for_each(|reason| observer(Event::NoCoverage(reason)));
        let coverage = coverage.and_then(Result::ok);
        if coverage.is_some() || self.follows_changes() {
            supplier.feedback = Some(Feedback::new(self, coverage)?);
            // The piece that was under way does not come again.
            state.next_sighting = 0;
        }
        Ok(supplier)
    }
}
