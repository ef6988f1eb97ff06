//! What a search may want of one decision.

use strum::VariantArray;

use super::coverage::{Coverage, is_runnable};
use crate::reference::{Comparand, Decision, Side, Sides, Site, Trace};
use crate::{Block, Function, FunctionId, Module, Op, Predicate, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aim {
    /// A comparison takes one of these sides, in any context or else in this one.
    Side(Side, Option<u8>),
    /// A selector has this value, and so leads to this block.
    Case(u128, Block),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// It is in the function under test, and may lead to a new block.
    Block,
    InCallee,
    /// A boundary, or a combination with the comparisons before it.
    Detail,
}

impl Urgency {
    pub const COUNT: usize = 3;

    /// From how many seeds such a goal is pursued.
    pub fn pursuits(self) -> u32 {
        match self {
            Urgency::Block => 4,
            Urgency::InCallee | Urgency::Detail => 2,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub decision: Decision,
    pub aim: Aim,
    pub urgency: Urgency,
}

impl Goal {
    /// Also those that the decision has met.
    pub fn all(decision: &Decision, module: &Module, subject: FunctionId) -> Vec<Goal> {
        let Site { function, instruction } = decision.site;
        let (is_own, function) = (function == subject, &module.functions[function]);
        let node = &function[instruction];
        let main = if is_own { Urgency::Block } else { Urgency::InCallee };
        let goal = |aim, urgency| Goal { decision: *decision, aim, urgency };
        if node.op.is_terminator() {
            let cases = cases(function, decision).into_iter();
            let cases = cases.filter(|&(_, block)| is_runnable(function, block));
            return cases.map(|(value, block)| goal(Aim::Case(value, block), main)).collect();
        }
        let mut goals = Vec::new();
        for &side in Side::VARIANTS {
            let is_boundary = side == Side::Boundary;
            goals.extend((!is_boundary).then(|| goal(Aim::Side(side, None), main)));
            let context = (!is_boundary).then_some(decision.context);
            goals.extend(is_own.then(|| goal(Aim::Side(side, context), Urgency::Detail)));
        }
        goals
    }

    pub fn name(&self) -> (Site, Aim) {
        (self.decision.site, self.aim)
    }

    fn is_met(&self, has_sides: impl Fn(Sides) -> bool, has_block: impl Fn(Block) -> bool) -> bool {
        match self.aim {
            Aim::Side(side, None) => has_sides(Sides::in_any_context(side)),
            Aim::Side(side, Some(context)) => has_sides(Sides::one(side, context)),
            Aim::Case(_, block) => has_block(block),
        }
    }

    pub fn is_met_by(&self, coverage: &Coverage) -> bool {
        let site = self.decision.site;
        let has_block = |block| coverage.blocks.contains(&(site.function, block));
        self.is_met(|sides| coverage.has_any(site, sides), has_block)
    }

    pub fn is_met_in(&self, trace: &Trace) -> bool {
        let site = self.decision.site;
        let has_sides = |sides| trace.sites.get(&site).is_some_and(|it| it.1.meets(sides));
        self.is_met(has_sides, |block| trace.blocks.contains(&(site.function, block)))
    }

    /// The operands of its decision in a run. A selector is compared with the case.
    pub fn operands_in(&self, trace: &Trace) -> Option<[Comparand; 2]> {
        let same = trace.decisions.iter().filter(|it| it.site == self.decision.site);
        let [left, right] =
            same.min_by_key(|it| it.occurrence.abs_diff(self.decision.occurrence))?.operands;
        Some([
            left,
            if let Aim::Case(value, _) = self.aim { Comparand::Number(value) } else { right },
        ])
    }

    /// Whether these operands would meet it. Of floats, that is left to a run.
    pub fn is_met_on(&self, op: Op, [left, right]: [u128; 2], width: u32) -> bool {
        let [left, right] = [left, right].map(|bits| bits & mask(width));
        match (self.aim, op) {
            (Aim::Case(..) | Aim::Side(Side::Boundary, _), _) => {
                Predicate::Eq.holds(left, right, width)
            }
            (Aim::Side(side, _), Op::Compare(predicate)) => {
                predicate.holds(left, right, width) == (side == Side::True)
            }
            _ => true,
        }
    }
}

/// A value of the selector for each successor of a branch or switch. A branch on a comparison has
/// none, since that has goals of its own.
fn cases(function: &Function, decision: &Decision) -> Vec<(u128, Block)> {
    let node = &function[decision.site.instruction];
    if node.op == Op::Branch {
        let is_plain =
            !matches!(function[node.operands[0]].op, Op::Compare(_) | Op::FloatCompare(_));
        return [1, 0].into_iter().zip(node.blocks.iter().copied()).filter(|_| is_plain).collect();
    }
    let values = node.operands[1..].iter().map(|&case| function.constant_bits(case));
    let values = values.collect::<Option<Vec<_>>>().unwrap_or_default();
    let other = (0..).find(|value| !values.contains(value));
    other.into_iter().chain(values).zip(node.blocks.iter().copied()).collect()
}
