//! Loads an object, runs it on a target's executors, and has the oracle judge each case.

use std::cell::OnceCell;

use phizz_emulators::wave::{WaveExecutor, WaveSize};
use phizz_emulators::{Architecture, Executor, ProcessExecutor, SveExecutor, UnicornExecutor};
use phizz_engine::Target;

use crate::Error;
use crate::case::Case;
use crate::compiler::Compiler;
use crate::loader::{self, Linked, LoadError};
use crate::oracle::{self, Convention, confirm};
use crate::verdict::{Failure, Kind, Problem, Verdict};
use crate::watch::{self, Phase};

/// The executors of one target. They live for many programs.
pub struct Machine {
    target: Target,
    first: First,
    /// Started when it is first needed. `None` if this host has none.
    second: OnceCell<Option<ProcessExecutor>>,
}

enum First {
    Calls(Box<dyn Executor>),
    Waves(Box<WaveExecutor>),
}

pub fn architecture(target: Target) -> Architecture {
    match target {
        Target::X86_64 => Architecture::X86_64,
        Target::AArch64 | Target::Sve => Architecture::AArch64,
        Target::Wave32 | Target::Wave64 => Architecture::Gfx1030,
    }
}

impl Machine {
    pub fn new(target: Target) -> Result<Machine, Error> {
        let first = match target {
            Target::Wave32 => First::Waves(Box::new(WaveExecutor::new(WaveSize::Wave32)?)),
            Target::Wave64 => First::Waves(Box::new(WaveExecutor::new(WaveSize::Wave64)?)),
            Target::Sve => First::Calls(Box::new(SveExecutor::new()?)),
            _ => First::Calls(Box::new(UnicornExecutor::new(architecture(target))?)),
        };
        Ok(Machine { target, first, second: OnceCell::new() })
    }

    /// A verdict for each case whose code is in an `object` that `compiler` made.
    pub fn run(
        &mut self,
        compiler: &dyn Compiler,
        batch: &[Case],
        object: &[u8],
    ) -> Result<Vec<Verdict>, Problem> {
        let extended_result_width = compiler.support(self.target).extended_result_width;
        let convention =
            Convention { architecture: architecture(self.target), extended_result_width };
        let linked =
            loader::load(object, convention.architecture).map_err(|error| match error {
                LoadError::Malformed(_) => {
                    Failure::from_message(Kind::IllegalCode, &error.to_string()).into()
                }
                LoadError::Unsupported(_) => Problem::Skip(error.to_string()),
            })?;
        let mut verdicts: Vec<_> = watch::during(Phase::Emulator, || match &mut self.first {
            First::Calls(executor) => {
                executor.load(&linked.image);
                batch
                    .iter()
                    .map(|case| oracle::judge(case, &linked, &mut **executor, convention))
                    .collect()
            }
            First::Waves(executor) => {
                executor.load(&linked.image);
                batch
                    .iter()
                    .map(|case| oracle::wave::judge(case, &linked, executor, convention))
                    .collect()
            }
        });
        if compiler.as_engine().is_none() {
            self.confirm(batch, &mut verdicts, &linked, convention);
        }
        Ok(verdicts)
    }

    fn confirm(
        &mut self,
        batch: &[Case],
        verdicts: &mut [Verdict],
        linked: &Linked,
        convention: Convention,
    ) {
        let mut doubtful = batch
            .iter()
            .zip(verdicts)
            .filter(|(case, verdict)| confirm::is_wanted(case, verdict))
            .peekable();
        if doubtful.peek().is_some() {
            self.second.get_or_init(|| ProcessExecutor::new(convention.architecture).ok());
        }
        if let (Some(_), Some(Some(executor))) = (doubtful.peek(), self.second.get_mut()) {
            executor.load(&linked.image);
            for (case, verdict) in doubtful {
                *verdict =
                    confirm::second_opinion(case, verdict.clone(), linked, executor, convention);
            }
        }
    }
}
