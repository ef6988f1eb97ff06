//! Iterated dominance frontiers, in time that depends on their size and not on the graph's.
//!
//! The frontiers of all blocks together can be quadratic, so none is stored. The edges into joins
//! are sorted by their sources' positions in the dominator tree's preorder, which makes those from
//! the blocks that one dominates a range. A tree of minima finds the edges in it that leave them.

use std::ops::Range;

use phizz_ir::Block;
use phizz_ir::graph::{Dominators, Graph};

/// The bound of an edge that is not to be reported.
const ABSENT: u32 = u32::MAX;

struct Edge {
    /// The preorder position of its source.
    source: u32,
    join: Block,
}

pub struct Frontiers {
    edges: Vec<Edge>,
    /// A complete binary tree from index 1, with the least bound below each node. An edge's bound
    /// is the first position at which a dominator of its source has the join in its frontier, and
    /// dominates the source of no earlier edge to that join.
    bounds: Vec<u32>,
    /// The nodes that the current search has raised, with their earlier bounds.
    raised: Vec<(usize, u32)>,
}

impl Frontiers {
    pub fn new(graph: &Graph, dominators: &Dominators) -> Frontiers {
        let mut edges = Vec::with_capacity(graph.order().len());
        for &join in graph.order() {
            let sources = graph.predecessors(join).iter();
            let sources = sources.filter(|&&from| Some(from) != dominators.parent(join));
            edges.extend(sources.map(|&from| Edge { source: dominators.preorder(from), join }));
        }
        edges.sort_unstable_by_key(|edge| edge.source);

        let leaves = edges.len().next_power_of_two();
        let mut bounds = vec![ABSENT; 2 * leaves];
        let mut latest_sources = vec![None; graph.order().len()];
        for (bound, &Edge { source, join }) in bounds[leaves..].iter_mut().zip(&edges) {
            let earlier = latest_sources[graph.rank(join) as usize].replace(source);
            let parent = dominators.parent(join).map(|parent| dominators.preorder(parent));
            *bound = earlier.or(parent).map_or(0, |position| position + 1);
        }
        for node in (1..leaves).rev() {
            bounds[node] = bounds[2 * node].min(bounds[2 * node + 1]);
        }
        Frontiers { edges, bounds, raised: Vec::new() }
    }

    /// Offers `is_new` each join in the frontier of one of `blocks`, at least once. Those that it
    /// accepts are added to `blocks`, and have their turn.
    pub fn close(
        &mut self,
        dominators: &Dominators,
        blocks: &mut Vec<Block>,
        mut is_new: impl FnMut(Block) -> bool,
    ) {
        let mut visited = 0;
        while let Some(&block) = blocks.get(visited) {
            visited += 1;
            let position = dominators.preorder(block);
            let [start, end] = [position, dominators.preorder_end(block)]
                .map(|limit| self.edges.partition_point(|edge| edge.source < limit));
            let mut report = |join| blocks.extend(is_new(join).then_some(join));
            self.take(1, 0..self.bounds.len() / 2, &(start..end), position, &mut report);
        }
        for (node, bound) in self.raised.drain(..).rev() {
            self.bounds[node] = bound;
        }
    }

    /// Reports and hides the `wanted` edges whose bounds `position` reaches, below a node that
    /// covers the edges in `span`.
    fn take(
        &mut self,
        node: usize,
        span: Range<usize>,
        wanted: &Range<usize>,
        position: u32,
        report: &mut impl FnMut(Block),
    ) {
        if self.bounds[node] > position || span.start.max(wanted.start) >= span.end.min(wanted.end)
        {
            return;
        }
        self.raised.push((node, self.bounds[node]));
        self.bounds[node] = if span.len() == 1 {
            report(self.edges[span.start].join);
            ABSENT
        } else {
            let middle = span.start.midpoint(span.end);
            self.take(2 * node, span.start..middle, wanted, position, report);
            self.take(2 * node + 1, middle..span.end, wanted, position, report);
            self.bounds[2 * node].min(self.bounds[2 * node + 1])
        };
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use cranelift_entity::EntityRef;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_joins_are_those_of_the_definition_in_each_search(
            edges in prop::collection::vec(prop::collection::vec((1..20usize).prop_map(Block::new), 1..3), 20),
            searches in prop::collection::vec(prop::collection::vec(0..20usize, 1..4), 4),
        ) {
            let graph = Graph::new(20, Block::new(0), |block| &edges[block.index()]);
            let dominators = Dominators::new(&graph);
            let is_in_frontier = |block, join| {
                graph.predecessors(join).iter().any(|&from| dominators.dominates(block, from))
                    && (block == join || !dominators.dominates(block, join))
            };
            let mut frontiers = Frontiers::new(&graph, &dominators);
            for ranks in searches {
                let order = graph.order();
                let mut blocks: Vec<_> = ranks.iter().map(|rank| order[rank % order.len()]).collect();
                let mut expected = BTreeSet::new();
                while let Some(&join) = order.iter().find(|&&join| {
                    !expected.contains(&join)
                        && blocks.iter().chain(&expected).any(|&block| is_in_frontier(block, join))
                }) {
                    expected.insert(join);
                }
                let mut found = BTreeSet::new();
                frontiers.close(&dominators, &mut blocks, |join| found.insert(join));
                prop_assert_eq!(found, expected);
            }
        }
    }
}
