//! x86-64 and AArch64 on Unicorn.
//!
//! Translating code is nearly the whole cost, so all else stays out of its way: one instance lives
//! for many programs, memory is the host's own, and a run ends at a halt instruction, because an
//! `until` address would be translated afresh for every call. Runtime functions are halts too.

mod hooks;
mod returns;
mod screen;

use unicorn_engine::{Arch, Context, ControlType, Mode, RegisterX86, TlbType, UcHookId, uc_error};

use self::hooks::{Cpu, Mark, State, Stop};
use crate::caller::Processor;
use crate::convention::{Convention, Register};
use crate::memory::{Memory, PAGE, THREAD_POINTER};
use crate::runtime::SLOT_BYTES;
use crate::{
    Access, Architecture, Call, CallError, Executor, Image, Region, Returned, StartError, rules,
};

/// Room for the translations of the largest programs. Small ones use only the start of it.
const TRANSLATION_BUFFER_BYTES: u32 = 64 << 20;
/// Unicorn reuses the space of discarded translations only after a flush, which is due when this
/// much code has been loaded.
const CODE_BYTES_PER_FLUSH: usize = 64 << 10;

// QEMU's numbers for exceptions.
const X86_DIVIDE_ERROR: u32 = 0;
const ARM_UNDEFINED: u32 = 1;

pub struct UnicornExecutor {
    architecture: Architecture,
    convention: &'static Convention,
    cpu: Cpu,
    /// The processor before anything ran. An exception leaves state behind that changes the next.
    pristine: Context,
    globals: Vec<u8>,
    loaded_since_flush: usize,
    /// The hooks on single functions of the image.
    watches: Vec<UcHookId>,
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
        let state = State {
            architecture,
            memory,
            fuel: 0,
            marks: Vec::new(),
            pointer_calls: Vec::new(),
            stop: None,
        };
        let mut cpu = match architecture {
            Architecture::X86_64 => Cpu::new_with_data(Arch::X86, Mode::MODE_64, state)?,
            _ => Cpu::new_with_data(Arch::ARM64, Mode::LITTLE_ENDIAN, state)?,
        };
        attach_memory(&mut cpu)?;
        hooks::install(&mut cpu, convention)?;
        if architecture == Architecture::X86_64 {
            cpu.reg_write(RegisterX86::FS_BASE, THREAD_POINTER)?;
        }
        let pristine = cpu.context_init()?;
        let globals = Vec::new();
        Ok(UnicornExecutor {
            architecture,
            convention,
            cpu,
            pristine,
            globals,
            loaded_since_flush: 0,
            watches: Vec::new(),
        })
    }

    /// The version of the Unicorn library, such as "2.1".
    pub fn version() -> String {
        format!("{}.{}", unicorn_engine::API_MAJOR, unicorn_engine::API_MINOR)
    }

    fn forget_translations(&mut self) -> Result<(), uc_error> {
        let extent = self.memory().extent(Region::Code) as u64;
        let base = self.memory().address_map().base(Region::Code);
        self.watches.drain(..).try_for_each(|hook| self.cpu.remove_hook(hook))?;
        if self.loaded_since_flush >= CODE_BYTES_PER_FLUSH {
            self.loaded_since_flush = 0;
            self.cpu.ctl_flush_tb()
        } else if extent > 0 {
            self.cpu.ctl_remove_cache(base, base + extent)
        } else {
            Ok(())
        }
    }
}

impl Processor for UnicornExecutor {
    fn convention(&self) -> &'static Convention {
        self.convention
    }

    fn memory(&mut self) -> &mut Memory {
        &mut self.cpu.get_data_mut().memory
    }

    fn read(&self, register: Register) -> u64 {
        self.cpu.reg_read(register).expect("the convention's registers exist")
    }

    fn write(&mut self, register: Register, value: impl Into<u128>) {
        // Unicorn takes as many of the bytes as the register has.
        let bytes = value.into().to_le_bytes();
        self.cpu.reg_write_long(register, &bytes).expect("the convention's registers exist");
    }

    fn prepare(&mut self, call: &Call, junk: &'static [u8]) {
        let state = self.cpu.get_data_mut();
        state.fuel = call.fuel;
        state.pointer_calls.clear();
        state.memory.reset(&self.globals, call.buffers, junk);
        if state.memory.take_shrunk() {
            self.cpu.ctl_flush_tlb().expect("the TLB can be flushed");
        }
    }

    fn run_to_halt(&mut self, address: u64, fuel: u64) -> Result<u64, CallError> {
        let outcome = self.cpu.emu_start(address, 0, 0, 0);
        let address = self.cpu.pc_read().expect("there is a program counter");
        let address_map = self.memory().address_map();
        let offset = address_map.code_offset(address);
        match (self.cpu.get_data_mut().stop.take(), outcome, self.architecture) {
            (Some(Stop::CallError(error)), ..) => Err(error),
            (Some(Stop::OutOfFuel), ..) => Err(CallError::OutOfFuel { blocks: fuel }),
            (Some(Stop::Exception(X86_DIVIDE_ERROR)), _, Architecture::X86_64) => {
                Err(CallError::Division)
            }
            // Unicorn gives no exception for an x86 instruction that it cannot decode.
            (Some(Stop::Exception(ARM_UNDEFINED)), _, Architecture::AArch64)
            | (None, Err(_), _) => {
                let architecture = self.architecture;
                Err(rules::refused(
                    architecture,
                    self.memory().tail(address, Access::Fetch)?,
                    offset,
                ))
            }
            (None, Ok(()), _)
                if let Some((Region::Runtime, place)) = address_map.locate(address) =>
            {
                Ok(place as u64 / SLOT_BYTES)
            }
            _ => {
                self.memory().grant(address, Access::Fetch)?;
                Err(CallError::Trap { offset })
            }
        }
    }
}

impl Executor for UnicornExecutor {
    fn load(&mut self, image: &Image) {
        self.forget_translations().expect("translations can be discarded");
        self.loaded_since_flush += image.code.len();
        self.globals.clone_from(&image.globals);
        let state = self.cpu.get_data_mut();
        state.memory.load(image, self.architecture.trap_byte());
        state.marks.clear();
        state.marks.resize(image.code.len(), Mark::default());
        for &function in &image.functions {
            if let Some(mark) =
                state.marks.get_mut(image.address_map.code_offset(function) as usize)
            {
                mark.is_entry = true;
            }
        }
        if self.architecture == Architecture::X86_64 {
            for &function in &image.result_pointer_functions {
                if let Some(mark) =
                    state.marks.get_mut(image.address_map.code_offset(function) as usize)
                {
                    mark.returns_pointer = true;
                }
            }
        } else {
            for (first, last) in screen::watched_functions(image) {
                let hook = self.cpu.add_code_hook(first, last, hooks::watch_instruction);
                self.watches.push(hook.expect("code can be hooked"));
            }
        }
    }

    fn call(&mut self, call: &Call) -> Result<Returned<'_>, CallError> {
        if let Err(error) = self.call_and_check(call) {
            self.cpu.context_restore(&self.pristine).expect("the context is this processor's");
            return Err(error);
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
