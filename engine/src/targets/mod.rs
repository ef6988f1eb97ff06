//! What a target tells the shared parts of the engine. Each has a folder with the same contents:
//! its convention and legality here, then selection, then emission.

pub mod aarch64;
pub mod sve;
pub mod wave;
pub mod x86_64;

use phizz_ir::Value;
use strum::EnumCount;

use crate::Isa;
use crate::allocate::Bank;
use crate::machine::op::Address;
use crate::machine::{Class, Register, RegisterSet};
use crate::output::{Allocated, Code};
use crate::select::Selector;

/// An instruction set.
pub trait BackEnd: Sized + 'static {
    /// The operations that only this target has.
    type Op;

    /// Whether a result overwrites the first input, so that sharing a register saves a move.
    const HAS_TWO_ADDRESSES: bool;

    /// `result; left, right`: a 64-bit sum, which may share a register with either input.
    const ADD: Self::Op;

    /// Selects `Unary`, `Binary`, `Funnel`, `Overflow` and `ElementPointer`, in their legal forms.
    fn select_arithmetic(selector: &mut Selector<Self>, value: Value);

    /// Selects an instruction on vectors that is no phi, call or return.
    fn select_vector(_selector: &mut Selector<Self>, _value: Value) {
        unreachable!("legalisation refuses vectors on this target")
    }

    /// Whether an access of `bytes` can use `address`.
    fn is_legal_address(address: &Address, bytes: u8) -> bool;

    /// Whether a comparison can take this immediate, or this mask if it is `masked`.
    fn is_legal_comparand(immediate: i64, masked: bool, wide: bool) -> bool;

    /// Whether a store can write this value without a register.
    fn is_legal_store_immediate(immediate: i32) -> bool;

    fn emit(function: &Allocated<Self::Op>, code: &mut Code);
}

impl Isa {
    pub(crate) fn convention(self) -> &'static Convention {
        match self {
            Isa::X86_64 => &x86_64::CONVENTION,
            Isa::AArch64 => &aarch64::CONVENTION,
            Isa::Sve => &sve::CONVENTION,
            Isa::Wave32 | Isa::Wave64 => &wave::CONVENTION,
        }
    }

    pub(crate) fn has_bit_reverse(self) -> bool {
        self != Isa::X86_64
    }
}

/// The platform's C calling convention. Arguments without a register take 8 bytes of stack each.
pub struct Convention {
    pub classes: [ClassConvention; Class::COUNT],
    /// Where a call leaves the return address, if not on the stack.
    pub link_register: Option<Register>,
    /// With scalable vectors: what reaches their slots, and what a predicate passes through.
    pub frame_pointer: Option<Register>,
    pub predicate_scratch: Option<Register>,
    /// Where an `sret` pointer goes, if it is not an ordinary argument that is also returned.
    pub result_pointer: Option<Register>,
    /// Whether an array argument goes wholly in registers or wholly on the stack.
    pub keeps_arrays_together: bool,
}

#[derive(Clone, Copy)]
pub struct ClassConvention {
    /// The allocatable registers. A limit takes a prefix, so the order mixes all kinds early.
    pub allocatable: &'static [u8],
    pub callee_saved: RegisterSet,
    pub arguments: &'static [u8],
    pub results: &'static [u8],
    pub has_swap: bool,
}

impl ClassConvention {
    /// For a class that the target lacks.
    pub const ABSENT: ClassConvention = ClassConvention {
        allocatable: &[],
        callee_saved: RegisterSet::EMPTY,
        arguments: &[],
        results: &[],
        has_swap: false,
    };
}

impl Convention {
    pub fn has_scalable_vectors(&self) -> bool {
        !self.of(Class::Predicate).allocatable.is_empty()
    }

    pub fn of(&self, class: Class) -> &ClassConvention {
        &self.classes[class as usize]
    }

    /// The bank of a class, with at most `limit` registers.
    pub fn bank(&self, class: Class, limit: usize) -> Bank {
        let ClassConvention { allocatable, callee_saved, has_swap, .. } = *self.of(class);
        let allocatable = RegisterSet::of(&allocatable[..limit.min(allocatable.len())]);
        Bank { class, allocatable, callee_saved, has_swap }
    }

    /// The registers that a call may overwrite, by class. Only a callee that `passes_vectors`
    /// preserves any whole vector or predicate.
    pub fn clobbers(&self, passes_vectors: bool) -> [RegisterSet; Class::COUNT] {
        std::array::from_fn(|class| match passes_vectors || class == Class::General as usize {
            true => RegisterSet::ALL - self.classes[class].callee_saved,
            false => RegisterSet::ALL,
        })
    }
}
