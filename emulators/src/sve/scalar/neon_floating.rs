//! NEON floating point. Halves have encodings of their own, with the same operations.

use super::neon::{NO_SCALAR, lanes, narrowing, pairs, span};
use crate::sve::cpu::Lanes;
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::float;
use crate::sve::lanes::GRANULE;
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{Constant, Element, Vector};
use crate::sve::shape::{lanewise, rearrange, reduce_in_pairs};

pub const FORMS: &[Form] = &[
    form("0 s o o 1110 o s1 mmmmm 11ooo 1 nnnnn ddddd", |word| binary(word, size(word))),
    form("0 s o o 1110 o 10 mmmmm 00ooo 1 nnnnn ddddd", |word| binary(word, HALF)),
    form("0 s o o 1111 ss l mmmmm oo01 h 0 nnnnn ddddd", by_element),
    form("0 s o o 1110 o s10000 o1ooo 10 nnnnn ddddd", |word| unary(word, size(word))),
    form("0 s o o 1110 o 111100 o1ooo 10 nnnnn ddddd", |word| unary(word, HALF)),
    form("0 s 0 0 1110 0 s10000 1011o 10 nnnnn ddddd", change_precision),
    form("0 s 1 o 1110 0 110000 10110 10 nnnnn ddddd", narrow_to_odd),
    form("0 s s o 1110 o s11000 011oo 10 nnnnn ddddd", across),
];

const HALF: u32 = 1;

fn size(word: Word) -> u32 {
    word.choose(22, [2, 3])
}

fn binary(word: Word, size: u32) -> Option<Instruction> {
    let [d, n, m] = [word.zd(), word.zn(), word.zm()].map(Vector);
    let vector = lanes(word, size, NO_SCALAR);
    let or_scalar = lanes(word, size, HALF);
    let (operation, lanes) = match (word.gather([29, 23]), word.field(13, 11)) {
        (0 | 1, 0) => (word.choose(23, [FloatMaximumNumber, FloatMinimumNumber]), vector),
        (0 | 1, 1) => {
            let operation = Operation::fused(word.bit(23).into());
            return lanewise(operation, size, [d, n, m]).write(word.zd(), vector?);
        }
        (0 | 1, 2) => (word.choose(23, [FloatAdd, FloatSubtract]), vector),
        (0 | 1, 6) => (word.choose(23, [FloatMaximum, FloatMinimum]), vector),
        (2 | 3, 0) => {
            return pairs(word, word.choose(23, [FloatMaximumNumber, FloatMinimumNumber]), size);
        }
        (2, 2) => return pairs(word, FloatAdd, size),
        (2 | 3, 6) => return pairs(word, word.choose(23, [FloatMaximum, FloatMinimum]), size),
        (3, 2) => (FloatDifference, or_scalar),
        (0, 3) => (FloatMultiplyExtended, or_scalar),
        (2, 3) => (FloatMultiply, vector),
        (0, 4) => (FloatEqual, or_scalar),
        (2 | 3, 4) => (word.choose(23, [FloatAtLeast, FloatGreater]), or_scalar),
        (2 | 3, 5) => (word.choose(23, [MagnitudeAtLeast, MagnitudeGreater]), or_scalar),
        (2, 7) => (FloatDivide, vector),
        _ => return None,
    };
    lanewise(operation, size, [n, m]).write(word.zd(), lanes?)
}

/// FMLA, FMLS, FMUL and FMULX by one lane.
fn by_element(word: Word) -> Option<Instruction> {
    let (size, register, lane) = match (word.size(), word.bit(21)) {
        (0, _) => (HALF, Word(word.0 & !(1 << 20)).zm(), word.gather([11, 21, 20])),
        (2, _) => (2, word.zm(), word.gather([11, 21])),
        (3, false) => (3, word.zm(), word.gather([11])),
        _ => return None,
    };
    let (d, n, m) = (Vector(word.zd()), Vector(word.zn()), Element(register, lane as usize));
    let shape = match (word.field(15, 14), word.bit(29)) {
        (code @ (0 | 1), false) => lanewise(Operation::fused(code), size, [d, n, m]),
        (2, _) => lanewise(word.choose(29, [FloatMultiply, FloatMultiplyExtended]), size, [n, m]),
        _ => return None,
    };
    shape.write(word.zd(), lanes(word, size, HALF)?)
}

fn unary(word: Word, size: u32) -> Option<Instruction> {
    let (vector, or_scalar) = (lanes(word, size, NO_SCALAR), lanes(word, size, HALF));
    let (source, width) = (Vector(word.zn()), 8 << size);
    let to_integer = |rounding: Operation| {
        let convert = rounding.then_to_integer(!word.bit(29));
        Some(rearrange(word.zd(), size, or_scalar?, move |cpu, at| {
            convert(cpu.lane(word.zn(), size, at.lane), width, width)
        }))
    };
    let (operation, lanes, is_less) = match (word.bit(23), word.field(16, 12), word.bit(29)) {
        (true, 12, _) => (word.choose(29, [FloatGreater, FloatAtLeast]), or_scalar, false),
        (true, 13, is_less) => (word.choose(29, [FloatEqual, FloatAtLeast]), or_scalar, is_less),
        (true, 14, false) => (FloatGreater, or_scalar, true),
        (true, 15, _) => (word.choose(29, [FloatAbsolute, FloatNegate]), vector, false),
        (true, 31, true) => (FloatRoot, vector, false),
        (_, 24 | 25, _) => (Operation::rounding(word.gather([29, 12, 23]))?, vector, false),
        (_, 26 | 27, _) => return to_integer(Operation::rounding(word.gather([12, 23]))?),
        (false, 28, _) => return to_integer(RoundAway),
        (false, 29, _) => {
            let (operation, width) =
                (word.choose(29, [SignedToFloat, UnsignedToFloat]), Constant(width.into()));
            return lanewise(operation, size, [source, width, width]).write(word.zd(), or_scalar?);
        }
        _ => return None,
    };
    lanewise(operation, size, [source, Constant(0)]).reversed_if(is_less).write(word.zd(), lanes?)
}

/// FCVTN and FCVTL.
fn change_precision(word: Word) -> Option<Instruction> {
    let (narrow, wide) = (4 << size(word), 8 << size(word));
    if !word.bit(12) {
        return narrowing(word, size(word) - 1, move |lane| float::convert(lane, wide, narrow));
    }
    Some(rearrange(word.zd(), size(word), Lanes::Low(GRANULE), move |cpu, at| {
        let lane = at.lane + word.choose(30, [0, at.count]);
        float::convert(cpu.lane(word.zn(), size(word) - 1, lane), narrow, wide)
    }))
}

/// FCVTXN.
fn narrow_to_odd(word: Word) -> Option<Instruction> {
    if !word.bit(28) {
        return narrowing(word, 2, float::narrow_to_odd);
    }
    lanewise(NarrowToOdd, 3, [Vector(word.zn())]).write(word.zd(), lanes(word, 2, 2)?)
}

/// The reductions of a whole vector, and the scalar forms, which reduce its first two lanes.
fn across(word: Word) -> Option<Instruction> {
    let size = word.choose(29, [(!word.bit(22)).then_some(HALF), Some(size(word))])?;
    let is_pair = word.bit(28);
    let count = if is_pair { 2 } else { span(word) >> size };
    require(if is_pair { word.bit(30) } else { count >= 4 })?;
    let operation = match word.field(13, 12) {
        0 => word.choose(23, [FloatMaximumNumber, FloatMinimumNumber]),
        1 if is_pair && !word.bit(23) => FloatAdd,
        3 => word.choose(23, [FloatMaximum, FloatMinimum]),
        _ => return None,
    };
    Some(Instruction::new(move |cpu| {
        let result = reduce_in_pairs(operation, size, cpu.vectors[word.zn()], count);
        cpu.write_scalar(word.zd(), size, result);
    }))
}
