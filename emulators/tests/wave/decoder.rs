//! Every opcode of every encoding, with random fields, reads as it does to LLVM.

use std::collections::BTreeSet;

use phizz_emulators::Junk;
use phizz_emulators::wave::{Instruction, Rejection, WaveSize};

use crate::{SIZES, assemble, llvm_mc};

/// The fixed bits of each encoding, and the start and width of its opcode.
const ENCODINGS: [(u32, u32, u32); 21] = [
    (0x8000_0000, 23, 6), // SOP2
    (0xb000_0000, 23, 5), // SOPK
    (0xb000_0001, 23, 5), // the same, on the MODE register
    (0xbe80_0000, 8, 7),  // SOP1
    (0xbf00_0000, 16, 5), // SOPC
    (0xbf80_0000, 16, 6), // SOPP
    (0xf400_0000, 18, 4), // SMEM
    (0x0000_0000, 25, 6), // VOP2
    (0x7e00_0000, 9, 7),  // VOP1
    (0x7c00_0000, 17, 8), // VOPC
    (0x0000_00f9, 25, 6), // the same three with SDWA
    (0x7e00_00f9, 9, 7),
    (0x7c00_00f9, 17, 8),
    (0xd400_0000, 16, 10), // VOP3
    (0xcc00_0000, 16, 6),  // VOP3P
    (0xd800_0000, 18, 8),  // DS
    (0xdc00_0000, 18, 7),  // FLAT
    (0xdc00_4000, 18, 6),  // SCRATCH
    (0xdc00_8000, 18, 7),  // GLOBAL
    (0xe000_0000, 18, 7),  // MUBUF
    (0xe000_1000, 18, 6),
];

/// Three words whose fields are often zero, and often hold a notable code.
fn sample((fixed, start, width): (u32, u32, u32), opcode: u32, junk: &mut Junk) -> [u8; 12] {
    let mut fields = |widths: &[u32]| {
        widths.iter().fold(0, |word: u64, &width| {
            let (choice, noise) = (junk.word() as usize % 12, junk.word());
            let notable = [106, 124, 125, 126, 127, 235, 237, 253, 255][noise as usize % 9];
            let value = match choice {
                0..5 if width < 5 => 0,
                0..3 => 0,
                3 | 4 => notable,
                5 | 6 => noise & !0xc3,
                7 if width < 5 => 0,
                _ => noise,
            };
            word << width | value & ((1 << width) - 1)
        }) as u32
    };
    let (first, second) = match fixed >> 24 {
        0xcc => (fields(&[1, 1, 3, 3, 8]), fields(&[3, 2, 9, 9, 9])),
        0xd4 => (fields(&[1, 4, 3, 8]), fields(&[3, 2, 9, 9, 9])),
        0xd8 => (fields(&[1, 1, 8, 8]), fields(&[8, 8, 8, 8])),
        0xdc => (fields(&[2, 4, 12]), fields(&[8, 1, 7, 8, 8])),
        0xe0 => (fields(&[1, 2, 2, 12]) & !0x1000, fields(&[8, 3, 5, 8, 8])),
        0xf4 => (fields(&[1, 3, 7, 6]), fields(&[7, 4, 21])),
        ..0x80 if fixed & 0xff != 0 => {
            (fields(&[8, 8, 9]) & !0x1ff, fields(&[1, 1, 2, 1, 3, 1, 1, 2, 1, 3, 3, 2, 3, 8]))
        }
        ..0x80 => (fields(&[8, 8, 9]), fields(&[32])),
        0xb0 if fixed & 1 == 1 => (fields(&[7, 5, 5, 6]) & !0xc63f, fields(&[32])),
        0xbf => (fields(&[8, 8]), fields(&[32])),
        _ => (fields(&[7, 8, 8]), fields(&[32])),
    };
    let opcode_bits = ((1 << width.max(if start < 16 { 8 } else { 0 })) - 1) << start;
    let second = match (fixed >> 24, junk.word() % 2) {
        (0xdc, 0) => second & !0xff_0000 | 0x7d_0000,
        _ => second,
    };
    // `llvm-mc` crashes on a `v_fmamk_f16` or `v_fmaak_f16` whose literal is 255.
    let second =
        if matches!((fixed, opcode, second), (0, 0x37 | 0x38, 255)) { 254 } else { second };
    let words = [first & !opcode_bits | fixed | opcode << start, second, junk.word() as u32];
    words.map(u32::to_le_bytes).concat().try_into().unwrap()
}

/// LLVM's lines for each run of bytes.
fn disassemble<'a>(runs: impl Iterator<Item = &'a [u8]>, size: WaveSize) -> Vec<Vec<String>> {
    let input: String = runs.map(|bytes| format!("{bytes:?}\n[0, 0, 0x8d, 0xbf]\n")).collect();
    let [listing, _] = llvm_mc(&input, size, "-disassemble");
    let lines = |text: &str| {
        text.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect()
    };
    listing.split_terminator("\ts_sethalt 0\n").map(lines).collect()
}

/// The words of an instruction, with numbers in one spelling and without hints.
fn words(text: &str) -> Vec<String> {
    let mut text = text.replace("_e32", "").replace("_e64", "");
    while let Some((before, after)) = text.split_once("lit(") {
        text = format!("{before}{}", after.replacen(')', "", 1));
    }
    // LLVM shows the unused half of some literals, and hides the upper half of a mixed one.
    let has_halves = (text.contains("_f16") || text.contains("_mix")) && !text.contains("_pk_");
    let kept = if has_halves { 0xffff } else { u32::MAX };
    let is_hint = ["s_wait", "s_nop", "s_clause", "s_inst_prefetch", "s_trap", "s_endpgm"]
        .iter()
        .any(|name| text.starts_with(name));
    let number = |word: &str| {
        let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
        let whole = match digits.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => digits.parse().ok(),
        };
        let float = || Some((word.parse::<f64>().ok()? as f32).to_bits());
        whole.map(|whole| (whole as u32).wrapping_mul(sign as u32) & kept).or_else(float)
    };
    (text.split_inclusive([' ', ',', '(', ')', '|', ':']))
        .flat_map(|piece| {
            let word = piece.trim_end_matches([' ', ',', '(', ')', '|', ':']);
            [
                number(word).map_or(word.into(), |bits| bits.to_string()),
                piece[word.len()..].trim().into(),
            ]
        })
        .filter(|word: &String| !["", "glc", "slc", "dlc"].contains(&&word[..]))
        .take(if is_hint { 1 } else { usize::MAX })
        .collect()
}

pub fn samples() -> Vec<[u8; 12]> {
    let mut junk = Junk::new(1);
    let opcodes = ENCODINGS
        .iter()
        .flat_map(|&encoding| (0..1 << encoding.2).map(move |opcode| (encoding, opcode)));
    let tries = opcodes.flat_map(|each| std::iter::repeat_n(each, 400));
    tries.map(|(encoding, opcode)| sample(encoding, opcode, &mut junk)).collect()
}

#[test]
fn the_decoder_agrees_with_llvm() {
    for size in SIZES {
        let samples = samples();
        let decoded: Vec<(&[u8], String)> = (samples.iter())
            .filter_map(|bytes| {
                let instruction = Instruction::decode(bytes, size).ok()?;
                Some((&bytes[..instruction.length.into()], instruction.to_string()))
            })
            .collect();
        let theirs = disassemble(decoded.iter().map(|&(bytes, _)| bytes), size);
        assert_eq!(theirs.len(), decoded.len());
        let (mut known, mut confirmed, mut wrong) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for ((bytes, ours), theirs) in decoded.iter().zip(&theirs) {
            let form = (words(ours).remove(0), bytes[3] >> 2 == 0x35);
            known.insert(form.clone());
            match &theirs[..] {
                // LLVM insists on zeros in some fields that the hardware ignores.
                [] => {}
                [theirs] if theirs.contains("Invalid register") => {}
                [theirs] if words(theirs) == words(ours) => drop(confirmed.insert(form)),
                _ => wrong.push(format!("{bytes:02x?}: {ours} is {theirs:?} to LLVM")),
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        assert_eq!(known.difference(&confirmed).next(), None);
        println!("{} forms in {} instructions", confirmed.len(), decoded.len());
        assert!(confirmed.len() > 1000, "{} forms", confirmed.len());
    }
}

/// An illegal instruction is a finding, so LLVM's assembler must never write one.
#[test]
fn llvm_writes_nothing_that_the_decoder_calls_illegal() {
    for size in SIZES {
        let is_illegal =
            |bytes: &[u8]| matches!(Instruction::decode(bytes, size), Err(Rejection::Illegal(_)));
        let samples = samples();
        let illegal = samples.iter().map(|bytes| &bytes[..]).filter(|bytes| is_illegal(bytes));
        let listing = disassemble(illegal, size);
        let lines: Vec<&str> =
            listing.iter().filter_map(|lines| Some(&lines.first()?[..])).collect();
        let (written, _) = assemble(&lines.join("\n"), size);
        assert!(written.len() > 100);
        let wrong: Vec<_> = written.iter().filter(|bytes| is_illegal(bytes)).collect();
        assert!(wrong.is_empty(), "{:?}", disassemble(wrong.iter().map(|bytes| &bytes[..]), size));
    }
}
