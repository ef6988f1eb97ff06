//! What LLVM's attributes do not say of the targets' intrinsics: which of the pure ones a machine
//! cannot answer for, and where LLVM promises less than the instruction gives.
//!
//! A list has patterns for names without `llvm.` and without mangled types.

use std::sync::LazyLock;

use wildmatch::WildMatch;

use super::Unanswered;

const PROCESSORS: [&str; 6] = ["aarch64.", "arm.", "ppc.", "riscv.", "s390.", "x86."];

const EXCLUSIONS: [(Unanswered, &str); 4] = [
    (
        Unanswered::Estimate,
        "x86.*.rcp* x86.*.rsqrt* x86.*.exp2* aarch64.*.?recpe* aarch64.*.?rsqrte* arm.neon.vrecpe \
         arm.neon.vrsqrte ppc.fre ppc.fres ppc.frsqrte* ppc.*.vrefp ppc.*.vrsqrtefp ppc.*.vexptefp \
         ppc.*.vlogefp ppc.vsx.xvre?p ppc.vsx.xvrsqrte?p",
    ),
    // RISC-V's vectors have a tail, and Power's conversions fill half of each lane.
    (
        Unanswered::UndefinedBits,
        "x86.sse4a.* riscv.v* riscv.tuple.* ppc.div?e ppc.div?eu ppc.*.vdive* ppc.fct?w* ppc.bcd* \
         ppc.*2packed ppc.packed2* ppc.*.vsl ppc.*.vsr ppc.*.vins* ppc.*.vextd* ppc.vsx.xxextractuw \
         ppc.vsx.xxinsertw ppc.vsx.xvcvdpsp ppc.vsx.xvcvdp?xws ppc.vsx.xvcv?xdsp",
    ),
    (
        Unanswered::HiddenState,
        "aarch64.chkfeat aarch64.sme.* aarch64.*.fp8.* aarch64.sve.rdffr* arm.vcvtr* ppc.mf* \
         ppc.mma.* riscv.mopr* s390.etnd x86.mmx.* x86.sse.cvt*pi*",
    ),
    (
        Unanswered::NoInstruction,
        "arm.mve.* arm.cde.* riscv.cv.* riscv.mips.* riscv.nds.* riscv.sf.* riscv.th.*",
    ),
];

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Quirks: u8 {
        /// Its floats are masks or are only moved, so that a NaN has all its bits.
        const KEEPS_NANS = 1 << 0;
        /// LLVM may take it for a minimum or a maximum that treats a signalling NaN as quiet.
        const IGNORES_SIGNALS = 1 << 1;
        /// The lanes that its first operand leaves inactive are undefined.
        const ABANDONS_INACTIVE = 1 << 2;
        /// Its result has no more bits than a lane of its operand.
        const LANE_WIDE = 1 << 3;
        /// Its result has no more bits than two such lanes.
        const TWO_LANES_WIDE = 1 << 4;
    }
}

const QUIRKS: [(Quirks, &str); 5] = [
    (Quirks::KEEPS_NANS, "x86.*.cmp.* x86.*.blend* x86.*perm*"),
    (Quirks::IGNORES_SIGNALS, "aarch64.*.fm??nm* arm.neon.vm??nm ppc.*max* ppc.*min* s390.vfm*"),
    (Quirks::ABANDONS_INACTIVE, "aarch64.sve.*.u"),
    (Quirks::LANE_WIDE, "aarch64.neon.?addv aarch64.neon.?maxv aarch64.neon.?minv"),
    (Quirks::TWO_LANES_WIDE, "aarch64.neon.?addlv"),
];

pub(super) type Table<T> = LazyLock<Vec<(T, WildMatch)>>;

pub(super) fn compile<T: Copy>(lists: &[(T, &str)]) -> Vec<(T, WildMatch)> {
    let pattern = |it| WildMatch::new(&format!("llvm.{it}"));
    lists
        .iter()
        .flat_map(|&(key, list)| list.split(' ').map(move |it| (key, pattern(it))))
        .collect()
}

pub(super) fn matching<T: Copy>(table: &'static Table<T>, stem: &str) -> impl Iterator<Item = T> {
    table.iter().filter(move |(_, pattern)| pattern.matches(stem)).map(|&(key, _)| key)
}

pub fn is_of_a_processor(stem: &str) -> bool {
    stem.strip_prefix("llvm.").is_some_and(|it| PROCESSORS.iter().any(|own| it.starts_with(own)))
}

/// Why the machine is not asked.
pub fn exclusion(stem: &str) -> Option<Unanswered> {
    static TABLE: Table<Unanswered> = LazyLock::new(|| compile(&EXCLUSIONS));
    matching(&TABLE, stem).next()
}

pub fn quirks(stem: &str) -> Quirks {
    static TABLE: Table<Quirks> = LazyLock::new(|| compile(&QUIRKS));
    matching(&TABLE, stem).collect()
}
