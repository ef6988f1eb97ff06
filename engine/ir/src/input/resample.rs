//! Finds inputs quickly for a function that differs a little from one whose trials are known.
//!
//! Half are those trials' inputs, which pass the function's guards. The rest are drawn with its new
//! constants in view, and then steered to the sides of its comparisons that none has reached.

use super::guide::Guide;
use super::{Argument, Drawer, Focus, Input, Quota, Sample, numbers, run_repaired};
use crate::FunctionId;
use crate::outcome::Trial;
use crate::reference::{Cause, Interpreter};

/// The trials that a function gets before any corners, and before it is steered.
const WANTED: usize = 14;
/// The trials that it gets however much they cost.
const FEWEST: usize = 2;
const CORNERS: usize = 3;
/// What its trials may cost together, what the inputs that fail may, and what steering may, in steps.
const MOST_COST: u64 = 16_000;
const MOST_WASTE: u64 = 8_000;
const STEERING: u64 = 1_500;
/// Larger inputs are not made, and are reused only if there are no others.
const MOST_BYTES: u64 = 8 << 10;

/// Where a parameter's arguments come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The known inputs have them at this position.
    Known(usize),
    Drawn,
    /// A scalar integer that is often this one, or close to it.
    Near(u128),
}

pub struct Resampled {
    /// None unless some input has a result that is not open.
    pub trials: Vec<Trial>,
    pub dropped_inputs: u32,
    /// The instructions in the blocks that the trials enter.
    pub executed_instructions: u32,
}

/// `origins` has one for each parameter. No run takes more steps than the interpreter's limit.
pub fn resample(
    interpreter: &mut Interpreter,
    function: FunctionId,
    known: &[Trial],
    origins: &[Origin],
    seed: u64,
) -> Resampled {
    let (module, steps) = (interpreter.module(), interpreter.limits.steps);
    let drawer = &mut Drawer::guessing(module, function, module.functions.keys(), seed);
    drawer.most_bytes = MOST_BYTES;
    let mut models = Vec::from_iter(known.iter().map(|trial| &trial.input));
    if models.iter().any(|it| it.buffer_bytes() <= MOST_BYTES) {
        models.retain(|it| it.buffer_bytes() <= MOST_BYTES);
    }
    models.sort_by_cached_key(|_| drawer.choices.word());
    let (first, rest) = models.split_at(models.len().min(WANTED / 2));
    let mut search =
        Reuse { interpreter, function, drawer, sample: Sample::default(), cost: 0, waste: 0 };

    search.adapt(first, origins);
    if !search.is_dear() {
        let Reuse { interpreter, drawer, sample, cost, .. } = &mut search;
        let attempts = if sample.trials.is_empty() { WANTED / 2 } else { WANTED } as u32;
        let quota = Quota { focus: Focus::Variety, wanted: WANTED, attempts, steps, patience: 1 };
        let _ = sample.draw(interpreter, function, drawer, &quota, |trial| {
            *cost += trial.cost();
            *cost > MOST_COST
        });
    }
    let mut executed_instructions = 0;
    if !search.sample.trials.is_empty() {
        search.adapt(&rest[..rest.len().min(WANTED)], origins);
        // The known inputs have the corners of their own signature.
        if !search.is_dear()
            && (origins.contains(&Origin::Drawn) || search.drawer.choices.percent(20))
        {
            search.add_corners();
        }
        let Reuse { interpreter, drawer, sample, .. } = &mut search;
        sample.open_trials.clear();
        let blocks = Guide::extend(sample, interpreter, function, drawer, STEERING);
        let sizes =
            blocks.iter().map(|&(id, block)| module.functions[id].instructions(block).count());
        executed_instructions = sizes.sum::<usize>() as u32;
        sample.make_up(0, false);
    }
    let Sample { trials, stops, .. } = search.sample;
    Resampled { trials, dropped_inputs: stops.len() as u32, executed_instructions }
}

impl Trial {
    /// In steps, with those that its memory counts for.
    fn cost(&self) -> u64 {
        self.expected.steps + self.input.buffer_bytes() / 8
    }
}

struct Reuse<'r, 'a> {
    interpreter: &'r mut Interpreter<'a>,
    function: FunctionId,
    drawer: &'r mut Drawer<'a>,
    sample: Sample,
    cost: u64,
    waste: u64,
}

impl Reuse<'_, '_> {
    fn is_dear(&self) -> bool {
        self.waste > MOST_WASTE || self.cost > MOST_COST && self.sample.trials.len() >= FEWEST
    }

    /// Tries inputs of the other function, until there are enough trials.
    fn adapt(&mut self, models: &[&Input], origins: &[Origin]) {
        for model in models {
            if self.sample.trials.len() >= WANTED || self.is_dear() {
                break;
            }
            let input = self.drawer.adapted(model, origins);
            self.attempt(input);
        }
    }

    fn add_corners(&mut self) {
        let mut corners = self.drawer.corners(&self.sample);
        for _ in 0..CORNERS.min(corners.len()) {
            let alternatives = corners.swap_remove(self.drawer.choices.index(corners.len()));
            if let Some(input) = alternatives.into_iter().next().filter(|_| !self.is_dear()) {
                self.attempt(input);
            }
        }
    }

    fn attempt(&mut self, input: Input) {
        let start = self.interpreter.spent;
        match run_repaired(self.interpreter, self.function, input, Some(self.drawer)) {
            (input, Ok(expected)) => {
                self.cost += self.sample.keep(Trial { input, expected }).map_or(0, Trial::cost)
            }
            (input, Err(stop)) => {
                self.waste += match stop.cause {
                    Cause::Limit(_) => MOST_WASTE / 2,
                    _ => self.interpreter.spent - start + input.buffer_bytes() / 8,
                };
                self.sample.stops.push(stop);
            }
        }
    }
}

impl Drawer<'_> {
    fn adapted(&mut self, model: &Input, origins: &[Origin]) -> Input {
        let argument = |(origin, parameter): (&Origin, &crate::Parameter)| match *origin {
            Origin::Known(position) => model.arguments[position].clone(),
            Origin::Near(bits) => {
                Argument::Scalar(numbers::relative(&mut self.choices, bits, parameter.ty.bits()))
            }
            Origin::Drawn => Argument::Poison,
        };
        let arguments = origins.iter().zip(self.parameters).map(argument).collect();
        let mut input = Input { arguments, buffers: model.buffers.clone(), ..*model };
        self.redraw(&mut input, (0..origins.len()).filter(|&it| origins[it] == Origin::Drawn));
        if !input.buffers.is_empty() {
            input.drop_unused_buffers();
        }
        input
    }
}
