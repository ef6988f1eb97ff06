//! Finds the library function for each symbol that an object leaves undefined.
//!
//! Where floats are passed depends on how the object was made. A function that it might call in
//! several ways is left out, so that the call is a skip.

use std::ops::RangeInclusive;

use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endianness, elf};
use phizz_emulators::Import;
use phizz_ir::Module;
use phizz_ir::annotation::Meaning;
use phizz_platform::machine::Origin;

use super::{Linker, LoadError};

/// What is known of the compiler that made an object.
#[derive(Clone, Debug)]
pub struct Producer {
    /// The releases of LLVM whose habits it may have.
    pub releases: RangeInclusive<u32>,
    /// The options and values in its command.
    pub words: Vec<String>,
    /// Whether each call of a library's function is either made as it stands, or not at all.
    pub keeps_library_calls: bool,
}

impl Default for Producer {
    fn default() -> Producer {
        Producer { releases: 0..=u32::MAX, words: Vec::new(), keeps_library_calls: false }
    }
}

impl<Elf: FileHeader<Endian = Endianness>> Linker<'_, Elf> {
    pub(super) fn import(
        &mut self,
        modules: &[&Module],
        producer: &Producer,
    ) -> Result<(), LoadError> {
        let functions = modules.iter().flat_map(|module| module.functions.values());
        let features = functions.flat_map(|it| it.annotations.with(&Meaning::Processor));
        let features = features.flat_map(|it| it.text().split(['"', ',']));
        let settings = &Vec::from_iter(features.chain(producer.words.iter().map(String::as_str)));
        let (elf_flags, attributes) = (self.linked.image.elf_flags, &self.arm_attributes()?);
        self.linked.keeps_library_calls = producer.keeps_library_calls;
        for (index, symbol) in self.symbols.enumerate() {
            if !symbol.is_undefined(self.endian) {
                continue;
            }
            let (name, image) =
                (self.symbols.symbol_name(self.endian, symbol)?, &mut self.linked.image);
            self.imported.insert(index, image.address_map.import_address(image.imports.len()));
            if !name.is_empty()
                && !self.linked.symbols.contains_key(name)
                && !self.adapters.contains_key(name)
            {
                let address = image.address_map.own_import_address(image.imports.len());
                let address = address
                    .ok_or_else(|| LoadError::Unsupported("so many undefined symbols".into()))?;
                self.linked.imports.insert(name, address);
                let name = String::from_utf8_lossy(name).into_owned();
                let [oldest, newest] =
                    [*producer.releases.start(), *producer.releases.end()].map(|release| {
                        let origin = Origin { elf_flags, attributes, release, settings };
                        self.target.machine.cpu()?.routine(&name, &origin)
                    });
                image.imports.push(Import { name, routine: newest.filter(|_| oldest == newest) });
            }
        }
        Ok(())
    }

    /// The tags that have a number, each with that.
    fn arm_attributes(&self) -> Result<Vec<(u64, u64)>, LoadError> {
        let mut numbers = Vec::new();
        let Some((_, section)) = self.sections.section_by_name(self.endian, b".ARM.attributes")
        else {
            return Ok(numbers);
        };
        for vendors in section.attributes(self.endian, self.object)?.subsections()? {
            let vendors = vendors?;
            for scope in vendors.subsubsections().filter(|_| vendors.vendor() == b"aeabi") {
                let scope = scope?;
                let mut reader = scope.attributes();
                while let Some(tag) = reader.read_tag()?.filter(|_| scope.tag() == elf::Tag_File) {
                    // The processor's names and the later odd tags have a string, and 32 has both.
                    let has_only_string = matches!(tag, 4 | 5) || tag > 32 && tag % 2 == 1;
                    if !has_only_string {
                        numbers.push((tag, reader.read_integer()?));
                    }
                    if has_only_string || tag == 32 {
                        reader.read_string()?;
                    }
                }
            }
        }
        Ok(numbers)
    }
}
