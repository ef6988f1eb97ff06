//! Links one relocatable ELF object, from any compiler, into an executor's address space.
//!
//! A variable that its module only declares gets zeros, and a function any adapter that the object has
//! for it. Any other undefined symbol is left to the oracle or the executor's library.
//! Any bytes give an image or an error. All that differs among
//! targets comes from their [`ObjectFormat`].
//!
//! A 64-bit object lies high unless it has an absolute address of 32 bits, as in a position-independent
//! executable. So an address that the code cuts to 32 bits is wild. Data has no more alignment than it
//! asks for, so that code which counts on more fails.

mod imports;
mod relocate;

use std::borrow::Cow;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{Endianness, FileKind, SectionIndex, SymbolIndex};
use phizz_emulators::{AddressMap, Image, Region};
use phizz_ir::annotation::{Annotation, Meaning};
use phizz_ir::{Function, Linkage, Module};
use phizz_platform::object::{ObjectFormat, Referent};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::imports::Producer;
use crate::Target;

/// The gap before each section of data, in which a stray store shows.
const GUARD_BYTES: u64 = 16;
/// No instruction needs this much alignment, so data that asks for it may get more by chance.
const PAGE_BYTES: u64 = 4096;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// No linker would take it.
    #[error("malformed object: {0}")]
    Malformed(String),
    #[error("the loader cannot take {0}")]
    Unsupported(String),
}

impl From<object::Error> for LoadError {
    fn from(error: object::Error) -> LoadError {
        LoadError::Malformed(error.to_string())
    }
}

fn malformed(problem: &str) -> LoadError {
    LoadError::Malformed(problem.into())
}

#[derive(Clone, Debug, Default)]
pub struct Linked<'a> {
    pub image: Image,
    /// The width of an address in it that would be wrong if a dynamic linker moved the image.
    pub absolute_address_bits: Option<u8>,
    /// As its [`Producer`] says.
    pub keeps_library_calls: bool,
    symbols: FxHashMap<Cow<'a, [u8]>, Symbol>,
    imports: FxHashMap<&'a [u8], u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    pub address: u64,
    /// As the object states it, which it need not.
    size: u64,
    pub scope: Scope,
    /// What it has wherever a linker puts its section.
    pub alignment: u64,
    /// Whether it is still writable once a dynamic linker has done its work.
    pub is_writable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Local,
    Exported,
    /// The object leaves it to another, whose part the loader plays.
    Supplied,
}

/// Whether callers in other objects may count on getting a function's `sret` pointer back.
pub fn returns_result_pointer(function: &Function) -> bool {
    function.signature.parameters.first().is_some_and(|first| first.attributes.sret.is_some())
        && function.linkage == Linkage::External
        && !function.annotations.has(&Meaning::Convention)
}

impl Linked<'_> {
    /// The address of a symbol that the object defines, or that it was given.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        let imported = || self.imports.get(name.as_bytes()).copied();
        self.symbol(name).map(|symbol| symbol.address).or_else(imported)
    }

    /// An address that the executors treat as an import's, and that none has.
    pub fn spare_import(&self, index: usize) -> Option<u64> {
        self.image.address_map.own_import_address(self.image.imports.len() + index)
    }

    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.symbols.get(name.as_bytes()).copied()
    }

    /// Sets what a supplied global holds before a call.
    pub fn fill(&mut self, global: Symbol, bytes: &[u8]) {
        let (region, offset) =
            self.image.address_map.locate(global.address).expect("it has a place");
        contents(&mut self.image, region)[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    /// What the image holds at an address before a call, if all of that lies in one region.
    pub fn initial_bytes(&self, address: u64, length: usize) -> Option<&[u8]> {
        let (region, offset) = self.image.address_map.locate(address)?;
        let contents = match region {
            Region::Code => &self.image.code,
            Region::Constants => &self.image.constants,
            Region::Globals => &self.image.globals,
            _ => return None,
        };
        contents.get(offset..)?.get(..length)
    }
}

fn contents(image: &mut Image, region: Region) -> &mut Vec<u8> {
    match region {
        Region::Code => &mut image.code,
        Region::Globals => &mut image.globals,
        _ => &mut image.constants,
    }
}

/// Links an object without knowledge of its source.
pub fn load(object: &[u8], target: Target) -> Result<Linked<'_>, LoadError> {
    link(object, target, &[], &Producer::default())
}

/// Links the object that was made of `modules`.
pub fn link<'a>(
    object: &'a [u8],
    target: Target,
    modules: &[&Module],
    producer: &Producer,
) -> Result<Linked<'a>, LoadError> {
    let link = match FileKind::parse(object)? {
        FileKind::Elf32 => Linker::<FileHeader32<_>>::link,
        _ => Linker::<FileHeader64<_>>::link,
    };
    let linked = link(object, target, modules, producer, target.machine.space().map)?;
    if linked.absolute_address_bits.is_some_and(|bits| bits < target.object_format.address_bits()) {
        return link(object, target, modules, producer, linked.image.address_map.lowered());
    }
    Ok(linked)
}

fn starts_with_any(name: &[u8], prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// Where a section lies.
#[derive(Clone, Copy)]
struct Place {
    region: Region,
    address: u64,
    offset: usize,
    size: usize,
}

struct Linker<'a, Elf: FileHeader> {
    object: &'a [u8],
    target: Target,
    format: &'a ObjectFormat,
    endian: Endianness,
    sections: SectionTable<'a, Elf>,
    symbols: SymbolTable<'a, Elf>,
    /// By section index; `None` for a section that takes no part in a run.
    places: Vec<Option<Place>>,
    /// The addresses of the common symbols, which are in no section.
    common: FxHashMap<SymbolIndex, u64>,
    /// The globals that a module defines, but that its object may leave to another.
    left_out: FxHashSet<Vec<u8>>,
    /// The adapter for each function that has one.
    adapters: FxHashMap<&'a [u8], SymbolIndex>,
    /// The addresses of the symbols that are left to a library.
    imported: FxHashMap<SymbolIndex, u64>,
    /// The base of the global offset table.
    table: u64,
    /// That table's slots and the veneers, by the address that they lead to and their first word.
    stubs: FxHashMap<(u64, u32), u64>,
    linked: Linked<'a>,
}

impl<'a, Elf: FileHeader<Endian = Endianness>> Linker<'a, Elf> {
    fn link(
        object: &'a [u8],
        target: Target,
        modules: &[&Module],
        producer: &Producer,
        address_map: AddressMap,
    ) -> Result<Linked<'a>, LoadError> {
        let (header, format) = (Elf::parse(object)?, target.object_format);
        let (endian, class) = (header.endian()?, header.e_ident().class);
        let checks = [
            (header.e_machine(endian) == format.machine, "an object for another machine than"),
            (class == format.class, "an object with another word size than"),
            (endian == format.endianness, "an object with another byte order than"),
            ((format.has_usual_abi)(header.e_flags(endian).0), "an object with another ABI than"),
            (header.e_type(endian) == elf::ET_REL, "anything but a relocatable object for"),
        ];
        if let Some((_, problem)) = checks.iter().find(|(holds, _)| !holds) {
            return Err(LoadError::Unsupported(format!("{problem} {target}")));
        }
        let sections = header.sections(endian, object)?;
        let mut linker = Linker {
            object,
            target,
            format,
            endian,
            symbols: sections.symbols(endian, object, elf::SHT_SYMTAB)?,
            sections,
            places: Vec::with_capacity(sections.len()),
            common: FxHashMap::default(),
            left_out: FxHashSet::default(),
            adapters: FxHashMap::default(),
            imported: FxHashMap::default(),
            table: 0,
            stubs: FxHashMap::default(),
            linked: Linked::default(),
        };
        linker.linked.image.address_map = address_map;
        linker.linked.image.elf_flags = header.e_flags(endian).0;
        for section in sections.iter() {
            let place = linker.place(section)?;
            linker.places.push(place);
        }
        linker.define_symbols()?;
        modules.iter().try_for_each(|module| linker.supply_globals(module))?;
        modules.iter().for_each(|module| linker.mark_functions(module));
        linker.import(modules, producer)?;
        linker.relocate()?;
        Ok(linker.linked)
    }

    fn place(&mut self, section: &Elf::SectionHeader) -> Result<Option<Place>, LoadError> {
        let (flags, data) =
            (section.sh_flags(self.endian), section.data(self.endian, self.object)?);
        let name = self.sections.section_name(self.endian, section)?;
        let is_held = |mark: &&[u8]| data.windows(mark.len()).any(|bytes| bytes == *mark);
        if name.ends_with(b".attributes") && self.format.foreign_attributes.iter().any(is_held) {
            return Err(LoadError::Unsupported("an extension that the executors mistake".into()));
        }
        if !flags.contains(elf::SHF_ALLOC) || starts_with_any(name, self.format.exception_tables) {
            return Ok(None);
        }
        let region = if flags.contains(elf::SHF_EXECINSTR) {
            Region::Code
        } else if flags.contains(elf::SHF_WRITE) {
            Region::Globals
        } else {
            Region::Constants
        };
        let (size, alignment) = (section.sh_size(self.endian), section.sh_addralign(self.endian));
        let place = self.allocate(region, size.into(), alignment.into())?;
        self.bytes(place).iter_mut().zip(data).for_each(|(byte, &value)| *byte = value);
        Ok(Some(place))
    }

    /// Adds zeros to a region.
    fn allocate(&mut self, region: Region, size: u64, alignment: u64) -> Result<Place, LoadError> {
        let (gap, filler) = match region {
            Region::Code => (0, self.target.machine.space().trap_byte),
            _ => (GUARD_BYTES.min(size), 0xa5),
        };
        let base = self.linked.image.address_map.base(region);
        let (contents, alignment) = (contents(&mut self.linked.image, region), alignment.max(1));
        let is_exact = region != Region::Code && alignment < PAGE_BYTES;
        let address = (base + contents.len() as u64 + gap)
            .checked_next_multiple_of(alignment)
            .map(|start| if is_exact { ((start / alignment) | 1) * alignment } else { start })
            .filter(|start| start.saturating_add(size) <= base + region.capacity() as u64)
            .ok_or_else(|| LoadError::Unsupported("more than 64 MiB of code or data".into()))?;
        let place =
            Place { region, address, offset: (address - base) as usize, size: size as usize };
        contents.resize(place.offset, filler);
        contents.resize(place.offset + place.size, 0);
        Ok(place)
    }

    fn bytes(&mut self, place: Place) -> &mut [u8] {
        &mut contents(&mut self.linked.image, place.region)[place.offset..][..place.size]
    }

    fn place_of(&self, section: SectionIndex) -> Option<Place> {
        *self.places.get(section.0)?
    }

    /// The address of a symbol that has a place.
    fn definition(&self, index: SymbolIndex, symbol: &Elf::Sym) -> Result<Option<u64>, LoadError> {
        let section = self.symbols.symbol_section(self.endian, symbol, index)?;
        let place = section.and_then(|section| self.place_of(section));
        let address =
            place.map(|place| place.address.wrapping_add(symbol.st_value(self.endian).into()));
        Ok(address.or_else(|| self.common.get(&index).copied()))
    }

    fn define_symbols(&mut self) -> Result<(), LoadError> {
        let adapter_prefix = phizz_programs::adapt::adapter_name("");
        for (index, symbol) in self.symbols.enumerate() {
            if symbol.is_common(self.endian) {
                let (size, alignment) = (symbol.st_size(self.endian), symbol.st_value(self.endian));
                let place = self.allocate(Region::Globals, size.into(), alignment.into())?;
                self.common.insert(index, place.address);
            }
            let Some(address) = self.definition(index, symbol)? else { continue };
            let name = self.symbols.symbol_name(self.endian, symbol)?;
            let described = self.describe(index, symbol, address)?;
            self.linked.symbols.insert(name.into(), described);
            if let Some(adapted) = name.strip_prefix(adapter_prefix.as_bytes()) {
                self.adapters.insert(adapted, index);
                self.linked.imports.insert(adapted, address);
            }
            if symbol.st_type() == elf::STT_FUNC && !starts_with_any(name, self.format.helpers) {
                let local_entry =
                    address.wrapping_add((self.format.local_entry)(symbol.st_other()));
                self.linked.image.functions.push(address);
                self.linked.image.functions.extend((local_entry != address).then_some(local_entry));
                // A compiler that sees all of a local function's callers may agree otherwise with them.
                let is_variant = symbol.st_other().0 & self.format.variant_convention != 0;
                if is_variant && !symbol.is_local() {
                    self.linked.image.vector_functions.push(address);
                }
            }
        }
        Ok(())
    }

    fn describe(
        &self,
        index: SymbolIndex,
        symbol: &Elf::Sym,
        address: u64,
    ) -> Result<Symbol, LoadError> {
        let value = symbol.st_value(self.endian).into();
        let (alignment, is_writable) =
            match self.symbols.symbol_section(self.endian, symbol, index)? {
                Some(section) => {
                    let section = self.sections.section(section)?;
                    let name = self.sections.section_name(self.endian, section)?;
                    let is_sealed = name == b".data.rel.ro" || name.starts_with(b".data.rel.ro.");
                    let alignment = 1
                        << (section.sh_addralign(self.endian).into().max(1) | value)
                            .trailing_zeros();
                    (
                        alignment,
                        section.sh_flags(self.endian).contains(elf::SHF_WRITE) && !is_sealed,
                    )
                }
                // The value of a common symbol is its alignment.
                None => (value.max(1), true),
            };
        let scope = if symbol.is_local() { Scope::Local } else { Scope::Exported };
        Ok(Symbol {
            address,
            size: symbol.st_size(self.endian).into(),
            scope,
            alignment,
            is_writable,
        })
    }

    fn mark_functions(&mut self, module: &Module) {
        for function in module.functions.values().filter(|it| returns_result_pointer(it)) {
            // A function without code has the address of the next.
            let symbol = self.linked.symbol(&function.name).filter(|symbol| symbol.size > 0);
            self.linked.image.result_pointer_functions.extend(symbol.map(|it| it.address));
        }
        // NEON's own convention has the same mark as SVE's, and keeps no scalable register.
        let is_for_neon = |it: &Annotation| it.text() == "aarch64_vector_pcs";
        for function in
            module.functions.values().filter(|it| it.annotations.iter().any(is_for_neon))
        {
            let address = self.linked.symbol(&function.name).map(|symbol| symbol.address);
            self.linked.image.vector_functions.retain(|&it| Some(it) != address);
        }
    }

    /// Plays the part of the other objects that a module expects.
    fn supply_globals(&mut self, module: &Module) -> Result<(), LoadError> {
        for global in module.globals.values().filter(|it| it.function.is_none()) {
            let name = global.name.as_bytes();
            if global.annotations.has(&Meaning::Discardable) {
                self.left_out.insert(name.into());
            } else if global.annotations.has(&Meaning::Declared)
                && !self.linked.symbols.contains_key(name)
            {
                let region = if global.read_only { Region::Constants } else { Region::Globals };
                let size = global.size(&module.types).max(1);
                let alignment = self.format.symbol_alignment.max(global.alignment.into());
                let is_writable = !global.read_only;
                let address = self.allocate(region, size, alignment)?.address;
                let symbol =
                    Symbol { address, size, scope: Scope::Supplied, alignment, is_writable };
                self.linked.symbols.insert(name.to_vec().into(), symbol);
            }
        }
        Ok(())
    }

    fn resolve(&self, index: SymbolIndex) -> Result<Referent, LoadError> {
        let symbol = self.symbols.symbol(index)?;
        let (other, is_function) = (symbol.st_other(), symbol.st_type() == elf::STT_FUNC);
        let at = |address| Referent { address, other, is_function, is_imported: false };
        if !symbol.is_undefined(self.endian) {
            let unsupported = || LoadError::Unsupported("a symbol that is in no section".into());
            return self.definition(index, symbol)?.map(at).ok_or_else(unsupported);
        }
        let name = self.symbols.symbol_name(self.endian, symbol)?;
        if self.left_out.contains(name) {
            Err(LoadError::Unsupported("an `available_externally` global".into()))
        } else if name == self.format.table_symbol.as_bytes() {
            Ok(at(self.table))
        } else if let Some(&adapter) = self.adapters.get(name) {
            self.resolve(adapter)
        } else if let Some(supplied) = self.linked.symbols.get(name) {
            Ok(at(supplied.address))
        } else {
            let address = self.imported[&index];
            Ok(Referent { is_function: true, is_imported: true, ..at(address) })
        }
    }
}
