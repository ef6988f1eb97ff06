//! How often each pass changes a program, and how its time grows, through the library.

use phizz_engine::{Options, Pass, Target, Trace, optimise};
use phizz_ir::{Module, text};
use strum::VariantArray;

use crate::{cases, shapes, table, timed};

const TARGET: Target = Target::AArch64;
const SIZES: [u32; 4] = [100, 1_000, 10_000, 100_000];
/// In each sample.
const INSTRUCTIONS: u32 = 400_000;

/// The share of `originals` that a pass changes, and its nanoseconds for each instruction.
fn run(pass: Pass, originals: &[Module]) -> (f64, f64) {
    let options = Options { passes: Some(vec![pass]), ..Options::new(TARGET) };
    let mut modules = originals.to_vec();
    let ((), seconds) = timed(|| {
        for module in &mut modules {
            optimise(module, &options, &mut Trace::default()).expect("the engine takes it");
        }
    });
    let changed =
        modules.iter().zip(originals).filter(|(new, old)| new.to_string() != old.to_string());
    let instructions: usize = originals.iter().map(Module::instruction_count).sum();
    (changed.count() as f64 / originals.len() as f64, 1e9 * seconds / instructions as f64)
}

fn row(pass: Pass, programs: &str, samples: &[Vec<Module>; 4]) {
    let results = samples.each_ref().map(|modules| run(pass, modules));
    let times = results.map(|(_, nanoseconds)| format!("{nanoseconds:.0}"));
    println!("| `{pass}` | {programs} | {:.0}% | {} |", 100.0 * results[0].0, times.join(" | "));
}

pub fn measure() {
    table(&["Pass", "Programs", "Changed at size 100", "ns at 100", "1,000", "10,000", "100,000"]);
    let generated = SIZES.map(|size| {
        let cases = cases(TARGET, size, (INSTRUCTIONS / size).into());
        cases.into_iter().map(|case| case.module).collect()
    });
    Pass::VARIANTS.iter().for_each(|&pass| row(pass, "generated", &generated));
    for &(pass, name, shape) in shapes::HARD {
        let module = |size| text::parse(&shape(size)).expect("the shape is valid").module;
        row(pass, name, &SIZES.map(|size| vec![module(size); (INSTRUCTIONS / size) as usize]));
    }
}
