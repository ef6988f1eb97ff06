//! Comparisons, and the other instructions that make or test predicates.

use super::count::constrained_count;
use crate::sve::cpu::{Cpu, Lanes, Register};
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::lanes::{self, extend, mask};
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{self, Constant, Vector};
use crate::sve::shape::lanewise;

pub const FORMS: &[Form] = &[
    form("00100100 ss 0 mmmmm o0o ggg nnnnn o dddd", compare_vectors),
    form("00100100 ss 1 iiiiiii o ggg nnnnn o dddd", compare_unsigned_immediate),
    form("00100101 ss 0 iiiii o0o ggg nnnnn o dddd", compare_signed_immediate),
    form("01100101 ss 0 mmmmm o1o ggg nnnnn o dddd", compare_floats),
    form("01100101 ss 0100 oo 001 ggg nnnnn o dddd", compare_float_with_zero),
    form("00100101 oo 00 mmmm 01 gggg o nnnn o dddd", logic),
    form("00100101 oo 010000 01 gggg 0 nnnn o dddd", break_at_first),
    form("00100101 01 010000 11 gggg 0 nnnn 0 0000", test),
    form("00100101 ss 01100 o 111000 ooooo 0 dddd", all_true),
    form("00100101 00 011000 111001 00000 0 dddd", all_false),
    form("00100101 ss 1 mmmmm 000 ooo nnnnn o dddd", while_in_order),
];

/// Less-than is greater-than with the operands exchanged, and likewise at-most.
fn compare(word: Word, operation: Operation, right: Source, is_less: bool) -> Option<Instruction> {
    let is_integer = !word.bit(30);
    require(is_integer || word.size() > 0)?;
    lanewise(operation, word.size(), [Vector(word.zn()), right]).reversed_if(is_less).decide(
        word.p(0),
        word.governing(),
        is_integer,
    )
}

/// The comparison with an immediate that bits 13 and 4 choose among `[at_least, greater]`.
fn compare_in_order(
    word: Word,
    operations: [Operation; 2],
    is_less: bool,
    right: u64,
) -> Option<Instruction> {
    compare(word, operations[usize::from(word.bit(4) != is_less)], Constant(right), is_less)
}

fn compare_vectors(word: Word) -> Option<Instruction> {
    let operations = match word.field(15, 13) {
        0 => [UnsignedAtLeast, UnsignedGreater],
        4 => [SignedAtLeast, SignedGreater],
        5 => [Equal, NotEqual],
        _ => return None,
    };
    compare(word, word.choose(4, operations), Vector(word.zm()), false)
}

fn compare_unsigned_immediate(word: Word) -> Option<Instruction> {
    compare_in_order(
        word,
        [UnsignedAtLeast, UnsignedGreater],
        word.bit(13),
        word.field(20, 14).into(),
    )
}

fn compare_signed_immediate(word: Word) -> Option<Instruction> {
    require(word.field(15, 13) != 5)?;
    let operations = word.choose(15, [[SignedAtLeast, SignedGreater], [Equal, NotEqual]]);
    compare_in_order(word, operations, word.bit(13), word.signed_field(20, 16))
}

fn compare_floats(word: Word) -> Option<Instruction> {
    let operation = match word.gather([15, 13, 4]) {
        code @ 0..=3 => [FloatAtLeast, FloatGreater, FloatEqual, FloatNotEqual][code as usize],
        4 => FloatUnordered,
        5 => MagnitudeAtLeast,
        7 => MagnitudeGreater,
        _ => return None,
    };
    compare(word, operation, Vector(word.zm()), false)
}

fn compare_float_with_zero(word: Word) -> Option<Instruction> {
    if !word.bit(17) {
        return compare_in_order(word, [FloatAtLeast, FloatGreater], word.bit(16), 0);
    }
    require(!word.bit(4))?;
    compare(word, word.choose(16, [FloatEqual, FloatNotEqual]), Constant(0), false)
}

fn logic(word: Word) -> Option<Instruction> {
    let (sources, sets_flags) = ([word.p(5), word.p(16), word.p(10)].map(Vector), word.bit(22));
    let operations = [And, AndNot, Xor, Blend, Or, OrNot, Nor, Nand];
    match operations[word.gather([23, 9, 4]) as usize] {
        Blend if sets_flags => None,
        Blend => lanewise(Blend, 0, sources).write(word.p(0), Lanes::All),
        operation => lanewise(operation, 0, sources).decide(word.p(0), word.p(10), sets_flags),
    }
}

/// BRKA and BRKB: true up to the first true active lane, with or without that lane.
fn break_at_first(word: Word) -> Option<Instruction> {
    let (governing, sets_flags, is_merging) = (word.p(10), word.bit(22), word.bit(4));
    require(!(sets_flags && is_merging))?;
    let lanes = if is_merging { Lanes::Merging(governing) } else { Lanes::Predicate(governing) };
    Some(Instruction::new(move |cpu| {
        let mut bits = cpu.bytes(governing).iter().zip(cpu.bytes(word.p(5)));
        let first = bits.position(|(active, bit)| active & bit == 1);
        let end = first.map_or(cpu.length, |first| first + usize::from(!word.bit(23)));
        cpu.result.fill(0);
        cpu.result[..end].fill(1);
        if sets_flags {
            cpu.test_result(governing, 0);
        }
        cpu.commit(word.p(0), 0, lanes);
    }))
}

fn test(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        cpu.result = cpu.vectors[word.p(5)];
        cpu.test_result(word.p(10), 0);
    }))
}

/// Makes a range of lanes true, and all others false.
fn set_range(cpu: &mut Cpu, destination: Register, size: u32, range: std::ops::Range<usize>) {
    let predicate = &mut cpu.vectors[destination];
    lanes::fill(predicate, size, 1);
    predicate[..range.start << size].fill(0);
    predicate[range.end << size..cpu.length].fill(0);
}

fn all_true(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        let count = constrained_count(cpu, word);
        set_range(cpu, word.p(0), word.size(), 0..count);
        if word.bit(16) {
            cpu.set_flags([count > 0, count == 0, count == 0, false]);
        }
    }))
}

fn all_false(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| cpu.vectors[word.p(0)].fill(0)))
}

/// WHILELO and its kin count up from the first lane, and WHILEHI and its kin down from the last.
fn while_in_order(word: Word) -> Option<Instruction> {
    let (size, width, counts_up) = (word.size(), word.choose(12, [32, 64]), word.bit(10));
    let allows_equal = word.bit(4) == counts_up;
    // Flipping these bits makes the comparison an unsigned one that counts up.
    let flip = word.choose(11, [1 << (width - 1), 0]) ^ word.choose(10, [u64::MAX, 0]);
    Some(Instruction::new(move |cpu| {
        let operand = |register| extend(cpu.read(register) ^ flip, width, false);
        let (start, limit, all) = (operand(word.xn()), operand(word.xm()), cpu.length >> size);
        let count = match allows_equal {
            // The counter wraps, and so never passes this limit.
            true if limit == mask(width) => all,
            _ => (limit + u64::from(allows_equal)).saturating_sub(start).min(all as u64) as usize,
        };
        let range = if counts_up { 0..count } else { all - count..all };
        cpu.set_flags([range.contains(&0), count == 0, !range.contains(&(all - 1)), false]);
        set_range(cpu, word.p(0), size, range);
    }))
}
