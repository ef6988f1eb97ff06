//! What is used of glibc on x86-64. The library is compiled by itself, so it can use no crate.

use core::ffi::{c_char, c_int, c_long, c_void};
use core::ptr::null_mut;

pub const SIGTRAP: c_int = 5;
pub const SIGKILL: c_long = 9;
pub const PR_SET_PDEATHSIG: c_int = 1;
pub const RLIMIT_CPU: c_int = 0;
pub const SIG_UNBLOCK: c_int = 1;
pub const SA_SIGINFO: c_int = 4;
pub const O_RDONLY: c_int = 0;
pub const O_RDWR: c_int = 2;
pub const O_APPEND: c_int = 0o2000;
pub const SEEK_END: c_int = 2;
pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const PROT_EXEC: c_int = 4;
pub const MAP_SHARED: c_int = 1;
pub const MAP_FIXED: c_int = 0x10;
pub const MAP_ANONYMOUS: c_int = 0x20;
pub const RTLD_NEXT: *mut c_void = -1isize as _;
pub const RTLD_NOW: c_int = 2;
pub const SYS_STAT: c_long = 4;
pub const SYS_EXIT_GROUP: c_long = 231;
pub const PATH_MAX: usize = 4096;

pub type SignalSet = [u64; 16];

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Action {
    pub handler: usize,
    pub mask: SignalSet,
    pub flags: c_int,
    pub restorer: usize,
}

/// The start of `siginfo_t`.
#[repr(C)]
pub struct SignalInfo {
    number_and_error: [c_int; 2],
    /// Positive if the processor raised the signal.
    pub code: c_int,
}

/// The start of `ucontext_t`.
#[repr(C)]
pub struct Context {
    earlier: [usize; 20],
    pub stack_pointer: usize,
    pub instruction_pointer: usize,
}

/// The start of `dl_phdr_info`.
#[repr(C)]
pub struct Loaded {
    pub base: usize,
    /// Empty for the executable.
    pub path: *const c_char,
}

#[link(name = "c")]
unsafe extern "C" {
    pub safe static __libc_stack_end: usize;
    pub static environ: *mut *mut c_char;
    pub fn close(file: c_int) -> c_int;
    pub fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(&Loaded, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    pub fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn exit(status: c_int) -> !;
    pub fn fork() -> c_int;
    pub fn getenv(name: *const c_char) -> *const c_char;
    pub safe fn getpid() -> c_int;
    pub fn lseek(file: c_int, offset: isize, whence: c_int) -> isize;
    fn mmap(
        address: usize,
        length: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: usize,
    ) -> isize;
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn read(file: c_int, bytes: *mut u8, length: usize) -> isize;
    pub fn realpath(path: *const c_char, resolved: *mut c_char) -> *const c_char;
    pub fn sbrk(increment: isize) -> usize;
    pub fn setenv(name: *const c_char, value: *const c_char, overwrites: c_int) -> c_int;
    pub fn setpgid(process: c_int, group: c_int) -> c_int;
    pub fn setrlimit(resource: c_int, limits: &[u64; 2]) -> c_int;
    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn unsetenv(name: *const c_char) -> c_int;
    pub fn wait4(child: c_int, status: &mut c_int, options: c_int, usage: &mut [u64; 18]) -> c_int;
    pub fn write(file: c_int, bytes: *const u8, length: usize) -> isize;
}

/// Shared memory, which `RLIMIT_DATA` does not count. Null if it cannot be had.
pub unsafe fn map(
    address: usize,
    length: usize,
    protection: c_int,
    flags: c_int,
    file: c_int,
    offset: usize,
) -> *mut u8 {
    // SAFETY: The caller answers for what is replaced.
    match unsafe { mmap(address, length, protection, MAP_SHARED | flags, file, offset) } {
        -1 => null_mut(),
        start => start as _,
    }
}
