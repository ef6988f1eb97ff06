//! The parser never panics, and what it takes prints and reads back.

#![no_main]

use phizz_harness::properties::text_reads_back;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| text_reads_back(bytes));
