//! What Unicorn calls while code runs, and the state that those calls share.

use unicorn_engine::{HookType, MemType, Prot, RegisterARM64, TlbEntry, Unicorn, uc_error};

use super::returns::{self, Authentication, PointerCall};
use super::screen;
use crate::convention::{Convention, Register};
use crate::memory::Memory;
use crate::rules::aarch64::Alignment;
use crate::{Access, AddressMap, Architecture, CallError, Region};

pub type Cpu = Unicorn<'static, State>;

pub struct State {
    pub architecture: Architecture,
    pub memory: Memory,
    /// The blocks that may still run.
    pub fuel: u64,
    /// One for each byte of code.
    pub marks: Vec<Mark>,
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

pub fn install(cpu: &mut Cpu, convention: &Convention) -> Result<(), uc_error> {
    let (stack_pointer, pushed) = (convention.stack_pointer, convention.pushed_bytes());
    // A range that ends before it starts stands for all addresses.
    cpu.add_tlb_hook(1, 0, translate)?;
    cpu.add_block_hook(1, 0, move |cpu, address, size| {
        enter_block(cpu, address, size, stack_pointer, pushed);
    })?;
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
    let only_if = |access, bit| if region.permits(access) { bit } else { Prot::NONE };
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
            Some(TlbEntry { paddr: region.base() + offset as u64, perms: protection(region) })
        }
        Err(error) => {
            state.stop.get_or_insert(Stop::CallError(error));
            None
        }
    }
}

fn enter_block(
    cpu: &mut Unicorn<State>,
    address: u64,
    size: u32,
    stack_pointer: Register,
    pushed: u64,
) {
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
            |code: &mut [u8]| screen::check_block(state.architecture, code, offset, size as usize);
        if let Err(error) = code.and_then(check) {
            return stop(cpu, Stop::CallError(error));
        }
        mark.is_screened = true;
    }
    let mark = *mark;
    if mark.returns_pointer {
        returns::enter(cpu, offset);
    }
    if mark.is_entry && cpu.reg_read(stack_pointer).is_ok_and(|stack| stack % 16 != pushed) {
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
    let read = |register: Register| cpu.reg_read(register).expect("the register exists");
    let error = match word.and_then(Alignment::of) {
        Some(Alignment::Stack) if read(RegisterARM64::SP.into()) % 16 != 0 => {
            CallError::MisalignedStackAccess
        }
        Some(Alignment::Natural { register, bytes }) => {
            // The last two are not numbered after the others.
            let (first, index) = match register.checked_sub(29) {
                Some(index) => (RegisterARM64::X29, index),
                None => (RegisterARM64::X0, register),
            };
            let address = read(Register::from(first) + index as Register);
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
