//! Compiles functions that are large enough to take the paths that the engine keeps for them, with
//! the validator and the allocation checker on. Their times are the benchmark's matter.

mod shapes;

use phizz_engine::{Compiled, Error, Isa, Options, Trace, compile};
use phizz_ir::text::parse;

fn compiled(text: &str, target: Isa, trace: &mut Trace) -> Result<Compiled, Error> {
    compile(parse(text).expect("the shape is valid").module, &Options::new(target), trace)
}

#[test]
fn every_shape_passes_the_checkers_on_every_target() {
    for &(name, shape) in shapes::LARGE.iter().chain([&("counters", shapes::nested_counters as _)])
    {
        for &target in <Isa as strum::VariantArray>::VARIANTS {
            // A wave has less room for spills and scopes.
            let count = if target.lanes().is_some() { 100 } else { 600 };
            match compiled(&shape(count), target, &mut Trace::default()) {
                Err(Error::Unsupported { .. })
                    if target.lanes().is_some() && name.contains("irreducible") => {}
                result => assert_eq!(result.err(), None, "{name} on {target}"),
            }
        }
    }
}

#[test]
fn slots_are_reused_however_many_there_are() {
    let mut trace = Trace { allocations: Some(Vec::new()), ..Trace::default() };
    compiled(&shapes::live(2000), Isa::AArch64, &mut trace).expect("the engine takes it");
    let slots = trace.allocations.expect("they were asked for")[0].after.slots.len();
    assert!((1900..=2000).contains(&slots), "{slots} slots");
}

#[test]
fn live_ranges_beyond_the_limit_are_refused() {
    let result = compiled(&shapes::nested_counters(5000), Isa::X86_64, &mut Trace::default());
    let construct = "over 20000000 live values, summed over its blocks".into();
    assert_eq!(result.err(), Some(Error::Unsupported { function: "f".into(), construct }));
}
