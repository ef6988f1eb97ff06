//! z/Architecture with the vector facility. It is big-endian.

mod machine;
mod relocations;

use crate::gaps::{INTEGER_ROUNDINGS, WITHOUT_VECTOR_UNIT};
use crate::machine::Machine;
use crate::{Gap, LlvmRecord, Record, Setting};

pub const S390X: Record = Record {
    name: "s390x",
    family: "s390x",
    triple: "s390x-unknown-linux-gnu",
    architectures: &["s390x", "systemz"],
    platforms: &[],
    machine: Machine::Cpu(&machine::CPU),
    object_format: &relocations::FORMAT,
    lanes: None,
    has_fixed_vectors: true,
    scalable_vectors: None,
    llvm: LlvmRecord {
        intrinsic_prefix: "llvm.s390.",
        listed_intrinsics: Some(include_str!("intrinsics.ll")),
        intrinsic_processor: Some("z15"),
        processor: Some("z13"),
        rotation: &[
            Setting::of("-O2"),
            Setting::of("-O0"),
            Setting::of("-O2 -mcpu=z10"),
            Setting::of("-O3 -mcpu=z15"),
            Setting::of("-O1 -relocation-model=pic"),
            Setting::of("-O2 -mcpu=z14"),
        ],
        gaps: &[
            WITHOUT_VECTOR_UNIT,
            Gap::of("*", "x86_fp80 bfloat"),
            Gap::of("i256", "*"),
            Gap::of("*", "half").before(22),
            Gap::of(INTEGER_ROUNDINGS, "half"),
            Gap::of("ldexp", "half").in_vectors(),
        ],
        extended_result_width: 64,
        disassembly_flags: &["--mcpu=z15"],
        clobberable: "r2 r3 r6 r7 r8 r9 f0 f8 f9 f15",
        ..LlvmRecord::PLAIN
    },
};
