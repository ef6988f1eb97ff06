//! Branches, and the system instructions that compiled functions hold.

use crate::sve::cpu::{Cpu, General};
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::lanes::mask;

pub const FORMS: &[Form] = &[
    form("o 00101 iiiiiiiiiiiiiiiiiiiiiiiiii", direct),
    form("01010100 iiiiiiiiiiiiiiiiiii 0 oooo", on_flags),
    form("s 011010 o iiiiiiiiiiiiiiiiiii ttttt", on_zero),
    form("s 011011 o bbbbb iiiiiiiiiiiiii ttttt", on_bit),
    form("1101011 00 oo 11111 000000 nnnnn 00000", indirect),
    form("11010101 00000011 0010 0000 000 11111", nothing),
    form("11010101 00000011 0010 0100 oo0 11111", nothing),
    form("11010101 00o11011 0100 0010 000 ttttt", move_flags),
];

/// A branch by a number of instructions.
fn branch_if(distance: u64, is_taken: impl Fn(&mut Cpu) -> bool + 'static) -> Option<Instruction> {
    let from_next = (distance << 2).wrapping_sub(4);
    Some(Instruction::new(move |cpu| {
        if is_taken(cpu) {
            cpu.next = cpu.next.wrapping_add(from_next);
        }
    }))
}

fn direct(word: Word) -> Option<Instruction> {
    let link = word.choose(31, [General::ZERO, General::LINK]);
    branch_if(word.signed_field(25, 0), move |cpu| {
        cpu.write(link, cpu.next);
        true
    })
}

fn on_flags(word: Word) -> Option<Instruction> {
    branch_if(word.signed_field(23, 5), move |cpu| cpu.holds(word.field(3, 0)))
}

fn on_bits(word: Word, distance: u64, tested: u64) -> Option<Instruction> {
    branch_if(distance, move |cpu| (cpu.read(word.xd()) & tested != 0) == word.bit(24))
}

fn on_zero(word: Word) -> Option<Instruction> {
    on_bits(word, word.signed_field(23, 5), mask(word.width()))
}

fn on_bit(word: Word) -> Option<Instruction> {
    on_bits(word, word.signed_field(18, 5), 1 << (word.field(31, 31) << 5 | word.field(23, 19)))
}

/// BR, BLR and RET.
fn indirect(word: Word) -> Option<Instruction> {
    require(word.field(22, 21) != 3)?;
    let link = word.choose(21, [General::ZERO, General::LINK]);
    Some(Instruction::new(move |cpu| {
        let target = cpu.read(word.xn());
        cpu.write(link, cpu.next);
        cpu.next = target;
    }))
}

/// NOP and BTI.
fn nothing(_: Word) -> Option<Instruction> {
    Some(Instruction::new(|_| {}))
}

/// MRS and MSR, of NZCV alone.
fn move_flags(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| match word.bit(21) {
        true => cpu.write(word.xd(), u64::from(cpu.flags) << 28),
        false => cpu.flags = cpu.read(word.xd()) as u32 >> 28,
    }))
}
