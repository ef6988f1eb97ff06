//! A second opinion on an outside compiler's code, from the host's processor or from QEMU.

use phizz_emulators::{Executor, ProcessExecutor};

use super::{Convention, judge};
use crate::case::Case;
use crate::loader::Linked;
use crate::verdict::{Failure, Kind, Problem, Verdict};

/// Starts the cause of a skip.
pub const DISAGREEMENT: &str = "the executors disagree";

/// Whether a verdict accuses the compiler, or leaves inputs out that another executor might run.
pub fn is_wanted(case: &Case, verdict: &Verdict) -> bool {
    match verdict.failure() {
        // Hardware lets these pass, and only the first executor looks for them.
        Some(failure) => failure.kind != Kind::IllegalCode && !is_unobservable(failure),
        None => (verdict.compared as usize) < case.trials.len(),
    }
}

fn is_unobservable(failure: &Failure) -> bool {
    let is_scalable = ["register z", "register p"].iter().any(|name| failure.detail.contains(name));
    failure.symptom == "misaligned stack" || failure.symptom == "clobbered register" && is_scalable
}

/// What stands of the `first` verdict once the case has run again.
pub fn second_opinion(
    case: &Case,
    first: Verdict,
    linked: &Linked,
    executor: &mut ProcessExecutor,
    convention: Convention,
) -> Verdict {
    let name = executor.name();
    let second = judge(case, linked, executor as &mut dyn Executor, convention);
    let confirmed = |verdict: &Verdict, failure: &Failure| Verdict {
        compared: verdict.compared,
        problem: Some(Failure { confirmed_on: Some(name), ..failure.clone() }.into()),
    };
    match (first.failure(), second.failure()) {
        (Some(failure), Some(_)) => confirmed(&first, failure),
        (Some(failure), None) if second.compared as usize == case.trials.len() => {
            Problem::Skip(format!("{DISAGREEMENT}: {}, but not on {name}", failure.symptom)).into()
        }
        (None, Some(failure)) => confirmed(&second, failure),
        (None, None) if second.compared > first.compared => second,
        _ => first,
    }
}
