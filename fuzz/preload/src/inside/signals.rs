//! Keeps SIGTRAP handled and unblocked, by standing in for the C library's functions.
//!
//! LLVM sets its own handler, and blocks every signal while it closes a file. Either would make a
//! breakpoint fatal. In a process without breakpoints, each call is passed on as it is.

use core::ffi::{CStr, c_int, c_void};
use core::mem::transmute_copy;
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use super::c::{self, Action, SIGTRAP, SignalSet};
use super::tally;

const TRAP_BIT: u64 = 1 << (SIGTRAP - 1);

type SetAction = unsafe extern "C" fn(c_int, Option<&Action>, *mut Action) -> c_int;
type SetHandler = unsafe extern "C" fn(c_int, usize) -> usize;
type SetMask = unsafe extern "C" fn(c_int, Option<&SignalSet>, *mut SignalSet) -> c_int;

/// The function that the program would have called.
struct Original(&'static CStr, AtomicPtr<c_void>);

static SIGACTION: Original = Original::named(c"sigaction");
static SIGNAL: Original = Original::named(c"signal");
static SIGPROCMASK: Original = Original::named(c"sigprocmask");
static PTHREAD_SIGMASK: Original = Original::named(c"pthread_sigmask");

impl Original {
    const fn named(name: &'static CStr) -> Original {
        Original(name, AtomicPtr::new(null_mut()))
    }

    fn address(&self) -> *mut c_void {
        if self.1.load(Relaxed).is_null() {
            // SAFETY: It takes a string.
            self.1.store(unsafe { c::dlsym(c::RTLD_NEXT, self.0.as_ptr()) }, Relaxed);
        }
        self.1.load(Relaxed)
    }

    unsafe fn get<Function>(&self) -> Function {
        // SAFETY: The caller names its type.
        unsafe { transmute_copy(&self.address()) }
    }
}

/// The first call may come from a signal's handler, where nothing can be looked up safely.
pub fn find_originals() {
    for original in [&SIGACTION, &SIGNAL, &SIGPROCMASK, &PTHREAD_SIGMASK] {
        original.address();
    }
}

/// The handler runs with every signal blocked, so that a fault in it ends the process there.
pub fn handle_traps(handler: extern "C" fn(c_int, &c::SignalInfo, &mut c::Context)) {
    let action =
        Action { handler: handler as usize, mask: [!0; 16], flags: c::SA_SIGINFO, restorer: 0 };
    let mut trap = SignalSet::default();
    trap[0] = TRAP_BIT;
    // SAFETY: The types are those of the C library.
    unsafe {
        SIGACTION.get::<SetAction>()(SIGTRAP, Some(&action), null_mut());
        SIGPROCMASK.get::<SetMask>()(c::SIG_UNBLOCK, Some(&trap), null_mut());
    }
}

fn is_reserved(number: c_int) -> bool {
    number == SIGTRAP && tally().is_some()
}

fn without_trap(mut set: SignalSet) -> SignalSet {
    if is_reserved(SIGTRAP) {
        set[0] &= !TRAP_BIT;
    }
    set
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(number: c_int, new: *const Action, old: *mut Action) -> c_int {
    // SAFETY: The pointers are null or valid, as the original needs.
    unsafe {
        if is_reserved(number) {
            if let Some(old) = old.as_mut() {
                *old = Action::default();
            }
            return 0;
        }
        let new = new.as_ref().map(|it| Action { mask: without_trap(it.mask), ..*it });
        SIGACTION.get::<SetAction>()(number, new.as_ref(), old)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn signal(number: c_int, handler: usize) -> usize {
    // SAFETY: The caller answers for the handler.
    if is_reserved(number) { 0 } else { unsafe { SIGNAL.get::<SetHandler>()(number, handler) } }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigprocmask(how: c_int, new: *const SignalSet, old: *mut SignalSet) -> c_int {
    // SAFETY: The pointers are null or valid, as the original needs.
    unsafe {
        SIGPROCMASK.get::<SetMask>()(how, new.as_ref().copied().map(without_trap).as_ref(), old)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_sigmask(
    how: c_int,
    new: *const SignalSet,
    old: *mut SignalSet,
) -> c_int {
    // SAFETY: The pointers are null or valid, as the original needs.
    unsafe {
        PTHREAD_SIGMASK.get::<SetMask>()(how, new.as_ref().copied().map(without_trap).as_ref(), old)
    }
}
