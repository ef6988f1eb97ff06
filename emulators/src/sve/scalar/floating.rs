//! Scalar floating point.

use std::cmp::Ordering;

use crate::half::power_of_two;
use crate::sve::cpu::{Cpu, Lanes, Register};
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::float;
use crate::sve::lanes::{self, GRANULE, extend, mask};
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{self, Constant, Scalar, Vector};
use crate::sve::shape::lanewise;

pub const FORMS: &[Form] = &[
    form("s 0011110 ss 1 oo ooo 000000 nnnnn ddddd", with_general),
    form("s 0011110 ss 0 oo 0oo iiiiii nnnnn ddddd", fixed_point),
    form("1 0011110 10 1 01 11o 000000 nnnnn ddddd", upper_half),
    form("0 0011110 ss 1 00 oooo 10000 nnnnn ddddd", unary),
    form("0 0011110 ss 1 mmmmm oooo 10 nnnnn ddddd", binary),
    form("0 0011111 ss o mmmmm o aaaaa nnnnn ddddd", multiply_add),
    form("0 0011110 ss 1 iiiiiiii 100 00000 ddddd", immediate),
    form("0 0011110 ss 1 mmmmm 001000 nnnnn oo 000", compare),
    form("0 0011110 ss 1 mmmmm cccc 01 nnnnn o ffff", conditional_compare),
    form("0 0011110 ss 1 mmmmm cccc 11 nnnnn ddddd", select),
];

/// The size that a two-bit field names.
fn format(word: Word, low: u32) -> Option<u32> {
    word.choose(low, [Some(2), Some(3), None, Some(1)])
}

fn size(word: Word) -> Option<u32> {
    format(word, 22)
}

fn compute<const N: usize>(
    word: Word,
    operation: Operation,
    sources: [Source; N],
) -> Option<Instruction> {
    let size = size(word)?;
    lanewise(operation, size, sources).write(word.zd(), Lanes::Low(1 << size))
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
    let (size, width) = (size(word)?, word.width());
    let fits = size == 1 || width == 8 << size;
    let rounding = match word.field(20, 16) {
        2 | 3 => {
            let operation = word.choose(16, [SignedToFloat, UnsignedToFloat]);
            return convert(word, operation, Scalar(word.xn()), width, 8 << size);
        }
        6 if fits => return to_general(word, size, |bits| bits),
        7 if fits => return compute(word, Move, [Scalar(word.xn())]),
        4 | 5 => RoundAway,
        _ if word.field(18, 17) == 0 => Operation::rounding(word.field(20, 19))?,
        _ => return None,
    };
    let convert = rounding.then_to_integer(!word.bit(16));
    to_general(word, size, move |bits| convert(bits, 8 << size, width))
}

fn to_general(word: Word, size: u32, value: impl Fn(u64) -> u64 + 'static) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        cpu.write(word.xd(), value(cpu.lane(word.zn(), size, 0)) & mask(word.width()));
    }))
}

/// Conversions from and to general registers with a binary point.
fn fixed_point(word: Word) -> Option<Instruction> {
    let (size, width, is_signed) = (size(word)?, word.width(), !word.bit(16));
    let places = 64 - word.field(15, 10);
    require(places <= width)?;
    let unit = power_of_two(places as i32);
    match word.field(20, 17) {
        12 => to_general(word, size, move |bits| {
            float::to_integer(float::value(bits, 8 << size) * unit, width, is_signed)
        }),
        // Scaling is exact, but in half precision. A double holds any word that is bound for that.
        1 if size > 1 || width == 32 => Some(Instruction::new(move |cpu| {
            let integer = extend(cpu.read(word.xn()), width, is_signed);
            let through = if size == 2 { 32 } else { 64 };
            let whole = float::value(float::from_integer(integer, through, is_signed), through);
            cpu.write_scalar(word.zd(), size, float::round(whole / unit, 8 << size));
        })),
        _ => None,
    }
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
    let operation = match word.field(18, 15) {
        0..=3 => word.choose(15, [Move, FloatAbsolute, FloatNegate, FloatRoot]),
        4..=7 => {
            let (from, to) = (size(word)?, format(word, 15)?);
            require(from != to)?;
            return convert(word, ChangePrecision, source, 8 << from, 8 << to);
        }
        code => Operation::rounding(code - 8)?,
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
    compute(word, Move, [Constant(float::immediate(word.field(20, 13), 8 << size(word)?))])
}

/// The flags for the first operand against `right`, or against zero.
fn order(cpu: &Cpu, word: Word, size: u32, right: Option<Register>) -> u32 {
    let value = |register| float::value(cpu.lane(register, size, 0), 8 << size);
    match value(word.zn()).partial_cmp(&right.map_or(0.0, value)) {
        Some(Ordering::Less) => 0b1000,
        Some(Ordering::Equal) => 0b0110,
        Some(Ordering::Greater) => 0b0010,
        None => 0b0011,
    }
}

fn compare(word: Word) -> Option<Instruction> {
    let size = size(word)?;
    let right = word.choose(3, [Some(word.zm()), None]);
    require(right.is_some() || word.field(20, 16) == 0)?;
    Some(Instruction::new(move |cpu| cpu.flags = order(cpu, word, size, right)))
}

fn conditional_compare(word: Word) -> Option<Instruction> {
    let size = size(word)?;
    Some(Instruction::new(move |cpu| {
        let holds = cpu.holds(word.field(15, 12));
        cpu.flags = if holds { order(cpu, word, size, Some(word.zm())) } else { word.field(3, 0) };
    }))
}

fn select(word: Word) -> Option<Instruction> {
    let size = size(word)?;
    Some(Instruction::new(move |cpu| {
        let chosen = if cpu.holds(word.field(15, 12)) { word.zn() } else { word.zm() };
        cpu.write_scalar(word.zd(), size, cpu.lane(chosen, size, 0));
    }))
}
