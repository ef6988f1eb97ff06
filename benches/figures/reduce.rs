//! How small and how fast reductions are, and how well failures are blamed and grouped.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use phizz_engine::{Fault, Target};
use phizz_harness::case::Case;
use phizz_harness::compiler::PlantedEngine;
use phizz_harness::tester::Tester;
use serde_json::Value;

use crate::{SEED, cases, phizz, table, timed};

/// One or two for each part of the engine.
const FAULTS: [Fault; 9] = [
    Fault::FoldRemainderMaskTooWide,
    Fault::IselCompareImmUnextended,
    Fault::RaCycleReversed,
    Fault::LegaliseBorrowWhenEqual,
    Fault::FrameOddSlotCount,
    Fault::FoldSubtractionCommutes,
    Fault::AbiNarrowArgumentUnextended,
    Fault::RaEvictOntoDyingInput,
    Fault::LegaliseTrailingZerosUnpadded,
];
const TARGET: Target = Target::AArch64;
const SEEDS: u64 = 5;

pub fn measure() {
    let folder = tempfile::tempdir().expect("there is room for a folder");
    grouping(folder.path());
    println!();
    speed(folder.path());
    println!();
    beside_llvm_reduce(folder.path());
}

fn grouping(folder: &Path) {
    table(&["Faults planted", "Runs with a finding for each", "Rightly blamed", "Median size"]);
    for together in [1, 5] {
        let (mut runs, mut exact, mut blamed, mut sizes) = (0, 0, 0, Vec::new());
        for (faults, seed) in
            FAULTS.windows(together).flat_map(|faults| (0..SEEDS).map(move |seed| (faults, seed)))
        {
            let names = Vec::from_iter(faults.iter().map(Fault::to_string)).join(",");
            let line = format!(
                "fuzz --target x86-64,aarch64 --programs 600 --seed {} --plant {names} --out",
                SEED + seed
            );
            let report = run(&line, &[folder]);
            let findings = report["findings"].as_array().expect("there is a list");
            let is_right =
                |finding: &&Value| faults.iter().any(|fault| finding["pass"] == fault.info().pass);
            runs += 1;
            exact += usize::from(findings.len() == together);
            blamed += findings.iter().filter(is_right).count();
            sizes.extend(findings.iter().filter_map(|finding| finding["instructions"].as_u64()));
        }
        sizes.sort_unstable();
        println!(
            "| {together} | {exact} of {runs} | {blamed} of {} | {} |",
            sizes.len(),
            sizes[sizes.len() / 2]
        );
    }
}

fn run(line: &str, paths: &[&Path]) -> Value {
    let paths = paths.iter().map(|path| path.to_str().expect("the path is text"));
    phizz(&Vec::from_iter(line.split(' ').chain(paths)))
}

/// Writes a failing program of about `size` instructions, and reduces it with these options.
fn reduce(fault: Fault, size: u32, folder: &Path, options: &str) -> Option<(Value, f64)> {
    let engine = PlantedEngine { planted: [fault].into_iter().collect(), is_unchecked: false };
    let mut tester = Tester::new(&engine, TARGET).expect("the emulator starts");
    let fails = |case: &Case| {
        case.module.instruction_count() >= size as usize && tester.test(case).failure().is_some()
    };
    let case = cases(TARGET, size, (100_000 / size).into()).into_iter().find(fails)?;
    let (input, output) = (folder.join("in.ll"), folder.join("out.ll"));
    fs::write(&input, case.to_program().to_string()).expect("the folder is writable");
    Some(timed(|| run(&format!("reduce {options} -o"), &[&output, &input])))
}

fn speed(folder: &Path) {
    table(&["Fault", "Instructions before", "After", "Tests", "CPU seconds"]);
    for (size, fault) in [300, 10_000]
        .into_iter()
        .flat_map(|size| FAULTS[..5].iter().map(move |&fault| (size, fault)))
    {
        if let Some((report, seconds)) = reduce(fault, size, folder, &format!("--plant {fault}")) {
            let [before, after, tests] =
                ["instructions_before", "instructions_after", "tests"].map(|name| &report[name]);
            println!("| `{fault}` | {before} | {after} | {tests} | {seconds:.2} |");
        }
    }
}

/// llvm-reduce drops comments, so the script names the target and phizz finds the inputs.
fn beside_llvm_reduce(folder: &Path) {
    table(&["Fault", "phizz: tests", "Instructions", "llvm-reduce-22: tests", "Instructions"]);
    let [script, log, input, output] =
        ["test", "log", "in.ll", "out.ll"].map(|name| folder.join(name));
    let tests = || fs::read(&log).map_or(0, |log| log.len());
    for fault in &FAULTS[..2] {
        let check = format!(
            "'{}' check -j1 --target {TARGET} --plant {fault}",
            env!("CARGO_BIN_EXE_phizz")
        );
        let text = format!(
            "#!/bin/sh\necho >> '{}'\n{check} \"$1\" > /dev/null\ntest $? = 1\n",
            log.display()
        );
        fs::write(&script, text)
            .and_then(|()| fs::set_permissions(&script, fs::Permissions::from_mode(0o755)))
            .expect("the folder is writable");
        let Some((report, _)) =
            reduce(*fault, 300, folder, &format!("--test {}", script.display()))
        else {
            continue;
        };
        let before = tests();
        let mut peer = Command::new("llvm-reduce-22");
        peer.arg("--test")
            .arg(&script)
            .arg(&input)
            .arg("-o")
            .arg(&output)
            .output()
            .expect("llvm-reduce-22 is installed");
        let left = phizz_ir::text::parse_bytes(&fs::read(&output).expect("it leaves a result"));
        let left = left.expect("the result is in the subset").module.instruction_count();
        println!(
            "| `{fault}` | {} | {} | {} | {left} |",
            report["tests"],
            report["instructions_after"],
            tests() - before
        );
    }
}
