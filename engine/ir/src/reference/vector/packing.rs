//! A vector as one string of bits, with its first lane lowest: what a bitcast regroups, and what
//! memory holds.

use crate::mask;
use crate::reference::datum::{Datum, State};
use crate::reference::region::Region;

/// The `width` bits from `start` on, of lanes that are `from` bits wide. They are poison if any of
/// them comes from a lane that is.
pub fn slice(lane: impl Fn(usize) -> Datum, from: u32, start: usize, width: u32) -> Datum {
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

/// The bits of a vector that each of its bytes holds. Any padding is in the last.
fn byte_widths(count: usize, width: u32) -> impl Iterator<Item = (usize, u32)> {
    let total = count * width as usize;
    (0..total.div_ceil(8)).map(move |byte| (byte, (total - 8 * byte).min(8) as u32))
}

/// Stores `count` lanes of any width. Lanes that share a byte with a poison one need not be poison.
pub fn store_packed(
    region: &mut Region,
    at: usize,
    count: usize,
    width: u32,
    lane: impl Fn(usize) -> Datum,
) {
    for (byte, used) in byte_widths(count, width) {
        let mut value = slice(&lane, width, 8 * byte, used);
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
    let bytes = Vec::from_iter(byte_widths(count, width).map(load));
    if bytes.iter().any(|byte| byte.state == State::Malformed) {
        return vec![Datum::spoilt(State::Malformed); count];
    }
    (0..count).map(|lane| slice(|byte| bytes[byte], 8, lane * width as usize, width)).collect()
}
