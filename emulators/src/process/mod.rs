//! Runs code in a child process: on the host's processor, or under QEMU.
//!
//! It shares the other executors' address map and junk, and none of their knowledge of instructions.
//! The host and the child share the memory and a register file, and take turns, so a stretch of code
//! costs one round trip. There is a child for each vector length, which lives for many programs.

mod child;
mod confine;
mod executable;

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use nix::libc;
use phizz_platform::machine::stub::{FILE, INFO, PC, REGISTERS_END, Stub, VECTORS};
use phizz_platform::machine::{Cpu, PAGE, Register, SLOT_BYTES};

use self::child::{Backing, Child, Shared, Window, lost};
use crate::caller::Processor;
use crate::memory::Memory;
use crate::{
    Access, Call, CallError, Environment, Executor, Image, Junk, Region, Returned, StartError,
    rules,
};

/// Only the top of the stack is filled with junk and mapped. A call that goes deeper starts again
/// with more, and the next keeps it unless that is dear.
const LEAST_STACK: usize = 4 * PAGE;
const MOST_KEPT_STACK: usize = 64 * PAGE;
/// QEMU's memory grows with all that it has translated, so it is replaced after this much code.
const CODE_BYTES_PER_CHILD: usize = 4 << 20;
/// A call may halt once for this much of its fuel before the round trips count against its time.
const FUEL_PER_HALT: u64 = 16;
/// Each is a round trip to the child, so that millions would take minutes.
const MOST_HALTS: u64 = 50_000;

pub struct ProcessExecutor {
    cpu: &'static Cpu,
    stub: &'static Stub,
    backing: Backing,
    /// By vector length. One that does not answer in time is dropped.
    children: HashMap<u32, Child>,
    shared: Shared,
    memory: Memory,
    vector_length: u32,
    stack_bytes: usize,
    /// Whether the present call has reached below those.
    needs_more_stack: bool,
    /// The child's CPU time at which the present call is given up, once it has started.
    deadline: Option<Duration>,
    /// How often the present call has halted.
    halts: u64,
    /// The function of this image that last killed a child. Each further input would cost another.
    fatal_entry: Option<u64>,
}

impl ProcessExecutor {
    /// Fails if the host needs QEMU for this stub and lacks it, or cannot confine a process.
    pub fn new(cpu: &'static Cpu, stub: &'static Stub) -> Result<ProcessExecutor, StartError> {
        let (mut shared, vector_length) = (Shared::new()?, 128);
        let mut memory = Memory::in_file(cpu.space, &shared.file)?;
        memory.fill_runtime(&stub.code[..SLOT_BYTES as usize]);
        // A kernel need not run 32-bit code.
        let on_host = stub.on_host().map(Backing::Host);
        let mut started = Err(io::ErrorKind::NotFound.into());
        for backing in on_host.into_iter().chain(stub.qemu.cpus.iter().copied().map(Backing::Qemu))
        {
            started = started.or_else(|_| {
                Child::start(stub, cpu.space, backing, vector_length, &mut shared)
                    .map(|it| (backing, it))
            });
        }
        let (program, package) = (stub.qemu.program, stub.qemu.package);
        let (backing, child) =
            started.map_err(|cause| StartError::Process { program, package, cause })?;
        Ok(ProcessExecutor {
            cpu,
            stub,
            backing,
            children: [(vector_length, child)].into(),
            shared,
            memory,
            vector_length,
            stack_bytes: LEAST_STACK,
            needs_more_stack: false,
            deadline: None,
            halts: 0,
            fatal_entry: None,
        })
    }

    /// A child whose regions are those of the host's memory.
    fn ready_child(&mut self) -> Result<Child, CallError> {
        let length = self.vector_length;
        let start =
            || Child::start(self.stub, self.cpu.space, self.backing, length, &mut self.shared);
        let mut child = self.children.remove(&length).map_or_else(start, Ok).map_err(|_| lost())?;
        for region in Region::ALL {
            let (base, end) = (self.memory.address_map().base(region), self.memory.extent(region));
            let start = if region == Region::Stack { end - self.stack_bytes } else { 0 };
            child.open(region, Window { base, start, end });
        }
        Ok(child)
    }

    fn word_at(&self, offset: usize) -> u64 {
        self.cpu.space.read_word(&self.shared.registers[offset..])
    }

    /// The error for the signal that `info` describes, which came at `place`.
    fn signal(&mut self, info: u64, place: u64) -> CallError {
        let (space, map) = (self.cpu.space, self.memory.address_map());
        let info = self.shared.registers.get(info.wrapping_sub(FILE) as usize..);
        let Some(info) = info.and_then(|info| info.first_chunk::<24>()) else { return lost() };
        // Three `int`s come before the address.
        let signal = space.read(&info[..4]) as i32;
        let address = space.read_word(&info[12usize.next_multiple_of(space.word_bytes)..]);
        self.needs_more_stack = matches!(map.locate(address), Some((Region::Stack, offset))
            if offset < Region::Stack.capacity() - self.stack_bytes);
        let place = match signal {
            libc::SIGILL | libc::SIGFPE => address,
            // It is just past x86's two bytes.
            libc::SIGSYS => place.wrapping_sub(2),
            _ => place,
        };
        let offset = map.code_offset(place);
        let refusal = match self.memory.tail(place, Access::Fetch) {
            Ok(code) => rules::refused(self.cpu, code, offset, signal == libc::SIGILL),
            Err(error) => return error,
        };
        match (signal, refusal) {
            (libc::SIGTRAP, _) | (libc::SIGFPE, CallError::Trap { .. }) => {
                CallError::Trap { offset }
            }
            (libc::SIGFPE, _) => CallError::Division,
            // A privileged instruction of x86 raises the same signal as a bad access.
            (libc::SIGILL | libc::SIGSYS, error)
            | (_, error @ CallError::IllegalInstruction { .. }) => error,
            _ => CallError::BadAccess { offset },
        }
    }

    /// Far more than right code needs, with QEMU's translation of it.
    fn patience(&self, fuel: u64) -> Duration {
        let code_bytes = self.memory.extent(Region::Code) as u64;
        let memory_bytes = self.stack_bytes + self.memory.extent(Region::Buffers);
        let nanoseconds = 200 * fuel + 1000 * code_bytes + 10 * memory_bytes as u64;
        Duration::from_millis(200) + Duration::from_nanos(nanoseconds)
    }
}

impl Processor for ProcessExecutor {
    fn cpu(&self) -> &'static Cpu {
        self.cpu
    }

    fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    fn read(&self, register: Register) -> u128 {
        let bytes = &self.shared.registers[self.stub.offset_of(self.cpu, register)..];
        self.cpu.space.read(&bytes[..self.cpu.register_bytes(register.0)])
    }

    fn write(&mut self, register: Register, value: u128) {
        let bytes = &mut self.shared.registers[self.stub.offset_of(self.cpu, register)..];
        self.cpu.space.write(&mut bytes[..self.cpu.register_bytes(register.0)], value);
    }

    fn prepare(&mut self, call: &Call) {
        (self.deadline, self.halts, self.needs_more_stack) = (None, 0, false);
        self.memory.fill_stack_from(Region::Stack.capacity() - self.stack_bytes);
        self.shared.registers[..VECTORS].fill(0);
        Junk::new(call.seed).fill(&mut self.shared.registers[VECTORS..REGISTERS_END]);
    }

    fn run_to_halt(&mut self, address: u64, fuel: u64) -> Result<u64, CallError> {
        if self.halts > MOST_HALTS {
            let cause = format!("the time for over {MOST_HALTS} library calls");
            return Err(CallError::Unsupported(cause));
        }
        let (mut child, space) = (self.ready_child()?, self.cpu.space);
        let mut deadline = self.deadline.unwrap_or_else(|| child.cpu_time() + self.patience(fuel));
        if self.halts < fuel / FUEL_PER_HALT {
            deadline += Duration::from_micros(100);
        }
        (self.deadline, self.halts) = (Some(deadline), self.halts + 1);
        space.write(&mut self.shared.registers[PC..][..space.word_bytes], address.into());
        child.resume(deadline)?;
        // A loop round a runtime function never keeps the host waiting long.
        let is_late = self.halts > 1 && child.cpu_time() > deadline;
        self.children.insert(self.vector_length, child);
        let (place, info) = (self.word_at(PC), self.word_at(INFO));
        match self.memory.address_map().locate(place) {
            _ if info != 0 => Err(self.signal(info, place)),
            _ if is_late => Err(CallError::OutOfTime),
            Some((Region::Runtime, offset)) => Ok(offset as u64 / SLOT_BYTES),
            _ => Err(lost()),
        }
    }
}

impl Executor for ProcessExecutor {
    fn name(&self) -> &'static str {
        if self.is_hardware() { "the host CPU" } else { self.stub.qemu.program }
    }

    fn is_hardware(&self) -> bool {
        matches!(self.backing, Backing::Host(_))
    }

    fn load(&mut self, image: &Image) {
        let mut image = image.clone();
        if let Some(work_around) = self.stub.qemu.work_around.filter(|_| !self.is_hardware()) {
            work_around.apply(&mut image.code);
        }
        self.memory.load(&image);
        (self.stack_bytes, self.fatal_entry) = (LEAST_STACK, None);
        self.children.retain(|_, child| child.code_bytes < CODE_BYTES_PER_CHILD);
        self.children.values_mut().for_each(|child| child.has_old_code = true);
    }

    fn set_vector_length(&mut self, bits: u32) {
        self.vector_length = bits;
    }

    fn call_in(
        &mut self,
        call: &Call,
        environment: &mut dyn Environment,
    ) -> Result<Returned<'_>, CallError> {
        if self.fatal_entry == Some(call.entry) {
            return Err(lost());
        }
        self.stack_bytes = self.stack_bytes.min(MOST_KEPT_STACK);
        while let Err(error) = self.call_and_check(call, environment) {
            if !self.needs_more_stack {
                self.fatal_entry = (error == lost()).then_some(call.entry);
                return Err(error);
            }
            self.stack_bytes = (4 * self.stack_bytes).min(Region::Stack.capacity());
        }
        Ok(self.returned())
    }
}
