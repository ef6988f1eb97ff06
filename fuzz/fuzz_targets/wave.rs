//! The engine's GPU code gives each lane the reference's result, in waves of either size.

#![no_main]

use phizz_harness::properties::{Target, code_is_right};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (size, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    code_is_right(bytes, if size & 1 == 0 { Target::Wave32 } else { Target::Wave64 });
});
