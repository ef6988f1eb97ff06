//! A second opinion on an outside compiler's code.
//!
//! A failure is confirmed only if both executors saw it. Any other says which one did.

use phizz_emulators::{CallError, Executor, Image, StartError};
use phizz_platform::machine::Cpu;

use super::Objection;
use crate::verdict::{Failure, Problem, Skip};

/// QEMU repeats this many of a case's passes, and then those that reach new code. Only alignment is
/// at stake, which other inputs seldom change.
const REPEATED_PASSES: usize = 4;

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

    /// What stands of the first `executor`'s result, once `run` has repeated the trial of this index.
    pub(super) fn review(
        &mut self,
        (executor, first): (&dyn Executor, Result<(), Objection>),
        trial: usize,
        image: &Image,
        run: impl FnOnce(&mut dyn Executor) -> Result<(), Objection>,
    ) -> Result<(), Problem> {
        let first_name = executor.name();
        let is_on_host = self.cpu.stub().is_some_and(|stub| stub.on_host().is_some());
        let is_telling = is_on_host || trial < REPEATED_PASSES || executor.has_reached_new_code();
        let is_wanted =
            first.as_ref().err().map_or(self.cpu.needs_both && is_telling, |objection| {
                objection.error.as_deref().is_none_or(CallError::shows_in_process)
            });
        let first = first.map_err(|objection| *objection.problem);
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
        Err(match (first.err(), second.err().map(|objection| *objection.problem)) {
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
