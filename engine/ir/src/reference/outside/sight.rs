//! What a function outside the module can see when it is called.
//!
//! It sees its arguments and what they point to. It also sees the buffers, the exported
//! variables and the objects that have escaped, unless a promise keeps it from them. A local object
//! has a number for as long as it is known outside. One that is only lent gets a new number each time,
//! since a compiler may lend another with the same contents.

use std::sync::Arc;

use super::OutsideCall;
use crate::annotation::{Access, Promise};
use crate::event::{Event, WriteBase};
use crate::input::Input;
use crate::outcome::{Contents, LocalObject, Object};
use crate::reference::datum::{Datum, ObjectId};
use crate::reference::memory::{Memory, Place};
use crate::reference::{Cause, Machine};
use crate::{FunctionId, Global, Linkage};

/// The contents of a larger object are compared only at the end.
const MOST_SEEN_BYTES: u64 = 16 << 10;
const SEEN_BYTES_IN_A_STEP: u64 = 32;

/// The objects that one callee has been shown, and the links to those that it can reach from them.
#[derive(Default)]
struct Sight {
    seen: Vec<Arc<Contents>>,
    reachable: Vec<ObjectId>,
    kept: Vec<LocalObject>,
}

impl<'a> Machine<'a> {
    /// The event for a call whose arguments are in `passed`, without its reply.
    pub(super) fn observe(
        &mut self,
        call: &OutsideCall<'a, '_>,
        is_ordered: bool,
    ) -> Result<Event, Cause> {
        let (mut arguments, mut alternatives, mut sight) =
            (Vec::new(), Vec::new(), Sight::default());
        let can_keep = is_ordered && !call.is_known;
        for (position, ty, first) in self.arguments(&call.subject) {
            let links = self.update(first, ty, |_, scalars| {
                Vec::from_iter(scalars.iter().filter_map(|it| Some(it.as_address()?.0)))
            });
            let (memory, position) = (&mut self.memory, position as usize);
            let pointer = links.first().copied().filter(|_| ty.is_pointer());
            let is_copy = call.signature.parameters[position].attributes.byval.is_some();
            let (kept, others): (Vec<_>, Vec<_>) =
                links.into_iter().partition(|&it| can_keep && !is_copy && memory.may_keep(it));
            let origin =
                pointer.map(|_| WriteBase::Passed { call: memory.outside.ordered_calls, position });
            for &link in &kept {
                memory.outside.passed.extend(origin.map(|base| (base, self.passed[first])));
                memory.escape(link, origin);
            }
            let look = |link| memory.look(link, true, can_keep.then_some(&mut sight.reachable));
            let contents = pointer.map(look).transpose()?.flatten();
            sight.kept.extend(
                pointer
                    .filter(|_| !kept.is_empty() && contents.is_some())
                    .and_then(|it| memory.as_local_object(it)),
            );
            let lent = Vec::from_iter(others.into_iter().filter_map(|it| memory.lend(it)));
            if let Some((contents, object)) =
                contents.zip(pointer.and_then(|it| memory.outside_name(it)))
            {
                let renamed = || Arc::new(Contents { object, ..(*contents).clone() });
                sight.seen.push(if contents.object == object { contents } else { renamed() });
            }
            self.describe(first, ty, &mut arguments, &mut alternatives);
            lent.into_iter().rev().for_each(|loan| self.memory.take_back(loan));
        }
        // A function such as `exit` runs handlers.
        if !call.is_known || call.promises(&Promise::NoReturn) && !call.is_trap {
            self.memory.look_around(call.input, can_keep, &mut sight)?;
        }
        let (callee, site, Sight { seen, mut kept, .. }) = (call.callee, call.site, sight);
        kept.sort_unstable_by_key(|it| it.number);
        kept.dedup();
        Ok(Event {
            callee,
            site,
            is_ordered,
            arguments,
            alternatives,
            seen,
            kept,
            printed: None,
            reply: None,
        })
    }
}

impl Memory<'_> {
    /// The objects that any function can reach without being given a pointer, but for its own replies.
    pub(super) fn public_objects(&self, input: &Input) -> impl Iterator<Item = ObjectId> {
        let first = self.buffers().start;
        let replies = [input.results, input.writes].map(|it| Some(first + it?.buffer.as_u32()));
        let buffers = self.buffers().filter(move |&id| !replies.contains(&Some(id)));
        self.outside.variables.1.iter().copied().chain(buffers)
    }

    /// Only the variables that an entry needs count, so that the rest of its file changes no reply.
    /// Without an entry all do, since a wrong compilation may have stopped using one.
    pub(super) fn choose_variables(&mut self, entry: Option<FunctionId>) {
        if entry.is_none() || entry != self.outside.variables.0 {
            let module = self.module;
            let all = entry.map_or_else(
                || module.globals.keys().collect(),
                |it| module.needed_by(&[it], &[]).1,
            );
            let is_public = |&id: &Global| {
                module.globals[id].linkage == Linkage::External && !module.globals[id].read_only
            };
            self.outside.variables =
                (entry, all.into_iter().filter(is_public).map(Global::as_u32).collect());
        }
    }

    fn look_around(
        &mut self,
        input: &Input,
        can_keep: bool,
        sight: &mut Sight,
    ) -> Result<(), Cause> {
        let escaped = self.outside.escaped.iter().map(|it| it.0);
        let mut links = Vec::from_iter(escaped.chain(self.public_objects(input)));
        links.append(&mut sight.reachable);
        let mut shown = rustc_hash::FxHashSet::from_iter(sight.seen.iter().map(|it| it.object));
        let mut next = 0;
        while let Some(&link) = links.get(next) {
            if self.outside_name(link).is_some_and(|object| !shown.contains(&object))
                && let Some(contents) = self.look(link, false, can_keep.then_some(&mut links))?
            {
                shown.insert(contents.object);
                sight.kept.extend(self.as_local_object(link));
                sight.seen.push(contents);
            }
            next += 1;
        }
        Ok(())
    }

    /// Reads a whole object, if the callee may. With `reachable`, the objects that it points to escape.
    fn look(
        &mut self,
        link: ObjectId,
        is_argument: bool,
        reachable: Option<&mut Vec<ObjectId>>,
    ) -> Result<Option<Arc<Contents>>, Cause> {
        let (id, size) = (self.root(link), self.objects[link as usize].size);
        if !(1..=MOST_SEEN_BYTES).contains(&size)
            || !self.is_data(id)
            || !self.permits(link, Access::READ, is_argument)
        {
            return Ok(None);
        }
        let place = self.access(&Datum::address(link, 0), size, 1, false)?;
        self.outside.steps += size / SEEN_BYTES_IN_A_STEP;
        if let Some(reachable) = reachable {
            for inner in self.links_at(place, size) {
                if self.may_keep(inner) && self.permits(inner, Access::READ, false) {
                    self.escape(inner, None);
                    reachable.push(inner);
                }
            }
        }
        // A local object that is only lent gets its number from the caller.
        let object = self.outside_name(id).unwrap_or(Object::Local(u32::MAX));
        let contents = self.contents_at(object, place, size);
        let snapshot =
            self.outside.snapshots.entry(id).or_insert_with(|| Arc::new(contents.clone()));
        if **snapshot != contents {
            *snapshot = Arc::new(contents);
        }
        Ok(Some(snapshot.clone()))
    }

    pub(super) fn as_local_object(&self, link: ObjectId) -> Option<LocalObject> {
        let (number, object) = (self.outside.name(self.root(link))?, &self.objects[link as usize]);
        Some(LocalObject { number, size: object.size, alignment: object.alignment })
    }

    /// The link of each address among some bytes.
    pub(super) fn links_at(&self, place: Place, size: u64) -> Vec<ObjectId> {
        let (region, range) = (self.region(place.area), place.at..place.at + size as usize);
        let special = region.plain(range.clone()).is_none().then_some(range).into_iter().flatten();
        let mut links = Vec::from_iter(special.filter_map(|at| region.address_link(at)));
        links.dedup();
        links
    }

    fn escape(&mut self, link: ObjectId, origin: Option<WriteBase>) {
        let id = self.root(link);
        if !self.is_data(id) || self.is_read_only(id) {
            return;
        }
        let is_new = self.outside_name(id).is_none();
        if is_new {
            self.give_name(id);
        }
        let Memory { outside, objects, .. } = self;
        outside.escaped.retain(|&(other, _)| !is_new || objects[other as usize].root != id);
        if outside.escaped.iter().all(|&(other, _)| other != link) {
            outside.escaped.push((link, origin));
        }
    }

    pub(super) fn give_name(&mut self, id: ObjectId) -> Option<u32> {
        self.outside.next_name += 1;
        self.outside.names.insert(id, self.outside.next_name)
    }

    /// Gives a local object a number for the moment. Gives the object, with the number that it had.
    fn lend(&mut self, link: ObjectId) -> Option<(ObjectId, Option<u32>)> {
        let id = self.root(link);
        (self.is_local(id) && self.is_alive(id)).then(|| (id, self.give_name(id)))
    }

    fn take_back(&mut self, (id, name): (ObjectId, Option<u32>)) {
        match name {
            Some(name) => self.outside.names.insert(id, name),
            None => self.outside.names.remove(&id),
        };
    }
}
