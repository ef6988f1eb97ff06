//! Applies an object's relocations as its target's table says, and makes the slots and veneers that
//! they go through.

use object::read::elf::{Crel, FileHeader, SectionHeader};
use object::{Endianness, SectionIndex, elf};
use phizz_emulators::{AddressMap, Region};
use phizz_platform::object::{Field, FieldError, Operand, Relocation, Site, Value, Veneer};
use rustc_hash::FxHashMap;

use super::{Linker, LoadError, PAGE_BYTES, Place, malformed};

impl From<FieldError> for LoadError {
    fn from(error: FieldError) -> LoadError {
        match error {
            FieldError::Truncated => malformed("a relocation lies outside its section"),
            FieldError::Misaligned => malformed("a relocation's target is misaligned"),
            // A linker would put the sections closer together.
            FieldError::OutOfRange => {
                LoadError::Unsupported("a relocation with so short a reach".into())
            }
        }
    }
}

impl<Elf: FileHeader<Endian = Endianness>> Linker<'_, Elf> {
    pub(super) fn relocate(&mut self) -> Result<(), LoadError> {
        let (endian, object, image) = (self.endian, self.object, &self.linked.image);
        let own = self.sections.section_by_name(endian, self.format.table_section.as_bytes());
        let first_slot = image.address_map.base(Region::Constants) + image.constants.len() as u64;
        let start =
            own.and_then(|(index, _)| self.place_of(index)).map_or(first_slot, |it| it.address);
        self.table = start - start % PAGE_BYTES + self.format.table_bias;
        for section in self.sections.iter() {
            let (entries, has_addends) = if let Some((entries, _)) = section.rela(endian, object)? {
                (entries.iter().map(|it| Crel::from_rela(it, endian, false)).collect(), true)
            } else if let Some((entries, _)) = section.rel(endian, object)? {
                (entries.iter().map(|it| Crel::from_rel(it, endian)).collect(), false)
            } else if let Some((entries, _)) = section.crel(endian, object)? {
                (entries.clone().collect::<Result<_, _>>()?, entries.is_rela())
            } else {
                continue;
            };
            self.apply(section.info_link(endian), entries, has_addends)?;
        }
        Ok(())
    }

    fn apply(
        &mut self,
        section: SectionIndex,
        entries: Vec<Crel>,
        has_addends: bool,
    ) -> Result<(), LoadError> {
        let Some(place) = self.place_of(section) else { return Ok(()) };
        let (endian, section) = (self.endian, self.sections.section(section)?);
        let is_read_only = place.region == Region::Code
            || self.sections.section_name(endian, section)?.starts_with(b".rodata");
        let (mut leading, mut paired) = (FxHashMap::default(), Vec::new());
        for entry in entries {
            if section.sh_type(endian) == elf::SHT_NOBITS {
                return Err(malformed("a section without contents has relocations"));
            }
            let (relocation, address) = self.look_up(place, entry, has_addends)?;
            let Relocation { value, field, .. } = relocation;
            if relocation.needs_low_address() {
                self.linked.absolute_address_bits = Some(32);
                if self.linked.image.address_map == AddressMap::High {
                    continue;
                }
            } else if value == Value::Absolute && is_read_only {
                self.linked.absolute_address_bits.get_or_insert(self.format.address_bits());
            }
            let (offset, site) = (entry.r_offset as usize, place.address + entry.r_offset);
            let mut number = value.of(address, site, self.table);
            let bytes = &mut self.bytes(place)[offset..];
            match value {
                Value::Added => number = field.read(bytes, endian)?.wrapping_add(number),
                Value::Subtracted => number = field.read(bytes, endian)?.wrapping_sub(number),
                Value::Leading => _ = leading.insert(site, number),
                Value::Paired => paired.push((offset, field, address)),
                _ => {}
            }
            field.write(bytes, endian, number)?;
        }
        for (offset, field, label) in paired {
            let value =
                leading.get(&label).ok_or_else(|| malformed("a relocation lacks its partner"))?;
            field.write(&mut self.bytes(place)[offset..], endian, *value)?;
        }
        Ok(())
    }

    /// An entry's meaning, and its operand's address plus its addend.
    fn look_up(
        &mut self,
        place: Place,
        entry: Crel,
        has_addend: bool,
    ) -> Result<(Relocation, u64), LoadError> {
        let (format, kind) = (self.format, entry.r_type);
        let symbol =
            entry.symbol().map(|index| self.resolve(index)).transpose()?.unwrap_or_default();
        let (before, bytes) = self
            .bytes(place)
            .split_at_checked(entry.r_offset as usize)
            .ok_or(FieldError::Truncated)?;
        let relocation =
            (format.relocation)(kind, &Site { before, bytes, addend: entry.r_addend, symbol })
                .ok_or_else(|| LoadError::Unsupported(format!("relocation type {}", kind.0)))?;
        let addend = if has_addend {
            entry.r_addend
        } else {
            relocation.field.read(bytes, format.endianness)?
        };
        let address = match relocation.operand {
            Operand::Symbol => symbol.address,
            Operand::LocalEntry => symbol.address.wrapping_add((format.local_entry)(symbol.other)),
            Operand::Slot => self.slot(symbol.address)?,
            Operand::SlotOfSum => {
                return Ok((relocation, self.slot(symbol.address.wrapping_add_signed(addend))?));
            }
            Operand::Table => self.table,
            Operand::Veneer(veneer) => self.stub(Region::Code, veneer, 4, symbol.address)?,
        };
        Ok((relocation, address.wrapping_add_signed(addend)))
    }

    fn slot(&mut self, address: u64) -> Result<u64, LoadError> {
        let word = Field::whole(self.format.address_bits());
        self.stub(Region::Constants, &[(0, word)], word.size(), address)
    }

    /// The one copy of some words of `size` bytes that leads to `address`.
    fn stub(
        &mut self,
        region: Region,
        words: &Veneer,
        size: usize,
        address: u64,
    ) -> Result<u64, LoadError> {
        let (key, endian) = ((address, words[0].0), self.endian);
        if let Some(&stub) = self.stubs.get(&key) {
            return Ok(stub);
        }
        let place = self.allocate(region, (words.len() * size) as u64, size as u64)?;
        for (&(word, field), bytes) in words.iter().zip(self.bytes(place).chunks_mut(size)) {
            Field::whole(32).write(bytes, endian, word.into())?;
            field.write(bytes, endian, address as i64)?;
        }
        self.stubs.insert(key, place.address);
        Ok(place.address)
    }
}
