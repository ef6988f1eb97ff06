//! The share of default programs whose lane masks are proved, and what that costs.

use phizz_compilers::{ENGINE, engine::lowering::prove_lanes};
use phizz_harness::Target;
use phizz_harness::prove::Verdict;

use crate::{cases, table, timed};

const PROGRAMS: u64 = 10_000;
const VERDICTS: [&str; 4] = ["proved", "refuted", "unknown", "not compiled"];

pub fn measure() {
    table(&[&["Target"], &VERDICTS[..], &["Microseconds to lower and prove"]].concat());
    for target in [Target::WAVE32, Target::WAVE64] {
        let cases = cases(target, 100, PROGRAMS);
        let prove = |case: &phizz_harness::case::Case| {
            prove_lanes(case, &ENGINE.configure(&case.headers, target).ok()?)
        };
        let (verdicts, seconds) = timed(|| cases.iter().map(prove).collect::<Vec<_>>());
        let names =
            verdicts.iter().map(|verdict| verdict.as_ref().map_or("not compiled", Verdict::name));
        let counts =
            VERDICTS.map(|wanted| names.clone().filter(|&name| name == wanted).count().to_string());
        println!("| {target} | {} | {:.0} |", counts.join(" | "), 1e6 * seconds / PROGRAMS as f64);
        for (index, verdict) in verdicts.iter().enumerate() {
            match verdict {
                Some(Verdict::Unknown(reason)) => eprintln!("program {index}: {reason}"),
                Some(Verdict::Refuted(failure)) => eprintln!("program {index}: {}", failure.detail),
                _ => {}
            }
        }
    }
}
