//! The CPU time to the first finding of each planted fault, with no reduction.
//!
//! `PHIZZ_FAULTS` keeps the faults whose names start with one of its comma-separated words, and
//! `PHIZZ_FAULT_SECONDS` replaces the limit. `PHIZZ_FUZZ_TARGETS` is the folder of the built
//! `cargo fuzz` targets.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::process::Command;

use phizz_compilers::engine::hunt::Hunt;
use phizz_engine::Fault;
use phizz_harness::Target;
use phizz_harness::finding::Shelf;
use phizz_harness::verdict::Kind;
use strum::VariantArray;

use crate::{SEED, table, timed};

const SEEDS: u64 = 5;
const MOST_SECONDS: u64 = 60;

/// The CPU seconds and the oracle of a first finding.
type Found = Option<(f64, &'static str)>;

fn faults() -> impl Iterator<Item = Fault> {
    let wanted = env::var("PHIZZ_FAULTS").unwrap_or_default();
    let is_wanted =
        move |fault: &Fault| wanted.split(',').any(|start| fault.to_string().starts_with(start));
    Fault::VARIANTS.iter().copied().filter(is_wanted)
}

fn most_seconds() -> u64 {
    let given = env::var("PHIZZ_FAULT_SECONDS");
    given.map_or(MOST_SECONDS, |text| text.parse().expect("PHIZZ_FAULT_SECONDS is a whole number"))
}

fn oracle(kind: Kind) -> &'static str {
    match kind {
        Kind::WrongCode | Kind::Hang => "execution",
        Kind::IllegalCode => "emulator's checks",
        Kind::Invariant => "structural",
        Kind::Crash => "assertion",
        Kind::Refuted => "proof",
    }
}

fn median(seconds: &mut [f64]) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds.get(seconds.len() / 2).copied().unwrap_or(f64::NAN)
}

/// One fault over all the seeds. A miss takes for ever.
struct Row {
    median: f64,
    slowest: f64,
    oracles: String,
}

impl Row {
    fn measure(find: impl Fn(u64) -> Found) -> Row {
        let found: Vec<Found> = (SEED..SEED + SEEDS).map(find).collect();
        let seconds = found.iter().map(|found| found.map_or(f64::INFINITY, |found| found.0));
        let mut seconds = Vec::from_iter(seconds);
        let oracles = BTreeSet::from_iter(found.iter().flatten().map(|found| found.1));
        Row {
            median: median(&mut seconds),
            slowest: seconds[seconds.len() - 1],
            oracles: Vec::from_iter(oracles).join(", "),
        }
    }

    fn times(&self) -> String {
        format!("{:.2} | {:.2}", self.median, self.slowest).replace("inf", "missed")
    }
}

fn summarise(name: &str, rows: &[Row]) {
    let found = rows.iter().filter(|row| row.slowest.is_finite()).count();
    let median = median(&mut Vec::from_iter(rows.iter().map(|row| row.median)));
    println!("\n{name}: {found} of {} found on every seed, median {median:.3} s", rows.len());
}

pub fn seeded() {
    table(&["Fault", "Median", "Slowest", "Oracle", "Median by execution", "Slowest"]);
    let (mut checked, mut executed) = (Vec::new(), Vec::new());
    for fault in faults() {
        let measure = |is_by_execution| {
            Row::measure(|seed| {
                let (most_programs, most_cpu_seconds) = (u64::MAX, most_seconds() as f64);
                let hunt = Hunt { fault, seed, is_by_execution, most_programs, most_cpu_seconds };
                let sighting = hunt.run().expect("the emulator starts")?;
                Some((sighting.cpu_seconds, oracle(sighting.failure.kind)))
            })
        };
        let (row, alone) = (measure(false), fault.info().changes_results.then(|| measure(true)));
        let times = alone.as_ref().map_or(" | ".into(), Row::times);
        println!("| `{fault}` | {} | {} | {times} |", row.times(), row.oracles);
        checked.push(row);
        executed.extend(alone);
    }
    summarise("Default campaign", &checked);
    summarise("Execution alone", &executed);
}

pub fn guided() {
    let Some(folder) = env::var_os("PHIZZ_FUZZ_TARGETS") else {
        return println!("Skipped: PHIZZ_FUZZ_TARGETS does not name the built fuzz targets.");
    };
    let folder = std::path::absolute(folder).expect("PHIZZ_FUZZ_TARGETS is a path");
    table(&["Fault", "Median", "Slowest", "Oracle"]);
    let measure = |fault| {
        let row = Row::measure(|seed| fuzz(&folder, fault, seed));
        println!("| `{fault}` | {} | {} |", row.times(), row.oracles);
        row
    };
    summarise("Coverage-guided", &Vec::from_iter(faults().map(measure)));
}

/// Runs libFuzzer from an empty corpus. Its limit is on the clock, so load can only add misses.
fn fuzz(folder: &Path, fault: Fault, seed: u64) -> Found {
    let target = phizz_compilers::engine::target(fault.target());
    let name = match target {
        Target::WAVE32 | Target::WAVE64 => "wave".into(),
        _ => target.to_string().replace('-', "_"),
    };
    let scratch = tempfile::tempdir().expect("there is a temporary folder");
    let mut command = Command::new(folder.join(name));
    command.current_dir(&scratch).env("PHIZZ_PLANT", fault.to_string());
    command.args([format!("-seed={seed}"), format!("-max_total_time={}", most_seconds())]);
    let (output, seconds) = timed(|| command.output().expect("the fuzz target starts"));
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() || log.contains("replay:"), "the fuzz target failed:\n{log}");
    let findings = Shelf::find_under(scratch.path()).expect("the findings can be read");
    findings.first().map(|folder| (seconds, oracle(folder.record.finding.kind)))
}
