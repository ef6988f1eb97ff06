//! A vector as one string of bits, which a bitcast regroups and memory holds. Its first lane is
//! lowest in little-endian order, and highest in big-endian.

use super::lanes::Lanes;
use crate::reference::datum::{Container, Datum, DatumOf, State};
use crate::reference::memory::Memory;
use crate::reference::region::Region;
use crate::wide::LIMB_BITS;
use crate::{ByteOrder, Wide};

/// The `width` bits from `start` on, of lanes that are `from` bits wide. They are poison if any of
/// them comes from a lane that is.
fn slice<B: Container>(
    lane: impl Fn(usize) -> DatumOf<B>,
    from: u32,
    start: usize,
    width: u32,
) -> DatumOf<B> {
    let (from, mut bits, mut unknown, mut state) =
        (from as usize, B::ZERO, B::ZERO, State::Defined);
    for index in start / from..(start + width as usize).div_ceil(from) {
        let (part, at) = (lane(index), index * from);
        let place =
            |bits: B| bits << at.saturating_sub(start) as u32 >> start.saturating_sub(at) as u32;
        bits = bits | place(part.bits);
        unknown = unknown | place(part.unknown);
        state = state.max(part.state);
    }
    DatumOf::partial(bits & B::mask(width), unknown & B::mask(width), state)
}

/// Part `index` of `to`, where each pair is a number of parts and their width. Any padding is above
/// the highest bit.
fn regroup<B: Container>(
    order: ByteOrder,
    part: impl Fn(usize) -> DatumOf<B>,
    [from, to]: [(usize, u32); 2],
    index: usize,
) -> DatumOf<B> {
    let start = order.position(index, to.0) * to.1 as usize;
    let width = to.1.min((from.0 * from.1 as usize - start) as u32);
    slice(|significance| part(order.position(significance, from.0)), from.1, start, width)
}

/// A little-endian bitcast of defined lanes, whose two widths divide 64.
pub fn regroup_plain(result: &mut Lanes, lanes: &[u64], [from, to]: [u32; 2]) {
    if from < to {
        let join = |parts: &[u64]| parts.iter().rfold(0, |high, part| high << from | part);
        return result.define(lanes.chunks_exact((to / from) as usize).map(join));
    }
    let (count, kept) = ((from / to) as usize, u64::MAX >> (64 - to));
    let part =
        |index: usize| lanes[index >> count.ilog2()] >> ((index & (count - 1)) as u32 * to) & kept;
    result.define((0..lanes.len() * count).map(part));
}

impl Memory<'_> {
    /// Lane `index` of a bitcast. Each shape is a number of lanes and their width, and a scalar is one lane.
    pub(super) fn regrouped(
        &mut self,
        lane: impl Fn(usize) -> Datum,
        shapes @ [(_, from), (_, to)]: [(usize, u32); 2],
        index: usize,
    ) -> Datum {
        let order = self.module.types.layout().byte_order();
        if from == to {
            return lane(index);
        } else if from.max(to) <= LIMB_BITS {
            return regroup(order, |part| self.as_bits(lane(part), from), shapes, index);
        }
        let whole = regroup(order, |part| self.widened(lane(part), from), shapes, index);
        self.wides.keep(whole, to)
    }
}

/// The bits of a vector that each of its bytes holds. Any padding is in the most significant.
fn byte_widths(order: ByteOrder, count: usize, width: u32) -> Vec<u32> {
    let total = count * width as usize;
    let size = total.div_ceil(8);
    (0..size).map(|byte| (total - 8 * order.position(byte, size)).min(8) as u32).collect()
}

/// Stores `count` lanes that share bytes. Lanes that share a byte with a poison one need not be poison.
pub fn store_packed(
    region: &mut Region,
    at: usize,
    count: usize,
    width: u32,
    lane: impl Fn(usize) -> DatumOf<Wide>,
) {
    let widths = byte_widths(region.order, count, width);
    for (byte, &used) in widths.iter().enumerate() {
        let mut value = regroup(region.order, &lane, [(count, width), (widths.len(), 8)], byte);
        if value.state == State::Poison {
            value.state = State::Doubtful;
        }
        region.store(at + byte, used, &value.narrowed());
    }
}

/// Loads `count` lanes that share bytes. As with an odd-width integer, none has a value unless the
/// padding comes from a store that had the same.
pub fn load_packed(region: &Region, at: usize, count: usize, width: u32) -> Vec<DatumOf<Wide>> {
    let load = |(byte, used): (usize, u32)| region.load_special(at + byte, used);
    let bytes =
        Vec::from_iter(byte_widths(region.order, count, width).into_iter().enumerate().map(load));
    if bytes.iter().any(|byte| byte.state == State::Malformed) {
        return vec![DatumOf::spoilt(State::Malformed); count];
    }
    let shapes = [(bytes.len(), 8), (count, width)];
    (0..count)
        .map(|lane| regroup(region.order, |byte| bytes[byte].extended(), shapes, lane))
        .collect()
}
