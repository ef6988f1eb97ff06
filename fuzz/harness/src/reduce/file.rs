//! Reduces a user's file, or an artifact of libFuzzer, into another file.

use std::path::{Path, PathBuf};

use phizz_ir::{FunctionId, Program};
use serde::Serialize;

use super::{Failing, Judge, Reducer, SameFailure, Script};
use crate::blame::Attribution;
use crate::case::Case;
use crate::compiler::Compiler;
use crate::finding::{Finding, serialise_path};
use crate::setup::Setup;
use crate::source::{Source, Wishes, contents, retarget};
use crate::stored::write_atomically;
use crate::targets::Targets;
use crate::tester::Tester;
use crate::verdict::Failure;
use crate::{Error, Target, watch};

pub struct Reduction<'a> {
    pub setup: &'a Setup<'a>,
    pub input: &'a Path,
    /// Holds the best result so far, from the moment that the failure is seen.
    pub output: &'a Path,
    /// If there is none, the file's header decides, and without one each target is tried.
    pub target: Option<Target>,
    /// Hears the number of instructions each time that it changes.
    pub progress: &'a dyn Fn(usize),
    /// Compilers that take exactly the valid texts of some release, the best first.
    pub verifiers: &'a dyn Fn() -> Vec<Box<dyn Compiler>>,
}

#[derive(Debug, Serialize)]
pub struct Reduced {
    pub instructions_before: usize,
    pub instructions_after: usize,
    pub tests: u64,
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    /// Whether the reference runs the result. Otherwise it may have undefined behaviour.
    pub is_defined: bool,
    /// `None` when a script is the judge, or the reader cannot take the result.
    pub finding: Option<Finding>,
}

impl Reduction<'_> {
    /// Reduces the first function that the compiler gets wrong, or else the text if it fails on that.
    pub fn with_compiler(&self) -> Result<Reduced, Error> {
        let (bytes, compiler) = (contents(self.input)?, self.setup.compiler);
        let read = self.read(&bytes).and_then(|it| Ok((self.targets(it.as_ref())?, it)));
        if let Ok((targets, source)) = &read {
            let reduced = self.first_failing(source.as_ref(), targets, None)?;
            #[cfg(feature = "verify")]
            let reduced =
                reduced.map_or_else(|| self.with_prover(source.as_ref()), |it| Ok(Some(it)))?;
            if let Some(reduced) = reduced {
                return Ok(reduced);
            }
        }
        // With no target it is compiled as it stands, for any architecture, but a command needs one.
        let known = read.as_ref().ok().and_then(|(targets, _)| targets.first().copied());
        for target in [self.target].into_iter().chain(self.target.is_none().then_some(known)) {
            let failure_of =
                |text: &[u8]| compiler.compile_text(text, target).err()?.failure().cloned();
            let Some(failure) = failure_of(&bytes) else { continue };
            let judge = &mut |it: &str| {
                Ok(failure_of(it.as_bytes()).is_some_and(|it| it.is_like(&failure)))
            };
            let Some((reduced, text)) = self.as_text(&bytes, compiler.lit().is_some(), judge)?
            else {
                continue;
            };
            return self.go_on(reduced, text, |source| match self.targets(Some(source)) {
                Ok(targets) => self.first_failing(Some(source), &targets, Some(&failure)),
                Err(_) => Ok(None),
            });
        }
        watch::check_halt().and(read)?;
        Err(self.refuse("nothing in it fails with these options, so there is nothing to reduce"))
    }

    /// What the reader could not take may be gone from a reduced text, which `reduce` then shrinks further.
    fn go_on(
        &self,
        first: Reduced,
        text: String,
        reduce: impl FnOnce(&Source) -> Result<Option<Reduced>, Error>,
    ) -> Result<Reduced, Error> {
        let Ok(source) = Source::of(self.input, text.into()) else { return Ok(first) };
        let Some(second) = reduce(&source)? else { return Ok(first) };
        let (instructions_before, tests) = (first.instructions_before, first.tests + second.tests);
        Ok(Reduced { instructions_before, tests, ..second })
    }

    /// Reduces the first function that fails, if need be like `model`.
    fn first_failing(
        &self,
        program: Option<&Source>,
        targets: &[Target],
        model: Option<&Failure>,
    ) -> Result<Option<Reduced>, Error> {
        for &target in targets {
            let mut tester = Tester::new(self.setup.compiler, target)?;
            for mut case in self.cases(program, target, true)? {
                self.setup.override_headers(&mut case.headers, target);
                let judge = SameFailure::of(&case, &mut tester);
                let is_like =
                    |it: &SameFailure| model.is_none_or(|model| model.is_like(&it.failure));
                let Some(mut judge) = judge.filter(is_like) else { continue };
                let trial = judge.failure.trial;
                let (best, mut reduced) = self.reduce(case, trial, &mut judge, program)?;
                // The last candidate may have been judged among others, and under other names.
                let Some(judge) = SameFailure::of(&best, &mut tester) else {
                    return Err(self.refuse("it does not fail on every run"));
                };
                let best = Failing { case: best, failure: judge.failure };
                reduced.finding = Some(self.conclude(best, &mut tester)?);
                return Ok(Some(reduced));
            }
        }
        Ok(None)
    }

    /// Saves the reproducer in its last form, and looks into its cause.
    fn conclude(&self, best: Failing, tester: &mut Tester) -> Result<Finding, Error> {
        let Failing { case, failure } = best.standing_alone(tester);
        write_atomically(self.output, &self.setup.compiler.text(&case.to_program()))?;
        let attribution = Attribution::of(&case, &failure, tester);
        let failure = Failure { pass: attribution.pass(), ..failure };
        let mut finding = Finding::new(&failure, &case, tester.target, self.output, self.setup);
        finding.attribute(&attribution, &failure, &case.module);
        finding.assessment.reduced = Some(true);
        Ok(finding)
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

    /// Reduces the first function that the script accepts, together with all that it needs, or else
    /// the text if it accepts that.
    pub fn with_script(&self, mut script: Script) -> Result<Reduced, Error> {
        let bytes = contents(self.input)?;
        let read = self.read(&bytes);
        if let Ok(source) = &read
            && let Some(reduced) = self.first_accepted(source.as_ref(), &mut script)?
        {
            return Ok(reduced);
        } else if let Some((reduced, text)) =
            self.as_text(&bytes, false, &mut |it| script.accepts_text(it))?
        {
            return self.go_on(reduced, text, |it| self.first_accepted(Some(it), &mut script));
        }
        read?;
        Err(self.refuse(
            "the script exits with 0 for none of its functions, nor for a whole text that an opt verifies",
        ))
    }

    /// A function with inputs comes first, since its candidates stay defined.
    fn first_accepted(
        &self,
        program: Option<&Source>,
        script: &mut Script,
    ) -> Result<Option<Reduced>, Error> {
        let target =
            self.target.or(self.targets(program).ok().map(|it| it[0])).unwrap_or(Target::X86_64);
        let (mut cases, mut unrunnable) =
            (self.cases(program, target, self.target.is_some())?, Vec::new());
        let next = || loop {
            match cases.next() {
                Some(case) if case.trials.is_empty() => unrunnable.insert(0, case),
                case => break case.or_else(|| unrunnable.pop()),
            }
        };
        for (tests, mut case) in (1..).zip(std::iter::from_fn(next)) {
            if let Some(target) = self.target {
                self.setup.override_headers(&mut case.headers, target);
            }
            if script.accepts(&case)? {
                let (_, reduced) = self.reduce(case, None, script, program)?;
                return Ok(Some(Reduced { tests: reduced.tests + tests, ..reduced }));
            }
        }
        Ok(None)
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
        let (tests, file, is_defined) =
            (reducer.tests, self.output.into(), !best.trials.is_empty());
        Ok((
            best,
            Reduced {
                instructions_before,
                instructions_after,
                tests,
                file,
                is_defined,
                finding: None,
            },
        ))
    }

    /// `None` for an artifact whose bytes are not a program. A `.ll` file must be one.
    fn read(&self, bytes: &[u8]) -> Result<Option<Source>, Error> {
        let is_text = self.input == "-" || self.input.extension() == Some("ll".as_ref());
        match Source::of(self.input, bytes.into()) {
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
            retarget(
                &mut program.module,
                &program.headers,
                target,
                support.writes_ir,
                support.kernels,
            );
        }
        let cases = move |entry| {
            let case = Case::of(&program, entry, settings.layout.clone());
            let is_searched =
                !target.is_wave() && program.runs.iter().all(|it| it.function != entry);
            let further = case
                .as_ref()
                .filter(|_| is_searched)
                .and_then(|case| case.with_chosen_variables(case.blocks_of(case.entry)));
            case.into_iter().chain(further)
        };
        Ok(Box::new(entries.into_iter().flat_map(cases)))
    }

    fn refuse(&self, problem: &str) -> Error {
        Error::Input { path: self.input.into(), problem: problem.into() }
    }
}
