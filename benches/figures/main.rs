//! Measures the figures in `docs/benchmarks.md`. `cargo bench -- SECTION...` runs some of them.
//!
//! All times are CPU time. The seed is one that nothing else uses.

mod allocator;
mod audit;
mod commands;
mod compilers;
mod discovery;
mod faults;
mod floats;
mod known;
#[cfg(feature = "verify")]
mod lanes;
mod main_loop;
mod passes;
mod reduce;
mod reports;
mod shapes;
mod switches;
mod targets;
#[cfg(feature = "verify")]
mod verify;

use std::process::Command;

use phizz_compilers::ENGINE;
use phizz_harness::Target;
use phizz_harness::campaign::Series;
use phizz_harness::case::Case;
use phizz_harness::setup::Setup;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SEED: u64 = 20_270_101;

const SIZES: [u32; 4] = [20, 100, 1_000, 100_000];
const SECTIONS: &[(&str, fn())] = &[
    ("main-loop", main_loop::beside_llc),
    ("sizes", main_loop::by_size),
    ("jobs", main_loop::jobs),
    ("compilers", compilers::measure),
    ("targets", targets::measure),
    ("floats", floats::measure),
    ("audit", audit::measure),
    ("reach", discovery::reach),
    ("mutants", discovery::mutants),
    ("bugs", discovery::bugs),
    ("hidden", discovery::hidden),
    ("scripts", reports::scripts),
    ("repeats", reports::repeats),
    ("commands", commands::by_size),
    ("libfuzzer", commands::libfuzzer),
    ("allocator", allocator::measure),
    ("passes", passes::measure),
    ("growth", passes::growth),
    ("reduce", reduce::measure),
    ("switches", switches::measure),
    #[cfg(feature = "verify")]
    ("lanes", lanes::measure),
    ("faults", faults::seeded),
    ("faults-guided", faults::guided),
    ("known", known::measure),
    #[cfg(feature = "verify")]
    ("verify", verify::measure),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, measure) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            measure();
        }
    }
}

/// Prints the head of a Markdown table.
fn table(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// What `work` gives, and the CPU seconds that it took here and in child processes.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let before = phizz_harness::watch::cpu_seconds();
    (work(), phizz_harness::watch::cpu_seconds() - before)
}

/// The JSON that `phizz` prints for these arguments.
fn phizz(arguments: &[&str]) -> serde_json::Value {
    let output = Command::new(env!("CARGO_BIN_EXE_phizz")).arg("--json").args(arguments).output();
    serde_json::from_slice(&output.expect("phizz starts").stdout).expect("phizz prints JSON")
}

/// The report of a fresh campaign, on one core unless the options say otherwise.
fn campaign(options: &str) -> serde_json::Value {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let jobs = if options.contains("--jobs") { "" } else { "--jobs 1" };
    let (out, line) =
        (folder.path().display().to_string(), format!("--seed {SEED} {jobs} {options}"));
    phizz(&Vec::from_iter(["fuzz", "--out", &out].into_iter().chain(line.split_whitespace())))
}

fn number(report: &serde_json::Value, field: &str) -> f64 {
    report[field].as_f64().unwrap_or_else(|| panic!("there is no {field} in {report}"))
}

fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--version").current_dir(std::env::temp_dir()).output().is_ok()
}

/// The first programs of a campaign on the engine.
fn cases(target: Target, size: u32, count: u64) -> Vec<Case> {
    let series = Series { setup: &Setup::new(&ENGINE), seed: SEED, size };
    (0..count).map(|index| series.case(index, target)).collect()
}
