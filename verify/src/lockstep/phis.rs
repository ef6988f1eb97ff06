//! The relation between the two functions' phis.
//!
//! Each of the target's phis is conjectured to refine one of the source's, perhaps extended, or to
//! keep the value that it starts with. A conjecture must hold on every edge into its block. The
//! edges that close a loop are checked last, assuming all conjectures: that is the induction.

use phizz_ir::{Block, Sign, Value};
use strum::VariantArray;

use super::stretch::extended;
use super::{Edge, Failure, Side, Step, Walk};
use crate::scalar::Leaves;

/// The most of the source's phis that one of the target's is tried against.
const MOST_CANDIDATES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Conjecture {
    /// In the target.
    pub phi: Value,
    /// The source's phi and how it is extended, or `None` for a value that never changes.
    pub follows: Option<(Value, Sign)>,
}

#[derive(Clone)]
pub struct Relation {
    conjecture: Conjecture,
    value: Leaves,
}

impl Walk<'_> {
    pub(super) fn enter_phis(&mut self, [ours, theirs]: [Block; 2]) {
        let (source, target, types) =
            (self.source.function, self.target.function, &self.pair.module.types);
        let entries = self.visits[ours].entries.clone();
        for phi in source.phis(ours) {
            let node = &source[phi];
            let first = node.incoming_from(entries[0].from[0]);
            let is_steady = node.incoming().all(|(from, value)| {
                !self.graph.is_reachable(from)
                    || !self.graph.is_retreating(from, ours)
                    || value == phi
                    || Some(value) == first
            });
            let common = self.common_entry(0, phi, &entries).filter(|_| is_steady);
            self.source.values[phi] =
                common.unwrap_or_else(|| self.undef.unknown(types, node.ty, true));
        }
        for phi in target.phis(theirs) {
            let relation = self.relate(phi, ours, &entries);
            self.target.values[phi] = match &relation {
                Some(relation) => relation.value.clone(),
                None => self.undef.unknown(types, target[phi].ty, true),
            };
            self.visits[ours].relations.extend(relation);
        }
    }

    fn incoming(&mut self, side: usize, phi: Value, edge: &Edge) -> Leaves {
        let own: &Side = [&self.source, &self.target][side];
        let value =
            own.function[phi].incoming_from(edge.from[side]).expect("the function is valid");
        own.get(value, &mut self.objects, &mut self.undef)
    }

    /// The value that a phi takes on all these edges, if they agree.
    fn common_entry(&mut self, side: usize, phi: Value, entries: &[Edge]) -> Option<Leaves> {
        let first = self.incoming(side, phi, &entries[0]);
        entries[1..].iter().all(|edge| self.incoming(side, phi, edge) == first).then_some(first)
    }

    /// The likeliest conjecture that holds on the edges that enter the source's `block`.
    fn relate(&mut self, phi: Value, block: Block, entries: &[Edge]) -> Option<Relation> {
        let (source, target) = (self.source.function, self.target.function);
        let steady = Conjecture { phi, follows: None };
        let steady = self
            .common_entry(1, phi, entries)
            .filter(|_| !self.withdrawn.contains(&steady))
            .map(|value| Relation { conjecture: steady, value });
        if steady.is_some() && !self.is_header(block) {
            return steady;
        }
        let origin = self.origins.get(&phi).copied();
        let is_here = |&value: &Value| {
            cranelift_entity::EntityRef::index(value) < source.value_capacity()
                && source.block_of(value) == Some(block)
                && source[value].op == phizz_ir::Op::Phi
        };
        let others =
            source.phis(block).filter(|&other| Some(other) != origin).take(MOST_CANDIDATES);
        let model = self.incoming(1, phi, &entries[0]);
        for ours in origin.filter(is_here).into_iter().chain(others) {
            let signs = if source[ours].ty == target[phi].ty { 1 } else { 2 };
            for &sign in &Sign::VARIANTS[..signs] {
                let conjecture = Conjecture { phi, follows: Some((ours, sign)) };
                let relation = Relation {
                    conjecture,
                    value: extended(&self.source.values[ours], &model, sign),
                };
                if !self.withdrawn.contains(&conjecture)
                    && entries.iter().all(|edge| self.holds(&relation, edge))
                {
                    return Some(relation);
                }
            }
        }
        steady
    }

    fn holds(&mut self, relation: &Relation, edge: &Edge) -> bool {
        let theirs = self.incoming(1, relation.conjecture.phi, edge);
        let ours = match relation.conjecture.follows {
            Some((phi, sign)) => extended(&self.incoming(0, phi, edge), &theirs, sign),
            None => relation.value.clone(),
        };
        self.prover.refines_given(&theirs, &ours, Some(edge.facts))
    }

    pub(super) fn close_loop(&mut self, edge: Edge, header: Block) -> Step {
        let relations = self.visits[header].relations.clone();
        match relations.iter().find(|relation| !self.holds(relation, &edge)) {
            Some(relation) => Err(Failure::Conjecture(relation.conjecture)),
            None => Ok(()),
        }
    }
}
