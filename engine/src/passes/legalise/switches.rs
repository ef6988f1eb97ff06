//! Lowers each switch to a binary search, whose leaves are dense switches or equality tests.

use phizz_ir::{
    BinaryOp, Block, Builder, Function, Node, Op, Position, Predicate, Type, Value, sign_extend,
};

use crate::phis::EdgeChanges;
use crate::{Context, Rule};

/// Fewer cases than this are tested one by one.
const FEWEST_IN_TABLE: usize = 4;
/// A table may have this many entries for each case.
const SPARSEST_TABLE: i128 = 4;

struct Search<'a, 'c> {
    builder: Builder<'a>,
    context: &'a mut Context<'c>,
    selector: Value,
    default: Block,
    /// The blocks that now hold a part of the switch.
    parts: Vec<Block>,
}

pub fn lower(function: &mut Function, context: &mut Context) {
    let mut edges = EdgeChanges::default();
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        let switch = function.terminator(block);
        if function[switch].op != Op::Switch {
            continue;
        }
        function.remove(switch);
        let Node { operands, blocks, .. } = function[switch].clone();
        let bits = function[operands[0]].ty.bits();
        let value_of =
            |case| sign_extend(function.constant_bits(case).expect("a case is a constant"), bits);
        let mut cases: Vec<_> =
            operands.iter().zip(&blocks).skip(1).map(|(&case, &to)| (value_of(case), to)).collect();
        cases.sort_unstable();

        let builder = Builder::new(function, Position::End(block));
        let mut search = Search {
            builder,
            context,
            selector: operands[0],
            default: blocks[0],
            parts: Vec::new(),
        };
        search.emit(block, &cases);
        for part in search.parts {
            function.successors(part).iter().for_each(|&to| edges.redirect(block, to, part));
        }
    }
    edges.apply(function);
}

impl Search<'_, '_> {
    /// Ends `block` with a dispatch among `cases`, which are in signed order.
    fn emit(&mut self, block: Block, cases: &[(i128, Block)]) {
        self.parts.push(block);
        self.builder.position = Position::End(block);
        match *cases {
            [] => {
                self.builder.jump(self.default);
            }
            [(case, to), ref rest @ ..] if cases.len() < FEWEST_IN_TABLE => {
                let otherwise =
                    if rest.is_empty() { self.default } else { self.builder.add_block() };
                let matches =
                    self.builder.compare_constant(Predicate::Eq, self.selector, case as u128);
                self.builder.branch(matches, to, otherwise);
                if !rest.is_empty() {
                    self.emit(otherwise, rest);
                }
            }
            [(lowest, _), .., (highest, _)]
                if highest - lowest < SPARSEST_TABLE * cases.len() as i128
                    && self.context.options.target.lanes().is_none() =>
            {
                self.table(lowest, cases)
            }
            _ => {
                self.context.count(Rule::SwitchSearch);
                let (lower, upper) = cases.split_at(cases.len() / 2);
                let [below, above] = [(); 2].map(|()| self.builder.add_block());
                let is_below = self.builder.compare_constant(
                    Predicate::Slt,
                    self.selector,
                    upper[0].0 as u128,
                );
                self.builder.branch(is_below, below, above);
                self.emit(below, lower);
                self.emit(above, upper);
            }
        }
    }

    fn table(&mut self, lowest: i128, cases: &[(i128, Block)]) {
        let ty = self.builder[self.selector].ty;
        let index = if lowest == 0 {
            self.selector
        } else {
            self.builder.binary_constant(BinaryOp::Sub, self.selector, lowest as u128)
        };
        let mut switch = Node::new(Op::Switch, Type::Void, &[index]).with_blocks(&[self.default]);
        for &(case, to) in cases {
            switch.operands.push(self.builder.integer(ty, (case - lowest) as u128));
            switch.blocks.push(to);
        }
        self.builder.push(switch);
    }
}
