//! Runs both functions in the reference interpreter. Nothing is refuted on any other evidence.

mod compare;
mod inputs;
mod shrink;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use phizz_ir::annotation::{Meaning, Slot};
use phizz_ir::input::Input;
use phizz_ir::outcome::Outcome;
use phizz_ir::reference::{Cause, Interpreter, Limit, Limits, Stop};
use phizz_ir::{Constant, FunctionId, Global, Module, Program, Run, Type};

use self::inputs::Inputs;
pub use self::inputs::number;
use crate::Effort;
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
#[derive(Clone, Copy)]
pub struct Round {
    inputs: u32,
    /// The most steps of one run, besides some for each instruction.
    steps: u64,
    /// How many such runs all of them together may come to.
    runs: u64,
}

impl Round {
    /// Before the solver is asked anything.
    pub const QUICK: Round = Round { inputs: 24, steps: 4_000, runs: 16 };
    /// For two calls in a row.
    pub const SEQUENCE: Round = Round { inputs: 200, ..Round::QUICK };

    /// When no proof was found.
    pub fn broad(effort: Effort) -> Round {
        Round { inputs: 1_000, steps: 10_000, runs: u64::from(effort.0 / 50_000).clamp(40, 400) }
    }

    /// For loops that go wrong late.
    pub fn long(effort: Effort) -> Round {
        Round { inputs: 300, steps: u64::from(effort.0).min(Limits::default().steps), runs: 8 }
    }
}

/// A run is first tried with this many steps, and then with eight times as many, and so on.
const FIRST_STEPS: u64 = 500;

struct Runner<'a, 'm> {
    pair: &'a Pair<'a>,
    interpreter: &'a mut Interpreter<'m>,
    most_steps: u64,
    /// The steps so far, with one for each word of memory that was compared.
    spent: u64,
}

impl<'a, 'm> Runner<'a, 'm> {
    fn new(pair: &'a Pair<'a>, interpreter: &'a mut Interpreter<'m>) -> Self {
        Runner { pair, interpreter, most_steps: Limits::default().steps, spent: 0 }
    }

    /// A run that stops does not say how long it took, so its limit must.
    fn run(&mut self, function: FunctionId, input: &Input) -> Result<Outcome, Stop> {
        let mut steps =
            if self.most_steps > 64 * FIRST_STEPS { FIRST_STEPS } else { self.most_steps };
        loop {
            self.interpreter.limits.steps = steps;
            match self.interpreter.run(function, input) {
                Ok(outcome) => {
                    let bytes: usize =
                        outcome.written.iter().map(|contents| contents.bytes.len()).sum();
                    self.spent += outcome.steps + bytes as u64 / 8;
                    return Ok(outcome);
                }
                Err(stop) if stop.cause != Cause::Limit(Limit::Steps) => {
                    self.spent += steps / 64;
                    return Err(stop);
                }
                Err(stop) => {
                    self.spent += steps;
                    if steps == self.most_steps {
                        return Err(stop);
                    }
                }
            }
            steps = (8 * steps).min(self.most_steps);
        }
    }

    /// The source's outcome and how the target's differs from it, if it does.
    fn difference(&mut self, input: &Input) -> Result<Option<(Outcome, String)>, Stop> {
        let [source, target] = self.pair.ids;
        let expected = self.run(source, input)?;
        let actual = self.run(target, input);
        let difference = compare::difference(self.pair, self.interpreter, input, &expected, actual);
        Ok(difference.map(|difference| (expected, difference)))
    }

    fn differs(&mut self, input: &Input) -> bool {
        matches!(self.difference(input), Ok(Some(_)))
    }
}

/// Tries the `given` inputs, then its own. The interpreter is one for the pair's original module.
pub fn search(
    pair: &Pair,
    interpreter: &mut Interpreter,
    given: &[Input],
    round: Round,
) -> Option<Witness> {
    let most_steps = round.steps + 2 * pair.size() as u64;
    let mut runner = Runner { most_steps, ..Runner::new(pair, interpreter) };
    let mut found = given.iter().find(|input| runner.differs(input)).cloned();
    let (end, mut own) = (
        runner.spent + round.runs * most_steps,
        Inputs::new(pair, round.steps / 16).take(round.inputs as usize),
    );
    while found.is_none() && runner.spent < end {
        found = Some(own.next()?).filter(|input| runner.differs(input));
    }
    found.map(|input| Witness { input, ..Witness::default() })
}

pub fn differs(pair: &Pair, witness: &Witness) -> bool {
    let module = with_globals(pair.survey.original, witness);
    Runner::new(pair, &mut Interpreter::new(&module)).differs(&witness.input)
}

/// A global that is defined or filled elsewhere gets the definition that the witness needs.
fn with_globals<'a>(module: &'a Module, witness: &Witness) -> Cow<'a, Module> {
    let mut module = Cow::Borrowed(module);
    for (&global, bytes) in &witness.globals {
        let Module { types, globals, .. } = module.to_mut();
        globals[global].ty = types.array(Type::I8, bytes.len() as u64);
        globals[global].initialiser = Constant::Bytes(bytes.clone());
        globals[global]
            .annotations
            .retain(|it| it.slot != Slot::Linkage && it.meaning != Meaning::ExternallyInitialised);
    }
    module
}

/// Makes a witness smaller, and replays it once more. `None` if it shows nothing.
pub fn confirm(pair: &Pair, witness: Witness) -> Option<Counterexample> {
    let module = with_globals(pair.survey.original, &witness);
    let mut interpreter = Interpreter::new(&module);
    let mut runner = Runner::new(pair, &mut interpreter);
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
fn name_pair(module: &mut Module, ids: [FunctionId; 2]) {
    let Module { functions, globals, .. } = module;
    let names = functions
        .values_mut()
        .map(|it| &mut it.name)
        .chain(globals.values_mut().map(|it| &mut it.name));
    let mut names = Vec::from_iter(names);
    let mut taken: BTreeSet<String> = names.iter().map(|name| name.to_string()).collect();
    for name in names.iter_mut().filter(|name| name.starts_with("src") || name.starts_with("tgt")) {
        while !taken.insert(name.to_string()) {
            name.insert(0, '_');
        }
    }
    for (id, name) in ids.into_iter().zip(["src", "tgt"]) {
        module.functions[id].name = name.into();
    }
}
