//! Compares results, and the memory that a caller can reach.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Refinement::{Fails, Holds, Undecided};
use super::{Difference, Observable, Refinement, RefinementCheck, SOURCE, TARGET, Uncertainty};
use crate::annotation::Meaning;
use crate::input::Input;
use crate::outcome::{Address, Alternatives, Contents, Object, Scalar};
use crate::{Type, mask};

/// Where the target has each local object of the source.
pub type Locals = FxHashMap<u32, Address>;

/// The scalars of a value, and what more is known of some.
type Scalars<'s> = (&'s [Scalar], &'s [(usize, Alternatives)]);

/// What both sides leave after one call, or show to a callee.
pub struct Outcomes<'c, 'a> {
    check: &'c mut RefinementCheck<'a>,
    input: &'c Input,
    written: [Vec<&'c Contents>; 2],
    /// Whether any other object holds what it did at the start.
    is_whole: bool,
    locals: &'c mut Locals,
    /// Addresses from which all bytes are yet to be compared.
    pending: Vec<[Address; 2]>,
    seen: FxHashSet<[Address; 2]>,
}

/// Whether all that the target's scalar may be is among the source's alternatives.
fn among(
    observable: Observable,
    allowed: Alternatives,
    (scalar, alternatives): (Scalar, Option<Alternatives>),
) -> Refinement {
    let is_included = |set: Alternatives| {
        set.width == allowed.width
            && set.values.iter().flatten().all(|&bits| allowed.contains(bits))
            && (set.nan.is_none() || set.nan == allowed.nan)
    };
    match scalar {
        Scalar::Bits { bits, defined } if defined == mask(allowed.width) => {
            match allowed.contains(bits) {
                true => Holds,
                false => Fails(Difference::Alternative { observable, allowed, bits }),
            }
        }
        Scalar::Bits { bits, .. } if allowed.nan.is_some_and(|format| format.is_nan(bits)) => Holds,
        _ if alternatives.is_some_and(is_included) => Holds,
        _ => Undecided(Uncertainty::UnknownBits),
    }
}

impl<'c, 'a> Outcomes<'c, 'a> {
    pub fn new(
        check: &'c mut RefinementCheck<'a>,
        input: &'c Input,
        written: [Vec<&'c Contents>; 2],
        locals: &'c mut Locals,
    ) -> Self {
        let (pending, seen) = Default::default();
        Outcomes { check, input, written, is_whole: true, locals, pending, seen }
    }

    /// Compares only what the source shows.
    pub fn during_call(
        check: &'c mut RefinementCheck<'a>,
        input: &'c Input,
        shown: [Vec<&'c Contents>; 2],
        locals: &'c mut Locals,
    ) -> Self {
        Outcomes { is_whole: false, ..Outcomes::new(check, input, shown, locals) }
    }

    pub fn scalars(
        &mut self,
        observable: fn(usize) -> Observable,
        types: impl Iterator<Item = Type>,
        [(ours, allowed), (theirs, possible)]: [Scalars; 2],
    ) -> Refinement {
        let scalars = ours.iter().zip(theirs).zip(types).enumerate();
        let plain = scalars.map(|(index, ((&ours, &theirs), ty))| {
            self.scalar(observable(index), ty, [ours, theirs])
        });
        let chosen = allowed.iter().map(|&(index, allowed)| {
            let possible = possible.iter().find(|it| it.0 == index).map(|it| it.1);
            among(observable(index), allowed, (theirs[index], possible))
        });
        Refinement::all(plain.chain(chosen))
    }

    /// Compares the objects that either side wrote.
    pub fn writes(&mut self) -> Refinement {
        let [ours, theirs] =
            self.written.each_ref().map(|written| written.iter().map(|it| it.object));
        let theirs = theirs.filter(|it| it.as_local().is_none());
        let all = ours.chain(theirs.filter_map(|it| self.check.counterpart(TARGET, it)));
        let (internal, exported) = all.partition(|&it| self.check.is_internal(it));
        self.objects(exported).and(match self.objects(internal) {
            // A later call may read it, or the compiler may have given it another form.
            Fails(_) => Undecided(Uncertainty::InternalContents),
            refinement => refinement,
        })
    }

    /// Compares objects of the source, and all to which these or the result lead.
    pub fn objects(&mut self, objects: Vec<Object>) -> Refinement {
        for ours in objects.into_iter().rev() {
            let start = |object| Address { object, offset: 0 };
            let theirs = match ours.as_local() {
                Some(number) => self.locals.get(&number).copied(),
                None => self.check.counterpart(SOURCE, ours).map(start),
            };
            self.pending.extend(theirs.map(|it| [start(ours), it]));
        }
        Refinement::all(std::iter::from_fn(|| {
            let starts = self.pending.pop()?;
            Some(if self.seen.insert(starts) { self.memory(starts) } else { Holds })
        }))
    }

    fn contents(&mut self, side: usize, object: Object) -> Option<Contents> {
        let layout = self.check.modules[side].types.layout();
        match (self.written[side].iter().find(|it| it.object == object), object) {
            (Some(&contents), _) => Some(contents.clone()),
            (None, Object::Local(_)) => None,
            _ if !self.is_whole
                && !self.check.global(side, object).is_some_and(|it| it.read_only) =>
            {
                None
            }
            (None, Object::Global(global)) => {
                self.check.interpreters[side].initial_contents(global).ok()
            }
            (None, Object::Buffer(id)) => Some(Contents::of_buffer(self.input, id, layout)),
        }
    }

    /// Compares each byte, and then each pointer that either side holds.
    fn memory(&mut self, starts: [Address; 2]) -> Refinement {
        let [ours, theirs] = [SOURCE, TARGET].map(|it| self.contents(it, starts[it].object));
        let is_unseen = !self.is_whole || starts[SOURCE].object.as_local().is_some();
        let (ours, theirs) = match (ours, theirs) {
            (Some(ours), Some(theirs)) => (ours, theirs),
            (None, _) if is_unseen => return Holds,
            _ => {
                return Undecided(if is_unseen {
                    Uncertainty::Unseen
                } else {
                    Uncertainty::LargeGlobal
                });
            }
        };
        let sides = [(&ours, starts[SOURCE].offset), (&theirs, starts[TARGET].offset)];
        let [length, room] = sides.map(|(it, start)| (it.bytes.len() as u64).saturating_sub(start));
        if room < length && ours.object.as_local().is_some() {
            return Undecided(Uncertainty::Unseen);
        } else if room < length {
            return Fails(Difference::Shorter(ours.object));
        }
        let may_differ = |&at: &u64| {
            let [own, other] = sides.map(|(_, start)| (start + at) as usize);
            (ours.bytes[own] ^ theirs.bytes[other] | !theirs.defined[other]) & ours.defined[own]
                != 0
        };
        let bytes = (0..length).filter(may_differ).map(|at| (at, Type::I8));
        let pointers = sides.iter().flat_map(|&(contents, start)| {
            let offsets = contents.addresses.iter().filter_map(move |it| it.0.checked_sub(start));
            offsets.map(|at| (at, Type::Ptr))
        });
        let types = &self.check.modules[SOURCE].types;
        let chosen = ours.alternatives.iter().filter_map(|&(offset, allowed)| {
            let at = offset.checked_sub(starts[SOURCE].offset)? + starts[TARGET].offset;
            let scalar = theirs.scalar(at, Type::Int(allowed.width as u16), types)?;
            let set = theirs.alternatives.binary_search_by_key(&at, |it| it.0).ok();
            let set = set.map(|index| theirs.alternatives[index].1);
            let place = Observable::Memory(Address { offset, ..starts[SOURCE] });
            Some(among(place, allowed, (scalar, set)))
        });
        let chosen = Refinement::all(chosen);
        let rest = bytes.chain(pointers).filter_map(|(at, ty)| {
            let [own, other] =
                sides.map(|(contents, start)| contents.scalar(start.checked_add(at)?, ty, types));
            let scalars = [own?, other?];
            let place = Address { offset: starts[SOURCE].offset + at, ..starts[SOURCE] };
            Some(self.scalar(Observable::Memory(place), ty, scalars))
        });
        Refinement::all(rest).and(chosen)
    }

    fn scalar(&mut self, observable: Observable, ty: Type, scalars: [Scalar; 2]) -> Refinement {
        let differs = Fails(Difference::Value { observable, ty, scalars });
        match scalars {
            [ours, _] if ours.is_open() => Holds,
            [_, Scalar::Poison] => differs,
            [Scalar::Bits { bits, defined }, Scalar::Bits { bits: other, defined: known }] => {
                match ((bits ^ other) & defined & known, defined & !known) {
                    (0, 0) => Holds,
                    (0, _) => Undecided(Uncertainty::UnknownBits),
                    _ => differs,
                }
            }
            [Scalar::Address(ours), Scalar::Address(theirs)] => {
                self.address([ours, theirs]).unwrap_or(differs)
            }
            // No object has one address wherever it lies. Fewer bits may follow from its alignment.
            [Scalar::Bits { defined, .. }, _] | [_, Scalar::Bits { defined, .. }]
                if defined == mask(self.check.modules[SOURCE].types.bits(ty)) =>
            {
                differs
            }
            _ => Undecided(Uncertainty::UnknownBits),
        }
    }

    /// `None` if a caller can tell the pointers apart, whatever they point to. Otherwise that is
    /// compared in its turn.
    fn address(&mut self, [ours, theirs]: [Address; 2]) -> Option<Refinement> {
        let check = &*self.check;
        let (own, other) = (check.global(SOURCE, ours.object), check.global(TARGET, theirs.object));
        if let Some(number) = ours.object.as_local() {
            let width = check.modules[SOURCE].types.layout().pointer_bits();
            let offset = theirs.offset.wrapping_sub(ours.offset) & mask(width) as u64;
            let start = Address { offset, ..theirs };
            self.pending.push([Address { offset: 0, ..ours }, start]);
            let known = *self.locals.entry(number).or_insert(start);
            // The target may only lend what the source lets its callee keep, and then numbers it anew.
            let may_be_same = known.offset == offset
                && known.object.as_local().and(theirs.object.as_local()).is_some();
            return (known == start)
                .then_some(Holds)
                .or(may_be_same.then_some(Undecided(Uncertainty::OtherLocal)));
        } else if theirs.object.as_local().is_some() {
            return check.is_internal(ours.object).then_some(Undecided(Uncertainty::OtherGlobal));
        } else if let Object::Global(function) = ours.object
            && let Some((_, annotations)) = check.modules[SOURCE].heading(function)
        {
            let defined = own.and_then(|it| it.defined_function());
            let is_internal = defined.is_some_and(|id| {
                check.modules[SOURCE].functions[id].linkage == crate::Linkage::Internal
            });
            return match check.counterpart(SOURCE, ours.object) == Some(theirs.object) {
                true => (ours.offset == theirs.offset).then_some(Holds),
                false => (is_internal || annotations.has(&Meaning::UnnamedAddress))
                    .then_some(Undecided(Uncertainty::OtherGlobal)),
            };
        }
        let [was_constant, is_constant] = [own, other].map(|it| it.is_some_and(|it| it.read_only));
        let origin = check.counterpart(TARGET, theirs.object);
        let is_internal = check.is_internal(ours.object);
        let is_unnamed = own.is_some_and(|it| it.annotations.has(&Meaning::UnnamedAddress));
        let may_merge = is_unnamed && was_constant && is_constant && !check.exports_all;
        let may_move =
            is_internal && (is_constant || origin.is_none_or(|it| check.is_internal(it)));
        let has_same_offset = ours.offset == theirs.offset;
        let refinement = match origin == Some(ours.object) {
            true if !has_same_offset => return None,
            true if !is_internal => return Some(Holds),
            true => Holds,
            false if may_merge && has_same_offset => Holds,
            false if may_merge || may_move => Undecided(Uncertainty::OtherGlobal),
            false => return None,
        };
        if is_constant && !was_constant {
            return Some(Fails(Difference::Constant(ours.object)));
        }
        let starts =
            [ours, theirs].map(|it| if has_same_offset { Address { offset: 0, ..it } } else { it });
        self.pending.push(starts);
        Some(refinement)
    }
}
