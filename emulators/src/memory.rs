//! The address space of a call.
//!
//! Each region is reserved once, in host memory that an executor can address directly. Only the
//! pages in use are accessible, and every accessible byte is set before a call, so nothing is left
//! over from an earlier one. The stack is filled with junk as it is reached.

use std::io;

use memmap2::{MmapMut, MmapOptions};
use strum::VariantArray;

use crate::{Access, CallError, Image, Junk};

pub(crate) const PAGE: usize = 4096;
/// The part of the stack above the arguments, which the callee must leave alone.
pub(crate) const CALLER_FRAME_BYTES: u64 = 512;
/// The base of x86-64's `fs`. The junk there serves as the stack protector's canary.
pub(crate) const THREAD_POINTER: u64 = Region::Stack.end() - 64;

/// Where the image and the runtime functions lie. The buffers and the stack always lie high, so that
/// a pointer which loses its upper half is wild.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressMap {
    /// Below 2 GiB, as absolute addresses of 32 bits need.
    #[default]
    Low,
    High,
}

impl AddressMap {
    pub const fn base(self, region: Region) -> u64 {
        match (self, region) {
            (AddressMap::Low, _) | (_, Region::Buffers | Region::Stack) => region.base(),
            (AddressMap::High, _) => region.base() + 0x4d2b_8000_0000,
        }
    }

    /// The region that holds an address, and the offset in it.
    pub fn locate(self, address: u64) -> Option<(Region, usize)> {
        Region::VARIANTS.iter().rev().find_map(|&region| {
            let offset = address.wrapping_sub(self.base(region)) as usize;
            (offset < region.capacity()).then_some((region, offset))
        })
    }

    pub(crate) fn code_offset(self, address: u64) -> u64 {
        address.wrapping_sub(self.base(Region::Code))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Region {
    /// The entry points of the runtime functions.
    Runtime,
    Code,
    Constants,
    Globals,
    Buffers,
    Stack,
}

impl Region {
    /// In [`AddressMap::Low`].
    pub const fn base(self) -> u64 {
        match self {
            Region::Runtime => 0x0fff_1000,
            Region::Code => 0x1000_2000,
            Region::Constants => 0x2001_1000,
            Region::Globals => 0x3002_3000,
            Region::Buffers => 0x5a3c_9603_5000,
            Region::Stack => 0x6b5c_a404_8000,
        }
    }

    /// The most bytes that it holds.
    pub const fn capacity(self) -> usize {
        match self {
            Region::Runtime => PAGE,
            _ => 64 << 20,
        }
    }

    pub(crate) const fn end(self) -> u64 {
        self.base() + self.capacity() as u64
    }

    pub(crate) fn permits(self, access: Access) -> bool {
        match access {
            Access::Read => true,
            Access::Write => matches!(self, Region::Globals | Region::Buffers | Region::Stack),
            Access::Fetch => matches!(self, Region::Runtime | Region::Code),
        }
    }
}

struct Mapping {
    host: MmapMut,
    /// The length of the contents. The rest of their last page is a guard zone.
    used: usize,
}

pub(crate) struct Memory {
    address_map: AddressMap,
    mappings: [Mapping; Region::VARIANTS.len()],
    /// What each page of the stack, and each guard zone, holds at first.
    junk: &'static [u8],
    /// The offset of the lowest page of the stack that has been filled.
    stack_floor: usize,
    /// Whether a page has stopped being accessible or ready, so that translations of it are stale.
    shrunk: bool,
}

impl Memory {
    pub fn new() -> io::Result<Memory> {
        let reserve = |region: Region| {
            let host = MmapOptions::new().len(region.capacity()).no_reserve_swap().map_anon()?;
            io::Result::Ok(Mapping { host, used: 0 })
        };
        let mut mappings = [
            reserve(Region::Runtime)?,
            reserve(Region::Code)?,
            reserve(Region::Constants)?,
            reserve(Region::Globals)?,
            reserve(Region::Buffers)?,
            reserve(Region::Stack)?,
        ];
        let stack_floor = Region::Stack.capacity();
        mappings[Region::Stack as usize].used = stack_floor;
        let (address_map, junk) = (AddressMap::Low, Junk::new(0).page());
        Ok(Memory { address_map, mappings, junk, stack_floor, shrunk: false })
    }

    pub fn address_map(&self) -> AddressMap {
        self.address_map
    }

    /// Sets the address map and what is read-only. The code is followed by `trap_byte`.
    pub fn load(&mut self, image: &Image, trap_byte: u8) {
        self.shrunk |=
            std::mem::replace(&mut self.address_map, image.address_map) != image.address_map;
        self.place(Region::Code, &image.code, &[trap_byte; PAGE]);
        self.place(Region::Constants, &image.constants, Junk::new(0).page());
    }

    pub fn host_address(&mut self, region: Region) -> *mut u8 {
        self.mappings[region as usize].host.as_mut_ptr()
    }

    /// The number of accessible bytes.
    pub fn extent(&self, region: Region) -> usize {
        self.mappings[region as usize].used.next_multiple_of(PAGE)
    }

    /// Sets a region's contents, and fills the rest of their last page from the page `filler`.
    pub fn place(&mut self, region: Region, contents: &[u8], filler: &[u8]) {
        let extent = contents.len().next_multiple_of(PAGE);
        self.shrunk |= extent < self.extent(region);
        let mapping = &mut self.mappings[region as usize];
        mapping.used = contents.len();
        let (used, guard) = mapping.host[..extent].split_at_mut(contents.len());
        used.copy_from_slice(contents);
        guard.copy_from_slice(&filler[PAGE - guard.len()..]);
    }

    /// Sets all writable memory for a new call.
    pub fn reset(&mut self, globals: &[u8], buffers: &[u8], junk: &'static [u8]) {
        /// Refilling this much costs less than having an executor translate it again.
        const KEPT_STACK: usize = 4 * PAGE;
        self.junk = junk;
        self.place(Region::Globals, globals, junk);
        self.place(Region::Buffers, buffers, junk);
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

    fn fill_stack_from(&mut self, offset: usize) {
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
            .address_map
            .locate(address)
            .filter(|&(region, offset)| offset < self.extent(region))
        {
            Some((region, offset)) if region.permits(access) => {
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

    pub fn read_word(&mut self, address: u64) -> Result<u64, CallError> {
        let bytes = self.bytes(address, 8, Access::Read)?;
        Ok(u64::from_le_bytes(bytes.try_into().expect("eight bytes were asked for")))
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), CallError> {
        self.bytes(address, bytes.len() as u64, Access::Write)?.copy_from_slice(bytes);
        Ok(())
    }

    /// Checks that nothing wrote to the guard zones, or to the stack from `caller_frame` up.
    pub fn check_guards(&self, caller_frame: u64) -> Result<(), CallError> {
        for region in [Region::Globals, Region::Buffers] {
            let used = self.mappings[region as usize].used;
            if let Some(distance) = self.first_change(region, used) {
                let address = self.address_map.base(region) + used as u64 + distance;
                return Err(CallError::StrayWrite { address });
            }
        }
        let offset = (caller_frame - Region::Stack.base()) as usize;
        self.first_change(Region::Stack, offset)
            .map_or(Ok(()), |distance| Err(CallError::CallerFrameWrite { distance }))
    }

    /// The distance to the first byte that is no longer junk, from an offset in the last page.
    fn first_change(&self, region: Region, offset: usize) -> Option<u64> {
        let actual = &self.mappings[region as usize].host[offset..self.extent(region)];
        let junk = &self.junk[PAGE - actual.len()..];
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
