//! Reduces a user's file, or an artifact of libFuzzer, into another file.

use std::path::{Path, PathBuf};

use phizz_ir::{FunctionId, Program};
use serde::Serialize;

use super::{Judge, Reducer, SameFailure, Script};
use crate::case::Case;
use crate::finding::{Finding, serialise_path};
use crate::setup::Setup;
use crate::source::{Source, Wishes, retarget};
use crate::stored::write_atomically;
use crate::targets::Targets;
use crate::tester::Tester;
use crate::{Error, Target};

pub struct Reduction<'a> {
    pub setup: &'a Setup<'a>,
    pub input: &'a Path,
    /// Holds the best result so far, from the moment that the failure is seen.
    pub output: &'a Path,
    /// If there is none, the file's header decides, and without one each target is tried.
    pub target: Option<Target>,
    /// Hears the number of instructions each time that it changes.
    pub progress: &'a dyn Fn(usize),
}

#[derive(Debug, Serialize)]
pub struct Reduced {
    pub instructions_before: usize,
    pub instructions_after: usize,
    pub tests: u64,
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    /// `None` when a script is the judge.
    pub finding: Option<Finding>,
}

impl Reduction<'_> {
    /// Reduces the first function that the compiler gets wrong.
    pub fn with_compiler(&self) -> Result<Reduced, Error> {
        let source = self.read()?;
        let program = source.as_ref();
        for target in self.targets(program)? {
            let mut tester = Tester::new(self.setup.compiler, target)?;
            for mut case in self.cases(program, target, true)? {
                self.setup.override_headers(&mut case.headers, target);
                let Some(mut judge) = SameFailure::of(&case, &mut tester) else { continue };
                let trial = judge.failure.trial;
                let (best, mut reduced) = self.reduce(case, trial, &mut judge, program)?;
                // The last candidate may have been judged among others, and under other names.
                let Some(judge) = SameFailure::of(&best, &mut tester) else {
                    return Err(self.refuse("it does not fail on every run"));
                };
                let pass = crate::blame::culprit(&best, &judge.failure, judge.tester);
                let failure = crate::verdict::Failure { pass, ..judge.failure };
                let elsewhere = crate::blame::elsewhere(&best, &failure, &mut tester);
                reduced.finding = Some(Finding {
                    elsewhere,
                    ..Finding::new(&failure, &best, target, self.output, self.setup)
                });
                return Ok(reduced);
            }
        }
        #[cfg(feature = "verify")]
        if let Some(reduced) = self.with_prover(program)? {
            return Ok(reduced);
        }
        Err(self.refuse("nothing in it fails with these options, so there is nothing to reduce"))
    }

    /// Reduces the first function on which one of the compiler's passes is refuted.
    #[cfg(feature = "verify")]
    fn with_prover(&self, program: Option<&Source>) -> Result<Option<Reduced>, Error> {
        let Some(prover) = self.setup.compiler.prover() else { return Ok(None) };
        let target = self.targets(program)?[0];
        for mut case in self.cases(program, target, true)? {
            self.setup.override_headers(&mut case.headers, target);
            let Some(failure) = prover.refute(&case, target, None) else { continue };
            let mut judge = super::proof::SameRefutation { prover, target, failure };
            let (best, reduced) = self.reduce(case, None, &mut judge, program)?;
            let finding = Finding::new(&judge.failure, &best, target, self.output, self.setup);
            return Ok(Some(Reduced { finding: Some(finding), ..reduced }));
        }
        Ok(None)
    }

    /// Reduces the first function that the script accepts, together with all that it needs.
    pub fn with_script(&self, mut script: Script) -> Result<Reduced, Error> {
        let source = self.read()?;
        let program = source.as_ref();
        let target =
            self.target.or(self.targets(program).ok().map(|it| it[0])).unwrap_or(Target::X86_64);
        let mut tests = 0;
        for mut case in self.cases(program, target, self.target.is_some())? {
            if let Some(target) = self.target {
                self.setup.override_headers(&mut case.headers, target);
            }
            tests += u64::from(!case.trials.is_empty());
            if !case.trials.is_empty() && script.accepts(&case)? {
                let (_, reduced) = self.reduce(case, None, &mut script, program)?;
                return Ok(Reduced { tests: reduced.tests + tests, ..reduced });
            }
        }
        Err(self.refuse(if tests == 0 {
            "it has no function that phizz can run on a defined input"
        } else {
            "the script does not exit with 0 for any one of its functions, taken with its callees"
        }))
    }

    fn reduce(
        &self,
        case: Case,
        trial: Option<usize>,
        judge: &mut dyn Judge,
        program: Option<&Source>,
    ) -> Result<(Case, Reduced), Error> {
        let instructions_before =
            program.map_or(&case.module, |source| &source.program.module).instruction_count();
        let save = |case: &Case| {
            (self.progress)(case.module.instruction_count());
            write_atomically(self.output, &self.setup.compiler.text(&case.to_program()))
        };
        save(&case)?;
        let mut reducer = Reducer::new(case, judge);
        reducer.progress = Some(&save);
        let best = reducer.run(trial)?;
        let instructions_after = best.module.instruction_count();
        let (tests, file) = (reducer.tests, self.output.into());
        Ok((best, Reduced { instructions_before, instructions_after, tests, file, finding: None }))
    }

    /// `None` for an artifact whose bytes are not a program. A `.ll` file must be one.
    fn read(&self) -> Result<Option<Source>, Error> {
        let is_text = self.input == "-" || self.input.extension() == Some("ll".as_ref());
        match Source::read(self.input) {
            Ok(source) if is_text || !source.program.module.functions.is_empty() => {
                Ok(Some(source))
            }
            Ok(_) => Ok(None),
            Err(Error::Parse { .. } | Error::Input { .. }) if !is_text => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Each target that some function is for.
    fn targets(&self, source: Option<&Source>) -> Result<Vec<Target>, Error> {
        let (mut targets, mut is_open) = (Vec::from_iter(self.target), false);
        if let Some(Source { program, .. }) = source.filter(|_| self.target.is_none()) {
            let wishes = Wishes::of(program, self.setup.compiler.chosen_targets());
            for function in program.module.functions.keys() {
                let wished =
                    wishes.targets(Some(function)).map_err(|(_, cause)| self.refuse(&cause))?;
                is_open |= wished.is_empty();
                targets
                    .extend(Vec::from_iter(wished.into_iter().filter(|it| !targets.contains(it))));
            }
        }
        if is_open || targets.is_empty() {
            return Targets::choose(self.setup.compiler, &[]).map(|it| it.taken);
        }
        Ok(targets)
    }

    fn cases<'p>(
        &self,
        program: Option<&'p Source>,
        target: Target,
        is_retargeted: bool,
    ) -> Result<Box<dyn Iterator<Item = Case> + 'p>, Error> {
        let settings = self.setup.settings(target);
        let Some(source) = program else {
            let bytes = std::fs::read(self.input).map_err(Error::in_file(self.input))?;
            let case = phizz_programs::generate::generate(
                &mut arbitrary::Unstructured::new(&bytes),
                &settings,
            );
            return Ok(Box::new(std::iter::once(case)));
        };
        let mut program = Program::clone(&*source.read_as(&self.setup.context(target))?);
        if self.setup.vector_length.is_some() {
            program.headers.vector_length = self.setup.vector_length;
            program.runs.iter_mut().for_each(|run| run.vector_length = None);
        }
        program.module.consult(self.setup.compiler.intrinsic_oracle());
        let wishes = Wishes::of(&program, self.setup.compiler.chosen_targets());
        let is_for_target = |&entry: &FunctionId| {
            self.target.is_some()
                || !is_retargeted
                || wishes.targets(Some(entry)).is_ok_and(|it| it.is_empty() || it.contains(&target))
        };
        let mut entries = Vec::from_iter(program.module.functions.keys().filter(is_for_target));
        entries.sort_by_cached_key(|&entry| !program.runs.iter().any(|run| run.function == entry));
        // A script may run any compiler, on any platform.
        if is_retargeted {
            let support = self.setup.compiler.support(target);
            retarget(&mut program.module, target, support.writes_ir, support.kernels);
        }
        Ok(Box::new(
            entries
                .into_iter()
                .filter_map(move |entry| Case::of(&program, entry, settings.layout.clone())),
        ))
    }

    fn refuse(&self, problem: &str) -> Error {
        Error::Input { path: self.input.into(), problem: problem.into() }
    }
}
