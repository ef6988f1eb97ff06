//! 32-bit Arm with NEON, in A32 and in Thumb-2, under the AAPCS.

mod machine;
mod relocations;

use crate::gaps::{INTEGER_ROUNDINGS, WITHOUT_VECTOR_UNIT};
use crate::machine::Machine;
use crate::{Gap, LlvmRecord, Record, Selector, Setting};

pub const ARM: Record = Record {
    name: "arm",
    family: "arm",
    triple: "armv7-unknown-linux-gnueabihf",
    architectures: &["arm", "armv*", "thumb", "thumbv*"],
    platforms: &["eabi*", "gnueabi*", "musleabi*"],
    machine: Machine::Cpu(&machine::CPU),
    object_format: &relocations::FORMAT,
    lanes: None,
    has_fixed_vectors: true,
    scalable_vectors: None,
    llvm: LlvmRecord {
        intrinsic_prefix: "llvm.arm.",
        intrinsic_features: &[(
            "*",
            "+armv8.6-a,+neon,+dsp,+crc,+aes,+sha2,+fullfp16,+dotprod,+bf16,+i8mm",
        )],
        misread: &[
            "aapcs16",
            "apcs*",
            "thumbv8.1m*",
            "armv8.1m*",
            "+armv8.1-m*",
            "+v8.1m*",
            "+mve*",
            "cortex-m52",
            "cortex-m55",
            "cortex-m85",
        ],
        rotation: &[
            Setting::of("-O2"),
            Setting::of("-O2 -mtriple=thumbv7-unknown-linux-gnueabihf"),
            Setting::of("-O0"),
            Setting::of("-O3 -mcpu=cortex-a15"),
            Setting::of("-O0 -mtriple=thumbv7-unknown-linux-gnueabihf"),
            Setting::of("-O1 -relocation-model=pic"),
            Setting::of("-O3 -mtriple=thumbv8-unknown-linux-gnueabihf"),
        ],
        selector_at_o0: Selector::FastISel,
        wide_integers_since: Some(16),
        gaps: &[
            WITHOUT_VECTOR_UNIT,
            Gap::of("*", "x86_fp80 fp128"),
            Gap::of("i128 i256", "*"),
            Gap::of("*", "half").before(19),
            Gap::of("*", "bfloat").before(22),
            Gap::of("arithmetic.fence", "half bfloat"),
            Gap::of(INTEGER_ROUNDINGS, "bfloat"),
            Gap::of("minimum maximum", "double"),
            // No guard keeps these from the subnormals that NEON flushes.
            Gap::of("*", "bfloat").in_vectors(),
            Gap::of("ldexp reduce.fmul", "float").in_vectors(),
        ],
        conventions: "fastcc arm_aapcscc arm_aapcs_vfpcc",
        disassembly_flags: &["--mattr=+v8,+neon,+hwdiv,+hwdiv-arm"],
        clobberable: "r0 r1 r4 r5 r8 d0 d8 d9 d15",
        ..LlvmRecord::PLAIN
    },
};
