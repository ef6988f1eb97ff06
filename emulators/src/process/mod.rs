//! Runs code in a child process: on the host's processor, or under QEMU.
//!
//! This is the second opinion on the other executors, so it shares their memory layout and junk
//! and none of their knowledge of instructions. The host keeps the memory, and copies what is
//! writable to the child and back around each stretch of code.

mod child;
mod stub;

use std::sync::LazyLock;
use std::time::Duration;

use strum::VariantArray;

use self::child::Child;
use self::stub::{ARM_SYSTEM_CALL, FILE, FILE_BYTES, SLOT, Stub, TARGET, VECTORS};
use crate::caller::Processor;
use crate::convention::{Convention, Register};
use crate::memory::{Memory, PAGE};
use crate::{
    Access, Architecture, Call, Executor, Fault, Image, Junk, Region, Returned, StartError,
};

/// The top of the stack, which is always copied. Below it, no junk is put.
const COPIED_STACK_BYTES: u64 = 2 * PAGE as u64;
const PR_SVE_SET_VL: i32 = 50;

pub struct ProcessExecutor {
    architecture: Architecture,
    convention: &'static Convention,
    stub: &'static Stub,
    emulator: Option<&'static str>,
    /// A fault ends it, and the next call starts another.
    child: Option<Child>,
    /// The accessible bytes of each region in the child.
    mapped: [usize; Region::VARIANTS.len()],
    has_new_code: bool,
    memory: Memory,
    globals: Vec<u8>,
    registers: Vec<u8>,
    vector_length: u32,
    /// The child's CPU time at which the present call is given up, once it has started.
    deadline: Option<Duration>,
}

impl ProcessExecutor {
    /// Fails if the host needs QEMU for this architecture and lacks it, or cannot confine a process.
    pub fn new(architecture: Architecture) -> Result<ProcessExecutor, StartError> {
        static X86_64: LazyLock<Stub> = LazyLock::new(|| Stub::new(Architecture::X86_64));
        static AARCH64: LazyLock<Stub> = LazyLock::new(|| Stub::new(Architecture::AArch64));
        let convention = Convention::of(architecture).ok_or(unicorn_engine::uc_error::ARCH)?;
        let mut registers = vec![0; FILE_BYTES];
        let (stub, emulator): (&Stub, _) = if architecture == Architecture::X86_64 {
            // The default MXCSR, and the flag that the area holds the SSE registers alone.
            registers[VECTORS + 24..][..2].copy_from_slice(&0x1f80u16.to_le_bytes());
            registers[VECTORS + 512] = 2;
            (&X86_64, (!cfg!(target_arch = "x86_64")).then_some("qemu-x86_64"))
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
        })
    }

    /// Such as "the host CPU".
    pub fn name(&self) -> &'static str {
        self.emulator.unwrap_or("the host CPU")
    }

    /// A child whose regions are those of the host's memory.
    fn ready_child(&mut self) -> Result<Child, Fault> {
        let has_new_code = std::mem::take(&mut self.has_new_code) || self.child.is_none();
        // QEMU would pass a system call on to the host.
        let code = self.memory.tail(Region::Code.base(), Access::Read)?;
        let is_system_call =
            |word: &[u8; 4]| u32::from_le_bytes(*word) & 0xffe0_001f == ARM_SYSTEM_CALL;
        let may_escape = || match self.architecture {
            Architecture::X86_64 => {
                code.array_windows().any(|pair| matches!(pair, [0x0f, 0x05] | [0xcd, 0x80]))
            }
            _ => code.as_chunks().0.iter().any(is_system_call),
        };
        if has_new_code && self.emulator.is_some() && may_escape() {
            self.has_new_code = true;
            return Err(Fault::Unsupported("system calls".into()));
        }
        if self.child.is_none() {
            self.mapped = Default::default();
        }
        let start = || Child::start(self.stub, self.emulator);
        let child = self.child.take().map_or_else(start, Ok);
        let mut child = child.map_err(|_| Fault::Unsupported("a process".into()))?;
        for (&region, mapped) in Region::VARIANTS.iter().zip(&mut self.mapped) {
            let (extent, is_fixed) = (self.memory.extent(region), !region.permits(Access::Write));
            if extent != *mapped || is_fixed && has_new_code {
                let contents = is_fixed.then(|| self.memory.tail(region.base(), Access::Read).ok());
                let contents = contents.flatten().unwrap_or_default();
                child.map(region, std::mem::replace(mapped, extent), extent, contents);
            }
        }
        Ok(child)
    }

    /// The parts of writable memory that are in use, by their addresses and sizes.
    fn writable_parts(&self) -> [(u64, usize); 3] {
        let stack = Region::Stack;
        let pointer = self.read(self.convention.stack_pointer);
        let floor =
            (pointer - pointer % PAGE as u64).clamp(stack.base(), stack.end() - COPIED_STACK_BYTES);
        let whole = |region: Region| (region.base(), self.memory.extent(region));
        [whole(Region::Globals), whole(Region::Buffers), (floor, (stack.end() - floor) as usize)]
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
        let bytes = &self.registers[stub::place_of(self.architecture, register).0..];
        u64::from_le_bytes(*bytes.first_chunk().expect("a register has eight bytes"))
    }

    fn write(&mut self, register: Register, value: impl Into<u128>) {
        let (offset, size) = stub::place_of(self.architecture, register);
        self.registers[offset..][..size].copy_from_slice(&value.into().to_le_bytes()[..size]);
    }

    fn prepare(&mut self, call: &Call, junk: &'static [u8]) {
        self.deadline = None;
        self.memory.reset(&self.globals, call.buffers, junk);
    }

    fn run_to_halt(&mut self, address: u64, fuel: u64) -> Result<u64, Fault> {
        let (mut child, patience) = (self.ready_child()?, self.patience(fuel));
        let deadline = *self.deadline.get_or_insert_with(|| child.cpu_time() + patience);
        // On x86-64 no vector is kept across a call, and those in the file end well before it does.
        let (sent, kept) = match self.architecture {
            Architecture::X86_64 => (VECTORS + 576, VECTORS),
            _ => {
                child.control(PR_SVE_SET_VL, [(self.vector_length / 8).into(), 0]);
                (FILE_BYTES, FILE_BYTES)
            }
        };
        self.registers[TARGET..][..8].copy_from_slice(&address.to_le_bytes());
        child.send(FILE, &self.registers[..sent]);
        for (start, size) in self.writable_parts() {
            child.send(start, self.memory.bytes(start, size as u64, Access::Write)?);
        }
        child.resume();
        child.request(FILE, kept);
        child.receive(&mut self.registers[..kept], deadline)?;

        let parts = self.writable_parts();
        parts.iter().for_each(|&(start, size)| child.request(start, size));
        for (start, size) in parts {
            child.receive(self.memory.bytes(start, size as u64, Access::Write)?, Duration::MAX)?;
        }
        // A loop round a runtime function never keeps the host waiting long.

        let slot = self.registers[SLOT].into();
        if slot != 0 && child.cpu_time() > deadline {
            return Err(Fault::OutOfTime);
        }
        self.child = Some(child);
        Ok(slot)
    }
}

impl Executor for ProcessExecutor {
    fn load(&mut self, image: &Image) {
        self.globals.clone_from(&image.globals);
        self.memory.place(Region::Code, &image.code, &[self.architecture.trap_byte(); PAGE]);
        self.memory.place(Region::Constants, &image.constants, Junk::new(0).page());
        self.has_new_code = true;
    }

    fn set_vector_length(&mut self, bits: u32) {
        self.vector_length = bits;
    }

    fn call(&mut self, call: &Call) -> Result<Returned<'_>, Fault> {
        self.call_and_check(call)?;
        let result = self.read(self.convention.results[0]);
        let (globals, buffers) = self.memory.writable();
        Ok(Returned { result, globals, buffers })
    }
}
