//! A C calling convention.

use std::ops::Range;

use super::FloatConvention;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    /// Words, under the architecture's own numbers.
    General,
    /// Words, such as the flags. Each target numbers its own.
    Special,
    /// 64 bits each.
    Float,
    /// The low 128 bits of each vector, as the number that a store of them leaves in memory.
    Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub Bank, pub u8);

/// Some bits of each of a run of registers.
pub struct Registers {
    /// A longer run than one adds each number to it.
    pub name: &'static str,
    pub bank: Bank,
    pub numbers: Range<u8>,
    pub mask: u128,
    /// They count only in an object whose ELF header has these flags.
    pub elf_flags: u32,
}

impl Registers {
    pub const fn new(name: &'static str, bank: Bank, numbers: Range<u8>) -> Registers {
        Registers { name, bank, numbers, mask: u128::MAX, elf_flags: 0 }
    }

    pub const fn one(name: &'static str, Register(bank, number): Register) -> Registers {
        Registers::new(name, bank, number..number + 1)
    }

    pub const fn only(self, mask: u128) -> Registers {
        Registers { mask, ..self }
    }

    pub fn iter(&self) -> impl Iterator<Item = Register> {
        self.numbers.clone().map(|number| Register(self.bank, number))
    }

    pub fn name_of(&self, Register(_, number): Register) -> String {
        if self.numbers.len() == 1 { self.name.into() } else { format!("{}{number}", self.name) }
    }
}

/// Bits of a register that have their `usual` value at each entry and return.
pub struct Control {
    pub name: &'static str,
    pub register: Register,
    pub mask: u64,
    pub usual: u64,
    /// Whether a library counts on them. A caller may choose how it rounds, but not which way it copies.
    pub holds_at_calls: bool,
}

impl Control {
    pub const fn new(name: &'static str, register: Register, mask: u64, usual: u64) -> Control {
        Control { name, register, mask, usual, holds_at_calls: false }
    }

    pub const fn also_at_calls(self) -> Control {
        Control { holds_at_calls: true, ..self }
    }
}

/// What a callee does with the pointer that it is given for its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResultPointer {
    Dropped,
    Returned,
    /// It also takes the pointer off the stack.
    ReturnedAndPopped,
}

/// Where a word of the arguments lies.
#[derive(Clone, Copy)]
pub enum Place {
    Register(Register),
    /// The distance from the stack pointer before the call instruction.
    Stack(u64),
}

pub struct Convention {
    /// The numbers of general registers. Further words go on the stack.
    pub arguments: &'static [u8],
    /// Likewise, low word first. A longer result goes through a pointer, which is the first argument.
    pub results: &'static [u8],
    pub result_pointer: ResultPointer,
    /// Whether an argument of several words starts at an even word.
    pub aligns_pairs: bool,
    /// Whether such an argument is passed by reference instead.
    pub passes_pairs_by_reference: bool,
    /// The first release of LLVM that starts an argument of 128 bits at a multiple of 16 bytes, where
    /// a pair is shorter.
    pub aligns_quads_since: u32,
    /// Whether `inreg` changes where an argument goes.
    pub heeds_inreg: bool,
    /// A `signext` or `zeroext` argument is extended to a multiple of this.
    pub extended_argument_bits: u32,
    /// Whether it is extended on the stack too.
    pub extends_stack_arguments: bool,
    /// The width to which every compiler must extend such a result.
    pub extended_result_bits: u32,
    /// Whether an unsigned integer of 32 bits is extended like a signed one.
    pub sign_extends_words: bool,
    /// The width of an `i1` argument without either attribute.
    pub boolean_bits: u32,
    pub floats: FloatConvention,
    /// Whether a variadic `double` is passed as an integer. Otherwise it is passed as a fixed one.
    pub has_variadic_floats_in_words: bool,

    pub stack_pointer: Register,
    pub stack_alignment: u64,
    /// The bytes between the stack pointer and the stack arguments.
    pub linkage_bytes: u64,
    /// The part of those that is the callee's own. It must keep what lies below.
    pub save_area: Range<u64>,
    /// Whether the stack has room for all the arguments as soon as one lies there. A float in a
    /// register then counts for its words too.
    pub homes_arguments: bool,
    /// Holds the return address, unless the stack does.
    pub link: Option<Register>,
    /// Holds the address of the function that is called.
    pub entry: Option<Register>,

    /// What a callee may change.
    pub scratch: &'static [Registers],
    /// What it must keep, reserved registers included. It may change their other bits.
    pub saved: &'static [Registers],
    pub controls: &'static [Control],
}

impl Convention {
    /// What most conventions have, for a record to add its registers to.
    pub(crate) const PLAIN: Convention = Convention {
        arguments: &[],
        results: &[],
        result_pointer: ResultPointer::Dropped,
        aligns_pairs: false,
        passes_pairs_by_reference: false,
        aligns_quads_since: u32::MAX,
        heeds_inreg: false,
        extended_argument_bits: 32,
        extends_stack_arguments: true,
        extended_result_bits: 0,
        sign_extends_words: false,
        boolean_bits: 1,
        floats: FloatConvention::PLAIN,
        has_variadic_floats_in_words: false,
        stack_pointer: Register(Bank::General, 0),
        stack_alignment: 16,
        linkage_bytes: 0,
        save_area: 0..0,
        homes_arguments: false,
        link: None,
        entry: None,
        scratch: &[],
        saved: &[],
        controls: &[],
    };
}

impl super::Cpu {
    /// The indices of the words of an argument that follows `used` words.
    pub fn words_of(&self, used: usize, bits: u32) -> Range<usize> {
        let count = bits.div_ceil(self.space.word_bits()) as usize;
        let start = if count > 1 && self.convention.aligns_pairs { used + used % 2 } else { used };
        start..start + count
    }

    pub fn place_of(&self, index: usize) -> Place {
        match self.convention.arguments.get(index) {
            Some(&number) => Place::Register(Register(Bank::General, number)),
            None => Place::Stack(self.end_of_arguments(index + 1) - self.space.word_bytes as u64),
        }
    }

    /// The distance from the stack pointer to the caller's own frame, for arguments of `used` words.
    pub fn end_of_arguments(&self, used: usize) -> u64 {
        let on_stack = used.saturating_sub(self.convention.arguments.len());
        let slots = if on_stack > 0 && self.convention.homes_arguments { used } else { on_stack };
        self.convention.linkage_bytes + (slots * self.space.word_bytes) as u64
    }

    /// The bytes that a call instruction pushes.
    pub fn pushed_bytes(&self) -> u64 {
        if self.convention.link.is_some() { 0 } else { self.space.word_bytes as u64 }
    }

    /// The bytes of arguments that a callee with a pointer for its result takes off the stack.
    pub fn popped_bytes(&self) -> u64 {
        let pops = self.convention.result_pointer == ResultPointer::ReturnedAndPopped;
        if pops { self.space.word_bytes as u64 } else { 0 }
    }

    /// Whether the stack pointer is right for the first instruction of a function.
    pub fn is_aligned_at_entry(&self, stack: u64) -> bool {
        stack.wrapping_add(self.pushed_bytes()) & (self.convention.stack_alignment - 1) == 0
    }

    pub fn register_bytes(&self, bank: Bank) -> usize {
        match bank {
            Bank::General | Bank::Special => self.space.word_bytes,
            Bank::Float => 8,
            Bank::Vector => 16,
        }
    }
}
