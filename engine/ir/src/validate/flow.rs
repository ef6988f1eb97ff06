//! The rules on blocks, edges, phis, and where a value may be used.

use std::cell::Cell;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Check, Violation, instruction, require};
use crate::annotation::Meaning;
use crate::graph::{Dominators, Graph};
use crate::{Block, Builtin, Function, Node, Op, Value};

#[derive(Clone, Default)]
struct BlockFacts {
    in_layout: bool,
    /// The distinct ones, unreachable ones too.
    predecessors: SmallVec<[Block; 4]>,
    /// The phi that still needs an entry for this block.
    awaited_by: Cell<Option<Value>>,
}

/// A walk over one function, block by block.
pub(super) struct Flow<'a> {
    function: &'a Function,
    blocks: Vec<BlockFacts>,
    /// `None` for a function of one block.
    dominance: Option<(Graph, Dominators)>,
    /// For each value, a block all of whose remaining instructions may use it.
    usable_in: Vec<Option<Block>>,
    block: Block,
    among_phis: bool,
}

impl<'a> Flow<'a> {
    /// Checks the layout and the edges.
    pub fn new(function: &'a Function) -> Result<Flow<'a>, Violation> {
        require(!function.layout.is_empty(), "the function has no blocks")?;
        let mut flow = Flow {
            function,
            blocks: vec![BlockFacts::default(); function.block_capacity()],
            dominance: None,
            usable_in: vec![None; function.value_capacity()],
            block: function.entry(),
            among_phis: true,
        };
        for block in &function.layout {
            let facts = flow.blocks.get_mut(block.index()).ok_or("a block does not exist")?;
            require(!facts.in_layout, "a block is in the layout twice")?;
            facts.in_layout = true;
        }
        for &block in &function.layout {
            let last = function.last(block).ok_or("a block is empty")?;
            flow.add_edges(block, &function[last])
                .map_err(|problem| Violation { problem, instruction: Some(last) })?;
        }
        if function.layout.len() > 1 {
            let graph = Graph::of(function);
            let dominators = Dominators::new(&graph);
            flow.dominance = Some((graph, dominators));
        }
        Ok(flow)
    }

    fn add_edges(&mut self, from: Block, last: &Node) -> Check {
        require(last.op.is_terminator(), "a block does not end with a terminator")?;
        for &to in &last.blocks {
            require(to != self.function.entry(), "an edge leads to the entry block")?;
            let facts = self.blocks.get_mut(to.index()).filter(|facts| facts.in_layout);
            let facts = facts.ok_or("an edge leads to a block outside the layout")?;
            if facts.predecessors.last() != Some(&from) {
                facts.predecessors.push(from);
            }
        }
        Ok(())
    }

    pub fn enter(&mut self, block: Block) {
        self.block = block;
        self.among_phis = true;
    }

    /// Checks the place and the uses of the current block's next instruction.
    #[inline]
    pub fn check(&mut self, value: Value) -> Check {
        let node = &self.function[value];
        if node.op == Op::Phi {
            require(self.among_phis, "a phi follows another kind of instruction")?;
            self.check_phi(value, node)?;
        } else {
            self.among_phis = false;
            let ends_early = node.op.is_terminator() && self.function.next(value).is_some();
            require(!ends_early, "a terminator is in the middle of a block")?;
            if node.op == Op::Builtin(Builtin::Hint) && node.annotations.has(&Meaning::Debug) {
                return node.operands.iter().try_for_each(|&operand| self.home(operand).map(drop));
            }
            for &operand in &node.operands {
                if self.usable_in.get(operand.index()) != Some(&Some(self.block)) {
                    self.check_first_use(operand)?;
                }
            }
        }
        self.usable_in[value.index()] = Some(self.block);
        Ok(())
    }

    /// Checks a use of a value that the current block has neither defined nor used so far.
    fn check_first_use(&mut self, operand: Value) -> Check {
        if let Some(home) = self.home(operand)? {
            let dominates = home != self.block && self.dominates(home, self.block);
            self.require_dominance(dominates, self.block)?;
        }
        self.usable_in[operand.index()] = Some(self.block);
        Ok(())
    }

    fn check_phi(&self, phi: Value, node: &Node) -> Check {
        require(node.operands.len() == node.blocks.len(), "a phi's values and blocks differ")?;
        let predecessors = &self.blocks[self.block.index()].predecessors;
        predecessors.iter().for_each(|from| self.blocks[from.index()].awaited_by.set(Some(phi)));
        for (from, operand) in node.incoming() {
            let awaited = self.blocks.get(from.index()).and_then(|facts| facts.awaited_by.take());
            require(
                awaited == Some(phi),
                "a phi names a block twice, or one that is no predecessor",
            )?;
            if let Some(home) = self.home(operand)? {
                self.require_dominance(self.dominates(home, from), from)?;
            }
        }
        require(node.blocks.len() == predecessors.len(), "a phi lacks an entry for a predecessor")?;
        require(self.block != self.function.entry(), "a phi is in the entry block")
    }

    /// The block that defines an operand; `None` for a parameter or a constant.
    #[inline]
    fn home(&self, operand: Value) -> Result<Option<Block>, &'static str> {
        require(operand.index() < self.usable_in.len(), "an operand does not exist")?;
        let node = &self.function[operand];
        if !node.op.is_instruction() {
            return instruction::check_leaf(self.function, operand, node).map(|()| None);
        }
        let home =
            self.function.block_of(operand).filter(|home| self.blocks[home.index()].in_layout);
        home.map(Some).ok_or("an operand is an instruction that has been removed")
    }

    fn dominates(&self, home: Block, block: Block) -> bool {
        self.dominance.as_ref().is_none_or(|(_, dominators)| dominators.dominates(home, block))
    }

    /// As in LLVM, unreachable code may use any value.
    fn require_dominance(&self, dominates: bool, block: Block) -> Check {
        let unreachable =
            || self.dominance.as_ref().is_some_and(|(graph, _)| !graph.is_reachable(block));
        require(dominates || unreachable(), "an operand's definition does not dominate this use")
    }
}
