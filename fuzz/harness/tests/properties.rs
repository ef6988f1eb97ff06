//! The properties of the `cargo fuzz` targets, on a fixed sample of bytes.

use phizz_harness::generate::{Settings, from_seed};
use phizz_harness::properties::{Target, allocation_is_right, code_is_right, text_reads_back};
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
        code_is_right(&bytes, Target::X86_64);
    }

    #[test]
    fn aarch64(bytes in vec(any::<u8>(), 0..2000)) {
        code_is_right(&bytes, Target::AArch64);
    }

    #[test]
    fn regalloc(bytes in vec(any::<u8>(), 0..2000)) {
        allocation_is_right(&bytes);
    }

    #[test]
    #[cfg(feature = "verify")]
    fn lane_phis(bytes in vec(any::<u8>(), 0..200)) {
        phizz_harness::properties::lanes_are_proved(&bytes);
    }

    #[test]
    fn parser(seed: u64, damage in vec((any::<Index>(), any::<u8>()), 0..3)) {
        let settings = Settings { size: 20, ..Settings::default() };
        let mut text = from_seed(seed, 0, &settings).to_program().to_string().into_bytes();
        damage.into_iter().for_each(|(index, byte)| *index.get_mut(&mut text) = byte);
        text_reads_back(&text);
    }
}
