//! What runs inside each process of a compiler.
//!
//! Before `main`, it maps the shared copy of the code over the process's own. At a breakpoint it puts
//! the original byte back, for every process at once, and runs the instruction again. A process that
//! has loaded none of that code, such as a shell, is left as it was.
//!
//! It allocates nothing and keeps no file open. Where it cannot be faithful, it [gives up](give_up).

mod c;
mod credit;
mod server;
mod signals;

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null_mut;
use core::slice;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicPtr, AtomicU8, AtomicUsize};

use crate::shared::{
    BREAKPOINT, CODE_VARIABLE, Directory, MOST_SEGMENTS, SURVEY_VARIABLE, Segment, TALLY_VARIABLE,
    Tally,
};

/// The whole file of code, writable.
static CODE: AtomicPtr<u8> = AtomicPtr::new(null_mut());
/// Null unless this process has breakpoints.
static TALLY: AtomicPtr<Tally> = AtomicPtr::new(null_mut());
/// Where each segment is in this process, or 0.
static PLACES: [AtomicUsize; MOST_SEGMENTS] = [const { AtomicUsize::new(0) }; MOST_SEGMENTS];
/// The process that is counted as started. One that is forked from it is not.
static PROCESS: AtomicI32 = AtomicI32::new(0);

#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = start;
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = count_exit;

fn tally() -> Option<&'static Tally> {
    // SAFETY: It is never unmapped, and only its atomics change.
    unsafe { TALLY.load(Relaxed).as_ref() }
}

fn segments() -> &'static [Segment] {
    // SAFETY: It is never unmapped, and never changes.
    let directory = unsafe { CODE.load(Relaxed).cast::<Directory>().as_ref() };
    directory.map_or(&[], |it| &it.segments[..it.count])
}

extern "C" fn start() {
    signals::find_originals();
    if let Some(survey) = Descriptor::named_by(SURVEY_VARIABLE, c::O_RDWR | c::O_APPEND) {
        each_loaded(&mut |path, _| survey.append_real_path(path));
        survey.append(c"");
    } else if let Some(code) = Descriptor::named_by(CODE_VARIABLE, c::O_RDWR) {
        CODE.store(code.map(), Relaxed);
        each_loaded(&mut |path, base| replace_code(&code, path, base));
    }
}

fn replace_code(code: &Descriptor, path: &CStr, base: usize) {
    let mut status = [0u64; 18];
    // SAFETY: That is the size of `struct stat`. A failure leaves an identity that no file has.
    unsafe { c::syscall(c::SYS_STAT, path.as_ptr(), status.as_mut_ptr()) };
    let identity = [0, 1, 6, 11, 12].map(|field| status[field]);
    for (segment, place) in segments().iter().zip(&PLACES) {
        if segment.identity == identity && (tally().is_some() || prepare_for_traps()) {
            let (address, protection) = (base + segment.address, c::PROT_READ | c::PROT_EXEC);
            place.store(address, Relaxed);
            // SAFETY: The copy is of this very file, and its breakpoints are handled.
            if unsafe {
                c::map(address, segment.length, protection, c::MAP_FIXED, code.0, segment.position)
            }
            .is_null()
            {
                give_up()
            }
        }
    }
}

fn prepare_for_traps() -> bool {
    TALLY.store(
        Descriptor::named_by(TALLY_VARIABLE, c::O_RDWR).map_or(null_mut(), |it| it.map().cast()),
        Relaxed,
    );
    let Some(tally) = tally() else { return false };
    tally.started.fetch_add(1, Relaxed);
    PROCESS.store(c::getpid(), Relaxed);
    if tally.owner_count > 0 {
        credit::prepare();
    }
    signals::handle_traps(on_trap);
    true
}

extern "C" fn on_trap(_: c_int, signal: &c::SignalInfo, context: &mut c::Context) {
    let Some(tally) = tally() else { give_up() };
    tally.open_traps.fetch_add(1, Relaxed);
    context.instruction_pointer -= 1;
    let breakpoint = breakpoint_at(context.instruction_pointer).filter(|_| signal.code > 0);
    let Some((byte, original)) = breakpoint else { give_up() };
    // Another process may have come to the same breakpoint. Only one of them counts it.
    if byte.swap(original, Relaxed) == BREAKPOINT {
        tally.reached.fetch_add(1, Relaxed);
        if let Some(owner) = credit::owner_at(tally, context.stack_pointer) {
            tally.credits[owner].fetch_add(1, Relaxed);
        }
    }
    tally.open_traps.fetch_sub(1, Relaxed);
}

/// If a block starts here: its first byte in the shared copy, and what the file has there.
fn breakpoint_at(address: usize) -> Option<(&'static AtomicU8, u8)> {
    let (segment, offset) = segments().iter().zip(&PLACES).find_map(|(segment, place)| {
        let (place, offset) = (place.load(Relaxed), address.wrapping_sub(place.load(Relaxed)));
        (place != 0 && offset < segment.length).then_some((segment, offset))
    })?;
    // SAFETY: The layout is as `Segment::position` says, and the copy is only changed atomically.
    unsafe {
        let copy = CODE.load(Relaxed).add(segment.position);
        let starts = slice::from_raw_parts(copy.add(segment.length).cast::<u32>(), segment.blocks);
        let block = starts.binary_search(&(offset as u32)).ok()?;
        Some((
            AtomicU8::from_ptr(copy.add(offset)),
            *starts.as_ptr_range().end.cast::<u8>().add(block),
        ))
    }
}

extern "C" fn count_exit() {
    if let Some(tally) = tally()
        && PROCESS.compare_exchange(c::getpid(), 0, Relaxed, Relaxed).is_ok()
    {
        tally.exited.fetch_add(1, Relaxed);
    }
}

#[unsafe(no_mangle)]
extern "C" fn _exit(status: c_int) -> ! {
    count_exit();
    loop {
        // SAFETY: It takes a number.
        unsafe { c::syscall(c::SYS_EXIT_GROUP, status) };
    }
}

/// Ends the process in a way that makes phizz run the command again, without breakpoints.
pub fn give_up() -> ! {
    if let Some(tally) = tally() {
        tally.open_traps.fetch_add(1, Relaxed);
    }
    _exit(1)
}

/// Visits the path and the base address of the executable and of each library.
fn each_loaded(mut visit: &mut dyn FnMut(&CStr, usize)) {
    unsafe extern "C" fn each(loaded: &c::Loaded, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: The loader gives a string, and `visit` is that of the caller.
        let (path, visit) = unsafe {
            (CStr::from_ptr(loaded.path), &mut *visit.cast::<&mut dyn FnMut(&CStr, usize)>())
        };
        visit(if path.is_empty() { c"/proc/self/exe" } else { path }, loaded.base);
        0
    }
    // SAFETY: `visit` outlives the call.
    unsafe { c::dl_iterate_phdr(each, (&raw mut visit).cast()) };
}

struct Descriptor(c_int);

impl Descriptor {
    fn open(path: &CStr, flags: c_int) -> Option<Descriptor> {
        // SAFETY: It takes a string.
        let number = unsafe { c::open(path.as_ptr(), flags) };
        (number >= 0).then(|| Descriptor(number))
    }

    fn named_by(variable: &CStr, flags: c_int) -> Option<Descriptor> {
        // SAFETY: It gives a string or null.
        let path = unsafe { c::getenv(variable.as_ptr()).as_ref().map(|it| CStr::from_ptr(it)) };
        Descriptor::open(path?, flags)
    }

    fn map(&self) -> *mut u8 {
        // SAFETY: It replaces nothing.
        unsafe {
            c::map(
                0,
                c::lseek(self.0, 0, c::SEEK_END) as usize,
                c::PROT_READ | c::PROT_WRITE,
                0,
                self.0,
                0,
            )
        }
    }

    fn read<'a>(&self, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        // SAFETY: The length is the buffer's.
        let length = unsafe { c::read(self.0, buffer.as_mut_ptr(), buffer.len()) };
        buffer.get(..length as usize)
    }

    fn append(&self, text: &CStr) {
        // SAFETY: The length is the text's, with its NUL.
        unsafe { c::write(self.0, text.as_ptr().cast(), text.count_bytes() + 1) };
    }

    fn append_real_path(&self, path: &CStr) {
        let mut real = [0 as c_char; c::PATH_MAX];
        // SAFETY: The buffer has room for any path, and holds one unless the result is null.
        unsafe {
            if !c::realpath(path.as_ptr(), real.as_mut_ptr()).is_null() {
                self.append(CStr::from_ptr(real.as_ptr()));
            }
        }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: Nothing else has it.
        unsafe { c::close(self.0) };
    }
}
