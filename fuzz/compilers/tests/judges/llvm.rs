//! LLVM 22 as an outside judge of the generator and the reference interpreter.
//!
//! `PHIZZ_JUDGE_PROGRAMS` raises the number of programs in each test. A program that fails is
//! saved in Cargo's temporary folder for tests. LLVM has bugs too, so a few programs are excused
//! if its unoptimised code sides with the reference.

use std::fs;
use std::path::Path;
use std::process::Command;

use phizz_harness::Target;
use phizz_harness::case::Case;
use phizz_ir::Program;
use phizz_ir::outcome::Scalar;
use phizz_programs::generate::{Settings, from_seed};

use crate::native::{Toolchain, mismatches, program_count, succeed};

const BATCH: usize = 250;

fn program(seed: u64, index: u64, fixed_vectors: bool) -> Case {
    let widest_integer = if index.is_multiple_of(2) { 64 } else { 128 };
    from_seed(
        seed,
        index,
        &Settings {
            widest_integer,
            fixed_vectors,
            prefix: format!("p{index}_"),
            ..Settings::default()
        },
    )
}

fn scalar_programs(seed: u64) -> impl Iterator<Item = Case> {
    (0..).map(move |index| program(seed, index, false))
}

/// Only those that have vectors, of which there must be plenty.
fn vector_programs(seed: u64) -> impl Iterator<Item = Case> {
    let has_vectors = |case: &Case| {
        let mut functions = case.module.functions.values();
        functions.any(|it| it.all_instructions().any(|value| it[value].ty.is_vector()))
    };
    let mut programs = (0..).map(move |index| program(seed, index, true));
    std::iter::repeat_with(move || programs.by_ref().take(100).find(has_vectors).expect("vectors"))
}

/// Passes the cases through `opt`, which verifies them, then compiles and runs them.
fn compare(cases: &[Case], passes: &str, level: &str) -> Vec<(usize, String)> {
    let mut merged = Program::default();
    cases.iter().for_each(|case| merged.append(case.to_program()));
    let folder = tempfile::tempdir().unwrap();
    let [text, bitcode] = ["all.ll", "all.bc"].map(|name| folder.path().join(name));
    fs::write(&text, merged.module.to_string()).unwrap();
    let host = Target::all().find(|it| it.architectures.contains(&std::env::consts::ARCH)).unwrap();
    let triple = format!("-mtriple={}", host.triple);
    succeed(
        Command::new("opt-22")
            .args([&triple, &format!("-passes={passes}"), "-o"])
            .args([&bitcode, &text]),
    );
    let object =
        succeed(Command::new("llc-22").args([level, "-filetype=obj", "-o", "-"]).arg(bitcode));
    mismatches(host, Toolchain::Gnu, &[object], cases)
}

fn judge(programs: impl Iterator<Item = Case>, name: &str, passes: &str, level: &str) {
    let count = program_count(100);
    let (mut failures, mut excused) = (Vec::new(), 0);
    let mut programs = programs.take(count);
    for start in (0..count).step_by(BATCH) {
        let cases = Vec::from_iter(programs.by_ref().take(BATCH));
        for (index, difference) in compare(&cases, passes, level) {
            let file = Path::new(env!("CARGO_TARGET_TMPDIR"))
                .join(format!("judge-{name}-{}.ll", start + index));
            fs::write(&file, cases[index].to_program().to_string()).unwrap();
            if compare(&cases[index..=index], "verify", "-O0").is_empty() {
                eprintln!("LLVM disagrees with itself on {}", file.display());
                excused += 1;
            } else {
                failures.push(format!("{}: {difference}", file.display()));
            }
        }
    }
    assert!(
        failures.is_empty() && excused <= 2 + count / 500,
        "{excused} excused\n{}",
        failures.join("\n")
    );
}

#[test]
fn llc_agrees_with_the_reference() {
    judge(scalar_programs(1), "llc", "verify", "-O2");
}

/// The optimiser exploits poison and undefined behaviour far more than `llc` does.
#[test]
fn the_optimiser_agrees_with_the_reference() {
    judge(scalar_programs(2), "opt", "default<O2>", "-O1");
}

#[test]
fn llc_agrees_with_the_reference_on_fixed_vectors() {
    judge(vector_programs(3), "llc-vectors", "verify", "-O2");
}

#[test]
fn the_optimiser_agrees_with_the_reference_on_fixed_vectors() {
    judge(vector_programs(4), "opt-vectors", "default<O2>", "-O1");
}

#[test]
fn a_wrong_result_and_a_wrong_byte_are_noticed() {
    let mut cases: Vec<_> = scalar_programs(1).take(20).collect();
    let wrong_result =
        cases.iter_mut().position(|case| match &mut case.trials[3].expected.result[..] {
            [Scalar::Bits { bits, .. }] => {
                *bits ^= 1;
                true
            }
            _ => false,
        });
    let wrong_byte = cases.iter_mut().rposition(|case| {
        let mut written = case.trials[5].expected.written.iter_mut();
        written
            .find(|contents| contents.defined[0] == 0xff)
            .map(|contents| contents.bytes[0] ^= 0x80)
            .is_some()
    });
    let noticed: Vec<_> =
        compare(&cases, "verify", "-O2").into_iter().map(|(index, _)| index).collect();
    assert_eq!(noticed, [wrong_result.unwrap(), wrong_byte.unwrap()]);
}
