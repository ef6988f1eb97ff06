//! Takes cases through a compiler, the loader, an executor and the oracle.

use phizz_emulators::wave::{WaveExecutor, WaveSize};
use phizz_emulators::{Architecture, Executor, SveExecutor, UnicornExecutor};
use phizz_engine::{Counters, Target};
use phizz_ir::ownership;

use crate::Error;
use crate::case::Case;
use crate::compiler::Compiler;
use crate::loader::{self, LoadError};
use crate::oracle::{self, Convention};
use crate::verdict::{Failure, Kind, Problem, Verdict};

/// One worker's means of testing one compiler on one target. It lives for many programs.
pub struct Tester<'a> {
    pub compiler: &'a dyn Compiler,
    pub target: Target,
    convention: Convention,
    machine: Machine,
    /// The compiler's rules that were reached so far.
    pub counters: Counters,
}

enum Machine {
    Calls(Box<dyn Executor>),
    Waves(Box<WaveExecutor>),
}

impl<'a> Tester<'a> {
    pub fn new(compiler: &'a dyn Compiler, target: Target) -> Result<Tester<'a>, Error> {
        let architecture = match target {
            Target::X86_64 => Architecture::X86_64,
            Target::AArch64 | Target::Sve => Architecture::AArch64,
            Target::Wave32 | Target::Wave64 => Architecture::Gfx1030,
        };
        let extended_result_width = compiler.support(target).extended_result_width;
        let convention = Convention { architecture, extended_result_width };
        let machine = match target {
            Target::Wave32 => Machine::Waves(Box::new(WaveExecutor::new(WaveSize::Wave32)?)),
            Target::Wave64 => Machine::Waves(Box::new(WaveExecutor::new(WaveSize::Wave64)?)),
            Target::Sve => Machine::Calls(Box::new(SveExecutor::new()?)),
            _ => Machine::Calls(Box::new(UnicornExecutor::new(architecture)?)),
        };
        Ok(Tester { compiler, target, convention, machine, counters: Counters::default() })
    }

    pub fn test(&mut self, case: &Case) -> Verdict {
        self.test_batch(std::slice::from_ref(case)).remove(0)
    }

    /// A verdict for each case. A batch that gives no code is halved until the cause stands alone.
    pub fn test_batch(&mut self, batch: &[Case]) -> Vec<Verdict> {
        match self.test_together(batch) {
            Ok(verdicts) => verdicts,
            Err(problem) if batch.len() == 1 => vec![problem.into()],
            Err(_) => {
                let (first, second) = batch.split_at(batch.len() / 2);
                [self.test_batch(first), self.test_batch(second)].concat()
            }
        }
    }

    /// A verdict for each case, or why the batch gave no code.
    pub fn test_together(&mut self, batch: &[Case]) -> Result<Vec<Verdict>, Problem> {
        let owns = |case: &Case| ownership::is_used(&case.module);
        if !self.compiler.support(self.target).ownership && batch.iter().any(owns) {
            return Err(Problem::Skip(format!("{} lacks ownership", self.compiler.name())));
        }
        let object = self.compiler.compile(batch, self.target, &mut self.counters)?;
        self.run_object(batch, &object)
    }

    /// A verdict for each case whose code is in `object`.
    pub fn run_object(&mut self, batch: &[Case], object: &[u8]) -> Result<Vec<Verdict>, Problem> {
        let linked =
            loader::load(object, self.convention.architecture).map_err(|error| match error {
                LoadError::Malformed(_) => {
                    Failure::from_message(Kind::IllegalCode, &error.to_string()).into()
                }
                LoadError::Unsupported(_) => Problem::Skip(error.to_string()),
            })?;
        match &mut self.machine {
            Machine::Calls(executor) => executor.load(&linked.image),
            Machine::Waves(executor) => executor.load(&linked.image),
        }
        let judge = |case| match &mut self.machine {
            Machine::Calls(executor) => {
                oracle::judge(case, &linked, &mut **executor, self.convention)
            }
            Machine::Waves(executor) => {
                oracle::wave::judge(case, &linked, executor, self.convention)
            }
        };
        Ok(batch.iter().map(judge).collect())
    }
}
