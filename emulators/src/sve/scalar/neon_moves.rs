//! NEON constants, moves of single lanes, and permutations.

use super::neon::{NO_SCALAR, lanes, span};
use crate::sve::cpu::Lanes;
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::float;
use crate::sve::lanes::{GRANULE, extend, mask};
use crate::sve::operation::Operation::*;
use crate::sve::shape::Source::{Constant, Element, Scalar, Vector};
use crate::sve::shape::{Interleaving, extract, lanewise, rearrange};

pub const FORMS: &[Form] = &[
    form("0 s o 0111100000 iii oooo 01 iiiii ddddd", immediate),
    form("0 s 0 0111100000 iii 1111 11 iiiii ddddd", half_immediate),
    form("0 s 0 o 1110000 sssss 0 000o 1 nnnnn ddddd", duplicate),
    form("0 s 0 0 1110000 sssss 0 01o1 1 nnnnn ddddd", to_general),
    form("0 1 0 0 1110000 sssss 0 0011 1 nnnnn ddddd", insert),
    form("0 1 1 0 1110000 sssss 0 iiii 1 nnnnn ddddd", insert),
    form("0 s 001110 ss 0 mmmmm 0 ooo 10 nnnnn ddddd", interleave),
    form("0 s 101110 00 0 mmmmm 0 iiii 0 nnnnn ddddd", extract_bytes),
];

fn immediate_byte(word: Word) -> u32 {
    word.field(18, 16) << 5 | word.field(9, 5)
}

fn half_immediate(word: Word) -> Option<Instruction> {
    let value = Constant(float::immediate(immediate_byte(word), 16));
    lanewise(Move, 1, [value]).write(word.zd(), Lanes::Low(span(word)))
}

/// MOVI, MVNI, FMOV, and ORR and BIC with a constant.
fn immediate(word: Word) -> Option<Instruction> {
    let byte = immediate_byte(word);
    let (mode, is_inverted, wide) = (word.field(15, 12), word.bit(29), u64::from(byte));
    let (size, value) = match (mode, is_inverted) {
        (0..=7, _) => (2, wide << (8 * (mode / 2))),
        (8..=11, _) => (1, wide << (8 * (mode / 2 - 4))),
        (12 | 13, _) => (2, ((wide + 1) << (8 * (mode - 11))) - 1),
        (14, false) => (0, wide),
        (14, true) => (3, (0..8).map(|bit| ((wide >> bit & 1) * 0xff) << (8 * bit)).sum()),
        (_, false) => (2, float::immediate(byte, 32)),
        (_, true) => (3, word.bit(30).then(|| float::immediate(byte, 64))?),
    };
    let shape = if mode < 12 && mode % 2 == 1 {
        lanewise(word.choose(29, [Or, AndNot]), size, [Vector(word.zd()), Constant(value)])
    } else {
        lanewise(if is_inverted && mode < 14 { Not } else { Move }, size, [Constant(value)])
    };
    shape.write(word.zd(), Lanes::Low(span(word)))
}

/// A size and a lane. The lowest set bit of the field gives the first, and the bits above the second.
fn element(word: Word) -> Option<(u32, usize)> {
    let (field, size) = (word.field(20, 16), word.field(20, 16).trailing_zeros());
    require(size < 4)?;
    Some((size, field as usize >> (size + 1)))
}

fn duplicate(word: Word) -> Option<Instruction> {
    let (size, lane) = element(word)?;
    let (source, least_scalar) =
        word.choose(11, [(Element(word.zn(), lane), 0), (Scalar(word.xn()), NO_SCALAR)]);
    lanewise(Move, size, [source]).write(word.zd(), lanes(word, size, least_scalar)?)
}

/// SMOV and UMOV.
fn to_general(word: Word) -> Option<Instruction> {
    let ((size, lane), is_signed, width) =
        (element(word)?, !word.bit(12), word.choose(30, [32, 64]));
    require(if is_signed { 8 << size < width } else { word.bit(30) == (size == 3) })?;
    Some(Instruction::new(move |cpu| {
        let value = extend(cpu.lane(word.zn(), size, lane), 8 << size, is_signed);
        cpu.write(word.xd(), value & mask(width));
    }))
}

fn insert(word: Word) -> Option<Instruction> {
    let (size, lane) = element(word)?;
    Some(rearrange(word.zd(), size, Lanes::Low(GRANULE), move |cpu, at| match word.bit(29) {
        _ if at.lane != lane => cpu.lane(word.zd(), size, at.lane),
        true => cpu.lane(word.zn(), size, word.field(14, 11) as usize >> size),
        false => cpu.read(word.xn()),
    }))
}

fn interleave(word: Word) -> Option<Instruction> {
    use Interleaving::*;
    let kind = word.choose(12, [None, Some(Unzip), Some(Transpose), Some(Zip)])?;
    let (size, registers) = (word.size(), [word.zd(), word.zn(), word.zm()]);
    Some(kind.write(word.bit(14).into(), size, registers, lanes(word, size, NO_SCALAR)?))
}

fn extract_bytes(word: Word) -> Option<Instruction> {
    let start = word.field(14, 11) as usize;
    require(start < span(word))?;
    Some(extract([word.zd(), word.zn(), word.zm()], start, Lanes::Low(span(word))))
}
