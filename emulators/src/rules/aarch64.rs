//! The rules of AArch64 under Linux and AAPCS64.

use disarm64::InsnOpcode;
use disarm64_defn::InsnFeatureSet;
use phizz_platform::machine::Refusal;

use super::{PRIVILEGED, SYSTEM_CALL, THREAD_STATE, UNDEFINED};
use crate::CallError;
use crate::word::Word;

/// In a field that names a base register, and the zero register elsewhere.
const STACK_POINTER: u32 = 31;

/// Checks what can be told from the word at `offset` alone.
pub fn check(word: u32, offset: u64) -> Result<(), CallError> {
    let word = Word(word);
    let rule = match word.0 & 0xffe0_001f {
        0xd400_0001 => SYSTEM_CALL,
        0xd440_0000 => "it calls a debugger",
        _ if is_privileged(word) => PRIVILEGED,
        // `msr tpidr_el0`
        _ if word.0 & !31 == 0xd51b_d040 => THREAD_STATE,
        _ if !is_beyond_decoder(word) && disarm64::decoder::decode(word.0).is_none() => UNDEFINED,
        _ if has_clashing_registers(word) => "its registers overlap, so it is unpredictable",
        _ if loads_below_stack(word) => return Err(CallError::LoadBelowStack { offset }),
        _ => return Ok(()),
    };
    Err(CallError::IllegalInstruction { offset, rule })
}

pub fn refusal(word: u32) -> Refusal {
    match word {
        _ if is_trap(word) => Refusal::Trap,
        _ if looks_basic(word) => Refusal::Undefined,
        _ => Refusal::Unknown,
    }
}

/// `udf` and `brk`, which compilers write on purpose.
pub fn is_trap(word: u32) -> bool {
    word >> 16 == 0 || word & 0xffe0_001f == 0xd420_0000
}

/// Whether a word has the shape of an instruction of Armv8.0 or SVE. The decoder does not look at
/// every field, so one that a processor with SVE refuses has a reserved value in some field.
pub fn looks_basic(word: u32) -> bool {
    use InsnFeatureSet::{FP, SIMD, SVE, V8};
    let is_basic =
        |it: disarm64::Opcode| matches!(it.definition().feature_set, V8 | FP | SIMD | SVE);
    !is_beyond_decoder(Word(word)) && disarm64::decoder::decode(word).is_some_and(is_basic)
}

/// The system instructions, which every extension adds to, and those of FEAT_PAuth_LR.
fn is_beyond_decoder(word: Word) -> bool {
    word.0 >> 23 == 0x1aa
        || matches!(word.0 & 0xffc0_001f, 0x5500_001f | 0xf380_001f)
        || word.0 & 0xffff_fbe0 == 0xd65f_0be0
        || word.0 & 0xffff_c01f == 0xdac1_801e
}

fn is_privileged(word: Word) -> bool {
    // `hvc`, `smc`, `dcps`, `eret` and `drps`.
    if word.0 & 0xffe0_001e == 0xd400_0002
        || word.0 & 0xffe0_001c == 0xd4a0_0000
        || matches!(word.0, 0xd69f_03e0 | 0xd6bf_03e0)
    {
        return true;
    }
    let (is_read, group, level) = (word.bit(21), word.field(20, 19), word.field(18, 16));
    let (row, column, last) = (word.field(15, 12), word.field(11, 8), word.field(7, 5));
    word.0 >> 22 == 0x354
        && match (group, level, row) {
            // Of the processor's state, a program may change the conditions but not the masks.
            (0, 0, 4) => last > 2,
            (0, 3, 4) => last > 5,
            (3, 3, 4) => (column, last) == (2, 1),
            // Linux lets it read the identification registers.
            (3, 0, 0) => !is_read,
            // It may only read the timers and `tpidrro_el0`.
            (3, 3, 14) => !is_read,
            (3, 3, 13) => !is_read && (column, last) == (0, 3),
            // The guarded control stack's instructions.
            (1, 0, 7) if column == 7 => false,
            _ => group != 0 && level != 3,
        }
}

/// The classes of loads and stores that these rules tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Transfer {
    /// Exclusive, acquiring, releasing, or compare-and-swap.
    Ordered,
    Pair,
    /// One register, with an offset of nine bits.
    Unscaled,
    /// NEON's structures.
    Structure,
    Other,
}

impl Transfer {
    /// `None` unless the word reaches memory through the register in its bits 9 to 5.
    fn of(word: Word) -> Option<Transfer> {
        if word.bit(31) && word.field(28, 25) == 2 {
            return Some(Transfer::Other);
        }
        (word.bit(27) && !word.bit(25)).then_some(())?;
        Some(match (word.field(29, 28), word.bit(24)) {
            (0, _) if word.bit(26) => Transfer::Structure,
            (0, false) => Transfer::Ordered,
            (1, false) => return None,
            (2, _) => Transfer::Pair,
            (3, false) if !word.bit(21) => Transfer::Unscaled,
            _ => Transfer::Other,
        })
    }

    /// The constant that is added to the base, and whether the sum is written back.
    fn offset(self, word: Word) -> Option<(i64, bool)> {
        match self {
            Transfer::Pair => {
                let size = word.field(31, 30);
                let scale = 2 + if word.bit(26) { size.min(2) } else { size / 2 };
                Some(((word.signed_field(21, 15) as i64) << scale, word.bit(23)))
            }
            Transfer::Unscaled => Some((word.signed_field(20, 12) as i64, word.bit(10))),
            _ => None,
        }
    }
}

fn has_clashing_registers(word: Word) -> bool {
    let [first, base, second, status] = [0, 5, 10, 16].map(|low| word.field(low + 4, low));
    let is_base = |register| register == base && base != STACK_POINTER && !word.bit(26);
    let (loads, is_pair) = (word.bit(22), word.bit(21));
    match Transfer::of(word) {
        Some(Transfer::Pair) => {
            // `stgp` may store its own base.
            let is_tagging = !loads && word.field(31, 30) == 1;
            loads && first == second
                || word.bit(23) && !is_tagging && (is_base(first) || is_base(second))
        }
        Some(Transfer::Unscaled) => word.bit(10) && is_base(first),
        // Only the exclusive ones have such rules.
        Some(Transfer::Ordered) if word.bit(23) || is_pair && !word.bit(31) => false,
        Some(Transfer::Ordered) if loads => is_pair && first == second,
        Some(Transfer::Ordered) => {
            status == first || is_pair && status == second || is_base(status)
        }
        _ => false,
    }
}

/// There is no red zone. A probe of the stack is no such load: it keeps nothing in a register.
fn loads_below_stack(word: Word) -> bool {
    let Some(transfer) = Transfer::of(word) else { return false };
    let is_kept = word.bit(26) || word.field(4, 0) != 31;
    // The signed loads have the next bit, which they share with a prefetch and a vector's store.
    let is_signed =
        transfer == Transfer::Unscaled && word.bit(23) && !word.bit(26) && word.field(31, 30) != 3;
    word.field(9, 5) == STACK_POINTER
        && (word.bit(22) || is_signed)
        && is_kept
        && transfer.offset(word).is_some_and(|(offset, writes_back)| offset < 0 && !writes_back)
}

/// What a load or store demands of its base register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    /// The stack pointer is a multiple of 16.
    Stack,
    /// This general register is a multiple of `bytes`.
    Natural { register: u32, bytes: u64 },
}

impl Alignment {
    pub fn of(word: u32) -> Option<Alignment> {
        let (word, transfer) = (Word(word), Transfer::of(Word(word))?);
        let register = word.field(9, 5);
        if register == STACK_POINTER {
            return Some(Alignment::Stack);
        }
        let is_pair = word.bit(21) && !word.bit(23);
        let bytes = if is_pair { 8 << word.field(30, 30) } else { 1 << word.field(31, 30) };
        (transfer == Transfer::Ordered).then_some(Alignment::Natural { register, bytes })
    }
}

/// Whether a function that starts with an aligned stack could break an [`Alignment`] by this word.
/// Nearly all words cannot, and so need no check as they run.
pub fn may_misalign(word: u32) -> bool {
    if matches!(Alignment::of(word), Some(Alignment::Natural { .. })) {
        return true;
    }
    let word = Word(word);
    let [to_stack, from_stack] = [0, 5].map(|low| word.field(low + 4, low) == STACK_POINTER);
    match Transfer::of(word) {
        Some(Transfer::Structure) => from_stack && word.bit(23),
        Some(transfer) => {
            let moves = |(offset, writes_back): (i64, bool)| writes_back && offset % 16 != 0;
            from_stack && transfer.offset(word).is_some_and(moves)
        }
        None if !to_stack => false,
        // An addition of a constant, a logical operation with one, or an addition of a register.
        None if word.field(29, 23) == 0x22 => {
            !from_stack || !word.bit(22) && word.field(13, 10) != 0
        }
        None if word.field(28, 23) == 0x24 => word.field(30, 29) != 3,
        None => word.field(29, 21) == 0x59,
    }
}
