//! Runs code on Unicorn.
//!
//! Translating code is nearly the whole cost, so all else stays out of its way: one instance lives
//! for many programs, memory is the host's own, and a run ends at a halt instruction, because an
//! `until` address would be translated afresh for every call. Runtime functions are halts too.

mod hooks;
mod models;
mod returns;
mod screen;

use phizz_platform::machine::{Cpu, Register, ResultPointer, Rules, SLOT_BYTES, UnicornModel};
use unicorn_engine::{Context, ControlType, TlbType, UcHookId, Unicorn, uc_error};

use self::hooks::{Mark, State, Stop};
use self::models::Model;
use crate::caller::Processor;
use crate::memory::Memory;
use crate::{
    Access, Call, CallError, Environment, Executor, Image, Region, Returned, StartError, rules,
};

/// Room for the translations of the largest programs. Small ones use only the start of it.
const TRANSLATION_BUFFER_BYTES: u32 = 64 << 20;
/// Unicorn reuses the space of discarded translations only after a flush, which is due when this
/// much code has been loaded.
const CODE_BYTES_PER_FLUSH: usize = 64 << 10;

pub struct UnicornExecutor {
    cpu: Unicorn<'static, State>,
    /// The processor before anything ran. An exception leaves state behind that changes the next.
    pristine: Context,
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
    pub fn new(record: &'static Cpu, model: UnicornModel) -> Result<UnicornExecutor, StartError> {
        let (model, mut memory) = (Model::of(model, record.space), Memory::new(record.space)?);
        memory.fill_runtime(model.halt);
        let Model { architecture, mode, processor, .. } = model;
        let (fuel, marks, has_screened, pointer_calls, stop) = Default::default();
        let state = State { record, model, memory, fuel, marks, has_screened, pointer_calls, stop };
        let mut cpu = Unicorn::new_with_data(architecture, mode, state)?;
        processor.map_or(Ok(()), |processor| cpu.ctl_set_cpu_model(processor))?;
        attach_memory(&mut cpu)?;
        hooks::install(&mut cpu)?;
        for (register, value) in cpu.get_data().model.settings.clone() {
            cpu.reg_write_long(register, &value.to_le_bytes())?;
        }
        let pristine = cpu.context_init()?;
        Ok(UnicornExecutor { cpu, pristine, loaded_since_flush: 0, watches: Vec::new() })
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
    fn cpu(&self) -> &'static Cpu {
        self.cpu.get_data().record
    }

    fn memory(&mut self) -> &mut Memory {
        &mut self.cpu.get_data_mut().memory
    }

    #[allow(unsafe_code)]
    fn read(&self, register: Register) -> u128 {
        let (number, mut value) = (self.cpu.get_data().number_of(register), 0u128);
        // SAFETY: no register of a bank has more than 128 bits. The safe method allocates.
        let read = unsafe {
            unicorn_engine::uc_reg_read(self.cpu.get_handle(), number, (&raw mut value).cast())
        };
        Result::from(read).map(|()| value).expect("the convention's registers exist")
    }

    fn write(&mut self, register: Register, value: u128) {
        let number = self.cpu.get_data().number_of(register);
        self.cpu
            .reg_write_long(number, &value.to_le_bytes())
            .expect("the convention's registers exist");
    }

    fn prepare(&mut self, call: &Call) {
        let state = self.cpu.get_data_mut();
        (state.fuel, state.has_screened) = (call.fuel, false);
        state.pointer_calls.clear();
        if state.memory.take_shrunk() {
            self.cpu.ctl_flush_tlb().expect("the TLB can be flushed");
        }
    }

    fn run_to_halt(&mut self, address: u64, fuel: u64) -> Result<u64, CallError> {
        let outcome = self.cpu.emu_start(address, 0, 0, 0);
        let address = self.cpu.pc_read().expect("there is a program counter");
        let address_map = self.memory().address_map();
        let offset = address_map.code_offset(address);
        let (record, Model { division, undefined, .. }) = (self.cpu(), &self.cpu.get_data().model);
        let (division, undefined) = (*division, *undefined);
        let refused = |executor: &mut Self| {
            Err(rules::refused(
                record,
                executor.memory().tail(address, Access::Fetch)?,
                offset,
                false,
            ))
        };
        match (self.cpu.get_data_mut().stop.take(), outcome) {
            (Some(Stop::CallError(error)), _) => Err(error),
            (Some(Stop::OutOfFuel), _) => Err(CallError::OutOfFuel { blocks: fuel }),
            (Some(Stop::Exception(number)), _) if Some(number) == division => {
                Err(CallError::Division)
            }
            (Some(Stop::Exception(number)), _) if Some(number) == undefined => refused(self),
            // Unicorn gives no exception for some instructions that it cannot decode.
            (None, Err(_)) => refused(self),
            (None, Ok(())) if let Some((Region::Runtime, place)) = address_map.locate(address) => {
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
    fn name(&self) -> &'static str {
        "Unicorn"
    }

    fn has_reached_new_code(&self) -> bool {
        self.cpu.get_data().has_screened
    }

    fn load(&mut self, image: &Image) {
        self.forget_translations().expect("translations can be discarded");
        self.loaded_since_flush += image.code.len();
        let state = self.cpu.get_data_mut();
        state.memory.load(image);
        state.marks.clear();
        state.marks.resize(image.code.len(), Mark::default());
        let Cpu { convention, rules, .. } = state.record;
        for &function in &image.functions {
            // Where a register holds the return address, code is even, and bit 0 chooses Thumb.
            let start = function & !u64::from(convention.link.is_some());
            if let Some(mark) = state.marks.get_mut(image.address_map.code_offset(start) as usize) {
                mark.is_entry = true;
                mark.returns_pointer = convention.result_pointer != ResultPointer::Dropped
                    && image.result_pointer_functions.contains(&function);
            }
        }
        if let Rules::AArch64 = rules {
            for (first, last) in screen::watched_functions(image) {
                let hook = self.cpu.add_code_hook(first, last, hooks::watch_instruction);
                self.watches.push(hook.expect("code can be hooked"));
            }
        }
    }

    fn call_in(
        &mut self,
        call: &Call,
        environment: &mut dyn Environment,
    ) -> Result<Returned<'_>, CallError> {
        if let Err(error) = self.call_and_check(call, environment) {
            self.cpu.context_restore(&self.pristine).expect("the context is this processor's");
            return Err(error);
        }
        Ok(self.returned())
    }
}

/// Sizes the translation buffer, which must come first, and maps every region.
#[allow(unsafe_code)]
fn attach_memory(cpu: &mut Unicorn<State>) -> Result<(), uc_error> {
    // The bindings have no method for this control: a write (bit 30) of one argument (bit 26).
    let control = ControlType(ControlType::TCG_BUFFER_SIZE.0 | 1 << 30 | 1 << 26);
    // SAFETY: the handle is live, and this control takes one `uint32_t`.
    Result::from(unsafe {
        unicorn_engine::uc_ctl(cpu.get_handle(), control, TRANSLATION_BUFFER_BYTES)
    })?;
    cpu.ctl_set_tlb_type(TlbType::VIRTUAL)?;
    let map = cpu.get_data().memory.address_map().lowered();
    for region in Region::ALL {
        let host = cpu.get_data_mut().memory.host_address(region).cast();
        let (size, protection) = (region.capacity() as u64, hooks::protection(region));
        // SAFETY: the mapping has this size and never moves, and Unicorn's handle owns it. No
        // reference into it is held while code runs.
        unsafe { cpu.mem_map_ptr(map.base(region), size, protection, host)? };
    }
    Ok(())
}
