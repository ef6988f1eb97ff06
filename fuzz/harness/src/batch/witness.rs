//! What shows a failure that needs its batch, or that comes and goes.

use std::time::Duration;

use phizz_ir::reference::Interpreter;
use phizz_ir::{Headers, Module};

use super::{Examination, Observation};
use crate::case::{Case, Trial};
use crate::compiler::link;
use crate::verdict::{Failure, Problem};
use crate::watch::{self, Death};

/// Shrinking compiles at most this many times the cases of the batch, and [`SPARE_CASES`] more.
const SHRINKING_FACTOR: usize = 8;
const SPARE_CASES: usize = 200;
/// How often a case is tried by itself before a failure that comes and goes keeps its whole batch.
const LONE_TRIES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Recurrence {
    #[strum(to_string = "only in a batch")]
    InBatch,
    #[strum(to_string = "only on some runs")]
    Intermittent,
}

pub struct Witness {
    /// Its module is the whole batch, which its headers tell `check` to compile in one piece.
    pub case: Case,
    /// Its detail tells of the recurrence.
    pub failure: Failure,
    pub recurrence: Recurrence,
    /// The cases that failed in this way, by their index in the batch. The first is the entry.
    pub victims: Vec<usize>,
}

impl Witness {
    /// For a compiler that took the process with it, on a batch of which no part does. `None` if
    /// that is an ordinary failure of one program, or is not the compiler's.
    pub fn of_death(batch: &[Case], death: &Death) -> Option<Witness> {
        let recurrence = match (death.is_repeated, batch.len()) {
            (true, 1) => return None,
            (true, _) => Recurrence::InBatch,
            (false, _) => Recurrence::Intermittent,
        };
        let failure = Problem::from(death.clone()).failure()?.clone();
        Some(Witness::new(batch, &Vec::from_iter(0..batch.len()), 0, failure, recurrence))
    }

    /// `members` were compiled together, and the `failure` is that of the case at `victim`.
    fn new(
        batch: &[Case],
        members: &[usize],
        victim: usize,
        mut failure: Failure,
        recurrence: Recurrence,
    ) -> Witness {
        failure.detail += &match (recurrence, members.len()) {
            (Recurrence::InBatch, count) => format!(
                "\nIt needs its batch: it shows when these {count} programs are in one module, and with none alone."
            ),
            (Recurrence::Intermittent, _) => {
                "\nIt is intermittent: the same input does not fail on every run.".into()
            }
        };
        let case = within(&batch[victim], link(&chosen(batch, members)));
        Witness { case, failure, recurrence, victims: vec![victim] }
    }
}

/// A case as part of a `module` that has all its symbols, and more.
pub fn within(case: &Case, module: Module) -> Case {
    let headers = Headers { is_whole: true, ..case.headers.clone() };
    let Some(entry) = module.function_named(&case.module.functions[case.entry].name) else {
        return case.clone();
    };
    // An outcome names globals by their handles, which differ here.
    let mut interpreter = Interpreter::new(&module).with_vector_length(headers.vector_length);
    let again = |Trial { input, .. }: &Trial| {
        Some(Trial { expected: interpreter.run(entry, input).ok()?, input: input.clone() })
    };
    match case.trials.iter().map(again).collect() {
        Some(trials) => Case { headers, module, entry, trials, ..*case },
        None => case.clone(),
    }
}

fn chosen(batch: &[Case], members: &[usize]) -> Vec<Case> {
    members.iter().map(|&index| batch[index].clone()).collect()
}

impl Examination<'_, '_> {
    /// `None` if the failure proves to be no bug of its own.
    pub(super) fn witness(&mut self, seen: &Observation) -> Option<Witness> {
        let (mut members, mut failure) = (Vec::from_iter(seen.part.clone()), seen.failure.clone());
        let recurrence = match failure.is_compilers_hang() {
            true => self.trace_hang(seen, &mut members)?,
            false => self.trace(seen, &mut members, &mut failure)?,
        };
        let has_trials = |index: &usize| !self.batch[*index].trials.is_empty();
        let victim = seen.culprit.or(members.iter().copied().find(has_trials));
        Some(Witness::new(self.batch, &members, victim.unwrap_or(members[0]), failure, recurrence))
    }

    fn trace(
        &mut self,
        seen: &Observation,
        members: &mut Vec<usize>,
        failure: &mut Failure,
    ) -> Option<Recurrence> {
        // One crash may have many symptoms, so the batch must fail without those that crash alone.
        let fails_alone = |index: &usize| {
            let failure = self.examined.verdicts[*index].as_ref().and_then(|it| it.failure());
            seen.culprit.is_none() && failure.is_some_and(|it| it.is_of_sort(&seen.failure))
        };
        members.retain(|index| !fails_alone(index));
        let is_shown = members.len() > 1 && self.shown_by(members, seen).is_some();
        if is_shown {
            self.shrink(seen, members, failure);
            if members.len() > 1 && (0..2).all(|_| self.shown_by(members, seen).is_some()) {
                return Some(Recurrence::InBatch);
            }
        } else if members.len() < seen.part.len() {
            return None;
        } else if let (Some(culprit), 2..) = (seen.culprit, members.len())
            && let Some(lone) = (0..LONE_TRIES).find_map(|_| self.shown_by(&[culprit], seen))
        {
            (*members, *failure) = (vec![culprit], lone);
        }
        Some(Recurrence::Intermittent)
    }

    /// A compiler that is merely slow, even quadratic, takes at least half as long for the halves.
    fn trace_hang(&mut self, seen: &Observation, members: &mut Vec<usize>) -> Option<Recurrence> {
        let (mut time, mut is_repeated) = (seen.time, seen.is_repeated);
        'halving: loop {
            let mut time_of_halves = Duration::ZERO;
            for half in members.clone().chunks(members.len().div_ceil(2)) {
                if self.shown_by(half, seen).is_some() {
                    (*members, time, is_repeated) = (half.into(), self.tester.last.time, true);
                    if half.len() == 1 || watch::is_overdue() {
                        break 'halving;
                    }
                    continue 'halving;
                }
                time_of_halves += self.tester.last.time;
            }
            (2 * time_of_halves < time).then_some(())?;
            break;
        }
        let is_steady =
            members.len() > 1 && (is_repeated || self.shown_by(members, seen).is_some());
        Some(if is_steady { Recurrence::InBatch } else { Recurrence::Intermittent })
    }

    /// Drops runs of members, from long ones to single ones, for as long as that is cheap.
    fn shrink(&mut self, seen: &Observation, members: &mut Vec<usize>, failure: &mut Failure) {
        let mut budget = SHRINKING_FACTOR * members.len() + SPARE_CASES;
        let mut length = members.len();
        while length > 1 {
            length = length.min(members.len()).div_ceil(2);
            for run in members.clone().chunks(length) {
                let is_kept = |index: &usize| !run.contains(index) || Some(*index) == seen.culprit;
                let fewer = Vec::from_iter(members.iter().copied().filter(is_kept));
                if fewer.len() > budget || watch::is_overdue() {
                    return;
                } else if (1..members.len()).contains(&fewer.len()) {
                    budget -= fewer.len();
                    if let Some(shown) = self.shown_by(&fewer, seen) {
                        (*members, *failure) = (fewer, shown);
                    }
                }
            }
        }
    }

    /// The failure of these cases together, if it is like the seen's.
    fn shown_by(&mut self, members: &[usize], seen: &Observation) -> Option<Failure> {
        let failure = match self.tester.test_together(&chosen(self.batch, members)) {
            Ok(verdicts) => {
                let position = members.iter().position(|&index| Some(index) == seen.culprit)?;
                verdicts[position].failure().cloned()
            }
            Err(problem) => problem.failure().cloned(),
        };
        failure.filter(|failure| failure.is_like(&seen.failure))
    }
}
