//! The library functions that compiled code calls, and their places in [`Region::Runtime`].

use self::Operation::*;
use super::{AddressMap, Machine, Region};

/// The distance between entry points.
pub const SLOT_BYTES: u64 = 16;
/// The first slot is where a whole call returns to. The second stands for every unknown symbol. Its
/// bytes can be read, which is all that `__stack_chk_guard` needs.
const FIRST_SLOT: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Memcpy,
    Memmove,
    Memset,
    /// It takes the length before the byte.
    MemsetReordered,
    Bzero,
    Memcmp,
    Bcmp,
    Strlen,
    StackCheckFailed,
    Divide {
        is_signed: bool,
    },
    Remainder {
        is_signed: bool,
    },
    /// The remainder follows the quotient in the result registers.
    DivideWithRemainder {
        is_signed: bool,
    },
    Multiply,
    MultiplyWithOverflow,
    ShiftLeft,
    ShiftRight {
        is_signed: bool,
    },
    LeadingZeros,
    TrailingZeros,
    CountOnes,
}

/// Functions that differ only in their width.
pub struct RuntimeFunctions {
    pub operation: Operation,
    /// The width of the first one's integers, or the alignment of its pointers in bits. Each further
    /// function doubles it.
    pub bits: u32,
    pub names: &'static [&'static str],
    /// Whether they lack the operation's usual result.
    pub is_void: bool,
}

impl RuntimeFunctions {
    pub const fn new(operation: Operation, bits: u32, names: &'static [&'static str]) -> Self {
        RuntimeFunctions { operation, bits, names, is_void: false }
    }

    pub const fn void(self) -> Self {
        RuntimeFunctions { is_void: true, ..self }
    }
}

/// Those of the C library and libgcc.
const COMMON: &[RuntimeFunctions] = {
    type Functions = RuntimeFunctions;
    &[
        Functions::new(Memcpy, 8, &["memcpy"]),
        Functions::new(Memmove, 8, &["memmove"]),
        Functions::new(Memset, 8, &["memset"]),
        Functions::new(Memcmp, 8, &["memcmp"]),
        Functions::new(Bcmp, 8, &["bcmp"]),
        Functions::new(Strlen, 8, &["strlen"]),
        Functions::new(StackCheckFailed, 8, &["__stack_chk_fail", "__stack_chk_fail_local"]),
        Functions::new(Divide { is_signed: true }, 32, &["__divsi3", "__divdi3", "__divti3"]),
        Functions::new(Divide { is_signed: false }, 32, &["__udivsi3", "__udivdi3", "__udivti3"]),
        Functions::new(Remainder { is_signed: true }, 32, &["__modsi3", "__moddi3", "__modti3"]),
        Functions::new(
            Remainder { is_signed: false },
            32,
            &["__umodsi3", "__umoddi3", "__umodti3"],
        ),
        Functions::new(Multiply, 32, &["__mulsi3", "__muldi3", "__multi3"]),
        Functions::new(MultiplyWithOverflow, 32, &["__mulosi4", "__mulodi4", "__muloti4"]),
        Functions::new(ShiftLeft, 64, &["__ashldi3", "__ashlti3"]),
        Functions::new(ShiftRight { is_signed: true }, 64, &["__ashrdi3", "__ashrti3"]),
        Functions::new(ShiftRight { is_signed: false }, 64, &["__lshrdi3", "__lshrti3"]),
        Functions::new(LeadingZeros, 32, &["__clzsi2", "__clzdi2", "__clzti2"]),
        Functions::new(TrailingZeros, 32, &["__ctzsi2", "__ctzdi2", "__ctzti2"]),
        Functions::new(CountOnes, 32, &["__popcountsi2", "__popcountdi2", "__popcountti2"]),
    ]
};

impl Machine {
    /// Each function in the order of the slots, with its place among its kin.
    fn runtime_functions(self) -> impl Iterator<Item = (&'static RuntimeFunctions, usize)> {
        let all = COMMON.iter().chain(self.cpu().map_or(&[][..], |cpu| cpu.runtime));
        all.flat_map(|kin| (0..kin.names.len()).map(move |index| (kin, index)))
    }

    /// Where an undefined symbol leads.
    pub fn runtime_address(self, symbol: &str, map: AddressMap) -> u64 {
        let index = self.runtime_functions().position(|(kin, index)| kin.names[index] == symbol);
        let slot = index.map_or(FIRST_SLOT - 1, |index| FIRST_SLOT + index as u64);
        map.base(Region::Runtime) + slot * SLOT_BYTES
    }

    /// The function in a slot, and its width.
    pub fn runtime_function(self, slot: u64) -> Option<(&'static RuntimeFunctions, u32)> {
        let (kin, index) = self.runtime_functions().nth(slot.checked_sub(FIRST_SLOT)? as usize)?;
        Some((kin, kin.bits << index))
    }
}
