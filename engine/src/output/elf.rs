//! Writes a relocatable ELF object.

use cranelift_entity::PrimaryMap;
use object::write::{self, Object, SectionId, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};
use phizz_ir::{FunctionId, Global, Linkage, Module};
use strum::EnumCount;

use super::data::{Image, Section};
use super::{Relocation, Text};
use crate::Isa;
use crate::machine::op::Symbol;

const TEXT_ALIGNMENT: u64 = 16;
const R_AMDGPU_ABS64: elf::RelocationType = elf::RelocationType(3);
const R_AMDGPU_REL32: elf::RelocationType = elf::RelocationType(4);
const EF_AMDGPU_MACH_GFX1030: u32 = 0x36;

pub fn write(target: Isa, module: &Module, code: &Text) -> Vec<u8> {
    let (architecture, absolute, relative) = match target {
        Isa::X86_64 => (Architecture::X86_64, elf::R_X86_64_64, elf::R_X86_64_PC32),
        Isa::AArch64 | Isa::Sve => {
            (Architecture::Aarch64, elf::R_AARCH64_ABS64, elf::R_AARCH64_PREL32)
        }
        // The writer does not know AMDGPU, whose objects differ from these only in the header.
        Isa::Wave32 | Isa::Wave64 => (Architecture::Aarch64, R_AMDGPU_ABS64, R_AMDGPU_REL32),
    };
    let mut object = Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    let text = object.add_section(Vec::new(), b".text".into(), SectionKind::Text);
    object.set_section_data(text, &code.bytes[..], code.alignment.max(TEXT_ALIGNMENT));
    object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);

    let functions =
        module.functions.values().zip(code.functions.values()).map(|(function, range)| {
            let place = (SymbolSection::Section(text), range.start as u64, range.len() as u64);
            add_symbol(&mut object, &function.name, function.linkage, SymbolKind::Text, place)
        });
    let functions: PrimaryMap<FunctionId, _> = functions.collect();
    let globals = add_globals(&mut object, module);

    for relocation in &code.relocations {
        let symbol = match relocation.symbol {
            Symbol::Function(function) => functions[function],
            Symbol::Global(global) => globals[global].symbol,
            Symbol::Library(name) => {
                object.symbol_id(name.as_bytes()).unwrap_or_else(|| import(&mut object, name))
            }
        };
        let Relocation { offset, kind, addend, .. } = *relocation;
        relocate(&mut object, text, offset as u64, kind, symbol, addend);
    }
    for global in globals.values() {
        for reference in &global.image.references {
            let position = global.start + reference.position;
            // Legalisation lets a distance be measured only from the global that holds it.
            let (kind, addend) = match reference.base {
                Some(_) => (relative, reference.offset + reference.position as i64),
                None => (absolute, reference.offset),
            };
            let symbol = globals[reference.target].symbol;
            relocate(&mut object, global.section, position, kind, symbol, addend);
        }
    }
    let mut bytes = object.write().expect("the object is well formed");
    if target.lanes().is_some() {
        bytes[18..20].copy_from_slice(&elf::EM_AMDGPU.0.to_le_bytes());
        bytes[48..52].copy_from_slice(&EF_AMDGPU_MACH_GFX1030.to_le_bytes());
    }
    bytes
}

struct PlacedGlobal {
    symbol: SymbolId,
    section: SectionId,
    start: u64,
    image: Image,
}

fn add_globals(object: &mut Object, module: &Module) -> PrimaryMap<Global, PlacedGlobal> {
    let mut sections = [None; Section::COUNT];
    let globals = module.globals.values().map(|global| {
        let mut image = Image::new(global, &module.types);
        let kind = match image.section {
            Section::ReadOnly => SectionKind::ReadOnlyData,
            Section::Relocated | Section::Writable => SectionKind::Data,
            Section::Zeroed => SectionKind::UninitializedData,
        };
        let name = <&str>::from(image.section);
        let section = *sections[image.section as usize]
            .get_or_insert_with(|| object.add_section(Vec::new(), name.into(), kind));
        let start = if image.section == Section::Zeroed {
            object.append_section_bss(section, image.size, global.alignment.into())
        } else {
            image.bytes.resize(image.size as usize, 0);
            object.append_section_data(section, &image.bytes, global.alignment.into())
        };
        let place = (SymbolSection::Section(section), start, image.size);
        let symbol = add_symbol(object, &global.name, global.linkage, SymbolKind::Data, place);
        PlacedGlobal { symbol, section, start, image }
    });
    globals.collect()
}

fn add_symbol(
    object: &mut Object,
    name: &str,
    linkage: Linkage,
    kind: SymbolKind,
    (section, value, size): (SymbolSection, u64, u64),
) -> SymbolId {
    let scope =
        if linkage == Linkage::External { SymbolScope::Dynamic } else { SymbolScope::Compilation };
    object.add_symbol(write::Symbol {
        name: name.into(),
        value,
        size,
        kind,
        scope,
        weak: false,
        section,
        flags: SymbolFlags::None,
    })
}

fn import(object: &mut Object, name: &str) -> SymbolId {
    add_symbol(object, name, Linkage::External, SymbolKind::Text, (SymbolSection::Undefined, 0, 0))
}

fn relocate(
    object: &mut Object,
    section: SectionId,
    offset: u64,
    r_type: elf::RelocationType,
    symbol: SymbolId,
    addend: i64,
) {
    let relocation =
        write::Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } };
    object.add_relocation(section, relocation).expect("ELF takes any relocation type");
}
