//! The ELF loader never panics.

#![no_main]

use phizz_harness::properties::object_loads;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| object_loads(bytes));
