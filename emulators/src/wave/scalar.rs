//! The scalar ALU: the name, types and meaning of each SOP1, SOP2, SOPC and SOPK opcode.
//!
//! Operands arrive zero-extended, and a result is cut to its type afterwards. The second operand
//! of a one-operand instruction is its old destination.

use super::operand::Type::{self, B32, I64, U64};

/// Takes two operands and SCC, which it may change.
type Compute = fn(u64, u64, &mut bool) -> u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Plain,
    /// SCC says whether the result is non-zero.
    Tested,
    /// The second operand is EXEC, which the destination saves and the tested result replaces.
    SaveExec,
    GetPc,
    SetPc,
    /// A call: the destination gets the address to return to.
    SwapPc,
    /// `m0` is added to the number of the source.
    RelativeSource,
    RelativeDestination,
}

#[derive(Clone, Copy)]
pub struct Opcode {
    /// The pieces of its mnemonic, after `s_`.
    pub name: [&'static str; 3],
    pub result: Option<Type>,
    pub sources: &'static [Type],
    pub effect: Effect,
    pub compute: Compute,
}

impl Opcode {
    fn new(name: &'static str, result: Type, sources: &'static [Type], compute: Compute) -> Opcode {
        let name = [name, "", ""];
        Opcode { name, result: Some(result), sources, effect: Effect::Plain, compute }
    }

    /// One of a pair that differ only in width.
    fn bitwise(name: &'static str, is_wide: bool, arity: usize, compute: Compute) -> Opcode {
        let (suffix, sources): (_, &[Type]) =
            if is_wide { ("_b64", &[U64; 2]) } else { ("_b32", &[B32; 2]) };
        let name = [name, "", suffix];
        Opcode { name, ..Opcode::new("", sources[0], &sources[..arity], compute) }
    }

    fn with(self, effect: Effect) -> Opcode {
        Opcode { effect, ..self }
    }

    fn tested(self) -> Opcode {
        self.with(Effect::Tested)
    }
}

const LOGIC: [(&str, Compute); 10] = [
    ("and", |a, b, _| a & b),
    ("or", |a, b, _| a | b),
    ("xor", |a, b, _| a ^ b),
    ("andn2", |a, b, _| a & !b),
    ("orn2", |a, b, _| a | !b),
    ("nand", |a, b, _| !(a & b)),
    ("nor", |a, b, _| !(a | b)),
    ("xnor", |a, b, _| !(a ^ b)),
    ("andn1", |a, b, _| !a & b),
    ("orn1", |a, b, _| !a | b),
];

fn signed(word: u64) -> i64 {
    (word as i32).into()
}

fn carrying(result: u64, scc: &mut bool) -> u64 {
    *scc = result >> 32 != 0;
    result
}

fn overflowing(result: i64, scc: &mut bool) -> u64 {
    *scc = result != signed(result as u64);
    result as u64
}

fn set(holds: bool, scc: &mut bool) -> u64 {
    *scc = holds;
    0
}

fn choose(first: bool, a: u64, b: u64, scc: &mut bool) -> u64 {
    *scc = first;
    if first { a } else { b }
}

/// The low bits of `shifted`, as many as `control` asks for.
fn field(shifted: u64, control: u64, is_signed: bool) -> u64 {
    match 64u64.saturating_sub(control >> 16 & 0x7f) {
        64 => 0,
        spare if is_signed => ((shifted << spare) as i64 >> spare) as u64,
        spare => shifted << spare >> spare,
    }
}

/// A count of bits, or all ones if it found nothing among `width`.
pub fn found(count: u32, width: u32) -> u32 {
    if count < width { count } else { u32::MAX }
}

pub fn sop2(opcode: u32) -> Option<Opcode> {
    let word = |name, compute| Opcode::new(name, B32, &[B32; 2], compute);
    let shift = |name, compute| Opcode::new(name, U64, &[U64, B32], compute).tested();
    let signed_shift = |name, compute| Opcode::new(name, U64, &[I64, B32], compute).tested();
    let is_odd = opcode & 1 != 0;
    Some(match opcode {
        0x00 => word("add_u32", |a, b, scc| carrying(a + b, scc)),
        0x01 => word("sub_u32", |a, b, scc| carrying(a.wrapping_sub(b), scc)),
        0x02 => word("add_i32", |a, b, scc| overflowing(signed(a) + signed(b), scc)),
        0x03 => word("sub_i32", |a, b, scc| overflowing(signed(a) - signed(b), scc)),
        0x04 => word("addc_u32", |a, b, scc| carrying(a + b + u64::from(*scc), scc)),
        0x05 => word("subb_u32", |a, b, scc| carrying(a.wrapping_sub(b + u64::from(*scc)), scc)),
        0x06 => word("min_i32", |a, b, scc| choose(signed(a) < signed(b), a, b, scc)),
        0x07 => word("min_u32", |a, b, scc| choose(a < b, a, b, scc)),
        0x08 => word("max_i32", |a, b, scc| choose(signed(a) > signed(b), a, b, scc)),
        0x09 => word("max_u32", |a, b, scc| choose(a > b, a, b, scc)),
        0x0a | 0x0b => Opcode::bitwise("cselect", is_odd, 2, |a, b, scc| choose(*scc, a, b, scc)),
        0x0e..=0x1d => {
            let (name, compute) = LOGIC[(opcode as usize - 0x0e) / 2];
            Opcode::bitwise(name, is_odd, 2, compute).tested()
        }
        0x1e => word("lshl_b32", |a, b, _| a << (b & 31)).tested(),
        0x1f => shift("lshl_b64", |a, b, _| a << (b & 63)),
        0x20 => word("lshr_b32", |a, b, _| a >> (b & 31)).tested(),
        0x21 => shift("lshr_b64", |a, b, _| a >> (b & 63)),
        0x22 => word("ashr_i32", |a, b, _| (signed(a) >> (b & 31)) as u64).tested(),
        0x23 => signed_shift("ashr_i64", |a, b, _| (a as i64 >> (b & 63)) as u64),
        0x24 => word("bfm_b32", |a, b, _| ((1 << (a & 31)) - 1) << (b & 31)),
        0x25 => Opcode::new("bfm_b64", U64, &[B32; 2], |a, b, _| ((1 << (a & 63)) - 1) << (b & 63)),
        0x26 => word("mul_i32", |a, b, _| a * b),
        0x27 => word("bfe_u32", |a, b, _| field(a >> (b & 31), b, false)).tested(),
        0x28 => word("bfe_i32", |a, b, _| field((signed(a) >> (b & 31)) as u64, b, true)).tested(),
        0x29 => shift("bfe_u64", |a, b, _| field(a >> (b & 63), b, false)),
        0x2a => signed_shift("bfe_i64", |a, b, _| field((a as i64 >> (b & 63)) as u64, b, true)),
        0x2c => word("absdiff_i32", |a, b, _| signed(a.wrapping_sub(b)).unsigned_abs()).tested(),
        0x2e => word("lshl1_add_u32", |a, b, scc| carrying((a << 1) + b, scc)),
        0x2f => word("lshl2_add_u32", |a, b, scc| carrying((a << 2) + b, scc)),
        0x30 => word("lshl3_add_u32", |a, b, scc| carrying((a << 3) + b, scc)),
        0x31 => word("lshl4_add_u32", |a, b, scc| carrying((a << 4) + b, scc)),
        0x32 => word("pack_ll_b32_b16", |a, b, _| a & 0xffff | b << 16),
        0x33 => word("pack_lh_b32_b16", |a, b, _| a & 0xffff | b & !0xffff),
        0x34 => word("pack_hh_b32_b16", |a, b, _| a >> 16 | b & !0xffff),
        0x35 => word("mul_hi_u32", |a, b, _| (a * b) >> 32),
        0x36 => word("mul_hi_i32", |a, b, _| ((signed(a) * signed(b)) >> 32) as u64),
        _ => return None,
    })
}

pub fn sop1(opcode: u32) -> Option<Opcode> {
    let word = |name, compute| Opcode::new(name, B32, &[B32], compute);
    let count = |name, compute| Opcode::new(name, B32, &[U64], compute);
    let set_bit = |name, compute| Opcode::new(name, U64, &[B32], compute);
    let pair = |name, first: u32, compute| Opcode::bitwise(name, opcode > first, 1, compute);
    let save_exec = |index: u32, is_wide| {
        let (name, compute) = LOGIC[index as usize];
        let mut opcode = Opcode::bitwise(name, is_wide, 1, compute).with(Effect::SaveExec);
        opcode.name[1] = "_saveexec";
        opcode
    };
    let copy: Compute = |a, _, _| a;
    Some(match opcode {
        0x03 | 0x04 => pair("mov", 0x03, copy),
        0x05 | 0x06 => pair("cmov", 0x05, |a, old, scc| choose(*scc, a, old, scc)),
        0x07 | 0x08 => pair("not", 0x07, |a, _, _| !a).tested(),
        0x0b => word("brev_b32", |a, _, _| a.reverse_bits() >> 32),
        0x0c => Opcode::new("brev_b64", U64, &[U64], |a, _, _| a.reverse_bits()),
        0x0d => word("bcnt0_i32_b32", |a, _, _| (a as u32).count_zeros().into()).tested(),
        0x0e => count("bcnt0_i32_b64", |a, _, _| a.count_zeros().into()).tested(),
        0x0f => word("bcnt1_i32_b32", |a, _, _| a.count_ones().into()).tested(),
        0x10 => count("bcnt1_i32_b64", |a, _, _| a.count_ones().into()).tested(),
        0x11 => word("ff0_i32_b32", |a, _, _| found(a.trailing_ones(), 32).into()),
        0x12 => count("ff0_i32_b64", |a, _, _| found(a.trailing_ones(), 64).into()),
        0x13 => word("ff1_i32_b32", |a, _, _| found(a.trailing_zeros(), 32).into()),
        0x14 => count("ff1_i32_b64", |a, _, _| found(a.trailing_zeros(), 64).into()),
        0x15 => word("flbit_i32_b32", |a, _, _| found((a << 32).leading_zeros(), 32).into()),
        0x16 => count("flbit_i32_b64", |a, _, _| found(a.leading_zeros(), 64).into()),
        0x17 => word("flbit_i32", |a, _, _| found(sign_bits(a << 32), 32).into()),
        0x18 => Opcode::new("flbit_i32_i64", B32, &[I64], |a, _, _| found(sign_bits(a), 64).into()),
        0x19 => word("sext_i32_i8", |a, _, _| a as i8 as u64),
        0x1a => word("sext_i32_i16", |a, _, _| a as i16 as u64),
        0x1b => word("bitset0_b32", |a, old, _| old & !(1 << (a & 31))),
        0x1c => set_bit("bitset0_b64", |a, old, _| old & !(1 << (a & 63))),
        0x1d => word("bitset1_b32", |a, old, _| old | 1 << (a & 31)),
        0x1e => set_bit("bitset1_b64", |a, old, _| old | 1 << (a & 63)),
        0x1f => Opcode::new("getpc_b64", U64, &[], copy).with(Effect::GetPc),
        0x20 => Opcode { result: None, ..count("setpc_b64", copy).with(Effect::SetPc) },
        0x21 => Opcode::new("swappc_b64", U64, &[U64], copy).with(Effect::SwapPc),
        0x24..=0x2b => save_exec(opcode - 0x24, true),
        0x2e | 0x2f => pair("movrels", 0x2e, copy).with(Effect::RelativeSource),
        0x30 | 0x31 => pair("movreld", 0x30, copy).with(Effect::RelativeDestination),
        0x34 => word("abs_i32", |a, _, _| signed(a).unsigned_abs()).tested(),
        0x37 | 0x38 => save_exec(opcode - 0x37 + 8, true),
        0x3c..=0x45 => save_exec(opcode - 0x3c, false),
        _ => return None,
    })
}

/// How many of the highest bits are equal.
pub fn sign_bits(bits: u64) -> u32 {
    bits.leading_zeros().max(bits.leading_ones())
}

pub fn sopc(opcode: u32) -> Option<Opcode> {
    let (family, name, sources, compute): (_, _, &[Type], Compute) = match opcode {
        0x00 => ("cmp", "_eq_i32", &[B32; 2], |a, b, scc| set(a == b, scc)),
        0x01 => ("cmp", "_lg_i32", &[B32; 2], |a, b, scc| set(a != b, scc)),
        0x02 => ("cmp", "_gt_i32", &[B32; 2], |a, b, scc| set(signed(a) > signed(b), scc)),
        0x03 => ("cmp", "_ge_i32", &[B32; 2], |a, b, scc| set(signed(a) >= signed(b), scc)),
        0x04 => ("cmp", "_lt_i32", &[B32; 2], |a, b, scc| set(signed(a) < signed(b), scc)),
        0x05 => ("cmp", "_le_i32", &[B32; 2], |a, b, scc| set(signed(a) <= signed(b), scc)),
        0x06 => ("cmp", "_eq_u32", &[B32; 2], sopc(0)?.compute),
        0x07 => ("cmp", "_lg_u32", &[B32; 2], sopc(1)?.compute),
        0x08 => ("cmp", "_gt_u32", &[B32; 2], |a, b, scc| set(a > b, scc)),
        0x09 => ("cmp", "_ge_u32", &[B32; 2], |a, b, scc| set(a >= b, scc)),
        0x0a => ("cmp", "_lt_u32", &[B32; 2], |a, b, scc| set(a < b, scc)),
        0x0b => ("cmp", "_le_u32", &[B32; 2], |a, b, scc| set(a <= b, scc)),
        0x0c => ("bitcmp0", "_b32", &[B32; 2], |a, b, scc| set(a >> (b & 31) & 1 == 0, scc)),
        0x0d => ("bitcmp1", "_b32", &[B32; 2], |a, b, scc| set(a >> (b & 31) & 1 == 1, scc)),
        0x0e => ("bitcmp0", "_b64", &[U64, B32], |a, b, scc| set(a >> (b & 63) & 1 == 0, scc)),
        0x0f => ("bitcmp1", "_b64", &[U64, B32], |a, b, scc| set(a >> (b & 63) & 1 == 1, scc)),
        0x12 => ("cmp", "_eq_u64", &[U64; 2], sopc(0)?.compute),
        0x13 => ("cmp", "_lg_u64", &[U64; 2], sopc(1)?.compute),
        _ => return None,
    };
    Some(Opcode { name: [family, "", name], result: None, sources, effect: Effect::Plain, compute })
}

/// A SOPK opcode does what one of another encoding does, with its register as the first operand.
/// Also says whether the immediate is sign-extended.
pub fn sopk(opcode: u32) -> Option<(Opcode, bool)> {
    let like = |model: Opcode, name| Opcode { name: [name, "", ""], ..model };
    let mut found = match opcode {
        0x00 => like(sop1(0x03)?, "movk_i32"),
        0x02 => like(sop1(0x05)?, "cmovk_i32"),
        0x03..=0x0e => sopc(opcode - 3)?,
        0x0f => like(sop2(0x02)?, "addk_i32"),
        0x10 => like(sop2(0x26)?, "mulk_i32"),
        _ => return None,
    };
    if found.result.is_none() {
        found.name[1] = "k";
    }
    Some((found, !(0x09..=0x0e).contains(&opcode)))
}
