//! `phizz verify` on users' files.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use phizz_engine::{Options, Pass, Target};
use phizz_ir::input::Input;
use phizz_ir::{FunctionId, Module};
use phizz_verify::Refinement;
use rustc_hash::FxHasher;
use serde::Serialize;
use strum::VariantNames;

use super::lowering::prove_lowering;
use super::{Effort, Refutation, Subject, Verdict, judge, prove_passes};
use crate::compiler::PlantedEngine;
use crate::files::Source;
use crate::finding::serialise_path;
use crate::setup::Setup;
use crate::stored::write_atomically;
use crate::verdict::Problem;
use crate::{Error, workers};

/// The version of the comments at the top of a counterexample.
const FORMAT_VERSION: u32 = 1;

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

/// A function's name and line, with its verdict.
type Judged<'a> = (&'a str, u32, Verdict<Refutation>);

impl Verify<'_> {
    /// In the order of the files, and of the functions in each.
    pub fn run(&self, sources: &[Source]) -> Result<Vec<Proof>, Error> {
        let shares = workers::run(self.jobs.min(sources.len()), |queue| {
            let taken = std::iter::from_fn(|| queue.take())
                .map_while(|at| Some((at, sources.get(at as usize)?)));
            taken
                .map(|(at, source)| Ok((at, self.file(source)?)))
                .collect::<Result<Vec<_>, Error>>()
        })?;
        let mut files: Vec<_> = shares.into_iter().flatten().collect();
        files.sort_by_key(|&(at, _)| at);
        Ok(files.into_iter().flat_map(|(_, proofs)| proofs).collect())
    }

    fn file(&self, source: &Source) -> Result<Vec<Proof>, Error> {
        let mut judged = self.pairs(source);
        if judged.is_empty() {
            judged = match self.setup.compiler.as_engine() {
                Some(engine) => self.functions(source, engine)?,
                None => self.optimised(source)?,
            };
        }
        judged.sort_by_key(|&(_, line, _)| line);
        judged.into_iter().map(|judged| self.record(source, judged)).collect()
    }

    /// `@src` with `@tgt`, and `@srcX` with `@tgtX` for any ending.
    fn pairs<'s>(&self, source: &'s Source) -> Vec<Judged<'s>> {
        let module = &source.program.module;
        let read = module
            .functions
            .iter()
            .map(|(id, function)| (function.name.as_str(), (function.line, Ok(id))));
        let skipped = module
            .skipped
            .iter()
            .map(|skipped| (skipped.function.as_str(), (skipped.line, Err(&skipped.construct))));
        let named: std::collections::BTreeMap<_, _> = read.chain(skipped).collect();
        let mut refinement = Refinement::new(module, self.effort);
        let decide = |(&name, &(line, ours)): (&&'s str, &(u32, Result<FunctionId, &String>))| {
            let &(_, theirs) = named.get(format!("tgt{}", name.strip_prefix("src")?).as_str())?;
            let verdict = match ours.and_then(|ours| Ok([ours, theirs?])) {
                Ok(ids) => refinement.check(ids, &inputs_of(source, ids[0])),
                Err(construct) => outside_subset(construct),
            };
            Some((
                name,
                line,
                verdict.map(|counterexample| Refutation { pass: None, counterexample }),
            ))
        };
        named.iter().filter_map(decide).collect()
    }

    /// Each function with what an `opt` makes of it. That gets the file as it is.
    fn optimised<'s>(&self, source: &'s Source) -> Result<Vec<Judged<'s>>, Error> {
        let (compiler, module) = (self.setup.compiler, &source.program.module);
        let refuse = |problem: String| Error::Compiler { name: compiler.name().into(), problem };
        let has_triple = source
            .bytes
            .split(|&byte| byte == b'\n')
            .any(|line| line.trim_ascii().starts_with(b"target triple"));
        let target =
            self.target(source).map_err(refuse)?.or((!has_triple).then_some(Target::X86_64));
        if self.passes.is_empty() && compiler.flags().is_empty() {
            return Err(refuse(
                "name the passes to prove, with --passes or with flags after `--`".into(),
            ));
        }
        let output = compiler
            .as_llvm()
            .and_then(|llvm| llvm.optimise_file(&source.bytes, target, &self.passes));
        let output = output.ok_or_else(|| {
            refuse("`verify` proves the passes of the engine or of an opt".into())
        })?;
        let output = output.map_err(|problem| {
            refuse(format!("on {}: {}", source.path.display(), problem.text().trim_end()))
        })?;

        let subjects =
            Vec::from_iter(module.functions.keys().map(|id| (id, inputs_of(source, id))));
        let verdicts = match phizz_ir::text::parse_bytes(&output) {
            Ok(after) => {
                let mut before = module.clone();
                before.types.set_layout(after.module.types.layout());
                let pass = if self.passes.is_empty() {
                    compiler.flags().join(" ")
                } else {
                    self.passes.join(",")
                };
                let lost = |function: &phizz_ir::Function| {
                    after.module.skipped.iter().find(|it| it.function == function.name)
                };
                let lost = Vec::from_iter(
                    module
                        .functions
                        .values()
                        .map(|it| lost(it).map(|it| outside_subset(&it.construct))),
                );
                let verdicts = judge(&pass, before, after.module, &subjects, self.effort);
                lost.into_iter().zip(verdicts).map(|(lost, verdict)| lost.or(verdict)).collect()
            }
            Err(error) => {
                vec![
                    Some(Verdict::Unknown(format!("phizz cannot read the output: {error}")));
                    subjects.len()
                ]
            }
        };
        Ok(named(module, verdicts.into_iter().map(|verdict| verdict.unwrap_or(Verdict::Proved))))
    }

    fn functions<'s>(
        &self,
        source: &'s Source,
        engine: PlantedEngine,
    ) -> Result<Vec<Judged<'s>>, Error> {
        let module = &source.program.module;
        let options = self
            .options(source, engine)
            .map_err(|problem| Error::Input { path: source.path.clone(), problem })?;
        let subjects: Vec<Subject> =
            module.functions.keys().map(|id| (id, inputs_of(source, id))).collect();
        let is_judged = |pass| !self.passes.is_empty() || pass != Pass::LowerOwnership;
        let steps = prove_passes(module, &subjects, &options, self.effort, is_judged);
        let verdict = |position: usize| match &steps {
            Ok(steps) => steps.iter().fold(Verdict::Proved, |so_far, step| {
                match step.verdicts[position].clone() {
                    Some(Verdict::Unknown(reason)) => {
                        so_far.and(Verdict::Unknown(format!("in {}, {reason}", step.pass)))
                    }
                    verdict => so_far.and(verdict.unwrap_or(Verdict::Proved)),
                }
            }),
            Err(Problem::Skip(cause)) => Verdict::Unknown(cause.clone()),
            Err(Problem::Failure(failure)) => Verdict::Unknown(format!(
                "the engine failed, which `phizz check` will report: {}",
                failure.detail
            )),
        };
        let lowered = prove_lowering(&source.program, &options, self.effort);
        Ok(named(
            module,
            lowered
                .into_iter()
                .enumerate()
                .map(|(position, lowered)| verdict(position).and(lowered)),
        ))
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

    fn record(&self, source: &Source, (function, line, verdict): Judged) -> Result<Proof, Error> {
        let (file, function) = (source.path.clone(), function.into());
        let mut proof = Proof { file, line, function, verdict: verdict.name(), ..Proof::default() };
        match verdict {
            Verdict::Proved => {}
            Verdict::Bounded(bound) => proof.bound = Some(bound),
            Verdict::Unknown(reason) => proof.reason = Some(reason),
            Verdict::Refuted(refutation) => {
                proof.counterexample =
                    Some(self.save(&source.path, &refutation)?.display().to_string());
                let Refutation { pass, counterexample } = refutation;
                proof.pass = pass;
                let program = &counterexample.program;
                proof.input =
                    program.runs.first().map(|run| phizz_ir::text::run(&program.module, run));
                proof.reason = counterexample.difference.lines().next().map(String::from);
            }
        }
        Ok(proof)
    }

    /// The name has a hash of the contents, so no other file is ever replaced.
    fn save(
        &self,
        origin: &Path,
        Refutation { counterexample, .. }: &Refutation,
    ) -> Result<PathBuf, Error> {
        let text = format!(
            "; A counterexample of phizz {}, in format {FORMAT_VERSION}.\n; | {}\n{}",
            env!("CARGO_PKG_VERSION"),
            counterexample.difference.replace('\n', "\n; | "),
            counterexample.program
        );
        let mut hasher = FxHasher::default();
        text.hash(&mut hasher);
        let stem = origin.file_stem().unwrap_or_default().to_string_lossy();
        let file = self.out.join(format!("refuted-{stem:.40}-{:016x}.ll", hasher.finish()));
        fs::create_dir_all(self.out).map_err(Error::in_file(self.out))?;
        write_atomically(&file, &text)?;
        Ok(file)
    }
}

/// Each function that was read with its verdict, and then those that were not.
fn named(module: &Module, verdicts: impl Iterator<Item = Verdict<Refutation>>) -> Vec<Judged<'_>> {
    let read = module
        .functions
        .values()
        .zip(verdicts)
        .map(|(it, verdict)| (it.name.as_str(), it.line, verdict));
    read.chain(
        module
            .skipped
            .iter()
            .map(|it| (it.function.as_str(), it.line, outside_subset(&it.construct))),
    )
    .collect()
}

fn inputs_of(source: &Source, function: FunctionId) -> Vec<Input> {
    source
        .program
        .runs
        .iter()
        .filter(|run| run.function == function)
        .map(|run| run.input.clone())
        .collect()
}

fn outside_subset<E>(construct: &str) -> Verdict<E> {
    Verdict::Unknown(format!("outside the subset: {construct}"))
}
