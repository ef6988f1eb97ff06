//! The records of the targets. Each folder has all that is particular to one family.

mod aarch64;
mod arm;
mod i686;
mod ppc64le;
mod riscv64;
mod s390x;
mod wave;
mod x86_64;

use crate::Record;

/// The first five have handles by name.
pub const RECORDS: &[&Record] = &[
    &x86_64::X86_64,
    &aarch64::AARCH64,
    &aarch64::SVE,
    &wave::WAVE32,
    &wave::WAVE64,
    &riscv64::RISCV64,
    &i686::I686,
    &arm::ARM,
    &ppc64le::PPC64LE,
    &s390x::S390X,
];
