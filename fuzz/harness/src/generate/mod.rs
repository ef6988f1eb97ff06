//! Turns any bytes into a valid program with inputs.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use phizz_ir::input::Input;
use phizz_ir::reference::Interpreter;
use phizz_ir::{Builder, DataLayout, Function, Headers, Module, Position, Signature, Type};

use crate::case::{Case, Trial};

/// What the compiler under test can take, and how large programs should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The mean number of instructions in a program.
    pub size: u32,
    /// The widest integer, from 64 to 128 bits.
    pub widest_integer: u8,
    pub layout: DataLayout,
    /// The values that the `registers` header may take.
    pub registers: Option<RangeInclusive<u32>>,
    /// Starts every symbol's name.
    pub prefix: String,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            size: 100,
            widest_integer: 64,
            layout: DataLayout::default(),
            registers: None,
            prefix: String::new(),
        }
    }
}

/// The program that these bytes stand for.
pub fn generate(entropy: &mut Unstructured, settings: &Settings) -> Case {
    let mut function =
        Function::new(format!("{}f", settings.prefix), Signature::new(&[], Type::I64));
    let result = function.integer(Type::I64, entropy.arbitrary().unwrap_or(0));
    let position = Position::End(function.entry());
    Builder::new(&mut function, position).ret(Some(result));
    let mut module = Module::default();
    let entry = module.functions.push(function);
    let outcome = Interpreter::new(&module).run(entry, &Input::default());
    let trials =
        Vec::from_iter(outcome.map(|expected| Trial { input: Input::default(), expected }));
    let headers = Headers::default();
    Case { headers, module, entry, trials, dropped_inputs: 0, executed_instructions: 1 }
}

/// Program number `index` of a campaign. It is the same on every machine.
pub fn from_seed(seed: u64, index: u64, settings: &Settings) -> Case {
    generate(&mut Unstructured::new(&(seed ^ index).to_le_bytes()), settings)
}
