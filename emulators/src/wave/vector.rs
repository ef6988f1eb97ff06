//! The vector ALU: the name, types and meaning of each opcode, under its VOP3 number.
//!
//! A kernel computes every lane, active or not, and knows nothing of modifiers. Operands of 16 bits
//! arrive extended as their type says. The opcodes that compute with floats are in `float`.

use super::float::{self, FloatOperation};
use super::operand::Type::{self, B32, F16, F32, F64, I16, I64, Mask, U16, U64};
use super::scalar::{found, sign_bits};

/// Where the VOP2 and VOP1 opcodes start among those of VOP3. VOPC's start at 0.
pub const VOP2: u32 = 0x100;
pub const VOP1: u32 = 0x180;
pub const ACCUMULATING_DOT: u32 = 0x10d;

/// Where a multiply-add finds the operand that its encoding has no field for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Implicit {
    None,
    /// The addend is the destination.
    Destination,
    LiteralFactor,
    LiteralAddend,
}

impl Implicit {
    pub fn of(number: u32) -> Implicit {
        match number {
            ACCUMULATING_DOT | 0x12b | 0x136 => Implicit::Destination,
            0x12c | 0x137 => Implicit::LiteralFactor,
            0x12d | 0x138 => Implicit::LiteralAddend,
            _ => Implicit::None,
        }
    }
}

pub type Kernel = fn(&mut [u32], [&[u32]; 3]);

#[derive(Clone, Copy)]
pub enum Family {
    /// With the kernel that `clamp` asks for, if it has one.
    Word(Kernel, Option<Kernel>),
    /// The third operand is a mask that chooses between the others.
    Choose,
    /// It writes a mask of carries or borrows, and a third operand is a mask of those coming in.
    Carry {
        subtracts: bool,
        is_reversed: bool,
    },
    Float(FloatOperation),
    Shift64(fn(u64, u32) -> u64),
    /// A 64-bit product and sum, with a mask of their 65th bits.
    MultiplyAdd64,
    /// The bits of `relations` stand for less, equal and greater.
    Compare {
        relations: u8,
        is_signed: bool,
    },
    /// Counts the bits below the lane's own in the half of a mask that starts at this lane.
    CountBelow(u32),
    ReadLane,
    ReadFirstLane,
    WriteLane,
    Swap,
    /// `m0` is added to the numbers of the registers.
    Relative {
        source: bool,
        destination: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Opcode {
    /// The pieces of its mnemonic, after `v_`.
    pub name: [&'static str; 3],
    pub result: Type,
    pub sources: &'static [Type],
    pub family: Family,
}

impl Opcode {
    pub fn new(
        name: &'static str,
        result: Type,
        sources: &'static [Type],
        family: Family,
    ) -> Opcode {
        Opcode { name: [name, "", ""], result, sources, family }
    }

    fn named(self, name: &'static str) -> Opcode {
        Opcode { name: [name, "", ""], ..self }
    }
}

#[inline(always)]
fn each_lane(results: &mut [u32], [a, b, c]: [&[u32]; 3], lane: impl Fn([u32; 3]) -> u32) {
    for (((result, &a), &b), &c) in results.iter_mut().zip(a).zip(b).zip(c) {
        *result = lane([a, b, c]);
    }
}

/// An opcode that computes one word in each lane. Each operand is read as the given Rust type.
macro_rules! word {
    ($name:literal, $ty:ident: $rust:ty, |$($operand:ident),+| $value:expr $(, clamp $clamped:expr)?) => {
        Opcode::new(
            $name,
            $ty,
            &[$ty; [$(stringify!($operand)),+].len()],
            Family::Word(
                word!(@kernel $rust, [$($operand),+], $value),
                word!(@clamp $rust, [$($operand),+] $(, $clamped)?),
            ),
        )
    };
    (@kernel $rust:ty, [$($operand:ident),+], $value:expr) => {
        |results, operands| {
            each_lane(results, operands, |words| {
                let [$($operand,)+ ..] = words.map(<$rust>::from_word);
                $value.to_word()
            })
        }
    };
    (@clamp $rust:ty, $operands:tt) => { None };
    (@clamp $rust:ty, $operands:tt, $value:expr) => { Some(word!(@kernel $rust, $operands, $value)) };
}

/// A way to read the bits of a register.
trait Reading {
    fn from_word(word: u32) -> Self;
    fn to_word(self) -> u32;
}

macro_rules! integer_readings {
    ($($rust:ty),+) => {$(
        impl Reading for $rust {
            fn from_word(word: u32) -> $rust {
                word as $rust
            }

            fn to_word(self) -> u32 {
                self as u32
            }
        }
    )+};
}

integer_readings!(u16, i16, u32, i32);

fn u24(word: u32) -> u64 {
    (word & 0xff_ffff).into()
}

fn i24(word: i32) -> i64 {
    (word << 8 >> 8).into()
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    c.clamp(a.min(b), a.max(b))
}

fn signed_field(value: i32, start: i32, width: i32) -> i32 {
    match width & 31 {
        0 => 0,
        width => value >> (start & 31) << (32 - width) >> (32 - width),
    }
}

/// The fields of `width` bits in two words, side by side.
fn pairs(a: u32, b: u32, width: u32, is_signed: bool) -> impl Iterator<Item = (i64, i64)> {
    (0..32).step_by(width as usize).map(move |above| {
        let field = |word: u32| match is_signed {
            true => i64::from((word << above) as i32 >> (32 - width)),
            false => i64::from(word << above >> (32 - width)),
        };
        (field(a), field(b))
    })
}

fn dot(a: u32, b: u32, c: u32, width: u32, is_signed: bool) -> u32 {
    c.wrapping_add(pairs(a, b, width, is_signed).map(|(a, b)| a * b).sum::<i64>() as u32)
}

fn distance(a: u32, b: u32, width: u32) -> u32 {
    pairs(a, b, width, false).map(|(a, b)| a.abs_diff(b) as u32).sum()
}

fn permute(bytes: u64, selectors: u32) -> u32 {
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8) + 8)) as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }))
}

pub fn opcode(number: u32) -> Option<Opcode> {
    if number < VOP2 {
        return comparison(number);
    }
    integer(number)
        .or_else(|| special(number))
        .or_else(|| half(number))
        .or_else(|| float::opcode(number))
}

/// A VOP3P opcode but the mixed ones. One of 16 bits is the opcode that each half runs.
pub fn packed(number: u32) -> Option<Opcode> {
    let (name, each_half) = match number {
        0x00 => ("pk_mad_i16", 0x35e),
        0x01 => ("pk_mul_lo_u16", 0x305),
        0x02 => ("pk_add_i16", 0x30d),
        0x03 => ("pk_sub_i16", 0x30e),
        0x04 => ("pk_lshlrev_b16", 0x314),
        0x05 => ("pk_lshrrev_b16", 0x307),
        0x06 => ("pk_ashrrev_i16", 0x308),
        0x07 => ("pk_max_i16", 0x30a),
        0x08 => ("pk_min_i16", 0x30c),
        0x09 => ("pk_mad_u16", 0x340),
        0x0a => ("pk_add_u16", 0x303),
        0x0b => ("pk_sub_u16", 0x304),
        0x0c => ("pk_max_u16", 0x309),
        0x0d => ("pk_min_u16", 0x30b),
        0x0e => ("pk_fma_f16", 0x34b),
        0x0f => ("pk_add_f16", 0x132),
        0x10 => ("pk_mul_f16", 0x135),
        0x11 => ("pk_min_f16", 0x13a),
        0x12 => ("pk_max_f16", 0x139),
        _ => return dot_product(number),
    };
    Some(opcode(each_half)?.named(name))
}

fn dot_product(number: u32) -> Option<Opcode> {
    Some(match number {
        0x14 => word!("dot2_i32_i16", B32: u32, |a, b, c| dot(a, b, c, 16, true)),
        0x15 => word!("dot2_u32_u16", B32: u32, |a, b, c| dot(a, b, c, 16, false)),
        0x16 => word!("dot4_i32_i8", B32: u32, |a, b, c| dot(a, b, c, 8, true)),
        0x17 => word!("dot4_u32_u8", B32: u32, |a, b, c| dot(a, b, c, 8, false)),
        0x18 => word!("dot8_i32_i4", B32: u32, |a, b, c| dot(a, b, c, 4, true)),
        0x19 => word!("dot8_u32_u4", B32: u32, |a, b, c| dot(a, b, c, 4, false)),
        _ => return None,
    })
}

/// Whether an opcode is a comparison whose result goes to EXEC.
pub fn writes_exec(number: u32) -> bool {
    number < VOP2 && number & 0x10 != 0
}

fn comparison(number: u32) -> Option<Opcode> {
    const INTEGER: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
    const FLOAT: [&str; 16] = [
        "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq",
        "nlt", "tru",
    ];
    let (suffix, sources, names): (_, &[Type], &[&str]) = match number & !0x10 {
        0x00..=0x0f => ("_f32", &[F32; 2], &FLOAT),
        0x20..=0x2f => ("_f64", &[F64; 2], &FLOAT),
        0xc8..=0xcf => ("_f16", &[F16; 2], &FLOAT[..8]),
        0xe8..=0xef => ("_f16", &[F16; 2], &FLOAT),
        0x88 => ("_f32", &[F32, B32], &["class"]),
        0x8f => ("_f16", &[F16, U16], &["class"]),
        0xa8 => ("_f64", &[F64, B32], &["class"]),
        0x80..=0x87 => ("_i32", &[B32; 2], &INTEGER),
        0x89..=0x8e => ("_i16", &[I16; 2], &INTEGER),
        0xa0..=0xa7 => ("_i64", &[I64; 2], &INTEGER),
        0xa9..=0xae => ("_u16", &[U16; 2], &INTEGER),
        0xc0..=0xc7 => ("_u32", &[B32; 2], &INTEGER),
        0xe0..=0xe7 => ("_u64", &[U64; 2], &INTEGER),
        _ => return None,
    };
    let index = number as usize % names.len();
    let family = match (sources[0].is_float(), sources[1].is_float()) {
        (true, true) => Family::Float(FloatOperation::Compare(index as u8)),
        (true, false) => Family::Float(FloatOperation::Class),
        _ => Family::Compare { relations: index as u8, is_signed: suffix.starts_with("_i") },
    };
    let name = [if writes_exec(number) { "cmpx_" } else { "cmp_" }, names[index], suffix];
    Some(Opcode { name, result: Mask, sources, family })
}

fn integer(number: u32) -> Option<Opcode> {
    Some(match number {
        0x109 => word!("mul_i32_i24", B32: i32, |a, b| (i24(a) * i24(b)) as u32),
        0x10a => word!("mul_hi_i32_i24", B32: i32, |a, b| ((i24(a) * i24(b)) >> 32) as u32),
        0x10b => word!("mul_u32_u24", B32: u32, |a, b| (u24(a) * u24(b)) as u32),
        0x10c => word!("mul_hi_u32_u24", B32: u32, |a, b| ((u24(a) * u24(b)) >> 32) as u32),
        ACCUMULATING_DOT => dot_product(0x16)?.named("dot4c_i32_i8"),
        0x111 => word!("min_i32", B32: i32, |a, b| a.min(b)),
        0x112 => word!("max_i32", B32: i32, |a, b| a.max(b)),
        0x113 => word!("min_u32", B32: u32, |a, b| a.min(b)),
        0x114 => word!("max_u32", B32: u32, |a, b| a.max(b)),
        0x116 => word!("lshrrev_b32", B32: u32, |a, b| b >> (a & 31)),
        0x118 => word!("ashrrev_i32", B32: i32, |a, b| b >> (a & 31)),
        0x11a => word!("lshlrev_b32", B32: u32, |a, b| b << (a & 31)),
        0x11b => word!("and_b32", B32: u32, |a, b| a & b),
        0x11c => word!("or_b32", B32: u32, |a, b| a | b),
        0x11d => word!("xor_b32", B32: u32, |a, b| a ^ b),
        0x11e => word!("xnor_b32", B32: u32, |a, b| !(a ^ b)),
        0x125 => word!("add_nc_u32", B32: u32, |a, b| a.wrapping_add(b), clamp a.saturating_add(b)),
        0x126 => word!("sub_nc_u32", B32: u32, |a, b| a.wrapping_sub(b), clamp a.saturating_sub(b)),
        0x127 => {
            word!("subrev_nc_u32", B32: u32, |a, b| b.wrapping_sub(a), clamp b.saturating_sub(a))
        }
        0x142 => word!("mad_i32_i24", B32: i32, |a, b, c| (i24(a) * i24(b) + i64::from(c)) as u32),
        0x143 => word!("mad_u32_u24", B32: u32, |a, b, c| (u24(a) * u24(b) + u64::from(c)) as u32),
        0x148 => word!("bfe_u32", B32: u32, |a, b, c| a >> (b & 31) & ((1 << (c & 31)) - 1)),
        0x149 => word!("bfe_i32", B32: i32, |a, b, c| signed_field(a, b, c)),
        0x14a => word!("bfi_b32", B32: u32, |a, b, c| a & b | !a & c),
        0x14e => word!("alignbit_b32", B32: u32, |a, b, c| (join(a, b) >> (c & 31)) as u32),
        0x14f => word!("alignbyte_b32", B32: u32, |a, b, c| (join(a, b) >> (8 * (c & 3))) as u32),
        0x152 => word!("min3_i32", B32: i32, |a, b, c| a.min(b).min(c)),
        0x153 => word!("min3_u32", B32: u32, |a, b, c| a.min(b).min(c)),
        0x155 => word!("max3_i32", B32: i32, |a, b, c| a.max(b).max(c)),
        0x156 => word!("max3_u32", B32: u32, |a, b, c| a.max(b).max(c)),
        0x158 => word!("med3_i32", B32: i32, |a, b, c| median(a, b, c)),
        0x159 => word!("med3_u32", B32: u32, |a, b, c| median(a, b, c)),
        0x15a => word!("sad_u8", B32: u32, |a, b, c| distance(a, b, 8).wrapping_add(c)),
        0x15c => word!("sad_u16", B32: u32, |a, b, c| distance(a, b, 16).wrapping_add(c)),
        0x15d => word!("sad_u32", B32: u32, |a, b, c| a.abs_diff(b).wrapping_add(c)),
        0x169 => word!("mul_lo_u32", B32: u32, |a, b| a.wrapping_mul(b)),
        0x16a => word!("mul_hi_u32", B32: u32, |a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        0x16c => word!("mul_hi_i32", B32: i32, |a, b| ((i64::from(a) * i64::from(b)) >> 32) as u32),
        0x178 => word!("xor3_b32", B32: u32, |a, b, c| a ^ b ^ c),
        0x181 => word!("mov_b32", B32: u32, |a| a),
        0x1b7 => word!("not_b32", B32: u32, |a| !a),
        0x1b8 => word!("bfrev_b32", B32: u32, |a| a.reverse_bits()),
        0x1b9 => word!("ffbh_u32", B32: u32, |a| found(a.leading_zeros(), 32)),
        0x1ba => word!("ffbl_b32", B32: u32, |a| found(a.trailing_zeros(), 32)),
        0x1bb => word!("ffbh_i32", B32: u32, |a| found(sign_bits(join(a, 0)), 32)),
        0x344 => word!("perm_b32", B32: u32, |a, b, c| permute(join(a, b), c)),
        0x345 => word!("xad_u32", B32: u32, |a, b, c| (a ^ b).wrapping_add(c)),
        0x346 => word!("lshl_add_u32", B32: u32, |a, b, c| (a << (b & 31)).wrapping_add(c)),
        0x347 => word!("add_lshl_u32", B32: u32, |a, b, c| a.wrapping_add(b) << (c & 31)),
        0x363 => word!("bfm_b32", B32: u32, |a, b| !(u32::MAX << (a & 31)) << (b & 31)),
        0x364 => word!("bcnt_u32_b32", B32: u32, |a, b| a.count_ones().wrapping_add(b)),
        0x36a => word!("cvt_pk_u16_u32", B32: u32, |a, b| a.min(0xffff) | b.min(0xffff) << 16),
        0x36b => word!("cvt_pk_i16_i32", B32: i32, |a, b| {
            a.clamp(-0x8000, 0x7fff) & 0xffff | b.clamp(-0x8000, 0x7fff) << 16
        }),
        0x36d => word!("add3_u32", B32: u32, |a, b, c| a.wrapping_add(b).wrapping_add(c)),
        0x36f => word!("lshl_or_b32", B32: u32, |a, b, c| a << (b & 31) | c),
        0x371 => word!("and_or_b32", B32: u32, |a, b, c| a & b | c),
        0x372 => word!("or3_b32", B32: u32, |a, b, c| a | b | c),
        0x376 => word!("sub_nc_i32", B32: i32, |a, b| a.wrapping_sub(b), clamp a.saturating_sub(b)),
        0x37f => word!("add_nc_i32", B32: i32, |a, b| a.wrapping_add(b), clamp a.saturating_add(b)),
        _ => return None,
    })
}

fn half(number: u32) -> Option<Opcode> {
    Some(match number {
        0x303 => word!("add_nc_u16", U16: u16, |a, b| a.wrapping_add(b), clamp a.saturating_add(b)),
        0x304 => word!("sub_nc_u16", U16: u16, |a, b| a.wrapping_sub(b), clamp a.saturating_sub(b)),
        0x305 => word!("mul_lo_u16", U16: u16, |a, b| a.wrapping_mul(b)),
        0x307 => word!("lshrrev_b16", U16: u16, |a, b| b >> (a & 15)),
        0x308 => word!("ashrrev_i16", I16: i16, |a, b| b >> (a & 15)),
        0x309 => word!("max_u16", U16: u16, |a, b| a.max(b)),
        0x30a => word!("max_i16", I16: i16, |a, b| a.max(b)),
        0x30b => word!("min_u16", U16: u16, |a, b| a.min(b)),
        0x30c => word!("min_i16", I16: i16, |a, b| a.min(b)),
        0x30d => word!("add_nc_i16", I16: i16, |a, b| a.wrapping_add(b), clamp a.saturating_add(b)),
        0x30e => word!("sub_nc_i16", I16: i16, |a, b| a.wrapping_sub(b), clamp a.saturating_sub(b)),
        0x311 => {
            Opcode { sources: &[F16; 2], ..word!("pack_b32_f16", B32: u32, |a, b| a | b << 16) }
        }
        0x314 => word!("lshlrev_b16", U16: u16, |a, b| b << (a & 15)),
        0x340 => word!("mad_u16", U16: u16, |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        0x352 => word!("min3_i16", I16: i16, |a, b, c| a.min(b).min(c)),
        0x353 => word!("min3_u16", U16: u16, |a, b, c| a.min(b).min(c)),
        0x355 => word!("max3_i16", I16: i16, |a, b, c| a.max(b).max(c)),
        0x356 => word!("max3_u16", U16: u16, |a, b, c| a.max(b).max(c)),
        0x358 => word!("med3_i16", I16: i16, |a, b, c| median(a, b, c)),
        0x359 => word!("med3_u16", U16: u16, |a, b, c| median(a, b, c)),
        0x35e => word!("mad_i16", I16: i16, |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        0x373 => Opcode {
            sources: &[U16, U16, B32],
            ..word!("mad_u32_u16", B32: u32, |a, b, c| (a * b).wrapping_add(c))
        },
        0x375 => Opcode {
            sources: &[I16, I16, B32],
            ..word!("mad_i32_i16", B32: i32, |a, b, c| (a * b).wrapping_add(c))
        },
        _ => return None,
    })
}

fn special(number: u32) -> Option<Opcode> {
    let word = |name, sources, family| Opcode::new(name, B32, sources, family);
    let carry = |name, sources, subtracts, is_reversed| {
        word(name, sources, Family::Carry { subtracts, is_reversed })
    };
    let relative =
        |name, source, destination| word(name, &[B32], Family::Relative { source, destination });
    let shift = |name, sources, shift| Opcode::new(name, U64, sources, Family::Shift64(shift));
    Some(match number {
        0x101 => word("cndmask_b32", &[F32, F32, Mask], Family::Choose),
        0x128 => carry("add_co_ci_u32", &[B32, B32, Mask], false, false),
        0x129 => carry("sub_co_ci_u32", &[B32, B32, Mask], true, false),
        0x12a => carry("subrev_co_ci_u32", &[B32, B32, Mask], true, true),
        0x176 => Opcode::new("mad_u64_u32", U64, &[B32, B32, U64], Family::MultiplyAdd64),
        0x177 => Opcode::new("mad_i64_i32", I64, &[B32, B32, I64], Family::MultiplyAdd64),
        0x182 => word("readfirstlane_b32", &[B32], Family::ReadFirstLane),
        0x1c2 => relative("movreld_b32", false, true),
        0x1c3 => relative("movrels_b32", true, false),
        0x1c4 => relative("movrelsd_b32", true, true),
        0x1e5 => word("swap_b32", &[B32], Family::Swap),
        0x2ff => shift("lshlrev_b64", &[B32, U64], |value, count| value << count),
        0x300 => shift("lshrrev_b64", &[B32, U64], |value, count| value >> count),
        0x301 => shift("ashrrev_i64", &[B32, I64], |value, count| (value as i64 >> count) as u64),
        0x30f => carry("add_co_u32", &[B32; 2], false, false),
        0x310 => carry("sub_co_u32", &[B32; 2], true, false),
        0x319 => carry("subrev_co_u32", &[B32; 2], true, true),
        0x360 => word("readlane_b32", &[B32; 2], Family::ReadLane),
        0x361 => word("writelane_b32", &[B32; 2], Family::WriteLane),
        0x365 => word("mbcnt_lo_u32_b32", &[B32; 2], Family::CountBelow(0)),
        0x366 => word("mbcnt_hi_u32_b32", &[B32; 2], Family::CountBelow(32)),
        _ => return None,
    })
}
