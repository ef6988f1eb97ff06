//! The meaning of the operations on references.
//!
//! An optimiser may add, remove and move copies, so a count is only known once the call is over.
//! From an object's first use until then its count is kept here, and its bytes in memory are open.
//! Using an object whose count is zero is undefined behaviour.

use rustc_hash::FxHashMap;

use super::datum::{Datum, ObjectId, State};
use super::decode::{Shape, Step};
use super::execute::Activation;
use super::memory::{Area, Memory, Place};
use super::{Cause, Observer, Open, Undefined};
use crate::Type;
use crate::ownership::{OwnershipOp, PAYLOAD_OFFSET};

/// A call may not start with a higher count, so that none can overflow.
const HIGHEST_INITIAL_COUNT: u128 = u32::MAX as u128;

pub struct Counted {
    place: Place,
    count: u64,
}

/// The counted objects that a call has used, by their addresses.
pub type Counts = FxHashMap<(ObjectId, u64), Counted>;

impl Memory<'_> {
    fn counted(&mut self, reference: &Datum) -> Result<&mut Counted, Cause> {
        let (link, offset) = reference.as_address().ok_or(Undefined::Reference)?;
        let address = (self.root(link), offset);
        if !self.counts.contains_key(&address) {
            let place = self.access(reference, PAYLOAD_OFFSET + 8, 8, true)?;
            let count = self.load(place, 64, false);
            if place.area == Area::Stack
                || !count.is_defined()
                || count.bits > HIGHEST_INITIAL_COUNT
            {
                return Err(Undefined::Reference.into());
            }
            self.store(place, 64, &Datum::unknown(64, State::Open));
            self.counts.insert(address, Counted { place, count: count.bits as u64 });
        }
        Ok(self.counts.get_mut(&address).expect("the object has been entered"))
    }

    /// Uses the object of each reference among a value's leaves, and adds `change` to its count.
    fn use_objects(&mut self, shape: &Shape, leaves: &[Datum], change: i64) -> Result<(), Cause> {
        for (leaf, _) in leaves.iter().zip(&shape.leaves).filter(|(_, leaf)| leaf.0 == Type::Ref) {
            let counted = self.counted(leaf)?;
            if counted.count == 0 {
                return Err(Undefined::Freed.into());
            }
            counted.count = counted.count.wrapping_add_signed(change);
        }
        Ok(())
    }

    fn destroy_stored(&mut self, shape: &Shape, address: &Datum) -> Result<(), Cause> {
        let start = self.access(address, shape.size, 1, true)?;
        let load = |&(ty, offset): &(Type, u64)| {
            self.load(
                Place { at: start.at + offset as usize, ..start },
                self.module.types.bits(ty),
                false,
            )
        };
        let leaves: smallvec::SmallVec<[Datum; 4]> = shape.leaves.iter().map(load).collect();
        self.use_objects(shape, &leaves, -1)
    }

    /// Leaves poison where a value was.
    fn empty(&mut self, shape: &Shape, address: &Datum) -> Result<(), Cause> {
        let start = self.access(address, shape.size, 1, true)?;
        for &(ty, offset) in &shape.leaves {
            let place = Place { at: start.at + offset as usize, ..start };
            self.store(place, self.module.types.bits(ty), &Datum::spoilt(State::Poison));
        }
        Ok(())
    }

    /// Writes the final counts to memory, unless the program has written over one by itself.
    pub fn publish_counts(&mut self) -> Result<(), Cause> {
        for Counted { place, count } in std::mem::take(&mut self.counts).into_values() {
            if self.load(place, 64, false) != Datum::unknown(64, State::Open) {
                return Err(Open::Count.into());
            }
            self.store(place, 64, &Datum::defined(count.into()));
        }
        Ok(())
    }
}

impl<O: Observer> Activation<'_, '_, O> {
    #[inline(never)]
    pub(super) fn ownership(&mut self, op: OwnershipOp, step: &Step) -> Result<(), Cause> {
        use OwnershipOp::*;
        let [first, second, index] = step.operands;
        let shape = &self.code.shapes[index as usize];
        let (operand, result) = (first as usize, step.result as usize);
        let transfer =
            |result, address| Step { result, operands: [address, 1, index], ..step.clone() };
        match op {
            Make => {
                self.memory.counted(&self.frame[operand])?.count += 1;
                self.frame[result] = self.frame[operand];
            }
            Read => {
                self.memory.use_objects(shape, &self.frame[operand..], 0)?;
                let place = self.memory.counted(&self.frame[operand])?.place;
                let payload = Place { at: place.at + PAYLOAD_OFFSET as usize, ..place };
                self.frame[result] = self.memory.load(payload, 64, false);
            }
            Copy | Borrow => {
                self.memory.use_objects(shape, &self.frame[operand..], (op == Copy).into())?;
                self.frame.copy_within(operand..operand + shape.leaves.len(), result);
            }
            EndBorrow => self.memory.use_objects(shape, &self.frame[operand..], 0)?,
            Destroy => self.memory.use_objects(shape, &self.frame[operand..], -1)?,
            LoadCopy | LoadBorrow | LoadTake => {
                self.transfer_aggregate(&transfer(step.result, first), false)?;
                self.memory.use_objects(shape, &self.frame[result..], (op == LoadCopy).into())?;
                if op == LoadTake {
                    self.memory.empty(shape, &self.frame[operand])?;
                }
            }
            Assign => {
                self.memory.destroy_stored(shape, &self.frame[second as usize])?;
                self.transfer_aggregate(&transfer(first, second), true)?;
            }
            DestroyAt => {
                self.memory.destroy_stored(shape, &self.frame[second as usize])?;
                self.memory.empty(shape, &self.frame[second as usize])?;
            }
        }
        Ok(self.spend(shape.leaves.len() as u64)?)
    }
}
