//! Rewrites the instructions that QEMU 7.2 gets wrong. Each becomes a jump to a few after the code,
//! which do the same on any release.

const CTZW: u32 = 0x6010_101b;
const ZEXT_W: u32 = 0x0800_003b;
/// `fcvt.w.s zero, f0, dyn`, which only reads the rounding mode and sets flags.
const USE_ROUNDING_MODE: u32 = 0xc000_7053;
/// An opcode for custom extensions, which makes the run a skip.
const UNKNOWN: u32 = 0x0b;

pub fn work_around(code: &mut Vec<u8>) {
    let (mut place, end) = (0, code.len());
    while let Some(word) = code.get(place..end).and_then(|rest| rest.first_chunk()) {
        let word = u32::from_le_bytes(*word);
        if let Some([first, second]) = replacement(word) {
            // Code that runs off its end still meets a trap, and no page ends between the two.
            let copy = (code.len() + 4).next_multiple_of(8);
            code.resize(copy, 0);
            code.extend([first, second, jump(copy + 8, place + 4)].map(u32::to_le_bytes).concat());
            code[place..][..4].copy_from_slice(&jump(place, copy).to_le_bytes());
        }
        place += if word & 3 == 3 { 4 } else { 2 };
    }
}

fn replacement(word: u32) -> Option<[u32; 2]> {
    let (source, result) = (word >> 15 & 31, word >> 7 & 31);
    if word & 0xfff0_707f == CTZW {
        // It counts on into the upper half of its source.
        Some([ZEXT_W | source << 15 | result << 7, CTZW | result << 15 | result << 7])
    } else if word & 0xfc00_707f == 0x4800_1057 && matches!(source, 6 | 7 | 14 | 15 | 21..=23) {
        // It aborts on a vector conversion with a rounding mode of its own, `rtz` or `rod`, unless the
        // block that it translates has just used the dynamic mode.
        Some([USE_ROUNDING_MODE, word])
    } else {
        None
    }
}

fn jump(from: usize, to: usize) -> u32 {
    let distance = to.wrapping_sub(from) as u32;
    let field = |low: u32, width: u32, place: u32| (distance >> low & ((1 << width) - 1)) << place;
    let word = 0x6f | field(12, 8, 12) | field(11, 1, 20) | field(1, 10, 21) | field(20, 1, 31);
    if from.abs_diff(to) < 1 << 20 { word } else { UNKNOWN }
}
