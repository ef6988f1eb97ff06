//! The instructions that QEMU 7.2 gets wrong.

use crate::machine::WorkAround;

/// An instruction with a prefix has two words.
pub const WORK_AROUND: WorkAround =
    WorkAround { length: |word| if word >> 26 == 1 { 8 } else { 4 }, replacement, jump };

/// `stxv` and `lxv` at -1024(r1), which is below all that a function may keep there.
const SPILL: u32 = 0xf401_fc05;
const RELOAD: u32 = 0xf401_fc01;
/// With `xxspltiw` or `xxspltidp` after it, it makes each lane minus infinity.
const MINUS_INFINITY: u32 = 0x0500_ff80;
/// A primary opcode that is not assigned, which makes the run a skip.
const UNKNOWN: u32 = 5 << 26;

/// When it converts floats to integers, it takes each lane after a NaN for a NaN too. So each NaN
/// first becomes minus infinity, which converts to the same.
fn replacement(word: u32) -> Option<Vec<u32>> {
    // From `xvcvspuxws` to `xvcvdpsxds`.
    if word & 0xfc1f_02bc != 0xf000_0220 {
        return None;
    }
    let (splat, maximum) = match word & 0x100 {
        0 => (0x8006_0000, 0xf000_0600),
        _ => (0x8004_0000, 0xf000_0700),
    };
    let (result, source) = (word >> 21 & 31 | (word & 1) << 5, word >> 11 & 31 | (word & 2) << 4);
    let spare = (0..3).find(|number| ![result, source].contains(number))?;
    let as_result = |number: u32| (number & 31) << 21 | number >> 5;
    let as_source = |number: u32| (number & 31) << 11 | number >> 5 << 1;
    let raise = |number| maximum | as_result(result) | spare << 16 | as_source(number);
    Some(vec![
        SPILL | spare << 21,
        MINUS_INFINITY,
        splat | spare << 21,
        // The first only makes a signalling NaN quiet.
        raise(source),
        raise(result),
        word & !as_source(63) | as_source(result),
        RELOAD | spare << 21,
    ])
}

fn jump(distance: isize) -> u32 {
    if distance.abs() < 1 << 25 { 0x4800_0000 | distance as u32 & 0x03ff_fffc } else { UNKNOWN }
}
