//! Checks on the way in which functions return, where their callers would notice nothing.

use unicorn_engine::{RegisterARM64, RegisterX86, Unicorn};

use super::hooks::State;
use crate::CallError;
use crate::convention::Register;

fn read(cpu: &Unicorn<State>, register: impl Into<Register>) -> u64 {
    cpu.reg_read(register).expect("the register exists")
}

/// An x86-64 call in progress, which must leave the pointer for its result in `rax`.
#[derive(Clone, Copy)]
pub struct PointerCall {
    /// The function's offset in the code.
    offset: u64,
    pointer: u64,
    pub return_address: u64,
    /// The stack pointer after the return.
    stack: u64,
}

/// Notes a call of the function at `offset`, which is about to start.
pub fn enter(cpu: &mut Unicorn<State>, offset: u64) {
    let [top, pointer] = [RegisterX86::RSP, RegisterX86::RDI].map(|register| read(cpu, register));
    let (state, stack) = (cpu.get_data_mut(), top.wrapping_add(8));
    // A tail call, or a loop back to the first instruction, goes on with the same call.
    if state.pointer_calls.last().is_none_or(|call| call.stack > stack)
        && let Ok(return_address) = state.memory.read_word(top)
    {
        state.pointer_calls.push(PointerCall { offset, pointer, return_address, stack });
    }
}

/// Checks the innermost such call, if it has ended. The code is at its return address.
pub fn leave(cpu: &mut Unicorn<State>) -> Result<(), CallError> {
    let [stack, result] = [RegisterX86::RSP, RegisterX86::RAX].map(|register| read(cpu, register));
    match cpu.get_data_mut().pointer_calls.pop_if(|call| call.stack == stack) {
        Some(PointerCall { offset, pointer, .. }) if pointer != result => {
            Err(CallError::LostResultPointer { offset })
        }
        _ => Ok(()),
    }
}

/// An AArch64 hint that acts on the signature of the return address. Unicorn's processor ignores it.
#[derive(Clone, Copy)]
pub enum Authentication {
    /// Signs or authenticates. Either undoes the other if the key and the stack pointer are the
    /// same, and otherwise leaves a wild address.
    Toggle {
        key: u64,
    },
    Strip,
}

impl Authentication {
    pub fn of(word: u32) -> Option<Authentication> {
        match word {
            // `paciasp` and `autiasp`, `pacibsp` and `autibsp`, and `xpaclri`.
            0xd503_233f | 0xd503_23bf => Some(Authentication::Toggle { key: 0 }),
            0xd503_237f | 0xd503_23ff => Some(Authentication::Toggle { key: 64 }),
            0xd503_20ff => Some(Authentication::Strip),
            _ => None,
        }
    }

    pub fn run(self, cpu: &mut Unicorn<State>) {
        const SIGNATURES: u64 = 0x7f;
        let [link, stack] = [RegisterARM64::X30, RegisterARM64::SP].map(|it| read(cpu, it));
        let link = match self {
            Authentication::Toggle { key } => link ^ ((stack / 16 + key) % SIGNATURES + 1) << 48,
            Authentication::Strip => link & !(SIGNATURES << 48),
        };
        cpu.reg_write(RegisterARM64::X30, link).expect("the register exists");
    }
}
