//! `phizz fuzz` and `phizz gen`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use indicatif::HumanCount;
use phizz_harness::Target;
use phizz_harness::campaign::{Campaign, Event, Limit, Series, Shard};
use phizz_harness::finding::KnownBugs;
use phizz_harness::report::{Report, junit};
use phizz_harness::seeds::{Flagging, Seeds, Sowing, sample_of_mutants};
use phizz_harness::setup::Setup;
use phizz_harness::targets::Targets;
use phizz_harness::watch::Supervisor;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{lit_tool, refuse_overwrite, supervised, write_report};
use crate::arguments::{self, Fuzz, Gen, cores};
use crate::output::{
    Output, Status, count, describe, describe_known, progress_bar, ranking, remark,
};

pub fn fuzz(arguments: Fuzz, output: &Output) -> anyhow::Result<Status> {
    let selection = arguments.features.selection()?;
    let compiler = arguments.subject.compiler_for(Some(selection), &arguments.targets)?;
    let mut targets = arguments.subject.targets(&*compiler, &arguments.targets)?;
    let (out, corpus) = (std::slice::from_ref(&arguments.out), arguments.corpus.as_slice());
    let inputs = [&arguments.known.paths, &arguments.series.from, out, corpus].concat();
    refuse_overwrite(arguments.junit.file.as_deref(), &inputs, &*compiler)?;
    let mut setup = arguments.subject.setup(&*compiler);
    setup.prove_every = arguments.prove;
    setup.selection = selection;
    if arguments.prove.is_some() {
        super::require_z3()?;
        #[cfg(feature = "verify")]
        anyhow::ensure!(
            compiler.prover().is_some_and(|prover| prover.proves_cases()),
            "--prove is for the engine alone"
        );
    }
    let (are_named, jobs) = (!arguments.targets.is_empty(), arguments.jobs.count());
    let seeds = seeds(&arguments.series, &setup, &targets.taken, are_named, jobs)?;
    if let Some(seeds) = &seeds {
        (targets.taken, setup.stated) = (seeds.targets(), &seeds.stated);
    }
    let baseline = arguments.subject.baseline(
        &arguments.baseline,
        &*compiler,
        [&arguments.targets, &targets.taken],
        Some(selection),
    )?;
    setup.baseline = baseline.as_ref();
    let series = Series { setup: &setup, seed: arguments.series.seed, size: arguments.series.size };
    targets.keep_selected(&series, &arguments.targets)?;
    let limit = arguments.programs.map_or(Limit::Time(arguments.time), Limit::Programs);
    let campaign = Campaign {
        shard: arguments.shard.unwrap_or(Shard::WHOLE),
        jobs,
        seeds: seeds.as_ref(),
        feedback: (arguments.feedback || arguments.no_feedback).then_some(arguments.feedback),
        corpus: arguments.corpus,
        out: arguments.out,
        reduces: !arguments.no_reduce,
        known: KnownBugs::read(&arguments.known.paths)?,
        ..Campaign::new(series, targets.taken, limit)
    };
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, campaign.stop.clone())?;
    }

    let length = announce(&campaign);
    let supervisor = Supervisor { stop: Some(&campaign.stop), ..Supervisor::new(campaign.jobs) };
    supervised(&supervisor, output, || {
        let mut report = run_with_progress(&campaign, length)?;
        report.summary.dropped_targets.clone_from(&targets.dropped);
        write_report(arguments.junit.file.as_deref(), || junit::of_campaigns(&report))?;
        output.result(&report, || describe_campaigns(&report))?;
        if !report.complete {
            remark("Stopped early. The same command goes on from here.");
        }
        Ok(Status::of_campaigns(&report))
    })
}

/// Those that `--from` names, if it names any.
fn seeds(
    series: &arguments::Series,
    setup: &Setup,
    targets: &[Target],
    are_named: bool,
    jobs: usize,
) -> anyhow::Result<Option<Seeds>> {
    let flagging =
        if series.lit { Flagging::RunLines(lit_tool(setup.compiler)?) } else { Flagging::Any };
    let sowing = Sowing { setup, targets, are_named, flagging, jobs };
    Ok((!series.from.is_empty()).then(|| sowing.read(&series.from)).transpose()?)
}

/// Says what will run, and gives the length of its progress bar.
fn announce(campaign: &Campaign) -> u64 {
    let (length, extent) = match campaign.limit {
        Limit::Programs(programs) => {
            let share = campaign.shard.share_of(programs);
            (
                share.saturating_mul(campaign.targets.len() as u64),
                format!("{} each", count(share, "program")),
            )
        }
        Limit::Time(time) => {
            (time.as_millis() as u64, humantime::format_duration(time).to_string())
        }
    };
    let targets: Vec<String> = campaign.targets.iter().map(ToString::to_string).collect();
    remark(&format!(
        "Fuzzing {} on {} for {extent}, with seed {} and {}.",
        campaign.series.setup.compiler.name(),
        targets.join(", "),
        campaign.series.seed,
        count(campaign.jobs as u64, "job"),
    ));
    length
}

fn run_with_progress(campaign: &Campaign, length: u64) -> Result<Report, phizz_harness::Error> {
    const NEW_PROGRAMS: &str = "Another --seed gives new programs.";
    let (bar, tested, earlier) = (progress_bar(length), AtomicU64::new(0), AtomicU64::new(0));
    campaign.run(&|event| match event {
        Event::Waiting => remark("Waiting for another process, which runs the same campaign."),
        Event::NoCoverage(reason) => {
            remark(&format!("Going on without the compiler's coverage: {reason}"))
        }
        Event::Resumed(state) => {
            tested.store(state.tried(), Relaxed);
            earlier.store((1000.0 * state.seconds) as u64, Relaxed);
            let (done, out) = (count(state.tried(), "program"), campaign.out.display());
            remark(&match state.is_finished {
                true => format!("This campaign is finished, with {done} in {out}. {NEW_PROGRAMS}"),
                false => format!("Resuming after {done}, from {out}."),
            });
        }
        Event::Tested { programs } => {
            let tested = tested.fetch_add(programs, Relaxed) + programs;
            bar.set_message(count(tested, "program"));
            bar.set_position(match campaign.limit {
                Limit::Programs(_) => tested,
                Limit::Time(_) => earlier.load(Relaxed) + bar.elapsed().as_millis() as u64,
            });
        }
        Event::Found(finding) => bar.suspend(|| {
            remark(&format!("Found {}, saved as {}", finding.signature, finding.file.display()));
        }),
    })
}

pub fn describe_campaigns(report: &Report) -> String {
    let mut text = describe(&report.summary) + &describe_reach(report);
    text += &ranking("Seeds that could not be used", &report.unused_seeds);
    text += &describe_known(&report.known);
    for (target, totals) in report.targets.iter().filter(|it| it.1.summary.skips_too_many()) {
        let (skipped, tried) =
            (HumanCount(totals.summary.skipped), count(totals.tried(), "program"));
        text += &format!("Inconclusive on {target}: {skipped} of {tried} could not be compared.\n");
    }
    text.extend(report.gaps.iter().map(|gap| format!("Incomplete, {gap}\n")));
    text
}

/// How fast a campaign was, and how much of the programs and of the compiler it reached.
fn describe_reach(report: &Report) -> String {
    let summary = &report.summary;
    if summary.programs == 0 {
        return String::new();
    }
    let percent = |part: u64, whole: u64| 100.0 * part as f64 / whole as f64;
    let mut text = format!(
        "{:.1}% of the instructions ran, and {:.1}% of the inputs were dropped.\n\
         {} instructions per CPU second ({:.1} s of CPU in {:.1} s).\n",
        percent(report.executed_instructions, summary.instructions),
        percent(summary.dropped_inputs, summary.dropped_inputs + summary.executions),
        HumanCount(report.instructions_per_cpu_second),
        report.cpu_seconds,
        report.seconds,
    );
    if report.mutants > 0 {
        text += &format!("{} of the programs were mutants.\n", HumanCount(report.mutants));
    }
    if let (Some(blocks), Some(curve)) = (report.blocks_reached, report.coverage_curve()) {
        text += &format!("Reached {} of the compiler: {curve}\n", count(blocks, "block"));
    }
    if report.kept + report.from_corpus > 0 {
        let (kept, earlier) = (count(report.kept, "program"), HumanCount(report.from_corpus));
        text += &format!("Kept {kept} in the corpus, and ran {earlier} that it had before.\n");
    }
    if report.avoided > 0 {
        let avoided = count(report.avoided, "program");
        text += &format!("Left out {avoided} that had the trigger of a costly finding.\n");
    }
    for (target, rules) in report.unreached_rules.iter().filter(|(_, rules)| !rules.is_empty()) {
        text += &format!("Rules never reached on {target}: {}.\n", rules.join(", "));
    }
    text
}

pub fn generate(arguments: Gen, output: &Output) -> anyhow::Result<Status> {
    let (target, selection) = (arguments.target, arguments.features.selection()?);
    let compiler = arguments.subject.compiler_for(Some(selection), &[target])?;
    let mut setup = Setup { selection, ..arguments.subject.setup(&*compiler) };
    let seeds = seeds(&arguments.series, &setup, &[target], true, cores())?;
    setup.stated = seeds.as_ref().map_or(&[], |seeds| &seeds.stated);
    let series = Series { setup: &setup, seed: arguments.series.seed, size: arguments.series.size };
    Targets { taken: vec![target], dropped: Default::default() }.keep_selected(&series, &[])?;
    let (programs, program) = match &seeds {
        Some(seeds) => sample_of_mutants(seeds, &series, arguments.programs, target)?,
        None => (arguments.programs, series.program(arguments.programs, target)),
    };
    #[derive(serde::Serialize)]
    struct Generated<'a> {
        programs: u64,
        instructions: usize,
        text: &'a str,
    }
    let text = compiler.text(&program);
    let instructions = program.module.instruction_count();
    output.result(&Generated { programs, instructions, text: &text }, || text.clone())?;
    Ok(Status::Fine)
}
