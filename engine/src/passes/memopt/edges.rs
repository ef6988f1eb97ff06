//! Room for instructions on edges. A critical edge gets a block at once, but control only goes
//! through it when the round ends, so that the graph stays true until then.

use phizz_ir::graph::Graph;
use phizz_ir::{Block, Builder, Function, Position};
use rustc_hash::{FxHashMap, FxHashSet};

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
        let (sources, targets): (FxHashSet<_>, FxHashSet<_>) = self.middles.keys().copied().unzip();
        let through = |from, to| self.middles.get(&(from, to)).copied();
        for from in sources {
            let terminator = function.terminator(from);
            for to in &mut function[terminator].blocks {
                *to = through(from, *to).unwrap_or(*to);
            }
        }
        for to in targets {
            for phi in function.phis(to).collect::<Vec<_>>() {
                for from in &mut function[phi].blocks {
                    *from = through(*from, to).unwrap_or(*from);
                }
            }
        }
    }
}
