//! 64-bit RISC-V, with the vector and bit-manipulation extensions.

mod machine;
mod relocations;
mod work_around;

use crate::gaps::WITHOUT_VECTOR_UNIT;
use crate::machine::Machine;
use crate::{Gap, LlvmRecord, Record, ScalableVectors, Setting};

pub const RISCV64: Record = Record {
    name: "riscv64",
    family: "riscv64",
    triple: "riscv64-unknown-linux-gnu",
    architectures: &["riscv64"],
    platforms: &[],
    machine: Machine::Cpu(&machine::CPU),
    object_format: &relocations::FORMAT,
    lanes: None,
    has_fixed_vectors: true,
    scalable_vectors: Some(ScalableVectors {
        granule_bits: 64,
        most_bits: 1024,
        has_any_multiple: false,
        largest_group: 8,
        has_sve_intrinsics: false,
        features: &["+v", "+zve64*"],
        length_marks: [&["+zvl", "_zvl", "v-vector-bits-min="], &["v-vector-bits-max="]],
    }),
    llvm: LlvmRecord {
        intrinsic_prefix: "llvm.riscv.",
        listed_intrinsics: Some(include_str!("intrinsics.ll")),
        intrinsic_features: &[(
            "*",
            "+m,+a,+f,+d,+zbb,+zbc,+zbkb,+zbkx,+zknd,+zkne,+zknh,+zksed,+zksh",
        )],
        features: &[(0, "+m,+a,+f,+d,+c"), (14, "+v,+zba,+zbb,+zbc,+zbs")],
        telling_features: &["+m", "+v", "+zb*", "+zv*"],
        misread: &[
            "lp64e",
            "+e",
            "+zce",
            "+zcmp",
            "+zcmt",
            "+zdinx",
            "+zfinx",
            "+zhinx*",
            "+xqc*",
            "+experimental-xqc*",
            "+xwchc",
        ],
        rotation: &[
            Setting::of("-O2"),
            Setting::of("-O0"),
            Setting::of("-O2 -mattr=+m,+a,+f,+d,+c"),
            Setting::of("-O3 -mattr=+m,+d,+v").since(14),
            Setting::of("-O1 -relocation-model=pic"),
            // Without M, it calls the runtime to multiply and divide.
            Setting::of("-O2 -mattr=+zba,+zbb,+zbs").since(14),
            Setting::of("-O2 -mattr=+m,+c,+zba,+zbb,+zbs -global-isel -global-isel-abort=0")
                .since(19),
        ],
        gaps: &[
            WITHOUT_VECTOR_UNIT,
            Gap::of("*", "x86_fp80"),
            Gap::of("i256", "*"),
            Gap::of("arithmetic.fence", "*"),
            Gap::of("ldexp", "half bfloat").in_vectors(),
            Gap::of("fptosi.sat fptoui.sat", "half bfloat").in_vectors().before(22),
            // These need further extensions.
            Gap::of("*", "half bfloat").in_scalable_vectors(),
            Gap::of("rint nearbyint", "*").in_scalable_vectors().before(19),
            Gap::of("round roundeven", "*").in_scalable_vectors().before(16),
        ],
        conventions: "fastcc riscv_vector_cc",
        extended_result_width: 64,
        disassembly_flags: &["--mattr=+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbc,+zbs"],
        tunings: "rocket-rv64 sifive-u74",
        clobberable: "x1 x5 x10 x11 x12 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 f8 f9 f10 f18",
        ..LlvmRecord::PLAIN
    },
};
