//! Standard output, standard error and the exit status.
//!
//! Results go to standard output, as text or as one JSON object. All else goes to standard error.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use phizz_harness::summary::Summary;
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
        let text = if self.is_json { serde_json::to_string_pretty(json)? + "\n" } else { text() };
        print(text.as_bytes())
    }

    pub fn fail(&self, message: &str) -> Status {
        remark(&format!("error: {message}"));
        // There is nowhere left to report a failure to print this.
        let _ = self.result(&serde_json::json!({ "error": message }), String::new);
        Status::BadInput
    }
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
    let _ = writeln!(io::stderr(), "{line}");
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
    for (pass, verdicts) in &summary.proofs {
        let counts: Vec<_> =
            verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
        text += &format!("Of the programs that {pass} changed: {}.\n", counts.join(", "));
    }
    if summary.skipped > 0 {
        text += &format!("Skipped {}:\n", count(summary.skipped, "program"));
        let mut skips = Vec::from_iter(&summary.skips);
        skips.sort_by_key(|&(_, &programs)| std::cmp::Reverse(programs));
        text.extend(skips.iter().map(|(cause, programs)| format!("{programs:>7}  {cause}\n")));
    }
    if summary.unsupported_inputs > 0 {
        text += &format!(
            "The emulator could not run {}.\n",
            count(summary.unsupported_inputs, "further input")
        );
    }
    text
}
