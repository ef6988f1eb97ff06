//! The walk of a long block, in which a demand waits for the next step that writes its location or
//! its name. No other step can change, meet or refute it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use strum::VariantArray;

use super::{Checked, Checker, Demand, Step};
use crate::machine::{Block, Class, Register};

pub(super) struct Agenda<'a> {
    /// From the block's end to its start.
    steps: Vec<Step<'a>>,
    /// Each location or name that a step writes, with that step's position. They are sorted.
    writes: Vec<(Register, u32)>,
    /// Why the steps stop short of the block's start, if they do.
    matched: Checked,
}

impl<'a> Agenda<'a> {
    pub fn new(checker: &mut Checker<'a>, block: Block) -> Agenda<'a> {
        let (mut steps, mut writes) = (Vec::new(), Vec::new());
        let matched = checker.for_each_step(block, |checker, step| {
            let position = steps.len() as u32;
            for_each_write(checker, step, |register| writes.push((register, position)));
            steps.push(step);
            Ok(())
        });
        writes.sort_unstable();
        Agenda { steps, writes, matched }
    }

    /// Carries the checker's demands from the block's end to its start. A first visit passes every
    /// step, and a later one only those that a demand waits for.
    pub fn walk(&self, checker: &mut Checker) -> Checked {
        let mut waiting = BinaryHeap::new();
        let mut position = 0;
        loop {
            let due = |demand| Reverse((self.next_write(demand, position), demand));
            waiting.extend(checker.demands.drain(..).map(due));
            if !checker.first_visit {
                let Some(&Reverse((earliest, _))) = waiting.peek() else { return Ok(()) };
                position = earliest;
            }
            while let Some(&Reverse((_, demand))) =
                waiting.peek().filter(|Reverse((due, _))| *due == position)
            {
                waiting.pop();
                checker.demands.push(demand);
            }
            checker.demands.dedup();
            let Some(&step) = self.steps.get(position as usize) else {
                return self.matched.clone();
            };
            checker.pass(step)?;
            position += 1;
        }
    }

    /// The first position from `start` on that concerns a demand, or else the number of steps.
    fn next_write(&self, demand: Demand, start: u32) -> u32 {
        let next = |register| {
            let index = self.writes.partition_point(|&write| write < (register, start));
            let write = self.writes.get(index).filter(|write| write.0 == register);
            write.map_or(self.steps.len() as u32, |write| write.1)
        };
        next(demand.location).min(next(demand.name))
    }
}

fn for_each_write(checker: &Checker, step: Step, mut write: impl FnMut(Register)) {
    match step {
        Step::Move(instruction) => write(instruction.operands[0].register),
        Step::Swap(instruction) => {
            instruction.operands.iter().for_each(|operand| write(operand.register))
        }
        Step::Jump(successor, _) => {
            let parameters = &checker.original.blocks[successor].parameters;
            parameters.iter().for_each(|parameter| write(parameter.register));
        }
        Step::Absent(instruction) => {
            instruction.results().for_each(|result| write(result.register))
        }
        Step::Operation { original, allocated } => {
            for (name, location) in original.operands.iter().zip(&allocated.operands) {
                if name.is_result() {
                    write(name.register);
                    write(location.register);
                }
            }
            let clobbers = checker.original.effects(original).clobbers;
            for (&class, set) in Class::VARIANTS.iter().zip(clobbers) {
                set.numbers().for_each(|number| write(Register::physical(class, number)));
            }
        }
    }
}
