//! Runs code in a child process: on the host's processor, or under QEMU.
//!
//! This is the second opinion on the other executors, so it shares their address map and junk
//! and none of their knowledge of instructions. The host keeps the memory, and copies what is
//! writable to the child and back around each stretch of code.

mod child;
mod confine;
mod stub;

use std::sync::LazyLock;
use std::time::Duration;

use nix::libc;
use strum::VariantArray;

use self::child::{Child, Mapped, lost};
use self::stub::{FILE, FILE_BYTES, SIGNALLED, SLOT, Stub, TARGET, VECTORS};
use crate::caller::Processor;
use crate::convention::{Convention, Register};
use crate::memory::{Memory, PAGE};
use crate::rules::{self, UNDEFINED, aarch64, x86_64};
use crate::{
    Access, Architecture, Call, CallError, Executor, Image, Junk, Region, Returned, StartError,
};

/// The top of the stack, which is always copied. Below it, no junk is put.
const COPIED_STACK_BYTES: u64 = 2 * PAGE as u64;
/// A call may halt once for this much of its fuel before the copying counts against its time.
const FUEL_PER_HALT: u64 = 16;
/// Each is a round trip to the child, so that millions would take minutes.
const MOST_HALTS: u64 = 50_000;
const PR_SVE_SET_VL: i32 = 50;

pub struct ProcessExecutor {
    architecture: Architecture,
    convention: &'static Convention,
    stub: &'static Stub,
    emulator: Option<&'static str>,
    /// An error ends it, and the next call starts another.
    child: Option<Child>,
    mapped: [Mapped; Region::VARIANTS.len()],
    has_new_code: bool,
    memory: Memory,
    globals: Vec<u8>,
    registers: Vec<u8>,
    vector_length: u32,
    /// The child's CPU time at which the present call is given up, once it has started.
    deadline: Option<Duration>,
    /// How often the present call has halted.
    halts: u64,
}

impl ProcessExecutor {
    /// Fails if the host needs QEMU for this architecture and lacks it, or cannot confine a process.
    pub fn new(architecture: Architecture) -> Result<ProcessExecutor, StartError> {
        static X86_64: LazyLock<Stub> = LazyLock::new(|| Stub::new(Architecture::X86_64));
        static AARCH64: LazyLock<Stub> = LazyLock::new(|| Stub::new(Architecture::AArch64));
        let convention = Convention::of(architecture).ok_or(unicorn_engine::uc_error::ARCH)?;
        let mut registers = vec![0; FILE_BYTES];
        let (stub, emulator): (&Stub, _) = if architecture == Architecture::X86_64 {
            // The flag that the area holds the SSE registers alone.
            registers[VECTORS + 512] = 2;
            (&X86_64, (!Self::is_native(architecture)).then_some("qemu-x86_64"))
        } else {
            Junk::new(0).fill(&mut registers[VECTORS..]);
            (&AARCH64, Some("qemu-aarch64"))
        };
        let mut memory = Memory::new()?;
        memory.place(Region::Runtime, &stub.halts, &stub.halts);
        let runner = emulator.unwrap_or("the host CPU");
        let child =
            Child::start(stub, emulator).map_err(|cause| StartError::Process { runner, cause })?;
        Ok(ProcessExecutor {
            architecture,
            convention,
            stub,
            emulator,
            child: Some(child),
            mapped: Default::default(),
            has_new_code: true,
            memory,
            globals: Vec::new(),
            registers,
            vector_length: 128,
            deadline: None,
            halts: 0,
        })
    }

    /// Such as "the host CPU".
    pub fn name(&self) -> &'static str {
        self.emulator.unwrap_or("the host CPU")
    }

    /// Whether an architecture's code runs on the host's own processor.
    pub fn is_native(architecture: Architecture) -> bool {
        architecture == Architecture::X86_64 && cfg!(target_arch = "x86_64")
    }

    /// A child whose regions are those of the host's memory.
    fn ready_child(&mut self) -> Result<Child, CallError> {
        let has_new_code = std::mem::take(&mut self.has_new_code) || self.child.is_none();
        if self.child.is_none() {
            self.mapped = Default::default();
        }
        let start = || Child::start(self.stub, self.emulator);
        let child = self.child.take().map_or_else(start, Ok);
        let (mut child, address_map) = (child.map_err(|_| lost())?, self.memory.address_map());
        for (&region, mapped) in Region::VARIANTS.iter().zip(&mut self.mapped) {
            let wanted = Mapped { address_map, extent: self.memory.extent(region) };
            let is_fixed = !region.permits(Access::Write);
            if wanted != *mapped || is_fixed && has_new_code {
                let contents =
                    is_fixed.then(|| self.memory.tail(address_map.base(region), Access::Read).ok());
                let contents = contents.flatten().unwrap_or_default();
                child.map(region, std::mem::replace(mapped, wanted), wanted, contents);
            }
        }
        Ok(child)
    }

    /// The address and size of each part of writable memory that is always in use.
    fn usual_parts(&self) -> [(u64, usize); 3] {
        let whole = |region| (self.memory.address_map().base(region), self.memory.extent(region));
        let top = (Region::Stack.end() - COPIED_STACK_BYTES, COPIED_STACK_BYTES as usize);
        [whole(Region::Globals), whole(Region::Buffers), top]
    }

    /// The same of the rest of the stack, down to the stack pointer.
    fn deep_stack(&self) -> (u64, usize) {
        let (pointer, top) =
            (self.read(self.convention.stack_pointer), Region::Stack.end() - COPIED_STACK_BYTES);
        let floor = (pointer - pointer % PAGE as u64).clamp(Region::Stack.base(), top);
        (floor, (top - floor) as usize)
    }

    fn word_at(&self, offset: usize) -> u64 {
        u64::from_le_bytes(*self.registers[offset..].first_chunk().expect("the file goes on"))
    }

    /// The error for the signal that the stub has caught.
    fn signal(&mut self) -> CallError {
        let [signal, address] = [0, 1].map(|index| self.read(self.convention.arguments[index]));
        // The place of a system call's signal is just past its two bytes.
        let address = address.wrapping_sub(if signal as i32 == libc::SIGSYS { 2 } else { 0 });
        let (architecture, offset) =
            (self.architecture, self.memory.address_map().code_offset(address));
        let code = match self.memory.tail(address, Access::Fetch) {
            Ok(code) => code,
            Err(error) => return error,
        };
        let word = code.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
        match (signal as i32, architecture) {
            (libc::SIGFPE, _) => CallError::Division,
            (libc::SIGTRAP, _) => CallError::Trap { offset },
            (libc::SIGILL | libc::SIGSYS, _) => match rules::refused(architecture, code, offset) {
                CallError::Unsupported(_)
                    if architecture == Architecture::AArch64 && aarch64::looks_basic(word) =>
                {
                    CallError::IllegalInstruction { offset, rule: UNDEFINED }
                }
                error => error,
            },
            // A privileged instruction raises the same signal as a bad access.
            (_, Architecture::X86_64)
                if let Err(error @ CallError::IllegalInstruction { .. }) =
                    x86_64::check(code, offset) =>
            {
                error
            }
            _ => CallError::BadAccess { offset },
        }
    }

    /// Far more than right code needs, with QEMU's translation of it.
    fn patience(&self, fuel: u64) -> Duration {
        let code_bytes = self.memory.extent(Region::Code) as u64;
        Duration::from_millis(200) + Duration::from_nanos(200 * fuel + 1000 * code_bytes)
    }
}

impl Processor for ProcessExecutor {
    fn convention(&self) -> &'static Convention {
        self.convention
    }

    fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    fn read(&self, register: Register) -> u64 {
        self.word_at(stub::place_of(self.architecture, register).0)
    }

    fn write(&mut self, register: Register, value: impl Into<u128>) {
        let (offset, size) = stub::place_of(self.architecture, register);
        self.registers[offset..][..size].copy_from_slice(&value.into().to_le_bytes()[..size]);
    }

    fn prepare(&mut self, call: &Call, junk: &'static [u8]) {
        (self.deadline, self.halts) = (None, 0);
        self.memory.reset(&self.globals, call.buffers, junk);
    }

    fn run_to_halt(&mut self, address: u64, fuel: u64) -> Result<u64, CallError> {
        if self.halts > MOST_HALTS {
            return Err(CallError::Unsupported(format!(
                "the time for over {MOST_HALTS} library calls"
            )));
        }
        let (mut child, patience) = (self.ready_child()?, self.patience(fuel));
        let (usual, deep) = (self.usual_parts(), self.deep_stack());
        let mut deadline = self.deadline.unwrap_or_else(|| child.cpu_time() + patience);
        if self.halts < fuel / FUEL_PER_HALT {
            let bytes: usize = usual.iter().chain([&deep]).map(|&(_, size)| size).sum();
            deadline += Duration::from_nanos(50_000 + 4 * bytes as u64);
        }
        (self.deadline, self.halts) = (Some(deadline), self.halts + 1);
        // On x86-64 no vector is kept across a call, and those in the file end well before it does.
        let (sent, kept) = match self.architecture {
            Architecture::X86_64 => (VECTORS + 576, VECTORS + 32),
            _ => {
                child.control(PR_SVE_SET_VL, [(self.vector_length / 8).into(), 0]);
                (FILE_BYTES, FILE_BYTES)
            }
        };
        self.registers[TARGET..][..8].copy_from_slice(&address.to_le_bytes());
        child.send(FILE, &self.registers[..sent]);
        for (start, size) in usual.into_iter().chain([deep]) {
            child.send(start, self.memory.bytes(start, size as u64, Access::Write)?);
        }
        child.resume();
        child.request(&[(FILE, kept), usual[0], usual[1], usual[2]]);
        child.receive(&mut self.registers[..kept], deadline)?;
        let slot = self.word_at(SLOT);
        if slot >= SIGNALLED {
            return Err(self.signal());
        }
        let deep = self.deep_stack();
        for (start, size) in usual {
            child.receive(self.memory.bytes(start, size as u64, Access::Write)?, Duration::MAX)?;
        }
        child.request(&[deep]);
        child.receive(self.memory.bytes(deep.0, deep.1 as u64, Access::Write)?, Duration::MAX)?;
        // A loop round a runtime function never keeps the host waiting long.
        if slot != 0 && child.cpu_time() > deadline {
            return Err(CallError::OutOfTime);
        }
        self.child = Some(child);
        Ok(slot)
    }
}

impl Executor for ProcessExecutor {
    fn load(&mut self, image: &Image) {
        self.globals.clone_from(&image.globals);
        self.memory.load(image, self.architecture.trap_byte());
        self.has_new_code = true;
    }

    fn set_vector_length(&mut self, bits: u32) {
        self.vector_length = bits;
    }

    fn call(&mut self, call: &Call) -> Result<Returned<'_>, CallError> {
        self.call_and_check(call)?;
        let result = self.read(self.convention.results[0]);
        let (globals, buffers) = self.memory.writable();
        Ok(Returned { result, globals, buffers })
    }
}
