//! Loads an object, runs it on a target's executors, and has the oracle judge each case.

use std::sync::OnceLock;

use phizz_emulators::Executor;
use phizz_emulators::wave::{WaveExecutor, WaveSize};
use phizz_platform::machine::Cpu;

use crate::case::Case;
use crate::compiler::Support;
use crate::loader::{self, Linked, LoadError};
use crate::oracle::confirm::Second;
use crate::oracle::declared::{Filling, Variation};
use crate::oracle::{self, Caller, Soiling};
use crate::verdict::{Failure, Kind, Problem, Verdict};
use crate::watch::{self, Phase};
use crate::{Error, Target};

/// The executors of one target. They live for many programs.
pub struct Machine {
    target: Target,
    executors: Executors,
}

/// The object that the executors hold.
pub struct Loaded<'a> {
    linked: Linked<'a>,
    extended_result_width: u32,
    /// Whether a second executor has a say.
    is_confirmed: bool,
    pub soiling: Soiling,
}

enum Executors {
    Calls(&'static Cpu, Box<dyn Executor>, Second),
    Waves(Box<WaveExecutor>),
}

/// Why code for a target cannot run on this machine, and what to install.
pub fn obstacle(target: Target) -> Option<String> {
    static KNOWN: [OnceLock<Option<String>>; Target::COUNT] = [const { OnceLock::new() }; _];
    KNOWN[target.index()].get_or_init(|| phizz_emulators::obstacle(target.machine)).clone()
}

impl Machine {
    pub fn new(target: Target) -> Result<Machine, Error> {
        let executors = match target.machine.cpu() {
            Some(cpu) => {
                Executors::Calls(cpu, phizz_emulators::start(cpu, cpu.first)?, Second::new(cpu))
            }
            None => {
                let size =
                    if target.lanes == Some(32) { WaveSize::Wave32 } else { WaveSize::Wave64 };
                Executors::Waves(Box::new(WaveExecutor::new(size)?))
            }
        };
        Ok(Machine { target, executors })
    }

    /// Readies the executors for the cases of one object, until another is loaded.
    pub fn load<'a>(
        &mut self,
        support: &Support,
        batch: &[Case],
        object: &'a [u8],
    ) -> Result<Loaded<'a>, Problem> {
        let extended_result_width = support.extended_result_width;
        let modules = Vec::from_iter(batch.iter().map(|case| &case.module));
        let linked =
            loader::link(object, self.target, &modules, &support.producer).map_err(|error| {
                match error {
                    LoadError::Malformed(_) => {
                        Failure::from_message(Kind::IllegalCode, &error.to_string()).into()
                    }
                    LoadError::Unsupported(_) => Problem::unsupported(error),
                }
            })?;
        if let (Some(bits), true) = (linked.absolute_address_bits, support.is_position_independent)
        {
            let message =
                format!("position-independent code has an absolute address of {bits} bits");
            return Err(Failure::from_message(Kind::IllegalCode, &message).into());
        }
        self.install(&linked);
        let (is_confirmed, soiling) = (support.needs_second_executor, Soiling::default());
        Ok(Loaded { linked, extended_result_width, is_confirmed, soiling })
    }

    fn install(&mut self, linked: &Linked) {
        watch::during(Phase::Emulator, || match &mut self.executors {
            Executors::Calls(_, first, second) => {
                first.load(&linked.image);
                second.unload();
            }
            Executors::Waves(executor) => executor.load(&linked.image),
        });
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
        watch::during(Phase::Emulator, || match &mut self.executors {
            Executors::Calls(cpu, first, second) => {
                let Loaded { extended_result_width, soiling, .. } = *loaded;
                let caller = Caller { convention: &cpu.convention, extended_result_width, soiling };
                oracle::judge(
                    case,
                    linked,
                    &mut **first,
                    loaded.is_confirmed.then_some(second),
                    caller,
                )
            }
            Executors::Waves(executor) => oracle::wave::judge(case, linked, executor),
        })
    }
}
