//! How AArch64 code is called and run. General register 31 is the stack pointer.

use super::relocations::FORMAT;
use crate::machine::Bank::{General, Special, Vector};
use crate::machine::stub::{Qemu, Stub, SystemCalls};
use crate::machine::*;

const LINK: Register = Register(General, 30);

pub const CPU: Cpu = Cpu {
    space: AddressSpace::LITTLE_64,
    convention: Convention {
        arguments: &[0, 1, 2, 3, 4, 5, 6, 7],
        results: &[0, 1],
        aligns_pairs: true,
        // AAPCS64 passes a boolean as a whole byte, and LLVM relies on it.
        boolean_bits: 8,
        floats: FloatConvention {
            argument: |format, index, origin| {
                let is_usual = !origin.has_soft_floats() && !origin.has_any(&["-fp-armv8"]);
                is_usual.then_some(Passing::In(FloatRegister::new(Register(Vector, index), format)))
            },
            ..FloatConvention::PLAIN
        },
        stack_pointer: Register(General, 31),
        link: Some(LINK),
        scratch: &[
            Registers::new("x", General, 0..19),
            Registers::one("x30", LINK),
            Registers::new("v", Vector, 0..8),
            Registers::new("v", Vector, 16..32),
            Registers::one("nzcv", Register(Special, 0)).only(0xf000_0000),
        ],
        saved: &[
            Registers::new("x", General, 19..30),
            Registers::new("d", Vector, 8..16).only(u64::MAX as u128),
        ],
        controls: &[Control::new("FPCR", Register(Special, 1), 0xffff_ffff, 0)],
        extends_stack_arguments: false,
        ..Convention::PLAIN
    },
    runtime: &[],
    rules: Rules::AArch64,
    first: Runner::Unicorn(UnicornModel::AArch64),
    second: Some(Runner::Process(&Stub {
        code: include_bytes!("stub.bin"),
        junk_source: include_str!("junk.s"),
        folder: "aarch64",
        elf_machine: FORMAT.machine,
        elf_flags: 0,
        vector_bytes: 256,
        calls: SystemCalls::GENERIC,
        native: None,
        qemu: Qemu {
            cpus: &[|bits| format!("max,sve-default-vector-length={}", bits / 8)],
            ..Qemu::new("qemu-aarch64")
        },
    })),
    needs_both: false,
};

pub const SVE_CPU: Cpu = Cpu { first: Runner::SveInterpreter, ..CPU };
