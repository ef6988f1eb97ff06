//! The CPU time that phizz and its children have taken.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// In microseconds: of the outside programs that have ended, and of those whose keeper has too.
static TOOLS: AtomicU64 = AtomicU64::new(0);
static REAPED: AtomicU64 = AtomicU64::new(0);

/// The CPU time of this process, and of all that it started and that has ended.
pub fn cpu_seconds() -> f64 {
    let unreaped = tool_cpu_seconds() - REAPED.load(Relaxed) as f64 / 1e6;
    cpu_seconds_of(UsageWho::RUSAGE_SELF) + children_cpu_seconds() + unreaped
}

pub fn children_cpu_seconds() -> f64 {
    cpu_seconds_of(UsageWho::RUSAGE_CHILDREN)
}

/// Of outside compilers and scripts alone.
pub fn tool_cpu_seconds() -> f64 {
    TOOLS.load(Relaxed) as f64 / 1e6
}

pub fn count_tool(seconds: f64) {
    TOOLS.fetch_add((1e6 * seconds) as u64, Relaxed);
}

pub fn count_reaped(seconds: f64) {
    REAPED.fetch_add((1e6 * seconds) as u64, Relaxed);
}

fn cpu_seconds_of(who: UsageWho) -> f64 {
    getrusage(who).map_or(0.0, |usage| {
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    })
}
