//! The relocations of ELF for the Arm 64-bit architecture.

use object::elf::*;

use crate::object::Operand::{Slot, SlotOfSum};
use crate::object::Value::{Absolute, FromPage, FromTable, InPage, Relative};
use crate::object::{Field, ObjectFormat, Relocation, Site};

pub const FORMAT: ObjectFormat = ObjectFormat {
    machine: EM_AARCH64,
    relocation,
    variant_convention: STO_AARCH64_VARIANT_PCS.0,
    ..ObjectFormat::PLAIN
};

const ADR: Field = Field::of(4).bits(0..2, 29).bits(2..21, 5);
const PAGE: Relocation = Relocation::new(FromPage, ADR.shifted(12).signed(33));

fn relocation(kind: RelocationType, _: &Site) -> Option<Relocation> {
    let new = Relocation::new;
    let words = |reach, place| Field::of(4).bits(2..reach, place).signed(reach);
    let scaled = |scale| Field::of(4).bits(scale..scale + 12, 10).aligned(1 << scale);
    let half = |shift| new(Absolute, Field::of(4).bits(0..16, 5).shifted(shift));
    Some(match kind {
        R_AARCH64_NONE => Relocation::MARKER,
        R_AARCH64_ABS64 => new(Absolute, Field::whole(64)),
        R_AARCH64_ABS32 => new(Absolute, Field::whole(32).within(32)),
        R_AARCH64_PREL64 => new(Relative, Field::whole(64)),
        R_AARCH64_PREL32 | R_AARCH64_PLT32 => new(Relative, Field::whole(32).signed(32)),
        R_AARCH64_GOTPCREL32 => new(Relative, Field::whole(32).signed(32)).to(Slot),
        R_AARCH64_CALL26 | R_AARCH64_JUMP26 => new(Relative, words(28, 0)),
        R_AARCH64_CONDBR19 | R_AARCH64_LD_PREL_LO19 => new(Relative, words(21, 5).aligned(4)),
        R_AARCH64_TSTBR14 => new(Relative, words(16, 5)),
        R_AARCH64_ADR_PREL_LO21 => new(Relative, ADR.signed(21)),
        R_AARCH64_ADR_PREL_PG_HI21 => PAGE,
        R_AARCH64_ADR_GOT_PAGE => PAGE.to(SlotOfSum),
        R_AARCH64_LD64_GOT_LO12_NC => new(InPage, scaled(3)).to(SlotOfSum),
        R_AARCH64_LD64_GOTPAGE_LO15 => new(FromTable, scaled(3).unsigned(15)).to(SlotOfSum),
        R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => new(InPage, scaled(0)),
        R_AARCH64_LDST16_ABS_LO12_NC => new(InPage, scaled(1)),
        R_AARCH64_LDST32_ABS_LO12_NC => new(InPage, scaled(2)),
        R_AARCH64_LDST64_ABS_LO12_NC => new(InPage, scaled(3)),
        R_AARCH64_LDST128_ABS_LO12_NC => new(InPage, scaled(4)),
        R_AARCH64_MOVW_UABS_G0_NC => half(0),
        R_AARCH64_MOVW_UABS_G1_NC => half(16),
        R_AARCH64_MOVW_UABS_G2_NC => half(32),
        R_AARCH64_MOVW_UABS_G3 => half(48),
        _ => return None,
    })
}
