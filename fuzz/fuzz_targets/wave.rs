//! The engine's GPU code gives each lane the reference's result, in waves of either size.

#![no_main]

#[macro_use]
mod common;

use phizz_harness::Target;
use phizz_harness::properties::code_is_right;

fuzz_programs!(code_is_right, [Target::WAVE32, Target::WAVE64]);
