//! The result of one campaign or of many, and its forms for people and for CI.

mod html;
pub mod junit;
mod markdown;
mod merge;
mod plot;

use std::collections::BTreeMap;

use serde::Serialize;

pub use self::merge::merge;
use crate::finding::{Folder, KnownBug, KnownBugs};
use crate::state::{State, Totals};
use crate::summary::Summary;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub summary: Summary,
    /// Of the first campaign.
    pub seed: Option<u64>,
    /// Whether every campaign reached its limit, and no shard is missing.
    pub complete: bool,
    /// What keeps it from being complete.
    pub gaps: Vec<String>,
    /// Of `instructions`, those that some input executes.
    pub executed_instructions: u64,
    /// Of the longest campaign.
    pub seconds: f64,
    /// With that of outside compilers.
    pub cpu_seconds: f64,
    pub compiler_cpu_seconds: f64,
    pub instructions_per_cpu_second: u64,
    /// Of one process, for all its workers.
    pub peak_memory_bytes: u64,
    /// For each target, the compiler's rules that no program reached.
    pub unreached_rules: BTreeMap<String, Vec<String>>,
    pub known: Vec<KnownBug>,
    #[serde(skip)]
    pub targets: BTreeMap<String, Totals>,
    #[serde(skip)]
    campaigns: Vec<State>,
    /// In the order of the findings.
    #[serde(skip)]
    folders: Vec<Folder>,
}

impl Report {
    pub fn new(campaigns: Vec<State>, mut folders: Vec<Folder>, mut known: KnownBugs) -> Report {
        let mut report =
            Report { seed: campaigns.first().map(|state| state.plan.seed), ..Report::default() };
        for state in &campaigns {
            state.targets.iter().for_each(|(name, totals)| {
                report.targets.entry(name.clone()).or_default().add(totals)
            });
            report.seconds = report.seconds.max(state.seconds);
            report.cpu_seconds += state.cpu_seconds;
            report.compiler_cpu_seconds += state.compiler_cpu_seconds;
            report.peak_memory_bytes = report.peak_memory_bytes.max(state.peak_memory_bytes);
            report.gaps.extend(
                (!state.is_finished).then(|| format!("unfinished: {}", state.plan.command())),
            );
        }
        for (name, totals) in &report.targets {
            report.summary.merge(totals.summary.clone());
            report.executed_instructions += totals.executed_instructions;
            let unreached = totals.rules.iter().filter(|&(_, &count)| count == 0);
            report
                .unreached_rules
                .insert(name.clone(), unreached.map(|(rule, _)| rule.clone()).collect());
        }
        report.instructions_per_cpu_second =
            (report.summary.instructions as f64 / report.cpu_seconds) as u64;
        folders.sort_by_cached_key(|folder| {
            (folder.record.marks.signature(), folder.record.finding.compiler.clone())
        });
        report.summary.findings = folders.iter().map(|folder| known.mark(folder)).collect();
        Report {
            known: known.bugs(),
            complete: report.gaps.is_empty(),
            campaigns,
            folders,
            ..report
        }
    }

    /// Whether too much was [left in doubt](Summary::skips_too_many) on some target.
    pub fn skips_too_many(&self) -> bool {
        self.targets.values().any(|totals| totals.summary.skips_too_many())
    }

    /// One sentence on whether the job passes.
    fn headline(&self) -> String {
        let (new, all) = (self.summary.new_findings().count(), self.summary.findings.len());
        match (new, all, self.summary.programs) {
            (0, _, 0) => "Nothing could be checked".into(),
            (0, ..) if self.skips_too_many() => "Too many programs were skipped".into(),
            (0, 0, _) => "No finding".into(),
            (0, ..) => "No new finding".into(),
            (1, ..) => "1 new finding".into(),
            _ => format!("{new} new findings"),
        }
    }

    /// The main figures, by name.
    fn figures(&self) -> [(&'static str, String); 6] {
        let summary = &self.summary;
        [
            ("Programs compared", summary.programs),
            ("Instructions", summary.instructions),
            ("Inputs", summary.executions),
            ("Programs skipped", summary.skipped),
            ("CPU seconds", self.cpu_seconds.round() as u64),
            ("Instructions per CPU second", self.instructions_per_cpu_second),
        ]
        .map(|(name, number)| (name, grouped(number)))
    }
}

fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
