//! Removes an allocation that is only written, taken from and destroyed.
//!
//! Without its store an owned value lives on, so the takes and destroys must consume the stored
//! values whole, and each of them on every path that returns.

use phizz_ir::ownership::OwnershipOp;
use phizz_ir::{Block, Op, Position, Type, Value};

use super::Optimiser;
use super::available::{Search, Supply};
use super::rebuild::{Part, References};
use super::supply::Store;
use super::uses::{Access, AllocationId, Role};
use crate::Rule;

/// A path that never returns, on which the memory was left holding a value. It starts at an edge,
/// or at the end of a block that has none.
struct OpenEnd {
    value: Value,
    from: Block,
    to: Option<Block>,
}

impl Optimiser<'_, '_> {
    /// Rewrites the takes and destroys to consume the stored values, and tells whether it could.
    pub(super) fn hand_over_references(&mut self, accesses: &[Access], search: &Search) -> bool {
        let stores_references = |access: &Access| match &self.function[access.instruction] {
            node if matches!(node.op, Op::Store { .. }) => !self.is_trivial(node.operands[0]),
            _ => matches!(access.role, Role::Take(_) | Role::Destroy(_)),
        };
        if !accesses.iter().any(stores_references) {
            return true;
        }
        let part = |index: usize, ty| Part {
            ty,
            offset: accesses[index].start,
            leaves: search.leaves(index),
        };
        let mut events = self.stores(accesses);
        events.retain(|&(value, _)| !self.is_trivial(value));
        let is_whole = accesses.iter().enumerate().all(|(index, access)| match access.role {
            Role::Take(ty) | Role::Destroy(ty) => {
                self.find_consumed(access, part(index, ty), &mut events)
            }
            Role::Clobber => !stores_references(access),
            _ => true,
        });
        events.sort_by_key(|&(value, access)| (value, access.point));
        let mut open_ends = Vec::new();
        let mut by_value = events.chunk_by(|left, right| left.0 == right.0);
        if !is_whole || !by_value.all(|events| self.is_always_consumed(events, &mut open_ends)) {
            self.context.count(Rule::MemoptKeepOwnedAllocation);
            return false;
        }

        for &(value, access) in
            events.iter().filter(|event| matches!(event.1.role, Role::Destroy(_)))
        {
            self.ownership(OwnershipOp::Destroy, value, Position::Before(access.instruction));
            self.context.count(Rule::MemoptRewriteDestroy);
        }
        for (index, access) in accesses.iter().enumerate() {
            if let Role::Take(ty) = access.role {
                let value = self.build(access, part(index, ty), &mut References::Moved);
                self.replacements.rename(access.instruction, value);
                self.context.count(Rule::MemoptRewriteTake);
            }
        }
        open_ends.into_iter().for_each(|open_end| self.complete_lifetime(open_end));
        true
    }

    fn is_trivial(&self, value: Value) -> bool {
        self.types.is_trivial(self.function[value].ty)
    }

    /// Lists the whole stored values that make up a part, and tells whether they do. A destroy
    /// does not care about trivial leaves.
    fn find_consumed(&self, access: &Access, part: Part, events: &mut Vec<Store>) -> bool {
        let is_take = matches!(access.role, Role::Take(_));
        if self.types.is_trivial(part.ty) {
            return !is_take || part.leaves.iter().all(|leaf| leaf.content.is_ok());
        }
        match part.origin(|leaf| is_take || leaf.ty == Type::Ref) {
            Some(Supply { value, offset: 0 }) if self.function[value].ty == part.ty => {
                events.push((value, *access));
                true
            }
            _ if part.ty == Type::Ref => false,
            _ => part
                .members(self.types)
                .all(|(_, member)| self.find_consumed(access, member, events)),
        }
    }

    /// Whether each store of one value leads to a take or destroy of it, on every path that returns.
    fn is_always_consumed(&mut self, events: &[Store], open_ends: &mut Vec<OpenEnd>) -> bool {
        let is_store = |event: &Store| event.1.role == Role::Store;
        let blocks = || events.chunk_by(|left, right| left.1.point.block == right.1.point.block);
        let block_of = |events: &[Store]| events[0].1.point.block;
        if blocks()
            .any(|events| events.windows(2).any(|pair| is_store(&pair[0]) == is_store(&pair[1])))
        {
            return false;
        }
        // A block that only consumes is never on the way to another consumer.
        let consuming = blocks().filter(|events| !is_store(&events[0])).map(block_of);
        self.updater.solve(blocks().map(block_of), consuming);
        let storing = blocks().filter(|events| events.last().is_some_and(is_store)).map(block_of);
        let passing = self.updater.live_blocks().iter().copied();
        for from in storing.chain(passing.filter(|&block| !self.updater.defines(block))) {
            let successors = self.flow.graph.successors(from);
            let lost =
                successors.iter().filter(|&&to| !self.updater.is_live(to)).map(|&to| Some(to));
            for to in lost.chain(successors.is_empty().then_some(None)) {
                if self.flow.may_return(self.function, to.unwrap_or(from)) {
                    return false;
                }
                open_ends.push(OpenEnd { value: events[0].0, from, to });
            }
        }
        true
    }

    fn complete_lifetime(&mut self, OpenEnd { value, from, to }: OpenEnd) {
        let end = Position::Before(self.function.terminator(from));
        match to {
            Some(to) => self.on_edge(OwnershipOp::Destroy, value, from, to),
            None => self.ownership(OwnershipOp::Destroy, value, end),
        };
        self.context.count(Rule::MemoptCompleteLifetime);
    }

    pub(super) fn remove_allocation(&mut self, id: AllocationId, accesses: &[Access]) {
        for access in accesses {
            let node = &self.function[access.instruction];
            if let Op::Store { .. } = node.op {
                self.is_unfinished |= self.uses.pointer(node.operands[0]).is_some();
            }
            if self.function.block_of(access.instruction).is_some() {
                self.function.remove(access.instruction);
            }
        }
        for &address in &self.uses.allocations[id].addresses {
            self.function.remove(address);
        }
        self.context.count(Rule::MemoptRemoveAllocation);
    }
}
