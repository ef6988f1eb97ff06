//! Runs both functions in the reference interpreter. Nothing is refuted on any other evidence.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use phizz_ir::annotation::{Meaning, Slot};
use phizz_ir::input::{self, Drawer, Focus, Input, Quota};
use phizz_ir::outcome::Trial;
use phizz_ir::reference::{Interpreter, Limits};
use phizz_ir::refinement::{Difference, Refinement, RefinementCheck};
use phizz_ir::{Constant, FunctionId, Global, Module, Program, Type};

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

/// The steps that all tries to shrink an input may take together.
const SHRINKING_STEPS: u64 = 120_000_000;

/// Before the solver is asked anything.
pub const QUICK: Quota =
    Quota { focus: Focus::Variety, wanted: usize::MAX, attempts: 24, steps: 4_000, patience: 16 };
/// For two calls in a row.
pub const SEQUENCE: Quota = Quota { focus: Focus::TripCounts, attempts: 200, ..QUICK };

/// When no proof was found.
pub fn broad(effort: Effort) -> Quota {
    let patience = u64::from(effort.0 / 50_000).clamp(40, 400);
    Quota { attempts: 1_000, steps: 10_000, patience, ..SEQUENCE }
}

/// For loops that go wrong late.
pub fn long(effort: Effort) -> Quota {
    let steps = u64::from(effort.0).min(Limits::default().steps);
    Quota { attempts: 300, steps, patience: 8, ..SEQUENCE }
}

/// Runs the pairs of one module, as it was before any survey.
pub struct Runner<'a> {
    source: Interpreter<'a>,
    check: RefinementCheck<'a>,
}

impl<'a> Runner<'a> {
    pub fn new(module: &'a Module) -> Runner<'a> {
        Runner { source: Interpreter::new(module), check: RefinementCheck::new([module; 2], None) }
    }

    /// The source's trial and how the target differs on it, if that is certain within `steps`.
    fn difference(
        &mut self,
        pair: &Pair,
        input: &Input,
        steps: u64,
    ) -> Option<(Trial, Difference)> {
        self.source.limits.steps = steps;
        let expected = self.source.run(pair.ids[0], input).ok()?;
        let trial = Trial { input: input.clone(), expected };
        let Refinement::Fails(it) = self.check.call(pair.ids, &trial, steps) else { return None };
        Some((trial, it))
    }

    /// Tries the `given` inputs, then its own. Those that are defined may take as many steps
    /// together as those that are not.
    pub fn search(&mut self, pair: &Pair, given: &[Input], quota: Quota) -> Option<Witness> {
        let steps = quota.steps + 2 * pair.size() as u64;
        let mut found = given.iter().find(|it| self.difference(pair, it, steps).is_some()).cloned();
        if found.is_none() {
            let (Runner { source, check }, mut spent) = (self, 0);
            let mut drawer = Drawer::guessing(source.module(), pair.ids[0], pair.ids, quota.steps);
            let end = check.spent() + quota.patience * steps;
            input::search(source, pair.ids[0], &mut drawer, &[Quota { steps, ..quota }], |trial| {
                let differs = matches!(check.call(pair.ids, trial, steps), Refinement::Fails(_));
                found = differs.then(|| trial.input.clone());
                spent += trial.expected.steps + words(&trial.input);
                differs || spent + check.spent() > end
            });
        }
        found.map(|input| Witness { input, ..Witness::default() })
    }
}

/// The memory of an input, of which each word costs about as much as a step.
fn words(input: &Input) -> u64 {
    input.buffers.values().map(|buffer| buffer.bytes.len() as u64 / 8).sum()
}

pub fn differs(pair: &Pair, witness: &Witness) -> bool {
    let module = with_globals(pair.survey.original, witness);
    Runner::new(&module).difference(pair, &witness.input, Limits::default().steps).is_some()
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
    let (mut runner, full_limit) = (Runner::new(&module), Limits::default().steps);
    let (Trial { mut input, expected }, _) = runner.difference(pair, &witness.input, full_limit)?;
    let (steps, mut handled) = ((4 * expected.steps + 1000).min(full_limit), 0);
    input.shrink(&module.functions[pair.ids[0]].signature, &module.types, |input| {
        handled += words(input);
        let has_time = runner.source.spent + runner.check.spent() + handled < SHRINKING_STEPS;
        has_time.then(|| runner.difference(pair, input, steps).is_some())
    });
    let (trial, difference) = runner.difference(pair, &input, full_limit)?;
    let difference = runner.check.describe(&difference, ["source", "target"]);
    let (mut module, ids) = module.extract_all(&pair.ids);
    name_pair(&mut module, [ids[0], ids[1]]);
    let runs = ids.iter().map(|&function| trial.to_run(&module, function)).collect();
    let program = Program { runs, module, ..Program::default() };
    Some(Counterexample { program, difference })
}

/// Calls the two functions `@src` and `@tgt`, and moves whatever had those names out of the way.
fn name_pair(module: &mut Module, ids: [FunctionId; 2]) {
    let mut names = Vec::from_iter(module.names_mut());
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
