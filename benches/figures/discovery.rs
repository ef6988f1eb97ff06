//! What seeds and feedback add: blocks of LLVM, mutants per second, and bugs.
//!
//! Findings stay in the build's temporary folder, since only reading them tells their causes apart.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use phizz_compilers::Llvm;
use phizz_harness::Target;
use phizz_harness::compiler::Compiler;
use phizz_harness::coverage::Coverage;
use phizz_harness::series::Series;
use phizz_harness::setup::Setup;
use phizz_harness::tool::Limits;
use serde_json::Value;

use crate::{SEED, number, phizz, table, timed};

/// Holds a folder for each release, such as `22`, with its `llvm/test`.
const SOURCES: &str = "PHIZZ_LLVM_SOURCES";
/// The path of an earlier `phizz`.
const EARLIER: &str = "PHIZZ_EARLIER";
/// Overrides the length of each campaign.
const TIME: &str = "PHIZZ_TIME";
const AARCH64: &str = "CodeGen/AArch64";
const X86: &str = "CodeGen/X86";
/// A regression test is no larger.
const SMALL_BYTES: u64 = 20_000;

/// The `.ll` files at the top of a folder of a release's tests.
fn tests(release: u32, folder: &str) -> Option<Vec<PathBuf>> {
    let sources = PathBuf::from(std::env::var_os(SOURCES).unwrap_or_default());
    let folder = sources.join(release.to_string()).join("llvm/test").join(folder);
    let Ok(entries) = folder.read_dir() else {
        println!("Skipped: there is no {}. {SOURCES} names the place.", folder.display());
        return None;
    };
    let files =
        entries.flatten().map(|it| it.path()).filter(|it| it.extension() == Some("ll".as_ref()));
    Some(BTreeSet::from_iter(files).into_iter().collect())
}

fn is_small(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| it.len() <= SMALL_BYTES)
}

pub fn time(usual: &str) -> String {
    std::env::var(TIME).unwrap_or(usual.into())
}

/// An empty folder for a campaign's findings.
fn out(name: &str) -> String {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("discovery").join(name);
    _ = fs::remove_dir_all(&folder);
    folder.display().to_string()
}

/// A folder of links to these files.
fn gathered(name: &str, files: &[PathBuf]) -> String {
    let folder = out(name);
    fs::create_dir_all(&folder).expect("the folder is writable");
    for (index, file) in files.iter().enumerate() {
        let link = format!("{folder}/{index}-{}", file.file_name().unwrap_or_default().display());
        std::os::unix::fs::symlink(file, link).expect("the folder is writable");
    }
    folder
}

pub fn fuzz(name: &str, options: &str) -> Value {
    let line = format!("fuzz --seed {SEED} --jobs 1 --out {} {options}", out(name));
    phizz(&Vec::from_iter(line.split_whitespace()))
}

pub fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap_or_else(|| panic!("there are no findings in {report}"))
}

fn without_sve() -> Option<Vec<PathBuf>> {
    let is_plain =
        |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| !text.contains("vscale"));
    Some(tests(22, AARCH64)?.into_iter().filter(is_plain).collect())
}

/// The blocks of `llc-22 -O2` that run on AArch64.
pub fn reach() {
    const GENERATED: u64 = 8_000;
    const BATCH: usize = 100;
    let (Some(tests), target) = (without_sve(), Target::AARCH64) else { return };
    let llc = Llvm::new("llc-22", &["-O2".into()], Limits::default()).expect("llc-22 is installed");
    let compile = |text: &[u8]| drop(llc.compile_text(text, Some(target)));
    let blocks = |work: &dyn Fn()| {
        let trial = || compile(b"define void @f() {\n  ret void\n}\n");
        let coverage = Coverage::start(&llc.files(), trial).expect("llc-22 can be followed");
        coverage.follow(&[], work);
        coverage.blocks_reached()
    };
    table(&["Programs", "Blocks", "Of the tests' blocks"]);
    let of_tests = blocks(&|| tests.iter().flat_map(fs::read).for_each(|text| compile(&text)));
    let row = |name: &str, blocks: f64| {
        println!("| {name} | {blocks} | {:.0}% |", 100.0 * blocks / of_tests as f64)
    };
    row(&format!("{} tests", tests.len()), of_tests as f64);

    let series = Series { setup: &Setup::new(&llc), seed: SEED, size: 100 };
    let cases = Vec::from_iter((0..GENERATED).map(|index| series.case(index, target)));
    let compile_all = || {
        let mut pending = Vec::from_iter(cases.chunks(BATCH));
        while let Some(batch) = pending.pop() {
            if llc.compile(batch, target, &mut Vec::new()).is_err() && batch.len() > 1 {
                pending.extend(batch.chunks(batch.len().div_ceil(2)));
            }
        }
    };
    row(&format!("{GENERATED} generated"), blocks(&compile_all) as f64);

    let (seeds, time) = (gathered("reach-seeds", &tests), time("10m"));
    let options = format!(
        "--from {seeds} --time {time} --no-reduce --target {target} --compiler llc-22 -- -O2"
    );
    let report = fuzz("reach", &options);
    let seconds = number(&report, "cpu_seconds");
    row(&format!("Seeds and feedback, {seconds:.0} CPU s"), number(&report, "blocks_reached"));
}

/// The speed on small tests, and the share of mutants that is compared.
pub fn mutants() {
    table(&["Seeds", "Compiler", "Mutants per CPU second", "Compared", "CPU time in the compiler"]);
    for (folder, target, tool) in [
        (AARCH64, "aarch64", "llc"),
        (X86, "x86-64", "llc"),
        ("Transforms/InstCombine", "x86-64", "opt"),
    ] {
        let Some(mut tests) = tests(22, folder) else { continue };
        tests.retain(|file| is_small(file));
        let seeds = gathered("small-seeds", &tests);
        let options = format!(
            "--from {seeds} --programs 15000 --no-reduce --target {target} --compiler {tool}-22 -- -O2"
        );
        let (report, seconds) = timed(|| fuzz("mutants", &options));
        let [mutants, compared, skipped, inside] =
            ["mutants", "programs", "skipped", "compiler_cpu_seconds"]
                .map(|it| number(&report, it));
        let shares = [compared / (compared + skipped), inside / seconds].map(|it| 100.0 * it);
        println!(
            "| `{folder}` | `{tool}-22 -O2` | {:.0} | {:.1}% | {:.0}% |",
            mutants / seconds,
            shares[0],
            shares[1]
        );
    }
}

/// Findings in equal time, beside an earlier phizz.
pub fn bugs() {
    table(&[
        "Compiler",
        "Earlier phizz",
        "Generator",
        "With feedback",
        "Seeds",
        "Seeds and feedback",
    ]);
    for (tool, release, folder) in
        [("llc", 16, AARCH64), ("llc", 22, AARCH64), ("opt", 19, "Transforms/InstCombine")]
    {
        let (Some(tests), compiler) = (tests(release, folder), format!("{tool}-{release}")) else {
            continue;
        };
        let common = format!("--compiler {compiler} --target aarch64 --time {}", time("2m"));
        let earlier = std::env::var_os(EARLIER).map(|program: OsString| {
            let line = format!(
                "fuzz --json --seed {SEED} --jobs 1 --out {} {common}",
                out(&format!("{compiler}-earlier"))
            );
            let output = Command::new(program).args(line.split(' ')).output().expect("it starts");
            serde_json::from_slice(&output.stdout).expect("it prints JSON")
        });
        let from = format!("--from {}", gathered(&format!("{compiler}-tests"), &tests));
        let others = [
            ("generator", "--no-feedback"),
            ("feedback", ""),
            ("seeds", &format!("{from} --no-feedback")),
            ("both", &from),
        ];
        let reports = others.map(|(name, options)| {
            Some(fuzz(&format!("{compiler}-{name}"), &format!("{common} {options}")))
        });
        let cell = |report: Option<Value>| {
            report.map_or("skipped".into(), |it| {
                format!("{} in {:.0} s", findings(&it).len(), number(&it, "cpu_seconds"))
            })
        };
        let cells = Vec::from_iter([earlier].into_iter().chain(reports).map(cell));
        println!("| `{compiler}` | {} |", cells.join(" | "));
    }
}

/// The bugs that a later release has new tests for, and those that a campaign finds without them.
pub fn hidden() {
    let [earlier, later] = [19, 22];
    let (mut own, mut added) = (Vec::new(), Vec::new());
    for folder in [AARCH64, X86] {
        let (Some(old), Some(new)) = (tests(earlier, folder), tests(later, folder)) else { return };
        let is_added = |file: &PathBuf| old.iter().all(|it| it.file_name() != file.file_name());
        added.extend(new.into_iter().filter(|file| is_added(file) && is_small(file)));
        own.extend(old);
    }
    let common = format!("--lit --target aarch64,x86-64 --compiler llc-{earlier}");
    let (added, out) = (gathered("added-tests", &added), out("hidden"));
    let line = format!("check {added} --reduce --out {out} --baseline llc-{later} {common}");
    let hidden = phizz(&Vec::from_iter(line.split(' ')));
    let found = fuzz(
        "found",
        &format!("--from {} --time {} {common}", gathered("own-tests", &own), time("1h")),
    );
    table(&["Bug that a hidden test shows", "A finding has its signature"]);
    for bug in findings(&hidden).iter().filter(|it| it["known"] == false) {
        let is_found = findings(&found).iter().any(|it| it["signature"] == bug["signature"]);
        println!("| {} | {} |", bug["signature"], if is_found { "yes" } else { "no" });
    }
    println!("\nThe campaign has {} findings.", findings(&found).len());
}
