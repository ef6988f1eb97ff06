//! AArch64 with SVE. Scalar code is AArch64's own; this folder adds what vectors need.
//!
//! - A vector's lanes lie in containers of 128 bits divided by its lane count, with junk above a
//!   narrower lane. A predicate has junk between its lanes.
//! - Only `p0` to `p7` can govern, so only they are allocated. `z31` and `p8` are scratch registers.
//! - A function with a vector or predicate in its signature preserves `z8` to `z23` and `p4` to
//!   `p15`. Any other preserves `d8` to `d15`.
//! - Only pairwise operations need SVE2.

mod arithmetic;
mod assembler;
mod emit;
pub mod expand;
mod lanes;
mod opcodes;
mod predicates;
mod select;

use phizz_ir::Predicate;
use phizz_ir::float::FloatPredicate;
use phizz_ir::vector::{Logic, Probe, Reduction};
use strum::{Display, VariantArray};

pub use self::arithmetic::float_instruction;
use self::expand::Mode;
use self::opcodes::Opcode;
use super::{ClassConvention, Convention, aarch64};
use crate::machine::{Class, Register, RegisterSet};

pub const PREDICATE_SCRATCH: Register = Register::physical(Class::Predicate, 8);

/// The size of an element, in the order of its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Size {
    B,
    H,
    S,
    D,
}

impl Size {
    fn of_bits(bits: u32) -> Size {
        Size::VARIANTS[bits.ilog2() as usize - 3]
    }

    fn bits(self) -> u32 {
        8 << self as u32
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The 64 bits that repeat an element.
    fn repeated(self, element: u64) -> u64 {
        (element & self.mask()) * (u64::MAX / self.mask())
    }

    fn signed(self, element: u64) -> i64 {
        phizz_ir::sign_extend(element.into(), self.bits()) as i64
    }
}

/// A destructive instruction whose destination the allocator may choose freely.
#[derive(Clone, Copy, Debug)]
pub struct Pseudo {
    opcode: Opcode,
    mode: Mode,
    /// The bits of an element, a shift's amount, or the offset of `ext`.
    immediate: u64,
    /// Copies with an ordinary move, not with a prefix.
    is_tied: bool,
}

/// Each variant's comment lists its result, then its inputs.
#[derive(Clone, Copy, Debug)]
pub enum SveOp {
    /// `vector; governor, sources...`, without the governor if it is unpredicated.
    Pseudo(Pseudo),
    /// `vector; left, right`, for an opcode that has an unpredicated form with three registers.
    Constructive(Opcode),
    /// `vector; source`
    ShiftBy(Opcode, u8),
    /// `vector; governor, active, inactive`
    Select,
    /// `vector; governor`: this in the active lanes, and zero in the others.
    Fill(i8),
    /// `vector; scalar`, from a general register or the first lane of a vector register.
    Duplicate,
    /// `vector; start, step`
    Index,
    /// `predicate; governor, left, right`, where the right may be an immediate.
    Compare(Predicate, Option<i8>),
    /// `predicate; governor, left, right`
    CompareFloats(FloatPredicate),
    /// `predicate; governor, left, right`; a selection if it is `None`.
    Logic(Option<Logic>),
    /// `predicate;`
    Pattern(u8),
    /// `predicate; start, end`
    While { predicate: Predicate, wide: bool },
    /// `scalar; governor, predicate`
    Probe(Probe),
    /// `scalar;`: the number of elements in a pattern.
    Count(u8),
    /// `float; governor, vector`. An integer also arrives in a vector register.
    Reduce(Reduction),
    /// `float; governor, start, vector`
    OrderedSum,
    /// `scalar; governor, vector`
    Last { after: bool },
    /// `vector; governor, address`, with elements of this size in memory.
    Load(Size),
    /// `; governor, address, vector`
    Store(Size),
}

pub const CONVENTION: Convention = {
    let mut classes = aarch64::CONVENTION.classes;
    classes[Class::Vector as usize] = ClassConvention {
        allocatable: &[
            0, 1, 8, 24, 2, 16, 3, 9, 25, 4, 17, 5, 10, 26, 6, 18, 7, 11, 27, 19, 12, 28, 20, 13,
            29, 21, 14, 30, 22, 15, 23,
        ],
        callee_saved: RegisterSet::of(&[
            8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
        ]),
        ..classes[Class::Vector as usize]
    };
    classes[Class::Predicate as usize] = ClassConvention {
        allocatable: &[0, 1, 4, 2, 5, 3, 6, 7],
        callee_saved: RegisterSet::of(&[4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]),
        arguments: &[0, 1, 2, 3],
        results: &[0],
        has_swap: false,
    };
    Convention { classes, predicate_scratch: Some(PREDICATE_SCRATCH), ..aarch64::CONVENTION }
};
