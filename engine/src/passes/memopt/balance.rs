//! Ends the owned values that carry a piece from its stores to its loads.
//!
//! No load consumes such a value. Each is destroyed wherever it stops being live: after its last
//! use in a block, or on an edge that bypasses the loads or leaves their loop. The work is grouped
//! by value, since one may feed several phis.

use std::ops::Range;

use phizz_ir::ownership::OwnershipOp;
use phizz_ir::{Block, Position, Value};
use rustc_hash::FxHashMap;

use super::Optimiser;
use super::flow::{Point, latest};
use super::uses::Access;
use crate::{Error, Fault, Rule};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Use {
    value: Value,
    point: Point,
    /// `None` for a copy on an edge that leaves the block.
    load: Option<Value>,
}

#[derive(Default)]
pub struct Lifetimes {
    /// The values that have yet to be consumed.
    definitions: FxHashMap<Value, Point>,
    uses: Vec<Use>,
}

impl Lifetimes {
    pub fn define(&mut self, value: Value, point: Point) {
        self.definitions.insert(value, point);
    }

    pub fn add_use(&mut self, value: Value, point: Point, load: Option<Value>) {
        self.uses.push(Use { value, point, load });
    }
}

impl Optimiser<'_, '_> {
    /// An operand that a phi may consume: the value itself if this is the only way on from its
    /// definition, or else a fresh copy.
    pub(super) fn pass_on_edge(
        &mut self,
        lifetimes: &mut Lifetimes,
        value: Value,
        from: Block,
        to: Block,
    ) -> Value {
        if self.function.block_of(value) == Some(from) && self.flow.graph.successors(from) == [to] {
            lifetimes.definitions.remove(&value);
            self.context.count(Rule::MemoptForwardToPhi);
            return value;
        }
        lifetimes.add_use(value, self.flow.end(from), None);
        self.context.count(Rule::MemoptCopyOnEdge);
        self.on_edge(OwnershipOp::Copy, value, from, to)
    }

    /// The values stand for `bytes` of the allocation, which `takes` must not empty meanwhile.
    pub(super) fn end_lifetimes(
        &mut self,
        mut lifetimes: Lifetimes,
        takes: &[Access],
        bytes: Range<u64>,
    ) -> Result<(), Error> {
        lifetimes.uses.sort_unstable();
        let is_per_phi = self.context.is_planted(Fault::MemSharedInputDestroyedTwice);
        let are_apart = |left: &Use, right: &Use| is_per_phi && left.load.or(right.load).is_none();
        for uses in lifetimes
            .uses
            .chunk_by(|left, right| left.value == right.value && !are_apart(left, right))
        {
            let Some(&definition) = lifetimes.definitions.get(&uses[0].value) else { continue };
            let using = uses.iter().map(|usage| usage.point.block);
            self.updater
                .solve([definition.block], using.filter(|&block| block != definition.block));
            let entries = self.updater.live_blocks().iter().map(|&block| self.flow.start(block));
            for start in entries.chain([definition]).collect::<Vec<_>>() {
                let end = self.end_in_block(uses, start.block);
                let later = &takes[takes.partition_point(|take| take.point < start)..];
                let mut between = later.iter().take_while(|take| take.point < end);
                if self.context.options.is_checked
                    && between.any(|take| take.start < bytes.end && bytes.start < take.end)
                {
                    return Err(self.context.broken("a value is forwarded past a take".into()));
                }
            }
        }
        Ok(())
    }

    /// Destroys a value that is live in a block wherever it does not go on. Gives the last point
    /// at which it is live there.
    fn end_in_block(&mut self, uses: &[Use], block: Block) -> Point {
        let (flow, value) = (self.flow, uses[0].value);
        let successors = flow.graph.successors(block);
        if let Some(last) = latest(uses, flow.end(block), |usage| usage.point)
            && let Use { point, load: Some(load), .. } = uses[last]
            && (!successors.iter().any(|&to| self.updater.is_live(to))
                || uses.len() == 1 && self.context.is_planted(Fault::MemConsumedEachIteration))
        {
            self.ownership(OwnershipOp::Destroy, value, Position::After(load));
            self.context.count(Rule::MemoptDestroyAfterUse);
            return point;
        }
        for &to in successors {
            if !self.updater.is_live(to) && !self.context.is_planted(Fault::MemBypassLeak) {
                self.on_edge(OwnershipOp::Destroy, value, block, to);
                self.context.count(Rule::MemoptDestroyOnEdge);
            }
        }
        flow.end(block)
    }

    pub(super) fn on_edge(
        &mut self,
        op: OwnershipOp,
        value: Value,
        from: Block,
        to: Block,
    ) -> Value {
        let position = self.edges.position(self.function, &self.flow.graph, from, to, self.context);
        self.ownership(op, value, position)
    }
}
