//! How Power code is called and run. The vectors are the 64 of VSX.

use super::relocations::FORMAT;
use super::work_around::WORK_AROUND;
use crate::machine::Bank::{General, Special, Vector};
use crate::machine::stub::{Qemu, Stub, SystemCalls};
use crate::machine::*;

const LINK: Register = Register(Special, 0);
/// The stack protector's canary lies 0x7010 bytes below it.
const THREAD_POINTER: u64 = AddressMap::High.thread_pointer() + 0x7010;

pub const CPU: Cpu = Cpu {
    space: AddressSpace::LITTLE_64,
    convention: Convention {
        arguments: &[3, 4, 5, 6, 7, 8, 9, 10],
        results: &[3, 4],
        extended_argument_bits: 64,
        extended_result_bits: 64,
        // LLVM reads a boolean on the stack as a whole byte.
        boolean_bits: 8,
        floats: FloatConvention {
            // It is a pair of doubles, so `sqrtl` can only be a mistake for `sqrtf128`.
            long_double: None,
            quad_mode: "kf",
            argument: float_argument,
            ..FloatConvention::PLAIN
        },
        stack_pointer: Register(General, 1),
        // The back chain, the callee's CR and LR, and the caller's TOC pointer.
        linkage_bytes: 32,
        save_area: 8..24,
        homes_arguments: true,
        link: Some(LINK),
        entry: Some(Register(General, 12)),
        // A function's global entry sets r2, and its caller restores it.
        scratch: &[
            Registers::one("r0", Register(General, 0)),
            Registers::new("r", General, 2..13),
            Registers::new("vs", Vector, 0..14),
            Registers::new("vs", Vector, 32..52),
            Registers::one("lr", LINK),
            Registers::one("xer", Register(Special, 2)).only(0xe00c_0000),
        ],
        saved: &[
            Registers::new("r", General, 14..32),
            Registers::new("f", Vector, 14..32).only(u128::MAX << 64),
            Registers::new("vs", Vector, 52..64),
            Registers::one("cr2, cr3 or cr4", Register(Special, 1)).only(0x00ff_f000),
        ],
        controls: &[
            Control::new("r13", Register(General, 13), u64::MAX, THREAD_POINTER).also_at_calls(),
            Control::new("a control bit of FPSCR", Register(Special, 3), 0xff, 0),
        ],
        has_variadic_floats_in_words: true,
        ..Convention::PLAIN
    },
    runtime: &[],
    rules: Rules::Encodings(refusal),
    first: Runner::Process(&Stub {
        code: include_bytes!("stub.bin"),
        junk_source: include_str!("junk.s"),
        folder: "ppc64le",
        elf_machine: FORMAT.machine,
        // ELFv2.
        elf_flags: 2,
        vector_bytes: 16,
        calls: SystemCalls { write: 4, mmap: 90, rt_sigaction: 173, sigaltstack: 185 },
        native: None,
        qemu: Qemu {
            cpus: &[|_| "power10".into()],
            work_around: Some(&WORK_AROUND),
            ..Qemu::new("qemu-ppc64le")
        },
    }),
    second: None,
    needs_both: false,
};

fn float_argument(format: FloatFormat, index: u8, origin: &Origin) -> Option<Passing> {
    const WITHOUT_VSX: &[&str] = &[
        "-vsx", "-altivec", "-mno-vsx", "generic", "ppc", "ppc64", "970", "g4*", "g5", "a2", "e5*",
        "pwr3", "pwr4", "pwr5*", "pwr6*",
    ];
    Some(match format {
        _ if origin.has_soft_floats() || origin.has_any(&["-hard-float", "-fpu"]) => return None,
        FloatFormat::Half | FloatFormat::Brain => Passing::AsInteger,
        FloatFormat::Quad if origin.has_any(WITHOUT_VSX) => return None,
        FloatFormat::Quad => Passing::In(FloatRegister::new(Register(Vector, 34 + index), format)),
        _ => Passing::In(FloatRegister::leftmost(Register(Vector, 1 + index), FloatFormat::Double)),
    })
}

/// `trap` raises a signal of its own. Of primary opcode 0, only `attn` is anything.
fn refusal(word: u32) -> Refusal {
    match word {
        0 => Refusal::Trap,
        _ if word >> 26 == 0 => Refusal::Undefined,
        _ => Refusal::Unknown,
    }
}
