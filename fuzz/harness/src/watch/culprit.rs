//! Posts which thread of a worker process faulted or aborted, and then lets the process die.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use nix::libc::siginfo_t;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};
use nix::unistd::{getpid, gettid};

use super::SUPERVISION;

const FAULTS: [Signal; 5] =
    [Signal::SIGABRT, Signal::SIGBUS, Signal::SIGFPE, Signal::SIGILL, Signal::SIGSEGV];

/// Rust's own handlers among them, which tell of a stack overflow.
static EARLIER: OnceLock<[Option<SigAction>; FAULTS.len()]> = OnceLock::new();

#[allow(unsafe_code)]
pub fn install() {
    let flags = SaFlags::SA_ONSTACK | SaFlags::SA_RESETHAND;
    let action = SigAction::new(SigHandler::SigAction(post), flags, SigSet::empty());
    // SAFETY: The handler only makes system calls, and uses atomic numbers.
    EARLIER.get_or_init(|| FAULTS.map(|signal| unsafe { sigaction(signal, &action) }.ok()));
}

#[allow(unsafe_code)]
extern "C" fn post(number: c_int, information: *mut siginfo_t, _: *mut c_void) {
    // SAFETY: The kernel passes a valid record, which names a sender if its code is not positive.
    let sender = unsafe { ((*information).si_code <= 0).then(|| (*information).si_pid()) };
    if let (Some(shared), true) =
        (SUPERVISION.get(), sender.is_none_or(|it| it == getpid().as_raw()))
    {
        _ = shared.board.culprit.compare_exchange(0, gettid().as_raw(), Relaxed, Relaxed);
    }
    let Some(index) = FAULTS.iter().position(|&signal| signal as c_int == number) else { return };
    if sender.is_some() {
        _ = raise(FAULTS[index]);
    } else if let Some(Some(earlier)) = EARLIER.get().map(|actions| &actions[index]) {
        // SAFETY: It was installed before. The fault comes again on return, and reaches it.
        _ = unsafe { sigaction(FAULTS[index], earlier) };
    }
}
