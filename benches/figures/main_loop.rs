//! The speed of whole campaigns, through the command line.

use std::process::Command;

use phizz_engine::{Options, Pass, Target, Trace};
use phizz_harness::compiler::link;
use serde_json::Value;

use crate::{SEED, cases, phizz, table, timed};

const PEER: &str = "llc-22";
const PROGRAMS: u64 = 10_000;
/// The peer compiles the first of the same programs, as one module.
const PEER_PROGRAMS: u64 = 2_000;

fn campaign(target: Target, size: u32, programs: u64) -> Value {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let options = format!(
        "fuzz --jobs 1 --seed {SEED} --target {target} --size {size} --programs {programs} --out"
    );
    let arguments: Vec<_> = options.split(' ').chain(folder.path().to_str()).collect();
    let report = phizz(&arguments);
    assert_eq!(report["findings"], Value::Array(Vec::new()));
    report
}

fn number(report: &Value, field: &str) -> f64 {
    report[field].as_f64().unwrap_or_else(|| panic!("the report has no {field}"))
}

/// The instructions that the peer compiles in a CPU second, if it is installed and takes them.
fn peer_rate(target: Target) -> Option<f64> {
    let flags: &[&str] = match target {
        Target::X86_64 => &["-mtriple=x86_64-linux-gnu"],
        Target::AArch64 => &["-mtriple=aarch64-linux-gnu"],
        Target::Sve => &["-mtriple=aarch64-linux-gnu", "-mattr=+sve2"],
        Target::Wave32 | Target::Wave64 => return None,
    };
    let mut module = link(&cases(target, 100, PEER_PROGRAMS));
    let instructions = module.instruction_count() as f64;
    let lowering = Options { passes: Some(vec![Pass::LowerOwnership]), ..Options::new(target) };
    phizz_engine::optimise(&mut module, &lowering, &mut Trace::default()).ok()?;
    let file = tempfile::NamedTempFile::new().ok()?;
    std::fs::write(&file, module.to_string()).ok()?;
    let mut command = Command::new(PEER);
    command.args(flags).args(["-O2", "-filetype=obj", "-o", "/dev/null"]).arg(file.path());
    let (status, seconds) = timed(|| command.status());
    status.ok()?.success().then_some(instructions / seconds)
}

pub fn beside_llc() {
    table(&[
        "Target",
        "Instructions per CPU second",
        "`llc-22 -O2` alone",
        "Ratio",
        "Executed",
        "Inputs dropped",
        "Peak memory",
    ]);
    for &target in Target::DEFAULT {
        let report = campaign(target, 100, PROGRAMS);
        let rate = number(&report, "instructions_per_cpu_second");
        let peer = peer_rate(target)
            .map_or("skipped | skipped".into(), |peer| format!("{peer:.0} | {:.1}", rate / peer));
        let executed =
            100.0 * number(&report, "executed_instructions") / number(&report, "instructions");
        let dropped = number(&report, "dropped_inputs");
        let dropped = 100.0 * dropped / (dropped + number(&report, "executions"));
        let megabytes = number(&report, "peak_memory_bytes") / 1e6;
        println!(
            "| `{target}` | {rate:.0} | {peer} | {executed:.1}% | {dropped:.2}% | {megabytes:.0} MB |"
        );
    }
}

pub fn by_size() {
    table(&["Instructions per CPU second at `--size`", "20", "1,000", "10,000", "100,000"]);
    for &target in Target::DEFAULT {
        let rates = [20, 1_000, 10_000, 100_000].map(|size| {
            let report = campaign(target, size, (400_000 / size).into());
            match number(&report, "skipped") > number(&report, "programs") {
                true => "refused".into(),
                false => format!("{:.0}", number(&report, "instructions_per_cpu_second")),
            }
        });
        println!("| `{target}` | {} |", rates.join(" | "));
    }
}
