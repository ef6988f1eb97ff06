//! Blocks and terminators. A phi becomes block parameters, and a switch a search among jump tables.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    self as clif, BlockArg, InstBuilder, JumpTableData, Opcode, TrapCode, types,
};
use phizz_ir::{Block, Op, Sign, Value};
use smallvec::SmallVec;

use super::{Translator, container};

const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);

/// A jump table has at most this many entries for each of its cases.
const ENTRIES_PER_CASE: u128 = 4;

/// A destination, with the arguments for its phis.
type Edge = (clif::Block, SmallVec<[BlockArg; 8]>);

struct Switch {
    from: Block,
    selector: clif::Value,
    default: Block,
}

impl Translator<'_> {
    pub(super) fn declare_block(&mut self, block: Block) {
        let function = &mut *self.cursor.func;
        let declared = function.dfg.make_block();
        function.layout.append_block(declared);
        self.blocks[block] = Some(declared);
        for phi in self.source.phis(block) {
            let leaves = self.module.types.leaves(self.source[phi].ty).into_iter();
            let parameter = |(leaf, _)| function.dfg.append_block_param(declared, container(leaf));
            self.values[phi] = leaves.map(parameter).collect();
        }
    }

    pub(super) fn block(&self, block: Block) -> clif::Block {
        self.blocks[block].expect("every reachable block is declared")
    }

    fn edge(&mut self, from: Block, to: Block) -> Edge {
        let source = self.source;
        let incoming = source.phis(to).flat_map(|phi| source[phi].incoming_from(from));
        (
            self.block(to),
            incoming.flat_map(|value| self.leaves(value)).map(BlockArg::Value).collect(),
        )
    }

    fn jump(&mut self, edge: Edge) {
        self.cursor.ins().jump(edge.0, &edge.1);
    }

    fn branch(&mut self, condition: clif::Value, if_true: Edge, if_false: Edge) {
        self.cursor.ins().brif(condition, if_true.0, &if_true.1, if_false.0, &if_false.1);
    }

    /// An edge to a new, empty block just after the current one.
    fn fresh_edge(&mut self) -> Edge {
        let current = self.cursor.current_block().expect("the cursor is in a block");
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.insert_block_after(block, current);
        (block, SmallVec::new())
    }

    pub(super) fn terminator(&mut self, terminator: Value) {
        let node = &self.source[terminator];
        let from = self.source.block_of(terminator).expect("it is in a block");
        match (node.op, &node.operands[..], &node.blocks[..]) {
            (Op::Jump, _, &[to]) => {
                let edge = self.edge(from, to);
                self.jump(edge);
            }
            (Op::Branch, &[condition], &[if_true, if_false]) => {
                let condition = self.scalar(condition);
                let (if_true, if_false) = (self.edge(from, if_true), self.edge(from, if_false));
                self.branch(condition, if_true, if_false);
            }
            (Op::Switch, [selector, cases @ ..], [default, targets @ ..]) => {
                let cases = cases.iter().flat_map(|&case| self.source.constant_bits(case));
                let mut cases = Vec::from_iter(cases.zip(targets.iter().copied()));
                cases.sort_unstable();
                let selector = self.scalar(*selector);
                self.search(&Switch { from, selector, default: *default }, &cases);
            }
            (Op::Return, result, _) => self.give_result(result.first().copied()),
            _ => _ = self.cursor.ins().trap(UNREACHABLE),
        }
    }

    /// Ends the current block with a choice among `cases`, which are in rising order.
    fn search(&mut self, switch: &Switch, cases: &[(u128, Block)]) {
        match *cases {
            [] => {
                let default = self.edge(switch.from, switch.default);
                self.jump(default);
            }
            [(case, target)] => {
                let is_case = self.test_constant(IntCC::Equal, switch.selector, case);
                let [target, default] =
                    [target, switch.default].map(|to| self.edge(switch.from, to));
                self.branch(is_case, target, default);
            }
            [(first, _), .., (last, _)]
                if last - first < ENTRIES_PER_CASE * cases.len() as u128 =>
            {
                self.jump_table(switch, cases, first, last - first);
            }
            _ => {
                let (lower, upper) = cases.split_at(cases.len() / 2);
                let is_lower =
                    self.test_constant(IntCC::UnsignedLessThan, switch.selector, upper[0].0);
                let (to_upper, to_lower) = (self.fresh_edge(), self.fresh_edge());
                let halves = [(to_lower.0, lower), (to_upper.0, upper)];
                self.branch(is_lower, to_lower, to_upper);
                for (block, half) in halves {
                    self.cursor.goto_bottom(block);
                    self.search(switch, half);
                }
            }
        }
    }

    fn jump_table(&mut self, switch: &Switch, cases: &[(u128, Block)], first: u128, span: u128) {
        let mut index = switch.selector;
        if first != 0 {
            index = self.apply_constant(Opcode::Isub, index, first);
        }
        // `br_table` sees only 32 bits.
        if self.type_of(index).bits() > 32 {
            let is_within = self.test_constant(IntCC::UnsignedLessThanOrEqual, index, span);
            let (within, default) = (self.fresh_edge(), self.edge(switch.from, switch.default));
            let block = within.0;
            self.branch(is_within, within, default);
            self.cursor.goto_bottom(block);
        }
        let index = self.resize(index, types::I32, Sign::Unsigned);
        let mut targets = vec![switch.default; span as usize + 1];
        cases.iter().for_each(|&(case, target)| targets[(case - first) as usize] = target);
        let mut entry = |target| {
            let (block, arguments) = self.edge(switch.from, target);
            self.cursor.func.dfg.block_call(block, &arguments)
        };
        let (default, entries) =
            (entry(switch.default), Vec::from_iter(targets.into_iter().map(entry)));
        let table = self.cursor.func.create_jump_table(JumpTableData::new(default, &entries));
        self.cursor.ins().br_table(index, table);
    }
}
