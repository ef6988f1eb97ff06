//! The numbers and pointers of an input, as places that a search can change one by one.

use rustc_hash::FxHashSet;

use super::{Argument, BufferPointer, Drawer, Input, scalar_types, scalars};
use crate::reference::Comparand;
use crate::{Type, mask};

/// The most spots that are taken from the buffers, and from one long read there.
const MOST_READ_SPOTS: usize = 24;
const MOST_PIECES: u64 = 8;
const MOST_ARGUMENT_SPOTS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Location {
    /// The scalar with this index among those of the arguments.
    Argument(usize),
    Bytes(BufferPointer),
}

#[derive(Clone, Copy, Debug)]
pub struct Spot {
    location: Location,
    /// That of an integer, where nothing tells.
    ty: Type,
    pub width: u32,
    pub value: Comparand,
}

impl Spot {
    pub fn is_argument(&self) -> bool {
        matches!(self.location, Location::Argument(_))
    }

    pub fn number(&self) -> Option<u128> {
        if let Comparand::Number(bits) = self.value { Some(bits) } else { None }
    }
}

impl Drawer<'_> {
    /// What `reads` took from the buffers, the latest first, and then the arguments. A long read is
    /// cut into pieces of `width` bits.
    pub(super) fn spots(
        &self,
        input: &Input,
        reads: &[(BufferPointer, u64)],
        width: u32,
    ) -> Vec<Spot> {
        let (piece, mut seen) = (u64::from(width.div_ceil(8)), FxHashSet::default());
        let pieces = reads.iter().rev().flat_map(|&(start, size)| {
            let piece = if size <= 8 { size.max(1) } else { piece };
            let at = move |index| BufferPointer { offset: start.offset + index * piece, ..start };
            (0..(size / piece).min(MOST_PIECES)).map(move |index| (at(index), piece))
        });
        let pieces = pieces.filter(|&piece| seen.insert(piece));
        let read = pieces.filter_map(|(start, size)| self.spot_at(input, start, size));
        let mut spots = Vec::from_iter(read.take(MOST_READ_SPOTS));

        let mut arguments = input.arguments.clone();
        let types = scalar_types(&arguments, self.parameters, self.types);
        let all = scalars(&mut arguments).into_iter().zip(types).enumerate();
        let passed = all.filter(|(_, (_, ty))| !ty.is_wide()).map(|(index, (scalar, ty))| {
            let value = match *scalar {
                Argument::Scalar(bits) => Comparand::Number(bits),
                Argument::Pointer(pointer) => Comparand::Pointer(pointer),
                _ => Comparand::Other,
            };
            Spot { location: Location::Argument(index), ty, width: self.types.bits(ty), value }
        });
        spots.extend(passed.take(MOST_ARGUMENT_SPOTS));
        spots
    }

    fn spot_at(&self, input: &Input, start: BufferPointer, size: u64) -> Option<Spot> {
        let buffer = input.buffers.get(start.buffer)?;
        let bytes = buffer.bytes.get(start.offset as usize..)?.get(..size as usize)?;
        let value = match buffer.pointers.iter().find(|held| held.0 == start.offset) {
            Some(&(_, pointer)) => Comparand::Pointer(pointer),
            None => Comparand::Number(self.types.layout().byte_order().read(bytes)),
        };
        let width = 8 * size as u32;
        Some(Spot { location: Location::Bytes(start), ty: Type::Int(width as u16), width, value })
    }

    pub(super) fn takes_pointer(&self, spot: &Spot) -> bool {
        spot.ty.is_pointer() || spot.ty == self.types.layout().pointer_integer()
    }

    /// A number is cut to the spot's width. A pointer is left out unless the spot takes one.
    pub(super) fn put(&self, input: &mut Input, spot: &Spot, value: Comparand) {
        let (bits, pointer) = match value {
            Comparand::Number(bits) => (bits & mask(spot.width), None),
            Comparand::Pointer(pointer) if self.takes_pointer(spot) => (0, Some(pointer)),
            _ => return,
        };
        match spot.location {
            Location::Argument(index) => {
                let bits = spot.ty.as_float().map_or(bits, |format| format.made_valid(bits));
                let value = pointer.map_or(Argument::Scalar(bits), Argument::Pointer);
                if let Some(scalar) = scalars(&mut input.arguments).into_iter().nth(index) {
                    *scalar = value;
                }
            }
            Location::Bytes(BufferPointer { buffer, offset }) => {
                let (layout, buffer) = (self.types.layout(), &mut input.buffers[buffer]);
                let end = offset + u64::from(spot.width / 8);
                layout.byte_order().write(bits, &mut buffer.bytes[offset as usize..end as usize]);
                buffer
                    .pointers
                    .retain(|&(at, _)| at >= end || at + layout.pointer_bytes() <= offset);
                buffer.pointers.extend(pointer.map(|pointer| (offset, pointer)));
                buffer.pointers.sort_unstable_by_key(|&(at, _)| at);
            }
        }
    }

    /// A copy of the input with one spot changed.
    pub(super) fn with(&self, input: &Input, spot: &Spot, value: Comparand) -> Input {
        let mut changed = input.clone();
        self.put(&mut changed, spot, value);
        changed
    }

    /// The same, where the spot points into a new buffer.
    pub(super) fn with_new_pointer(&mut self, input: &Input, spot: &Spot) -> Input {
        let mut changed = input.clone();
        let pointer = self.pointer(&mut changed);
        self.put(&mut changed, spot, Comparand::Pointer(pointer));
        changed
    }
}
