//! The relocations of the i386 psABI. Their addends are in their fields.

use object::elf::*;

use crate::object::Operand::{Slot, Table};
use crate::object::Value::{Absolute, FromTable, Relative};
use crate::object::{Field, ObjectFormat, Relocation, Site};

pub const FORMAT: ObjectFormat = ObjectFormat {
    machine: EM_386,
    class: ELFCLASS32,
    relocation,
    helpers: &["OUTLINED_FUNCTION", "__x86.get_pc_thunk."],
    ..ObjectFormat::PLAIN
};

fn relocation(kind: RelocationType, site: &Site) -> Option<Relocation> {
    let new = |value| Relocation::new(value, Field::whole(32));
    // Only the instruction's ModR/M byte tells whether it adds the table's base to the field.
    let has_no_base = site.before.last().is_some_and(|byte| byte & 0xc7 == 0x05);
    Some(match kind {
        R_386_NONE => Relocation::MARKER,
        R_386_32 => new(Absolute),
        R_386_PC32 | R_386_PLT32 => new(Relative),
        R_386_PC16 => Relocation::new(Relative, Field::whole(16).signed(16)),
        R_386_PC8 => Relocation::new(Relative, Field::whole(8).signed(8)),
        R_386_GOTPC => new(Relative).to(Table),
        R_386_GOTOFF => new(FromTable),
        R_386_GOT32 | R_386_GOT32X if has_no_base => new(Absolute).to(Slot),
        R_386_GOT32 | R_386_GOT32X => new(FromTable).to(Slot),
        _ => return None,
    })
}
