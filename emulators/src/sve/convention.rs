//! Checks that functions under the SVE calling convention keep z8 to z23 and p4 to p15.
//!
//! No entry point takes vectors, so these functions are called by other compiled code, which would
//! notice a lost register only if it happened to have a value there.

use super::cpu::{Cpu, General, Register};
use crate::CallError;

/// Deeper calls go unchecked, which bounds the copies at 7 MiB.
const DEEPEST: usize = 1024;
const KEPT_COUNT: usize = 28;

fn kept() -> impl Iterator<Item = Register> {
    (8..24).map(Register::z).chain((4..16).map(Register::p))
}

/// Where a call returns to: an address, and the stack pointer there.
type Caller = (u64, u64);

/// The calls in progress, innermost last.
#[derive(Default)]
pub struct VectorCalls {
    callers: Vec<Caller>,
    /// For each, the kept registers as they were on entry.
    copies: Vec<u8>,
}

impl VectorCalls {
    pub fn clear(&mut self) {
        self.callers.clear();
        self.copies.clear();
    }

    pub fn enter(&mut self, cpu: &Cpu) {
        let caller = (cpu.read(General::LINK), cpu.read(General::STACK));
        // A tail call, or a loop back to the first instruction, goes on with the same call.
        if self.callers.last() != Some(&caller) && self.callers.len() < DEEPEST {
            self.callers.push(caller);
            kept().for_each(|register| self.copies.extend_from_slice(cpu.bytes(register)));
        }
    }

    /// Checks the innermost call, if a jump to `address` ends it.
    #[inline]
    pub fn check_return(&mut self, cpu: &Cpu, address: u64) -> Result<(), CallError> {
        if self.callers.pop_if(|caller| *caller == (address, cpu.read(General::STACK))).is_none() {
            return Ok(());
        }
        let start = self.copies.len() - KEPT_COUNT * cpu.length;
        let mut copies = kept().zip(self.copies[start..].chunks(cpu.length));
        if let Some((register, _)) = copies.find(|&(register, copy)| cpu.bytes(register) != copy) {
            return Err(CallError::ClobberedScalableRegister { register: register.to_string() });
        }
        self.copies.truncate(start);
        Ok(())
    }
}
