//! Runs machine code without the hardware.
//!
//! An [`Executor`] holds one linked [`Image`] at a time, and makes calls into it under the
//! platform's C convention. Every call starts from a dirty machine, and depends only on the image
//! and the [`Call`], never on what ran before. This crate knows neither the IR nor any compiler.
//!
//! ```
//! use phizz_emulators::{Argument, Call, Image, Region};
//!
//! let cpu = phizz_platform::Target::X86_64.machine.cpu().unwrap();
//! let mut executor = phizz_emulators::start(cpu, cpu.first)?;
//! // lea rax, [rdi + rdi]; ret
//! executor.load(&Image { code: vec![0x48, 0x8d, 0x04, 0x3f, 0xc3], ..Image::default() });
//! let arguments = &[Argument { bits: 21, width: 64 }];
//! let call = Call { entry: Region::Code.base(), arguments, buffers: &[], fuel: 10, seed: 0 };
//! assert_eq!(executor.call(&call)?.result, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod caller;
mod environment;
mod error;
mod half;
mod junk;
mod memory;
mod process;
mod rules;
mod runtime;
mod sve;
mod unicorn;
pub mod wave;
mod word;

use phizz_platform::machine::runtime::Routine;
use phizz_platform::machine::stub::Stub;
pub use phizz_platform::machine::{AddressMap, Region};
use phizz_platform::machine::{Cpu, Machine, Runner};

pub use self::environment::{CalleeView, Environment, Exit};
pub use self::error::{Access, CallError, CallErrorKind};
pub use self::junk::Junk;
pub use self::sve::PrefixError;

/// A linked program. Each part starts at the base of its [`Region`], and must fit in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub address_map: AddressMap,
    /// The flags of its ELF header, which may choose a variant of the convention.
    pub elf_flags: u32,
    pub code: Vec<u8>,
    pub constants: Vec<u8>,
    /// The writable data as it is at the start of each call.
    pub globals: Vec<u8>,
    /// The address of each function. The stack must be aligned on entry to one.
    pub functions: Vec<u64>,
    /// Those of them that must keep z8 to z23 and p4 to p15, under the SVE calling convention.
    pub vector_functions: Vec<u64>,
    /// Those that take a pointer for their result first, which some conventions give back.
    pub result_pointer_functions: Vec<u64>,
    /// What lies at each [`AddressMap::import_address`].
    pub imports: Vec<Import>,
}

/// A symbol that a program leaves to a library.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    pub name: String,
    /// Without one, a call is unsupported. Its bytes can be read, which is all that
    /// `__stack_chk_guard` needs.
    pub routine: Option<Routine>,
}

/// An integer or a pointer. The machine holds junk above its low `width` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub bits: u64,
    pub width: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub entry: u64,
    pub arguments: &'a [Argument],
    /// The caller's memory, which is placed at the base of [`Region::Buffers`] and must fit in it.
    pub buffers: &'a [u8],
    /// The most basic blocks that may run.
    pub fuel: u64,
    /// Chooses the junk.
    pub seed: u64,
}

/// What a call left behind. The caller may use the memory as scratch space.
#[derive(Debug)]
pub struct Returned<'a> {
    /// The first 64 bits of the result registers.
    pub result: u64,
    pub globals: &'a mut [u8],
    pub buffers: &'a mut [u8],
}

/// A machine that runs one architecture's code.
pub trait Executor {
    /// Such as "the host CPU".
    fn name(&self) -> &'static str;

    /// Whether it is no emulator, and so is right where another differs.
    fn is_hardware(&self) -> bool {
        false
    }

    /// Whether the last call may have reached code that none had since the program was loaded.
    fn has_reached_new_code(&self) -> bool {
        true
    }

    /// Replaces the program.
    fn load(&mut self, image: &Image);

    /// Sets the length of scalable vectors for later calls, if the machine has them. It must be one
    /// that the target has.
    fn set_vector_length(&mut self, _bits: u32) {}

    /// Makes one call, and checks that it kept the calling convention.
    fn call(&mut self, call: &Call) -> Result<Returned<'_>, CallError> {
        self.call_in(call, &mut ())
    }

    /// The same, where the program may call back.
    fn call_in(
        &mut self,
        call: &Call,
        environment: &mut dyn Environment,
    ) -> Result<Returned<'_>, CallError>;
}

pub fn start(cpu: &'static Cpu, runner: Runner) -> Result<Box<dyn Executor>, StartError> {
    Ok(match runner {
        Runner::Unicorn(model) => Box::new(unicorn::UnicornExecutor::new(cpu, model)?),
        Runner::SveInterpreter => Box::new(sve::SveExecutor::new(cpu)?),
        Runner::Process(stub) => Box::new(process::ProcessExecutor::new(cpu, stub)?),
    })
}

/// Why no outside compiler's code can pass on this host, and what to install. It starts each process
/// that all such code needs, unless that is of the host's own kind.
pub fn obstacle(machine: Machine) -> Option<String> {
    let cpu = machine.cpu()?;
    let needed = [Some(cpu.first), cpu.second.filter(|_| cpu.needs_both)].into_iter().flatten();
    let is_own =
        |stub: &Stub| stub.on_host().is_some() && cpu.space.word_bytes == size_of::<usize>();
    let mut processes =
        needed.filter(|runner| matches!(runner, Runner::Process(stub) if !is_own(stub)));
    processes.find_map(|runner| start(cpu, runner).err()).map(|error| error.to_string())
}

/// The host would not provide an executor.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot reserve the emulator's memory: {0}")]
    Memory(#[from] std::io::Error),
    #[error("cannot start Unicorn: {0:?}")]
    Unicorn(unicorn_engine::uc_error),
    #[error("cannot run {program} under seccomp: {cause}. On Debian, `apt-get install {package}`")]
    Process { program: &'static str, package: &'static str, cause: std::io::Error },
}
