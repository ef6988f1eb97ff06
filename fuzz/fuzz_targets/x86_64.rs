//! The engine's x86-64 code gives the reference's results.

#![no_main]

#[macro_use]
mod common;

use phizz_harness::Target;
use phizz_harness::properties::code_is_right;

fuzz_programs!(code_is_right, [Target::X86_64]);
