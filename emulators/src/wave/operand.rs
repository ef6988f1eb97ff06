//! Operands: what their codes stand for, and the parts of a register that they select.

use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use super::{Aperture, Rejection};

pub const VCC: u32 = 106;
pub const M0: u32 = 124;
pub const NULL: u32 = 125;
pub const EXEC: u32 = 126;
pub const LITERAL: u32 = 255;
/// The code of `v0` in a source field.
pub const VECTOR: u32 = 256;

/// The values of the codes from 240 up. The last is 1/(2π), as the hardware rounds it.
pub const INLINE_FLOATS: [f64; 9] =
    [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_943_091_895_32];

/// How an instruction reads or writes an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    U16,
    I16,
    B32,
    /// It differs from `B32` only beside floats.
    I32,
    /// Floats take the `abs` and `neg` modifiers.
    F16,
    F32,
    /// A literal is its upper word.
    F64,
    U64,
    /// A literal is sign-extended.
    I64,
    /// One bit for each lane.
    Mask,
}

impl Type {
    pub fn words(self, lanes: usize) -> u32 {
        match self {
            _ if self.is_wide() => 2,
            Type::Mask => lanes as u32 / 32,
            _ => 1,
        }
    }

    pub fn is_half(self) -> bool {
        matches!(self, Type::U16 | Type::I16 | Type::F16)
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Type::U64 | Type::I64 | Type::F64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }
}

/// Consecutive registers, all of which exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub first: u8,
    pub words: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// `vcc`, `m0` and `exec` are among the scalar registers.
    Scalar(Registers),
    Vector(Registers),
    /// Reads as zero, and discards what is written.
    Null,
    Inline {
        code: u8,
        bits: u64,
    },
    Literal(u64),
    Base(Aperture),
    Scc,
}

impl Operand {
    pub fn scalar(first: u32, words: u32) -> Result<Operand, Rejection> {
        match (first, words) {
            (NULL, ..=2) => return Ok(Operand::Null),
            (..VCC, _) if !first.is_multiple_of(words.min(4)) => {
                return Err(Rejection::Illegal("its scalar registers are misaligned"));
            }
            (..VCC, _) if first + words <= VCC => {}
            (VCC | EXEC, 2) | (VCC | 107 | M0 | EXEC | 127, 1) => {}
            _ => return Err(Rejection::Unknown),
        }
        Ok(Operand::Scalar(Registers { first: first as u8, words: words as u8 }))
    }

    pub fn vector(first: u32, words: u32) -> Result<Operand, Rejection> {
        match first + words {
            ..=256 => Ok(Operand::Vector(Registers { first: first as u8, words: words as u8 })),
            _ => Err(Rejection::Illegal("it runs past the last vector register")),
        }
    }

    /// What a source field names. `literal` fetches the word that follows the instruction.
    pub fn source(
        code: u32,
        ty: Type,
        lanes: usize,
        literal: impl FnOnce() -> Result<u32, Rejection>,
    ) -> Result<Operand, Rejection> {
        let words = ty.words(lanes);
        let inline = |bits: u64| Operand::Inline {
            code: code as u8,
            bits: bits & (u64::MAX >> (64 - 32 * words)),
        };
        Ok(match code {
            ..128 => Operand::scalar(code, words)?,
            128..=192 => inline(u64::from(code - 128)),
            193..=208 => inline(u64::from(code - 192).wrapping_neg()),
            235 if words == 2 => Operand::Base(Aperture::Local),
            237 if words == 2 => Operand::Base(Aperture::Private),
            240..=248 if ty == Type::F16 => {
                let float = Double::from_bits(INLINE_FLOATS[code as usize - 240].to_bits().into());
                let half: Half = float.convert(&mut false).value;
                inline(half.to_bits() as u64)
            }
            240..=248 if !ty.is_half() => {
                let float = INLINE_FLOATS[code as usize - 240];
                inline(if words == 2 { float.to_bits() } else { (float as f32).to_bits().into() })
            }
            253 => Operand::Scc,
            LITERAL if ty == Type::I64 => Operand::Literal(literal()? as i32 as u64),
            LITERAL if ty == Type::F64 => Operand::Literal(u64::from(literal()?) << 32),
            LITERAL if ty.is_half() => Operand::Literal((literal()? & 0xffff).into()),
            LITERAL => Operand::Literal(literal()?.into()),
            VECTOR.. => Operand::vector(code - VECTOR, words)?,
            _ => return Err(Rejection::Unknown),
        })
    }

    /// Which value it puts on the bus that carries scalars to the lanes, if any.
    pub fn bus_value(self) -> Option<u32> {
        match self {
            Operand::Scalar(registers) => Some(registers.first.into()),
            Operand::Literal(_) => Some(LITERAL),
            Operand::Base(Aperture::Local) => Some(235),
            Operand::Base(Aperture::Private) => Some(237),
            Operand::Scc => Some(253),
            Operand::Vector(_) | Operand::Null | Operand::Inline { .. } => None,
        }
    }
}

/// A byte, a half or the whole of a 32-bit register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub start: u8,
    pub width: u8,
    pub is_signed: bool,
}

impl Part {
    pub const WHOLE: Part = Part { start: 0, width: 32, is_signed: false };

    pub fn half(is_high: bool, is_signed: bool) -> Part {
        Part { start: if is_high { 16 } else { 0 }, width: 16, is_signed }
    }

    /// The part that an SDWA selector names.
    pub fn selected(selector: u32, is_signed: bool) -> Result<Part, Rejection> {
        match selector {
            0..4 => Ok(Part { start: 8 * selector as u8, width: 8, is_signed }),
            4 | 5 => Ok(Part::half(selector == 5, is_signed)),
            6 => Ok(Part { is_signed, ..Part::WHOLE }),
            _ => Err(Rejection::Unknown),
        }
    }

    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width) << self.start
    }

    /// Replaces each word by this part of it, extended.
    pub fn extract(self, words: &mut [u32]) {
        let (up, down) = (32 - self.width - self.start, 32 - self.width);
        match (self.width, self.is_signed) {
            (32, _) => {}
            (_, true) => words.iter_mut().for_each(|w| *w = ((*w << up) as i32 >> down) as u32),
            (_, false) => words.iter_mut().for_each(|w| *w = *w << up >> down),
        }
    }

    /// Moves the low bits of each word into this part, with zeros below and the extension above.
    pub fn deposit(self, words: &mut [u32]) {
        if self.width < 32 {
            Part { start: 0, ..self }.extract(words);
            words.iter_mut().for_each(|word| *word <<= self.start);
        }
    }
}
