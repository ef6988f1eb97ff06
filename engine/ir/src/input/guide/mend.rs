//! Changes an input that stops until it has an outcome, and still reaches what made it new.
//!
//! Each round tries the drawer's remedies, and then the other way at the last decisions, which ends a
//! loop sooner. The first that gets further starts the next round.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::coverage::is_runnable;
use super::goal::{Goal, Urgency};
use super::{Guide, Seed};
use crate::Value;
use crate::input::Input;
use crate::input::search::repaired;
use crate::outcome::Trial;
use crate::reference::{Cause, Stop, Undefined};

const MOST_ROUNDS: usize = 32;
const MOST_TURNS: usize = 4;

/// How far a run that stopped had come. The fields count in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Progress {
    blocks: usize,
    accesses: u64,
    instruction: Option<Value>,
    has_object: bool,
}

enum Mending {
    Done,
    Further(Box<(Input, Stop)>),
}

impl Guide<'_, '_> {
    /// Runs an input, mends it if need be, and keeps what is new on the way.
    pub(super) fn explore(&mut self, input: Input) {
        if !self.explored.insert(FxBuildHasher.hash_one(&input)) {
            return;
        }
        let (mut input, Some(mut stop)) = self.attempt(input) else { return };
        for _ in 0..MOST_ROUNDS {
            match self.mend(Seed { input, trace: self.trace.clone() }, &stop) {
                Some(Mending::Done) => return,
                Some(Mending::Further(further)) => (input, stop) = *further,
                None => break,
            }
        }
        self.sample.stops.push(stop);
    }

    /// Runs an input with the repairs that its stops call for.
    fn attempt(&mut self, input: Input) -> (Input, Option<Stop>) {
        let repair = |guide: &mut Self, input: &mut Input, cause| {
            guide.work > 0 && guide.drawer.repair(input, cause)
        };
        let (input, outcome) = repaired(self, input, Self::run, repair);
        match outcome {
            Ok(expected) => {
                self.keep(Trial { input: input.clone(), expected });
                (input, None)
            }
            Err(stop) => {
                self.sow(&input);
                (input, Some(stop))
            }
        }
    }

    /// `seed` is the last run.
    fn mend(&mut self, seed: Seed, stop: &Stop) -> Option<Mending> {
        let (module, before) = (self.interpreter.module(), self.progress(stop));
        let news = Vec::from_iter(seed.trace.blocks.iter().filter(|&&(function, block)| {
            !self.covered.blocks.contains(&(function, block))
                && is_runnable(&module.functions[function], block)
        }));
        let judge = |guide: &mut Self, input| match guide.attempt(input) {
            (_, None) if news.iter().all(|&it| guide.trace.blocks.contains(it)) => {
                Some(Mending::Done)
            }
            (input, Some(later)) if guide.progress(&later) > before => {
                Some(Mending::Further((input, later).into()))
            }
            _ => None,
        };
        for remedy in self.drawer.remedies(&seed.input, stop.cause, &seed.trace) {
            if let Some(mending) = (self.work > 0).then(|| judge(self, remedy))? {
                return Some(mending);
            }
        }
        let (subject, decisions) = (self.subject, seed.trace.decisions.iter().rev());
        let goals = decisions.flat_map(|decision| Goal::all(decision, module, subject));
        let turns = goals.filter(|it| it.urgency != Urgency::Detail && !it.is_met_in(&seed.trace));
        turns.take(MOST_TURNS).find_map(|goal| {
            let turned = self.steer(&seed, &goal, false)?;
            judge(self, turned)
        })
    }

    fn progress(&self, stop: &Stop) -> Progress {
        // A loop that runs off a buffer or out of steps gains nothing by going on for longer.
        let accesses = match stop.cause {
            Cause::Limit(_) => 0,
            _ => self.trace.accesses.min(16 * self.drawer.instructions),
        };
        Progress {
            blocks: self.trace.blocks.len(),
            accesses,
            instruction: stop.instruction,
            has_object: matches!(stop.cause, Cause::Undefined(Undefined::OutOfBounds { .. })),
        }
    }
}
