//! The reference interpreter: what LLVM's LangRef lets a caller expect of one call.

mod stop;

pub use stop::{Cause, Limit, Open, Stop, Undefined};

use crate::input::Input;
use crate::outcome::Outcome;
use crate::{FunctionId, Module};

/// Bounds on one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub steps: u64,
    pub call_depth: u32,
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { steps: 20_000_000, call_depth: 10_000, memory_bytes: 32 << 20 }
    }
}

/// Runs the functions of one valid module.
pub struct Interpreter<'a> {
    module: &'a Module,
    pub limits: Limits,
}

impl<'a> Interpreter<'a> {
    pub fn new(module: &'a Module) -> Interpreter<'a> {
        Interpreter { module, limits: Limits::default() }
    }

    pub fn run(&mut self, function: FunctionId, _input: &Input) -> Result<Outcome, Stop> {
        let function_name = self.module.functions[function].name.clone();
        Err(Stop { cause: Limit::Steps.into(), function, function_name, instruction: None })
    }
}
