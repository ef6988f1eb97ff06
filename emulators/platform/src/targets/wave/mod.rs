//! The waves of AMD's gfx1030.

use crate::gaps::{APPROXIMATIONS, INTEGER_ROUNDINGS};
use crate::machine::{AddressSpace, Machine};
use crate::{Gap, LlvmRecord, Record, RequiredFeature, Setting};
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
        intrinsic_prefix: "llvm.amdgcn.",
        processor: Some("gfx1030"),
        features: &[(0, "+wavefrontsize32")],
        required: Some(RequiredFeature { pattern: "+wavefrontsize32", least: "+wavefrontsize32" }),
        // GlobalISel gets most divergent phis of uniform values wrong, which hides all else.
        rotation: &[
            Setting::of("-O2"),
            Setting::of("-O3"),
            Setting::of("-O1"),
            Setting::of("-O2 -mtriple=amdgcn-amd-amdhsa").since(16),
        ],
        conventions: "amdgpu_kernel",
        wide_integers_since: None,
        gaps: &[
            Gap::of("*", "x86_fp80 fp128"),
            Gap::of("modf arithmetic.fence", "*"),
            Gap::of("sdiv.fix*", "integer"),
            Gap::of(APPROXIMATIONS, "*"),
            Gap::of(INTEGER_ROUNDINGS, "*").before(22),
            Gap::of(INTEGER_ROUNDINGS, "bfloat"),
            Gap::of("frem minimum maximum", "bfloat"),
            Gap::of("nearbyint roundeven", "*").before(16),
            // These are not correctly rounded.
            Gap::of("frem", "*").before(22),
            Gap::of("sqrt", "float bfloat").before(18),
            Gap::of("sqrt", "double").before(17),
            Gap::of("fdiv", "half").before(20),
        ],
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
