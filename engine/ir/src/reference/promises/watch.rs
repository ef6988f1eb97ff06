//! Watches accesses to memory for the promises that are in force.
//!
//! A pointer that is promised something is linked to a *view*: an object of its own that stands for
//! another. Whatever is derived from the pointer keeps that link, also through memory, so it is
//! *based on* the argument exactly if the view is among its ancestors. Every access through a view,
//! and every access while a rule is in force, takes the slow path to here.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::aliasing::Labels;
use crate::annotation::{Access, Capture, Promise};
use crate::reference::datum::{Datum, Link, ObjectId, State};
use crate::reference::memory::{Memory, Place};
use crate::reference::{Cause, Limit, Undefined, Unmodelled};

/// The most rules, views and bytes that one call may make the watch look at.
const MOST_WORK: u64 = 50_000_000;

pub enum Rule<'a> {
    /// `views` are those of the call's arguments.
    Memory {
        arguments: Access,
        others: Access,
        views: Range<ObjectId>,
    },
    Through {
        view: ObjectId,
        allowed: Access,
    },
    NoAlias {
        view: ObjectId,
    },
    /// The ranges count from offset `start` in the object.
    Initializes {
        view: ObjectId,
        start: u64,
        ranges: &'a [Range<i64>],
    },
    DeadOnReturn {
        view: ObjectId,
    },
    Captures {
        view: ObjectId,
        result: Capture,
        elsewhere: Capture,
    },
    /// The caller's own objects.
    Tail(Range<ObjectId>),
    /// Metadata for alias analysis.
    Label(&'a Promise),
    /// Forbids nothing, and notes all that a work-item does.
    Footprint,
}

struct Watch<'a> {
    rule: Rule<'a>,
    /// Objects from here on are the call's own, and no promise speaks of them.
    first_local: ObjectId,
    /// What has been done to each byte: through the rule's view, and otherwise.
    bytes: FxHashMap<(ObjectId, u64), [Access; 2]>,
}

#[derive(Default)]
pub struct Watches<'a> {
    /// The innermost is last.
    active: Vec<Watch<'a>>,
    /// What is left of each view whose call has returned, and was not to capture all of it.
    expired: FxHashMap<ObjectId, Capture>,
    pub labels: Labels<'a>,
    work: Cell<u64>,
    /// Whether an integer has become a pointer, which may be based on more than its link shows.
    pub has_made_pointers: Cell<bool>,
}

/// One access, by its object and the link of its pointer.
pub struct Touch {
    pub object: ObjectId,
    pub link: ObjectId,
    pub offsets: Range<u64>,
    pub access: Access,
}

impl<'a> Watches<'a> {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.active.len()
    }

    #[inline]
    pub fn clear(&mut self) {
        if self.work.get() > 0 || !self.active.is_empty() || !self.expired.is_empty() {
            *self = Watches::default();
        }
        self.has_made_pointers.set(false);
    }

    pub(super) fn extend(
        &mut self,
        rules: impl IntoIterator<Item = Rule<'a>>,
        first_local: ObjectId,
    ) {
        let watch = |rule| Watch { rule, first_local, bytes: FxHashMap::default() };
        self.active.extend(rules.into_iter().map(watch));
    }

    pub fn spend(&self, work: u64) -> Result<(), Limit> {
        self.work.set(self.work.get().saturating_add(work));
        if self.work.get() > MOST_WORK { Err(Limit::Steps) } else { Ok(()) }
    }

    /// Why a call stops that seems to break a promise about what a pointer is based on.
    fn broken(&self, name: &'static str) -> Cause {
        self.if_certain(Undefined::Promise(name))
    }

    fn if_certain(&self, undefined: Undefined) -> Cause {
        match self.has_made_pointers.get() {
            true => Unmodelled::Provenance.into(),
            false => undefined.into(),
        }
    }
}

impl<'a> Memory<'a> {
    /// A link, and then each view or object that it was derived from.
    fn ancestry(&self, link: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(link), |&id| {
            _ = self.watches.spend(1);
            Some(self.objects[id as usize].parent).filter(|&parent| parent != id)
        })
    }

    fn is_based_on(&self, link: ObjectId, views: Range<ObjectId>) -> bool {
        self.ancestry(link).take_while(|&id| id >= views.start).any(|id| views.contains(&id))
    }

    /// Starts to note the accesses to the globals and the buffers. No rule may be in force.
    pub fn start_footprint(&mut self) {
        let first_local = self.next_object();
        self.watches.extend([Rule::Footprint], first_local);
    }

    /// What was done to each byte since this was last asked.
    pub fn take_footprint(&mut self) -> impl Iterator<Item = ((ObjectId, u64), Access)> + use<> {
        let bytes = std::mem::take(&mut self.watches.active[0].bytes);
        bytes.into_iter().map(|(byte, ways)| (byte, ways[0]))
    }

    /// What is left of a pointer, after the calls that it was derived in.
    fn remains(&self, link: ObjectId) -> Capture {
        let limits = self.ancestry(link).filter_map(|id| self.watches.expired.get(&id));
        limits.fold(Capture::ALL, |all, &limit| all.and(limit))
    }

    fn is_on_stack_among(&self, object: ObjectId, objects: &Range<ObjectId>) -> bool {
        objects.contains(&object) && !self.outside.is_on_heap(object)
    }

    fn rules_on(&self, link: ObjectId) -> impl Iterator<Item = &Rule<'a>> {
        let object = self.root(link);
        self.watches.active.iter().filter(move |it| object < it.first_local).map(|it| &it.rule)
    }

    /// Whether no promise in force stands against a callee's access through a link.
    pub fn permits(&self, link: ObjectId, access: Access, is_argument: bool) -> bool {
        let (object, is_through) = (self.root(link), |view| self.is_based_on(link, view..view + 1));
        let allows = |rule: &Rule| match *rule {
            Rule::Memory { arguments, others, ref views } => {
                if self.is_based_on(link, views.clone()) { arguments } else { others }
                    .contains(access)
            }
            Rule::Through { view, allowed } => !is_through(view) || allowed.contains(access),
            Rule::NoAlias { view } => self.root(view) != object || is_through(view),
            Rule::Tail(ref objects) => !self.is_on_stack_among(object, objects),
            Rule::Label(_) => is_argument,
            Rule::Footprint => true,
            Rule::Initializes { .. } | Rule::DeadOnReturn { .. } | Rule::Captures { .. } => true,
        };
        self.remains(link).provenance.contains(access) && self.rules_on(link).all(allows)
    }

    /// Whether a callee may keep a pointer for later calls.
    pub fn may_keep(&self, link: ObjectId) -> bool {
        let forbids = |rule: &Rule| {
            matches!(*rule, Rule::Captures { view, elsewhere, .. }
                if elsewhere != Capture::ALL && self.is_based_on(link, view..view + 1))
        };
        self.remains(link) == Capture::ALL && !self.rules_on(link).any(forbids)
    }

    /// Checks an access to `place`. Gives where its bytes are: some of those that it reads may be poison.
    pub fn watch(&mut self, touch: &Touch, place: Place) -> Result<Place, Cause> {
        if !self.watches.expired.is_empty()
            && !self.remains(touch.link).provenance.contains(touch.access)
        {
            return Err(self.watches.broken("captures"));
        }
        let (mut active, mut hidden) = (std::mem::take(&mut self.watches.active), Vec::new());
        let mut watching = active.iter_mut().rev().take_while(|it| touch.object < it.first_local);
        let mut labels = Vec::new();
        watching.try_for_each(|watch| {
            self.watches.spend(1)?;
            labels.extend(if let Rule::Label(promise) = watch.rule { Some(promise) } else { None });
            self.apply(watch, touch, &mut hidden)
        })?;
        self.watches.active = active;
        self.check_labels(&labels, touch)?;
        if hidden.is_empty() {
            return Ok(place);
        } else if self.watches.has_made_pointers.get() {
            return Err(Unmodelled::Provenance.into());
        }
        let size = (touch.offsets.end - touch.offsets.start) as usize;
        let copy = self.scratch(size);
        self.copy(place, copy, size);
        for at in hidden.into_iter().map(|offset| copy.at + (offset - touch.offsets.start) as usize)
        {
            self.region_mut(copy.area).fill(at..at + 1, Datum::spoilt(State::Poison));
        }
        Ok(copy)
    }

    /// Adds to `hidden` the offsets whose bytes the access may not see.
    fn apply(&self, watch: &mut Watch, touch: &Touch, hidden: &mut Vec<u64>) -> Result<(), Cause> {
        let is_through = |view: ObjectId| self.is_based_on(touch.link, view..view + 1);
        let (allowed, name) = match watch.rule {
            Rule::Memory { .. } if self.is_read_only(touch.object) => return Ok(()),
            Rule::Memory { arguments, others, ref views } => (
                if self.is_based_on(touch.link, views.clone()) { arguments } else { others },
                "memory",
            ),
            Rule::Through { view, allowed } if is_through(view) => (allowed, "readonly"),
            Rule::Initializes { view, .. } | Rule::DeadOnReturn { view } if is_through(view) => {
                (Access::WRITE, "")
            }
            Rule::NoAlias { view } if self.root(view) == touch.object => {
                return self.keep_apart(watch, touch, is_through(view));
            }
            Rule::Footprint => {
                for offset in touch.offsets.clone() {
                    let ways = watch.bytes.entry((touch.object, offset));
                    ways.or_insert([Access::empty(); 2])[0] |= touch.access;
                }
                return Ok(self.watches.spend(touch.offsets.end - touch.offsets.start)?);
            }
            Rule::Tail(ref objects) if self.is_on_stack_among(touch.object, objects) => {
                return Err(Undefined::Promise("tail").into());
            }
            _ => return Ok(()),
        };
        if allowed.contains(touch.access | Access::READ) {
            return Ok(());
        } else if !(allowed | Access::READ).contains(touch.access) {
            return Err(self.watches.broken(name));
        }
        // Where only writing is allowed, a byte can be read once it has been written.
        self.watches.spend(touch.offsets.end - touch.offsets.start)?;
        for offset in touch.offsets.clone() {
            let is_hidden = match watch.rule {
                Rule::Initializes { start, ranges, .. } => {
                    ranges.iter().any(|range| range.contains(&(offset.wrapping_sub(start) as i64)))
                }
                Rule::DeadOnReturn { .. } => false,
                _ => true,
            };
            if touch.access == Access::WRITE {
                watch.bytes.insert((touch.object, offset), [Access::WRITE, Access::empty()]);
            } else if is_hidden && !watch.bytes.contains_key(&(touch.object, offset)) {
                hidden.push(offset);
            }
        }
        Ok(())
    }

    fn keep_apart(&self, watch: &mut Watch, touch: &Touch, is_through: bool) -> Result<(), Cause> {
        self.watches.spend(touch.offsets.end - touch.offsets.start)?;
        for offset in touch.offsets.clone() {
            let ways = watch.bytes.entry((touch.object, offset)).or_insert([Access::empty(); 2]);
            ways[usize::from(!is_through)] |= touch.access;
            if !ways.contains(&Access::empty()) && (ways[0] | ways[1]).contains(Access::WRITE) {
                return Err(match ways.contains(&Access::READ) {
                    true => self.watches.if_certain(Undefined::AliasedRead),
                    false => self.watches.broken("noalias"),
                });
            }
        }
        Ok(())
    }

    /// Ends the rules from `first` on, at the return of a call that gives `result`.
    pub(super) fn end_watches(&mut self, first: usize, result: &mut [Datum]) -> Result<(), Cause> {
        for Watch { rule, bytes, .. } in self.watches.active.split_off(first) {
            match rule {
                Rule::Initializes { view, start, ranges } => {
                    for range in ranges.iter().filter(|range| !range.is_empty()) {
                        let (first, size) = (
                            start.wrapping_add_signed(range.start),
                            range.end.abs_diff(range.start),
                        );
                        self.require_bytes(&Datum::address(view, first), size, false)?;
                        self.watches.spend(size)?;
                        let object = self.root(view);
                        let unwritten =
                            (first..first + size).filter(|&at| !bytes.contains_key(&(object, at)));
                        self.overwrite(view, unwritten, Datum::unknown(8, State::Undef))?;
                    }
                }
                Rule::DeadOnReturn { view } => {
                    self.overwrite(
                        view,
                        bytes.keys().map(|it| it.1),
                        Datum::spoilt(State::Poison),
                    )?;
                }
                Rule::Captures { view, result: kept, elsewhere } => {
                    result.iter_mut().try_for_each(|leaf| self.hand_back(leaf, view, kept))?;
                    self.watches
                        .expired
                        .extend((elsewhere != Capture::ALL).then_some((view, elsewhere)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn overwrite(
        &mut self,
        view: ObjectId,
        offsets: impl Iterator<Item = u64>,
        byte: Datum,
    ) -> Result<(), Cause> {
        for offset in offsets {
            let place = self.access(&Datum::address(view, offset), 1, 1, true)?;
            self.region_mut(place.area).fill(place.at..place.at + 1, byte);
        }
        Ok(())
    }

    /// Leaves a leaf of a result with as much of the argument `view` as the call may return.
    fn hand_back(&mut self, leaf: &mut Datum, view: ObjectId, kept: Capture) -> Result<(), Cause> {
        if !leaf.as_address().is_some_and(|(link, _)| self.is_based_on(link, view..view + 1)) {
            return Ok(());
        } else if kept == Capture::NONE {
            return Err(self.watches.broken("captures"));
        }
        let mut link = self.objects[view as usize].parent;
        if kept != Capture::ALL {
            link = self.view(link)?;
            self.watches.expired.insert(link, kept);
        }
        leaf.link = Link::Object(link);
        Ok(())
    }

    /// The same address, through which nothing may be accessed.
    pub fn without_provenance(&mut self, pointer: Datum) -> Result<Datum, Cause> {
        let Some((link, offset)) = pointer.as_address() else { return Ok(pointer) };
        let view = self.view(link)?;
        self.watches.expired.insert(view, Capture { address: true, provenance: Access::empty() });
        Ok(Datum::address(view, offset))
    }

    /// Checks that the memory which outlives the whole call holds no pointer that was not to be captured.
    pub fn check_captures(&self) -> Result<(), Cause> {
        let is_captured = |link| self.remains(link) == Capture::NONE;
        match !self.watches.expired.is_empty() && self.written_links().any(is_captured) {
            true => Err(self.watches.broken("captures")),
            false => Ok(()),
        }
    }
}
