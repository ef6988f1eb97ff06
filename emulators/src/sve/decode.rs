//! Turns a word into an instruction that is ready to run.
//!
//! Each family of instructions lists its [`Form`]s. A form's function refuses every word that is
//! reserved, unpredictable or not modelled, so whatever decodes has exactly one meaning.

use std::sync::LazyLock;

use super::cpu::{Cpu, General, Register};
use super::lanes::{mask, repeat, rotate_right};
use super::prefix::Pairing;
use super::{scalar, vector};
use crate::CallError;
pub use crate::word::Word;

/// The error is boxed, so that the usual outcome fits in a register.
pub type Outcome = Result<(), Box<CallError>>;

pub struct Instruction {
    pub action: Box<dyn Fn(&mut Cpu) -> Outcome>,
    pub pairing: Pairing,
}

impl Instruction {
    pub fn new(action: impl Fn(&mut Cpu) + 'static) -> Instruction {
        Instruction::fallible(move |cpu| {
            action(cpu);
            Ok(())
        })
    }

    pub fn fallible(action: impl Fn(&mut Cpu) -> Outcome + 'static) -> Instruction {
        Instruction { action: Box::new(action), pairing: Pairing::Alone }
    }

    pub fn failing(error: CallError) -> Instruction {
        Instruction::fallible(move |_| Err(error.clone().into()))
    }

    pub fn paired(self, pairing: Pairing) -> Instruction {
        Instruction { pairing, ..self }
    }
}

/// The words that share a layout.
pub struct Form {
    /// From bit 31 down. Digits are fixed; `o` chooses the operation and `s` a size, and the tests
    /// try every value of those two; other letters are operands.
    pub pattern: &'static str,
    pub decode: fn(Word) -> Option<Instruction>,
}

pub const fn form(pattern: &'static str, decode: fn(Word) -> Option<Instruction>) -> Form {
    Form { pattern, decode }
}

impl Form {
    pub fn all() -> impl Iterator<Item = &'static Form> {
        scalar::FAMILIES.iter().chain(vector::FAMILIES).copied().flatten()
    }

    /// The bits at which the pattern has one of `letters`.
    pub fn bits(&self, letters: &str) -> u32 {
        let pattern = self.pattern.chars().filter(|&letter| letter != ' ');
        pattern.fold(0, |bits, letter| bits << 1 | u32::from(letters.contains(letter)))
    }
}

struct Candidate {
    fixed: u32,
    ones: u32,
    form: &'static Form,
}

pub fn decode(word: u32) -> Option<Instruction> {
    static BY_TOP_BYTE: LazyLock<[Vec<Candidate>; 256]> = LazyLock::new(|| {
        let mut table = [const { Vec::new() }; 256];
        for form in Form::all() {
            let (fixed, ones) = (form.bits("01"), form.bits("1"));
            for byte in (0..256).filter(|byte| byte & fixed >> 24 == ones >> 24) {
                table[byte as usize].push(Candidate { fixed, ones, form });
            }
        }
        table
    });
    (BY_TOP_BYTE[word as usize >> 24].iter())
        .filter(|candidate| word & candidate.fixed == candidate.ones)
        .find_map(|candidate| (candidate.form.decode)(Word(word)))
}

/// Refuses a word unless `condition` holds.
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// The registers are named for their usual places: `d` at bit 0, `n` at 5 and `m` at 16.
impl Word {
    /// The number that these bits spell, the first being the highest.
    pub fn gather<const N: usize>(self, positions: [u32; N]) -> u32 {
        positions.iter().fold(0, |number, &position| number << 1 | u32::from(self.bit(position)))
    }

    /// The entry of `table` that the field from bit `low` up chooses.
    pub fn choose<T: Copy, const N: usize>(self, low: u32, table: [T; N]) -> T {
        table[(self.0 >> low) as usize % N]
    }

    pub fn size(self) -> u32 {
        self.field(23, 22)
    }

    /// The size of lanes that hold floats, which are never bytes.
    pub fn float_size(self) -> Option<u32> {
        Some(self.size()).filter(|&size| size > 0)
    }

    /// The width of a scalar instruction's registers.
    pub fn width(self) -> u32 {
        self.choose(31, [32, 64])
    }

    pub fn x(self, low: u32) -> General {
        General(self.field(low + 4, low) as u8)
    }

    pub fn xd(self) -> General {
        self.x(0)
    }

    pub fn xn(self) -> General {
        self.x(5)
    }

    pub fn xm(self) -> General {
        self.x(16)
    }

    pub fn z(self, low: u32) -> Register {
        Register::z(self.0 >> low)
    }

    pub fn zd(self) -> Register {
        self.z(0)
    }

    pub fn zn(self) -> Register {
        self.z(5)
    }

    pub fn zm(self) -> Register {
        self.z(16)
    }

    pub fn p(self, low: u32) -> Register {
        Register::p(self.0 >> low)
    }

    /// The governing predicate, of the instructions that can name only the first eight.
    pub fn governing(self) -> Register {
        Register::p(self.field(12, 10))
    }

    /// The value of the 13-bit logical immediate from bit `low` up: a rotated run of ones, repeated.
    pub fn bit_pattern(self, low: u32) -> Option<u64> {
        let (ones, rotation) = (self.field(low + 5, low), self.field(low + 11, low + 6));
        let width = 1 << (u32::from(self.bit(low + 12)) << 6 | !ones & 63).checked_ilog2()?;
        let ones = ones % width + 1;
        require(ones < width)?;
        Some(repeat(rotate_right(mask(ones), rotation % width, width), width))
    }
}

/// A shift by a constant. The highest set bit of its seven-bit field gives the lanes' size.
#[derive(Clone, Copy)]
pub struct Shift {
    pub size: u32,
    pub left: u64,
    pub right: u64,
}

impl Shift {
    pub fn new(field: u32) -> Option<Shift> {
        let size = (field >> 3).checked_ilog2()?;
        let left = u64::from(field - (8 << size));
        Some(Shift { size, left, right: (8 << size) - left })
    }
}
