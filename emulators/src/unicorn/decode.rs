//! Tells the code's own traps from what Unicorn lacks.

use iced_x86::{Decoder, DecoderOptions, Instruction, Register};

use crate::{Architecture, Fault, Image, Region};

/// The addresses, in rising order, of instructions that Unicorn would run wrongly without a word:
/// it takes an AVX instruction for the SSE one with the same opcode.
pub fn misread_instructions(architecture: Architecture, image: &Image) -> Vec<u64> {
    let mut addresses = Vec::new();
    if architecture != Architecture::X86_64 {
        return addresses;
    }
    let base = Region::Code.base();
    let mut decoder = Decoder::new(64, &image.code, DecoderOptions::NONE);
    let mut instruction = Instruction::default();
    while decoder.can_decode() {
        let offset = decoder.position();
        decoder.decode_out(&mut instruction);
        if matches!(image.code[offset], 0xc4 | 0xc5) && uses_vectors(&instruction) {
            addresses.push(base + offset as u64);
        }
    }
    addresses
}

fn uses_vectors(instruction: &Instruction) -> bool {
    let vectors = Register::XMM0..=Register::ZMM31;
    (0..instruction.op_count()).any(|operand| vectors.contains(&instruction.op_register(operand)))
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
