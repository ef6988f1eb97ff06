//! Integer arithmetic between lanes of two sizes. The narrow lanes are the bottom or the top halves
//! of the wide ones.

use super::merge;
use crate::sve::cpu::{Lanes, Register};
use crate::sve::decode::{Form, Instruction, Shift, Word, form, require};
use crate::sve::lanes::{extend, mask};
use crate::sve::operation::Operation::{self, *};
use crate::sve::shape::Source::{self, Constant, Half, Tied, Vector};
use crate::sve::shape::{lanewise, rearrange};

pub const FORMS: &[Form] = &[
    form("01000101 ss 0 mmmmm 0ooo oo nnnnn ddddd", long_or_wide),
    form("01000100 ss 0 mmmmm 010o oo nnnnn ddddd", multiply_add),
    form("01000101 0s 0 ss iii 1010 oo nnnnn ddddd", shift_left),
    form("01000100 ss 00010 o 101 ggg nnnnn ddddd", add_pairs),
    form("01000100 1s 0 mmmmm 00000 o nnnnn ddddd", dot_product),
    form("01000101 0s 1 ss 000 010 oo o nnnnn ddddd", saturate),
    form("01000101 0s 1 ss iii 00 ooo o nnnnn ddddd", shift_right),
];

fn half(word: Word, register: Register) -> Source {
    Half { register, is_top: word.bit(10), is_signed: !word.bit(11) }
}

fn widened<const N: usize>(word: Word, it: Operation, sources: [Source; N]) -> Option<Instruction> {
    require(word.size() > 0)?;
    lanewise(it, word.size(), sources).write(word.zd(), Lanes::All)
}

fn long_or_wide(word: Word) -> Option<Instruction> {
    let (n, m) = (half(word, word.zn()), half(word, word.zm()));
    match word.field(14, 12) {
        0 | 1 => widened(word, word.choose(12, [Add, Subtract]), [n, m]),
        3 => widened(word, SignedDifference, [n, m]),
        4 | 5 => widened(word, word.choose(12, [Add, Subtract]), [Vector(word.zn()), m]),
        7 => widened(word, Multiply, [n, m]),
        _ => None,
    }
}

fn multiply_add(word: Word) -> Option<Instruction> {
    let sources = [Tied, half(word, word.zn()), half(word, word.zm())];
    widened(word, word.choose(12, [MultiplyAdd, MultiplySubtract]), sources)
}

/// It has the size of the narrow lanes.
fn shift(word: Word) -> Option<Shift> {
    Shift::new(word.size() << 5 | word.field(20, 16))
}

fn shift_left(word: Word) -> Option<Instruction> {
    let Shift { size, left, .. } = shift(word)?;
    lanewise(ShiftLeft, size + 1, [half(word, word.zn()), Constant(left)])
        .write(word.zd(), Lanes::All)
}

/// SADALP and UADALP.
fn add_pairs(word: Word) -> Option<Instruction> {
    require(word.size() > 0)?;
    let [bottom, top] =
        [false, true].map(|is_top| Half { register: word.zn(), is_top, is_signed: !word.bit(16) });
    merge(word, lanewise(AddThree, word.size(), [Tied, bottom, top]))
}

fn dot_product(word: Word) -> Option<Instruction> {
    let operation = word.choose(10, [AddSignedProducts, AddUnsignedProducts]);
    widened(word, operation, [Tied, Vector(word.zn()), Vector(word.zm())])
}

/// What becomes of a wide lane that a narrow one cannot hold.
#[derive(Clone, Copy)]
enum Overflow {
    Wraps,
    Signed,
    Unsigned,
    SignedToUnsigned,
}

/// SQXTN, UQXTN and SQXTUN.
fn saturate(word: Word) -> Option<Instruction> {
    use Overflow::*;
    let Shift { size, left, .. } = shift(word)?;
    require(left == 0)?;
    let overflow = word.choose(11, [Some(Signed), Some(Unsigned), Some(SignedToUnsigned), None])?;
    Some(narrow(word, size, overflow, |value| value))
}

fn shift_right(word: Word) -> Option<Instruction> {
    use Overflow::*;
    let Shift { size, right, .. } = shift(word)?;
    let overflow = word.choose(12, [SignedToUnsigned, Wraps, Signed, Unsigned]);
    let bias = i128::from(word.bit(11)) << (right - 1);
    Some(narrow(word, size, overflow, move |value| (value + bias) >> right))
}

/// Writes the bottom halves and clears the top ones, or writes the top ones and keeps the others.
fn narrow(
    word: Word,
    size: u32,
    overflow: Overflow,
    function: impl Fn(i128) -> i128 + 'static,
) -> Instruction {
    let (width, greatest) = (8 << size, i128::from(mask(8 << size)));
    rearrange(word.zd(), size + 1, Lanes::All, move |cpu, at| {
        let bits = cpu.lane(word.zn(), size + 1, at.lane);
        let signed = i128::from(extend(bits, 2 * width, true) as i64);
        let value = match overflow {
            Overflow::Wraps => function(signed) & greatest,
            Overflow::Signed => function(signed).clamp(!(greatest / 2), greatest / 2) & greatest,
            Overflow::Unsigned => function(bits.into()).min(greatest),
            Overflow::SignedToUnsigned => function(signed).clamp(0, greatest),
        } as u64;
        let bottom = cpu.lane(word.zd(), size, 2 * at.lane);
        if word.bit(10) { value << width | bottom } else { value }
    })
}
