//! Loads an object, runs it on a target's executors, and has the oracle judge each case.

use phizz_emulators::wave::{WaveExecutor, WaveSize};
use phizz_emulators::{Executor, SveExecutor, UnicornExecutor};

use crate::case::Case;
use crate::compiler::Support;
use crate::loader::{self, Linked, LoadError};
use crate::oracle::confirm::Second;
use crate::oracle::declared::{Filling, Variation};
use crate::oracle::{self, Convention};
use crate::verdict::{Failure, Kind, Problem, Verdict};
use crate::watch::{self, Phase};
use crate::{Error, Target};

/// The executors of one target. They live for many programs.
pub struct Machine {
    target: Target,
    first: First,
    second: Second,
}

/// The object that the executors hold.
pub struct Loaded<'a> {
    linked: Linked<'a>,
    convention: Convention,
    /// Whether a second executor has a say.
    is_confirmed: bool,
}

enum First {
    Calls(Box<dyn Executor>),
    Waves(Box<WaveExecutor>),
}

/// Why code for a target cannot run on this machine, and what to install.
pub fn obstacle(target: Target) -> Option<String> {
    (target > Target::WAVE64).then(|| "it has no executor".into())
}

impl Machine {
    pub fn new(target: Target) -> Result<Machine, Error> {
        let first = match target {
            Target::WAVE32 => First::Waves(Box::new(WaveExecutor::new(WaveSize::Wave32)?)),
            Target::WAVE64 => First::Waves(Box::new(WaveExecutor::new(WaveSize::Wave64)?)),
            Target::SVE => First::Calls(Box::new(SveExecutor::new()?)),
            _ => First::Calls(Box::new(UnicornExecutor::new(target.architecture)?)),
        };
        Ok(Machine { target, first, second: Second::new(target.architecture) })
    }

    /// Readies the executors for the cases of one object, until another is loaded.
    pub fn load<'a>(
        &mut self,
        support: &Support,
        batch: &[Case],
        object: &'a [u8],
    ) -> Result<Loaded<'a>, Problem> {
        let extended_result_width = support.extended_result_width;
        let convention =
            Convention { architecture: self.target.architecture, extended_result_width };
        let modules = Vec::from_iter(batch.iter().map(|case| &case.module));
        let linked = loader::link(object, self.target, &modules).map_err(|error| match error {
            LoadError::Malformed(_) => {
                Failure::from_message(Kind::IllegalCode, &error.to_string()).into()
            }
            LoadError::Unsupported(_) => Problem::unsupported(error),
        })?;
        if let (Some(bits), true) = (linked.absolute_address_bits, support.is_position_independent)
        {
            let message =
                format!("position-independent code has an absolute address of {bits} bits");
            return Err(Failure::from_message(Kind::IllegalCode, &message).into());
        }
        self.install(&linked);
        Ok(Loaded { linked, convention, is_confirmed: support.needs_second_executor })
    }

    fn install(&mut self, linked: &Linked) {
        watch::during(Phase::Emulator, || match &mut self.first {
            First::Calls(executor) => executor.load(&linked.image),
            First::Waves(executor) => executor.load(&linked.image),
        });
        self.second.unload();
    }

    pub fn judge(&mut self, case: &Case, loaded: &Loaded) -> Verdict {
        let mut verdict = self.judge_installed(case, &loaded.linked, loaded);
        for filling in Filling::ALL {
            if verdict.problem.is_none()
                && let Some(variation) = Variation::of(case, &loaded.linked, filling)
            {
                self.install(&variation.linked);
                let varied = self.judge_installed(&variation.case, &variation.linked, loaded);
                self.install(&loaded.linked);
                verdict.problem = varied.problem.map(|problem| match problem {
                    Problem::Failure(failure) => variation.explain(failure).into(),
                    skip => skip,
                });
            }
        }
        verdict
    }

    fn judge_installed(&mut self, case: &Case, linked: &Linked, loaded: &Loaded) -> Verdict {
        let Loaded { convention, is_confirmed, .. } = *loaded;
        watch::during(Phase::Emulator, || match &mut self.first {
            First::Calls(executor) => {
                let second = is_confirmed.then_some(&mut self.second);
                oracle::judge(case, linked, &mut **executor, second, convention)
            }
            First::Waves(executor) => oracle::wave::judge(case, linked, executor, convention),
        })
    }
}
