//! Arithmetic and logic on general registers.

use crate::sve::cpu::{Cpu, General};
use crate::sve::decode::{Form, Instruction, Word, form, require};
use crate::sve::lanes::{extend, mask, rotate_right, signed};
use crate::sve::operation::Operation::*;

pub const FORMS: &[Form] = &[
    form("o ii 10000 iiiiiiiiiiiiiiiiiii ddddd", address),
    form("s oo 100010 o iiiiiiiiiiii nnnnn ddddd", add_immediate),
    form("s oo 01011 oo 0 mmmmm iiiiii nnnnn ddddd", add_shifted),
    form("s oo 01011 001 mmmmm ooo iii nnnnn ddddd", add_extended),
    form("s oo 11010000 mmmmm 000000 nnnnn ddddd", add_carry),
    form("s oo 100100 o rrrrrr iiiiii nnnnn ddddd", logic_immediate),
    form("s oo 01010 ooo mmmmm iiiiii nnnnn ddddd", logic_shifted),
    form("s oo 100101 oo iiiiiiiiiiiiiiii ddddd", move_wide),
    form("s oo 100110 s rrrrrr iiiiii nnnnn ddddd", bit_field),
    form("s 00 100111 s 0 mmmmm iiiiii nnnnn ddddd", extract),
    form("s o 111010010 mmmmm cccc o0 nnnnn 0 ffff", conditional_compare),
    form("s o 011010100 mmmmm oooo 0o nnnnn ddddd", conditional_select),
    form("s 0011010110 mmmmm 00001 o nnnnn ddddd", divide),
    form("s 0011010110 mmmmm 0010 oo nnnnn ddddd", shift_by_register),
    form("s 1011010110 00000 000 ooo nnnnn ddddd", unary),
    form("s 0011011 ooo mmmmm o aaaaa nnnnn ddddd", multiply),
];

/// The instruction that writes `value`, cut to the word's width.
fn assign(
    word: Word,
    destination: General,
    value: impl Fn(&mut Cpu) -> u64 + 'static,
) -> Option<Instruction> {
    let kept = mask(word.width());
    Some(Instruction::new(move |cpu| {
        let value = value(cpu);
        cpu.write(destination, value & kept);
    }))
}

fn address(word: Word) -> Option<Instruction> {
    let offset = word.signed_field(23, 5) << 2 | u64::from(word.field(30, 29));
    let scale = word.choose(31, [0, 12]);
    Some(Instruction::new(move |cpu| {
        cpu.write(word.xd(), ((cpu.next - 4) >> scale).wrapping_add(offset) << scale);
    }))
}

/// Adds, or subtracts if bit 30 is set, and sets the flags if bit 29 is.
#[inline(always)]
fn sum(cpu: &mut Cpu, word: Word, left: u64, right: u64, carry: bool) -> u64 {
    let right = if word.bit(30) { !right } else { right };
    let width = word.width();
    let result = left.wrapping_add(right).wrapping_add(carry.into()) & mask(width);
    if word.bit(29) {
        let top = |bits: u64| bits >> (width - 1) & 1 == 1;
        let carries = left & right | (left | right) & !result;
        let overflows = (left ^ result) & (right ^ result);
        cpu.set_flags([top(result), result == 0, top(carries), top(overflows)]);
    }
    result
}

/// An addition whose operands may be the stack pointer.
fn add_to_stack(word: Word, right: impl Fn(&Cpu) -> u64 + 'static) -> Option<Instruction> {
    let destination = if word.bit(29) { word.xd() } else { word.xd().or_stack() };
    let left = word.xn().or_stack();
    assign(word, destination, move |cpu| sum(cpu, word, cpu.read(left), right(cpu), word.bit(30)))
}

fn add_immediate(word: Word) -> Option<Instruction> {
    let immediate = u64::from(word.field(21, 10)) << word.choose(22, [0, 12]);
    add_to_stack(word, move |_| immediate)
}

/// Extends a register as the three bits from 13 up say.
#[inline]
pub fn extended(word: Word, value: u64) -> u64 {
    extend(value, 8 << word.field(14, 13), word.bit(15))
}

fn add_extended(word: Word) -> Option<Instruction> {
    let amount = word.field(12, 10);
    require(amount <= 4)?;
    add_to_stack(word, move |cpu| extended(word, cpu.read(word.xm())) << amount)
}

#[inline(always)]
fn shift(value: u64, kind: u32, amount: u32, width: u32) -> u64 {
    match kind {
        0 => value << amount,
        1 => (value & mask(width)) >> amount,
        2 => (signed(value, width) >> amount) as u64,
        _ => rotate_right(value & mask(width), amount, width),
    }
}

fn shifted_register(word: Word) -> Option<impl Fn(&Cpu) -> u64> {
    let (kind, amount, width) = (word.field(23, 22), word.field(15, 10), word.width());
    require(amount < width)?;
    Some(move |cpu: &Cpu| shift(cpu.read(word.xm()), kind, amount, width))
}

fn add_shifted(word: Word) -> Option<Instruction> {
    require(word.field(23, 22) != 3)?;
    let right = shifted_register(word)?;
    assign(word, word.xd(), move |cpu| {
        sum(cpu, word, cpu.read(word.xn()), right(cpu), word.bit(30))
    })
}

fn add_carry(word: Word) -> Option<Instruction> {
    assign(word, word.xd(), move |cpu| {
        sum(cpu, word, cpu.read(word.xn()), cpu.read(word.xm()), cpu.carry())
    })
}

#[inline(always)]
fn logic(cpu: &mut Cpu, word: Word, right: u64) -> u64 {
    let left = cpu.read(word.xn());
    match word.field(30, 29) {
        0 => left & right,
        1 => left | right,
        2 => left ^ right,
        _ => {
            let result = signed(left & right, word.width());
            cpu.set_flags([result < 0, result == 0, false, false]);
            left & right
        }
    }
}

fn logic_immediate(word: Word) -> Option<Instruction> {
    require(word.bit(31) || !word.bit(22))?;
    let immediate = word.bit_pattern(10)?;
    let destination = if word.field(30, 29) == 3 { word.xd() } else { word.xd().or_stack() };
    assign(word, destination, move |cpu| logic(cpu, word, immediate))
}

fn logic_shifted(word: Word) -> Option<Instruction> {
    let (right, inversion) = (shifted_register(word)?, word.choose(21, [0, u64::MAX]));
    assign(word, word.xd(), move |cpu| logic(cpu, word, right(cpu) ^ inversion))
}

fn move_wide(word: Word) -> Option<Instruction> {
    let position = 16 * word.field(22, 21);
    require(position < word.width())?;
    let immediate = u64::from(word.field(20, 5)) << position;
    let (kept, placed) = match word.field(30, 29) {
        0 => (0, !immediate),
        2 => (0, immediate),
        3 => (!(0xffff << position), immediate),
        _ => return None,
    };
    assign(word, word.xd(), move |cpu| cpu.read(word.xd()) & kept | placed)
}

/// SBFM, BFM and UBFM, which move `length` bits from bit `from` to bit `to`.
fn bit_field(word: Word) -> Option<Instruction> {
    let (rotation, top, width) = (word.field(21, 16), word.field(15, 10), word.width());
    let kind = word.field(30, 29);
    require(kind != 3 && word.bit(22) == word.bit(31) && rotation < width && top < width)?;
    let (from, to) = if top >= rotation { (rotation, 0) } else { (0, width - rotation) };
    let length = top + 1 - from;
    let kept = if kind == 1 { !(mask(length) << to) } else { 0 };
    assign(word, word.xd(), move |cpu| {
        cpu.read(word.xd()) & kept | extend(cpu.read(word.xn()) >> from, length, kind == 0) << to
    })
}

fn extract(word: Word) -> Option<Instruction> {
    let (start, width) = (word.field(15, 10), word.width());
    require(word.bit(22) == word.bit(31) && start < width)?;
    assign(word, word.xd(), move |cpu| {
        (cpu.read(word.xm()) & mask(width)) >> start
            | cpu.read(word.xn()).unbounded_shl(width - start)
    })
}

fn conditional_compare(word: Word) -> Option<Instruction> {
    Some(Instruction::new(move |cpu| {
        if cpu.holds(word.field(15, 12)) {
            let right = if word.bit(11) { word.field(20, 16).into() } else { cpu.read(word.xm()) };
            sum(cpu, word, cpu.read(word.xn()), right, word.bit(30));
        } else {
            cpu.flags = word.field(3, 0);
        }
    }))
}

fn conditional_select(word: Word) -> Option<Instruction> {
    let (inversion, increment) = (word.choose(30, [0, u64::MAX]), word.bit(10).into());
    assign(word, word.xd(), move |cpu| match cpu.holds(word.field(15, 12)) {
        true => cpu.read(word.xn()),
        false => (cpu.read(word.xm()) ^ inversion).wrapping_add(increment),
    })
}

fn divide(word: Word) -> Option<Instruction> {
    let (divide, width) = (word.choose(10, [UnsignedDivide, SignedDivide]).scalar(), word.width());
    assign(word, word.xd(), move |cpu| {
        divide([cpu.read(word.xn()) & mask(width), cpu.read(word.xm()) & mask(width), 0], width)
    })
}

fn shift_by_register(word: Word) -> Option<Instruction> {
    let (kind, width) = (word.field(11, 10), word.width());
    assign(word, word.xd(), move |cpu| {
        shift(cpu.read(word.xn()), kind, cpu.read(word.xm()) as u32 & (width - 1), width)
    })
}

fn unary(word: Word) -> Option<Instruction> {
    let width = word.width();
    let (operation, part) = match word.field(12, 10) {
        0 => (ReverseBits, width),
        size @ 1..=3 if 8 << size <= width => (ReverseBytes, 8 << size),
        4 => (LeadingZeros, width),
        5 => (LeadingSigns, width),
        _ => return None,
    };
    let operation = operation.scalar();
    assign(word, word.xd(), move |cpu| {
        let value = cpu.read(word.xn());
        let on_part = |start: u32| operation([value >> start & mask(part), 0, 0], part) << start;
        (0..width).step_by(part as usize).map(on_part).sum()
    })
}

fn multiply(word: Word) -> Option<Instruction> {
    let (kind, subtracts, addend) = (word.field(23, 21), word.bit(15), word.x(10));
    require(kind == 0 || word.bit(31))?;
    let factor_width = match kind {
        0 => 64,
        1 | 5 => 32,
        2 | 6 if !subtracts && addend == General::ZERO => {
            let high = word.choose(23, [SignedHigh, UnsignedHigh]).scalar();
            return assign(word, word.xd(), move |cpu| {
                high([cpu.read(word.xn()), cpu.read(word.xm()), 0], 64)
            });
        }
        _ => return None,
    };
    assign(word, word.xd(), move |cpu| {
        let factor = |register| extend(cpu.read(register), factor_width, kind == 1);
        let product = factor(word.xn()).wrapping_mul(factor(word.xm()));
        cpu.read(addend).wrapping_add(if subtracts { product.wrapping_neg() } else { product })
    })
}
