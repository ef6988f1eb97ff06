//! The engine's SVE code gives the reference's results.

#![no_main]

use phizz_harness::properties::{Target, code_is_right};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| code_is_right(bytes, Target::Sve));
