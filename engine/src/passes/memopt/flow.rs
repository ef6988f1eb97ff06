//! What the pass knows of control flow. The costlier facts are found when first asked for.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use phizz_ir::graph::{Dominators, Graph};
use phizz_ir::{Block, Function, Op};
use smallvec::SmallVec;

/// A moment in a block. The order of points puts each after all that dominate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    /// The block's position in a preorder walk of the dominator tree.
    pub preorder: u32,
    pub step: u32,
    pub block: Block,
}

pub struct Flow {
    pub graph: Graph,
    pub dominators: Dominators,
    frontiers: OnceCell<SecondaryMap<Block, SmallVec<[Block; 4]>>>,
    returns: OnceCell<SecondaryMap<Block, bool>>,
}

impl Flow {
    pub fn new(graph: Graph) -> Flow {
        let dominators = Dominators::new(&graph);
        Flow { graph, dominators, frontiers: OnceCell::new(), returns: OnceCell::new() }
    }

    pub fn start(&self, block: Block) -> Point {
        Point { preorder: self.dominators.preorder(block), step: 0, block }
    }

    pub fn end(&self, block: Block) -> Point {
        Point { step: u32::MAX, ..self.start(block) }
    }

    /// The joins at which a block's dominance ends.
    pub fn frontier(&self, block: Block) -> &[Block] {
        &self.frontiers.get_or_init(|| self.find_frontiers())[block]
    }

    fn find_frontiers(&self) -> SecondaryMap<Block, SmallVec<[Block; 4]>> {
        let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 4]>>::new();
        for &join in self.graph.order() {
            for &from in self.graph.predecessors(join) {
                let mut next = Some(from);
                while let Some(block) = next.filter(|_| next != self.dominators.parent(join))
                    && frontiers[block].last() != Some(&join)
                {
                    frontiers[block].push(join);
                    next = self.dominators.parent(block);
                }
            }
        }
        frontiers
    }

    pub fn may_return(&self, function: &Function, block: Block) -> bool {
        let find = || {
            let returns = |block| function[function.terminator(block)].op == Op::Return;
            self.graph.leading_to(returns)
        };
        self.returns.get_or_init(find)[block]
    }
}

/// The last item that is in the block of `point`, and no later than it.
pub fn latest<T>(sorted: &[T], point: Point, place: impl Fn(&T) -> Point) -> Option<usize> {
    let last = sorted.partition_point(|item| place(item) <= point).checked_sub(1)?;
    (place(&sorted[last]).block == point.block).then_some(last)
}
