//! With few registers, every allocation passes the checker.

#![no_main]

use phizz_harness::properties::allocation_is_right;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| allocation_is_right(bytes));
