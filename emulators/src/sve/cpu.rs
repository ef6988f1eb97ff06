//! The processor's state.
//!
//! A predicate is held like a vector, with a byte of 0 or 1 for each of its bits. So a lane is
//! active if the same lane of the predicate is odd, and predicates share the vectors' logic and
//! permutations. Bytes beyond the vector length are never read.

use std::ops::{Index, IndexMut};

use super::lanes::{self, GRANULE, MOST_BYTES, Vector, map, specialise};
use crate::memory::Memory;

/// A general register, the zero register or the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct General(pub u8);

impl General {
    pub const LINK: General = General(30);
    pub const ZERO: General = General(31);
    pub const STACK: General = General(32);

    /// For the operands in which number 31 names the stack pointer.
    pub fn or_stack(self) -> General {
        if self == General::ZERO { General::STACK } else { self }
    }
}

/// A Z register, a P register, or room for an operand that is neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(u8);

impl Register {
    const COUNT: usize = 51;

    pub const fn z(number: u32) -> Register {
        Register(number as u8 % 32)
    }

    pub const fn p(number: u32) -> Register {
        Register(32 + number as u8 % 16)
    }

    pub fn temporary(position: usize) -> Register {
        Register(48 + position as u8)
    }

    /// The second register of a pair.
    pub fn next(self) -> Register {
        Register::z(u32::from(self.0) + 1)
    }

    /// This register as a member of a set.
    pub fn bit(self) -> u64 {
        1 << self.0
    }
}

impl std::fmt::Display for Register {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", if self.0 < 32 { 'z' } else { 'p' }, self.0 % 32)
    }
}

#[repr(align(64))]
pub struct Registers([Vector; Register::COUNT]);

impl Index<Register> for Registers {
    type Output = Vector;

    #[inline(always)]
    fn index(&self, register: Register) -> &Vector {
        &self.0[usize::from(register.0)]
    }
}

impl IndexMut<Register> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, register: Register) -> &mut Vector {
        &mut self.0[usize::from(register.0)]
    }
}

/// Which lanes of its destination an instruction writes, and what becomes of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    All,
    Merging(Register),
    Zeroing(Register),
    /// The destination is a predicate, which takes each active lane's low bit and is otherwise zero.
    Predicate(Register),
    /// This many bytes. The rest is cleared, as by every NEON or scalar write.
    Low(usize),
}

pub struct Cpu {
    general: [u64; 33],
    /// N, Z, C and V, from bit 3 down.
    pub flags: u32,
    /// The address of the next instruction.
    pub next: u64,
    /// The vector length in bytes.
    pub length: usize,
    pub vectors: Registers,
    /// An instruction's result, until [`Cpu::commit`] writes it to a destination that may be a source.
    pub result: Vector,
    pub memory: Memory,
}

impl Cpu {
    pub fn new(memory: Memory) -> Cpu {
        Cpu {
            general: [0; 33],
            flags: 0,
            next: 0,
            length: GRANULE,
            vectors: Registers([[0; MOST_BYTES]; Register::COUNT]),
            result: [0; MOST_BYTES],
            memory,
        }
    }

    #[inline(always)]
    pub fn read(&self, register: General) -> u64 {
        self.general[usize::from(register.0)]
    }

    #[inline(always)]
    pub fn write(&mut self, register: General, value: u64) {
        self.general[usize::from(register.0)] = value;
        self.general[usize::from(General::ZERO.0)] = 0;
    }

    #[inline(always)]
    pub fn bytes(&self, register: Register) -> &[u8] {
        &self.vectors[register][..self.length]
    }

    #[inline(always)]
    pub fn lane(&self, register: Register, size: u32, lane: usize) -> u64 {
        lanes::get(&self.vectors[register], size, lane)
    }

    #[inline(always)]
    pub fn is_active(&self, predicate: Register, size: u32, lane: usize) -> bool {
        self.vectors[predicate][lane << size] == 1
    }

    /// The bytes that an instruction with these lanes works on.
    #[inline(always)]
    pub fn span(&self, lanes: Lanes) -> usize {
        if let Lanes::Low(bytes) = lanes { bytes } else { self.length }
    }

    /// Writes a scalar to a Z register, and clears the rest of it.
    pub fn write_scalar(&mut self, register: Register, size: u32, value: u64) {
        self.vectors[register][..self.length].fill(0);
        lanes::set(&mut self.vectors[register], size, 0, value);
    }

    pub fn commit(&mut self, destination: Register, size: u32, lanes: Lanes) {
        let (result, length) = (&self.result, self.length);
        let predicate = match lanes {
            Lanes::All | Lanes::Low(_) => {
                let span = self.span(lanes);
                let (written, cleared) = self.vectors[destination][..length].split_at_mut(span);
                written.copy_from_slice(&result[..span]);
                return cleared.fill(0);
            }
            // A copy, because a predicate may govern its own replacement.
            Lanes::Merging(predicate) | Lanes::Zeroing(predicate) | Lanes::Predicate(predicate) => {
                self.vectors[predicate]
            }
        };
        let (out, sources) =
            (&mut self.vectors[destination][..length], [result, &predicate, result]);
        let chosen = |predicate: u64| (predicate & 1).wrapping_neg();
        match lanes {
            Lanes::Merging(_) => specialise!(size, {
                map(out, size, sources, |old, [new, active, _]| old ^ (old ^ new) & chosen(active))
            }),
            Lanes::Zeroing(_) => specialise!(size, {
                map(out, size, sources, |_, [new, active, _]| new & chosen(active))
            }),
            _ => {
                let governing = lanes::repeat(1, 8 << size);
                map(out, 3, sources, |_, [new, active, _]| new & active & governing);
            }
        }
    }

    pub fn set_flags(&mut self, [negative, zero, carry, overflow]: [bool; 4]) {
        let bit = u32::from;
        self.flags = bit(negative) << 3 | bit(zero) << 2 | bit(carry) << 1 | bit(overflow);
    }

    /// Sets the flags from the low bits of [`Cpu::result`]'s active lanes: whether the first is
    /// set, none is, and the last is not.
    pub fn test_result(&mut self, governing: Register, size: u32) {
        let governing = self.bytes(governing);
        let is_set =
            |lane: Option<usize>| lane.is_some_and(|lane| self.result[lane << size] & 1 == 1);
        let first = is_set(lanes::first_active(governing, size));
        let last = is_set(lanes::last_active(governing, size));
        let none = !first && !last && lanes::count_active(governing, &self.result, size) == 0;
        self.set_flags([first, none, !last, false]);
    }

    pub fn carry(&self) -> bool {
        self.flags & 2 != 0
    }

    /// Whether the condition with this four-bit code holds.
    #[inline]
    pub fn holds(&self, condition: u32) -> bool {
        // For each pair of conditions, the values of the flags at which the first holds.
        const TRUE_AT: [u16; 8] = [0xf0f0, 0xcccc, 0xff00, 0xaaaa, 0x0c0c, 0xaa55, 0x0a05, 0xffff];
        let is_inverted = condition & 1 == 1 && condition != 15;
        (TRUE_AT[condition as usize / 2] >> self.flags & 1 == 1) != is_inverted
    }
}
