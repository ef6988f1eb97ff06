//! x86-64 under the System V ABI.

pub mod machine;
mod relocations;

use crate::gaps::LIBRARY_FUNCTIONS;
use crate::llvm::GLOBAL_ISEL;
use crate::machine::Machine;
use crate::{Gap, LlvmRecord, Record, Selector, Setting};

pub const X86_64: Record = Record {
    name: "x86-64",
    family: "x86-64",
    triple: "x86_64-unknown-linux-gnu",
    architectures: &["x86_64", "x86_64h", "amd64"],
    platforms: &[],
    machine: Machine::Cpu(&machine::CPU),
    object_format: &relocations::FORMAT,
    lanes: None,
    has_fixed_vectors: true,
    scalable_vectors: None,
    llvm: LlvmRecord {
        intrinsic_prefix: "llvm.x86.",
        listed_intrinsics: Some(include_str!("intrinsics.ll")),
        scarce_features: &["+avx512*"],
        intrinsic_processor: Some("x86-64"),
        intrinsic_features: &[
            ("*", "+sse4.2,+crc32,+popcnt,+aes,+pclmul,+sha,+gfni"),
            (
                "avx* sse*.cmp.* fma* vcvt* vsm* vsha* xop.* *.256 *.512",
                "+avx2,+fma,+f16c,+vaes,+vpclmulqdq",
            ),
            ("bmi.*", "+bmi,+bmi2"),
            ("avx512* avx10.* *.512", "+avx512f,+avx512vl,+avx512bw,+avx512dq,+avx512cd"),
            ("avx512.*", "+avx512vbmi,+avx512vbmi2,+avx512vnni,+avx512ifma,+avx512bitalg"),
            ("avx512.vp2*", "+avx512vp2intersect"),
            ("avx512bf16.* vcvtne*", "+avx512vl,+avx512bf16"),
            ("avx512fp16.*", "+avx512fp16"),
            ("avx10.*", "+avx10.2,+avx10.2-512"),
            ("avx2.vpdp*", "+avxvnniint8,+avxvnniint16"),
            ("vsha* vsm*", "+sha512,+sm3,+sm4"),
            ("xop.* tbm.*", "+xop,+tbm"),
        ],
        telling_features: &["+sse*", "+avx*", "+bmi*", "+cx8", "+x87", "+popcnt", "+lzcnt"],
        rotation: &[
            Setting::of("-O2"),
            Setting::of("-O0"),
            Setting::of("-O2 -mcpu=x86-64-v2"),
            Setting::of("-O2 -mcpu=x86-64-v3").only_if(|| host_levels()[0]),
            Setting::of("-O3 -mcpu=x86-64-v4").only_if(|| host_levels()[1]),
            Setting::of("-O1 -relocation-model=pic"),
            // Before that it selects next to nothing here.
            GLOBAL_ISEL.since(19),
        ],
        selector_at_o0: Selector::FastISel,
        gaps: &[
            Gap::of("minimum maximum", "fp128 x86_fp80"),
            Gap::of("modf", "half"),
            Gap::of("canonicalize", "*").in_vectors(),
            // It calls the functions for `long double`.
            Gap::of(LIBRARY_FUNCTIONS, "fp128").before(22),
        ],
        conventions: "coldcc cxx_fast_tlscc fastcc preserve_allcc preserve_mostcc preserve_nonecc \
            swiftcc swifttailcc tailcc win64cc intel_ocl_bicc x86_64_sysvcc x86_fastcallcc \
            x86_regcallcc x86_stdcallcc x86_thiscallcc x86_vectorcallcc",
        // It extends a boolean to a byte, and leaves bytes and words as they are.
        extended_result_width: 8,
        misread: &["+sse-unaligned-mem", "sse-unaligned-mem"],
        tunings: "alderlake atom bdver2 btver2 haswell icelake-server knl sandybridge silvermont \
            skylake znver1 znver3",
        hardenings: &[
            (0, r#""probe-stack"="inline-asm""#),
            (15, r#""zero-call-used-regs"="used""#),
        ],
        clobberable: "rax rcx rdx rdi r12 r13 r14 r15 xmm0 xmm1 xmm2 xmm8",
        ..LlvmRecord::PLAIN
    },
};

/// Whether the host runs AVX2 and AVX-512, which Unicorn cannot.
fn host_levels() -> [bool; 2] {
    #[cfg(target_arch = "x86_64")]
    return [is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512bw")];
    #[cfg(not(target_arch = "x86_64"))]
    [false; 2]
}
