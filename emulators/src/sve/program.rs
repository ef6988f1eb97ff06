//! An image's code, decoded once.
//!
//! A word that is unknown faults only if it is reached. A broken MOVPRFX pair faults as soon as its
//! function is entered, because the code is wrong whether or not an input takes that path.

use super::cpu::General;
use super::decode::{Instruction, decode};
use super::prefix::Pairing;
use crate::rules::aarch64::{self, Alignment};
use crate::{CallError, Image, Region};

/// Whether a function starts at an instruction, and under which convention.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    None,
    Function,
    VectorFunction,
}

#[derive(Default)]
pub struct Program {
    base: u64,
    pub instructions: Vec<Instruction>,
    /// One for each instruction.
    pub entries: Vec<Entry>,
}

impl Program {
    /// The index of the instruction at `address`. It is out of range if there is none.
    #[inline]
    pub fn index_of(&self, address: u64) -> usize {
        address.wrapping_sub(self.base).rotate_right(2) as usize
    }

    pub fn load(&mut self, image: &Image) {
        self.base = image.address_map.base(Region::Code);
        let words = image.code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
        self.entries.clear();
        self.entries.resize(words.len(), Entry::None);
        let plain = image.functions.iter().map(|&address| (address, Entry::Function));
        let vector = image.vector_functions.iter().map(|&address| (address, Entry::VectorFunction));
        for (address, kind) in plain.chain(vector) {
            let index = self.index_of(address);
            if let Some(entry) = self.entries.get_mut(index) {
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
            let instruction = under_rules(decoded, word, 4 * index as u64);
            if can_judge && let Err(error) = previous.check(instruction.pairing) {
                let illegal = CallError::IllegalPrefix { offset: 4 * (index as u64 - 1), error };
                for place in [index - 1].into_iter().chain(function) {
                    self.instructions[place] = Instruction::failing(illegal.clone());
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

/// What a word does when it is reached.
fn under_rules(decoded: Option<Instruction>, word: u32, offset: u64) -> Instruction {
    match (decoded, aarch64::check(word, offset)) {
        (None, _) if aarch64::is_trap(word) => Instruction::failing(CallError::Trap { offset }),
        (_, Err(error)) => Instruction::failing(error),
        (None, _) => {
            Instruction::failing(CallError::Unsupported(format!("the instruction {word:#010x}")))
        }
        (Some(Instruction { action, pairing }), _)
            if Alignment::of(word) == Some(Alignment::Stack) =>
        {
            let checked = Instruction::fallible(move |cpu| match cpu.read(General::STACK) % 16 {
                0 => action(cpu),
                _ => Err(CallError::MisalignedStackAccess.into()),
            });
            checked.paired(pairing)
        }
        (Some(instruction), _) => instruction,
    }
}
