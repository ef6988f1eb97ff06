//! Encodes and prints x86-64 instructions with `iced-x86`, and ties them to labels and symbols.

use std::fmt::{self, Display, Write};

use iced_x86::{
    self as iced, Encoder, Formatter, GasFormatter, Instruction, MemoryOperand, OpKind,
};
use object::elf;

use super::RSP;
use crate::Fault;
use crate::machine::frame::Frame;
use crate::machine::op::{Address, Area, Symbol};
use crate::machine::{Operand, Register};
use crate::output::{Code, Label, Relocation};

/// What a displacement from the end of an instruction refers to.
#[derive(Clone, Copy)]
pub enum Reference {
    Label(Label),
    Symbol(Symbol, i32),
}

#[derive(Clone, Copy)]
pub struct Memory {
    operand: MemoryOperand,
    reference: Option<Reference>,
}

impl Memory {
    pub fn at(base: Register, index: Option<(Register, u8)>, offset: i64) -> Memory {
        let (index, scale) =
            index.map_or((iced::Register::None, 1), |(index, shift)| (sized(index, 8), 1 << shift));
        let operand = MemoryOperand::with_base_index_scale_displ_size(
            sized(base, 8),
            index,
            scale,
            offset,
            u32::from(offset != 0),
        );
        Memory { operand, reference: None }
    }

    pub fn relative(reference: Reference) -> Memory {
        Memory {
            operand: MemoryOperand::with_base(iced::Register::RIP),
            reference: Some(reference),
        }
    }
}

/// An operand of an instruction.
#[derive(Clone, Copy)]
pub enum Argument {
    Register(iced::Register),
    Memory(Memory),
    Immediate(i64),
}

/// The low `bytes` of a general register, or a whole vector register.
pub fn sized(register: Register, bytes: u8) -> iced::Register {
    let number = u32::from(register.number());
    match bytes {
        _ if register.is_vector() => iced::Register::XMM0 + number,
        1 if number < 4 => iced::Register::AL + number,
        1 => iced::Register::SPL + (number - 4),
        2 => iced::Register::AX + number,
        4 => iced::Register::EAX + number,
        _ => iced::Register::RAX + number,
    }
}

pub struct Assembler<'a, 'c> {
    pub code: &'a mut Code<'c>,
    pub frame: &'a Frame,
    encoder: Encoder,
}

impl<'a, 'c> Assembler<'a, 'c> {
    pub fn new(code: &'a mut Code<'c>, frame: &'a Frame) -> Self {
        Assembler { code, frame, encoder: Encoder::new(64) }
    }

    /// An address, whose inputs start `operands`.
    pub fn memory(&self, address: &Address, operands: &[Operand]) -> Memory {
        let index =
            |position: usize| address.index.map(|index| (operands[position].register, index.shift));
        match address.area {
            Some(Area::Global(global)) => {
                Memory::relative(Reference::Symbol(Symbol::Global(global), address.offset))
            }
            Some(area) => {
                Memory::at(RSP, index(0), self.frame.area(area) + i64::from(address.offset))
            }
            None => Memory::at(operands[0].register, index(1), address.offset.into()),
        }
    }

    /// Emits an instruction whose operands are in Intel's order.
    pub fn emit(&mut self, code: iced::Code, arguments: &[Argument]) {
        use Argument::{Immediate, Memory, Register};
        let instruction = match *arguments {
            [] => Ok(Instruction::with(code)),
            [Register(only)] => Instruction::with1(code, only),
            [Register(first), Register(second)] => Instruction::with2(code, first, second),
            [Register(first), Memory(second)] => Instruction::with2(code, first, second.operand),
            [Register(first), Immediate(second)] => Instruction::with2(code, first, second),
            [Memory(first), Register(second)] => Instruction::with2(code, first.operand, second),
            [Memory(first), Immediate(second)] => {
                Instruction::with2(code, first.operand, second as i32)
            }
            [Register(first), Register(second), Immediate(third)] => {
                Instruction::with3(code, first, second, third as i32)
            }
            _ => unreachable!("no instruction has these operands"),
        };
        let reference = arguments.iter().find_map(|argument| match argument {
            Memory(memory) => memory.reference,
            _ => None,
        });
        self.encode(&instruction.expect("the operands fit the instruction"), reference, false);
    }

    /// Emits a jump or call, given its 32-bit form. A near label behind takes the 8-bit form.
    pub fn transfer(&mut self, code: iced::Code, reference: Reference) {
        let behind = match reference {
            Reference::Label(label) => {
                self.code.position(label).map(|position| self.code.text.bytes.len() - position)
            }
            Reference::Symbol(..) => None,
        };
        let near = behind.filter(|&distance| distance <= 126);
        let (code, target) = near.map_or((code, 0), |distance| {
            (code.as_short_branch(), (distance as u64).wrapping_neg())
        });
        self.encode(
            &Instruction::with_branch(code, target).expect("it is a branch"),
            Some(reference),
            near.is_some(),
        );
    }

    fn encode(
        &mut self,
        instruction: &Instruction,
        reference: Option<Reference>,
        is_resolved: bool,
    ) {
        let start = self.code.text.bytes.len();
        let end =
            start + self.encoder.encode(instruction, 0).expect("the instruction has an encoding");
        if let Some(reference) = reference.filter(|_| !is_resolved) {
            let offsets = self.encoder.get_constant_offsets();
            let (offset, kind) = match offsets.has_displacement() {
                true => (start + offsets.displacement_offset(), elf::R_X86_64_PC32),
                false => (start + offsets.immediate_offset(), elf::R_X86_64_PLT32),
            };
            match reference {
                Reference::Label(label) => {
                    self.code.refer(offset, end, label, |_, distance| distance as u32)
                }
                Reference::Symbol(symbol, addend) => {
                    let is_short = self.code.planted.contains(Fault::EncRipIgnoresImmediate);
                    let addend = i64::from(addend) - if is_short { 4 } else { end - offset } as i64;
                    self.code.text.relocations.push(Relocation { offset, kind, symbol, addend });
                }
            }
        }
        let mut bytes = self.encoder.take_buffer();
        let name = match reference {
            Some(Reference::Symbol(symbol, _)) => Some(self.code.name(symbol)),
            _ => None,
        };
        self.code.instruction(
            &bytes,
            fmt::from_fn(|output| spell(output, instruction, reference, name)),
        );
        bytes.clear();
        self.encoder.set_buffer(bytes);
    }
}

/// An instruction in AT&T syntax. `name` is that of the symbol that it refers to.
fn spell(
    output: &mut fmt::Formatter,
    instruction: &Instruction,
    reference: Option<Reference>,
    name: Option<impl Display>,
) -> fmt::Result {
    let mut formatter = GasFormatter::new();
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_signed_immediate_operands(true);
    let mut text = String::new();
    formatter.format_mnemonic(instruction, &mut text);
    for index in 0..formatter.operand_count(instruction) {
        text += if index == 0 { " " } else { ", " };
        let operand =
            formatter.get_instruction_operand(instruction, index).map_err(|_| fmt::Error)?;
        let kind = operand.map(|operand| instruction.op_kind(operand));
        let suffix = if kind == Some(OpKind::Memory) { "(%rip)" } else { "" };
        let refers = matches!(kind, Some(OpKind::Memory | OpKind::NearBranch64));
        match (reference.filter(|_| refers), &name) {
            (Some(Reference::Label(label)), _) => write!(text, "{label}{suffix}")?,
            (Some(Reference::Symbol(_, 0)), Some(name)) => write!(text, "{name}{suffix}")?,
            (Some(Reference::Symbol(_, offset)), Some(name)) => {
                write!(text, "{name}{offset:+}{suffix}")?
            }
            _ => formatter.format_operand(instruction, &mut text, index).map_err(|_| fmt::Error)?,
        }
    }
    output.write_str(&text)
}
