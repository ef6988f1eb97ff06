//! AArch64 under its standard procedure call convention, as on Linux.
//!
//! `x16`, `x17` and `v31` are scratch registers. `x18`, the frame pointer and the callee-saved
//! vector registers are left alone.

mod assembler;
mod emit;
pub(super) mod immediate;
mod select;

use phizz_ir::{Sign, Value};
use strum::Display;

pub(super) use self::assembler::{Assembler, form, name, name_or_stack};
pub(super) use self::emit::{condition_code, registers};
use super::sve::{Size, SveOp};
use super::{BackEnd, ClassConvention, Convention};
use crate::machine::op::{Address, Area};
use crate::machine::{Class, Register, RegisterSet};
use crate::output::{Allocated, Code};
use crate::select::Selector;

/// For addresses and offsets that an instruction cannot hold.
pub(super) const ADDRESS_SCRATCH: Register = Register::physical(Class::General, 16);
pub(super) const VALUE_SCRATCH: Register = Register::physical(Class::General, 17);
pub const FRAME_POINTER: Register = Register::physical(Class::General, 29);
const LINK: Register = Register::physical(Class::General, 30);
/// The zero register or the stack pointer, as the instruction decides.
pub(super) const LAST: Register = Register::physical(Class::General, 31);
const VECTOR_SCRATCH: Register = Register::physical(Class::Vector, 31);

pub struct AArch64;

/// The instructions that take a shifted register. The `strum` names are the mnemonics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Arithmetic {
    Add,
    Adds,
    Sub,
    Subs,
    And,
    Ands,
    Bic,
    Orr,
    Orn,
    Eor,
    Eon,
}

/// In the order of their encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Shift {
    Lsl,
    Lsr,
    Asr,
    Ror,
}

/// The second operand of an [`Arithmetic`] instruction.
#[derive(Clone, Copy, Debug)]
pub enum Second {
    Shifted(Shift, u8),
    /// The low `from` bits, extended and shifted left by at most 4. Only for sums and differences.
    Extended {
        from: u8,
        sign: Sign,
        shift: u8,
    },
    Immediate(u64),
}

impl Second {
    const PLAIN: Second = Second::Shifted(Shift::Lsl, 0);

    /// The instruction that combines a register with this.
    const fn of(self, op: Arithmetic, wide: bool) -> ArmOp {
        ArmOp::Arithmetic { op, wide, from_zero: false, second: self }
    }
}

#[derive(Clone, Copy, Debug, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Unary {
    Clz,
    Rbit,
    Rev,
}

#[derive(Clone, Debug)]
pub enum ArmOp {
    /// `result; first, second`. The first may be left out as zero, and the second as an immediate.
    Arithmetic { op: Arithmetic, wide: bool, from_zero: bool, second: Second },
    /// `result; left, right, addend`, where the addend may be left out.
    MultiplyAdd { subtract: bool, wide: bool },
    /// `result; left, right`
    MultiplyHigh(Sign),
    /// `result; dividend, divisor`
    Divide { sign: Sign, wide: bool },
    /// `result; value, amount`
    Shift { shift: Shift, wide: bool },
    /// `result; value`: `length` bits, moved from bit `from` to bit `to` and extended. One of the
    /// two positions is 0.
    Field { sign: Sign, wide: bool, from: u8, to: u8, length: u8 },
    /// `result; high, low`
    Extract { wide: bool, amount: u8 },
    /// `result; value`
    Unary { op: Unary, wide: bool },
    /// An SVE operation on elements of this size.
    Vector(SveOp, Size),
}

pub const CONVENTION: Convention = Convention {
    classes: [
        ClassConvention {
            allocatable: &[
                0, 1, 19, 8, 2, 20, 3, 9, 21, 4, 10, 22, 5, 11, 23, 6, 12, 24, 7, 13, 25, 14, 26,
                15, 27, 28,
            ],
            callee_saved: RegisterSet::of(&[19, 20, 21, 22, 23, 24, 25, 26, 27, 28]),
            arguments: &[0, 1, 2, 3, 4, 5, 6, 7],
            results: &[0, 1, 2, 3, 4, 5, 6, 7],
            has_swap: false,
        },
        ClassConvention {
            allocatable: &[
                0, 1, 16, 2, 3, 17, 4, 5, 6, 7, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30,
            ],
            callee_saved: RegisterSet::EMPTY,
            arguments: &[0, 1, 2, 3, 4, 5, 6, 7],
            results: &[0, 1, 2, 3, 4, 5, 6, 7],
            has_swap: false,
        },
        ClassConvention::ABSENT,
    ],
    link_register: Some(LINK),
    frame_pointer: Some(FRAME_POINTER),
    predicate_scratch: None,
    result_pointer: Some(Register::physical(Class::General, 8)),
    keeps_arrays_together: true,
};

impl BackEnd for AArch64 {
    type Op = ArmOp;

    const HAS_TWO_ADDRESSES: bool = false;

    const ADD: ArmOp = Second::PLAIN.of(Arithmetic::Add, true);

    fn select_arithmetic(selector: &mut Selector<AArch64>, value: Value) {
        selector.arithmetic(value);
    }

    fn select_vector(selector: &mut Selector<AArch64>, value: Value) {
        selector.vector_instruction(value);
    }

    fn is_legal_address(address: &Address, bytes: u8) -> bool {
        match (address.area, address.index) {
            (Some(Area::Global(_)), _) | (Some(_), Some(_)) => false,
            // Its place in the frame is not known yet, so emission copes with any offset.
            (Some(_), None) => true,
            (None, Some(index)) => {
                address.offset == 0 && (index.shift == 0 || u32::from(index.shift) == bytes.ilog2())
            }
            (None, None) => {
                immediate::scaled_offset(address.offset.into(), bytes).is_some()
                    || immediate::is_unscaled_offset(address.offset.into())
            }
        }
    }

    fn is_legal_comparand(bits: i64, masked: bool, wide: bool) -> bool {
        if masked {
            immediate::logical(bits as u64, wide).is_some()
        } else {
            immediate::arithmetic(bits.unsigned_abs()).is_some()
        }
    }

    fn is_legal_store_immediate(immediate: i32) -> bool {
        immediate == 0
    }

    fn emit(function: &Allocated<ArmOp>, code: &mut Code) {
        // A conditional branch reaches 1 MiB, and no operation takes more than ten words.
        let far = function.length() > (1 << 20) / 40;
        function.emit(&mut assembler::Assembler { code, frame: &function.frame, far });
    }
}
