//! Where lanes may have to wait for others, and so where the wave goes after each jump.
//!
//! Lanes wait at the ends of scopes. The wave follows a jump only if nobody can be waiting at the
//! ends that it would pass. Otherwise the jump is deferred: its lanes wait at its target, and the
//! wave goes to fetch the nearest waiting lanes. So after a divergent continue, even a break under
//! a uniform condition is deferred.

use cranelift_entity::SecondaryMap;
use phizz_ir::Block;

use super::{Scope, Step, Structure};

const NEVER: usize = usize::MAX;

/// Knows which branches diverge. That can depend on the routes, so the two are found together.
pub trait Uniformity {
    /// Looks at a block, and tells whether that showed more divergence than was known.
    fn visit(&mut self, block: Block, routes: &Routes) -> bool;

    fn branches_apart(&self, block: Block) -> bool;
}

pub struct Routes {
    /// The position of the first step at which lanes may be waiting at the end of each scope.
    waiting_since: SecondaryMap<Scope, usize>,
}

impl Routes {
    /// Walks the steps in order, and each loop again until that changes nothing.
    pub fn new(structure: &Structure, uniformity: &mut impl Uniformity) -> Routes {
        let mut routes = Routes { waiting_since: SecondaryMap::with_default(NEVER) };
        let mut changes_on_entry = SecondaryMap::<Scope, usize>::new();
        let (mut position, mut changes) = (0, 0);
        while let Some(&step) = structure.steps.get(position) {
            match step {
                Step::Open(scope) => changes_on_entry[scope] = changes,
                Step::Run(block) => changes += usize::from(uniformity.visit(block, &routes)),
                Step::Leave(block, scope) => {
                    let waiting = match structure.graph.successors(block) {
                        [_, _] => uniformity.branches_apart(block).then_some((scope, position)),
                        _ => routes.deferral(structure, block, scope, position),
                    };
                    if let Some((scope, since)) = waiting
                        && since < routes.waiting_since[scope]
                    {
                        routes.waiting_since[scope] = since;
                        changes += 1;
                    }
                }
                Step::Close(scope) => {
                    if structure.is_loop(scope) && changes_on_entry[scope] != changes {
                        position = structure.scopes[scope].opened;
                        continue;
                    }
                }
            }
            position += 1;
        }
        routes
    }

    /// Where the lanes of a deferred jump wait, and since when. If the wave stays in a loop that
    /// they leave, they are waiting from the start of its next iteration.
    fn deferral(
        &self,
        structure: &Structure,
        block: Block,
        scope: Scope,
        position: usize,
    ) -> Option<(Scope, usize)> {
        let mut passed = self.passed(structure, block, scope, position).peekable();
        passed.peek()?;
        let outermost_loop = passed.filter(|&scope| structure.is_loop(scope)).last();
        let since = outermost_loop.map_or(position, |scope| structure.scopes[scope].opened);
        Some((structure.target(block), since))
    }

    /// The scopes that a block's jump leaves but the wave does not, from the one to whose end the
    /// wave goes. There are none unless the jump is deferred.
    pub(super) fn passed(
        &self,
        structure: &Structure,
        block: Block,
        scope: Scope,
        position: usize,
    ) -> impl Iterator<Item = Scope> {
        let target = structure.target(block);
        let left = structure.outwards(scope).take_while(move |&scope| scope != target);
        left.skip_while(move |&scope| !self.has_waiting_lanes(scope, position))
    }

    pub(super) fn has_waiting_lanes(&self, scope: Scope, position: usize) -> bool {
        self.waiting_since[scope] <= position
    }

    /// Whether lanes can reach the end of a scope at different times.
    pub fn gathers(&self, scope: Scope) -> bool {
        self.waiting_since[scope] != NEVER
    }
}
