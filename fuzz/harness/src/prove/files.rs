//! `phizz verify` on users' files.

use std::path::{Path, PathBuf};

use phizz_ir::{Program, text};
use phizz_verify::{Effort, PairProver, Verdict};
use serde::Serialize;

use super::counterexample;
use super::pairs::{self, Pair};
use crate::compiler::proofs::{Outcome, Refutation, Request, convict, outside_subset, roots};
use crate::finding::serialise_path;
use crate::setup::Setup;
use crate::source::Source;
use crate::verdict::Pass;
use crate::{Error, Target, workers};

pub struct Verify<'a> {
    pub setup: &'a Setup<'a>,
    pub target: Option<Target>,
    /// The names of the compiler's passes. With none, it runs its usual ones.
    pub passes: Vec<String>,
    /// Whether a file's `@src` and `@tgt` are compared with each other, and go through no pass.
    pub takes_pairs: bool,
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
    pub pass: Option<Pass>,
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

    /// A counterexample is always replayed.
    fn judge(&self, source: &Source, errors: &mut Vec<Error>) -> Result<Vec<Judged>, Error> {
        if let Some(program) = counterexample::reopen(source)? {
            let (mut pairs, _) = pairs::find(&program.module);
            pairs.retain(|pair| pair.name == "src");
            if !pairs.is_empty() {
                return Ok(self.pairs(&program, pairs));
            }
        }
        let (compiler, mut headers) = (self.setup.compiler, source.program.headers.clone());
        if self.takes_pairs {
            let read = self.target.map(|target| source.read_as(&self.setup.context(target)));
            let read = read.transpose()?;
            let program = read.as_deref().unwrap_or(&source.program);
            let (pairs, half) = pairs::find(&program.module);
            if !pairs.is_empty() || half.is_some() && self.passes.is_empty() {
                errors.extend(half.map(|problem| source.refuse(problem)));
                return Ok(self.pairs(program, pairs));
            }
        }
        let prover = compiler.prover().ok_or_else(|| Error::Compiler {
            name: compiler.name().into(),
            problem: "`verify` proves the passes of the engine or of an opt".into(),
        })?;
        let own = headers.target.as_ref().map(|name| name.parse());
        let target = self.target.map(Ok).or(own).transpose().map_err(|it| source.refuse(it))?;
        self.setup.override_headers(&mut headers, target.unwrap_or(Target::X86_64));
        let request =
            Request { source, headers, target, passes: &self.passes, effort: self.effort };
        prover.prove_file(&request).map(|(program, outcomes)| named(&program, outcomes.into_iter()))
    }

    fn pairs(&self, program: &Program, pairs: Vec<Pair>) -> Vec<Judged> {
        let (prover, roots) = (PairProver::new(&program.module, self.effort), roots(program));
        let decide = |Pair { name, line, halves }: Pair| {
            let verdict = match halves {
                [Ok(ours), Ok(theirs)] => {
                    prover.check([ours, theirs], &roots[ours.as_u32() as usize].1)
                }
                [Err(construct), _] | [_, Err(construct)] => outside_subset(construct),
            };
            (name.into(), line, Outcome::Decided(convict(verdict, None)))
        };
        pairs.into_iter().map(decide).collect()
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
