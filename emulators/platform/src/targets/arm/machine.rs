//! How 32-bit Arm code is called and run. The address of Thumb code is odd.

use super::relocations::FORMAT;
use crate::machine::Bank::{Float, General, Special};
use crate::machine::Operation::*;
use crate::machine::stub::{Qemu, Stub, SystemCalls};
use crate::machine::*;

const LINK: Register = Register(General, 14);

pub const CPU: Cpu = Cpu {
    // This filler is undefined both in A32 and in Thumb.
    space: AddressSpace { trap_byte: 0xff, ..AddressSpace::LITTLE_32 },
    convention: Convention {
        arguments: &[0, 1, 2, 3],
        results: &[0, 1, 2, 3],
        aligns_pairs: true,
        extended_result_bits: 32,
        stack_pointer: Register(General, 13),
        stack_alignment: 8,
        link: Some(LINK),
        scratch: &[
            Registers::new("r", General, 0..4),
            Registers::one("ip", Register(General, 12)),
            Registers::one("lr", LINK),
            Registers::new("d", Float, 0..8),
            Registers::new("d", Float, 16..32),
            Registers::one("apsr", Register(Special, 0)).only(0xf80f_0000),
        ],
        saved: &[Registers::new("r", General, 4..12), Registers::new("d", Float, 8..16)],
        controls: &[Control::new("a control bit of FPSCR", Register(Special, 1), 0x07ff_9f00, 0)],
        ..Convention::PLAIN
    },
    runtime: RUNTIME,
    rules: Rules::Encodings(refusal),
    first: Runner::Unicorn(UnicornModel::Arm),
    second: Some(Runner::Process(&Stub {
        code: include_bytes!("stub.bin"),
        folder: "arm",
        elf_machine: FORMAT.machine,
        // Version 5 of the EABI.
        elf_flags: 0x0500_0000,
        vector_bytes: 0,
        calls: SystemCalls { write: 4, mmap: 192, rt_sigaction: 174, sigaltstack: 186 },
        native: None,
        qemu: Qemu::new("qemu-arm"),
    })),
    needs_both: true,
};

/// The helpers of the run-time ABI.
const RUNTIME: &[RuntimeFunctions] = {
    type Functions = RuntimeFunctions;
    &[
        Functions::new(Divide { is_signed: true }, 32, &["__aeabi_idiv"]),
        Functions::new(Divide { is_signed: false }, 32, &["__aeabi_uidiv"]),
        Functions::new(
            DivideWithRemainder { is_signed: true },
            32,
            &["__aeabi_idivmod", "__aeabi_ldivmod"],
        ),
        Functions::new(
            DivideWithRemainder { is_signed: false },
            32,
            &["__aeabi_uidivmod", "__aeabi_uldivmod"],
        ),
        Functions::new(Multiply, 64, &["__aeabi_lmul"]),
        Functions::new(ShiftLeft, 64, &["__aeabi_llsl"]),
        Functions::new(ShiftRight { is_signed: true }, 64, &["__aeabi_lasr"]),
        Functions::new(ShiftRight { is_signed: false }, 64, &["__aeabi_llsr"]),
        Functions::new(Memcpy, 8, &["__aeabi_memcpy"]).void(),
        Functions::new(Memcpy, 32, &["__aeabi_memcpy4", "__aeabi_memcpy8"]).void(),
        Functions::new(Memmove, 8, &["__aeabi_memmove"]).void(),
        Functions::new(Memmove, 32, &["__aeabi_memmove4", "__aeabi_memmove8"]).void(),
        Functions::new(MemsetReordered, 8, &["__aeabi_memset"]).void(),
        Functions::new(MemsetReordered, 32, &["__aeabi_memset4", "__aeabi_memset8"]).void(),
        Functions::new(Bzero, 8, &["__aeabi_memclr"]).void(),
        Functions::new(Bzero, 32, &["__aeabi_memclr4", "__aeabi_memclr8"]).void(),
    ]
};

/// The traps are the filler, and `udf` in A32 and in Thumb's two lengths.
fn refusal(word: u32) -> Refusal {
    let is_trap = word == u32::MAX
        || word & 0xfff0_00f0 == 0xe7f0_00f0
        || word & 0xff00 == 0xde00
        || word & 0xf000_fff0 == 0xa000_f7f0;
    if is_trap { Refusal::Trap } else { Refusal::Unknown }
}
