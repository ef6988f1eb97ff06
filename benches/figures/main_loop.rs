//! The speed of whole campaigns, through the command line.

use phizz_compilers::Llvm;
use phizz_engine::{Options, Pass, Trace};
use phizz_harness::Target;
use phizz_harness::compiler::Compiler;
use serde_json::Value;

use crate::{SIZES, cases, number, table};

const PROGRAMS: u64 = 10_000;
/// The peer compiles the first of the same programs, as one module.
const PEER_PROGRAMS: u64 = 1_000;

fn campaign(target: Target, size: u32, programs: u64) -> Value {
    let report = crate::campaign(&format!("--target {target} --size {size} --programs {programs}"));
    assert_eq!(report["findings"], Value::Array(Vec::new()));
    report
}

/// The instructions that the peer compiles in a CPU second, if it is installed and takes them.
fn peer_rate(target: Target) -> Option<f64> {
    let peer = Llvm::new("llc-22", &["-O2".into()], Default::default()).ok()?;
    let mut cases = cases(target, 100, PEER_PROGRAMS);
    let instructions: usize = cases.iter().map(|case| case.module.instruction_count()).sum();
    let lowering = Options {
        passes: Some(vec![Pass::LowerOwnership]),
        ..Options::new(phizz_compilers::engine::isa(target).unwrap())
    };
    for case in &mut cases {
        // Nothing is run, and LLVM lacks some of the lengths.
        case.headers.vector_length = None;
        phizz_engine::optimise(&mut case.module, &lowering, &mut Trace::default()).ok()?;
    }
    let (object, seconds) = crate::timed(|| peer.compile(&cases, target, &mut Default::default()));
    object.ok().map(|_| instructions as f64 / seconds)
}

pub fn jobs() {
    let rate = |jobs| {
        let report = crate::campaign(&format!("--jobs {jobs} --programs 4000"));
        number(&report, "instructions") / number(&report, "seconds")
    };
    println!("Two jobs give {:.2} times the throughput of one.", rate(2) / rate(1));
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
    for target in phizz_compilers::engine::targets() {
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
    table(&["Instructions per CPU second at `--size`", "20", "100", "1,000", "100,000"]);
    for target in phizz_compilers::engine::targets() {
        let rates = SIZES.map(|size| {
            let report = campaign(target, size, (400_000 / size).into());
            match number(&report, "skipped") > number(&report, "programs") {
                true => "refused".into(),
                false => format!("{:.0}", number(&report, "instructions_per_cpu_second")),
            }
        });
        println!("| `{target}` | {} |", rates.join(" | "));
    }
}
