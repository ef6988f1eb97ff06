//! What the `cargo fuzz` targets hold true of the engine alone.

use std::sync::LazyLock;

use phizz_engine::Trace;
use phizz_harness::properties::Subject;
use phizz_harness::verdict::Problem;

use super::Engine;

/// The engine, with the faults that `PHIZZ_PLANT` names, separated by commas.
pub static PLANTED: LazyLock<Engine> = LazyLock::new(|| {
    let names = std::env::var("PHIZZ_PLANT").unwrap_or_default();
    let fault = |name: &str| {
        name.parse()
            .unwrap_or_else(|_| panic!("PHIZZ_PLANT: `{name}` is not one of `phizz faults`"))
    };
    Engine { planted: names.split_terminator(',').map(fault).collect(), ..Engine::default() }
});

/// The engine makes an allocation that its checker accepts. Nothing is run.
pub fn allocation_is_right(bytes: &[u8], subject: &Subject) {
    let (case, target) = subject.decode(bytes);
    let Ok(options) = PLANTED.configure(&case.headers, target) else { return };
    let compile = |trace: &mut Trace| phizz_engine::compile(case.module.clone(), &options, trace);
    if let Err(Problem::Failure(failure)) = Engine::guard(&mut Trace::default(), compile) {
        subject.fail(failure, case, target);
    }
}

/// No pass is refuted on the program that `bytes` stand for.
#[cfg(feature = "verify")]
pub fn passes_refine(bytes: &[u8], subject: &Subject) {
    let (case, target) = subject.decode(bytes);
    let verdicts = subject.compiler.prover().map(|prover| prover.prove_case(&case, target));
    if let Some(failure) = verdicts.into_iter().flatten().find_map(|it| it.1.refutation()) {
        subject.fail(failure, case, target);
    }
}

/// The lane masks are proved for the bare graph that `bytes` stand for, or else are not refuted for
/// their program. A graph is printed, and its bytes are the reproducer.
#[cfg(feature = "verify")]
pub fn lanes_are_proved(bytes: &[u8]) {
    use phizz_engine::{Isa, Options, Switch, lanes::lower};
    use phizz_harness::Target;
    use phizz_verify::Effort;
    use phizz_verify_engine::lanes::{Sketch, listing, prove};

    let (&choice, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    let (target, isa) =
        [(Target::WAVE32, Isa::Wave32), (Target::WAVE64, Isa::Wave64)][usize::from(choice & 1)];
    if choice & 6 == 6 {
        return passes_refine(bytes, &Subject::new(&*PLANTED, &[target]));
    }
    let disabled = Vec::from_iter((choice & 8 != 0).then_some(Switch::UndefLanePhis));
    let (logical, options) =
        (Sketch::logical_from(bytes), Options { disabled, ..Options::new(isa) });
    if let Ok(linear) = lower(&logical, &options, &mut Trace::default()) {
        let verdict =
            prove(&logical, &linear, Effort::DEFAULT).map(|divergence| divergence.to_string());
        assert!(verdict.is_proved(), "{verdict:?}\n{}", listing(&logical, &linear));
    }
}
