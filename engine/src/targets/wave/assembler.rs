//! Encodes gfx1030 instructions by family, and spells them as `llvm-mc` reads them.
//!
//! An instruction may be given any sources. Those that its encoding cannot hold, or that would
//! overload the constant bus, go through registers that only this module uses. That changes
//! neither SCC nor VCC.

use std::fmt::{self, Display};

use object::elf::RelocationType;
use phizz_ir::Global;
use smallvec::SmallVec;

use super::opcodes::*;
use crate::machine::op::Symbol;
use crate::output::{Code, Label, Patch, Relocation};

pub const VCC: u8 = 106;
pub const EXEC: u8 = 126;
/// The first of four registers, in each class, for the steps of one operation.
pub const TEMPORARIES: u8 = 64;
/// The first of four more, for sources.
const STAGING: u8 = 68;
/// The first vector register whose lanes hold spilled scalar registers.
pub const SPILLS: u8 = 72;

const NO_ADDRESS: u32 = 0x7d;
const LITERAL: u32 = 255;
/// The floats that a 32-bit source can name without a literal, from code 240.
const INLINE_FLOATS: [f32; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_94];
const R_AMDGPU_REL32_LO: RelocationType = RelocationType(10);
const R_AMDGPU_REL32_HI: RelocationType = RelocationType(11);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Scalar(u8),
    Vector(u8),
    Constant(u64),
}

/// An operand of 32 or 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub holder: Holder,
    pub wide: bool,
}

impl Field {
    pub const fn scalar(number: u8) -> Field {
        Field { holder: Holder::Scalar(number), wide: false }
    }

    pub const fn vector(number: u8) -> Field {
        Field { holder: Holder::Vector(number), wide: false }
    }

    pub const fn constant(bits: u64) -> Field {
        Field { holder: Holder::Constant(bits), wide: false }
    }

    pub const fn sized(self, wide: bool) -> Field {
        Field { wide, ..self }
    }

    pub fn low(self) -> Field {
        self.sized(false)
    }

    pub fn high(self) -> Field {
        match self.holder {
            Holder::Scalar(number) => Field::scalar(number + 1),
            Holder::Vector(number) => Field::vector(number + 1),
            Holder::Constant(bits) => Field::constant(bits >> 32),
        }
    }

    pub fn halves(self) -> [Field; 2] {
        [self.low(), self.high()]
    }

    /// The one or two registers, or words, that it consists of.
    pub fn words(self) -> impl Iterator<Item = Field> {
        self.halves().into_iter().take(1 + usize::from(self.wide))
    }

    pub fn is_vector(self) -> bool {
        matches!(self.holder, Holder::Vector(_))
    }

    fn signed(self, bits: u64) -> i64 {
        if self.wide { bits as i64 } else { (bits as i32).into() }
    }

    /// Its code as a source. The low eight bits are its code as a destination.
    fn code(self) -> u32 {
        match self.holder {
            Holder::Scalar(number) => number.into(),
            Holder::Vector(number) => 256 + u32::from(number),
            Holder::Constant(bits) => match self.signed(bits) {
                small @ 0..=64 => 128 + small as u32,
                small @ -16..0 => (192 - small) as u32,
                _ => (INLINE_FLOATS.iter())
                    .position(|float| !self.wide && float.to_bits() == bits as u32)
                    .map_or(LITERAL, |index| 240 + index as u32),
            },
        }
    }

    fn literal(self) -> Option<u32> {
        let Holder::Constant(bits) = self.holder else { return None };
        (self.code() == LITERAL).then_some(bits as u32)
    }
}

impl Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let half = if self.wide { "" } else { "_lo" };
        let (class, number) = match self.holder {
            Holder::Scalar(VCC) => return write!(formatter, "vcc{half}"),
            Holder::Scalar(EXEC) => return write!(formatter, "exec{half}"),
            Holder::Constant(bits) if self.code() < 240 => return self.signed(bits).fmt(formatter),
            Holder::Constant(bits) => return write!(formatter, "{:#x}", bits as u32),
            Holder::Scalar(number) => ('s', number),
            Holder::Vector(number) => ('v', number),
        };
        match self.wide {
            true => write!(formatter, "{class}[{number}:{}]", number + 1),
            false => write!(formatter, "{class}{number}"),
        }
    }
}

pub struct Assembler<'a, 'c> {
    pub code: &'a mut Code<'c>,
    pub has_wide_masks: bool,
    /// Whether a jump may be too long for `s_branch`.
    pub far: bool,
}

impl Assembler<'_, '_> {
    /// A scalar register as a mask.
    pub fn mask(&self, number: u8) -> Field {
        Field::scalar(number).sized(self.has_wide_masks)
    }

    fn write(&mut self, opcode: Opcode, words: &[u32], operands: impl Display) {
        let mut bytes = [[0; 4]; 3];
        bytes.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        let [stem, suffix] = opcode.name;
        let bytes = bytes[..words.len()].as_flattened();
        self.code.instruction(bytes, format_args!("{stem}{suffix}{operands}"));
    }

    pub fn copy(&mut self, destination: Field, source: Field) {
        if destination.holder == source.holder {
            return;
        }
        let source = source.sized(destination.wide);
        let is_long_literal = source.wide && source.literal().is_some();
        if !destination.is_vector() && !is_long_literal {
            return self.instruction(S_MOV[usize::from(source.wide)], Some(destination), &[source]);
        }
        let opcode = if destination.is_vector() { V_MOV } else { S_MOV[0] };
        for (destination, source) in destination.words().zip(source.words()) {
            self.instruction(opcode, Some(destination), &[source]);
        }
    }

    /// Any instruction of the scalar or the vector ALU.
    pub fn instruction(&mut self, opcode: Opcode, destination: Option<Field>, sources: &[Field]) {
        let mut sources = SmallVec::<[Field; 3]>::from_slice(sources);
        self.stage(opcode, destination, &mut sources);
        let [first, second, third] =
            [0, 1, 2].map(|index| sources.get(index).map_or(0, |source| source.code()));
        let target = destination.map_or(0, |destination| destination.code() & 0xff);
        let opcode = match opcode.family {
            Family::Vop2 if second >= 256 => Opcode { name: [opcode.name[0], "_e32"], ..opcode },
            Family::Vop2 => {
                let name = [opcode.name[0], "_e64"];
                Opcode { family: Family::Vop3, code: opcode.code + 0x100, name }
            }
            _ => opcode,
        };
        let code = opcode.code;
        let carry = (opcode.family == Family::Vop3Carry).then(|| self.mask(VCC));
        let mut words = SmallVec::<[u32; 3]>::new();
        match opcode.family {
            Family::Sop1 => words.push(0x17d << 23 | target << 16 | code << 8 | first),
            Family::Sop2 => words.push(2 << 30 | code << 23 | target << 16 | second << 8 | first),
            Family::Sopc => words.push(0x17e << 23 | code << 16 | second << 8 | first),
            Family::Vop1 => words.push(0x3f << 25 | target << 17 | code << 9 | first),
            Family::Vop2 => words.push(code << 25 | target << 17 | (second & 0xff) << 9 | first),
            Family::Vop3 | Family::Vop3Carry => {
                words.push(0x35 << 26 | code << 16 | carry.map_or(0, Field::code) << 8 | target);
                words.push(third << 18 | second << 9 | first);
            }
            Family::Sopp | Family::Global => unreachable!("{opcode:?} has fields of its own"),
        }
        words.extend(sources.iter().find_map(|source| source.literal()));
        let operands = fmt::from_fn(|formatter| {
            let mut fields = destination.iter().chain(&carry).chain(&sources).enumerate();
            fields.try_for_each(|(index, field)| {
                write!(formatter, "{}{field}", if index == 0 { " " } else { ", " })
            })
        });
        self.write(opcode, &words, operands);
    }

    /// An instruction has at most one literal, of 32 bits. A vector one reads at most two scalar
    /// values, or one if it is a 64-bit shift. A mask is the last source, and so always gets one.
    fn stage(&mut self, opcode: Opcode, destination: Option<Field>, sources: &mut [Field]) {
        let is_scalar = matches!(opcode.family, Family::Sop1 | Family::Sop2 | Family::Sopc);
        let is_wide_shift = destination.is_some_and(|field| field.is_vector() && field.wide);
        let mut room = if is_wide_shift { 1 } else { 2 };
        let mut has_literal = false;
        for (index, source) in sources.iter_mut().enumerate().rev() {
            let is_literal = source.literal().is_some();
            if !is_literal && !matches!(source.holder, Holder::Scalar(_)) {
                continue;
            }
            if room > 0 && !(is_literal && (has_literal || source.wide)) {
                room -= 1;
                has_literal |= is_literal;
                continue;
            }
            let number = STAGING + 2 * index as u8;
            let staged = if is_scalar { Field::scalar(number) } else { Field::vector(number) };
            self.copy(staged.sized(source.wide), *source);
            *source = staged.sized(source.wide);
        }
    }

    /// A load into `data`, or a store of it. The address is a vector pair, or a scalar pair and a
    /// vector offset.
    pub fn access(&mut self, is_load: bool, bytes: u8, data: Field, address: Address) {
        let Address { vector, base, offset } = address;
        let opcode = if is_load { LOADS } else { STORES }[bytes.ilog2() as usize];
        let words = [
            0x37 << 26 | opcode.code << 18 | 2 << 14 | offset as u32 & 0xfff,
            (data.code() & 0xff) << if is_load { 24 } else { 8 }
                | base.map_or(NO_ADDRESS, Field::code) << 16
                | vector.code() & 0xff,
        ];
        let [first, second] = if is_load { [data, vector] } else { [vector, data] };
        let base = base.as_ref().map_or(&"off" as &dyn Display, |base| base);
        self.write(opcode, &words, format_args!(" {first}, {second}, {base} offset:{offset}"));
        if is_load {
            self.control(S_WAITCNT, 0x3f70, " vmcnt(0)");
        }
    }

    pub fn control(&mut self, opcode: Opcode, immediate: u16, text: impl Display) {
        self.write(opcode, &[0x17f << 23 | opcode.code << 16 | u32::from(immediate)], text);
    }

    /// Jumps, or branches if `condition` names a pair of branches and the one to take.
    pub fn jump(&mut self, condition: Option<([Opcode; 2], bool)>, target: Label) {
        if !self.far {
            let opcode = condition.map_or(S_BRANCH, |(pair, holds)| pair[usize::from(holds)]);
            return self.near_jump(opcode, target);
        }
        let (origin, past) = (self.code.label(), self.code.label());
        if let Some((pair, holds)) = condition {
            self.near_jump(pair[usize::from(!holds)], past);
        }
        let address = Field::scalar(STAGING).sized(true);
        self.instruction(S_GETPC, Some(address), &[]);
        self.code.bind(origin);
        let start = self.code.text.bytes.len();
        let parts: [(&str, Patch); 2] = [
            ("&0xffffffff", |_, distance| distance as u32),
            (">>32", |_, distance| (distance >> 31) as u32),
        ];
        for (is_high, (part, patch)) in [false, true].into_iter().zip(parts) {
            let offset =
                self.add_literal(address, is_high, format_args!("({target}-{origin}){part}"));
            self.code.refer(offset, start, target, patch);
        }
        self.instruction(S_SETPC, None, &[address]);
        self.code.bind(past);
    }

    fn near_jump(&mut self, opcode: Opcode, target: Label) {
        let offset = self.code.text.bytes.len();
        let patch = |word, distance| word | (distance / 4) as u32 & 0xffff;
        self.code.refer(offset, offset + 4, target, patch);
        self.control(opcode, 0, format_args!(" {target}"));
    }

    pub fn global_address(&mut self, destination: Field, global: Global) {
        self.instruction(S_GETPC, Some(destination), &[]);
        let (symbol, origin) = (Symbol::Global(global), self.code.text.bytes.len());
        let name = self.code.name(symbol);
        for (part, kind) in [("lo", R_AMDGPU_REL32_LO), ("hi", R_AMDGPU_REL32_HI)] {
            let addend = (self.code.text.bytes.len() + 4 - origin) as i64;
            let text = format_args!("{name}@rel32@{part}+{addend}");
            let offset = self.add_literal(destination, part == "hi", text);
            self.code.text.relocations.push(Relocation { offset, kind, symbol, addend });
        }
    }

    /// Adds a literal to one half of a scalar pair, and returns where the literal is to go.
    fn add_literal(&mut self, pair: Field, is_high: bool, text: impl Display) -> usize {
        let opcode = if is_high { Alu::AddHigh } else { Alu::AddLow }.scalar(false);
        let half = pair.halves()[usize::from(is_high)];
        let word = 2 << 30 | opcode.code << 23 | half.code() << 16 | LITERAL << 8 | half.code();
        self.write(opcode, &[word, 0], format_args!(" {half}, {half}, {text}"));
        self.code.text.bytes.len() - 4
    }
}

#[derive(Clone, Copy)]
pub struct Address {
    pub vector: Field,
    pub base: Option<Field>,
    /// Twelve bits.
    pub offset: i16,
}
