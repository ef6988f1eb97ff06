//! `phizz verify`.

use phizz_harness::prove::{self, Effort, Internal, Proof, Proofs};
use phizz_harness::source::Sources;
use phizz_ir::text::symbol;
use serde::Serialize;

use crate::arguments::Verify;
use crate::output::{Output, Status, count, remark};

#[derive(Serialize)]
struct Report<'a> {
    results: &'a [Proof],
    internal: &'a [Internal],
    #[serde(skip_serializing_if = "String::is_empty")]
    error: String,
}

pub fn verify(arguments: Verify, output: &Output) -> anyhow::Result<Status> {
    super::require_z3()?;
    if let Some(edges) = arguments.exhaustive {
        return super::exhaust::exhaust(&arguments, edges, output);
    }
    // Pairs need no back end.
    let takes_pairs = arguments.subject.is_engine();
    let compiler =
        arguments.subject.compiler(arguments.target.filter(|_| !takes_pairs).as_slice())?;
    let verify = prove::Verify {
        setup: &arguments.subject.setup(&*compiler),
        target: arguments.target,
        passes: arguments.passes.clone(),
        takes_pairs,
        effort: arguments.effort.map_or(Effort::DEFAULT, Effort),
        out: &arguments.out,
        jobs: arguments.jobs.count(),
    };
    let sources = Sources::read(&arguments.paths);
    let Proofs { results, internal, errors } = verify.run(&sources.read)?;
    let errors: Vec<String> =
        sources.errors.iter().chain(&errors).map(ToString::to_string).collect();
    let text = || results.iter().map(describe).chain(totals(&results, &internal)).collect();
    output.result(
        &Report { results: &results, internal: &internal, error: errors.join("\n") },
        text,
    )?;
    errors.iter().for_each(|error| remark(&format!("error: {error}")));
    Ok(if results.iter().any(|proof| proof.verdict == "refuted") {
        Status::Finding
    } else if !errors.is_empty() {
        Status::BadInput
    } else if !results.is_empty() && results.iter().all(|proof| proof.verdict == "proved") {
        Status::Fine
    } else {
        Status::Inconclusive
    })
}

fn describe(proof: &Proof) -> String {
    let Proof { file, line, function, verdict, .. } = proof;
    let verdict = if proof.changed { verdict } else { "unchanged" };
    let mut text = format!("{}:{line}: {} {verdict}", file.display(), symbol(function));
    text.extend(proof.pass.iter().map(|pass| format!(" in {pass}")));
    text.extend(proof.reason.iter().map(|reason| format!(": {reason}")));
    text.extend(proof.bound.iter().map(|&bound| {
        format!(
            ": it holds of runs that repeat a loop at most {} in all",
            count(bound.into(), "time")
        )
    }));
    text.extend(
        proof.input.iter().map(|input| {
            format!("\n  input:          {:.400}", input.trim_start_matches("; run: "))
        }),
    );
    text.extend(proof.counterexample.iter().map(|file| format!("\n  counterexample: {file}")));
    text + "\n"
}

fn totals(results: &[Proof], internal: &[Internal]) -> Option<String> {
    let changed = || results.iter().filter(|proof| proof.changed);
    let counts = ["proved", "refuted", "bounded", "unknown"].map(|verdict| {
        format!("{} {verdict}", changed().filter(|proof| proof.verdict == verdict).count())
    });
    let all = results.len() + internal.len();
    let mut text = format!("{}: {}", count(all as u64, "function"), counts.join(", "));
    let others = [
        (results.len() - changed().count(), "unchanged"),
        (internal.len(), "internal and judged through callers"),
    ];
    text.extend(
        others.iter().filter(|it| it.0 > 0).map(|(number, what)| format!(", {number} {what}")),
    );
    (all != 1).then(|| text + ".\n")
}
