//! Z3 never refutes what extension promotion makes of a program.

#![no_main]

use phizz_harness::properties::promotion_refines;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| promotion_refines(bytes));
