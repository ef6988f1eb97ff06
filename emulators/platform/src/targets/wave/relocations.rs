//! The relocations in LLVM's guide to its AMDGPU back end.

use object::elf::{EM_AMDGPU, RelocationType};

use crate::object::Operand::Slot;
use crate::object::Value::{Absolute, Relative};
use crate::object::{Field, ObjectFormat, Relocation, Site};

pub const FORMAT: ObjectFormat =
    ObjectFormat { machine: EM_AMDGPU, relocation, ..ObjectFormat::PLAIN };

fn relocation(kind: RelocationType, _: &Site) -> Option<Relocation> {
    let (new, low, high) = (Relocation::new, Field::whole(32), Field::whole(32).shifted(32));
    Some(match kind.0 {
        1 => new(Absolute, low),              // ABS32_LO
        2 => new(Absolute, high),             // ABS32_HI
        3 => new(Absolute, Field::whole(64)), // ABS64
        4 => new(Relative, low.signed(32)),   // REL32
        5 => new(Relative, Field::whole(64)), // REL64
        6 => new(Absolute, low.unsigned(32)), // ABS32
        8 => new(Relative, low).to(Slot),     // GOTPCREL32_LO
        9 => new(Relative, high).to(Slot),    // GOTPCREL32_HI
        10 => new(Relative, low),             // REL32_LO
        11 => new(Relative, high),            // REL32_HI
        _ => return None,
    })
}
