//! Tells whose function LLVM is working on, with no symbols and under either pass manager.
//!
//! LLVM keeps a function's name in a `StringMapEntry`: its length, the `Function *`, and then its
//! characters. One scan of the heap finds those. At a trap the stack is unwound, up to the first
//! frame that has such a pointer in a callee-saved register. Stack slots would not do, since many
//! still hold an earlier function.
//!
//! No credit is given until a function of each owner is found, so none for reading the text.

use core::arch::x86_64::_rdtsc;
use core::ffi::{c_int, c_void};
use core::mem::transmute;
use core::ops::Range;
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::{slice, str};

use super::{Descriptor, c};
use crate::shared::{MOST_NAMES, Tally, hash};

const WORD: usize = size_of::<usize>();
/// `rbx`, `rbp` and `r12` to `r15`, as DWARF numbers them.
const CALLEE_SAVED: [c_int; 6] = [3, 6, 12, 13, 14, 15];
const MOST_FRAMES: u32 = 100;
/// A stack pointer that is farther from the main stack's end is of another thread, or of the
/// handler of a crash. Neither is unwound.
const MAIN_STACK_BYTES: usize = 1 << 23;

type Visit = extern "C" fn(*mut c_void, *mut c_void) -> c_int;

/// From libgcc.
struct Unwinder {
    backtrace: unsafe extern "C" fn(Visit, *mut c_void) -> c_int,
    stack_pointer: unsafe extern "C" fn(*mut c_void) -> usize,
    register: unsafe extern "C" fn(*mut c_void, c_int) -> usize,
}

#[derive(Clone, Copy)]
struct Function {
    address: usize,
    /// The word of its name's entry that holds the address, for as long as the function lives.
    entry: usize,
    owner: usize,
}

struct Finder {
    unwinder: Unwinder,
    heap: Range<usize>,
    /// In cycles. A scan that comes too early is repeated, but scans take at most a third of the time.
    next_scan: u64,
    is_ready: bool,
    count: usize,
    /// In the order of their addresses.
    functions: [Function; MOST_NAMES],
    is_found: [bool; MOST_NAMES],
}

static FINDER: AtomicPtr<Finder> = AtomicPtr::new(null_mut());

pub fn prepare() -> Option<()> {
    let heap_start = heap_start()?;
    // SAFETY: The types are those of `unwind.h`. Zero bytes suit the other fields of a finder.
    unsafe {
        let library = c::dlopen(c"libgcc_s.so.1".as_ptr(), c::RTLD_NOW).as_mut()?;
        let names = [c"_Unwind_Backtrace", c"_Unwind_GetCFA", c"_Unwind_GetGR"];
        let functions = names.map(|name| c::dlsym(library, name.as_ptr()));
        let finder =
            c::map(0, size_of::<Finder>(), c::PROT_READ | c::PROT_WRITE, c::MAP_ANONYMOUS, -1, 0)
                .cast::<Finder>();
        if finder.is_null() || functions.contains(&null_mut()) {
            return None;
        }
        (&raw mut (*finder).unwinder).write(Unwinder {
            backtrace: transmute::<*mut c_void, unsafe extern "C" fn(_, _) -> _>(functions[0]),
            stack_pointer: transmute::<*mut c_void, unsafe extern "C" fn(_) -> _>(functions[1]),
            register: transmute::<*mut c_void, unsafe extern "C" fn(_, _) -> _>(functions[2]),
        });
        (*finder).heap.start = heap_start.next_multiple_of(WORD);
        FINDER.store(finder, Relaxed);
    }
    Some(())
}

/// `start_brk`, which is the 45th field after the program's name.
fn heap_start() -> Option<usize> {
    let mut buffer = [0; 2048];
    let line = Descriptor::open(c"/proc/self/stat", c::O_RDONLY)?.read(&mut buffer)?;
    let field = line.rsplit(|&byte| byte == b')').next()?.split(|&byte| byte == b' ').nth(45)?;
    str::from_utf8(field).ok()?.parse().ok().filter(|&start| start != 0)
}

/// Called in the handler of a trap, with the stack pointer of the code that trapped.
pub fn owner_at(tally: &Tally, stack_pointer: usize) -> Option<usize> {
    if c::__libc_stack_end.wrapping_sub(stack_pointer) > MAIN_STACK_BYTES {
        return None;
    }
    // SAFETY: Only the main thread comes here, and with signals blocked.
    let (finder, heap_end, now) =
        unsafe { (FINDER.load(Relaxed).as_mut()?, c::sbrk(0), || _rdtsc()) };
    finder.heap.end = heap_end;
    let start = now();
    if !finder.is_ready && start >= finder.next_scan {
        finder.scan(tally);
        finder.next_scan = start + 3 * now().saturating_sub(start);
    }
    finder.is_ready.then(|| finder.unwind(stack_pointer))?
}

impl Finder {
    fn word_at(&self, address: usize) -> Option<usize> {
        let is_inside = address >= self.heap.start && address <= self.heap.end - WORD;
        // SAFETY: All of the heap is mapped.
        (is_inside && address.is_multiple_of(WORD))
            .then(|| unsafe { (address as *const usize).read_volatile() })
    }

    fn scan(&mut self, tally: &Tally) {
        let names = &tally.names[..tally.name_count];
        let end = self.heap.end.saturating_sub(2 * WORD + tally.longest_name);
        self.count = 0;
        for entry in (self.heap.start..end).step_by(WORD) {
            // SAFETY: The heap goes on for two words, the longest name and its NUL.
            let (address, name) = unsafe {
                let [length, address] = (entry as *const [usize; 2]).read();
                if !(1..=tally.longest_name).contains(&length) || !self.heap.contains(&address) {
                    continue;
                }
                (address, slice::from_raw_parts((entry + 2 * WORD) as *const u8, length + 1))
            };
            if let [name @ .., 0] = name
                && let Ok(index) = names.binary_search_by_key(&hash(name), |it| it.hash)
                && self.count < MOST_NAMES
            {
                let owner = names[index].owner;
                self.functions[self.count] = Function { address, entry: entry + WORD, owner };
                self.is_found[owner] = true;
                self.count += 1;
            }
        }
        self.functions[..self.count].sort_unstable_by_key(|it| it.address);
        self.is_ready = !self.is_found[..tally.owner_count].contains(&false);
    }

    fn owner_of(&self, address: usize) -> Option<usize> {
        let functions = &self.functions[..self.count];
        let function = functions[functions.binary_search_by_key(&address, |it| it.address).ok()?];
        (self.word_at(function.entry) == Some(address)).then_some(function.owner)
    }

    fn unwind(&self, stack_pointer: usize) -> Option<usize> {
        struct Walk<'a> {
            finder: &'a Finder,
            stack_pointer: usize,
            frames: u32,
            owner: Option<usize>,
        }
        extern "C" fn visit(frame: *mut c_void, walk: *mut c_void) -> c_int {
            // SAFETY: It is the one below.
            let walk = unsafe { &mut *walk.cast::<Walk>() };
            let (finder, unwinder) = (walk.finder, &walk.finder.unwinder);
            // SAFETY: The frame is the unwinder's. The first ones are the handler's own.
            if unsafe { (unwinder.stack_pointer)(frame) } >= walk.stack_pointer {
                walk.owner = CALLEE_SAVED.into_iter().find_map(|number| {
                    // SAFETY: The signal's frame has a place for every register.
                    let value = unsafe { (unwinder.register)(frame, number) };
                    // A `MachineFunction`, like several analyses, starts with its function.
                    finder.owner_of(value).or_else(|| finder.owner_of(finder.word_at(value)?))
                });
            }
            walk.frames += 1;
            (walk.owner.is_some() || walk.frames == MOST_FRAMES).into()
        }
        let mut walk = Walk { finder: self, stack_pointer, frames: 0, owner: None };
        // SAFETY: `walk` outlives the call.
        unsafe { (self.unwinder.backtrace)(visit, (&raw mut walk).cast()) };
        walk.owner
    }
}
