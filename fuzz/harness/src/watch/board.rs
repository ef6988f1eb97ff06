//! Memory that a worker process shares with its supervisor: what each of its threads is doing.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU8, AtomicU64};

use super::Phase;

/// More than the most jobs. A thread that finds no slot goes unwatched.
const SLOTS: usize = 1100;

pub struct Board {
    /// The worker has its exit status, so its end is no death.
    pub is_done: AtomicBool,
    /// The thread that faulted or aborted, or zero.
    pub culprit: AtomicI32,
    /// How many of the work's numbered pieces any process has begun.
    pub begun: AtomicU64,
    slots: [Slot; SLOTS],
}

/// Each has a cache line to itself.
#[repr(align(128))]
struct Slot {
    /// Zero if the slot is free.
    thread: AtomicI32,
    /// Zero between attempts.
    key: AtomicU64,
    instructions: AtomicU64,
    phase: AtomicU8,
    beat: AtomicU64,
}

/// An attempt under way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Activity {
    pub thread: i32,
    pub key: u64,
    pub instructions: u64,
    pub phase: Phase,
    /// Rises at each change of phase.
    pub beat: u64,
}

impl Board {
    /// It is never unmapped, and a child that is forked later shares it.
    #[allow(unsafe_code)]
    pub fn new() -> io::Result<&'static Board> {
        use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous};
        let length = size_of::<Board>().try_into().expect("a board is not empty");
        let access = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
        // SAFETY: The mapping is new, large enough, aligned to a page and zeroed. A board holds
        // only atomic numbers, for which zero is a value.
        Ok(unsafe { mmap_anonymous(None, length, access, MapFlags::MAP_SHARED)?.cast().as_ref() })
    }

    pub fn claim(&'static self) -> Option<Claim> {
        let thread = nix::unistd::gettid().as_raw();
        let take = |slot: &&Slot| slot.thread.compare_exchange(0, thread, Relaxed, Relaxed).is_ok();
        self.slots.iter().find(take).map(Claim)
    }

    pub fn activities(&self) -> Vec<Activity> {
        let read = |slot: &Slot| {
            Some(Activity {
                key: Some(slot.key.load(Relaxed)).filter(|&key| key != 0)?,
                thread: slot.thread.load(Relaxed),
                instructions: slot.instructions.load(Relaxed),
                phase: Phase::from_repr(slot.phase.load(Relaxed))?,
                beat: slot.beat.load(Relaxed),
            })
        };
        self.slots.iter().filter_map(read).collect()
    }

    /// Frees the slots of a process that has died.
    pub fn clear(&self) {
        self.slots.iter().for_each(Slot::free);
        self.culprit.store(0, Relaxed);
    }
}

impl Slot {
    fn free(&self) {
        self.key.store(0, Relaxed);
        self.thread.store(0, Relaxed);
    }
}

/// One thread's slot.
pub struct Claim(&'static Slot);

impl Claim {
    pub fn begin(&self, key: u64, instructions: u64) {
        self.enter(Phase::Harness);
        self.0.instructions.store(instructions, Relaxed);
        self.0.key.store(key, Relaxed);
    }

    pub fn enter(&self, phase: Phase) {
        self.0.beat.fetch_add(1, Relaxed);
        self.0.phase.store(phase as u8, Relaxed);
    }

    pub fn end(&self) {
        self.0.key.store(0, Relaxed);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.free();
    }
}
