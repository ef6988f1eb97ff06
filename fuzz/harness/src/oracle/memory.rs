//! Gives a trial's objects their addresses, and compares what they hold afterwards.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use phizz_emulators::wave::Aperture;
use phizz_emulators::{Access, AddressMap, CalleeView, Junk, Region, Returned};
use phizz_ir::input::{Argument, BufferId, BufferPointer, Input};
use phizz_ir::outcome::{Address, Alternatives, Contents, Object, Outcome, Scalar};
use phizz_ir::{Extension, Global, Module, Parameter, mask, text};
use rustc_hash::FxHashMap;

use super::returned::StoredResult;
use crate::case::{Case, Trial};
use crate::loader::Linked;
use crate::verdict::{Failure, Kind, Problem, Symptom};

/// The least gap before each buffer.
const GUARD_BYTES: usize = 32;

/// The offset and length of a buffer.
pub type Extent = (usize, usize);

pub struct Placement<'a> {
    pub module: &'a Module,
    stored_result: Option<StoredResult<'a>>,
    address_map: AddressMap,
    initial_globals: &'a [u8],
    /// A compiler may drop the symbol of an internal global.
    globals: PrimaryMap<Global, Option<u64>>,
    /// The present trial's buffers as the call finds them, with junk in between.
    initial_buffers: Vec<u8>,
    buffers: PrimaryMap<BufferId, Extent>,
    /// The addresses of the buffers that are functions.
    callbacks: FxHashMap<BufferId, u64>,
    /// The offsets that follow the buffers, and are left to the allocator.
    heap: Range<usize>,
    /// Where the code has said that objects without a symbol lie, in order.
    learnt: RefCell<Vec<(Object, u64)>>,
    /// For a kernel, those of them that it reaches through an aperture.
    pub apertures: SecondaryMap<BufferId, Option<Aperture>>,
}

impl<'a> Placement<'a> {
    pub fn new(case: &'a Case, linked: &'a Linked) -> Placement<'a> {
        let module = &case.module;
        Placement {
            module,
            stored_result: StoredResult::of(case),
            address_map: linked.image.address_map,
            initial_globals: &linked.image.globals,
            globals: module
                .globals
                .values()
                .map(|global| linked.address_of(&global.name))
                .collect(),
            initial_buffers: Vec::new(),
            buffers: PrimaryMap::new(),
            callbacks: FxHashMap::default(),
            heap: 0..0,
            learnt: RefCell::default(),
            apertures: SecondaryMap::new(),
        }
    }

    pub fn place_buffers(
        &mut self,
        trial: &Trial,
        callbacks: impl Iterator<Item = (BufferId, u64)>,
        seed: u64,
    ) -> Result<(), Problem> {
        let mut junk = Junk::new(!seed);
        self.initial_buffers.clear();
        self.callbacks = callbacks.collect();
        self.add_buffers(&trial.input, &mut junk, |_| None)?;
        // A compiler may allocate in another way than the source.
        let start = self.initial_buffers.len();
        self.heap =
            start..(start + 2 * trial.expected.heap_bytes as usize).min(Region::Buffers.capacity());
        self.initial_buffers.resize(self.heap.end, 0);
        junk.fill(&mut self.initial_buffers[start..]);
        Ok(())
    }

    fn addresses(&self, offsets: Range<usize>) -> Range<u64> {
        let base = self.address_map.base(Region::Buffers);
        base + offsets.start as u64..base + offsets.end as u64
    }

    /// Where the heap starts, and what it holds at first.
    pub fn heap(&self) -> (u64, &[u8]) {
        (self.addresses(self.heap.clone()).start, &self.initial_buffers[self.heap.clone()])
    }

    pub fn buffer_ranges(&self) -> Vec<Range<u64>> {
        self.buffers
            .values()
            .map(|&(start, length)| self.addresses(start..start + length))
            .collect()
    }

    /// How many places it has learnt.
    pub fn learnt(&self) -> usize {
        self.learnt.borrow().len()
    }

    /// Keeps only the first of those.
    pub fn unlearn(&self, kept: usize) {
        self.learnt.borrow_mut().truncate(kept);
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

    /// The bytes that [`Placement::start`] kept free.
    pub fn free_bytes(&mut self, range: Range<usize>) -> &mut [u8] {
        &mut self.initial_buffers[range]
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
        let offset = pointer.offset.wrapping_add(self.buffers[pointer.buffer].0 as u64);
        match self.apertures[pointer.buffer] {
            Some(aperture) => aperture.address_in_buffers(offset),
            None if let Some(&callback) = self.callbacks.get(&pointer.buffer) => {
                displaced(self.module, callback, pointer.offset)
            }
            None => displaced(self.module, self.address_map.base(Region::Buffers), offset),
        }
    }

    /// Where an object starts in its region, whichever way the code reaches it.
    fn start_of(&self, object: Object) -> Result<u64, Problem> {
        match object {
            Object::Buffer(id) => {
                Ok(self.address_map.base(Region::Buffers) + self.buffers[id].0 as u64)
            }
            _ => self.address(Address { object, offset: 0 }),
        }
    }

    pub fn address(&self, Address { object, offset }: Address) -> Result<u64, Problem> {
        let learnt = || self.learnt.borrow().iter().rfind(|it| it.0 == object).map(|it| it.1);
        let base = match object {
            Object::Buffer(buffer) => {
                Some(self.address_in_buffer(BufferPointer { buffer, offset: 0 }))
            }
            Object::Global(global) => self.globals[global].or_else(learnt),
            Object::Local(_) => learnt(),
        };
        (base.map(|base| displaced(self.module, base, offset)))
            .ok_or_else(|| Problem::unsupported("a global that has no symbol"))
    }

    /// What a pointer should be. The first to a local object, or to a constant without a symbol, is right.
    fn expected_pointer(&self, address: Address, actual: u64) -> Result<u64, Problem> {
        let can_be_learnt = match address.object {
            Object::Global(global) => {
                self.module.globals[global].read_only
                    && self.module.globals[global].function.is_none()
            }
            _ => true,
        };
        self.address(address).or_else(|problem| {
            let start = displaced(self.module, actual, address.offset.wrapping_neg());
            self.learnt.borrow_mut().extend(can_be_learnt.then_some((address.object, start)));
            can_be_learnt.then_some(actual).ok_or(problem)
        })
    }

    pub fn check_result(
        &self,
        actual: u64,
        outcome: &Outcome,
        result: &Parameter,
        extended_width: u32,
    ) -> Result<(), Problem> {
        let Some(&scalar) = outcome.result.first() else { return Ok(()) };
        let symptoms = [Symptom::WrongResult, Symptom::ResultIsNotExtended];
        self.check_scalar(
            actual.into(),
            (scalar, outcome.alternatives_at(0)),
            result,
            extended_width,
            symptoms,
        )
    }

    /// Compares a value that is passed as `parameter`, and its extension to `extended_width`. Each of the
    /// two has its symptom.
    pub fn check_scalar(
        &self,
        actual: u128,
        (expected, alternatives): (Scalar, Option<Alternatives>),
        parameter: &Parameter,
        extended_width: u32,
        [wrong, unextended]: [Symptom; 2],
    ) -> Result<(), Problem> {
        let fail = |symptom, detail| Err(Failure::new(Kind::WrongCode, symptom, detail).into());
        let own_width = self.module.types.bits(parameter.ty);
        let (whole, own) = (mask(own_width), actual & mask(own_width));
        if let Some(allowed) = alternatives.filter(|allowed| !allowed.contains(own)) {
            return fail(wrong, format!("expected {allowed}, got {own:#x}"));
        }
        let (expected, defined) = match expected {
            Scalar::Bits { bits, defined } => (bits, defined),
            Scalar::Address(address) => (self.expected_pointer(address, own as u64)?.into(), whole),
            Scalar::Poison => return Ok(()),
        };
        if (actual ^ expected) & defined != 0 {
            let only =
                if defined == whole { String::new() } else { format!(" in the bits {defined:#x}") };
            return fail(
                wrong,
                format!("expected {expected} ({expected:#x}){only}, got {own} ({own:#x})"),
            );
        }
        if parameter.attributes.extension != Extension::None
            && defined == whole
            && extended_width > own_width
        {
            let promised = mask(extended_width) as u64;
            let (expected, actual) =
                (super::extend(expected as u64, parameter) & promised, actual as u64 & promised);
            if actual != expected {
                return fail(
                    unextended,
                    format!(
                        "expected {expected:#x} in the low {extended_width} bits, got {actual:#x}"
                    ),
                );
            }
        }
        Ok(())
    }

    /// Compares what a callee can read.
    pub fn check_seen(
        &self,
        seen: &[Arc<Contents>],
        callee: &mut dyn CalleeView,
    ) -> Result<(), Problem> {
        for contents in seen {
            // The object may need no symbol for a variable that it does not use.
            let Ok(start) = self.address(Address { object: contents.object, offset: 0 }) else {
                continue;
            };
            let wild = |_| {
                let detail = format!("{} is not at {start:#x}", self.name(contents.object));
                Failure::new(Kind::WrongCode, Symptom::WrongArgument, detail)
            };
            let actual =
                callee.bytes(start, contents.bytes.len() as u64, Access::Read).map_err(wild)?;
            self.check_object(contents, actual, Symptom::WrongMemoryAtCall)?;
        }
        Ok(())
    }

    /// Compares each written object and puts it back as it was. Then nothing may differ.
    pub fn check(
        &self,
        expected: &Outcome,
        mut returned: Returned,
        allocations: &[Range<u64>],
    ) -> Result<(), Problem> {
        self.check_written(expected, &mut returned)?;
        let (base, heap) = (self.address_map.base(Region::Buffers), self.heap().0);
        for object in allocations.iter().filter(|it| it.start >= heap) {
            let offsets = (object.start - base) as usize..(object.end - base) as usize;
            returned.buffers[offsets.clone()].copy_from_slice(&self.initial_buffers[offsets]);
        }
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
            let is_global = matches!(contents.object, Object::Global(_));
            let (region, actual, initial) = &mut regions[usize::from(!is_global)];
            let address = match self.start_of(contents.object) {
                // No pointer to it is compared.
                Err(_) if matches!(contents.object, Object::Local(_)) => continue,
                address => address?,
            };
            let start = address.wrapping_sub(self.address_map.base(*region)) as usize;
            let range = start..start.saturating_add(contents.bytes.len());
            let Some(object) = actual.get_mut(range.clone()) else {
                let detail = format!("{} is not in writable memory", self.name(contents.object));
                return Err(Failure::new(Kind::WrongCode, Symptom::MisplacedGlobal, detail).into());
            };
            self.check_object(contents, object, Symptom::WrongMemory)?;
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

    fn check_object(
        &self,
        expected: &Contents,
        actual: &[u8],
        symptom: Symptom,
    ) -> Result<(), Problem> {
        let wrong = |offset, expected_value: String, actual_value: u128| {
            let result = self.result_in(expected.object);
            if let Some(detail) = result.and_then(|it| it.describe(expected, actual, offset)) {
                return Err(Failure::new(Kind::WrongCode, Symptom::WrongResult, detail).into());
            }
            let name = self.name(expected.object);
            let detail = format!(
                "at byte {offset} of {name}, expected {expected_value}, got {actual_value:#x}"
            );
            Err(Failure::new(Kind::WrongCode, symptom.clone(), detail).into())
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
            let actual = pointer_in(self.module, &actual[offset..]);
            let expected = self.expected_pointer(address, actual)?;
            if actual != expected {
                return wrong(offset, format!("{expected:#x}"), actual.into());
            }
        }
        Ok(())
    }

    fn result_in(&self, object: Object) -> Option<&StoredResult<'a>> {
        let last = self.buffers.keys().next_back().map(Object::Buffer);
        self.stored_result.as_ref().filter(|_| last == Some(object))
    }

    pub fn name(&self, object: Object) -> String {
        match object {
            _ if self.result_in(object).is_some() => "the result".into(),
            Object::Local(_) => "a local object".into(),
            Object::Buffer(buffer) => format!("buffer {}", text::buffer_name(buffer)),
            Object::Global(global) => format!("@{}", self.module.globals[global].name),
        }
    }

    /// Names a byte by the nearest object that starts at or before it.
    fn describe(&self, address: u64) -> String {
        if !self.heap.is_empty() && self.addresses(self.heap.clone()).contains(&address) {
            return format!("the byte at {address:#x}, which is on the heap but not allocated,");
        }
        let objects = (self.globals.keys().map(Object::Global))
            .chain(self.buffers.keys().map(Object::Buffer));
        let region = |address| self.address_map.locate(address).map(|(region, _)| region);
        let distances = objects.filter_map(|object| {
            let start = self.start_of(object).ok()?;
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
