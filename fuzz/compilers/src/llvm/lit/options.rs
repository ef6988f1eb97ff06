//! The options and passes that a test's `RUN` line may choose.
//!
//! Each chooses among correct ways to compile a program, or makes a promise that phizz knows and
//! keeps. None names a file or a program, changes what the code needs at run time, or changes a
//! calling convention in a way that the object does not state.

use std::collections::HashSet;
use std::sync::LazyLock;

use phizz_platform::fits;

/// The machine, the ABI and the promises about vectors and floats.
const MACHINE: &str = "mcpu mattr target-abi float-abi code-model relocation-model frame-pointer \
    aarch64-sve-vector-bits-min aarch64-sve-vector-bits-max riscv-v-vector-bits-min \
    riscv-v-vector-bits-max force-streaming-compatible fp-contract function-sections data-sections \
    unique-section-names stackrealign stack-symbol-ordering trap-unreachable large-data-threshold";

/// Checks of the compiler's own work.
const CHECKS: &str = "verify-machineinstrs verify-coalescing verify-misched verify-regalloc \
    verify-each verify-dom-info verify-loop-info verify-loop-lcssa verify-memoryssa verify-scev \
    enable-legalize-types-checking";

const BACK_END: &str = "global-isel global-isel-abort fast-isel regalloc optimize-regalloc \
    pre-RA-sched post-RA-scheduler misched misched-prera-direction enable-misched \
    enable-post-misched enable-aa-sched-mi disable-post-ra disable-peephole disable-lsr \
    disable-block-placement disable-branch-fold disable-tail-calls disable-tail-duplicate \
    disable-machine-cse disable-machine-licm disable-machine-sink disable-copyprop disable-cgp \
    disable-cgp-branch-opts disable-cgp-delete-phis disable-cgp-select2branch \
    disable-constant-hoisting enable-tail-merge tail-dup-size tail-dup-placement \
    enable-shrink-wrap enable-ipra enable-machine-outliner enable-subreg-liveness \
    early-live-intervals no-stack-coloring align-loops jump-table-density min-jump-table-entries \
    max-jump-table-size machine-combiner-inc-threshold combiner-store-merging \
    use-constant-int-for-fixed-length-splat use-constant-int-for-scalable-splat \
    use-constant-fp-for-fixed-length-splat use-constant-fp-for-scalable-splat \
    x86-cmov-converter x86-early-ifcvt no-x86-call-frame-opt fixup-byte-word-insts \
    aarch64-enable-atomic-cfg-tidy aarch64-enable-sink-fold aarch64-enable-gep-opt \
    aarch64-enable-ldst-opt aarch64-enable-stp-suppress aarch64-enable-mgather-combine \
    aarch64-enable-ccmp aarch64-enable-early-ifcvt aarch64-load-store-renaming \
    aarch64-min-jump-table-entries riscv-enable-sink-fold riscv-enable-copy-propagation \
    riscv-disable-using-constant-pool-for-large-ints riscv-v-fixed-length-vector-lmul-max \
    arm-atomic-cfg-tidy arm-restrict-it ppc-gen-isel amdgpu-scalarize-global-loads \
    amdgpu-bypass-slow-div amdgpu-codegenprepare-expand-div64 amdgpu-early-ifcvt \
    amdgpu-load-store-vectorizer amdgpu-sdwa-peephole new-reg-bank-select";

/// The features that choose among ways to use gfx1030. Others would give it what it lacks.
const WAVE_FEATURES: &str = "cumode enable-ds128 enable-flat-scratch load-store-opt promote-alloca \
    unaligned-access-mode";

const MID_END: &str = "aa-pipeline force-vector-width force-vector-interleave \
    epilogue-vectorization-force-VF enable-epilogue-vectorization enable-interleaved-mem-accesses \
    enable-masked-interleaved-mem-accesses enable-if-conversion scalable-vectorization \
    force-target-supports-scalable-vectors prefer-predicate-over-epilogue prefer-inloop-reductions \
    force-tail-folding-style force-widen-divrem-via-safe-divisor vectorizer-maximize-bandwidth \
    slp-threshold slp-revec slp-max-reg-size slp-min-reg-size slp-vectorize-hor \
    slp-vectorize-non-power-of-2 unroll-count unroll-threshold unroll-runtime \
    unroll-runtime-epilog unroll-runtime-multi-exit unroll-allow-partial unroll-remainder \
    unroll-partial-threshold unroll-full-max-count unroll-force-peel-count unroll-peel-max-count \
    allow-unroll-and-jam unroll-and-jam-count enable-loop-distribute cache-line-size \
    loop-interchange-threshold inline-threshold hotcoldsplit-threshold force-specialization \
    funcspec-min-function-size simplifycfg-require-and-preserve-domtree hoist-common-insts \
    sink-common-insts keep-loops switch-range-to-icmp switch-to-lookup bonus-inst-threshold \
    phi-node-folding-threshold adce-remove-loops indvars-predicate-loops replexitval \
    enable-phi-of-ops enable-load-pre enable-pre enable-dse-partial-store-merging \
    enable-loop-simplifycfg-term-folding enable-knowledge-retention ir-outlining-no-cost";

/// Options that only choose what is printed, where it goes, or whether a fallback is an error.
const OUTPUT: [&str; 30] = [
    "o",
    "S",
    "f",
    "filetype",
    "disable-output",
    "asm-*",
    "show-mc-*",
    "debug",
    "debug-only",
    "debug-pass*",
    "stats",
    "time-passes",
    "print-*",
    "pass-remarks*",
    "simplify-mir",
    "M",
    "no-integrated-as",
    "fast-isel-abort",
    "fast-isel-report-on-fallback",
    "x86-asm-syntax",
    "output-asm-variant",
    "aarch64-neon-syntax",
    "riscv-no-aliases",
    "riscv-arch-reg-names",
    "ppc-asm-full-reg-names",
    "ppc-vsr-nums-as-vr",
    "earlycse-debug-hash",
    "irce-print-changed-loops",
    "opaque-pointers",
    "preserve-ll-uselistorder",
];

/// Passes whose output must refine their input, and whole pipelines of them.
const TRANSFORMS: &str = "default lto lto-pre-link thinlto thinlto-pre-link function-simplification \
    adce aggressive-instcombine alignment-from-assumptions always-inline argpromotion \
    assume-builder assume-simplify attributor attributor-cgscc attributor-light \
    attributor-light-cgscc bdce break-crit-edges called-value-propagation callsite-splitting \
    canon-freeze chr codegenprepare consthoist constmerge constraint-elimination \
    correlated-propagation dce deadargelim dfa-jump-threading div-rem-pairs \
    drop-unnecessary-assumes dse early-cse early-cse-memssa expand-ir-insts expand-large-div-rem \
    expand-memcmp expand-reductions fix-irreducible flatten-cfg flattencfg float2int \
    function-attrs globaldce globalopt gvn gvn-hoist gvn-sink hotcoldsplit indvars \
    infer-address-spaces infer-alignment inferattrs inline inliner-wrapper instcombine instnamer \
    instsimplify interleaved-access interleaved-load-combine ipsccp irce iroutliner jump-threading \
    jump-table-to-switch lcssa libcalls-shrinkwrap licm lnicm load-store-vectorizer \
    loop-bound-split loop-deletion loop-distribute loop-flatten loop-fusion loop-idiom \
    loop-idiom-vectorize loop-instsimplify loop-interchange loop-load-elim loop-predication \
    loop-reduce loop-reroll loop-rotate loop-simplify loop-simplifycfg loop-sink loop-term-fold \
    loop-unroll loop-unroll-and-jam loop-unroll-full loop-vectorize loop-versioning \
    loop-versioning-licm lower-constant-intrinsics lower-expect lower-switch lowerswitch mem2reg \
    memcpyopt mergefunc mergeicmps mergereturn mldst-motion module-inline move-auto-init \
    nary-reassociate newgvn partial-inliner partially-inline-libcalls reassociate reg2mem \
    rpo-function-attrs scalarize-masked-mem-intrin scalarizer sccp select-optimize \
    separate-const-offset-from-gep simple-loop-unswitch simplifycfg sink slp-vectorizer slsr \
    speculative-execution sroa structurizecfg tailcallelim typepromotion unify-loop-exits \
    unreachableblockelim vector-combine";

/// What may stand in a pipeline, and changes nothing itself.
const SCAFFOLDING: &str = "module cgscc function loop loop-mssa repeat devirt require invalidate \
    verify print aa-eval no-op-module no-op-cgscc no-op-function no-op-loop";

fn set(lists: &[&'static str]) -> HashSet<&'static str> {
    lists.iter().flat_map(|list| list.split(' ')).collect()
}

pub fn is_harmless(option: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> =
        LazyLock::new(|| set(&[MACHINE, CHECKS, BACK_END, MID_END]));
    ALL.contains(option)
}

/// Whether an item of `-mattr` is passed on for a wave.
pub fn suits_wave(feature: &str) -> bool {
    let name = feature.trim_start_matches(['+', '-']);
    feature == "+wavefrontsize64" || WAVE_FEATURES.split(' ').any(|it| it == name)
}

pub fn is_about_output(option: &str) -> bool {
    fits(&OUTPUT, option)
}

pub fn is_transform(pass: &str) -> bool {
    TRANSFORMS.split(' ').any(|it| it == pass)
}

pub fn is_scaffolding(pass: &str) -> bool {
    SCAFFOLDING.split(' ').any(|it| it == pass)
}
