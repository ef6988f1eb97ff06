//! The words that LLVM allows on symbols and instructions, and what each is known to mean. A string
//! attribute, a kind of metadata or a module flag that is not listed here is unknown.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Release;
use crate::annotation::{Meaning, Slot};

/// How the reader treats a keyword.
#[derive(Clone)]
pub(super) enum Class {
    /// It stands in this slot, or else wherever its list does.
    Plain(Option<Slot>, Meaning),
    /// `promises` reads its meaning.
    Promise,
    /// It changes how arguments are passed or how a function is entered.
    Unsupported,
}

const HINTS: &str = "\
    alignstack alwaysinline builtin cold convergent coro_elide_safe coro_only_destroy_when_complete \
    dead_on_unwind disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable immarg \
    inlinehint jumptable minsize nocallback nocf_check nodivergencesource noduplicate noext nofree \
    noimplicitfloat noinline nomerge nonlazybind nooutline noprofile noredzone nosanitize_bounds \
    nosanitize_coverage nounwind optdebug optforfuzzing optnone optsize presplitcoroutine \
    returns_twice sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory \
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread \
    sanitize_type skipprofile speculative_load_hardening ssp sspreq sspstrong strictfp uwtable";

const PROMISES: &str = "\
    argmemonly captures dead_on_return dereferenceable dereferenceable_or_null \
    inaccessiblemem_or_argmemonly inaccessiblememonly initializes memory mustprogress noalias \
    nocapture nofpclass nonnull norecurse noreturn nosync range readnone readonly returned \
    vscale_range willreturn writable writeonly";

static KEYWORDS: LazyLock<FxHashMap<&str, Class>> = LazyLock::new(|| {
    use {Class::Plain, Meaning::*};
    let [linkage, qualifier, placement] =
        [Slot::Linkage, Slot::Qualifier, Slot::Placement].map(Some);
    let lists = [
        (HINTS, Plain(None, Hint)),
        (PROMISES, Class::Promise),
        ("private", Plain(linkage, Hint)),
        ("weak linkonce common", Plain(linkage, Interposable)),
        ("weak_odr", Plain(linkage, Hint)),
        ("linkonce_odr available_externally", Plain(linkage, Discardable)),
        ("appending", Plain(linkage, Unknown)),
        (
            "dso_local dso_preemptable default hidden protected dllimport dllexport",
            Plain(qualifier, Hint),
        ),
        ("thread_local", Plain(qualifier, Runtime)),
        ("externally_initialized", Plain(qualifier, ExternallyInitialised)),
        ("unnamed_addr", Plain(Some(Slot::Address), UnnamedAddress)),
        ("local_unnamed_addr", Plain(Some(Slot::Address), Hint)),
        ("section partition code_model", Plain(placement, Hint)),
        (
            "no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit",
            Plain(placement, Hint),
        ),
        ("comdat", Plain(Some(Slot::Comdat), Hint)),
        ("gc", Plain(placement, Unknown)),
        ("nobuiltin", Plain(None, NoBuiltin)),
        ("null_pointer_is_valid", Plain(None, NullIsValid)),
        ("safestack sanitize_memtag shadowcallstack", Plain(None, Runtime)),
        (
            "allocalign allockind allocptr allocsize nocreateundeforpoison speculatable",
            Plain(None, Unknown),
        ),
        (
            "byref elementtype inalloca naked nest preallocated prefix prologue swiftasync swifterror swiftself",
            Class::Unsupported,
        ),
    ];
    let words = |(list, class): (&'static str, Class)| {
        list.split(' ').map(move |word| (word, class.clone()))
    };
    lists.into_iter().flat_map(words).collect()
});

pub(super) fn keyword(word: &str) -> Option<Class> {
    const PREFIXES: [&str; 5] = ["aarch64_", "amdgpu_", "ptx_", "riscv_", "spir_"];
    let is_convention = || {
        word.ends_with("cc") && word.get(1..3) != Some("0x")
            || PREFIXES.iter().any(|prefix| word.starts_with(prefix))
    };
    let convention = Class::Plain(Some(Slot::Convention), Meaning::Convention);
    KEYWORDS.get(word).cloned().or_else(|| is_convention().then_some(convention))
}

impl Release {
    /// Whether it reads the attribute with this keyword. The printer leaves out any other.
    pub fn has_attribute(self, keyword: &str) -> bool {
        since(keyword) <= self
    }

    pub(crate) fn first_with(keyword: &str) -> Release {
        since(keyword)
    }
}

/// The release that first read a keyword, a part of one's value or a field of debug information.
pub(super) fn since(word: &str) -> Release {
    Release(match word {
        "disable_sanitizer_instrumentation" => 14,
        "allocalign" | "allockind" | "allocptr" | "async" | "fn_ret_thunk_extern" | "sync" => 15,
        "nosanitize_bounds" | "presplitcoroutine" | "no_sanitize_address" => 15,
        "memory" | "skipprofile" | "DIAssignID" => 16,
        "nofpclass" => 17,
        "code_model" | "dead_on_unwind" | "optdebug" | "writable" => 18,
        "hybrid_patchable" | "initializes" | "range" | "sanitize_numerical_stability" => 19,
        "noext" | "nodivergencesource" | "sanitize_realtime" | "sanitize_type"
        | "specification" => 20,
        "captures" | "dead_on_return" | "errnomem" | "atomGroup" | "keyInstructions"
        | "enumKind" => 21,
        "nocreateundeforpoison" | "sanitize_alloc_token" | "target_mem0" | "target_mem1" => 22,
        "dataSize" | "sourceLanguageName" | "nooutline" => 22,
        _ => Release::OLDEST.0,
    })
}

const STRING_HINTS: &str = "\
    branch-protection-pauth-lr branch-target-enforcement correctly-rounded-divide-sqrt-fp-math \
    backchain packed-stack disable-tail-calls frame-pointer function-inline-cost guarded-control-stack \
    instcombine-no-verify-fixpoint less-precise-fpmad no-frame-pointer-elim \
    no-frame-pointer-elim-non-leaf no-inline-line-tables no-jump-tables no-stack-arg-probe \
    no-trapping-math relocation-model patchable-function patchable-function-entry patchable-function-prefix \
    profile-sample-accurate sample-profile-suffix-elision-policy sign-return-address \
    sign-return-address-key ssp-buffers-size stack-probe-size stack-protector-buffer-size stackrealign \
    target-abi tune-cpu uniform-work-group-size use-sample-profile vector-function-abi-variant \
    polly-optimized patchable-function-entry-section xray-skip-entry xray-skip-exit \
    xray-log-args xray-ignore-loops indirect-tls-seg-refs marked_for_windows_hot_patching \
    dontcall-warn \
    warn-stack-size zero-call-used-regs";

const LOOSE_FLOATS: &str = "\
    approx-func-fp-math denormal-fp-math denormal-fp-math-f32 fp-contract-model no-infs-fp-math \
    no-nans-fp-math no-signed-zeros-fp-math reciprocal-estimates unsafe-fp-math";

const STRING_RUNTIMES: &str = "\
    fentry-call function-instrument instrument-function-entry instrument-function-entry-inlined \
    instrument-function-exit instrument-function-exit-inlined probe-stack split-stack \
    xray-instruction-threshold";

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The meaning of `"key"="value"`.
pub(super) fn string_attribute(key: &str, value: &str) -> Meaning {
    match (key, value) {
        ("probe-stack", "inline-asm") | ("use-soft-float", "false") => Meaning::Hint,
        ("target-cpu" | "target-features" | "use-soft-float", _) => Meaning::Processor,
        ("min-legal-vector-width" | "prefer-vector-width", _) => Meaning::Processor,
        (_, "false" | "ieee" | "ieee,ieee") if lists(LOOSE_FLOATS, key) => Meaning::Hint,
        _ if lists(LOOSE_FLOATS, key) => Meaning::LooseFloats,
        _ if lists(STRING_HINTS, key) => Meaning::Hint,
        _ if lists(STRING_RUNTIMES, key) => Meaning::Runtime,
        ("no-builtins", _) => Meaning::NoBuiltin,
        _ if let Some(name) = key.strip_prefix("amdgpu-") => {
            super::gpu::attribute(name, value).unwrap_or(Meaning::Unknown)
        }
        _ if key.starts_with("no-builtin-") => Meaning::Hint,
        _ => Meaning::Unknown,
    }
}

/// Whether a kind of attached metadata is a hint, whatever it holds.
pub(super) fn is_hint_metadata(kind: &str) -> bool {
    const KINDS: &str = "\
        annotation callsite coro.outside.frame irr_loop llvm.access.group make.implicit memprof \
        nofree nontemporal nosanitize pcsections prof section_prefix srcloc type unpredictable vcall_visibility \
        riscv-nontemporal-domain callee_type heapallocsite misexpect alloc_token \
        amdgpu.last.use amdgpu.no.fine.grained.memory amdgpu.no.remote.memory \
        amdgpu.noclobber amdgpu.uniform structurizecfg.uniform kernel_arg_access_qual \
        kernel_arg_addr_space kernel_arg_base_type kernel_arg_name kernel_arg_type kernel_arg_type_qual";
    lists(KINDS, kind)
}

pub(super) fn is_hint_flag(key: &str, value: Option<u64>) -> bool {
    /// Its code finds its data as a kernel's does.
    const KERNEL_MODEL: (&str, Option<u64>) = ("Code Model", Some(2));
    const KEYS: [&str; 36] = [
        "amdhsa_code_object_version",
        "branch-target-enforcement",
        "CG Profile",
        "cf-branch-label-scheme",
        "indirect_branch_cs_prefix",
        "winx64-eh-unwindv2",
        "cf-protection-branch",
        "cf-protection-return",
        "Code Model",
        "CodeView",
        "Debug Info Version",
        "debug-info-assignment-tracking",
        "direct-access-external-data",
        "Dwarf Version",
        "EnableSplitLTOUnit",
        "frame-pointer",
        "guarded-control-stack",
        "MaxFunctionCount",
        "MaxTLSAlign",
        "min_enum_size",
        "openmp",
        "PIC Level",
        "PIE Level",
        "ProfileSummary",
        "riscv-isa",
        "RtLibUseGOT",
        "SDK Version",
        "sign-return-address",
        "sign-return-address-all",
        "sign-return-address-with-bkey",
        "SmallDataLimit",
        "target-abi",
        "ThinLTO",
        "uwtable",
        "Virtual Function Elim",
        "wchar_size",
    ];
    // Any other number changes how the runtime is called.
    KEYS.contains(&key) && (key, value) != KERNEL_MODEL
        || key.starts_with("Objective-C ")
        || (key, value) == ("NumRegisterParameters", Some(0))
}
