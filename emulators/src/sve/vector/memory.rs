//! Contiguous loads and stores, and spills and fills. An inactive lane touches no memory.

use crate::Access;
use crate::sve::cpu::{Cpu, General, Lanes};
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::lanes::{self, extend, first_active, last_active, specialise};

pub const FORMS: &[Form] = &[
    form("1010010 ssss 0 iiii 101 ggg nnnnn ttttt", load),
    form("1010010 ssss mmmmm 010 ggg nnnnn ttttt", load),
    form("1110010 ssss 0 iiii 111 ggg nnnnn ttttt", store),
    form("1110010 ssss mmmmm 010 ggg nnnnn ttttt", store),
    form("1000010 ss 1 iiiiii 1 ss ggg nnnnn ttttt", load_and_repeat),
    form("1000010110 iiiiii 010 jjj nnnnn ttttt", fill_vector),
    form("1110010110 iiiiii 010 jjj nnnnn ttttt", spill_vector),
    form("1000010110 iiiiii 000 jjj nnnnn 0 tttt", fill_predicate),
    form("1110010110 iiiiii 000 jjj nnnnn 0 tttt", spill_predicate),
];

/// How elements in memory become lanes, which may be wider.
#[derive(Clone, Copy)]
struct Elements {
    stored_size: u32,
    size: u32,
    is_signed: bool,
}

impl Elements {
    fn new(high: u32, low: u32) -> Elements {
        match high <= low {
            true => Elements { stored_size: high, size: low, is_signed: false },
            false => Elements { stored_size: 3 - high, size: 3 - low, is_signed: true },
        }
    }

    fn contiguous(word: Word) -> Option<Elements> {
        require(word.bit(13) || word.xm() != General::ZERO)?;
        Some(Elements::new(word.field(24, 23), word.field(22, 21)))
    }

    #[inline(always)]
    fn read(self, bytes: &[u8], index: usize) -> u64 {
        extend(lanes::get(bytes, self.stored_size, index), 8 << self.stored_size, self.is_signed)
    }

    /// The first active lane, and the address and length of the memory from there to the last.
    /// Regions lie far apart, so that memory is accessible if each active element is.
    fn locate(self, cpu: &Cpu, word: Word) -> (usize, u64, u64) {
        let predicate = cpu.bytes(word.governing());
        let first = first_active(predicate, self.size).unwrap_or(0);
        let end = last_active(predicate, self.size).map_or(0, |last| last + 1);
        let index = match word.bit(13) {
            true => word.signed_field(19, 16).wrapping_mul(cpu.length as u64 >> self.size),
            false => cpu.read(word.xm()),
        };
        let offset = index.wrapping_add(first as u64) << self.stored_size;
        let address = cpu.read(word.xn().or_stack()).wrapping_add(offset);
        (first, address, ((end - first) as u64) << self.stored_size)
    }
}

fn load(word: Word) -> Option<Instruction> {
    let elements @ Elements { stored_size, size, .. } = Elements::contiguous(word)?;
    Some(Instruction::fallible(move |cpu| {
        let (first, address, length) = elements.locate(cpu, word);
        let bytes = cpu.memory.bytes(address, length, Access::Read)?;
        let out = &mut cpu.result[first << size..];
        if stored_size == size {
            out[..bytes.len()].copy_from_slice(bytes);
        } else {
            for index in 0..bytes.len() >> stored_size {
                lanes::set(out, size, index, elements.read(bytes, index));
            }
        }
        cpu.commit(word.zd(), size, Lanes::Zeroing(word.governing()));
        Ok(())
    }))
}

fn store(word: Word) -> Option<Instruction> {
    let elements @ Elements { stored_size, size, is_signed } = Elements::contiguous(word)?;
    require(!is_signed)?;
    Some(Instruction::fallible(move |cpu| {
        let (first, address, length) = elements.locate(cpu, word);
        let bytes = cpu.memory.bytes(address, length, Access::Write)?;
        let values = cpu.vectors[word.zd()][first << size..].chunks_exact(1 << size);
        let governing = cpu.vectors[word.governing()][first << size..].chunks_exact(1 << size);
        specialise!(stored_size, {
            for (element, (value, active)) in
                bytes.chunks_exact_mut(1 << stored_size).zip(values.zip(governing))
            {
                let (old, new) =
                    (lanes::get(element, stored_size, 0), lanes::get(value, stored_size, 0));
                let chosen = u64::from(active[0]).wrapping_neg();
                lanes::set(element, stored_size, 0, old ^ (old ^ new) & chosen);
            }
        });
        Ok(())
    }))
}

/// LD1R.
fn load_and_repeat(word: Word) -> Option<Instruction> {
    let elements @ Elements { stored_size, size, .. } =
        Elements::new(word.field(24, 23), word.field(14, 13));
    let offset = u64::from(word.field(21, 16)) << stored_size;
    Some(Instruction::fallible(move |cpu| {
        if first_active(cpu.bytes(word.governing()), size).is_some() {
            let address = cpu.read(word.xn().or_stack()).wrapping_add(offset);
            let bytes = cpu.memory.bytes(address, 1 << stored_size, Access::Read)?;
            lanes::fill(&mut cpu.result, size, elements.read(bytes, 0));
        }
        cpu.commit(word.zd(), size, Lanes::Zeroing(word.governing()));
        Ok(())
    }))
}

/// An instruction that copies between a register's bytes and its slot, which is smaller by a factor.
fn with_slot(
    word: Word,
    access: Access,
    copy: impl Fn(&mut [u8], &mut [u8]) + 'static,
) -> Option<Instruction> {
    let (register, factor) = word.choose(14, [(word.p(0), 8), (word.zd(), 1)]);
    let index = word.signed_field(21, 16) << 3 | u64::from(word.field(12, 10));
    Some(Instruction::fallible(move |cpu| {
        let length = cpu.length as u64 / factor;
        let address = cpu.read(word.xn().or_stack()).wrapping_add(index.wrapping_mul(length));
        copy(&mut cpu.vectors[register][..cpu.length], cpu.memory.bytes(address, length, access)?);
        Ok(())
    }))
}

fn fill_vector(word: Word) -> Option<Instruction> {
    with_slot(word, Access::Read, |vector, slot| vector.copy_from_slice(slot))
}

fn spill_vector(word: Word) -> Option<Instruction> {
    with_slot(word, Access::Write, |vector, slot| slot.copy_from_slice(vector))
}

/// Multiplying by this spreads a byte's bits over the tops of eight bytes, highest first; and it
/// gathers the low bits of eight bytes into the top one, lowest byte highest.
const DIAGONAL: u64 = 0x8040_2010_0804_0201;

fn fill_predicate(word: Word) -> Option<Instruction> {
    with_slot(word, Access::Read, |predicate, slot| {
        for (bits, &mut byte) in predicate.as_chunks_mut().0.iter_mut().zip(slot) {
            *bits =
                (u64::from(byte).wrapping_mul(DIAGONAL) >> 7 & lanes::repeat(1, 8)).to_be_bytes();
        }
    })
}

fn spill_predicate(word: Word) -> Option<Instruction> {
    with_slot(word, Access::Write, |predicate, slot| {
        for (&bits, byte) in predicate.as_chunks().0.iter().zip(slot) {
            *byte = (u64::from_be_bytes(bits).wrapping_mul(DIAGONAL) >> 56) as u8;
        }
    })
}
