//! What a maintainer wants to know of a finding at a glance, and the order in which to read findings.

use phizz_ir::annotation::Slot;
use phizz_ir::{Function, Module, Op, Type, Value, text};
use serde::{Deserialize, Serialize};

use super::Finding;
use super::draft::code_span;
use crate::blame::{Attribution, Elsewhere, Relation, operations};
use crate::compiler::Certainty;
use crate::verdict::{Failure, Kind};

/// A title names at most this many operations.
const MOST_OPERATIONS: usize = 4;
/// Of each function, that it looks at.
const MOST_INSTRUCTIONS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assessment {
    /// For a tracker, in Markdown. Format 1 has none.
    pub title: Option<String>,
    /// `None` for a function of a user's file, which is reported as it stands.
    pub reduced: Option<bool>,
    /// Of the blamed pass.
    pub certainty: Option<Certainty>,
    /// Further flags, each set of which makes the reproducer pass.
    pub cures: Vec<String>,
    /// What the registers or the stack must hold for it to show.
    pub junk: Option<String>,
    /// Whether an earlier build gets the reproducer right, and no later one does.
    pub regression: bool,
    pub oddities: Vec<Oddity>,
}

/// What makes a bug less likely to matter to anyone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Oddity {
    #[strum(to_string = "an odd width")]
    Width,
    #[strum(to_string = "an odd number of lanes")]
    Lanes,
    #[strum(to_string = "undef or poison")]
    Undef,
    #[strum(to_string = "flags other than the default")]
    Flags,
}

impl Oddity {
    pub fn all_in(module: &Module) -> Vec<Oddity> {
        let nodes = || module.functions.values().flat_map(|it| it.nodes_in_use());
        let leaves = nodes().flat_map(|node| module.types.leaves(node.ty));
        let types = Vec::from_iter(leaves.map(|(leaf, _)| leaf));
        let is_odd = |ty: &Type| matches!(ty.lane(), Type::Int(bits) if !matches!(bits, 1 | 8 | 16 | 32 | 64 | 128));
        let has_odd_lanes =
            |ty: &Type| ty.as_vector().is_some_and(|it| !it.count.is_power_of_two());
        // A poison vector is the usual start of a splat or a shuffle.
        let is_open = |op: Op, ty: Type| op == Op::Undef || op == Op::Poison && ty.is_scalar();
        let all = [
            (Oddity::Width, types.iter().any(is_odd)),
            (Oddity::Lanes, types.iter().any(has_odd_lanes)),
            (Oddity::Undef, nodes().any(|node| is_open(node.op, node.ty))),
        ];
        all.into_iter().filter_map(|(oddity, is_there)| is_there.then_some(oddity)).collect()
    }
}

impl Finding {
    /// Takes in the blame for `failure`, which is that of `module`.
    pub fn attribute(&mut self, attribution: &Attribution, failure: &Failure, module: &Module) {
        self.elsewhere.clone_from(&attribution.elsewhere);
        if let Some(culprit) = &attribution.culprit {
            self.pass = Some(culprit.pass.clone());
            self.assessment.certainty = culprit.certainty;
            self.assessment.cures.clone_from(&culprit.cures);
        }
        let is_earlier = |it: &Elsewhere| {
            matches!(it.relation, Some(Relation::OlderRelease | Relation::SameRelease))
        };
        self.assessment.regression = !self.is_fixed_later()
            && self.elsewhere.iter().any(|it| is_earlier(it) && it.fails == Some(false));
        self.entitle(failure, module);
    }

    pub(super) fn entitle(&mut self, failure: &Failure, module: &Module) {
        let verb = match failure.kind {
            Kind::Hang if failure.is_compilers_hang() => "hangs on",
            Kind::WrongCode | Kind::Hang => "miscompiles",
            Kind::IllegalCode => "emits illegal code for",
            Kind::Invariant => "breaks an invariant on",
            Kind::Refuted => "is refuted on",
            Kind::Crash => "crashes on",
        };
        let subject =
            code_span(&self.pass.as_ref().map_or(self.compiler.clone(), ToString::to_string));
        let object = operations_in(module)
            .unwrap_or(format!("a program of {} instructions", self.instructions));
        let is_told = failure.trial.is_none() && !failure.is_compilers_hang();
        let symptom = is_told.then(|| format!(": {}", code_span(&failure.symptom.to_string())));
        let target = &self.target;
        self.assessment.title =
            Some(format!("[{target}] {subject} {verb} {object}{}", symptom.unwrap_or_default()));
    }

    /// Whether the newest release that could be compared is a later one, and gets it right.
    pub(super) fn is_fixed_later(&self) -> bool {
        let later = self.elsewhere.iter().filter(|it| it.relation == Some(Relation::NewerRelease));
        later.filter_map(|it| it.fails).next_back() == Some(false)
    }

    /// The least is the one that matters most.
    pub fn rank(&self) -> impl Ord + use<> {
        let Assessment { reduced, regression, oddities, .. } = &self.assessment;
        let standing = (self.known, *reduced == Some(false), self.is_fixed_later(), !regression);
        (standing, oddities.len(), self.instructions, self.signature.clone(), self.compiler.clone())
    }
}

/// Such as "`shl i7`, `zext i32`", or else the signature of a function that only passes values.
/// `None` if a large program has too many to tell anything.
fn operations_in(module: &Module) -> Option<String> {
    let mut all = Vec::new();
    for function in module.functions.values() {
        let conventions = function.annotations.at(Slot::Convention).map(|it| code_span(it.text()));
        all.extend(Vec::from_iter(conventions.filter(|it| !all.contains(it))));
        let told =
            function.all_instructions().filter(|&it| operations::name(function[it].op).is_some());
        for value in told.take(MOST_INSTRUCTIONS) {
            let operation = code_span(&operation(module, function, value));
            all.extend((!all.contains(&operation)).then_some(operation));
        }
    }
    if all.is_empty() {
        let passed = module.functions.values().flat_map(|it| it.signature.passed());
        let widest = passed.map(|it| text::ty(module, it.ty)).max_by_key(String::len)?;
        return Some(format!("the passing of {}", code_span(&widest)));
    }
    let more = if all.len() > MOST_OPERATIONS { " and more" } else { "" };
    (all.len() <= 4 * MOST_OPERATIONS)
        .then(|| all[..all.len().min(MOST_OPERATIONS)].join(", ") + more)
}

/// As LLVM spells it: an intrinsic's name, or an opcode and a type.
fn operation(module: &Module, function: &Function, value: Value) -> String {
    let (line, node) = (text::instruction(module, function, value), &function[value]);
    if let Some((_, call)) = line.split_once("@llvm.") {
        return call.split('(').next().unwrap_or(call).into();
    }
    if let Op::CallPointer(_) = node.op
        && let Some(Op::Global(callee)) = node.operands.last().map(|&it| function[it].op)
    {
        return format!("call {}", text::symbol(&module.globals[callee].name));
    }
    let mut words = line.split_once(" = ").map_or(&*line, |parts| parts.1).split_whitespace();
    let first = node.operands.first().map(|&operand| function[operand].ty);
    let is_told_by_operand = node.ty == Type::Void || node.ty.lane() == Type::BOOL;
    let ty = first.filter(|_| is_told_by_operand).unwrap_or(node.ty);
    let opcode = words.find(|word| !word.ends_with("tail")).unwrap_or_default();
    let source = first.filter(|_| line.contains(" to ") && node.operands.len() == 1);
    match source.map(|source| text::ty(module, source)) {
        Some(source) => format!("{opcode} {source} to {}", text::ty(module, node.ty)),
        None => format!("{opcode} {}", text::ty(module, ty)),
    }
}
