//! A wave's memory, and its loads and stores.
//!
//! Private memory has three names: global addresses from the base of [`Region::Stack`], flat
//! addresses in the private aperture, and offsets for scratch and buffer instructions. It is filled
//! with junk as it is reached, and only its owner may write to it.
//!
//! A kernel also has its arguments and its LDS. So that it can be given pointers into the LDS and
//! into private memory, both lead to the caller's buffers from [`WINDOW`] on.

use std::io;

use phizz_platform::machine::AddressSpace;

use super::PRIVATE_BYTES;
use super::atomic::AtomicInstruction;
use super::instruction::{MemoryInstruction, ScalarLoad, Segment};
use super::lanes::each_set;
use super::operand::{Operand, Part, Registers};
use super::pending::{Pending, VectorLoad};
use super::registers::{Lanes, State};
use crate::memory::Memory;
use crate::{Access, CallError, Junk, Region};

/// Private memory gets its junk in 64 pieces for each lane.
const PIECE_BYTES: usize = PRIVATE_BYTES / 64;

/// Lanes lie a little further apart in the host, or they would all fall in one set of its cache.
const HOST_STRIDE: usize = PRIVATE_BYTES + PIECE_BYTES;

/// The most private memory that the hardware can give a lane.
const HARDWARE_PRIVATE_BYTES: u32 = 1 << 18;

/// In the last word of a buffer's descriptor: each lane has its own bytes.
pub const ADDS_LANE: u32 = 1 << 23;

pub const LARGE_PRIVATE_MEMORY: &str = "more than 4 KiB of private memory for a lane";

/// Where a kernel's dispatch packet and arguments lie.
pub const ARGUMENTS_BASE: u64 = 0x7c41_b52e_0000;

/// The most LDS that the hardware can give a work-group.
pub const WINDOW: u32 = 1 << 16;
/// It hands the LDS out in multiples of this.
const LOCAL_GRANULE: u32 = 512;

/// A range of flat addresses whose low word is an address in another space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aperture {
    Local = 1,
    Private = 2,
}

impl Aperture {
    pub(super) fn base(self) -> u64 {
        (self as u64) << 48
    }

    /// The flat address by which a kernel reaches this offset in the buffers through the aperture.
    pub fn address_in_buffers(self, offset: u64) -> u64 {
        self.base() | u64::from(WINDOW.wrapping_add(offset as u32))
    }

    fn of(segment: Segment, address: u64) -> Option<Aperture> {
        let holds = |aperture: &Aperture| address >> 32 == aperture.base() >> 32;
        match segment {
            Segment::Global => None,
            Segment::Flat => [Aperture::Local, Aperture::Private].into_iter().find(holds),
            Segment::Scratch | Segment::Buffer => Some(Aperture::Private),
            Segment::Local => Some(Aperture::Local),
        }
    }
}

/// What a kernel has, and a shader lacks.
struct Group {
    arguments: Vec<u8>,
    local: Vec<u8>,
    /// Stands for the LDS beyond the work-group's share, which reads as zeros and keeps nothing.
    nowhere: [u8; 16],
}

pub struct WaveMemory {
    pub shared: Memory,
    pub pending: Pending,
    /// Room for the registers of one load.
    loaded: [Lanes; 4],
    private: Vec<u8>,
    /// The pieces that hold this run's junk.
    ready: u64,
    seed: u64,
    group: Option<Group>,
}

impl WaveMemory {
    pub fn new(lanes: usize) -> io::Result<WaveMemory> {
        let private = vec![0; lanes * HOST_STRIDE];
        let (pending, loaded) = (Pending::default(), [[0; 64]; 4]);
        Ok(WaveMemory {
            shared: Memory::new(AddressSpace::LITTLE_64)?,
            pending,
            loaded,
            private,
            ready: 0,
            seed: 0,
            group: None,
        })
    }

    pub fn reset(&mut self, buffers: &[u8], junk: &mut Junk) {
        self.shared.reset(buffers, junk.page());
        self.group = None;
        self.start_wave(junk);
    }

    pub fn start_group(&mut self, arguments: Vec<u8>, local_bytes: u32, junk: &mut Junk) {
        let mut local = vec![0; local_bytes.min(WINDOW).next_multiple_of(LOCAL_GRANULE) as usize];
        junk.fill(&mut local);
        self.group = Some(Group { arguments, local, nowhere: [0; 16] });
    }

    pub fn start_wave(&mut self, junk: &mut Junk) {
        self.pending.clear();
        (self.ready, self.seed) = (0, junk.word());
    }

    fn private(&mut self, lane: usize, offset: usize, length: usize) -> Option<&mut [u8]> {
        let end = Some(offset + length).filter(|&end| end <= PRIVATE_BYTES)?;
        for piece in offset / PIECE_BYTES..end.div_ceil(PIECE_BYTES) {
            if self.ready & 1 << piece == 0 {
                self.ready |= 1 << piece;
                let junk = Junk::new(self.seed ^ piece as u64).page().chunks_exact(PIECE_BYTES);
                for (lane, junk) in self.private.chunks_exact_mut(HOST_STRIDE).zip(junk) {
                    lane[piece * PIECE_BYTES..][..PIECE_BYTES].copy_from_slice(junk);
                }
            }
        }
        self.private.get_mut(lane * HOST_STRIDE + offset..lane * HOST_STRIDE + end)
    }

    fn bytes(
        &mut self,
        lane: usize,
        address: u64,
        length: usize,
        access: Access,
    ) -> Result<&mut [u8], CallError> {
        if address >= ARGUMENTS_BASE {
            let start = (address - ARGUMENTS_BASE) as usize;
            let group = self.group.as_mut().filter(|_| access == Access::Read);
            let bytes = group.and_then(|it| it.arguments.get_mut(start..)?.get_mut(..length));
            return bytes.ok_or(CallError::WildAccess { access, address });
        } else if !(Region::Stack.base()..self.shared.address_map().stack_top()).contains(&address)
        {
            return self.shared.bytes(address, length as u64, access);
        }
        let distance = (address - Region::Stack.base()) as usize;
        let owner = distance / PRIVATE_BYTES;
        match self.private(owner, distance % PRIVATE_BYTES, length) {
            None => Err(CallError::WildAccess { access, address }),
            Some(_) if access == Access::Write && owner != lane => {
                Err(CallError::StrayWrite { address })
            }
            Some(bytes) => Ok(bytes),
        }
    }

    /// What a lane reaches at an address, of which only the low word counts in an aperture.
    fn bytes_in(
        &mut self,
        (aperture, address): (Option<Aperture>, u64),
        lane: usize,
        length: usize,
        access: Access,
    ) -> Result<&mut [u8], CallError> {
        let Some(aperture) = aperture else { return self.bytes(lane, address, length, access) };
        let (offset, is_kernel) = (address as u32, self.group.is_some());
        let wild = CallError::WildAccess { access, address: aperture.base() | u64::from(offset) };
        match (aperture, offset) {
            (_, WINDOW..) if is_kernel => {
                let address = Region::Buffers.base() + u64::from(offset - WINDOW);
                self.shared.bytes(address, length as u64, access).map_err(|_| wild)
            }
            (Aperture::Local, _) => {
                let unsupported = || CallError::Unsupported("the LDS of a shader".into());
                let Group { local, nowhere, .. } = self.group.as_mut().ok_or_else(unsupported)?;
                nowhere.fill(0);
                let range = offset as usize..offset as usize + length;
                Ok(local.get_mut(range).unwrap_or(&mut nowhere[..length]))
            }
            (Aperture::Private, ..HARDWARE_PRIVATE_BYTES) => self
                .private(lane, offset as usize, length)
                .ok_or_else(|| CallError::Unsupported(LARGE_PRIVATE_MEMORY.into())),
            (Aperture::Private, _) => Err(wild),
        }
    }

    pub fn load_scalars(&mut self, load: &ScalarLoad, state: &mut State) -> Result<(), CallError> {
        let address = state.read(load.base).wrapping_add(state.read(load.index));
        let address = address.wrapping_add_signed(load.offset.into()) & !3;
        let (mut bytes, length) = ([0; 64], 4 * usize::from(load.data.words));
        bytes[..length].copy_from_slice(self.bytes(0, address, length, Access::Read)?);
        let values = bytes[..length].as_chunks().0.iter().copied().map(u32::from_le_bytes);
        self.pending.add_scalar(load.data, values, state);
        Ok(())
    }

    pub fn access(
        &mut self,
        access: &MemoryInstruction,
        state: &mut State,
    ) -> Result<(), CallError> {
        let (base, Part { start, width, is_signed }) =
            (uniform_address(access, state)?, access.part);
        let (size, words) = (usize::from(width / 8), usize::from(access.data.words));
        let kind = if access.is_store { Access::Write } else { Access::Read };
        let (data, mut local) = (access.data, 0);
        for lane in each_set(state.exec()) {
            let address = lane_address(access, base, state, lane);
            local |= u64::from(address.0 == Some(Aperture::Local)) << lane;
            let pieces = self.bytes_in(address, lane, size * words, kind)?.chunks_exact_mut(size);
            if access.is_store {
                let registers = &state.vectors[data.first.into()..];
                pieces.zip(registers).for_each(|(bytes, words)| store(bytes, words[lane] >> start));
            } else {
                let mut values = [0; 4];
                pieces
                    .zip(&mut values)
                    .for_each(|(bytes, value)| *value = load(bytes, is_signed) << start);
                self.loaded[..words]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(words, value)| words[lane] = value);
            }
        }
        self.issue(access, local, state);
        Ok(())
    }

    pub fn update(
        &mut self,
        atomic: &AtomicInstruction,
        state: &mut State,
    ) -> Result<(), CallError> {
        let (access, mut local) = (&atomic.access, 0);
        let (base, words) = (uniform_address(access, state)?, access.data.words);
        for lane in each_set(state.exec()) {
            let (address, length) =
                (lane_address(access, base, state, lane), 4 * usize::from(words));
            local |= u64::from(address.0 == Some(Aperture::Local)) << lane;
            if address.0 == Some(Aperture::Private) {
                return Err(CallError::Unsupported(
                    "an atomic instruction on private memory".into(),
                ));
            }
            let bytes = self.bytes_in(address, lane, length, Access::Write)?;
            let old = AddressSpace::LITTLE_64.read(bytes) as u64;
            let [operand, expected] =
                [atomic.operand, atomic.expected].map(|it| read(state, it, lane));
            let new = atomic.update.apply([old, operand, expected], words);
            AddressSpace::LITTLE_64.write(bytes, new.into());
            (self.loaded[0][lane], self.loaded[1][lane]) = (old as u32, (old >> 32) as u32);
        }
        self.issue(access, local, state);
        Ok(())
    }

    /// Counts an access as under way. What it has read is in `loaded`, and the `local` lanes reached the LDS.
    fn issue(&mut self, access: &MemoryInstruction, local: u64, state: &mut State) {
        let &MemoryInstruction { segment, data, part, is_half, is_store, .. } = access;
        if is_store {
            return self.pending.add_store(segment, state);
        }
        let changed = if is_half { Part::half(part.start != 0, false).mask() } else { u32::MAX };
        let load = VectorLoad { data, exec: state.exec(), changed };
        self.pending.add_load((segment, local), load, &self.loaded[..data.words.into()], state);
    }
}

fn load(bytes: &[u8], is_signed: bool) -> u32 {
    match (bytes, is_signed) {
        (&[a, b, c, d], _) => u32::from_le_bytes([a, b, c, d]),
        (&[a, b], true) => i16::from_le_bytes([a, b]) as u32,
        (&[a, b], false) => u16::from_le_bytes([a, b]).into(),
        (_, true) => bytes[0] as i8 as u32,
        (_, false) => bytes[0].into(),
    }
}

fn store(bytes: &mut [u8], word: u32) {
    match bytes.first_chunk_mut() {
        Some(whole) => *whole = word.to_le_bytes(),
        None => bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, new)| *byte = new),
    }
}

/// The part of an address that all lanes share. A buffer's own base is not looked at, and its
/// scalar offset counts the bytes of all lanes together.
fn uniform_address(access: &MemoryInstruction, state: &State) -> Result<u64, CallError> {
    let mut base = state.read(access.base);
    if let Operand::Scalar(Registers { first, .. }) = access.descriptor {
        if state.scalars[usize::from(first) + 3] & ADDS_LANE == 0 {
            return Err(CallError::Unsupported("buffers other than private memory".into()));
        }
        base /= state.lanes as u64;
    }
    Ok(base.wrapping_add_signed(access.offset.into()))
}

/// One or two registers of a lane.
fn read(state: &State, Registers { first, words }: Registers, lane: usize) -> u64 {
    let word = |register: u8| u64::from(state.vectors[usize::from(register)][lane]);
    if words == 1 { word(first) } else { word(first + 1) << 32 | word(first) }
}

fn lane_address(
    access: &MemoryInstruction,
    base: u64,
    state: &State,
    lane: usize,
) -> (Option<Aperture>, u64) {
    let address = base.wrapping_add(match access.index {
        Operand::Vector(registers) => read(state, registers, lane),
        _ => 0,
    });
    (Aperture::of(access.segment, address), address)
}
