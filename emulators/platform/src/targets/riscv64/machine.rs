//! How RISC-V code is called and run.

use super::relocations::FORMAT;
use crate::machine::Bank::{Float, General, Special};
use crate::machine::stub::{Qemu, Stub, SystemCalls};
use crate::machine::*;

const LINK: Register = Register(General, 1);
/// Under the other ABIs, a callee need not keep the whole of any float register.
const DOUBLE_FLOAT_ABI: u32 = 4;

pub const CPU: Cpu = Cpu {
    space: AddressSpace::LITTLE_64,
    convention: Convention {
        arguments: &[10, 11, 12, 13, 14, 15, 16, 17],
        results: &[10, 11],
        extended_argument_bits: 64,
        extended_result_bits: 64,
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
        ..Convention::PLAIN
    },
    runtime: &[],
    rules: Rules::Encodings(refusal),
    first: Runner::Process(&Stub {
        code: include_bytes!("stub.bin"),
        folder: "riscv64",
        elf_machine: FORMAT.machine,
        elf_flags: 0,
        vector_bytes: 128,
        calls: SystemCalls::GENERIC,
        native: None,
        qemu: Qemu { cpu: qemu_cpu, work_around, ..Qemu::new("qemu-riscv64") },
    }),
    second: None,
    needs_both: false,
};

/// Lanes that an instruction leaves agnostic become ones, so that code which counts on them fails.
fn qemu_cpu(bits: u32) -> String {
    format!(
        "rv64,zba=on,zbb=on,zbc=on,zbs=on,zbkb=on,zbkc=on,zbkx=on,\
         v=on,vext_spec=v1.0,vlen={bits},elen=64,rvv_ta_all_1s=on,rvv_ma_all_1s=on"
    )
}

/// QEMU 7.2's `ctzw` counts on into the upper half of its source. Each becomes a jump to a copy after
/// the code, which clears that half first.
fn work_around(code: &mut Vec<u8>) {
    const CTZW: u32 = 0x6010_101b;
    const ZEXT_W: u32 = 0x0800_003b;
    /// An opcode for custom extensions, which makes the run a skip.
    const UNKNOWN: u32 = 0x0b;
    let jump = |from: usize, to: usize| {
        let distance = to.wrapping_sub(from) as u32;
        let field =
            |low: u32, width: u32, place: u32| (distance >> low & ((1 << width) - 1)) << place;
        let word = 0x6f | field(12, 8, 12) | field(11, 1, 20) | field(1, 10, 21) | field(20, 1, 31);
        if from.abs_diff(to) < 1 << 20 { word } else { UNKNOWN }
    };
    let (mut place, end) = (0, code.len());
    while let Some(word) = code.get(place..end).and_then(|rest| rest.first_chunk()) {
        let word = u32::from_le_bytes(*word);
        if word & 0xfff0_707f == CTZW {
            // Code that runs off its end still meets a trap.
            let (copy, source, result) =
                (code.len().next_multiple_of(4) + 4, word >> 15 & 31, word >> 7 & 31);
            let words = [
                ZEXT_W | source << 15 | result << 7,
                CTZW | result << 15 | result << 7,
                jump(copy + 8, place + 4),
            ];
            code.resize(copy, 0);
            code.extend(words.into_iter().flat_map(u32::to_le_bytes));
            code[place..][..4].copy_from_slice(&jump(place, copy).to_le_bytes());
        }
        place += if word & 3 == 3 { 4 } else { 2 };
    }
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
