//! The relocations of the s390x ELF ABI. Those named `DBL` count halfwords.

use object::Endianness;
use object::elf::*;

use crate::object::Operand::{Slot, Table};
use crate::object::Value::{Absolute, FromTable, Relative};
use crate::object::{Field, ObjectFormat, Relocation, Site};

pub const FORMAT: ObjectFormat = ObjectFormat {
    machine: EM_S390,
    endianness: Endianness::Big,
    relocation,
    // `larl` reaches only even addresses.
    symbol_alignment: 2,
    ..ObjectFormat::PLAIN
};

/// A long displacement, whose low 12 bits come first.
const DISPLACEMENT: Field = Field::of(4).bits(0..12, 16).bits(12..20, 8).signed(20);

fn relocation(kind: RelocationType, _: &Site) -> Option<Relocation> {
    let (new, whole) = (Relocation::new, Field::whole);
    let halfwords = |bits: u8| {
        new(Relative, Field::of(bits / 8).bits(1..bits + 1, 0).signed(bits + 1).aligned(2))
    };
    Some(match kind {
        R_390_NONE => Relocation::MARKER,
        R_390_64 => new(Absolute, whole(64)),
        R_390_32 => new(Absolute, whole(32).within(32)),
        R_390_PC64 | R_390_PLT64 => new(Relative, whole(64)),
        R_390_PC32 | R_390_PLT32 => new(Relative, whole(32).signed(32)),
        R_390_PC16 => new(Relative, whole(16).signed(16)),
        R_390_PC32DBL | R_390_PLT32DBL => halfwords(32),
        R_390_PC16DBL | R_390_PLT16DBL => halfwords(16),
        R_390_GOTENT => halfwords(32).to(Slot),
        R_390_GOTPCDBL => halfwords(32).to(Table),
        R_390_GOTOFF64 | R_390_PLTOFF64 => new(FromTable, whole(64)),
        R_390_GOT12 => new(FromTable, Field::of(2).bits(0..12, 0).unsigned(12)).to(Slot),
        R_390_GOT20 => new(FromTable, DISPLACEMENT).to(Slot),
        R_390_GOT64 => new(FromTable, whole(64)).to(Slot),
        _ => return None,
    })
}
