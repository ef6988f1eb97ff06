//! AArch64 under AAPCS64, without SVE and with it.

mod machine;
mod relocations;

use crate::llvm::GLOBAL_ISEL;
use crate::machine::Machine;
use crate::{Gap, LlvmRecord, Record, RequiredFeature, ScalableVectors, Selector, Setting};

pub const AARCH64: Record = Record {
    name: "aarch64",
    family: "aarch64",
    triple: "aarch64-unknown-linux-gnu",
    architectures: &["aarch64", "arm64", "arm64e", "arm64ec"],
    platforms: &[],
    machine: Machine::Cpu(&machine::CPU),
    object_format: &relocations::FORMAT,
    lanes: None,
    has_fixed_vectors: true,
    scalable_vectors: None,
    llvm: LlvmRecord {
        intrinsic_prefix: "llvm.aarch64.",
        listed_intrinsics: Some(include_str!("intrinsics.ll")),
        intrinsic_features: &[
            ("*", "+v8.6a,+neon,+fullfp16,+fp16fml,+dotprod,+bf16,+i8mm,+aes,+sha2,+sha3,+sm4"),
            ("*.fam?? *.fam??.u *luti*", "+faminmax,+lut"),
            ("sve.*", "+sve2,+sve2-aes,+sve2-sha3,+sve2-sm4,+sve2-bitperm,+f32mm,+f64mm"),
            ("sve.*", "+sve2p1,+b16b16,+sve-b16b16"),
        ],
        telling_features: &["+neon", "+fp-armv8", "+v8*", "+v9*"],
        rotation: &[
            Setting::of("-O2"),
            GLOBAL_ISEL,
            Setting::of("-O0"),
            Setting::of("-O3 -mattr=+v8.2a,+dotprod"),
            Setting::of("-O0 -fast-isel -global-isel=0"),
            Setting::of("-O1 -relocation-model=pic"),
            GLOBAL_ISEL,
        ],
        selector_at_o0: Selector::GlobalISel,
        gaps: &[
            Gap::of("*", "x86_fp80"),
            Gap::of("i256", "*"),
            Gap::of("minimum maximum", "fp128"),
            Gap::of("i128 fp128 ldexp frexp", "bfloat"),
            Gap::of("*", "bfloat").in_scalable_vectors().before(22),
            Gap::of("minimumnum maximumnum lrint llrint reduce.*", "bfloat").in_scalable_vectors(),
        ],
        conventions: "cxx_fast_tlscc fastcc preserve_allcc preserve_mostcc preserve_nonecc \
            swiftcc swifttailcc tailcc win64cc aarch64_sve_vector_pcs aarch64_vector_pcs",
        disassembly_flags: &["--mattr=+sve2,+v8.4a,+dotprod"],
        ..LlvmRecord::PLAIN
    },
};

pub const SVE: Record = Record {
    name: "sve",
    machine: Machine::Cpu(&machine::SVE_CPU),
    has_fixed_vectors: false,
    scalable_vectors: Some(ScalableVectors {
        granule_bits: 128,
        most_bits: 2048,
        has_any_multiple: true,
        largest_group: 1,
        has_sve_intrinsics: true,
        features: &["+sve*"],
        length_marks: [&["sve-vector-bits-min="], &["sve-vector-bits-max="]],
    }),
    llvm: LlvmRecord {
        features: &[(0, "+sve2")],
        required: Some(RequiredFeature { pattern: "+sve*", least: "+sve" }),
        rotation: &[
            Setting::of("-O2"),
            Setting::of("-O2 -mattr=+sve2,+use-experimental-zeroing-pseudos"),
            Setting::of("-O1"),
        ],
        ..AARCH64.llvm
    },
    ..AARCH64
};
