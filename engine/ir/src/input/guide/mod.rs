//! Adds inputs that reach further blocks, and the other sides of comparisons.
//!
//! A run that reaches something new is a seed, even if it has no outcome. Each of its decisions gives
//! goals, towards which the seed is [steered](steer). An input that then stops is [mended](mend) for as long
//! as it gets further. Work is counted in steps, never timed.

mod coverage;
mod goal;
mod mend;
mod steer;

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::coverage::BlockShare;
use self::coverage::Coverage;
use self::goal::{Aim, Goal, Urgency};
use super::{Drawer, Input, Sample};
use crate::outcome::{Outcome, Trial};
use crate::reference::{Comparand, Interpreter, Limit, Site, Stop, Trace};
use crate::{Block, FunctionId, Op};

/// The work that a search gets, in steps: at least, for each instruction, and at most.
const LEAST_WORK: u64 = 30_000;
const WORK_PER_INSTRUCTION: u64 = 3_000;
const MOST_WORK: u64 = 3_000_000;
/// What a run counts for besides its steps, and how many bytes of its buffers are one step.
const WORK_PER_RUN: u64 = 40;
const BYTES_IN_A_STEP: u64 = 32;
/// The trials that are added for any news, and for new blocks of the function itself.
const MOST_TRIALS: usize = 32;
const MOST_TRIALS_FOR_BLOCKS: usize = 256;
/// The inputs of zeros that are tried, if the drawn ones leave something to do.
const BLANK_STARTS: usize = 4;
/// In how many parts the zeros of a trial are redrawn.
const ENRICHMENTS: usize = 4;

struct Seed {
    input: Input,
    trace: Trace,
}

pub struct Guide<'g, 'a> {
    interpreter: &'g mut Interpreter<'a>,
    entry: FunctionId,
    /// The function that the entry is, or wraps.
    subject: FunctionId,
    drawer: &'g mut Drawer<'a>,
    sample: &'g mut Sample,
    /// Of the last run.
    trace: Trace,
    /// What the trials reach, and what any run has.
    covered: Coverage,
    reached: Coverage,
    /// By urgency.
    goals: [VecDeque<(Goal, Rc<Seed>)>; Urgency::COUNT],
    pursuits: FxHashMap<(Site, Aim), u32>,
    /// The hashes of the inputs that have been mended.
    explored: FxHashSet<u64>,
    added: usize,
    work: u64,
}

impl<'g, 'a> Guide<'g, 'a> {
    /// Adds to the trials of a sample. It spends at most `budget` steps. Gives the blocks that
    /// the trials execute.
    pub fn extend(
        sample: &'g mut Sample,
        interpreter: &'g mut Interpreter<'a>,
        entry: FunctionId,
        drawer: &'g mut Drawer<'a>,
        budget: u64,
    ) -> FxHashSet<(FunctionId, Block)> {
        let function = &interpreter.module().functions[entry];
        let callee = function.callees().next().filter(|_| function.is_artificial);
        let decides = |op| matches!(op, Op::Compare(_) | Op::FloatCompare(_));
        let is_plain = function.layout.len() == 1
            && function.callees().next().is_none()
            && !function.nodes().any(|node| decides(node.op));
        if is_plain && sample.found() > 0 {
            return FxHashSet::from_iter([(entry, function.entry())]);
        }
        let work = LEAST_WORK + WORK_PER_INSTRUCTION * drawer.instructions;
        let (trace, covered, reached, goals, pursuits, explored) = Default::default();
        let (subject, work) = (callee.unwrap_or(entry), work.min(MOST_WORK).min(budget));
        let mut guide = Guide {
            interpreter,
            entry,
            subject,
            drawer,
            sample,
            trace,
            covered,
            reached,
            goals,
            pursuits,
            explored,
            added: 0,
            work,
        };
        guide.start();
        guide.pursue_goals();
        for _ in 0..BLANK_STARTS {
            if guide.work > 0 && !guide.is_done() {
                let input = guide.drawer.blank();
                guide.explore(input);
                guide.pursue_goals();
            }
        }
        guide.covered.blocks
    }

    /// Learns what the drawn trials reach. That is no work of the search.
    fn start(&mut self) {
        let open = std::mem::take(&mut self.sample.open_trials);
        for index in 0..self.sample.trials.len() {
            let input = self.sample.trials[index].input.clone();
            if self.interpreter.trace(self.entry, &input, &mut self.trace).is_ok() {
                self.covered.add(&self.trace);
                self.sow(&input);
            }
        }
        for trial in open {
            let is_traced = self.work > 0 && self.run(&trial.input).is_ok();
            if is_traced {
                self.sow(&trial.input);
            }
            if is_traced && self.covered.lacks_block(&self.trace, self.subject) {
                self.covered.blocks.extend(&self.trace.blocks);
                self.sample.partial_trials.push(trial);
            } else {
                self.sample.open_trials.push(trial);
            }
        }
        if self.sample.found() == 0 {
            let input = self.drawer.blank();
            self.explore(input);
        }
    }

    fn is_done(&self) -> bool {
        let function = &self.interpreter.module().functions[self.subject];
        function.layout.iter().all(|&block| {
            self.covered.blocks.contains(&(self.subject, block))
                || !coverage::is_runnable(function, block)
        })
    }

    fn pursue_goals(&mut self) {
        while self.work > 0
            && let Some((goal, seed)) = self.goals.iter_mut().find_map(VecDeque::pop_front)
        {
            let is_wanted = goal.urgency == Urgency::Block || self.added < MOST_TRIALS;
            let pursuits = self.pursuits.get(&goal.name()).copied().unwrap_or(0);
            if goal.is_met_by(&self.covered)
                || pursuits >= goal.urgency.pursuits()
                || !is_wanted && self.is_done()
            {
                continue;
            }
            self.pursuits.insert(goal.name(), pursuits + 1);
            self.drawer.restyle_for_repairs();
            if let Some(input) =
                self.steer(&seed, &goal, pursuits == 0 || goal.urgency == Urgency::Block)
            {
                self.explore(input);
            }
        }
    }

    fn run(&mut self, input: &Input) -> Result<Outcome, Stop> {
        let before = self.interpreter.spent;
        let outcome = self.interpreter.trace(self.entry, input, &mut self.trace);
        if outcome.as_ref().is_err_and(|stop| stop.cause == Limit::Steps.into()) {
            *self.sample.has_only_endless_loops.get_or_insert(true) &= self.trace.is_stuck();
        }
        let cost = WORK_PER_RUN + input.buffer_bytes() / BYTES_IN_A_STEP;
        self.work = self.work.saturating_sub(self.interpreter.spent - before + cost);
        outcome
    }

    /// Makes a seed of the last run, if it reached something new.
    fn sow(&mut self, input: &Input) {
        if self.reached.add(&self.trace) {
            self.add_goals(input);
        }
    }

    fn add_goals(&mut self, input: &Input) {
        let seed = Rc::new(Seed { input: input.clone(), trace: self.trace.clone() });
        for decision in seed.trace.decisions.iter().rev() {
            for goal in Goal::all(decision, self.interpreter.module(), self.subject) {
                if !goal.is_met_by(&self.covered) {
                    self.goals[goal.urgency as usize].push_back((goal, seed.clone()));
                }
            }
        }
    }

    /// Takes the last run as a trial, if no other reaches all that it does.
    fn keep(&mut self, trial: Trial) {
        let has_new_block = self.covered.lacks_block(&self.trace, self.subject);
        let most = if has_new_block { MOST_TRIALS_FOR_BLOCKS } else { MOST_TRIALS };
        if trial.expected.has_open_result() {
            self.sow(&trial.input);
            if has_new_block && self.added < most {
                self.covered.blocks.extend(&self.trace.blocks);
                self.sample.partial_trials.push(trial);
                self.added += 1;
            }
        } else if self.added >= most {
            self.sow(&trial.input);
        } else if self.covered.add(&self.trace) {
            self.reached.add(&self.trace);
            self.add_goals(&trial.input);
            let mut trial = self.enriched(trial);
            let count = trial.input.buffers.len();
            trial.input.drop_unused_buffers();
            if count > 0 {
                // The outcome names buffers by their handles, which may have changed.
                let Ok(expected) = self.run(&trial.input) else { return };
                trial.expected = expected;
            }
            self.added += usize::from(self.sample.keep(trial).is_some());
        }
    }

    /// Zeros hide wrong arithmetic, so they are redrawn where the run then takes the same sides.
    fn enriched(&mut self, mut trial: Trial) -> Trial {
        let trace = self.trace.clone();
        let mut zeros = self.drawer.spots(&trial.input, &trace.reads, 64);
        zeros.retain(|spot| spot.number() == Some(0));
        for part in zeros.chunks(zeros.len().div_ceil(ENRICHMENTS).max(1)) {
            let mut input = trial.input.clone();
            for spot in part {
                let bits = super::numbers::uniform(&mut self.drawer.choices, spot.width);
                self.drawer.put(&mut input, spot, Comparand::Number(bits));
            }
            if let Ok(expected) = self.run(&input)
                && !expected.has_open_result()
                && (&self.trace.blocks, &self.trace.sites) == (&trace.blocks, &trace.sites)
            {
                trial = Trial { input, expected };
            }
        }
        self.trace = trace;
        trial
    }
}
