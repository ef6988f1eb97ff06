//! Gathers, scatters, and the accesses that interleave several registers. Each active element is an
//! access of its own, and they happen in the order of their lanes.

use crate::Access;
use crate::sve::cpu::{Cpu, General, Lanes, Register};
use crate::sve::decode::{Form, Instruction, Outcome, Word, form, require};
use crate::sve::lanes::{self, GRANULE, extend};

pub const FORMS: &[Form] = &[
    form("1 s 00010 ss oo mmmmm 0 o 0 ggg nnnnn ttttt", |word| {
        gather(word, Addresses::Offsets { width: 32, is_signed: word.bit(22) })
    }),
    form("1 1 00010 ss 1o mmmmm 1 o 0 ggg nnnnn ttttt", |word| gather(word, Addresses::WIDE)),
    form("1 s 00010 ss 01 iiiii 1 o 0 ggg nnnnn ttttt", |word| gather(word, Addresses::Bases)),
    form("1110010 ss so mmmmm 1 o 0 ggg nnnnn ttttt", |word| {
        let offsets = Addresses::Offsets { width: 32, is_signed: word.bit(14) };
        scatter(word, word.choose(22, [3, 2]), offsets)
    }),
    form("1110010 ss 0o mmmmm 101 ggg nnnnn ttttt", |word| scatter(word, 3, Addresses::WIDE)),
    form("1110010 ss 1s iiiii 101 ggg nnnnn ttttt", |word| {
        scatter(word, word.choose(21, [3, 2]), Addresses::Bases)
    }),
    form("1010010 ss oo 0 iiii 111 ggg nnnnn ttttt", |word| structures(word, false)),
    form("1010010 ss oo mmmmm 110 ggg nnnnn ttttt", |word| structures(word, true)),
    form("1110010 ss oo 1 iiii 111 ggg nnnnn ttttt", |word| structures(word, false)),
    form("1110010 ss oo mmmmm 011 ggg nnnnn ttttt", |word| structures(word, true)),
    form("1010010 ss 00 0 iiii 001 ggg nnnnn ttttt", load_granule),
    form("1010010 ss 00 mmmmm 000 ggg nnnnn ttttt", load_granule),
];

#[derive(Clone, Copy)]
enum Addresses {
    /// A general register, plus the low bits of a vector's lanes. Bit 21 scales those.
    Offsets { width: u32, is_signed: bool },
    /// A vector's lanes, plus a constant.
    Bases,
}

impl Addresses {
    const WIDE: Addresses = Addresses::Offsets { width: 64, is_signed: false };

    /// The address of each lane. The encodings that would scale bytes are prefetches.
    fn of(self, word: Word, size: u32) -> Option<impl Fn(&Cpu, usize) -> u64> {
        let stored_size = stored_size(word);
        let is_scaled = matches!(self, Addresses::Offsets { .. }) && word.bit(21);
        require(stored_size <= size && (stored_size > 0 || !is_scaled))?;
        let scale = if is_scaled { stored_size } else { 0 };
        Some(move |cpu: &Cpu, lane| match self {
            Addresses::Offsets { width, is_signed } => {
                let offset = extend(cpu.lane(word.zm(), size, lane), width, is_signed);
                cpu.read(word.xn().or_stack()).wrapping_add(offset << scale)
            }
            Addresses::Bases => {
                let offset = u64::from(word.field(20, 16)) << stored_size;
                cpu.lane(word.zn(), size, lane).wrapping_add(offset)
            }
        })
    }
}

fn stored_size(word: Word) -> u32 {
    word.field(24, 23)
}

/// Puts the first `count` lanes in [`Cpu::result`], with zero for those that are inactive.
fn load_lanes(
    cpu: &mut Cpu,
    word: Word,
    (size, count, is_signed): (u32, usize, bool),
    address: impl Fn(&Cpu, usize) -> u64,
) -> Outcome {
    let stored_size = stored_size(word);
    for lane in 0..count {
        let mut value = 0;
        if cpu.is_active(word.governing(), size, lane) {
            let bytes = cpu.memory.bytes(address(cpu, lane), 1 << stored_size, Access::Read)?;
            value = extend(lanes::get(bytes, stored_size, 0), 8 << stored_size, is_signed);
        }
        lanes::set(&mut cpu.result, size, lane, value);
    }
    Ok(())
}

fn store_lanes(
    cpu: &mut Cpu,
    word: Word,
    (source, size): (Register, u32),
    address: impl Fn(&Cpu, usize) -> u64,
) -> Outcome {
    for lane in 0..cpu.length >> size {
        if cpu.is_active(word.governing(), size, lane) {
            let (address, value) = (address(cpu, lane), cpu.lane(source, size, lane));
            let bytes = cpu.memory.bytes(address, 1 << stored_size(word), Access::Write)?;
            lanes::set(bytes, stored_size(word), 0, value);
        }
    }
    Ok(())
}

fn gather(word: Word, addresses: Addresses) -> Option<Instruction> {
    let (size, is_signed) = (word.choose(30, [2, 3]), !word.bit(14));
    require(stored_size(word) < size || !is_signed)?;
    let address = addresses.of(word, size)?;
    Some(Instruction::fallible(move |cpu| {
        load_lanes(cpu, word, (size, cpu.length >> size, is_signed), &address)?;
        cpu.commit(word.zd(), size, Lanes::All);
        Ok(())
    }))
}

fn scatter(word: Word, size: u32, addresses: Addresses) -> Option<Instruction> {
    let address = addresses.of(word, size)?;
    Some(Instruction::fallible(move |cpu| store_lanes(cpu, word, (word.zd(), size), &address)))
}

/// The address of a base's element, counted from an index or from an immediate number of `unit`s.
fn element_address(cpu: &Cpu, word: Word, unit: Option<usize>, element: usize) -> u64 {
    let start = match unit {
        Some(unit) => word.signed_field(19, 16).wrapping_mul(unit as u64),
        None => cpu.read(word.xm()) << stored_size(word),
    };
    let base = cpu.read(word.xn().or_stack());
    base.wrapping_add(start).wrapping_add((element << stored_size(word)) as u64)
}

/// LD2 to LD4 and ST2 to ST4. With one register, these are the non-temporal accesses.
fn structures(word: Word, has_index: bool) -> Option<Instruction> {
    require(!has_index || word.xm() != General::ZERO)?;
    let (size, count) = (stored_size(word), word.field(22, 21) as usize + 1);
    Some(Instruction::fallible(move |cpu| {
        let (mut register, unit) = (word.zd(), (!has_index).then_some(count * cpu.length));
        for field in 0..count {
            let address = |cpu: &Cpu, lane| element_address(cpu, word, unit, lane * count + field);
            if word.bit(30) {
                store_lanes(cpu, word, (register, size), address)?;
            } else {
                load_lanes(cpu, word, (size, cpu.length >> size, false), address)?;
                cpu.commit(register, size, Lanes::All);
            }
            register = register.next();
        }
        Ok(())
    }))
}

/// LD1RQ.
fn load_granule(word: Word) -> Option<Instruction> {
    let (size, unit) = (stored_size(word), word.bit(13).then_some(GRANULE));
    require(unit.is_some() || word.xm() != General::ZERO)?;
    Some(Instruction::fallible(move |cpu| {
        let address = |cpu: &Cpu, lane| element_address(cpu, word, unit, lane);
        load_lanes(cpu, word, (size, GRANULE >> size, false), address)?;
        let granule = cpu.result.as_chunks::<GRANULE>().0[0];
        cpu.vectors[word.zd()].as_chunks_mut().0.fill(granule);
        Ok(())
    }))
}
