//! Scalar floating point, in single and double precision.

use std::cmp::Ordering;

use crate::sve::cpu::{Cpu, Lanes, Register};
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::float;
use crate::sve::lanes::{self, GRANULE, mask};
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{self, Constant, Scalar, Vector};
use crate::sve::shape::lanewise;

pub const FORMS: &[Form] = &[
    form("s 0011110 0s 1 oo ooo 000000 nnnnn ddddd", with_general),
    form("1 0011110 10 1 01 11o 000000 nnnnn ddddd", upper_half),
    form("0 0011110 0s 1 00 oooo 10000 nnnnn ddddd", unary),
    form("0 0011110 0s 1 mmmmm oooo 10 nnnnn ddddd", binary),
    form("0 0011111 0s o mmmmm o aaaaa nnnnn ddddd", multiply_add),
    form("0 0011110 0s 1 iiiiiiii 100 00000 ddddd", immediate),
    form("0 0011110 0s 1 mmmmm 001000 nnnnn oo 000", compare),
    form("0 0011110 0s 1 mmmmm cccc 01 nnnnn o ffff", conditional_compare),
    form("0 0011110 0s 1 mmmmm cccc 11 nnnnn ddddd", select),
];

fn size(word: Word) -> u32 {
    word.choose(22, [2, 3])
}

fn compute<const N: usize>(
    word: Word,
    operation: Operation,
    sources: [Source; N],
) -> Option<Instruction> {
    lanewise(operation, size(word), sources).write(word.zd(), Lanes::Low(1 << size(word)))
}

fn convert(
    word: Word,
    operation: Operation,
    source: Source,
    from: u32,
    to: u32,
) -> Option<Instruction> {
    lanewise(operation, 3, [source, Constant(from.into()), Constant(to.into())])
        .write(word.zd(), Lanes::Low(to as usize / 8))
}

/// Moves and conversions from and to general registers.
fn with_general(word: Word) -> Option<Instruction> {
    let (size, width) = (size(word), word.width());
    let operation = match word.field(20, 16) {
        2 | 3 => {
            let operation = word.choose(16, [SignedToFloat, UnsignedToFloat]);
            return convert(word, operation, Scalar(word.xn()), width, 8 << size);
        }
        7 if width == 8 << size => return compute(word, Move, [Scalar(word.xn())]),
        6 if width == 8 << size => Move,
        24 => FloatToSigned,
        25 => FloatToUnsigned,
        _ => return None,
    };
    let operation = operation.scalar();
    Some(Instruction::new(move |cpu| {
        let value = operation([cpu.lane(word.zn(), size, 0), 8 << size, width.into()], width);
        cpu.write(word.xd(), value & mask(width));
    }))
}

/// FMOV from and to the second 64 bits of a NEON register.
fn upper_half(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        if word.bit(16) {
            let value = cpu.read(word.xn());
            lanes::set(&mut cpu.vectors[word.zd()], 3, 1, value);
            cpu.vectors[word.zd()][GRANULE..].fill(0);
        } else {
            cpu.write(word.xd(), cpu.lane(word.zn(), 3, 1));
        }
    }))
}

fn unary(word: Word) -> Option<Instruction> {
    let source = Vector(word.zn());
    let operation = match (word.field(18, 15), size(word)) {
        (0..=3, _) => word.choose(15, [Move, FloatAbsolute, FloatNegate, FloatRoot]),
        (4, 3) => return convert(word, ChangePrecision, source, 64, 32),
        (5, 2) => return convert(word, ChangePrecision, source, 32, 64),
        (code, _) => Operation::rounding(code.checked_sub(8)?)?,
    };
    compute(word, operation, [source])
}

fn binary(word: Word) -> Option<Instruction> {
    let operation = match word.field(15, 12) {
        0..=3 => word.choose(12, [FloatMultiply, FloatDivide, FloatAdd, FloatSubtract]),
        4..=7 => {
            word.choose(12, [FloatMaximum, FloatMinimum, FloatMaximumNumber, FloatMinimumNumber])
        }
        8 => FloatNegatedMultiply,
        _ => return None,
    };
    compute(word, operation, [word.zn(), word.zm()].map(Vector))
}

fn multiply_add(word: Word) -> Option<Instruction> {
    let sources = [word.z(10), word.zn(), word.zm()].map(Vector);
    compute(word, Operation::fused(word.gather([21, 15])), sources)
}

fn immediate(word: Word) -> Option<Instruction> {
    compute(word, Move, [Constant(float::immediate(word.field(20, 13), 8 << size(word)))])
}

/// The flags for the first operand against `right`, or against zero.
fn order(cpu: &Cpu, word: Word, right: Option<Register>) -> u32 {
    let value = |register| float::value(cpu.lane(register, size(word), 0), 8 << size(word));
    match value(word.zn()).partial_cmp(&right.map_or(0.0, value)) {
        Some(Ordering::Less) => 0b1000,
        Some(Ordering::Equal) => 0b0110,
        Some(Ordering::Greater) => 0b0010,
        None => 0b0011,
    }
}

fn compare(word: Word) -> Option<Instruction> {
    let right = word.choose(3, [Some(word.zm()), None]);
    require(right.is_some() || word.field(20, 16) == 0)?;
    Some(Instruction::new(move |cpu| cpu.flags = order(cpu, word, right)))
}

fn conditional_compare(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        let holds = cpu.holds(word.field(15, 12));
        cpu.flags = if holds { order(cpu, word, Some(word.zm())) } else { word.field(3, 0) };
    }))
}

fn select(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        let chosen = if cpu.holds(word.field(15, 12)) { word.zn() } else { word.zm() };
        cpu.write_scalar(word.zd(), size(word), cpu.lane(chosen, size(word), 0));
    }))
}
