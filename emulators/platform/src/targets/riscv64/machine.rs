//! How RISC-V code is called and run.

use super::relocations::FORMAT;
use super::work_around::WORK_AROUND;
use crate::machine::Bank::{Float, General, Special};
use crate::machine::runtime::{FloatOperation, RuntimeFunctions};
use crate::machine::stub::{Qemu, Stub, SystemCalls};
use crate::machine::*;

const LINK: Register = Register(General, 1);
const SINGLE_FLOAT_ABI: u32 = 2;
/// Under the other ABIs, a callee need not keep the whole of any float register.
const DOUBLE_FLOAT_ABI: u32 = 4;

pub const CPU: Cpu = Cpu {
    space: AddressSpace::LITTLE_64,
    convention: Convention {
        arguments: &[10, 11, 12, 13, 14, 15, 16, 17],
        results: &[10, 11],
        extended_argument_bits: 64,
        extended_result_bits: 64,
        sign_extends_words: true,
        floats: FloatConvention { argument: float_argument, ..FloatConvention::PLAIN },
        stack_pointer: Register(General, 2),
        link: Some(LINK),
        // No vector is kept, so the stub fills them all with junk.
        scratch: &[
            Registers::one("ra", LINK),
            Registers::new("x", General, 5..8),
            Registers::new("x", General, 10..18),
            Registers::new("x", General, 28..32),
            Registers::new("f", Float, 0..8),
            Registers::new("f", Float, 10..18),
            Registers::new("f", Float, 28..32),
            Registers::one("vl", Register(Special, 1)).only(0x3f),
            // Only valid types, as older compilers move whole registers without setting one.
            Registers::one("vtype", Register(Special, 2)).only(0xdb),
            Registers::one("vcsr", Register(Special, 3)).only(7),
        ],
        saved: &[
            Registers::one("gp", Register(General, 3)),
            Registers::one("tp", Register(General, 4)),
            Registers::new("x", General, 8..10),
            Registers::new("x", General, 18..28),
            Registers { elf_flags: DOUBLE_FLOAT_ABI, ..Registers::new("f", Float, 8..10) },
            Registers { elf_flags: DOUBLE_FLOAT_ABI, ..Registers::new("f", Float, 18..28) },
        ],
        controls: &[Control::new("the rounding mode", Register(Special, 0), 0xe0, 0)],
        has_variadic_floats_in_words: true,
        ..Convention::PLAIN
    },
    runtime: &[RuntimeFunctions::float(FloatOperation::Convert, "__extendFF2")
        .with_integers_for(&[FloatFormat::Half])
        .until(16)],
    rules: Rules::Encodings(refusal),
    first: Runner::Process(&Stub {
        code: include_bytes!("stub.bin"),
        junk_source: include_str!("junk.s"),
        folder: "riscv64",
        elf_machine: FORMAT.machine,
        elf_flags: 0,
        vector_bytes: 128,
        calls: SystemCalls::GENERIC,
        native: None,
        qemu: Qemu {
            cpus: QEMU_CPUS,
            work_around: Some(&WORK_AROUND),
            ..Qemu::new("qemu-riscv64")
        },
    }),
    second: None,
    needs_both: false,
};

/// QEMU has had `max` since 8.2. Lanes that an instruction leaves agnostic become ones, so that code
/// which counts on them fails.
const QEMU_CPUS: &[fn(u32) -> String] = &[
    |bits| format!("max,vlen={bits},elen=64,rvv_ta_all_1s=on,rvv_ma_all_1s=on"),
    |bits| {
        format!(
            "rv64,Zfh=on,zba=on,zbb=on,zbc=on,zbs=on,zbkb=on,zbkc=on,zbkx=on,\
             v=on,vext_spec=v1.0,vlen={bits},elen=64,rvv_ta_all_1s=on,rvv_ma_all_1s=on"
        )
    },
];

fn float_argument(format: FloatFormat, index: u8, origin: &Origin) -> Option<Passing> {
    let register_bits = match origin.elf_flags & (SINGLE_FLOAT_ABI | DOUBLE_FLOAT_ABI) {
        0 => 0,
        SINGLE_FLOAT_ABI => 32,
        DOUBLE_FLOAT_ABI => 64,
        _ => return None,
    };
    let register = FloatRegister::new(Register(Float, 10 + index), format);
    Some(match format.bits() <= register_bits {
        true => Passing::In(FloatRegister { is_boxed: true, ..register }),
        false => Passing::AsInteger,
    })
}

fn refusal(word: u32) -> Refusal {
    match word {
        // `unimp`, in both lengths.
        _ if word == 0xc000_1073 || word & 0xffff == 0 => Refusal::Trap,
        u32::MAX => Refusal::Undefined,
        _ if is_basic_vector_instruction(word) => Refusal::Undefined,
        _ => Refusal::Unknown,
    }
}

/// Whether it has the opcode of a load, a store or an integer operation of V 1.0. Such an
/// instruction is refused only if its registers do not suit each other or the vector type.
fn is_basic_vector_instruction(word: u32) -> bool {
    let (function, form, selector) = (word >> 26, word >> 12 & 7, word >> 15 & 31);
    match (word & 0x7f, form) {
        (0x07 | 0x27, 0 | 5..=7) => function & 4 == 0,
        // The gaps belong to later extensions, or depend on the form.
        (0x57, 0 | 3 | 4) => {
            matches!(function, 0 | 2..=7 | 9..=12 | 14..=19 | 23..=35 | 37 | 40..=49)
        }
        (0x57, 2) if function == 18 => (2..8).contains(&selector),
        (0x57, 2 | 6) => {
            matches!(function, 0..=11 | 14..=16 | 20 | 23..=39 | 41 | 43 | 45 | 47..=56 | 58..=63)
        }
        _ => false,
    }
}
