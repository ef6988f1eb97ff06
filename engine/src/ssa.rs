//! The SSA updater: where a variable with several definitions needs phis, and what each use sees.
//!
//! It works on blocks alone, so the IR and the machine IR both use it. Phis are pruned and, in a
//! reducible graph, minimal. The work for one variable is proportional to its live range times the
//! depth of the loops in it. Every path to a use must pass a definition.

use cranelift_entity::SecondaryMap;
use phizz_ir::Block;
use phizz_ir::graph::Graph;

/// The origin of the value that reaches a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reaching {
    /// The last definition in this block.
    Definition(Block),
    /// A phi at the start of this block.
    Phi(Block),
}

/// The marks are generations, so that a new variable clears nothing.
#[derive(Clone, Copy, Default)]
struct State {
    defines: u32,
    live: u32,
    /// A retreating edge brings another value than the forward edges do.
    carries: u32,
    on_entry: Option<Reaching>,
}

/// Reusable for any number of variables of one graph, one at a time.
pub struct Updater<'a> {
    graph: &'a Graph,
    generation: u32,
    states: SecondaryMap<Block, State>,
    /// The blocks on whose entry the variable is live, in reverse postorder.
    region: Vec<Block>,
}

impl<'a> Updater<'a> {
    pub fn new(graph: &'a Graph) -> Updater<'a> {
        Updater { graph, generation: 0, states: SecondaryMap::new(), region: Vec::new() }
    }

    /// Starts on a variable that `definitions` define, and that is read on entry to `uses`.
    pub fn solve(
        &mut self,
        definitions: impl IntoIterator<Item = Block>,
        uses: impl IntoIterator<Item = Block>,
    ) {
        self.generation += 1;
        for block in definitions {
            self.states[block].defines = self.generation;
        }
        self.find_region(uses);
        loop {
            self.propagate_forwards();
            if !self.find_carried_values() {
                return;
            }
        }
    }

    /// The blocks that need a phi.
    pub fn phis(&self) -> impl Iterator<Item = Block> {
        self.region.iter().copied().filter(|&block| self.on_entry(block) == Reaching::Phi(block))
    }

    /// The blocks on whose entry the variable is live.
    pub fn live_blocks(&self) -> &[Block] {
        &self.region
    }

    pub fn is_live(&self, block: Block) -> bool {
        self.states[block].live == self.generation
    }

    pub fn defines(&self, block: Block) -> bool {
        self.states[block].defines == self.generation
    }

    /// What reaches the start of a block in which the variable is live.
    pub fn on_entry(&self, block: Block) -> Reaching {
        self.states[block].on_entry.expect("every path to a use passes a definition")
    }

    /// What reaches the end of a block at which the variable is live.
    pub fn on_exit(&self, block: Block) -> Reaching {
        if self.defines(block) { Reaching::Definition(block) } else { self.on_entry(block) }
    }

    fn find_region(&mut self, uses: impl IntoIterator<Item = Block>) {
        self.region.clear();
        for block in uses {
            self.mark_live(block);
        }
        let mut visited = 0;
        while let Some(&block) = self.region.get(visited) {
            visited += 1;
            for &from in self.graph.predecessors(block) {
                if self.states[from].defines != self.generation {
                    self.mark_live(from);
                }
            }
        }
        self.region.sort_unstable_by_key(|&block| self.graph.rank(block));
    }

    fn mark_live(&mut self, block: Block) {
        if std::mem::replace(&mut self.states[block].live, self.generation) != self.generation {
            self.region.push(block);
        }
    }

    /// Assumes that the retreating edges agree, except where they are known not to.
    fn propagate_forwards(&mut self) {
        for &block in &self.region {
            let forward = self
                .graph
                .predecessors(block)
                .iter()
                .filter(|&&from| !self.graph.is_retreating(from, block));
            let mut incoming = forward.map(|&from| self.on_exit(from));
            let first = incoming.next();
            let merges = self.states[block].carries == self.generation
                || incoming.any(|other| Some(other) != first);
            self.states[block].on_entry = if merges { Some(Reaching::Phi(block)) } else { first };
        }
    }

    fn find_carried_values(&mut self) -> bool {
        let mut found = false;
        for &block in &self.region {
            let assumed = self.on_entry(block);
            if assumed != Reaching::Phi(block)
                && self.graph.predecessors(block).iter().any(|&from| self.on_exit(from) != assumed)
            {
                self.states[block].carries = self.generation;
                found = true;
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_walk_reads_the_latest_definition(
            edges in prop::collection::vec(prop::collection::vec((1..9usize).prop_map(Block::new), 1..4), 9),
            defining in prop::collection::vec((1..9usize).prop_map(Block::new), 0..4),
            turns in prop::collection::vec(0..6usize, 40),
        ) {
            let entry = Block::new(0);
            let graph = Graph::new(9, entry, |block| &edges[block.index()]);
            let mut updater = Updater::new(&graph);
            updater.solve(defining.iter().copied().chain([entry]), graph.order()[1..].iter().copied());

            // What each phi holds, as the block whose definition it is.
            let mut phis = SecondaryMap::<Block, Option<Block>>::new();
            let (mut block, mut latest) = (entry, entry);
            for turn in turns {
                let read = |phis: &SecondaryMap<Block, _>, reaching| match reaching {
                    Reaching::Definition(block) => Some(block),
                    Reaching::Phi(block) => phis[block],
                };
                let next = graph.successors(block)[turn % graph.successors(block).len()];
                if updater.phis().any(|phi| phi == next) {
                    phis[next] = read(&phis, updater.on_exit(block));
                }
                prop_assert_eq!(read(&phis, updater.on_entry(next)), Some(latest));
                block = next;
                latest = if defining.contains(&block) { block } else { latest };
            }
        }
    }

    #[test]
    fn a_loop_without_a_definition_gets_no_phi() {
        let edges = [vec![1], vec![2], vec![2, 3], vec![1]]
            .map(|to| to.into_iter().map(Block::new).collect::<Vec<_>>());
        let graph = Graph::new(4, Block::new(0), |block| &edges[block.index()]);
        let mut updater = Updater::new(&graph);
        updater.solve([0, 3].map(Block::new), [Block::new(3)]);
        assert_eq!(updater.phis().collect::<Vec<_>>(), [Block::new(1)]);
    }
}
