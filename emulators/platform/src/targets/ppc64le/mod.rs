//! Little-endian 64-bit Power, under the ELFv2 ABI.

mod machine;
mod relocations;
mod work_around;

use crate::machine::Machine;
use crate::{Gap, LlvmRecord, Record, Selector, Setting};

pub const PPC64LE: Record = Record {
    name: "ppc64le",
    family: "ppc64le",
    triple: "powerpc64le-unknown-linux-gnu",
    architectures: &["powerpc64le", "ppc64le"],
    platforms: &[],
    machine: Machine::Cpu(&machine::CPU),
    object_format: &relocations::FORMAT,
    lanes: None,
    has_fixed_vectors: true,
    scalable_vectors: None,
    llvm: LlvmRecord {
        intrinsic_prefix: "llvm.ppc.",
        listed_intrinsics: Some(include_str!("intrinsics.ll")),
        intrinsic_processor: Some("pwr10"),
        telling_features: &["+altivec", "+vsx", "+power*"],
        misread: &["elfv1", "+spe"],
        rotation: &[
            Setting::of("-O2"),
            Setting::of("-O0"),
            Setting::of("-O2 -mcpu=pwr9"),
            Setting::of("-O3 -mcpu=pwr10"),
            Setting::of("-O1 -relocation-model=pic"),
        ],
        selector_at_o0: Selector::FastISel,
        gaps: &[
            Gap::of("*", "x86_fp80 bfloat"),
            Gap::of("i256", "*"),
            Gap::of("*", "half").before(22),
            Gap::of("arithmetic.fence", "half"),
            Gap::of("minimum maximum", "fp128"),
            Gap::of("roundeven", "*").in_vectors().before(22),
        ],
        extended_result_width: 64,
        clobberable: "r3 r4 r5 r14 r15 r16 r17 r27 r28 f1 f14 f31 v2 v20 v31 cr2 cr3 ctr",
        ..LlvmRecord::PLAIN
    },
};
