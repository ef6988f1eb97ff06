//! `phizz report`.

use phizz_harness::finding::KnownBugs;
use phizz_harness::report::merge;

use super::fuzz::describe_campaigns;
use crate::arguments::Report;
use crate::output::{Output, Status};

/// A finding is no failure of the merge, but a merge of nothing, or of too many skips, is.
pub fn report(arguments: Report, output: &Output) -> anyhow::Result<Status> {
    let report =
        merge(&arguments.folders, &arguments.out, KnownBugs::read(&arguments.known.paths)?)?;
    let out = arguments.out.display();
    let written = format!("Wrote index.html, summary.md, junit.xml and report.json in {out}.\n");
    output.result(&report, || describe_campaigns(&report) + &written)?;
    let is_empty = report.summary.programs == 0 && report.summary.findings.is_empty();
    Ok(if is_empty || report.skips_too_many() { Status::Inconclusive } else { Status::Fine })
}
