//! The library functions for atomic operations. There is one thread.

use phizz_platform::machine::runtime::AtomicRoutine::{self, *};
use phizz_platform::machine::runtime::Combination;

use super::{aligned, signed, unsigned};
use crate::memory::Memory;
use crate::{Access, CallError};

/// `bits` is the routine's. Above their widths, the arguments hold anything.
pub fn run(
    routine: AtomicRoutine,
    bits: u32,
    arguments: [u128; 4],
    memory: &mut Memory,
) -> Result<u128, CallError> {
    let ([first, second, third, _], words) = (arguments, arguments.map(|it| it as u64));
    let swap =
        |expected, value| move |old| if old == unsigned(expected, bits) { value } else { old };
    let [size, object, other, last] = words;
    match routine {
        Load => memory.read_integer(aligned(words[0], bits)?, bits),
        Fetch(how) => update(memory, words[0], bits, |old| combined(how, old, second, bits)),
        FetchReordered(how) => {
            update(memory, words[1], bits, |old| combined(how, old, first, bits))
        }
        CompareAndSwap => update(memory, words[0], bits, swap(second, third)),
        CompareAndSwapReordered => update(memory, words[2], bits, swap(first, second)),
        CompareExchange => {
            let expected = memory.read_integer(words[1], bits)?;
            let old = update(memory, words[0], bits, swap(expected, third))?;
            if old != expected {
                memory.write_integer(words[1], bits, old)?;
            }
            Ok((old == expected).into())
        }
        LoadBytes => write(&read(memory, object, size)?, memory, other),
        StoreBytes => write(&read(memory, other, size)?, memory, object),
        ExchangeBytes => {
            let old = read(memory, object, size)?;
            write(&read(memory, other, size)?, memory, object)?;
            write(&old, memory, last)
        }
        CompareExchangeBytes => match read(memory, object, size)? {
            old if old != read(memory, other, size)? => write(&old, memory, other),
            _ => write(&read(memory, last, size)?, memory, object).map(|_| 1),
        },
        Fence => Ok(0),
    }
}

/// Gives what memory held.
fn update(
    memory: &mut Memory,
    address: u64,
    bits: u32,
    new: impl FnOnce(u128) -> u128,
) -> Result<u128, CallError> {
    let old = memory.read_integer(aligned(address, bits)?, bits)?;
    memory.write_integer(address, bits, new(old)).map(|()| old)
}

fn combined(how: Combination, old: u128, value: u128, bits: u32) -> u128 {
    let is_less = |is_signed| match is_signed {
        true => signed(old, bits) < signed(value, bits),
        false => old < unsigned(value, bits),
    };
    match how {
        Combination::Sum => old.wrapping_add(value),
        Combination::Difference => old.wrapping_sub(value),
        Combination::And => old & value,
        Combination::AndNot => old & !value,
        Combination::Nand => !(old & value),
        Combination::Or => old | value,
        Combination::Xor => old ^ value,
        Combination::Least { is_signed } if is_less(is_signed) => old,
        Combination::Greatest { is_signed } if !is_less(is_signed) => old,
        Combination::Value | Combination::Least { .. } | Combination::Greatest { .. } => value,
    }
}

fn read(memory: &mut Memory, address: u64, size: u64) -> Result<Vec<u8>, CallError> {
    Ok(memory.bytes(address, size, Access::Read)?.to_vec())
}

/// Gives false.
fn write(bytes: &[u8], memory: &mut Memory, address: u64) -> Result<u128, CallError> {
    memory.bytes(address, bytes.len() as u64, Access::Write)?.copy_from_slice(bytes);
    Ok(0)
}
