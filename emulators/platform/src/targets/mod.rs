//! The records of the targets.

use crate::{Architecture, Record};

/// The first five have handles by name.
pub const RECORDS: &[&Record] = &[&X86_64, &AARCH64, &SVE, &WAVE32, &WAVE64];

const X86_64: Record = Record {
    name: "x86-64",
    family: "x86-64",
    triple: "x86_64-unknown-linux-gnu",
    architecture: Architecture::X86_64,
    lanes: None,
    has_fixed_vectors: true,
    has_scalable_vectors: false,
};

const AARCH64: Record = Record {
    name: "aarch64",
    family: "aarch64",
    triple: "aarch64-unknown-linux-gnu",
    architecture: Architecture::AArch64,
    lanes: None,
    has_fixed_vectors: true,
    has_scalable_vectors: false,
};

const SVE: Record =
    Record { name: "sve", has_fixed_vectors: false, has_scalable_vectors: true, ..AARCH64 };

const WAVE32: Record = Record {
    name: "wave32",
    family: "wave",
    triple: "amdgcn--",
    architecture: Architecture::Gfx1030,
    lanes: Some(32),
    has_fixed_vectors: false,
    has_scalable_vectors: false,
};

const WAVE64: Record = Record { name: "wave64", lanes: Some(64), ..WAVE32 };
