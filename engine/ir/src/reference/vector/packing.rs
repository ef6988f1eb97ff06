//! A vector as one string of bits, which a bitcast regroups and memory holds. Its first lane is
//! lowest in little-endian order, and highest in big-endian.

use crate::reference::datum::{Datum, State};
use crate::reference::region::Region;
use crate::{ByteOrder, mask};

/// The `width` bits from `start` on, of lanes that are `from` bits wide. They are poison if any of
/// them comes from a lane that is.
fn slice(lane: impl Fn(usize) -> Datum, from: u32, start: usize, width: u32) -> Datum {
    let (from, mut bits, mut unknown, mut state) = (from as usize, 0, 0, State::Defined);
    for index in start / from..(start + width as usize).div_ceil(from) {
        let (part, at) = (lane(index), index * from);
        let place = |bits: u128| bits << at.saturating_sub(start) >> start.saturating_sub(at);
        bits |= place(part.bits);
        unknown |= place(part.unknown);
        state = state.max(part.state);
    }
    Datum::partial(bits & mask(width), unknown & mask(width), state)
}

/// Part `index` of `to`, where each pair is a number of parts and their width. Any padding is above
/// the highest bit.
pub fn regroup(
    order: ByteOrder,
    part: impl Fn(usize) -> Datum,
    [from, to]: [(usize, u32); 2],
    index: usize,
) -> Datum {
    let start = order.position(index, to.0) * to.1 as usize;
    let width = to.1.min((from.0 * from.1 as usize - start) as u32);
    slice(|significance| part(order.position(significance, from.0)), from.1, start, width)
}

/// The bits of a vector that each of its bytes holds. Any padding is in the most significant.
fn byte_widths(order: ByteOrder, count: usize, width: u32) -> Vec<u32> {
    let total = count * width as usize;
    let size = total.div_ceil(8);
    (0..size).map(|byte| (total - 8 * order.position(byte, size)).min(8) as u32).collect()
}

/// Stores `count` lanes of any width. Lanes that share a byte with a poison one need not be poison.
pub fn store_packed(
    region: &mut Region,
    at: usize,
    count: usize,
    width: u32,
    lane: impl Fn(usize) -> Datum,
) {
    let widths = byte_widths(region.order, count, width);
    for (byte, &used) in widths.iter().enumerate() {
        let mut value = regroup(region.order, &lane, [(count, width), (widths.len(), 8)], byte);
        if value.state == State::Poison && !width.is_multiple_of(8) {
            value.state = State::Doubtful;
        }
        region.store(at + byte, used, &value);
    }
}

/// Loads `count` lanes of any width. As with an odd-width integer, none has a value unless the
/// padding comes from a store that had the same.
pub fn load_packed(region: &Region, at: usize, count: usize, width: u32) -> Vec<Datum> {
    let load = |(byte, used): (usize, u32)| region.load_special(at + byte, used);
    let bytes =
        Vec::from_iter(byte_widths(region.order, count, width).into_iter().enumerate().map(load));
    if bytes.iter().any(|byte| byte.state == State::Malformed) {
        return vec![Datum::spoilt(State::Malformed); count];
    }
    let shapes = [(bytes.len(), 8), (count, width)];
    (0..count).map(|lane| regroup(region.order, |byte| bytes[byte], shapes, lane)).collect()
}
