//! The SVE interpreter decodes and runs any bytes without a panic.

#![no_main]

use phizz_harness::properties::sve_runs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sve_runs(bytes));
