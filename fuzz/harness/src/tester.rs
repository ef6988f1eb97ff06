//! Takes cases through a compiler, the loader, an executor and the oracle.

use std::ops::Range;

use phizz_engine::{Counters, Target};
use phizz_ir::{ownership, text};
use rustc_hash::FxHashSet;

use crate::Error;
use crate::case::Case;
use crate::compiler::{Compiler, panic};
use crate::generate::Features;
use crate::machine::Machine;
pub use crate::machine::architecture;
use crate::oracle;
use crate::verdict::{Problem, Verdict, generalise};
use crate::watch::{self, Phase};

/// One worker's means of testing one compiler on one target. It lives for many programs.
pub struct Tester<'a> {
    /// The variant in use.
    pub compiler: &'a dyn Compiler,
    family: &'a dyn Compiler,
    pub target: Target,
    machine: Machine,
    /// The compiler's rules that were reached so far.
    pub counters: Counters,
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
        let (machine, counters) = (Machine::new(target)?, Counters::default());
        Ok(Tester { compiler, family: compiler, target, machine, counters })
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
        let release = compiler.as_llvm().map(|it| it.release()).unwrap_or_default();
        let module = text::parse_in(&output, &text::Context { layout: None, release })
            .map_err(unread)?
            .module;
        Ok(batch.iter().map(|case| oracle::refines::judge(case, &module)).collect())
    }

    /// A verdict for each case whose code is in an `object` that `compiler` made.
    pub fn run_object(
        &mut self,
        compiler: &dyn Compiler,
        batch: &[Case],
        object: &[u8],
    ) -> Result<Vec<Verdict>, Problem> {
        self.machine.run(compiler, batch, object)
    }
}
