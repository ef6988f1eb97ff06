//! The caller's side of the C convention, for any processor whose registers the host can set.

use phizz_platform::machine::{Bank, Control, Cpu, Place, Register, Registers};

use crate::memory::{CALLER_FRAME_BYTES, Memory};
use crate::{Call, CallError, Environment, Junk, Region, Returned, runtime};

/// The most callee-saved registers of any convention.
const MOST_SAVED: usize = 64;

/// Two processors that are given the same call start from the same junk.
pub(crate) trait Processor: Sized {
    fn cpu(&self) -> &'static Cpu;

    fn memory(&mut self) -> &mut Memory;

    fn read(&self, register: Register) -> u128;

    /// A register takes as many of the low bits as it has.
    fn write(&mut self, register: Register, value: u128);

    /// Sets the fuel for a call, whose memory is ready.
    fn prepare(&mut self, call: &Call);

    /// Runs from `address` to a halt in the runtime region, and gives its slot there.
    fn run_to_halt(&mut self, address: u64, fuel: u64) -> Result<u64, CallError>;

    /// Puts junk in what the convention does not list, such as the upper parts of vectors.
    fn dirty_unlisted(&mut self, _: Junk) {}

    fn stack_pointer(&self) -> u64 {
        self.read(self.cpu().convention.stack_pointer) as u64
    }

    /// Puts junk in the flags and in every register that a callee may change.
    fn dirty_scratch(&mut self, junk: &mut Junk) {
        self.dirty_unlisted(junk.fork());
        for scratch in self.cpu().convention.scratch {
            for register in scratch.iter() {
                self.write(register, junk_for(scratch.bank, junk) & scratch.mask);
            }
        }
    }

    /// Does what a caller does. Gives the stack pointer at the call, and the words of arguments.
    fn pass_arguments(&mut self, call: &Call, junk: &mut Junk) -> Result<(u64, usize), CallError> {
        let (cpu, map) = (self.cpu(), self.memory().address_map());
        let (convention, alignment) = (&cpu.convention, cpu.convention.stack_alignment);
        let all = call.arguments.iter().fold(0, |used, it| cpu.words_of(used, it.width).end);
        // The stack has more than its due alignment only by chance.
        let room = CALLER_FRAME_BYTES + cpu.end_of_arguments(all) + junk.word() % 8 * alignment;
        let (stack, mut used) = ((map.stack_top() - room) & !(alignment - 1), 0);
        for argument in call.arguments {
            let mut bits = u128::from(junk.above(argument.bits, argument.width));
            for index in cpu.words_of(used, argument.width) {
                match cpu.place_of(index) {
                    Place::Register(register) => self.write(register, bits),
                    Place::Stack(offset) => {
                        self.memory().write_word(stack + offset, bits as u64)?
                    }
                }
                (bits, used) = (bits >> cpu.space.word_bits(), index + 1);
            }
        }
        let (top, return_address) = (stack - cpu.pushed_bytes(), map.base(Region::Runtime));
        match convention.link {
            Some(link) => self.write(link, return_address.into()),
            None => self.memory().write_word(top, return_address)?,
        }
        if let Some(register) = convention.entry {
            self.write(register, call.entry.into());
        }
        self.write(convention.stack_pointer, top.into());
        Ok((stack, used))
    }

    fn check_control(&self, control: &Control) -> Result<(), CallError> {
        match (self.read(control.register) as u64 ^ control.usual) & control.mask {
            0 => Ok(()),
            _ => Err(CallError::ChangedControl { control: control.name }),
        }
    }

    fn call_and_check(
        &mut self,
        call: &Call,
        environment: &mut dyn Environment,
    ) -> Result<(), CallError> {
        let (cpu, mut junk) = (self.cpu(), Junk::new(call.seed));
        let convention = &cpu.convention;
        self.memory().reset(call.buffers, junk.page());
        self.prepare(call);
        for control in convention.controls {
            self.write(control.register, control.usual.into());
        }
        self.dirty_scratch(&mut junk);
        let (stack, used) = self.pass_arguments(call, &mut junk)?;
        let passed = &convention.arguments[..used.min(convention.arguments.len())];
        let saved = || convention.saved.iter().flat_map(|run| run.iter().map(move |it| (run, it)));
        let mut values = [0; MOST_SAVED];
        for ((_, register @ Register(bank, number)), value) in saved().zip(&mut values) {
            let is_passed = bank == Bank::General && passed.contains(&number);
            *value = if is_passed { self.read(register) } else { junk_for(bank, &mut junk) };
            self.write(register, *value);
        }

        environment.start();
        let mut address = call.entry;
        while let slot @ 1.. = self.run_to_halt(address, call.fuel)? {
            let Some(next) = runtime::serve(self, slot, environment, &mut junk)? else {
                return Ok(());
            };
            address = next;
        }

        let bytes = self.stack_pointer().wrapping_sub(stack) as i64;
        if bytes != 0 {
            return Err(CallError::UnbalancedStack { bytes });
        }
        let elf_flags = self.memory().elf_flags;
        for ((run @ &Registers { bank, mask, .. }, register), value) in saved().zip(&values) {
            let changed = (self.read(register) ^ value) & mask;
            if changed << (128 - 8 * cpu.register_bytes(bank)) != 0
                && run.elf_flags & !elf_flags == 0
            {
                return Err(CallError::ClobberedRegister { register: run.name_of(register) });
            }
        }
        convention.controls.iter().try_for_each(|control| self.check_control(control))?;
        let memory = self.memory();
        memory.check_frame(stack..stack + convention.save_area.start)?;
        memory.check_frame(stack + cpu.end_of_arguments(used)..memory.address_map().stack_top())?;
        memory.check_guards()
    }

    /// What a call that has passed its checks left behind.
    fn returned(&mut self) -> Returned<'_> {
        let (results, word_bits) = (self.cpu().convention.results, self.cpu().space.word_bits());
        let words = results.iter().zip((0..64).step_by(word_bits as usize));
        let word = |(&number, low)| (self.read(Register(Bank::General, number)) as u64) << low;
        let result = words.map(word).sum();
        let (globals, buffers) = self.memory().writable();
        Returned { result, globals, buffers }
    }
}

pub(crate) fn junk_for(bank: Bank, junk: &mut Junk) -> u128 {
    let high = if bank == Bank::Vector { junk.word() } else { 0 };
    u128::from(high) << 64 | u128::from(junk.word())
}
