//! The vector ALU: the name, types and meaning of each opcode, under its VOP3 number.
//!
//! A kernel computes every lane, active or not, and knows nothing of modifiers. Operands of 16 bits
//! arrive extended as their type says.

use super::operand::Type::{self, B32, F32, I16, I64, Mask, U16, U64};
use super::scalar::{found, sign_bits};

/// Where the VOP2 and VOP1 opcodes start among those of VOP3. VOPC's start at 0.
pub const VOP2: u32 = 0x100;
pub const VOP1: u32 = 0x180;
pub const FMAC: u32 = 0x12b;
pub const FMAMK: u32 = 0x12c;
pub const FMAAK: u32 = 0x12d;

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
    /// Its last bit is left open, and chosen for each launch.
    Reciprocal,
    Shift64(fn(u64, u32) -> u64),
    /// A 64-bit product and sum, with a mask of their 65th bits.
    MultiplyAdd64,
    /// The bits of `relations` stand for less, equal, greater and unordered.
    Compare {
        relations: u8,
        is_signed: bool,
        writes_exec: bool,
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

/// How a reciprocal differs from the correctly rounded one. Hardware promises only to be within one
/// unit in the last place. The reciprocal of a power of two, of zero or of infinity is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reciprocal {
    Nearest,
    Smaller,
    Larger,
    /// One of those three for each operand, as this seed chooses.
    Mixed(u32),
}

impl Reciprocal {
    pub(super) fn of(self, value: f32) -> f32 {
        let nearest = value.recip();
        let is_exact = !nearest.is_normal() || nearest.mul_add(value, -1.0) == 0.0;
        match self {
            Reciprocal::Mixed(seed) => {
                let choice =
                    crate::Junk::new(u64::from(seed) << 32 | u64::from(value.to_bits())).word();
                [Reciprocal::Nearest, Reciprocal::Smaller, Reciprocal::Larger][choice as usize % 3]
                    .of(value)
            }
            Reciprocal::Smaller if !is_exact => f32::from_bits(nearest.to_bits() - 1),
            Reciprocal::Larger if !is_exact => f32::from_bits(nearest.to_bits() + 1),
            _ => nearest,
        }
    }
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
    fn new(name: &'static str, result: Type, sources: &'static [Type], family: Family) -> Opcode {
        Opcode { name: [name, "", ""], result, sources, family }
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

impl Reading for f32 {
    fn from_word(word: u32) -> f32 {
        f32::from_bits(word)
    }

    fn to_word(self) -> u32 {
        self.to_bits()
    }
}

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

/// Double precision holds every product exactly, once the exponent is within a float's reach.
fn scale(value: f32, exponent: i32) -> f32 {
    (f64::from(value) * 2f64.powi(exponent.clamp(-300, 300))) as f32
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
    integer(number).or_else(|| special(number)).or_else(|| half(number)).or_else(|| float(number))
}

fn comparison(number: u32) -> Option<Opcode> {
    const INTEGER: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
    const FLOAT: [&str; 16] = [
        "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq",
        "nlt", "tru",
    ];
    let (suffix, sources, names): (_, &[Type], &[&str]) = match number & !0x10 {
        0x00..=0x0f => ("_f32", &[F32; 2], &FLOAT),
        0x80..=0x87 => ("_i32", &[B32; 2], &INTEGER),
        0x89..=0x8e => ("_i16", &[I16; 2], &INTEGER),
        0xa0..=0xa7 => ("_i64", &[I64; 2], &INTEGER),
        0xa9..=0xae => ("_u16", &[U16; 2], &INTEGER),
        0xc0..=0xc7 => ("_u32", &[B32; 2], &INTEGER),
        0xe0..=0xe7 => ("_u64", &[U64; 2], &INTEGER),
        _ => return None,
    };
    let (relations, writes_exec) = (number as usize % names.len(), number & 0x10 != 0);
    let is_signed = suffix.starts_with("_i");
    Some(Opcode {
        name: [if writes_exec { "cmpx_" } else { "cmp_" }, names[relations], suffix],
        result: Mask,
        sources,
        family: Family::Compare { relations: relations as u8, is_signed, writes_exec },
    })
}

fn integer(number: u32) -> Option<Opcode> {
    Some(match number {
        0x109 => word!("mul_i32_i24", B32: i32, |a, b| (i24(a) * i24(b)) as u32),
        0x10a => word!("mul_hi_i32_i24", B32: i32, |a, b| ((i24(a) * i24(b)) >> 32) as u32),
        0x10b => word!("mul_u32_u24", B32: u32, |a, b| (u24(a) * u24(b)) as u32),
        0x10c => word!("mul_hi_u32_u24", B32: u32, |a, b| ((u24(a) * u24(b)) >> 32) as u32),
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
        0x152 => word!("min3_i32", B32: i32, |a, b, c| a.min(b).min(c)),
        0x153 => word!("min3_u32", B32: u32, |a, b, c| a.min(b).min(c)),
        0x155 => word!("max3_i32", B32: i32, |a, b, c| a.max(b).max(c)),
        0x156 => word!("max3_u32", B32: u32, |a, b, c| a.max(b).max(c)),
        0x158 => word!("med3_i32", B32: i32, |a, b, c| median(a, b, c)),
        0x159 => word!("med3_u32", B32: u32, |a, b, c| median(a, b, c)),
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

/// What integer division is built from.
fn float(number: u32) -> Option<Opcode> {
    Some(match number {
        0x103 => word!("add_f32", F32: f32, |a, b| a + b),
        0x104 => word!("sub_f32", F32: f32, |a, b| a - b),
        0x105 => word!("subrev_f32", F32: f32, |a, b| b - a),
        0x108 => word!("mul_f32", F32: f32, |a, b| a * b),
        FMAC => Opcode { name: ["fmac_f32", "", ""], ..float(0x14b)? },
        FMAMK => Opcode { name: ["fmamk_f32", "", ""], ..float(0x14b)? },
        FMAAK => Opcode { name: ["fmaak_f32", "", ""], ..float(0x14b)? },
        0x14b => word!("fma_f32", F32: f32, |a, b, c| a.mul_add(b, c)),
        0x185 => word!("cvt_f32_i32", B32: i32, |a| a as f32),
        0x186 => word!("cvt_f32_u32", B32: u32, |a| a as f32),
        0x187 => word!("cvt_u32_f32", F32: f32, |a| a as u32),
        0x188 => word!("cvt_i32_f32", F32: f32, |a| a as i32),
        0x191 => word!("cvt_f32_ubyte0", B32: u32, |a| f32::from(a as u8)),
        0x192 => word!("cvt_f32_ubyte1", B32: u32, |a| f32::from((a >> 8) as u8)),
        0x193 => word!("cvt_f32_ubyte2", B32: u32, |a| f32::from((a >> 16) as u8)),
        0x194 => word!("cvt_f32_ubyte3", B32: u32, |a| f32::from((a >> 24) as u8)),
        0x1a1 => word!("trunc_f32", F32: f32, |a| a.trunc()),
        0x1a4 => word!("floor_f32", F32: f32, |a| a.floor()),
        0x1aa => Opcode::new("rcp_f32", F32, &[F32], Family::Reciprocal),
        0x1ab => Opcode { name: ["rcp_iflag_f32", "", ""], ..float(0x1aa)? },
        0x362 => Opcode {
            sources: &[F32, B32],
            ..word!("ldexp_f32", F32: f32, |a, b| scale(a, b.to_bits() as i32))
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
