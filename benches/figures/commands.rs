//! How each command's time grows with the size of its program, and how libFuzzer fares.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use phizz_compilers::Engine;
use phizz_engine::Fault;
use phizz_harness::Target;
use phizz_harness::tester::Tester;

use crate::{SEED, SIZES, cases, phizz, table, timed};

const TARGET: Target = Target::AARCH64;
const FAULT: Fault = Fault::FoldSubtractionCommutes;
const LIBFUZZER_SECONDS: u32 = 30;

pub fn by_size() {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let [input, output] =
        ["in.ll", "out"].map(|name| folder.path().join(name).display().to_string());
    let engine = Engine { planted: [FAULT].into_iter().collect(), ..Engine::default() };
    let mut tester = Tester::new(&engine, TARGET).expect("the emulator starts");
    // Each fails with the fault, so that it can be reduced.
    let programs = SIZES.map(|size| {
        let mut cases = cases(TARGET, size, (20_000 / size).max(1).into()).into_iter();
        cases
            .find(|case| tester.test(case).failure().is_some())
            .expect("the fault is a frequent one")
            .to_program()
    });
    let sizes = programs.each_ref().map(|program| program.module.instruction_count().to_string());
    table(&[&["CPU ms, by instructions"][..], &sizes.each_ref().map(String::as_str)].concat());
    for (name, options) in [
        ("run", String::new()),
        ("compile", format!("--emit obj -o {output}.o")),
        ("check", "-j1".into()),
        ("verify", format!("-j1 --passes promote --out {output}")),
        ("reduce", format!("--plant {FAULT} -o {output}.ll")),
    ] {
        let milliseconds = programs.each_ref().map(|program| {
            fs::write(&input, program.to_string()).expect("the folder is writable");
            let (report, seconds) = timed(|| {
                phizz(&Vec::from_iter([name, &input].into_iter().chain(options.split_whitespace())))
            });
            report["error"].as_str().map_or(format!("{:.0}", 1e3 * seconds), |_| "refused".into())
        });
        println!("| `{name}` | {} |", milliseconds.join(" | "));
    }
}

/// `PHIZZ_FUZZ_TARGETS` is the folder of the built targets, and `PHIZZ_FUZZGEN` a cranelift-fuzzgen.
pub fn libfuzzer() {
    let own = env::var_os("PHIZZ_FUZZ_TARGETS").map(PathBuf::from);
    let own = ["x86_64", "aarch64", "sve", "wave", "cranelift"]
        .map(|name| (name, own.as_ref().map(|folder| folder.join(name))));
    table(&["From an empty corpus", "Inputs per CPU second", "Instructions per CPU second"]);
    for (name, path) in own
        .into_iter()
        .chain([("cranelift-fuzzgen", env::var_os("PHIZZ_FUZZGEN").map(PathBuf::from))])
    {
        let Some(path) = path.and_then(|path| path.canonicalize().ok()) else {
            println!("| `{name}` | skipped | |");
            continue;
        };
        let scratch = tempfile::tempdir().expect("there is a temporary folder");
        let mut command = Command::new(path);
        command
            .current_dir(&scratch)
            .args([format!("-seed={SEED}"), format!("-max_total_time={LIBFUZZER_SECONDS}")]);
        let (output, seconds) =
            timed(|| command.arg("-print_final_stats=1").output().expect("the fuzz target starts"));
        let log = String::from_utf8_lossy(&output.stderr);
        let last = |start: &str, word: usize| {
            log.lines()
                .rfind(|line| line.starts_with(start))?
                .split_whitespace()
                .nth(word)?
                .parse::<f64>()
                .ok()
        };
        let inputs = last("stat::number_of_executed_units", 1).unwrap_or(0.0) / seconds;
        let size = last("phizz: compared", 5)
            .zip(last("phizz: compared", 2))
            .map(|(instructions, programs)| instructions / programs);
        println!(
            "| `{name}` | {inputs:.0} | {} |",
            size.map_or(String::new(), |size| format!("{:.0}", size * inputs))
        );
    }
}
