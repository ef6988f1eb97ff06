//! `phizz check` and `phizz run`.

use phizz_compilers::ENGINE;
use phizz_harness::files::{self, Checked, FunctionReport};
use phizz_harness::plain;
use phizz_harness::report::junit;
use phizz_harness::source::Sources;
use phizz_harness::watch::Supervisor;
use phizz_ir::text::symbol;
use serde::Serialize;

use super::{refuse_overwrite, supervised, write_report};
use crate::arguments::{Check, EngineOptions, Run};
use crate::output::{Output, Status, describe, progress_bar, remark};

pub fn check(arguments: Check, output: &Output) -> anyhow::Result<Status> {
    let compiler = arguments.subject.compiler(&arguments.targets)?;
    let targets = arguments.subject.targets(&*compiler, &arguments.targets)?;
    let check = files::Check {
        setup: &arguments.subject.setup(&*compiler),
        targets: if arguments.targets.is_empty() { &[] } else { &targets.taken },
        jobs: arguments.jobs.count(),
    };
    refuse_overwrite(arguments.junit.file.as_deref(), &arguments.paths, &*compiler)?;
    let sources = Sources::read(&arguments.paths);
    supervised(&Supervisor::new(check.jobs), output, || {
        let bar = progress_bar(0);
        let mut report = check.run_into(&arguments.out, &sources.read, &|functions| {
            bar.set_length(functions);
            bar.inc(1);
        })?;
        bar.finish_and_clear();
        if sources.read.iter().any(|source| source.own_target().is_none()) {
            report.summary.dropped_targets.clone_from(&targets.dropped);
        }
        write_report(arguments.junit.file.as_deref(), || junit::of_files(&report.summary))?;
        finish(&report, &sources, output)
    })
}

pub fn run(arguments: Run, output: &Output) -> anyhow::Result<Status> {
    let sources = Sources::read(&arguments.paths);
    let mut setup = EngineOptions::default().setup(&ENGINE);
    setup.vector_length = arguments.length.bits;
    let report = files::run(&sources.read, &setup);
    finish(&report, &sources, output)
}

/// A file that cannot be read does not stop the others, but the command cannot then succeed.
fn finish(report: &Checked, sources: &Sources, output: &Output) -> anyhow::Result<Status> {
    #[derive(Serialize)]
    struct WithError<'a> {
        #[serde(flatten)]
        report: &'a Checked,
        #[serde(skip_serializing_if = "String::is_empty")]
        error: String,
    }
    let errors: Vec<String> = sources.errors.iter().map(ToString::to_string).collect();
    let text = || {
        if sources.read.is_empty() {
            String::new()
        } else {
            describe_functions(report) + &describe(&report.summary)
        }
    };
    output.result(&WithError { report, error: errors.join("\n") }, text)?;
    errors.iter().for_each(|error| remark(&format!("error: {error}")));
    let status = Status::from(&report.summary);
    Ok(if errors.is_empty() || status == Status::Finding { status } else { Status::BadInput })
}

/// The notes, and a line for each skipped function with the targets that share its reason.
fn describe_functions(report: &Checked) -> String {
    let name = |file: &std::path::Path| plain::line(&file.to_string_lossy());
    let mut text = String::new();
    for note in &report.notes {
        text += &format!("{}:{}: note: {}\n", name(&note.file), note.line, note.text);
    }
    let is_same = |left: &FunctionReport, right: &FunctionReport| {
        (&left.file, &left.function, &left.reason) == (&right.file, &right.function, &right.reason)
    };
    for group in report.functions.chunk_by(is_same) {
        let FunctionReport { file, line, function, reason: Some(reason), .. } = &group[0] else {
            continue;
        };
        let targets: Vec<&str> = group.iter().map(|listed| listed.target.as_str()).collect();
        let (file, function, targets) = (name(file), symbol(function), targets.join(", "));
        text += &format!("{file}:{line}: skipped {function} ({targets}): {reason}\n");
    }
    text
}
