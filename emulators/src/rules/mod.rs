//! What each architecture forbids a program, where an emulator might let it pass.
//!
//! These rules accuse a compiler, so they err towards silence: bytes that may be an instruction of
//! an extension that the decoders do not know are unsupported, never undefined.

pub mod aarch64;
#[cfg(test)]
mod tests;
pub mod x86;

use phizz_platform::machine::{Cpu, Refusal, Rules};

use crate::CallError;

pub const UNDEFINED: &str = "the architecture does not define it";
const PRIVILEGED: &str = "it is privileged";
const THREAD_STATE: &str = "it changes a register that belongs to the thread";
const SYSTEM_CALL: &str = "it is a system call";

/// The error for an instruction that a processor would not run. `code` starts with it, at `offset`.
/// `is_complete` tells whether that processor has at least what QEMU has.
pub fn refused(cpu: &Cpu, code: &[u8], offset: u64, is_complete: bool) -> CallError {
    let word = code.get(..4).map_or(0, |bytes| cpu.space.read(bytes) as u32);
    let (verdict, refusal) = match cpu.rules {
        Rules::X86 => {
            let bits = cpu.space.word_bits();
            (x86::check(bits, code, offset).err(), x86::refusal(bits, code))
        }
        Rules::AArch64 => (aarch64::check(word, offset).err(), aarch64::refusal(word)),
        Rules::Encodings(refusal) => (None, refusal(word)),
    };
    match (verdict, refusal) {
        (_, Refusal::Trap) => CallError::Trap { offset },
        (Some(error), _) => error,
        (_, Refusal::Undefined) if is_complete => {
            CallError::IllegalInstruction { offset, rule: UNDEFINED }
        }
        _ => CallError::Unsupported("an instruction".into()),
    }
}
