//! Control-flow graphs and dominators, for the IR and for any other code made of [`Block`]s.
//!
//! Both are snapshots: build them again after changing an edge. Nothing here recurses, so a graph
//! may be of any depth.

use std::hash::Hash;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{Block, Function};

const UNREACHABLE: u32 = u32::MAX;

/// The roots of a graph of any kind, and then all that they lead to, breadth first and each once.
pub fn reached<K: Copy + Eq + Hash, I: IntoIterator<Item = K>>(
    roots: impl IntoIterator<Item = K>,
    mut successors: impl FnMut(K) -> I,
) -> Vec<K> {
    let (mut seen, mut next) = (FxHashSet::default(), 0);
    let mut found = Vec::from_iter(roots.into_iter().filter(|&root| seen.insert(root)));
    while let Some(&from) = found.get(next) {
        found.extend(successors(from).into_iter().filter(|&to| seen.insert(to)));
        next += 1;
    }
    found
}

#[derive(Clone, Debug, Default)]
struct Edges {
    successors: SmallVec<[Block; 4]>,
    predecessors: SmallVec<[Block; 4]>,
}

/// The distinct edges among the blocks that the entry reaches.
#[derive(Clone, Debug)]
pub struct Graph {
    edges: Vec<Edges>,
    order: Vec<Block>,
    rank: Vec<u32>,
}

impl Graph {
    pub fn of(function: &Function) -> Graph {
        Graph::new(function.block_capacity(), function.entry(), |block| function.successors(block))
    }

    /// The graph over handles below `capacity`.
    pub fn new<'a>(
        capacity: usize,
        entry: Block,
        successors: impl Fn(Block) -> &'a [Block],
    ) -> Graph {
        let mut order = Vec::with_capacity(capacity);
        let mut rank = vec![UNREACHABLE; capacity];
        // Visiting successors last to first keeps the first one earliest in reverse postorder.
        let mut stack = vec![(entry, successors(entry).iter().rev())];
        rank[entry.index()] = 0;
        while let Some((block, pending)) = stack.last_mut() {
            match pending.find(|next| rank[next.index()] == UNREACHABLE) {
                Some(&next) => {
                    rank[next.index()] = 0;
                    stack.push((next, successors(next).iter().rev()));
                }
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();

        let mut edges = vec![Edges::default(); capacity];
        for (position, &block) in order.iter().enumerate() {
            rank[block.index()] = position as u32;
            for &successor in successors(block) {
                if edges[successor.index()].predecessors.last() != Some(&block) {
                    edges[successor.index()].predecessors.push(block);
                    edges[block.index()].successors.push(successor);
                }
            }
        }
        Graph { edges, order, rank }
    }

    /// The reachable blocks in reverse postorder.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A reachable block's position in [`Graph::order`].
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block.index()]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != UNREACHABLE
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        &self.edges[block.index()].successors
    }

    /// The reachable predecessors, in reverse postorder.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.edges[block.index()].predecessors
    }

    /// Marks the blocks from which a goal can be reached, the goals included.
    pub fn leading_to(&self, is_goal: impl Fn(Block) -> bool) -> SecondaryMap<Block, bool> {
        let mut leads = SecondaryMap::with_capacity(self.edges.len());
        let mut pending: Vec<_> = self.order.iter().copied().filter(|&at| is_goal(at)).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut leads[block], true) {
                pending.extend(self.predecessors(block));
            }
        }
        leads
    }

    /// Whether an edge closes a cycle. Every cycle, irreducible or not, has such an edge.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.rank(to) <= self.rank(from)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct TreeNode {
    parent: Option<Block>,
    /// The subtree's positions in a preorder walk are `start..start + size`.
    start: u32,
    size: u32,
}

/// The dominator tree of a [`Graph`], by the method of Lengauer and Tarjan.
#[derive(Clone, Debug)]
pub struct Dominators {
    tree: SecondaryMap<Block, TreeNode>,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Dominators {
        let order = graph.order();
        let parents = immediate_dominators(graph);
        let mut sizes = vec![1; order.len()];
        for rank in (1..order.len()).rev() {
            sizes[parents[rank] as usize] += sizes[rank];
        }
        let mut tree = SecondaryMap::with_capacity(graph.edges.len());
        let mut next_start = vec![1; order.len()];
        tree[order[0]] = TreeNode { parent: None, start: 0, size: sizes[0] };
        for rank in 1..order.len() {
            let parent = parents[rank] as usize;
            let start = next_start[parent];
            next_start[parent] += sizes[rank];
            next_start[rank] = start + 1;
            tree[order[rank]] = TreeNode { parent: Some(order[parent]), start, size: sizes[rank] };
        }
        Dominators { tree }
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.tree[block].parent
    }

    /// Whether every path to a reachable `block` passes `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let TreeNode { start, size, .. } = self.tree[dominator];
        self.tree[block].start.wrapping_sub(start) < size
    }

    /// A reachable block's position in a preorder walk of the tree.
    pub fn preorder(&self, block: Block) -> u32 {
        self.tree[block].start
    }

    /// The position in that walk just past all that a block dominates.
    pub fn preorder_end(&self, block: Block) -> u32 {
        self.tree[block].start + self.tree[block].size
    }
}

/// A block in the search for dominators, which numbers blocks in depth-first preorder.
struct Vertex {
    block: Block,
    /// At first its parent in the depth-first tree. Path compression moves it up.
    ancestor: u32,
    semidominator: u32,
    /// The vertex with the least semidominator on the path from here to just below `ancestor`.
    least: u32,
    /// The first of the vertices whose semidominator this is, and the next in its own such list.
    /// The entry is in none, so 0 ends a list.
    bucket: u32,
    next: u32,
    dominator: u32,
}

/// The ranks of the immediate dominators, by rank. The entry has its own.
fn immediate_dominators(graph: &Graph) -> Vec<u32> {
    let mut numbers = vec![UNREACHABLE; graph.edges.len()];
    let mut vertices = Vec::with_capacity(graph.order.len());
    let mut pending = SmallVec::<[_; 32]>::from_slice(&[(graph.order[0], 0)]);
    while let Some((block, parent)) = pending.pop() {
        if numbers[block.index()] == UNREACHABLE {
            let number = vertices.len() as u32;
            numbers[block.index()] = number;
            vertices.push(Vertex {
                block,
                ancestor: parent,
                semidominator: number,
                least: number,
                bucket: 0,
                next: 0,
                dominator: 0,
            });
            pending.extend(graph.successors(block).iter().map(|&to| (to, number)));
        }
    }

    let mut path = Vec::new();
    for number in (0..vertices.len()).rev() {
        let mut waiting = vertices[number].bucket as usize;
        while waiting != 0 {
            let least = least_on_path(&mut vertices, waiting, number, &mut path);
            let is_lower = (vertices[least].semidominator as usize) < number;
            vertices[waiting].dominator = if is_lower { least } else { number } as u32;
            waiting = vertices[waiting].next as usize;
        }
        let mut semidominator = vertices[number].ancestor;
        for from in graph.predecessors(vertices[number].block) {
            let least =
                least_on_path(&mut vertices, numbers[from.index()] as usize, number, &mut path);
            semidominator = semidominator.min(vertices[least].semidominator);
        }
        vertices[number].semidominator = semidominator;
        vertices[number].next =
            std::mem::replace(&mut vertices[semidominator as usize].bucket, number as u32);
    }

    let mut ranks = vec![0; vertices.len()];
    for number in 1..vertices.len() {
        let Vertex { block, mut dominator, semidominator, .. } = vertices[number];
        if dominator != semidominator {
            dominator = vertices[dominator as usize].dominator;
            vertices[number].dominator = dominator;
        }
        ranks[graph.rank(block) as usize] = graph.rank(vertices[dominator as usize].block);
    }
    ranks
}

/// The vertex with the least semidominator among `start` and its ancestors numbered above `floor`.
/// It compresses that path, so `floor` must never rise.
fn least_on_path(
    vertices: &mut [Vertex],
    start: usize,
    floor: usize,
    path: &mut Vec<usize>,
) -> usize {
    let mut above = start;
    while vertices[above].ancestor as usize > floor {
        path.push(above);
        above = vertices[above].ancestor as usize;
    }
    while let Some(below) = path.pop() {
        let key = |at: usize| vertices[vertices[at].least as usize].semidominator;
        if key(above) < key(below) {
            vertices[below].least = vertices[above].least;
        }
        vertices[below].ancestor = vertices[above].ancestor;
        above = below;
    }
    vertices[start].least as usize
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_dominator_is_a_block_whose_removal_cuts_another_off(
            edges in prop::collection::vec(prop::collection::vec((1..24usize).prop_map(Block::new), 1..4), 24)
        ) {
            let entry = Block::new(0);
            let graph = Graph::new(24, entry, |block| &edges[block.index()]);
            let dominators = Dominators::new(&graph);
            for &removed in graph.order() {
                let cut = Graph::new(24, entry, |block| if block == removed { &[] } else { &edges[block.index()] });
                for &block in graph.order() {
                    prop_assert_eq!(dominators.dominates(removed, block), block == removed || !cut.is_reachable(block));
                }
            }
        }
    }
}
