//! An image's code, decoded once.
//!
//! A word that is unknown faults only if it is reached. A broken MOVPRFX pair faults as soon as its
//! function is entered, because the code is wrong whether or not an input takes that path.

use super::decode::{Instruction, decode};
use super::prefix::Pairing;
use crate::{Fault, Image, Region};

/// Whether a function starts at an instruction, and under which convention.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    None,
    Function,
    VectorFunction,
}

#[derive(Default)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    /// One for each instruction.
    pub entries: Vec<Entry>,
}

/// The index of the instruction at `address`. It is out of range if there is none.
#[inline]
pub fn index_of(address: u64) -> usize {
    address.wrapping_sub(Region::Code.base()).rotate_right(2) as usize
}

impl Program {
    pub fn load(&mut self, image: &Image) {
        let words = image.code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
        self.entries.clear();
        self.entries.resize(words.len(), Entry::None);
        let plain = image.functions.iter().map(|&address| (address, Entry::Function));
        let vector = image.vector_functions.iter().map(|&address| (address, Entry::VectorFunction));
        for (address, kind) in plain.chain(vector) {
            if let Some(entry) = self.entries.get_mut(index_of(address)) {
                *entry = kind;
            }
        }
        self.instructions.clear();
        let (mut function, mut previous) = (None, Pairing::Alone);
        // The code is followed by zeros, which a last prefix would be paired with.
        for (index, word) in words.chain([0]).enumerate() {
            let decoded = decode(word);
            // An SVE instruction that is not modelled may well take a prefix.
            let can_judge = decoded.is_some() || word >> 25 & 15 != 2;
            let instruction = decoded.unwrap_or_else(|| undecoded(word, index));
            if can_judge && let Err(error) = previous.check(instruction.pairing) {
                let fault = Fault::IllegalPrefix { offset: 4 * (index as u64 - 1), error };
                for place in [index - 1].into_iter().chain(function) {
                    self.instructions[place] = Instruction::failing(fault.clone());
                }
                function = None;
            }
            if self.entries.get(index).is_some_and(|&entry| entry != Entry::None) {
                function = Some(index);
            }
            previous = instruction.pairing;
            self.instructions.push(instruction);
        }
    }
}

fn undecoded(word: u32, index: usize) -> Instruction {
    // UDF, BRK and HLT.
    let is_trap = word >> 16 == 0 || matches!(word & 0xffe0_001f, 0xd420_0000 | 0xd440_0000);
    Instruction::failing(match is_trap {
        true => Fault::Trap { offset: 4 * index as u64 },
        false => Fault::Unsupported(format!("the instruction {word:#010x}")),
    })
}
