//! Integer arithmetic and logic on lanes.

use super::moves::shifted_immediate;
use super::{constructive, destructive, merge, merging_unary, pairwise};
use crate::sve::cpu::Lanes;
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::lanes::mask;
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{Constant, Tied, Vector};
use crate::sve::shape::lanewise;

pub const FORMS: &[Form] = &[
    form("00000100 ss 0 ooooo 000 ggg mmmmm ddddd", binary),
    form("01000100 ss 01 oooo 100 ggg mmmmm ddddd", halving_or_saturating),
    form("01000100 ss 010 ooo 101 ggg mmmmm ddddd", pairs),
    form("00000100 ss 010 ooo 101 ggg nnnnn ddddd", extend_or_negate),
    form("00000100 ss 011 ooo 101 ggg nnnnn ddddd", unary_on_bits),
    form("00000101 ss 1001 oo 100 ggg nnnnn ddddd", reverse_within_lanes),
    form("01000100 ss 00100 o 101 ggg nnnnn ddddd", saturating_unary),
    form("00000100 ss 0 mmmmm o1o ggg nnnnn ddddd", multiply_add),
    form("00000100 ss 1 mmmmm 000 ooo nnnnn ddddd", add_unpredicated),
    form("00000100 ss 1 mmmmm 0110 oo nnnnn ddddd", multiply_unpredicated),
    form("00000100 ss 1 mmmmm 01110 o nnnnn ddddd", |word| {
        constructive(word, word.choose(10, [DoubledHigh, RoundingDoubledHigh]), word.size())
    }),
    form("00000100 oo 1 mmmmm 001100 nnnnn ddddd", logic_unpredicated),
    form("00000100 oo 1 mmmmm 00111 o kkkkk ddddd", logic_of_three),
    form("00000100 oo 1 mmmmm 1010 oo nnnnn ddddd", address),
    form("01000101 ss 0 mmmmm 11111 o nnnnn ddddd", accumulate_difference),
    form("00100101 ss 100 ooo 11 o iiiiiiii ddddd", add_immediate),
    form("00100101 ss 101 0oo 110 iiiiiiii ddddd", extreme_immediate),
    form("00100101 ss 110 000 110 iiiiiiii ddddd", multiply_immediate),
    form("00000101 oo 0000 s rrrrrr iiiiii ddddd", logic_immediate),
];

const EXTREMES: [Operation; 4] = [SignedMaximum, UnsignedMaximum, SignedMinimum, UnsignedMinimum];
const SATURATING: [Operation; 4] = [
    SignedSaturatingAdd,
    UnsignedSaturatingAdd,
    SignedSaturatingSubtract,
    UnsignedSaturatingSubtract,
];

fn binary(word: Word) -> Option<Instruction> {
    let code = word.field(20, 16);
    let operation = match code {
        0 => Add,
        1 | 3 => Subtract,
        8..=11 => word.choose(16, EXTREMES),
        12 | 13 => word.choose(16, [SignedDifference, UnsignedDifference]),
        16 => Multiply,
        18 | 19 => word.choose(16, [SignedHigh, UnsignedHigh]),
        20..=23 if word.size() >= 2 => word.choose(16, [SignedDivide, UnsignedDivide]),
        24..=27 => word.choose(16, [Or, Xor, And, AndNot]),
        _ => return None,
    };
    destructive(word, operation, matches!(code, 3 | 22 | 23))
}

fn halving_or_saturating(word: Word) -> Option<Instruction> {
    let operation = match word.field(19, 16) {
        0 | 1 => word.choose(16, [SignedHalvingAdd, UnsignedHalvingAdd]),
        2 | 3 | 6 | 7 => word.choose(16, [SignedHalvingSubtract, UnsignedHalvingSubtract]),
        4 | 5 => word.choose(16, [SignedRoundingAdd, UnsignedRoundingAdd]),
        8..=11 | 14 | 15 => word.choose(16, SATURATING),
        12 => MixedSaturatingAdd,
        _ => return None,
    };
    destructive(word, operation, word.field(18, 17) == 3)
}

fn pairs(word: Word) -> Option<Instruction> {
    match word.field(18, 16) {
        1 => pairwise(word, Add),
        4..=7 => pairwise(word, word.choose(16, EXTREMES)),
        _ => None,
    }
}

fn extend_or_negate(word: Word) -> Option<Instruction> {
    let from = word.field(18, 17);
    if from == 3 {
        return merging_unary(word, word.choose(16, [Absolute, Negate]));
    }
    require(from < word.size())?;
    let (operation, constant) = word.choose(16, [(SignExtend, 8 << from), (And, mask(8 << from))]);
    merge(word, lanewise(operation, word.size(), [Vector(word.zn()), Constant(constant)]))
}

fn unary_on_bits(word: Word) -> Option<Instruction> {
    let operation = match word.field(18, 16) {
        0..=3 => word.choose(16, [LeadingSigns, LeadingZeros, CountOnes, IsZero]),
        4 | 5 if word.size() > 0 => word.choose(16, [FloatAbsolute, FloatNegate]),
        6 => Not,
        _ => return None,
    };
    merging_unary(word, operation)
}

fn reverse_within_lanes(word: Word) -> Option<Instruction> {
    require(word.field(17, 16) == 3 || word.field(17, 16) < word.size())?;
    merging_unary(word, word.choose(16, [ReverseBytes, ReverseHalves, ReverseWords, ReverseBits]))
}

fn saturating_unary(word: Word) -> Option<Instruction> {
    merging_unary(word, word.choose(16, [SaturatingAbsolute, SaturatingNegate]))
}

/// MLA and MLS overwrite the addend, and MAD and MSB a factor.
fn multiply_add(word: Word) -> Option<Instruction> {
    let (n, m) = (Vector(word.zn()), Vector(word.zm()));
    let sources = word.choose(15, [[Tied, n, m], [n, Tied, m]]);
    merge(word, lanewise(word.choose(13, [MultiplyAdd, MultiplySubtract]), word.size(), sources))
}

fn add_unpredicated(word: Word) -> Option<Instruction> {
    let operation = match word.field(12, 10) {
        0 | 1 => word.choose(10, [Add, Subtract]),
        4..=7 => word.choose(10, SATURATING),
        _ => return None,
    };
    constructive(word, operation, word.size())
}

fn multiply_unpredicated(word: Word) -> Option<Instruction> {
    let operation =
        word.choose(10, [Some(Multiply), None, Some(SignedHigh), Some(UnsignedHigh)])?;
    constructive(word, operation, word.size())
}

fn logic_unpredicated(word: Word) -> Option<Instruction> {
    constructive(word, word.choose(22, [And, Or, Xor, AndNot]), 3)
}

fn logic_of_three(word: Word) -> Option<Instruction> {
    let operation = match word.bit(10) {
        true => word.choose(22, [Blend, BlendNotFirst, BlendNotSecond, NotBlend]),
        false => word.choose(22, [Some(XorThree), Some(XorAndNot), None, None])?,
    };
    lanewise(operation, 3, [Tied, Vector(word.zm()), Vector(word.zn())])
        .write(word.zd(), Lanes::All)
}

/// ADR.
fn address(word: Word) -> Option<Instruction> {
    let kinds = [(AddSignedWord, 3), (AddUnsignedWord, 3), (AddShiftLeft, 2), (AddShiftLeft, 3)];
    let (operation, size) = word.choose(22, kinds);
    let sources = [Vector(word.zn()), Vector(word.zm()), Constant(word.field(11, 10).into())];
    lanewise(operation, size, sources).write(word.zd(), Lanes::All)
}

fn accumulate_difference(word: Word) -> Option<Instruction> {
    let operation = word.choose(10, [AddSignedDifference, AddUnsignedDifference]);
    lanewise(operation, word.size(), [Tied, Vector(word.zn()), Vector(word.zm())])
        .write(word.zd(), Lanes::All)
}

fn with_constant(word: Word, operation: Operation, constant: u64) -> Option<Instruction> {
    lanewise(operation, word.size(), [Tied, Constant(constant)]).write(word.zd(), Lanes::All)
}

fn add_immediate(word: Word) -> Option<Instruction> {
    let code = word.field(18, 16);
    let operation = match code {
        0 => Add,
        1 | 3 => Subtract,
        4 | 6 => word.choose(17, [MixedSaturatingAdd, MixedSaturatingSubtract]),
        5 | 7 => word.choose(16, SATURATING),
        _ => return None,
    };
    let constant = shifted_immediate(word, word.field(12, 5).into())?;
    lanewise(operation, word.size(), [Tied, constant])
        .reversed_if(code == 3)
        .write(word.zd(), Lanes::All)
}

fn extreme_immediate(word: Word) -> Option<Instruction> {
    let constant = word.choose(16, [word.signed_field(12, 5), word.field(12, 5).into()]);
    with_constant(word, word.choose(16, EXTREMES), constant)
}

fn multiply_immediate(word: Word) -> Option<Instruction> {
    with_constant(word, Multiply, word.signed_field(12, 5))
}

/// ORR, EOR, AND and DUPM.
fn logic_immediate(word: Word) -> Option<Instruction> {
    let constant = Constant(word.bit_pattern(5)?);
    let shape = match word.choose(22, [Or, Xor, And, Move]) {
        Move => lanewise(Move, 3, [constant]),
        operation => lanewise(operation, 3, [Tied, constant]),
    };
    shape.write(word.zd(), Lanes::All)
}
