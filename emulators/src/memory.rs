//! The address space of a call.
//!
//! Each region is reserved once, in host memory that an executor can address directly. Only the
//! pages in use are accessible, and every accessible byte is set before a call, so nothing is left
//! over from an earlier one. The stack is filled with junk as it is reached.

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};
use phizz_platform::machine::runtime::Routine;
use phizz_platform::machine::{AddressSpace, PAGE, SLOT_BYTES};

use crate::{Access, AddressMap, CallError, Image, Import, Junk, Region};

/// The least part of the stack above the arguments, which the callee must leave alone.
pub const CALLER_FRAME_BYTES: u64 = 512;
/// The size of a file that holds all the regions.
pub const BYTES: usize = Region::ALL.len() * Region::Stack.capacity();

/// Where a region lies in such a file.
pub fn offset_of(region: Region) -> usize {
    region as usize * Region::Stack.capacity()
}

#[allow(unsafe_code)]
pub fn map_shared(file: &File, offset: usize, length: usize) -> io::Result<MmapMut> {
    // SAFETY: only this process and its confined children have the file. They cannot shorten it, and
    // they run code only while this process waits for them and holds no reference into it.
    unsafe { MmapOptions::new().offset(offset as u64).len(length).map_mut(file) }
}

struct Mapping {
    host: MmapMut,
    /// The length of the contents. The rest of their last page is a guard zone.
    used: usize,
}

impl Mapping {
    /// Sets the contents, and fills the rest of their last page from the page `filler`. Tells whether
    /// there are now fewer pages.
    fn place(&mut self, contents: &[u8], filler: &[u8]) -> bool {
        let extent = contents.len().next_multiple_of(PAGE);
        let (used, guard) = self.host[..extent].split_at_mut(contents.len());
        used.copy_from_slice(contents);
        guard.copy_from_slice(&filler[PAGE - guard.len()..]);
        std::mem::replace(&mut self.used, contents.len()) > extent
    }
}

pub struct Memory {
    /// With the map of the present image.
    space: AddressSpace,
    pub elf_flags: u32,
    imports: Vec<Import>,
    initial_globals: Vec<u8>,
    mappings: [Mapping; Region::ALL.len()],
    /// What each page of the stack, and each guard zone, holds at first.
    junk: &'static [u8],
    /// The offset of the lowest page of the stack that has been filled.
    stack_floor: usize,
    /// Whether a page has stopped being accessible or ready, so that translations of it are stale.
    shrunk: bool,
}

impl Memory {
    pub fn new(space: AddressSpace) -> io::Result<Memory> {
        Memory::with(space, |region| {
            MmapOptions::new().len(region.capacity()).no_reserve_swap().map_anon()
        })
    }

    pub fn in_file(space: AddressSpace, file: &File) -> io::Result<Memory> {
        Memory::with(space, |region| map_shared(file, offset_of(region), region.capacity()))
    }

    fn with(
        space: AddressSpace,
        reserve: impl Fn(Region) -> io::Result<MmapMut>,
    ) -> io::Result<Memory> {
        let mapping = |region| reserve(region).map(|host| Mapping { host, used: 0 });
        let [runtime, code, constants, globals, buffers, stack] = Region::ALL.map(mapping);
        let mut mappings = [runtime?, code?, constants?, globals?, buffers?, stack?];
        let (stack_floor, junk) = (Region::Stack.capacity(), Junk::new(0).page());
        mappings[Region::Stack as usize].used = stack_floor;
        let (elf_flags, imports, initial_globals, shrunk) = Default::default();
        Ok(Memory {
            space,
            elf_flags,
            imports,
            initial_globals,
            mappings,
            junk,
            stack_floor,
            shrunk,
        })
    }

    pub fn address_map(&self) -> AddressMap {
        self.space.map
    }

    pub fn fill_runtime(&mut self, halt: &[u8]) {
        let halts = halt.repeat(Region::Runtime.capacity() / halt.len());
        self.mappings[Region::Runtime as usize].place(&halts, self.junk);
    }

    /// The library function in a slot of the runtime region, other than the first.
    pub fn routine(&self, slot: u64) -> Result<Routine, CallError> {
        let is_shared = (slot + 1) * SLOT_BYTES == Region::Runtime.capacity() as u64;
        match self.imports.get(slot as usize - 1).filter(|_| !is_shared) {
            Some(Import { routine: Some(routine), .. }) => Ok(*routine),
            Some(Import { name, .. }) => {
                Err(CallError::Unsupported(format!("a `{name}` that this code can call")))
            }
            None => Err(CallError::Unsupported("a library function".into())),
        }
    }

    /// Sets the address map and what is read-only. The code is followed by traps.
    pub fn load(&mut self, image: &Image) {
        self.shrunk |=
            std::mem::replace(&mut self.space.map, image.address_map) != image.address_map;
        self.elf_flags = image.elf_flags;
        self.imports.clone_from(&image.imports);
        self.initial_globals.clone_from(&image.globals);
        let [_, code, constants, ..] = &mut self.mappings;
        self.shrunk |= code.place(&image.code, &[self.space.trap_byte; PAGE]);
        self.shrunk |= constants.place(&image.constants, Junk::new(0).page());
    }

    pub fn host_address(&mut self, region: Region) -> *mut u8 {
        self.mappings[region as usize].host.as_mut_ptr()
    }

    /// The number of accessible bytes.
    pub fn extent(&self, region: Region) -> usize {
        self.mappings[region as usize].used.next_multiple_of(PAGE)
    }

    /// Sets all writable memory for a new call.
    pub fn reset(&mut self, contents: &[u8], junk: &'static [u8]) {
        /// Refilling this much costs less than having an executor translate it again.
        const KEPT_STACK: usize = 4 * PAGE;
        self.junk = junk;
        let [.., globals, buffers, _] = &mut self.mappings;
        self.shrunk |= globals.place(&self.initial_globals, junk) | buffers.place(contents, junk);
        let top = Region::Stack.capacity();
        let floor = std::mem::replace(&mut self.stack_floor, top);
        let is_deep = top - floor > KEPT_STACK;
        self.shrunk |= is_deep;
        self.fill_stack_from(if is_deep { top - PAGE } else { floor.min(top - PAGE) });
    }

    /// Whether an executor must forget the pages that it was granted.
    pub fn take_shrunk(&mut self) -> bool {
        std::mem::take(&mut self.shrunk)
    }

    pub fn fill_stack_from(&mut self, offset: usize) {
        let floor = offset - offset % PAGE;
        if floor < self.stack_floor {
            let fresh = &mut self.mappings[Region::Stack as usize].host[floor..self.stack_floor];
            fresh.chunks_exact_mut(PAGE).for_each(|page| page.copy_from_slice(self.junk));
            self.stack_floor = floor;
        }
    }

    /// Checks an access to one byte, makes its page ready, and gives its region and offset.
    pub fn grant(&mut self, address: u64, access: Access) -> Result<(Region, usize), CallError> {
        match self
            .space
            .map
            .locate(address)
            .filter(|&(region, offset)| offset < self.extent(region))
        {
            Some((region, offset)) if access.suits(region) => {
                if region == Region::Stack {
                    self.fill_stack_from(offset);
                }
                Ok((region, offset))
            }
            Some(_) if access == Access::Write => Err(CallError::ReadOnlyWrite { address }),
            _ => Err(CallError::WildAccess { access, address }),
        }
    }

    /// The accessible bytes from `address` to the end of its region.
    pub fn tail(&mut self, address: u64, access: Access) -> Result<&mut [u8], CallError> {
        let (region, offset) = self.grant(address, access)?;
        let range = offset..self.extent(region);
        Ok(&mut self.mappings[region as usize].host[range])
    }

    pub fn bytes(
        &mut self,
        address: u64,
        length: u64,
        access: Access,
    ) -> Result<&mut [u8], CallError> {
        if length == 0 {
            return Ok(&mut []);
        }
        let tail = self.tail(address, access)?;
        let beyond = address + tail.len() as u64;
        tail.get_mut(..length as usize).ok_or(CallError::WildAccess { access, address: beyond })
    }

    pub fn read_integer(&mut self, address: u64, bits: u32) -> Result<u128, CallError> {
        let space = self.space;
        Ok(space.read(self.bytes(address, (bits / 8).into(), Access::Read)?))
    }

    pub fn write_integer(&mut self, address: u64, bits: u32, value: u128) -> Result<(), CallError> {
        let space = self.space;
        self.bytes(address, (bits / 8).into(), Access::Write).map(|bytes| space.write(bytes, value))
    }

    pub fn read_word(&mut self, address: u64) -> Result<u64, CallError> {
        Ok(self.read_integer(address, self.space.word_bits())? as u64)
    }

    pub fn write_word(&mut self, address: u64, value: u64) -> Result<(), CallError> {
        self.write_integer(address, self.space.word_bits(), value.into())
    }

    /// Checks that nothing wrote to the guard zones.
    pub fn check_guards(&self) -> Result<(), CallError> {
        for region in [Region::Globals, Region::Buffers] {
            let used = self.mappings[region as usize].used;
            if let Some(distance) = self.first_change(region, used..self.extent(region)) {
                let address = self.space.map.base(region) + used as u64 + distance;
                return Err(CallError::StrayWrite { address });
            }
        }
        Ok(())
    }

    /// Checks that nothing wrote to these addresses, in one page of the stack.
    pub fn check_frame(&self, frame: Range<u64>) -> Result<(), CallError> {
        let offset = |address| (address - self.space.map.base(Region::Stack)) as usize;
        self.first_change(Region::Stack, offset(frame.start)..offset(frame.end))
            .map_or(Ok(()), |distance| Err(CallError::CallerFrameWrite { distance }))
    }

    /// The distance to the first byte that is no longer junk, among offsets in one page.
    fn first_change(&self, region: Region, offsets: Range<usize>) -> Option<u64> {
        let junk = &self.junk[offsets.start % PAGE..][..offsets.len()];
        let actual = &self.mappings[region as usize].host[offsets];
        if actual == junk {
            return None;
        }
        actual.iter().zip(junk).position(|(now, before)| now != before).map(|index| index as u64)
    }

    /// The contents of the globals and of the buffers.
    pub fn writable(&mut self) -> (&mut [u8], &mut [u8]) {
        let [_, _, _, globals, buffers, _] = &mut self.mappings;
        (&mut globals.host[..globals.used], &mut buffers.host[..buffers.used])
    }
}
