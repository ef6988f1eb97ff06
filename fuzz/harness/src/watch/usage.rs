//! The CPU time that phizz and its children have taken.

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// The CPU time of this process, and of its children that have ended.
pub fn cpu_seconds() -> f64 {
    cpu_seconds_of(UsageWho::RUSAGE_SELF) + children_cpu_seconds()
}

pub fn children_cpu_seconds() -> f64 {
    cpu_seconds_of(UsageWho::RUSAGE_CHILDREN)
}

fn cpu_seconds_of(who: UsageWho) -> f64 {
    getrusage(who).map_or(0.0, |usage| {
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    })
}
