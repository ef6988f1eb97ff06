//! Runs machine code without the hardware.
//!
//! An [`Executor`] holds one linked [`Image`] at a time, and makes calls into it under the
//! platform's C convention. Every call starts from a dirty machine, and depends only on the image
//! and the [`Call`], never on what ran before. This crate knows neither the IR nor any compiler.
//!
//! ```
//! use phizz_emulators::{Architecture, Argument, Call, Executor, Image, Region, UnicornExecutor};
//!
//! let mut executor = UnicornExecutor::new(Architecture::X86_64)?;
//! // lea rax, [rdi + rdi]; ret
//! executor.load(&Image { code: vec![0x48, 0x8d, 0x04, 0x3f, 0xc3], ..Image::default() });
//! let arguments = &[Argument { bits: 21, width: 64 }];
//! let call = Call { entry: Region::Code.base(), arguments, buffers: &[], fuel: 10, seed: 0 };
//! assert_eq!(executor.call(&call)?.result, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod caller;
mod convention;
mod error;
mod junk;
mod memory;
mod process;
mod rules;
mod runtime;
mod sve;
mod unicorn;
pub mod wave;
mod word;

pub use phizz_platform::Architecture;

pub use error::{Access, CallError, CallErrorKind};
pub use junk::Junk;
pub use memory::{AddressMap, Region};
pub use process::ProcessExecutor;
pub use runtime::RuntimeFunction;
pub use sve::{PrefixError, SveExecutor};
pub use unicorn::UnicornExecutor;

/// A linked program. Each part starts at the base of its [`Region`], and must fit in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub address_map: AddressMap,
    pub code: Vec<u8>,
    pub constants: Vec<u8>,
    /// The writable data as it is at the start of each call.
    pub globals: Vec<u8>,
    /// The address of each function. The stack must be aligned on entry to one.
    pub functions: Vec<u64>,
    /// Those of them that must keep z8 to z23 and p4 to p15, under the SVE calling convention.
    pub vector_functions: Vec<u64>,
    /// Those that take a pointer for their result first, and on x86-64 must give it back in `rax`.
    pub result_pointer_functions: Vec<u64>,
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
    /// The whole of the first result register.
    pub result: u64,
    pub globals: &'a mut [u8],
    pub buffers: &'a mut [u8],
}

/// A machine that runs one architecture's code.
pub trait Executor {
    /// Replaces the program.
    fn load(&mut self, image: &Image);

    /// Sets the length of scalable vectors for later calls, if the machine has them. It must be a
    /// multiple of 128, up to 2,048.
    fn set_vector_length(&mut self, _bits: u32) {}

    /// Makes one call, and checks that it kept the calling convention.
    fn call(&mut self, call: &Call) -> Result<Returned<'_>, CallError>;
}

/// The host would not provide an executor, usually for want of address space.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot reserve the emulator's memory: {0}")]
    Memory(#[from] std::io::Error),
    #[error("cannot start Unicorn: {0:?}")]
    Unicorn(unicorn_engine::uc_error),
    #[error("cannot run code on {runner}: {cause}")]
    Process { runner: &'static str, cause: std::io::Error },
}
