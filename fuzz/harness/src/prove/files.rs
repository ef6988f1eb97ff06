//! `phizz verify` on users' files.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use phizz_engine::{Options, Pass, Target};
use phizz_ir::FunctionId;
use phizz_ir::input::Input;
use phizz_verify::Refinement;
use rustc_hash::FxHasher;
use serde::Serialize;

use super::lowering::prove_lowering;
use super::{Effort, Refutation, Subject, Verdict, prove_passes};
use crate::compiler::PlantedEngine;
use crate::files::Source;
use crate::finding::{serialise_path, write_atomically};
use crate::setup::Setup;
use crate::verdict::Problem;
use crate::{Error, workers};

/// The version of the comments at the top of a counterexample.
const FORMAT_VERSION: u32 = 1;

pub struct Verify<'a> {
    pub setup: &'a Setup<'a>,
    pub engine: PlantedEngine,
    pub target: Option<Target>,
    pub passes: Option<Vec<Pass>>,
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
            judged = self.functions(source)?;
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
        let judge = |(&name, &(line, ours)): (&&'s str, &(u32, Result<FunctionId, &String>))| {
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
        named.iter().filter_map(judge).collect()
    }

    fn functions<'s>(&self, source: &'s Source) -> Result<Vec<Judged<'s>>, Error> {
        let module = &source.program.module;
        let options = self
            .options(source)
            .map_err(|problem| Error::Input { path: source.path.clone(), problem })?;
        let subjects: Vec<Subject> =
            module.functions.keys().map(|id| (id, inputs_of(source, id))).collect();
        let is_judged = |pass| self.passes.is_some() || pass != Pass::LowerOwnership;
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
        let read = module.functions.values().zip(lowered).enumerate().map(
            |(position, (function, lowered))| {
                (function.name.as_str(), function.line, verdict(position).and(lowered))
            },
        );
        let skipped = module.skipped.iter().map(|skipped| {
            (skipped.function.as_str(), skipped.line, outside_subset(&skipped.construct))
        });
        Ok(read.chain(skipped).collect())
    }

    fn options(&self, source: &Source) -> Result<Options, String> {
        let mut headers = source.program.headers.clone();
        let named = || {
            headers
                .target
                .as_ref()
                .map(|name| name.parse().map_err(|_| format!("the unknown target `{name}`")))
        };
        let target = self.target.map(Ok).or_else(named).unwrap_or(Ok(Target::X86_64))?;
        self.setup.override_headers(&mut headers, target);
        Ok(Options { passes: self.passes.clone(), ..self.engine.options(&headers, target)? })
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
                proof.pass = pass.map(|pass| pass.to_string());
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
