//! Which values may differ among the lanes that are active where they are defined.
//!
//! Divergence starts at the parameters that are not `inreg`, and at allocas. A load from a uniform
//! address is uniform, since what lanes share is read-only. A phi also diverges if lanes gather in
//! it with different values, or with a value from different iterations of a loop.

use cranelift_entity::EntityRef;
use phizz_ir::{Block, Function, Node, Op, Value};
use smallvec::SmallVec;

use super::lanes::{Routes, Scope, Structure, Uniformity};
use crate::uses::Uses;

pub struct Divergence<'a> {
    function: &'a Function,
    structure: &'a Structure,
    divergent: Vec<bool>,
    uses: Uses,
}

impl<'a> Divergence<'a> {
    pub fn analyse(function: &'a Function, structure: &'a Structure) -> (Divergence<'a>, Routes) {
        let uses = Uses::new(function);
        let divergent = vec![false; function.value_capacity()];
        let mut divergence = Divergence { function, structure, divergent, uses };
        for (value, parameter) in function.parameters().zip(&function.signature.parameters) {
            if !parameter.attributes.inreg {
                divergence.spread(value);
            }
        }
        let routes = Routes::new(structure, &mut divergence);
        (divergence, routes)
    }

    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent[value.index()]
    }

    /// Marks a value and all that is computed from it, so that a chain of phis does not take a
    /// round of its loop for each link.
    fn spread(&mut self, source: Value) {
        let mut pending = SmallVec::<[Value; 32]>::from_slice(&[source]);
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut self.divergent[value.index()], true) {
                pending.extend(self.uses.of(value).map(|place| place.user));
            }
        }
    }

    fn gathers_different_values(&self, phi: &Node, routes: &Routes) -> bool {
        // A header gathers twice: on entry, and for each further iteration.
        let mut brought: [Option<Value>; 2] = [None; 2];
        phi.incoming().any(|(from, value)| {
            let scope = self.structure.target(from);
            let first = &mut brought[usize::from(self.structure.is_loop(scope))];
            routes.gathers(scope)
                && !matches!(self.function[value].op, Op::Undef | Op::Poison)
                && (*first.get_or_insert(value) != value || self.changes_within(value, scope))
        })
    }

    /// Whether a loop inside `scope` defines a value.
    fn changes_within(&self, value: Value, scope: Scope) -> bool {
        let opened = self.structure.scopes[scope].opened;
        let home = self.function.block_of(value);
        home.is_some_and(|home| !self.structure.holds(self.structure.loop_of(home), opened))
    }
}

impl Uniformity for Divergence<'_> {
    fn visit(&mut self, block: Block, routes: &Routes) -> bool {
        let is_join = self.structure.branch_of(block).is_none();
        let mut changed = false;
        for value in self.function.instructions(block) {
            let node = &self.function[value];
            if !self.is_divergent(value)
                && (matches!(node.op, Op::Alloca { .. })
                    || is_join && node.op == Op::Phi && self.gathers_different_values(node, routes))
            {
                self.spread(value);
                changed = true;
            }
        }
        changed
    }

    fn branches_apart(&self, block: Block) -> bool {
        self.is_divergent(self.function.terminator(block))
    }
}
