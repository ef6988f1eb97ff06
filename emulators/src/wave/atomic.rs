//! What an atomic instruction makes of the value in memory. Lanes take their turns in order.

use super::instruction::MemoryInstruction;
use super::operand::Registers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    Swap,
    CompareSwap,
    Add,
    Subtract,
    /// Subtracts, but stops at zero.
    ClampedSubtract,
    SignedMinimum,
    UnsignedMinimum,
    SignedMaximum,
    UnsignedMaximum,
    And,
    Or,
    Xor,
    /// Counts up to the operand, and then starts again at zero.
    Increment,
    /// Counts down to zero, and then starts again at the operand.
    Decrement,
    /// Only of singles. It rounds to nearest and keeps subnormals.
    FloatAdd,
    FloatMinimum,
    FloatMaximum,
}

#[derive(Clone, Copy)]
pub struct AtomicInstruction {
    /// Its `data` gets the old value, unless it `is_store`.
    pub access: MemoryInstruction,
    pub update: Update,
    pub operand: Registers,
    /// What [`Update::CompareSwap`] expects. For any other it is the operand.
    pub expected: Registers,
}

impl Update {
    /// The new value, in the low `words`. The operands are zero above those.
    pub fn apply(self, [old, operand, expected]: [u64; 3], words: u8) -> u64 {
        let signed = |&bits: &u64| if words == 1 { i64::from(bits as i32) } else { bits as i64 };
        match self {
            Update::CompareSwap if old != expected => old,
            Update::Swap | Update::CompareSwap => operand,
            Update::Add => old.wrapping_add(operand),
            Update::Subtract => old.wrapping_sub(operand),
            Update::ClampedSubtract => old.saturating_sub(operand),
            Update::SignedMinimum => std::cmp::min_by_key(old, operand, signed),
            Update::SignedMaximum => std::cmp::max_by_key(old, operand, signed),
            Update::UnsignedMinimum => old.min(operand),
            Update::UnsignedMaximum => old.max(operand),
            Update::And => old & operand,
            Update::Or => old | operand,
            Update::Xor => old ^ operand,
            Update::Increment if old >= operand => 0,
            Update::Increment => old + 1,
            Update::Decrement if old == 0 || old > operand => operand,
            Update::Decrement => old - 1,
            Update::FloatAdd => {
                (f32::from_bits(old as u32) + f32::from_bits(operand as u32)).to_bits().into()
            }
            Update::FloatMinimum => extreme([old, operand], words, true),
            Update::FloatMaximum => extreme([old, operand], words, false),
        }
    }
}

/// A signalling NaN wins and is made quiet, a quiet one loses, and a negative zero is the less.
fn extreme(floats @ [first, second]: [u64; 2], words: u8, is_minimum: bool) -> u64 {
    let (sign, infinity, quiet): (u64, u64, u64) =
        if words == 1 { (1 << 31, 0xff << 23, 1 << 22) } else { (1 << 63, 0x7ff << 52, 1 << 51) };
    let is_nan = |bits: u64| bits & !sign > infinity;
    let rank = |bits: u64| if bits & sign == 0 { bits as i64 } else { !(bits & !sign) as i64 };
    match floats.into_iter().find(|&bits| is_nan(bits) && bits & quiet == 0) {
        Some(signalling) => signalling | quiet,
        None if is_nan(first) => second,
        None if is_nan(second) || (rank(first) < rank(second)) == is_minimum => first,
        None => second,
    }
}
