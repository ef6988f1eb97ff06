//! Loads an object, runs it on a target's executors, and has the oracle judge each case.

use phizz_emulators::wave::{WaveExecutor, WaveSize};
use phizz_emulators::{Architecture, Executor, Layout, SveExecutor, UnicornExecutor};
use phizz_engine::Target;

use crate::Error;
use crate::case::Case;
use crate::compiler::Compiler;
use crate::loader::{self, Linked, LoadError};
use crate::oracle::confirm::Second;
use crate::oracle::declared::{Filling, Variation};
use crate::oracle::{self, Convention};
use crate::verdict::{Failure, Kind, Problem, Verdict};
use crate::watch::{self, Phase};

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
        Ok(Machine { target, first, second: Second::new(architecture(target)) })
    }

    /// A verdict for each case whose code is in an `object` that `compiler` made.
    pub fn run(
        &mut self,
        compiler: &dyn Compiler,
        batch: &[Case],
        object: &[u8],
    ) -> Result<Vec<Verdict>, Problem> {
        let loaded = self.load(compiler, batch, object)?;
        Ok(batch.iter().map(|case| self.judge(case, &loaded)).collect())
    }

    /// Readies the executors for the cases of one object, until another is loaded.
    pub fn load<'a>(
        &mut self,
        compiler: &dyn Compiler,
        batch: &[Case],
        object: &'a [u8],
    ) -> Result<Loaded<'a>, Problem> {
        let extended_result_width = compiler.support(self.target).extended_result_width;
        let convention =
            Convention { architecture: architecture(self.target), extended_result_width };
        let modules = Vec::from_iter(batch.iter().map(|case| &case.module));
        let linked =
            loader::link(object, convention.architecture, &modules).map_err(
                |error| match error {
                    LoadError::Malformed(_) => {
                        Failure::from_message(Kind::IllegalCode, &error.to_string()).into()
                    }
                    LoadError::Unsupported(_) => Problem::Skip(error.to_string()),
                },
            )?;
        if linked.image.layout == Layout::Low && is_position_independent(compiler) {
            let message = "position-independent code has an absolute address of 32 bits";
            return Err(Failure::from_message(Kind::IllegalCode, message).into());
        }
        self.install(&linked);
        Ok(Loaded { linked, convention, is_confirmed: compiler.as_engine().is_none() })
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
                verdict.is_disputed = varied.is_disputed;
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

/// Whether a compiler is the engine, or was asked for position-independent code in the words of
/// `llc` or of a C compiler. The last such word counts.
fn is_position_independent(compiler: &dyn Compiler) -> bool {
    let words =
        compiler.name().split_whitespace().chain(compiler.flags().iter().map(String::as_str));
    let words = Vec::from_iter(
        words.flat_map(|word| word.split('=')).map(|word| word.trim_start_matches('-')),
    );
    let choice = |pair: &[&str; 2]| match *pair {
        ["relocation-model", model] => Some(model == "pic"),
        [_, "fpic" | "fPIC" | "fpie" | "fPIE"] => Some(true),
        [_, "fno-pic" | "fno-PIC" | "fno-pie" | "fno-PIE"] => Some(false),
        _ => None,
    };
    compiler.as_engine().is_some() || words.array_windows().rev().find_map(choice).unwrap_or(false)
}
