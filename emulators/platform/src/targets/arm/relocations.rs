//! The relocations of ELF for the Arm architecture. Their addends are in their fields.
//!
//! A Thumb function has an odd address. A call changes mode by being `blx` in place of `bl`, and any
//! other branch by way of a veneer. In a field, a 32-bit Thumb instruction has its first halfword in
//! the low bits.

use object::elf::{
    R_ARM_GOT32 as R_ARM_GOT_BREL, R_ARM_GOTPC as R_ARM_BASE_PREL,
    R_ARM_THM_PC9 as R_ARM_THM_JUMP8, R_ARM_THM_PC11 as R_ARM_THM_JUMP11,
    R_ARM_THM_PC22 as R_ARM_THM_CALL, *,
};

use crate::object::Operand::{self, Slot, Table};
use crate::object::Value::{Absolute, FromTable, Relative};
use crate::object::{Field, ObjectFormat, Relocation, Site, Veneer};

pub const FORMAT: ObjectFormat = ObjectFormat {
    machine: EM_ARM,
    class: ELFCLASS32,
    has_usual_abi: |flags| flags >= EF_ARM_EABI_VER4.0,
    // `Tag_CPU_arch` and its profile for Armv8.1-M, whose long shifts are A-profile's `orrs`.
    foreign_attributes: &[&[6, 21, 7, b'M']],
    relocation,
    exception_tables: &[".ARM.exidx", ".ARM.extab", ".eh_frame", ".gcc_except_table"],
    ..ObjectFormat::PLAIN
};

const WORD: Field = Field::whole(32);
const BRANCH: Field = Field::of(4).bits(2..26, 0).signed(26);
const MOVE: Field = Field::of(4).bits(0..12, 0).bits(12..16, 16);
const THUMB_UPPER: Field = Field::of(4)
    .bits(12..22, 0)
    .bits(22..23, 16 + 11)
    .bits(23..24, 16 + 13)
    .bits(24..25, 10)
    .inverted(3 << 22)
    .signed(25);
const THUMB_BRANCH: Field = THUMB_UPPER.bits(1..12, 16);
const THUMB_BL: Field = THUMB_BRANCH.opcode(0x1000 << 16, 0x1000 << 16);
/// It counts from its own address rounded down to a word.
const THUMB_BLX: Field = THUMB_UPPER.bits(2..12, 16 + 1).rounded(2).opcode(0x1001 << 16, 0);
const THUMB_CONDITIONAL: Field = Field::of(4)
    .bits(1..12, 16)
    .bits(12..18, 0)
    .bits(18..19, 16 + 13)
    .bits(19..20, 16 + 11)
    .bits(20..21, 10)
    .signed(21);
const THUMB_MOVE: Field =
    Field::of(4).bits(0..8, 16).bits(8..11, 16 + 12).bits(11..12, 10).bits(12..16, 0);

const VENEER: &Veneer = &[
    (0xe300_c000, MOVE),             // movw ip
    (0xe340_c000, MOVE.shifted(16)), // movt ip
    (0xe12f_ff1c, Field::of(0)),     // bx ip
];
const THUMB_VENEER: &Veneer = &[
    (0x0c00_f240, THUMB_MOVE),             // movw ip
    (0x0c00_f2c0, THUMB_MOVE.shifted(16)), // movt ip
    (0xbf00_4760, Field::of(0)),           // bx ip; nop
];

fn relocation(kind: RelocationType, site: &Site) -> Option<Relocation> {
    let (new, address) = (Relocation::new, site.symbol.address);
    // Only a function's symbol has a mode. Code knows that of any other label itself.
    let [to_a32, to_thumb] = [0, 1].map(|bit| site.symbol.is_function && address & 1 == bit);
    let jump = |field, changes_mode, veneer| {
        new(Relative, field).to(if changes_mode {
            Operand::Veneer(veneer)
        } else {
            Operand::Symbol
        })
    };
    let is_thumb_blx = site.bytes.get(3).is_some_and(|byte| byte & 0x10 == 0);
    Some(match kind {
        R_ARM_NONE | R_ARM_V4BX => Relocation::MARKER,
        R_ARM_ABS32 | R_ARM_TARGET1 => new(Absolute, WORD),
        R_ARM_REL32 => new(Relative, WORD),
        R_ARM_PREL31 => new(Relative, Field::of(4).bits(0..31, 0).signed(31)),
        R_ARM_BASE_PREL => new(Relative, WORD).to(Table),
        R_ARM_GOTOFF => new(FromTable, WORD),
        R_ARM_GOT_BREL => new(FromTable, WORD).to(Slot),
        R_ARM_GOT_PREL => new(Relative, WORD).to(Slot),

        R_ARM_MOVW_ABS_NC => new(Absolute, MOVE),
        R_ARM_MOVT_ABS => new(Absolute, MOVE.shifted(16)),
        R_ARM_MOVW_PREL_NC => new(Relative, MOVE),
        R_ARM_MOVT_PREL => new(Relative, MOVE.shifted(16)),
        // `blx` has the address's bit 1 in its opcode.
        R_ARM_CALL if to_thumb => {
            new(Relative, BRANCH.opcode(0xff << 24, 0xfa << 24 | (address & 2) << 23))
        }
        R_ARM_CALL if to_a32 => new(Relative, BRANCH.opcode(0xff << 24, 0xeb << 24)),
        R_ARM_CALL if site.bytes.get(3).is_some_and(|byte| byte & 0xfe == 0xfa) => {
            new(Relative, BRANCH.bits(1..2, 24))
        }
        R_ARM_CALL | R_ARM_JUMP24 | R_ARM_PC24 | R_ARM_PLT32 => jump(BRANCH, to_thumb, VENEER),

        R_ARM_THM_MOVW_ABS_NC => new(Absolute, THUMB_MOVE),
        R_ARM_THM_MOVT_ABS => new(Absolute, THUMB_MOVE.shifted(16)),
        R_ARM_THM_MOVW_PREL_NC => new(Relative, THUMB_MOVE),
        R_ARM_THM_MOVT_PREL => new(Relative, THUMB_MOVE.shifted(16)),
        R_ARM_THM_CALL if to_thumb || !to_a32 && !is_thumb_blx => new(Relative, THUMB_BL),
        R_ARM_THM_CALL if address & 1 == 0 => new(Relative, THUMB_BLX),
        R_ARM_THM_JUMP24 => jump(THUMB_BRANCH, to_a32, THUMB_VENEER),
        R_ARM_THM_JUMP19 => jump(THUMB_CONDITIONAL, to_a32, THUMB_VENEER),
        R_ARM_THM_JUMP11 => new(Relative, Field::of(2).bits(1..12, 0).signed(12)),
        R_ARM_THM_JUMP8 => new(Relative, Field::of(2).bits(1..9, 0).signed(9)),
        _ => return None,
    })
}
