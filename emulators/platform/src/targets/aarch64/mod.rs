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
        tunings: "a64fx ampere1 apple-a7 apple-m1 cortex-a53 cortex-a55 cortex-a57 cortex-a510 \
            cortex-x2 exynos-m3 exynos-m5 falkor kryo neoverse-n1 neoverse-n2 neoverse-v1 \
            thunderx2t99 tsv110",
        hardenings: &[
            (0, r#""branch-target-enforcement"="true""#),
            (0, r#""sign-return-address"="all""#),
            (0, "speculative_load_hardening"),
            (15, r#""zero-call-used-regs"="used""#),
            (18, r#""probe-stack"="inline-asm""#),
        ],
        clobberable: "x0 x1 x2 x8 x9 x10 x20 x21 x22 x23 x24 x25 x26 x27 x28 lr \
            d0 d1 d2 d8 d9 d10 d11 d12 d13 d14 d15",
        // A function may then change a register that its caller counts on.
        misread: &["+reserve-x19", "+reserve-x2*"],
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
        hardenings: &[],
        ..AARCH64.llvm
    },
    ..AARCH64
};
