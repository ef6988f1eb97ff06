//! All that can be said of a small failing program, as evidence of its cause.
//!
//! Beside its features, these are its symptom and the things that the reducer takes out where it
//! can: operations, flags, undefined operands and loops. Where a bug needs any one of several rules or
//! operations, it is their sort that all its failures share, so sorts are traits too.

use std::collections::HashMap;

use phizz_engine::{Rule, Target};
use phizz_ir::graph::Graph;
use phizz_ir::vector::{FloatOp, LaneForm, LaneOp, VectorOp};
use phizz_ir::{Module, Op, Value};
use strum::VariantArray;

use super::triage::Minimal;
use super::{Features, LANE_PHIS, Replay, features};
use crate::campaign::Series;
use crate::compiler::Compiler;
use crate::finding::evidence::{CIRCUMSTANCE, OUTCOME, REFUTATION, SYMPTOM, Traits, names_a_place};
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
    traits.extend(sort_of_rules(&blame.features));
    let lanes = replay.as_ref().filter(|_| blame.class == LANE_PHIS);
    let refutation = lanes.and_then(|replay| replay.lane_refutation(&case));
    traits.extend(refutation.map(|words| format!("{REFUTATION}{words}")));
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
    found.iter().map(|name| format!("{CIRCUMSTANCE}{name}")).collect()
}

/// How an operation takes its operands, which decides what a compiler may do with them. Vector
/// operations have too many names for a bug's failures to share one.
fn sort_of_operation(op: Op) -> Option<&'static str> {
    use LaneOp::*;
    let binary = |commutes| if commutes { "commutative" } else { "ordered" };
    Some(match op {
        Op::Binary(op) => binary(op.is_commutative()),
        Op::Vector(VectorOp::Float(FloatOp::FAdd | FloatOp::FMul)) => binary(true),
        Op::Vector(VectorOp::Float(FloatOp::FSub | FloatOp::FDiv)) => binary(false),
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

/// The rules that merge a value into a lane mask are cases of one step.
fn sort_of_rules(features: &Features) -> Option<String> {
    let merges = Rule::MergeZerosIntoZeros as usize..=Rule::MergeValueIntoVariable as usize;
    let is_applied = |&rule: &Rule| features.contains(<&str>::from(rule));
    Rule::VARIANTS[merges].iter().any(is_applied).then(|| format!("{CIRCUMSTANCE}merge"))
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
        found.extend(sort_of_rules(&found));
        found.into_iter().for_each(|name| *frequencies.entry(name).or_default() += 1);
    }
    frequencies
}
