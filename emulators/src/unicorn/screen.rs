//! Keeps from Unicorn what it would run although hardware would not, or would run wrongly.
//!
//! Code may hold data, so only a block that is about to run is decoded, and only once.

use phizz_platform::machine::{Cpu, Rules};

use super::returns::Authentication;
use crate::rules::{aarch64, x86};
use crate::{CallError, Image};

/// Checks the instructions that start in the first `size` bytes of `code`, which lies at `offset`.
pub fn check_block(cpu: &Cpu, code: &[u8], offset: u64, size: usize) -> Result<(), CallError> {
    let (mut start, bits) = (0, cpu.space.word_bits());
    while start < size.min(code.len()) {
        let (rest, offset) = (&code[start..], offset + start as u64);
        start += match (cpu.rules, rest.first_chunk()) {
            (Rules::X86, _) => {
                let length = x86::check(bits, rest, offset)?;
                // Unicorn takes AVX for the SSE instruction with the same opcode. BMI has the same
                // prefix, and it gets some of that wrong too.
                if x86::has_vex_prefix(bits, rest) {
                    return Err(CallError::Unsupported("AVX".into()));
                }
                // With the least integer for a length, Unicorn itself reads out of bounds.
                if x86::may_compare_counted_strings(&rest[..length]) {
                    return Err(CallError::Unsupported("`pcmpestri`".into()));
                }
                length
            }
            (Rules::AArch64, Some(&word)) => {
                aarch64::check(u32::from_le_bytes(word), offset).map(|()| 4)?
            }
            (Rules::AArch64, None) | (Rules::Encodings(_), _) => break,
        };
    }
    Ok(())
}

/// The first and last address of each AArch64 function whose accesses need a check of alignment, or
/// that signs its return address.
pub fn watched_functions(image: &Image) -> Vec<(u64, u64)> {
    let base = image.address_map.base(crate::Region::Code);
    let mut starts = Vec::from_iter(image.functions.iter().copied().chain([base]));
    starts.sort_unstable();
    let words = (base..).step_by(4).zip(image.code.as_chunks().0);
    let is_risky = |word| aarch64::may_misalign(word) || Authentication::of(word).is_some();
    let risky = words.filter(|&(_, &word)| is_risky(u32::from_le_bytes(word)));
    let function = |(address, _)| {
        let next = starts.partition_point(|&start| start <= address);
        let end = base + image.code.len() as u64;
        (starts[next - 1], starts.get(next).map_or(end, |&start| start.min(end)) - 1)
    };
    let mut functions = Vec::from_iter(risky.map(function));
    functions.dedup();
    functions
}
