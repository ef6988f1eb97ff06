//! What the pass knows of control flow. The costlier facts are found when first asked for.

use std::cell::{OnceCell, RefCell};

use cranelift_entity::SecondaryMap;
use phizz_ir::graph::{Dominators, Graph};
use phizz_ir::{Block, Function, Op};

use super::frontiers::Frontiers;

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
    frontiers: OnceCell<RefCell<Frontiers>>,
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

    /// See [`Frontiers::close`].
    pub fn add_frontiers(&self, blocks: &mut Vec<Block>, is_new: impl FnMut(Block) -> bool) {
        // The entry's frontier is empty.
        if blocks.iter().any(|&block| self.graph.rank(block) != 0) {
            let find = || Frontiers::new(&self.graph, &self.dominators).into();
            self.frontiers.get_or_init(find).borrow_mut().close(&self.dominators, blocks, is_new);
        }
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
