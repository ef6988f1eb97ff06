//! How often each pass changes a program, and how its time grows, through the library.

use phizz_engine::{Options, Pass, Target, Trace, optimise};
use phizz_harness::case::Case;
use strum::VariantArray;

use crate::{cases, table, timed};

const TARGET: Target = Target::AArch64;
const INSTRUCTIONS: u32 = 400_000;

/// The share of `cases` that a pass changes, and its nanoseconds for each instruction.
fn run(pass: Pass, cases: &[Case]) -> (f64, f64) {
    let options = Options { passes: Some(vec![pass]), ..Options::new(TARGET) };
    let mut modules: Vec<_> = cases.iter().map(|case| case.module.clone()).collect();
    let ((), seconds) = timed(|| {
        for module in &mut modules {
            optimise(module, &options, &mut Trace::default())
                .expect("the engine takes the program");
        }
    });
    let changed = modules
        .iter()
        .zip(cases)
        .filter(|(module, case)| module.to_string() != case.module.to_string());
    let instructions: usize = cases.iter().map(|case| case.module.instruction_count()).sum();
    (changed.count() as f64 / cases.len() as f64, 1e9 * seconds / instructions as f64)
}

pub fn measure() {
    let samples =
        [100, 1_000, 10_000, 100_000].map(|size| cases(TARGET, size, (INSTRUCTIONS / size).into()));
    table(&[
        "Pass",
        "Default programs changed",
        "ns an instruction at size 100",
        "1,000",
        "10,000",
        "100,000",
    ]);
    for &pass in Pass::VARIANTS {
        let results = samples.each_ref().map(|cases| run(pass, cases));
        let times = results.map(|(_, nanoseconds)| format!("{nanoseconds:.0}"));
        println!("| `{pass}` | {:.0}% | {} |", 100.0 * results[0].0, times.join(" | "));
    }
}
