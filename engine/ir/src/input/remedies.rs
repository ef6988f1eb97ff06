//! Guesses at what would get an input past a stop that names no fault of its own.
//!
//! The suspects are what the run read last, and the arguments. Only another run tells whether a
//! guess was right.

use super::spot::Spot;
use super::{BufferId, Drawer, Input};
use crate::reference::{Cause, Comparand, Open, Trace, Undefined, Unmodelled};

/// Of each sort of guess.
const MOST_SUSPECTS: usize = 3;
/// A larger number is suspected of being an index or a length.
const MOST_HARMLESS: u128 = 16;
/// Fixes the bits of an address that tests of alignment ask about.
pub const HIGH_ALIGNMENT: u32 = 256;

impl Drawer<'_> {
    /// The likeliest first.
    pub(super) fn remedies(&mut self, input: &Input, cause: Cause, trace: &Trace) -> Vec<Input> {
        let mut spots = self.spots(input, &trace.reads, self.types.layout().pointer_bits());
        let mut remedies = Vec::new();
        if matches!(cause, Cause::Open(_)) && trace.wild_address.is_none() {
            remedies.extend(self.joined(input));
        }
        let wants_pointer = matches!(
            cause,
            Cause::Undefined(Undefined::WildPointer { .. } | Undefined::Noundef)
                | Cause::Open(Open::Address | Open::Promise)
        );
        if wants_pointer {
            let mut plain = spots.clone();
            plain.retain(|spot| self.takes_pointer(spot) && spot.number().is_some());
            if let Some(address) = trace.wild_address {
                plain
                    .sort_by_key(|spot| spot.number().map(|bits| bits.abs_diff(address).max(4096)));
            }
            plain.truncate(MOST_SUSPECTS);
            remedies.extend(plain.iter().map(|spot| self.with_new_pointer(input, spot)));
        }
        // Pointers that share a buffer, or lie at odd places in it, break promises of their own.
        let blames_pointer = matches!(
            cause,
            Cause::Undefined(
                Undefined::Misaligned
                    | Undefined::Overlap
                    | Undefined::AliasedRead
                    | Undefined::Promise(_)
                    | Undefined::Noundef
            ) | Cause::Unmodelled(Unmodelled::Aliasing)
        );
        let pointers = spots.iter().filter(|spot| matches!(spot.value, Comparand::Pointer(_)));
        let pointers = pointers.filter(|_| blames_pointer).take(MOST_SUSPECTS);
        remedies.extend(pointers.map(|spot| self.with_new_pointer(input, spot)));

        spots.retain(|spot| spot.number().is_some());
        remedies.extend(self.with_other_numbers(input, &spots));
        remedies.extend(input.writes.map(|_| Input { writes: None, ..input.clone() }));
        let mut enlarged = input.clone();
        remedies.extend(self.enlarge_all(&mut enlarged, cause).then_some(enlarged));
        remedies
    }

    fn with_other_numbers(&mut self, input: &Input, spots: &[Spot]) -> Vec<Input> {
        let (mut changed, mut modest) = (Vec::new(), input.clone());
        let latest = spots.iter().take(MOST_SUSPECTS);
        let any = (0..spots.len().min(MOST_SUSPECTS)).map(|_| self.choices.pick(spots));
        for spot in Vec::from_iter(latest.copied().chain(any)) {
            let bits = match spot.number() {
                Some(0) => self.choices.pick(&[1, 1, 2, 8, MOST_HARMLESS]),
                Some(1..=MOST_HARMLESS) => self.choices.pick(&[0, 0, 1, 4 * MOST_HARMLESS]),
                _ => self.choices.pick(&[0, 1]),
            };
            changed.push(self.with(input, &spot, Comparand::Number(bits)));
        }
        for spot in spots.iter().filter(|spot| spot.number() > Some(MOST_HARMLESS)) {
            let bits = self.choices.below(3).into();
            self.put(&mut modest, spot, Comparand::Number(bits));
        }
        changed.push(modest);
        changed.retain(|changed| changed != input);
        changed
    }

    /// The same bytes in one highly aligned buffer. Any two pointers then have an order and a
    /// distance, and the low bits of each are known.
    fn joined(&self, input: &Input) -> Option<Input> {
        let is_data = |&id: &BufferId| {
            let streams = [input.results, input.writes];
            !input.buffers[id].is_function && streams.iter().flatten().all(|it| it.buffer != id)
        };
        let mut data = input.buffers.keys().filter(is_data);
        let (mut joined, first) = (input.clone(), data.next()?);
        data.filter(|_| self.may_share_buffers()).for_each(|id| joined.append(first, id));
        let alignment = &mut joined.buffers[first].alignment;
        *alignment = HIGH_ALIGNMENT.max(*alignment);
        joined.drop_unused_buffers();
        (joined != *input).then_some(joined)
    }

    /// The lanes of a wave may not write what an `inreg` argument points to.
    pub(super) fn may_share_buffers(&self) -> bool {
        self.parameters.iter().all(|parameter| !parameter.attributes.inreg)
    }
}

impl Input {
    /// Moves one buffer to the end of another, with every pointer to it.
    fn append(&mut self, target: BufferId, source: BufferId) {
        let moved = std::mem::take(&mut self.buffers[source]);
        let whole = &mut self.buffers[target];
        let start = whole.bytes.len().next_multiple_of(moved.alignment as usize) as u64;
        whole.bytes.resize(start as usize, 0);
        whole.bytes.extend(moved.bytes);
        whole.pointers.extend(moved.pointers.into_iter().map(|(at, held)| (start + at, held)));
        whole.alignment = whole.alignment.max(moved.alignment);
        for pointer in self.pointers().filter(|pointer| pointer.buffer == source) {
            (pointer.buffer, pointer.offset) = (target, start + pointer.offset);
        }
    }
}
