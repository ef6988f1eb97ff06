//! Targets' intrinsics: `llc` as the compiler of the reference's probes, and the crashes that only
//! say that an intrinsic needs other features.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, LazyLock};

use phizz_harness::Target;
use phizz_harness::case::Case;
use phizz_harness::prober::{ProbeCompiler, ProbeObject, Prober};
use phizz_harness::source::owner;
use phizz_harness::tool::{self, End, Limits, Run};
use phizz_harness::verdict::{Failure, Kind, Problem, Skip};
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::opaque::IntrinsicOracle;
use phizz_ir::{
    Builder, Function, FunctionId, Module, Node, Position, Program, Signature, Type, Value, text,
};
use wildmatch::WildMatch;

use super::{Llvm, Tool, settings};

/// The last prints the module as LLVM has read it, with the attributes that it gives each intrinsic.
const FLAGS: [&str; 4] =
    ["-O0", "-fast-isel=0", "-global-isel=0", "-print-before=pre-isel-intrinsic-lowering"];
/// How newer and older releases say that a function has no effect.
const PURITY: [&str; 2] = ["memory(none)", "readnone"];

/// The oracle that asks the newest `llc` that is installed.
pub fn default_oracle() -> Arc<dyn IntrinsicOracle> {
    static ORACLE: LazyLock<Arc<Prober>> = LazyLock::new(|| {
        oracle_from(|| {
            let unnumbered = || Llvm::new("llc", &[], Limits::default()).ok();
            Llvm::installed(Tool::Llc).last().cloned().or_else(unnumbered)
        })
    });
    ORACLE.clone()
}

fn oracle_from(find: impl FnOnce() -> Option<Llvm> + Send + 'static) -> Arc<Prober> {
    let compiler =
        |llc: Llvm| Box::new(Unoptimised(llc.with_flags(FLAGS.map(String::from).into()))) as _;
    Arc::new(Prober::new(move || find().map(compiler)))
}

/// The oracle that asks the `llc` of a tool's release: itself, one beside it, or one on the path.
pub fn oracle_beside(llvm: Llvm) -> Arc<Prober> {
    oracle_from(move || {
        if llvm.tool == Tool::Llc {
            return Some(llvm);
        }
        let path = tool::locate(&llvm.program).and_then(|it| it.canonicalize().ok());
        let sibling = path.map(|it| it.with_file_name("llc").to_string_lossy().into_owned());
        let names = sibling.into_iter().chain([format!("llc-{}", llvm.release.0)]);
        let mut found = names.filter_map(|name| Llvm::new(&name, &[], llvm.limits).ok());
        found.find(|llc| (llc.tool, llc.release) == (Tool::Llc, llvm.release))
    })
}

struct Unoptimised(Llvm);

impl fmt::Display for Unoptimised {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`llc -O0` of {}", self.0.version)
    }
}

impl ProbeCompiler for Unoptimised {
    fn compile(&self, mut module: Module, target: Target) -> ProbeObject {
        let Unoptimised(llc) = self;
        module.functions.values_mut().for_each(|function| give_features(function, target));
        module.types.set_layout(settings::layout(llc.release, target));
        let program = Program { module, ..Program::default() };
        let text = text::for_release(&program, llc.release);
        let (flags, module) = ([format!("-mtriple={}", target.triple)], program.module);
        let seconds = llc.limits.seconds_for_text(text.as_bytes());
        let Ok(Run { end, messages }) = llc.run(text.as_bytes(), [&flags, &[]], seconds) else {
            return ProbeObject::default();
        };
        let (pure, was_read) = (pure_functions(&messages), messages.contains("\ndefine "));
        let is_impure = |function: &Function| was_read && !pure.contains(&*function.name);
        let is_upgraded = |function: &Function| {
            let mut stems = function.opaque_callees().filter_map(|it| it.intrinsic());
            stems.any(|stem| !calls(&messages, &function.name, stem))
        };
        ProbeObject {
            upgraded: module
                .functions
                .iter()
                .filter(|it| is_upgraded(it.1))
                .map(|it| it.0)
                .collect(),
            object: if let End::Success(object) = end { object.filter(|_| was_read) } else { None },
            // The reader and the verifier quote the call or its callee.
            rejects_input: !was_read && messages.contains("@llvm."),
            culprit: culprit(&messages, &module),
            impure: module.functions.iter().filter(|it| is_impure(it.1)).map(|it| it.0).collect(),
        }
    }
}

/// The function that an LLVM tool was working on when it aborted.
pub fn culprit(messages: &str, module: &Module) -> Option<FunctionId> {
    module.function_named(messages.rsplit_once(" on function '@")?.1.split('\'').next()?)
}

fn give_features(function: &mut Function, target: Target) {
    let stem = function.opaque_callees().find_map(|it| it.intrinsic()).unwrap_or_default();
    let name = stem.strip_prefix(target.llvm.intrinsic_prefix).unwrap_or(stem);
    let rows = target.llvm.intrinsic_features.iter();
    let rows = rows.filter(|row| row.0.split(' ').any(|it| WildMatch::new(it).matches(name)));
    let features = Vec::from_iter(rows.map(|row| row.1)).join(",");
    let processor = target.llvm.intrinsic_processor.map(|it| format!(r#""target-cpu"="{it}""#));
    let texts = processor.into_iter().chain([format!(r#""target-features"="{features}""#)]);
    function
        .annotations
        .extend(texts.map(|it| Annotation::new(Slot::Function, Meaning::Processor, &it)));
}

/// Whether a function of a printed module calls an intrinsic.
fn calls(dump: &str, function: &str, stem: &str) -> bool {
    let body = dump.split_once(&format!("@{function}(")).and_then(|it| it.1.split("\n}").next());
    body.is_some_and(|body| body.contains(&format!("@{stem}")))
}

/// The functions of a printed module that call only what it declares pure. An old intrinsic may have
/// become plain instructions, or calls of several others.
fn pure_functions(dump: &str) -> BTreeSet<&str> {
    fn symbol(line: &str) -> Option<&str> {
        line.split_once('@')?.1.split('(').next()
    }
    let is_pure = |entity: &&str| {
        let attributes = entity.lines().find_map(|it| it.strip_prefix("; Function Attrs: "));
        attributes.is_some_and(|list| list.split(' ').any(|it| PURITY.contains(&it)))
    };
    let entities = || dump.split("\n\n");
    let declared = BTreeSet::from_iter(entities().filter(is_pure).filter_map(symbol));
    let definitions = entities().filter_map(|it| it[it.find("define ")?..].split_once('\n'));
    let calls_pure =
        |(_, body): &(&str, &str)| body.lines().filter_map(symbol).all(|it| declared.contains(it));
    definitions.filter(calls_pure).filter_map(|(heading, _)| symbol(heading)).collect()
}

impl Llvm {
    /// `llc` may abort on an intrinsic whose feature is off. So a crash is a refusal if the batch's
    /// intrinsics cannot be compiled even by themselves.
    pub(super) fn excuse_features(
        &self,
        failure: Failure,
        batch: &[Case],
        target: Target,
    ) -> Problem {
        let has_excuse = self.tool == Tool::Llc && failure.kind == Kind::Crash && !target.is_wave();
        let lone = Vec::from_iter(batch.iter().filter(|_| has_excuse).filter_map(lone_calls));
        let fails = || {
            let run = self.run_batch(&lone, target, &[]);
            matches!(run, Ok(Ok(Run { end: End::Signal(_) | End::Status(_), .. })))
        };
        if lone.is_empty() || !fails() {
            return failure.into();
        }
        let cause = "the compiler fails on an intrinsic by itself, which may need other features";
        Skip::Refused { cause: cause.into(), message: failure.detail }.into()
    }
}

/// A case with nothing but its calls of targets' intrinsics, each in a function of its own.
fn lone_calls(case: &Case) -> Option<Case> {
    let mut module = Module { types: case.module.types.clone(), ..case.module.emptied() };
    for function in case.module.functions.values() {
        let is_targets = |&value: &Value| {
            function[value].opaque_callee().and_then(|it| owner(it.intrinsic()?)).is_some()
        };
        let calls = function.all_instructions().filter(is_targets);
        module.functions.extend(calls.map(|call| lone_call(function, call)));
    }
    let (entry, headers) = (module.functions.keys().next()?, case.headers.clone());
    Some(Case { headers, module, entry, trials: Vec::new(), ..*case })
}

/// Its numbers stay as they are, and its other operands become parameters.
fn lone_call(function: &Function, call: Value) -> Function {
    let node = &function[call];
    let types = Vec::from_iter(node.operands.iter().map(|&operand| function[operand].ty));
    let mut lone =
        Function::new(format!("{}.{call}", function.name), Signature::new(&types, node.ty));
    lone.annotations = function.annotations.with(&Meaning::Processor).cloned().collect();
    let (parameters, position) = (lone.parameters(), Position::End(lone.entry()));
    let mut builder = Builder::new(&mut lone, position);
    let operands = node.operands.iter().zip(parameters).map(|(&operand, parameter)| {
        let bits = function.uniform_bits(operand);
        bits.map_or(parameter, |bits| builder.integer(function[operand].ty, bits))
    });
    let mut copy = Node { operands: operands.collect(), ..node.clone() };
    copy.annotations.retain(|it| matches!(it.slot, Slot::Parameter(_)));
    let result = builder.push(copy);
    builder.ret((node.ty != Type::Void).then_some(result));
    lone
}
