//! Takes cases through a compiler, the loader, an executor and the oracle.

use std::cell::OnceCell;
use std::ops::Range;

use phizz_emulators::wave::{WaveExecutor, WaveSize};
use phizz_emulators::{Architecture, Executor, ProcessExecutor, SveExecutor, UnicornExecutor};
use phizz_engine::{Counters, Target};
use phizz_ir::{ownership, text};
use rustc_hash::FxHashSet;

use crate::Error;
use crate::case::Case;
use crate::compiler::{Compiler, panic};
use crate::generate::Features;
use crate::loader::{self, Linked, LoadError};
use crate::oracle::{self, Convention, confirm};
use crate::verdict::{Failure, Kind, Problem, Verdict, generalise};
use crate::watch::{self, Phase};

/// One worker's means of testing one compiler on one target. It lives for many programs.
pub struct Tester<'a> {
    /// The variant in use.
    pub compiler: &'a dyn Compiler,
    family: &'a dyn Compiler,
    pub target: Target,
    machine: Machine,
    /// Started when it is first needed. `None` if this host has none.
    second: OnceCell<Option<ProcessExecutor>>,
    /// The compiler's rules that were reached so far.
    pub counters: Counters,
}

enum Machine {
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

/// The parts in which to try a batch that gave no code: the case that the problem names alone, or
/// else halves.
pub fn parts(batch: &[Case], problem: &Problem) -> impl Iterator<Item = Range<usize>> + use<> {
    let words =
        problem.text().split(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter));
    let words = FxHashSet::from_iter(words);
    let is_named =
        |case: &Case| case.module.functions.values().any(|it| words.contains(it.name.as_str()));
    let (start, end) =
        batch.iter().position(is_named).map_or((0, batch.len() / 2), |at| (at, at + 1));
    [0..start, start..end, end..batch.len()].into_iter().filter(|part| !part.is_empty())
}

impl<'a> Tester<'a> {
    pub fn new(compiler: &'a dyn Compiler, target: Target) -> Result<Tester<'a>, Error> {
        let machine = match target {
            Target::Wave32 => Machine::Waves(Box::new(WaveExecutor::new(WaveSize::Wave32)?)),
            Target::Wave64 => Machine::Waves(Box::new(WaveExecutor::new(WaveSize::Wave64)?)),
            Target::Sve => Machine::Calls(Box::new(SveExecutor::new()?)),
            _ => Machine::Calls(Box::new(UnicornExecutor::new(architecture(target))?)),
        };
        let (second, counters) = Default::default();
        Ok(Tester { compiler, family: compiler, target, machine, second, counters })
    }

    /// Goes on with the compiler's variant of this number.
    pub fn choose(&mut self, variant: u64) {
        self.compiler = self.family.numbered(variant, self.target);
    }

    pub fn test(&mut self, case: &Case) -> Verdict {
        self.test_with(self.compiler, case)
    }

    /// The verdict on another compiler.
    pub fn test_with(&mut self, compiler: &dyn Compiler, case: &Case) -> Verdict {
        let verdicts = self.compile_and_run(compiler, std::slice::from_ref(case));
        verdicts.map_or_else(Verdict::from, |mut verdicts| verdicts.remove(0))
    }

    /// A verdict for each case. A batch that gives no code is split until the cause stands alone.
    pub fn test_batch(&mut self, batch: &[Case]) -> Vec<Verdict> {
        match self.test_together(batch) {
            Ok(verdicts) => verdicts,
            Err(problem) if batch.len() == 1 => vec![problem.into()],
            Err(problem) => {
                parts(batch, &problem).flat_map(|part| self.test_batch(&batch[part])).collect()
            }
        }
    }

    /// A verdict for each case, or why the batch gave no code.
    pub fn test_together(&mut self, batch: &[Case]) -> Result<Vec<Verdict>, Problem> {
        self.compile_and_run(self.compiler, batch)
    }

    fn compile_and_run(
        &mut self,
        compiler: &dyn Compiler,
        batch: &[Case],
    ) -> Result<Vec<Verdict>, Problem> {
        let support = compiler.support(self.target);
        if !support.features.contains(Features::OWNERSHIP)
            && batch.iter().any(|case| ownership::is_used(&case.module))
        {
            return Err(Problem::Skip(format!("{} lacks ownership", compiler.name())));
        }
        let output = watch::during(Phase::Compiler, || {
            panic::catch(|| compiler.compile(batch, self.target, &mut self.counters))
        })??;
        if !support.writes_ir {
            return self.run_object(compiler, batch, &output);
        }
        let unread = |error: text::ParseError| {
            Problem::Skip(format!(
                "phizz cannot read the output: {}",
                generalise(&error.to_string())
            ))
        };
        let module = text::parse_bytes(&output).map_err(unread)?.module;
        Ok(batch.iter().map(|case| oracle::refines::judge(case, &module)).collect())
    }

    /// A verdict for each case whose code is in an `object` that `compiler` made.
    pub fn run_object(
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
        let mut verdicts: Vec<_> = watch::during(Phase::Emulator, || match &mut self.machine {
            Machine::Calls(executor) => {
                executor.load(&linked.image);
                batch
                    .iter()
                    .map(|case| oracle::judge(case, &linked, &mut **executor, convention))
                    .collect()
            }
            Machine::Waves(executor) => {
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
