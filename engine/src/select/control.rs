//! Jumps, branches and jump tables. An edge that would be critical, or that carries phis from a
//! block with other successors, gets a block of its own.

use cranelift_entity::EntityRef;
use phizz_ir::{self as ir, Node, Sign};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::{Selector, across, input, result};
use crate::Rule;
use crate::machine::op::Op;
use crate::machine::{Block, BlockData, Class, Instruction, Kind, Operand};
use crate::targets::BackEnd;

impl<T: BackEnd> Selector<'_, '_, T> {
    pub(super) fn select_terminator(&mut self, node: &Node) {
        let successors = match *self.graph.successors(self.block) {
            [] => return self.fixed(Op::Trap, &[]),
            [only] => {
                self.jump(only);
                smallvec![self.machine_block(only)]
            }
            ref several => {
                several.iter().map(|&to| self.edge(to)).collect::<smallvec::SmallVec<_>>()
            }
        };
        match node.op {
            _ if successors.len() == 1 => {}
            ir::Op::Switch => self.select_table(node, &successors),
            _ => {
                let (condition, operands) = self.condition(node.operands[0]);
                self.fixed(Op::Branch(condition), &operands);
            }
        }
        let block = self.machine_block(self.block);
        self.selected.function.blocks[block].successors = successors;
    }

    pub(super) fn machine_block(&self, block: Block) -> Block {
        Block::new(self.graph.rank(block) as usize)
    }

    fn jump(&mut self, to: Block) {
        let (source, from) = (self.source, self.block);
        let operands = source
            .phis(to)
            .map(|phi| {
                let argument = self.phi_inputs.get(source, phi, from);
                let register = self.register(argument);
                Operand { width: self.width(register), ..input(register) }
            })
            .collect();
        self.pending.push(Instruction { kind: Kind::Jump, operands });
    }

    /// The block to which a branch goes to reach `to`.
    fn edge(&mut self, to: Block) -> Block {
        if self.graph.predecessors(to).len() == 1 && self.source.phis(to).next().is_none() {
            return self.machine_block(to);
        }
        let start = self.pending.len();
        self.jump(to);
        let (instructions, successors) =
            (self.pending.split_off(start), smallvec![self.machine_block(to)]);
        self.selected.function.blocks.push(BlockData {
            parameters: Vec::new(),
            instructions,
            successors,
        })
    }

    /// A legal switch has small cases, read as unsigned, and few gaps among them.
    fn select_table(&mut self, node: &Node, edges: &[Block]) {
        let edges: FxHashMap<_, _> = self.graph.successors(self.block).iter().zip(edges).collect();
        let default = *edges[&node.blocks[0]];
        let mut targets = Vec::new();
        for (&case, to) in node.operands.iter().zip(&node.blocks).skip(1) {
            let index = self.unsigned(case).expect("a case is a constant") as usize;
            targets.resize(targets.len().max(index + 1), default);
            targets[index] = *edges[to];
        }
        let index = self.extended(node.operands[0], Sign::Unsigned, true);
        let [base, entry] = [(); 2].map(|()| result(self.temporary(Class::General)));
        self.fixed(Op::Table { targets: targets.into(), default }, &[base, entry, across(index)]);
        self.count(Rule::JumpTable);
    }
}
