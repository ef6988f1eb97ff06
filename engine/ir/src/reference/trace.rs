//! What one run decided and read, for a search that steers the next.
//!
//! A trace changes no outcome, and is kept only on request. It holds values, and no flow of data, so
//! it needs no knowledge of any operation. A comparison of vectors counts by its first lane.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Site;
use super::datum::{Datum, Link, ObjectId};
use super::memory::Memory;
use crate::input::BufferPointer;
use crate::outcome::Object;
use crate::{Block, FunctionId};

/// How often a site's decisions are kept although they show nothing new.
const MOST_REPEATS: u32 = 3;
const MOST_READS: usize = 1 << 14;
/// The latest copies through which a read is followed to its buffer.
const MOST_COPIES: usize = 64;
/// Each of two earlier comparisons is absent, false or true.
const CONTEXTS: u8 = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparand {
    Number(u128),
    Pointer(BufferPointer),
    /// No input can name it.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray)]
pub enum Side {
    False,
    True,
    /// The operands are equal, which is where a mistake by one shows.
    Boundary,
}

/// Sides of a comparison, each in a context: what the two comparisons before it in its block gave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sides(u32);

impl Sides {
    pub fn one(side: Side, context: u8) -> Sides {
        Sides(1 << (side as u8 * CONTEXTS + context))
    }

    pub fn in_any_context(side: Side) -> Sides {
        Sides(((1 << CONTEXTS) - 1) << (side as u8 * CONTEXTS))
    }

    pub fn meets(self, other: Sides) -> bool {
        self.0 & other.0 != 0
    }

    /// Tells whether any was new.
    pub fn add(&mut self, other: Sides) -> bool {
        let before = std::mem::replace(self, Sides(self.0 | other.0));
        before != *self
    }
}

/// One execution of a comparison, or of a branch or switch, whose operands are both its selector.
#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub site: Site,
    /// How often the site had run before.
    pub occurrence: u32,
    pub context: u8,
    pub operands: [Comparand; 2],
    /// The number of reads before it.
    pub reads: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub blocks: FxHashSet<(FunctionId, Block)>,
    /// How often each site ran, and the sides that it took.
    pub sites: FxHashMap<Site, (u32, Sides)>,
    pub decisions: Vec<Decision>,
    /// The bytes of the input's buffers that were read, directly or in a copy, with their number.
    pub reads: Vec<(BufferPointer, u64)>,
    pub accesses: u64,
    /// The address of the last access, if it belonged to no object.
    pub wild_address: Option<u128>,
    /// The number of blocks that were entered, in all and until a decision last had new operands.
    entries: [u64; 2],
    latest: FxHashMap<Site, [Comparand; 2]>,
    context: u8,
    copies: Vec<(ObjectId, Range<u64>, BufferPointer)>,
}

impl Trace {
    pub(super) fn clear(&mut self) {
        self.blocks.clear();
        self.sites.clear();
        self.decisions.clear();
        self.reads.clear();
        self.copies.clear();
        self.latest.clear();
        (self.accesses, self.wild_address, self.entries) = (0, None, [0; 2]);
    }

    /// Whether nothing that it decided on changed in the second half of the run, so that more steps
    /// would hardly end it.
    pub fn is_stuck(&self) -> bool {
        self.entries[0] > 2 * self.entries[1]
    }

    #[inline(never)]
    pub(super) fn enter(&mut self, function: FunctionId, block: Block) {
        self.blocks.insert((function, block));
        self.context = 0;
        self.entries[0] += 1;
    }

    pub fn read(&mut self, start: BufferPointer, size: u64) {
        if self.reads.len() < MOST_READS {
            self.reads.push((start, size));
        }
    }

    fn decide(&mut self, site: Site, operands: [Comparand; 2], holds: Option<bool>) {
        let (context, mut taken) = (self.context, Sides::default());
        if let Some(holds) = holds {
            taken = Sides::one(if holds { Side::True } else { Side::False }, context);
            if operands[0] == operands[1] && operands[0] != Comparand::Other {
                taken.add(Sides::one(Side::Boundary, 0));
            }
            self.context = context % 3 * 3 + 1 + u8::from(holds);
        }
        let is_untold = holds.is_some() && operands.contains(&Comparand::Other);
        if self.latest.insert(site, operands) != Some(operands) || is_untold {
            self.entries[1] = self.entries[0];
        }
        let (count, sides) = self.sites.entry(site).or_default();
        if sides.add(taken) || *count < MOST_REPEATS {
            let (occurrence, reads) = (*count, self.reads.len());
            self.decisions.push(Decision { site, occurrence, context, operands, reads });
        }
        *count += 1;
    }
}

impl Memory<'_> {
    fn comparand(&self, value: Datum) -> Comparand {
        match self.outside_address(value).map(|address| (address.object, address.offset)) {
            Some((Object::Buffer(buffer), offset)) => {
                Comparand::Pointer(BufferPointer { buffer, offset })
            }
            _ if value.is_defined() && !matches!(value.link, Link::Limbs(_)) => {
                Comparand::Number(value.bits)
            }
            _ => Comparand::Other,
        }
    }

    /// `result` is that of a comparison. A branch or switch has none.
    #[cold]
    pub fn trace_decision(&mut self, site: Site, operands: [Datum; 2], result: Option<Datum>) {
        let operands = operands.map(|operand| self.comparand(operand));
        let holds = result.filter(Datum::is_defined).map(|result| result.bits != 0);
        self.trace.iter_mut().for_each(|trace| trace.decide(site, operands, holds));
    }

    /// The place in a buffer that the bytes behind a pointer came from.
    fn source_of(&self, pointer: Datum) -> Option<BufferPointer> {
        let ((link, offset), trace) = (pointer.as_address()?, self.trace.as_ref()?);
        let mut copies = trace.copies.iter().rev().take(MOST_COPIES);
        match copies.find(|copy| copy.0 == self.root(link) && copy.1.contains(&offset)) {
            Some((_, range, start)) => {
                Some(BufferPointer { offset: start.offset + (offset - range.start), ..*start })
            }
            None if let Comparand::Pointer(pointer) = self.comparand(pointer) => Some(pointer),
            None => None,
        }
    }

    #[cold]
    pub fn trace_access(&mut self, pointer: &Datum, size: u64, write: bool) {
        let origin = if write { None } else { self.source_of(*pointer) };
        let Some(trace) = &mut self.trace else { return };
        trace.accesses += 1;
        trace.wild_address = (!matches!(pointer.link, Link::Object(_))).then_some(pointer.bits);
        origin.into_iter().for_each(|start| trace.read(start, size));
    }

    /// Follows a copy that has been made.
    #[cold]
    pub fn trace_copy(&mut self, source: &Datum, target: &Datum, size: u64) {
        if let (Some(origin), Some(target)) = (self.source_of(*source), target.as_address()) {
            self.trace_origin(origin, target, size);
        }
    }

    /// Notes that some bytes of an object now hold those of a buffer.
    pub fn trace_origin(&mut self, origin: BufferPointer, (link, at): (ObjectId, u64), size: u64) {
        let object = self.root(link);
        self.trace.iter_mut().for_each(|it| it.copies.push((object, at..at + size, origin)));
    }
}
