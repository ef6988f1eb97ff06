//! QEMU as an outside judge of programs on scalable vectors, at several lengths.
//!
//! `PHIZZ_JUDGE_PROGRAMS` raises the number of programs at each length.

use std::fs;
use std::path::Path;
use std::process::Command;

use phizz_engine::{Compiled, Counters, Isa, Options, Rule, Switch, Trace};
use phizz_harness::Target;
use phizz_harness::case::Case;
use phizz_harness::compiler::link;
use phizz_ir::Module;
use phizz_programs::generate::{Features, Settings, from_seed};
use strum::VariantArray;

use crate::native::{Toolchain, mismatches, program_count, succeed};

const LENGTHS: [u32; 3] = [128, 384, 2048];

/// For what both the engine and `llc` take.
fn settings() -> Settings {
    let features = Settings::default().features - Features::SCALABLE_EXPANSIONS;
    Settings { features, target: Target::SVE, ..Settings::default() }
}

fn cases_of_length(length: u32) -> Vec<Case> {
    let case = |index, size| {
        let prefix = format!("p{index}_");
        from_seed(5, index, &Settings { size, prefix, ..settings() })
    };
    // The length is chosen before the size matters, so a tiny program tells it cheaply.
    let indices = (0..).filter(|&index| case(index, 4).headers.vector_length == Some(length));
    indices.take(program_count(20)).map(|index| case(index, 100)).collect()
}

/// A program that fails is saved in Cargo's temporary folder for tests.
fn assert_agreement(object: Vec<u8>, cases: &[Case], length: u32) {
    assert!(cases.iter().all(|case| case.headers.vector_length == Some(length)));
    let describe = |(index, difference): (usize, String)| {
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("sve-{length}-{index}.ll"));
        fs::write(&file, cases[index].to_program().to_string()).unwrap();
        format!("{}: {difference:.200}", file.display())
    };
    let failures: Vec<_> = mismatches(Target::SVE, Toolchain::Llvm, &[object], cases)
        .into_iter()
        .map(describe)
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn llc_agrees_with_the_reference() {
    let folder = tempfile::tempdir().unwrap();
    let text = folder.path().join("all.ll");
    for length in LENGTHS {
        let cases = cases_of_length(length);
        fs::write(&text, link(&cases).to_string()).unwrap();
        let options = ["-mtriple=aarch64-linux-gnu", "-mattr=+sve2", "-filetype=obj", "-o", "-"];
        assert_agreement(succeed(Command::new("llc-22").args(options).arg(&text)), &cases, length);
    }
}

fn compile(module: Module, registers: Option<u32>, is_untied: bool) -> (Compiled, Counters) {
    let disabled = Vec::from_iter((!is_untied).then_some(Switch::UntiedSve));
    let (options, mut trace) =
        (Options { registers, disabled, ..Options::new(Isa::Sve) }, Trace::default());
    (phizz_engine::compile(module, &options, &mut trace).unwrap(), trace.counters)
}

#[test]
fn the_engine_agrees_with_the_reference() {
    for length in LENGTHS {
        let cases = cases_of_length(length);
        for (registers, is_untied) in [(None, true), (Some(4), true), (Some(6), false)] {
            let object = compile(link(&cases), registers, is_untied).0.object();
            assert_agreement(object, &cases, length);
        }
    }
}

#[test]
fn a_short_campaign_reaches_every_expansion_and_untying_saves_instructions() {
    let case = |index| {
        let prefix = format!("p{index}_");
        from_seed(6, index, &Settings { prefix, ..settings() })
    };
    let module = link(&(0..600).map(case).collect::<Vec<_>>());
    let (untied, counters) = compile(module.clone(), None, true);
    for &rule in &Rule::VARIANTS[Rule::ZeroingOfSource as usize..=Rule::MergedInPlace as usize] {
        assert!(counters.get(rule) > 0, "{rule:?} is never reached");
    }
    let (untied, tied) = (untied.statistics(), compile(module, None, false).0.statistics());
    println!("untied: {untied:?}\ntied: {tied:?}");
    assert!(untied.prefixes > 0 && tied.prefixes == 0);
    assert!(untied.moves < tied.moves && untied.instructions < tied.instructions);
}

/// More vectors and predicates are live than an instruction's offset can reach.
#[test]
fn a_frame_of_hundreds_of_vectors_keeps_them_all() {
    const COUNT: u32 = 300;
    let (z, p) = ("<vscale x 2 x i64>", "<vscale x 2 x i1>");
    let mut text = format!(
        "define i64 @f(i64 %x) {{\n%s0 = call {z} @llvm.aarch64.sve.index(i64 %x, i64 %x)\n"
    );
    for index in 0..COUNT {
        text += &format!("%v{index} = mul {z} %s0, splat (i64 {})\n", 2 * index + 1001);
        text += &format!("%p{index} = icmp slt {z} %v{index}, %s0\n");
    }
    for index in 0..COUNT {
        let operands = format!("{p} %p{index}, {z} %s{index}, {z} %v{index}");
        text += &format!("%s{} = call {z} @llvm.aarch64.sve.subr({operands})\n", index + 1);
    }
    text += &format!("%r = call i64 @llvm.vector.reduce.add({z} %s{COUNT})\nret i64 %r\n}}");
    let module = phizz_ir::text::parse(&text).unwrap().module;
    let entry = module.function_named("f").unwrap();
    let mut interpreter =
        phizz_ir::reference::Interpreter::new(&module).with_vector_length(Some(384));
    let trials = phizz_ir::input::sample(&mut interpreter, entry, u64::MAX).trials;
    let headers = phizz_ir::Headers { vector_length: Some(384), ..Default::default() };
    let compiled = compile(module.clone(), None, true).0;
    assert!(compiled.assembly().contains("rdvl") && !trials.is_empty());
    let case = Case { headers, module, entry, trials, dropped_inputs: 0, executed_instructions: 0 };
    assert_agreement(compiled.object(), &[case], 384);
}
