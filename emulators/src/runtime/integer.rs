//! The library functions on integers and memory.

use phizz_platform::machine::runtime::CType;
use phizz_platform::machine::runtime::Operation::{self, *};

use super::{aligned, signed, unsigned};
use crate::memory::Memory;
use crate::{Access, CallError, Junk};

/// `bits` is the routine's. Above their widths, arguments and result hold anything.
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
    let aligned = |address| aligned(address, bits);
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
            memory.write_integer(third, CType::INT.bits(), overflows.into())?;
            product
        }
        ShiftLeft => left << (second as u32 % bits),
        ShiftRight { is_signed: false } => left >> (second as u32 % bits),
        ShiftRight { is_signed: true } => (signed_left >> (second as u32 % bits)) as u128,
        LeadingZeros | TrailingZeros if left == 0 => junk.word().into(),
        LeadingZeros => (left.leading_zeros() + bits - 128).into(),
        TrailingZeros => left.trailing_zeros().into(),
        CountOnes => left.count_ones().into(),
        String { .. } | Atomic(_) | Float(_) => {
            unreachable!("{operation:?} has a module of its own")
        }
    })
}
