//! What each architecture forbids a program, where an emulator might let it pass.
//!
//! These rules accuse a compiler, so they err towards silence: bytes that may be an instruction of
//! an extension that the decoders do not know are unsupported, never undefined.

pub mod aarch64;
#[cfg(test)]
mod tests;
pub mod x86_64;

use crate::{Architecture, CallError};

pub const UNDEFINED: &str = "the architecture does not define it";
const PRIVILEGED: &str = "it is privileged";
const THREAD_STATE: &str = "it changes a register that belongs to the thread";
const SYSTEM_CALL: &str = "it is a system call";

/// The error for an instruction that a processor would not run. `code` starts with it, at `offset`.
pub fn refused(architecture: Architecture, code: &[u8], offset: u64) -> CallError {
    let (verdict, is_trap) = match (architecture, code.first_chunk()) {
        (Architecture::X86_64, _) => (x86_64::check(code, offset).err(), x86_64::is_trap(code)),
        (_, Some(&bytes)) => {
            let word = u32::from_le_bytes(bytes);
            (aarch64::check(word, offset).err(), aarch64::is_trap(word))
        }
        (_, None) => (None, true),
    };
    match verdict {
        _ if is_trap => CallError::Trap { offset },
        Some(error) => error,
        None => CallError::Unsupported("an instruction".into()),
    }
}
