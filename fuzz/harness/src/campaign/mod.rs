//! Makes and tests programs on every core.
//!
//! Workers take fixed runs of program numbers, called pieces, and the results enter the campaign's
//! state in the order of the pieces. So with a number of programs as the limit, neither the jobs,
//! the load nor an interruption changes the result, unless [`feedback`] steers it.

mod feedback;
mod fingerprint;
mod ledger;
mod piece;
mod pool;
mod samples;
mod supplier;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use self::feedback::Feedback;
use self::ledger::Ledger;
use self::piece::Piece;
use self::supplier::Supplier;
use crate::finding::{DEFAULT_FOLDER, Finding, KnownBugs};
use crate::report::Report;
use crate::seeds::Seeds;
pub use crate::series::Series;
pub use crate::state::{Limit, Shard};
use crate::state::{Plan, State};
use crate::tester::Tester;
use crate::watch::{self, Cancellation};
use crate::workers::{self, Queue, locked};
use crate::{Error, Target};

/// With more failures than this waiting to be grouped, workers wait too.
const MOST_WAITING: usize = 200;
/// After the time limit, work under way may go on for a tenth of that, within these bounds. Beyond
/// them only a test that has begun is finished, since it may be a hang.
const GRACE: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(120)];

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

/// A campaign under way.
struct Running<'a> {
    campaign: &'a Campaign<'a>,
    supplier: Supplier<'a>,
    observer: Observer<'a>,
    first_piece: u64,
    /// The time limit, if it has one that the clock can reach.
    end: Option<Instant>,
    /// Finished pieces, until those before them are in the ledger.
    backlog: Mutex<BTreeMap<u64, Piece>>,
    ledger: Mutex<Ledger<'a>>,
    /// The time that so many failures took to group. It starts as a guess.
    pace: Mutex<(Duration, usize)>,
}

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
            let (first_piece, backlog, pace) = (
                ledger.state.next_piece,
                Mutex::default(),
                Mutex::new((Duration::from_secs(1), 1)),
            );
            let running = Running {
                campaign: self,
                supplier,
                observer,
                first_piece,
                end,
                backlog,
                ledger: Mutex::new(ledger),
                pace,
            };
            let worked = workers::run(self.jobs, |queue| running.work(queue));
            let rest = std::mem::take(&mut *locked(&running.backlog));
            ledger = running.ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
            // What was seen before an outage is saved, and the campaign can go on from there.
            if matches!(worked, Ok(_) | Err(Error::Outage(_) | Error::Compiler { .. })) {
                samples::save(self, &mut ledger.state, rest.values())?;
                ledger.close(rest.into_values(), worked.is_ok() && !self.stop.load(Relaxed))?;
            }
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

impl Running<'_> {
    fn work(&self, queue: &Queue) -> Result<(), Error> {
        let Campaign { series, targets, stop, limit, .. } = self.campaign;
        let grace = if let Limit::Time(time) = *limit {
            // A known bug's failure that is left unreduced would fail the job.
            let least = GRACE[usize::from(!self.campaign.known.is_empty())];
            (time / 10).clamp(least, GRACE[1])
        } else {
            Duration::ZERO
        };
        watch::cancel_on(Cancellation {
            flag: stop.clone(),
            deadline: self.end.and_then(|end| end.checked_add(grace)),
        });
        let testers = targets.iter().map(|&target| Tester::of(series.setup, target));
        let mut testers = testers.collect::<Result<Vec<_>, _>>()?;
        while !watch::is_stopped()
            && let Some(number) = queue.take().map(|taken| self.first_piece + taken)
            && (!self.is_late() || watch::was_begun(number))
            && let Some(piece) =
                watch::despite_deadline(|| piece::test(&self.supplier, number, &mut testers))
        {
            (self.observer)(Event::Tested { programs: piece.totals.tried() });
            let waiting: usize = {
                let mut backlog = locked(&self.backlog);
                backlog.insert(number, piece);
                backlog.values().map(|piece| piece.sightings.len()).sum()
            };
            let ledger = if self.is_behind(waiting) {
                Some(locked(&self.ledger))
            } else {
                self.ledger.try_lock().ok()
            };
            ledger.map_or(Ok(()), |mut ledger| self.enter(&mut ledger, &mut testers))?;
        }
        self.enter(&mut locked(&self.ledger), &mut testers)
    }

    /// Whether more failures would only pile up, or could not be reduced by the time limit.
    fn is_behind(&self, waiting: usize) -> bool {
        let (spent, grouped) = *locked(&self.pace);
        let needed = spent.mul_f64(waiting as f64 / grouped as f64);
        waiting > MOST_WAITING || self.end.is_some_and(|end| Instant::now() + needed > end)
    }

    /// An interruption does not count, or it would change how a resumed campaign groups its failures.
    fn is_late(&self) -> bool {
        self.end.is_some_and(|end| Instant::now() >= end)
    }

    /// Moves the pieces that are next in order from the backlog to the ledger.
    fn enter(&self, ledger: &mut Ledger, testers: &mut [Tester]) -> Result<(), Error> {
        let take = |number| {
            let mut backlog = locked(&self.backlog);
            let pursuit = backlog.get(&number)?.pursuit?;
            Some((backlog.remove(&number)?, pursuit))
        };
        while let Some((piece, pursuit)) = take(ledger.state.next_piece) {
            samples::save(self.campaign, &mut ledger.state, [&piece])?;
            let start = Instant::now();
            let tester = testers.iter_mut().find(|tester| tester.target == piece.target);
            if !ledger
                .enter(&piece, tester.expect("each target has a tester"), || self.is_late())?
            {
                locked(&self.backlog).insert(ledger.state.next_piece, piece);
                break;
            }
            self.supplier.charge(piece.target, pursuit, start);
            let mut pace = locked(&self.pace);
            *pace = (
                pace.0 + start.elapsed() * u32::from(!piece.sightings.is_empty()),
                pace.1 + piece.sightings.len(),
            );
        }
        Ok(())
    }
}
