//! The instructions that QEMU 7.2 gets wrong.

use crate::machine::WorkAround;

/// An instruction with a prefix has two words.
pub const WORK_AROUND: WorkAround =
    WorkAround { length: |word| if word >> 26 == 1 { 8 } else { 4 }, replacement, jump };

/// `stxv` and `lxv` at -1024(r1), which is below all that a function may keep there.
const SPILL: u32 = 0xf401_fc05;
const RELOAD: u32 = 0xf401_fc01;
/// The prefix of `xxspltiw` and `xxspltidp`, which has the upper half of their constant.
const SPLAT: u32 = 0x0500_0000;
const SPLAT_WORDS: u32 = 0x8006_0000;
/// `xxlor`
const OR: u32 = 0xf000_0490;
/// A primary opcode that is not assigned, which makes the run a skip.
const UNKNOWN: u32 = 5 << 26;

/// `crclr lt`, `crclr gt` and `crset eq`.
const SUCCESS: [u32; 3] = [0x4c00_0182, 0x4c21_0982, 0x4c42_1242];

fn replacement(word: u32) -> Option<Vec<u32>> {
    on_floats(word).or_else(|| conditional_store(word))
}

/// Its `lqarx` reserves the wrong half, so that no `stqcx.` succeeds. With one thread, each does, and
/// is a `stq`.
fn conditional_store(word: u32) -> Option<Vec<u32>> {
    let (pair, base, index) = (word >> 21 & 31, word >> 16 & 31, word >> 11 & 31);
    (word & 0xfc00_07ff == 0x7c00_016d).then(|| match (base, index) {
        (0, 1..) => [0xf800_0002 | pair << 21 | index << 16].into_iter().chain(SUCCESS).collect(),
        _ => vec![UNKNOWN],
    })
}

/// The fields of an instruction that name one of the 64 vector registers.
fn as_result(number: u32) -> u32 {
    (number & 31) << 21 | number >> 5
}

fn as_first(number: u32) -> u32 {
    (number & 31) << 16 | number >> 5 << 2
}

fn as_source(number: u32) -> u32 {
    (number & 31) << 11 | number >> 5 << 1
}

/// Each replacement borrows a spare register.
fn on_floats(word: u32) -> Option<Vec<u32>> {
    let (result, source) = (word >> 21 & 31 | (word & 1) << 5, word >> 11 & 31 | (word & 2) << 4);
    let spare = (0..3).find(|number| ![result, source].contains(number))?;
    let from = |number| word & !as_source(63) | as_source(number);
    let words = if word & 0xfc1f_02bc == 0xf000_0220 {
        // From `xvcvspuxws` to `xvcvdpsxds`, it takes each lane after a NaN for a NaN too. So each NaN
        // first becomes minus infinity, which converts to the same.
        let (splat, maximum) = match word & 0x100 {
            0 => (SPLAT_WORDS, 0xf000_0600),
            _ => (0x8004_0000, 0xf000_0700),
        };
        let raise = |number| maximum | as_result(result) | as_first(spare) | as_source(number);
        // The first only makes a signalling NaN quiet.
        vec![SPLAT | 0xff80, splat | spare << 21, raise(source), raise(result), from(result)]
    } else if word & 0xfc1f_07bc == 0xf000_04a0 {
        // `xscvuxdsp` and `xscvsxdsp` round twice, but `fcfidus` and `fcfids` do not.
        let convert = if word & 0x40 == 0 { 0xec00_079c } else { 0xec00_069c };
        let copy = |to, number| OR | as_result(to) | as_first(number) | as_source(number);
        vec![copy(spare, source), convert | spare << 21 | spare << 11, copy(result, spare)]
    } else if word & 0xfc00_07fc == 0xf000_04a8 {
        // `xststdcsp` puts a subnormal in every class. A product with about 2^-896 has the same class
        // as a double, for `xststdcdp`.
        let multiply = 0xf000_0180 | as_result(spare) | as_first(spare) | as_source(source);
        vec![SPLAT | 0x07f0, SPLAT_WORDS | spare << 21, multiply, from(spare) | 0x100]
    } else {
        return None;
    };
    Some([&[SPILL | spare << 21], &words[..], &[RELOAD | spare << 21]].concat())
}

fn jump(distance: isize) -> u32 {
    if distance.abs() < 1 << 25 { 0x4800_0000 | distance as u32 & 0x03ff_fffc } else { UNKNOWN }
}
