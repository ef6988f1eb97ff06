//! The relocations of the ELFv2 ABI for little-endian Power.
//!
//! The global offset table is the TOC, whose base a function keeps in r2. Its global entry point works
//! that out from r12, and a caller that shares the TOC goes to its local entry point. A relocation of
//! 16 bits lies at the start of its instruction, as the immediate is the low half.

use object::elf::*;

use crate::object::Operand::{self, LocalEntry, SlotOfSum, Table};
use crate::object::Value::{Absolute, FromTable, Relative};
use crate::object::{Field, ObjectFormat, Relocation, Site, Veneer};

pub const FORMAT: ObjectFormat = ObjectFormat {
    machine: EM_PPC64,
    // The low bits are the ABI's version, if the object needs one.
    has_usual_abi: |flags| flags & 3 != 1,
    relocation,
    table_symbol: ".TOC.",
    table_section: ".toc",
    table_bias: 0x8000,
    local_entry,
    ..ObjectFormat::PLAIN
};

const LOW: Field = Field::whole(16);
const HIGH: Field = LOW.shifted(16).signed(32);
const ADJUSTED: Field = HIGH.rounded(16);
/// A prefixed instruction's immediate.
const PREFIXED: Field = Field::of(8).bits(16..34, 0).bits(0..16, 32).signed(34);

const NOP: u32 = 0x6000_0000;
/// `ld r2, 24(r1)`.
const RESTORE_TOC: u64 = 0xe841_0018;

/// Saves r2, and goes to a global entry point.
const SAVING_VENEER: &Veneer = &[
    (0xf841_0018, Field::of(0)),    // std r2, 24(r1)
    (0x3d80_0000, LOW.shifted(48)), // lis r12
    (0x618c_0000, LOW.shifted(32)), // ori r12, r12
    (0x798c_07c6, Field::of(0)),    // sldi r12, r12, 32
    (0x658c_0000, LOW.shifted(16)), // oris r12, r12
    (0x618c_0000, LOW),             // ori r12, r12
    (0x7d89_03a6, Field::of(0)),    // mtctr r12
    (0x4e80_0420, Field::of(0)),    // bctr
];
const VENEER: &Veneer = SAVING_VENEER.split_at(1).1;

fn local_entry(other: SymbolOther) -> u64 {
    if other.ppc64_local() < 2 { 0 } else { 1 << other.ppc64_local() }
}

fn relocation(kind: RelocationType, site: &Site) -> Option<Relocation> {
    let new = Relocation::new;
    let (words, symbol) = (site.bytes.as_chunks().0, site.symbol);
    let instruction = |index| words.get(index).map_or(0, |&word| u32::from_le_bytes(word));
    let branch = |size, reach| Field::of(size).bits(2..reach, 2).signed(reach).aligned(4);
    let through = |veneer, field| {
        (site.addend == 0).then_some(new(Relative, field).to(Operand::Veneer(veneer)))
    };
    // The opcode of a DS form takes the two low bits of its immediate, and that of a DQ form four.
    let is_dq_form = matches!((instruction(0) >> 26, instruction(0) & 3), (6 | 56, _) | (61, 1));
    let scale = if is_dq_form { 4 } else { 2 };
    let scaled = Field::of(2).bits(scale..16, scale).aligned(1 << scale);
    let changes_toc = symbol.is_imported || symbol.other.ppc64_local() == 1;
    Some(match kind {
        R_PPC64_NONE | R_PPC64_TOCSAVE | R_PPC64_ENTRY | R_PPC64_PCREL_OPT => Relocation::MARKER,
        R_PPC64_ADDR64 => new(Absolute, Field::whole(64)),
        R_PPC64_ADDR32 => new(Absolute, Field::whole(32).within(32)),
        R_PPC64_REL64 => new(Relative, Field::whole(64)),
        R_PPC64_REL32 => new(Relative, Field::whole(32).signed(32)),
        R_PPC64_TOC => new(Absolute, Field::whole(64)).to(Table),

        // The `nop` after a call is the room to restore r2 in.
        R_PPC64_REL24 if changes_toc && instruction(0) & 1 == 1 && instruction(1) == NOP => {
            through(SAVING_VENEER, branch(8, 26).opcode(!0 << 32, RESTORE_TOC << 32))?
        }
        R_PPC64_REL24 => new(Relative, branch(4, 26)).to(LocalEntry),
        R_PPC64_REL14 => new(Relative, branch(4, 16)).to(LocalEntry),
        R_PPC64_REL24_NOTOC if symbol.is_imported || local_entry(symbol.other) > 0 => {
            through(VENEER, branch(4, 26))?
        }
        R_PPC64_REL24_NOTOC => new(Relative, branch(4, 26)),
        R_PPC64_PCREL34 => new(Relative, PREFIXED),
        R_PPC64_GOT_PCREL34 => new(Relative, PREFIXED).to(SlotOfSum),

        R_PPC64_REL16_LO => new(Relative, LOW),
        R_PPC64_REL16_HI => new(Relative, HIGH),
        R_PPC64_REL16_HA => new(Relative, ADJUSTED),
        R_PPC64_TOC16 => new(FromTable, LOW.signed(16)),
        R_PPC64_TOC16_DS => new(FromTable, scaled.signed(16)),
        R_PPC64_TOC16_LO => new(FromTable, LOW),
        R_PPC64_TOC16_LO_DS => new(FromTable, scaled),
        R_PPC64_TOC16_HI => new(FromTable, HIGH),
        R_PPC64_TOC16_HA => new(FromTable, ADJUSTED),
        R_PPC64_GOT16_DS if !is_dq_form => new(FromTable, scaled.signed(16)).to(SlotOfSum),
        R_PPC64_GOT16_LO_DS if !is_dq_form => new(FromTable, scaled).to(SlotOfSum),
        R_PPC64_GOT16_HA => new(FromTable, ADJUSTED).to(SlotOfSum),
        R_PPC64_ADDR16_LO => new(Absolute, LOW),
        R_PPC64_ADDR16_LO_DS => new(Absolute, scaled),
        R_PPC64_ADDR16_HI => new(Absolute, HIGH),
        R_PPC64_ADDR16_HA => new(Absolute, ADJUSTED),
        R_PPC64_ADDR16_HIGH => new(Absolute, LOW.shifted(16)),
        R_PPC64_ADDR16_HIGHER => new(Absolute, LOW.shifted(32)),
        R_PPC64_ADDR16_HIGHERA => new(Absolute, LOW.shifted(32).rounded(16)),
        R_PPC64_ADDR16_HIGHEST => new(Absolute, LOW.shifted(48)),
        R_PPC64_ADDR16_HIGHESTA => new(Absolute, LOW.shifted(48).rounded(16)),
        _ => return None,
    })
}
