//! Puts a reducible graph in program order, as nested scopes.
//!
//! Every jump leaves for the end of a scope that encloses it, however far out that is, so no
//! block is copied and no flag is added. A block lies inside what its immediate dominator starts,
//! but outside any loop that it is no part of. So each definition comes before its uses on every
//! path that the wave can take, and not only on those of one lane.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use phizz_ir::Block;
use phizz_ir::graph::{Dominators, Graph};
use smallvec::SmallVec;

use crate::loops::Loops;

/// A jump may update a mask for each scope that it leaves, so depth costs quadratic time.
const MAXIMUM_DEPTH: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Scope(u32);
entity_impl!(Scope, "scope");

/// What follows a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A block that forward jumps reach.
    Join(Block),
    /// The second arm of a branch. The scope holds the first.
    Else(Block),
    /// The next iteration of the loop with this header. The scope holds the loop.
    Latch(Block),
    End,
}

#[derive(Clone, Copy)]
pub struct ScopeData {
    pub goal: Goal,
    parent: Option<Scope>,
    /// The positions of its two steps.
    pub opened: usize,
    closed: usize,
}

#[derive(Clone, Copy)]
pub enum Step {
    Open(Scope),
    /// A block's code.
    Run(Block),
    /// A block's terminator, in its innermost scope. For a branch, that ends at the second arm.
    Leave(Block, Scope),
    Close(Scope),
}

#[derive(Clone, Default)]
struct Place {
    /// The position of its code among the steps.
    position: usize,
    /// The header of its innermost loop, and for a header that of the next loop out.
    header: Option<Block>,
    outer_header: Option<Block>,
    /// The scopes that forward and backward jumps to it leave.
    join: Scope,
    latch: Scope,
    /// The joins that follow its terminator, and those that follow its loop. The last comes first.
    after_block: SmallVec<[Block; 4]>,
    after_loop: SmallVec<[Block; 4]>,
    /// The number of other blocks that it brings with it.
    size: u32,
}

pub struct Structure {
    pub graph: Graph,
    pub steps: Vec<Step>,
    pub scopes: PrimaryMap<Scope, ScopeData>,
    places: SecondaryMap<Block, Place>,
}

impl Structure {
    /// The scope of the whole function.
    const WHOLE: Scope = Scope(0);

    /// The graph must have the form of a [`Logical`](super::Logical) one.
    pub fn new(graph: Graph) -> Result<Structure, String> {
        let dominators = Dominators::new(&graph);
        for &block in graph.order() {
            let mut retreating =
                graph.successors(block).iter().filter(|&&to| graph.is_retreating(block, to));
            if retreating.any(|&to| !dominators.dominates(to, block)) {
                return Err("an irreducible loop".into());
            }
        }
        let places = SecondaryMap::with_capacity(graph.order().len());
        let steps = Vec::with_capacity(4 * graph.order().len());
        let mut structure = Structure { graph, steps, scopes: PrimaryMap::new(), places };
        structure.find_loops();
        structure.find_joins(&dominators);
        structure.lay_out()?;
        Ok(structure)
    }

    /// The branch of which `block` is an arm.
    pub fn branch_of(&self, block: Block) -> Option<Block> {
        let from = self.graph.predecessors(block).first().copied();
        from.filter(|&from| self.graph.successors(from).len() > 1)
    }

    fn find_loops(&mut self) {
        let loops = Loops::new(&self.graph);
        for data in loops.all.values() {
            self.places[data.header].outer_header =
                data.parent.map(|outer| loops.all[outer].header);
        }
        for &block in &loops.blocks {
            self.places[block].header = loops.innermost(block).map(|data| data.header);
        }
        for &block in self.graph.order() {
            if let Some(branch) = self.branch_of(block) {
                self.places[block].header = self.places[branch].header;
            }
        }
    }

    fn find_joins(&mut self, dominators: &Dominators) {
        for &block in self.graph.order().iter().rev() {
            let Some(mut holder) = dominators.parent(block) else { continue };
            let Place { header, outer_header, size, .. } = self.places[block];
            let around = if header == Some(block) { outer_header } else { header };
            if let Some(inner) = self.places[holder].header.filter(|&inner| Some(inner) != around) {
                let outwards = std::iter::successors(Some(inner), |&header| {
                    self.places[header].outer_header.filter(|&outer| Some(outer) != around)
                });
                holder = outwards.last().unwrap_or(inner);
                self.places[holder].after_loop.push(block);
            } else if self.branch_of(block).is_none() {
                self.places[holder].after_block.push(block);
            }
            self.places[holder].size += size + 1;
        }
    }

    fn lay_out(&mut self) -> Result<(), String> {
        let mut open = Vec::new();
        self.open(Goal::End, &mut open);
        let mut next = Some(self.graph.order()[0]);
        loop {
            while let Some(block) = next {
                next = self.place(block, &mut open);
                if open.len() > MAXIMUM_DEPTH {
                    return Err(format!("control flow nested over {MAXIMUM_DEPTH} deep"));
                }
            }
            let Some(scope) = open.pop() else { return Ok(()) };
            self.scopes[scope].closed = self.steps.len();
            self.steps.push(Step::Close(scope));
            if let Goal::Join(block) | Goal::Else(block) = self.scopes[scope].goal {
                next = Some(block);
            }
        }
    }

    /// Adds a block's steps, and returns its first arm if it branches.
    fn place(&mut self, block: Block, open: &mut Vec<Scope>) -> Option<Block> {
        for join in std::mem::take(&mut self.places[block].after_loop) {
            self.places[join].join = self.open(Goal::Join(join), open);
        }
        if self.is_header(block) {
            self.places[block].latch = self.open(Goal::Latch(block), open);
        }
        self.places[block].position = self.steps.len();
        self.steps.push(Step::Run(block));
        for join in std::mem::take(&mut self.places[block].after_block) {
            self.places[join].join = self.open(Goal::Join(join), open);
        }
        let first = <[Block; 2]>::try_from(self.graph.successors(block)).ok().map(|mut arms| {
            // The smaller arm first keeps scopes shallow, and a break first spares the loop a mask.
            arms.sort_by_key(|&arm| (self.places[arm].size, self.continues(arm)));
            self.open(Goal::Else(arms[1]), open);
            arms[0]
        });
        self.steps.push(Step::Leave(block, open[open.len() - 1]));
        first
    }

    fn continues(&self, block: Block) -> bool {
        self.graph.successors(block).first().copied() == self.places[block].header
    }

    fn open(&mut self, goal: Goal, open: &mut Vec<Scope>) -> Scope {
        let (parent, opened) = (open.last().copied(), self.steps.len());
        let scope = self.scopes.push(ScopeData { goal, parent, opened, closed: opened });
        self.steps.push(Step::Open(scope));
        open.push(scope);
        scope
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.places[block].header == Some(block)
    }

    pub fn is_loop(&self, scope: Scope) -> bool {
        matches!(self.scopes[scope].goal, Goal::Latch(_))
    }

    /// The position of a block's code among the steps.
    pub fn position(&self, block: Block) -> usize {
        self.places[block].position
    }

    /// The scope of a block's innermost loop, or else that of the whole function.
    pub fn loop_of(&self, block: Block) -> Scope {
        self.places[block].header.map_or(Structure::WHOLE, |header| self.places[header].latch)
    }

    /// Whether the step at `position` is in a scope, or is one of the scope's own.
    pub fn holds(&self, scope: Scope, position: usize) -> bool {
        (self.scopes[scope].opened..=self.scopes[scope].closed).contains(&position)
    }

    /// A scope and those around it.
    pub fn outwards(&self, scope: Scope) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The scope for whose end a block leaves, if it jumps or returns.
    pub fn target(&self, block: Block) -> Scope {
        match self.graph.successors(block).first() {
            Some(&to) if self.graph.is_retreating(block, to) => self.places[to].latch,
            Some(&to) => self.places[to].join,
            None => Structure::WHOLE,
        }
    }
}
