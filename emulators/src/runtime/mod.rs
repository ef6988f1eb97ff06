//! The library functions that compiled code calls, carried out on the host.
//!
//! Each gives no more than its contract promises: `memcmp`'s magnitude is junk, for instance, and so
//! is every register and every byte of the stack that a real callee may change. This file is the
//! callee's side of the convention.

mod atomic;
mod float;
mod integer;
mod strings;
#[cfg(test)]
mod tests;

use phizz_platform::machine::runtime::{CType, Destination, Operation, Routine, Source};
use phizz_platform::machine::{
    Bank, Cpu, FloatFormat, FloatRegister, Place, Register, ResultPointer,
};

use crate::caller::{Processor, junk_for};
use crate::{Access, Argument, CallError, CalleeView, Environment, Exit, Junk};

/// How much of the stack below its caller's a library function overwrites.
const FRAME_BYTES: u64 = 256;

/// Carries out the function in a slot, and gives the address that it returns to, if it does.
pub fn serve(
    processor: &mut impl Processor,
    slot: u64,
    environment: &mut dyn Environment,
    junk: &mut Junk,
) -> Result<Option<u64>, CallError> {
    let (cpu, top) = (processor.cpu(), processor.stack_pointer());
    let convention = &cpu.convention;
    if !cpu.is_aligned_at_entry(top) {
        return Err(CallError::MisalignedStack);
    }
    (convention.controls.iter().filter(|control| control.holds_at_calls))
        .try_for_each(|control| processor.check_control(control))?;
    let return_address = match convention.link {
        Some(link) => processor.read(link) as u64,
        None => processor.memory().read_word(top)?,
    };
    let address = processor.memory().address_map().import_address(slot as usize - 1);
    let mut callee = Callee { processor, cpu, stack: top + cpu.pushed_bytes(), taken: 0, junk };
    match environment.serve(address, &mut callee)? {
        Some(Exit::Stop) => return Ok(None),
        Some(Exit::Return(result)) => callee.leave(result)?,
        None => {
            let routine = callee.processor.memory().routine(slot)?;
            callee.run(&routine)?
        }
    }
    callee.processor.write(convention.stack_pointer, callee.stack.into());
    Ok(Some(return_address))
}

struct Callee<'a, P> {
    processor: &'a mut P,
    cpu: &'static Cpu,
    /// The caller's stack pointer.
    stack: u64,
    /// The words of arguments that the environment has read.
    taken: usize,
    junk: &'a mut Junk,
}

impl<P: Processor> CalleeView for Callee<'_, P> {
    fn argument(&mut self, bits: u32) -> Result<u64, CallError> {
        let words = self.cpu.words_of(self.taken, bits);
        self.taken = words.end;
        Ok(self.routine_argument(
            CType::Integer { bits, is_signed: false },
            Source::Words(words.start),
        )? as u64)
    }

    fn rewind(&mut self) {
        self.taken = 0;
    }

    fn bytes(&mut self, address: u64, length: u64, access: Access) -> Result<&mut [u8], CallError> {
        self.processor.memory().bytes(address, length, access)
    }
}

impl<P: Processor> Callee<'_, P> {
    fn run(&mut self, routine: &Routine) -> Result<(), CallError> {
        let mut arguments = [0; 5];
        for (argument, &(ty, source)) in
            arguments.iter_mut().zip(routine.parameters.iter().flatten())
        {
            *argument = self.routine_argument(ty, source)?;
            // Compiled libraries count on the extension. The argument may be poison, so this is no error.
            if let (Operation::Float(_), CType::Integer { bits: 32, .. }) = (routine.operation, ty)
            {
                let width = self.cpu.convention.extended_argument_bits;
                if unsigned(self.extended(ty, *argument) ^ *argument, width) != 0 {
                    *argument = self.junk.word().into();
                }
            }
        }
        let pointer = match routine.result {
            Some((_, Destination::Memory)) => self.word(0)?,
            _ => 0,
        };
        let further = match routine.operation {
            Operation::String { routine: function, .. } if function.is_variadic() => {
                let indices = routine.words..routine.words + strings::FURTHER_WORDS;
                indices.map_while(|index| self.word(index).ok()).collect()
            }
            _ => Vec::new(),
        };
        self.dirty_stack(routine.words)?;
        let memory = self.processor.memory();
        let value = match routine.operation {
            Operation::Float(it) => float::run(it, routine, leading(arguments), memory, self.junk)?,
            Operation::String { routine: function, is_checked } => {
                let fixed = arguments.iter().zip(routine.parameters.iter().flatten());
                let words = fixed.map(|it| *it.0 as u64).chain(further).collect();
                strings::run(function, is_checked, routine, words, memory, self.junk)?
            }
            Operation::Atomic(it) => atomic::run(it, routine.bits, leading(arguments), memory)?,
            operation => {
                integer::run(operation, routine.bits, leading(arguments), memory, self.junk)?
            }
        };
        self.dirty_registers();
        let Some((ty, destination)) = routine.result else { return Ok(()) };
        if let Destination::Words | Destination::WordsAndRegister(_) = destination {
            self.give_words(ty, value);
        }
        match (destination, ty) {
            (Destination::Memory, _) => self.give_in_memory(pointer, ty, value)?,
            (
                Destination::Register(it) | Destination::WordsAndRegister(it),
                CType::Float(format),
            ) => {
                self.give_float(it, format, value);
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns from a function of the environment.
    fn leave(&mut self, result: Option<Argument>) -> Result<(), CallError> {
        self.dirty_stack(self.taken)?;
        self.dirty_registers();
        if let Some(Argument { bits, width }) = result {
            let (bits, word_bits) = (self.junk.above(bits, width), self.cpu.space.word_bits());
            for (&number, low) in
                self.cpu.convention.results.iter().zip((0..width).step_by(word_bits as usize))
            {
                self.processor.write(Register(Bank::General, number), (bits >> low).into());
            }
        }
        Ok(())
    }

    fn word(&mut self, index: usize) -> Result<u64, CallError> {
        match self.cpu.place_of(index) {
            Place::Register(register) => Ok(self.processor.read(register) as u64),
            Place::Stack(offset) => self.processor.memory().read_word(self.stack + offset),
        }
    }

    /// Above its width, it holds what its words do.
    fn routine_argument(&mut self, ty: CType, source: Source) -> Result<u128, CallError> {
        let word_bits = self.cpu.space.word_bits();
        match (source, ty) {
            (Source::Words(first), _) => {
                let words = first..first + ty.bits().div_ceil(word_bits) as usize;
                words.rev().try_fold(0, |high: u128, index| {
                    Ok(high << word_bits | u128::from(self.word(index)?))
                })
            }
            (Source::Memory(index), _) => {
                let address = self.word(index)?;
                self.processor.memory().read_integer(address, ty.bits())
            }
            (Source::Register(place), CType::Float(format)) => {
                let bits = self.processor.read(place.register) >> place.lowest_bit;
                // A `float` that is not boxed reads as a NaN. Libraries read no narrower one as a float.
                let is_nan = place.is_boxed && ty.bits() < 64 && bits >> 32 != u32::MAX.into();
                Ok(if is_nan { u128::MAX } else { float::convert(bits, place.format, format) })
            }
            (Source::Register(_), CType::Integer { .. }) => unreachable!("only a float goes there"),
        }
    }

    fn dirty_stack(&mut self, words: usize) -> Result<(), CallError> {
        let (cpu, convention, stack) = (self.cpu, &self.cpu.convention, self.stack);
        let top = stack - cpu.pushed_bytes();
        for own in [
            top.saturating_sub(FRAME_BYTES)..top,
            stack + convention.save_area.start..stack + convention.save_area.end,
            stack + convention.linkage_bytes..stack + cpu.end_of_arguments(words),
        ] {
            let memory = self.processor.memory();
            self.junk.fill(memory.bytes(own.start, own.end - own.start, Access::Write)?);
        }
        Ok(())
    }

    fn dirty_registers(&mut self) {
        self.processor.dirty_scratch(self.junk);
        for saved in self.cpu.convention.saved.iter().filter(|saved| saved.mask != u128::MAX) {
            for register in saved.iter() {
                let kept = self.processor.read(register) & saved.mask;
                self.processor
                    .write(register, kept | junk_for(saved.bank, self.junk) & !saved.mask);
            }
        }
    }

    /// A value, extended without end in the way in which the ABI extends its type.
    fn extended(&self, ty: CType, value: u128) -> u128 {
        let is_signed = matches!(ty, CType::Integer { bits, is_signed }
            if is_signed || bits == 32 && self.cpu.convention.sign_extends_words);
        if is_signed { signed(value, ty.bits()) as u128 } else { unsigned(value, ty.bits()) }
    }

    fn give_words(&mut self, ty: CType, value: u128) {
        let (convention, word_bits) = (&self.cpu.convention, self.cpu.space.word_bits());
        // Where a 16-bit float is an integer, it is a `uint16_t`.
        let width = match ty {
            CType::Float(format) if format.bits() > 16 => format.bits(),
            _ => ty.bits().max(convention.extended_result_bits),
        };
        let lows = (0..ty.bits()).step_by(word_bits as usize);
        for (&number, low) in convention.results.iter().zip(lows) {
            let word = self.junk.above((self.extended(ty, value) >> low) as u64, width - low);
            self.processor.write(Register(Bank::General, number), word.into());
        }
    }

    fn give_in_memory(&mut self, pointer: u64, ty: CType, value: u128) -> Result<(), CallError> {
        self.processor.memory().write_integer(pointer, ty.bits(), value)?;
        if self.cpu.convention.result_pointer != ResultPointer::Dropped {
            let word = CType::Integer { bits: self.cpu.space.word_bits(), is_signed: false };
            self.give_words(word, pointer.into());
        }
        self.stack += self.cpu.popped_bytes();
        Ok(())
    }

    fn give_float(&mut self, place: FloatRegister, format: FloatFormat, value: u128) {
        let mask = unsigned(u128::MAX, place.format.bits()) << place.lowest_bit;
        let rest = if place.is_boxed { u128::MAX } else { junk_for(Bank::Vector, self.junk) };
        let bits = float::convert(value, format, place.format) << place.lowest_bit;
        self.processor.write(place.register, bits | rest & !mask);
        for &(register, value) in place.stack_state {
            self.processor.write(register, value.into());
        }
    }
}

fn leading<const COUNT: usize>(arguments: [u128; 5]) -> [u128; COUNT] {
    std::array::from_fn(|index| arguments[index])
}

/// Checks an address that a function may take for a multiple of so many bits.
fn aligned(address: u64, bits: u32) -> Result<u64, CallError> {
    match address % u64::from(bits / 8) {
        0 => Ok(address),
        _ => Err(CallError::MisalignedAccess { address }),
    }
}

/// The low `bits` of a value, as a signed number.
fn signed(value: u128, bits: u32) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}

fn unsigned(value: u128, bits: u32) -> u128 {
    value & u128::MAX >> (128 - bits)
}
