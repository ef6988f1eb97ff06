//! Runs both functions in the reference interpreter. Nothing is refuted on any other evidence.

mod compare;
mod inputs;
mod shrink;

use std::borrow::Cow;
use std::collections::BTreeMap;

use phizz_ir::input::Input;
use phizz_ir::outcome::Outcome;
use phizz_ir::reference::{Cause, Interpreter, Limit, Stop};
use phizz_ir::{Constant, Global, Module, Program, Run, Type};

use self::inputs::Inputs;
pub use self::inputs::number;
use crate::pair::Pair;

/// An input, with the contents of the globals that do not start from their initialisers.
#[derive(Clone, Default)]
pub struct Witness {
    pub input: Input,
    pub globals: BTreeMap<Global, Vec<u8>>,
}

/// Two functions, and an input on which the interpreter shows that they differ.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// `@src`, `@tgt` and what they need, with a `run` line for each.
    pub program: Program,
    pub difference: String,
}

/// How much to test.
pub struct Round {
    inputs: u32,
    steps: u64,
    /// How many runs may reach the limit on steps.
    patience: u32,
}

/// Before the solver is asked anything.
pub const QUICK: Round = Round { inputs: 24, steps: 4_000, patience: 24 };
/// When no proof was found.
pub const BROAD: Round = Round { inputs: 1_000, steps: 10_000, patience: 200 };
/// For loops that go wrong late.
pub const LONG: Round = Round { inputs: 300, steps: 20_000_000, patience: 3 };

struct Runner<'a> {
    pair: &'a Pair<'a>,
    interpreter: Interpreter<'a>,
}

impl<'a> Runner<'a> {
    fn new(pair: &'a Pair<'a>, module: &'a Module) -> Runner<'a> {
        Runner { pair, interpreter: Interpreter::new(module) }
    }

    /// The source's outcome and how the target's differs from it, if it does.
    fn difference(&mut self, input: &Input) -> Result<Option<(Outcome, String)>, Stop> {
        let [source, target] = self.pair.ids;
        let expected = self.interpreter.run(source, input)?;
        let actual = self.interpreter.run(target, input);
        let difference =
            compare::difference(self.pair, &mut self.interpreter, input, &expected, actual);
        Ok(difference.map(|difference| (expected, difference)))
    }

    fn differs(&mut self, input: &Input) -> bool {
        matches!(self.difference(input), Ok(Some(_)))
    }
}

/// Tries the `given` inputs, then its own.
pub fn search(pair: &Pair, given: &[Input], round: &Round) -> Option<Witness> {
    let mut runner = Runner::new(pair, pair.module);
    runner.interpreter.limits.steps = round.steps;
    let mut patience = round.patience;
    let own = Inputs::new(pair, round.steps / 16).take(round.inputs as usize);
    for input in given.iter().cloned().chain(own) {
        match runner.difference(&input) {
            Ok(Some(_)) => return Some(Witness { input, ..Witness::default() }),
            Err(stop) if stop.cause == Cause::Limit(Limit::Steps) => {
                patience = patience.checked_sub(1)?
            }
            _ => {}
        }
    }
    None
}

pub fn differs(pair: &Pair, witness: &Witness) -> bool {
    Runner::new(pair, &with_globals(pair.module, witness)).differs(&witness.input)
}

fn with_globals<'a>(module: &'a Module, witness: &Witness) -> Cow<'a, Module> {
    let mut module = Cow::Borrowed(module);
    for (&global, bytes) in &witness.globals {
        let Module { types, globals, .. } = module.to_mut();
        globals[global].ty = types.array(Type::I8, bytes.len() as u64);
        globals[global].initialiser = Constant::Bytes(bytes.clone());
    }
    module
}

/// Makes a witness smaller, and replays it once more. `None` if it shows nothing.
pub fn confirm(pair: &Pair, witness: Witness) -> Option<Counterexample> {
    let module = with_globals(pair.module, &witness);
    let mut runner = Runner::new(pair, &module);
    let input = shrink::shrink(witness.input, &mut runner);
    let (expected, difference) = runner.difference(&input).ok()??;
    let expected = compare::stated_result(pair, &expected);
    let (mut module, ids) = module.extract_all(&pair.ids);
    name_pair(&mut module, [ids[0], ids[1]]);
    let run = |&function| Run {
        function,
        input: input.clone(),
        expected: expected.clone(),
        vector_length: None,
        line: 0,
    };
    let program = Program { runs: ids.iter().map(run).collect(), module, ..Program::default() };
    Some(Counterexample { program, difference })
}

/// Calls the two functions `@src` and `@tgt`, and moves whatever had those names out of the way.
fn name_pair(module: &mut Module, ids: [phizz_ir::FunctionId; 2]) {
    let functions = module.functions.values_mut().map(|function| &mut function.name);
    let globals = module.globals.values_mut().map(|global| &mut global.name);
    for name in
        functions.chain(globals).filter(|name| name.starts_with("src") || name.starts_with("tgt"))
    {
        name.push('_');
    }
    for (id, name) in ids.into_iter().zip(["src", "tgt"]) {
        module.functions[id].name = name.into();
    }
}
