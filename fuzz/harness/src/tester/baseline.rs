//! Asks the baseline whether it shares a failure, and whether it makes other code of a program.
//!
//! A failure is shared only if the baseline is seen to fail too. Its own bugs are never reported.

use std::ops::Range;

use super::{Compilation, Tester, parts};
use crate::case::{Case, Entry};
use crate::compiler::Compiler;
use crate::digests::{self, Digests};
use crate::plain;
use crate::verdict::{Failure, Kind, Problem, Skip, Symptom, Verdict};

const QUOTED_LINES: usize = 8;

fn mark(own: Option<&mut Problem>, before: Option<&Problem>) {
    if let Some(Problem::Failure(failure)) = own {
        let before = before.and_then(Problem::failure);
        failure.is_shared = before.is_some_and(|before| before.is_of_sort(failure));
    }
}

impl<'a> Tester<'a> {
    pub(crate) fn baseline_beside(&self, compiler: &dyn Compiler) -> Option<&'a dyn Compiler> {
        self.baseline?.beside(compiler, self.target)
    }

    /// Nothing is done without a baseline. The last compilation and the counters stay the compiler's own.
    fn with_baseline(&mut self, work: impl FnOnce(&mut Self, &dyn Compiler, &Compilation)) {
        if let Some(baseline) = self.baseline_beside(self.compiler) {
            let own = (std::mem::take(&mut self.last), std::mem::take(&mut self.counters));
            work(self, baseline, &own.0);
            (self.last, self.counters) = own;
        }
    }

    /// The baseline gets the same batch, which a failure may need.
    pub(super) fn mark_shared(
        &mut self,
        batch: &[Case],
        tested: &mut Result<Vec<Verdict>, Problem>,
    ) {
        if let (Err(problem @ Problem::Skip(Skip::Refused { .. })), [_]) = (&mut *tested, batch) {
            return self.blame_refusal(batch, problem);
        }
        let has_failed = match tested {
            Ok(verdicts) => verdicts.iter().any(|verdict| verdict.failure().is_some()),
            Err(problem) => problem.failure().is_some(),
        };
        if !has_failed {
            return;
        }
        self.with_baseline(|tester, baseline, _| {
            let before = tester.compile_and_run(baseline, batch);
            let verdicts = match tested {
                Ok(verdicts) => verdicts,
                Err(problem) => return mark(Some(problem), before.as_ref().err()),
            };
            let failed = verdicts.iter_mut().enumerate().filter(|it| it.1.failure().is_some());
            for (index, verdict) in failed {
                let before = match &before {
                    Ok(before) => before[index].clone(),
                    Err(problem) if batch.len() == 1 => problem.clone().into(),
                    Err(_) => tester.test_with(baseline, &batch[index]),
                };
                mark(verdict.problem.as_mut(), before.problem.as_ref());
            }
        });
    }

    /// To refuse what the baseline compiles is a failure, unless they are of different releases.
    fn blame_refusal(&mut self, alone: &[Case], problem: &mut Problem) {
        self.with_baseline(|tester, baseline, own| {
            let (target, Err(Problem::Skip(refusal))) = (tester.target, &own.output) else {
                return;
            };
            let [own, before] = [tester.compiler, baseline].map(|it| it.support(target).release);
            let batch = tester.all_adapted(baseline, alone);
            if own.is_some()
                && own == before
                && Compilation::of(baseline, &batch, target, &mut tester.counters).output.is_ok()
            {
                let said = Vec::from_iter(refusal.message().lines().take(QUOTED_LINES)).join("\n");
                let detail = format!("the compiler refuses what the baseline compiles\n{said}");
                let symptom = Symptom::Refusal(plain::line(&refusal.to_string()));
                *problem = Failure::new(Kind::Crash, symptom, detail.trim_end()).into();
            }
        });
    }

    /// Marks the verdicts on the batch that was last tested.
    pub(crate) fn mark_changes(&mut self, batch: &[Case], verdicts: &mut [Verdict]) {
        self.with_baseline(|tester, baseline, own| match (&own.output, verdicts) {
            (_, [only]) if only.compared == 0 => {
                only.differs_from_baseline = only.failure().is_some_and(|it| !it.is_shared);
            }
            (Ok(output), verdicts) => {
                let batch = tester.all_adapted(baseline, batch);
                tester.compare_part(baseline, output, &batch, verdicts, 0..batch.len());
            }
            (Err(_), _) => {}
        });
    }

    /// A part of which the baseline makes no code is split. A program that only it fails on has changed.
    fn compare_part(
        &mut self,
        baseline: &dyn Compiler,
        own: &[u8],
        batch: &[Case],
        verdicts: &mut [Verdict],
        part: Range<usize>,
    ) {
        let cases = &batch[part.clone()];
        match Compilation::of(baseline, cases, self.target, &mut self.counters).output {
            Ok(before) if before == own => {}
            Ok(before) => {
                let [own, before] = self.digests([own, &before], baseline);
                for (case, verdict) in cases.iter().zip(&mut verdicts[part]) {
                    verdict.differs_from_baseline =
                        own.differ(&before, digests::symbols(&case.module));
                }
            }
            Err(_) if cases.len() == 1 => verdicts[part.start].differs_from_baseline = true,
            Err(problem) => {
                for Range { start, end } in parts(cases, &problem) {
                    let inner = part.start + start..part.start + end;
                    self.compare_part(baseline, own, batch, verdicts, inner);
                }
            }
        }
    }

    /// Marks both, for the functions of a module that was last tested.
    pub(super) fn compare_entries(
        &mut self,
        case: &Case,
        entries: &[Entry],
        verdicts: &mut [Verdict],
    ) {
        self.with_baseline(|tester, baseline, own| {
            let before = tester.run_entries(baseline, &mut case.clone(), entries);
            let (Ok(before), Ok(own), Ok(output)) = (before, &own.output, &tester.last.output)
            else {
                return verdicts.iter_mut().for_each(|it| it.differs_from_baseline = true);
            };
            let ([own, output], functions) =
                (tester.digests([own, output], baseline), &case.module.functions);
            for ((entry, verdict), before) in entries.iter().zip(verdicts).zip(before) {
                let function = &functions[entry.function];
                let wrapped = function.callees().filter(|_| function.is_artificial);
                let names = wrapped.chain([entry.function]).map(|id| &functions[id].name);
                verdict.differs_from_baseline = own.differ(&output, names);
                mark(verdict.problem.as_mut(), before.problem.as_ref());
            }
        });
    }

    fn digests(&self, [own, before]: [&[u8]; 2], baseline: &dyn Compiler) -> [Digests; 2] {
        let of =
            |output, compiler: &dyn Compiler| Digests::of(output, &compiler.support(self.target));
        [of(own, self.compiler), of(before, baseline)]
    }
}
