//! How small and how fast reductions are, and how well failures are blamed and grouped.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use phizz_compilers::{Engine, Llvm};
use phizz_engine::Fault;
use phizz_harness::Target;
use phizz_harness::campaign::Series;
use phizz_harness::case::Case;
use phizz_harness::setup::Setup;
use phizz_harness::tester::Tester;
use serde_json::Value;
use strum::VariantArray;

use crate::{SEED, cases, phizz, table, timed};

/// One or two for each part of the engine, which are planted five at a time.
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
const TARGET: Target = Target::AARCH64;
const SEEDS: u64 = 2;

pub fn measure() {
    let folder = tempfile::tempdir().expect("there is room for a folder");
    grouping(folder.path());
    println!();
    speed(folder.path());
    println!();
    in_llc(folder.path());
    println!();
    match crate::is_installed("llvm-reduce-22") {
        true => beside_llvm_reduce(folder.path()),
        false => println!("Skipped llvm-reduce-22, which is not installed."),
    }
}

/// The first failures of programs of about 300 instructions, with blame and other releases' verdicts.
fn in_llc(folder: &Path) {
    let Ok(llc) = Llvm::new("llc-22", &["-O2".into()], Default::default()) else {
        return println!("Skipped llc-22, which is not installed.");
    };
    table(&["`llc-22 -O2`: instructions before", "After", "Tests", "CPU seconds"]);
    let (setup, mut tester) =
        (Setup::new(&llc), Tester::new(&llc, TARGET).expect("the emulator starts"));
    let cases = Vec::from_iter(
        (0..400).map(|index| Series { setup: &setup, seed: SEED, size: 300 }.case(index, TARGET)),
    );
    let (input, output) = (folder.join("in.ll"), folder.join("out.ll"));
    for (case, _) in cases
        .iter()
        .zip(phizz_harness::batch::examine(&mut tester, &cases, |index| &cases[index]).verdicts)
        .filter(|(_, verdict)| verdict.as_ref().is_some_and(|it| it.failure().is_some()))
        .take(5)
    {
        fs::write(&input, case.to_program().to_string()).expect("the folder is writable");
        let (report, seconds) = timed(|| {
            run(
                &format!(
                    "reduce {} -o {} --compiler llc-22 -- -O2",
                    input.display(),
                    output.display()
                ),
                &[],
            )
        });
        let [before, after, tests] =
            ["instructions_before", "instructions_after", "tests"].map(|name| &report[name]);
        println!("| {before} | {after} | {tests} | {seconds:.2} |");
    }
}

fn grouping(folder: &Path) {
    table(&["Faults planted", "Runs with a finding for each", "Rightly blamed", "Median size"]);
    let alone = Fault::VARIANTS
        .iter()
        .map(|fault| (std::slice::from_ref(fault), fault.target().to_string(), 1500));
    let five = FAULTS.windows(5).map(|faults| (faults, "x86-64,aarch64".into(), 600));
    for (together, plans) in [(1, Vec::from_iter(alone)), (5, five.collect())] {
        let (mut runs, mut exact, mut blamed, mut sizes) = (0, 0, 0, Vec::new());
        for ((faults, targets, programs), seed) in
            plans.iter().flat_map(|plan| (0..SEEDS).map(move |seed| (plan, seed)))
        {
            let names = Vec::from_iter(faults.iter().map(Fault::to_string)).join(",");
            let line = format!(
                "fuzz --target {targets} --programs {programs} --seed {} --plant {names} --out",
                SEED + seed
            );
            let report = run(&line, &[folder]);
            let findings = report["findings"].as_array().expect("there is a list");
            let is_right =
                |finding: &&Value| faults.iter().any(|fault| finding["pass"] == fault.info().pass);
            if findings.len() > together || !findings.iter().all(|finding| is_right(&finding)) {
                let name = |it: &Value| format!("{} in {}", it["signature"], it["pass"]);
                eprintln!("{line}: {}", Vec::from_iter(findings.iter().map(name)).join(", "));
            }
            // A run that is too short to meet its one fault says nothing of grouping.
            runs += usize::from(!findings.is_empty());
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
    let engine = Engine { planted: [fault].into_iter().collect(), ..Engine::default() };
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
