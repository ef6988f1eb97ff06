//! Infers the invariants of one lane, and checks the claim against them on the way.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use phizz_engine::lanes::{Exit, Instruction, Mask};
use phizz_ir::Block;
use phizz_verify::Effort;

use super::facts::{Extent, Facts, Value};
use super::survey::{Survey, operand};

/// The linear block that the wave enters, and the lane's next logical one unless it has returned.
pub type Place = (Block, Option<Block>);

/// A place that has none cannot be reached.
pub type Invariants = BTreeMap<Place, Lane>;

#[derive(Clone)]
pub struct Lane {
    next: Option<Block>,
    pub facts: Facts,
    pub may_be_witness: bool,
}

struct Inference<'a> {
    survey: &'a Survey<'a>,
    invariants: Invariants,
    unsettled: BTreeSet<Place>,
    effort_left: usize,
}

/// Fails with the first thing that it could not show.
pub fn infer(survey: &Survey, effort: Effort) -> Result<Invariants, String> {
    if survey.can_idle() {
        return Err("the wave may go round a loop that runs no block".into());
    }
    let (invariants, unsettled) = Default::default();
    let mut inference = Inference { survey, invariants, unsettled, effort_left: effort.0 as usize };
    let next = Some(survey.logical.entry);
    inference
        .reach(Block::from_u32(0), Lane { next, facts: Facts::on_entry(), may_be_witness: true });
    while let Some(place) = inference.unsettled.pop_first() {
        inference.visit(place)?;
    }
    Ok(inference.invariants)
}

impl Inference<'_> {
    fn reach(&mut self, block: Block, lane: Lane) {
        let place = (block, lane.next);
        match self.invariants.entry(place) {
            Entry::Vacant(entry) => drop(entry.insert(lane)),
            Entry::Occupied(entry) => {
                let known = entry.into_mut();
                let becomes_witness = lane.may_be_witness && !known.may_be_witness;
                known.may_be_witness |= becomes_witness;
                if !known.facts.weaken(&lane.facts) && !becomes_witness {
                    return;
                }
            }
        }
        self.unsettled.insert(place);
    }

    /// A unit of effort takes a few facts through one step.
    fn spend(&mut self, lane: &Lane, steps: usize) -> Result<(), String> {
        let cost = steps * (1 + lane.facts.all().len() / 16);
        self.effort_left = self.effort_left.checked_sub(cost).ok_or("the effort ran out")?;
        Ok(())
    }

    fn visit(&mut self, place: Place) -> Result<(), String> {
        let instructions = &self.survey.linear.blocks[place.0].instructions;
        let mut cases = vec![(0, self.invariants[&place].clone())];
        while let Some((position, mut lane)) = cases.pop() {
            self.spend(&lane, 1)?;
            match instructions.get(position) {
                Some(&Instruction::Copy { result, source }) => {
                    lane.facts.copy([(result, source)].into_iter())
                }
                Some(&Instruction::Logic { logic, result, left, right }) => {
                    lane.facts.compute(logic, result, left, right)
                }
                Some(&Instruction::Run(block)) => {
                    self.run(block, lane, |lane| cases.push((position + 1, lane)))?;
                    continue;
                }
                None => {
                    self.leave(place.0, lane)?;
                    continue;
                }
            }
            cases.push((position + 1, lane));
        }
        Ok(())
    }

    /// Gives `then` each case that can follow the wave's run of a logical block.
    fn run(
        &mut self,
        block: Block,
        mut lane: Lane,
        mut then: impl FnMut(Lane),
    ) -> Result<(), String> {
        let (blocks, computed) = (&self.survey.logical.blocks, &self.survey.computed[block]);
        lane.facts.overwrite(computed);
        if lane.facts.bit(Mask::Exec) == Some(false) {
            if lane.may_be_witness {
                return Err(format!("{block} may run with no lane active"));
            }
            then(lane);
            return Ok(());
        }
        if lane.next != Some(block) || lane.facts.bit(Mask::Exec).is_none() {
            return Err(format!("the wrong lanes may be active in {block}"));
        }
        lane.may_be_witness = true;

        let require = |facts: &Facts, name, extent| {
            let holds = facts.holds(Mask::Name(name), Value::Logical(name), extent);
            holds.then_some(()).ok_or_else(|| match extent {
                Extent::Bit => format!("a lane's bit of {name} may be wrong in {block}"),
                Extent::Whole => format!("the uniform {name} may be wrong for a lane in {block}"),
            })
        };
        let phis = blocks[block].phis.iter().map(|phi| (phi.result, Extent::of(phi.divergent)));
        phis.clone().try_for_each(|(name, extent)| require(&lane.facts, name, extent))?;
        lane.facts.adopt(phis.chain(computed.iter().map(|&name| (name, Extent::Whole))));

        let mut go = |mut lane: Lane, to: Block| {
            self.spend(&lane, blocks[to].phis.len())?;
            lane.facts.assign(blocks[to].phis.iter().map(|phi| (phi.result, operand(phi, block))));
            then(Lane { next: Some(to), ..lane });
            Ok(())
        };
        match blocks[block].exit {
            Exit::Jump(to) => go(lane, to),
            Exit::Branch { condition: Mask::Undefined, .. } => Ok(()),
            Exit::Branch { condition, divergent, to } => {
                let extent = Extent::of(divergent);
                if let Mask::Name(name) = condition {
                    require(&lane.facts, name, extent)?;
                }
                [true, false].into_iter().zip(to).try_for_each(|(outcome, to)| {
                    let mut lane = lane.clone();
                    if lane.facts.assume(condition, extent, outcome) {
                        go(lane, to)
                    } else {
                        Ok(())
                    }
                })
            }
            Exit::Return => {
                then(Lane { next: None, ..lane });
                Ok(())
            }
        }
    }

    fn leave(&mut self, from: Block, lane: Lane) -> Result<(), String> {
        match (self.survey.linear.blocks[from].exit, lane.next) {
            (Exit::Return, None) => {}
            (Exit::Return, Some(next)) => {
                return Err(format!("the wave may return while a lane waits for {next}"));
            }
            (Exit::Jump(to), _) => self.cross(from, to, lane),
            (Exit::Branch { condition, to, .. }, _) => {
                for (outcome, to) in [true, false].into_iter().zip(to) {
                    let mut lane = lane.clone();
                    if outcome && condition == Mask::Exec {
                        lane.may_be_witness = lane.facts.bit(Mask::Exec) != Some(false);
                    }
                    if lane.facts.assume(condition, Extent::Whole, outcome) {
                        self.cross(from, to, lane);
                    }
                }
            }
        }
        Ok(())
    }

    fn cross(&mut self, from: Block, to: Block, mut lane: Lane) {
        let survey = self.survey;
        lane.facts.copy(survey.moves(from, to).map(|(result, mask)| (Mask::Name(result), mask)));
        lane.facts.keep(|name| survey.matters(name, to));
        self.reach(to, lane);
    }
}
