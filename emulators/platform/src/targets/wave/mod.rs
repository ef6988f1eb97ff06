//! The waves of AMD's gfx1030.

use crate::machine::{AddressSpace, Machine};
use crate::{LlvmRecord, Record, RequiredFeature, Setting};
mod relocations;

pub const WAVE32: Record = Record {
    name: "wave32",
    family: "wave",
    triple: "amdgcn--",
    architectures: &["amdgcn"],
    platforms: &[],
    machine: Machine::Gpu(AddressSpace::LITTLE_64),
    object_format: &relocations::FORMAT,
    lanes: Some(32),
    has_fixed_vectors: false,
    scalable_vectors: None,
    llvm: LlvmRecord {
        processor: Some("gfx1030"),
        features: &[(0, "+wavefrontsize32")],
        required: Some(RequiredFeature { pattern: "+wavefrontsize32", least: "+wavefrontsize32" }),
        // GlobalISel gets most divergent phis of uniform values wrong, which hides all else.
        rotation: &[Setting::of("-O2"), Setting::of("-O3"), Setting::of("-O1")],
        wide_integers_since: None,
        disassembly_flags: &["--mcpu=gfx1030"],
        ..LlvmRecord::PLAIN
    },
};

pub const WAVE64: Record = Record {
    name: "wave64",
    lanes: Some(64),
    llvm: LlvmRecord {
        features: &[(0, "+wavefrontsize64")],
        required: Some(RequiredFeature { pattern: "+wavefrontsize64", least: "+wavefrontsize64" }),
        disassembly_flags: &["--mattr=+wavefrontsize64"],
        ..WAVE32.llvm
    },
    ..WAVE32
};
