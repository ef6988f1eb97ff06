//! Tells whether an outside compiler still makes what it made when a campaign began.
//!
//! A wrapper hides what it runs, so a campaign keeps a digest of the output for each batch of its
//! first pieces. That costs nothing until it resumes, when it compiles those batches again.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Campaign;
use crate::compiler::Compiler;
use crate::state::{Fingerprint, State};
use crate::tester::Compilation;
use crate::{Target, stored, tool, watch};

/// Whether a campaign may go on from `state`. If it is stopped meanwhile, the state is kept.
pub fn still_holds(campaign: &Campaign, state: &State) -> bool {
    let (series, compiler) = (&campaign.series, campaign.series.setup.compiler);
    let holds = |target: Target, Fingerprint { programs, digest }: &Fingerprint| {
        let batch = Vec::from_iter(programs.iter().map(|&index| series.case(index, target)));
        let variant = compiler.numbered(programs.first().copied().unwrap_or(0), target);
        let counters = &mut Default::default();
        batch.is_empty()
            || Compilation::of(variant, &batch, target, counters).digest() == Some(*digest)
    };
    let all_hold = |&target: &Target| {
        let totals = state.targets.get(&target.to_string());
        totals.is_none_or(|totals| totals.fingerprints.iter().all(|it| holds(target, it)))
    };
    let check = || campaign.targets.iter().all(all_hold);
    let cancellation = watch::Cancellation { flag: campaign.stop.clone(), deadline: None };
    let earlier = watch::cancel_on(cancellation);
    let is_same = state.wrapped == wrapped(compiler)
        && watch::attempt("fingerprints", 0, check).unwrap_or(true);
    watch::cancel_on(earlier);
    is_same
}

/// A digest of the sizes and ages of the programs that the compiler's scripts name, at any depth.
pub fn wrapped(compiler: &dyn Compiler) -> String {
    let mut programs = compiler.files();
    let mut next = 0;
    while let Some(program) = programs.get(next) {
        for named in named_in(program) {
            if !programs.contains(&named) {
                programs.push(named);
            }
        }
        next += 1;
    }
    let stamp = |path| fs::metadata(path).ok().map(|it| (it.len(), it.modified().ok()));
    stored::digest(Vec::from_iter(programs.iter().map(stamp)))
}

fn named_in(script: &Path) -> Vec<PathBuf> {
    const MOST_BYTES: u64 = 64 << 10;
    let is_small = fs::metadata(script).is_ok_and(|it| it.len() <= MOST_BYTES);
    let text = is_small.then(|| fs::read_to_string(script).ok()).flatten().unwrap_or_default();
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"/._+-".contains(letter));
    let can_run =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.permissions().mode() & 0o111 != 0);
    words.filter(|word| !word.is_empty()).filter_map(tool::locate).filter(can_run).collect()
}
