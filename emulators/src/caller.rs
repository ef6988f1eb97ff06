//! The caller's side of the C convention, for any processor whose registers the host can set.

use crate::convention::{Control, Convention, Register};
use crate::memory::{CALLER_FRAME_BYTES, Memory};
use crate::runtime::RUNTIME_FRAME_BYTES;
use crate::{Access, Call, CallError, Junk, Region, RuntimeFunction};

/// The most callee-saved registers of any convention.
const MOST_SAVED: usize = 19;

/// Two processors that are given the same call start from the same junk.
pub(crate) trait Processor {
    fn convention(&self) -> &'static Convention;

    fn memory(&mut self) -> &mut Memory;

    fn read(&self, register: Register) -> u64;

    /// A register takes as many of the low bits as it has.
    fn write(&mut self, register: Register, value: impl Into<u128>);

    /// Sets the fuel and the memory for a call.
    fn prepare(&mut self, call: &Call, junk: &'static [u8]);

    /// Runs from `address` to a halt in the runtime region, and gives its slot there.
    fn run_to_halt(&mut self, address: u64, fuel: u64) -> Result<u64, CallError>;

    /// Puts junk in the flags and in every register that a callee may change.
    fn dirty_scratch(&mut self, junk: &mut Junk) {
        for &register in &self.convention().scratch {
            self.write(register, junk.word());
        }
        for (&register, &bytes) in
            self.convention().scratch_vectors.iter().zip(junk.page().as_chunks().0)
        {
            self.write(register, u128::from_le_bytes(bytes));
        }
        self.write(self.convention().flags, junk.word() & self.convention().condition_bits);
    }

    /// Does what a caller does. Gives the stack pointer at the call, and the end of the arguments.
    fn pass_arguments(&mut self, call: &Call, junk: &mut Junk) -> Result<(u64, u64), CallError> {
        let in_registers = call.arguments.len().min(self.convention().arguments.len());
        for (&register, argument) in self.convention().arguments.iter().zip(call.arguments) {
            self.write(register, junk.above(argument.bits, argument.width));
        }
        let on_stack = &call.arguments[in_registers..];
        let stack = (Region::Stack.end() - CALLER_FRAME_BYTES - 8 * on_stack.len() as u64) & !15;
        let mut slot = stack;
        for argument in on_stack {
            self.memory().write(slot, &junk.above(argument.bits, argument.width).to_le_bytes())?;
            slot += 8;
        }
        let return_address = self.memory().address_map().base(Region::Runtime);
        match self.convention().link {
            Some(link) => self.write(link, return_address),
            None => self.memory().write(stack - 8, &return_address.to_le_bytes())?,
        }
        self.write(self.convention().stack_pointer, stack - self.convention().pushed_bytes());
        Ok((stack, slot))
    }

    /// Carries out a runtime function, and gives the address that it returns to.
    fn serve(&mut self, function: RuntimeFunction, junk: &mut Junk) -> Result<u64, CallError> {
        let stack = self.read(self.convention().stack_pointer);
        let pushed = self.convention().pushed_bytes();
        if stack % 16 != pushed {
            return Err(CallError::MisalignedStack);
        }
        // A caller may choose how a library rounds, but not which way it copies.
        let Convention { controls, flags, .. } = self.convention();
        (controls.iter().filter(|control| control.register == *flags))
            .try_for_each(|control| self.check_control(control))?;
        let return_address = match self.convention().link {
            Some(link) => self.read(link),
            None => self.memory().read_word(stack)?,
        };
        let frame = stack.wrapping_sub(RUNTIME_FRAME_BYTES);
        junk.fill(self.memory().bytes(frame, RUNTIME_FRAME_BYTES, Access::Write)?);
        let arguments = std::array::from_fn(|index| self.read(self.convention().arguments[index]));
        let result = function.run(arguments, self.memory(), junk)?;
        self.dirty_scratch(junk);
        for saved in self.convention().saved.iter().filter(|saved| saved.whole != saved.kept) {
            let kept = u128::from(self.read(saved.kept));
            self.write(saved.whole, u128::from(junk.word()) << 64 | kept);
        }
        self.write(self.convention().results[0], result as u64);
        self.write(self.convention().results[1], (result >> 64) as u64);
        self.write(self.convention().stack_pointer, stack + pushed);
        Ok(return_address)
    }

    fn check_control(&self, control: &Control) -> Result<(), CallError> {
        match (self.read(control.register) ^ control.usual) & control.mask {
            0 => Ok(()),
            _ => Err(CallError::ChangedControl { control: control.name }),
        }
    }

    fn call_and_check(&mut self, call: &Call) -> Result<(), CallError> {
        let mut junk = Junk::new(call.seed);
        self.prepare(call, junk.page());
        for control in &self.convention().controls {
            self.write(control.register, control.usual);
        }
        self.dirty_scratch(&mut junk);
        let saved: [u64; MOST_SAVED] = std::array::from_fn(|_| junk.word());
        for (saved_register, &value) in self.convention().saved.iter().zip(&saved) {
            self.write(saved_register.whole, u128::from(!value) << 64 | u128::from(value));
        }
        let (stack, caller_frame) = self.pass_arguments(call, &mut junk)?;

        let mut address = call.entry;
        while let slot @ 1.. = self.run_to_halt(address, call.fuel)? {
            address = self.serve(RuntimeFunction::in_slot(slot), &mut junk)?;
        }

        let bytes = self.read(self.convention().stack_pointer).wrapping_sub(stack) as i64;
        if bytes != 0 {
            return Err(CallError::UnbalancedStack { bytes });
        }
        for (saved_register, &value) in self.convention().saved.iter().zip(&saved) {
            if self.read(saved_register.kept) != value {
                return Err(CallError::ClobberedRegister { register: saved_register.name.clone() });
            }
        }
        self.convention().controls.iter().try_for_each(|control| self.check_control(control))?;
        self.memory().check_guards(caller_frame)
    }
}
