//! `ld.lld-22` as an outside judge of each target's relocation table.
//!
//! Each type that a table knows is tried on random instructions, symbols and addends. What the loader
//! takes must have the bytes that lld gives it at the same addresses, and what the loader calls
//! malformed lld must refuse. The two make different veneers, so `targets` judges those by running them.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::process::Command;

use object::elf::{self, RelocationType, SymbolInfo, SymbolOther};
use object::{Architecture, BinaryFormat, Endian, RelocationFlags, SymbolFlags, write};
use object::{Object, ObjectSection, ObjectSymbol};
use phizz_emulators::{AddressMap, Region};
use phizz_harness::Target;
use phizz_harness::loader::{LoadError, load};
use phizz_platform::object::{Field, Operand, Referent, Relocation, Site, Value};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::native::succeed;

/// Each sample has this many bytes of the section, with its site in the middle.
const CELL: usize = 16;
/// From the code to the global offset table.
const TABLE_DISTANCE: u64 =
    AddressMap::Low.base(Region::Constants) - AddressMap::Low.base(Region::Code);
const SAMPLES_OF_A_TYPE: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
struct Sample {
    kind: RelocationType,
    cell: usize,
    bytes: [u8; CELL],
    /// The symbol's offset from the start of the section, in which it need not lie.
    symbol: u64,
    is_function: bool,
    other: SymbolOther,
    addend: i64,
    /// The cell whose site the symbol labels.
    partner: Option<usize>,
}

struct Judge {
    target: Target,
    /// An empty object of `llc`'s, for its flags and its processor's attributes.
    model: Vec<u8>,
}

impl Sample {
    fn site(&self) -> usize {
        self.cell * CELL + CELL / 2
    }
}

/// Of any magnitude up to `most_bits`, and often aligned.
fn number(random: &mut Xoshiro256PlusPlus, most_bits: u32) -> i64 {
    (random.random::<i64>() >> (64 - random.random_range(1..=most_bits)))
        & (-1 << random.random_range(0..5))
}

impl Judge {
    fn new(target: Target) -> Judge {
        let mut llc = Command::new("llc-22");
        llc.args([&format!("-mtriple={}", target.triple), "-filetype=obj", "/dev/null", "-o", "-"]);
        llc.args(target.llvm.processor.map(|name| format!("-mcpu={name}")));
        Judge { target, model: succeed(&mut llc) }
    }

    fn is_wide(&self) -> bool {
        self.target.object_format.address_bits() == 64
    }

    fn meaning(&self, sample: &Sample) -> Option<Relocation> {
        let Sample { kind, symbol: address, is_function, other, addend, .. } = *sample;
        let (before, bytes) = sample.bytes.split_at(CELL / 2);
        let symbol = Referent { address, other, is_function, is_imported: false };
        (self.target.object_format.relocation)(kind, &Site { before, bytes, addend, symbol })
    }

    /// For each type, instructions that are random but for the bits that lld sets whatever the value.
    fn instructions(&self, random: &mut Xoshiro256PlusPlus) -> Vec<Sample> {
        let format = self.target.object_format;
        let meaning = |kind| Some((kind, (format.relocation)(kind, &Site::default())?.field));
        let kinds = (0..1024).map(RelocationType).filter_map(meaning).filter(|it| it.1.size() > 0);
        let mut samples = Vec::new();
        for (cell, (kind, field)) in kinds.flat_map(|it| [it; SAMPLES_OF_A_TYPE]).enumerate() {
            let (bytes, symbol) = (random.random(), (cell * CELL) as u64);
            let mut sample = Sample { kind, cell, bytes, symbol, ..Sample::default() };
            field.write(&mut sample.bytes[CELL / 2..], format.endianness, 0).unwrap();
            samples.push(sample);
        }
        let executable = self.lld(&samples, 0x10000).0;
        let executable = object::File::parse(&*executable).unwrap();
        let cells = executable.section_by_name(".text").unwrap().data().unwrap().as_chunks().0;
        samples.iter().zip(cells).map(|(&sample, &bytes)| Sample { bytes, ..sample }).collect()
    }

    fn samples(&self) -> Vec<Sample> {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        let (mut samples, mut in_slots) = (Vec::<Sample>::new(), BTreeSet::new());
        for mut sample in self.instructions(random) {
            let distance = number(random, if self.is_wide() { 36 } else { 28 });
            sample.symbol = sample.symbol.wrapping_add_signed(distance);
            sample.is_function = random.random();
            sample.other = SymbolOther([0, 0x40, 0x60, 0x80][random.random_range(0..4)]);
            let Some(Relocation { operand, value, field }) = self.meaning(&sample) else {
                continue;
            };
            let (site, endianness) =
                (&mut sample.bytes[CELL / 2..], self.target.object_format.endianness);
            if !self.is_wide() {
                // lld misses the top bit of the addend in a Thumb branch.
                _ = field.write(site, endianness, number(random, 20));
            } else if value != Value::Paired && !matches!(operand, Operand::SlotOfSum) {
                // Linkers differ on an addend to those, and no compiler gives one.
                sample.addend = number(random, 12);
            }
            if value == Value::FromTable {
                sample.symbol = TABLE_DISTANCE.wrapping_add_signed(distance);
            } else if value == Value::Paired {
                let leads = |it: &&Sample| self.meaning(it).unwrap().value == Value::Leading;
                let partner =
                    samples.iter().rev().filter(leads).nth(random.random_range(0..50)).unwrap();
                (sample.symbol, sample.partner) = (partner.site() as u64, Some(partner.cell));
            }
            match operand {
                // lld has a slot for each symbol, which is found by what it holds.
                Operand::Slot | Operand::SlotOfSum if !in_slots.insert(sample.symbol) => {}
                Operand::Veneer(_) => {}
                _ => samples.push(sample),
            }
        }
        samples
    }

    fn object(&self, samples: &[Sample]) -> Vec<u8> {
        let format = self.target.object_format;
        // One keeps its addends in its entries, and the other in their fields.
        let like = if self.is_wide() { Architecture::Riscv64 } else { Architecture::I386 };
        let mut object = write::Object::new(BinaryFormat::Elf, like, format.endianness);
        let model = object::File::parse(&*self.model).unwrap();
        object.flags = model.flags();
        for section in model.sections().filter(|it| it.name().unwrap().ends_with(".attributes")) {
            let copy =
                object.add_section(Vec::new(), section.name().unwrap().into(), section.kind());
            object.section_mut(copy).flags = section.flags();
            object.set_section_data(copy, section.data().unwrap(), 1);
        }
        let text = object.section_id(write::StandardSection::Text);
        let mut bytes = vec![0; CELL * samples.iter().map(|it| it.cell + 1).max().unwrap_or(1)];
        samples.iter().for_each(|it| bytes[it.cell * CELL..][..CELL].copy_from_slice(&it.bytes));
        object.set_section_data(text, bytes, 16);
        let symbol = |name: String, value, section, kind, st_other| write::Symbol {
            name: name.into(),
            value,
            size: 0,
            kind: object::SymbolKind::Label,
            scope: object::SymbolScope::Dynamic,
            weak: false,
            section,
            flags: SymbolFlags::Elf { st_info: SymbolInfo::new(elf::STB_GLOBAL, kind), st_other },
        };
        // lld defines the table's symbol only for an object that names it.
        let (table, undefined) = (format.table_symbol.into(), write::SymbolSection::Undefined);
        object.add_symbol(symbol(table, 0, undefined, elf::STT_NOTYPE, SymbolOther(0)));
        for sample in samples {
            let kind = if sample.is_function { elf::STT_FUNC } else { elf::STT_NOTYPE };
            let (name, section) =
                (format!("s{}", sample.cell), write::SymbolSection::Section(text));
            let symbol =
                object.add_symbol(symbol(name, sample.symbol, section, kind, sample.other));
            let (offset, flags) =
                (sample.site() as u64, RelocationFlags::Elf { r_type: sample.kind });
            object
                .add_relocation(
                    text,
                    write::Relocation { offset, symbol, addend: sample.addend, flags },
                )
                .unwrap();
        }
        let mut object = object.write().unwrap();
        object[18..20].copy_from_slice(&format.endianness.write_u16(format.machine.0));
        object
    }

    /// The executable, and what lld says of each cell that it would refuse.
    fn lld(&self, samples: &[Sample], start: u64) -> (Vec<u8>, HashMap<usize, String>) {
        let folder = tempfile::tempdir().unwrap();
        let [object, script, output] = ["in.o", "script", "out"].map(|it| folder.path().join(it));
        fs::write(&object, self.object(samples)).unwrap();
        let table = start + TABLE_DISTANCE;
        let sections = format!(".text {start:#x} : {{ *(.text) }} .got {table:#x} : {{ *(.got) }}");
        fs::write(&script, format!("SECTIONS {{ {sections} }}")).unwrap();
        let mut lld = Command::new("ld.lld-22");
        lld.args(["--no-relax", "--no-toc-optimize", "--noinhibit-exec", "--error-limit=0"]);
        lld.arg("-o").args([&output, &object]);
        let messages =
            String::from_utf8(lld.arg("-T").arg(script).output().unwrap().stderr).unwrap();
        let complaint = |line: &str| {
            let offset = line.split_once(".text+0x")?.1.split_once(')')?.0;
            Some((usize::from_str_radix(offset, 16).unwrap() / CELL, line.into()))
        };
        (fs::read(output).expect(&messages), messages.lines().filter_map(complaint).collect())
    }

    /// Compares the samples that the loader takes under one address map, and gives their types.
    fn compare(
        &self,
        samples: &[Sample],
        code: &[u8],
        start: u64,
    ) -> Result<BTreeSet<u32>, String> {
        let format = self.target.object_format;
        let (executable, complaints) = self.lld(samples, start);
        let executable = object::File::parse(&*executable).unwrap();
        let symbols: HashMap<_, _> =
            executable.symbols().map(|it| (it.name().unwrap(), it.address())).collect();
        let theirs = executable.section_by_name(".text").unwrap().data().unwrap();
        let mask = (u64::MAX >> (64 - format.address_bits())) as i64;
        let slots: HashMap<_, _> = (executable.section_by_name(".got").iter())
            .flat_map(|table| {
                let word = Field::whole(format.address_bits());
                let slots = table.data().unwrap().chunks(word.size());
                let addresses = (table.address()..).step_by(word.size());
                slots
                    .map(move |slot| word.read(slot, format.endianness).unwrap() & mask)
                    .zip(addresses)
            })
            .collect();
        let mut kinds = BTreeSet::new();
        for sample in samples {
            let complaint = complaints.get(&sample.cell);
            if complaint.is_some_and(|line| line.contains("unknown relocation")) {
                continue;
            }
            let mut ours = code[sample.cell * CELL..][..CELL].to_vec();
            let Relocation { operand, value, field } = self.meaning(sample).unwrap();
            // lld has another global offset table, so the table's entry is applied to that one.
            let table = symbols.get(format.table_symbol).copied().unwrap_or(0);
            let symbol = start.wrapping_add(sample.symbol);
            let moved = match operand {
                Operand::Slot | Operand::SlotOfSum => Some(slots[&(symbol as i64 & mask)]),
                Operand::Table => Some(table),
                _ => (value == Value::FromTable).then_some(symbol),
            };
            if let Some(address) = moved {
                let stored = field.read(&sample.bytes[CELL / 2..], format.endianness).unwrap();
                let address = address.wrapping_add_signed(if self.is_wide() {
                    sample.addend
                } else {
                    stored
                });
                let value = value.of(address, start + sample.site() as u64, table);
                if field.write(&mut ours[CELL / 2..], format.endianness, value).is_err()
                    && complaint.is_some()
                {
                    continue;
                }
            }
            let theirs = &theirs[sample.cell * CELL..][..CELL];
            // lld wants a minuend to fit, though only the difference has to.
            let is_refused = value != Value::Minuend
                && complaint.is_some_and(|line| {
                    line.contains("out of range") || line.contains("alignment")
                });
            if ours != theirs || is_refused {
                return Err(format!(
                    "{sample:x?}\nours {ours:02x?}\nlld's {theirs:02x?} {complaint:?}"
                ));
            }
            kinds.insert(sample.kind.0);
        }
        Ok(kinds)
    }

    /// The types that were compared. `damage` may change the loader's code.
    fn judge(&self, damage: fn(&mut [u8])) -> Result<BTreeSet<u32>, String> {
        let (samples, mut taken, mut malformed) =
            (self.samples(), Vec::<(AddressMap, Vec<_>)>::new(), Vec::new());
        for &sample in &samples {
            let alone = Vec::from_iter(
                samples
                    .iter()
                    .find(|it| Some(it.cell) == sample.partner)
                    .copied()
                    .into_iter()
                    .chain([sample]),
            );
            match load(&self.object(&alone), self.target).map(|linked| linked.image.address_map) {
                Ok(map) => match taken.iter_mut().find(|(other, _)| *other == map) {
                    Some((_, samples)) => samples.push(sample),
                    None => taken.push((map, vec![sample])),
                },
                Err(LoadError::Malformed(_)) => malformed.push(sample),
                Err(LoadError::Unsupported(_)) => {}
            }
        }
        let mut kinds = BTreeSet::new();
        for (map, samples) in &taken {
            let mut code = load(&self.object(samples), self.target).unwrap().image.code;
            damage(&mut code);
            kinds.extend(self.compare(samples, &code, map.base(Region::Code))?);
        }
        let complaints = self.lld(&malformed, taken[0].0.base(Region::Code)).1;
        match malformed.iter().find(|sample| !complaints.contains_key(&sample.cell)) {
            Some(sample) => Err(format!("lld takes {sample:x?}")),
            None => Ok(kinds),
        }
    }
}

#[test]
fn each_table_agrees_with_lld() {
    for target in Target::all().filter(|target| target.relatives().next() == Some(*target)) {
        let judge = Judge::new(target);
        let known = BTreeSet::from_iter(judge.samples().iter().map(|sample| sample.kind.0));
        let compared = judge.judge(|_| {}).unwrap_or_else(|problem| panic!("{target}: {problem}"));
        println!(
            "{target}: {} types agree; not compared: {:?}",
            compared.len(),
            &known - &compared
        );
        // lld lacks two of AMDGPU's.
        assert!(known.len() <= compared.len() + 2, "{target}");
    }
}

#[test]
fn a_wrong_bit_is_noticed() {
    assert!(Judge::new(Target::X86_64).judge(|code| code[CELL / 2] ^= 1).is_err());
}

#[test]
fn an_object_for_another_target_is_named_as_such() {
    for target in Target::all() {
        let object = Judge::new(target).model;
        for other in Target::all() {
            let expected =
                format!("the loader cannot take an object for another machine than {other}");
            let problem = load(&object, other).err().map(|error| error.to_string());
            assert_eq!(problem, (other.family != target.family).then_some(expected));
        }
    }
    for (triple, target, difference) in [
        ("x86_64-linux-gnux32", "x86-64", "word size"),
        ("aarch64_be-linux-gnu", "aarch64", "byte order"),
        ("riscv32-linux-gnu", "riscv64", "word size"),
        ("powerpc64-linux-gnu", "ppc64le", "byte order"),
    ] {
        let options = [&format!("-mtriple={triple}"), "-filetype=obj", "/dev/null", "-o", "-"];
        let object = succeed(Command::new("llc-22").args(options));
        let problem = load(&object, target.parse().unwrap()).unwrap_err();
        assert_eq!(
            problem,
            LoadError::Unsupported(format!("an object with another {difference} than {target}"))
        );
    }
}

#[test]
fn an_object_for_another_abi_or_a_clashing_extension_is_refused() {
    for (target, flags, cause) in [
        ("riscv64", ["-mtriple=riscv64", "-mattr=+e"], "another ABI"),
        ("riscv64", ["-mtriple=riscv64", "-mattr=+zcmp"], "an extension"),
        ("arm", ["-mtriple=thumbv8.1m.main-none-eabi", "-mattr=+mve"], "an extension"),
    ] {
        let object = succeed(Command::new("llc-22").args(flags).args([
            "-filetype=obj",
            "/dev/null",
            "-o",
            "-",
        ]));
        let problem = load(&object, target.parse().unwrap()).unwrap_err();
        assert!(matches!(&problem, LoadError::Unsupported(it) if it.contains(cause)), "{problem}");
    }
}

/// The object has each type of relocation.
#[test]
fn damaged_objects_give_an_image_or_an_error() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    for target in Target::all() {
        let judge = Judge::new(target);
        let samples = judge.instructions(random).into_iter().step_by(SAMPLES_OF_A_TYPE).enumerate();
        let samples = samples.map(|(cell, it)| Sample { cell, symbol: (cell * CELL) as u64, ..it });
        let object = judge.object(&Vec::from_iter(samples));
        for _ in 0..2000 {
            let mut damaged = object.clone();
            for _ in 0..random.random_range(1..8) {
                damaged[random.random_range(0..object.len())] = random.random();
            }
            phizz_harness::properties::object_loads(&damaged);
        }
    }
}
