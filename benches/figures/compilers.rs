//! Campaigns on outside compilers, beside Csmith with clang.

use std::fs;
use std::path::Path;
use std::process::Command;

use phizz_harness::Target;

use crate::{SEED, SIZES, campaign, is_installed, number, table, timed};

const CSMITH_PROGRAMS: u64 = 20;
const CSMITH_HEADERS: &str = "-I/usr/include/csmith";
/// Prints the sum of the sizes that the blocks which ran have stored.
const COUNTER: &str = "#include <stdio.h>
int sizes[1 << 20];
__attribute__((destructor)) static void print(void) {
    long sum = 0;
    for (int block = 0; block < 1 << 20; block++) sum += sizes[block];
    fprintf(stderr, \"%ld\", sum);
}";

pub fn measure() {
    let peer = (is_installed("csmith") && is_installed("clang-22")).then(csmith);
    match peer {
        Some(rate) => {
            println!("Csmith with `clang-22 -O2`: {rate:.0} executed instructions per CPU second\n")
        }
        None => println!("Skipped Csmith: it or clang-22 is not installed.\n"),
    }
    table(&[
        "Compiler",
        "Target",
        "Executed instructions per CPU second",
        "Times Csmith's",
        "CPU time in the compiler",
    ]);
    let rows = Target::all().map(|target| ("llc-22", target.name, "-O2", 3000));
    let others = ["x86-64", "aarch64"]
        .map(|target| [("opt-22", target, "-O2", 1000), ("cranelift", target, "", 8000)]);
    for (compiler, target, flags, programs) in rows.chain(others.concat()) {
        let report = campaign(&format!(
            "--compiler {compiler} --target {target} --programs {programs} --no-reduce -- {flags}"
        ));
        if let Some(error) = report["error"].as_str() {
            println!("| `{compiler}` | `{target}` | skipped: {error} | | |");
            continue;
        }
        let [executed, seconds, inside] =
            ["executed_instructions", "cpu_seconds", "compiler_cpu_seconds"]
                .map(|it| number(&report, it));
        let ratio = peer.map_or(String::new(), |peer| format!("{:.1}", executed / seconds / peer));
        let share = if flags.is_empty() {
            String::new()
        } else {
            format!("{:.0}%", 100.0 * inside / seconds)
        };
        println!(
            "| `{}` | `{target}` | {:.0} | {ratio} | {share} |",
            format!("{compiler} {flags}").trim_end(),
            executed / seconds
        );
    }

    println!();
    table(&[
        "Instructions per CPU second on `aarch64`, at `--size`",
        "20",
        "100",
        "1,000",
        "100,000",
    ]);
    for compiler in ["cranelift -- opt_level=speed", "llc-22 -- -O2"] {
        let rate = |size: u32| {
            let options = format!(
                "--target aarch64 --size {size} --programs {} --no-reduce --compiler {compiler}",
                (50_000 / size).max(1)
            );
            campaign(&options)["instructions_per_cpu_second"].to_string()
        };
        println!("| `{compiler}` | {} |", SIZES.map(rate).join(" | "));
    }
}

/// The instructions of unoptimised IR that run, for each CPU second of making, compiling and running.
fn csmith() -> f64 {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let folder = folder.path();
    fs::write(folder.join("counter.c"), COUNTER).expect("the folder is writable");
    let (mut executed, mut seconds) = (0, 0.0);
    for seed in SEED..SEED + CSMITH_PROGRAMS {
        let script = format!(
            "csmith --seed {seed} -o p.c && clang-22 -O2 -w {CSMITH_HEADERS} p.c -o p && timeout 0.2 ./p"
        );
        let (ran, spent) = timed(|| shell(folder, &script));
        // A program that does not end costs the peer nothing.
        if ran.is_some() {
            shell(folder, &format!("clang-22 -S -emit-llvm -w {CSMITH_HEADERS} p.c -o p.ll"));
            let text = fs::read_to_string(folder.join("p.ll")).expect("clang wrote IR");
            fs::write(folder.join("p.ll"), instrumented(&text)).expect("the folder is writable");
            let sum = shell(folder, "clang-22 -w p.ll counter.c -o p && ./p")
                .and_then(|text| text.parse::<u64>().ok());
            (executed, seconds) =
                (executed + sum.expect("the counter prints a sum"), seconds + spent);
        }
    }
    executed as f64 / seconds
}

/// Its standard error, if it succeeds.
fn shell(folder: &Path, script: &str) -> Option<String> {
    let output = Command::new("sh").current_dir(folder).args(["-c", script]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stderr).into())
}

fn instrumented(text: &str) -> String {
    let (mut lines, mut size, mut block) =
        (vec!["@sizes = external global [1 x i32]".to_string()], 0, 0);
    for line in text.lines() {
        size += usize::from(
            line.starts_with("  ")
                && line[2..].starts_with(|first: char| first == '%' || first.is_alphabetic()),
        );
        if ["  br ", "  ret ", "  switch "].iter().any(|terminator| line.starts_with(terminator)) {
            lines.push(format!(
                "  store i32 {size}, ptr getelementptr (i32, ptr @sizes, i64 {block})"
            ));
            (size, block) = (0, block + 1);
        }
        lines.push(line.into());
    }
    lines.rotate_left(1);
    lines.join("\n")
}
