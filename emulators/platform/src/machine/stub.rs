//! The program that a child process runs, on the host's processor or under QEMU.
//!
//! Each target has its source in `stub.s`, which may use the [`symbols`] below, and its bytes in
//! `stub.bin`, which a test keeps true. The stub has four parts, at fixed addresses:
//!
//! - A slot, which is copied all over the runtime region. It takes its own address to the halt,
//!   through registers that hold nothing at a call or a return.
//! - The start, which goes on to serve. To serve is to read a command of seven words from the
//!   standard input into [`COMMAND`], and carry it out. A command is a system call with its
//!   arguments, and the stub exits if that fails. Command 0 instead loads every register from the
//!   register file, and jumps to [`PC`].
//! - The signal handler, which stores [`INFO`] and [`PC`], and serves.
//! - The halt, which stores [`PC`] and each register that may hold more than scratch, and serves.

use super::{AddressSpace, Bank, Cpu, Register, WorkAround};

/// The address of the stub, and of its slot.
pub const STUB: u64 = 0x100_0000;
pub const START: u64 = STUB + 0x10;
pub const HANDLER: u64 = STUB + 0x80;
const HALT: u64 = STUB + 0xc0;
/// The address of the register file, which the child shares with phizz.
pub const FILE: u64 = 0x110_0000;

// Offsets in the register file. It starts with the general registers, a word apart.
/// The special registers, eight bytes apart.
const SPECIAL: usize = 0x100;
pub const PC: usize = 0x180;
/// The address of a signal's `siginfo_t`.
pub const INFO: usize = 0x188;
const COMMAND: usize = 0x1c0;
const FLOATS: usize = 0x200;
/// Zeros, up to the vectors.
const ZEROS: usize = 0x400;
/// Room for 32 vectors of 2,048 bits.
pub const VECTORS: usize = 0x1000;
pub const REGISTERS_END: usize = 0x3000;

pub fn symbols(space: AddressSpace) -> [(&'static str, u64); 13] {
    [
        ("STUB", STUB),
        ("START", START),
        ("HANDLER", HANDLER),
        ("HALT", HALT),
        ("FILE", FILE),
        ("SPECIAL", SPECIAL as u64),
        ("PC", PC as u64),
        ("INFO", INFO as u64),
        ("COMMAND", COMMAND as u64),
        ("FLOATS", FLOATS as u64),
        ("ZEROS", ZEROS as u64),
        ("VECTORS", VECTORS as u64),
        ("THREAD_POINTER", space.map.thread_pointer()),
    ]
}

pub struct Stub {
    pub code: &'static [u8],
    /// For a finding's driver: the assembly of `fill_registers`, which may test the symbol `SCALABLE`.
    pub junk_source: &'static str,
    /// The folder of its source, among the targets'.
    pub folder: &'static str,
    pub elf_machine: object::elf::Machine,
    pub elf_flags: u32,
    /// The distance between vectors in the register file.
    pub vector_bytes: usize,
    pub calls: SystemCalls,
    pub native: Option<Native>,
    pub qemu: Qemu,
}

impl Stub {
    /// Unless this host needs QEMU for it.
    pub fn on_host(&self) -> Option<&Native> {
        self.native.as_ref().filter(|native| native.host == std::env::consts::ARCH)
    }

    /// Where a register lies in the register file.
    pub fn offset_of(&self, cpu: &Cpu, Register(bank, number): Register) -> usize {
        let (start, distance) = match bank {
            Bank::General => (0, cpu.space.word_bytes),
            Bank::Special => (SPECIAL, 8),
            Bank::Float => (FLOATS, 8),
            Bank::Vector => (VECTORS, self.vector_bytes),
        };
        start + distance * usize::from(number)
    }
}

/// Linux's numbers.
pub struct SystemCalls {
    pub write: u64,
    /// `mmap2` where a word has 32 bits.
    pub mmap: u64,
    pub rt_sigaction: u64,
    pub sigaltstack: u64,
}

impl SystemCalls {
    /// Those of the architectures that share the kernel's generic table.
    pub(crate) const GENERIC: SystemCalls =
        SystemCalls { write: 64, mmap: 222, rt_sigaction: 134, sigaltstack: 132 };
}

/// The host that needs no QEMU, and the further calls that confining the stub there takes.
pub struct Native {
    /// As `std::env::consts::ARCH` has it.
    pub host: &'static str,
    pub read: u64,
    pub exit_group: u64,
    pub prctl: u64,
}

pub struct Qemu {
    pub program: &'static str,
    /// Debian's.
    pub package: &'static str,
    /// The values of `-cpu` for a vector length in bits. The first that a release takes is used.
    pub cpus: &'static [fn(u32) -> String],
    pub work_around: Option<&'static WorkAround>,
}

impl Qemu {
    /// With every extension that it has.
    pub(crate) const fn new(program: &'static str) -> Qemu {
        Qemu { program, package: "qemu-user", cpus: &[|_| "max".into()], work_around: None }
    }
}
