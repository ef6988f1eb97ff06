//! The users of each value, as doubly linked lists, so that every edit takes constant time.

use std::iter::successors;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use phizz_ir::{Function, Value};

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: Value,
    pub position: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Link(u32);
entity_impl!(Link);

struct Neighbours {
    user: Value,
    previous: PackedOption<Link>,
    next: PackedOption<Link>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The value's own operands have consecutive links from here.
    first_operand: u32,
    first_use: PackedOption<Link>,
    count: u32,
}

pub struct Uses {
    entries: SecondaryMap<Value, Entry>,
    links: PrimaryMap<Link, Neighbours>,
}

impl Uses {
    pub fn new(function: &Function) -> Uses {
        let capacity = function.value_capacity();
        let mut uses = Uses {
            entries: SecondaryMap::with_capacity(2 * capacity),
            links: PrimaryMap::with_capacity(2 * capacity),
        };
        uses.entries.resize(capacity);
        for user in function.all_instructions() {
            uses.enrol(user, &function[user].operands);
        }
        uses
    }

    /// Records the operands of an instruction that has just been placed.
    #[inline]
    pub fn enrol(&mut self, user: Value, operands: &[Value]) {
        self.entries[user].first_operand = self.links.len() as u32;
        for &operand in operands {
            let link =
                self.links.push(Neighbours { user, previous: None.into(), next: None.into() });
            self.attach(link, operand);
        }
    }

    /// Forgets the operands of an instruction that has just been removed.
    pub fn withdraw(&mut self, user: Value, operands: &[Value]) {
        for (position, &operand) in operands.iter().enumerate() {
            self.detach(self.link(Use { user, position }), operand);
        }
    }

    pub fn transfer(&mut self, place: Use, from: Value, to: Value) {
        let link = self.link(place);
        self.detach(link, from);
        self.attach(link, to);
    }

    pub fn count(&self, value: Value) -> usize {
        self.entries[value].count as usize
    }

    pub fn of(&self, value: Value) -> impl Iterator<Item = Use> {
        let first = self.entries[value].first_use.expand();
        successors(first, |&link| self.links[link].next.expand()).map(|link| {
            let user = self.links[link].user;
            Use { user, position: link.index() - self.entries[user].first_operand as usize }
        })
    }

    /// The user of a value that has exactly one use.
    pub fn sole_user(&self, value: Value) -> Option<Value> {
        self.of(value).next().filter(|_| self.count(value) == 1).map(|only| only.user)
    }

    fn link(&self, place: Use) -> Link {
        Link::new(self.entries[place.user].first_operand as usize + place.position)
    }

    #[inline]
    fn attach(&mut self, link: Link, value: Value) {
        let entry = &mut self.entries[value];
        let next = std::mem::replace(&mut entry.first_use, link.into());
        entry.count += 1;
        (self.links[link].previous, self.links[link].next) = (None.into(), next);
        if let Some(next) = next.expand() {
            self.links[next].previous = link.into();
        }
    }

    fn detach(&mut self, link: Link, value: Value) {
        let Neighbours { previous, next, .. } = self.links[link];
        self.entries[value].count -= 1;
        match previous.expand() {
            Some(previous) => self.links[previous].next = next,
            None => self.entries[value].first_use = next,
        }
        if let Some(next) = next.expand() {
            self.links[next].previous = previous;
        }
    }
}
