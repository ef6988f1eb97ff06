//! Finds defined inputs for a function that has no `run` lines.
//!
//! Each attempt draws a fresh input or changes one that worked, and runs it in the reference. Where
//! that stops for want of memory or of a pointer, the input is repaired and run again. The search
//! depends only on the module, so a check repeats exactly.

mod draw;
mod nulls;
mod repair;

use phizz_ir::FunctionId;
use phizz_ir::input::Input;
use phizz_ir::outcome::{Outcome, Scalar};
use phizz_ir::reference::{Cause, Interpreter, Limit, Open, Stop};
use rustc_hash::{FxHashMap, FxHashSet};

use self::draw::Drawer;
use crate::case::Trial;

/// The trials that a function should get, and those that it gets however long they take.
const ENOUGH: usize = 16;
const FEWEST: usize = 3;
const MOST_REPAIRS: u32 = 60;
const NULL_MODELS: usize = 4;
const DISPLACED_BUFFERS: usize = 8;

/// A stage of the search. The later ones are for functions that run for long on every input.
struct Round {
    wanted: usize,
    attempts: u32,
    steps: u64,
    /// How often the limit on steps may be reached.
    patience: u32,
}

const ROUNDS: [Round; 4] = [
    Round { wanted: 2 * ENOUGH, attempts: 300, steps: 30_000, patience: 100 },
    Round { wanted: ENOUGH, attempts: 3000, steps: 30_000, patience: 100 },
    Round { wanted: ENOUGH, attempts: 100, steps: 1_000_000, patience: 8 },
    Round { wanted: ENOUGH / 2, attempts: 20, steps: 20_000_000, patience: 1 },
];

pub struct Found {
    /// Distinct, unless the function has fewer than 16 inputs in all.
    pub trials: Vec<Trial>,
    /// The attempts that ended with no outcome.
    pub dropped: u32,
    /// The commonest reason for that.
    pub obstacle: Option<Stop>,
}

/// Once its trials have taken `budget` steps, a function gets no more than the [`FEWEST`].
pub fn search(interpreter: &mut Interpreter, function: FunctionId, budget: u64) -> Found {
    let (module, limits) = (interpreter.module(), interpreter.limits);
    let mut search = Search {
        function,
        interpreter,
        budget,
        drawer: Drawer::new(module, function),
        seen: FxHashSet::default(),
        trials: Vec::new(),
        open_trials: Vec::new(),
        stops: Vec::new(),
    };
    for round in &ROUNDS {
        search.run(round);
        if !search.stops.iter().any(|stop| stop.cause == Limit::Steps.into())
            && round.attempts > 300
        {
            break;
        }
    }
    search.try_extremes();
    search.try_nulls();
    search.try_least_alignments();
    let Search { mut trials, open_trials, stops, drawer, interpreter, .. } = search;
    interpreter.limits = limits;
    let missing = ENOUGH.saturating_sub(trials.len());
    trials.extend(open_trials.into_iter().take(missing));
    if drawer.input_bits() < ENOUGH.ilog2() {
        // Each repeat meets different junk in the machine.
        trials = trials.iter().cycle().take(ENOUGH).cloned().collect();
    }
    Found { trials, dropped: stops.len() as u32, obstacle: commonest(stops) }
}

/// Runs a user's input, with each buffer aligned as the accesses to it claim.
pub fn run_aligned(
    interpreter: &mut Interpreter,
    function: FunctionId,
    input: &Input,
) -> (Input, Result<Outcome, Stop>) {
    let mut input = input.clone();
    loop {
        match interpreter.run(function, &input) {
            Err(Stop { cause: Cause::Open(Open::Alignment { buffer, bytes }), .. }) => {
                input.buffers[buffer].alignment = bytes
            }
            outcome => return (input, outcome),
        }
    }
}

fn commonest(stops: Vec<Stop>) -> Option<Stop> {
    let mut counts = FxHashMap::<_, u32>::default();
    for stop in &stops {
        *counts.entry((stop.function, stop.instruction)).or_default() += 1;
    }
    stops.into_iter().max_by_key(|stop| counts[&(stop.function, stop.instruction)])
}

/// Whether a call has a result, and LLVM specifies no bit of it.
pub fn has_open_result(outcome: &Outcome) -> bool {
    let is_open =
        |scalar: &Scalar| matches!(scalar, Scalar::Poison | Scalar::Bits { defined: 0, .. });
    !outcome.result.is_empty() && outcome.result.iter().all(is_open)
}

struct Search<'i, 'a> {
    function: FunctionId,
    interpreter: &'i mut Interpreter<'a>,
    budget: u64,
    drawer: Drawer<'a>,
    /// The inputs of `trials` and `open_trials`.
    seen: FxHashSet<Input>,
    trials: Vec<Trial>,
    /// Trials with an open result, which show less, and only make up the number.
    open_trials: Vec<Trial>,
    stops: Vec<Stop>,
}

impl Search<'_, '_> {
    fn is_spent(&self) -> bool {
        self.trials.len() >= FEWEST
            && self.trials.iter().map(|it| it.expected.steps).sum::<u64>() > self.budget
    }

    fn run(&mut self, round: &Round) {
        self.interpreter.limits.steps = round.steps;
        let mut patience = round.patience;
        let all_inputs = 1usize << self.drawer.input_bits().min(16);
        for _ in 0..round.attempts {
            if self.trials.len() >= round.wanted
                || self.seen.len() == all_inputs
                || patience == 0
                || self.is_spent()
            {
                return;
            }
            let input = self.drawer.next_input(&self.trials);
            if self.seen.contains(&input) {
                continue;
            }
            match self.attempt(input) {
                Ok(trial) if !self.seen.insert(trial.input.clone()) => {}
                Ok(trial) if has_open_result(&trial.expected) => self.open_trials.push(trial),
                Ok(trial) => self.trials.push(trial),
                Err(stop) => {
                    patience -= u32::from(matches!(stop.cause, Cause::Limit(_)));
                    if stop.instruction.is_none()
                        && stop.annotation.is_some()
                        && stop.function == self.function
                    {
                        patience = 0;
                    }
                    self.stops.push(stop);
                }
            }
        }
    }

    /// Adds inputs in which two integers take extreme values together, which chance seldom draws.
    fn try_extremes(&mut self) {
        let Some(model) =
            self.trials.first().or(self.open_trials.first()).filter(|_| !self.is_spent())
        else {
            return;
        };
        self.interpreter.limits.steps = ROUNDS[0].steps;
        for input in self.drawer.extreme_pairs(&model.input) {
            self.offer(input);
        }
    }

    /// Adds inputs with a null pointer in each place. Whether the function is defined on one may
    /// depend on the other arguments, so several trials serve as models.
    fn try_nulls(&mut self) {
        if self.is_spent() {
            return;
        }
        self.interpreter.limits.steps = ROUNDS[0].steps;
        let trials = self.trials.iter().chain(&self.open_trials);
        let models = Vec::from_iter(trials.take(NULL_MODELS).map(|trial| trial.input.clone()));
        for place in models.first().map_or_else(Vec::new, nulls::places) {
            let mut inputs = models.iter().flat_map(|model| nulls::inputs(model, place));
            inputs.any(|input| self.offer(input));
        }
    }

    /// Adds inputs in which a buffer is no more aligned than the function needs. The trial that
    /// does most is the model.
    fn try_least_alignments(&mut self) {
        let longest = self.trials.iter().rev().max_by_key(|trial| trial.expected.steps);
        let Some(model) = longest.filter(|_| !self.is_spent()).map(|it| it.input.clone()) else {
            return;
        };
        for buffer in model.buffers.keys().take(DISPLACED_BUFFERS) {
            let alignment = u64::from(model.buffers[buffer].alignment);
            (0..alignment.ilog2()).any(|exponent| {
                let mut input = model.clone();
                self.drawer.displace(&mut input, buffer, 1 << exponent);
                self.offer(input)
            });
        }
    }

    /// Makes an input a trial if it is new and shows something. Tells whether it shows something.
    fn offer(&mut self, input: Input) -> bool {
        let trial = self.attempt(input).ok().filter(|trial| !has_open_result(&trial.expected));
        let shows_something = trial.is_some();
        self.trials.extend(trial.filter(|trial| self.seen.insert(trial.input.clone())));
        shows_something
    }

    fn attempt(&mut self, mut input: Input) -> Result<Trial, Stop> {
        let mut repairs = 0;
        loop {
            match self.interpreter.run(self.function, &input) {
                Ok(expected) => return Ok(Trial { input, expected }),
                Err(stop)
                    if repairs == MOST_REPAIRS || !self.drawer.repair(&mut input, stop.cause) =>
                {
                    return Err(stop);
                }
                Err(_) => repairs += 1,
            }
        }
    }
}
