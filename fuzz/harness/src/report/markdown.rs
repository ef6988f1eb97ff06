//! A summary for a CI job's page. Whatever a user or a compiler wrote is in a code span or a fence.

use super::{Report, grouped};
use crate::finding::REDUCED;
use crate::finding::draft::{code_span, fenced};

/// Longer programs are left to their folders, since such pages have a limit on their size.
const MOST_PROGRAM_BYTES: usize = 4000;

pub fn summary(report: &Report) -> String {
    let mut text = format!("# phizz: {}\n\n", report.headline());
    text.extend(report.gaps.iter().map(|gap| format!("Incomplete: {}\n\n", code_span(gap))));
    let (names, numbers): (Vec<_>, Vec<_>) = report.figures().into_iter().unzip();
    text += &table(&names, [numbers.join(" | ")]);

    text.extend(
        report.coverage_curve().map(|curve| format!("Blocks reached over time: {curve}\n\n")),
    );

    let findings = &report.summary.findings;
    let rows = findings.iter().map(|finding| {
        let (signature, compiler) = (code_span(&finding.signature), code_span(&finding.compiler));
        let standing = if finding.known { "known" } else { "**new**" };
        format!(
            "{signature} | {compiler} | {standing} | {} | {}",
            grouped(finding.count),
            finding.instructions
        )
    });
    text += &table(&["Finding", "Compiler", "Standing", "Seen", "Instructions"], rows);
    let known =
        report.known.iter().map(|bug| format!("{} | {}", code_span(&bug.signature), bug.standing));
    text += &table(&["Known bug", "Standing"], known);
    let skips = report
        .summary
        .skips
        .iter()
        .map(|(cause, &count)| format!("{} | {}", code_span(cause), grouped(count)));
    text += &table(&["Skipped because", "Programs"], skips);

    for (finding, folder) in
        findings.iter().zip(&report.folders).filter(|(finding, _)| !finding.known)
    {
        text += &format!(
            "## {}\n\n{}\n",
            code_span(&finding.signature),
            fenced("text", &finding.to_string())
        );
        let program =
            folder.files.get(REDUCED).filter(|program| program.len() <= MOST_PROGRAM_BYTES);
        text.extend(program.map(|program| fenced("llvm", program) + "\n"));
    }
    crate::plain::text(&text)
}

/// Nothing if there is no row.
fn table(columns: &[&str], rows: impl IntoIterator<Item = String>) -> String {
    let rows = String::from_iter(rows.into_iter().map(|row| format!("| {row} |\n")));
    if rows.is_empty() {
        rows
    } else {
        format!("| {} |\n|{}\n{rows}\n", columns.join(" | "), "---|".repeat(columns.len()))
    }
}
