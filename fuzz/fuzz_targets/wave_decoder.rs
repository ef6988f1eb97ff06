//! The wave interpreter decodes and runs any bytes without a panic.

#![no_main]

use phizz_harness::properties::wave_runs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wave_runs(bytes));
