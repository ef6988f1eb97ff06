//! The name, types and meaning of each floating-point opcode, under its VOP3 number.

use std::f64::consts::TAU;

use super::FloatOperation::{self, DivisionScale, Estimated, Exact, ScaledMultiplyAdd};
use super::arithmetic::split;
use super::division::fix_up;
use crate::wave::operand::Type::{self, B32, F16, F32, F64, I16, I32, U16};
use crate::wave::vector::{Family, Opcode};

const FUSED: FloatOperation = Exact(|unit, operands| unit.multiply_add(operands));
const SAME: FloatOperation = Exact(|_, [a, ..]| a);

/// In place of the number of a width that an operation lacks.
const NONE: u32 = 0;

/// The operations on one type: their numbers in half, single and double precision, their names
/// and how many operands they have.
const UNIFORM: [([u32; 3], &str, usize, FloatOperation); 32] = [
    ([0x132, 0x103, 0x164], "add", 2, Exact(|unit, [a, b, _]| unit.add(a, b))),
    ([0x133, 0x104, NONE], "sub", 2, Exact(|unit, [a, b, _]| unit.add(a, -b))),
    ([0x134, 0x105, NONE], "subrev", 2, Exact(|unit, [a, b, _]| unit.add(b, -a))),
    ([0x135, 0x108, 0x165], "mul", 2, Exact(|unit, [a, b, _]| unit.multiply(a, b))),
    (
        [NONE, 0x107, NONE],
        "mul_legacy",
        2,
        Exact(|unit, [a, b, _]| if a == 0.0 || b == 0.0 { 0.0 } else { unit.multiply(a, b) }),
    ),
    ([0x34b, 0x14b, 0x14c], "fma", 3, FUSED),
    ([0x136, 0x12b, NONE], "fmac", 3, FUSED),
    ([0x137, 0x12c, NONE], "fmamk", 3, FUSED),
    ([0x138, 0x12d, NONE], "fmaak", 3, FUSED),
    ([0x13a, 0x10f, 0x166], "min", 2, Exact(|unit, [a, b, _]| unit.minimum(a, b))),
    ([0x139, 0x110, 0x167], "max", 2, Exact(|unit, [a, b, _]| unit.maximum(a, b))),
    ([0x351, 0x151, NONE], "min3", 3, Exact(|it, [a, b, c]| it.minimum(it.minimum(a, b), c))),
    ([0x354, 0x154, NONE], "max3", 3, Exact(|it, [a, b, c]| it.maximum(it.maximum(a, b), c))),
    ([0x357, 0x157, NONE], "med3", 3, Exact(|unit, operands| unit.median(operands))),
    ([0x1dd, 0x1a1, 0x197], "trunc", 1, Exact(|_, [a, ..]| a.trunc())),
    ([0x1dc, 0x1a2, 0x198], "ceil", 1, Exact(|_, [a, ..]| a.ceil())),
    ([0x1de, 0x1a3, 0x199], "rndne", 1, Exact(|_, [a, ..]| a.round_ties_even())),
    ([0x1db, 0x1a4, 0x19a], "floor", 1, Exact(|_, [a, ..]| a.floor())),
    ([0x1df, 0x1a0, 0x1be], "fract", 1, Exact(|unit, [a, ..]| unit.fraction(a))),
    ([0x1d9, 0x1c0, 0x1bd], "frexp_mant", 1, Exact(|_, [a, ..]| split(a).0)),
    ([0x13b, 0x362, 0x168], "ldexp", 2, Exact(|unit, [a, b, _]| unit.scale(a, b))),
    ([NONE, 0x16d, 0x16e], "div_scale", 3, DivisionScale),
    ([NONE, 0x16f, 0x170], "div_fmas", 3, ScaledMultiplyAdd),
    ([0x35f, 0x15f, 0x160], "div_fixup", 3, Exact(fix_up)),
    ([0x1d4, 0x1aa, 0x1af], "rcp", 1, Estimated(f64::recip)),
    ([NONE, 0x1ab, NONE], "rcp_iflag", 1, Estimated(f64::recip)),
    ([0x1d5, 0x1b3, 0x1b4], "sqrt", 1, Estimated(f64::sqrt)),
    ([0x1d6, 0x1ae, 0x1b1], "rsq", 1, Estimated(|a| a.sqrt().recip())),
    ([0x1d8, 0x1a5, NONE], "exp", 1, Estimated(f64::exp2)),
    ([0x1d7, 0x1a7, NONE], "log", 1, Estimated(f64::log2)),
    ([0x1e0, 0x1b5, NONE], "sin", 1, Estimated(|turns| (turns % 1.0 * TAU).sin())),
    ([0x1e1, 0x1b6, NONE], "cos", 1, Estimated(|turns| (turns % 1.0 * TAU).cos())),
];

pub fn opcode(number: u32) -> Option<Opcode> {
    conversion(number).or_else(|| uniform(number))
}

fn uniform(number: u32) -> Option<Opcode> {
    let (width, &(_, name, count, operation)) = UNIFORM
        .iter()
        .find_map(|row| Some((row.0.iter().position(|&other| other == number)?, row)))?;
    let sources: &[Type] = match number {
        // An exponent is an integer.
        0x13b => &[F16, I16],
        0x362 => &[F32, I32],
        0x168 => &[F64, I32],
        _ => &[&[F16; 3], &[F32; 3], &[F64; 3]][width][..count],
    };
    let name = [name, "", ["_f16", "_f32", "_f64"][width]];
    Some(Opcode { name, result: sources[0], sources, family: Family::Float(operation) })
}

fn conversion(number: u32) -> Option<Opcode> {
    const EXPONENT: FloatOperation = Exact(|_, [a, ..]| split(a).1.into());
    fn byte(word: f64, index: usize) -> f64 {
        (word as u32).to_le_bytes()[index].into()
    }
    let (name, result, sources, operation): (_, _, &[Type], _) = match number {
        0x183 => ("cvt_i32_f64", I32, &[F64], SAME),
        0x184 => ("cvt_f64_i32", F64, &[I32], SAME),
        0x185 => ("cvt_f32_i32", F32, &[I32], SAME),
        0x186 => ("cvt_f32_u32", F32, &[B32], SAME),
        0x187 => ("cvt_u32_f32", B32, &[F32], SAME),
        0x188 => ("cvt_i32_f32", I32, &[F32], SAME),
        0x18a => ("cvt_f16_f32", F16, &[F32], SAME),
        0x18b => ("cvt_f32_f16", F32, &[F16], SAME),
        0x18d => ("cvt_flr_i32_f32", I32, &[F32], Exact(|_, [a, ..]| a.floor())),
        0x18f => ("cvt_f32_f64", F32, &[F64], SAME),
        0x190 => ("cvt_f64_f32", F64, &[F32], SAME),
        0x191 => ("cvt_f32_ubyte0", F32, &[B32], Exact(|_, [a, ..]| byte(a, 0))),
        0x192 => ("cvt_f32_ubyte1", F32, &[B32], Exact(|_, [a, ..]| byte(a, 1))),
        0x193 => ("cvt_f32_ubyte2", F32, &[B32], Exact(|_, [a, ..]| byte(a, 2))),
        0x194 => ("cvt_f32_ubyte3", F32, &[B32], Exact(|_, [a, ..]| byte(a, 3))),
        0x195 => ("cvt_u32_f64", B32, &[F64], SAME),
        0x196 => ("cvt_f64_u32", F64, &[B32], SAME),
        0x1bc => ("frexp_exp_i32_f64", I32, &[F64], EXPONENT),
        0x1bf => ("frexp_exp_i32_f32", I32, &[F32], EXPONENT),
        0x1d0 => ("cvt_f16_u16", F16, &[U16], SAME),
        0x1d1 => ("cvt_f16_i16", F16, &[I16], SAME),
        0x1d2 => ("cvt_u16_f16", U16, &[F16], SAME),
        0x1d3 => ("cvt_i16_f16", I16, &[F16], SAME),
        0x1da => ("frexp_exp_i16_f16", I16, &[F16], EXPONENT),
        _ => return None,
    };
    Some(Opcode::new(name, result, sources, Family::Float(operation)))
}

/// A multiply-add in single precision, whose sources are halves where `halves` has a bit. A result
/// that is a half is rounded twice.
pub fn mixed(name: &'static str, result: Type, halves: u32) -> Opcode {
    const SOURCES: [[Type; 3]; 8] = [
        [F32, F32, F32],
        [F16, F32, F32],
        [F32, F16, F32],
        [F16, F16, F32],
        [F32, F32, F16],
        [F16, F32, F16],
        [F32, F16, F16],
        [F16, F16, F16],
    ];
    let operation = Exact(|unit, operands| unit.in_single_precision().multiply_add(operands));
    Opcode::new(name, result, &SOURCES[halves as usize], Family::Float(operation))
}
