//! The host's processor and QEMU agree with Unicorn, see faults, and confine what they run.

use std::process::Command;

use nix::libc;
use object::{Object, ObjectSection};
use phizz_emulators::{
    Access, AddressMap, Argument, Call, CallError, Executor, Image, Import, Region,
};
use phizz_platform::Target;
use phizz_platform::machine::stub;

const X86_64: Target = Target::X86_64;
const AARCH64: Target = Target::AARCH64;
const BUFFERS: u64 = Region::Buffers.base();
const ARM_RET: u32 = 0xd65f_03c0;

fn first_of(target: Target) -> Box<dyn Executor> {
    let cpu = target.machine.cpu().unwrap();
    phizz_emulators::start(cpu, cpu.first).unwrap()
}

fn second_of(target: Target) -> Box<dyn Executor> {
    let cpu = target.machine.cpu().unwrap();
    phizz_emulators::start(cpu, cpu.second.unwrap()).unwrap()
}

fn strlen() -> u64 {
    AddressMap::Low.import_address(0)
}

/// Both targets have its argument and its result in the same words.
fn imports() -> Vec<Import> {
    let routine = X86_64.machine.cpu().unwrap().routine("strlen", &Default::default());
    vec![Import { name: "strlen".into(), routine }]
}

fn call(
    executor: &mut dyn Executor,
    code: &[u8],
    arguments: &[u64],
) -> Result<(u64, Vec<u8>), CallError> {
    call_in(AddressMap::Low, executor, code, arguments, b"phizz\0..")
}

fn call_in(
    address_map: AddressMap,
    executor: &mut dyn Executor,
    code: &[u8],
    arguments: &[u64],
    buffers: &[u8],
) -> Result<(u64, Vec<u8>), CallError> {
    executor.load(&Image {
        address_map,
        code: code.into(),
        globals: vec![1; 8],
        imports: imports(),
        ..Image::default()
    });
    let arguments = Vec::from_iter(arguments.iter().map(|&bits| Argument { bits, width: 64 }));
    let call = Call {
        entry: address_map.base(Region::Code),
        arguments: &arguments,
        buffers,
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
    let x86: [&[u8]; 13] = [
        &[0x48, 0x8b, 0x44, 0x24, 0x10, 0x4c, 0x01, 0xc0, 0xc3], // mov rax, [rsp+16]; add rax, r8
        &[0x4c, 0x89, 0xd8, 0xc3],                               // mov rax, r11
        &[0x0f, 0x92, 0xc0, 0x0f, 0x94, 0xc4, 0xc3],             // setc al; setz ah
        &[0x66, 0x4c, 0x0f, 0x7e, 0xf8, 0xc3],                   // movq rax, xmm15
        &[0x48, 0x87, 0x44, 0x24, 0xf0, 0xc3],                   // xchg rax, [rsp-16]
        &[0xc6, 0x47, 0x02, 0x00, 0x41, 0xff, 0xe1],             // mov byte [rdi+2], 0; jmp r9
        &[0xc6, 0x47, 0x09, 0x00, 0xc3],                         // mov byte [rdi+9], 0
        &[0x45, 0x31, 0xff, 0xc3],                               // xor r15d, r15d
        &[0xc2, 0x08, 0x00],                                     // ret 8
        &[0xfd, 0xc3],                                           // std
        &[0x6a, 0, 0x0f, 0xae, 0x14, 0x24, 0x58, 0xc3],          // push 0; ldmxcsr [rsp]; pop rax
        &[0x6a, 0, 0xd9, 0x2c, 0x24, 0x58, 0xc3],                // push 0; fldcw [rsp]; pop rax
        &[0xd9, 0xe8, 0xc3],                                     // fld1
    ];
    let arm = [
        arm(&[0xf940_07e0, 0x8b07_0000]), // ldr x0, [sp, 8]; add x0, x0, x7
        arm(&[0xaa0f_03e0]),              // mov x0, x15
        arm(&[0xd53b_4200]),              // mrs x0, nzcv
        arm(&[0x9e66_03e0]),              // fmov x0, d31
        arm(&[0x3900_081f, 0xd61f_00a0]), // strb wzr, [x0, 2]; br x5
        arm(&[0xd280_001d]),              // mov x29, 0
        arm(&[0x9e67_000f]),              // fmov d15, x0
        arm(&[0xd2a0_0800, 0xd51b_4400]), // mov x0, 1 << 22; msr fpcr, x0
    ];
    let arguments = [BUFFERS, 2, 4, 8, 16, strlen(), 64, 128, 256, 512];
    for (target, codes) in [(X86_64, x86.map(Vec::from).to_vec()), (AARCH64, arm.to_vec())] {
        let (mut first, mut second) = (first_of(target), second_of(target));
        for code in codes {
            assert_eq!(
                call(&mut *second, &code, &arguments),
                call(&mut *first, &code, &arguments),
                "{code:x?}"
            );
        }
    }
}

#[test]
fn a_fault_leaves_no_trace() {
    let illegal = |offset, rule| CallError::IllegalInstruction { offset, rule };
    let undefined = "the architecture does not define it";
    let wild_jump = CallError::WildAccess { access: Access::Fetch, address: BUFFERS };
    let x86 = [
        (vec![0xeb, 0xfe], CallError::OutOfTime),
        (vec![0xc6, 0x87, 0, 0x10, 0, 0, 0, 0xc3], CallError::BadAccess { offset: 0 }), // mov byte [rdi+4096], 0
        (vec![0x90, 0x0f, 0x28, 0x47, 1], CallError::BadAccess { offset: 1 }), // movaps xmm0, [rdi+1]
        (vec![0xff, 0xe7], wild_jump.clone()),                                 // jmp rdi
        (vec![0x31, 0xc9, 0xf7, 0xf1], CallError::Division),
        (vec![0x90], CallError::Trap { offset: 2 }),
        (vec![0x0f, 0x0b], CallError::Trap { offset: 0 }),
        (vec![0x90, 0x06], illegal(1, undefined)),
        (vec![0xf0, 0x0f, 0xaf, 0xc0], illegal(0, undefined)), // lock imul eax, eax
        (vec![0xfa], illegal(0, "it is privileged")),          // cli
        (vec![0xb8, 39, 0, 0, 0, 0x0f, 0x05, 0xc3], illegal(5, "it is a system call")), // getpid
        // XOP's vprotb, which no processor has had for years.
        (vec![0x8f, 0xe8, 0x78, 0xc0, 0xc0, 1], CallError::Unsupported("an instruction".into())),
    ];
    let others = [
        (arm(&[0x1400_0000]), CallError::OutOfTime),
        (arm(&[0xd61f_0000]), wild_jump),
        (arm(&[0xd503_201f, 0xf948_0000]), CallError::BadAccess { offset: 4 }), // ldr x0, [x0, 4096]
        (arm(&[0xffff_ffff]), illegal(0, undefined)),
        (arm(&[0x0ee0_8400]), illegal(0, undefined)), // add, of one 64-bit lane
    ];
    for (target, cases, right) in
        [(X86_64, &x86[..], vec![0x48, 0x89, 0xf8, 0xc3]), (AARCH64, &others, arm(&[]))]
    {
        let mut executor = second_of(target);
        for (code, error) in cases {
            assert_eq!(call(&mut *executor, code, &[BUFFERS]).as_ref(), Err(error), "{code:x?}");
            assert_eq!(call(&mut *executor, &right, &[42]).unwrap().0, 42);
        }
    }
}

#[test]
fn qemu_has_each_vector_length() {
    let mut executor = second_of(AARCH64);
    for bits in (128..=2048).step_by(128) {
        executor.set_vector_length(bits);
        assert_eq!(call(&mut *executor, &arm(&[0x0420_e3e0]), &[]).unwrap().0, u64::from(bits / 8)); // cntb x0
    }
}

#[test]
fn only_the_present_layout_is_mapped() {
    let x86 = vec![0x0f, 0xb6, 0x07, 0xc3]; // movzx eax, byte [rdi]
    let arm = arm(&[0x3940_0000]); // ldrb w0, [x0]
    let executors: [(Box<dyn Executor>, _); 5] = [
        (first_of(X86_64), &x86),
        (second_of(X86_64), &x86),
        (first_of(AARCH64), &arm),
        (second_of(AARCH64), &arm),
        (first_of(Target::SVE), &arm),
    ];
    for (mut executor, code) in executors {
        for [address_map, other] in
            [[AddressMap::Low, AddressMap::High], [AddressMap::High, AddressMap::Low]].repeat(2)
        {
            let mut read = |from: AddressMap| {
                call_in(address_map, &mut *executor, code, &[from.base(Region::Globals)], &[])
                    .map(|it| it.0)
            };
            assert!(read(other).is_err());
            assert_eq!(read(address_map), Ok(1));
        }
    }
}

#[test]
fn code_under_qemu_changes_no_file() {
    const SEMIHOST: u32 = 0xd45e_0000; // hlt 0xf000
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| format!("{}/{name}", folder.path().display()));
    std::fs::write(&old, "kept").unwrap();
    let mut executor = second_of(AARCH64);
    // The buffers hold a block of three words, and then a string.
    let (string, here) = (BUFFERS + 24, libc::AT_FDCWD as u64);
    let mut run = |code: &[u32], arguments: &[u64], block: [u64; 3], text: &str| {
        let buffers = [&block.map(u64::to_le_bytes).concat(), text.as_bytes(), &[0]].concat();
        call_in(AddressMap::Low, &mut *executor, &arm(code), arguments, &buffers).unwrap().0 as i64
    };
    let command = format!("touch {new}");
    let length = |text: &str| text.len() as u64;
    // Opening to read shows that the calls are well formed.
    assert!(run(&[SEMIHOST], &[0x01, BUFFERS], [string, 0, length(&old)], &old) > 0);
    for (operation, block, text) in [
        (0x01, [string, 4, length(&new)], &new), // open, to write
        (0x01, [string, 4, length(&old)], &old),
        (0x0e, [string, length(&old), 0], &old), // remove
        (0x12, [string, length(&command), 0], &command), // system
    ] {
        run(&[SEMIHOST], &[operation, BUFFERS], block, text);
    }
    for (number, flags, text) in [
        (56, libc::O_CREAT, &new), // openat
        (56, libc::O_TRUNC, &old),
        (56, libc::O_RDWR, &old),
        (35, 0, &old),     // unlinkat
        (34, 0o700, &new), // mkdirat
    ] {
        // mov x8, x4; svc 0
        let arguments = [here, string, flags as u64, 0o600, number];
        assert!(run(&[0xaa04_03e8, 0xd400_0001], &arguments, [0; 3], text) < 0, "{number}");
    }
    assert_eq!(std::fs::read_to_string(&old).unwrap(), "kept");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn many_library_calls_are_no_hang() {
    // push rbx; push rdi; push rsi; mov ebx, edx; 1: mov rdi, [rsp+8]; call [rsp]; dec ebx; jnz 1b;
    // pop rsi; pop rdi; pop rbx; ret
    let code = [
        0x53, 0x57, 0x56, 0x89, 0xd3, 0x48, 0x8b, 0x7c, 0x24, 8, 0xff, 0x14, 0x24, 0xff, 0xcb,
        0x75, 0xf4, 0x5e, 0x5f, 0x5b, 0xc3,
    ];
    let mut executor = second_of(X86_64);
    executor.load(&Image { code: code.into(), imports: imports(), ..Image::default() });
    let mut repeat = |count: u64| {
        let arguments = [BUFFERS, strlen(), count];
        let arguments = &arguments.map(|bits| Argument { bits, width: 64 });
        let call = Call {
            entry: Region::Code.base(),
            arguments,
            buffers: b"phizz\0",
            fuel: 160 * count,
            seed: 0,
        };
        executor.call(&call).map(|returned| returned.result)
    };
    assert_eq!(repeat(5000), Ok(5));
    assert!(matches!(repeat(1_000_000), Err(CallError::Unsupported(_))));
}

#[test]
fn the_whole_stack_holds_the_same_junk_whatever_ran_before() {
    // xchg rax, [rsp+rdi]; ret
    let (code, mut first, mut second) =
        ([0x48, 0x87, 0x04, 0x3c, 0xc3], first_of(X86_64), second_of(X86_64));
    for depth in [1u64 << 10, 1 << 15, 1 << 15, 1 << 25, 1 << 25, 1 << 15] {
        let arguments = [depth.wrapping_neg()];
        let expected = call(&mut *first, &code, &arguments).unwrap();
        assert_eq!(call(&mut *second, &code, &arguments), Ok(expected), "{depth}");
    }
    assert_eq!(
        call(&mut *second, &code, &[-(1 << 26) as u64]),
        Err(CallError::BadAccess { offset: 0 })
    );
}

/// With `PHIZZ_BLESS` set, it writes the bytes instead.
#[test]
fn each_stub_is_what_its_source_assembles_to() {
    for (target, cpu) in Target::all().filter_map(|target| Some((target, target.machine.cpu()?))) {
        if let Some(stub) = cpu.stub() {
            let path =
                format!("{}/platform/src/targets/{}/stub", env!("CARGO_MANIFEST_DIR"), stub.folder);
            let symbols =
                stub::symbols(cpu.space).map(|(name, value)| format!("--defsym={name}={value}"));
            let output = Command::new("llvm-mc-22")
                .args(["-filetype=obj", "-triple", target.triple, &format!("{path}.s")])
                .args(symbols)
                .output()
                .expect("llvm-mc-22 is needed; `./run test` installs it");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let object = object::File::parse(&*output.stdout).unwrap();
            let text = object.section_by_name(".text").unwrap();
            assert_eq!(text.relocations().count(), 0, "{target}");
            match std::env::var_os("PHIZZ_BLESS") {
                Some(_) => std::fs::write(format!("{path}.bin"), text.data().unwrap()).unwrap(),
                None => assert!(text.data().unwrap() == stub.code, "{target}'s stub.bin is stale"),
            }
        }
    }
}
