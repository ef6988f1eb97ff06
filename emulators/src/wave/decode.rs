//! Turns words into instructions. `decode_vector` and `decode_memory` have their own encodings.
//!
//! A form whose meaning is not modelled is unknown, even if its opcode is known.

use super::decode_memory::{flat, local, scalar_load};
use super::instruction::{Condition, Instruction, Kind, ScalarInstruction, Wait};
use super::mode::ModeField;
use super::operand::{LITERAL, NULL, Operand, Type};
use super::scalar::{self, Effect};
use super::{Aperture, Rejection, WaveSize, opcodes};
use crate::rules::UNDEFINED;

/// `count` bits of a word, from `start` up.
pub fn bits(word: u32, start: u32, count: u32) -> u32 {
    word >> start & ((1 << count) - 1)
}

pub fn bit(word: u32, index: u32) -> bool {
    bits(word, index, 1) != 0
}

pub fn signed_bits(word: u32, count: u32) -> i32 {
    (word << (32 - count)) as i32 >> (32 - count)
}

pub fn require(holds: bool) -> Result<(), Rejection> {
    if holds { Ok(()) } else { Err(Rejection::Unknown) }
}

pub struct Decoder<'a> {
    code: &'a [u8],
    length: usize,
    literal: Option<u32>,
    pub lanes: usize,
}

impl Instruction {
    /// The instruction at the start of `code`.
    pub fn decode(code: &[u8], size: WaveSize) -> Result<Instruction, Rejection> {
        let mut decoder = Decoder { code, length: 0, literal: None, lanes: size.lanes() };
        let word = decoder.word()?;
        let kind = match word >> 23 {
            _ if word == 0 => Kind::Trap("v_illegal"),
            _ if !opcodes::is_defined(word) => return Err(Rejection::Illegal(UNDEFINED)),
            ..0x100 => Kind::Vector(decoder.short_vector(word)?),
            0x100..0x160 => decoder.scalar(scalar::sop2(bits(word, 23, 7)), word)?,
            0x160..0x17d => decoder.mode(word).unwrap_or_else(|| sopk(word))?,
            0x17d => decoder.scalar(scalar::sop1(bits(word, 8, 8)), word)?,
            0x17e => decoder.scalar(scalar::sopc(bits(word, 16, 7)), word)?,
            0x17f => sopp(word)?,
            0x198..0x1a0 => Kind::Vector(decoder.packed_vector(word)?),
            0x1a8..0x1b0 => Kind::Vector(decoder.long_vector(word)?),
            0x1b0..0x1b8 => local(word, decoder.word()?)?,
            0x1b8..0x1c0 => flat(word, decoder.word()?)?,
            0x1c0..0x1c8 => decoder.buffer(word)?,
            0x1e8..0x1f0 => Kind::ScalarLoad(scalar_load(word, decoder.word()?)?),
            _ => return Err(Rejection::Unknown),
        };
        Ok(Instruction { kind, length: decoder.length as u8 })
    }
}

impl Decoder<'_> {
    pub fn word(&mut self) -> Result<u32, Rejection> {
        let word = self.code[self.length..].first_chunk();
        let word = word.ok_or(Rejection::Illegal("it runs past the end of the code"))?;
        self.length += 4;
        Ok(u32::from_le_bytes(*word))
    }

    /// All of an instruction's operands share one literal.
    pub fn source(&mut self, code: u32, ty: Type) -> Result<Operand, Rejection> {
        Operand::source(code, ty, self.lanes, || {
            let literal = self.literal.map_or_else(|| self.word(), Ok)?;
            Ok(*self.literal.insert(literal))
        })
    }

    fn scalar(&mut self, opcode: Option<scalar::Opcode>, word: u32) -> Result<Kind, Rejection> {
        let opcode = opcode.ok_or(Rejection::Unknown)?;
        let destination = match opcode.result {
            Some(ty) => Operand::scalar(bits(word, 16, 7), ty.words(self.lanes))?,
            None => Operand::Null,
        };
        let mut sources = [Operand::Null, destination];
        for (index, &ty) in opcode.sources.iter().enumerate() {
            sources[index] = self.source(bits(word, 8 * index as u32, 8), ty)?;
        }
        let needs_register =
            matches!(opcode.effect, Effect::SetPc | Effect::SwapPc | Effect::RelativeSource);
        require(!needs_register || matches!(sources[0], Operand::Scalar(_)))?;
        Ok(Kind::Scalar(ScalarInstruction { opcode, destination, sources, immediate: None }))
    }

    /// A SOPK instruction, if it reads or writes the MODE register.
    fn mode(&mut self, word: u32) -> Option<Result<Kind, Rejection>> {
        let (field, register) = (ModeField::named(word as u16)?, bits(word, 16, 7));
        let (name, code) = match bits(word, 23, 5) {
            0x12 => return Some(Operand::scalar(register, 1).map(|to| Kind::GetMode(field, to))),
            0x13 => ("setreg_b32", register),
            0x15 => ("setreg_imm32_b32", LITERAL),
            _ => return None,
        };
        Some(self.source(code, Type::B32).map(|from| Kind::SetMode(name, field, from)))
    }
}

fn sopk(word: u32) -> Result<Kind, Rejection> {
    /// `hwreg(HW_REG_SH_MEM_BASES, 0, 16)`: how LLVM before 16 finds the private aperture, and the
    /// local one in the next 16 bits.
    const PRIVATE_BASE: u32 = 0x780f;
    const LOCAL_BASE: u32 = 0x7c0f;
    /// The halves of `FLAT_SCRATCH`. Private memory lies where it does, whatever they hold.
    const SCRATCH_BASE: [u32; 2] = [0xf814, 0xf815];
    let mut value = bits(word, 0, 16);
    // A count from a register is taken for zero, which hides a missing wait but invents none.
    let count = if bits(word, 16, 7) == NULL { bits(word, 0, 6) as u8 } else { 0 };
    let (opcode, is_signed) = match bits(word, 23, 5) {
        0x13 if SCRATCH_BASE.contains(&value) => return Ok(Kind::Hint("setreg_b32")),
        0x12 if value == PRIVATE_BASE || value == LOCAL_BASE => {
            let aperture = if value == LOCAL_BASE { Aperture::Local } else { Aperture::Private };
            value = (aperture.base() >> 48) as u32;
            let (copy, _) = scalar::sopk(0).ok_or(Rejection::Unknown)?;
            (scalar::Opcode { name: ["getreg_b32", "", ""], ..copy }, false)
        }
        0x17 => return Ok(Kind::Hint("waitcnt_vscnt")),
        0x18 => return Ok(Kind::Wait("waitcnt_vmcnt", Wait { vector: count, ..Wait::NOTHING })),
        0x19 => return Ok(Kind::Hint("waitcnt_expcnt")),
        0x1a => return Ok(Kind::Wait("waitcnt_lgkmcnt", Wait { scalar: count, ..Wait::NOTHING })),
        number => scalar::sopk(number).ok_or(Rejection::Unknown)?,
    };
    let register = Operand::scalar(bits(word, 16, 7), 1)?;
    let value = if is_signed { signed_bits(word, 16) as u32 } else { value };
    let mut sources = [Operand::Literal(value.into()), register];
    if opcode.sources.len() == 2 {
        sources.reverse();
    }
    let destination = opcode.result.map_or(Operand::Null, |_| register);
    let immediate = Some(word as u16);
    Ok(Kind::Scalar(ScalarInstruction { opcode, destination, sources, immediate }))
}

fn sopp(word: u32) -> Result<Kind, Rejection> {
    let branch = |condition| Kind::Branch(condition, word as i16);
    let set = |name, field| Kind::SetMode(name, field, Operand::Literal((word & 0xffff).into()));
    Ok(match bits(word, 16, 7) {
        0x00 => Kind::Hint("nop"),
        0x01 => Kind::End,
        0x02 => branch(Condition::Always),
        0x04 => branch(Condition::SccClear),
        0x05 => branch(Condition::SccSet),
        0x06 => branch(Condition::VccEmpty),
        0x07 => branch(Condition::VccAny),
        0x08 => branch(Condition::ExecEmpty),
        0x09 => branch(Condition::ExecAny),
        0x0a => Kind::Hint("barrier"),
        0x0c => {
            let vector = (bits(word, 14, 2) << 4 | bits(word, 0, 4)) as u8;
            Kind::Wait("waitcnt", Wait { vector, scalar: bits(word, 8, 6) as u8 })
        }
        0x12 => Kind::Trap("s_trap"),
        0x1f if word as u16 == 0 => Kind::Trap("s_code_end"),
        0x20 => Kind::Hint("inst_prefetch"),
        0x21 => Kind::Hint("clause"),
        0x23 => Kind::Hint("waitcnt_depctr"),
        0x24 => set("round_mode", ModeField::ROUNDING),
        0x25 => set("denorm_mode", ModeField::SUBNORMALS),
        _ => return Err(Rejection::Unknown),
    })
}
