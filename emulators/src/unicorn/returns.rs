//! Checks on the way in which functions return, where their callers would notice nothing.

use phizz_platform::machine::{Bank, Place, Register};
use unicorn_engine::Unicorn;

use super::hooks::{State, read};
use crate::CallError;

/// A call in progress that pushed its return address, and must give back the pointer for its result.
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
    let record = cpu.get_data().record;
    let top = read(cpu, record.convention.stack_pointer);
    let stack = top.wrapping_add(record.pushed_bytes());
    let pointer = match record.place_of(0) {
        Place::Register(register) => Ok(read(cpu, register)),
        Place::Stack(offset) => cpu.get_data_mut().memory.read_word(stack + offset),
    };
    let (state, stack) = (cpu.get_data_mut(), stack.wrapping_add(record.popped_bytes()));
    // A tail call, or a loop back to the first instruction, goes on with the same call.
    if state.pointer_calls.last().is_none_or(|call| call.stack > stack)
        && let (Ok(return_address), Ok(pointer)) = (state.memory.read_word(top), pointer)
    {
        state.pointer_calls.push(PointerCall { offset, pointer, return_address, stack });
    }
}

/// Checks the innermost such call, if it has ended. The code is at its return address.
pub fn leave(cpu: &mut Unicorn<State>) -> Result<(), CallError> {
    let convention = &cpu.get_data().record.convention;
    let registers = [convention.stack_pointer, Register(Bank::General, convention.results[0])];
    let [stack, result] = registers.map(|register| read(cpu, register));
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
        let [link, stack] = [30, 31].map(|number| read(cpu, Register(Bank::General, number)));
        let link = match self {
            Authentication::Toggle { key } => link ^ ((stack / 16 + key) % SIGNATURES + 1) << 48,
            Authentication::Strip => link & !(SIGNATURES << 48),
        };
        cpu.reg_write(unicorn_engine::RegisterARM64::X30, link).expect("the register exists");
    }
}
