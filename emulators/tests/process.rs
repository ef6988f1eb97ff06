//! The host's processor and QEMU agree with Unicorn, see faults, and confine what they run.

use phizz_emulators::Architecture::{AArch64, X86_64};
use phizz_emulators::{
    Argument, Call, Executor, Fault, Image, ProcessExecutor, Region, RuntimeFunction,
    UnicornExecutor,
};

const BUFFERS: u64 = Region::Buffers.base();
const ARM_RET: u32 = 0xd65f_03c0;

fn call(
    executor: &mut dyn Executor,
    code: &[u8],
    arguments: &[u64],
) -> Result<(u64, Vec<u8>), Fault> {
    executor.load(&Image { code: code.into(), globals: vec![1; 8], ..Image::default() });
    let arguments = Vec::from_iter(arguments.iter().map(|&bits| Argument { bits, width: 64 }));
    let call = Call {
        entry: Region::Code.base(),
        arguments: &arguments,
        buffers: b"phizz\0..",
        fuel: 1000,
        seed: 3,
    };
    executor.call(&call).map(|returned| (returned.result, returned.buffers.to_vec()))
}

fn arm(words: &[u32]) -> Vec<u8> {
    words.iter().chain(&[ARM_RET]).flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn results_memory_junk_and_broken_conventions_are_as_on_unicorn() {
    let x86: [&[u8]; 9] = [
        &[0x48, 0x8b, 0x44, 0x24, 0x10, 0x4c, 0x01, 0xc0, 0xc3], // mov rax, [rsp+16]; add rax, r8
        &[0x4c, 0x89, 0xd8, 0xc3],                               // mov rax, r11
        &[0x0f, 0x92, 0xc0, 0x0f, 0x94, 0xc4, 0xc3],             // setc al; setz ah
        &[0x66, 0x4c, 0x0f, 0x7e, 0xf8, 0xc3],                   // movq rax, xmm15
        &[0x48, 0x87, 0x44, 0x24, 0xf0, 0xc3],                   // xchg rax, [rsp-16]
        &[0xc6, 0x47, 0x02, 0x00, 0x41, 0xff, 0xe1],             // mov byte [rdi+2], 0; jmp r9
        &[0xc6, 0x47, 0x09, 0x00, 0xc3],                         // mov byte [rdi+9], 0
        &[0x45, 0x31, 0xff, 0xc3],                               // xor r15d, r15d
        &[0xc2, 0x08, 0x00],                                     // ret 8
    ];
    let arm = [
        arm(&[0xf940_07e0, 0x8b07_0000]), // ldr x0, [sp, 8]; add x0, x0, x7
        arm(&[0xaa0f_03e0]),              // mov x0, x15
        arm(&[0xd53b_4200]),              // mrs x0, nzcv
        arm(&[0x9e66_03e0]),              // fmov x0, d31
        arm(&[0x3900_081f, 0xd61f_00a0]), // strb wzr, [x0, 2]; br x5
        arm(&[0xd280_001d]),              // mov x29, 0
        arm(&[0x9e67_000f]),              // fmov d15, x0
    ];
    let arguments = [BUFFERS, 2, 4, 8, 16, RuntimeFunction::Strlen.address(), 64, 128, 256, 512];
    for (architecture, codes) in [(X86_64, x86.map(Vec::from).to_vec()), (AArch64, arm.to_vec())] {
        let (mut first, mut second) = (
            UnicornExecutor::new(architecture).unwrap(),
            ProcessExecutor::new(architecture).unwrap(),
        );
        for code in codes {
            assert_eq!(
                call(&mut second, &code, &arguments),
                call(&mut first, &code, &arguments),
                "{code:x?}"
            );
        }
    }
}

#[test]
fn a_fault_ends_the_process_and_the_next_call_has_another() {
    let unsupported = |what: &str| Fault::Unsupported(what.into());
    let x86 = [
        (vec![0xeb, 0xfe], Fault::OutOfTime),
        (vec![0xc6, 0x87, 0, 0x10, 0, 0, 0, 0xc3], Fault::BadAccess), // mov byte [rdi+4096], 0
        (vec![0xff, 0xe7], Fault::BadAccess),                         // jmp rdi
        (vec![0x31, 0xc9, 0xf7, 0xf1], Fault::Division),
        (vec![0x90], Fault::Breakpoint),
        (vec![0x0f, 0x0b], unsupported("an instruction")),
        (vec![0xb8, 39, 0, 0, 0, 0x0f, 0x05, 0xc3], unsupported("system calls")), // getpid
    ];
    let others = [
        (arm(&[0x1400_0000]), Fault::OutOfTime),
        (arm(&[0xd61f_0000]), Fault::BadAccess),
        (arm(&[0xd280_1588, 0xd400_0001]), unsupported("system calls")), // getpid
    ];
    for (architecture, cases, right) in
        [(X86_64, &x86[..], vec![0x48, 0x89, 0xf8, 0xc3]), (AArch64, &others, arm(&[]))]
    {
        let mut executor = ProcessExecutor::new(architecture).unwrap();
        for (code, fault) in cases {
            assert_eq!(call(&mut executor, code, &[BUFFERS]).as_ref(), Err(fault), "{code:x?}");
            assert_eq!(call(&mut executor, &right, &[42]).unwrap().0, 42);
        }
    }
}

#[test]
fn qemu_has_each_vector_length() {
    let mut executor = ProcessExecutor::new(AArch64).unwrap();
    for bits in (128..=2048).step_by(128) {
        executor.set_vector_length(bits);
        assert_eq!(call(&mut executor, &arm(&[0x0420_e3e0]), &[]).unwrap().0, u64::from(bits / 8)); // cntb x0
    }
}
