//! What each worker of a campaign does: it examines a failure if one waits, and else tests a piece.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::docket::{Docket, Errand};
use super::supplier::Supplier;
use super::thrift::Trigger;
use super::{Campaign, Event, Limit, Observer, piece};
use crate::Error;
use crate::tester::Tester;
use crate::triage::Examiner;
use crate::watch::{self, Cancellation};
use crate::workers::{Queue, locked};

/// With more failures than this waiting to be grouped, no further piece begins.
const MOST_WAITING: usize = 200;
/// After the time limit, failures may be reduced for a quarter of that, within these bounds. Beyond
/// them only a test that has begun is finished, since it may be a hang.
const GRACE: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(120)];
/// How often a waiting worker looks whether the campaign was stopped.
const TICK: Duration = Duration::from_millis(25);

pub struct Running<'a> {
    campaign: &'a Campaign<'a>,
    supplier: Supplier<'a>,
    observer: Observer<'a>,
    examiner: Arc<Examiner<'a>>,
    first_piece: u64,
    /// The time limit, if it has one that the clock can reach.
    end: Option<Instant>,
    desk: Mutex<Desk<'a>>,
    has_changed: Condvar,
}

struct Desk<'a> {
    docket: Docket<'a>,
    /// The workers that have a job, and so may bring others.
    busy: usize,
    has_pieces: bool,
}

enum Job {
    Examine(Errand),
    Test(u64, Vec<Trigger>),
}

/// A worker's time on one job, however that ends.
struct Shift<'r, 'a>(&'r Running<'a>);

impl Drop for Shift<'_, '_> {
    fn drop(&mut self) {
        locked(&self.0.desk).busy -= 1;
        self.0.has_changed.notify_all();
    }
}

impl<'a> Running<'a> {
    pub fn new(
        supplier: Supplier<'a>,
        docket: Docket<'a>,
        end: Option<Instant>,
        observer: Observer<'a>,
    ) -> Running<'a> {
        let (examiner, first_piece) =
            (docket.ledger.examiner.clone(), docket.ledger.state.next_piece);
        let desk = Mutex::new(Desk { docket, busy: 0, has_pieces: true });
        let (campaign, has_changed) = (supplier.campaign, Condvar::new());
        Running { campaign, supplier, observer, examiner, first_piece, end, desk, has_changed }
    }

    pub fn into_docket(self) -> Docket<'a> {
        self.desk.into_inner().unwrap_or_else(PoisonError::into_inner).docket
    }

    pub fn work(&self, queue: &Queue) -> Result<(), Error> {
        let Campaign { series, targets, .. } = self.campaign;
        let testers = targets.iter().map(|&target| Tester::of(series.setup, target));
        let mut testers = testers.collect::<Result<Vec<_>, _>>()?;
        testers.iter_mut().for_each(|tester| tester.expects_hangs = self.end.is_some());
        self.allow(self.grace());
        while let Some(job) = self.next_job(queue)? {
            let _shift = Shift(self);
            match job {
                Job::Examine(errand) => self.examine(errand, &mut testers)?,
                Job::Test(number, triggers) => self.test(number, &triggers, &mut testers),
            }
        }
        Ok(())
    }

    /// `None` once no job is left, and none can come.
    fn next_job(&self, queue: &Queue) -> Result<Option<Job>, Error> {
        let mut desk = locked(&self.desk);
        loop {
            desk.docket.settle(self.is_late())?;
            if watch::is_stopped() || queue.is_closed() {
                return Ok(None);
            }
            let job = self.choose(&mut desk, queue);
            if job.is_some() || desk.busy == 0 {
                desk.busy += usize::from(job.is_some());
                return Ok(job);
            }
            desk =
                self.has_changed.wait_timeout(desk, TICK).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn choose(&self, desk: &mut MutexGuard<Desk>, queue: &Queue) -> Option<Job> {
        let assign = |desk: &mut Desk, is_idle| {
            (!watch::is_overdue())
                .then(|| desk.docket.assign(self.is_late(), is_idle))?
                .map(Job::Examine)
        };
        let begin = |desk: &mut Desk| {
            (desk.has_pieces && (desk.docket.waiting() <= MOST_WAITING || desk.busy == 0))
                .then_some(())?;
            let number = self.first_piece + queue.take()?;
            desk.has_pieces = !self.is_late() || watch::was_begun(number);
            desk.has_pieces.then(|| Job::Test(number, desk.docket.triggers()))
        };
        assign(desk, false).or_else(|| begin(desk)).or_else(|| assign(desk, true))
    }

    fn examine(&self, errand: Errand, testers: &mut [Tester]) -> Result<(), Error> {
        let (sighting, start) = (&errand.sighting, Instant::now());
        let tester = testers.iter_mut().find(|tester| tester.target == sighting.target);
        let result = self.examiner.attempt(
            sighting,
            &errand.brief,
            tester.expect("each target has a tester"),
        )?;
        errand.pursuit.into_iter().for_each(|it| self.supplier.charge(sighting.target, it, start));
        locked(&self.desk).docket.finish(errand, result, start.elapsed());
        Ok(())
    }

    fn test(&self, number: u64, triggers: &[Trigger], testers: &mut [Tester]) {
        // Most of the grace is for the reduction of what this piece finds.
        self.allow(self.grace().min(GRACE[0]) / 2);
        let piece =
            watch::despite_deadline(|| piece::test(&self.supplier, number, triggers, testers));
        self.allow(self.grace());
        piece.iter().for_each(|it| (self.observer)(Event::Tested { programs: it.totals.tried() }));
        let mut desk = locked(&self.desk);
        match piece {
            Some(piece) => desk.docket.add(number, piece),
            None => desk.has_pieces = false,
        }
    }

    fn grace(&self) -> Duration {
        let Limit::Time(time) = self.campaign.limit else { return Duration::ZERO };
        // A known bug's failure that is left unreduced would fail the job.
        let least = GRACE[usize::from(!self.campaign.known.is_empty())];
        (time / 4).clamp(least, GRACE[1])
    }

    /// Has this worker's deadline so long after the time limit.
    fn allow(&self, grace: Duration) {
        let deadline = self.end.and_then(|end| end.checked_add(grace));
        watch::cancel_on(Cancellation { flag: self.campaign.stop.clone(), deadline });
    }

    /// An interruption does not count, or it would change how a resumed campaign groups its failures.
    fn is_late(&self) -> bool {
        self.end.is_some_and(|end| Instant::now() >= end)
    }
}
