//! A second opinion on an outside compiler's code.
//!
//! A failure is confirmed only if both executors saw it. Any other says which one did.

use phizz_emulators::{CallError, Executor, Image, StartError};
use phizz_platform::machine::Cpu;

use super::Objection;
use crate::verdict::{Failure, Problem, Skip};

/// The second executor. It is started, and given each image, when it is first needed.
pub struct Second {
    cpu: &'static Cpu,
    executor: Option<Result<Box<dyn Executor>, StartError>>,
    is_loaded: bool,
}

impl Second {
    pub fn new(cpu: &'static Cpu) -> Second {
        Second { cpu, executor: None, is_loaded: false }
    }

    /// Must be called before another image is judged.
    pub fn unload(&mut self) {
        self.is_loaded = false;
    }

    /// What stands of the result of the executor `first_name`, once `run` has repeated the trial.
    pub(super) fn review(
        &mut self,
        (first_name, first): (&str, Result<(), Objection>),
        image: &Image,
        run: impl FnOnce(&mut dyn Executor) -> Result<(), Objection>,
    ) -> Result<(), Problem> {
        let is_wanted = first.as_ref().err().map_or(self.cpu.needs_both, |objection| {
            objection.error.as_deref().is_none_or(CallError::shows_in_process)
        });
        let first = first.map_err(|objection| objection.problem);
        let Some(runner) = self.cpu.second.filter(|_| is_wanted) else {
            return first.map_err(|problem| seen_only_on(first_name, problem));
        };
        let executor =
            match self.executor.get_or_insert_with(|| phizz_emulators::start(self.cpu, runner)) {
                Ok(executor) => &mut **executor,
                Err(error) if first.is_ok() => return Err(Problem::unsupported(&*error)),
                Err(_) => return first.map_err(|problem| seen_only_on(first_name, problem)),
            };
        if !std::mem::replace(&mut self.is_loaded, true) {
            executor.load(image);
        }
        let (name, second) = (executor.name(), run(executor));
        let outweighs_pass = match second.as_ref().err().and_then(|it| it.error.as_deref()) {
            // Time is no evidence against code that is known to end.
            Some(CallError::OutOfTime) => false,
            // These are what the first is known to let pass.
            Some(CallError::BadAccess { .. } | CallError::IllegalInstruction { .. }) => true,
            _ => executor.is_hardware(),
        };
        let disputed = |failure: Failure, passed| {
            Skip::Disputed(format!("{}, but not on {passed}", failure.symptom)).into()
        };
        Err(match (first.err(), second.err().map(|objection| objection.problem)) {
            (None | Some(Problem::Skip(_)), None) => return Ok(()),
            (Some(Problem::Failure(failure)), Some(Problem::Failure(_))) => {
                Failure { confirmed_on: Some(name), ..failure }.into()
            }
            (Some(Problem::Failure(failure)), None) => disputed(failure, name),
            (None, Some(Problem::Failure(failure))) if !outweighs_pass => {
                disputed(failure, first_name)
            }
            (_, Some(failure @ Problem::Failure(_))) => seen_only_on(name, failure),
            (Some(problem), Some(Problem::Skip(_))) => seen_only_on(first_name, problem),
            (None, Some(Problem::Skip(cause))) => {
                Problem::unsupported(format!("on {name}, {cause}"))
            }
        })
    }
}

fn seen_only_on(executor: &str, problem: Problem) -> Problem {
    match problem {
        Problem::Failure(failure) => {
            Failure { detail: format!("{} (seen only on {executor})", failure.detail), ..failure }
                .into()
        }
        skip => skip,
    }
}
