//! The options with which `llc` leaves out one pass, or runs another in its place.

use phizz_harness::verdict::Pass;
use phizz_ir::Release;
use phizz_platform::Selector;

use crate::llvm::settings;

/// From this release on, `-opt-disable` takes any optional pass.
const NAMED_SINCE: u32 = 22;
const OWN_SWITCHES: [(&str, &str); 22] = [
    ("block-placement", "-disable-block-placement"),
    ("branch-folder", "-disable-branch-fold"),
    ("codegenprepare", "-disable-cgp"),
    ("consthoist", "-disable-constant-hoisting"),
    ("dead-mi-elimination", "-disable-machine-dce"),
    ("early-ifcvt", "-disable-early-ifcvt"),
    ("early-machinelicm", "-disable-machine-licm"),
    ("early-tailduplication", "-disable-early-taildup"),
    ("loop-reduce", "-disable-lsr"),
    ("machine-cp", "-disable-copyprop"),
    ("machine-cse", "-disable-machine-cse"),
    ("machine-scheduler", "-enable-misched=false"),
    ("machine-sink", "-disable-machine-sink"),
    ("machinelicm", "-disable-postra-machine-licm"),
    ("peephole-opt", "-disable-peephole"),
    ("post-RA-sched", "-disable-post-ra"),
    ("postra-machine-sink", "-disable-postra-machine-sink"),
    ("shrink-wrap", "-enable-shrink-wrap=false"),
    ("stack-coloring", "-no-stack-coloring"),
    ("stack-slot-coloring", "-disable-ssc"),
    ("tailduplication", "-disable-tail-duplicate"),
    ("type-promotion", "-disable-type-promotion"),
];

/// Those that may cure a bug in a pass.
pub fn against(pass: &Pass, release: Release) -> Vec<String> {
    let pass = pass.to_string();
    match OWN_SWITCHES.iter().find(|it| it.0 == pass) {
        Some((_, switch)) => vec![(*switch).into()],
        None if release.0 < NAMED_SINCE || pass.contains(' ') => Vec::new(),
        None if pass == <&str>::from(Selector::SelectionDAG) => vec!["-combiner-disabled".into()],
        None => vec![format!("-opt-disable={pass}")],
    }
}

/// Chooses another register allocator than these flags do.
pub fn allocator(flags: &[String]) -> String {
    if settings::is_unoptimised(flags) { "-optimize-regalloc" } else { "-regalloc=basic" }.into()
}

/// Each chooses another selector than this one, and lets that fall back on no other.
pub fn selectors(own: Selector) -> impl Iterator<Item = &'static str> {
    let all = [
        (Selector::SelectionDAG, "-fast-isel=false -global-isel=false"),
        (Selector::FastISel, "-fast-isel -global-isel=false"),
        (Selector::GlobalISel, "-global-isel"),
    ];
    all.into_iter().filter(move |it| it.0 != own).map(|it| it.1)
}
