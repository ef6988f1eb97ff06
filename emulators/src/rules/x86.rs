//! The rules of x86 under the System V ABI. `bits` is the mode: 32 or 64.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use phizz_platform::machine::Refusal;

use super::{PRIVILEGED, SYSTEM_CALL, THREAD_STATE, UNDEFINED};
use crate::CallError;

/// The bytes below the stack pointer that a signal leaves alone in 64-bit mode.
const RED_ZONE: i32 = 128;

/// Checks the instruction that `code` starts with, at `offset`, and gives its length.
pub fn check(bits: u32, code: &[u8], offset: u64) -> Result<usize, CallError> {
    let instruction = Decoder::new(bits, code, DecoderOptions::NONE).decode();
    let rule = match instruction.mnemonic() {
        Mnemonic::INVALID if is_beyond_decoder(bits, code) => {
            return Err(CallError::Unsupported("an instruction".into()));
        }
        Mnemonic::INVALID => UNDEFINED,
        Mnemonic::Syscall | Mnemonic::Sysenter | Mnemonic::Int => SYSTEM_CALL,
        _ if is_privileged(&instruction) => PRIVILEGED,
        _ if changes_segment(&instruction) => THREAD_STATE,
        _ if loads_below_stack(&instruction) => return Err(CallError::LoadBelowStack { offset }),
        _ => return Ok(instruction.len()),
    };
    Err(CallError::IllegalInstruction { offset, rule })
}

/// Whether an instruction may be `pcmpestri` or `pcmpestrm`.
pub fn may_compare_counted_strings(instruction: &[u8]) -> bool {
    instruction.windows(3).any(|opcode| matches!(opcode, [0x0f, 0x3a, 0x60 | 0x61]))
}

/// Compilers write `ud2`, `ud1` and `ud0` on purpose.
pub fn refusal(bits: u32, code: &[u8]) -> Refusal {
    match without_prefixes(bits, code) {
        [0x0f, 0x0b | 0xb9 | 0xff, ..] => Refusal::Trap,
        _ => Refusal::Unknown,
    }
}

/// Whether `code` starts with the prefix of AVX and BMI.
pub fn has_vex_prefix(bits: u32, code: &[u8]) -> bool {
    matches!(without_prefixes(bits, code), [0xc4 | 0xc5, ..])
}

fn without_prefixes(bits: u32, code: &[u8]) -> &[u8] {
    let is_prefix = |byte: &&u8| match byte {
        0x26 | 0x2e | 0x36 | 0x3e | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3 => true,
        0x40..=0x4f => bits == 64,
        _ => false,
    };
    &code[code.iter().take(15).take_while(is_prefix).count()..]
}

/// The parts of the opcode space in which the decoder does not know every instruction.
fn is_beyond_decoder(bits: u32, code: &[u8]) -> bool {
    match *without_prefixes(bits, code) {
        // EVEX, REX2 and 3DNow!
        [0x62 | 0xd5, ..] | [0x0f, 0x0f, ..] => true,
        // XOP
        [0x8f, map, ..] => matches!(map & 31, 8..=10),
        // MOVRS and USER_MSR
        [0x0f, 0x38, 0x8a | 0x8b | 0xf8, ..] => true,
        // The later parts of AMX, and USER_MSR
        [0xc4, map, _, opcode, ..] => matches!((map & 31, opcode), (2, 0x48 | 0x4a) | (5 | 7, _)),
        _ => false,
    }
}

fn is_privileged(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let is_system = |register| (Register::CR0..=Register::DR15).contains(&register);
    match instruction.mnemonic() {
        Mov => is_system(instruction.op0_register()) || is_system(instruction.op1_register()),
        Hlt | Cli | Sti | Clts | Invd | Wbinvd | Invlpg | Swapgs | Xsetbv => true,
        In | Insb | Insw | Insd | Out | Outsb | Outsw | Outsd => true,
        Lgdt | Lidt | Lldt | Ltr | Lmsw | Rdmsr | Wrmsr => true,
        Sysret | Sysretq | Sysexit | Sysexitq => true,
        _ => false,
    }
}

fn changes_segment(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    match instruction.mnemonic() {
        Mov | Pop => (Register::ES..=Register::GS).contains(&instruction.op0_register()),
        Wrfsbase | Wrgsbase | Lfs | Lgs | Lss => true,
        _ => false,
    }
}

/// A probe of the stack is no such load: it keeps nothing in a register.
fn loads_below_stack(instruction: &Instruction) -> bool {
    let red_zone = if instruction.memory_base() == Register::RSP { RED_ZONE } else { 0 };
    matches!(instruction.memory_base(), Register::RSP | Register::ESP)
        && instruction.memory_index() == Register::None
        && (instruction.memory_displacement32() as i32) < -red_zone
        && instruction.op0_kind() == OpKind::Register
        && !matches!(instruction.mnemonic(), Mnemonic::Lea | Mnemonic::Test | Mnemonic::Cmp)
}
