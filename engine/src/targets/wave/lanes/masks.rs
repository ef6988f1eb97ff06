//! Builds the linear graph, and keeps `exec` right with a stack of masks.
//!
//! A scope at whose end lanes gather has a mask: the lanes that entered it, less those that have
//! left for an outer scope. A loop's is the loop mask. A second arm's mask is known at its branch.
//! The end of a scope loads its mask into `exec`, and is bypassed if that is empty.

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use phizz_ir::Block;
use smallvec::{SmallVec, smallvec};

use super::structure::Goal;
use super::{
    Exit, Instruction, Linear, LinearBlock, LinearPhi, Logic, Logical, Mask, Name, Routes, Scope,
    Step, Structure,
};
use crate::{Context, Fault, Rule};

/// What has happened in a scope that is still open.
#[derive(Clone, Default)]
pub(super) struct Pending {
    /// The linear block in which it opened.
    pub start: Option<Block>,
    /// Its mask there.
    mask: Option<Mask>,
    /// The linear blocks from which the wave goes to its end.
    pub arrivals: SmallVec<[Block; 2]>,
    /// The jumps to its end: each logical block, with its linear one.
    pub jumps: SmallVec<[(Block, Block); 2]>,
    /// The linear blocks whose active lanes leave its mask.
    leavers: Vec<(Block, Mask)>,
}

pub(super) struct Lineariser<'a, 'c> {
    pub logical: &'a Logical,
    pub structure: &'a Structure,
    pub routes: &'a Routes,
    pub context: &'a mut Context<'c>,
    pub linear: Linear,
    pending: SecondaryMap<Scope, Pending>,
    /// A copy of `exec` that the current block has made.
    saved: Option<Mask>,
    /// The values with which the phis of the next header enter their loop.
    entering: Vec<LinearPhi>,
}

pub fn linearise(
    logical: &Logical,
    structure: &Structure,
    routes: &Routes,
    context: &mut Context,
) -> Linear {
    let blocks = PrimaryMap::with_capacity(structure.steps.len() / 2);
    let mut lineariser = Lineariser {
        logical,
        structure,
        routes,
        context,
        linear: Linear { blocks, names: logical.definitions.len() },
        pending: SecondaryMap::with_capacity(structure.scopes.len()),
        saved: None,
        entering: Vec::new(),
    };
    lineariser.begin(&[]);
    for (position, &step) in structure.steps.iter().enumerate() {
        match step {
            Step::Open(scope) => lineariser.open(scope),
            Step::Run(block) => lineariser.push(Instruction::Run(block)),
            Step::Leave(block, scope) => match logical.blocks[block].exit {
                Exit::Branch { condition, divergent, to } => {
                    lineariser.branch(condition, divergent, to[0], scope)
                }
                _ => lineariser.jump(block, scope, position),
            },
            Step::Close(scope) => lineariser.close(scope, position),
        }
    }
    lineariser.linear
}

/// An edge whose block is yet to be made.
fn unknown() -> Block {
    Block::reserved_value()
}

impl Lineariser<'_, '_> {
    pub fn current(&self) -> Block {
        Block::new(self.linear.blocks.len() - 1)
    }

    pub fn name(&mut self) -> Name {
        self.linear.names += 1;
        Name::new(self.linear.names - 1)
    }

    pub fn push(&mut self, instruction: Instruction) {
        let current = self.current();
        self.linear.blocks[current].instructions.push(instruction);
    }

    /// Computes a new mask at the end of `block`.
    pub fn compute(&mut self, block: Block, logic: Logic, left: Mask, right: Mask) -> Mask {
        let result = Mask::Name(self.name());
        let instruction = Instruction::Logic { logic, result, left, right };
        self.linear.blocks[block].instructions.push(instruction);
        result
    }

    pub fn copy_exec(&mut self, block: Block) -> Mask {
        let result = Mask::Name(self.name());
        let copy = Instruction::Copy { result, source: Mask::Exec };
        self.linear.blocks[block].instructions.push(copy);
        result
    }

    /// Starts a block, which takes the first unknown edge of each predecessor.
    fn begin(&mut self, predecessors: &[Block]) -> Block {
        let block = self.linear.blocks.next_key();
        for &from in predecessors {
            match &mut self.linear.blocks[from].exit {
                Exit::Branch { to, .. } => to[usize::from(to[0] != unknown())] = block,
                exit => *exit = Exit::Jump(block),
            }
        }
        self.saved = None;
        let predecessors = SmallVec::from_slice(predecessors);
        self.linear.blocks.push(LinearBlock { predecessors, ..LinearBlock::default() })
    }

    /// Ends the current block with a uniform branch, of which side `next` goes to a new block.
    fn fork(&mut self, condition: Mask, next: usize) -> Block {
        let from = self.current();
        let block = self.begin(&[from]);
        let mut to = [unknown(); 2];
        to[next] = block;
        self.linear.blocks[from].exit = Exit::Branch { condition, divergent: false, to };
        from
    }

    /// Goes to the end of `scope` if no lane is active, through a block of its own.
    fn bypass_if_empty(&mut self, scope: Scope) {
        let from = self.fork(Mask::Exec, 1);
        let bypass = self.current();
        self.pending[scope].arrivals.push(bypass);
        self.begin(&[from]);
    }

    fn open(&mut self, scope: Scope) {
        let goal = self.structure.scopes[scope].goal;
        if let Goal::Latch(_) = goal {
            let header = self.begin(&[self.current()]);
            self.linear.blocks[header].phis = std::mem::take(&mut self.entering);
        }
        let current = self.current();
        self.pending[scope].start = Some(current);
        let rule = match goal {
            Goal::Join(_) if self.routes.gathers(scope) => Rule::MaskSave,
            Goal::Latch(_) if self.routes.gathers(scope) => Rule::MaskLoop,
            _ => return,
        };
        self.context.count(rule);
        self.saved = Some(self.saved.unwrap_or_else(|| self.copy_exec(current)));
        self.pending[scope].mask = self.saved;
    }

    /// `scope` holds the arm that comes first.
    fn branch(&mut self, condition: Mask, divergent: bool, if_true: Block, scope: Scope) {
        let is_inverted = self.structure.scopes[scope].goal == Goal::Else(if_true);
        if !divergent {
            self.context.count(Rule::UniformBranch);
            let from = self.fork(condition, is_inverted.into());
            return self.pending[scope].arrivals.push(from);
        }
        self.context.count(Rule::MaskBranch);
        let [logic, opposite] =
            if is_inverted { [Logic::AndNot, Logic::And] } else { [Logic::And, Logic::AndNot] };
        let waiting = self.compute(self.current(), opposite, Mask::Exec, condition);
        self.pending[scope].mask = Some(waiting);
        self.push(Instruction::Logic {
            logic,
            result: Mask::Exec,
            left: Mask::Exec,
            right: condition,
        });
        self.bypass_if_empty(scope);
    }

    /// A jump or a return.
    fn jump(&mut self, block: Block, scope: Scope, position: usize) {
        let (structure, routes, current) = (self.structure, self.routes, self.current());
        let target = structure.target(block);
        self.pending[target].jumps.push((block, current));
        let (mut stop, mut is_forgetful) = (None, false);
        for passed in routes.passed(structure, block, scope, position) {
            let is_loop = structure.is_loop(passed);
            if stop.is_none()
                && is_loop
                && self.context.is_planted(Fault::LaneUniformBreakAfterContinue)
            {
                break;
            }
            stop.get_or_insert(passed);
            if routes.gathers(passed)
                && !matches!(structure.scopes[passed].goal, Goal::Else(_))
                && (is_loop || !is_forgetful)
            {
                is_forgetful = self.context.is_planted(Fault::LaneBreakInnerMaskOnly);
                self.pending[passed].leavers.push((current, Mask::Exec));
            }
        }
        self.pending[stop.unwrap_or(target)].arrivals.push(current);

        let leaves_loop =
            !structure.holds(structure.loop_of(block), structure.scopes[target].opened);
        self.context.count(match (structure.scopes[target].goal, stop) {
            (Goal::End, Some(_)) => Rule::DivergentReturn,
            (Goal::Join(_), None) if leaves_loop => Rule::UniformBreak,
            (_, Some(stop)) if structure.is_loop(stop) => Rule::BreakAfterContinue,
            (_, Some(_)) if leaves_loop => Rule::DivergentBreak,
            (Goal::Latch(_), Some(_)) => Rule::DivergentContinue,
            _ => return,
        });
    }

    fn close(&mut self, scope: Scope, position: usize) {
        let pending = std::mem::take(&mut self.pending[scope]);
        let start = pending.start.expect("a scope opens before it closes");
        // A function that never returns has no end.
        if pending.arrivals.is_empty() {
            return;
        }
        self.begin(&pending.arrivals);
        let goal = self.structure.scopes[scope].goal;
        if let Goal::Join(block) | Goal::Latch(block) = goal {
            for (index, phi) in self.logical.blocks[block].phis.iter().enumerate() {
                let value = self.gather(phi, scope, &pending);
                if goal == Goal::Latch(block) {
                    self.linear.blocks[start].phis[index].operands.push(value);
                } else if self.structure.is_header(block) {
                    let phi = LinearPhi { result: phi.result, operands: smallvec![value] };
                    self.entering.push(phi);
                } else {
                    self.define(phi.result, value);
                }
            }
        }
        if let Some(mask) = pending.mask {
            self.restore(scope, position, start, mask, &pending.leavers);
        }
        if let Goal::Latch(_) = goal {
            let last = self.current();
            self.linear.blocks[last].exit = Exit::Jump(start);
            self.linear.blocks[start].predecessors.push(last);
        }
    }

    /// Activates the lanes that wait at the end of a scope, or goes on to others if there are none.
    fn restore(
        &mut self,
        scope: Scope,
        position: usize,
        start: Block,
        mut mask: Mask,
        leavers: &[(Block, Mask)],
    ) {
        if !leavers.is_empty() {
            mask = self.carry(start, mask, leavers, |this, block, mask, leaving| {
                this.context.count(Rule::MaskRemove);
                this.compute(block, Logic::AndNot, mask, leaving)
            });
        }
        self.push(Instruction::Copy { result: Mask::Exec, source: mask });
        let (rule, bypass_rule) = match self.structure.scopes[scope].goal {
            Goal::Else(_) => (Rule::MaskInvert, Rule::EmptyElse),
            Goal::Latch(_) => (Rule::MaskReload, Rule::EmptyLoop),
            _ => (Rule::MaskRestore, Rule::EmptyJoin),
        };
        self.context.count(rule);
        let mut outer = self.structure.outwards(scope).skip(1);
        if (rule == Rule::MaskInvert || !leavers.is_empty())
            && let Some(next) = outer.find(|&outer| self.routes.has_waiting_lanes(outer, position))
        {
            self.context.count(bypass_rule);
            self.bypass_if_empty(next);
        }
    }
}
