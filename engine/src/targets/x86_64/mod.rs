//! Baseline x86-64 under the System V convention. `xmm15` is the scratch register.

mod assembler;
mod emit;
mod select;

use phizz_ir::{Sign, Value};

use super::{BackEnd, ClassConvention, Convention};
use crate::machine::op::{Address, Area};
use crate::machine::{Class, Register, RegisterSet};
use crate::output::{Allocated, Code};
use crate::select::Selector;

const RAX: Register = Register::physical(Class::General, 0);
const RCX: Register = Register::physical(Class::General, 1);
const RDX: Register = Register::physical(Class::General, 2);
const RSP: Register = Register::physical(Class::General, 4);
const SCRATCH: Register = Register::physical(Class::Vector, 15);

pub struct X86_64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug)]
pub enum Shift {
    Left,
    Right,
    RightSigned,
    RotateLeft,
    RotateRight,
}

#[derive(Clone, Copy, Debug)]
pub enum Unary {
    Negate,
    Not,
    SwapBytes,
}

/// Each has a separate result. Where the instruction has two addresses, a move goes ahead of it
/// if the allocator did not follow the hint.
#[derive(Clone, Debug)]
pub enum X86Op {
    /// `result; left, right`, or `immediate` in place of `right`.
    Arithmetic { op: Arithmetic, wide: bool, immediate: Option<i32> },
    /// `result; address...`
    LoadAddress { address: Address, wide: bool },
    /// `result; value, rcx`, or `amount` in place of `rcx`.
    Shift { shift: Shift, wide: bool, amount: Option<u8> },
    /// `result; high, low`
    DoubleShiftLeft { wide: bool, amount: u8 },
    /// `result; value`
    Unary { op: Unary, wide: bool },
    /// `result, scratch; value`
    CountZeros { leading: bool, wide: bool },
    /// `rax, rdx; rax, divisor`: the quotient and the remainder.
    Divide { sign: Sign, wide: bool },
    /// `rax, rdx; rax, factor`: the 64-bit product, and whether it overflowed.
    MultiplyChecked(Sign),
}

pub const CONVENTION: Convention = Convention {
    classes: [
        ClassConvention {
            allocatable: &[0, 1, 3, 2, 7, 12, 6, 5, 8, 13, 9, 14, 10, 15, 11],
            callee_saved: RegisterSet::of(&[3, 4, 5, 12, 13, 14, 15]),
            arguments: &[7, 6, 2, 1, 8, 9],
            results: &[0, 2, 1],
            has_swap: true,
        },
        ClassConvention {
            allocatable: &[0, 1, 8, 2, 3, 9, 4, 5, 6, 7, 10, 11, 12, 13, 14],
            callee_saved: RegisterSet::EMPTY,
            arguments: &[0, 1, 2, 3, 4, 5, 6, 7],
            results: &[0, 1],
            has_swap: false,
        },
        ClassConvention::ABSENT,
    ],
    link_register: None,
    frame_pointer: None,
    predicate_scratch: None,
    result_pointer: None,
    keeps_arrays_together: false,
};

impl BackEnd for X86_64 {
    type Op = X86Op;

    const HAS_TWO_ADDRESSES: bool = true;

    const ADD: X86Op = X86Op::Arithmetic { op: Arithmetic::Add, wide: true, immediate: None };

    fn select_arithmetic(selector: &mut Selector<X86_64>, value: Value) {
        selector.arithmetic(value);
    }

    fn is_legal_address(address: &Address, _bytes: u8) -> bool {
        let is_global = matches!(address.area, Some(Area::Global(_)));
        address
            .index
            .is_none_or(|index| index.shift <= 3 && index.extension.is_none() && !is_global)
    }

    fn is_legal_comparand(immediate: i64, _masked: bool, _wide: bool) -> bool {
        i32::try_from(immediate).is_ok()
    }

    fn is_legal_store_immediate(_immediate: i32) -> bool {
        true
    }

    fn emit(function: &Allocated<X86Op>, code: &mut Code) {
        function.emit(&mut assembler::Assembler::new(code, &function.frame));
    }
}
