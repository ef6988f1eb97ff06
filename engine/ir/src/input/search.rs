//! Finds inputs on which a function is defined.
//!
//! Each attempt draws a fresh input or changes one that worked, and runs it in the reference. Where
//! that stops for want of memory or of a pointer, the input is repaired and run again. Work is
//! counted in steps, never timed, so a search repeats exactly.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Drawer, Input};
use crate::FunctionId;
use crate::outcome::{Outcome, Trial};
use crate::reference::{Cause, Interpreter, Limit, Observer, Open, Stop};

const MOST_REPAIRS: u32 = 60;
const USUAL_STEPS: u64 = 30_000;
/// The trials that a function without `run` lines should get, and gets however long they take.
const ENOUGH: usize = 16;
const FEWEST: usize = 3;

/// One part of a search: what it draws, and when it gives up.
#[derive(Clone, Copy)]
pub struct Quota {
    pub focus: Focus,
    /// The trials that are enough, with those that were found before.
    pub wanted: usize,
    pub attempts: u32,
    /// The most steps of one run.
    pub steps: u64,
    /// How many such runs the attempts that fail may come to.
    pub patience: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Focus {
    Variety,
    /// All inputs have the same `inreg` arguments, so they can share a GPU wave.
    OneWave,
    /// The first inputs climb through the powers of two, so that a loop runs ever longer.
    TripCounts,
}

/// What a search found.
#[derive(Default)]
pub struct Sample {
    pub trials: Vec<Trial>,
    /// Trials with an open result, which show less, and only make up the number.
    pub(super) open_trials: Vec<Trial>,
    /// The hashes of the inputs of both.
    seen: FxHashSet<u64>,
    /// Why drawn inputs had no outcome.
    pub stops: Vec<Stop>,
}

/// Works through the quotas, but skips those that allow more steps than the first while no run has
/// lacked any. If the drawer guesses, the corner cases follow. `is_over` hears of each new trial.
pub fn search<O: Observer>(
    interpreter: &mut Interpreter<O>,
    function: FunctionId,
    drawer: &mut Drawer,
    quotas: &[Quota],
    mut is_over: impl FnMut(&Trial) -> bool,
) -> Sample {
    let (mut sample, possible) = (Sample::default(), drawer.possible_inputs());
    for quota in quotas {
        let lacked_steps = sample.stops.iter().any(|stop| stop.cause == Limit::Steps.into());
        let is_needed = quota.steps <= quotas[0].steps || lacked_steps;
        let mut patience = if is_needed { quota.patience * quota.steps } else { 0 };
        interpreter.limits.steps = quota.steps;
        for attempt in 0..quota.attempts {
            if sample.trials.len() >= quota.wanted || sample.seen.len() == possible || patience == 0
            {
                break;
            }
            let (input, start) = (drawer.next(quota, attempt, &sample), interpreter.spent);
            if sample.seen.contains(&FxBuildHasher.hash_one(&input)) {
                continue;
            }
            match run_repaired(interpreter, function, input, Some(drawer)) {
                (input, Ok(expected)) => {
                    if sample.keep(Trial { input, expected }).is_some_and(&mut is_over) {
                        return sample;
                    }
                }
                (_, Err(stop)) => {
                    let place = &interpreter.module().functions[stop.function];
                    let is_unavoidable = |it| place.block_of(it) == Some(place.entry());
                    let is_refused =
                        stop.annotation.is_some() && stop.instruction.is_none_or(is_unavoidable);
                    patience = patience.saturating_sub(match stop.cause {
                        _ if is_refused && stop.function == function => patience,
                        Cause::Limit(_) => quota.steps,
                        _ => interpreter.spent - start,
                    });
                    sample.stops.push(stop);
                }
            }
        }
    }
    interpreter.limits.steps = quotas[0].steps.min(USUAL_STEPS);
    for alternatives in drawer.corners(&sample) {
        let trial = alternatives.into_iter().find_map(|input| {
            let (input, outcome) = run_repaired(interpreter, function, input, Some(drawer));
            Some(Trial { input, expected: outcome.ok().filter(|it| !it.has_open_result())? })
        });
        if trial.and_then(|trial| sample.keep(trial)).is_some_and(&mut is_over) {
            break;
        }
    }
    sample
}

/// The trials of a function without `run` lines, distinct unless it has fewer than 16 inputs in all.
/// Once they have taken `budget` steps, it gets no more than the fewest.
pub fn sample(interpreter: &mut Interpreter, function: FunctionId, budget: u64) -> Sample {
    let (focus, steps) = (Focus::Variety, USUAL_STEPS);
    let quotas = [
        Quota { focus, wanted: 2 * ENOUGH, attempts: 300, steps, patience: 100 },
        Quota { focus, wanted: ENOUGH, attempts: 3000, steps, patience: 100 },
        Quota { focus, wanted: ENOUGH, attempts: 100, steps: 1_000_000, patience: 8 },
        Quota { focus, wanted: ENOUGH / 2, attempts: 20, steps: 20_000_000, patience: 1 },
    ];
    let (module, limits) = (interpreter.module(), interpreter.limits);
    let mut drawer = Drawer::guessing(module, function, module.functions.keys(), 0);
    let (mut count, mut spent) = (0, 0);
    let mut sample = search(interpreter, function, &mut drawer, &quotas, |trial| {
        count += usize::from(!trial.expected.has_open_result());
        spent += trial.expected.steps;
        count >= FEWEST && spent > budget
    });
    interpreter.limits = limits;
    sample.make_up(ENOUGH, drawer.possible_inputs() < ENOUGH);
    sample
}

impl Sample {
    /// Gives the trial back if it is new.
    fn keep(&mut self, trial: Trial) -> Option<&Trial> {
        self.seen.insert(FxBuildHasher.hash_one(&trial.input)).then_some(())?;
        let is_open = trial.expected.has_open_result();
        let trials = if is_open { &mut self.open_trials } else { &mut self.trials };
        trials.push(trial);
        trials.last()
    }

    /// Brings the trials up to `count` with open ones, then with repeats if those are allowed. Each
    /// repeat meets different junk in a machine.
    pub fn make_up(&mut self, count: usize, may_repeat: bool) {
        let trials = &mut self.trials;
        trials.extend(self.open_trials.drain(..).take(count.saturating_sub(trials.len())));
        while may_repeat && (1..count).contains(&trials.len()) {
            trials.extend_from_within(..trials.len().min(count - trials.len()));
        }
    }

    /// A stop at the instruction that had most.
    pub fn obstacle(&self) -> Option<&Stop> {
        let mut counts = FxHashMap::<_, u32>::default();
        for stop in &self.stops {
            *counts.entry((stop.function, stop.instruction)).or_default() += 1;
        }
        self.stops.iter().max_by_key(|stop| counts[&(stop.function, stop.instruction)])
    }
}

/// Runs an input, with each buffer aligned as the accesses to it claim. Only a drawer changes it
/// in other ways, so a user's input needs none.
pub fn run_repaired<O: Observer>(
    interpreter: &mut Interpreter<O>,
    function: FunctionId,
    mut input: Input,
    mut drawer: Option<&mut Drawer>,
) -> (Input, Result<Outcome, Stop>) {
    let mut repairs = MOST_REPAIRS;
    loop {
        let outcome = interpreter.run(function, &input);
        match outcome.as_ref().map_err(|stop| stop.cause) {
            Err(Cause::Open(Open::Alignment { buffer, bytes })) => {
                input.buffers[buffer].alignment = bytes
            }
            Err(cause)
                if repairs > 0
                    && drawer.as_mut().is_some_and(|it| it.repair(&mut input, cause)) =>
            {
                repairs -= 1
            }
            _ => return (input, outcome),
        }
    }
}
