//! A program together with the inputs on which it is compared, and what each must give.

use std::hash::BuildHasher;

use phizz_ir::annotation::Promise;
pub use phizz_ir::outcome::Trial;
use phizz_ir::reference::Interpreter;
use phizz_ir::{DataLayout, FunctionId, Headers, Module, Program, Run, input};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::wrap;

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

/// One function of a module that has several to test.
#[derive(Clone, Debug)]
pub struct Entry {
    pub function: FunctionId,
    pub vector_length: Option<u32>,
    pub trials: Vec<Trial>,
    pub dropped_inputs: u32,
}

impl Case {
    pub fn new(headers: Headers, module: Module, entry: Entry) -> Case {
        let Entry { function: entry, vector_length, trials, dropped_inputs } = entry;
        let headers = Headers { vector_length, ..headers };
        Case { headers, module, entry, trials, dropped_inputs, executed_instructions: 0 }
    }

    /// Turns to another function of the module.
    pub fn enter(&mut self, entry: Entry) {
        *self =
            Case::new(std::mem::take(&mut self.headers), std::mem::take(&mut self.module), entry);
    }

    /// A function of a program with all that it needs, on the inputs of its `run` lines, or else on
    /// some that are found for it. `None` if its signature is too large to call or has a reference,
    /// or if it was written for other pointers or another byte order.
    pub fn of(program: &Program, function: FunctionId, layout: DataLayout) -> Option<Case> {
        let (mut module, entry) = program.module.extract(function);
        module.assume_layout(&layout).ok()?;
        wrap::obstacle(&module, entry).is_none().then_some(())?;
        let runs = Vec::from_iter(program.runs.iter().filter(|run| run.function == function));
        let stated =
            runs.first().and_then(|run| run.vector_length).or(program.headers.vector_length);
        let vector_length = stated.or_else(|| least_vector_length(&module));
        let mut interpreter = Interpreter::new(&module).with_vector_length(vector_length);
        let trial = |run: &&Run| {
            let (input, outcome) =
                input::run_repaired(&mut interpreter, entry, run.input.clone(), None);
            Some(Trial { input, expected: outcome.ok()? })
        };
        let trials = match runs.is_empty() {
            true => input::sample(&mut interpreter, entry, u64::MAX).trials,
            false => runs.iter().filter_map(trial).collect(),
        };
        let dropped_inputs = runs.len().saturating_sub(trials.len()) as u32;
        let entry = Entry { function: entry, vector_length, trials, dropped_inputs };
        Some(Case::new(program.headers.clone(), module, entry))
    }

    /// Brings the outcomes up to date with the module, and drops the inputs that no longer have one.
    pub(crate) fn run_again(&mut self) {
        let mut interpreter =
            Interpreter::new(&self.module).with_vector_length(self.headers.vector_length);
        let count = self.trials.len();
        self.trials.retain_mut(|trial| {
            interpreter.run(self.entry, &trial.input).map(|it| trial.expected = it).is_ok()
        });
        self.dropped_inputs += (count - self.trials.len()) as u32;
    }

    /// What its longest trial takes in the reference.
    pub fn most_steps(&self) -> u64 {
        self.trials.iter().map(|trial| trial.expected.steps).max().unwrap_or(0)
    }

    pub fn rename_symbols(&mut self, rename: impl Fn(&str) -> String) {
        self.module.names_mut().for_each(|name| *name = rename(name));
    }

    /// A copy that shares no symbol with the others in a batch.
    pub fn numbered(&self, index: usize) -> Case {
        let mut case = self.clone();
        case.rename_symbols(|name| format!("c{index}.{name}"));
        case
    }

    /// The case with a `run` line for each trial.
    pub fn to_program(&self) -> Program {
        let runs = self.trials.iter().map(|trial| trial.to_run(&self.module, self.entry)).collect();
        Program { headers: self.headers.clone(), module: self.module.clone(), runs }
    }
}

/// One module of all the cases in a batch that is not empty.
pub fn link(batch: &[Case]) -> Module {
    let mut whole = batch[0].module.clone();
    batch[1..].iter().for_each(|case| _ = whole.append(case.module.clone()));
    whole
}

/// The same for modules that have one preamble and one layout.
pub fn platform(module: &Module) -> u64 {
    FxBuildHasher.hash_one(format!("{:?} {}", module.preamble, module.types.layout()))
}

/// Parts some items into those whose cases can be [linked](link), once their symbols are distinct.
pub fn companies<T>(items: Vec<T>, case: impl Fn(&T) -> &Case) -> Vec<Vec<T>> {
    let mut companies = Vec::<(Vec<T>, FxHashMap<String, String>)>::new();
    for item in items {
        let ours = case(&item);
        let declared = ours.module.library_declarations().map(|it| (it.0.to_owned(), it.1));
        let declared = Vec::from_iter(declared);
        let fits = |(company, known): &&mut (Vec<T>, FxHashMap<_, _>)| {
            let theirs = case(&company[0]);
            !ours.headers.is_whole
                && !theirs.headers.is_whole
                && ours.module.preamble.agrees_with(&theirs.module.preamble)
                && ours.module.types.layout() == theirs.module.types.layout()
                && ours.module.doubtful_declarations().eq(theirs.module.doubtful_declarations())
                && declared.iter().all(|(name, text)| known.get(name).is_none_or(|it| it == text))
        };
        match companies.iter_mut().find(fits) {
            Some((company, known)) => {
                known.extend(declared);
                company.push(item)
            }
            None => companies.push((vec![item], declared.into_iter().collect())),
        }
    }
    companies.into_iter().map(|it| it.0).collect()
}

/// The least vector length that every function's `vscale_range` allows, if any has one.
pub fn least_vector_length(module: &Module) -> Option<u32> {
    let promises = module.functions.values().flat_map(|function| function.annotations.promises());
    let least = promises.filter_map(|it| {
        if let Promise::VectorScale { least, .. } = *it.1 { Some(least) } else { None }
    });
    least
        .max()
        .map(|scale| scale.saturating_mul(module.types.layout().granule_bits()))
        .filter(|&it| phizz_ir::vector::is_vector_length(it))
}
