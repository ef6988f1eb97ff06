//! `phizz check` and `phizz run`.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use phizz_compilers::ENGINE;
use phizz_harness::audit::{Audit, Audited, Shares};
use phizz_harness::files::{self, Checked, FunctionReport};
use phizz_harness::finding::KnownBugs;
use phizz_harness::plain;
use phizz_harness::report::junit;
use phizz_harness::setup::Setup;
use phizz_harness::source::{Listing, Sources};
use phizz_harness::summary::Summary;
use phizz_harness::watch::Supervisor;
use phizz_ir::text::symbol;
use serde::Serialize;

use super::{lit_tool, refuse_overwrite, supervised, write_report};
use crate::arguments::{Check, EngineOptions, Run};
use crate::output::{
    Output, Status, count, describe, describe_known, progress_bar, ranking, remark,
};

const PROGRESS_STEPS: u64 = 10_000;

pub fn check(arguments: Check, output: &Output) -> anyhow::Result<Status> {
    let Check { subject, targets: named, paths, known, out, .. } = &arguments;
    // Under `--lit`, only the flags of a line tell what the compiler takes.
    let compiler = subject.compiler(if arguments.lit { &[] } else { named })?;
    let lit = arguments.lit.then(|| lit_tool(&*compiler)).transpose()?;
    let targets = lit.is_none().then(|| subject.targets(&*compiler, named)).transpose()?;
    let saves = arguments.reduce || !known.paths.is_empty();
    let inputs = paths.iter().chain(&known.paths).chain(saves.then_some(out)).cloned();
    refuse_overwrite(arguments.junit.file.as_deref(), &Vec::from_iter(inputs), &*compiler)?;
    let taken = targets.as_ref().map_or(&[][..], |it| &it.taken);
    let baseline = subject.baseline(&arguments.baseline, &*compiler, [named, taken], None)?;
    let check = files::Check {
        setup: &Setup { baseline: baseline.as_ref(), ..subject.setup(&*compiler) },
        targets: targets.as_ref().filter(|_| !named.is_empty()).map_or(named, |it| &it.taken),
        jobs: arguments.jobs.count(),
    };
    let known = saves.then(|| KnownBugs::read(&known.paths)).transpose()?;
    let (audit, listing) = (Audit { check, lit, out, known }, Listing::of(paths));
    supervised(&Supervisor::new(audit.check.jobs), output, || {
        let bar = progress_bar(PROGRESS_STEPS);
        let progress = |share: f64| bar.set_position((share * PROGRESS_STEPS as f64) as u64);
        let mut audited = audit.run(&listing, &progress)?;
        bar.finish_and_clear();
        if let Some(targets) = targets.as_ref().filter(|_| audited.has_open_target) {
            audited.checked.summary.dropped_targets.clone_from(&targets.dropped);
        }
        write_report(arguments.junit.file.as_deref(), || junit::of_files(&audited))?;
        let text = || match audited.files_read {
            0 => String::new(),
            _ => describe_audit(&audited, saves),
        };
        finish(&audited, &audited.checked.summary, &audited.errors, text, output)
    })
}

pub fn run(arguments: Run, output: &Output) -> anyhow::Result<Status> {
    let sources = Sources::read(&arguments.paths);
    let mut setup = EngineOptions::default().setup(&ENGINE);
    setup.vector_length = arguments.length.bits;
    let report = files::run(&sources.read, &setup, Some(phizz_compilers::default_oracle()));
    let text = || match sources.read.len() {
        0 => String::new(),
        _ => describe_functions(&report, |_| true) + &describe(&report.summary),
    };
    let errors = Vec::from_iter(sources.errors.iter().map(ToString::to_string));
    finish(&report, &report.summary, &errors, text, output)
}

/// A file that cannot be read does not stop the others, but the command cannot then succeed.
fn finish<R: Serialize>(
    report: &R,
    summary: &Summary,
    errors: &[String],
    text: impl FnOnce() -> String,
    output: &Output,
) -> anyhow::Result<Status> {
    #[derive(Serialize)]
    struct WithError<'a, R> {
        #[serde(flatten)]
        report: &'a R,
        #[serde(skip_serializing_if = "String::is_empty")]
        error: String,
    }
    output.result(&WithError { report, error: errors.join("\n") }, text)?;
    errors.iter().for_each(|error| remark(&format!("error: {error}")));
    let status = Status::from(summary);
    Ok(if errors.is_empty() || status == Status::Finding { status } else { Status::BadInput })
}

fn name(file: &Path) -> String {
    plain::line(&file.to_string_lossy())
}

/// Where a finding stands for several functions or sets of flags, each failure has a line.
fn describe_audit(audited: &Audited, is_grouped: bool) -> String {
    let (checked, is_lit) = (&audited.checked, !audited.run_lines.is_empty());
    let compared = checked.functions.iter().filter(|it| is_lit && it.is_compared());
    let compared = HashSet::<_>::from_iter(compared.map(|it| (&it.file, &it.function)));
    let mut text = String::new();
    for line in &audited.run_lines {
        let place = format!("{}:{}", name(&line.file), line.line);
        text.extend(line.reason.iter().map(|reason| format!("{place}: skipped: {reason}\n")));
        if !line.left_out.is_empty() {
            let options = plain::line(&line.left_out.join(" "));
            text += &format!("{place}: note: the RUN line is checked without {options}\n");
        }
    }
    text += &describe_functions(checked, |it| !compared.contains(&(&it.file, &it.function)));
    for it in checked.functions.iter().filter(|_| is_lit || is_grouped) {
        if let Some(finding) = &it.finding {
            let (file, function, setting) = (name(&it.file), symbol(&it.function), it.setting());
            text += &format!("{file}:{}: failed {function} ({setting}): {finding}\n", it.line);
        }
    }
    text += &(describe(&checked.summary) + &describe_known(&audited.known));
    if is_lit {
        text += &describe_lines(audited);
    }
    text + &describe_shares(&audited.shares)
}

fn describe_lines(audited: &Audited) -> String {
    let mut left_out = BTreeMap::new();
    for option in audited.run_lines.iter().flat_map(|line| &line.left_out) {
        *left_out.entry(option.clone()).or_default() += 1;
    }
    ranking("Programs compared, by target and flags", &audited.programs_by_flags)
        + &ranking("RUN lines that were checked without an option", &left_out)
        + &ranking("Functions compared under no RUN line", &audited.shares.uncompared_functions)
}

fn describe_shares(shares: &Shares) -> String {
    let Shares { compared_functions: compared, distinct_functions: all, .. } = *shares;
    if compared == 0 {
        return String::new();
    }
    format!(
        "Compared {} of {} ({:.1}%), on inputs that execute {:.1}% of their blocks.\n",
        indicatif::HumanCount(compared),
        count(all, "function"),
        100.0 * compared as f64 / all as f64,
        100.0 * shares.executed_blocks as f64 / shares.blocks.max(1) as f64,
    )
}

/// The notes, and a line for each skipped function that `is_shown`, with the targets that share its reason.
fn describe_functions(report: &Checked, is_shown: impl Fn(&FunctionReport) -> bool) -> String {
    let mut text = String::new();
    for note in &report.notes {
        text += &format!("{}:{}: note: {}\n", name(&note.file), note.line, note.text);
    }
    let is_same = |left: &FunctionReport, right: &FunctionReport| {
        (&left.file, &left.function, &left.reason) == (&right.file, &right.function, &right.reason)
    };
    for group in report.functions.chunk_by(is_same).filter(|group| is_shown(&group[0])) {
        let FunctionReport { file, line, function, reason: Some(reason), .. } = &group[0] else {
            continue;
        };
        let mut targets: Vec<&str> = group.iter().map(|listed| listed.target.as_str()).collect();
        targets.dedup();
        let (file, function, targets) = (name(file), symbol(function), targets.join(", "));
        text += &format!("{file}:{line}: skipped {function} ({targets}): {reason}\n");
    }
    text
}
