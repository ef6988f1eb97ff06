//! Makes a process a fork server, by standing in for the function that calls `main`.
//!
//! By then each library is loaded and each constructor has run. The server never enters `main`, and
//! ends when its socket closes or anything fails.

use core::ffi::{c_char, c_int, c_void};
use core::mem::transmute;
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use super::{_exit, c};
use crate::shared::{GREETING, MOST_REQUEST_BYTES, MOST_WORDS, SERVER_VARIABLE};

type Words = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Words, Words) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, Words, usize, usize, usize, usize) -> c_int;

const SOCKET: c_int = 0;

static MAIN: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    mut main: Main,
    count: c_int,
    words: Words,
    initialiser: usize,
    finaliser: usize,
    loader_finaliser: usize,
    stack_end: usize,
) -> c_int {
    // SAFETY: The types are those of the C library.
    unsafe {
        if !c::getenv(SERVER_VARIABLE.as_ptr()).is_null() {
            MAIN.store(main as *mut c_void, Relaxed);
            main = serve;
        }
        let start = c::dlsym(c::RTLD_NEXT, c"__libc_start_main".as_ptr());
        let start = transmute::<*mut c_void, Start>(start);
        start(main, count, words, initialiser, finaliser, loader_finaliser, stack_end)
    }
}

unsafe extern "C" fn serve(_: c_int, _: Words, _: Words) -> c_int {
    send(&GREETING);
    loop {
        let mut heading = [[0; 8]; 3];
        receive(heading.as_flattened_mut());
        let [soft, hard, length] = heading.map(u64::from_ne_bytes);
        let mut texts = [0; MOST_REQUEST_BYTES];
        let texts = &mut texts[..length as usize];
        receive(texts);
        let (mut status, mut usage) = (0, [0u64; 18]);
        // SAFETY: The process has one thread, and that is the size of `struct rusage`.
        unsafe {
            match c::fork() {
                0 => run(texts, [soft, hard]),
                child if child < 0 || c::wait4(child, &mut status, 0, &mut usage) != child => {
                    _exit(1)
                }
                _ => {}
            }
        }
        let microseconds = 1_000_000 * (usage[0] + usage[2]) + usage[1] + usage[3];
        send([status as u64, microseconds].map(u64::to_ne_bytes).as_flattened());
    }
}

fn run(texts: &mut [u8], cpu_seconds: [u64; 2]) -> ! {
    let mut texts = texts.split_inclusive_mut(|&byte| byte == 0).map(|it| it.as_mut_ptr().cast());
    let (folder, mut words) = (texts.next().unwrap_or(null_mut()), [null_mut(); MOST_WORDS]);
    let count = words.iter_mut().zip(texts).map(|(word, text)| *word = text).count();
    // SAFETY: Each text ends in a NUL, and lasts until the process exits.
    unsafe {
        c::close(SOCKET);
        c::open(c"/dev/null".as_ptr(), c::O_RDONLY);
        c::setpgid(0, 0);
        c::prctl(c::PR_SET_PDEATHSIG, c::SIGKILL);
        c::setrlimit(c::RLIMIT_CPU, &cpu_seconds);
        c::setenv(c"TMPDIR".as_ptr(), folder, 1);
        c::unsetenv(SERVER_VARIABLE.as_ptr());
        let main = transmute::<*mut c_void, Main>(MAIN.load(Relaxed));
        c::exit(main(count as c_int, words.as_mut_ptr(), c::environ))
    }
}

fn send(bytes: &[u8]) {
    // SAFETY: It reads so many bytes.
    if unsafe { c::write(SOCKET, bytes.as_ptr(), bytes.len()) } != bytes.len() as isize {
        _exit(1)
    }
}

fn receive(mut bytes: &mut [u8]) {
    while !bytes.is_empty() {
        // SAFETY: It writes at most so many bytes.
        match unsafe { c::read(SOCKET, bytes.as_mut_ptr(), bytes.len()) } {
            ..=0 => _exit(0),
            length => bytes = &mut bytes[length as usize..],
        }
    }
}
