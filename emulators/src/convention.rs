//! The C calling conventions of Linux, in Unicorn's register numbers.

use std::sync::LazyLock;

use unicorn_engine::{RegisterARM64, RegisterX86};

use crate::Architecture;

pub type Register = i32;

/// A register of which a callee must keep the low 64 bits.
pub struct Saved {
    pub name: String,
    pub whole: Register,
    /// The low 64 bits, as a register of their own.
    pub kept: Register,
}

impl Saved {
    fn general(register: Register, name: String) -> Saved {
        Saved { name, whole: register, kept: register }
    }
}

/// Bits of a register that have their `usual` value at each entry and return.
pub struct Control {
    pub name: &'static str,
    pub register: Register,
    pub mask: u64,
    pub usual: u64,
}

impl Control {
    fn new(name: &'static str, register: impl Into<Register>, mask: u64, usual: u64) -> Control {
        Control { name, register: register.into(), mask, usual }
    }
}

pub struct Convention {
    pub arguments: Vec<Register>,
    pub results: [Register; 2],
    /// The general registers that a callee may change.
    pub scratch: Vec<Register>,
    pub saved: Vec<Saved>,
    /// The vector registers that a callee may change.
    pub scratch_vectors: Vec<Register>,
    pub stack_pointer: Register,
    /// Holds the return address, unless the stack does.
    pub link: Option<Register>,
    pub flags: Register,
    /// The bits of `flags` that hold conditions.
    pub condition_bits: u64,
    pub controls: Vec<Control>,
    /// An instruction that hands control back to the host.
    pub halt: &'static [u8],
}

impl Convention {
    pub fn of(architecture: Architecture) -> Option<&'static Convention> {
        static SYSTEM_V: LazyLock<Convention> = LazyLock::new(system_v);
        static AAPCS64: LazyLock<Convention> = LazyLock::new(aapcs64);
        match architecture {
            Architecture::X86_64 => Some(&SYSTEM_V),
            Architecture::AArch64 => Some(&AAPCS64),
            _ => None,
        }
    }

    /// The bytes that a call instruction pushes.
    pub fn pushed_bytes(&self) -> u64 {
        if self.link.is_some() { 0 } else { 8 }
    }
}

fn system_v() -> Convention {
    use RegisterX86::*;
    let numbers = |registers: &[RegisterX86]| registers.iter().map(|&name| name.into()).collect();
    let saved = [RBX, RBP, R12, R13, R14, R15];
    Convention {
        arguments: numbers(&[RDI, RSI, RDX, RCX, R8, R9]),
        results: [RAX.into(), RDX.into()],
        scratch: numbers(&[RAX, RDI, RSI, RDX, RCX, R8, R9, R10, R11]),
        saved: saved
            .map(|name| Saved::general(name.into(), format!("{name:?}").to_lowercase()))
            .into(),
        scratch_vectors: (XMM0.into()..=XMM15.into()).collect(),
        stack_pointer: RSP.into(),
        link: None,
        flags: RFLAGS.into(),
        condition_bits: 0x8d5,
        controls: vec![
            Control::new("the direction flag", RFLAGS, 0x400, 0),
            Control::new("the alignment check flag", RFLAGS, 0x4_0000, 0),
            Control::new("a control bit of MXCSR", MXCSR, 0xffc0, 0x1f80),
            Control::new("the x87 control word", FPCW, 0x1f3f, 0x37f),
            Control::new("the x87 register stack", FPTAG, 0xffff, 0xffff),
        ],
        halt: &[0xf4],
    }
}

fn aapcs64() -> Convention {
    use RegisterARM64::*;
    let general = |number| Register::from(X0) + number;
    let vector = |number| Register::from(Q0) + number;
    let saved_general =
        (19..=28).map(|number| Saved::general(general(number), format!("x{number}")));
    let saved_vectors = (8..=15).map(|number| Saved {
        name: format!("d{number}"),
        whole: vector(number),
        kept: Register::from(D0) + number,
    });
    let frame_pointer = Saved::general(X29.into(), "x29".into());
    Convention {
        arguments: (0..8).map(general).collect(),
        results: [X0.into(), X1.into()],
        scratch: (0..=18).map(general).chain([X30.into()]).collect(),
        saved: saved_general.chain([frame_pointer]).chain(saved_vectors).collect(),
        scratch_vectors: (0..8).chain(16..32).map(vector).collect(),
        stack_pointer: SP.into(),
        link: Some(X30.into()),
        flags: NZCV.into(),
        condition_bits: 0xf000_0000,
        controls: vec![Control::new("FPCR", FPCR, 0xffff_ffff, 0)],
        halt: &[0x7f, 0x20, 0x03, 0xd5],
    }
}
