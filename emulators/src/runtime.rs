//! The library functions that compiled code calls, carried out on the host.
//!
//! Each gives no more than its contract promises: `memcmp`'s magnitude is junk, for instance.

use std::iter::repeat_n;

use phizz_platform::machine::Operation::{self, *};
use phizz_platform::machine::RuntimeFunctions;

use crate::memory::Memory;
use crate::{Access, CallError, Junk};

const INT_BITS: u32 = 32;

/// The widths of what a function takes and gives.
pub struct Signature {
    /// The number and width of the integers, and then of the pointers and counts.
    groups: [(usize, u32); 2],
    pub result: u32,
}

impl Signature {
    pub fn of(function: &RuntimeFunctions, bits: u32, word_bits: u32) -> Signature {
        let (integers, words, result) = match function.operation {
            Memcpy | Memmove | Memset | MemsetReordered => (0, 3, word_bits),
            Memcmp | Bcmp => (0, 3, INT_BITS),
            Bzero => (0, 2, 0),
            Strlen => (0, 1, word_bits),
            StackCheckFailed => (0, 0, 0),
            Divide { .. } | Remainder { .. } | Multiply => (2, 0, bits),
            DivideWithRemainder { .. } => (2, 0, 2 * bits),
            MultiplyWithOverflow => (2, 1, bits),
            ShiftLeft | ShiftRight { .. } => (1, 1, bits),
            LeadingZeros | TrailingZeros | CountOnes => (1, 0, INT_BITS),
        };
        let result = if function.is_void { 0 } else { result };
        Signature { groups: [(integers, bits), (words, word_bits)], result }
    }

    pub fn parameters(&self) -> impl Iterator<Item = u32> {
        self.groups.into_iter().flat_map(|(count, bits)| repeat_n(bits, count))
    }
}

/// The low `bits` of a value, as a signed number.
pub fn signed(value: u128, bits: u32) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}

fn unsigned(value: u128, bits: u32) -> u128 {
    value & u128::MAX >> (128 - bits)
}

/// `bits` is as in [`RuntimeFunctions`]. Above their widths, arguments and result hold anything.
pub fn run(
    operation: Operation,
    bits: u32,
    arguments: [u128; 3],
    memory: &mut Memory,
    junk: &mut Junk,
) -> Result<u128, CallError> {
    let ([left, right, _], [first, second, third]) = (arguments, arguments.map(|it| it as u64));
    let (left, right) = (unsigned(left, bits), unsigned(right, bits));
    let (signed_left, signed_right) = (signed(left, bits), signed(right, bits));
    let divide = |is_signed| match is_signed {
        _ if right == 0 => Err(CallError::Division),
        true => Ok([i128::wrapping_div, i128::wrapping_rem]
            .map(|it| it(signed_left, signed_right) as u128)),
        false => Ok([left / right, left % right]),
    };
    let aligned = |address: u64| match address % u64::from(bits / 8) {
        0 => Ok(address),
        _ => Err(CallError::MisalignedAccess { address }),
    };
    let mut fill = |byte: u64, length| {
        memory.bytes(aligned(first)?, length, Access::Write)?.fill(byte as u8);
        Ok(first.into())
    };
    Ok(match operation {
        StackCheckFailed => return Err(CallError::SmashedStack),
        Memset => return fill(second, third),
        MemsetReordered => return fill(third, second),
        Bzero => return fill(0, second),
        Memcpy if first != second && first.abs_diff(second) < third => {
            return Err(CallError::OverlappingCopy);
        }
        Memcpy | Memmove => {
            let source = memory.bytes(aligned(second)?, third, Access::Read)?.to_vec();
            memory.bytes(aligned(first)?, third, Access::Write)?.copy_from_slice(&source);
            first.into()
        }
        Memcmp | Bcmp => {
            let magnitude = (junk.word() % 255 + 1) as i32;
            let is_reversed = operation == Bcmp && junk.word() & 1 == 1;
            let left = memory.bytes(first, third, Access::Read)?.to_vec();
            let order = left.as_slice().cmp(memory.bytes(second, third, Access::Read)?);
            (if is_reversed { order.reverse() } else { order } as i32 * magnitude) as u128
        }
        Strlen => {
            let bytes = memory.tail(first, Access::Read)?;
            let (access, address) = (Access::Read, first + bytes.len() as u64);
            let length = bytes.iter().position(|&byte| byte == 0);
            length.ok_or(CallError::WildAccess { access, address })? as u128
        }
        Divide { is_signed } => divide(is_signed)?[0],
        Remainder { is_signed } => divide(is_signed)?[1],
        DivideWithRemainder { is_signed } => {
            divide(is_signed).map(|[quotient, rest]| rest << bits | unsigned(quotient, bits))?
        }
        Multiply => left.wrapping_mul(right),
        MultiplyWithOverflow => {
            let product = left.wrapping_mul(right);
            let overflows = signed_left.checked_mul(signed_right) != Some(signed(product, bits));
            memory.write_integer(third, INT_BITS, overflows.into())?;
            product
        }
        ShiftLeft => left << (second as u32 % bits),
        ShiftRight { is_signed: false } => left >> (second as u32 % bits),
        ShiftRight { is_signed: true } => (signed_left >> (second as u32 % bits)) as u128,
        LeadingZeros | TrailingZeros if left == 0 => junk.word().into(),
        LeadingZeros => (left.leading_zeros() + bits - 128).into(),
        TrailingZeros => left.trailing_zeros().into(),
        CountOnes => left.count_ones().into(),
    })
}
