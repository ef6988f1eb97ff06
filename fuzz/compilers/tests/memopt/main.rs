//! `memopt` and the lowering of ownership, judged by the verifier, the reference and execution.

mod graphs;

use std::process::Command;

use phizz_compilers::ENGINE;
use phizz_engine::{Options, Pass, Switch, Trace};
use phizz_harness::Target;
use phizz_harness::case::{Case, Trial};
use phizz_harness::compiler::Counters;
use phizz_harness::compiler::{self, Compiler, Support};
use phizz_harness::setup::Setup;
use phizz_harness::tester::Tester;
use phizz_harness::verdict::{Kind, Problem};
use phizz_ir::ownership::{self, OwnershipOp};
use phizz_ir::reference::{Cause, Interpreter, Undefined};
use phizz_ir::{Function, Module, Op, Position, Program, Value, text};
use phizz_programs::generate::from_seed;

const FILES: [&str; 2] = [include_str!("trivial.ll"), include_str!("owned.ll")];
const TARGET: Target = Target::X86_64;

fn only(passes: &[Pass]) -> Options {
    Options {
        passes: Some(passes.to_vec()),
        ..Options::new(phizz_compilers::engine::isa(TARGET).unwrap())
    }
}

/// Each function that has `run` lines, which the reference must agree with.
fn cases(text: &str) -> Vec<Case> {
    let program = text::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let case = |runs: &[phizz_ir::Run]| {
        let (module, entry) = program.module.extract(runs[0].function);
        let mut interpreter = Interpreter::new(&module);
        let trial = |run: &phizz_ir::Run| Trial {
            input: run.input.clone(),
            expected: interpreter.run(entry, &run.input).unwrap(),
        };
        let (trials, headers) = (runs.iter().map(trial).collect(), Default::default());
        let case =
            Case { headers, module, entry, trials, dropped_inputs: 0, executed_instructions: 0 };
        for (stated, found) in runs.iter().zip(case.to_program().runs) {
            assert!(stated.expected.is_none() || stated.expected == found.expected, "{stated:?}");
        }
        case
    };
    program.runs.chunk_by(|left, right| left.function == right.function).map(case).collect()
}

/// Runs passes, and has the verifier and the reference judge what they leave.
fn optimised(case: &Case, options: &Options, trace: &mut Trace) -> Module {
    let mut module = case.module.clone();
    let result = phizz_engine::optimise(&mut module, options, trace);
    result.unwrap_or_else(|error| panic!("{error}\n{}", case.module));
    assert_eq!(ownership::verify(&module), Ok(()), "{module}");
    let mut interpreter = Interpreter::new(&module);
    for Trial { input, expected } in &case.trials {
        let found = interpreter.run(case.entry, input).map(|found| (found.result, found.written));
        assert_eq!(
            found,
            Ok((expected.result.clone(), expected.written.clone())),
            "{}\n{module}",
            case.module
        );
    }
    module
}

fn instructions(function: &Function, wanted: impl Fn(Op) -> bool) -> Vec<Value> {
    function.all_instructions().filter(|&value| wanted(function[value].op)).collect()
}

#[test]
fn files_keep_their_meaning_and_lose_the_stated_memory() {
    let mut tester = Tester::new(&ENGINE, TARGET).unwrap();
    for (file, disabled) in
        FILES.into_iter().flat_map(|file| [(file, vec![]), (file, vec![Switch::ExtractAtStore])])
    {
        for case in cases(file) {
            let options = Options { disabled: disabled.clone(), ..only(&[Pass::Memopt]) };
            let module = optimised(&case, &options, &mut Trace::default());
            let function = &module.functions[case.entry];
            let allocas = instructions(function, |op| matches!(op, Op::Alloca { .. })).len();
            let is_load = |op| {
                matches!(op, Op::Load { .. }) || matches!(op, Op::Ownership(op) if op.is_load())
            };
            let left =
                format!("{allocas} allocas, {} loads", instructions(function, is_load).len());
            let above = file.split(&format!("; run: @{}(", function.name)).next().unwrap();
            assert_eq!(above.rsplit("; left: ").next().unwrap().trim(), left, "{module}");
            assert_eq!(tester.test(&case).problem, None, "{module}");
        }
    }
}

#[test]
fn programs_reach_every_rule_and_keep_their_meaning() {
    const PROGRAMS: u64 = 3000;
    let settings = Setup::new(&ENGINE).settings(TARGET);
    let (mut trace, mut changed, mut size, mut executed) = (Trace::default(), 0, 0, 0);
    for index in 0..PROGRAMS {
        let case = from_seed(5, index, &settings);
        assert_eq!(case.dropped_inputs, 0, "{}", case.module);
        let options = match index % 8 {
            0 => Options { disabled: vec![Switch::ExtractAtStore], ..only(&[Pass::Memopt]) },
            _ => only(&[Pass::Memopt]),
        };
        let module = optimised(&case, &options, &mut trace);
        changed += u64::from(module.instruction_count() != case.module.instruction_count());
        size += case.module.instruction_count() as u64;
        executed += u64::from(case.executed_instructions);
        if ownership::is_used(&module) {
            optimised(&case, &only(&[Pass::Fold, Pass::Dce]), &mut Trace::default());
        }
    }
    let rules: Vec<_> = phizz_engine::Rule::of(phizz_engine::Isa::X86_64)
        .map(|rule| (<&str>::from(rule), trace.counters.get(rule)))
        .filter(|rule| rule.0.starts_with("memopt"))
        .collect();
    println!("{changed} of {PROGRAMS} changed; {executed} of {size} executed; {rules:?}");
    assert!(rules.iter().all(|&(_, count)| count > 0));
    assert!(3 * changed > PROGRAMS && 100 * executed > 95 * size && size < 110 * PROGRAMS);
}

/// Compiles without `memopt`, and so without the verifier.
struct Unverified;

impl Compiler for Unverified {
    fn name(&self) -> &str {
        "unverified"
    }

    fn support(&self, target: Target) -> Support {
        ENGINE.support(target)
    }

    fn compile(&self, batch: &[Case], _: Target, _: &mut Counters) -> Result<Vec<u8>, Problem> {
        let module = compiler::link(batch);
        Ok(phizz_engine::compile(module, &only(&[]), &mut Trace::default()).unwrap().object())
    }
}

#[test]
fn the_verifier_and_execution_each_catch_planted_faults() {
    let leak = |function: &mut Function, destroy| function.remove(destroy);
    let repeat = |function: &mut Function, destroy: Value| {
        let again = function.create(function[destroy].clone());
        function.insert(again, Position::After(destroy));
    };
    let mut tester = Tester::new(&Unverified, TARGET).unwrap();
    let mut is_caught = |case: &Case, destroy, plant: &dyn Fn(&mut Function, Value)| {
        let mut faulty = case.clone();
        plant(&mut faulty.module.functions[case.entry], destroy);
        assert!(ownership::verify(&faulty.module).is_err(), "{}", faulty.module);
        let kind = tester.test(&faulty).failure().map(|failure| failure.kind);
        assert_eq!(kind, Some(Kind::WrongCode), "{}", faulty.module);
    };
    let destroys = |case: &Case| {
        instructions(&case.module.functions[case.entry], |op| {
            op == Op::Ownership(OwnershipOp::Destroy)
        })
    };
    let cases = cases(FILES[1]);
    for case in &cases[..3] {
        let module = optimised(case, &only(&[Pass::Memopt]), &mut Trace::default());
        let case = Case { module, ..case.clone() };
        for destroy in destroys(&case) {
            is_caught(&case, destroy, &leak);
            is_caught(&case, destroy, &repeat);
        }
    }
    // The counts balance, so only the mark shows a read that comes after the last destroy.
    let hasten = |function: &mut Function, destroy| {
        let read = function.previous(destroy).unwrap();
        function.remove(destroy);
        function.insert(destroy, Position::Before(read));
    };
    is_caught(&cases[4], destroys(&cases[4])[0], &hasten);
}

#[test]
fn the_reference_drops_a_use_of_a_freed_object() {
    let mut case = cases(FILES[1]).remove(4);
    let function = &mut case.module.functions[case.entry];
    let destroy = instructions(function, |op| op == Op::Ownership(OwnershipOp::Destroy))[0];
    let again = function.create(function[destroy].clone());
    function.insert(again, Position::After(destroy));
    let stop = Interpreter::new(&case.module).run(case.entry, &case.trials[0].input).unwrap_err();
    assert_eq!(stop.cause, Cause::Undefined(Undefined::Freed));
}

#[test]
fn ownership_is_valid_llvm_that_reads_back_and_llc_skips() {
    let settings = Setup::new(&ENGINE).settings(TARGET);
    let mut merged = Program::default();
    for index in 0..100 {
        let settings =
            phizz_programs::generate::Settings { prefix: format!("p{index}_"), ..settings.clone() };
        let case = from_seed(6, index, &settings);
        let module = optimised(&case, &only(&[Pass::Memopt]), &mut Trace::default());
        merged.append(Program { module, ..Program::default() });
    }
    assert!(ownership::is_used(&merged.module));
    let printed = merged.to_string();
    assert_eq!(text::parse(&printed).unwrap().to_string(), printed);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, printed).unwrap();
    let mut verify = Command::new("opt-22");
    assert!(
        verify
            .args(["-passes=verify", "-disable-output"])
            .arg(file.path())
            .status()
            .unwrap()
            .success()
    );

    let llc = phizz_compilers::named("llc-22", &[], &[TARGET], Default::default()).unwrap();
    let verdict = Tester::new(&*llc, TARGET).unwrap().test(&cases(FILES[1])[0]);
    assert_eq!(verdict.skip().unwrap().to_string(), "llc-22 lacks ownership");
}

#[test]
fn a_scalable_store_may_overwrite_anything() {
    let text = "define i8 @f(<vscale x 16 x i8> %v) {
        %a = alloca [512 x i8], align 16
        store i8 1, ptr %a
        store <vscale x 16 x i8> %v, ptr %a
        %r = load i8, ptr %a
        ret i8 %r
    }";
    let mut module = text::parse(text).unwrap().module;
    phizz_engine::optimise(&mut module, &only(&[Pass::Memopt]), &mut Trace::default()).unwrap();
    assert_eq!(module.instruction_count(), 5);
}
