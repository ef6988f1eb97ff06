//! Proofs of what only some targets do: lane masks for waves, and `movprfx` for SVE.

use phizz_engine::lanes::{Linear, Logical, lower};
use phizz_engine::{Isa, Options, Trace};
use phizz_harness::campaign::Shard;
use phizz_harness::case::Case;
use phizz_harness::compiler::proofs::Refutation;
use phizz_harness::verdict::{Failure, Kind, Problem};
use phizz_harness::{Error, workers};
use phizz_ir::{FunctionId, Headers, Module, Program};
use phizz_verify::{Counterexample, Effort, Verdict};
use phizz_verify_engine::lanes::{self, Census, Divergence};
use phizz_verify_engine::prefix;
pub use phizz_verify_engine::prefix::prove as prove_prefixes;

use super::Engine;
use super::proofs::CASE_EFFORT;

/// What reports call the stages that make lane masks.
pub const LANES: &str = "lanes";

/// Gives `prove` the two graphs that a wave target makes of a function. The first line of a
/// refutation has the failing run, and the others list the graphs.
fn judge_lanes(
    module: &Module,
    function: FunctionId,
    options: &Options,
    prove: impl Fn(&Logical, &Linear) -> Verdict<Divergence>,
) -> Result<Verdict<String>, Problem> {
    let (module, _) = module.extract(function);
    let graphs = Engine::guard(&mut Trace::default(), |trace| {
        phizz_engine::lane_graphs(module, options, trace)
    })?;
    let verdicts = graphs.iter().map(|(logical, linear)| {
        prove(logical, linear).map(|run| format!("{run}\n{}", lanes::listing(logical, linear)))
    });
    Ok(verdicts.fold(Verdict::Proved, Verdict::and))
}

/// The verdict on a generated program's lane masks. There is none for a target without lanes, or if
/// the engine fails, which is for compiling the program to report.
pub fn prove_lanes(case: &Case, options: &Options) -> Option<Verdict<Failure>> {
    options.target.lanes()?;
    let prove = |logical: &_, linear: &_| lanes::prove(logical, linear, CASE_EFFORT);
    let verdict = judge_lanes(&case.module, case.entry, options, prove).ok()?;
    Some(verdict.map(|report| {
        let run = report.lines().next().unwrap_or_default().to_string();
        Failure::new(Kind::Refuted, "the wave departs from its lanes' graph", run).in_pass(LANES)
    }))
}

/// The verdict on what the target alone does to each function, if anything. A choice of passes leaves that out.
pub(super) fn prove_lowering(
    program: &Program,
    options: &Options,
    effort: Effort,
) -> Vec<Option<Verdict<Refutation>>> {
    let (module, is_wanted) = (&program.module, options.passes.is_none());
    let table = (is_wanted && options.target == Isa::Sve)
        .then(|| prefix::prove(options.planted, effort).verdict);
    let verdict = |function| {
        let Some(lanes) = options.target.lanes().filter(|_| is_wanted) else {
            return table.clone();
        };
        let certify = |logical: &_, linear: &_| lanes::certify(logical, linear, lanes, effort);
        Some(match judge_lanes(module, function, options, certify) {
            Ok(Verdict::Unknown(reason)) => Verdict::Unknown(format!("in lanes, {reason}")),
            Ok(verdict) => verdict.map(|report| format!("the lane masks are wrong: {report}")),
            Err(Problem::Skip(cause)) => Verdict::Unknown(cause.to_string()),
            Err(Problem::Failure(failure)) => {
                Verdict::Unknown(format!("the engine failed: {}", failure.detail))
            }
        })
    };
    let refutation = |function, difference| {
        let headers =
            Headers { target: Some(options.target.to_string()), ..program.headers.clone() };
        let program = Program { headers, module: module.extract(function).0, runs: Vec::new() };
        Refutation { pass: None, counterexample: Counterexample { program, difference } }
    };
    module
        .functions
        .keys()
        .map(|id| Some(verdict(id)?.map(|report| refutation(id, report))))
        .collect()
}

/// Proves the lowering of this shard's share of the graphs with up to `edges` edges.
pub fn prove_small_graphs(
    edges: u32,
    options: &Options,
    effort: Effort,
    shard: Shard,
    jobs: usize,
) -> Result<Census, Error> {
    let shares = workers::run(jobs, |queue| {
        let mut claimed = queue.take();
        let is_mine = |number: u64| {
            let is_mine =
                number % shard.count == shard.index && claimed == Some(number / shard.count);
            if is_mine {
                claimed = queue.take();
            }
            is_mine
        };
        let trace = &mut Trace::default();
        Ok(lanes::prove_all(edges, effort, is_mine, |logical| {
            match Engine::guard(trace, |trace| Ok(lower(logical, options, trace))) {
                Ok(lowered) => lowered,
                Err(problem) => Err(problem.to_string()),
            }
        }))
    })?;
    Ok(shares.into_iter().fold(Census::EMPTY, Census::and))
}
