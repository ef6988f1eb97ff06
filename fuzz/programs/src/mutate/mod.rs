//! Makes programs that are close to a given one, with inputs on which they are defined.
//!
//! A mutant is its seed after a few [mutations](MUTATIONS). A mutation only proposes: the result is
//! thrown away unless it is valid, the compiler takes what is new in it, and some input shows
//! something of it. Each result depends only on the arguments.

mod attributes;
mod branches;
mod bytes;
mod constants;
mod convert;
mod draft;
mod flags;
mod insert;
mod intrinsics;
mod loops;
mod memory;
mod opcodes;
mod operands;
mod predicates;
mod retype;
mod shapes;
mod shrink;
mod shuffles;
mod signature;
mod splice;
mod uses;

use phizz_ir::input::choices::Choices;
use phizz_ir::input::{Resampled, resample};
use phizz_ir::outcome::Trial;
use phizz_ir::reference::Interpreter;
use phizz_ir::{Flags, FunctionId, Module, Value, ownership, text};

use self::Growth::{Grows, Keeps, Shrinks};
pub use self::bytes::{cross, decode, mutate};
use self::draft::{Draft, live_functions};
use crate::case::Case;
use crate::edit::tidy;
use crate::generate::{Limits, Settings};
use crate::wrap;

/// One kind of change.
pub struct Mutation {
    pub name: &'static str,
    /// How often it is tried. Most suit only some instructions, and apply less often than this.
    weight: u32,
    growth: Growth,
    /// Changes the draft at an instruction. With `None` it has added at most dead code.
    apply: fn(&mut Draft, Value) -> Option<()>,
}

/// What a mutation does to the size. The larger a program is, the more it tends to shrink.
#[derive(Clone, Copy)]
enum Growth {
    Keeps,
    Grows,
    Shrinks,
}

const fn row(
    weight: u32,
    growth: Growth,
    name: &'static str,
    apply: fn(&mut Draft, Value) -> Option<()>,
) -> Mutation {
    Mutation { name, weight, growth, apply }
}

const SPLICE: Mutation = row(10, Grows, "splice", splice::donor_into_seed);

pub const MUTATIONS: &[Mutation] = &[
    row(400, Keeps, "constant", constants::change),
    row(300, Keeps, "shuffle mask", shuffles::change_mask),
    row(240, Keeps, "opcode", opcodes::change),
    row(120, Keeps, "target intrinsic", intrinsics::exchange),
    row(320, Keeps, "predicate", predicates::change),
    row(80, Keeps, "swap", operands::swap),
    row(30, Keeps, "operand", operands::replace),
    row(14, Keeps, "to parameter", operands::to_parameter),
    row(14, Keeps, "to constant", operands::to_constant),
    row(50, Keeps, "flag", flags::toggle),
    row(25, Keeps, "alignment", flags::realign),
    row(4, Keeps, "parameter attribute", attributes::of_parameter),
    row(4, Keeps, "function attribute", attributes::of_function),
    row(70, Keeps, "width", shapes::change_width),
    row(40, Keeps, "lane count", shapes::change_count),
    row(12, Keeps, "to vectors", shapes::to_vectors),
    row(8, Keeps, "to scalars", shapes::to_scalars),
    row(5, Keeps, "scalability", shapes::change_scalability),
    row(12, Grows, "second use", uses::add),
    row(6, Grows, "related user", uses::add_relative),
    row(22, Grows, "operation on an edge", insert::on_edge),
    row(25, Grows, "operation on the result", insert::on_result),
    row(8, Grows, "narrow parameter", insert::extend_parameter),
    row(6, Grows, "loaded argument", memory::load_argument),
    row(12, Grows, "stored result", memory::store_result),
    row(10, Grows, "hidden constant", branches::hide_constant),
    row(4, Grows, "split block", branches::split_block),
    row(4, Grows, "condition", branches::put_under_condition),
    row(15, Grows, "select to branch", branches::branch_for_select),
    row(15, Keeps, "move", branches::move_instruction),
    row(5, Grows, "loop", loops::repeat),
    row(8, Grows, "loop over arrays", loops::over_arrays),
    SPLICE,
    row(1, Grows, "embed", splice::seed_into_generated),
    row(22, Shrinks, "bypass", shrink::bypass),
    row(20, Shrinks, "erase", shrink::erase),
    row(20, Shrinks, "straighten", shrink::straighten),
];

/// How many mutations a small program gets. A larger one may get one more for so many instructions.
const COUNTS: [u32; 12] = [1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4];
const INSTRUCTIONS_PER_MUTATION: usize = 30;
const ATTEMPTS: usize = 12;
/// How often an instruction and a mutation are drawn, until one suits the other.
const DRAWS: usize = 40;
/// Up to this size, a program gets the table's own weights.
const SMALL: usize = 16;
/// No program grows beyond this size.
const MOST_INSTRUCTIONS: usize = 400;
/// The bounds on the steps of one trial.
const STEPS: [u64; 2] = [2_000, 20_000];
/// What the searches for inputs may cost before a seed is given up, and what each counts for at least.
const MOST_STEPS_IN_VAIN: u64 = 30_000;
const STEPS_PER_SEARCH: u64 = 5_000;
/// The memory that a trial may have beyond the least that the seed needs, unless the program has globals.
const MORE_BYTES: u64 = 128 << 10;

/// A valid program near `seed`, with inputs on which it is defined. `None` if none was found.
///
/// The entry of `seed` may have any signature, and that of the mutant may be another. `donors` may
/// be spliced in. Nothing is added that `settings` rule out, unless the seed has it. What the
/// user has ruled out, no mutant has.
pub fn mutant(
    seed: &Case,
    donors: &[&Case],
    settings: &Settings,
    choices: &mut Choices,
) -> Option<Case> {
    let further = choices.index(1 + seed.module.instruction_count() / INSTRUCTIONS_PER_MUTATION);
    let count = choices.pick(&COUNTS) + further.min(3) as u32;
    search(seed, donors, settings, choices, MUTATIONS, count)
}

impl Mutation {
    /// As [`mutant`], by this mutation alone.
    pub fn mutant(
        &self,
        seed: &Case,
        donors: &[&Case],
        settings: &Settings,
        choices: &mut Choices,
    ) -> Option<Case> {
        search(seed, donors, settings, choices, std::slice::from_ref(self), 1)
    }

    fn weight_at(&self, size: usize) -> u32 {
        let (small, size) = (SMALL as u32, size.clamp(SMALL, 8 * SMALL) as u32);
        match self.growth {
            Keeps => self.weight,
            Grows => (self.weight * small).div_ceil(size),
            Shrinks => self.weight * size / small,
        }
    }
}

fn search(
    seed: &Case,
    donors: &[&Case],
    settings: &Settings,
    choices: &mut Choices,
    mutations: &[Mutation],
    count: u32,
) -> Option<Case> {
    let (limits, mut module) = (Limits::new(settings, seed), seed.module.clone());
    let is_open = !seed.trials.iter().any(shows_something);
    for function in module.functions.values_mut() {
        tidy::sweep(function, |_| false);
        if is_open {
            // The reference is slow on long chains that may each be fused.
            function.drop_flags(flags::LOOSENING | Flags::CONTRACT);
        }
    }
    let (old_size, original) = (size(&module, seed.entry), code(&module, seed.entry));
    let weights = Vec::from_iter(mutations.iter().map(|it| f64::from(it.weight_at(old_size))));
    let mut spent = 0;
    (0..ATTEMPTS).find_map(|attempt| {
        (spent < MOST_STEPS_IN_VAIN).then_some(())?;
        let mut draft = Draft::new(seed, module.clone(), donors, &limits, choices.word());
        // Where few mutations leave a program defined, several together seldom do.
        for _ in 0..if attempt < ATTEMPTS / 3 { count } else { 1 } {
            (0..DRAWS).find_map(|_| {
                let mutation = &mutations[draft.choices.weighted(&weights)];
                draft.attempt(mutation)
            })?;
            draft.settle()?;
        }
        let fits = size(&draft.module, draft.entry) <= MOST_INSTRUCTIONS.max(old_size);
        (fits && code(&draft.module, draft.entry) != original)
            .then(|| finish(draft, seed, &mut spent))?
            .filter(|case| settings.admits(&case.module))
    })
}

fn size(module: &Module, entry: FunctionId) -> usize {
    live_functions(module, entry).map(|id| module.functions[id].all_instructions().count()).sum()
}

fn code(module: &Module, entry: FunctionId) -> Vec<String> {
    live_functions(module, entry).map(|id| text::function(module, &module.functions[id])).collect()
}

/// Gives a draft its inputs, and adds the steps that this takes to `spent`.
fn finish(mut draft: Draft, seed: &Case, spent: &mut u64) -> Option<Case> {
    let (mut module, mut entry) = (draft.module, draft.entry);
    for function in module.functions.values_mut() {
        if function.value_capacity() > 256 + 4 * function.all_instructions().count() {
            *function = tidy::compacted(function);
        }
    }
    if module.functions.len() > 1 || !module.globals.is_empty() {
        (module, entry) = module.extract(entry);
    }
    (ownership::verify(&module).is_ok() && wrap::obstacle(&module, entry).is_none())
        .then_some(())?;
    let mut interpreter = Interpreter::new(&module).with_vector_length(seed.headers.vector_length);
    interpreter.limits.steps = (4 * seed.most_steps()).clamp(STEPS[0], STEPS[1]);
    if module.globals.is_empty() {
        let needs = seed.trials.iter().map(|it| it.expected.stack_bytes + it.input.buffer_bytes());
        interpreter.limits.memory_bytes = MORE_BYTES + needs.min().unwrap_or(0);
    }
    let Resampled { trials, dropped_inputs, executed_instructions } =
        resample(&mut interpreter, entry, &draft.known, &draft.origins, draft.choices.word());
    *spent += interpreter.spent + STEPS_PER_SEARCH;
    // A small function may well be about a constant result. A large one that gets one has decayed.
    let has_decayed = module.instruction_count() > SMALL && !vary(&trials) && vary(&seed.trials);
    let headers = seed.headers.clone();
    (trials.iter().any(shows_something) && !has_decayed).then_some(Case {
        headers,
        module,
        entry,
        trials,
        dropped_inputs,
        executed_instructions,
    })
}

/// Whether a machine could get a trial wrong, short of a crash.
fn shows_something(Trial { expected, .. }: &Trial) -> bool {
    expected.result.iter().any(|scalar| !scalar.is_open())
        || !expected.written.is_empty()
        || !expected.events.is_empty()
}

/// Whether the outcomes depend on the inputs. Those with effects are taken to.
fn vary(trials: &[Trial]) -> bool {
    trials.iter().any(|Trial { expected, .. }| {
        expected.result != trials[0].expected.result
            || !expected.written.is_empty()
            || !expected.events.is_empty()
    })
}
