//! `phizz fuzz` and `phizz gen`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use indicatif::HumanCount;
use phizz_harness::campaign::{Campaign, Event, Limit, Report, Series, Shard};

use super::chosen_or_all;
use crate::arguments::{Fuzz, Gen};
use crate::output::{Output, Status, count, describe, progress_bar, remark};

pub fn fuzz(arguments: Fuzz, output: &Output) -> anyhow::Result<Status> {
    let targets = chosen_or_all(&arguments.targets);
    let compiler = arguments.subject.compiler(&targets)?;
    let mut setup = arguments.subject.setup(&*compiler);
    setup.prove_every = arguments.prove;
    if arguments.prove.is_some() {
        super::require_z3()?;
        anyhow::ensure!(compiler.as_engine().is_some(), "--prove is for the engine alone");
    }
    let campaign = Campaign {
        series: Series { setup: &setup, seed: arguments.series.seed, size: arguments.series.size },
        targets,
        limit: arguments.programs.map_or(Limit::Time(arguments.time), Limit::Programs),
        shard: arguments.shard.unwrap_or(Shard::WHOLE),
        jobs: arguments.jobs.count(),
        out: arguments.out,
        reduces: !arguments.no_reduce,
    };
    let report = run_with_progress(&campaign)?;
    output.result(&report, || describe(&report.summary) + &describe_reach(&report))?;
    Ok(Status::from(&report.summary))
}

fn run_with_progress(campaign: &Campaign) -> Result<Report, phizz_harness::Error> {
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
        targets.join(" and "),
        campaign.series.seed,
        count(campaign.jobs as u64, "job"),
    ));
    let (bar, tested) = (progress_bar(length), AtomicU64::new(0));
    campaign.run(&|event| match event {
        Event::Tested { programs } => {
            let tested = tested.fetch_add(programs, Relaxed) + programs;
            bar.set_message(count(tested, "program"));
            bar.set_position(match campaign.limit {
                Limit::Programs(_) => tested,
                Limit::Time(_) => bar.elapsed().as_millis() as u64,
            });
        }
        Event::Found(finding) => bar.suspend(|| {
            remark(&format!("Found {}, saved as {}", finding.signature, finding.file.display()));
        }),
    })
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
    for (target, rules) in report.unreached_rules.iter().filter(|(_, rules)| !rules.is_empty()) {
        text += &format!("Rules never reached on {target}: {}.\n", rules.join(", "));
    }
    text
}

pub fn generate(arguments: Gen, output: &Output) -> anyhow::Result<Status> {
    let compiler = arguments.subject.compiler(&[arguments.target])?;
    let setup = arguments.subject.setup(&*compiler);
    let series = Series { setup: &setup, seed: arguments.series.seed, size: arguments.series.size };
    let program = series.program(arguments.programs, arguments.target);
    #[derive(serde::Serialize)]
    struct Generated<'a> {
        programs: u64,
        instructions: usize,
        text: &'a str,
    }
    let text = program.to_string();
    let instructions = program.module.instruction_count();
    output
        .result(&Generated { programs: arguments.programs, instructions, text: &text }, || {
            text.clone()
        })?;
    Ok(Status::Fine)
}
