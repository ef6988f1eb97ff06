//! Copies of a defined input with what chance seldom draws: two extremes together, null pointers,
//! and buffers that are no more aligned than they must be.

use super::{Argument, Drawer, Input, Sample, scalars};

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

    /// A vector has the extreme in every lane. With many arguments the pairs are drawn.
    fn extreme_pairs(&mut self, model: &Input) -> Vec<Alternatives> {
        let is_integer = |&index: &usize| self.parameters[index].ty.lane().is_int();
        let integers = Vec::from_iter((0..self.parameters.len()).filter(is_integer));
        let mut pairs = Vec::from_iter(integers.iter().enumerate().flat_map(|(at, &first)| {
            integers[at + 1..].iter().take(MOST_EXTREME_PAIRS).map(move |&second| [first, second])
        }));
        pairs.sort_by_cached_key(|_| self.choices.word());
        // By position among the extremes, the likeliest to overflow first.
        let choices = [[0, 1], [1, 0], [0, 0], [1, 1], [2, 2], [0, 2], [2, 0], [2, 1], [1, 2]];
        let all = choices.iter().flat_map(|choice| pairs.iter().map(move |pair| (pair, choice)));
        let input = |(pair, choice): (&[usize; 2], &[usize; 2])| {
            let mut input = model.clone();
            for (&index, &choice) in pair.iter().zip(choice) {
                let extremes =
                    self.interval(index).extremes(self.parameters[index].ty.lane().bits());
                for lane in scalars(&mut input.arguments[index..=index]) {
                    *lane = Argument::Scalar(extremes[choice]);
                }
            }
            vec![input]
        };
        all.take(MOST_EXTREME_PAIRS).map(input).collect()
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
