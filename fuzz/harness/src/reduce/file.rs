//! Reduces a user's file, or an artifact of libFuzzer, into another file.

use std::path::{Path, PathBuf};

use phizz_engine::Target;
use phizz_ir::Program;
use serde::Serialize;

use super::{Judge, Reducer, SameFailure, Script};
use crate::Error;
use crate::case::Case;
use crate::files::Source;
use crate::finding::{Finding, serialise_path};
use crate::setup::Setup;
use crate::stored::write_atomically;
use crate::tester::Tester;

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
        let program = self.read()?;
        for target in self.targets(program.as_ref())? {
            let mut tester = Tester::new(self.setup.compiler, target)?;
            for mut case in self.cases(program.as_ref(), target)? {
                self.setup.override_headers(&mut case.headers, target);
                let Some(mut judge) = SameFailure::of(&case, &mut tester) else { continue };
                let trial = judge.failure.trial;
                let (best, mut reduced) = self.reduce(case, trial, &mut judge, program.as_ref())?;
                // The last candidate may have been judged among others, and under other names.
                let Some(judge) = SameFailure::of(&best, &mut tester) else {
                    return Err(self.refuse("it does not fail on every run"));
                };
                let pass = judge.blame.pass(&best, &judge.failure, judge.tester);
                let failure = crate::verdict::Failure { pass, ..judge.failure };
                let elsewhere = crate::blame::elsewhere(&best, failure.kind, &mut tester);
                reduced.finding = Some(Finding {
                    elsewhere,
                    ..Finding::new(&failure, &best, target, self.output, self.setup)
                });
                return Ok(reduced);
            }
        }
        #[cfg(feature = "verify")]
        if let Some(reduced) = self.with_prover(program.as_ref())? {
            return Ok(reduced);
        }
        Err(self.refuse("nothing in it fails with these options, so there is nothing to reduce"))
    }

    /// Reduces the first function on which one of the engine's passes is refuted.
    #[cfg(feature = "verify")]
    fn with_prover(&self, program: Option<&Program>) -> Result<Option<Reduced>, Error> {
        let Some(engine) = self.setup.compiler.as_engine() else { return Ok(None) };
        let target = self.targets(program)?[0];
        for mut case in self.cases(program, target)? {
            self.setup.override_headers(&mut case.headers, target);
            let options =
                engine.options(&case.headers, target).map_err(|problem| self.refuse(&problem))?;
            let Some(mut judge) = super::proof::SameRefutation::of(&case, options) else {
                continue;
            };
            let (best, reduced) = self.reduce(case, None, &mut judge, program)?;
            let finding = Finding::new(&judge.failure, &best, target, self.output, self.setup);
            return Ok(Some(Reduced { finding: Some(finding), ..reduced }));
        }
        Ok(None)
    }

    /// Reduces the first function that the script accepts, together with all that it needs.
    pub fn with_script(&self, mut script: Script) -> Result<Reduced, Error> {
        let program = self.read()?;
        let mut tests = 0;
        for mut case in self.cases(program.as_ref(), self.targets(program.as_ref())?[0])? {
            if let Some(target) = self.target {
                self.setup.override_headers(&mut case.headers, target);
            }
            tests += u64::from(!case.trials.is_empty());
            if !case.trials.is_empty() && script.accepts(&case)? {
                let (_, reduced) = self.reduce(case, None, &mut script, program.as_ref())?;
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
        program: Option<&Program>,
    ) -> Result<(Case, Reduced), Error> {
        let instructions_before =
            program.map_or(&case.module, |program| &program.module).instruction_count();
        let save = |case: &Case| {
            (self.progress)(case.module.instruction_count());
            write_atomically(self.output, &self.setup.compiler.text(&case.to_program()))
        };
        save(&case)?;
        let mut reducer = Reducer::new(case, judge);
        reducer.observer = Some(&save);
        let best = reducer.run(trial)?;
        let instructions_after = best.module.instruction_count();
        let (tests, file) = (reducer.tests, self.output.into());
        Ok((best, Reduced { instructions_before, instructions_after, tests, file, finding: None }))
    }

    /// `None` for an artifact whose bytes are not a program. A `.ll` file must be one.
    fn read(&self) -> Result<Option<Program>, Error> {
        let is_text = self.input == "-" || self.input.extension() == Some("ll".as_ref());
        match Source::read(self.input) {
            Ok(Source { mut program, .. }) => {
                program.headers.vector_length =
                    self.setup.vector_length.or(program.headers.vector_length);
                Ok(Some(program))
            }
            Err(Error::Parse { .. } | Error::Input { .. }) if !is_text => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn targets(&self, program: Option<&Program>) -> Result<Vec<Target>, Error> {
        Ok(match (self.target, program.and_then(|program| program.headers.target.as_ref())) {
            (Some(target), _) => vec![target],
            (None, Some(name)) => {
                vec![
                    name.parse()
                        .map_err(|_| self.refuse(&format!("there is no target `{name}`")))?,
                ]
            }
            (None, None) => crate::compiler::targets_for(self.setup.compiler, &[])?,
        })
    }

    fn cases<'p>(
        &self,
        program: Option<&'p Program>,
        target: Target,
    ) -> Result<Box<dyn Iterator<Item = Case> + 'p>, Error> {
        let settings = self.setup.settings(target);
        let Some(program) = program else {
            let bytes = std::fs::read(self.input).map_err(Error::in_file(self.input))?;
            let case =
                crate::generate::generate(&mut arbitrary::Unstructured::new(&bytes), &settings);
            return Ok(Box::new(std::iter::once(case)));
        };
        let mut entries = Vec::from_iter(program.module.functions.keys());
        entries.sort_by_cached_key(|&entry| !program.runs.iter().any(|run| run.function == entry));
        Ok(Box::new(
            entries.into_iter().filter_map(move |entry| Case::of(program, entry, settings.layout)),
        ))
    }

    fn refuse(&self, problem: &str) -> Error {
        Error::Input { path: self.input.into(), problem: problem.into() }
    }
}
