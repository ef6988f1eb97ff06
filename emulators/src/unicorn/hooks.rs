//! What Unicorn calls while code runs, and the state that those calls share.

use unicorn_engine::{HookType, MemType, Prot, TlbEntry, Unicorn, uc_error};

use super::decode::Avx;
use crate::convention::{Convention, Register};
use crate::memory::Memory;
use crate::{Access, Fault, Region};

pub type Cpu = Unicorn<'static, State>;

pub struct State {
    pub memory: Memory,
    /// The blocks that may still run.
    pub fuel: u64,
    /// For each byte of code, whether a function starts there.
    pub is_entry: Vec<bool>,
    pub avx: Avx,
    /// Why a hook stopped the run.
    pub stop: Option<Stop>,
}

pub enum Stop {
    Fault(Fault),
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
    let (code, never) = (Region::Code, |_: &mut Unicorn<State>, _, _, _, _| false);
    cpu.add_mem_hook(HookType::MEM_FETCH_PROT, code.base(), code.end() - 1, never)?;
    Ok(())
}

pub fn protection(region: Region) -> Prot {
    let only_if = |access, bit| if region.permits(access) { bit } else { Prot::NONE };
    Prot::READ | only_if(Access::Write, Prot::WRITE) | only_if(Access::Fetch, Prot::EXEC)
}

/// Fills the TLB. Unicorn's own page walk marks every page as executable, and then sends each
/// store through its slow check for self-modifying code.
fn translate(cpu: &mut Unicorn<State>, page: u64, kind: MemType) -> Option<TlbEntry> {
    let access = match kind {
        MemType::WRITE => Access::Write,
        MemType::FETCH => Access::Fetch,
        _ => Access::Read,
    };
    let state = cpu.get_data_mut();
    match state.memory.grant(page, access) {
        Ok(region) => Some(TlbEntry { paddr: page, perms: protection(region) }),
        Err(fault) => {
            state.stop.get_or_insert(Stop::Fault(fault));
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
    let offset = address.wrapping_sub(Region::Code.base()) as usize;
    if state.avx.is_in_block(offset, size as usize) {
        return stop(cpu, Stop::Fault(Fault::Unsupported("AVX".into())));
    }
    if state.is_entry.get(offset) == Some(&true)
        && cpu.reg_read(stack_pointer).is_ok_and(|stack| stack % 16 != pushed)
    {
        stop(cpu, Stop::Fault(Fault::MisalignedStack));
    }
}

#[cold]
fn stop(cpu: &mut Unicorn<State>, why: Stop) {
    cpu.get_data_mut().stop.get_or_insert(why);
    cpu.emu_stop().expect("a running Unicorn can be stopped");
}
