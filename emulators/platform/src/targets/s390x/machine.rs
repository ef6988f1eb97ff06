//! How z/Architecture code is called and run.

use super::relocations::FORMAT;
use crate::machine::Bank::{General, Special, Vector};
use crate::machine::stub::{Qemu, Stub, SystemCalls};
use crate::machine::*;

const LINK: Register = Register(General, 14);
const THREAD_POINTER: u64 = AddressMap::High.thread_pointer();

pub const CPU: Cpu = Cpu {
    space: AddressSpace { is_big_endian: true, ..AddressSpace::LITTLE_64 },
    convention: Convention {
        arguments: &[2, 3, 4, 5, 6],
        results: &[2],
        passes_pairs_by_reference: true,
        extended_argument_bits: 64,
        extended_result_bits: 64,
        floats: FloatConvention { argument: float_argument, ..FloatConvention::PLAIN },
        stack_pointer: Register(General, 15),
        stack_alignment: 8,
        linkage_bytes: 160,
        save_area: 0..160,
        link: Some(LINK),
        scratch: &[
            Registers::new("r", General, 0..6),
            Registers::one("r14", LINK),
            Registers::new("v", Vector, 0..8),
            Registers::new("v", Vector, 16..32),
            Registers::one("cc", Register(Special, 0)).only(0x3000_0000),
        ],
        // r6 is kept even if it holds an argument.
        saved: &[
            Registers::new("r", General, 6..14),
            Registers::new("f", Vector, 8..16).only(u128::MAX << 64),
        ],
        controls: &[
            Control::new("a0 or a1", Register(Special, 1), u64::MAX, THREAD_POINTER)
                .also_at_calls(),
            Control::new("a control bit of FPC", Register(Special, 2), 0xfc00_0077, 0),
        ],
        ..Convention::PLAIN
    },
    runtime: &[],
    rules: Rules::Encodings(refusal),
    first: Runner::Process(&Stub {
        code: include_bytes!("stub.bin"),
        junk_source: include_str!("junk.s"),
        folder: "s390x",
        elf_machine: FORMAT.machine,
        elf_flags: 0,
        vector_bytes: 16,
        calls: SystemCalls { write: 4, mmap: 90, rt_sigaction: 174, sigaltstack: 186 },
        native: None,
        qemu: Qemu::new("qemu-s390x"),
    }),
    second: None,
    needs_both: false,
};

fn float_argument(format: FloatFormat, index: u8, origin: &Origin) -> Option<Passing> {
    Some(match format {
        _ if origin.has_soft_floats() => return None,
        FloatFormat::Quad => Passing::AsInteger,
        _ => Passing::In(FloatRegister::leftmost(Register(Vector, 2 * index), format)),
    })
}

/// A trap is a jump into the middle of itself, where the opcode is 0, or a compare and trap, which
/// raises the signal of a division.
fn refusal(word: u32) -> Refusal {
    match word.to_be_bytes() {
        [0, ..] | [0xb9, 0x60 | 0x61 | 0x72 | 0x73, ..] => Refusal::Trap,
        [0xff, ..] => Refusal::Undefined,
        _ => Refusal::Unknown,
    }
}
