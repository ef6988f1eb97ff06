//! Edits that can be undone. Restoration points nest, and a rollback gives back identical IR.
//!
//! Below the log, every write to the function also toggles a hash of what it overwrote and of what
//! it wrote into a fingerprint. A rollback that misses anything leaves the wrong fingerprint.

use std::hash::{BuildHasher, Hash};
use std::ops::Deref;

use cranelift_entity::SecondaryMap;
use phizz_ir::{CastOp, Flags, Function, Node, Op, Position, Sign, Type, Value};
use rustc_hash::FxBuildHasher;

use crate::uses::{Use, Uses};
use crate::{Fault, Faults, Rule};

/// What promotion has made of an instruction's upper bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    #[default]
    Untouched,
    /// It is an extension of its low `bits`, wherever the narrow instruction was not poison.
    Extended { bits: u8, sign: Sign },
    /// It was widened under both kinds of extension, or under a mask.
    Unusable,
}

/// A node without its operands.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Header {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
}

/// What was done, with the state that it replaced.
enum Edit {
    Operand(Use, Value),
    Header(Value, Header),
    Origin(Value, Origin),
    Insertion(Value),
    Movement(Value, Position),
    Removal(Value, Position),
    /// A rule that counts once it is committed.
    Applied(Rule),
}

#[derive(Clone, Copy)]
pub struct Point {
    edits: usize,
    fingerprint: u64,
}

/// A function, which it dereferences to, with the edits made since the last commit.
pub struct Transaction<'a> {
    function: &'a mut Function,
    uses: Uses,
    origins: SecondaryMap<Value, Origin>,
    log: Vec<Edit>,
    /// The handles of insertions that were undone. Reusing them keeps later passes' tables small.
    spare: Vec<Value>,
    fingerprint: u64,
    is_intact: bool,
    planted: Faults,
}

impl<'a> Transaction<'a> {
    pub fn new(function: &'a mut Function, planted: Faults) -> Transaction<'a> {
        Transaction {
            uses: Uses::new(function),
            function,
            origins: SecondaryMap::new(),
            log: Vec::new(),
            spare: Vec::new(),
            fingerprint: 0,
            is_intact: true,
            planted,
        }
    }

    pub fn uses(&self) -> &Uses {
        &self.uses
    }

    pub fn origin(&self, value: Value) -> Origin {
        self.origins[value]
    }

    /// Whether every rollback so far restored the function.
    pub fn is_intact(&self) -> bool {
        self.is_intact
    }

    /// Constants are in no block, so making one is not an edit.
    pub fn constant(&mut self, op: Op, ty: Type) -> Value {
        self.function.constant(op, ty)
    }

    pub fn integer(&mut self, ty: Type, bits: u128) -> Value {
        self.function.integer(ty, bits)
    }

    pub fn set_operand(&mut self, place: Use, value: Value) {
        let old = self.write_operand(place, value);
        self.log.push(Edit::Operand(place, old));
    }

    pub fn replace_uses(&mut self, value: Value, replacement: Value) {
        debug_assert_ne!(value, replacement);
        for _ in 0..self.uses.count(value) {
            let place = self.uses.of(value).next().expect("the count is that of the list");
            self.set_operand(place, replacement);
        }
    }

    pub fn set_header(&mut self, value: Value, header: Header) {
        let old = self.write_header(value, header);
        self.log.push(Edit::Header(value, old));
    }

    pub fn set_origin(&mut self, value: Value, origin: Origin) {
        let old = self.write_origin(value, origin);
        self.log.push(Edit::Origin(value, old));
    }

    pub fn insert(&mut self, node: Node, position: Position) -> Value {
        let value = match self.spare.pop() {
            Some(value) => {
                self.function[value] = node;
                value
            }
            None => self.function.create(node),
        };
        self.place(value, position);
        self.log.push(Edit::Insertion(value));
        value
    }

    pub fn move_to(&mut self, value: Value, position: Position) {
        let old = self.unplace(value);
        self.place(value, position);
        self.log.push(Edit::Movement(value, old));
    }

    /// The instruction stays allocated, but no longer counts as a user.
    pub fn remove(&mut self, value: Value) {
        let old = self.unplace(value);
        self.log.push(Edit::Removal(value, old));
    }

    pub fn note(&mut self, rule: Rule) {
        self.log.push(Edit::Applied(rule));
    }

    pub fn point(&self) -> Point {
        Point { edits: self.log.len(), fingerprint: self.fingerprint }
    }

    /// Undoes all that followed `point`, and tells whether there was anything.
    pub fn roll_back(&mut self, point: Point) -> bool {
        let any = self.log.len() > point.edits;
        while self.log.len() > point.edits {
            match self.log.pop().expect("the log is not empty") {
                Edit::Operand(..)
                    if self.planted.contains(Fault::ExtRollbackKeepsRedirect)
                        && let Some(&Edit::Insertion(new)) = self.log.last()
                        && self[new].op == Op::Cast(CastOp::Trunc) => {}
                Edit::Operand(place, old) => _ = self.write_operand(place, old),
                Edit::Header(value, old) => _ = self.write_header(value, old),
                Edit::Origin(value, old) => _ = self.write_origin(value, old),
                Edit::Insertion(value) => {
                    self.unplace(value);
                    self.spare.push(value);
                }
                Edit::Movement(value, old) => {
                    self.unplace(value);
                    self.place(value, old);
                }
                Edit::Removal(value, old) => self.place(value, old),
                Edit::Applied(_) => {}
            }
        }
        self.is_intact &= self.fingerprint == point.fingerprint;
        any
    }

    /// Makes the edits final, and gives the rules that were noted with them.
    pub fn commit(&mut self) -> impl Iterator<Item = Rule> {
        self.log.drain(..).filter_map(|edit| match edit {
            Edit::Applied(rule) => Some(rule),
            _ => None,
        })
    }

    fn toggle(&mut self, fact: impl Hash) {
        // The hash alone is nearly linear, so that different facts could cancel.
        let hash = FxBuildHasher.hash_one(fact);
        self.fingerprint ^= hash.wrapping_mul(hash >> 32 | 1);
    }

    fn write_operand(&mut self, place: Use, value: Value) -> Value {
        let old = std::mem::replace(&mut self.function[place.user].operands[place.position], value);
        self.uses.transfer(place, old, value);
        self.toggle((place, old));
        self.toggle((place, value));
        old
    }

    fn write_header(&mut self, value: Value, header: Header) -> Header {
        let Node { op, ty, flags, .. } = &mut self.function[value];
        let old = Header { op: *op, ty: *ty, flags: *flags };
        (*op, *ty, *flags) = (header.op, header.ty, header.flags);
        self.toggle((value, old));
        self.toggle((value, header));
        old
    }

    fn write_origin(&mut self, value: Value, origin: Origin) -> Origin {
        let old = std::mem::replace(&mut self.origins[value], origin);
        self.toggle((value, old));
        self.toggle((value, origin));
        old
    }

    fn place(&mut self, value: Value, position: Position) {
        self.function.insert(value, position);
        self.uses.enrol(value, &self.function[value].operands);
        self.toggle((value, self.next(value)));
    }

    /// Gives the position that the instruction had. Terminators are never moved.
    fn unplace(&mut self, value: Value) -> Position {
        let next = self.next(value);
        self.toggle((value, next));
        self.function.remove(value);
        self.uses.withdraw(value, &self.function[value].operands);
        Position::Before(next.expect("a terminator follows"))
    }
}

impl Deref for Transaction<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rollback_that_misses_any_edit_is_noticed() {
        let text = "define i8 @f(i8 %x, i8 %y) {\n%a = add i8 %x, %x\n%b = add i8 %y, %y\n\
                    %c = add i8 %y, 1\nret i8 %a\n}";
        for lost in 0..8 {
            let mut module = phizz_ir::text::parse(text).unwrap().module;
            let function = module.functions.values_mut().next().unwrap();
            let values: Vec<_> = function.all_instructions().collect();
            let [x, y] = [0, 1].map(|index| function.parameter(index));
            let mut edits = Transaction::new(function, Faults::default());
            let point = edits.point();
            edits.replace_uses(x, y);
            edits.set_header(values[0], Header { op: Op::Select, ty: Type::I8, flags: Flags::NSW });
            edits.set_origin(values[0], Origin::Unusable);
            edits.move_to(values[0], Position::After(values[1]));
            edits.remove(values[2]);
            edits.insert(Node::new(Op::Freeze, Type::I8, &[x]), Position::Before(values[3]));
            let is_tampered = lost < edits.log.len();
            if is_tampered {
                edits.log.remove(lost);
            }
            edits.roll_back(point);
            assert_eq!(edits.is_intact(), !is_tampered, "edit {lost}");
        }
    }
}
