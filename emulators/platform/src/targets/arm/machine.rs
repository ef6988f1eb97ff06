//! How 32-bit Arm code is called and run. The address of Thumb code is odd.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::relocations::FORMAT;
use crate::machine::Bank::{Float, General, Special};
use crate::machine::runtime::{FloatOperation, Operation, Rounding, RuntimeFunctions};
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
        floats: FloatConvention {
            // It is `double`, so `sqrtl` can only be a mistake for a function that no library has.
            long_double: None,
            argument: float_argument,
            ..FloatConvention::PLAIN
        },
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
        has_variadic_floats_in_words: true,
        ..Convention::PLAIN
    },
    runtime: RUNTIME,
    rules: Rules::Encodings(refusal),
    first: Runner::Unicorn(UnicornModel::Arm),
    second: Some(Runner::Process(&Stub {
        code: include_bytes!("stub.bin"),
        junk_source: include_str!("junk.s"),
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

/// Under the hard-float ABI, two narrow floats share each `d` register.
fn float_argument(format: FloatFormat, index: u8, origin: &Origin) -> Option<Passing> {
    const TAG_FP_ARCH: u64 = 10;
    const TAG_ABI_VFP_ARGS: u64 = 28;
    let has_unit = origin.attributes.iter().any(|&(tag, value)| tag == TAG_FP_ARCH && value != 0);
    let whole = |number| FloatRegister::new(Register(Float, number), format);
    Some(match format {
        FloatFormat::Quad => Passing::AsInteger,
        _ if !origin.attributes.contains(&(TAG_ABI_VFP_ARGS, 1)) => Passing::AsInteger,
        _ if !has_unit || origin.has_soft_floats() => return None,
        FloatFormat::Double => Passing::In(whole(index)),
        _ => {
            Passing::In(FloatRegister { lowest_bit: 32 * u32::from(index % 2), ..whole(index / 2) })
        }
    })
}

/// The helpers of the run-time ABI. They take floats in the general registers, under any ABI.
const RUNTIME: &[RuntimeFunctions] = {
    use FloatOperation::{Add, Convert, FromInteger, Product, Quotient, Subtract, Test, ToInteger};
    use Operation::*;
    type Functions = RuntimeFunctions;
    const fn float(operation: FloatOperation, patterns: &'static str) -> Functions {
        Functions::float(operation, patterns).with_integers_for(&FloatFormat::ALL)
    }
    const fn test(orders: &'static [Option<Ordering>], pattern: &'static str) -> Functions {
        float(Test { orders, is_boolean: true }, pattern)
    }
    &[
        Functions::new(Divide { is_signed: true }, "__aeabi_Ndiv"),
        Functions::new(Divide { is_signed: false }, "__aeabi_uNdiv"),
        Functions::new(DivideWithRemainder { is_signed: true }, "__aeabi_Ndivmod"),
        Functions::new(DivideWithRemainder { is_signed: false }, "__aeabi_uNdivmod"),
        Functions::new(Multiply, "__aeabi_Nmul"),
        Functions::new(ShiftLeft, "__aeabi_Nlsl"),
        Functions::new(ShiftRight { is_signed: true }, "__aeabi_Nasr"),
        Functions::new(ShiftRight { is_signed: false }, "__aeabi_Nlsr"),
        Functions::new(Memcpy, "__aeabi_memcpyA").void(),
        Functions::new(Memmove, "__aeabi_memmoveA").void(),
        Functions::new(MemsetReordered, "__aeabi_memsetA").void(),
        Functions::new(Bzero, "__aeabi_memclrA"),
        float(Add, "__aeabi_Radd"),
        float(Subtract, "__aeabi_Rsub"),
        float(Product, "__aeabi_Rmul"),
        float(Quotient, "__aeabi_Rdiv"),
        test(&[Some(Equal)], "__aeabi_Rcmpeq"),
        test(&[Some(Less)], "__aeabi_Rcmplt"),
        test(&[Some(Less), Some(Equal)], "__aeabi_Rcmple"),
        test(&[Some(Greater)], "__aeabi_Rcmpgt"),
        test(&[Some(Greater), Some(Equal)], "__aeabi_Rcmpge"),
        test(&[None], "__aeabi_Rcmpun"),
        float(Convert, "__aeabi_R2R __gnu_R2R_ieee"),
        float(ToInteger { rounding: Rounding::TowardZero, is_signed: true }, "__aeabi_R2Nz"),
        float(ToInteger { rounding: Rounding::TowardZero, is_signed: false }, "__aeabi_R2uNz"),
        float(FromInteger { is_signed: true }, "__aeabi_N2R"),
        float(FromInteger { is_signed: false }, "__aeabi_uN2R"),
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
