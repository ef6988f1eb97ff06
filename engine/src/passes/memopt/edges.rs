//! Room for instructions on edges. A critical edge gets a block at once, but control only goes
//! through it when the round ends, so that the graph stays true until then.

use phizz_ir::graph::Graph;
use phizz_ir::{Block, Builder, Function, Position};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::phis::EdgeChanges;
use crate::{Context, Rule};

#[derive(Default)]
pub struct Edges {
    middles: FxHashMap<(Block, Block), Block>,
}

impl Edges {
    /// On an edge into a join, it comes after all that was put there before.
    pub fn position(
        &mut self,
        function: &mut Function,
        graph: &Graph,
        from: Block,
        to: Block,
        context: &mut Context,
    ) -> Position {
        let block = match (graph.successors(from), graph.predecessors(to)) {
            ([_], _) => from,
            (_, [_]) => return function.after_phis(to),
            _ => *self.middles.entry((from, to)).or_insert_with(|| {
                context.count(Rule::MemoptSplitEdge);
                let middle = function.add_block();
                Builder::new(function, Position::End(middle)).jump(to);
                middle
            }),
        };
        Position::Before(function.terminator(block))
    }

    pub fn finish(self, function: &mut Function) {
        let sources: FxHashSet<_> = self.middles.keys().map(|&(from, _)| from).collect();
        for from in sources {
            let terminator = function.terminator(from);
            for to in &mut function[terminator].blocks {
                *to = self.middles.get(&(from, *to)).copied().unwrap_or(*to);
            }
        }
        let mut changes = EdgeChanges::default();
        self.middles
            .into_iter()
            .for_each(|((from, to), middle)| changes.redirect(from, to, middle));
        changes.apply(function);
    }
}
