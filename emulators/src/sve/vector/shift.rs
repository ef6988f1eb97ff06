//! Shifts and rotations of lanes.

use super::{destructive, merge};
use crate::sve::cpu::Lanes;
use crate::sve::decode::{Form, Instruction, Shift, Word, form, require};
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{Constant, Tied, Vector, Wide};
use crate::sve::shape::lanewise;

pub const FORMS: &[Form] = &[
    form("00000100 ss 010 ooo 100 ggg mmmmm ddddd", by_vector),
    form("00000100 ss 011 0oo 100 ggg mmmmm ddddd", by_wide),
    form("00000100 ss 00 oooo 100 ggg ss iii ddddd", by_immediate),
    form("00000100 ss 1 mmmmm 1000 oo nnnnn ddddd", by_wide_unpredicated),
    form("00000100 ss 1 ss iii 1001 oo nnnnn ddddd", by_immediate_unpredicated),
    form("00000100 ss 1 ss iii 001101 mmmmm ddddd", xor_and_rotate),
    form("01000101 ss 0 ss iii 1110 oo nnnnn ddddd", accumulate),
    form("01000101 ss 0 ss iii 11110 o nnnnn ddddd", insert),
];

const PLAIN: [Option<Operation>; 4] =
    [Some(ArithmeticShift), Some(LogicalShift), None, Some(ShiftLeft)];

fn by_vector(word: Word) -> Option<Instruction> {
    destructive(word, word.choose(16, PLAIN)?, word.bit(18))
}

fn by_wide(word: Word) -> Option<Instruction> {
    require(word.size() < 3)?;
    merge(word, lanewise(word.choose(16, PLAIN)?, word.size(), [Tied, Wide(word.zn())]))
}

fn by_wide_unpredicated(word: Word) -> Option<Instruction> {
    require(word.size() < 3)?;
    lanewise(word.choose(10, PLAIN)?, word.size(), [Vector(word.zn()), Wide(word.zm())])
        .write(word.zd(), Lanes::All)
}

/// The shift whose field is split between bits 23 and 22, and the five from `low` up.
fn immediate(word: Word, low: u32) -> Option<Shift> {
    Shift::new(word.size() << 5 | word.field(low + 4, low))
}

fn by_immediate(word: Word) -> Option<Instruction> {
    let Shift { size, left, right } = immediate(word, 5)?;
    let operation = match word.field(19, 16) {
        0..=3 => word.choose(16, PLAIN)?,
        4 => DividingShift,
        12 | 13 => word.choose(16, [RoundingArithmeticShift, RoundingLogicalShift]),
        _ => return None,
    };
    let amount = if operation == ShiftLeft { left } else { right };
    merge(word, lanewise(operation, size, [Tied, Constant(amount)]))
}

fn by_immediate_unpredicated(word: Word) -> Option<Instruction> {
    let (Shift { size, left, right }, operation) = (immediate(word, 16)?, word.choose(10, PLAIN)?);
    let amount = if operation == ShiftLeft { left } else { right };
    lanewise(operation, size, [Vector(word.zn()), Constant(amount)]).write(word.zd(), Lanes::All)
}

/// `op zd, zn, #amount`, which also reads `zd`.
fn into_destination(word: Word, operation: Operation) -> Option<Instruction> {
    let Shift { size, right, .. } = immediate(word, 16)?;
    lanewise(operation, size, [Tied, Vector(word.zn()), Constant(right)])
        .write(word.zd(), Lanes::All)
}

fn xor_and_rotate(word: Word) -> Option<Instruction> {
    into_destination(word, XorRotate)
}

fn accumulate(word: Word) -> Option<Instruction> {
    let operations =
        [AddArithmeticShift, AddLogicalShift, AddRoundingArithmeticShift, AddRoundingLogicalShift];
    into_destination(word, word.choose(10, operations))
}

/// SRI and SLI, which take no prefix.
fn insert(word: Word) -> Option<Instruction> {
    let Shift { size, left, right } = immediate(word, 16)?;
    let (operation, amount) = word.choose(10, [(InsertRight, right), (InsertLeft, left)]);
    lanewise(operation, size, [Vector(word.zd()), Vector(word.zn()), Constant(amount)])
        .write(word.zd(), Lanes::All)
}
