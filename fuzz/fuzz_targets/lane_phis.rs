//! The engine's lane masks are proved right, for any graph and any program.

#![no_main]

use phizz_compilers::engine::properties::lanes_are_proved;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lanes_are_proved(bytes));
