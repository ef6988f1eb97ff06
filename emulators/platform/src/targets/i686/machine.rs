//! How i686 code is called and run. Its flags and controls are x86-64's.

use super::relocations::FORMAT;
use crate::machine::Bank::{General, Vector};
use crate::machine::stub::{Native, Qemu, Stub, SystemCalls};
use crate::machine::*;
use crate::targets::x86_64::machine as x86_64;

pub const CPU: Cpu = Cpu {
    space: AddressSpace { trap_byte: 0xcc, ..AddressSpace::LITTLE_32 },
    convention: Convention {
        arguments: &[],
        result_pointer: ResultPointer::ReturnedAndPopped,
        aligns_quads_since: 21,
        heeds_inreg: true,
        floats: FloatConvention {
            argument: |_, _, _| Some(Passing::AsInteger),
            result: Some(result),
            ..x86_64::CPU.convention.floats
        },
        scratch: &[
            Registers::new("r", General, 0..3),
            Registers::new("xmm", Vector, 0..8),
            x86_64::CONDITIONS,
            x86_64::X87_CONDITIONS,
        ],
        saved: &[
            Registers::one("ebx", Register(General, 3)),
            Registers::one("ebp", Register(General, 5)),
            Registers::one("esi", Register(General, 6)),
            Registers::one("edi", Register(General, 7)),
        ],
        ..x86_64::CPU.convention
    },
    runtime: &[],
    rules: Rules::X86,
    first: Runner::Unicorn(UnicornModel::I386),
    second: Some(Runner::Process(&Stub {
        code: include_bytes!("stub.bin"),
        junk_source: include_str!("junk.s"),
        folder: "i686",
        elf_machine: FORMAT.machine,
        elf_flags: 0,
        vector_bytes: 16,
        calls: SystemCalls { write: 4, mmap: 192, rt_sigaction: 174, sigaltstack: 186 },
        native: Some(Native { host: "x86_64", read: 3, exit_group: 252, prctl: 172 }),
        qemu: Qemu::new("qemu-i386"),
    })),
    needs_both: true,
};

fn result(format: FloatFormat, origin: &Origin) -> Option<Passing> {
    match format {
        FloatFormat::Quad => Some(Passing::AsInteger),
        // It looks for a `float` on the x87's stack, where no library puts one.
        FloatFormat::Brain if origin.release < 18 => None,
        FloatFormat::Half | FloatFormat::Brain => x86_64::result(format, origin),
        _ => x86_64::result(FloatFormat::Extended, origin),
    }
}
