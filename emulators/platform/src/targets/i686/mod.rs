//! 32-bit x86 with SSE2, under the System V ABI as Linux has it.

mod machine;
mod relocations;

use crate::gaps::INTEGER_ROUNDINGS;
use crate::machine::Machine;
use crate::{Gap, LlvmRecord, Record, Selector, Setting};

pub const I686: Record = Record {
    name: "i686",
    family: "i686",
    triple: "i686-unknown-linux-gnu",
    architectures: &["i386", "i486", "i586", "i686", "i786"],
    platforms: &["linux"],
    machine: Machine::Cpu(&machine::CPU),
    object_format: &relocations::FORMAT,
    lanes: None,
    has_fixed_vectors: true,
    scalable_vectors: None,
    llvm: LlvmRecord {
        intrinsic_prefix: "llvm.x86.",
        processor: Some("pentium4"),
        misread: &["-mregparm", "-mrtd", "+sse-unaligned-mem", "sse-unaligned-mem"],
        rotation: &[
            Setting::of("-O2"),
            Setting::of("-O0"),
            Setting::of("-O3 -mcpu=nehalem"),
            Setting::of("-O1 -relocation-model=pic"),
            // Without conditional moves.
            Setting::of("-O2 -mcpu=i586 -mattr=+sse2"),
        ],
        selector_at_o0: Selector::FastISel,
        wide_integers_since: Some(16),
        gaps: &[
            Gap::of("*", "fp128").before(22),
            Gap::of("minimum maximum", "x86_fp80"),
            Gap::of("modf", "half"),
            Gap::of("canonicalize", "*").in_vectors(),
            Gap::of("i128", "*"),
            Gap::of("i64", "bfloat"),
            Gap::of(INTEGER_ROUNDINGS, "bfloat"),
        ],
        conventions: "coldcc fastcc tailcc x86_fastcallcc x86_regcallcc x86_stdcallcc x86_thiscallcc",
        extended_result_width: 8,
        ..LlvmRecord::PLAIN
    },
};
