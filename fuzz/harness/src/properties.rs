//! What the `cargo fuzz` targets hold true of any bytes.
//!
//! Each property panics when it fails, after it has printed the program and saved it for replay.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

pub use phizz_engine::Target;
use phizz_engine::Trace;
use phizz_ir::{text, validate};

use crate::blame::{Blame, Groups, Sighting};
use crate::case::Case;
use crate::compiler::{Engine, PlantedEngine};
use crate::finding::DEFAULT_FOLDER;
use crate::mutate::decode;
use crate::setup::Setup;
use crate::tester::Tester;
use crate::verdict::{Failure, Problem};
use crate::wrap::callable;

/// The engine, with the faults that `PHIZZ_PLANT` names, separated by commas.
static ENGINE: LazyLock<PlantedEngine> = LazyLock::new(|| {
    let names = std::env::var("PHIZZ_PLANT").unwrap_or_default();
    let fault = |name: &str| {
        name.parse()
            .unwrap_or_else(|_| panic!("PHIZZ_PLANT: `{name}` is not one of `phizz faults`"))
    };
    PlantedEngine { planted: names.split_terminator(',').map(fault).collect(), is_unchecked: false }
});

thread_local! {
    static TESTERS: RefCell<HashMap<Target, Tester<'static>>> = RefCell::default();
}

/// The engine's code for the program that `bytes` stand for gives the reference's results.
pub fn code_is_right(bytes: &[u8], targets: &[Target]) {
    let (case, target) = decode(bytes, targets);
    let case = callable(&case);
    let verdict = TESTERS.with_borrow_mut(|testers| {
        let start = || Tester::new(&*ENGINE, target).unwrap_or_else(|error| panic!("{error}"));
        testers.entry(target).or_insert_with(start).test(&case)
    });
    if let Some(failure) = verdict.failure() {
        fail(failure, &case, target);
    }
}

/// The engine makes an allocation that its checker accepts. Nothing is run.
pub fn allocation_is_right(bytes: &[u8], targets: &[Target]) {
    let (case, target) = decode(bytes, targets);
    let Ok(options) = ENGINE.options(&case.headers, target) else { return };
    let compile = |trace: &mut Trace| phizz_engine::compile(case.module.clone(), &options, trace);
    if let Err(Problem::Failure(failure)) = Engine::guard(&mut Trace::default(), compile) {
        fail(&failure, &case, target);
    }
}

/// Promotion is not refuted on the program that `bytes` stand for.
#[cfg(feature = "verify")]
pub fn promotion_refines(bytes: &[u8]) {
    let (case, target) = decode(bytes, &[Target::X86_64, Target::AArch64]);
    if let Err(failure) = crate::prove::prove_promotion(&case, target) {
        fail(&failure, &case, target);
    }
}

/// The lane masks are proved for the bare graph that `bytes` stand for, or else are not refuted for
/// their program. A graph is printed, and its bytes are the reproducer.
#[cfg(feature = "verify")]
pub fn lanes_are_proved(bytes: &[u8]) {
    use phizz_engine::{Options, Switch, lanes::lower};
    use phizz_verify::lanes::{Sketch, listing, prove};
    use phizz_verify::{Effort, Verdict};

    let (&choice, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    let target = [Target::Wave32, Target::Wave64][usize::from(choice & 1)];
    if choice & 6 == 6 {
        let (case, _) = decode(bytes, &[target]);
        let verdict = crate::prove::prove_case_lanes(&case, target, Default::default());
        if let Some(Verdict::Refuted(failure)) = verdict {
            fail(&failure, &case, target);
        }
        return;
    }
    let disabled = Vec::from_iter((choice & 8 != 0).then_some(Switch::UndefLanePhis));
    let (logical, options) =
        (Sketch::logical_from(bytes), Options { disabled, ..Options::new(target) });
    if let Ok(linear) = lower(&logical, &options, &mut Trace::default()) {
        let verdict =
            prove(&logical, &linear, Effort::DEFAULT).map(|divergence| divergence.to_string());
        assert!(verdict.is_proved(), "{verdict:?}\n{}", listing(&logical, &linear));
    }
}

/// The parser never panics, and what it takes is valid, prints, and reads back as the same text.
/// The bytes themselves are the reproducer, which libFuzzer saves.
pub fn text_reads_back(bytes: &[u8]) {
    let Ok(program) = text::parse_bytes(bytes) else { return };
    let printed = program.to_string();
    if let Err(invalid) = validate(&program.module) {
        panic!("the parser took an invalid module: {invalid}\n{printed}");
    }
    match text::parse(&printed) {
        Ok(again) => {
            assert!(again.to_string() == printed, "this text:\n{printed}\nreads back as:\n{again}")
        }
        Err(error) => panic!("printed text does not read back: {error}\n{printed}"),
    }
}

/// Reduces the case, and saves it as a campaign would.
fn fail(failure: &Failure, case: &Case, target: Target) -> ! {
    eprintln!("{}", case.to_program());
    let save = || {
        let (setup, mut tester) = (Setup::new(&*ENGINE), Tester::new(&*ENGINE, target)?);
        let blame = Blame::new(case, failure, &mut tester);
        let mut groups = Groups::new(&setup, Path::new(DEFAULT_FOLDER), true);
        groups.add(
            Sighting { target, case: case.clone(), failure: failure.clone(), blame },
            &mut tester,
            false,
        )?;
        groups.finish()
    };
    match save() {
        Ok(findings) => panic!("{}", findings[0]),
        Err(error) => panic!("{}\nit could not be saved: {error}", failure.detail),
    }
}
