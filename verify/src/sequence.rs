//! Refutes a change that shows only through internal variables.
//!
//! No caller can set or read those, so the evidence is a short program: from the initialisers, it
//! calls the function alone, or before or after another exported one that uses the same variables.

use phizz_ir::input::Input;
use phizz_ir::{Builder, Function, FunctionId, Linkage, Module, Op, Position, Signature, Type};
use rustc_hash::FxHashSet;

use crate::change::Sharing;
use crate::concrete::{self, Counterexample, Runner, Witness};
use crate::pair::Pair;
use crate::survey::{self, Survey, Traits};
use crate::unroll::{self, Finding};
use crate::{Effort, Solver};

/// How many functions are looked at, and how many of them are tried.
const MOST_CANDIDATES: usize = 256;
const MOST_NEIGHBOURS: usize = 8;
const BOUND: u32 = 4;

pub fn refute(pair: &Pair, effort: Effort) -> Option<Counterexample> {
    if !pair.has(Traits::HIDDEN_STATE) || pair.has(Traits::UNSETTLED_STATE) {
        return None;
    }
    let own = state(pair);
    if own.is_empty() {
        return None;
    }
    let mut solver = Solver::sized(effort, pair.size());
    let alone = Pair { is_only_call: true, ..*pair };
    if let Some(witness) = symbolic(&alone, &mut solver) {
        return concrete::confirm(&alone, witness);
    }
    let Survey { module, sharing, .. } = pair.survey;
    let is_exported = |&id: &FunctionId| module.functions[id].linkage == Linkage::External;
    let entries = module.functions.keys().filter_map(|id| match sharing.later.is_empty() {
        true => Some([id; 2]),
        false => Some([id, *sharing.later.get(&id)?]),
    });
    let candidates =
        entries.filter(|ids| ids.iter().all(is_exported)).map(|ids| Pair::new(pair.survey, ids));
    let neighbours = candidates
        .filter(|it| it.has(Traits::HIDDEN_STATE) && !it.has(Traits::UNSETTLED_STATE))
        .take(MOST_CANDIDATES)
        .filter(|other| other.obstacle().is_none() && !state(other).is_disjoint(&own));
    neighbours.take(MOST_NEIGHBOURS).find_map(|other| {
        [true, false]
            .into_iter()
            .find_map(|is_first| with_neighbour(pair, &other, is_first, &mut solver))
    })
}

/// The names of the internal variables that either function can reach.
fn state(pair: &Pair) -> FxHashSet<String> {
    let (module, _) = pair.survey.original.extract_all(&pair.ids);
    let globals = module.globals.into_iter().map(|(_, global)| global);
    globals.filter(survey::is_hidden_state).map(|global| global.name).collect()
}

fn symbolic(pair: &Pair, solver: &mut Solver) -> Option<Witness> {
    match unroll::compare(pair, BOUND, solver) {
        Ok(Finding::Suspect(witness)) => witness,
        _ => None,
    }
}

/// `is_first` tells whether `pair` is called before `other`.
fn with_neighbour(
    pair: &Pair,
    other: &Pair,
    is_first: bool,
    solver: &mut Solver,
) -> Option<Counterexample> {
    let calls = if is_first { [pair.ids, other.ids] } else { [other.ids, pair.ids] };
    let (mut module, ids) = pair.survey.original.extract_all(calls.as_flattened());
    let drivers = [0, 1].map(|side| add_driver(&mut module, [ids[side], ids[2 + side]], side));
    let survey = Survey::new(&module, Sharing::default());
    let both = Pair { is_only_call: true, ..Pair::new(&survey, drivers) };
    let tested = Runner::new(&module).search(&both, &[], concrete::SEQUENCE);
    let witness = tested.or_else(|| symbolic(&both, solver))?;

    // A neighbour that is wrong by itself says nothing of this function.
    let (count, position) =
        (module.functions[ids[0]].signature.parameters.len(), usize::from(is_first));
    let arguments = <[_; 2]>::from(witness.input.arguments.split_at(count))[position].to_vec();
    let own = Witness { input: Input { arguments, ..witness.input.clone() }, ..witness.clone() };
    if concrete::differs(&Pair::new(&survey, [0, 1].map(|side| ids[2 * position + side])), &own) {
        return None;
    }
    let mut counterexample = concrete::confirm(&both, witness)?;
    let [first, second] =
        calls.map(|ids| phizz_ir::text::symbol(&pair.module.functions[ids[0]].name));
    counterexample
        .difference
        .insert_str(0, &format!("after a call of {first} and one of {second}, "));
    Some(counterexample)
}

/// A function that takes the arguments of both, calls them in turn, and gives the second's result.
fn add_driver(module: &mut Module, callees: [FunctionId; 2], side: usize) -> FunctionId {
    let signatures = callees.map(|id| &module.functions[id].signature);
    let types = Vec::from_iter(signatures.iter().flat_map(|it| &it.parameters).map(|it| it.ty));
    let mut driver =
        Function::new(["src", "tgt"][side], Signature::new(&types, signatures[1].result.ty));
    let (mut parameters, entry) = (driver.parameters(), driver.entry());
    let mut builder = Builder::new(&mut driver, Position::End(entry));
    let [_, result] = [0, 1].map(|index| {
        let arguments =
            Vec::from_iter(parameters.by_ref().take(signatures[index].parameters.len()));
        builder.instruction(Op::Call(callees[index]), signatures[index].result.ty, &arguments)
    });
    builder.ret((signatures[1].result.ty != Type::Void).then_some(result));
    module.functions.push(driver)
}
