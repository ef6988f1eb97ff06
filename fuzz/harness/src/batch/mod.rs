//! Tests many programs in one call of the compiler, and traces each failure to what shows it.
//!
//! A verdict is that of a program by itself. A failure that was seen, but that no program shows by
//! itself again, becomes a [`Witness`]. So no failure is lost.

mod witness;

use std::ops::Range;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

pub use self::witness::{Recurrence, Witness, within};
use crate::case::Case;
use crate::tester::{Tester, parts};
use crate::tool::Haste;
use crate::verdict::{Failure, Problem, Verdict};
use crate::watch;

#[derive(Default)]
pub struct Examined {
    /// For each case. `None` only if the campaign's time ran out first.
    pub verdicts: Vec<Option<Verdict>>,
    /// No two have the same symptom.
    pub witnesses: Vec<Witness>,
    /// What the compiler did with each part that needed no splitting.
    pub outputs: Vec<(Range<usize>, u64)>,
    /// The time for the parts that gave code.
    pub fruitful: Duration,
}

/// A failure as it was first seen.
struct Observation {
    /// The cases that were compiled together.
    part: Range<usize>,
    /// The one whose failure it is, if that is known.
    culprit: Option<usize>,
    failure: Failure,
    /// How long the compiler ran.
    time: Duration,
    /// A larger part failed in this way too.
    is_repeated: bool,
}

struct Examination<'a, 'c> {
    tester: &'a mut Tester<'c>,
    batch: &'a [Case],
    seen: Vec<Observation>,
    examined: Examined,
}

/// `batch` has cases that share no symbol. `alone` gives each in the form in which it is reported.
pub fn examine<'a>(
    tester: &mut Tester,
    batch: &'a [Case],
    alone: impl Fn(usize) -> &'a Case,
) -> Examined {
    let examined = Examined { verdicts: vec![None; batch.len()], ..Examined::default() };
    let mut examination = Examination { tester, batch, seen: Vec::new(), examined };
    examination.test(0..batch.len());
    if batch.len() > 1 || examination.tester.compiler.support(examination.tester.target).may_vary {
        let counters = examination.tester.counters.clone();
        examination.confirm(alone);
        examination.tester.counters = counters;
    }
    examination.examined
}

impl Examination<'_, '_> {
    /// A part that gives no code is split until the cause stands alone.
    fn test(&mut self, part: Range<usize>) {
        let haste = (self.tester.expects_hangs && part.len() > 1).then_some(Haste::ForBatches);
        let start = Instant::now();
        let (tested, was_stopped) =
            Haste::watching(haste, || self.tester.test_together(&self.batch[part.clone()]));
        self.examined.fruitful += start.elapsed() * u32::from(tested.is_ok());
        let failure = tested.as_ref().err().and_then(Problem::failure);
        let hangs = failure.is_some_and(Failure::is_compilers_hang);
        self.tester.expects_hangs |= hangs && part.len() == 1;
        let time = self.tester.last.time;
        let seen = |culprit, failure: &Failure| Observation {
            part: part.clone(),
            culprit,
            failure: failure.clone(),
            time,
            is_repeated: false,
        };
        let mut verdicts = match tested {
            Ok(verdicts) => verdicts,
            Err(problem) if part.len() == 1 => vec![problem.into()],
            Err(problem) => {
                let earlier = (self.seen.len(), self.examined.outputs.len());
                let is_explained = self.split(part.clone(), &problem);
                if was_stopped && hangs && !is_explained {
                    self.seen.truncate(earlier.0);
                    self.examined.outputs.truncate(earlier.1);
                    self.tester.expects_hangs = false;
                    return self.test(part);
                }
                let unexplained = problem.failure().filter(|_| !is_explained);
                return self.seen.extend(unexplained.map(|failure| seen(None, failure)));
            }
        };
        self.tester.mark_changes(&self.batch[part.clone()], &mut verdicts);
        self.examined.outputs.extend(self.tester.last.digest().map(|it| (part.clone(), it)));
        for (index, verdict) in part.clone().zip(verdicts) {
            self.seen.extend(verdict.failure().map(|failure| seen(Some(index), failure)));
            self.examined.verdicts[index] = Some(verdict);
        }
    }

    /// Tells whether a smaller part failed as this one did. When the time is up, it goes on only
    /// to find such a part.
    fn split(&mut self, whole: Range<usize>, problem: &Problem) -> bool {
        let mut is_sought = problem.failure().is_some();
        for part in parts(&self.batch[whole.clone()], problem) {
            if !is_sought && watch::is_overdue() {
                break;
            }
            let earlier = self.seen.len();
            self.test(whole.start + part.start..whole.start + part.end);
            for seen in &mut self.seen[earlier..] {
                if problem.failure().is_some_and(|failure| failure.is_like(&seen.failure)) {
                    (seen.is_repeated, is_sought) = (true, false);
                }
            }
        }
        !is_sought
    }

    /// Tests each case that failed again by itself, and finds a witness for each other failure.
    fn confirm<'a>(&mut self, alone: impl Fn(usize) -> &'a Case) {
        let (mut elusive, mut symptoms) = (Vec::new(), FxHashSet::default());
        for seen in std::mem::take(&mut self.seen) {
            if let Some(index) = seen.culprit {
                if !symptoms.insert(seen.failure.symptom.clone()) && watch::is_overdue() {
                    self.examined.verdicts[index] = None;
                    continue;
                } else if seen.is_repeated && seen.failure.is_compilers_hang() {
                    continue;
                }
                let first = self.examined.verdicts[index].as_ref();
                let differs_from_baseline = first.is_some_and(|it| it.differs_from_baseline);
                let again = Verdict { differs_from_baseline, ..self.tester.test(alone(index)) };
                let is_confirmed = again.failure().is_some_and(|it| it.is_of_sort(&seen.failure));
                self.examined.verdicts[index] = Some(again);
                if is_confirmed {
                    continue;
                }
            }
            elusive.push(seen);
        }
        let mut shown = Vec::<Failure>::new();
        for seen in elusive {
            if let Some(index) = shown.iter().position(|failure| failure.is_like(&seen.failure)) {
                self.examined.witnesses[index].victims.extend(seen.culprit);
            } else if let Some(witness) = self.witness(&seen) {
                self.examined.witnesses.push(witness);
                shown.push(seen.failure);
            }
        }
    }
}
