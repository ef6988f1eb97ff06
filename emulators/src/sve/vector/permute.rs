//! Instructions that move lanes of vectors and predicates to other places.

use crate::sve::cpu::{Cpu, Lanes, Register};
use crate::sve::decode::{Form, Instruction, Word, form};
use crate::sve::lanes::{self, extend, first_active, last_active};
use crate::sve::prefix::Pairing;
use crate::sve::shape::{Interleaving, Place, extract, joined_lane, rearrange, splice};

pub const FORMS: &[Form] = &[
    form("00000101 ss 1 mmmmm 011 ooo nnnnn ddddd", |word| interleave(word, Word::z)),
    form("00000101 ss 10 mmmm 010 ooo 0 nnnn 0 dddd", |word| interleave(word, Word::p)),
    form("00000101 ss 111000 001110 nnnnn ddddd", |word| reverse(word, Word::z)),
    form("00000101 ss 110100 0100000 nnnn 0 dddd", |word| reverse(word, Word::p)),
    form("00000101 ss 1100 oo 001110 nnnnn ddddd", unpack_vector),
    form("00000101 00 11000 o 0100000 nnnn 0 dddd", |word| unpack(word, Word::p, 0, false)),
    form("00000101 ss 1 mmmmm 001100 nnnnn ddddd", look_up),
    form("00000101 ss 1 mmmmm 00101o nnnnn ddddd", look_up),
    form("00000101 ss 1o0100 001110 mmmmm ddddd", insert),
    form("00000101 0 o 1 iiiii 000 iii mmmmm ddddd", extract_bytes),
    form("00000101 ss 10110 o 100 ggg mmmmm ddddd", splice_active),
    form("00000101 1s 100001 100 ggg nnnnn ddddd", compact),
    form("00000101 ss 10000 o 101 ggg nnnnn ddddd", |word| last_to_general(word, false)),
    form("00000101 ss 11000 o 101 ggg nnnnn ddddd", |word| last_to_general(word, true)),
    form("00000101 ss 10 o 01 o 100 ggg nnnnn ddddd", last_to_scalar),
    form("00000101 ss 10100 o 100 ggg mmmmm ddddd", last_to_vector),
];

/// Reads a Z or a P register's number from a place in a word.
type Bank = fn(Word, u32) -> Register;

fn interleave(word: Word, bank: Bank) -> Option<Instruction> {
    use Interleaving::*;
    let kind = word.choose(11, [Some(Zip), Some(Unzip), Some(Transpose), None])?;
    let registers = [0, 5, 16].map(|low| bank(word, low));
    Some(kind.write(word.bit(10).into(), word.size(), registers, Lanes::All))
}

fn reverse(word: Word, bank: Bank) -> Option<Instruction> {
    let source = bank(word, 5);
    Some(rearrange(bank(word, 0), word.size(), Lanes::All, move |cpu, at| {
        cpu.lane(source, at.size, at.count - 1 - at.lane)
    }))
}

fn unpack_vector(word: Word) -> Option<Instruction> {
    unpack(word, Word::z, word.size().checked_sub(1)?, !word.bit(17))
}

/// Widens the lower or the upper half of the lanes, which have the size `from`.
fn unpack(word: Word, bank: Bank, from: u32, is_signed: bool) -> Option<Instruction> {
    let source = bank(word, 5);
    Some(rearrange(bank(word, 0), from + 1, Lanes::All, move |cpu, at| {
        let from = at.size.saturating_sub(1);
        let lane = at.lane + usize::from(word.bit(16)) * at.count;
        extend(cpu.lane(source, from, lane), 8 << from, is_signed)
    }))
}

/// TBL in one register or in two, and TBX, which keeps the lanes whose index is out of range.
fn look_up(word: Word) -> Option<Instruction> {
    let (is_pair, keeps) = (word.field(11, 10) == 2, word.field(11, 10) == 3);
    Some(rearrange(word.zd(), word.size(), Lanes::All, move |cpu, at| {
        match cpu.lane(word.zm(), at.size, at.lane) as usize {
            lane if lane < at.count << u32::from(is_pair) => {
                joined_lane(cpu, [word.zn(), word.zn().next()], Place { lane, ..at })
            }
            _ if keeps => cpu.lane(word.zd(), at.size, at.lane),
            _ => 0,
        }
    }))
}

/// INSR.
fn insert(word: Word) -> Option<Instruction> {
    let (size, destination, is_from_vector) = (word.size(), word.zd(), word.bit(20));
    let instruction = Instruction::new(move |cpu| {
        let value = if is_from_vector { cpu.lane(word.zn(), size, 0) } else { cpu.read(word.xn()) };
        cpu.vectors[destination].copy_within(..cpu.length - (1 << size), 1 << size);
        lanes::set(&mut cpu.vectors[destination], size, 0, value);
    });
    let others = if is_from_vector { word.zn().bit() } else { 0 };
    Some(instruction.paired(Pairing::Prefixable { destination, others, governing: None }))
}

/// The two sources of EXT or SPLICE: a consecutive pair, or the destination and another.
fn two_sources(word: Word, is_pair: bool) -> ([Register; 2], Pairing) {
    match is_pair {
        true => ([word.zn(), word.zn().next()], Pairing::Alone),
        false => ([word.zd(), word.zn()], Pairing::unpredicated(word.zd(), word.zn())),
    }
}

fn extract_bytes(word: Word) -> Option<Instruction> {
    let ([first, second], pairing) = two_sources(word, word.bit(22));
    let start = word.field(20, 16) << 3 | word.field(12, 10);
    Some(extract([word.zd(), first, second], start as usize, Lanes::All).paired(pairing))
}

fn splice_active(word: Word) -> Option<Instruction> {
    let (([first, second], pairing), size) = (two_sources(word, word.bit(16)), word.size());
    let instruction = Instruction::new(move |cpu| {
        let predicate = cpu.bytes(word.governing());
        let start = first_active(predicate, size).unwrap_or(0);
        let end = last_active(predicate, size).map_or(0, |last| last + 1);
        splice(cpu, first, start << size..end << size, second, cpu.length);
        cpu.commit(word.zd(), size, Lanes::All);
    });
    Some(instruction.paired(pairing))
}

fn compact(word: Word) -> Option<Instruction> {
    let size = word.size();
    Some(Instruction::new(move |cpu| {
        cpu.result.fill(0);
        let mut filled = 0;
        for lane in 0..cpu.length >> size {
            if cpu.is_active(word.governing(), size, lane) {
                let value = cpu.lane(word.zn(), size, lane);
                lanes::set(&mut cpu.result, size, filled, value);
                filled += 1;
            }
        }
        cpu.commit(word.zd(), size, Lanes::All);
    }))
}

/// The last active lane if bit 16 is set, and else the one after it. With no active lane, a
/// conditional instruction gets nothing, and the others take the vector's last lane as active.
fn last_value(cpu: &Cpu, word: Word, is_conditional: bool) -> Option<u64> {
    let (size, count) = (word.size(), cpu.length >> word.size());
    let last = last_active(cpu.bytes(word.governing()), size);
    let last = last.or((!is_conditional).then_some(count - 1))?;
    Some(cpu.lane(word.zn(), size, (last + usize::from(!word.bit(16))) % count))
}

fn last_to_general(word: Word, is_conditional: bool) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        let old = cpu.read(word.xd()) & lanes::mask(8 << word.size());
        cpu.write(word.xd(), last_value(cpu, word, is_conditional).unwrap_or(old));
    }))
}

fn last_to_scalar(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        let old = cpu.lane(word.zd(), word.size(), 0);
        cpu.write_scalar(
            word.zd(),
            word.size(),
            last_value(cpu, word, word.bit(19)).unwrap_or(old),
        );
    }))
}

fn last_to_vector(word: Word) -> Option<Instruction> {
    let instruction = Instruction::new(move |cpu| {
        if let Some(value) = last_value(cpu, word, true) {
            lanes::fill(&mut cpu.vectors[word.zd()], word.size(), value);
        }
    });
    Some(instruction.paired(Pairing::unpredicated(word.zd(), word.zn())))
}
