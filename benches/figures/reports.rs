//! Whether findings stand alone, and what their repeats cost a campaign.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::discovery::{findings, fuzz, time};
use crate::{number, table};

/// The status of a finding's script, once its folder has moved and phizz is out of reach.
fn status(finding: &Value, compiler: Option<&str>) -> Option<i32> {
    let folder = Path::new(finding["file"].as_str()?).parent()?;
    let place = tempfile::tempdir().expect("there is a temporary folder");
    for file in folder.read_dir().ok()?.flatten().filter(|it| it.path().is_file()) {
        std::fs::copy(file.path(), place.path().join(file.file_name())).ok()?;
    }
    let mut script = Command::new(place.path().join("reproduce.sh"));
    script.args(compiler).current_dir("/").env("PHIZZ", "absent").output().ok()?.status.code()
}

/// Each script is tried with the faulty compiler, and with each release that gets its program right.
pub fn scripts() {
    const PROCESSORS: &str = "x86-64,aarch64,sve,riscv64,i686,arm,ppc64le,s390x";
    table(&[
        "Compiler",
        "Findings",
        "Give 1",
        "Ask for phizz",
        "Runs with a right release",
        "Give 0",
    ]);
    for (compiler, targets, programs) in
        [("llc-16", PROCESSORS, 1000), ("llc-22", PROCESSORS, 1000), ("opt-16", "x86-64,sve", 3000)]
    {
        let options = format!("--compiler {compiler} --target {targets} --programs {programs}");
        let (report, mut counts) = (fuzz(&format!("scripts-{compiler}"), &options), [0; 4]);
        for finding in findings(&report) {
            let others = finding["elsewhere"].as_array().into_iter().flatten();
            let right = others.filter(|it| it["fails"] == false && it["compiler"] != compiler);
            for other in [None].into_iter().chain(right.map(|it| it["compiler"].as_str())) {
                let status = status(finding, other);
                let tallies = match other {
                    None => [status == Some(1), status == Some(125), false, false],
                    Some(_) => [false, false, true, status == Some(0)],
                };
                counts.iter_mut().zip(tallies).for_each(|(count, it)| *count += u32::from(it));
                if status != Some(other.is_none().into()) {
                    eprintln!("{} gives {status:?} with {other:?}", finding["file"]);
                }
            }
        }
        let counts = counts.map(|it| it.to_string()).join(" | ");
        println!("| `{compiler}` | {} | {counts} |", findings(&report).len());
    }
}

/// A default campaign beside one that has one setting and reduces nothing.
pub fn repeats() {
    table(&[
        "Time",
        "Instructions per CPU second",
        "Of the plain speed",
        "Findings",
        "Not reduced",
    ]);
    let common = "--compiler llc-22 --target aarch64";
    let speed = |report: &Value| number(report, "instructions_per_cpu_second");
    let plain = speed(&fuzz("plain", &format!("{common} --time 2m --no-reduce -- -O2")));
    for time in time("2m 10m").split(' ') {
        let report = fuzz(&format!("repeats-{time}"), &format!("{common} --time {time}"));
        let (all, share) = (findings(&report), 100.0 * speed(&report) / plain);
        let unreduced = all.iter().filter(|it| it["reduced"] == false).count();
        println!("| {time} | {} | {share:.0}% | {} | {unreduced} |", speed(&report), all.len());
    }
}
