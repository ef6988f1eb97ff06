//! All that can be said of a small failing program, as evidence of its cause.
//!
//! Beside its features, these are its symptom and the things that the reducer takes out where it
//! can: operations, flags, undefined operands and loops. Where a bug needs any one of several rules or
//! operations, it is their sort that all its failures share, so sorts are clues too.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use phizz_ir::float::FloatOp;
use phizz_ir::graph::Graph;
use phizz_ir::vector::{LaneForm, LaneOp, VectorOp};
use phizz_ir::{Module, Op, Value};

use super::sighting::Minimal;
use crate::Target;
use crate::blame::operations;
use crate::clue::{Clues, Sort};
use crate::compiler::Compiler;
use crate::finding::Frequencies;
use crate::series::Series;
use crate::setup::Setup;
use crate::verdict::{Failure, Kind};
use crate::workers::locked;

/// The sample that says how common each clue is.
const SAMPLE_PROGRAMS: u64 = 200;
const SAMPLE_SIZE: u32 = 60;

/// By class: in how many programs of the sample each clue occurs.
#[derive(Default)]
pub struct Census(Mutex<HashMap<String, Arc<Frequencies>>>);

impl Census {
    pub fn of(
        &self,
        clues: &Clues,
        class: &str,
        compiler: &dyn Compiler,
        target: Target,
    ) -> Frequencies {
        // No lock is held meanwhile, since one attempt must not wait for another.
        let taken = locked(&self.0).get(class).cloned();
        let counts = taken.unwrap_or_else(|| sample(compiler, class, target).into());
        locked(&self.0).insert(class.into(), counts.clone());
        clues.iter().map(|clue| (clue.clone(), counts.get(clue).copied().unwrap_or(0))).collect()
    }
}

/// `first` is the failure before any reduction, which could have slipped to another symptom.
pub fn of(Minimal { failing, blame, .. }: &Minimal, first: &Failure) -> Clues {
    let mut clues = circumstances(blame.input.as_deref().unwrap_or(&failing.case.module));
    // Operations that are features are not told twice.
    clues.retain(|clue| !blame.features.contains(&Sort::Operation.named(&clue.name)));
    clues.extend(blame.features.iter().chain(&blame.circumstances).cloned());
    let outcome = match first.kind {
        Kind::WrongCode | Kind::Hang if first.trial.is_some() => Kind::WrongCode,
        Kind::Invariant => Kind::Crash,
        kind => kind,
    };
    clues.insert(Sort::Outcome.named(outcome));
    // Wrong code shows in many ways, and a bare signal says nothing of its cause.
    if outcome != Kind::WrongCode && (blame.input.is_some() || first.symptom.names_a_place()) {
        // A message may go on to quote the program.
        let whole = first.symptom.to_string();
        let words = whole.split(['#', '(']).find(|words| words.trim().contains(' '));
        clues.insert(Sort::Symptom.named(words.unwrap_or(&whole).trim_matches([':', ' '])));
    }
    clues
}

fn circumstances(module: &Module) -> Clues {
    let operations = operations::of(module, operations::broad);
    let mut found = Vec::from_iter(operations.into_iter().map(|clue| clue.name));
    for function in module.functions.values() {
        for node in function.all_instructions().map(|value| &function[value]) {
            found.extend(node.flags.iter_names().map(|(name, _)| name.to_lowercase()));
            let sort = sort_of_operation(node.op).filter(|_| node.ty.is_vector());
            found.extend(sort.map(|sort| format!("{sort} vector operation")));
            let is_open = |&operand: &Value| matches!(function[operand].op, Op::Undef | Op::Poison);
            found.extend(node.operands.iter().any(is_open).then(|| "undef".into()));
        }
        let graph = Graph::of(function);
        let goes_back =
            |&from: &_| graph.successors(from).iter().any(|&to| graph.is_retreating(from, to));
        found.extend(graph.order().iter().any(goes_back).then(|| "loop".into()));
    }
    found.iter().map(|name| Sort::Circumstance.named(name)).collect()
}

/// How an operation takes its operands, which decides what a compiler may do with them. Vector
/// operations have too many names for a bug's failures to share one.
fn sort_of_operation(op: Op) -> Option<&'static str> {
    use LaneOp::*;
    let binary = |commutes| if commutes { "commutative" } else { "ordered" };
    Some(match op {
        Op::Binary(op) => binary(op.is_commutative()),
        Op::Float(FloatOp::FAdd | FloatOp::FMul) => binary(true),
        Op::Float(FloatOp::FSub | FloatOp::FDiv) => binary(false),
        Op::Vector(VectorOp::Lanes(op, _)) => match op.form() {
            LaneForm::Binary => binary(!matches!(
                op,
                Sub | Subr
                    | Sdiv
                    | Sdivr
                    | Udiv
                    | Udivr
                    | Bic
                    | Lsl
                    | Lsr
                    | Asr
                    | Fsub
                    | Fsubr
                    | Fdiv
                    | Fdivr
            )),
            LaneForm::Wide | LaneForm::Immediate => binary(false),
            LaneForm::Unary => "unary",
            LaneForm::Pairwise => "pairwise",
            LaneForm::Ternary => "ternary",
        },
        _ => return None,
    })
}

/// The sample is the same for every seed, size and option, and for targets that are alike.
fn sample(compiler: &dyn Compiler, class: &str, target: Target) -> Frequencies {
    let (mut frequencies, tracer) = (Frequencies::new(), compiler.tracer());
    let series = Series { setup: &Setup::new(compiler), seed: 0, size: SAMPLE_SIZE };
    let targets = tracer.map_or_else(|| target.relatives().collect(), |it| it.peers(target));
    for (index, &target) in (0..SAMPLE_PROGRAMS).zip(targets.iter().cycle()) {
        let case = series.case(index, target);
        let mut found = circumstances(&case.module);
        match tracer.map(|tracer| tracer.survey(&case, target)) {
            Some(passes) => {
                let own = passes.into_iter().filter(|(pass, _)| pass.to_string() == class);
                found.extend(own.flat_map(|(_, clues)| clues));
            }
            None => found.extend(operations::of(&case.module, operations::fine)),
        }
        found.into_iter().for_each(|clue| *frequencies.entry(clue).or_default() += 1);
    }
    frequencies
}
