//! Loads and stores of general, floating-point and NEON registers.

use super::arithmetic::extended;
use crate::Access;
use crate::sve::cpu::{Cpu, General, Lanes};
use crate::sve::decode::{Form, Instruction, Outcome, Word, form, require};
use crate::sve::lanes::{self, GRANULE, extend, mask};

pub const FORMS: &[Form] = &[
    form("ss 111 o 01 oo iiiiiiiiiiii nnnnn ttttt", scaled_offset),
    form("ss 111 o 00 oo 0 iiiiiiiii oo nnnnn ttttt", unscaled_offset),
    form("ss 111 o 00 oo 1 mmmmm o1o h 10 nnnnn ttttt", register_offset),
    form("ss 101 o 0 ooo iiiiiii uuuuu nnnnn ttttt", pair),
    form("ss 011 o 00 iiiiiiiiiiiiiiiiiii ttttt", literal),
    form("0 q 001101 oo 0 mmmmm oo0 s ss nnnnn ttttt", one_lane),
];

/// What moves between one register and memory.
#[derive(Clone, Copy)]
struct Transfer {
    kind: Kind,
    size: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Store,
    Load,
    /// Extends the sign to this width.
    LoadSigned(u32),
    StoreVector,
    LoadVector,
}

impl Transfer {
    fn single(word: Word) -> Option<Transfer> {
        let size = word.field(31, 30);
        let (kind, size) = match (word.bit(26), word.field(23, 22)) {
            (false, 0) => (Kind::Store, size),
            (false, 1) => (Kind::Load, size),
            (false, 2) if size < 3 => (Kind::LoadSigned(64), size),
            (false, 3) if size < 2 => (Kind::LoadSigned(32), size),
            (true, 0) => (Kind::StoreVector, size),
            (true, 1) => (Kind::LoadVector, size),
            (true, 2) if size == 0 => (Kind::StoreVector, 4),
            (true, 3) if size == 0 => (Kind::LoadVector, 4),
            _ => return None,
        };
        Some(Transfer { kind, size })
    }

    /// For pairs and literals, which move at least four bytes.
    fn large(word: Word, loads: bool) -> Option<Transfer> {
        let (kind, size) = match (word.bit(26), word.field(31, 30)) {
            (_, 3) => return None,
            (true, size) => (if loads { Kind::LoadVector } else { Kind::StoreVector }, size + 2),
            (false, 1) => (loads.then_some(Kind::LoadSigned(64))?, 2),
            (false, size) => (if loads { Kind::Load } else { Kind::Store }, 2 + size / 2),
        };
        Some(Transfer { kind, size })
    }

    /// Moves the register that `word` names from bit `field` up.
    #[inline]
    fn run(self, cpu: &mut Cpu, word: Word, field: u32, address: u64) -> Outcome {
        let Transfer { kind, size } = self;
        let (general, vector, length) = (word.x(field), word.z(field), 1 << size);
        let value = cpu.read(general);
        let is_store = matches!(kind, Kind::Store | Kind::StoreVector);
        let access = if is_store { Access::Write } else { Access::Read };
        let bytes = cpu.memory.bytes(address, length as u64, access)?;
        match kind {
            Kind::Store => lanes::set(bytes, size, 0, value),
            Kind::StoreVector => bytes.copy_from_slice(&cpu.vectors[vector][..length]),
            Kind::Load => {
                let value = lanes::get(bytes, size, 0);
                cpu.write(general, value);
            }
            Kind::LoadSigned(width) => {
                let value = extend(lanes::get(bytes, size, 0), 8 << size, true);
                cpu.write(general, value & mask(width));
            }
            Kind::LoadVector => {
                cpu.result[..length].copy_from_slice(bytes);
                cpu.commit(vector, 0, Lanes::Low(length));
            }
        }
        Ok(())
    }

    fn at(self, word: Word, address: impl Fn(&Cpu) -> u64 + 'static) -> Option<Instruction> {
        Some(Instruction::fallible(move |cpu| self.run(cpu, word, 0, address(cpu))))
    }
}

fn scaled_offset(word: Word) -> Option<Instruction> {
    let (transfer, base) = (Transfer::single(word)?, word.xn().or_stack());
    let offset = u64::from(word.field(21, 10)) << transfer.size;
    transfer.at(word, move |cpu| cpu.read(base).wrapping_add(offset))
}

fn register_offset(word: Word) -> Option<Instruction> {
    let (transfer, base) = (Transfer::single(word)?, word.xn().or_stack());
    let scale = word.choose(12, [0, transfer.size]);
    transfer.at(word, move |cpu| {
        cpu.read(base).wrapping_add(extended(word, cpu.read(word.xm())) << scale)
    })
}

fn literal(word: Word) -> Option<Instruction> {
    // The 64-bit and the sign-extending load have each other's codes in a pair.
    let swap = if !word.bit(26) && word.bit(31) != word.bit(30) { 3 << 30 } else { 0 };
    let offset = word.signed_field(23, 5) << 2;
    Transfer::large(Word(word.0 ^ swap), true)?
        .at(word, move |cpu| (cpu.next - 4).wrapping_add(offset))
}

/// Moves the registers at `fields`, from or to consecutive addresses. An odd `mode` adds the offset
/// to the base register: after the access if it is 1, and before if it is 3.
fn indexed<const N: usize>(
    word: Word,
    transfer: Transfer,
    fields: [u32; N],
    mode: u32,
    offset: u64,
) -> Option<Instruction> {
    let (base, writes_back) = (word.xn().or_stack(), mode & 1 == 1);
    require(!writes_back || word.bit(26) || fields.iter().all(|&field| word.x(field) != base))?;
    Some(Instruction::fallible(move |cpu| {
        let moved = cpu.read(base).wrapping_add(offset);
        let mut address = if mode == 1 { cpu.read(base) } else { moved };
        for field in fields {
            transfer.run(cpu, word, field, address)?;
            address += 1 << transfer.size;
        }
        if writes_back {
            cpu.write(base, moved);
        }
        Ok(())
    }))
}

fn unscaled_offset(word: Word) -> Option<Instruction> {
    let mode = word.field(11, 10);
    require(mode != 2)?;
    indexed(word, Transfer::single(word)?, [0], mode, word.signed_field(20, 12))
}

fn pair(word: Word) -> Option<Instruction> {
    let (loads, mode) = (word.bit(22), word.field(24, 23));
    let transfer = Transfer::large(word, loads)?;
    require(!loads || word.xd() != word.x(10))?;
    require(mode != 0 || transfer.kind != Kind::LoadSigned(64))?;
    indexed(word, transfer, [0, 10], mode, word.signed_field(21, 15) << transfer.size)
}

/// LD1 and ST1 of one lane, and LD1R.
fn one_lane(word: Word) -> Option<Instruction> {
    let (loads, writes_back, base) = (word.bit(22), word.bit(23), word.xn().or_stack());
    require(writes_back || word.field(20, 16) == 0)?;
    let place = word.gather([30, 12, 11, 10]) as usize;
    let (size, start, span) = match word.field(15, 14) {
        3 if loads && !word.bit(12) => (word.field(11, 10), 0, word.choose(30, [8, GRANULE])),
        2 if place % 8 == 1 => (3, place - 1, 8),
        size @ 0..=2 if place.is_multiple_of(1 << size) => (size, place, 1 << size),
        _ => return None,
    };
    let (register, length) = (word.zd(), 1 << size);
    let kept = if word.field(15, 14) == 3 { span } else { GRANULE };
    Some(Instruction::fallible(move |cpu| {
        let address = cpu.read(base);
        if loads {
            let bytes = cpu.memory.bytes(address, length as u64, Access::Read)?;
            let vector = &mut cpu.vectors[register];
            vector[start..][..span].chunks_mut(length).for_each(|lane| lane.copy_from_slice(bytes));
            vector[kept..].fill(0);
        } else {
            let bytes = cpu.memory.bytes(address, length as u64, Access::Write)?;
            bytes.copy_from_slice(&cpu.vectors[register][start..][..length]);
        }
        if writes_back {
            let step = if word.xm() == General::ZERO { length as u64 } else { cpu.read(word.xm()) };
            cpu.write(base, address.wrapping_add(step));
        }
        Ok(())
    }))
}
