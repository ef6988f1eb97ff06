//! Puts a load's value together from the largest available pieces, and narrower loads of the rest.

use phizz_ir::ownership::OwnershipOp;
use phizz_ir::{Builder, Op, Position, Type, Types, Value};

use super::Optimiser;
use super::available::{Leaf, Supply, path_to};
use super::uses::Access;
use crate::passes::legalise::alignment_at;
use crate::{Fault, Rule};

/// A member, at any depth, of what an access reads.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub ty: Type,
    /// From the start of the allocation.
    pub offset: u64,
    pub leaves: &'a [Leaf],
}

impl<'a> Part<'a> {
    /// The members that have leaves, each with its index.
    pub fn members(self, types: &Types) -> impl Iterator<Item = (u32, Part<'a>)> {
        let mut rest = self.leaves;
        (0..).zip(types.members(self.ty)).filter_map(move |(index, (ty, offset))| {
            let leaves = rest.split_off(..types.leaf_count(ty) as usize)?;
            (!leaves.is_empty())
                .then_some((index, Part { ty, offset: self.offset + offset, leaves }))
        })
    }

    /// The place in one stored value from which all the `wanted` leaves come, in order.
    pub fn origin(self, wanted: impl Fn(&&Leaf) -> bool) -> Option<Supply> {
        let mut origins = self.leaves.iter().filter(wanted).map(|leaf| {
            let Supply { value, offset } = leaf.content.ok()?;
            Some(Supply { value, offset: offset.checked_sub(leaf.offset - self.offset)? })
        });
        let first = origins.next()?;
        first.filter(|_| origins.all(|origin| origin == first))
    }

    fn is_missing(self) -> bool {
        self.leaves.iter().all(|leaf| leaf.content.is_err())
    }
}

/// How an aggregate gets the references among its pieces.
pub enum References<'a> {
    /// It borrows them. These borrows have yet to be ended.
    Borrowed(&'a mut Vec<Value>),
    /// It consumes the stored values themselves.
    Moved,
}

impl Optimiser<'_, '_> {
    /// Has a load's users use stored values, and tells whether it did. The load stays in place.
    pub(super) fn promote(&mut self, load: &Access, ty: Type, leaves: &[Leaf]) -> bool {
        leaves.iter().filter_map(|leaf| leaf.content.err()).for_each(|why| self.context.count(why));
        let (part, instruction) = (Part { ty, offset: load.start, leaves }, load.instruction);
        let is_borrow = self.function[instruction].op == Op::Ownership(OwnershipOp::LoadBorrow);
        let borrow = is_borrow.then(|| self.uses.borrows.remove(&instruction).unwrap_or_default());
        if part.is_missing() {
            return false;
        } else if borrow.as_ref().is_some_and(|borrow| borrow.is_reborrowed)
            && !self.context.is_planted(Fault::MemReborrowLeak)
        {
            self.context.count(Rule::MemoptDeclineReborrow);
            return false;
        }
        let mut value = match self.types.is_trivial(ty) {
            true => self.build(load, part, &mut References::Moved),
            false => self.build_copy(load, part),
        };
        if let Some(borrow) = borrow {
            for end in borrow.ends {
                self.ownership(OwnershipOp::Destroy, value, Position::After(end));
                self.context.count(Rule::MemoptDestroyAfterBorrow);
            }
            value = self.ownership(OwnershipOp::Borrow, value, Position::Before(instruction));
        }
        self.replacements.rename(instruction, value);
        self.context.count(Rule::MemoptPromoteLoad);
        true
    }

    /// A load may run more often than its stores, so it consumes nothing that they provide.
    fn build_copy(&mut self, load: &Access, part: Part) -> Value {
        let (mut borrows, here) = (Vec::new(), Position::Before(load.instruction));
        let value = match self.whole(part) {
            Some(supply) => self.piece(load, part, supply),
            None => self.build(load, part, &mut References::Borrowed(&mut borrows)),
        };
        let copy = self.ownership(OwnershipOp::Copy, value, here);
        self.context.count(Rule::MemoptCopyAtLoad);
        for borrow in borrows {
            self.ownership(OwnershipOp::EndBorrow, borrow, here);
        }
        copy
    }

    /// Recurses no deeper than the type is nested.
    pub(super) fn build(
        &mut self,
        load: &Access,
        part: Part,
        references: &mut References,
    ) -> Value {
        let (here, is_trivial) =
            (Position::Before(load.instruction), self.types.is_trivial(part.ty));
        match (self.whole(part), &mut *references) {
            (Some(supply), _) if is_trivial => self.piece(load, part, supply),
            (Some(supply), References::Moved) => supply.value,
            (Some(supply), References::Borrowed(borrows)) => {
                let piece = self.piece(load, part, supply);
                borrows.push(self.ownership(OwnershipOp::Borrow, piece, here));
                self.context.count(Rule::MemoptBorrowPiece);
                borrows[borrows.len() - 1]
            }
            (None, _) if part.is_missing() => {
                let narrow = self.narrow_load(load, part);
                if let (References::Borrowed(borrows), false) = (references, is_trivial) {
                    borrows.push(narrow);
                }
                narrow
            }
            (None, _) => {
                self.context.count(Rule::MemoptRebuildAggregate);
                let mut aggregate = self.function.constant(Op::Poison, part.ty);
                for (index, member) in part.members(self.types) {
                    let operands = [aggregate, self.build(load, member, references)];
                    let mut builder = Builder::new(self.function, here);
                    aggregate = builder.instruction(Op::InsertValue(index), part.ty, &operands);
                }
                aggregate
            }
        }
    }

    /// The one piece of a stored value, or of a memory copy, that is all of a part.
    fn whole(&self, part: Part) -> Option<Supply> {
        part.origin(|_| true).filter(|&Supply { value, offset }| match self.function[value].ty {
            // Its padding must be part of the copy too, or it may lie beyond the original.
            Type::Void => {
                let length = self.function.constant_bits(self.function[value].operands[2]);
                length >= Some((offset + self.types.store_size(part.ty)).into())
            }
            stored => path_to(self.types, stored, offset, part.ty).is_some(),
        })
    }

    fn narrow_load(&mut self, load: &Access, part: Part) -> Value {
        self.context.count(Rule::MemoptNarrowLoad);
        let (node, offset) = (&self.function[load.instruction], part.offset - load.start);
        let op = match node.op {
            Op::Load { alignment } => Op::Load { alignment: alignment_at(alignment, offset) },
            _ if self.types.is_trivial(part.ty) => Op::Load { alignment: 1 },
            _ => Op::Ownership(OwnershipOp::LoadBorrow),
        };
        let base = node.operands[0];
        let mut builder = Builder::new(self.function, Position::Before(load.instruction));
        let address = builder.offset(base, offset as i64);
        builder.instruction(op, part.ty, &[address])
    }

    /// Adds a copy, a borrow, a borrow's end or a destroy.
    pub(super) fn ownership(&mut self, op: OwnershipOp, value: Value, position: Position) -> Value {
        let has_result = matches!(op, OwnershipOp::Copy | OwnershipOp::Borrow);
        let ty = if has_result { self.function[value].ty } else { Type::Void };
        Builder::new(self.function, position).instruction(Op::Ownership(op), ty, &[value])
    }
}
