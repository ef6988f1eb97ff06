//! A second opinion on an outside compiler's code, from the host's processor or from QEMU.
//!
//! The host's processor runs every trial, because Unicorn lets pass some things that it does not.
//! QEMU is no stricter than the first executors, so it runs only what they fail or lack.

use phizz_emulators::{Architecture, CallError, Executor, Image, ProcessExecutor, StartError};

use super::Objection;
use crate::verdict::{Failure, Problem, Skip};

/// The second executor. It is started, and given each image, when it is first needed.
pub struct Second {
    architecture: Architecture,
    executor: Option<Result<ProcessExecutor, StartError>>,
    is_loaded: bool,
}

/// What the executors make of one trial.
pub(super) enum Opinion {
    Agreed,
    Problem(Problem),
}

impl Second {
    pub fn new(architecture: Architecture) -> Second {
        Second { architecture, executor: None, is_loaded: false }
    }

    /// Must be called before another image is judged.
    pub fn unload(&mut self) {
        self.is_loaded = false;
    }

    fn loaded(&mut self, image: &Image) -> Result<&mut ProcessExecutor, &StartError> {
        let start = || ProcessExecutor::new(self.architecture);
        let executor = self.executor.get_or_insert_with(start).as_mut().map_err(|error| &*error)?;
        if !std::mem::replace(&mut self.is_loaded, true) {
            executor.load(image);
        }
        Ok(executor)
    }

    /// What stands of the `first` executor's result once `run` has repeated the trial.
    pub(super) fn review(
        &mut self,
        first: Result<(), Objection>,
        image: &Image,
        run: impl FnOnce(&mut dyn Executor) -> Result<(), Objection>,
    ) -> Opinion {
        let is_wanted = match &first {
            Ok(()) => ProcessExecutor::is_native(self.architecture),
            Err(objection) => objection.error.as_deref().is_none_or(CallError::shows_in_process),
        };
        if !is_wanted {
            return first.into();
        }
        let executor = match self.loaded(image) {
            Ok(executor) => executor,
            Err(error) if first.is_ok() => {
                return Opinion::Problem(Problem::unsupported(error));
            }
            Err(_) => return first.into(),
        };
        let (name, second) = (executor.name(), run(executor));
        let error = second.as_ref().err().and_then(|objection| objection.error.as_deref().cloned());
        let confirmed =
            |failure| Opinion::Problem(Failure { confirmed_on: Some(name), ..failure }.into());
        let disputed = |how| Opinion::Problem(Skip::Disputed(how).into());
        let problem = |result: Result<(), Objection>| result.err().map(|it| it.problem);
        match (problem(first), problem(second)) {
            (None | Some(Problem::Skip(_)), None) => Opinion::Agreed,
            (Some(Problem::Failure(failure)), None) => {
                disputed(format!("{}, but not on {name}", failure.symptom))
            }
            (Some(Problem::Failure(failure)), Some(Problem::Failure(_))) => confirmed(failure),
            (Some(Problem::Skip(_)), Some(Problem::Failure(failure))) => confirmed(failure),
            (Some(problem), Some(Problem::Skip(_))) => Opinion::Problem(problem),
            // Time is no evidence against code that is known to end.
            (None, Some(Problem::Failure(failure))) if error == Some(CallError::OutOfTime) => {
                disputed(format!("{} on {name} alone", failure.symptom))
            }
            (None, Some(Problem::Failure(failure))) => {
                let detail = format!("on {name}, but not on the emulator: {}", failure.detail);
                confirmed(Failure { detail, ..failure })
            }
            (None, Some(Problem::Skip(cause))) => {
                Opinion::Problem(Problem::unsupported(format!("on {name}, {cause}")))
            }
        }
    }
}

impl From<Result<(), Objection>> for Opinion {
    fn from(result: Result<(), Objection>) -> Opinion {
        result.map_or_else(|objection| Opinion::Problem(objection.problem), |()| Opinion::Agreed)
    }
}
