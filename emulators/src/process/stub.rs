//! The program that the child process runs.
//!
//! It reads commands of seven words from its standard input. A command is a system call with its
//! arguments, and the stub exits if that fails. Command 0 instead loads every register from the
//! register file, and jumps. A halt in the runtime region stores the registers, and ends that command.
//! So does a signal, whose number and place are then in the first two argument registers.

use unicorn_engine::{RegisterARM64, RegisterX86};

use crate::Architecture;
use crate::convention::Register;
use crate::memory::PAGE;
use crate::runtime::SLOT_BYTES;

/// The stub starts here, which is also where a halt leads.
const CODE: u64 = 0x0ffd_0000;
pub const SIGNAL_HANDLER: u64 = CODE + 0x800;
const EXIT: u64 = CODE + 0x900;
/// The address of the register file, which holds the general registers first.
pub const FILE: u64 = 0x0ffe_0000;

// Offsets in the register file.
const STACK_POINTER: usize = 256;
const FLAGS: usize = 264;
pub const TARGET: usize = 272;
pub const SLOT: usize = 280;
const FPCR: usize = 288;
/// An `xsave` area, or room for 32 vectors of the greatest length. After a halt, the area starts
/// with the x87 environment.
pub const VECTORS: usize = 320;
const MXCSR_PLACE: usize = VECTORS + 24;
pub const FILE_BYTES: usize = VECTORS + 32 * 256;

const COMMAND: u64 = FILE + FILE_BYTES as u64;
pub const COMMAND_BYTES: usize = 56;
/// Free memory for the arguments of system calls.
pub const SCRATCH: u64 = COMMAND + COMMAND_BYTES as u64;
pub const SIGNAL_STACK: u64 = FILE + 3 * PAGE as u64;
pub const SIGNAL_STACK_BYTES: u64 = 12 * PAGE as u64;
/// In place of a slot.
pub const SIGNALLED: u64 = PAGE as u64 / SLOT_BYTES;
pub const WAIT_FOR_ALL: u64 = 0x100;

/// Linux's numbers.
pub struct SystemCalls {
    pub receive: u64,
    /// `writev`
    pub send: u64,
    pub map: u64,
    pub protect: u64,
    pub control: u64,
    pub limit: u64,
    pub handle: u64,
    pub signal_stack: u64,
    /// `arch_prctl`, which only x86-64 has.
    pub set_segment: Option<u64>,
    exit: u64,
}

const X86_CALLS: SystemCalls = SystemCalls {
    receive: 45,
    send: 20,
    map: 9,
    protect: 10,
    control: 157,
    limit: 302,
    handle: 13,
    signal_stack: 131,
    set_segment: Some(158),
    exit: 231,
};
const ARM_CALLS: SystemCalls = SystemCalls {
    receive: 207,
    send: 66,
    map: 222,
    protect: 226,
    control: 167,
    limit: 261,
    handle: 134,
    signal_stack: 132,
    set_segment: None,
    exit: 94,
};
const ARM_SYSTEM_CALL: u32 = 0xd400_0001;

pub struct Stub {
    pub calls: SystemCalls,
    /// A static ELF executable.
    pub executable: Vec<u8>,
    /// The contents of the runtime region.
    pub halts: Vec<u8>,
}

impl Stub {
    pub fn new(architecture: Architecture) -> Stub {
        let slots = 0..PAGE as u64 / SLOT_BYTES;
        if architecture == Architecture::X86_64 {
            let halts = slots.flat_map(x86_64_halt).collect();
            return Stub { calls: X86_CALLS, executable: executable(62, &x86_64()), halts };
        }
        let halts = slots.flat_map(aarch64_halt).flat_map(u32::to_le_bytes).collect();
        let code = Vec::from_iter(aarch64().into_iter().flat_map(u32::to_le_bytes));
        Stub { calls: ARM_CALLS, executable: executable(183, &code), halts }
    }
}

/// `mov r11d, slot; mov r10d, CODE; jmp r10`. Those two hold nothing at a call or a return.
fn x86_64_halt(slot: u64) -> Vec<u8> {
    let [slot, start] = [slot as u32, CODE as u32].map(u32::to_le_bytes);
    [&[0x41, 0xbb][..], &slot, &[0x41, 0xba], &start, &[0x41, 0xff, 0xe2, 0xcc]].concat()
}

/// `mov x17, slot; mov x16, CODE; br x16`, likewise.
fn aarch64_halt(slot: u64) -> [u32; 4] {
    [0xd280_0011 | (slot as u32) << 5, 0xd2a0_0010 | (CODE as u32 >> 16) << 5, 0xd61f_0200, 0]
}

/// Where a register lies in the register file, and its size.
pub fn place_of(architecture: Architecture, register: Register) -> (usize, usize) {
    use RegisterARM64 as Arm;
    use RegisterX86::{
        FPCW, FPTAG, INVALID, R8, RAX, RBP, RBX, RCX, RDI, RDX, RFLAGS, RSI, RSP, XMM0,
    };
    let among =
        |first: Register, count| usize::try_from(register - first).ok().filter(|&it| it < count);
    let (general, vector, others) = if architecture == Architecture::X86_64 {
        let low = [RAX, RCX, RDX, RBX, INVALID, RBP, RSI, RDI].map(Register::from);
        let general = low.iter().position(|&it| it == register);
        let vector = among(XMM0.into(), 16).map(|number| 160 + 16 * number);
        (
            general.or(among(R8.into(), 8).map(|number| 8 + number)),
            vector,
            [RSP, RFLAGS].map(Register::from),
        )
    } else {
        let general =
            among(Arm::X0.into(), 29).or(among(Arm::X29.into(), 2).map(|number| 29 + number));
        let vector = among(Arm::Q0.into(), 32).or(among(Arm::D0.into(), 32));
        (general, vector.map(|number| 256 * number), [Arm::SP, Arm::NZCV].map(Register::from))
    };
    match (general, vector) {
        (Some(number), _) => (8 * number, 8),
        (_, Some(offset)) => (VECTORS + offset, 16),
        _ if register == others[0] => (STACK_POINTER, 8),
        _ if register == others[1] => (FLAGS, 8),
        _ if architecture != Architecture::X86_64 => (FPCR, 8),
        _ if register == FPCW.into() => (VECTORS, 2),
        _ if register == FPTAG.into() => (VECTORS + 8, 2),
        _ => (MXCSR_PLACE, 4),
    }
}

/// Both stubs start where a halt leads, and so first store registers that nobody reads.
fn x86_64() -> Vec<u8> {
    let address = |offset: usize| (FILE as u32 + offset as u32).to_le_bytes();
    // A move between a register and the register file: 0x89 stores, and 0x8b loads.
    let access = |opcode: u8, number: u8, offset: usize| {
        [&[0x48 | number >> 3 << 2, opcode, (number & 7) << 3 | 4, 0x25][..], &address(offset)]
            .concat()
    };
    let all = |opcode| {
        let offset = |number| if number == 4 { STACK_POINTER } else { 8 * usize::from(number) };
        Vec::from_iter((0..16).flat_map(|number| access(opcode, number, offset(number))))
    };
    // mov eax, EXIT; jmp rax
    let exit = [&[0xb8][..], &(EXIT as u32).to_le_bytes(), &[0xff, 0xe0]].concat();
    #[rustfmt::skip]
    let serve = [
        &[0xb8, X86_CALLS.receive as u8, 0, 0, 0, 0x31, 0xff][..], // mov eax, receive; xor edi, edi
        &[0xbe], &address(FILE_BYTES),                             // mov esi, COMMAND
        &[0xba, COMMAND_BYTES as u8, 0, 0, 0],                     // mov edx, COMMAND_BYTES
        &[0x41, 0xba], &(WAIT_FOR_ALL as u32).to_le_bytes(),       // mov r10d, WAIT_FOR_ALL
        &[0x45, 0x31, 0xc0, 0x45, 0x31, 0xc9, 0x0f, 0x05],         // clear r8 and r9; syscall
        &[0x48, 0x39, 0xd0, 0x74, 7], &exit,                       // exit, unless rax is rdx
        &[0x48, 0x89, 0xf4, 0x58, 0x5f, 0x5e, 0x5a],               // mov rsp, rsi; pop four words
        &[0x41, 0x5a, 0x41, 0x58, 0x41, 0x59],                     // pop r10, r8, r9
        &[0x85, 0xc0, 0x74, 14],                                   // test eax, eax; jz resume
        &[0x0f, 0x05, 0x48, 0x85, 0xc0, 0x79],                     // syscall; test rax, rax; jns
    ].concat();
    #[rustfmt::skip]
    let code = [
        &all(0x89)[..], &access(0x89, 11, SLOT),
        &[0xbc], &address(FLAGS + 8), &[0x9c],        // mov esp, FLAGS + 8; pushfq
        &[0xd9, 0x34, 0x25], &address(VECTORS),       // fnstenv
        &[0x0f, 0xae, 0x1c, 0x25], &address(MXCSR_PLACE), // stmxcsr
        &serve, &[!(serve.len() as u8)], &exit,
        &[0xb8, 0xe7, 0, 0, 0, 0x31, 0xd2],           // resume: choose the state up to AVX-512
        &[0x0f, 0xae, 0x2c, 0x25], &address(VECTORS), // xrstor
        &[0xbc], &address(FLAGS), &[0x9d],            // mov esp, FLAGS; popfq
        &all(0x8b),
        &[0xff, 0x24, 0x25], &address(TARGET),        // jmp [TARGET]
    ];
    let mut code = code.concat();
    code.resize((SIGNAL_HANDLER - CODE) as usize, 0xcc);
    code.extend([0x48, 0x8b, 0xb2, 168, 0, 0, 0]); // mov rsi, [rdx + 168]: the context's rip
    code.extend(x86_64_halt(SIGNALLED));
    code.resize((EXIT - CODE) as usize, 0xcc);
    code.extend([0xb8, X86_CALLS.exit as u8, 0, 0, 0, 0x0f, 0x05]);
    code
}

fn aarch64() -> Vec<u32> {
    const STORE: u32 = 0xf900_0000;
    const LOAD: u32 = 0xf940_0000;
    let access = |opcode: u32, number: u32, offset: usize| {
        opcode | (offset as u32 / 8) << 10 | 16 << 5 | number
    };
    let all =
        |opcode| (0..31).filter(|&it| it != 16).map(move |it| access(opcode, it, 8 * it as usize));
    let set = |number: u32, value: u64| 0xd280_0000 | (value as u32) << 5 | number;
    let vector = |number: u32| VECTORS as u32 + 256 * number;
    let index_of = |address: u64| (address - CODE) as usize / 4;
    let to_exit = |code: &[u32]| 0x1400_0000 | (index_of(EXIT) - code.len()) as u32;

    let mut code = vec![0xd2a0_0010 | (FILE as u32 >> 16) << 5]; // mov x16, FILE
    code.extend(all(STORE));
    code.extend([access(STORE, 17, SLOT), 0x9100_03e0, access(STORE, 0, STACK_POINTER)]); // mov x0, sp
    code.extend([0xd53b_4400, access(STORE, 0, FPCR)]); // mrs x0, fpcr
    code.extend((8..16).map(|number| 0x3d80_0200 | (vector(number) / 16) << 10 | number)); // str q

    let serve = code.len() as u32;
    code.extend([set(8, ARM_CALLS.receive), set(0, 0), set(1, FILE_BYTES as u64), 0x8b10_0021]); // add x1, x1, x16
    code.extend([set(2, COMMAND_BYTES as u64), set(3, WAIT_FOR_ALL), set(4, 0), set(5, 0)]);
    code.extend([ARM_SYSTEM_CALL, 0xeb02_001f, 0x5400_0040]); // exit, unless x0 is x2
    code.push(to_exit(&code));
    let arguments = [8, 0, 1, 2, 3, 4, 5].into_iter().zip((FILE_BYTES..).step_by(8));
    code.extend(arguments.map(|(number, offset)| access(LOAD, number, offset)));
    code.extend([0xb400_0088, ARM_SYSTEM_CALL]); // cbz x8, resume
    let back = serve.wrapping_sub(code.len() as u32) & 0x3fff;
    code.push(0xb6f8_0000 | back << 5); // tbz x0, 63, serve
    code.push(to_exit(&code));

    // resume: x0 walks the vectors, and the predicates take their junk from there too.
    code.push(0x9100_0200 | vector(0) << 10);
    for number in 0..32 {
        code.extend([0x8580_4000 | number, 0x8580_0000 | (number % 16), 0x9104_0000]);
    }
    code.extend([access(LOAD, 0, FLAGS), 0xd51b_4200]); // msr nzcv, x0
    code.extend([access(LOAD, 0, FPCR), 0xd51b_4400]); // msr fpcr, x0
    code.extend([access(LOAD, 0, STACK_POINTER), 0x9100_001f]); // mov sp, x0
    code.extend(all(LOAD));
    code.extend([access(LOAD, 16, TARGET), 0xd61f_0200]); // br x16

    code.resize(index_of(SIGNAL_HANDLER), 0);
    code.push(0xf940_dc41); // ldr x1, [x2, 440]: the context's pc
    code.extend(aarch64_halt(SIGNALLED));
    code.resize(index_of(EXIT), 0);
    code.extend([set(8, ARM_CALLS.exit), ARM_SYSTEM_CALL]);
    code
}

/// An ELF file of two segments: the code, and zeroes for the register file.
fn executable(machine: u64, code: &[u8]) -> Vec<u8> {
    let (page, size) = (PAGE as u64, code.len() as u64);
    let words: [&[u64]; 3] = [
        &[
            0x0001_0102_464c_457f,
            0,
            1 << 32 | machine << 16 | 2,
            CODE,
            64,
            0,
            56 << 48 | 64 << 32,
            2,
        ],
        &[5 << 32 | 1, page, CODE, CODE, size, size, page],
        &[6 << 32 | 1, 0, FILE, FILE, 0, SIGNAL_STACK + SIGNAL_STACK_BYTES - FILE, page],
    ];
    let mut file = Vec::from_iter(words.concat().into_iter().flat_map(u64::to_le_bytes));
    file.resize(PAGE, 0);
    [&file, code].concat()
}
