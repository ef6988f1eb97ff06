//! Floating-point arithmetic on lanes of 32 and 64 bits.

use super::{constructive, destructive, merge, merging_unary, pairwise};
use crate::sve::decode::{Form, Instruction, Word, form};
use crate::sve::float;
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{Constant, Tied, Vector};
use crate::sve::shape::lanewise;

pub const FORMS: &[Form] = &[
    form("01100101 1s 00 oooo 100 ggg mmmmm ddddd", binary),
    form("01100101 1s 011 ooo 100 ggg 0000 o ddddd", with_immediate),
    form("01100101 1s 0 mmmmm 0000 oo nnnnn ddddd", unpredicated),
    form("01100100 1s 010 ooo 100 ggg mmmmm ddddd", |word| pairwise(word, combining(word)?)),
    form("01100101 1s 1 mmmmm ooo ggg nnnnn ddddd", multiply_add),
    form("01100101 1s 000 ooo 101 ggg nnnnn ddddd", round),
    form("01100101 1s 001101 101 ggg nnnnn ddddd", |word| merging_unary(word, FloatRoot)),
    form("01100101 11 00101 o 101 ggg nnnnn ddddd", change_precision),
    form("01100101 1s 01 o ss o 101 ggg nnnnn ddddd", convert),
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
    matches!(word.field(18, 16), 0 | 4..=7).then(|| word.choose(16, COMMON))
}

fn binary(word: Word) -> Option<Instruction> {
    let code = word.field(19, 16);
    let operation = match code {
        0..=7 => word.choose(16, COMMON),
        8 => FloatDifference,
        10 => FloatMultiplyExtended,
        12 | 13 => FloatDivide,
        _ => return None,
    };
    destructive(word, operation, matches!(code, 3 | 12))
}

fn with_immediate(word: Word) -> Option<Instruction> {
    let (code, size) = (word.field(18, 16), word.size());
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
    constructive(word, operation, word.size())
}

/// FMLA and its kin overwrite the addend, and FMAD and its kin the first factor.
fn multiply_add(word: Word) -> Option<Instruction> {
    let (n, m) = (Vector(word.zn()), Vector(word.zm()));
    let sources = word.choose(15, [[Tied, n, m], [m, Tied, n]]);
    merge(word, lanewise(Operation::fused(word.field(14, 13)), word.size(), sources))
}

fn round(word: Word) -> Option<Instruction> {
    merging_unary(word, Operation::rounding(word.field(18, 16))?)
}

fn conversion(word: Word, operation: Operation, [from, to]: [u64; 2]) -> Option<Instruction> {
    merge(word, lanewise(operation, word.size(), [Vector(word.zn()), Constant(from), Constant(to)]))
}

fn change_precision(word: Word) -> Option<Instruction> {
    conversion(word, ChangePrecision, word.choose(16, [[64, 32], [32, 64]]))
}

fn convert(word: Word) -> Option<Instruction> {
    let (integer, floating) = match word.gather([22, 18, 17]) {
        0b010 => (32, 32),
        0b100 => (32, 64),
        0b110 => (64, 32),
        0b111 => (64, 64),
        _ => return None,
    };
    if word.bit(19) {
        conversion(word, word.choose(16, [FloatToSigned, FloatToUnsigned]), [floating, integer])
    } else {
        conversion(word, word.choose(16, [SignedToFloat, UnsignedToFloat]), [integer, floating])
    }
}
