//! One page that needs no other file and runs no script.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use phizz_ir::vector::LaneOp;
use phizz_ir::{BinaryOp, Builtin, CastOp, UnaryOp};
use strum::VariantArray;

use super::plot::{Line, plot, swatch};
use super::{Report, grouped};
use crate::finding::{DISASSEMBLY, Finding, Folder, REDUCED};
use crate::state::{Sample, State, Totals};

/// The operations that no list of variants has.
const OTHER_OPERATIONS: &str = "overflow three-way funnel compare select freeze phi extract-value insert-value \
    alloca load store element-pointer call jump branch switch return unreachable";

pub fn page(report: &Report) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "phizz: " (report.headline()) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "phizz: " (report.headline()) }
                @for gap in &report.gaps { p.warning { "Incomplete: " code { (gap) } } }
                dl.figures { @for (name, number) in report.figures() { div { dt { (name) } dd { (number) } } } }
                (findings(report))
                (progress(report))
                (skips(report))
                h2 #reached { "What was reached" }
                @for (target, totals) in &report.targets { (reach(target, totals)) }
            }
        }
    };
    crate::plain::text(&document.into_string())
}

fn findings(report: &Report) -> Markup {
    let mut findings = Vec::from_iter(report.summary.findings.iter().zip(&report.folders));
    findings.sort_by_key(|(finding, _)| finding.known);
    let is_open = report.summary.new_findings().count() <= 3;
    html! {
        h2 #findings { "Findings" }
        @if findings.is_empty() { p { "None." } }
        @for (each, folder) in findings { (finding(each, folder, is_open && !each.known)) }
        @if !report.known.is_empty() {
            table {
                tr { th { "Known bug" } th { "Standing" } }
                @for bug in &report.known { tr { td { code { (bug.signature) } } td { (bug.standing) } } }
            }
        }
    }
}

fn finding(finding: &Finding, folder: &Folder, is_open: bool) -> Markup {
    html! {
        details.finding open[is_open] {
            summary {
                @if finding.known { span.badge { "known" } } @else { span.badge.new { (finding.kind) } }
                " " code { (finding.signature) } " "
                span.aside { (finding.compiler) ", seen " (grouped(finding.count)) "×, " (finding.instructions) " instructions" }
            }
            pre { (finding) }
            div.columns {
                @for (heading, name) in [("Program", REDUCED), ("Disassembly", DISASSEMBLY)] {
                    @if let Some(text) = folder.files.get(name) { div { h3 { (heading) } pre { (text.trim()) } } }
                }
            }
        }
    }
}

/// Programs are counted in bursts, so each speed is that of a tenth of the run around its time.
fn speeds(samples: &[Sample]) -> Vec<[f64; 2]> {
    let reach = samples[samples.len() - 1].seconds / 20.0;
    let speed = |now: &Sample| {
        let first = samples
            .iter()
            .rfind(|sample| sample.seconds <= now.seconds - reach)
            .or(samples.first())?;
        let last = samples
            .iter()
            .find(|sample| sample.seconds >= now.seconds + reach)
            .or(samples.last())?;
        let (instructions, seconds) =
            (last.instructions.saturating_sub(first.instructions), last.seconds - first.seconds);
        (seconds > 0.0).then(|| [now.seconds, instructions as f64 / seconds])
    };
    samples.iter().filter_map(speed).collect()
}

fn steps(samples: &[Sample]) -> Vec<[f64; 2]> {
    let step = |[before, now]: &[Sample; 2]| {
        [
            [before.seconds, before.findings as f64],
            [now.seconds, before.findings as f64],
            [now.seconds, now.findings as f64],
        ]
    };
    samples.array_windows().flat_map(step).collect()
}

fn blocks(samples: &[Sample]) -> Vec<[f64; 2]> {
    samples.iter().map(|sample| [sample.seconds, sample.blocks as f64]).collect()
}

fn progress(report: &Report) -> Markup {
    let lines = |points: fn(&[Sample]) -> Vec<[f64; 2]>| -> Vec<Line> {
        let line = |state: &State| {
            (state.plan.command(), points(&[&[Sample::default()], &state.timeline[..]].concat()))
        };
        report.campaigns.iter().map(line).collect()
    };
    html! {
        h2 #progress { "Progress" }
        div.columns {
            (plot("Instructions compared per second", &lines(speeds)))
            (plot("Findings", &lines(steps)))
            @if report.blocks_reached.is_some() { (plot("Blocks of the compiler reached", &lines(blocks))) }
        }
        table {
            tr { th { "Campaign" } th.number { "Programs" } th.number { "Seconds" } th.number { "Peak MB" } }
            @for (index, state) in report.campaigns.iter().enumerate() {
                tr {
                    td { (swatch(index)) code { (state.plan.command()) } }
                    td.number { (grouped(state.tried())) }
                    td.number { (format!("{:.1}", state.seconds)) }
                    td.number { (state.peak_memory_bytes / 1_000_000) }
                }
            }
        }
    }
}

fn skips(report: &Report) -> Markup {
    html! {
        h2 #skipped { "What was skipped" }
        @if report.summary.skipped == 0 { p { "Nothing." } } @else {
            table {
                tr { th { "Target" } th { "Cause" } th.number { "Programs" } }
                @for (target, totals) in &report.targets {
                    @for (cause, &count) in &totals.summary.skips { tr { td { (target) } td { (cause) } td.number { (grouped(count)) } } }
                }
            }
        }
    }
}

fn reach(target: &str, totals: &Totals) -> Markup {
    fn names<T: Copy + Into<&'static str>>(variants: &[T]) -> Vec<&'static str> {
        variants.iter().map(|&variant| variant.into()).collect()
    }
    let lanes = if target == "sve" { names(LaneOp::VARIANTS) } else { Vec::new() };
    let casts =
        Vec::from_iter(CastOp::VARIANTS.iter().copied().filter(|&it| it != CastOp::AddrSpaceCast));
    let listed = [
        names(UnaryOp::VARIANTS),
        names(BinaryOp::VARIANTS),
        names(&casts),
        names(Builtin::VARIANTS),
        lanes,
    ];
    let mut operations = totals.operations.clone();
    listed
        .concat()
        .into_iter()
        .chain(OTHER_OPERATIONS.split(' '))
        .for_each(|name| _ = operations.entry(name.into()).or_default());
    html! {
        h3 { (target) }
        @if !totals.rules.is_empty() { (counts("rules", &totals.rules)) }
        (counts("IR instructions", &operations))
    }
}

fn counts(noun: &str, counts: &BTreeMap<String, u64>) -> Markup {
    let (reached, never): (Vec<_>, Vec<_>) = counts.iter().partition(|&(_, &count)| count > 0);
    html! {
        details {
            summary {
                "Reached " (reached.len()) " of " (counts.len()) " " (noun)
                @if !never.is_empty() { "; never:" @for (name, _) in never { " " code.never { (name) } } }
            }
            ul.counts { @for (name, &count) in reached { li { code { (name) } span.aside { (grouped(count)) } } } }
        }
    }
}
