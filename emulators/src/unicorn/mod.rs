//! x86-64 and AArch64 on Unicorn.
//!
//! Translating code is nearly the whole cost, so all else stays out of its way: one instance lives
//! for many programs, memory is the host's own, and a run ends at a halt instruction, because an
//! `until` address would be translated afresh for every call. Runtime functions are halts too.

mod convention;
mod decode;
mod hooks;

use unicorn_engine::{Arch, Context, ControlType, Mode, TlbType, uc_error};

use self::convention::{Convention, Register};
use self::hooks::{Cpu, State, Stop};
use crate::memory::{CALLER_FRAME_BYTES, Memory, PAGE};
use crate::runtime::{RUNTIME_FRAME_BYTES, SLOT_BYTES};
use crate::{
    Access, Architecture, Call, Executor, Fault, Image, Junk, Region, Returned, RuntimeFunction,
    StartError,
};

/// Room for the translations of the largest programs. Small ones use only the start of it.
const TRANSLATION_BUFFER_BYTES: u32 = 64 << 20;
/// Unicorn reuses the space of discarded translations only after a flush, which is due when this
/// much code has been loaded.
const CODE_BYTES_PER_FLUSH: usize = 64 << 10;
/// The most callee-saved registers of any convention.
const MOST_SAVED: usize = 19;

pub struct UnicornExecutor {
    architecture: Architecture,
    convention: Convention,
    cpu: Cpu,
    /// The processor before anything ran. An exception leaves state behind that changes the next.
    pristine: Context,
    globals: Vec<u8>,
    loaded_since_flush: usize,
}

impl From<uc_error> for StartError {
    fn from(error: uc_error) -> StartError {
        StartError::Unicorn(error)
    }
}

impl UnicornExecutor {
    pub fn new(architecture: Architecture) -> Result<UnicornExecutor, StartError> {
        let convention = Convention::of(architecture).ok_or(uc_error::ARCH)?;
        let mut memory = Memory::new()?;
        let halts = convention.halt.repeat(PAGE / convention.halt.len());
        memory.place(Region::Runtime, &halts, &halts);
        let state =
            State { memory, fuel: 0, is_entry: Vec::new(), avx: Default::default(), stop: None };
        let mut cpu = match architecture {
            Architecture::X86_64 => Cpu::new_with_data(Arch::X86, Mode::MODE_64, state)?,
            _ => Cpu::new_with_data(Arch::ARM64, Mode::LITTLE_ENDIAN, state)?,
        };
        attach_memory(&mut cpu)?;
        hooks::install(&mut cpu, &convention)?;
        let pristine = cpu.context_init()?;
        let globals = Vec::new();
        Ok(UnicornExecutor {
            architecture,
            convention,
            cpu,
            pristine,
            globals,
            loaded_since_flush: 0,
        })
    }

    /// The version of the Unicorn library, such as "2.1".
    pub fn version() -> String {
        format!("{}.{}", unicorn_engine::API_MAJOR, unicorn_engine::API_MINOR)
    }

    fn memory(&mut self) -> &mut Memory {
        &mut self.cpu.get_data_mut().memory
    }

    fn read(&self, register: Register) -> u64 {
        self.cpu.reg_read(register).expect("the convention's registers exist")
    }

    fn write(&self, register: Register, value: impl Into<u128>) {
        // Unicorn takes as many of the bytes as the register has.
        let bytes = value.into().to_le_bytes();
        self.cpu.reg_write_long(register, &bytes).expect("the convention's registers exist");
    }

    fn forget_translations(&mut self) -> Result<(), uc_error> {
        let extent = self.memory().extent(Region::Code) as u64;
        if self.loaded_since_flush >= CODE_BYTES_PER_FLUSH {
            self.loaded_since_flush = 0;
            self.cpu.ctl_flush_tb()
        } else if extent > 0 {
            self.cpu.ctl_remove_cache(Region::Code.base(), Region::Code.base() + extent)
        } else {
            Ok(())
        }
    }

    /// Puts junk in the flags and in every register that a callee may change.
    fn dirty_scratch(&self, junk: &mut Junk) {
        for &register in &self.convention.scratch {
            self.write(register, junk.word());
        }
        for (&register, bytes) in self.convention.scratch_vectors.iter().zip(junk.page().chunks(16))
        {
            self.cpu.reg_write_long(register, bytes).expect("the convention's registers exist");
        }
        self.write(self.convention.flags, junk.word() & self.convention.condition_bits);
    }

    /// Does what a caller does. Gives the stack pointer at the call, and the end of the arguments.
    fn pass_arguments(&mut self, call: &Call, junk: &mut Junk) -> Result<(u64, u64), Fault> {
        let in_registers = call.arguments.len().min(self.convention.arguments.len());
        for (&register, argument) in self.convention.arguments.iter().zip(call.arguments) {
            self.write(register, junk.above(argument.bits, argument.width));
        }
        let on_stack = &call.arguments[in_registers..];
        let stack = (Region::Stack.end() - CALLER_FRAME_BYTES - 8 * on_stack.len() as u64) & !15;
        let mut slot = stack;
        for argument in on_stack {
            self.memory().write(slot, &junk.above(argument.bits, argument.width).to_le_bytes())?;
            slot += 8;
        }
        let return_address = Region::Runtime.base();
        match self.convention.link {
            Some(link) => self.write(link, return_address),
            None => self.memory().write(stack - 8, &return_address.to_le_bytes())?,
        }
        self.write(self.convention.stack_pointer, stack - self.convention.pushed_bytes());
        Ok((stack, slot))
    }

    /// Runs from `address` to a halt in the runtime region, and gives its slot there.
    fn run_to_halt(&mut self, address: u64, fuel: u64) -> Result<u64, Fault> {
        let outcome = self.cpu.emu_start(address, 0, 0, 0);
        let address = self.cpu.pc_read().expect("there is a program counter");
        let exception = match (self.cpu.get_data_mut().stop.take(), outcome) {
            (Some(Stop::Fault(fault)), _) => return Err(fault),
            (Some(Stop::OutOfFuel), _) => return Err(Fault::OutOfFuel { blocks: fuel }),
            (Some(Stop::Exception(number)), _) => Some(number),
            (None, Err(_)) => None,
            (None, Ok(())) if Region::containing(address) == Some(Region::Runtime) => {
                return Ok((address - Region::Runtime.base()) / SLOT_BYTES);
            }
            (None, Ok(())) => {
                return Err(Fault::Trap { offset: address.wrapping_sub(Region::Code.base()) });
            }
        };
        let architecture = self.architecture;
        let code = self.memory().tail(address, Access::Fetch)?;
        Err(decode::explain(architecture, exception, address, code))
    }

    /// Carries out a runtime function, and gives the address that it returns to.
    fn serve(&mut self, function: RuntimeFunction, junk: &mut Junk) -> Result<u64, Fault> {
        let stack = self.read(self.convention.stack_pointer);
        let pushed = self.convention.pushed_bytes();
        if stack % 16 != pushed {
            return Err(Fault::MisalignedStack);
        }
        let return_address = match self.convention.link {
            Some(link) => self.read(link),
            None => self.memory().read_word(stack)?,
        };
        let frame = stack.wrapping_sub(RUNTIME_FRAME_BYTES);
        junk.fill(self.memory().bytes(frame, RUNTIME_FRAME_BYTES, Access::Write)?);
        let arguments = std::array::from_fn(|index| self.read(self.convention.arguments[index]));
        let result = function.run(arguments, self.memory(), junk)?;
        self.dirty_scratch(junk);
        for saved in self.convention.saved.iter().filter(|saved| saved.whole != saved.kept) {
            let kept = u128::from(self.read(saved.kept));
            self.write(saved.whole, u128::from(junk.word()) << 64 | kept);
        }
        self.write(self.convention.results[0], result as u64);
        self.write(self.convention.results[1], (result >> 64) as u64);
        self.write(self.convention.stack_pointer, stack + pushed);
        Ok(return_address)
    }

    fn call_and_check(&mut self, call: &Call) -> Result<(), Fault> {
        let mut junk = Junk::new(call.seed);
        let state = self.cpu.get_data_mut();
        state.fuel = call.fuel;
        state.memory.reset(&self.globals, call.buffers, junk.page());
        if state.memory.take_shrunk() {
            self.cpu.ctl_flush_tlb().expect("the TLB can be flushed");
        }
        self.dirty_scratch(&mut junk);
        let saved: [u64; MOST_SAVED] = std::array::from_fn(|_| junk.word());
        for (saved_register, &value) in self.convention.saved.iter().zip(&saved) {
            self.write(saved_register.whole, u128::from(!value) << 64 | u128::from(value));
        }
        let (stack, caller_frame) = self.pass_arguments(call, &mut junk)?;

        let mut address = call.entry;
        while let slot @ 1.. = self.run_to_halt(address, call.fuel)? {
            address = self.serve(RuntimeFunction::in_slot(slot), &mut junk)?;
        }

        let bytes = self.read(self.convention.stack_pointer).wrapping_sub(stack) as i64;
        if bytes != 0 {
            return Err(Fault::UnbalancedStack { bytes });
        }
        for (saved_register, &value) in self.convention.saved.iter().zip(&saved) {
            if self.read(saved_register.kept) != value {
                return Err(Fault::ClobberedRegister { register: saved_register.name.clone() });
            }
        }
        self.memory().check_guards(caller_frame)
    }
}

impl Executor for UnicornExecutor {
    fn load(&mut self, image: &Image) {
        self.forget_translations().expect("translations can be discarded");
        self.loaded_since_flush += image.code.len();
        self.globals.clone_from(&image.globals);
        let state = self.cpu.get_data_mut();
        state.memory.place(Region::Code, &image.code, &[self.architecture.trap_byte(); PAGE]);
        state.memory.place(Region::Constants, &image.constants, Junk::new(0).page());
        state.avx = decode::Avx::new(self.architecture, &image.code);
        state.is_entry.clear();
        state.is_entry.resize(image.code.len(), false);
        for &function in &image.functions {
            let offset = function.wrapping_sub(Region::Code.base()) as usize;
            if let Some(is_entry) = state.is_entry.get_mut(offset) {
                *is_entry = true;
            }
        }
    }

    fn call(&mut self, call: &Call) -> Result<Returned<'_>, Fault> {
        if let Err(fault) = self.call_and_check(call) {
            self.cpu.context_restore(&self.pristine).expect("the context is this processor's");
            return Err(fault);
        }
        let result = self.read(self.convention.results[0]);
        let (globals, buffers) = self.memory().writable();
        Ok(Returned { result, globals, buffers })
    }
}

/// Sizes the translation buffer, which must come first, and maps every region.
#[allow(unsafe_code)]
fn attach_memory(cpu: &mut Cpu) -> Result<(), uc_error> {
    // The bindings have no method for this control: a write (bit 30) of one argument (bit 26).
    let control = ControlType(ControlType::TCG_BUFFER_SIZE.0 | 1 << 30 | 1 << 26);
    // SAFETY: the handle is live, and this control takes one `uint32_t`.
    Result::from(unsafe {
        unicorn_engine::uc_ctl(cpu.get_handle(), control, TRANSLATION_BUFFER_BYTES)
    })?;
    cpu.ctl_set_tlb_type(TlbType::VIRTUAL)?;
    for &region in <Region as strum::VariantArray>::VARIANTS {
        let host = cpu.get_data_mut().memory.host_address(region).cast();
        let (size, protection) = (region.capacity() as u64, hooks::protection(region));
        // SAFETY: the mapping has this size and never moves, and Unicorn's handle owns it. No
        // reference into it is held while code runs.
        unsafe { cpu.mem_map_ptr(region.base(), size, protection, host)? };
    }
    Ok(())
}
