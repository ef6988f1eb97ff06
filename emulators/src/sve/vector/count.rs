//! Arithmetic with the vector length, and with numbers of lanes.

use crate::sve::cpu::{Cpu, General, Lanes, Register};
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::lanes::{self, count_active};
use crate::sve::operation::Operation;
use crate::sve::prefix::Pairing;

pub const FORMS: &[Form] = &[
    form("00000100 0 o 1 nnnnn 01010 iiiiii ddddd", add_length),
    form("00000100 1 0 1 11111 01010 iiiiii ddddd", read_length),
    form("00000100 ss 10 iiii 11100 0 ooooo ddddd", |word| add(word, General::ZERO, lanes_step)),
    form("00000100 ss 11 iiii 11100 o ppppp ddddd", |word| add(word, word.xd(), lanes_step)),
    form("00000100 ss 11 iiii 11000 o ppppp ddddd", |word| add_to_lanes(word, lanes_step)),
    form("00100101 ss 100000 10 gggg 0 nnnn ddddd", |word| add(word, General::ZERO, both_active)),
    form("00100101 ss 10110 o 1000100 mmmm ddddd", |word| add(word, word.xd(), active_step)),
    form("00100101 ss 10110 o 1000000 mmmm ddddd", |word| add_to_lanes(word, active_step)),
];

/// The number of lanes that the pattern in bits 9 to 5 allows.
pub fn constrained_count(cpu: &Cpu, word: Word) -> usize {
    let all = cpu.length >> word.size();
    let exactly = |count| if count <= all { count } else { 0 };
    match word.field(9, 5) as usize {
        0 => 1 << all.ilog2(),
        count @ 1..=8 => exactly(count),
        code @ 9..=13 => exactly(16 << (code - 9)),
        29 => all - all % 4,
        30 => all - all % 3,
        31 => all,
        _ => 0,
    }
}

/// ADDVL and ADDPL.
fn add_length(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        let unit = cpu.length as u64 >> word.choose(22, [0, 3]);
        let base = cpu.read(word.xm().or_stack());
        let sum = base.wrapping_add(word.signed_field(10, 5).wrapping_mul(unit));
        cpu.write(word.xd().or_stack(), sum);
    }))
}

fn read_length(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        cpu.write(word.xd(), word.signed_field(10, 5).wrapping_mul(cpu.length as u64));
    }))
}

/// What an instruction adds, which is negative for a decrement.
type Step = fn(&Cpu, Word) -> u64;

fn lanes_step(cpu: &Cpu, word: Word) -> u64 {
    let count = constrained_count(cpu, word) as u64 * u64::from(word.field(19, 16) + 1);
    word.choose(10, [count, count.wrapping_neg()])
}

fn both_active(cpu: &Cpu, word: Word) -> u64 {
    count_active(cpu.bytes(word.p(10)), cpu.bytes(word.p(5)), word.size())
}

fn active_step(cpu: &Cpu, word: Word) -> u64 {
    let count = count_active(cpu.bytes(word.p(5)), cpu.bytes(word.p(5)), word.size());
    word.choose(16, [count, count.wrapping_neg()])
}

fn add(word: Word, base: General, step: Step) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        cpu.write(word.xd(), cpu.read(base).wrapping_add(step(cpu, word)));
    }))
}

fn add_to_lanes(word: Word, step: Step) -> Option<Instruction> {
    let (size, destination, steps) = (word.size(), word.zd(), Register::temporary(0));
    require(size > 0)?;
    let instruction = Instruction::new(move |cpu| {
        let step = step(cpu, word);
        lanes::fill(&mut cpu.vectors[steps], size, step);
        let sources = [destination, steps, steps].map(|register| &cpu.vectors[register]);
        Operation::Add.kernel()(&mut cpu.result[..cpu.length], size, sources);
        cpu.commit(destination, size, Lanes::All);
    });
    Some(instruction.paired(Pairing::Prefixable { destination, others: 0, governing: None }))
}
