//! Turns words into instructions. The vector ALU's encodings are in `decode_vector`.
//!
//! A form whose meaning is not modelled is unknown, even if its opcode is known.

use super::instruction::{
    Condition, Instruction, Kind, MemoryInstruction, ScalarInstruction, ScalarLoad, Segment, Wait,
};
use super::mode::ModeField;
use super::operand::{LITERAL, NULL, Operand, PRIVATE_APERTURE, Part, Registers, Type};
use super::scalar::{self, Effect};
use super::{Rejection, WaveSize, opcodes};
use crate::rules::UNDEFINED;

/// `count` bits of a word, from `start` up.
pub fn bits(word: u32, start: u32, count: u32) -> u32 {
    word >> start & ((1 << count) - 1)
}

pub fn bit(word: u32, index: u32) -> bool {
    bits(word, index, 1) != 0
}

fn signed_bits(word: u32, count: u32) -> i32 {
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
            0x1b8..0x1c0 => Kind::Access(flat(word, decoder.word()?)?),
            0x1c0..0x1c8 => Kind::Access(decoder.buffer(word)?),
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
        let needs_register = matches!(opcode.effect, Effect::SetPc | Effect::RelativeSource);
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

    /// Only the form that reaches a lane's private memory.
    fn buffer(&mut self, word: u32) -> Result<MemoryInstruction, Rejection> {
        let second = self.word()?;
        let (is_indexed, is_shared, reports) = (bit(word, 13), bit(word, 16), bit(second, 23));
        require(!is_indexed && !is_shared && !reports)?;
        let index = Some(bits(second, 0, 8)).filter(|_| bit(word, 12));
        Ok(MemoryInstruction {
            base: Operand::source(second >> 24, Type::B32, self.lanes, || Err(Rejection::Unknown))?,
            index: index.map_or(Ok(Operand::Null), |index| Operand::vector(index, 1))?,
            offset: bits(word, 0, 12) as i32,
            descriptor: Operand::scalar(4 * bits(second, 16, 5), 4)?,
            ..transfer(Segment::Buffer, bits(word, 18, 8), [bits(second, 8, 8); 2])?
        })
    }
}

fn sopk(word: u32) -> Result<Kind, Rejection> {
    /// `hwreg(HW_REG_SH_MEM_BASES, 0, 16)`: how LLVM before 16 finds the private aperture.
    const PRIVATE_BASE: u32 = 0x780f;
    let mut value = bits(word, 0, 16);
    // A count from a register is taken for zero, which hides a missing wait but invents none.
    let count = if bits(word, 16, 7) == NULL { bits(word, 0, 6) as u8 } else { 0 };
    let (opcode, is_signed) = match bits(word, 23, 5) {
        0x12 if value == PRIVATE_BASE => {
            value = PRIVATE_APERTURE >> 16;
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

/// An access that has no address yet. `data` holds the register fields for a load and for a store.
fn transfer(segment: Segment, opcode: u32, data: [u32; 2]) -> Result<MemoryInstruction, Rejection> {
    let (name, start, width, words) = match opcode {
        0x08 => ("load_ubyte", 0, 8, 1),
        0x09 => ("load_sbyte", 0, 8, 1),
        0x0a => ("load_ushort", 0, 16, 1),
        0x0b => ("load_sshort", 0, 16, 1),
        0x0c => ("load_dword", 0, 32, 1),
        0x0d => ("load_dwordx2", 0, 32, 2),
        0x0e => ("load_dwordx4", 0, 32, 4),
        0x0f => ("load_dwordx3", 0, 32, 3),
        0x18 => ("store_byte", 0, 8, 1),
        0x19 => ("store_byte_d16_hi", 16, 8, 1),
        0x1a => ("store_short", 0, 16, 1),
        0x1b => ("store_short_d16_hi", 16, 16, 1),
        0x1c => ("store_dword", 0, 32, 1),
        0x1d => ("store_dwordx2", 0, 32, 2),
        0x1e => ("store_dwordx4", 0, 32, 4),
        0x1f => ("store_dwordx3", 0, 32, 3),
        0x20 => ("load_ubyte_d16", 0, 8, 1),
        0x21 => ("load_ubyte_d16_hi", 16, 8, 1),
        0x22 => ("load_sbyte_d16", 0, 8, 1),
        0x23 => ("load_sbyte_d16_hi", 16, 8, 1),
        0x24 => ("load_short_d16", 0, 16, 1),
        0x25 => ("load_short_d16_hi", 16, 16, 1),
        _ => return Err(Rejection::Unknown),
    };
    let is_store = (0x18..0x20).contains(&opcode);
    let first = data[usize::from(is_store)];
    Operand::vector(first, words)?;
    Ok(MemoryInstruction {
        segment,
        name,
        is_store,
        part: Part { start, width, is_signed: matches!(opcode, 0x09 | 0x0b | 0x22 | 0x23) },
        is_half: opcode >= 0x20,
        data: Registers { first: first as u8, words: words as u8 },
        base: Operand::Null,
        index: Operand::Null,
        offset: 0,
        descriptor: Operand::Null,
    })
}

fn flat(word: u32, second: u32) -> Result<MemoryInstruction, Rejection> {
    let (scalar, vector) = (bits(second, 16, 7), bits(second, 0, 8));
    require(!bit(word, 13) && !bit(word, 25) && !bit(second, 23))?;
    let (segment, base, index) = match (bits(word, 14, 2), scalar) {
        (0, NULL) if !bit(word, 11) => (Segment::Flat, Operand::Null, Operand::vector(vector, 2)?),
        (1, NULL) => (Segment::Scratch, Operand::Null, Operand::vector(vector, 1)?),
        (1, ..NULL) => (Segment::Scratch, Operand::scalar(scalar, 1)?, Operand::Null),
        (2, NULL) => (Segment::Global, Operand::Null, Operand::vector(vector, 2)?),
        (2, _) => (Segment::Global, Operand::scalar(scalar, 2)?, Operand::vector(vector, 1)?),
        _ => return Err(Rejection::Unknown),
    };
    let access = transfer(segment, bits(word, 18, 7), [second >> 24, bits(second, 8, 8)])?;
    Ok(MemoryInstruction { base, index, offset: signed_bits(word, 12), ..access })
}

fn scalar_load(word: u32, second: u32) -> Result<ScalarLoad, Rejection> {
    let opcode = bits(word, 18, 8);
    require(opcode <= 4)?;
    let Operand::Scalar(data) = Operand::scalar(bits(word, 6, 7), 1 << opcode)? else {
        return Err(Rejection::Unknown);
    };
    require(u32::from(data.first) < super::operand::M0)?;
    Ok(ScalarLoad {
        data,
        base: Operand::scalar(2 * bits(word, 0, 6), 2)?,
        index: Operand::scalar(second >> 25, 1)?,
        offset: signed_bits(second, 21),
    })
}
