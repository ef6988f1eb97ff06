//! Cranelift's code for x86-64 and AArch64 gives the reference's results.

#![no_main]

#[macro_use]
mod common;

use phizz_harness::properties::{CRANELIFT, Target, cranelift_is_right};

fuzz_programs!(cranelift_is_right, &[Target::X86_64, Target::AArch64], &*CRANELIFT);
