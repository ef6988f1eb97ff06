//! How Unicorn is set up for each processor, and its numbers for the registers.

use phizz_platform::machine::{AddressSpace, UnicornModel};
use unicorn_engine::{Arch, ArmCpuModel, Mode, RegisterARM, RegisterARM64, RegisterX86};

pub struct Model {
    pub architecture: Arch,
    pub mode: Mode,
    /// Unless the default has all that is needed.
    pub processor: Option<i32>,
    /// The registers of each bank, in the order of [`phizz_platform::machine::Bank`].
    pub banks: [Vec<i32>; 4],
    /// Registers that are set once.
    pub settings: Vec<(i32, u128)>,
    /// An instruction that hands control back to the host.
    pub halt: &'static [u8],
    /// QEMU's numbers for these exceptions, if it raises them.
    pub division: Option<u32>,
    pub undefined: Option<u32>,
}

impl Model {
    pub fn of(model: UnicornModel, space: AddressSpace) -> Model {
        match model {
            UnicornModel::X86_64 => x86_64(space),
            UnicornModel::I386 => i386(space),
            UnicornModel::AArch64 => aarch64(),
            UnicornModel::Arm => arm(),
        }
    }
}

fn numbers<const N: usize>(registers: [impl Into<i32>; N]) -> Vec<i32> {
    registers.map(Into::into).into()
}

fn run(first: impl Into<i32>, count: usize) -> Vec<i32> {
    (first.into()..).take(count).collect()
}

fn x86_64(space: AddressSpace) -> Model {
    use RegisterX86::*;
    let general = [numbers([RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI]), run(R8, 8)].concat();
    let vectors = [run(XMM0, 16), numbers([ST0])].concat();
    Model {
        architecture: Arch::X86,
        mode: Mode::MODE_64,
        processor: None,
        banks: [general, numbers([EFLAGS, MXCSR, FPCW, FPTAG, FPSW]), Vec::new(), vectors],
        settings: vec![(FS_BASE.into(), space.map.thread_pointer().into())],
        halt: &[0xf4],
        division: Some(0),
        undefined: None,
    }
}

fn i386(space: AddressSpace) -> Model {
    use RegisterX86::*;
    // In this mode, the base of `gs` can only be set as the MSR of this number.
    let settings = vec![(MSR.into(), u128::from(space.map.thread_pointer()) << 64 | 0xc000_0101)];
    let mut model = Model { mode: Mode::MODE_32, settings, ..x86_64(space) };
    model.banks[0] = numbers([EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI]);
    model
}

fn aarch64() -> Model {
    use RegisterARM64::*;
    let general = [run(X0, 29), numbers([X29, X30, SP])].concat();
    Model {
        architecture: Arch::ARM64,
        mode: Mode::LITTLE_ENDIAN,
        processor: None,
        banks: [general, numbers([NZCV, FPCR]), Vec::new(), run(Q0, 32)],
        settings: Vec::new(),
        halt: &[0x7f, 0x20, 0x03, 0xd5],
        division: None,
        undefined: Some(1),
    }
}

fn arm() -> Model {
    use RegisterARM::*;
    let general = [run(R0, 13), numbers([SP, LR])].concat();
    Model {
        architecture: Arch::ARM,
        processor: Some(ArmCpuModel::MAX as i32),
        banks: [general, numbers([APSR, FPSCR]), run(D0, 32), Vec::new()],
        // These switch on NEON.
        settings: vec![(C1_C0_2.into(), 0xf << 20), (FPEXC.into(), 1 << 30)],
        halt: &[0x03, 0xf0, 0x20, 0xe3],
        ..aarch64()
    }
}
