//! Booleans that a correct compilation may give either way: `llvm.is.constant`, the success of a weak
//! `cmpxchg`, and their like.
//!
//! A call first runs with each of them left open. If that stops it, as a branch on one does, it runs
//! once for every way to answer them, and has an outcome only if all those runs have the same.

use super::datum::{Datum, State};
use super::{Cause, Interpreter, Limit, Observer, Open, Script};
use crate::FunctionId;
use crate::input::Input;
use crate::outcome::Outcome;

const MOST_RUNS: usize = 32;

/// A weak `cmpxchg` may fail without end. In one run, a single series of them fails this often.
const SPURIOUS_FAILURES: u32 = 64;

/// The answers of one run.
#[derive(Default)]
pub struct Freedom {
    /// Those to give, and true after them. Without any, each is left open.
    answers: Option<Vec<bool>>,
    asked: usize,
    /// How many spurious failures are still to come, once they have begun.
    failures: Option<u32>,
}

impl Freedom {
    pub fn answer(&mut self) -> Datum {
        self.asked += 1;
        let Some(answers) = &mut self.answers else { return Datum::unknown(1, State::Open) };
        answers.resize(answers.len().max(self.asked), true);
        Datum::defined(answers[self.asked - 1].into())
    }

    /// Whether a weak `cmpxchg` succeeds that finds what it expects.
    pub fn weak_success(&mut self) -> Datum {
        if let Some(left) = self.failures {
            self.failures = Some(left.saturating_sub(1));
            return Datum::defined((left == 0).into());
        }
        let succeeds = self.answer();
        self.failures = (succeeds == Datum::defined(0)).then_some(SPURIOUS_FAILURES - 1);
        succeeds
    }

    /// The first answers of the run after this one, depth first.
    fn next_answers(self) -> Option<Vec<bool>> {
        let mut answers = self.answers?;
        let last = answers.iter().rposition(|&answer| answer)?;
        answers.truncate(last);
        answers.push(false);
        Some(answers)
    }
}

impl<O: Observer> Interpreter<'_, O> {
    pub(super) fn call_each_way(
        &mut self,
        entry: FunctionId,
        input: &Input,
        script: Option<&Script>,
    ) -> Result<Outcome, Cause> {
        let open = self.call_with(None, entry, input, script);
        if self.machine.freedom.asked == 0 || !matches!(open, Err(Cause::Open(_))) {
            return open;
        }
        let most_spent = self.spent.saturating_add(self.limits.steps);
        let mut common =
            self.call_with(Some(Vec::new()), entry, input, script).map_err(uncertain)?;
        for _ in 1..MOST_RUNS {
            let Some(answers) = std::mem::take(&mut self.machine.freedom).next_answers() else {
                return Ok(common);
            };
            let mut other =
                self.call_with(Some(answers), entry, input, script).map_err(uncertain)?;
            (common.steps, common.stack_bytes, common.call_depth) = (
                common.steps.max(other.steps),
                common.stack_bytes.max(other.stack_bytes),
                common.call_depth.max(other.call_depth),
            );
            (other.steps, other.stack_bytes, other.call_depth) =
                (common.steps, common.stack_bytes, common.call_depth);
            if other != common || self.spent > most_spent {
                break;
            }
        }
        Err(Open::Choice.into())
    }

    fn call_with(
        &mut self,
        answers: Option<Vec<bool>>,
        entry: FunctionId,
        input: &Input,
        script: Option<&Script>,
    ) -> Result<Outcome, Cause> {
        self.machine.freedom = Freedom { answers, ..Freedom::default() };
        let outcome = self.call(entry, input, script);
        if self.machine.memory.wides.has_overflowed() { Err(Limit::Memory.into()) } else { outcome }
    }
}

/// Undefined behaviour under some answers convicts nobody.
fn uncertain(cause: Cause) -> Cause {
    match cause {
        Cause::Undefined(_) => Open::Choice.into(),
        cause => cause,
    }
}
