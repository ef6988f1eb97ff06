//! `phizz verify --exhaustive`.

use anyhow::{bail, ensure};
use phizz_compilers::engine::lowering;
use phizz_engine::Isa;
use phizz_harness::Target;
use phizz_harness::campaign::Shard;
use phizz_harness::prove::{Effort, Verdict};
use phizz_ir::Headers;
use serde::Serialize;

use crate::arguments::Verify;
use crate::output::{Output, Status, count};

#[derive(Serialize)]
struct Report {
    results: [Outcome; 1],
}

#[derive(Serialize)]
struct Outcome {
    /// The fields of a result for a file, which this has none of.
    file: (),
    function: (),
    pass: &'static str,
    verdict: &'static str,
    cases: u64,
    reason: Option<String>,
}

pub fn exhaust(arguments: &Verify, edges: u32, output: &Output) -> anyhow::Result<Status> {
    let target = arguments.target.unwrap_or(Target::WAVE32);
    let compiler = arguments.subject.compiler(&[target])?;
    ensure!(arguments.subject.is_engine(), "--exhaustive is for the engine alone");
    let engine = arguments.subject.engine.engine();
    let mut headers = Headers::default();
    arguments.subject.setup(&*compiler).override_headers(&mut headers, target);
    let options = engine.configure(&headers, target).map_err(anyhow::Error::msg)?;
    let effort = arguments.effort.map_or(Effort::DEFAULT, Effort);

    let (pass, cases, extent, verdict) = match options.target {
        Isa::Wave32 | Isa::Wave64 => {
            let (shard, jobs) = (arguments.shard.unwrap_or(Shard::WHOLE), arguments.jobs.count());
            let census = lowering::prove_small_graphs(edges, &options, effort, shard, jobs)?;
            let extent = format!(
                "{} of {} with up to {}",
                count(census.lowerings, "lowering"),
                count(census.graphs, "graph"),
                count(edges.into(), "edge")
            );
            let empty = Verdict::Unknown("this shard has no graph".into());
            (
                lowering::LANES,
                census.lowerings,
                extent,
                if census.graphs == 0 { empty } else { census.verdict },
            )
        }
        Isa::Sve => {
            let table = lowering::prove_prefixes(options.planted, effort);
            ("movprfx", table.cases, count(table.cases, "expansion"), table.verdict)
        }
        Isa::X86_64 | Isa::AArch64 => bail!("--exhaustive is for wave32, wave64 and sve"),
    };
    let name = verdict.name();
    let (status, reason) = match verdict {
        Verdict::Proved => (Status::Fine, None),
        Verdict::Refuted(reason) => (Status::Finding, Some(reason)),
        Verdict::Unknown(reason) => (Status::Inconclusive, Some(reason)),
        Verdict::Bounded(_) => (Status::Inconclusive, None),
    };
    let why = reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
    let results = [Outcome { file: (), function: (), pass, verdict: name, cases, reason }];
    output.result(&Report { results }, || format!("{pass}, {extent}: {name}{why}\n"))?;
    Ok(status)
}
