//! How x86-64 code is called and run.

use super::relocations::FORMAT;
use crate::machine::Bank::{General, Special, Vector};
use crate::machine::stub::{Native, Qemu, Stub, SystemCalls};
use crate::machine::*;

const FLAGS: Register = Register(Special, 0);
pub const CONDITIONS: Registers = Registers::one("flags", FLAGS).only(0x8d5);
const X87_TAGS: Register = Register(Special, 3);
/// It also makes register 0 the top of the stack.
pub const X87_CONDITIONS: Registers = Registers::one("fsw", Register(Special, 4)).only(0x4700);
/// The top of the x87's stack follows the vectors.
pub const ST0: FloatRegister = FloatRegister {
    stack_state: &[(X87_TAGS, 0xfffc)],
    ..FloatRegister::new(Register(Vector, 16), FloatFormat::Extended)
};

pub const CPU: Cpu = Cpu {
    space: AddressSpace { trap_byte: 0xcc, ..AddressSpace::LITTLE_64 },
    convention: Convention {
        arguments: &[7, 6, 2, 1, 8, 9],
        results: &[0, 2],
        result_pointer: ResultPointer::Returned,
        floats: FloatConvention {
            long_double: Some(FloatFormat::Extended),
            argument: |format, index, origin| match format {
                _ if !has_float_registers(origin) => None,
                FloatFormat::Extended => Some(Passing::OnStack),
                _ => Some(Passing::In(FloatRegister::new(Register(Vector, index), format))),
            },
            result: Some(result),
            ..FloatConvention::PLAIN
        },
        stack_pointer: Register(General, 4),
        scratch: &[
            Registers::new("r", General, 0..3),
            Registers::new("r", General, 6..12),
            Registers::new("xmm", Vector, 0..16),
            CONDITIONS,
            X87_CONDITIONS,
        ],
        saved: &[
            Registers::one("rbx", Register(General, 3)),
            Registers::one("rbp", Register(General, 5)),
            Registers::new("r", General, 12..16),
        ],
        controls: &[
            Control::new("the direction flag", FLAGS, 0x400, 0).also_at_calls(),
            Control::new("the alignment check flag", FLAGS, 0x4_0000, 0).also_at_calls(),
            Control::new("a control bit of MXCSR", Register(Special, 1), 0xffc0, 0x1f80),
            Control::new("the x87 control word", Register(Special, 2), 0x1f3f, 0x37f),
            Control::new("the x87 register stack", X87_TAGS, 0xffff, 0xffff).also_at_calls(),
        ],
        ..Convention::PLAIN
    },
    runtime: &[],
    rules: Rules::X86,
    first: Runner::Unicorn(UnicornModel::X86_64),
    second: Some(Runner::Process(&Stub {
        code: include_bytes!("stub.bin"),
        junk_source: include_str!("junk.s"),
        folder: "x86_64",
        elf_machine: FORMAT.machine,
        elf_flags: 0,
        vector_bytes: 16,
        calls: SystemCalls { write: 1, mmap: 9, rt_sigaction: 13, sigaltstack: 131 },
        native: Some(Native { host: "x86_64", read: 0, exit_group: 231, prctl: 157 }),
        qemu: Qemu::new("qemu-x86_64"),
    })),
    needs_both: cfg!(target_arch = "x86_64"),
};

fn has_float_registers(origin: &Origin) -> bool {
    let marks = ["-sse", "-sse2", "-x87", "-mno-sse", "-mno-sse2", "-mno-x87", "lakemont"];
    !origin.has_soft_floats() && !origin.has_any(&marks)
}

pub fn result(format: FloatFormat, origin: &Origin) -> Option<Passing> {
    let xmm0 = FloatRegister::new(Register(Vector, 0), format);
    let register = if format == FloatFormat::Extended { ST0 } else { xmm0 };
    has_float_registers(origin).then_some(Passing::In(register))
}
