//! Tells the code's own traps from what Unicorn lacks.

use iced_x86::{Decoder, DecoderOptions};

use crate::{Architecture, Fault, Region};

/// Finds AVX instructions, which Unicorn would run wrongly without a word: it takes one for the SSE
/// instruction with the same opcode. BMI has the same prefix, and Unicorn gets some of that wrong too.
#[derive(Default)]
pub struct Avx {
    /// The offsets, in rising order, at which one could start. Code may hold data, so only a
    /// block's real start tells whether one does.
    suspects: Vec<usize>,
    /// Empty without suspects.
    code: Vec<u8>,
}

impl Avx {
    pub fn new(architecture: Architecture, code: &[u8]) -> Avx {
        if architecture != Architecture::X86_64 {
            return Avx::default();
        }
        let suspects: Vec<_> =
            (0..code.len()).filter(|&offset| starts_with_avx(&code[offset..])).collect();
        let code = if suspects.is_empty() { Vec::new() } else { code.to_vec() };
        Avx { suspects, code }
    }

    pub fn is_in_block(&self, offset: usize, size: usize) -> bool {
        let later = &self.suspects[self.suspects.partition_point(|&suspect| suspect < offset)..];
        if later.first().is_none_or(|suspect| suspect - offset >= size) {
            return false;
        }
        let instructions = Decoder::new(64, &self.code[offset..], DecoderOptions::NONE).into_iter();
        let mut starts = instructions
            .map(|instruction| instruction.ip() as usize)
            .take_while(|&start| start < size);
        starts.any(|start| later.binary_search(&(offset + start)).is_ok())
    }
}

fn starts_with_avx(code: &[u8]) -> bool {
    matches!(code, [0xc4 | 0xc5, ..])
        && !Decoder::new(64, code, DecoderOptions::NONE).decode().is_invalid()
}

/// The fault for a processor exception at `address`, where the memory holds `code`. Unicorn gives
/// no exception number for an x86 instruction that it cannot decode.
pub fn explain(
    architecture: Architecture,
    exception: Option<u32>,
    address: u64,
    code: &[u8],
) -> Fault {
    const X86_DIVIDE_ERROR: u32 = 0;
    const ARM_UNDEFINED: u32 = 1;
    let trap = Fault::Trap { offset: address.wrapping_sub(Region::Code.base()) };
    match (architecture, exception, code) {
        (Architecture::X86_64, Some(X86_DIVIDE_ERROR), _) => Fault::Division,
        // ud2, ud1 and ud0; then udf.
        (Architecture::X86_64, None, [0x0f, 0x0b | 0xb9 | 0xff, ..])
        | (Architecture::AArch64, Some(ARM_UNDEFINED), [_, _, 0, 0, ..]) => trap,
        (_, None, _) | (Architecture::AArch64, Some(ARM_UNDEFINED), _) => {
            Fault::Unsupported("an instruction".into())
        }
        _ => trap,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `vpxor ymm0, ymm0, ymm0`
    const AVX: [u8; 4] = [0xc5, 0xfd, 0xef, 0xc0];

    #[test]
    fn avx_counts_only_where_an_instruction_starts() {
        let (nop, move_immediate) = ([0x90], [0xb8]);
        let avx = |before: &[u8]| Avx::new(Architecture::X86_64, &[before, &AVX].concat());
        assert!(avx(&nop).is_in_block(0, 5));
        assert!(!avx(&nop).is_in_block(0, 1));
        assert!(!avx(&move_immediate).is_in_block(0, 5));
        // The first byte is data here, as in a jump table.
        assert!(avx(&move_immediate).is_in_block(1, 4));
    }
}
