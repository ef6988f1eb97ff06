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
    /// The most blocks of the compiler's own code that one campaign reached, if any followed them.
    pub blocks_reached: Option<u64>,
    /// Why a campaign could not follow them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_coverage: Option<String>,
    /// Of the programs that were compared.
    pub mutants: u64,
    /// Likewise, those that earlier campaigns had kept.
    pub from_corpus: u64,
    /// The programs that were added to the corpus.
    pub kept: u64,
    /// The programs that were not compiled, as they have what a known bug needs.
    pub avoided: u64,
    /// How many seeds or files of them could not be used, by cause.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unused_seeds: BTreeMap<String, u64>,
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
            report.blocks_reached = report.blocks_reached.max(state.blocks_reached);
            report.no_coverage = report.no_coverage.or(state.no_coverage.clone());
            report.gaps.extend(
                (!state.is_finished).then(|| format!("unfinished: {}", state.plan.command())),
            );
        }
        for (name, totals) in &report.targets {
            report.summary.merge(totals.summary.clone());
            report.executed_instructions += totals.executed_instructions;
            report.mutants += totals.mutants;
            report.from_corpus += totals.from_corpus;
            report.kept += totals.kept;
            report.avoided += totals.avoided;
            let unreached = totals.rules.iter().filter(|&(_, &count)| count == 0);
            report
                .unreached_rules
                .insert(name.clone(), unreached.map(|(rule, _)| rule.clone()).collect());
        }
        report.instructions_per_cpu_second =
            (report.summary.instructions as f64 / report.cpu_seconds) as u64;
        folders.sort_by_cached_key(|folder| known.mark(folder).rank());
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

    /// The blocks that the widest campaign had reached at even times, as a line of bars.
    pub fn coverage_curve(&self) -> Option<String> {
        let widest = self.campaigns.iter().max_by_key(|state| state.blocks_reached)?;
        let points = widest.timeline.iter().map(|sample| [sample.seconds, sample.blocks as f64]);
        widest.blocks_reached.map(|_| plot::bars(&Vec::from_iter(points)))
    }

    /// The main figures, by name.
    fn figures(&self) -> Vec<(&'static str, String)> {
        let summary = &self.summary;
        let figures = [
            ("Programs compared", Some(summary.programs)),
            ("Changed from the baseline", summary.changed),
            ("Instructions", Some(summary.instructions)),
            ("Inputs", Some(summary.executions)),
            ("Programs skipped", Some(summary.skipped)),
            ("Blocks reached", self.blocks_reached),
            ("CPU seconds", Some(self.cpu_seconds.round() as u64)),
            ("Instructions per CPU second", Some(self.instructions_per_cpu_second)),
        ];
        figures.into_iter().filter_map(|(name, number)| Some((name, grouped(number?)))).collect()
    }
}

fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
