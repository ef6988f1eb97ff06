//! All that can be said of a small failing program, as evidence of its cause.
//!
//! Beside its features, these are its symptom and the things that the reducer takes out where it
//! can: operations, flags, undefined operands and loops.

use std::collections::HashMap;

use phizz_engine::Target;
use phizz_ir::graph::Graph;
use phizz_ir::{Module, Op, Value};

use super::triage::Minimal;
use super::{Features, Replay, features};
use crate::campaign::Series;
use crate::compiler::Compiler;
use crate::finding::evidence::{CIRCUMSTANCE, OUTCOME, SYMPTOM, Traits, names_a_place};
use crate::setup::Setup;
use crate::verdict::{Failure, Kind};
use crate::wrap::callable;

/// The sample that says how common each trait is.
const SAMPLE_PROGRAMS: u64 = 200;
const SAMPLE_SIZE: u32 = 60;

/// By class: in how many programs of the sample each trait occurs.
#[derive(Default)]
pub struct Frequencies(HashMap<String, HashMap<String, u32>>);

impl Frequencies {
    pub fn of(
        &mut self,
        names: &Features,
        class: &str,
        compiler: &dyn Compiler,
        target: Target,
    ) -> Traits {
        let counts = self.0.entry(class.into()).or_insert_with(|| sample(compiler, class, target));
        names.iter().map(|name| (name.clone(), counts.get(name).copied().unwrap_or(0))).collect()
    }
}

/// `first` is the failure before any reduction, which could have slipped to another symptom.
pub fn of(minimal: &Minimal, first: &Failure, compiler: &dyn Compiler, target: Target) -> Features {
    let (Minimal { case, blame, .. }, mut traits) = (minimal, minimal.blame.features.clone());
    let case = callable(case);
    let replay = Replay::new(&case, compiler, target);
    let module =
        replay.as_ref().map_or(&minimal.case.module, |it| it.input_of(&blame.class, &case));
    // Operations that are features are not told twice.
    let mut found = circumstances(module);
    found.retain(|name| !traits.contains(&name[CIRCUMSTANCE.len()..]));
    traits.extend(found);
    let outcome = match first.kind {
        Kind::WrongCode | Kind::Hang if first.trial.is_some() => Kind::WrongCode,
        Kind::Invariant => Kind::Crash,
        kind => kind,
    };
    traits.insert(format!("{OUTCOME}{outcome}"));
    // Wrong code shows in many ways, and a bare signal says nothing of its cause.
    if outcome != Kind::WrongCode && (replay.is_some() || names_a_place(&first.symptom)) {
        // A message may go on to quote the program.
        let mut words = first.symptom.split(['#', '(']).filter(|words| words.trim().contains(' '));
        traits.insert(format!(
            "{SYMPTOM}{}",
            words.next().unwrap_or(&first.symptom).trim_matches([':', ' '])
        ));
    }
    traits
}

fn circumstances(module: &Module) -> Features {
    let mut found = Features::new();
    features::add_operations(module, features::broad, &mut found);
    for function in module.functions.values() {
        for node in function.all_instructions().map(|value| &function[value]) {
            found.extend(node.flags.iter_names().map(|(name, _)| name.to_lowercase()));
            let is_open = |&operand: &Value| matches!(function[operand].op, Op::Undef | Op::Poison);
            found.extend(node.operands.iter().any(is_open).then(|| "undef".into()));
        }
        let graph = Graph::of(function);
        let goes_back =
            |&from: &_| graph.successors(from).iter().any(|&to| graph.is_retreating(from, to));
        found.extend(graph.order().iter().any(goes_back).then(|| "loop".into()));
    }
    found.iter().map(|name| format!("{CIRCUMSTANCE}{name}")).collect()
}

/// The sample is the same for every seed, size and option, and for targets that are alike.
fn sample(compiler: &dyn Compiler, class: &str, target: Target) -> HashMap<String, u32> {
    let mut frequencies = HashMap::new();
    let series = Series { setup: &Setup::new(compiler), seed: 0, size: SAMPLE_SIZE };
    let targets = match (compiler.as_engine(), target) {
        (Some(_), Target::X86_64 | Target::AArch64) => [Target::X86_64, Target::AArch64],
        (Some(_), Target::Sve) => [target; 2],
        _ => super::back_end(target),
    };
    for index in 0..SAMPLE_PROGRAMS {
        let target = targets[index as usize % 2];
        let case = series.case(index, target);
        let mut found = circumstances(&case.module);
        match Replay::new(&case, compiler, target) {
            Some(replay) => found.extend(replay.features(class, &case)),
            None => features::add_operations(&case.module, features::fine, &mut found),
        }
        found.into_iter().for_each(|name| *frequencies.entry(name).or_default() += 1);
    }
    frequencies
}
