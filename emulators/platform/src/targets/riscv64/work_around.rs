//! The instructions that QEMU 7.2 gets wrong.

use crate::machine::WorkAround;

pub const WORK_AROUND: WorkAround =
    WorkAround { length: |word| if word & 3 == 3 { 4 } else { 2 }, replacement, jump };

const CTZW: u32 = 0x6010_101b;
const ZEXT_W: u32 = 0x0800_003b;
/// `fcvt.w.s zero, f0, dyn`, which only reads the rounding mode and sets flags.
const USE_ROUNDING_MODE: u32 = 0xc000_7053;
/// An opcode for custom extensions, which makes the run a skip.
const UNKNOWN: u32 = 0x0b;

fn replacement(word: u32) -> Option<Vec<u32>> {
    let (source, result) = (word >> 15 & 31, word >> 7 & 31);
    if word & 0xfff0_707f == CTZW {
        // It counts on into the upper half of its source.
        Some(vec![ZEXT_W | source << 15 | result << 7, CTZW | result << 15 | result << 7])
    } else if word & 0xfc00_707f == 0x4800_1057 && matches!(source, 6 | 7 | 14 | 15 | 21..=23) {
        // It aborts on a vector conversion with a rounding mode of its own, `rtz` or `rod`, unless the
        // block that it translates has just used the dynamic mode.
        Some(vec![USE_ROUNDING_MODE, word])
    } else {
        None
    }
}

fn jump(distance: isize) -> u32 {
    let field =
        |low: u32, width: u32, place: u32| (distance as u32 >> low & ((1 << width) - 1)) << place;
    let word = 0x6f | field(12, 8, 12) | field(11, 1, 20) | field(1, 10, 21) | field(20, 1, 31);
    if distance.abs() < 1 << 20 { word } else { UNKNOWN }
}
