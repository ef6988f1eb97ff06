//! NEON integer arithmetic, which compilers use for bit counts and for the first lanes of a vector.
//!
//! A form with bit 28 set is the scalar version of the one without.

use crate::sve::cpu::Lanes;
use crate::sve::decode::{Form, Instruction, Shift, Word, form, require};
use crate::sve::lanes::{GRANULE, extend};
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{Constant, Vector};
use crate::sve::shape::{Place, joined_lane, lanewise, rearrange};

pub const FORMS: &[Form] = &[
    form("0 s o o 1110 ss 1 mmmmm ooooo 1 nnnnn ddddd", integer_binary),
    form("0 s o 0 1110 oo 1 mmmmm 00011 1 nnnnn ddddd", logic),
    form("0 s o 0 1110 ss 1 mmmmm 101oo 1 nnnnn ddddd", pairwise),
    form("0 s o o 1110 ss 10000 0oooo 10 nnnnn ddddd", unary),
    form("0 s o 0 1110 ss 11000 oo01o 10 nnnnn ddddd", across),
    form("0 1 0 1 1110 11 11000 11011 10 nnnnn ddddd", add_pair),
    form("0 s o o 11110 ssss iii 0ooo0 1 nnnnn ddddd", shift),
    form("0 s o 0 11110 0sss iii 10100 1 nnnnn ddddd", widen),
    form("0 s 0 0 11110 0sss iii 10000 1 nnnnn ddddd", shift_and_narrow),
    form("0 s 0 0 1110 ss 10000 10010 10 nnnnn ddddd", |word| {
        narrowing(word, word.size(), |it| it)
    }),
];

/// The bytes of a vector operand.
pub fn span(word: Word) -> usize {
    word.choose(30, [8, GRANULE])
}

/// The lanes of a vector of at least two, or of a scalar of at least `least_scalar`'s size.
pub fn lanes(word: Word, size: u32, least_scalar: u32) -> Option<Lanes> {
    match word.bit(28) {
        true => (word.bit(30) && size >= least_scalar).then_some(Lanes::Low(1 << size)),
        false => (span(word) >> size > 1).then_some(Lanes::Low(span(word))),
    }
}

/// Stands for a scalar size where the instruction has no scalar version.
pub const NO_SCALAR: u32 = 4;

fn integer_binary(word: Word) -> Option<Instruction> {
    let size = word.size();
    let [d, n, m] = [word.zd(), word.zn(), word.zm()].map(Vector);
    let (operations, least_scalar) = match word.field(15, 11) {
        1 => ([SignedSaturatingAdd, UnsignedSaturatingAdd], 0),
        5 => ([SignedSaturatingSubtract, UnsignedSaturatingSubtract], 0),
        6 => ([SignedGreater, UnsignedGreater], 3),
        7 => ([SignedAtLeast, UnsignedAtLeast], 3),
        16 => ([Add, Subtract], 3),
        17 => ([SharesBits, Equal], 3),
        _ if size == 3 => return None,
        0 => ([SignedHalvingAdd, UnsignedHalvingAdd], NO_SCALAR),
        2 => ([SignedRoundingAdd, UnsignedRoundingAdd], NO_SCALAR),
        12 => ([SignedMaximum, UnsignedMaximum], NO_SCALAR),
        13 => ([SignedMinimum, UnsignedMinimum], NO_SCALAR),
        14 => ([SignedDifference, UnsignedDifference], NO_SCALAR),
        18 => ([MultiplyAdd, MultiplySubtract], NO_SCALAR),
        19 if !word.bit(29) => ([Multiply; 2], NO_SCALAR),
        _ => return None,
    };
    let sources = if word.field(15, 11) == 18 { [d, n, m] } else { [n, m, m] };
    lanewise(word.choose(29, operations), size, sources)
        .write(word.zd(), lanes(word, size, least_scalar)?)
}

fn logic(word: Word) -> Option<Instruction> {
    let [d, n, m] = [word.zd(), word.zn(), word.zm()].map(Vector);
    let (operation, sources) = match word.gather([29, 23, 22]) {
        0..=3 => (word.choose(22, [And, AndNot, Or, OrNot]), [n, m, m]),
        4 => (Xor, [n, m, m]),
        5 => (Blend, [n, m, d]),
        6 => (Blend, [n, d, m]),
        _ => (Blend, [d, n, m]),
    };
    lanewise(operation, 3, sources).write(word.zd(), Lanes::Low(span(word)))
}

fn pairwise(word: Word) -> Option<Instruction> {
    let size = word.size();
    let operation = match word.gather([12, 11, 29]) {
        code @ 0..=3 if size < 3 => {
            [SignedMaximum, UnsignedMaximum, SignedMinimum, UnsignedMinimum][code as usize]
        }
        6 => Add,
        _ => return None,
    };
    pairs(word, operation, size)
}

/// Combines neighbouring lanes of two vectors laid end to end.
pub fn pairs(word: Word, operation: Operation, size: u32) -> Option<Instruction> {
    let operation = operation.scalar();
    Some(rearrange(word.zd(), size, lanes(word, size, NO_SCALAR)?, move |cpu, at| {
        let lane = |lane| joined_lane(cpu, [word.zn(), word.zm()], Place { lane, ..at });
        operation([lane(2 * at.lane), lane(2 * at.lane + 1), 0], 8 << size)
    }))
}

fn unary(word: Word) -> Option<Instruction> {
    let (size, is_unsigned) = (word.size(), word.bit(29));
    let whole = lanes(word, size, NO_SCALAR);
    let or_scalar = lanes(word, size, 3);
    // Some work on lanes that hold several elements.
    let (operation, lane_size, lanes) = match (word.field(15, 12), is_unsigned, size) {
        (0, false, 0..=2) => ([ReverseBytes, ReverseHalves, ReverseWords][size as usize], 3, whole),
        (0, true, 0..=1) => ([ReverseBytes, ReverseHalves][size as usize], 2, whole),
        (1, false, 0) => (ReverseBytes, 1, whole),
        (2, _, 0..=2) => (word.choose(29, [AddSignedHalves, AddUnsignedHalves]), size + 1, whole),
        (4, _, 0..=2) => (word.choose(29, [LeadingSigns, LeadingZeros]), size, whole),
        (5, _, 0) => (word.choose(29, [CountOnes, Not]), 0, whole),
        (5, true, 1) => (ReverseBits, 0, whole),
        (8, ..) => (word.choose(29, [SignedGreater, SignedAtLeast]), size, or_scalar),
        (9, ..) => (word.choose(29, [Equal, SignedAtLeast]), size, or_scalar),
        (10, false, _) => (SignedGreater, size, or_scalar),
        (11, ..) => (word.choose(29, [Absolute, Negate]), size, or_scalar),
        _ => return None,
    };
    let is_less = matches!((word.field(15, 12), is_unsigned), (9, true) | (10, _));
    lanewise(operation, lane_size, [Vector(word.zn()), Constant(0)])
        .reversed_if(is_less)
        .write(word.zd(), lanes?)
}

fn across(word: Word) -> Option<Instruction> {
    let (size, is_signed, count) = (word.size(), !word.bit(29), span(word) >> word.size());
    require(count >= 4)?;
    let (operation, result_size) = match word.field(16, 12) {
        3 => (Add, size + 1),
        10 => (word.choose(29, [SignedMaximum, UnsignedMaximum]), size),
        26 => (word.choose(29, [SignedMinimum, UnsignedMinimum]), size),
        27 if is_signed => (Add, size),
        _ => return None,
    };
    let operation = operation.scalar();
    Some(Instruction::new(move |cpu| {
        let lane = |lane| extend(cpu.lane(word.zn(), size, lane), 8 << size, is_signed);
        let result = (1..count).fold(lane(0), |sum, next| operation([sum, lane(next), 0], 64));
        cpu.write_scalar(word.zd(), result_size, result);
    }))
}

/// The scalar ADDP.
fn add_pair(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        let sum = cpu.lane(word.zn(), 3, 0).wrapping_add(cpu.lane(word.zn(), 3, 1));
        cpu.write_scalar(word.zd(), 3, sum);
    }))
}

fn shift(word: Word) -> Option<Instruction> {
    let Shift { size, left, right } = Shift::new(word.field(22, 16))?;
    let (d, n, left, right) =
        (Vector(word.zd()), Vector(word.zn()), Constant(left), Constant(right));
    let shape = match (word.field(14, 12), word.bit(29)) {
        (0, _) => lanewise(word.choose(29, [ArithmeticShift, LogicalShift]), size, [n, right]),
        (1, _) => {
            lanewise(word.choose(29, [AddArithmeticShift, AddLogicalShift]), size, [d, n, right])
        }
        (4, true) => lanewise(InsertRight, size, [d, n, right]),
        (5, false) => lanewise(ShiftLeft, size, [n, left]),
        (5, true) => lanewise(InsertLeft, size, [d, n, left]),
        _ => return None,
    };
    shape.write(word.zd(), lanes(word, size, 3)?)
}

/// SSHLL and USHLL.
fn widen(word: Word) -> Option<Instruction> {
    let Shift { size, left, .. } = Shift::new(word.field(22, 16))?;
    Some(rearrange(word.zd(), size + 1, Lanes::Low(GRANULE), move |cpu, at| {
        let lane = cpu.lane(word.zn(), size, at.lane + word.choose(30, [0, at.count]));
        extend(lane, 8 << size, !word.bit(29)) << left
    }))
}

fn shift_and_narrow(word: Word) -> Option<Instruction> {
    let Shift { size, right, .. } = Shift::new(word.field(22, 16))?;
    narrowing(word, size, move |lane| lane >> right)
}

/// Writes the lower half of the destination, or keeps that and writes the upper.
pub fn narrowing(
    word: Word,
    size: u32,
    function: impl Fn(u64) -> u64 + 'static,
) -> Option<Instruction> {
    require(size < 3)?;
    let kept = (span(word) - 8) >> size;
    Some(rearrange(word.zd(), size, Lanes::Low(span(word)), move |cpu, at| {
        match at.lane.checked_sub(kept) {
            None => cpu.lane(word.zd(), size, at.lane),
            Some(lane) => function(cpu.lane(word.zn(), size + 1, lane)),
        }
    }))
}
