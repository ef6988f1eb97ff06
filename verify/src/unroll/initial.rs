//! Memory as a call finds it.
//!
//! A constant has its initialiser. Anything else has any contents, which may be poison. Only where a
//! global's own initialiser leaves bits undefined may they also be `undef`.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use phizz_ir::Global;
use phizz_ir::outcome::{Contents, Object};
use phizz_ir::reference::Interpreter;
use phizz_ir::semantics::BitVector;
use rustc_hash::FxHashMap;

use super::memory::{self, Byte, SHAPE_WIDTH};
use crate::objects::{self, Objects, Unknown};
use crate::scalar::Scalar;
use crate::{Term, budget, survey};

/// A global that is read at an unknown offset is opaque if it is larger than this.
const MOST_TABLE_BYTES: usize = 1024;
/// A global with more runs of undefined bytes than this may be `undef` anywhere.
const MOST_GAPS: usize = 32;

/// A global's initialiser, laid out.
struct Image {
    contents: Contents,
    /// The bytes that are neither whole numbers, addresses nor poison.
    gaps: Vec<Range<u64>>,
    pointer_bytes: u64,
}

pub struct Initial<'m> {
    interpreter: RefCell<Interpreter<'m>>,
    /// `None` for a global that is too large.
    images: RefCell<FxHashMap<Global, Option<Rc<Image>>>>,
}

impl<'m> Initial<'m> {
    pub fn new(objects: &Objects<'m>) -> Initial<'m> {
        Initial { interpreter: Interpreter::new(objects.module).into(), images: RefCell::default() }
    }

    pub fn byte(&self, objects: &Objects, [number, at]: [Term; 2]) -> Byte {
        let part = |unknown: Unknown, width| unknown.of(width, number, at);
        let based_on = objects::outside(part(Unknown::Provenance, objects::WIDTH));
        let is_pointer = part(Unknown::Provenance, objects::WIDTH).extract(objects::WIDTH - 1, 1);
        let provenance = is_pointer.choose(memory::provenance(based_on), memory::no_provenance());
        let value =
            Scalar::pointer(provenance, part(Unknown::Bits, 8)).or_poison(part(Unknown::Poison, 1));
        let mut unknown = Byte {
            value,
            shape: part(Unknown::Shape, SHAPE_WIDTH),
            is_written: Term::FALSE,
            ..Byte::plain(value)
        };
        let in_gap = self.in_gap(objects, [number, at]);
        if in_gap != Term::FALSE {
            let state = part(Unknown::Undefined, 2);
            (unknown.value.undef, unknown.padded) = (in_gap & state.is(1), in_gap & state.is(2));
        }
        objects::for_each_arm(number, 0, &Byte::choose, &|number| {
            let global = number.as_constant().and_then(|number| objects.as_global(number));
            let image =
                global.filter(|&it| objects.has_initialiser(it)).and_then(|it| self.image(it));
            image.map_or(unknown, |image| image.byte(objects, at, unknown))
        })
    }

    /// Whether a place is one that an initialiser leaves undefined. A caller gives no pointer to one.
    fn in_gap(&self, objects: &Objects, [number, at]: [Term; 2]) -> Term {
        if objects::is_outside(number) {
            return Term::FALSE;
        }
        Term::any(objects.partly_undefined.iter().map(|&global| {
            let is_it = number.equals(&objects.number(global));
            let within = |gap: &Range<u64>| {
                objects.offset(gap.start).at_most(at) & !objects.offset(gap.end).at_most(at)
            };
            match (is_it != Term::FALSE).then(|| self.image(global)).flatten() {
                Some(image) if image.gaps.len() <= MOST_GAPS => {
                    is_it & Term::any(image.gaps.iter().map(within))
                }
                _ => is_it,
            }
        }))
    }

    fn image(&self, global: Global) -> Option<Rc<Image>> {
        let lay_out = || {
            let mut interpreter = self.interpreter.borrow_mut();
            let contents = interpreter.initial_contents(global).ok()?;
            let pointer_bytes = interpreter.module().types.layout().pointer_bytes();
            budget::charge(contents.bytes.len() as u64 / 8);
            let mut image = Image { contents, gaps: Vec::new(), pointer_bytes };
            for at in 0..image.contents.bytes.len() as u64 {
                if image.contents.defined[at as usize] != 0xff
                    && !image.is_poison(at)
                    && image.address(at).is_none()
                {
                    match image.gaps.last_mut() {
                        Some(gap) if gap.end == at => gap.end += 1,
                        _ => image.gaps.push(at..at + 1),
                    }
                }
            }
            Some(Rc::new(image))
        };
        self.images.borrow_mut().entry(global).or_insert_with(lay_out).clone()
    }

    /// The bytes from which a witness may start to change a global.
    pub fn changeable(&self, objects: &Objects, global: Global) -> Option<Vec<u8>> {
        let is_open = !objects.has_initialiser(global)
            && !survey::is_hidden_state(&objects.module.globals[global]);
        is_open.then(|| self.image(global)).flatten().map(|image| image.contents.bytes.clone())
    }
}

impl Image {
    fn is_poison(&self, at: u64) -> bool {
        self.contents.poison.binary_search(&at).is_ok()
    }

    /// The global and the offset that a byte is part of the address of, and which part it is.
    fn address(&self, at: u64) -> Option<(Global, u64, usize)> {
        let addresses = &self.contents.addresses;
        let (start, address) =
            addresses[addresses.partition_point(|it| it.0 <= at).checked_sub(1)?];
        let Object::Global(global) = address.object else { return None };
        (at - start < self.pointer_bytes).then_some((global, address.offset, (at - start) as usize))
    }

    /// `unknown` stands for whatever is not known.
    fn byte(&self, objects: &Objects, at: Term, unknown: Byte) -> Byte {
        let length = self.contents.bytes.len() as u64;
        let known = |at: u64| {
            let [bits, defined] = [&self.contents.bytes, &self.contents.defined]
                .map(|it| Term::constant(it[at as usize].into(), 8));
            let byte = match self.address(at) {
                Some((global, start, part)) => {
                    let pointer = Scalar::pointer(objects.number(global), objects.offset(start));
                    memory::to_bytes(objects, &pointer)
                        .nth(part)
                        .expect("the byte is part of the pointer")
                }
                None if defined.is(0) == Term::TRUE && !self.is_poison(at) => return unknown,
                None => {
                    let plain =
                        Byte::plain(Scalar::number(bits).or_poison(self.is_poison(at).into()));
                    Byte { padded: !defined.is(0xff), ..plain }
                }
            };
            Byte { shape: unknown.shape, is_written: Term::FALSE, ..byte }
        };
        match at.as_constant() {
            Some(at) if at < length.into() => known(at as u64),
            None if (1..=MOST_TABLE_BYTES as u64).contains(&length) => (1..length)
                .fold(known(0), |other, index| {
                    Byte::choose(at.is(index.into()), known(index), other)
                }),
            _ => unknown,
        }
    }
}
