//! Loops, and block frequencies estimated from them.
//!
//! A loop is the target of a retreating edge, with the later blocks that reach that edge. For an
//! irreducible cycle this is an approximation, so loops may steer heuristics but never legality.
//! Two loops are disjoint or one holds the other. Time and memory do not depend on their depth.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use phizz_ir::Block;
use phizz_ir::graph::Graph;
use smallvec::SmallVec;

/// The weight of the entry block, and the inverse of the least share of it that any block has.
pub const ENTRY_WEIGHT: i64 = 32;
const TRIP_COUNT: i64 = 8;
/// Deeper nesting adds no weight, so that sums of weights cannot overflow.
const MAXIMUM_DEPTH: u32 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    /// The innermost loop around it.
    pub parent: Option<Loop>,
    /// Its part of [`Loops::blocks`], which includes the blocks of nested loops.
    pub range: Range<usize>,
    /// The number of edges that leave it.
    pub exits: u32,
}

pub struct Loops {
    /// Outer loops come before the loops that they hold.
    pub all: PrimaryMap<Loop, LoopData>,
    /// The blocks that are in loops. Those of each loop are together, with its header last.
    pub blocks: Vec<Block>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    depth: SecondaryMap<Block, u32>,
}

/// A block, or a loop that has been collapsed into its header.
#[derive(Clone, Default)]
struct Region {
    /// The header of a loop that has absorbed it.
    absorber: Option<Block>,
    /// The sources of the forward edges into it that have been seen so far.
    entries: SmallVec<[Block; 4]>,
    exits: u32,
    size: usize,
}

/// The block that stands for the largest region around `block`.
fn leader(regions: &mut SecondaryMap<Block, Region>, mut block: Block) -> Block {
    while let Some(above) = regions[block].absorber {
        let next = regions[above].absorber.unwrap_or(above);
        regions[block].absorber = Some(next);
        block = next;
    }
    block
}

impl Loops {
    pub fn new(graph: &Graph) -> Loops {
        let mut loops = Loops {
            all: PrimaryMap::new(),
            blocks: Vec::new(),
            innermost: SecondaryMap::new(),
            depth: SecondaryMap::new(),
        };
        for &header in graph.order() {
            if graph.predecessors(header).iter().any(|&from| graph.is_retreating(from, header)) {
                let data = LoopData { header, parent: None, range: 0..0, exits: 0 };
                loops.innermost[header] = Some(loops.all.push(data));
            }
        }
        if !loops.all.is_empty() {
            loops.collapse(graph);
            loops.arrange(graph);
        }
        loops
    }

    /// Finds what each loop holds, inner loops first, after Havlak and Ramalingam. An edge is seen
    /// once its source is reached, and is followed once, by the innermost loop that holds it.
    fn collapse(&mut self, graph: &Graph) {
        let mut regions = SecondaryMap::<Block, Region>::with_capacity(graph.order().len());
        let mut pending = Vec::new();
        for &block in graph.order().iter().rev() {
            for &to in graph.successors(block) {
                if !graph.is_retreating(block, to) {
                    let region = leader(&mut regions, to);
                    regions[region].entries.push(block);
                }
            }
            let (mut edges, mut size) = (graph.successors(block).len() as u32, 1);
            if let Some(this) = self.innermost[block] {
                let predecessors = graph.predecessors(block).iter().copied();
                pending.extend(predecessors.filter(|&from| graph.is_retreating(from, block)));
                let mut inner_edges = 0;
                while let Some(from) = pending.pop() {
                    inner_edges += 1;
                    let member = leader(&mut regions, from);
                    if member == block {
                        continue;
                    }
                    let region = &mut regions[member];
                    region.absorber = Some(block);
                    pending.extend(region.entries.drain(..));
                    edges += region.exits;
                    size += region.size;
                    match self.innermost[member] {
                        Some(inner) => self.all[inner].parent = Some(this),
                        None => self.innermost[member] = Some(this),
                    }
                }
                edges -= inner_edges;
                (self.all[this].exits, self.all[this].range) = (edges, 0..size);
            }
            (regions[block].exits, regions[block].size) = (edges, size);
        }
    }

    /// Moves each range, which has its length already, to its place, and fills it from the end.
    fn arrange(&mut self, graph: &Graph) {
        let mut unfilled = SecondaryMap::<Loop, usize>::with_capacity(self.all.len());
        for &block in graph.order() {
            let Some(this) = self.innermost[block] else { continue };
            let data = &self.all[this];
            if data.header == block {
                let size = data.range.len();
                let start = if let Some(parent) = data.parent {
                    self.depth[block] = self.depth[self.all[parent].header];
                    unfilled[parent] -= size;
                    unfilled[parent]
                } else {
                    self.blocks.extend(std::iter::repeat_n(block, size));
                    self.blocks.len() - size
                };
                self.depth[block] += 1;
                self.all[this].range = start..start + size;
                unfilled[this] = start + size;
            } else {
                self.depth[block] = self.depth[data.header];
            }
            unfilled[this] -= 1;
            self.blocks[unfilled[this]] = block;
        }
    }

    /// The innermost loop that holds `block`.
    pub fn around(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    pub fn innermost(&self, block: Block) -> Option<&LoopData> {
        self.around(block).map(|innermost| &self.all[innermost])
    }

    /// The loop that starts at `block`, if one does.
    pub fn headed_by(&self, block: Block) -> Option<&LoopData> {
        self.innermost(block).filter(|data| data.header == block)
    }

    /// How often each block runs, where the entry has [`ENTRY_WEIGHT`].
    ///
    /// A branch divides its block's share evenly, a loop's exits divide its header's share, and
    /// each level of nesting multiplies by the trip count.
    pub fn weights(&self, graph: &Graph) -> SecondaryMap<Block, i64> {
        let mut shares = SecondaryMap::<Block, i64>::new();
        let mut weights = SecondaryMap::new();
        shares[graph.order()[0]] = ENTRY_WEIGHT;
        for &block in graph.order() {
            let share = shares[block].clamp(1, ENTRY_WEIGHT);
            weights[block] = share * TRIP_COUNT.pow(self.depth[block].min(MAXIMUM_DEPTH));
            let leaves = |to: Block| self.depth[to] < self.depth[block];
            let staying = graph.successors(block).iter().filter(|&&to| !leaves(to)).count() as i64;
            for &to in graph.successors(block).iter().filter(|&&to| !graph.is_retreating(block, to))
            {
                shares[to] += match self.innermost(block) {
                    Some(data) if leaves(to) => shares[data.header] / i64::from(data.exits.max(1)),
                    _ => share / staying,
                };
            }
        }
        weights
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use cranelift_entity::EntityRef;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The loop at `header` by its definition. It is empty if there is none.
    fn members(graph: &Graph, header: Block) -> BTreeSet<Block> {
        let mut members = BTreeSet::new();
        let mut pending = vec![header];
        while let Some(block) = pending.pop() {
            let later = |&&from: &&Block| graph.rank(from) >= graph.rank(header);
            for &from in graph.predecessors(block).iter().filter(later) {
                pending.extend([header, from].into_iter().filter(|&new| members.insert(new)));
            }
        }
        members
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn loops_match_their_definition_in_any_graph(
            edges in prop::collection::vec(prop::collection::vec((1..20usize).prop_map(Block::new), 1..4), 20)
        ) {
            let graph = Graph::new(20, Block::new(0), |block| &edges[block.index()]);
            let loops = Loops::new(&graph);
            for &block in graph.order() {
                let around: Vec<_> = graph.order().iter().rev().copied()
                    .filter(|&header| members(&graph, header).contains(&block))
                    .collect();
                let outwards = std::iter::successors(loops.around(block), |&inner| loops.all[inner].parent);
                prop_assert_eq!(loops.depth[block] as usize, around.len());
                prop_assert_eq!(outwards.map(|this| loops.all[this].header).collect::<Vec<_>>(), around);
            }
            for data in loops.all.values() {
                let expected = members(&graph, data.header);
                let mut blocks = loops.blocks[data.range.clone()].to_vec();
                prop_assert_eq!(blocks.last(), Some(&data.header));
                blocks.sort();
                prop_assert!(blocks.iter().eq(&expected));
                let successors = blocks.iter().flat_map(|&block| graph.successors(block));
                prop_assert_eq!(data.exits as usize, successors.filter(|to| !expected.contains(to)).count());
            }
        }
    }
}
