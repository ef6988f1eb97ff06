//! `phizz verify` on users' files.

use std::path::{Path, PathBuf};

use phizz_engine::{Options, Pass, Target};
use phizz_ir::text::{self, Context};
use phizz_ir::{Function, FunctionId, Program, Triple};
use phizz_verify::{Judgement, Refinement};
use rustc_hash::FxHashMap;
use serde::Serialize;
use strum::VariantNames;

use super::lowering::prove_lowering;
use super::pairs::{self, Pair};
use super::{Effort, Refutation, Subject, Verdict, convict, counterexample, judge, prove_passes};
use crate::compiler::PlantedEngine;
use crate::files::Source;
use crate::finding::serialise_path;
use crate::setup::Setup;
use crate::verdict::Problem;
use crate::{Error, workers};

pub struct Verify<'a> {
    pub setup: &'a Setup<'a>,
    pub target: Option<Target>,
    /// The names of the compiler's passes. With none, it runs its usual ones.
    pub passes: Vec<String>,
    pub effort: Effort,
    /// The folder for counterexamples. It is made when there is one.
    pub out: &'a Path,
    pub jobs: usize,
}

/// The verdict on one function.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Proof {
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    pub line: u32,
    pub function: String,
    pub verdict: &'static str,
    /// False if the passes left it and its callees as they were, so that there was nothing to prove.
    pub changed: bool,
    /// Why it is unknown, or how the functions differ.
    pub reason: Option<String>,
    pub bound: Option<u32>,
    /// The pass that was refuted.
    pub pass: Option<String>,
    /// The `run` line that refutes it.
    pub input: Option<String>,
    /// The file that holds both functions and that line.
    pub counterexample: Option<String>,
}

/// A function that the passes changed or removed, and that counts only in its callers' verdicts.
#[derive(Clone, Debug, Serialize)]
pub struct Internal {
    #[serde(serialize_with = "serialise_path")]
    pub file: PathBuf,
    pub line: u32,
    pub function: String,
}

/// In the order of the files, and of the functions in each.
#[derive(Default)]
pub struct Proofs {
    pub results: Vec<Proof>,
    pub internal: Vec<Internal>,
    /// What is wrong with single files. The others are judged all the same.
    pub errors: Vec<Error>,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each function")]
enum Outcome {
    Unchanged,
    Decided(Verdict<Refutation>),
    Internal,
}

/// A function's name and line, with what became of it.
type Judged = (String, u32, Outcome);

impl Verify<'_> {
    pub fn run(&self, sources: &[Source]) -> Result<Proofs, Error> {
        let shares = workers::run(self.jobs.min(sources.len()), |queue| {
            let taken = std::iter::from_fn(|| queue.take())
                .map_while(|at| Some((at, sources.get(at as usize)?)));
            taken
                .map(|(at, source)| Ok((at, self.file(source)?)))
                .collect::<Result<Vec<_>, Error>>()
        })?;
        let mut files: Vec<_> = shares.into_iter().flatten().collect();
        files.sort_by_key(|&(at, _)| at);
        let mut all = Proofs::default();
        for (_, Proofs { results, internal, errors }) in files {
            all.results.extend(results);
            all.internal.extend(internal);
            all.errors.extend(errors);
        }
        Ok(all)
    }

    fn file(&self, source: &Source) -> Result<Proofs, Error> {
        let mut proofs = Proofs::default();
        let mut judged = match self.judge(source, &mut proofs.errors) {
            Err(error @ (Error::Input { .. } | Error::Parse { .. })) => {
                proofs.errors.push(error);
                return Ok(proofs);
            }
            judged => judged?,
        };
        judged.sort_by_key(|&(_, line, _)| line);
        for (function, line, outcome) in judged {
            let file = source.path.clone();
            let (verdict, changed) = match outcome {
                Outcome::Unchanged => (Verdict::Proved, false),
                Outcome::Decided(verdict) => (verdict, true),
                Outcome::Internal => {
                    proofs.internal.push(Internal { file, line, function });
                    continue;
                }
            };
            proofs.results.push(
                self.record(Proof { file, line, function, changed, ..Proof::default() }, verdict)?,
            );
        }
        Ok(proofs)
    }

    /// A counterexample is always replayed. An `opt` gets any other file, whatever names it has.
    fn judge(&self, source: &Source, errors: &mut Vec<Error>) -> Result<Vec<Judged>, Error> {
        if let Some(program) = counterexample::reopen(source)? {
            let (mut pairs, _) = pairs::find(&program.module);
            pairs.retain(|pair| pair.name == "src");
            if !pairs.is_empty() {
                return Ok(self.pairs(&program, pairs));
            }
        }
        let Some(engine) = self.setup.compiler.as_engine() else { return self.optimised(source) };
        let retargeted =
            self.target.map(|target| source.read_as(&self.setup.context(target))).transpose()?;
        let program = retargeted.as_deref().unwrap_or(&source.program);
        match pairs::find(&program.module) {
            (pairs, half) if pairs.is_empty() && (half.is_none() || !self.passes.is_empty()) => {
                self.functions(source, engine)
            }
            (pairs, half) => {
                errors.extend(half.map(bad_input(source)));
                Ok(self.pairs(program, pairs))
            }
        }
    }

    fn pairs(&self, program: &Program, pairs: Vec<Pair>) -> Vec<Judged> {
        let (refinement, subjects) =
            (Refinement::new(&program.module, self.effort), subjects(program));
        let decide = |Pair { name, line, halves }: Pair| {
            let verdict = match halves {
                [Ok(ours), Ok(theirs)] => {
                    refinement.check([ours, theirs], &subjects[ours.as_u32() as usize].1)
                }
                [Err(construct), _] | [_, Err(construct)] => outside_subset(construct),
            };
            (name.into(), line, Outcome::Decided(convict(verdict, None)))
        };
        pairs.into_iter().map(decide).collect()
    }

    /// Each function with what an `opt` makes of it. That gets the file as it is.
    fn optimised(&self, source: &Source) -> Result<Vec<Judged>, Error> {
        let compiler = self.setup.compiler;
        let refuse = |problem: &str| Error::Compiler {
            name: compiler.name().into(),
            problem: problem.into(),
        };
        let has_triple =
            source.program.module.preamble.triple.as_ref().is_some_and(Triple::has_architecture);
        let target = self
            .target(source)
            .map_err(bad_input(source))?
            .or((!has_triple).then_some(Target::X86_64));
        let is_opt = compiler.support(Target::X86_64).writes_ir;
        if is_opt && self.passes.is_empty() && compiler.flags().is_empty() {
            return Err(refuse("name the passes to prove, with --passes or with flags after `--`"));
        }
        let output = compiler
            .as_llvm()
            .and_then(|llvm| llvm.optimise_file(&source.bytes, target, &self.passes))
            .ok_or_else(|| refuse("`verify` proves the passes of the engine or of an opt"))?
            .map_err(|problem| {
                format!("{} fails on it: {}", compiler.name(), problem.text().trim_end())
            })
            .map_err(bad_input(source))?;

        let context = self.setup.context(target.unwrap_or(Target::X86_64));
        let after = match text::parse_in(&output, &context) {
            Ok(after) => after.module,
            Err(error) => {
                let unknown = || Verdict::Unknown(format!("phizz cannot read the output: {error}"));
                return Ok(named(
                    &source.program,
                    std::iter::repeat_with(|| Outcome::Decided(unknown())),
                ));
            }
        };
        // The compiler's flags may have chosen the layout of a file that leaves it open.
        let before = source.read_as(&Context { layout: Some(after.types.layout()), ..context })?;
        let pass =
            if self.passes.is_empty() { compiler.flags().join(" ") } else { self.passes.join(",") };
        let lost: FxHashMap<String, String> =
            after.skipped.iter().map(|it| (it.function.clone(), it.construct.clone())).collect();
        let judgements = judge(before.module.clone(), after, &subjects(&before), self.effort);
        let outcome =
            |(function, judgement): (&Function, _)| match (lost.get(&function.name), judgement) {
                (_, Judgement::Internal) => Outcome::Internal,
                (Some(construct), _) => Outcome::Decided(outside_subset(construct)),
                (_, Judgement::Unchanged) => Outcome::Unchanged,
                (_, Judgement::Changed(verdict)) => Outcome::Decided(convict(verdict, Some(&pass))),
            };
        Ok(named(&before, before.module.functions.values().zip(judgements).map(outcome)))
    }

    fn functions(&self, source: &Source, engine: PlantedEngine) -> Result<Vec<Judged>, Error> {
        let options = self.options(source, engine).map_err(bad_input(source))?;
        let program = source.read_as(&self.setup.context(options.target))?;
        let is_judged = |pass| !self.passes.is_empty() || pass != Pass::LowerOwnership;
        let steps =
            prove_passes(&program.module, &subjects(&program), &options, self.effort, is_judged);
        let verdicts = |position: usize| match &steps {
            Ok(steps) => Vec::from_iter(steps.iter().filter_map(|step| {
                Some(match step.verdicts[position].clone()? {
                    Verdict::Unknown(reason) => {
                        Verdict::Unknown(format!("in {}, {reason}", step.pass))
                    }
                    verdict => verdict,
                })
            })),
            Err(Problem::Failure(failure)) => vec![Verdict::Unknown(format!(
                "the engine failed, which `phizz check` will report: {}",
                failure.detail
            ))],
            Err(problem) => vec![Verdict::Unknown(problem.text().into())],
        };
        let lowered = prove_lowering(&program, &options, self.effort);
        let outcome = |(position, lowered)| {
            let all = verdicts(position).into_iter().chain(lowered);
            all.reduce(Verdict::and).map_or(Outcome::Unchanged, Outcome::Decided)
        };
        Ok(named(&program, lowered.into_iter().enumerate().map(outcome)))
    }

    fn target(&self, source: &Source) -> Result<Option<Target>, String> {
        let parse =
            |name: &String| name.parse().map_err(|_| format!("the unknown target `{name}`"));
        self.target
            .map(Ok)
            .or_else(|| source.program.headers.target.as_ref().map(parse))
            .transpose()
    }

    fn options(&self, source: &Source, engine: PlantedEngine) -> Result<Options, String> {
        let (mut headers, target) =
            (source.program.headers.clone(), self.target(source)?.unwrap_or(Target::X86_64));
        self.setup.override_headers(&mut headers, target);
        let known = || Pass::VARIANTS.join(", ");
        let pass = |name: &String| {
            name.parse().map_err(|_| format!("the engine has no pass `{name}`, only {}", known()))
        };
        let passes = self.passes.iter().map(pass).collect::<Result<Vec<Pass>, _>>()?;
        Ok(Options {
            passes: Some(passes).filter(|passes| !passes.is_empty()),
            ..engine.options(&headers, target)?
        })
    }

    fn record(&self, mut proof: Proof, verdict: Verdict<Refutation>) -> Result<Proof, Error> {
        proof.verdict = verdict.name();
        match verdict {
            Verdict::Proved => {}
            Verdict::Bounded(bound) => proof.bound = Some(bound),
            Verdict::Unknown(reason) => proof.reason = Some(reason),
            Verdict::Refuted(Refutation { pass, counterexample }) => {
                let file = counterexample::save(self.out, &proof.file, &counterexample)?;
                proof.counterexample = Some(file.display().to_string());
                proof.pass = pass;
                let program = &counterexample.program;
                proof.input = program.runs.first().map(|run| text::run(&program.module, run));
                proof.reason = counterexample.difference.lines().next().map(String::from);
            }
        }
        Ok(proof)
    }
}

fn bad_input(source: &Source) -> impl Fn(String) -> Error {
    |problem| Error::Input { path: source.path.clone(), problem }
}

/// Each function that was read with its outcome, and then those that were not.
fn named(Program { module, .. }: &Program, outcomes: impl Iterator<Item = Outcome>) -> Vec<Judged> {
    let read = module
        .functions
        .values()
        .zip(outcomes)
        .map(|(it, outcome)| (it.name.clone(), it.line, outcome));
    let skipped = module
        .skipped
        .iter()
        .map(|it| (it.function.clone(), it.line, Outcome::Decided(outside_subset(&it.construct))));
    read.chain(skipped).collect()
}

/// Every function, with the inputs of its `run` lines.
fn subjects(program: &Program) -> Vec<Subject> {
    let mut subjects =
        Vec::from_iter(program.module.functions.keys().map(|id: FunctionId| (id, Vec::new())));
    for run in &program.runs {
        subjects[run.function.as_u32() as usize].1.push(run.input.clone());
    }
    subjects
}

fn outside_subset<E>(construct: &str) -> Verdict<E> {
    Verdict::Unknown(format!("outside the subset: {construct}"))
}
