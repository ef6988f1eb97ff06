//! Lowers logical phis to linear ones, after Mesa's ACO.
//!
//! A phi is a variable that each predecessor writes as it jumps, under `exec`, and that is carried
//! along the wave's path to the end of the scope. It starts afresh where the scope opens, so a
//! header's phi does not bring its old value into the body, and each lane writes it at most once.

use phizz_ir::Block;
use smallvec::{SmallVec, smallvec};

use super::masks::{Lineariser, Pending};
use super::{Instruction, LinearPhi, Logic, Mask, Name, Phi, Scope};
use crate::{Fault, Rule, Switch};

/// Linear blocks, in order, each with what it writes.
type Writes = [(Block, Mask)];

impl Lineariser<'_, '_> {
    /// The value of a phi over the jumps to the end of a scope, which is the current block.
    pub(super) fn gather(&mut self, phi: &Phi, scope: Scope, pending: &Pending) -> Mask {
        let mut incoming = phi.incoming.clone();
        incoming.sort_unstable_by_key(|&(from, _)| from);
        let write = |&(logical, linear): &(Block, Block)| {
            let index = incoming.binary_search_by_key(&logical, |&(from, _)| from);
            (linear, incoming[index.expect("a phi covers every predecessor")].1)
        };
        let mut writes: SmallVec<[_; 4]> = pending.jumps.iter().map(write).collect();
        if !self.routes.gathers(scope)
            || self.context.is_planted(Fault::LaneExitPhiFolded) && writes.len() == 1
            || self.context.is_planted(Fault::LaneUniformIgnoresExtraExit)
                && (2..pending.arrivals.len()).contains(&writes.len())
        {
            // The linear predecessors are the logical ones.
            self.context.count(Rule::RelabelPhi);
            return self.join(self.current(), writes.iter().map(|write| write.1).collect());
        }

        writes.retain(|&mut (_, value)| {
            if value == Mask::Undefined {
                self.context.count(Rule::MergeNothing);
            }
            value != Mask::Undefined
        });
        let start = pending.start.expect("a scope opens before it closes");
        if !phi.divergent {
            self.context.count(Rule::CarryScalarPhi);
            return self.carry(start, Mask::Undefined, &writes, |_, _, _, value| value);
        }
        // Lanes that leave a loop at different times add their bits to zeros.
        let cleared = self.blocks_after(start).any(|block| self.circulates(block, &writes));
        let initial = if cleared { Mask::Zeros } else { self.shortcut(scope, &mut writes) };
        let forgets =
            self.context.is_planted(Fault::LaneHeaderRangeShort) && self.structure.is_loop(scope);
        self.carry(start, initial, &writes, |this, block, previous, value| {
            this.merge(block, if forgets { Mask::Undefined } else { previous }, cleared, value)
        })
    }

    /// Of two operands, one that is known before the scope can be the variable's first value.
    fn shortcut(&mut self, scope: Scope, writes: &mut SmallVec<[(Block, Mask); 4]>) -> Mask {
        let [(_, first), (_, second)] = writes[..] else { return Mask::Undefined };
        let is_early = |name: Name| {
            self.structure.position(self.logical.definitions[name])
                < self.structure.scopes[scope].opened
        };
        let (index, rule) = match (first, second) {
            (_, Mask::Zeros | Mask::Ones) => (1, Rule::ConstantArm),
            (Mask::Zeros | Mask::Ones, _) => (0, Rule::ConstantArm),
            (_, Mask::Name(name)) if is_early(name) => (1, Rule::EmptyArm),
            (Mask::Name(name), _) if is_early(name) => (0, Rule::EmptyArm),
            _ => return Mask::Undefined,
        };
        self.context.count(rule);
        writes.remove(index).1
    }

    /// `value` in the active lanes and `previous` in the others. If `previous` is `cleared`, it
    /// is zero in the active lanes.
    fn merge(&mut self, block: Block, previous: Mask, cleared: bool, value: Mask) -> Mask {
        use Logic::*;
        use Mask::{Exec, Ones, Undefined, Zeros};
        let mut compute = |logic, left, right| self.compute(block, logic, left, right);
        let (rule, merged) = match (previous, value) {
            (Undefined, Zeros) => (Rule::MergeZerosIntoUndefined, Zeros),
            (Undefined, Ones) => (Rule::MergeOnesIntoUndefined, Ones),
            (Undefined, _) => (Rule::MergeValueIntoUndefined, value),
            (Zeros, Zeros) => (Rule::MergeZerosIntoZeros, Zeros),
            (Zeros, Ones) => (Rule::MergeOnesIntoZeros, self.copy_exec(block)),
            (Zeros, _) => (Rule::MergeValueIntoZeros, compute(And, value, Exec)),
            (Ones, Zeros) => (Rule::MergeZerosIntoOnes, compute(AndNot, Ones, Exec)),
            (Ones, Ones) => (Rule::MergeOnesIntoOnes, Ones),
            (Ones, _) => (Rule::MergeValueIntoOnes, compute(OrNot, value, Exec)),
            (_, Zeros) if cleared => (Rule::MergeZerosIntoCleared, previous),
            (_, Ones) if cleared => (Rule::MergeOnesIntoCleared, compute(Or, previous, Exec)),
            (_, _) if cleared => {
                let active = compute(And, value, Exec);
                (Rule::MergeValueIntoCleared, compute(Or, previous, active))
            }
            (_, Zeros) => (Rule::MergeZerosIntoVariable, compute(AndNot, previous, Exec)),
            (_, Ones) => (Rule::MergeOnesIntoVariable, compute(Or, previous, Exec)),
            (_, _) => {
                let (others, active) = (compute(AndNot, previous, Exec), compute(And, value, Exec));
                (Rule::MergeValueIntoVariable, compute(Or, others, active))
            }
        };
        self.context.count(rule);
        merged
    }

    /// Follows a variable from the end of `start` to the current block, and returns its value there.
    pub(super) fn carry(
        &mut self,
        start: Block,
        initial: Mask,
        writes: &Writes,
        mut write: impl FnMut(&mut Self, Block, Mask, Mask) -> Mask,
    ) -> Mask {
        let offset = |block: Block| (block.as_u32() - start.as_u32()) as usize;
        let mut outputs = Vec::with_capacity(offset(self.current()) + 1);
        let mut unwritten = writes.iter().peekable();
        let mut unfinished = Vec::new();
        for block in std::iter::once(start).chain(self.blocks_after(start)) {
            let value = match self.linear.blocks[block].predecessors[..] {
                _ if block == start => initial,
                [only] => outputs[offset(only)],
                [_, last]
                    if last >= block
                        && initial == Mask::Undefined
                        && self.context.is_planted(Fault::LaneScalarExitNotCarried) =>
                {
                    initial
                }
                [entry, last] if last >= block => {
                    let entering = outputs[offset(entry)];
                    if self.circulates(block, writes) || self.needs_phi_anyway(entering) {
                        unfinished.push((block, self.linear.blocks[block].phis.len(), last));
                        self.phi(block, smallvec![entering])
                    } else {
                        entering
                    }
                }
                ref several => {
                    let lost = unfinished
                        .last()
                        .filter(|_| {
                            initial == Mask::Zeros
                                && self.context.is_planted(Fault::LaneUnfinishedIsUndef)
                        })
                        .map(|&(header, _, _)| outputs[offset(header)]);
                    let operands = several.iter().map(|&from| outputs[offset(from)]);
                    let operands = operands
                        .map(|mask| if Some(mask) == lost { Mask::Undefined } else { mask });
                    self.join(block, operands.collect())
                }
            };
            outputs.push(match unwritten.next_if(|&&(writer, _)| writer == block) {
                Some(&(_, written)) => write(self, block, value, written),
                None => value,
            });
        }
        for (header, index, last) in unfinished {
            self.linear.blocks[header].phis[index].operands.push(outputs[offset(last)]);
        }
        outputs[outputs.len() - 1]
    }

    /// Up to the current one.
    fn blocks_after(&self, start: Block) -> impl Iterator<Item = Block> + use<> {
        (start.as_u32() + 1..=self.current().as_u32()).map(Block::from_u32)
    }

    /// Whether a loop starts at `header` in which the wave can stay after one of the writes.
    fn circulates(&self, header: Block, writes: &Writes) -> bool {
        let [_, last] = self.linear.blocks[header].predecessors[..] else { return false };
        let later = &writes[writes.partition_point(|&(block, _)| block < header)..];
        let mut inside = later.iter().take_while(|&&(block, _)| block <= last);
        inside.any(|&(block, _)| self.linear.blocks[block].exit.successors()[0] <= last)
    }

    /// The value where edges meet. An undefined one agrees with any constant.
    fn join(&mut self, block: Block, operands: SmallVec<[Mask; 2]>) -> Mask {
        let defined = operands.iter().copied().find(|&operand| operand != Mask::Undefined);
        let value = defined.unwrap_or(Mask::Undefined);
        let agrees = |&operand: &Mask| {
            operand == value || operand == Mask::Undefined && !matches!(value, Mask::Name(_))
        };
        match operands.len() == 1 || operands.iter().all(agrees) && !self.needs_phi_anyway(value) {
            true => value,
            false => self.phi(block, operands),
        }
    }

    /// With the switch off, a join of undefined values gets a phi, which then looks defined.
    fn needs_phi_anyway(&mut self, value: Mask) -> bool {
        if value != Mask::Undefined {
            return false;
        }
        self.context.count(Rule::UndefinedJoin);
        !self.context.options.is_enabled(Switch::UndefLanePhis)
    }

    fn phi(&mut self, block: Block, operands: SmallVec<[Mask; 2]>) -> Mask {
        let result = self.name();
        self.linear.blocks[block].phis.push(LinearPhi { result, operands });
        Mask::Name(result)
    }

    /// Gives a logical phi's name to the value that was just gathered for it.
    pub(super) fn define(&mut self, result: Name, value: Mask) {
        let current = self.current();
        match self.linear.blocks[current].phis.last_mut() {
            Some(phi) if Mask::Name(phi.result) == value => phi.result = result,
            _ => self.push(Instruction::Copy { result: Mask::Name(result), source: value }),
        }
    }
}
