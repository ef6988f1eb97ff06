//! Cranelift's code for x86-64 and AArch64 gives the reference's results.

#![no_main]

#[macro_use]
mod common;

use phizz_compilers::Cranelift;
use phizz_harness::Target;
use phizz_harness::properties::code_is_right;

fuzz_programs!(
    code_is_right,
    [Target::X86_64, Target::AARCH64],
    Box::leak(Cranelift::new(&[]).into()) as &Cranelift
);
