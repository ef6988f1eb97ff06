//! The relocations of the x86-64 psABI.

use object::elf::*;

use crate::object::Operand::{Slot, Table};
use crate::object::Value::{Absolute, FromTable, Relative};
use crate::object::{Field, ObjectFormat, Relocation, Site};

pub const FORMAT: ObjectFormat =
    ObjectFormat { machine: EM_X86_64, relocation, ..ObjectFormat::PLAIN };

fn relocation(kind: RelocationType, _: &Site) -> Option<Relocation> {
    let (new, long, quad) = (Relocation::new, Field::whole(32).signed(32), Field::whole(64));
    Some(match kind {
        R_X86_64_NONE => Relocation::MARKER,
        R_X86_64_64 => new(Absolute, quad),
        R_X86_64_32 => new(Absolute, long.unsigned(32)),
        R_X86_64_32S => new(Absolute, long),
        R_X86_64_PC64 => new(Relative, quad),
        R_X86_64_PC32 | R_X86_64_PLT32 => new(Relative, long),
        R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => {
            new(Relative, long).to(Slot)
        }
        R_X86_64_CODE_4_GOTPCRELX => new(Relative, long).to(Slot),
        R_X86_64_GOTPC32 => new(Relative, long).to(Table),
        R_X86_64_GOTPC64 => new(Relative, quad).to(Table),
        R_X86_64_GOTOFF64 | R_X86_64_PLTOFF64 => new(FromTable, quad),
        R_X86_64_GOT64 => new(FromTable, quad).to(Slot),
        _ => return None,
    })
}
