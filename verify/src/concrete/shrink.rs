//! Makes a failing input smaller: lower numbers, shorter buffers and more zeroes.

use phizz_ir::input::{Argument, BufferPointer, Input};

use super::Runner;

/// The steps that all tries together may take.
const MOST_STEPS: u64 = 120_000_000;
const MOST_CLEARED_BYTES: usize = 256;

struct Shrinker<'a, 'r, 'm> {
    input: Input,
    runner: &'a mut Runner<'r, 'm>,
    end: u64,
}

pub fn shrink(input: Input, runner: &mut Runner) -> Input {
    let full_limit = runner.most_steps;
    let Ok(Some((outcome, _))) = runner.difference(&input) else { return input };
    let limit = (4 * outcome.steps + 1000).min(full_limit);
    runner.most_steps = limit;
    let mut shrinker = Shrinker { input, end: runner.spent + MOST_STEPS, runner };
    for position in 0..shrinker.input.arguments.len() {
        let set = |input: &mut Input, bits| input.arguments[position] = Argument::Scalar(bits);
        match shrinker.input.arguments[position] {
            Argument::Scalar(bits) => shrinker.lower(bits, set),
            Argument::Poison => _ = shrinker.attempt(|input| set(input, 0)),
            Argument::Pointer(pointer) => shrinker.lower(pointer.offset.into(), |input, offset| {
                input.arguments[position] =
                    Argument::Pointer(BufferPointer { offset: offset as u64, ..pointer })
            }),
            Argument::Members(_) => {}
        }
    }
    for buffer in shrinker.input.buffers.keys() {
        let length = shrinker.input.buffers[buffer].bytes.len();
        shrinker.lower(length as u128, |input, length| {
            input.buffers[buffer].bytes.truncate(length as usize)
        });
        for at in 0..shrinker.input.buffers[buffer].bytes.len().min(MOST_CLEARED_BYTES) {
            shrinker.attempt(|input| input.buffers[buffer].bytes[at] = 0);
        }
    }
    shrinker.runner.most_steps = full_limit;
    shrinker.input
}

/// A `run` line takes no pointer past the end of its buffer.
fn is_statable(input: &Input) -> bool {
    fn fits(input: &Input, argument: &Argument) -> bool {
        match argument {
            Argument::Pointer(it) => it.offset <= input.buffers[it.buffer].bytes.len() as u64,
            Argument::Members(members) => members.iter().all(|member| fits(input, member)),
            _ => true,
        }
    }
    let held = input.buffers.values().flat_map(|buffer| &buffer.pointers);
    input.arguments.iter().all(|argument| fits(input, argument))
        && held.into_iter().all(|&(_, pointer)| fits(input, &Argument::Pointer(pointer)))
}

impl Shrinker<'_, '_, '_> {
    /// Keeps a change if the functions still differ.
    fn attempt(&mut self, change: impl FnOnce(&mut Input)) -> bool {
        let mut changed = self.input.clone();
        change(&mut changed);
        if changed == self.input || !is_statable(&changed) || self.runner.spent > self.end {
            return false;
        }
        let differs = self.runner.differs(&changed);
        if differs {
            self.input = changed;
        }
        differs
    }

    /// Tries the smallest numbers, then bisects.
    fn lower(&mut self, mut high: u128, set: impl Fn(&mut Input, u128)) {
        if (0..high.min(3)).any(|small| self.attempt(|input| set(input, small))) {
            return;
        }
        let mut low = 3;
        while low < high {
            let middle = low + (high - low) / 2;
            match self.attempt(|input| set(input, middle)) {
                true => high = middle,
                false => low = middle + 1,
            }
        }
    }
}
