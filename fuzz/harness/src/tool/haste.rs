//! Short limits on CPU time, for work in which many runs are expected to hang.
//!
//! A run that passes one is only suspected of hanging. Whoever asks for haste must confirm that under
//! the full limit before reporting it.

use std::cell::Cell;
use std::time::Duration;

use crate::verdict::Failure;

thread_local! {
    static HASTE: Cell<Option<Haste>> = const { Cell::new(None) };
    static STOPPED_RUNS: Cell<u64> = const { Cell::new(0) };
}

/// Each is the number by which it divides the limit.
#[derive(Clone, Copy)]
pub enum Haste {
    ForBatches = 4,
    ForInquiries = 12,
    ForSmallPrograms = 32,
}

impl Haste {
    /// It holds for each run that this thread starts in `work`.
    pub fn during<T>(self, work: impl FnOnce() -> T) -> T {
        struct Earlier(Option<Haste>);
        impl Drop for Earlier {
            fn drop(&mut self) {
                HASTE.set(self.0);
            }
        }
        let _earlier = Earlier(HASTE.replace(Some(self)));
        work()
    }

    /// It, if the tests of this failure are expected to hang.
    pub fn against(self, failure: &Failure) -> Option<Haste> {
        failure.is_compilers_hang().then_some(self)
    }

    pub fn during_any<T>(haste: Option<Haste>, work: impl FnOnce() -> T) -> T {
        match haste {
            Some(haste) => haste.during(work),
            None => work(),
        }
    }

    /// The same as [`Haste::during`], and tells whether it stopped a run.
    pub fn watching<T>(haste: Option<Haste>, work: impl FnOnce() -> T) -> (T, bool) {
        let before = STOPPED_RUNS.get();
        (Haste::during_any(haste, work), STOPPED_RUNS.get() > before)
    }

    pub(super) fn count_stop() {
        STOPPED_RUNS.set(STOPPED_RUNS.get() + 1);
    }

    /// Whether this thread waits less for a program that sleeps, too.
    pub(super) fn is_impatient() -> bool {
        !matches!(HASTE.get(), None | Some(Haste::ForBatches))
    }

    /// What stands in for a full limit, if this thread is in haste.
    pub(super) fn limit(full: Duration) -> Option<Duration> {
        HASTE.get().map(|haste| full / haste as u32)
    }
}
