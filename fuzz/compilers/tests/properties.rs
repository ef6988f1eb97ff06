//! The properties of the `cargo fuzz` targets, on a fixed sample of bytes.

use phizz_compilers::ENGINE;
use phizz_compilers::engine::properties::allocation_is_right;
use phizz_harness::Target;
use phizz_harness::compiler::Compiler;
use phizz_harness::properties::{
    Subject, code_is_right, object_loads, sve_runs, text_reads_back, wave_runs,
};
use phizz_programs::generate::{Settings, from_seed};
use phizz_programs::mutate::{cross, mutate};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn x86_64(bytes in vec(any::<u8>(), 0..2000)) {
        code_is_right(&bytes, &Subject::new(&ENGINE, &[Target::X86_64]));
    }

    #[test]
    fn aarch64(bytes in vec(any::<u8>(), 0..2000)) {
        code_is_right(&bytes, &Subject::new(&ENGINE, &[Target::AARCH64]));
    }

    #[test]
    fn regalloc(bytes in vec(any::<u8>(), 0..2000)) {
        allocation_is_right(&bytes, &Subject::new(&ENGINE, &phizz_compilers::engine::targets()));
    }

    #[test]
    #[cfg(feature = "verify")]
    fn lane_phis(bytes in vec(any::<u8>(), 0..200)) {
        phizz_compilers::engine::properties::lanes_are_proved(&bytes);
    }

    /// Without optimisation, since that has the bugs of `corpus/cranelift`.
    #[test]
    #[cfg(feature = "cranelift")]
    fn cranelift(bytes in vec(any::<u8>(), 0..2000)) {
        use phizz_compilers::Cranelift;
        static PLAIN: std::sync::LazyLock<Cranelift> =
            std::sync::LazyLock::new(|| Cranelift::new(&["opt_level=none".into()]));
        code_is_right(&bytes, &Subject::new(&*PLAIN, &[Target::X86_64]));
    }

    #[test]
    fn decoders(bytes in vec(any::<u8>(), 0..100)) {
        sve_runs(&bytes);
        wave_runs(&bytes);
    }

    #[test]
    fn loader(seed: u64, damage in vec((any::<Index>(), any::<u8>()), 0..8)) {
        let case = from_seed(seed, 0, &Settings { size: 20, ..Settings::default() });
        let target = phizz_compilers::engine::targets()[seed as usize % 2];
        let mut object = ENGINE.compile(&[case], target, &mut Default::default()).unwrap();
        damage.into_iter().for_each(|(index, byte)| *index.get_mut(&mut object) = byte);
        object_loads(&object);
    }

    #[test]
    fn parser(seed: u64, damage in vec((any::<Index>(), any::<u8>()), 0..3)) {
        let settings = Settings { size: 20, ..Settings::default() };
        let mut text = from_seed(seed, 0, &settings).to_program().to_string().into_bytes();
        damage.into_iter().for_each(|(index, byte)| *index.get_mut(&mut text) = byte);
        text_reads_back(&text);
    }
}

/// Each descendant is a new program that fits, is defined on its inputs, and is compiled rightly.
#[test]
fn mutation_and_crossover_give_defined_programs() {
    const ROOM: usize = 8192;
    for targets in phizz_compilers::engine::targets().chunks(1) {
        let subject = Subject::new(&ENGINE, targets);
        let mut corpus = vec![b"not a program".to_vec()];
        for seed in 0..100 {
            let (last, other) = (&corpus[corpus.len() - 1], &corpus[corpus.len() / 2]);
            let child = match seed % 4 {
                3 => cross(last, other, ROOM, seed, &subject.choices),
                _ => mutate(last, ROOM, seed, &subject.choices),
            };
            let program = phizz_ir::text::parse_bytes(&child).unwrap();
            let mut reference = phizz_ir::reference::Interpreter::new(&program.module)
                .with_vector_length(program.headers.vector_length);
            assert!(child.len() <= ROOM && !program.runs.is_empty());
            assert!(program.runs.iter().all(|run| reference.run(run.function, &run.input).is_ok()));
            code_is_right(&child, &subject);
            corpus.push(child);
        }
        assert!(std::collections::BTreeSet::from_iter(&corpus).len() > 80);
    }
}
