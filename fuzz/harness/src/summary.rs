//! The totals that `fuzz`, `check` and `run` all give.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::finding::Finding;
use crate::plain;
use crate::verdict::{Skip, Verdict};

const MOST_SAMPLES: usize = 200;
const MOST_MESSAGE_LINES: usize = 12;
const LONGEST_MESSAGE_LINE: usize = 400;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// Entry functions that were compared, once for each target.
    pub programs: u64,
    /// Of those, the ones that an optimiser gave back as they were.
    #[serde(default)]
    pub unchanged: u64,
    /// The programs of which the baseline makes other code. `None` without a baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<u64>,
    /// The static instructions of all those compared, callees included.
    pub instructions: u64,
    /// Inputs that were compared.
    pub executions: u64,
    /// Programs that were not compared on all their inputs.
    pub skipped: u64,
    /// Inputs that had no outcome in the reference.
    pub dropped_inputs: u64,
    /// Inputs that could not be run, of programs that were compared on others.
    pub unsupported_inputs: u64,
    /// The skipped programs by cause.
    pub skips: BTreeMap<String, u64>,
    /// The first program with each cause.
    #[serde(default)]
    pub skip_samples: BTreeMap<String, SkipSample>,
    /// The targets that were left out because the compiler does not take them, with the reason.
    #[serde(default)]
    pub dropped_targets: BTreeMap<String, String>,
    /// For each pass, the programs that it changed and a proof was tried on, by verdict.
    pub proofs: BTreeMap<String, BTreeMap<String, u64>>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkipSample {
    pub file: String,
    pub function: String,
    /// The start of what the compiler said, if anything.
    pub message: String,
}

impl SkipSample {
    /// The cause of a skip, and its sample.
    pub fn new(file: &Path, case: &Case, skip: &Skip) -> (String, SkipSample) {
        let (cause, lines) = (plain::line(&skip.to_string()), skip.message().lines());
        let shorten = |line| plain::line(&format!("{line:.LONGEST_MESSAGE_LINE$}"));
        let message = Vec::from_iter(lines.take(MOST_MESSAGE_LINES).map(shorten)).join("\n");
        let function = case.module.functions[case.entry].name.clone();
        (cause, SkipSample { file: file.display().to_string(), function, message })
    }
}

impl Summary {
    /// Whether a campaign on one target left too much in doubt: it skipped over a tenth of its
    /// programs, or compared none. A program on which the compiler failed is in no doubt.
    pub fn skips_too_many(&self) -> bool {
        let failed = self.skips.get(&Skip::CompilerFailed.to_string()).copied().unwrap_or(0);
        10 * self.skipped.saturating_sub(failed) > self.programs + self.skipped
            || self.programs == 0 && self.skipped > 0
    }

    pub fn wants_sample(&self, cause: &str) -> bool {
        self.skip_samples.len() < MOST_SAMPLES && !self.skip_samples.contains_key(cause)
    }

    pub fn keep_sample(&mut self, cause: String, sample: SkipSample) {
        if self.wants_sample(&cause) {
            self.skip_samples.insert(cause, sample);
        }
    }

    /// The findings that the user has not listed.
    pub fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.known)
    }

    pub fn count_skip(&mut self, cause: &str) {
        self.skipped += 1;
        *self.skips.entry(plain::line(cause)).or_default() += 1;
    }

    pub fn count_proofs(&mut self, pass: &str, verdict: &str, count: u64) {
        *self.proofs.entry(pass.into()).or_default().entry(verdict.into()).or_default() += count;
    }

    pub fn count_changes(&mut self, programs: Option<u64>) {
        self.changed = self.changed.into_iter().chain(programs).reduce(|sum, more| sum + more);
    }

    /// Counts everything about a verdict but its finding.
    pub fn count(&mut self, case: &Case, instructions: usize, verdict: &Verdict) {
        self.dropped_inputs += u64::from(case.dropped_inputs);
        self.executions += u64::from(verdict.compared);
        self.count_changes(verdict.differs_from_baseline.then_some(1));
        if verdict.compared > 0 && verdict.failure().is_none() {
            self.unsupported_inputs += case.trials.len() as u64 - u64::from(verdict.compared);
        }
        if let Some(skip) = verdict.skip() {
            return self.count_skip(&skip.to_string());
        }
        self.programs += 1;
        self.unchanged += u64::from(verdict.is_unchanged);
        self.instructions += instructions as u64;
    }

    /// Of two findings with one signature, the earlier is kept, with the count of both.
    pub fn merge(&mut self, other: Summary) {
        self.programs += other.programs;
        self.unchanged += other.unchanged;
        self.count_changes(other.changed);
        self.instructions += other.instructions;
        self.executions += other.executions;
        self.skipped += other.skipped;
        self.dropped_inputs += other.dropped_inputs;
        self.unsupported_inputs += other.unsupported_inputs;
        for (cause, count) in other.skips {
            *self.skips.entry(cause).or_default() += count;
        }
        for (cause, sample) in other.skip_samples {
            self.keep_sample(cause, sample);
        }
        self.dropped_targets.extend(other.dropped_targets);
        for (pass, verdicts) in other.proofs {
            verdicts
                .into_iter()
                .for_each(|(verdict, count)| self.count_proofs(&pass, &verdict, count));
        }
        for finding in other.findings {
            match self.findings.iter_mut().find(|known| known.signature == finding.signature) {
                Some(known) => known.count += finding.count,
                None => self.findings.push(finding),
            }
        }
    }
}
