//! Links one relocatable ELF object, from any compiler, into an executor's address space.
//!
//! A global that its module only declares gets zeros, and any other undefined symbol becomes one of
//! the executor's runtime functions. Any bytes give an image or an error.
//! An object lies high unless it has an absolute address of 32 bits, as in a position-independent
//! executable. So an address that the code cuts to 32 bits is wild. Data has no more alignment than it
//! asks for, so that code which counts on more fails.

mod relocate;

use std::borrow::Cow;

use object::elf::{self, FileHeader64, Rela64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex};
use phizz_emulators::{AddressMap, Architecture, Image, Region, RuntimeFunction};
use phizz_ir::annotation::Meaning;
use phizz_ir::{Function, Linkage, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use self::relocate::Relocation;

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
    symbols: FxHashMap<Cow<'a, [u8]>, Symbol>,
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
    /// The address of a symbol that the object defines, or that was supplied for it.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        self.symbol(name).map(|symbol| symbol.address)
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
pub fn load(object: &[u8], architecture: Architecture) -> Result<Linked<'_>, LoadError> {
    link(object, architecture, &[])
}

/// Links the object that was made of `modules`.
pub fn link<'a>(
    object: &'a [u8],
    architecture: Architecture,
    modules: &[&Module],
) -> Result<Linked<'a>, LoadError> {
    let header = FileHeader64::<LE>::parse(object)?;
    let machine = match architecture {
        Architecture::X86_64 => elf::EM_X86_64,
        Architecture::AArch64 => elf::EM_AARCH64,
        _ => elf::EM_AMDGPU,
    };
    if header.e_type(LE) != elf::ET_REL || header.e_machine(LE) != machine {
        return Err(LoadError::Unsupported(
            "anything but a relocatable object for the target".into(),
        ));
    }
    let sections = header.sections(LE, object)?;
    let mut linker = Linker {
        object,
        architecture,
        symbols: sections.symbols(LE, object, elf::SHT_SYMTAB)?,
        sections,
        places: Vec::with_capacity(sections.len()),
        common: FxHashMap::default(),
        left_out: FxHashSet::default(),
        offset_table: FxHashMap::default(),
        linked: Linked::default(),
    };
    linker.linked.image.address_map = linker.address_map()?;
    for section in sections.iter() {
        let place = linker.place(section)?;
        linker.places.push(place);
    }
    linker.define_symbols()?;
    modules.iter().try_for_each(|module| linker.supply_globals(module))?;
    modules.iter().for_each(|module| linker.mark_functions(module));
    for section in sections.iter() {
        linker.relocate(section)?;
    }
    Ok(linker.linked)
}

/// Where a section lies.
#[derive(Clone, Copy)]
struct Place {
    region: Region,
    address: u64,
    offset: usize,
    size: usize,
}

struct Linker<'a> {
    object: &'a [u8],
    architecture: Architecture,
    sections: SectionTable<'a, FileHeader64<LE>>,
    symbols: SymbolTable<'a, FileHeader64<LE>>,
    /// By section index; `None` for a section that takes no part in a run.
    places: Vec<Option<Place>>,
    /// The addresses of the common symbols, which are in no section.
    common: FxHashMap<SymbolIndex, u64>,
    /// The globals that a module defines, but that its object may leave to another.
    left_out: FxHashSet<Vec<u8>>,
    /// The global offset table: for an address, the address of the slot that holds it.
    offset_table: FxHashMap<u64, u64>,
    linked: Linked<'a>,
}

impl<'a> Linker<'a> {
    fn is_loaded(&self, section: &SectionHeader64<LE>) -> Result<bool, LoadError> {
        Ok(section.sh_flags(LE).contains(elf::SHF_ALLOC)
            && self.sections.section_name(LE, section)? != b".eh_frame")
    }

    /// A section's relocations, and whether their addends are stored at their sites.
    fn relocations(
        &self,
        section: &SectionHeader64<LE>,
    ) -> Result<(Vec<Rela64<LE>>, bool), LoadError> {
        Ok(match (section.rela(LE, self.object)?, section.rel(LE, self.object)?) {
            (Some((entries, _)), _) => (entries.to_vec(), false),
            (_, Some((entries, _))) => (entries.iter().map(|&entry| entry.into()).collect(), true),
            _ => (Vec::new(), false),
        })
    }

    fn address_map(&self) -> Result<AddressMap, LoadError> {
        let needs_low = |entry: &Rela64<LE>| {
            Relocation::of(self.architecture, entry.r_type(LE, false))
                .is_some_and(Relocation::needs_low_address)
        };
        for section in self.sections.iter() {
            if self.relocations(section)?.0.iter().any(needs_low)
                && self.is_loaded(self.sections.section(section.info_link(LE))?)?
            {
                return Ok(AddressMap::Low);
            }
        }
        Ok(AddressMap::High)
    }

    fn place(&mut self, section: &SectionHeader64<LE>) -> Result<Option<Place>, LoadError> {
        if !self.is_loaded(section)? {
            return Ok(None);
        }
        let flags = section.sh_flags(LE);
        let region = if flags.contains(elf::SHF_EXECINSTR) {
            Region::Code
        } else if flags.contains(elf::SHF_WRITE) {
            Region::Globals
        } else {
            Region::Constants
        };
        let place = self.allocate(region, section.sh_size(LE), section.sh_addralign(LE))?;
        let data = section.data(LE, self.object)?;
        self.bytes(place).iter_mut().zip(data).for_each(|(byte, &value)| *byte = value);
        Ok(Some(place))
    }

    /// Adds zeros to a region.
    fn allocate(&mut self, region: Region, size: u64, alignment: u64) -> Result<Place, LoadError> {
        let (gap, filler) = match (region, self.architecture) {
            (Region::Code, architecture) => (0, architecture.trap_byte()),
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
    fn definition(&self, index: SymbolIndex, symbol: &Sym64<LE>) -> Result<Option<u64>, LoadError> {
        let section = self.symbols.symbol_section(LE, symbol, index)?;
        let place = section.and_then(|section| self.place_of(section));
        let address = place.map(|place| place.address.wrapping_add(symbol.st_value(LE)));
        Ok(address.or_else(|| self.common.get(&index).copied()))
    }

    fn define_symbols(&mut self) -> Result<(), LoadError> {
        for (index, symbol) in self.symbols.enumerate() {
            if symbol.is_common(LE) {
                let place =
                    self.allocate(Region::Globals, symbol.st_size(LE), symbol.st_value(LE))?;
                self.common.insert(index, place.address);
            }
            let Some(address) = self.definition(index, symbol)? else { continue };
            let name = self.symbols.symbol_name(LE, symbol)?;
            let described = self.describe(index, symbol, address)?;
            self.linked.symbols.insert(name.into(), described);
            // What the machine outliner makes follows no calling convention.
            if symbol.st_type() == elf::STT_FUNC && !name.starts_with(b"OUTLINED_FUNCTION") {
                self.linked.image.functions.push(address);
                // A compiler that sees all of a local function's callers may agree otherwise with them.
                let is_variant = symbol.st_other().0 & elf::STO_AARCH64_VARIANT_PCS.0 != 0;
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
        symbol: &Sym64<LE>,
        address: u64,
    ) -> Result<Symbol, LoadError> {
        let value = symbol.st_value(LE);
        let (alignment, is_writable) = match self.symbols.symbol_section(LE, symbol, index)? {
            Some(section) => {
                let section = self.sections.section(section)?;
                let name = self.sections.section_name(LE, section)?;
                let is_sealed = name == b".data.rel.ro" || name.starts_with(b".data.rel.ro.");
                let alignment = 1 << (section.sh_addralign(LE).max(1) | value).trailing_zeros();
                (alignment, section.sh_flags(LE).contains(elf::SHF_WRITE) && !is_sealed)
            }
            // The value of a common symbol is its alignment.
            None => (value.max(1), true),
        };
        let scope = if symbol.is_local() { Scope::Local } else { Scope::Exported };
        Ok(Symbol { address, size: symbol.st_size(LE), scope, alignment, is_writable })
    }

    fn mark_functions(&mut self, module: &Module) {
        for function in module.functions.values().filter(|it| returns_result_pointer(it)) {
            // A function without code has the address of the next.
            let symbol = self.linked.symbol(&function.name).filter(|symbol| symbol.size > 0);
            self.linked.image.result_pointer_functions.extend(symbol.map(|it| it.address));
        }
    }

    /// Plays the part of the other objects that a module expects.
    fn supply_globals(&mut self, module: &Module) -> Result<(), LoadError> {
        for global in module.globals.values() {
            let name = global.name.as_bytes();
            if global.annotations.has(&Meaning::Discardable) {
                self.left_out.insert(name.into());
            } else if global.annotations.has(&Meaning::Declared)
                && !self.linked.symbols.contains_key(name)
            {
                let region = if global.read_only { Region::Constants } else { Region::Globals };
                let size = module.types.size(global.ty).max(1);
                let (alignment, is_writable) = (global.alignment.into(), !global.read_only);
                let address = self.allocate(region, size, alignment)?.address;
                let symbol =
                    Symbol { address, size, scope: Scope::Supplied, alignment, is_writable };
                self.linked.symbols.insert(name.to_vec().into(), symbol);
            }
        }
        Ok(())
    }

    fn resolve(&self, index: SymbolIndex) -> Result<u64, LoadError> {
        let symbol = self.symbols.symbol(index)?;
        if symbol.is_undefined(LE) {
            let name = self.symbols.symbol_name(LE, symbol)?;
            if self.left_out.contains(name) {
                return Err(LoadError::Unsupported("an `available_externally` global".into()));
            }
            let function = || RuntimeFunction::named(&String::from_utf8_lossy(name));
            let supplied = self.linked.symbols.get(name).map(|symbol| symbol.address);
            return Ok(
                supplied.unwrap_or_else(|| function().address(self.linked.image.address_map))
            );
        }
        let unsupported = || LoadError::Unsupported("a symbol that is in no section".into());
        self.definition(index, symbol)?.ok_or_else(unsupported)
    }

    fn offset_table_slot(&mut self, address: u64) -> Result<u64, LoadError> {
        if let Some(&slot) = self.offset_table.get(&address) {
            return Ok(slot);
        }
        let place = self.allocate(Region::Constants, 8, 8)?;
        self.bytes(place).copy_from_slice(&address.to_le_bytes());
        self.offset_table.insert(address, place.address);
        Ok(place.address)
    }

    fn relocate(&mut self, section: &SectionHeader64<LE>) -> Result<(), LoadError> {
        let (entries, is_implicit) = self.relocations(section)?;
        let place = self.place_of(section.info_link(LE)).filter(|_| !entries.is_empty());
        let Some(place) = place else { return Ok(()) };
        if is_implicit && self.architecture != Architecture::Gfx1030 {
            return Err(LoadError::Unsupported("relocations without addends".into()));
        } else if self.sections.section(section.info_link(LE))?.sh_type(LE) == elf::SHT_NOBITS {
            return Err(malformed("a section without contents has relocations"));
        }
        for entry in entries {
            let kind = entry.r_type(LE, false);
            let relocation = Relocation::of(self.architecture, kind)
                .ok_or_else(|| LoadError::Unsupported(format!("relocation type {}", kind.0)))?;
            let mut symbol = entry.symbol(LE, false).map_or(Ok(0), |index| self.resolve(index))?;
            let mut addend = entry.r_addend(LE);
            if relocation.is_indirect {
                // AArch64 adds the addend to the slot's contents, and x86-64 to its address.
                if self.architecture == Architecture::AArch64 {
                    symbol = symbol.wrapping_add_signed(std::mem::take(&mut addend));
                }
                symbol = self.offset_table_slot(symbol)?;
            }
            let offset = entry.r_offset(LE);
            let site = self.bytes(place).get_mut(offset as usize..).unwrap_or_default();
            if is_implicit {
                addend = relocation.stored_addend(site);
            }
            let site_address = place.address.wrapping_add(offset);
            relocation.apply(site, site_address, symbol.wrapping_add_signed(addend))?;
        }
        Ok(())
    }
}
