//! An interpreter for AArch64 with SVE2, at every vector length.
//!
//! It runs the scalar and NEON instructions itself too. Compiled code mixes them freely with SVE,
//! and handing each stretch to Unicorn would cost a translation, a round trip and a copy of the
//! shared registers. Loading an image decodes each word into a closure, and no step allocates.

mod convention;
mod cpu;
mod decode;
mod float;
mod lanes;
mod operation;
mod prefix;
mod program;
mod scalar;
mod shape;
#[cfg(test)]
pub(crate) mod tests;
mod vector;

use phizz_platform::machine::{self, Bank, SLOT_BYTES};

use self::convention::VectorCalls;
use self::cpu::{Cpu, General, Register};
use self::lanes::{GRANULE, MOST_BYTES};
pub use self::prefix::PrefixError;
use self::program::{Entry, Program};
use crate::caller::Processor;
use crate::memory::Memory;
use crate::{
    Access, Call, CallError, Environment, Executor, Image, Junk, Region, Returned, StartError,
};

pub struct SveExecutor {
    record: &'static machine::Cpu,
    cpu: Box<Cpu>,
    program: Program,
    vector_calls: VectorCalls,
    /// The blocks that may still run.
    fuel: u64,
}

impl SveExecutor {
    /// The vector length starts at 128 bits.
    pub fn new(record: &'static machine::Cpu) -> Result<SveExecutor, StartError> {
        let mut memory = Memory::new(record.space)?;
        memory.fill_runtime(&[0]);
        let (program, vector_calls, fuel) = Default::default();
        Ok(SveExecutor { record, cpu: Box::new(Cpu::new(memory)), program, vector_calls, fuel })
    }

    /// Runs until a branch is taken, and gives its target.
    fn run_to_jump(&mut self, mut address: u64, entry: Entry) -> Result<u64, CallError> {
        let cpu = &mut *self.cpu;
        if entry != Entry::None && !cpu.read(General::STACK).is_multiple_of(16) {
            return Err(CallError::MisalignedStack);
        }
        if entry == Entry::VectorFunction {
            self.vector_calls.enter(cpu);
        }
        for instruction in &self.program.instructions[self.program.index_of(address)..] {
            address += 4;
            cpu.next = address;
            (instruction.action)(cpu).map_err(|error| *error)?;
            if cpu.next != address {
                break;
            }
        }
        Ok(cpu.next)
    }
}

/// The interpreter has no FPCR, which so reads as zero.
impl Processor for SveExecutor {
    fn cpu(&self) -> &'static machine::Cpu {
        self.record
    }

    fn memory(&mut self) -> &mut Memory {
        &mut self.cpu.memory
    }

    fn read(&self, machine::Register(bank, number): machine::Register) -> u128 {
        match bank {
            Bank::General => self.cpu.read(General(number).or_stack()).into(),
            Bank::Vector => {
                self.record.space.read(&self.cpu.bytes(Register::z(number.into()))[..GRANULE])
            }
            Bank::Special | Bank::Float => 0,
        }
    }

    fn write(&mut self, machine::Register(bank, number): machine::Register, value: u128) {
        match (bank, number) {
            (Bank::General, _) => self.cpu.write(General(number).or_stack(), value as u64),
            (Bank::Vector, _) => {
                self.cpu.vectors[Register::z(number.into())][..GRANULE]
                    .copy_from_slice(&value.to_le_bytes());
            }
            (Bank::Special, 0) => self.cpu.flags = value as u32 >> 28,
            (Bank::Special | Bank::Float, _) => {}
        }
    }

    fn dirty_unlisted(&mut self, mut junk: Junk) {
        let cpu = &mut *self.cpu;
        for number in 0..32 {
            junk.fill(&mut cpu.vectors[Register::z(number)][GRANULE..cpu.length]);
        }
        for (number, bytes) in (0..16).zip(junk.page().chunks(MOST_BYTES)) {
            let predicate = &mut cpu.vectors[Register::p(number)][..cpu.length];
            predicate.iter_mut().zip(bytes).for_each(|(bit, byte)| *bit = byte & 1);
        }
    }

    fn prepare(&mut self, call: &Call) {
        self.fuel = call.fuel;
        self.vector_calls.clear();
    }

    fn run_to_halt(&mut self, mut address: u64, fuel: u64) -> Result<u64, CallError> {
        while self.fuel > 0 {
            self.fuel -= 1;
            self.vector_calls.check_return(&self.cpu, address)?;
            let Some(&entry) = self.program.entries.get(self.program.index_of(address)) else {
                return match self.cpu.memory.grant(address, Access::Fetch)? {
                    (Region::Runtime, offset) => Ok(offset as u64 / SLOT_BYTES),
                    (_, offset) => Err(CallError::Trap { offset: offset as u64 }),
                };
            };
            address = self.run_to_jump(address, entry)?;
        }
        Err(CallError::OutOfFuel { blocks: fuel })
    }
}

impl Executor for SveExecutor {
    fn name(&self) -> &'static str {
        "the SVE interpreter"
    }

    fn load(&mut self, image: &Image) {
        self.cpu.memory.load(image);
        self.program.load(image);
    }

    fn set_vector_length(&mut self, bits: u32) {
        let length = bits as usize / 8;
        assert!(bits.is_multiple_of(128) && (GRANULE..=MOST_BYTES).contains(&length));
        self.cpu.length = length;
    }

    fn call_in(
        &mut self,
        call: &Call,
        environment: &mut dyn Environment,
    ) -> Result<Returned<'_>, CallError> {
        self.call_and_check(call, environment)?;
        Ok(self.returned())
    }
}
