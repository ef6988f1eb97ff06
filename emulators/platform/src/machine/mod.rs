//! How a target's code is run: its address space, its calling convention and its executors.

mod convention;
mod floats;
pub mod runtime;
mod space;
pub mod stub;
mod work_around;

pub use self::convention::{Bank, Control, Convention, Place, Register, Registers, ResultPointer};
pub use self::floats::{FloatConvention, FloatFormat, FloatRegister, Origin, Passing};
use self::runtime::RuntimeFunctions;
pub use self::space::{AddressMap, AddressSpace, PAGE, Region, SLOT_BYTES};
use self::stub::Stub;
pub use self::work_around::WorkAround;

#[derive(Clone, Copy)]
pub enum Machine {
    /// It makes calls under a C convention.
    Cpu(&'static Cpu),
    /// It launches waves on the wave interpreter.
    Gpu(AddressSpace),
}

impl Machine {
    pub fn space(self) -> AddressSpace {
        match self {
            Machine::Cpu(cpu) => cpu.space,
            Machine::Gpu(space) => space,
        }
    }

    pub fn cpu(self) -> Option<&'static Cpu> {
        match self {
            Machine::Cpu(cpu) => Some(cpu),
            Machine::Gpu(_) => None,
        }
    }
}

pub struct Cpu {
    pub space: AddressSpace,
    pub convention: Convention,
    /// What its compilers call besides the C library and libgcc.
    pub runtime: &'static [RuntimeFunctions],
    pub rules: Rules,
    pub first: Runner,
    /// It repeats what the first fails or cannot run of an outside compiler's code.
    pub second: Option<Runner>,
    /// Whether the second repeats passes too, as the first lets misaligned accesses pass.
    pub needs_both: bool,
}

impl Cpu {
    /// The set-up of the executor that is a process.
    pub fn stub(&self) -> Option<&'static Stub> {
        match (self.first, self.second) {
            (Runner::Process(stub), _) | (_, Some(Runner::Process(stub))) => Some(stub),
            _ => None,
        }
    }
}

/// A kind of executor, with its set-up.
#[derive(Clone, Copy)]
pub enum Runner {
    Unicorn(UnicornModel),
    SveInterpreter,
    /// A child process, on the host's own processor or under QEMU.
    Process(&'static Stub),
}

#[derive(Clone, Copy)]
pub enum UnicornModel {
    X86_64,
    I386,
    AArch64,
    Arm,
}

/// What tells an illegal instruction from a trap, and from one that an executor lacks.
#[derive(Clone, Copy)]
pub enum Rules {
    /// A decoder, in the mode of the word size.
    X86,
    /// A decoder.
    AArch64,
    /// Judges the first four bytes, in the target's order, of an instruction that was refused.
    Encodings(fn(u32) -> Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A compiler writes it on purpose, or it is the filler after the code.
    Trap,
    /// QEMU has every valid instruction that looks like it.
    Undefined,
    /// It may belong to an extension that the executor lacks.
    Unknown,
}
