//! What Unicorn calls while code runs, and the state that those calls share.

use phizz_platform::machine::{Bank, Cpu, Register};
use unicorn_engine::{HookType, MemType, Prot, TlbEntry, Unicorn, uc_error};

use super::models::Model;
use super::returns::{self, Authentication, PointerCall};
use super::screen;
use crate::memory::Memory;
use crate::rules::aarch64::Alignment;
use crate::{Access, AddressMap, CallError, Region};

pub struct State {
    pub record: &'static Cpu,
    pub model: Model,
    pub memory: Memory,
    /// The blocks that may still run.
    pub fuel: u64,
    /// One for each byte of code.
    pub marks: Vec<Mark>,
    /// Whether the present call has had a block screened.
    pub has_screened: bool,
    /// Innermost last.
    pub pointer_calls: Vec<PointerCall>,
    /// Why a hook stopped the run.
    pub stop: Option<Stop>,
}

#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// Whether a function starts here.
    pub is_entry: bool,
    /// Whether that function must return its first argument.
    pub returns_pointer: bool,
    /// Whether a block that starts here has passed the screen.
    is_screened: bool,
}

pub enum Stop {
    CallError(CallError),
    OutOfFuel,
    Exception(u32),
}

impl State {
    /// Unicorn's number for a register.
    pub fn number_of(&self, Register(bank, number): Register) -> i32 {
        self.model.banks[bank as usize][usize::from(number)]
    }
}

/// A register of up to 64 bits.
pub fn read(cpu: &Unicorn<State>, register: Register) -> u64 {
    cpu.reg_read(cpu.get_data().number_of(register)).expect("the register exists")
}

pub fn install(cpu: &mut Unicorn<'static, State>) -> Result<(), uc_error> {
    // A range that ends before it starts stands for all addresses.
    cpu.add_tlb_hook(1, 0, translate)?;
    cpu.add_block_hook(1, 0, enter_block)?;
    cpu.add_intr_hook(|cpu, number| stop(cpu, Stop::Exception(number)))?;
    // This never fires. Without a memory hook on the code, Unicorn sweeps its whole TLB after each
    // translation, in case the code is writable.
    for base in
        [AddressMap::Low, AddressMap::High].map(|address_map| address_map.base(Region::Code))
    {
        let last = base + Region::Code.capacity() as u64 - 1;
        cpu.add_mem_hook(HookType::MEM_FETCH_PROT, base, last, |_, _, _, _, _| false)?;
    }
    Ok(())
}

pub fn protection(region: Region) -> Prot {
    let only_if = |access: Access, bit| if access.suits(region) { bit } else { Prot::NONE };
    Prot::READ | only_if(Access::Write, Prot::WRITE) | only_if(Access::Fetch, Prot::EXEC)
}

/// Fills the TLB. Unicorn's own page walk marks every page as executable, and then sends each
/// store through its slow check for self-modifying code. Its physical addresses are
/// those of the low address map.
fn translate(cpu: &mut Unicorn<State>, page: u64, kind: MemType) -> Option<TlbEntry> {
    let access = match kind {
        MemType::WRITE => Access::Write,
        MemType::FETCH => Access::Fetch,
        _ => Access::Read,
    };
    let state = cpu.get_data_mut();
    match state.memory.grant(page, access) {
        Ok((region, offset)) => {
            let paddr = state.memory.address_map().lowered().base(region) + offset as u64;
            Some(TlbEntry { paddr, perms: protection(region) })
        }
        Err(error) => {
            state.stop.get_or_insert(Stop::CallError(error));
            None
        }
    }
}

fn enter_block(cpu: &mut Unicorn<State>, address: u64, size: u32) {
    let state = cpu.get_data_mut();
    if state.fuel == 0 {
        return stop(cpu, Stop::OutOfFuel);
    }
    state.fuel -= 1;
    if state.pointer_calls.last().is_some_and(|call| call.return_address == address)
        && let Err(error) = returns::leave(cpu)
    {
        return stop(cpu, Stop::CallError(error));
    }
    let state = cpu.get_data_mut();
    let offset = state.memory.address_map().code_offset(address);
    let Some(mark) = state.marks.get_mut(offset as usize) else { return };
    if !mark.is_screened {
        let code = state.memory.tail(address, Access::Fetch);
        let check =
            |code: &mut [u8]| screen::check_block(state.record, code, offset, size as usize);
        if let Err(error) = code.and_then(check) {
            return stop(cpu, Stop::CallError(error));
        }
        (mark.is_screened, state.has_screened) = (true, true);
    }
    let (mark, record) = (*mark, state.record);
    if mark.returns_pointer {
        returns::enter(cpu, offset);
    }
    if mark.is_entry && !record.is_aligned_at_entry(read(cpu, record.convention.stack_pointer)) {
        stop(cpu, Stop::CallError(CallError::MisalignedStack));
    }
}

/// Runs before an AArch64 instruction. Unicorn lets a misaligned stack pointer or `ldar` pass, and
/// signs no return address.
pub fn watch_instruction(cpu: &mut Unicorn<State>, address: u64, _size: u32) {
    let code = cpu.get_data_mut().memory.tail(address, Access::Fetch).ok();
    let word = code.and_then(|code| code.first_chunk().copied()).map(u32::from_le_bytes);
    if let Some(authentication) = word.and_then(Authentication::of) {
        return authentication.run(cpu);
    }
    let read = |number| read(cpu, Register(Bank::General, number));
    let error = match word.and_then(Alignment::of) {
        Some(Alignment::Stack) if read(31) % 16 != 0 => CallError::MisalignedStackAccess,
        Some(Alignment::Natural { register, bytes }) => {
            let address = read(register as u8);
            if address % bytes == 0 {
                return;
            }
            CallError::MisalignedAccess { address }
        }
        _ => return,
    };
    stop(cpu, Stop::CallError(error));
}

#[cold]
fn stop(cpu: &mut Unicorn<State>, why: Stop) {
    cpu.get_data_mut().stop.get_or_insert(why);
    cpu.emu_stop().expect("a running Unicorn can be stopped");
}
