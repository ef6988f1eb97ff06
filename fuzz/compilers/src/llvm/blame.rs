//! Blame in LLVM: the pass that brings a failure in, and the releases and settings that may share it.

use phizz_harness::Target;
use phizz_harness::compiler::Inquiry;
use phizz_harness::verdict::Pass;

use super::{Llvm, Tool, passes};

/// Its other installed releases with these flags, and this release with its other usual settings.
pub fn relatives(llvm: &Llvm, target: Target) -> Vec<Llvm> {
    let releases = Llvm::installed(llvm.tool).iter().filter(|other| other.release != llvm.release);
    let mut relatives = Vec::from_iter(releases.map(|other| other.with_flags(llvm.flags.clone())));
    let count = if llvm.tool == Tool::Opt { passes::USUAL.len() } else { usize::MAX };
    for other in llvm.rotation(target).iter().take(count) {
        if other.flags != llvm.flags && relatives.iter().all(|known| known.flags != other.flags) {
            relatives.push(other.clone());
        }
    }
    relatives
}

/// The first optional pass with which the case fails. There is none if it fails without them all.
pub fn bisect(llvm: &Llvm, inquiry: &mut Inquiry) -> Option<Pass> {
    let limit = |count: isize| [format!("-opt-bisect-limit={count}")];
    let run = llvm.run_batch(std::slice::from_ref(inquiry.case), inquiry.target, &limit(-1));
    let name = |line: &str| {
        let named = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?.1;
        Some(Pass::named(named.rsplit_once(" on ").map_or(named, |parts| parts.0)))
    };
    let mut passes = Vec::from_iter(run.ok()?.ok()?.messages.lines().filter_map(name));
    let mut fails_with = |count: usize| {
        let limited = llvm.with_flags([&llvm.flags[..], &limit(count as isize)].concat());
        inquiry.fails_with(&limited) == Some(true)
    };
    if passes.is_empty() || fails_with(0) {
        return None;
    }
    let (mut right, mut wrong) = (0, passes.len());
    while wrong - right > 1 {
        let middle = right.midpoint(wrong);
        *if fails_with(middle) { &mut wrong } else { &mut right } = middle;
    }
    Some(passes.swap_remove(wrong - 1))
}
