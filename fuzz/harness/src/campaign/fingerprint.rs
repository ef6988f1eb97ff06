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

/// That of a few generated programs, for a campaign whose own are mutants.
pub fn of_sample(campaign: &Campaign, target: Target) -> Option<Fingerprint> {
    const PROGRAMS: u64 = 6;
    let programs = Vec::from_iter(0..PROGRAMS);
    let digest = watch::attempt(("sample", target), 0, || digest(campaign, target, &programs));
    Some(Fingerprint { digest: digest.ok()??, programs })
}

fn digest(campaign: &Campaign, target: Target, programs: &[u64]) -> Option<u64> {
    let batch = Vec::from_iter(programs.iter().map(|&index| campaign.series.case(index, target)));
    let variant = campaign.series.setup.compiler.numbered(*programs.first()?, target);
    Compilation::of(variant, &batch, target, &mut Default::default()).digest()
}

/// Whether a campaign may go on from `state`. If it is stopped meanwhile, the state is kept.
pub fn still_holds(campaign: &Campaign, state: &State) -> bool {
    let compiler = campaign.series.setup.compiler;
    let holds = |target: Target, it: &Fingerprint| {
        it.programs.is_empty() || digest(campaign, target, &it.programs) == Some(it.digest)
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
