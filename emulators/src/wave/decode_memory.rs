//! The encodings of the instructions that reach memory.

use super::Rejection;
use super::atomic::{AtomicInstruction, Update};
use super::decode::{Decoder, bit, bits, require, signed_bits};
use super::instruction::{Kind, MemoryInstruction, ScalarLoad, Segment};
use super::operand::{M0, NULL, Operand, Part, Registers, Type};

/// In place of a scratch instruction's scalar address: it has no register at all.
const NO_ADDRESS: u32 = 0x7f;

/// The name of each FLAT atomic from 0x30 on, and that of its wide form 0x20 later.
const FLAT_ATOMICS: [Option<([&str; 2], Update)>; 17] = {
    use Update::*;
    [
        Some((["atomic_swap", "atomic_swap_x2"], Swap)),
        Some((["atomic_cmpswap", "atomic_cmpswap_x2"], CompareSwap)),
        Some((["atomic_add", "atomic_add_x2"], Add)),
        Some((["atomic_sub", "atomic_sub_x2"], Subtract)),
        Some((["atomic_csub", ""], ClampedSubtract)),
        Some((["atomic_smin", "atomic_smin_x2"], SignedMinimum)),
        Some((["atomic_umin", "atomic_umin_x2"], UnsignedMinimum)),
        Some((["atomic_smax", "atomic_smax_x2"], SignedMaximum)),
        Some((["atomic_umax", "atomic_umax_x2"], UnsignedMaximum)),
        Some((["atomic_and", "atomic_and_x2"], And)),
        Some((["atomic_or", "atomic_or_x2"], Or)),
        Some((["atomic_xor", "atomic_xor_x2"], Xor)),
        Some((["atomic_inc", "atomic_inc_x2"], Increment)),
        Some((["atomic_dec", "atomic_dec_x2"], Decrement)),
        None,
        Some((["atomic_fmin", "atomic_fmin_x2"], FloatMinimum)),
        Some((["atomic_fmax", "atomic_fmax_x2"], FloatMaximum)),
    ]
};

impl Decoder<'_> {
    /// Of the accesses, only the form that reaches a lane's private memory.
    pub fn buffer(&mut self, word: u32) -> Result<Kind, Rejection> {
        let second = self.word()?;
        let (is_indexed, is_shared, reports) = (bit(word, 13), bit(word, 16), bit(second, 23));
        require(!is_indexed && !is_shared && !reports)?;
        let index = Some(bits(second, 0, 8)).filter(|_| bit(word, 12));
        let access = match bits(word, 18, 8) {
            0x71 => return Ok(Kind::Invalidate("gl0")),
            0x72 => return Ok(Kind::Invalidate("gl1")),
            opcode => transfer(Segment::Buffer, opcode, [bits(second, 8, 8); 2])?,
        };
        Ok(Kind::Access(MemoryInstruction {
            base: Operand::source(second >> 24, Type::B32, self.lanes, || Err(Rejection::Unknown))?,
            index: index.map_or(Ok(Operand::Null), |index| Operand::vector(index, 1))?,
            offset: bits(word, 0, 12) as i32,
            descriptor: Operand::scalar(4 * bits(second, 16, 5), 4)?,
            ..access
        }))
    }
}

fn vectors(first: u32, words: u32) -> Result<Registers, Rejection> {
    Operand::vector(first, words).map(|_| Registers { first: first as u8, words: words as u8 })
}

/// An access that has no address yet. `data` holds the register fields for a load and for a store.
fn transfer(segment: Segment, opcode: u32, data: [u32; 2]) -> Result<MemoryInstruction, Rejection> {
    let (name, start, width, words) = match opcode {
        0x08 => ("load_ubyte", 0, 8, 1),
        0x09 => ("load_sbyte", 0, 8, 1),
        0x0a => ("load_ushort", 0, 16, 1),
        0x0b => ("load_sshort", 0, 16, 1),
        0x0c => ("load_dword", 0, 32, 1),
        0x0d => ("load_dwordx2", 0, 32, 2),
        0x0e => ("load_dwordx4", 0, 32, 4),
        0x0f => ("load_dwordx3", 0, 32, 3),
        0x18 => ("store_byte", 0, 8, 1),
        0x19 => ("store_byte_d16_hi", 16, 8, 1),
        0x1a => ("store_short", 0, 16, 1),
        0x1b => ("store_short_d16_hi", 16, 16, 1),
        0x1c => ("store_dword", 0, 32, 1),
        0x1d => ("store_dwordx2", 0, 32, 2),
        0x1e => ("store_dwordx4", 0, 32, 4),
        0x1f => ("store_dwordx3", 0, 32, 3),
        0x20 => ("load_ubyte_d16", 0, 8, 1),
        0x21 => ("load_ubyte_d16_hi", 16, 8, 1),
        0x22 => ("load_sbyte_d16", 0, 8, 1),
        0x23 => ("load_sbyte_d16_hi", 16, 8, 1),
        0x24 => ("load_short_d16", 0, 16, 1),
        0x25 => ("load_short_d16_hi", 16, 16, 1),
        _ => return Err(Rejection::Unknown),
    };
    let is_store = (0x18..0x20).contains(&opcode);
    let first = data[usize::from(is_store)];
    Ok(MemoryInstruction {
        segment,
        name,
        is_store,
        part: Part { start, width, is_signed: matches!(opcode, 0x09 | 0x0b | 0x22 | 0x23) },
        is_half: opcode >= 0x20,
        data: vectors(first, words)?,
        base: Operand::Null,
        index: Operand::Null,
        offset: 0,
        descriptor: Operand::Null,
    })
}

pub fn flat(word: u32, second: u32) -> Result<Kind, Rejection> {
    let (scalar, vector) = (bits(second, 16, 7), bits(second, 0, 8));
    require(!bit(word, 13) && !bit(word, 25) && !bit(second, 23))?;
    let (segment, base, index) = match (bits(word, 14, 2), scalar) {
        (0, NULL) if !bit(word, 11) => (Segment::Flat, Operand::Null, Operand::vector(vector, 2)?),
        (1, NULL) => (Segment::Scratch, Operand::Null, Operand::vector(vector, 1)?),
        (1, ..NULL) => (Segment::Scratch, Operand::scalar(scalar, 1)?, Operand::Null),
        (1, NO_ADDRESS) => (Segment::Scratch, Operand::Null, Operand::Null),
        (2, NULL) => (Segment::Global, Operand::Null, Operand::vector(vector, 2)?),
        (2, _) => (Segment::Global, Operand::scalar(scalar, 2)?, Operand::vector(vector, 1)?),
        _ => return Err(Rejection::Unknown),
    };
    let (opcode, data) = (bits(word, 18, 7), [second >> 24, bits(second, 8, 8)]);
    let placed =
        |access| MemoryInstruction { base, index, offset: signed_bits(word, 12), ..access };
    let (words, number) = match opcode {
        ..0x30 => return Ok(Kind::Access(placed(transfer(segment, opcode, data)?))),
        0x30..0x50 => (1, opcode - 0x30),
        _ => (2, opcode - 0x50),
    };
    let (names, update) =
        FLAT_ATOMICS.get(number as usize).copied().flatten().ok_or(Rejection::Unknown)?;
    let returns = bit(word, 16);
    require(segment != Segment::Scratch)?;
    require(update != Update::ClampedSubtract || segment == Segment::Global && returns)?;
    let expected = data[1] + if update == Update::CompareSwap { words } else { 0 };
    let access = placed(whole_words(segment, words, !returns, data)?);
    Ok(Kind::Atomic(AtomicInstruction {
        access: MemoryInstruction { name: names[words as usize - 1], ..access },
        update,
        operand: vectors(data[1], words)?,
        expected: vectors(expected, words)?,
    }))
}

/// As [`transfer`], for one word or two.
fn whole_words(
    segment: Segment,
    words: u32,
    is_store: bool,
    data: [u32; 2],
) -> Result<MemoryInstruction, Rejection> {
    transfer(segment, if is_store { 0x1b } else { 0x0b } + words, data)
}

/// A DS instruction. The global data share is not modelled.
pub fn local(word: u32, second: u32) -> Result<Kind, Rejection> {
    require(!bit(word, 17))?;
    let (opcode, index) = (bits(word, 18, 8), Operand::vector(bits(second, 0, 8), 1)?);
    let [first, other, result] = [8, 16, 24].map(|start| bits(second, start, 8));
    let placed = |access, name, offset: u32| MemoryInstruction {
        name,
        index,
        offset: offset as i32,
        ..access
    };
    if let Some((name, like)) = local_transfer(opcode) {
        let access = transfer(Segment::Local, like, [result, first])?;
        return Ok(Kind::Access(placed(access, name, bits(word, 0, 16))));
    }
    let words = 1 + bits(opcode, 6, 1);
    if let Some((name, is_store, scale)) = local_pair(opcode) {
        let stride = 4 * words * scale;
        let half = |data, start| {
            let access = whole_words(Segment::Local, words, is_store, data)?;
            Ok(placed(access, name, stride * bits(word, start, 8)))
        };
        let halves = [half([result, first], 0)?, half([result + words, other], 8)?];
        return Ok(Kind::Pair(halves, stride as u16));
    }
    let (names, update, form) = local_atomic(opcode).ok_or(Rejection::Unknown)?;
    let access = whole_words(Segment::Local, words, form & 1 == 0, [result, first])?;
    let name = names.split(' ').nth(form).filter(|&name| name != "-").ok_or(Rejection::Unknown)?;
    let (access, words) = match update {
        Update::FloatAdd => (whole_words(Segment::Local, 1, form == 0, [result, first])?, 1),
        _ => (access, words),
    };
    Ok(Kind::Atomic(AtomicInstruction {
        access: placed(access, name, bits(word, 0, 16)),
        update,
        operand: vectors(if update == Update::CompareSwap { other } else { first }, words)?,
        expected: vectors(first, words)?,
    }))
}

/// The name of a DS load or store, and the FLAT opcode that moves the same.
fn local_transfer(opcode: u32) -> Option<(&'static str, u32)> {
    Some(match opcode {
        0x0d => ("write_b32", 0x1c),
        0x1e => ("write_b8", 0x18),
        0x1f => ("write_b16", 0x1a),
        0x36 => ("read_b32", 0x0c),
        0x39 => ("read_i8", 0x09),
        0x3a => ("read_u8", 0x08),
        0x3b => ("read_i16", 0x0b),
        0x3c => ("read_u16", 0x0a),
        0x4d => ("write_b64", 0x1d),
        0x76 => ("read_b64", 0x0d),
        0xa0 => ("write_b8_d16_hi", 0x19),
        0xa1 => ("write_b16_d16_hi", 0x1b),
        0xa2 => ("read_u8_d16", 0x20),
        0xa3 => ("read_u8_d16_hi", 0x21),
        0xa4 => ("read_i8_d16", 0x22),
        0xa5 => ("read_i8_d16_hi", 0x23),
        0xa6 => ("read_u16_d16", 0x24),
        0xa7 => ("read_u16_d16_hi", 0x25),
        0xde => ("write_b96", 0x1f),
        0xdf => ("write_b128", 0x1e),
        0xfe => ("read_b96", 0x0f),
        0xff => ("read_b128", 0x0e),
        _ => return None,
    })
}

/// The name of a DS access to two places, whether it stores, and the elements that an offset counts.
fn local_pair(opcode: u32) -> Option<(&'static str, bool, u32)> {
    Some(match opcode {
        0x0e => ("write2_b32", true, 1),
        0x0f => ("write2st64_b32", true, 64),
        0x37 => ("read2_b32", false, 1),
        0x38 => ("read2st64_b32", false, 64),
        0x4e => ("write2_b64", true, 1),
        0x4f => ("write2st64_b64", true, 64),
        0x77 => ("read2_b64", false, 1),
        0x78 => ("read2st64_b64", false, 64),
        _ => return None,
    })
}

/// The names of a DS atomic's four forms, and which one this is: odd ones give the old value, and
/// the last two are wide.
fn local_atomic(opcode: u32) -> Option<(&'static str, Update, usize)> {
    use Update::*;
    let (names, update) = match opcode & 0x1f {
        0x00 => ("add_u32 add_rtn_u32 add_u64 add_rtn_u64", Add),
        0x01 => ("sub_u32 sub_rtn_u32 sub_u64 sub_rtn_u64", Subtract),
        0x03 => ("inc_u32 inc_rtn_u32 inc_u64 inc_rtn_u64", Increment),
        0x04 => ("dec_u32 dec_rtn_u32 dec_u64 dec_rtn_u64", Decrement),
        0x05 => ("min_i32 min_rtn_i32 min_i64 min_rtn_i64", SignedMinimum),
        0x06 => ("max_i32 max_rtn_i32 max_i64 max_rtn_i64", SignedMaximum),
        0x07 => ("min_u32 min_rtn_u32 min_u64 min_rtn_u64", UnsignedMinimum),
        0x08 => ("max_u32 max_rtn_u32 max_u64 max_rtn_u64", UnsignedMaximum),
        0x09 => ("and_b32 and_rtn_b32 and_b64 and_rtn_b64", And),
        0x0a => ("or_b32 or_rtn_b32 or_b64 or_rtn_b64", Or),
        0x0b => ("xor_b32 xor_rtn_b32 xor_b64 xor_rtn_b64", Xor),
        0x0d => ("- wrxchg_rtn_b32 - wrxchg_rtn_b64", Swap),
        0x10 => ("cmpst_b32 cmpst_rtn_b32 cmpst_b64 cmpst_rtn_b64", CompareSwap),
        0x12 => ("min_f32 min_rtn_f32 min_f64 min_rtn_f64", FloatMinimum),
        0x13 => ("max_f32 max_rtn_f32 max_f64 max_rtn_f64", FloatMaximum),
        // The form that gives the old value stands where a wide one would.
        0x15 => ("add_f32 - add_rtn_f32 -", FloatAdd),
        _ => return None,
    };
    Some((names, update, opcode as usize >> 5))
}

pub fn scalar_load(word: u32, second: u32) -> Result<ScalarLoad, Rejection> {
    let opcode = bits(word, 18, 8);
    require(opcode <= 4)?;
    let Operand::Scalar(data) = Operand::scalar(bits(word, 6, 7), 1 << opcode)? else {
        return Err(Rejection::Unknown);
    };
    require(u32::from(data.first) < M0)?;
    Ok(ScalarLoad {
        data,
        base: Operand::scalar(2 * bits(word, 0, 6), 2)?,
        index: Operand::scalar(second >> 25, 1)?,
        offset: signed_bits(second, 21),
    })
}
