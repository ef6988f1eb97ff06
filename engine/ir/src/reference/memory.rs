//! Objects, and the rules for accessing them.
//!
//! Objects have no addresses: a pointer is an object and an offset, which wraps at the pointer's
//! width. The globals come first, then the input's buffers, then local objects and views, whose
//! identities are never reused within a call. A global is laid out when it is first touched, and
//! copied when it is first written.

use cranelift_entity::EntityRef;

use super::datum::{Datum, Link, ObjectId, State};
use super::float::Floats;
use super::image::lay_out;
use super::outside::Outside;
use super::ownership::Counts;
use super::promises::{Touch, Watches};
use super::region::Region;
use super::trace::Trace;
use super::wide::Wides;
use super::{Cause, Limit, Open, Undefined, Unmodelled};
use crate::annotation::Access;
use crate::input::{BufferId, BufferPointer, Input, MOST_BUFFER_ALIGNMENT, REPLY_BYTES};
use crate::outcome::{self, Address, Contents};
use crate::{AddressSpace, Global, Module, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// The globals' initial contents, kept from call to call.
    Image,
    /// Buffers, allocations, and copies of written globals.
    Heap,
    Stack,
    /// What one read sees, if that is not what memory holds. `memcmp` needs two at once.
    Scratch,
    OtherScratch,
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
    /// For a view, the real object and the view or object that it was made from. Otherwise itself.
    pub root: ObjectId,
    pub parent: ObjectId,
    /// See [`super::spaces`].
    pub home: AddressSpace,
}

impl Object {
    fn new(id: usize, size: u64, alignment: u64, (area, start): (Area, usize)) -> Object {
        let (root, parent, home) = (id as ObjectId, id as ObjectId, AddressSpace::default());
        Object {
            size,
            alignment,
            readable: false,
            writable: false,
            area,
            start,
            root,
            parent,
            home,
        }
    }
}

/// The start of a checked access.
#[derive(Clone, Copy)]
pub struct Place {
    pub area: Area,
    pub at: usize,
}

impl Place {
    #[inline]
    pub fn after(self, bytes: usize) -> Place {
        Place { at: self.at + bytes, ..self }
    }
}

/// The state of the stack at a function's entry.
#[derive(Clone, Copy)]
pub struct StackMark {
    objects: usize,
    bytes: usize,
    next_object: ObjectId,
}

impl StackMark {
    /// Leaves the objects before this one out of [`StackMark::objects_until`].
    pub fn disown_before(&mut self, object: ObjectId) {
        self.next_object = object;
    }

    /// The objects that were made from this mark to a later one, if any is still on the stack.
    pub fn objects_until(self, later: StackMark) -> Option<std::ops::Range<ObjectId>> {
        (self.objects < later.objects).then_some(self.next_object..later.next_object)
    }
}

pub struct Memory<'a> {
    pub module: &'a Module,
    pub pointer_bits: u32,
    pub objects: Vec<Object>,
    regions: [Region; 5],
    last_scratch: Area,
    /// Written globals and buffers, each as it was before.
    written: Vec<(ObjectId, Object)>,
    stack: Vec<ObjectId>,
    first_stack_object: usize,
    pub counts: Counts,
    pub floats: Floats,
    pub wides: Wides,
    pub watches: Watches<'a>,
    pub outside: Outside,
    /// The buffers that are functions.
    callbacks: Vec<ObjectId>,
    /// The word of the input that a callee is about to return as a pointer.
    pub last_word: Option<BufferPointer>,
    /// The buffer whose words callees have written to memory.
    pub written_words: Option<BufferId>,
    pub trace: Option<Trace>,
    pub limit: u64,
    pub most_stack_bytes: u64,
}

impl<'a> Memory<'a> {
    pub fn new(module: &'a Module, limit: u64) -> Memory<'a> {
        let mut objects = Vec::with_capacity(module.globals.len() + 16);
        objects.extend(module.globals.iter().map(|(id, global)| {
            let (size, alignment) = (global.size(&module.types), global.alignment.max(1));
            let home = module.types.layout().home(global.address_space).unwrap_or_default();
            Object { home, ..Object::new(id.index(), size, alignment.into(), (Area::Image, 0)) }
        }));
        let layout = module.types.layout();
        Memory {
            module,
            pointer_bits: layout.pointer_bits(),
            first_stack_object: objects.len(),
            objects,
            regions: std::array::from_fn(|_| Region::new(layout.byte_order())),
            written: Vec::new(),
            stack: Vec::new(),
            last_scratch: Area::Scratch,
            counts: Counts::default(),
            floats: Floats::default(),
            wides: Wides::default(),
            watches: Watches::default(),
            outside: Outside::default(),
            callbacks: Vec::new(),
            last_word: None,
            written_words: None,
            trace: None,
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
        self.floats.clear();
        self.wides.clear();
        self.watches.clear();
        self.outside.clear();
        self.callbacks.clear();
        (self.last_word, self.written_words) = (None, None);
        self.region_mut(Area::Heap).truncate(0);
        self.region_mut(Area::Stack).truncate(0);
        self.most_stack_bytes = 0;
        self.first_stack_object = self.objects.len() + input.buffers.len();
        for buffer in input.buffers.values() {
            let (area, size) = (Area::Heap, buffer.bytes.len() as u64);
            let start = self.reserve(area, size)?;
            let object =
                Object::new(self.objects.len(), size, buffer.alignment.into(), (area, start));
            if buffer.is_function {
                self.callbacks.push(object.root);
                self.objects.push(Object { size: 1, alignment: 1, ..object });
                continue;
            }
            self.objects.push(Object { readable: true, ..object });
            self.region_mut(area).write_plain(start, &buffer.bytes);
            let width = self.pointer_bits;
            for &(offset, pointer) in &buffer.pointers {
                let fits = offset.saturating_add((width / 8).into()) <= size;
                let pointer =
                    self.buffer_address(pointer).filter(|_| fits).ok_or(Cause::Arguments)?;
                self.region_mut(area).store(start + offset as usize, width, &pointer);
            }
        }
        Ok(())
    }

    pub fn buffer_address(&self, pointer: BufferPointer) -> Option<Datum> {
        let id = self.module.globals.len() + pointer.buffer.index();
        (id < self.first_stack_object).then(|| Datum::address(id as ObjectId, pointer.offset))
    }

    /// The pointer that is so many bytes further on.
    pub fn advanced(&self, pointer: &Datum, bytes: u64) -> Datum {
        Datum { bits: (pointer.bits + u128::from(bytes)) & mask(self.pointer_bits), ..*pointer }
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
        let used =
            self.regions[..3].iter().map(Region::length).sum::<usize>() + 4 * self.objects.len();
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
        let object = Object::new(id as usize, size, alignment, (area, start));
        self.objects.push(Object { readable: alive, writable: alive, ..object });
        self.stack.push(id);
        self.most_stack_bytes = self.most_stack_bytes.max(start as u64 + size);
        Ok(Datum::address(id, 0))
    }

    /// A new object outside the stack, whose bytes are yet to be set.
    pub fn add_heap_object(
        &mut self,
        size: u64,
        alignment: u64,
    ) -> Result<(ObjectId, Place), Limit> {
        let (area, id) = (Area::Heap, self.next_object());
        let object = Object::new(id as usize, size, alignment, (area, self.reserve(area, size)?));
        self.objects.push(Object { readable: true, writable: true, ..object });
        Ok((id, self.place_of(id)))
    }

    pub fn end_lifetime(&mut self, id: ObjectId) {
        let object = &mut self.objects[id as usize];
        (object.readable, object.writable) = (false, false);
    }

    /// Where the bytes of a readable object start.
    pub fn place_of(&self, id: ObjectId) -> Place {
        Place { area: self.objects[id as usize].area, at: self.objects[id as usize].start }
    }

    pub fn buffers(&self) -> std::ops::Range<ObjectId> {
        self.module.globals.len() as ObjectId..self.first_stack_object as ObjectId
    }

    /// Whether a real object was made during the run.
    pub fn is_local(&self, id: ObjectId) -> bool {
        id as usize >= self.first_stack_object
    }

    fn is_function(&self, id: ObjectId) -> bool {
        let global = self.module.globals.get(Global::new(id as usize));
        global.map_or_else(|| self.callbacks.contains(&id), |it| it.function.is_some())
    }

    /// Whether a real object is alive, and no function.
    pub fn is_data(&self, id: ObjectId) -> bool {
        self.is_alive(id) && !self.is_function(id)
    }

    /// The function that a pointer leads to.
    pub fn callee(&self, pointer: &Datum) -> Result<outcome::Object, Cause> {
        let (link, offset) = pointer.as_address().ok_or_else(|| self.explain_wild(pointer))?;
        match self.outside_name(link).filter(|_| self.is_function(self.root(link))) {
            Some(function) if offset == 0 => Ok(function),
            _ => Err(Undefined::CallOfData { buffer: self.as_buffer(link) }.into()),
        }
    }

    /// Whether some bytes of a real object hold a part of an address.
    pub fn holds_address(&mut self, id: ObjectId, offset: u64, size: u64) -> bool {
        self.make_readable(id).is_err() || {
            let Place { area, at } = self.place_of(id).after(offset as usize);
            (at..at + size as usize).any(|at| self.region(area).address_link(at).is_some())
        }
    }

    /// The position that [`Link::LoadedAt`] has for a place in a buffer.
    pub fn position_of(&self, pointer: BufferPointer) -> u32 {
        let id = self.buffers().start + pointer.buffer.as_u32();
        self.place_of(id).after(pointer.offset as usize).at as u32
    }

    pub fn next_object(&self) -> ObjectId {
        self.objects.len() as ObjectId
    }

    /// A new link to the object that `parent` leads to. See [`Watches`].
    pub fn view(&mut self, parent: ObjectId) -> Result<ObjectId, Limit> {
        self.reserve(Area::Stack, 0)?;
        self.objects.push(Object {
            readable: false,
            writable: false,
            parent,
            ..self.objects[parent as usize]
        });
        Ok(self.next_object() - 1)
    }

    /// The real object that a link leads to.
    #[inline]
    pub fn root(&self, link: ObjectId) -> ObjectId {
        self.objects[link as usize].root
    }

    /// Room for what one read sees. It lasts until the next but one is asked for.
    pub fn scratch(&mut self, size: usize) -> Place {
        let area =
            if self.last_scratch == Area::Scratch { Area::OtherScratch } else { Area::Scratch };
        self.last_scratch = area;
        self.region_mut(area).truncate(0);
        Place { area, at: self.region_mut(area).grow(size) }
    }

    pub fn mark(&self) -> StackMark {
        let (objects, bytes) = (self.stack.len(), self.region(Area::Stack).length());
        StackMark { objects, bytes, next_object: self.next_object() }
    }

    pub fn release(&mut self, mark: StackMark) {
        for id in self.stack.drain(mark.objects..) {
            let object = &mut self.objects[id as usize];
            (object.readable, object.writable) = (false, false);
        }
        self.region_mut(Area::Stack).truncate(mark.bytes);
    }

    /// What `llvm.stacksave` gives, in a pointer of this width.
    pub fn save_stack(&mut self, width: u32) -> Result<Datum, Limit> {
        let link = Link::Saved(self.next_object());
        self.allocate(0, 1, false).map(|_| Datum { link, ..Datum::unknown(width, State::Open) })
    }

    /// Releases what came after a save that the function which started at `frame` has made.
    pub fn restore_stack(&mut self, saved: &Datum, frame: StackMark) -> Result<(), Cause> {
        let Link::Saved(id) = saved.link else { return Err(Open::Address.into()) };
        let index = self.stack.binary_search(&id).ok().filter(|&index| index >= frame.objects);
        let (objects, bytes) = (index.ok_or(Open::Address)? + 1, self.objects[id as usize].start);
        self.release(StackMark { objects, bytes, ..frame });
        Ok(())
    }

    /// Has every later write to the pointer's object stop the call.
    pub fn make_invariant(&mut self, pointer: &Datum) -> Result<(), Cause> {
        let id = self.root(pointer.as_address().ok_or(Open::Address)?.0);
        self.watches.spend(1)?;
        self.watches.labels.invariant.insert(id);
        self.objects[id as usize].writable = false;
        Ok(())
    }

    /// A lifetime marker. Gives the number of bytes that it made undefined.
    pub fn set_alive(&mut self, pointer: &Datum, alive: bool) -> Result<u64, Cause> {
        let id = match pointer.as_address().map(|(link, offset)| (self.root(link), offset)) {
            Some((id, 0)) if self.stack.binary_search(&id).is_ok() => id,
            _ if pointer.state == State::Poison => return Ok(0),
            _ => return Err(Open::Address.into()),
        };
        let object = &mut self.objects[id as usize];
        (object.readable, object.writable) = (alive, alive);
        let Object { start, size, .. } = *object;
        self.outside.forget(id);
        self.region_mut(Area::Stack).forget(start..start + size as usize);
        Ok(size)
    }

    /// What the object is known as outside the module, if it is known there.
    pub fn outside_name(&self, id: ObjectId) -> Option<outcome::Object> {
        let id = self.root(id);
        match (id as usize).checked_sub(self.module.globals.len()) {
            None => Some(outcome::Object::Global(Global::new(id as usize))),
            Some(_) if self.is_local(id) => {
                self.outside.name(id).filter(|_| self.is_alive(id)).map(outcome::Object::Local)
            }
            Some(index) => Some(outcome::Object::Buffer(BufferId::new(index))),
        }
    }

    fn as_buffer(&self, id: ObjectId) -> Option<BufferId> {
        match self.outside_name(id) {
            Some(outcome::Object::Buffer(buffer)) if !self.is_function(self.root(id)) => {
                Some(buffer)
            }
            _ => None,
        }
    }

    pub fn is_read_only(&self, id: ObjectId) -> bool {
        self.module
            .globals
            .get(Global::new(self.root(id) as usize))
            .is_some_and(|global| global.read_only)
    }

    pub fn is_alive(&self, id: ObjectId) -> bool {
        let id = self.root(id);
        self.objects[id as usize].readable
            || id < self.buffers().start
            || self.callbacks.contains(&id)
    }

    /// Whether a real object is on the stack, or has changed since the call began.
    pub fn is_written(&self, id: ObjectId) -> bool {
        id as usize >= self.first_stack_object || self.written.iter().any(|it| it.0 == id)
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
        if self.trace.is_some() {
            self.trace_access(pointer, size, write);
        }
        if let Some((id, offset)) = pointer.as_address() {
            let object = &self.objects[id as usize];
            let ready = if write { object.writable } else { object.readable };
            let inside = offset.saturating_add(size) <= object.size;
            let is_plain = ready & inside & (self.watches.count() == 0);
            if is_plain && (offset | object.alignment) & (alignment - 1) == 0 {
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
        let (link, offset) = self.require_in_bounds(pointer, size)?;
        let id = self.root(link);
        self.require_alignment(pointer, alignment)?;
        if self.is_function(id) {
            return Err(Unmodelled::FunctionBytes.into());
        } else if !self.is_alive(id) {
            return self.access_dead(id, size as usize, write);
        } else if write && self.is_read_only(id) {
            return Err(Undefined::ReadOnly.into());
        }
        self.make_readable(id)?;
        if write && !self.objects[id as usize].writable {
            self.make_writable(id)?;
        }
        let object = &self.objects[id as usize];
        let place = Place { area: object.area, at: object.start + offset as usize };
        if link == id && self.watches.count() == 0 {
            return Ok(place);
        }
        let access = if write { Access::WRITE } else { Access::READ };
        self.watch(&Touch { object: id, link, offsets: offset..offset + size, access }, place)
    }

    fn access_dead(&mut self, id: ObjectId, size: usize, write: bool) -> Result<Place, Cause> {
        if write {
            return Err(Undefined::Dead.into());
        } else if !self.module.release.dead_load_is_poison()
            || self.stack.binary_search(&id).is_err()
        {
            // Once its function has returned, machine code may find the bytes gone.
            return Err(Open::Dead.into());
        }
        let place = self.scratch(size);
        self.region_mut(place.area).fill(place.at..place.at + size, Datum::spoilt(State::Poison));
        Ok(place)
    }

    /// The link and the offset of a pointer to this many bytes of an object.
    fn require_in_bounds(&self, pointer: &Datum, size: u64) -> Result<(ObjectId, u64), Cause> {
        let Link::Object(link) = pointer.link else { return Err(self.explain_wild(pointer)) };
        let offset = pointer.bits as u64;
        if offset.saturating_add(size) > self.objects[link as usize].size {
            let (buffer, offset) = (self.as_buffer(link), self.signed(link, offset));
            return Err(Undefined::OutOfBounds { buffer, offset, size }.into());
        }
        pointer.as_address().ok_or_else(|| self.explain_wild(pointer))
    }

    /// Checks that bytes could be read, or also written, without doing so.
    pub fn require_bytes(&self, pointer: &Datum, size: u64, write: bool) -> Result<(), Cause> {
        match self.require_in_bounds(pointer, size)?.0 {
            link if !self.is_alive(link) => Err(Open::Dead.into()),
            link if write && self.is_read_only(link) => Err(Undefined::ReadOnly.into()),
            _ => Ok(()),
        }
    }

    /// Checks that an address is a multiple of `alignment`, wherever its object lies.
    pub fn require_alignment(&self, pointer: &Datum, alignment: u64) -> Result<(), Cause> {
        let Some((link, offset)) = pointer.as_address() else { return Ok(()) };
        let own = self.objects[link as usize].alignment;
        match self.as_buffer(link) {
            _ if offset & (alignment.min(own) - 1) != 0 => Err(Undefined::Misaligned.into()),
            _ if alignment <= own => Ok(()),
            Some(buffer)
                if offset.is_multiple_of(alignment)
                    && alignment <= MOST_BUFFER_ALIGNMENT.into() =>
            {
                Err(Open::Alignment { buffer, bytes: alignment as u32 }.into())
            }
            _ => Err(Open::Address.into()),
        }
    }

    pub fn explain_wild(&self, pointer: &Datum) -> Cause {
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
            if global.has_unknown_size(&module.types) {
                let bytes = start..start + object.size as usize;
                self.region_mut(Area::Image).fill(bytes, Datum::defined(0));
            }
            lay_out(self.region_mut(Area::Image), start, module, global.ty, &global.initialiser);
            self.objects[id as usize] = Object { readable: true, start, ..object };
        }
        Ok(())
    }

    fn make_writable(&mut self, id: ObjectId) -> Result<(), Cause> {
        if self.watches.labels.invariant.contains(&id) {
            return Err(Unmodelled::Aliasing.into());
        }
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

    /// Loads a scalar that is not wide.
    #[inline(always)]
    pub fn load(&self, place: Place, width: u32, is_pointer: bool) -> Datum {
        let region = self.region(place.area);
        match region.load_plain(place.at, width) {
            Some(bits) if is_pointer => {
                Datum { link: self.origin(place, bits), ..Datum::defined(bits) }
            }
            Some(bits) => Datum::defined(bits),
            None => region.load_special(place.at, width),
        }
    }

    /// Where the input has a pointer that is loaded from plain bytes. A callee may have copied it here.
    #[inline(never)]
    fn origin(&self, place: Place, bits: u128) -> Link {
        let written = self.written_words.and_then(|buffer| {
            let id = self.buffers().start + buffer.as_u32();
            let (start, size) = (self.place_of(id).at, self.objects[id as usize].size as usize);
            let mut words =
                (start..start + size - size % REPLY_BYTES as usize).step_by(REPLY_BYTES as usize);
            words
                .find(|&at| self.region(Area::Heap).load_plain(at, self.pointer_bits) == Some(bits))
        });
        let own = (place.area == Area::Heap).then_some(place.at);
        written
            .filter(|_| bits != 0)
            .or(own)
            .or(written)
            .map_or(Link::None, |at| Link::LoadedAt(at as u32))
    }

    /// Stores a scalar that is not wide.
    #[inline(always)]
    pub fn store(&mut self, place: Place, width: u32, value: &Datum) {
        if value.as_address().is_some_and(|(object, _)| !self.is_whole(object, width)) {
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

    /// A value of a pointer's width as an address that outlives the call.
    pub fn outside_address(&self, value: Datum) -> Option<Address> {
        let (id, offset) = value.as_address()?;
        Some(Address { object: self.outside_name(id)?, offset })
    }

    /// The present contents of a readable object that is known outside the module.
    pub fn contents(&self, id: ObjectId) -> Contents {
        let object = self.outside_name(id).expect("the object has a name");
        self.contents_at(object, self.place_of(id), self.objects[id as usize].size)
    }

    pub fn contents_at(&self, object: outcome::Object, place: Place, size: u64) -> Contents {
        let (region, range) = (self.region(place.area), place.at..place.at + size as usize);
        if let Some(bytes) = region.plain(range.clone()) {
            return Contents::plain(object, bytes.to_vec());
        }
        let (mut bytes, mut defined) = (vec![0; range.len()], vec![0; range.len()]);
        let (mut addresses, mut alternatives, mut poison) = (Vec::new(), Vec::new(), Vec::new());
        for (offset, at) in range.clone().enumerate() {
            let byte = region.byte(at);
            if !byte.is_spoilt() {
                (bytes[offset], defined[offset]) = (byte.bits as u8, !byte.unknown as u8);
            }
            poison.extend((byte.state == State::Poison).then_some(offset as u64));
            if let Some(set) = self.floats.linked(region.link(at))
                && at + set.width.div_ceil(8) as usize <= range.end
                && region.load_as_stored(at, set.width).is_some()
            {
                alternatives.push((offset as u64, set));
            }
            if byte.state == State::Open && at + self.pointer_bits as usize / 8 <= range.end {
                let address = region
                    .load_as_stored(at, self.pointer_bits)
                    .and_then(|value| self.outside_address(value));
                addresses.extend(address.map(|address| (offset as u64, address)));
            }
        }
        Contents { object, bytes, defined, addresses, alternatives, poison }
    }

    /// A byte of an object that is laid out, if it is fully defined and part of nothing special.
    pub fn plain_byte(&self, (id, offset): (ObjectId, u64)) -> Option<u8> {
        let Object { area, start, .. } = self.objects[id as usize];
        let at = start + offset as usize;
        Some(self.region(area).plain(at..at + 1)?[0])
    }

    /// The link of each byte of an address in the globals and buffers that were written.
    pub fn written_links(&self) -> impl Iterator<Item = ObjectId> {
        self.written.iter().flat_map(move |&(id, _)| {
            let Object { area, start, size, .. } = self.objects[id as usize];
            (start..start + size as usize).filter_map(move |at| self.region(area).address_link(at))
        })
    }

    pub fn written_contents(&mut self) -> Vec<Contents> {
        self.written.sort_unstable_by_key(|&(id, _)| id);
        let written = self.written.iter().map(|&(id, _)| self.contents(id));
        written.filter(|contents| self.outlives_call(contents)).collect()
    }
}
