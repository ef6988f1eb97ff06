//! Finds inputs on which a function is defined.
//!
//! Each attempt draws a fresh input or changes one that worked, and runs it in the reference. Where
//! that stops for want of memory or of a pointer, the input is repaired and run again. Work is
//! counted in steps, never timed, so a search repeats exactly.

use std::hash::BuildHasher;
use std::ops::ControlFlow;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::guide::Guide;
use super::{Drawer, Input};
use crate::FunctionId;
use crate::outcome::{Outcome, Trial};
use crate::reference::{Cause, Interpreter, Limit, Observer, Open, Stop};

const MOST_REPAIRS: u32 = 60;
const USUAL_STEPS: u64 = 30_000;
/// The trials that a function without `run` lines should get, and gets however long they take.
const ENOUGH: usize = 16;
const FEWEST: usize = 3;
/// Once a function's trials come to this many steps, it gets no more than the fewest.
const MOST_STEPS_OF_TRIALS: u64 = 8_000_000;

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
    /// Those of them that are kept in any case, since no other reaches their blocks.
    pub(super) partial_trials: Vec<Trial>,
    /// The hashes of the inputs of all.
    seen: FxHashSet<u64>,
    /// Whether each traced run that lacked steps was stuck, if there was one.
    pub(super) has_only_endless_loops: Option<bool>,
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
    let mut sample = Sample::default();
    for quota in quotas {
        if (quota.steps <= quotas[0].steps || sample.lacked_steps())
            && sample.draw(interpreter, function, drawer, quota, &mut is_over).is_break()
        {
            return sample;
        }
    }
    interpreter.limits.steps = quotas[0].steps.min(USUAL_STEPS);
    sample.add_corners(interpreter, function, drawer, is_over);
    sample
}

/// The trials of a function without `run` lines, distinct unless it has fewer than 16 inputs in all.
/// Once they have taken `budget` steps, it gets no more than the fewest.
pub fn sample(interpreter: &mut Interpreter, function: FunctionId, budget: u64) -> Sample {
    let (focus, steps) = (Focus::Variety, USUAL_STEPS);
    let first = Quota { focus, wanted: 2 * ENOUGH, attempts: 120, steps, patience: 6 };
    let later = [
        Quota { focus, wanted: ENOUGH, attempts: 600, steps, patience: 12 },
        Quota { focus, wanted: ENOUGH, attempts: 100, steps: 1_000_000, patience: 4 },
        Quota { focus, wanted: FEWEST, attempts: 20, steps: 20_000_000, patience: 1 },
    ];
    let (module, limits) = (interpreter.module(), interpreter.limits);
    let drawer = &mut Drawer::guessing(module, function, module.functions.keys(), 0);
    let (mut sample, mut count, mut spent) = (Sample::default(), 0, 0);
    let mut is_over = |trial: &Trial| {
        (count, spent) = (count + 1, spent + trial.expected.steps);
        count >= FEWEST && spent > budget.min(MOST_STEPS_OF_TRIALS)
    };
    let mut fill = || {
        sample.draw(interpreter, function, drawer, &first, &mut is_over)?;
        Guide::extend(&mut sample, interpreter, function, drawer, budget);
        for quota in &later {
            let is_wanted = match sample.has_only_endless_loops {
                Some(true) => quota.steps == steps && sample.found() > 0,
                _ => quota.steps == steps || sample.lacked_steps() && sample.found() < quota.wanted,
            };
            if is_wanted {
                sample.draw(interpreter, function, drawer, quota, &mut is_over)?;
            }
        }
        interpreter.limits.steps = steps;
        sample.add_corners(interpreter, function, drawer, &mut is_over);
        ControlFlow::Continue(())
    };
    let _ = fill();
    interpreter.limits = limits;
    sample.make_up(ENOUGH, drawer.possible_inputs() < ENOUGH);
    sample
}

impl Sample {
    /// Breaks if `is_over` says so.
    pub(super) fn draw<O: Observer>(
        &mut self,
        interpreter: &mut Interpreter<O>,
        function: FunctionId,
        drawer: &mut Drawer,
        quota: &Quota,
        mut is_over: impl FnMut(&Trial) -> bool,
    ) -> ControlFlow<()> {
        let (possible, mut patience) = (drawer.possible_inputs(), quota.patience * quota.steps);
        interpreter.limits.steps = quota.steps;
        for attempt in 0..quota.attempts {
            if self.trials.len() >= quota.wanted || self.seen.len() == possible || patience == 0 {
                break;
            }
            let (input, start) = (drawer.next(quota, attempt, self), interpreter.spent);
            if self.seen.contains(&FxBuildHasher.hash_one(&input)) {
                continue;
            }
            match run_repaired(interpreter, function, input, Some(drawer)) {
                (input, Ok(expected)) => {
                    // Where results are always open, long runs would only make up the number.
                    if expected.has_open_result() && drawer.is_guessing && self.found() >= ENOUGH {
                        patience = patience.saturating_sub(expected.steps);
                    }
                    if self.keep(Trial { input, expected }).is_some_and(&mut is_over) {
                        return ControlFlow::Break(());
                    }
                }
                (input, Err(stop)) => {
                    // The bytes that repairs have drawn for nothing cost about a step each.
                    let drawn = if drawer.is_guessing { input.buffer_bytes() } else { 0 };
                    let place = &interpreter.module().functions[stop.function];
                    let is_unavoidable = |it| place.block_of(it) == Some(place.entry());
                    let is_refused =
                        stop.annotation.is_some() && stop.instruction.is_none_or(is_unavoidable);
                    patience = patience.saturating_sub(match stop.cause {
                        _ if is_refused && stop.function == function || possible == 1 => patience,
                        Cause::Limit(_) => quota.steps,
                        _ => interpreter.spent - start + drawn.min(quota.steps),
                    });
                    self.stops.push(stop);
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn add_corners<O: Observer>(
        &mut self,
        interpreter: &mut Interpreter<O>,
        function: FunctionId,
        drawer: &mut Drawer,
        mut is_over: impl FnMut(&Trial) -> bool,
    ) {
        for alternatives in drawer.corners(self) {
            let trial = alternatives.into_iter().find_map(|input| {
                let (input, outcome) = run_repaired(interpreter, function, input, Some(drawer));
                Some(Trial { input, expected: outcome.ok().filter(|it| !it.has_open_result())? })
            });
            if trial.and_then(|trial| self.keep(trial)).is_some_and(&mut is_over) {
                break;
            }
        }
    }

    fn lacked_steps(&self) -> bool {
        self.stops.iter().any(|stop| stop.cause == Limit::Steps.into())
    }

    /// The number of inputs with an outcome.
    pub(super) fn found(&self) -> usize {
        self.trials.len() + self.open_trials.len() + self.partial_trials.len()
    }

    /// Gives the trial back if it is new.
    pub(super) fn keep(&mut self, trial: Trial) -> Option<&Trial> {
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
        trials.append(&mut self.partial_trials);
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
    input: Input,
    mut drawer: Option<&mut Drawer>,
) -> (Input, Result<Outcome, Stop>) {
    let repair = |_: &mut _, input: &mut Input, cause| {
        drawer.as_mut().is_some_and(|it| it.repair(input, cause) || it.enlarge_all(input, cause))
    };
    repaired(interpreter, input, |interpreter, input| interpreter.run(function, input), repair)
}

/// Runs an input again for as long as it can be aligned, or `repair` changes it.
pub(super) fn repaired<S>(
    state: &mut S,
    mut input: Input,
    run: impl Fn(&mut S, &Input) -> Result<Outcome, Stop>,
    mut repair: impl FnMut(&mut S, &mut Input, Cause) -> bool,
) -> (Input, Result<Outcome, Stop>) {
    let mut repairs = MOST_REPAIRS;
    loop {
        let outcome = run(state, &input);
        match outcome.as_ref().map_err(|stop| stop.cause) {
            Err(Cause::Open(Open::Alignment { buffer, bytes })) => {
                input.buffers[buffer].alignment = bytes
            }
            Err(cause) if repairs > 0 && repair(state, &mut input, cause) => repairs -= 1,
            _ => return (input, outcome),
        }
    }
}
