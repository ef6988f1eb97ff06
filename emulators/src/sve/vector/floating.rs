//! Floating-point arithmetic on lanes.

use super::{constructive, destructive, merge, merging_unary, pairwise};
use crate::sve::decode::{Form, Instruction, Word, form};
use crate::sve::float;
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{Constant, Tied, Vector};
use crate::sve::shape::lanewise;

pub const FORMS: &[Form] = &[
    form("01100101 ss 00 oooo 100 ggg mmmmm ddddd", binary),
    form("01100101 ss 011 ooo 100 ggg 0000 o ddddd", with_immediate),
    form("01100101 ss 0 mmmmm 0000 oo nnnnn ddddd", unpredicated),
    form("01100100 ss 010 ooo 100 ggg mmmmm ddddd", |word| pairwise(word, combining(word)?)),
    form("01100101 ss 1 mmmmm ooo ggg nnnnn ddddd", multiply_add),
    form("01100101 ss 000 ooo 101 ggg nnnnn ddddd", round),
    form("01100101 ss 001101 101 ggg nnnnn ddddd", |word| unary(word, FloatRoot)),
    form("01100101 ss 0010 oo 101 ggg nnnnn ddddd", change_precision),
    form("01100101 ss 01 o ss o 101 ggg nnnnn ddddd", convert),
];

/// The operations that have a form with an immediate. The fourth is reversed.
const COMMON: [Operation; 8] = [
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatSubtract,
    FloatMaximumNumber,
    FloatMinimumNumber,
    FloatMaximum,
    FloatMinimum,
];

/// The operation of a pairwise instruction or a reduction.
pub fn combining(word: Word) -> Option<Operation> {
    word.float_size()?;
    matches!(word.field(18, 16), 0 | 4..=7).then(|| word.choose(16, COMMON))
}

fn binary(word: Word) -> Option<Instruction> {
    word.float_size()?;
    let code = word.field(19, 16);
    let operation = match code {
        0..=7 => word.choose(16, COMMON),
        8 => FloatDifference,
        9 => FloatScale,
        10 => FloatMultiplyExtended,
        12 | 13 => FloatDivide,
        _ => return None,
    };
    destructive(word, operation, matches!(code, 3 | 12))
}

fn with_immediate(word: Word) -> Option<Instruction> {
    let (code, size) = (word.field(18, 16), word.float_size()?);
    let choices = match code {
        2 => [0.5, 2.0],
        0..=3 => [0.5, 1.0],
        _ => [0.0, 1.0],
    };
    let constant = Constant(float::round(word.choose(5, choices), 8 << size));
    merge(word, lanewise(word.choose(16, COMMON), size, [Tied, constant]).reversed_if(code == 3))
}

fn unpredicated(word: Word) -> Option<Instruction> {
    let operation = (word.field(11, 10) < 3).then(|| word.choose(10, COMMON))?;
    constructive(word, operation, word.float_size()?)
}

/// FMLA and its kin overwrite the addend, and FMAD and its kin the first factor.
fn multiply_add(word: Word) -> Option<Instruction> {
    let (n, m) = (Vector(word.zn()), Vector(word.zm()));
    let sources = word.choose(15, [[Tied, n, m], [m, Tied, n]]);
    merge(word, lanewise(Operation::fused(word.field(14, 13)), word.float_size()?, sources))
}

fn unary(word: Word, operation: Operation) -> Option<Instruction> {
    word.float_size()?;
    merging_unary(word, operation)
}

fn round(word: Word) -> Option<Instruction> {
    unary(word, Operation::rounding(word.field(18, 16))?)
}

/// The lanes are as wide as the wider of the two types.
fn conversion(word: Word, operation: Operation, [from, to]: [u64; 2]) -> Option<Instruction> {
    let sources = [Vector(word.zn()), Constant(from), Constant(to)];
    merge(word, lanewise(operation, from.max(to).ilog2() - 3, sources))
}

fn change_precision(word: Word) -> Option<Instruction> {
    let [narrow, wide] = match word.gather([23, 22, 17]) {
        0b001 if !word.bit(16) => return conversion(word, NarrowToOdd, [64, 32]),
        0b100 => [16, 32],
        0b110 => [16, 64],
        0b111 => [32, 64],
        _ => return None,
    };
    conversion(word, ChangePrecision, word.choose(16, [[wide, narrow], [narrow, wide]]))
}

fn convert(word: Word) -> Option<Instruction> {
    let (integer, floating) = match (word.size(), word.field(18, 17)) {
        (1, size @ 1..) => (8 << size, 16),
        (2, 2) => (32, 32),
        (3, 0) => (32, 64),
        (3, 2) => (64, 32),
        (3, 3) => (64, 64),
        _ => return None,
    };
    if word.bit(19) {
        conversion(word, word.choose(16, [FloatToSigned, FloatToUnsigned]), [floating, integer])
    } else {
        conversion(word, word.choose(16, [SignedToFloat, UnsignedToFloat]), [integer, floating])
    }
}
