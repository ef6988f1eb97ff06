//! Index chains: sign extensions to 64 bits that feed addresses.
//!
//! Moving one to the roots of its arithmetic gains nothing by itself, but chains with a common root
//! then share one extension. So a chain waits until a second one turns up.

use phizz_ir::graph::{Dominators, Graph};
use phizz_ir::{CastOp, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Promoter;
use super::loads::{Ends, Search};
use super::transaction::Point;
use crate::Rule;

/// The richest kind of address that an extension is an index of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IndexUse {
    Single,
    Multiple,
}

/// What has been seen of the chains from one root.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Root {
    /// One chain, which ends in this extension and was left as it was.
    Waiting(Value),
    Promoted,
}

impl Promoter<'_, '_> {
    fn is_wide_sign_extension(&self, value: Value) -> bool {
        (self.edits[value].op, self.edits[value].ty) == (Op::Cast(CastOp::SExt), Type::I64)
    }

    pub fn index_use(&self, extension: Value) -> Option<IndexUse> {
        if !self.costs.shares_index_chains || !self.is_wide_sign_extension(extension) {
            return None;
        }
        let users = self.edits.uses().of(extension).map(|place| &self.edits[place.user]);
        users
            .filter(|user| matches!(user.op, Op::ElementPointer(_)))
            .map(|user| if user.operands.len() > 2 { IndexUse::Multiple } else { IndexUse::Single })
            .max()
    }

    /// Keeps or undoes the search from `extension` that began at `point`.
    pub fn offer_chain(
        &mut self,
        extension: Value,
        index: IndexUse,
        search: &Search,
        point: Point,
    ) {
        let roots: Ends = search.ends.iter().map(|&end| self.operand(end, 0)).collect();
        let is_shared = roots.iter().any(|root| self.roots.contains_key(root));
        if !is_shared && (index == IndexUse::Single || roots.len() > 1) {
            self.roots.extend(roots.iter().map(|&root| (root, Root::Waiting(extension))));
            return self.roll_back(point, Rule::RollbackLoneChain);
        }
        let rule = if is_shared { Rule::ChainWithSharedRoot } else { Rule::ChainOfMultipleIndex };
        for waiting in self.keep_chain(search, rule) {
            if self.edits.block_of(waiting).is_some() {
                let search = self.search(waiting);
                self.keep_chain(&search, Rule::ChainThatWaited);
            }
        }
    }

    /// Commits a chain, and gives the extensions that were waiting at its roots.
    fn keep_chain(&mut self, search: &Search, rule: Rule) -> Ends {
        if search.has_moved {
            self.edits.note(rule);
        }
        self.commit();
        let mut waiting = Ends::new();
        for &end in &search.ends {
            let root = self.operand(end, 0);
            if let Some(Root::Waiting(extension)) = self.roots.insert(root, Root::Promoted) {
                waiting.push(extension);
            }
        }
        waiting
    }

    /// Removes each extension of a promoted root that another one dominates.
    pub fn merge_chains(&mut self, graph: &Graph) {
        let mut roots = self.roots.iter().filter(|&(_, &root)| root == Root::Promoted);
        if !roots.any(|(&root, _)| self.edits.uses().count(root) > 1) {
            return;
        }
        let dominators = Dominators::new(graph);
        let mut blocks = graph.order().to_vec();
        blocks.sort_unstable_by_key(|&block| dominators.preorder(block));
        // In preorder, an extension that does not dominate this block dominates no later one.
        let mut leaders = FxHashMap::default();
        let mut duplicates = Vec::new();
        for block in blocks {
            for value in self.edits.instructions(block) {
                if self.is_wide_sign_extension(value)
                    && let root = self.operand(value, 0)
                    && self.roots.get(&root) == Some(&Root::Promoted)
                {
                    match leaders.get(&root) {
                        Some(&(leader, home)) if dominators.dominates(home, block) => {
                            duplicates.push((value, leader))
                        }
                        _ => _ = leaders.insert(root, (value, block)),
                    }
                }
            }
        }
        for (duplicate, leader) in duplicates {
            self.edits.replace_uses(duplicate, leader);
            self.edits.remove(duplicate);
            self.edits.note(Rule::ChainExtensionMerged);
        }
        self.commit();
    }
}
