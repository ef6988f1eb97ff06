//! Calls into small pieces of machine code, each with one planted error or none.

use phizz_emulators::{
    Access, AddressMap, Argument, Call, CallError, Executor, Image, Import, Region,
};
use phizz_platform::Target;

const CODE: u64 = Region::Code.base();
const BUFFERS: u64 = Region::Buffers.base();
const ARM_RET: u32 = 0xd65f_03c0;

const IMPORTS: [&str; 8] =
    ["strlen", "memcmp", "bcmp", "memmove", "memcpy", "memset", "__udivti3", "printf"];

struct Machine(Box<dyn Executor>, Vec<Import>);

fn runtime_address(name: &str) -> u64 {
    AddressMap::Low.import_address(IMPORTS.iter().position(|&it| it == name).unwrap())
}

impl Machine {
    fn new(target: Target) -> Machine {
        let cpu = target.machine.cpu().unwrap();
        let import = |name: &str| Import {
            name: name.into(),
            routine: cpu.routine(name, &Default::default()),
        };
        Machine(phizz_emulators::start(cpu, cpu.first).unwrap(), IMPORTS.map(import).into())
    }

    fn load(&mut self, code: &[u8]) -> &mut Machine {
        let (code, constants) = (code.to_vec(), vec![7; 8]);
        let (globals, functions, imports) = (vec![1; 8], vec![CODE], self.1.clone());
        self.0.load(&Image { code, constants, globals, functions, imports, ..Image::default() });
        self
    }

    fn load_words(&mut self, words: &[u32]) -> &mut Machine {
        self.load(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    fn call_with(&mut self, arguments: &[Argument], seed: u64) -> Result<u64, CallError> {
        let call = Call { entry: CODE, arguments, buffers: b"phizz\0..", fuel: 1000, seed };
        self.0.call(&call).map(|returned| returned.result)
    }

    fn call(&mut self, arguments: &[u64]) -> Result<u64, CallError> {
        let arguments: Vec<_> =
            arguments.iter().map(|&bits| Argument { bits, width: 64 }).collect();
        self.call_with(&arguments, 1)
    }

    /// Whether the result changes with the seed, and with nothing else.
    fn gives_junk(&mut self, arguments: &[Argument]) -> bool {
        let mut results = || (0..16).map(|seed| self.call_with(arguments, seed).unwrap()).collect();
        let (first, again): (Vec<u64>, Vec<u64>) = (results(), results());
        first == again && first.iter().any(|&result| result != first[0])
    }
}

#[test]
fn arguments_arrive_in_registers_and_on_the_stack() {
    let arguments = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512];
    // mov rax, [rsp+16]; add rax, r9; ret
    let code = [0x48, 0x8b, 0x44, 0x24, 0x10, 0x4c, 0x01, 0xc8, 0xc3];
    assert_eq!(Machine::new(Target::X86_64).load(&code).call(&arguments), Ok(128 + 32));
    // ldr x0, [sp, 8]; add x0, x0, x7
    let code = [0xf940_07e0, 0x8b07_0000, ARM_RET];
    assert_eq!(Machine::new(Target::AARCH64).load_words(&code).call(&arguments), Ok(512 + 128));
}

#[test]
fn whatever_is_undefined_holds_repeatable_junk() {
    let byte = [Argument { bits: 5, width: 8 }];
    let mut x86 = Machine::new(Target::X86_64);
    for code in [
        &[0x48, 0x89, 0xf8, 0xc3][..],                     // mov rax, rdi
        &[0x4c, 0x89, 0xd8, 0xc3],                         // mov rax, r11
        &[0xb8, 0, 0, 0, 0, 0x0f, 0x92, 0xc0, 0xc3],       // mov eax, 0; setc al
        &[0x66, 0x4c, 0x0f, 0x7e, 0xf8, 0xc3],             // movq rax, xmm15
        &[0x48, 0x87, 0x44, 0x24, 0xf0, 0xc3],             // xchg rax, [rsp-16]
        &[0x48, 0x87, 0x84, 0x24, 0, 0, 0xf0, 0xff, 0xc3], // xchg [rsp-0x100000], rax
    ] {
        assert!(x86.load(code).gives_junk(&byte), "{code:x?}");
    }
    let mut arm = Machine::new(Target::AARCH64);
    // mov x0, x0; mov x0, x17; cset x0, eq; fmov x0, d31; ldr x0, [sp, -16]! and back
    for words in [
        &[0xaa00_03e0][..],
        &[0xaa11_03e0],
        &[0x9a9f_17e0],
        &[0x9e66_03e0],
        &[0xf85f_0fe0, 0x9100_43ff],
    ] {
        assert!(arm.load_words(&[words, &[ARM_RET]].concat()).gives_junk(&byte), "{words:x?}");
    }
}

#[test]
fn each_fault_is_seen_on_x86_64_and_leaves_no_trace() {
    let store = &[0xc6, 0x07, 0x00, 0xc3][..]; // mov byte [rdi], 0
    let constants = Region::Constants.base();
    let wild = |access, address| CallError::WildAccess { access, address };
    let mut machine = Machine::new(Target::X86_64);
    let cases = [
        (&[0x31, 0xdb, 0xc3][..], 0, CallError::ClobberedRegister { register: "rbx".into() }),
        (&[0xc2, 0x08, 0x00], 0, CallError::UnbalancedStack { bytes: 8 }),
        (&[0xeb, 0xfe], 0, CallError::OutOfFuel { blocks: 1000 }),
        (&[0x90, 0x0f, 0x0b], 0, CallError::Trap { offset: 1 }),
        (&[0x90], 0, CallError::Trap { offset: 2 }),
        (&[0xf7, 0xf7, 0xc3], 0, CallError::Division),
        (&[0xc6, 0x44, 0x24, 0x0a, 0x00, 0xc3], 0, CallError::CallerFrameWrite { distance: 2 }),
        (&[0xe8, 0xfb, 0xff, 0xff, 0xff], 0, CallError::MisalignedStack),
        (&[0x8a, 0x07, 0xc3], 0, wild(Access::Read, 0)),
        (&[0xff, 0xe7], 0, wild(Access::Fetch, 0)),
        (&[0xff, 0xe7], BUFFERS, wild(Access::Fetch, BUFFERS)),
        (store, BUFFERS + 4096, wild(Access::Write, BUFFERS + 4096)),
        (store, BUFFERS + 9, CallError::StrayWrite { address: BUFFERS + 9 }),
        (store, constants, CallError::ReadOnlyWrite { address: constants }),
        (&[0xc5, 0xf1, 0xfe, 0xc2, 0xc3], 0, CallError::Unsupported("AVX".into())),
        (&[0x62, 0xf1, 0x75, 0x48, 0xfe, 0xc2], 0, CallError::Unsupported("an instruction".into())),
    ];
    for (code, argument, error) in cases {
        for _ in 0..4 {
            assert_eq!(machine.load(code).call(&[argument]), Err(error.clone()), "{code:x?}");
        }
        assert_eq!(machine.load(&[0x48, 0x89, 0xf8, 0xc3]).call(&[42]), Ok(42));
    }
}

#[test]
fn each_fault_is_seen_on_aarch64_and_leaves_no_trace() {
    let clobbered = |register: &str| CallError::ClobberedRegister { register: register.into() };
    let mut machine = Machine::new(Target::AARCH64);
    let cases = [
        (&[0xd280_001c][..], clobbered("x28")),
        (&[0xd280_001d], clobbered("x29")),
        (&[0x9e67_000f], clobbered("d15")),
        (&[0xd100_43ff], CallError::UnbalancedStack { bytes: -16 }),
        (&[0x1400_0000], CallError::OutOfFuel { blocks: 1000 }),
        (&[0xd420_0020], CallError::Trap { offset: 0 }),
        (&[0x0000_0001], CallError::Trap { offset: 0 }),
        (&[0x3900_03ff], CallError::CallerFrameWrite { distance: 0 }),
        (&[0xd100_23ff, 0x97ff_ffff], CallError::MisalignedStack),
        (&[0x3900_001f], CallError::WildAccess { access: Access::Write, address: 0 }),
        (&[0x2518_e3e0], CallError::Unsupported("an instruction".into())), // ptrue p0.b
    ];
    for (words, error) in cases {
        for _ in 0..4 {
            let code = [words, &[ARM_RET]].concat();
            assert_eq!(machine.load_words(&code).call(&[0]), Err(error.clone()), "{words:x?}");
        }
        assert_eq!(machine.load_words(&[ARM_RET]).call(&[42]), Ok(42));
    }
}

#[test]
fn runtime_functions_keep_their_contracts_and_no_more() {
    let (mut x86, mut arm) = (Machine::new(Target::X86_64), Machine::new(Target::AARCH64));
    x86.load(&[0x41, 0xff, 0xe1]); // jmp r9
    arm.load_words(&[0xd61f_00a0]); // br x5
    for machine in [&mut x86, &mut arm] {
        let mut call = |name, [first, second, third]: [u64; 3]| {
            machine.call(&[first, second, third, 0, 0, runtime_address(name)])
        };
        assert_eq!(call("strlen", [BUFFERS, 0, 0]), Ok(5));
        assert!((call("memcmp", [BUFFERS + 1, BUFFERS, 2]).unwrap() as i32) < 0);
        assert_eq!(call("bcmp", [BUFFERS + 3, BUFFERS + 4, 1]).unwrap() as i32, 0);
        assert_eq!(call("memmove", [BUFFERS + 1, BUFFERS, 4]), Ok(BUFFERS + 1));
        assert_eq!(call("memcpy", [BUFFERS + 1, BUFFERS, 4]), Err(CallError::OverlappingCopy));
        assert_eq!(
            call("memset", [BUFFERS, 0, 9]),
            Err(CallError::StrayWrite { address: BUFFERS + 8 })
        );
        assert_eq!(call("__udivti3", [0, 1, 4]), Ok(1 << 62));
        assert!(matches!(call("printf", [0; 3]), Err(CallError::Unsupported(_))));
    }
    // push rax; xor r11d, r11d; call rsi; mov rax, r11; pop rcx; ret
    x86.load(&[0x50, 0x45, 0x31, 0xdb, 0xff, 0xd6, 0x4c, 0x89, 0xd8, 0x59, 0xc3]);
    let arguments = [BUFFERS, runtime_address("strlen")];
    assert!(x86.gives_junk(&arguments.map(|bits| Argument { bits, width: 64 })));
    assert_eq!(x86.load(&[0xff, 0xd6, 0xc3]).call(&arguments), Err(CallError::MisalignedStack));
}

#[test]
fn new_code_replaces_old_across_flushes() {
    let mut machine = Machine::new(Target::X86_64);
    for value in 0..300u32 {
        let code = [&[0x90; 1000][..], &[0xb8], &value.to_le_bytes(), &[0xc3]].concat();
        assert_eq!(machine.load(&code).call(&[]), Ok(value.into()));
    }
}
