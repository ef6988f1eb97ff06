//! Objects, and the rules for accessing them.
//!
//! Objects have no addresses: a pointer is an object and an offset. The globals come first, then
//! the input's buffers, then stack objects, whose identities are never reused within a call. A
//! global is laid out when it is first touched, and copied when it is first written.

use cranelift_entity::EntityRef;

use super::datum::{Datum, Link, ObjectId, State};
use super::image::lay_out;
use super::ownership::Counts;
use super::region::Region;
use super::{Cause, Limit, Open, Undefined};
use crate::input::{BUFFER_ALIGNMENT, BufferId, BufferPointer, Input};
use crate::outcome::{self, Address, Contents};
use crate::{Global, Module, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// The globals' initial contents, kept from call to call.
    Image,
    /// Buffers, and copies of written globals.
    Heap,
    Stack,
}

#[derive(Clone, Copy, Debug)]
pub struct Object {
    pub size: u64,
    pub alignment: u64,
    /// Laid out and within its lifetime.
    readable: bool,
    /// Readable, and either on the stack or already listed as written.
    writable: bool,
    area: Area,
    start: usize,
}

/// The start of a checked access.
#[derive(Clone, Copy)]
pub struct Place {
    pub area: Area,
    pub at: usize,
}

/// The state of the stack at a function's entry.
#[derive(Clone, Copy)]
pub struct StackMark {
    objects: usize,
    bytes: usize,
}

pub struct Memory<'a> {
    pub module: &'a Module,
    pub objects: Vec<Object>,
    regions: [Region; 3],
    /// Written globals and buffers, each as it was before.
    written: Vec<(ObjectId, Object)>,
    stack: Vec<ObjectId>,
    first_stack_object: usize,
    pub counts: Counts,
    pub limit: u64,
    pub most_stack_bytes: u64,
}

impl<'a> Memory<'a> {
    pub fn new(module: &'a Module, limit: u64) -> Memory<'a> {
        let mut objects = Vec::with_capacity(module.globals.len() + 16);
        objects.extend(module.globals.values().map(|global| Object {
            size: module.types.size(global.ty),
            alignment: global.alignment.max(1).into(),
            readable: false,
            writable: false,
            area: Area::Image,
            start: 0,
        }));
        Memory {
            module,
            first_stack_object: objects.len(),
            objects,
            regions: Default::default(),
            written: Vec::new(),
            stack: Vec::new(),
            counts: Counts::default(),
            limit,
            most_stack_bytes: 0,
        }
    }

    /// Forgets the last call and sets up the buffers of the next.
    pub fn reset(&mut self, input: &Input) -> Result<(), Cause> {
        for (id, before) in self.written.drain(..) {
            self.objects[id as usize] = before;
        }
        self.objects.truncate(self.module.globals.len());
        self.stack.clear();
        self.counts.clear();
        self.region_mut(Area::Heap).truncate(0);
        self.region_mut(Area::Stack).truncate(0);
        self.most_stack_bytes = 0;
        self.first_stack_object = self.objects.len() + input.buffers.len();
        for buffer in input.buffers.values() {
            let (area, size, alignment) = (Area::Heap, buffer.bytes.len() as u64, BUFFER_ALIGNMENT);
            let start = self.reserve(area, size)?;
            self.objects.push(Object {
                size,
                alignment,
                readable: true,
                writable: false,
                area,
                start,
            });
            self.region_mut(area).write_plain(start, &buffer.bytes);
            for &(offset, pointer) in &buffer.pointers {
                let pointer =
                    self.buffer_address(pointer).filter(|_| offset.saturating_add(8) <= size);
                self.region_mut(area).store(
                    start + offset as usize,
                    64,
                    &pointer.ok_or(Cause::Arguments)?,
                );
            }
        }
        Ok(())
    }

    pub fn buffer_address(&self, pointer: BufferPointer) -> Option<Datum> {
        let id = self.module.globals.len() + pointer.buffer.index();
        (id < self.first_stack_object).then(|| Datum::address(id as ObjectId, pointer.offset))
    }

    #[inline(always)]
    pub fn region(&self, area: Area) -> &Region {
        &self.regions[area as usize]
    }

    #[inline(always)]
    pub fn region_mut(&mut self, area: Area) -> &mut Region {
        &mut self.regions[area as usize]
    }

    fn reserve(&mut self, area: Area, size: u64) -> Result<usize, Limit> {
        // Dead stack objects count too, since their records stay.
        let used = self.regions.iter().map(Region::length).sum::<usize>() + 2 * self.objects.len();
        if size.saturating_add(used as u64) > self.limit.min(u32::MAX.into()) {
            return Err(Limit::Memory);
        }
        Ok(self.region_mut(area).grow(size as usize))
    }

    /// A new stack object with undefined contents.
    pub fn allocate(&mut self, size: u64, alignment: u64, alive: bool) -> Result<Datum, Limit> {
        let (area, id) = (Area::Stack, self.objects.len() as ObjectId);
        let start = self.reserve(area, size)?;
        self.region_mut(area).forget(start..start + size as usize);
        self.objects.push(Object {
            size,
            alignment,
            readable: alive,
            writable: alive,
            area,
            start,
        });
        self.stack.push(id);
        self.most_stack_bytes = self.most_stack_bytes.max(start as u64 + size);
        Ok(Datum::address(id, 0))
    }

    pub fn mark(&self) -> StackMark {
        StackMark { objects: self.stack.len(), bytes: self.region(Area::Stack).length() }
    }

    pub fn release(&mut self, mark: StackMark) {
        for id in self.stack.drain(mark.objects..) {
            let object = &mut self.objects[id as usize];
            (object.readable, object.writable) = (false, false);
        }
        self.region_mut(Area::Stack).truncate(mark.bytes);
    }

    /// A lifetime marker. Gives the number of bytes that it made undefined.
    pub fn set_alive(&mut self, pointer: &Datum, alive: bool) -> Result<u64, Cause> {
        let id = match pointer.as_address() {
            Some((id, 0)) if self.stack.binary_search(&id).is_ok() => id,
            _ if pointer.state == State::Poison => return Ok(0),
            _ => return Err(Open::Address.into()),
        };
        let object = &mut self.objects[id as usize];
        (object.readable, object.writable) = (alive, alive);
        let Object { start, size, .. } = *object;
        self.region_mut(Area::Stack).forget(start..start + size as usize);
        Ok(size)
    }

    /// What the caller knows the object as, unless it is on the stack.
    pub fn outside_name(&self, id: ObjectId) -> Option<outcome::Object> {
        match (id as usize).checked_sub(self.module.globals.len()) {
            None => Some(outcome::Object::Global(Global::new(id as usize))),
            Some(_) if id as usize >= self.first_stack_object => None,
            Some(index) => Some(outcome::Object::Buffer(BufferId::new(index))),
        }
    }

    fn as_buffer(&self, id: ObjectId) -> Option<BufferId> {
        match self.outside_name(id) {
            Some(outcome::Object::Buffer(buffer)) => Some(buffer),
            _ => None,
        }
    }

    pub fn is_read_only(&self, id: ObjectId) -> bool {
        self.module.globals.get(Global::new(id as usize)).is_some_and(|global| global.read_only)
    }

    pub fn is_alive(&self, id: ObjectId) -> bool {
        (id as usize) < self.first_stack_object || self.objects[id as usize].readable
    }

    /// Checks an access, and says where its bytes are.
    #[inline(always)]
    pub fn access(
        &mut self,
        pointer: &Datum,
        size: u64,
        alignment: u64,
        write: bool,
    ) -> Result<Place, Cause> {
        if let Some((id, offset)) = pointer.as_address() {
            let object = &self.objects[id as usize];
            let ready = if write { object.writable } else { object.readable };
            let inside = offset.saturating_add(size) <= object.size;
            if ready && inside && (offset | object.alignment) & (alignment - 1) == 0 {
                return Ok(Place { area: object.area, at: object.start + offset as usize });
            }
        }
        self.prepare_access(pointer, size, alignment, write)
    }

    /// Finds what is wrong with an access, or else readies its object.
    #[inline(never)]
    fn prepare_access(
        &mut self,
        pointer: &Datum,
        size: u64,
        alignment: u64,
        write: bool,
    ) -> Result<Place, Cause> {
        let Link::Object(id) = pointer.link else { return Err(self.explain_wild(pointer)) };
        let (object, offset) = (self.objects[id as usize], pointer.bits as u64);
        if offset.saturating_add(size) > object.size {
            let (buffer, offset) = (self.as_buffer(id), offset as i64);
            return Err(Undefined::OutOfBounds { buffer, offset, size }.into());
        } else if pointer.state != State::Address {
            return Err(self.explain_wild(pointer));
        } else if !self.is_alive(id) {
            return Err(Undefined::Dead.into());
        } else if offset & (alignment.min(object.alignment) - 1) != 0 {
            return Err(Undefined::Misaligned.into());
        } else if alignment > object.alignment {
            return Err(Open::Address.into());
        } else if write && self.is_read_only(id) {
            return Err(Undefined::ReadOnly.into());
        }
        self.make_readable(id)?;
        if write {
            self.make_writable(id)?;
        }
        let object = &self.objects[id as usize];
        Ok(Place { area: object.area, at: object.start + offset as usize })
    }

    fn explain_wild(&self, pointer: &Datum) -> Cause {
        let loaded_from = match (pointer.link, pointer.state) {
            (Link::LoadedAt(at), _) => (0..self.first_stack_object as ObjectId).find_map(|id| {
                let object = &self.objects[id as usize];
                let offset = u64::from(at).checked_sub(object.start as u64)?;
                self.as_buffer(id).filter(|_| offset < object.size).map(|buffer| (buffer, offset))
            }),
            (_, State::Defined | State::Poison) => None,
            _ => return Open::Address.into(),
        };
        Undefined::WildPointer { loaded_from }.into()
    }

    /// Lays out a global, unless that has been done.
    pub fn make_readable(&mut self, id: ObjectId) -> Result<(), Limit> {
        let object = self.objects[id as usize];
        if !object.readable {
            let start = self.reserve(Area::Image, object.size)?;
            let module = self.module;
            let global = &module.globals[Global::new(id as usize)];
            lay_out(
                self.region_mut(Area::Image),
                start,
                &module.types,
                global.ty,
                &global.initialiser,
            );
            self.objects[id as usize] = Object { readable: true, start, ..object };
        }
        Ok(())
    }

    fn make_writable(&mut self, id: ObjectId) -> Result<(), Limit> {
        let before = self.objects[id as usize];
        let mut start = before.start;
        if before.area == Area::Image {
            start = self.reserve(Area::Heap, before.size)?;
            let source = Place { area: Area::Image, at: before.start };
            self.copy(source, Place { area: Area::Heap, at: start }, before.size as usize);
        }
        self.written.push((id, before));
        self.objects[id as usize] = Object { writable: true, area: Area::Heap, start, ..before };
        Ok(())
    }

    pub fn copy(&mut self, source: Place, target: Place, size: usize) {
        let range = source.at..source.at + size;
        match self.regions.get_disjoint_mut([source.area as usize, target.area as usize]) {
            Ok([from, to]) => to.copy_from(from, range, target.at),
            Err(_) => self.region_mut(target.area).copy_within(range, target.at),
        }
    }

    #[inline(always)]
    pub fn load(&self, place: Place, width: u32, is_pointer: bool) -> Datum {
        let region = self.region(place.area);
        match region.load_plain(place.at, width) {
            Some(bits) if is_pointer && place.area == Area::Heap => {
                Datum { link: Link::LoadedAt(place.at as u32), ..Datum::defined(bits) }
            }
            Some(bits) => Datum::defined(bits),
            None => region.load_special(place.at, width),
        }
    }

    #[inline(always)]
    pub fn store(&mut self, place: Place, width: u32, value: &Datum) {
        if value.state == State::Address && width != 64 {
            let value = self.as_bits(*value, width);
            return self.region_mut(place.area).store(place.at, width, &value);
        }
        self.region_mut(place.area).store(place.at, width, value);
    }

    /// Turns an address into the bits that its object's alignment fixes.
    pub fn as_bits(&self, value: Datum, width: u32) -> Datum {
        let Some((id, offset)) = value.as_address() else { return value };
        let fixed = u128::from(self.objects[id as usize].alignment - 1);
        Datum::partial(offset.into(), mask(width) & !fixed, State::Open)
    }

    /// A 64-bit value as an address that outlives the call.
    pub fn outside_address(&self, value: Datum) -> Option<Address> {
        let (id, offset) = value.as_address()?;
        Some(Address { object: self.outside_name(id)?, offset })
    }

    /// The present contents of a readable global or buffer.
    pub fn contents(&self, id: ObjectId) -> Contents {
        let Object { area, start, size, .. } = self.objects[id as usize];
        let (region, range) = (self.region(area), start..start + size as usize);
        let object = self.outside_name(id).expect("the object is not on the stack");
        if let Some(bytes) = region.plain(range.clone()) {
            return Contents::plain(object, bytes.to_vec());
        }
        let (mut defined, mut addresses, mut poison) =
            (vec![0; range.len()], Vec::new(), Vec::new());
        let mut bytes = vec![0; range.len()];
        for (offset, at) in range.clone().enumerate() {
            let byte = region.byte(at);
            if !byte.is_spoilt() {
                bytes[offset] = byte.bits as u8;
            }
            defined[offset] = if byte.is_spoilt() { 0 } else { !byte.unknown as u8 };
            poison.extend((byte.state == State::Poison).then_some(offset as u64));
            if byte.state == State::Open && at + 8 <= range.end {
                let address =
                    region.load_as_stored(at, 64).and_then(|value| self.outside_address(value));
                addresses.extend(address.map(|address| (offset as u64, address)));
            }
        }
        Contents { object, bytes, defined, addresses, poison }
    }

    pub fn written_contents(&mut self) -> Vec<Contents> {
        self.written.sort_unstable_by_key(|&(id, _)| id);
        self.written.iter().map(|&(id, _)| self.contents(id)).collect()
    }
}
