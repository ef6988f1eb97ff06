//! The library functions that compiled code calls, carried out on the host.
//!
//! Each gives no more than its contract promises: `memcmp`'s magnitude is junk, for instance.

use std::cmp::Ordering;

use strum::{EnumString, FromRepr};

use crate::memory::Memory;
use crate::{Access, AddressMap, CallError, Junk, Region};

/// The distance between entry points. The first slot is where a whole call returns to.
pub(crate) const SLOT_BYTES: u64 = 16;
/// How much of the stack below its caller's a runtime function overwrites.
pub(crate) const RUNTIME_FRAME_BYTES: u64 = 256;

/// A function in [`Region::Runtime`]. The `strum` names are the linker's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
pub enum RuntimeFunction {
    /// Stands for every other symbol. Calling it is [`CallError::Unsupported`]. Its bytes can be read,
    /// which is all that `__stack_chk_guard` needs.
    Unknown = 1,
    Memcpy,
    Memmove,
    Memset,
    Memcmp,
    Bcmp,
    Strlen,
    #[strum(serialize = "__divti3")]
    SignedDivide,
    #[strum(serialize = "__udivti3")]
    UnsignedDivide,
    #[strum(serialize = "__modti3")]
    SignedRemainder,
    #[strum(serialize = "__umodti3")]
    UnsignedRemainder,
    #[strum(serialize = "__multi3")]
    Multiply,
    #[strum(serialize = "__muloti4")]
    MultiplyWithOverflow,
    #[strum(serialize = "__ashlti3")]
    ShiftLeft,
    #[strum(serialize = "__lshrti3")]
    LogicalShiftRight,
    #[strum(serialize = "__ashrti3")]
    ArithmeticShiftRight,
    #[strum(serialize = "__stack_chk_fail")]
    StackCheckFailed,
}

impl RuntimeFunction {
    pub fn named(symbol: &str) -> RuntimeFunction {
        symbol.parse().unwrap_or(RuntimeFunction::Unknown)
    }

    pub fn address(self, address_map: AddressMap) -> u64 {
        address_map.base(Region::Runtime) + self as u64 * SLOT_BYTES
    }

    pub(crate) fn in_slot(slot: u64) -> RuntimeFunction {
        RuntimeFunction::from_repr(slot as usize).unwrap_or(RuntimeFunction::Unknown)
    }

    /// Takes the first five argument registers, and gives the two result registers, low first.
    pub(crate) fn run(
        self,
        arguments: [u64; 5],
        memory: &mut Memory,
        junk: &mut Junk,
    ) -> Result<u128, CallError> {
        use RuntimeFunction::*;
        let [first, second, third, fourth, fifth] = arguments;
        let pair = |low: u64, high: u64| u128::from(high) << 64 | u128::from(low);
        let (left, right) = (pair(first, second), pair(third, fourth));
        let (signed_left, signed_right) = (left as i128, right as i128);
        let upper = junk.word();
        Ok(match self {
            Unknown => return Err(CallError::Unsupported("a library function".into())),
            StackCheckFailed => return Err(CallError::SmashedStack),
            Memcpy if first != second && first.abs_diff(second) < third => {
                return Err(CallError::OverlappingCopy);
            }
            Memcpy | Memmove => {
                let source = memory.bytes(second, third, Access::Read)?.to_vec();
                memory.write(first, &source)?;
                pair(first, upper)
            }
            Memset => {
                memory.bytes(first, third, Access::Write)?.fill(second as u8);
                pair(first, upper)
            }
            Memcmp | Bcmp => {
                let magnitude = (junk.word() % 255 + 1) as i32;
                let is_reversed = self == Bcmp && junk.word() & 1 == 1;
                let order = compare(memory, first, second, third)?;
                let order = if is_reversed { order.reverse() } else { order };
                pair(junk.above((order as i32 * magnitude) as u64, 32), upper)
            }
            Strlen => pair(string_length(memory, first)?, upper),
            SignedDivide | UnsignedDivide | SignedRemainder | UnsignedRemainder if right == 0 => {
                return Err(CallError::Division);
            }
            SignedDivide => signed_left.wrapping_div(signed_right) as u128,
            UnsignedDivide => left / right,
            SignedRemainder => signed_left.wrapping_rem(signed_right) as u128,
            UnsignedRemainder => left % right,
            Multiply => left.wrapping_mul(right),
            MultiplyWithOverflow => {
                let (product, overflows) = signed_left.overflowing_mul(signed_right);
                memory.write(fifth, &u32::from(overflows).to_le_bytes())?;
                product as u128
            }
            ShiftLeft => left.wrapping_shl(third as u32),
            LogicalShiftRight => left.wrapping_shr(third as u32),
            ArithmeticShiftRight => signed_left.wrapping_shr(third as u32) as u128,
        })
    }
}

fn compare(memory: &mut Memory, left: u64, right: u64, length: u64) -> Result<Ordering, CallError> {
    let left = memory.bytes(left, length, Access::Read)?.to_vec();
    Ok(left.as_slice().cmp(memory.bytes(right, length, Access::Read)?))
}

fn string_length(memory: &mut Memory, string: u64) -> Result<u64, CallError> {
    let bytes = memory.tail(string, Access::Read)?;
    let beyond =
        CallError::WildAccess { access: Access::Read, address: string + bytes.len() as u64 };
    bytes.iter().position(|&byte| byte == 0).map(|length| length as u64).ok_or(beyond)
}
