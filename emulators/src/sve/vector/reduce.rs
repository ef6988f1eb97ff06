//! Reductions of a vector's active lanes to a scalar.

use super::floating::combining;
use crate::sve::cpu::{Cpu, Register};
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::float;
use crate::sve::lanes::{self, GRANULE, MOST_BYTES, Vector, extend, mask, specialise};
use crate::sve::operation::Operation::*;
use crate::sve::shape::reduce_in_pairs;

pub const FORMS: &[Form] = &[
    form("00000100 ss 00000 o 001 ggg nnnnn ddddd", sum),
    form("00000100 ss 0 o10oo 001 ggg nnnnn ddddd", integer),
    form("01100101 ss 000 ooo 001 ggg nnnnn ddddd", floating),
    form("01100101 ss 011000 001 ggg mmmmm ddddd", ordered_sum),
];

/// The source, with `identity` in each inactive lane and in all those beyond the vector length.
fn active_lanes(cpu: &mut Cpu, word: Word, identity: u64) -> Vector {
    let (size, filler) = (word.size(), Register::temporary(0));
    lanes::fill(&mut cpu.vectors[filler], size, identity);
    let mut chosen = cpu.vectors[filler];
    let sources = [word.zn(), filler, word.governing()].map(|register| &cpu.vectors[register]);
    Select.kernel()(&mut chosen[..cpu.length], size, sources);
    chosen
}

/// SADDV and UADDV, whose result has 64 bits.
fn sum(word: Word) -> Option<Instruction> {
    let (size, is_signed) = (word.size(), !word.bit(16));
    require(size < 3 || !is_signed)?;
    Some(Instruction::new(move |cpu| {
        let chosen = &active_lanes(cpu, word, 0)[..cpu.length];
        let sum = specialise!(size, {
            let lane = |lane| extend(lanes::get(chosen, size, lane), 8 << size, is_signed);
            (0..chosen.len() >> size).map(lane).fold(0, u64::wrapping_add)
        });
        cpu.write_scalar(word.zd(), 3, sum);
    }))
}

fn integer(word: Word) -> Option<Instruction> {
    let (size, width) = (word.size(), 8 << word.size());
    let (operation, identity) = match word.gather([20, 17, 16]) {
        0 => (SignedMaximum, 1 << (width - 1)),
        1 => (UnsignedMaximum, 0),
        2 => (SignedMinimum, mask(width - 1)),
        3 => (UnsignedMinimum, u64::MAX),
        4 => (Or, 0),
        5 => (Xor, 0),
        6 => (And, u64::MAX),
        _ => return None,
    };
    let kernel = operation.kernel();
    Some(Instruction::new(move |cpu| {
        // The order is free, so the upper half is folded onto the lower until one lane is left.
        let (mut chosen, mut upper) = (active_lanes(cpu, word, identity), [0; MOST_BYTES]);
        for half in (size..cpu.length.next_power_of_two().ilog2()).rev().map(|power| 1 << power) {
            upper[..half].copy_from_slice(&chosen[half..2 * half]);
            let lower = chosen;
            kernel(&mut chosen[..half.max(GRANULE)], size, [&lower, &upper, &upper]);
        }
        cpu.write_scalar(word.zd(), size, lanes::get(&chosen, size, 0));
    }))
}

fn floating(word: Word) -> Option<Instruction> {
    let (size, width, operation) = (word.size(), 8 << word.size(), combining(word)?);
    let identity = match operation {
        FloatAdd => 0,
        FloatMaximum => float::round(f64::NEG_INFINITY, width),
        FloatMinimum => float::round(f64::INFINITY, width),
        _ => float::default_nan(width),
    };
    Some(Instruction::new(move |cpu| {
        let (chosen, count) = (active_lanes(cpu, word, identity), cpu.length >> size);
        let result = reduce_in_pairs(operation, size, chosen, count.next_power_of_two());
        cpu.write_scalar(word.zd(), size, result);
    }))
}

/// FADDA.
fn ordered_sum(word: Word) -> Option<Instruction> {
    let (size, add) = (word.float_size()?, FloatAdd.scalar());
    Some(Instruction::new(move |cpu| {
        let active =
            (0..cpu.length >> size).filter(|&lane| cpu.is_active(word.governing(), size, lane));
        let sum = active.fold(cpu.lane(word.zd(), size, 0), |sum, lane| {
            add([sum, cpu.lane(word.zn(), size, lane), 0], 8 << size)
        });
        cpu.write_scalar(word.zd(), size, sum);
    }))
}
