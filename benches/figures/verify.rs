//! Proofs: their speed beside Alive2's, and the share of promotions that are proved.
//!
//! `PHIZZ_ALIVE_TV` names an `alive-tv`.

use std::path::{Path, PathBuf};
use std::process::Command;

use phizz_compilers::ENGINE;
use phizz_harness::Target;
use phizz_harness::compiler::proofs::Prover;

use crate::{cases, phizz, table, timed};

const PROGRAMS: u64 = 10_000;

pub fn measure() {
    beside_alive();
    println!();
    promotions();
}

fn beside_alive() {
    let Some(alive) = std::env::var_os("PHIZZ_ALIVE_TV") else {
        return println!("Skipped the comparison: PHIZZ_ALIVE_TV does not name an alive-tv.");
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/proofs/promotion");
    let files = std::fs::read_dir(folder).expect("the corpus is there").flatten();
    let decide = |file: PathBuf| {
        let run = || Command::new(&alive).arg("--disable-undef-input").arg(&file).output();
        let (output, seconds) = timed(run);
        let report = output.expect("alive-tv starts").stdout;
        (!String::from_utf8_lossy(&report).contains("ERROR: Timeout"))
            .then(|| (file.display().to_string(), seconds))
    };
    let (files, seconds): (Vec<String>, Vec<f64>) =
        files.filter_map(|file| decide(file.path())).unzip();
    let files: Vec<&str> = files.iter().map(String::as_str).collect();
    let verify = |files: &[&str]| {
        let options = ["verify", "--jobs", "1", "--out", env!("CARGO_TARGET_TMPDIR")];
        timed(|| phizz(&[&options, files].concat())).1
    };
    let theirs: f64 = seconds.iter().sum();
    table(&[&format!("{} pairs", files.len()), "CPU ms", "Times faster"]);
    for (name, seconds) in [
        ("`alive-tv`, a process for each", theirs),
        ("`phizz verify`, a process for each", files.chunks(1).map(verify).sum()),
        ("`phizz verify`, one process", verify(&files)),
    ] {
        println!("| {name} | {:.0} | {:.1} |", 1e3 * seconds, theirs / seconds);
    }
}

fn promotions() {
    table(&["Target", "Programs that `promote` changed", "Proved", "CPU ms for each"]);
    for target in [Target::X86_64, Target::AARCH64] {
        let cases = cases(target, 100, PROGRAMS);
        let prove = |case| ENGINE.prove_case(case, target).pop().map(|(_, verdict)| verdict);
        let (verdicts, seconds) = timed(|| cases.iter().filter_map(prove).collect::<Vec<_>>());
        let (changed, proved) =
            (verdicts.len(), verdicts.iter().filter(|verdict| verdict.is_proved()).count());
        let [share, each] = [100.0 * proved as f64, 1e3 * seconds].map(|sum| sum / changed as f64);
        println!("| `{target}` | {changed} of {PROGRAMS} | {share:.2}% | {each:.1} |");
    }
}
