//! Takes cases through a compiler, the loader, an executor and the oracle.

mod baseline;

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::time::{Duration, Instant};

use phizz_ir::{Function, Module, ownership, text};
use phizz_programs::adapt::adapt;
use phizz_programs::generate::Features;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::case::{Case, Entry};
use crate::compiler::{Baseline, Compiler, Counters, Inquiry};
use crate::machine::{Loaded, Machine};
use crate::oracle::Soiling;
use crate::setup::{Setup, Variant};
use crate::verdict::{Failure, Problem, Verdict};
use crate::watch::{self, Phase, panic};
use crate::{Error, Target, oracle, prober};

/// One worker's means of testing one compiler on one target. It lives for many programs.
pub struct Tester<'a> {
    /// The variant in use.
    pub compiler: &'a dyn Compiler,
    family: &'a dyn Compiler,
    stated: &'a [Box<dyn Compiler>],
    baseline: Option<&'a Baseline>,
    pub target: Target,
    /// A compiler that writes IR needs none.
    machine: Option<Machine>,
    /// The compiler's rules that were reached so far.
    pub counters: Counters,
    pub(crate) last: Compilation,
    /// Whether a batch that is slow to compile is taken for a hang, until its parts say otherwise.
    pub(crate) expects_hangs: bool,
}

/// What a compiler made, ready to be judged.
enum Output<'a> {
    Code(&'a mut Machine, Loaded<'a>),
    Ir(Module),
}

impl Output<'_> {
    fn judge(&mut self, case: &Case) -> Verdict {
        let mut verdict = match self {
            Output::Code(machine, loaded) => machine.judge(case, loaded),
            Output::Ir(module) => Verdict {
                is_unchanged: is_unchanged(case, module),
                ..oracle::refines::judge(case, module)
            },
        };
        if let Some(Problem::Failure(failure)) = &mut verdict.problem
            && let Some(line) = failure.trial.and_then(|_| prober::provenance(&case.module))
        {
            failure.detail += &format!("\n{line}");
        }
        verdict
    }
}

/// One call of a compiler.
pub(crate) struct Compilation {
    pub output: Result<Vec<u8>, Problem>,
    pub time: Duration,
}

impl Default for Compilation {
    fn default() -> Compilation {
        Compilation { output: Ok(Vec::new()), time: Duration::ZERO }
    }
}

impl Compilation {
    pub fn of(
        compiler: &dyn Compiler,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Compilation {
        let start = Instant::now();
        let output = watch::during(Phase::Compiler, || {
            panic::catch(|| compiler.compile(batch, target, counters))?
        });
        Compilation { output, time: start.elapsed() }
    }

    /// The same for each call that has the same result. `None` for a hang, which is slow to repeat.
    pub fn digest(&self) -> Option<u64> {
        Some(match &self.output {
            Ok(output) => FxBuildHasher.hash_one(output),
            Err(Problem::Skip(skip)) => FxBuildHasher.hash_one(skip.to_string()),
            Err(Problem::Failure(failure)) if failure.is_compilers_hang() => return None,
            Err(Problem::Failure(failure)) => FxBuildHasher.hash_one(&failure.symptom),
        })
    }
}

/// The parts in which to try a batch that gave no code: the case that the problem names alone, or
/// else halves. For a hang they are single cases, since each part that hangs costs a time limit.
pub fn parts(batch: &[Case], problem: &Problem) -> Vec<Range<usize>> {
    let said = problem.to_string();
    let words = said.split(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter));
    let words = FxHashSet::from_iter(words);
    let is_named =
        |case: &Case| case.module.functions.values().any(|it| words.contains(it.name.as_str()));
    let (start, end) = match batch.iter().position(is_named) {
        Some(at) => (at, at + 1),
        None if problem.failure().is_some_and(Failure::is_compilers_hang) => {
            return (0..batch.len()).map(|at| at..at + 1).collect();
        }
        None => (0, batch.len() / 2),
    };
    [0..start, start..end, end..batch.len()].into_iter().filter(|part| !part.is_empty()).collect()
}

fn is_unchanged(case: &Case, output: &Module) -> bool {
    let is_kept = |before: &Function| {
        output.function_named(&before.name).map(|id| &output.functions[id]).is_some_and(|after| {
            before.all_instructions().count() == after.all_instructions().count()
                && text::function(&case.module, before) == text::function(output, after)
        })
    };
    case.module.functions.values().all(is_kept)
}

impl<'a> Tester<'a> {
    pub fn new(compiler: &'a dyn Compiler, target: Target) -> Result<Tester<'a>, Error> {
        Tester::of(&Setup::new(compiler), target)
    }

    /// One that also has the setup's baseline and stated variants.
    pub fn of(setup: &Setup<'a>, target: Target) -> Result<Tester<'a>, Error> {
        let Setup { compiler, stated, baseline, .. } = *setup;
        let machine = (!compiler.support(target).writes_ir).then(|| Machine::new(target));
        let (machine, counters) = (machine.transpose()?, Counters::default());
        let last = Compilation::default();
        Ok(Tester {
            compiler,
            family: compiler,
            stated,
            baseline,
            target,
            machine,
            counters,
            last,
            expects_hangs: false,
        })
    }

    /// Goes on with this variant of the compiler.
    pub fn choose(&mut self, variant: Variant) {
        self.compiler = variant.of(self.family, self.stated, self.target);
    }

    pub fn test(&mut self, case: &Case) -> Verdict {
        let verdicts = self.test_together(std::slice::from_ref(case));
        verdicts.map_or_else(Verdict::from, |mut verdicts| verdicts.remove(0))
    }

    /// Lets a compiler look into a failure.
    pub fn inquire<T>(
        &mut self,
        case: &Case,
        failure: &Failure,
        ask: impl FnOnce(&mut Inquiry) -> T,
    ) -> T {
        let (target, test) =
            (self.target, &mut |other: &dyn Compiler, it: &Case| self.test_with(other, it));
        ask(&mut Inquiry { case, target, failure, test })
    }

    /// The verdict on another compiler.
    pub fn test_with(&mut self, compiler: &dyn Compiler, case: &Case) -> Verdict {
        let verdicts = self.compile_and_run(compiler, std::slice::from_ref(case));
        verdicts.map_or_else(Verdict::from, |mut verdicts| verdicts.remove(0))
    }

    /// The verdicts on one compilation of a case, with each of these kinds of junk.
    pub fn test_soiled(
        &mut self,
        compiler: &dyn Compiler,
        case: &Case,
        soilings: &[Soiling],
    ) -> Vec<Verdict> {
        let batch = self.all_adapted(compiler, std::slice::from_ref(case));
        let Ok(Output::Code(machine, mut loaded)) = self.compile(compiler, &batch) else {
            return Vec::new();
        };
        let judge = |&soiling: &Soiling| {
            loaded.soiling = soiling;
            machine.judge(&batch[0], &loaded)
        };
        soilings.iter().map(judge).collect()
    }

    /// A verdict for each case, or why the batch gave no code.
    pub fn test_together(&mut self, batch: &[Case]) -> Result<Vec<Verdict>, Problem> {
        let mut tested = self.compile_and_run(self.compiler, batch);
        self.mark_shared(batch, &mut tested);
        tested
    }

    /// A verdict for each of several functions in the module of `case`, which is compiled once.
    pub fn test_entries(
        &mut self,
        case: &mut Case,
        entries: &[Entry],
    ) -> Result<Vec<Verdict>, Problem> {
        // The compiler learns from the outcomes which globals need a symbol.
        case.trials = entries.iter().flat_map(|entry| entry.trials.clone()).collect();
        let mut verdicts = self.run_entries(self.compiler, &mut case.clone(), entries)?;
        self.compare_entries(case, entries, &mut verdicts);
        Ok(verdicts)
    }

    fn run_entries(
        &mut self,
        compiler: &dyn Compiler,
        case: &mut Case,
        entries: &[Entry],
    ) -> Result<Vec<Verdict>, Problem> {
        let mut adapted = self.adapted(compiler, case);
        let case = adapted.as_mut().unwrap_or(case);
        let mut output = self.compile(compiler, std::slice::from_ref(case))?;
        let judge = |entry: &Entry| {
            case.enter(entry.clone());
            output.judge(case)
        };
        Ok(entries.iter().map(judge).collect())
    }

    fn compile_and_run(
        &mut self,
        compiler: &dyn Compiler,
        batch: &[Case],
    ) -> Result<Vec<Verdict>, Problem> {
        let batch = self.all_adapted(compiler, batch);
        let mut output = self.compile(compiler, &batch)?;
        Ok(batch.iter().map(|case| output.judge(case)).collect())
    }

    fn all_adapted<'b>(&self, compiler: &dyn Compiler, batch: &'b [Case]) -> Cow<'b, [Case]> {
        let mut batch = Cow::Borrowed(batch);
        for index in 0..batch.len() {
            if let Some(adapted) = self.adapted(compiler, &batch[index]) {
                batch.to_mut()[index] = adapted;
            }
        }
        batch
    }

    /// The case with the adapters that its machine code needs, if it needs any.
    pub(crate) fn adapted(&self, compiler: &dyn Compiler, case: &Case) -> Option<Case> {
        let cpu = self.target.machine.cpu().filter(|_| case.module.has_function_pointers())?;
        let module = (!compiler.support(self.target).writes_ir)
            .then(|| adapt(&case.module, &cpu.convention))??;
        Some(Case { module, headers: case.headers.clone(), trials: case.trials.clone(), ..*case })
    }

    fn compile(&mut self, compiler: &dyn Compiler, batch: &[Case]) -> Result<Output<'_>, Problem> {
        let support = compiler.support(self.target);
        if !support.features.contains(Features::OWNERSHIP)
            && batch.iter().any(|case| ownership::is_used(&case.module))
        {
            return Err(Problem::refused(format!("{} lacks ownership", compiler.name())));
        }
        let lack = batch.iter().find_map(|case| support.lack(&case.module));
        lack.map_or(Ok(()), |construct| Err(Problem::unsupported(construct)))?;
        let lacking = |case: &Case| self.target.lacks_vector_length(case.headers.vector_length?);
        batch.iter().find_map(lacking).map_or(Ok(()), |cause| Err(Problem::unsupported(cause)))?;
        self.last = Compilation::of(compiler, batch, self.target, &mut self.counters);
        if let (Err(Problem::Skip(_)), [_]) = (&self.last.output, batch) {
            self.halt_if_broken();
        }
        let output = self.last.output.as_ref().map_err(Problem::clone)?;
        if let Some(machine) = self.machine.as_mut().filter(|_| !support.writes_ir) {
            let loaded = machine.load(&support, batch, output)?;
            return Ok(Output::Code(machine, loaded));
        }
        let release = support.release.unwrap_or_default();
        oracle::refines::read(output, release, &batch[0].module).map(Output::Ir)
    }

    /// A compiler that no longer takes what it took at the start says nothing about this program.
    fn halt_if_broken(&self) {
        let breakdown = || watch::during(Phase::Compiler, || self.family.breakdown(self.target));
        if self.family.refusal(self.target).is_none()
            && let Some(problem) = breakdown().and_then(|_| breakdown())
        {
            let problem = format!("it has stopped working: {problem}");
            watch::halt(Error::Compiler { name: self.family.name().into(), problem });
        }
    }
}
