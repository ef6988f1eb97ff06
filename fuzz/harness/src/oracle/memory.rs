//! Gives a trial's objects their addresses, and compares what they hold afterwards.

use cranelift_entity::{EntityRef, PrimaryMap};
use phizz_emulators::{AddressMap, Junk, Region, Returned};
use phizz_ir::input::{Argument, BufferId, BufferPointer, Input};
use phizz_ir::outcome::{Address, Contents, Object, Outcome};
use phizz_ir::{Global, Module, mask};

use crate::loader::Linked;
use crate::verdict::{Failure, Kind, Problem, Symptom};

/// The least gap before each buffer.
const GUARD_BYTES: usize = 32;

/// The offset and length of a buffer.
pub type Extent = (usize, usize);

pub struct Placement<'a> {
    pub module: &'a Module,
    address_map: AddressMap,
    initial_globals: &'a [u8],
    /// A compiler may drop the symbol of an internal global.
    globals: PrimaryMap<Global, Option<u64>>,
    /// The present trial's buffers as the call finds them, with junk in between.
    initial_buffers: Vec<u8>,
    buffers: PrimaryMap<BufferId, Extent>,
}

impl<'a> Placement<'a> {
    pub fn new(module: &'a Module, linked: &'a Linked) -> Placement<'a> {
        Placement {
            module,
            address_map: linked.image.address_map,
            initial_globals: &linked.image.globals,
            globals: module
                .globals
                .values()
                .map(|global| linked.address_of(&global.name))
                .collect(),
            initial_buffers: Vec::new(),
            buffers: PrimaryMap::new(),
        }
    }

    pub fn place_buffers(&mut self, input: &Input, seed: u64) -> Result<(), Problem> {
        self.initial_buffers.clear();
        self.add_buffers(input, &mut Junk::new(!seed), |_| None)
    }

    /// Forgets all buffers, and keeps some bytes free before the next ones.
    pub fn start(&mut self, bytes: usize, junk: &mut Junk) {
        self.initial_buffers.resize(bytes, 0);
        junk.fill(&mut self.initial_buffers);
    }

    /// Makes an input the present one. Its buffers follow all others, unless they are `placed`.
    pub fn add_buffers(
        &mut self,
        input: &Input,
        junk: &mut Junk,
        placed: impl Fn(BufferId) -> Option<Extent>,
    ) -> Result<(), Problem> {
        self.buffers.clear();
        let first = self.initial_buffers.len();
        let mut end = first;
        for (id, buffer) in &input.buffers {
            if let Some(extent) = placed(id) {
                self.buffers.push(extent);
                continue;
            }
            let start = (end + GUARD_BYTES).next_multiple_of(buffer.alignment as usize);
            self.buffers.push((start, buffer.bytes.len()));
            end = start + buffer.bytes.len();
        }
        if end > Region::Buffers.capacity() {
            return Err(Problem::unsupported("more than 64 MiB of buffers"));
        }
        self.initial_buffers.resize(end, 0);
        junk.fill(&mut self.initial_buffers[first..]);
        for (id, buffer) in &input.buffers {
            let (start, length) = self.buffers[id];
            self.initial_buffers[start..][..length].copy_from_slice(&buffer.bytes);
            for &(offset, pointer) in &buffer.pointers {
                let (layout, address) =
                    (self.module.types.layout(), self.address_in_buffer(pointer));
                let bytes = &mut self.initial_buffers[start + offset as usize..];
                layout
                    .byte_order()
                    .write(address.into(), &mut bytes[..layout.pointer_bytes() as usize]);
            }
        }
        Ok(())
    }

    pub fn buffers(&self) -> &[u8] {
        &self.initial_buffers
    }

    /// Sets the present input's buffers aside, and takes those of another.
    pub fn exchange(&mut self, buffers: &mut PrimaryMap<BufferId, Extent>) {
        std::mem::swap(&mut self.buffers, buffers);
    }

    pub fn bits_of(&self, argument: &Argument) -> u64 {
        match *argument {
            Argument::Scalar(bits) => bits as u64,
            Argument::Pointer(pointer) => self.address_in_buffer(pointer),
            Argument::Poison => 0,
            Argument::Members(_) => unreachable!("a callable function takes only scalars"),
        }
    }

    pub fn address_in_buffer(&self, pointer: BufferPointer) -> u64 {
        let start = self.address_map.base(Region::Buffers) + self.buffers[pointer.buffer].0 as u64;
        displaced(self.module, start, pointer.offset)
    }

    pub fn address(&self, Address { object, offset }: Address) -> Result<u64, Problem> {
        match object {
            Object::Buffer(buffer) => Ok(self.address_in_buffer(BufferPointer { buffer, offset })),
            Object::Global(global) => (self.globals[global]
                .map(|base| displaced(self.module, base, offset)))
            .ok_or_else(|| Problem::unsupported("a global that has no symbol")),
        }
    }

    /// Compares each written object and puts it back as it was. Then nothing may differ.
    pub fn check(&self, expected: &Outcome, mut returned: Returned) -> Result<(), Problem> {
        self.check_written(expected, &mut returned)?;
        self.check_untouched(&returned)
    }

    pub fn check_written(
        &self,
        expected: &Outcome,
        returned: &mut Returned,
    ) -> Result<(), Problem> {
        let mut regions = [
            (Region::Globals, &mut *returned.globals, self.initial_globals),
            (Region::Buffers, &mut *returned.buffers, &self.initial_buffers),
        ];
        for contents in expected.written.iter().filter(|contents| !contents.bytes.is_empty()) {
            let is_buffer = matches!(contents.object, Object::Buffer(_));
            let (region, actual, initial) = &mut regions[usize::from(is_buffer)];
            let address = self.address(Address { object: contents.object, offset: 0 })?;
            let start = address.wrapping_sub(self.address_map.base(*region)) as usize;
            let range = start..start.saturating_add(contents.bytes.len());
            let Some(object) = actual.get_mut(range.clone()) else {
                let detail = format!("{} is not in writable memory", self.name(contents.object));
                return Err(Failure::new(Kind::WrongCode, Symptom::MisplacedGlobal, detail).into());
            };
            self.check_object(contents, object)?;
            object.copy_from_slice(&initial[range]);
        }
        Ok(())
    }

    pub fn check_untouched(&self, returned: &Returned) -> Result<(), Problem> {
        for (region, actual, initial) in [
            (Region::Globals, &*returned.globals, self.initial_globals),
            (Region::Buffers, &*returned.buffers, &self.initial_buffers),
        ] {
            if actual != initial {
                let offset = actual.iter().zip(initial).take_while(|(now, was)| now == was).count();
                let place = self.describe(self.address_map.base(region) + offset as u64);
                let (was, now) = (initial[offset], actual[offset]);
                let detail = format!("{place} changed from {was:#04x} to {now:#04x}");
                return Err(Failure::new(Kind::WrongCode, Symptom::StrayWrite, detail).into());
            }
        }
        Ok(())
    }

    fn check_object(&self, expected: &Contents, actual: &[u8]) -> Result<(), Problem> {
        let wrong = |offset, expected_value: String, actual_value: u128| {
            let name = self.name(expected.object);
            let detail = format!(
                "at byte {offset} of {name}, expected {expected_value}, got {actual_value:#x}"
            );
            Err(Failure::new(Kind::WrongCode, Symptom::WrongMemory, detail).into())
        };
        for &(offset, allowed) in &expected.alternatives {
            let bytes = &actual[offset as usize..][..allowed.width.div_ceil(8) as usize];
            let bits = self.module.types.layout().byte_order().read(bytes) & mask(allowed.width);
            if !allowed.contains(bits) {
                return wrong(offset as usize, allowed.to_string(), bits);
            }
        }
        if let Some((offset, expected, actual)) = first_difference(expected, actual) {
            return wrong(offset, format!("{expected:#x}"), actual.into());
        }
        for &(offset, address) in &expected.addresses {
            let offset = offset as usize;
            let (expected, actual) =
                (self.address(address)?, pointer_in(self.module, &actual[offset..]));
            if actual != expected {
                return wrong(offset, format!("{expected:#x}"), actual.into());
            }
        }
        Ok(())
    }

    fn name(&self, object: Object) -> String {
        match object {
            Object::Buffer(buffer) => format!("buffer {}", buffer.index()),
            Object::Global(global) => format!("@{}", self.module.globals[global].name),
        }
    }

    /// Names a byte by the nearest object that starts at or before it.
    fn describe(&self, address: u64) -> String {
        let objects = (self.globals.keys().map(Object::Global))
            .chain(self.buffers.keys().map(Object::Buffer));
        let region = |address| self.address_map.locate(address).map(|(region, _)| region);
        let distances = objects.filter_map(|object| {
            let start = self.address(Address { object, offset: 0 }).ok()?;
            let is_near = region(start) == region(address);
            Some((address.checked_sub(start).filter(|_| is_near)?, object))
        });
        match distances.min_by_key(|&(distance, _)| distance) {
            Some((distance, object)) => {
                format!("byte {distance} from the start of {}", self.name(object))
            }
            None => format!("the guard byte at {address:#x}"),
        }
    }
}

/// An address plus an offset, which wraps as a pointer does.
pub fn displaced(module: &Module, address: u64, offset: u64) -> u64 {
    address.wrapping_add(offset) & mask(module.types.layout().pointer_bits()) as u64
}

/// The pointer that `bytes` start with.
pub fn pointer_in(module: &Module, bytes: &[u8]) -> u64 {
    let layout = module.types.layout();
    layout.byte_order().read(&bytes[..layout.pointer_bytes() as usize]) as u64
}

/// The offset of the first byte with a wrong bit, and its specified bits as expected and as found.
pub fn first_difference(expected: &Contents, actual: &[u8]) -> Option<(usize, u8, u8)> {
    let differences = || {
        let bytes = actual.iter().zip(&expected.bytes).zip(&expected.defined);
        bytes.map(|((actual, expected), defined)| (actual ^ expected) & defined)
    };
    // The fold has no early exit, and so is vectorised.
    (differences().fold(0, |any, difference| any | difference) != 0).then(|| {
        let offset = differences().take_while(|&difference| difference == 0).count();
        let defined = expected.defined[offset];
        (offset, expected.bytes[offset] & defined, actual[offset] & defined)
    })
}
