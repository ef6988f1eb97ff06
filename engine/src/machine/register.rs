//! Names for values in the machine IR, and sets of physical registers.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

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

    /// The class of a physical register.
    pub fn physical_class(self) -> Option<Class> {
        Class::VARIANTS.get((self.0 / Register::PER_CLASS) as usize).copied()
    }
}

/// Physical registers of one class, by number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u32);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet(0);
    pub const ALL: RegisterSet = RegisterSet(u32::MAX);

    pub const fn one(number: u8) -> RegisterSet {
        RegisterSet(1 << number)
    }

    pub const fn of(mut numbers: &[u8]) -> RegisterSet {
        let mut bits = 0;
        while let [number, rest @ ..] = numbers {
            bits |= 1 << *number;
            numbers = rest;
        }
        RegisterSet(bits)
    }

    pub fn contains(self, number: u8) -> bool {
        self.0 >> number & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The numbers, in rising order.
    pub fn iter(mut self) -> impl Iterator<Item = u8> {
        std::iter::from_fn(move || {
            let lowest = (!self.is_empty()).then_some(self.0.trailing_zeros() as u8)?;
            self.0 &= self.0 - 1;
            Some(lowest)
        })
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 | other.0)
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = RegisterSet;

    fn sub(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & !other.0)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: RegisterSet) {
        *self = *self | other;
    }
}

impl SubAssign for RegisterSet {
    fn sub_assign(&mut self, other: RegisterSet) {
        *self = *self - other;
    }
}
