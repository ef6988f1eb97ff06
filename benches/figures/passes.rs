//! How often each pass changes a program, and how its time and the whole engine's grow, through
//! the library.

#[path = "../../engine/tests/growth/shapes.rs"]
mod large;

use phizz_engine::{Error, Options, Pass, Trace, compile, optimise};
use phizz_harness::Target;
use phizz_ir::{Module, text};
use strum::VariantArray;

use crate::{cases, shapes, table, timed};

const TARGET: Target = Target::AARCH64;
const SIZES: [u32; 4] = [100, 1_000, 10_000, 100_000];
/// In each sample.
const INSTRUCTIONS: u32 = 400_000;

/// The share of `originals` that a pass changes, and its nanoseconds for each instruction.
fn run(pass: Pass, originals: &[Module]) -> (f64, f64) {
    let options = Options {
        passes: Some(vec![pass]),
        ..Options::new(phizz_compilers::engine::isa(TARGET).unwrap())
    };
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

/// The microseconds that compiling a shape takes for each of its `count` parts.
fn compile_time(shape: large::Shape, count: u32, target: Target) -> String {
    let module = text::parse(&shape(count)).expect("the shape is valid").module;
    match timed(|| {
        compile(
            module,
            &Options::new(phizz_compilers::engine::isa(target).unwrap()),
            &mut Trace::default(),
        )
    }) {
        (Ok(_), seconds) => format!("{:.1}", 1e6 * seconds / f64::from(count)),
        (Err(Error::Unsupported { .. }), seconds) => {
            format!("refused, {:.1}", 1e6 * seconds / f64::from(count))
        }
        (Err(broken), _) => panic!("{broken}"),
    }
}

pub fn growth() {
    table(&["Parts", "Target", "µs at 1,000", "10,000", "100,000"]);
    let quadratic = ("nested loops, each with a counter", large::nested_counters as _);
    for &(name, shape) in large::LARGE.iter().chain([&quadratic]) {
        for target in [TARGET, Target::WAVE32] {
            let times = [1_000, 10_000, 100_000].map(|count| compile_time(shape, count, target));
            println!("| {name} | `{target}` | {} |", times.join(" | "));
        }
    }
}
