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

use self::convention::VectorCalls;
use self::cpu::{Cpu, General, Register};
use self::lanes::{GRANULE, MOST_BYTES};
pub use self::prefix::PrefixError;
use self::program::{Entry, Program};
use crate::memory::{CALLER_FRAME_BYTES, Memory, PAGE};
use crate::runtime::{RUNTIME_FRAME_BYTES, SLOT_BYTES};
use crate::{
    Access, Call, CallError, Executor, Image, Junk, Region, Returned, RuntimeFunction, StartError,
};

const ARGUMENT_REGISTERS: usize = 8;
/// The general registers that a callee must keep.
const SAVED: std::ops::Range<u8> = 19..30;
/// The Z registers of which every callee must keep the low 64 bits.
const SAVED_LOW: std::ops::Range<u32> = 8..16;

pub struct SveExecutor {
    cpu: Box<Cpu>,
    program: Program,
    globals: Vec<u8>,
    vector_calls: VectorCalls,
}

impl SveExecutor {
    /// The vector length starts at 128 bits.
    pub fn new() -> Result<SveExecutor, StartError> {
        let mut memory = Memory::new()?;
        memory.place(Region::Runtime, &[0; PAGE], &[0; PAGE]);
        let cpu = Box::new(Cpu::new(memory));
        let (program, vector_calls) = Default::default();
        Ok(SveExecutor { cpu, program, globals: Vec::new(), vector_calls })
    }

    /// Puts junk in the flags and in every bit that a callee may change.
    fn dirty_scratch(&mut self, junk: &mut Junk) {
        let cpu = &mut *self.cpu;
        for register in (0..SAVED.start).map(General).chain([General::LINK]) {
            cpu.write(register, junk.word());
        }
        cpu.flags = junk.word() as u32 % 16;
        for number in 0..32 {
            let kept = if SAVED_LOW.contains(&number) { 8 } else { 0 };
            junk.fill(&mut cpu.vectors[Register::z(number)][kept..cpu.length]);
        }
        for (number, bytes) in (0..16).zip(junk.page().chunks(MOST_BYTES)) {
            let predicate = &mut cpu.vectors[Register::p(number)][..cpu.length];
            predicate.iter_mut().zip(bytes).for_each(|(bit, byte)| *bit = byte & 1);
        }
    }

    /// Does what a caller does. Gives the stack pointer at the call, and the end of the arguments.
    fn pass_arguments(&mut self, call: &Call, junk: &mut Junk) -> Result<(u64, u64), CallError> {
        let on_stack = call.arguments.len().saturating_sub(ARGUMENT_REGISTERS) as u64;
        let stack = (Region::Stack.end() - CALLER_FRAME_BYTES - 8 * on_stack) & !15;
        for (index, argument) in call.arguments.iter().enumerate() {
            let bits = junk.above(argument.bits, argument.width);
            match index.checked_sub(ARGUMENT_REGISTERS) {
                None => self.cpu.write(General(index as u8), bits),
                Some(slot) => {
                    self.cpu.memory.write(stack + 8 * slot as u64, &bits.to_le_bytes())?
                }
            }
        }
        self.cpu.write(General::LINK, self.cpu.memory.address_map().base(Region::Runtime));
        self.cpu.write(General::STACK, stack);
        Ok((stack, stack + 8 * on_stack))
    }

    /// Runs from `entry` until the call returns.
    fn run(&mut self, call: &Call, junk: &mut Junk) -> Result<(), CallError> {
        let (mut address, end) = (call.entry, self.cpu.read(General::LINK));
        self.vector_calls.clear();
        for _ in 0..call.fuel {
            self.vector_calls.check_return(&self.cpu, address)?;
            if address == end {
                return Ok(());
            }
            address = match self.program.entries.get(self.program.index_of(address)) {
                Some(&entry) => self.run_to_jump(address, entry)?,
                None => self.leave_code(address, junk)?,
            };
        }
        Err(CallError::OutOfFuel { blocks: call.fuel })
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

    /// Follows a jump to where no instruction is. If a runtime function is there, carries it out
    /// and gives the address that it returns to.
    fn leave_code(&mut self, address: u64, junk: &mut Junk) -> Result<u64, CallError> {
        let cpu = &mut *self.cpu;
        let (region, offset) = cpu.memory.grant(address, Access::Fetch)?;
        if region != Region::Runtime {
            return Err(CallError::Trap { offset: offset as u64 });
        }
        let (stack, return_address) = (cpu.read(General::STACK), cpu.read(General::LINK));
        if !stack.is_multiple_of(16) {
            return Err(CallError::MisalignedStack);
        }
        let frame = stack.wrapping_sub(RUNTIME_FRAME_BYTES);
        junk.fill(cpu.memory.bytes(frame, RUNTIME_FRAME_BYTES, Access::Write)?);
        let function = RuntimeFunction::in_slot(offset as u64 / SLOT_BYTES);
        let arguments = std::array::from_fn(|index| cpu.read(General(index as u8)));
        let result = function.run(arguments, &mut cpu.memory, junk)?;
        self.dirty_scratch(junk);
        self.cpu.write(General(0), result as u64);
        self.cpu.write(General(1), (result >> 64) as u64);
        Ok(return_address)
    }

    /// Checks the registers that were set from `junk`, in the same order.
    fn check_saved(&self, mut junk: Junk) -> Result<(), CallError> {
        let general = SAVED.map(|number| ('x', number.into(), self.cpu.read(General(number))));
        let low = SAVED_LOW.map(|number| ('d', number, self.cpu.lane(Register::z(number), 3, 0)));
        match general.chain(low).find(|&(_, _, value)| value != junk.word()) {
            Some((bank, number, _)) => {
                Err(CallError::ClobberedRegister { register: format!("{bank}{number}") })
            }
            None => Ok(()),
        }
    }
}

impl Executor for SveExecutor {
    fn load(&mut self, image: &Image) {
        self.globals.clone_from(&image.globals);
        self.cpu.memory.load(image, 0);
        self.program.load(image);
    }

    fn set_vector_length(&mut self, bits: u32) {
        let length = bits as usize / 8;
        assert!(bits.is_multiple_of(128) && (GRANULE..=MOST_BYTES).contains(&length));
        self.cpu.length = length;
    }

    fn call(&mut self, call: &Call) -> Result<Returned<'_>, CallError> {
        let mut junk = Junk::new(call.seed);
        self.cpu.memory.reset(&self.globals, call.buffers, junk.page());
        self.dirty_scratch(&mut junk);
        let saved = junk;
        SAVED.for_each(|number| self.cpu.write(General(number), junk.word()));
        for register in SAVED_LOW.map(Register::z) {
            lanes::set(&mut self.cpu.vectors[register], 3, 0, junk.word());
        }
        let (stack, caller_frame) = self.pass_arguments(call, &mut junk)?;

        self.run(call, &mut junk)?;

        let bytes = self.cpu.read(General::STACK).wrapping_sub(stack) as i64;
        if bytes != 0 {
            return Err(CallError::UnbalancedStack { bytes });
        }
        self.check_saved(saved)?;
        self.cpu.memory.check_guards(caller_frame)?;
        let result = self.cpu.read(General(0));
        let (globals, buffers) = self.cpu.memory.writable();
        Ok(Returned { result, globals, buffers })
    }
}
