//! Attributes and metadata, added to a finished program.
//!
//! Hints change no result, so any will do. Promises are guessed, and the reference then keeps those
//! under which every input still has its outcome.

mod debug;
mod forwarding;
mod hints;
mod promises;
mod quote;
mod ranges;

use phizz_ir::annotation::Annotation;
use phizz_ir::outcome::{Outcome, Trial};
use phizz_ir::reference::Interpreter;
use phizz_ir::{Builder, FunctionId, Module, Node, Position, Value};

use super::choices::Choices;
use super::{Features, Settings};
use crate::case::Case;

/// A promise that may or may not hold.
struct Guess {
    function: FunctionId,
    claim: Claim,
}

enum Claim {
    /// On an instruction, or else on the function.
    Annotation(Option<Value>, Annotation),
    /// A call of `llvm.assume` with a bundle, before an instruction.
    Assumption(Value, Node),
}

pub fn annotate(case: &mut Case, settings: &Settings, features: Features, seed: u64) {
    let mut choices = Choices::new(&[], seed);
    if features.contains(Features::HINTS) {
        hints::add(&mut case.module, case.entry, settings, &mut choices);
        forwarding::add(case, settings, &mut choices);
    }
    if features.contains(Features::PROMISES) && !case.trials.is_empty() {
        let guesses = promises::guess(case, &mut choices);
        keep_true(case, Vec::from_iter(&guesses));
    }
    if features.contains(Features::DEBUG_INFO) {
        let before = case.module.instruction_count();
        debug::add(&mut case.module, &mut choices);
        case.executed_instructions += (case.module.instruction_count() - before) as u32;
        case.run_again();
    }
}

fn stating(module: &Module, guesses: &[&Guess]) -> Module {
    let mut module = module.clone();
    for Guess { function, claim } in guesses {
        let function = &mut module.functions[*function];
        match claim {
            Claim::Annotation(place, it) => function.annotations_of(*place).extend([it.clone()]),
            Claim::Assumption(place, node) => {
                Builder::new(function, Position::Before(*place)).push(node.clone());
            }
        }
    }
    module
}

/// An input that has its outcome under some promises has it under fewer, so each is visited once.
fn keep_true(case: &mut Case, mut guesses: Vec<&Guess>) {
    let Case { module, entry, trials, headers, .. } = case;
    // How many of the trials, from the first, keep their outcomes.
    let passing = |guesses: &[&Guess], trials: &mut [Trial]| {
        let stated = stating(module, guesses);
        let mut interpreter = Interpreter::new(&stated).with_vector_length(headers.vector_length);
        let passes = |Trial { input, expected }: &mut Trial| {
            let Ok(outcome) = interpreter.run(*entry, input) else { return false };
            expected.steps = expected.steps.max(outcome.steps);
            Outcome { steps: expected.steps, ..outcome } == *expected
        };
        trials.iter_mut().map(passes).take_while(|&passes| passes).count()
    };
    let mut rest = &mut trials[..];
    loop {
        let count = passing(&guesses, rest);
        let Some((witness, later)) = rest[count..].split_first_mut() else { break };
        for guess in std::mem::take(&mut guesses) {
            guesses.push(guess);
            if passing(&guesses, std::slice::from_mut(witness)) == 0 {
                guesses.pop();
            }
        }
        rest = later;
    }
    *module = stating(module, &guesses);
}
