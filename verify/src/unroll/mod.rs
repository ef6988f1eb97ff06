//! Compares two functions of any shape by running both symbolically, with a model of memory.
//!
//! This proves functions without loops, finds the inputs that tests miss, and otherwise gives a
//! bound. It takes the arguments and the caller's memory to hold no `undef`.

mod access;
mod execute;
mod initial;
mod memory;
mod witness;

use phizz_ir::Type;
use rustc_hash::FxHashMap;

use self::execute::{Attempt, Execution};
use self::initial::Initial;
use crate::budget::Budget;
use crate::concrete::Witness;
use crate::objects::{self, Objects};
use crate::pair::Pair;
use crate::scalar::{self, Leaves, Scalar};
use crate::survey::{Survey, Traits};
use crate::{Answer, Solver, Term};

const TOO_LARGE: &str = "it is too large to unroll";

pub enum Finding {
    /// The target refines the source on every run.
    Always,
    WithinBound,
    /// No defined run of the source ends within the bound.
    Vacuous,
    /// It may not refine it. With an input that shows it, if one was found.
    Suspect(Option<Witness>),
    Exhausted,
}

/// Something that LLVM leaves to the run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Choice {
    Freeze(Type),
    Alloca { size: u64, alignment: u32 },
}

/// What the two executions have in common.
struct Shared<'m> {
    survey: &'m Survey<'m>,
    objects: Objects<'m>,
    initial: Initial<'m>,
    budget: Budget,
    bound: u32,
    /// The outcome of the nth choice of a kind.
    chosen: FxHashMap<(Choice, u32), Scalar>,
    has_lifetimes: bool,
}

impl Execution<'_, '_> {
    /// The source may lay an alloca where the target does, if neither reuses the place.
    fn choose(&mut self, choice: Choice) -> Scalar {
        let Shared { objects, chosen, has_lifetimes, .. } = &mut *self.shared;
        if let Choice::Alloca { size, alignment } = choice
            && (*has_lifetimes || self.stack.len() > 1)
        {
            return objects.allocate(size, alignment);
        }
        let count = self.choices.entry(choice).or_default();
        *count += 1;
        *chosen.entry((choice, *count)).or_insert_with(|| match choice {
            Choice::Freeze(ty) => Scalar::unknown(&objects.module.types, ty, Term::variable),
            Choice::Alloca { size, alignment } => objects.allocate(size, alignment),
        })
    }
}

/// One function's symbolic run.
struct Run {
    result: Leaves,
    memory: memory::Memory,
    undefined: Term,
    unfinished: Term,
}

pub fn compare(pair: &Pair, bound: u32, solver: &mut Solver) -> Attempt<Finding> {
    crate::scope(|| {
        let (chosen, has_lifetimes) = (FxHashMap::default(), pair.has(Traits::LIFETIMES));
        let (survey, objects, budget) = (pair.survey, pair.objects(), solver.budget());
        let initial = Initial::new(&objects);
        let mut shared = Shared { survey, objects, initial, budget, bound, chosen, has_lifetimes };
        let arguments = arguments(pair);
        let mut run = |side: usize| -> Attempt<Run> {
            let mut execution = Execution::new(&mut shared, side == 1);
            let result = execution.call(pair.ids[side], arguments.clone())?;
            let Execution { memory, undefined, unfinished, .. } = execution;
            Ok(Run { result, memory, undefined, unfinished })
        };
        let (source, target) = (run(0)?, run(1)?);

        // Any byte that outlives the call.
        let start = (&shared.initial, &shared.objects);
        let ((number, matters), at) =
            (shared.objects.any_observed(), Term::variable(shared.objects.pointer_bits));
        let [ours, theirs] =
            [&source, &target].map(|run| run.memory.read(start, Term::TRUE, [number, at]));
        let pointers = arguments.iter().flatten().filter(|leaf| leaf.is_pointer());
        let layout = Term::all(pointers.map(|pointer| shared.objects.axioms(pointer.object)));
        let is_defined = !source.undefined & !source.unfinished;
        let leaves = target.result.iter().zip(&source.result);
        let results = leaves.map(|(theirs, ours)| theirs.refines(ours));
        let claims = results.chain([matters.implies(theirs.refines(&ours))]);
        let faults = claims.map(|claim| !claim & !target.undefined & !target.unfinished);
        let mut is_exhausted = false;
        for fault in [target.undefined].into_iter().chain(faults) {
            let fault = fault & is_defined;
            match solver.find(if fault == Term::FALSE { fault } else { fault & layout }) {
                Answer::Never => {}
                Answer::Unknown => is_exhausted = true,
                Answer::Example(_) => {
                    let witness = witness::find(pair, start, &arguments, fault & layout, solver);
                    return Ok(Finding::Suspect(witness));
                }
            }
        }
        let goes_on = !source.undefined & (source.unfinished | target.unfinished);
        Ok(match is_exhausted {
            true => Finding::Exhausted,
            false if solver.is_impossible(goes_on) => Finding::Always,
            false if solver.is_impossible(is_defined & !target.unfinished) => Finding::Vacuous,
            false => Finding::WithinBound,
        })
    })
}

/// A poison argument that the source calls `noundef` needs no thought.
fn arguments(pair: &Pair) -> Vec<Leaves> {
    let argument = |parameter: &phizz_ir::Parameter| {
        scalar::leaves(&pair.module.types, parameter.ty, |ty| {
            let mut leaf = Scalar::unknown(&pair.module.types, ty, Term::variable);
            if leaf.is_pointer() {
                leaf.object = objects::outside(leaf.object);
            }
            if parameter.attributes.noundef { leaf } else { leaf.or_poison(Term::variable(1)) }
        })
    };
    pair.functions()[0].signature.parameters.iter().map(argument).collect()
}
