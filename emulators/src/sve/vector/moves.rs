//! Prefixes, selects, and the instructions that fill a vector from scalars.

use super::merge;
use crate::sve::cpu::Lanes;
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::float;
use crate::sve::lanes::{self, specialise};
use crate::sve::operation::Operation::{Move, Select};
use crate::sve::prefix::{Governing, Pairing};
use crate::sve::shape::Source::{self, Constant, Element, Scalar, Vector};
use crate::sve::shape::{lanewise, rearrange};

pub const FORMS: &[Form] = &[
    form("00000100 00 100000 101111 nnnnn ddddd", |word| prefix(word, Lanes::All, None)),
    form("00000100 ss 01000 o 001 ggg nnnnn ddddd", predicated_prefix),
    form("00000101 ss 1 mmmmm 11 gggg nnnnn ddddd", select),
    form("00100101 ss 111000 11 o iiiiiiii ddddd", |word| fill(word, signed_immediate(word)?)),
    form("00100101 ss 111001 110 iiiiiiii ddddd", |word| fill(word, float_immediate(word)?)),
    form("00000101 ss 100000 001110 nnnnn ddddd", |word| fill(word, Scalar(word.xn().or_stack()))),
    form("00000101 ii 1 sssss 001000 nnnnn ddddd", fill_from_lane),
    form("00000101 ss 01 gggg 0 oo iiiiiiii ddddd", copy_immediate),
    form("00000101 ss 01 gggg 110 iiiiiiii ddddd", copy_float),
    form("00000101 ss 101000 101 ggg nnnnn ddddd", |word| copy(word, Scalar(word.xn().or_stack()))),
    form("00000101 ss 100000 100 ggg nnnnn ddddd", |word| copy(word, Element(word.zn(), 0))),
    form("00000100 ss 1 mmmmm 0100 oo nnnnn ddddd", index),
];

fn prefix(word: Word, lanes: Lanes, governing: Governing) -> Option<Instruction> {
    let instruction = lanewise(Move, word.size(), [Vector(word.zn())]).write(word.zd(), lanes)?;
    Some(instruction.paired(Pairing::Prefix { destination: word.zd(), governing }))
}

fn predicated_prefix(word: Word) -> Option<Instruction> {
    let predicate = word.governing();
    let lanes = word.choose(16, [Lanes::Zeroing(predicate), Lanes::Merging(predicate)]);
    prefix(word, lanes, Some((predicate, word.size())))
}

fn select(word: Word) -> Option<Instruction> {
    lanewise(Select, word.size(), [word.zn(), word.zm(), word.p(10)].map(Vector))
        .write(word.zd(), Lanes::All)
}

/// A byte, which bit 13 moves up by eight bits.
pub fn shifted_immediate(word: Word, byte: u64) -> Option<Source> {
    require(word.size() > 0 || !word.bit(13))?;
    Some(Constant(byte << word.choose(13, [0, 8])))
}

fn signed_immediate(word: Word) -> Option<Source> {
    shifted_immediate(word, word.signed_field(12, 5))
}

fn float_immediate(word: Word) -> Option<Source> {
    Some(Constant(float::immediate(word.field(12, 5), 8 << word.float_size()?)))
}

fn fill(word: Word, source: Source) -> Option<Instruction> {
    lanewise(Move, word.size(), [source]).write(word.zd(), Lanes::All)
}

/// The lowest set bit of the field gives the size, which may be 16 bytes, and the bits above it
/// give the lane.
fn fill_from_lane(word: Word) -> Option<Instruction> {
    let size = word.field(20, 16).trailing_zeros();
    require(size <= 4)?;
    let lane = (word.size() << 5 | word.field(20, 16)) as usize >> (size + 1);
    if size < 4 {
        return lanewise(Move, size, [Element(word.zn(), lane)]).write(word.zd(), Lanes::All);
    }
    Some(rearrange(word.zd(), 3, Lanes::All, move |cpu, at| {
        if 2 * lane < at.count { cpu.lane(word.zn(), 3, 2 * lane + at.lane % 2) } else { 0 }
    }))
}

fn copy(word: Word, source: Source) -> Option<Instruction> {
    merge(word, lanewise(Move, word.size(), [source]))
}

fn copy_immediate(word: Word) -> Option<Instruction> {
    let (size, destination, predicate) = (word.size(), word.zd(), word.p(16));
    let lanes = word.choose(14, [Lanes::Zeroing(predicate), Lanes::Merging(predicate)]);
    let instruction = lanewise(Move, size, [signed_immediate(word)?]).write(destination, lanes)?;
    // LLVM's assembler lets the zeroing form take a prefix too.
    let governing = Some((predicate, size));
    Some(instruction.paired(Pairing::Prefixable { destination, others: 0, governing }))
}

fn copy_float(word: Word) -> Option<Instruction> {
    lanewise(Move, word.size(), [float_immediate(word)?])
        .write(word.zd(), Lanes::Merging(word.p(16)))
}

fn index(word: Word) -> Option<Instruction> {
    let size = word.size();
    Some(Instruction::new(move |cpu| {
        let start = if word.bit(10) { cpu.read(word.xn()) } else { word.signed_field(9, 5) };
        let step = if word.bit(11) { cpu.read(word.xm()) } else { word.signed_field(20, 16) };
        let out = &mut cpu.vectors[word.zd()][..cpu.length];
        specialise!(size, {
            for lane in 0..out.len() >> size {
                lanes::set(out, size, lane, start.wrapping_add(step.wrapping_mul(lane as u64)));
            }
        });
    }))
}
