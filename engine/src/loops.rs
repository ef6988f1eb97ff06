//! Loops, and block frequencies estimated from them.
//!
//! A loop is the target of a retreating edge, with the later blocks that reach that edge. For an
//! irreducible cycle this is an approximation, so loops may steer heuristics but never legality.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use phizz_ir::Block;
use phizz_ir::graph::Graph;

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
    /// All its blocks, those of nested loops included.
    pub blocks: Vec<Block>,
    /// The number of edges that leave it.
    pub exits: u32,
}

pub struct Loops {
    /// Outer loops come before the loops that they hold.
    pub all: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    depth: SecondaryMap<Block, u32>,
}

impl Loops {
    pub fn new(graph: &Graph) -> Loops {
        let mut loops = Loops {
            all: PrimaryMap::new(),
            innermost: SecondaryMap::new(),
            depth: SecondaryMap::new(),
        };
        for &header in graph.order() {
            if graph.predecessors(header).iter().any(|&from| graph.is_retreating(from, header)) {
                loops.add(graph, header);
            }
        }
        loops
    }

    fn add(&mut self, graph: &Graph, header: Block) {
        let this = Some(self.all.next_key());
        let mut blocks = vec![header];
        self.innermost[header] = this;
        let mut visited = 0;
        while let Some(&block) = blocks.get(visited) {
            visited += 1;
            self.depth[block] += 1;
            for &from in graph.predecessors(block) {
                if graph.rank(from) > graph.rank(header) && self.innermost[from] != this {
                    self.innermost[from] = this;
                    blocks.push(from);
                }
            }
        }
        let successors = blocks.iter().flat_map(|&block| graph.successors(block));
        let exits = successors.filter(|&&to| self.innermost[to] != this).count() as u32;
        self.all.push(LoopData { header, blocks, exits });
    }

    pub fn innermost(&self, block: Block) -> Option<&LoopData> {
        self.innermost[block].map(|innermost| &self.all[innermost])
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
