//! Standard output, standard error and the exit status.
//!
//! Results go to standard output, as text or as one JSON object. All else goes to standard error.
//! No name or message can put a control character in either.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use phizz_harness::finding::{KnownBug, Standing};
use phizz_harness::plain;
use phizz_harness::report::Report;
use phizz_harness::summary::Summary;
use phizz_ir::text::symbol;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Status {
    Fine = 0,
    Finding = 1,
    BadInput = 2,
    Inconclusive = 3,
}

impl From<&Summary> for Status {
    fn from(summary: &Summary) -> Status {
        match (summary.new_findings().count(), summary.programs) {
            (1.., _) => Status::Finding,
            (0, 0) => Status::Inconclusive,
            (0, 1..) => Status::Fine,
        }
    }
}

impl Status {
    /// Campaigns are also inconclusive if they skip too many of one target's programs.
    pub fn of_campaigns(report: &Report) -> Status {
        match Status::from(&report.summary) {
            Status::Fine if report.skips_too_many() => Status::Inconclusive,
            status => status,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        ExitCode::from(status as u8)
    }
}

pub struct Output {
    pub is_json: bool,
}

impl Output {
    /// Prints a command's result, in whichever form was asked for.
    pub fn result(
        &self,
        json: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> anyhow::Result<()> {
        let text = if self.is_json { plain_json(json)? } else { plain::text(&text()) };
        print(text.as_bytes())
    }

    pub fn fail(&self, message: &str) -> Status {
        remark(&format!("error: {message}"));
        // There is nowhere left to report a failure to print this.
        let _ = self.result(&serde_json::json!({ "error": message }), String::new);
        Status::BadInput
    }
}

/// JSON may hold some control characters as they are, and means the same with them escaped.
fn plain_json(json: &impl Serialize) -> serde_json::Result<String> {
    let mut text = String::new();
    for letter in serde_json::to_string_pretty(json)?.chars().chain(['\n']) {
        match plain::is_plain(letter) {
            true => text.push(letter),
            false => text += &format!("\\u{:04x}", u32::from(letter)),
        }
    }
    Ok(text)
}

/// A reader that has left is no error, and does not change the exit status.
pub fn print(bytes: &[u8]) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Unlike `eprintln!`, this does not panic on a closed pipe.
pub fn remark(line: &str) {
    let _ = writeln!(io::stderr(), "{}", plain::text(line));
}

/// A bar on standard error, which shows only on a terminal and is cleared at the end.
pub fn progress_bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed_precise} {wide_bar} {percent:>3}% {msg}");
    ProgressBar::new(length).with_style(style.expect("the template is valid"))
}

/// Such as "1 input" or "12,000 inputs".
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

/// The largest rows, with the largest first.
pub fn ranking(heading: &str, rows: &BTreeMap<String, u64>) -> String {
    const MOST_ROWS: usize = 20;
    let mut rows = Vec::from_iter(rows.iter().map(|(row, &count)| (plain::line(row), count)));
    rows.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    if rows.len() > MOST_ROWS {
        let rest = rows.split_off(MOST_ROWS - 1);
        let row = format!("in {} more rows, which --json has", rest.len());
        rows.push((row, rest.iter().map(|it| it.1).sum()));
    }
    let heading = (!rows.is_empty()).then(|| format!("{heading}:\n"));
    let rows = rows.iter().map(|(row, count)| format!("{count:>7}  {row}\n"));
    heading.into_iter().chain(rows).collect()
}

/// The findings in full, then the totals.
pub fn describe(summary: &Summary) -> String {
    let mut text = String::new();
    for finding in &summary.findings {
        text += &format!("{finding}\n  seen:   {}\n\n", count(finding.count, "time"));
    }
    text += &format!(
        "Compared {} ({}) on {}: {}.\n",
        count(summary.programs, "program"),
        count(summary.instructions, "instruction"),
        count(summary.executions, "input"),
        match summary.findings.len() {
            0 if summary.programs == 0 => "nothing could be checked".into(),
            0 => "no finding".into(),
            findings => match findings - summary.new_findings().count() {
                0 => count(findings as u64, "finding"),
                known => format!("{}, of which {known} known", count(findings as u64, "finding")),
            },
        }
    );
    if summary.unchanged > 0 {
        let [changed, unchanged] =
            [summary.programs - summary.unchanged, summary.unchanged].map(indicatif::HumanCount);
        text +=
            &format!("The optimiser changed {changed} of them, and left {unchanged} unchanged.\n");
    }
    match summary.changed {
        Some(0) if summary.programs == 0 => {}
        Some(0) => text += "No change from the baseline: it makes the same code of each program.\n",
        Some(changed) => {
            text +=
                &format!("The code of {} differs from the baseline's.\n", count(changed, "program"))
        }
        None => {}
    }
    for (pass, verdicts) in &summary.proofs {
        let counts: Vec<_> =
            verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
        text += &format!("Of the programs that {pass} changed: {}.\n", counts.join(", "));
    }
    if summary.skipped > 0 {
        text += &format!("Skipped {}:\n", count(summary.skipped, "program"));
        let mut skips = Vec::from_iter(&summary.skips);
        skips.sort_by_key(|&(_, &programs)| std::cmp::Reverse(programs));
        for (cause, programs) in skips {
            text += &format!("{programs:>7}  {cause}\n");
            if let Some(sample) = summary.skip_samples.get(cause) {
                let (function, file) = (symbol(&sample.function), plain::line(&sample.file));
                text += &format!("{:9}such as {function} in {file}\n", "");
                text.extend(sample.message.lines().take(1).map(|line| format!("{:9}{line}\n", "")));
            }
        }
    }
    for (target, reason) in &summary.dropped_targets {
        text += &format!("Not tested on {target}: {}\n", reason.replace('\n', "\n  "));
    }
    if summary.unsupported_inputs > 0 {
        text += &format!(
            "No executor could run {} of those programs.\n",
            count(summary.unsupported_inputs, "input")
        );
    }
    text
}

/// The known bugs that may be gone.
pub fn describe_known(known: &[KnownBug]) -> String {
    let mut text = String::new();
    for (standing, words) in [
        (Standing::Fixed, "This known bug is fixed"),
        (Standing::Unseen, "This known bug was not seen, and may be fixed"),
    ] {
        let bugs = known.iter().filter(|bug| bug.standing == standing);
        text.extend(bugs.map(|bug| format!("{words}: {}\n", bug.signature)));
    }
    text
}
