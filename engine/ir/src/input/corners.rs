//! Copies of a defined input with what chance seldom draws: two extremes together, each special
//! float, null pointers, and buffers that are no more aligned than they must be.

use super::scalars::extreme;
use super::{Argument, Drawer, Input, Sample, floats, scalars};
use crate::Type;

const MOST_EXTREME_PAIRS: usize = 32;
/// The most pointers that are each made null by themselves.
const MOST_NULLS: usize = 16;
const NULL_MODELS: usize = 4;
const MOST_DISPLACED_BUFFERS: usize = 8;

/// Inputs with one purpose, which the first defined one serves.
type Alternatives = Vec<Input>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Null {
    /// The scalar with this index among those of the arguments.
    Scalar(usize),
    AllArguments,
    /// Every word of every buffer.
    Memory,
}

impl Drawer<'_> {
    pub(super) fn corners(&mut self, sample: &Sample) -> Vec<Alternatives> {
        let all = sample.trials.iter().chain(&sample.open_trials).filter(|_| self.is_guessing);
        let models = Vec::from_iter(all.take(NULL_MODELS).map(|trial| &trial.input));
        let Some(first) = models.first() else { return Vec::new() };
        let mut corners = self.extreme_pairs(first);
        corners.extend(self.special_floats(first));
        corners.extend(nulls(&models));
        let longest = sample.trials.iter().rev().max_by_key(|trial| trial.expected.steps);
        let model = longest.map_or(*first, |trial| &trial.input);
        for (id, buffer) in model.buffers.iter().take(MOST_DISPLACED_BUFFERS) {
            let displaced = |exponent: u32| {
                let mut input = model.clone();
                self.displace(&mut input, id, 1u64 << exponent);
                input
            };
            corners.push((0..buffer.alignment.ilog2()).map(displaced).collect());
        }
        corners
    }

    /// Pairs of the parameters whose lanes suit. With many parameters they are drawn.
    fn pairs(&mut self, suits: fn(Type) -> bool) -> Vec<[usize; 2]> {
        let is_wanted = |&index: &usize| suits(self.parameters[index].ty.lane());
        let wanted = Vec::from_iter((0..self.parameters.len()).filter(is_wanted));
        let mut pairs = Vec::from_iter(wanted.iter().enumerate().flat_map(|(at, &first)| {
            wanted[at + 1..].iter().take(MOST_EXTREME_PAIRS).map(move |&second| [first, second])
        }));
        pairs.sort_by_cached_key(|_| self.choices.word());
        pairs
    }

    /// The model with each of some parameters, or all its lanes, made a chosen extreme or special float.
    fn cornered(
        &self,
        model: &Input,
        choices: impl IntoIterator<Item = (usize, usize)>,
    ) -> Alternatives {
        let mut input = model.clone();
        for (index, choice) in choices {
            let ty = self.parameters[index].ty;
            let corner = match ty.lane() {
                Type::Float(format) => Argument::Scalar(floats::specials(format)[choice]),
                lane => extreme(self.interval(index), lane.bits(), choice),
            };
            match &mut input.arguments[index] {
                Argument::Members(lanes) if ty.is_vector() => lanes.fill(corner),
                scalar => *scalar = corner,
            }
        }
        vec![input]
    }

    fn cornered_pairs(
        &mut self,
        model: &Input,
        suits: fn(Type) -> bool,
        choices: &[[usize; 2]],
    ) -> Vec<Alternatives> {
        let pairs = self.pairs(suits);
        let all = choices
            .iter()
            .flat_map(|&choice| pairs.iter().map(move |pair| pair.iter().copied().zip(choice)));
        all.take(MOST_EXTREME_PAIRS).map(|choices| self.cornered(model, choices)).collect()
    }

    fn extreme_pairs(&mut self, model: &Input) -> Vec<Alternatives> {
        // By position among the extremes, the likeliest to overflow first.
        let choices = [[0, 1], [1, 0], [0, 0], [1, 1], [2, 2], [0, 2], [2, 0], [2, 1], [1, 2]];
        self.cornered_pairs(model, Type::is_int, &choices)
    }

    /// Each special float in all parameters at once, and then the pairs that have rules of their own.
    fn special_floats(&mut self, model: &Input) -> Vec<Alternatives> {
        let [zero, minus_zero, infinity, minus_infinity, nan, _, signalling, one] =
            std::array::from_fn(|position| position);
        let pairs = [
            [zero, minus_zero],
            [nan, one],
            [signalling, one],
            [infinity, minus_infinity],
            [infinity, zero],
            [one, minus_zero],
        ];
        let both_ways = pairs.map(|[first, second]| [[first, second], [second, first]]);
        let mut corners = self.cornered_pairs(model, Type::is_float, both_ways.as_flattened());
        let all = (0..self.parameters.len()).filter(|&it| self.parameters[it].ty.lane().is_float());
        let alike = |choice| self.cornered(model, all.clone().map(|index| (index, choice)));
        corners
            .extend((0..floats::SPECIAL_COUNT).filter(|_| all.clone().next().is_some()).map(alike));
        corners
    }
}

/// Whether a function is defined on null may depend on the other arguments. So each model is tried
/// as it is, and with each number zero, as a length may have to be.
fn nulls(models: &[&Input]) -> impl Iterator<Item = Alternatives> {
    let mut arguments = models[0].arguments.clone();
    let all = scalars(&mut arguments).into_iter().enumerate();
    let pointers = all.filter(|(_, scalar)| matches!(scalar, Argument::Pointer(_)));
    let mut nulls = Vec::from_iter(pointers.take(MOST_NULLS).map(|(index, _)| Null::Scalar(index)));
    if !nulls.is_empty() {
        nulls.extend([Null::AllArguments, Null::Memory]);
    }
    nulls.into_iter().map(|null| {
        models.iter().flat_map(|model| [false, true].map(|it| with_null(model, null, it))).collect()
    })
}

fn with_null(model: &Input, null: Null, clears_numbers: bool) -> Input {
    let mut input = model.clone();
    for (index, scalar) in scalars(&mut input.arguments).into_iter().enumerate() {
        let is_cleared = match scalar {
            Argument::Pointer(_) => [Null::Scalar(index), Null::AllArguments].contains(&null),
            _ => clears_numbers,
        };
        if is_cleared {
            *scalar = Argument::Scalar(0);
        }
    }
    for buffer in input.buffers.values_mut().filter(|_| null == Null::Memory) {
        buffer.bytes.fill(0);
        buffer.pointers.clear();
    }
    input
}
