//! A program together with the inputs on which it is compared, and what each must give.

use phizz_ir::input::Input;
use phizz_ir::outcome::{Outcome, Scalar};
use phizz_ir::{FunctionId, Headers, Module, Program, Run, mask};

#[derive(Clone, Debug)]
pub struct Case {
    pub headers: Headers,
    pub module: Module,
    pub entry: FunctionId,
    pub trials: Vec<Trial>,
    /// Inputs for which the reference had no outcome.
    pub dropped_inputs: u32,
    /// Static instructions that some trial executes.
    pub executed_instructions: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trial {
    pub input: Input,
    pub expected: Outcome,
}

impl Case {
    /// The case with a `run` line for each trial, which states the result if it is fully defined.
    pub fn to_program(&self) -> Program {
        let result = self.module.functions[self.entry].signature.result.ty;
        let leaves = self.module.types.leaves(result);
        let run = |trial: &Trial| {
            let types = leaves.iter().map(|leaf| leaf.0.lane()).cycle();
            let expected = types.zip(&trial.expected.result).map(|(ty, scalar)| match *scalar {
                Scalar::Bits { bits, defined } if defined == mask(ty.bits()) => Some(bits),
                _ => None,
            });
            let expected = expected.collect::<Option<Vec<_>>>().filter(|bits| !bits.is_empty());
            Run {
                function: self.entry,
                input: trial.input.clone(),
                expected,
                vector_length: None,
                line: 0,
            }
        };
        Program {
            headers: self.headers.clone(),
            module: self.module.clone(),
            runs: self.trials.iter().map(run).collect(),
        }
    }
}
