//! Vectors at run time, and where they are kept.
//!
//! A slot holds a vector as a handle into the [`Store`], or as the one scalar in all its lanes.
//! Stored vectors never change, so phis and calls copy handles as they copy any scalar. A lane is
//! any scalar: it may be an address, or the handle of a wide integer.

use std::hint::select_unpredictable;

use crate::reference::datum::{Datum, Link, State};
use crate::reference::{Limit, partial};

/// The store is not compacted below this many lanes, and may not stay above the second.
const FEW_LANES: usize = 1 << 13;
const MOST_LANES: usize = 1 << 23;

/// What a lane has besides its low 64 bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shadow {
    high: u64,
    unknown: [u64; 2],
    pub state: State,
    link: Link,
}

impl Shadow {
    /// Whether the lane is a defined number that its low bits tell in full.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.state == State::Defined && self.high == 0 && matches!(self.link, Link::None)
    }
}

/// A vector. Unknown bits hold any value.
#[derive(Clone, Copy, Default)]
pub struct View<'a> {
    pub bits: &'a [u64],
    /// May be empty if every lane is [plain](Shadow::is_plain).
    pub shadows: &'a [Shadow],
}

impl View<'_> {
    /// Whether `bits` says all about every lane.
    pub fn is_plain(&self) -> bool {
        self.shadows.is_empty()
    }

    pub fn is_defined(&self) -> bool {
        self.state() == State::Defined
    }

    #[inline]
    pub fn shadow(&self, lane: usize) -> Shadow {
        self.shadows.get(lane).copied().unwrap_or_default()
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Datum {
        let Shadow { high, unknown, state, link } = self.shadow(lane);
        let join = |[low, high]: [u64; 2]| u128::from(high) << 64 | u128::from(low);
        let unknown = join(unknown);
        Datum { bits: join([self.bits[lane], high]) & !unknown, unknown, state, link }
    }

    /// The state of its worst lane.
    pub fn state(&self) -> State {
        self.shadows.iter().map(|shadow| shadow.state).max().unwrap_or_default()
    }
}

/// A vector that is being computed.
#[derive(Default)]
pub struct Lanes {
    pub bits: Vec<u64>,
    shadows: Vec<Shadow>,
}

impl Lanes {
    pub fn view(&self) -> View<'_> {
        View { bits: &self.bits, shadows: &self.shadows }
    }

    /// Starts again, with defined lanes.
    #[inline(always)]
    pub fn define(&mut self, bits: impl Iterator<Item = u64>) {
        self.bits.clear();
        self.shadows.clear();
        self.bits.extend(bits);
    }

    pub fn copy(&mut self, source: View) {
        self.define(source.bits.iter().copied());
        self.shadows.extend_from_slice(source.shadows);
    }

    pub fn fill(&mut self, length: usize, lane: Datum) {
        self.define(std::iter::repeat_n(lane.highest() as u64, length));
        if !is_plain(lane) {
            self.shadows.resize(length, shadow_of(lane));
        }
    }

    /// Starts again, lane by lane.
    pub fn gather(&mut self, length: usize, mut lane: impl FnMut(usize) -> Datum) {
        self.fill(length, Datum::default());
        (0..length).for_each(|index| self.set(index, lane(index)));
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: Datum) {
        self.bits[lane] = value.highest() as u64;
        if !is_plain(value) || !self.shadows.is_empty() {
            self.shadows_mut()[lane] = shadow_of(value);
        }
    }

    #[inline(always)]
    fn shadows_mut(&mut self) -> &mut [Shadow] {
        if self.shadows.is_empty() {
            self.shadows.resize(self.bits.len(), Shadow::default());
        }
        &mut self.shadows
    }

    /// Replaces the lanes that `governor` turns off with those of `inactive`.
    pub fn merge(&mut self, governor: View, inactive: View) {
        if !governor.is_defined() {
            for lane in 0..self.bits.len() {
                let (own, other) = (self.view().get(lane), inactive.get(lane));
                let chosen = match governor.get(lane) {
                    active if active.is_defined() => [other, own][active.bits as usize],
                    active => either(active, [own, other]),
                };
                self.set(lane, chosen);
            }
            return;
        }
        for ((own, &active), &other) in self.bits.iter_mut().zip(governor.bits).zip(inactive.bits) {
            *own = other ^ ((*own ^ other) & active.wrapping_neg());
        }
        // Lanes are mostly left undefined just to be replaced here.
        let is_gone = |(own, &active): (&Shadow, &u64)| active == 0 || own.is_plain();
        if inactive.is_plain() && self.shadows.iter().zip(governor.bits).all(is_gone) {
            self.shadows.clear();
        } else {
            for (lane, (own, &active)) in
                self.shadows_mut().iter_mut().zip(governor.bits).enumerate()
            {
                *own = select_unpredictable(active == 0, inactive.shadow(lane), *own);
            }
        }
    }

    /// Leaves undefined the lanes that `governor` may turn off.
    pub fn abandon(&mut self, governor: View, width: u32) {
        if governor.is_defined() && !governor.bits.contains(&0) {
            return;
        }
        let undefined = shadow_of(Datum::unknown(width, State::Undef));
        for (lane, (own, &active)) in self.shadows_mut().iter_mut().zip(governor.bits).enumerate() {
            match governor.shadow(lane).state {
                State::Defined => *own = select_unpredictable(active == 0, undefined, *own),
                state => {
                    let state = state.max(own.state).max(State::Undef);
                    *own = shadow_of(Datum::unknown(width, state));
                }
            }
        }
    }
}

/// One of two lanes, on a condition that is not defined. Nothing is kept of an address or a handle.
fn either(condition: Datum, lanes: [Datum; 2]) -> Datum {
    let [first, second] = lanes.map(|lane| match (lane.state, lane.link) {
        (State::Address, _) => Datum::spoilt(State::Doubtful),
        (state, Link::Limbs(_)) => Datum::unknown(u128::BITS, state),
        _ => lane,
    });
    partial::either(condition, first, second)
}

#[inline(always)]
fn is_plain(value: Datum) -> bool {
    value.is_defined() && value.bits >> 64 == 0 && matches!(value.link, Link::None)
}

#[inline(always)]
fn shadow_of(value: Datum) -> Shadow {
    let unknown = if value.is_spoilt() { 0 } else { value.unknown };
    let (high, unknown) = ((value.bits >> 64) as u64, [unknown as u64, (unknown >> 64) as u64]);
    Shadow { high, unknown, state: value.state, link: value.link }
}

/// Where a stored vector lies. It travels in the bits of a [`Datum`].
struct Handle {
    bits: usize,
    shadows: usize,
    length: usize,
    /// The length, or else zero.
    shadow_count: usize,
}

impl Handle {
    fn of(value: &Datum) -> Handle {
        let field = |index: u32| (value.bits >> (32 * index)) as u32 as usize;
        Handle { bits: field(0), shadows: field(1), length: field(2), shadow_count: field(3) }
    }
}

#[derive(Default)]
pub struct Store {
    lanes: Lanes,
    /// The size at which compaction is next worth its cost.
    threshold: usize,
}

impl Store {
    pub fn clear(&mut self) {
        self.lanes.define(std::iter::empty());
        self.threshold = FEW_LANES;
    }

    /// Gives a handle, whose state is that of the worst lane.
    pub fn keep(&mut self, vector: View) -> Datum {
        let Lanes { bits, shadows } = &mut self.lanes;
        let has_shadows = !vector.shadows.iter().all(Shadow::is_plain);
        let kept = if has_shadows { vector.shadows } else { &[] };
        let state = View { shadows: kept, ..vector }.state();
        let fields = [kept.len(), vector.bits.len(), shadows.len(), bits.len()];
        bits.extend_from_slice(vector.bits);
        shadows.extend_from_slice(kept);
        let bits = fields.into_iter().fold(0, |high, field| high << 32 | field as u128);
        Datum { bits, unknown: 0, state, link: Link::Lanes }
    }

    pub fn view(&self, handle: &Datum) -> View<'_> {
        let Handle { bits, shadows, length, shadow_count } = Handle::of(handle);
        let shadows = &self.lanes.shadows[shadows..][..shadow_count];
        View { bits: &self.lanes.bits[bits..][..length], shadows }
    }

    /// Now and then drops the vectors that no slot holds. A slot that has not been written in this
    /// call may hold a handle from an earlier one, which is harmless if it is in range.
    pub fn compact(&mut self, slots: [&mut [Datum]; 2]) -> Result<(), Limit> {
        if self.lanes.bits.len() < self.threshold {
            return Ok(());
        }
        let (mut kept, count) = (Store::default(), slots[0].len());
        for slot in slots.into_iter().flatten().filter(|slot| slot.link == Link::Lanes) {
            let Handle { bits, shadows, length, shadow_count } = Handle::of(slot);
            let in_range = bits + length <= self.lanes.bits.len()
                && shadows + shadow_count <= self.lanes.shadows.len();
            *slot = if in_range { kept.keep(self.view(slot)) } else { Datum::default() };
            if kept.lanes.bits.len() > MOST_LANES {
                return Err(Limit::Memory);
            }
        }
        self.threshold = FEW_LANES + 4 * kept.lanes.bits.len() + count;
        self.lanes.copy(kept.lanes.view());
        Ok(())
    }
}
