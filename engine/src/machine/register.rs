//! Names for values in the machine IR, and sets of physical registers.

use cranelift_entity::entity_impl;
use strum::{EnumCount, VariantArray};

use super::Operation;

/// Registers of different classes never overlap, so each class is allocated by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray)]
pub enum Class {
    General,
    Vector,
    Predicate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumCount)]
pub enum Width {
    Word,
    /// A whole 128-bit vector.
    Wide,
    /// A whole scalable vector.
    Scalable,
    /// A whole predicate.
    Predicate,
}

impl Width {
    /// The size, unless it grows with the vector length.
    pub fn bytes(self) -> Option<u32> {
        match self {
            Width::Word => Some(8),
            Width::Wide => Some(16),
            Width::Scalable | Width::Predicate => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Physical,
    Virtual,
    /// A value's spilled form, and later a slot. Only copies and jumps name it.
    Memory,
    /// An operation without inputs, which is available everywhere and needs no definition.
    Constant(Operation),
}

#[derive(Clone, Copy, Debug)]
pub struct RegisterData {
    pub class: Class,
    pub width: Width,
    pub storage: Storage,
}

/// A name with any kind of [`Storage`]. The physical registers have the lowest handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(u32);
entity_impl!(Register, "r");

impl Register {
    pub const PER_CLASS: u32 = 32;

    pub const fn physical(class: Class, number: u8) -> Register {
        Register(class as u32 * Register::PER_CLASS + number as u32)
    }

    pub fn is_physical(self) -> bool {
        self.0 < Class::COUNT as u32 * Register::PER_CLASS
    }

    /// A physical register's number in its class, as the instruction set encodes it.
    pub fn number(self) -> u8 {
        debug_assert!(self.is_physical());
        (self.0 % Register::PER_CLASS) as u8
    }

    pub fn is_vector(self) -> bool {
        self.physical_class() == Some(Class::Vector)
    }

    /// The class of a physical register.
    pub fn physical_class(self) -> Option<Class> {
        Class::VARIANTS.get((self.0 / Register::PER_CLASS) as usize).copied()
    }
}

bitflags::bitflags! {
    /// Physical registers of one class, by number.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RegisterSet: u32 {
        const EMPTY = 0;
        const ALL = u32::MAX;
    }
}

impl RegisterSet {
    pub const fn one(number: u8) -> RegisterSet {
        RegisterSet::from_bits_retain(1 << number)
    }

    pub const fn of(mut numbers: &[u8]) -> RegisterSet {
        let mut bits = 0;
        while let [number, rest @ ..] = numbers {
            bits |= 1 << *number;
            numbers = rest;
        }
        RegisterSet::from_bits_retain(bits)
    }

    pub fn has(self, number: u8) -> bool {
        self.contains(RegisterSet::one(number))
    }

    pub fn len(&self) -> usize {
        self.bits().count_ones() as usize
    }

    /// In rising order.
    pub fn numbers(self) -> impl Iterator<Item = u8> {
        let mut bits = self.bits();
        std::iter::from_fn(move || {
            let lowest = (bits != 0).then_some(bits.trailing_zeros() as u8)?;
            bits &= bits - 1;
            Some(lowest)
        })
    }
}
