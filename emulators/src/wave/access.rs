//! A wave's memory, and its loads and stores.
//!
//! Private memory has three names: global addresses from the base of [`Region::Stack`], flat
//! addresses in the private aperture, and offsets for scratch and buffer instructions. It is filled
//! with junk as it is reached, and only its owner may write to it.

use std::io;

use phizz_platform::machine::AddressSpace;

use super::PRIVATE_BYTES;
use super::instruction::{MemoryInstruction, ScalarLoad, Segment};
use super::lanes::each_set;
use super::operand::{Operand, PRIVATE_APERTURE, Part, Registers};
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
const ADDS_LANE: u32 = 1 << 23;

pub struct WaveMemory {
    pub shared: Memory,
    pub pending: Pending,
    /// Room for the registers of one load.
    loaded: [Lanes; 4],
    private: Vec<u8>,
    /// The pieces that hold this run's junk.
    ready: u64,
    seed: u64,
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
        })
    }

    pub fn reset(&mut self, buffers: &[u8], junk: &mut Junk) {
        self.shared.reset(buffers, junk.page());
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
        if !(Region::Stack.base()..self.shared.address_map().stack_top()).contains(&address) {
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
        let (data, exec) = (access.data, state.exec());
        for lane in each_set(exec) {
            let address = lane_address(access, base, state, lane, size * words)?;
            let pieces = self.bytes(lane, address, size * words, kind)?.chunks_exact_mut(size);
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
        if !access.is_store {
            let changed =
                if access.is_half { Part::half(start != 0, false).mask() } else { u32::MAX };
            self.pending.add_vector(
                VectorLoad { data, exec, changed },
                &self.loaded[..words],
                state,
            );
        }
        Ok(())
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

/// The global address that one lane reaches.
fn lane_address(
    access: &MemoryInstruction,
    base: u64,
    state: &State,
    lane: usize,
    length: usize,
) -> Result<u64, CallError> {
    let word = |register: u8| u64::from(state.vectors[usize::from(register)][lane]);
    let address = base.wrapping_add(match access.index {
        Operand::Vector(Registers { first, words: 1 }) => word(first),
        Operand::Vector(Registers { first, .. }) => word(first + 1) << 32 | word(first),
        _ => 0,
    });
    let is_private = match access.segment {
        Segment::Global => false,
        Segment::Flat => address >> 32 == PRIVATE_APERTURE.into(),
        Segment::Scratch | Segment::Buffer => true,
    };
    match address as u32 {
        _ if !is_private => Ok(address),
        offset if offset as usize + length <= PRIVATE_BYTES => {
            Ok(Region::Stack.base() + (lane * PRIVATE_BYTES) as u64 + u64::from(offset))
        }
        ..HARDWARE_PRIVATE_BYTES => {
            Err(CallError::Unsupported("more than 4 KiB of private memory for a lane".into()))
        }
        offset => Ok(u64::from(PRIVATE_APERTURE) << 32 | u64::from(offset)),
    }
}
