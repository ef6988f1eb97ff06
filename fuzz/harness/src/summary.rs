//! The totals that `fuzz`, `check` and `run` all give.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::finding::Finding;
use crate::verdict::Verdict;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// Entry functions that were compared on at least one input, once for each target.
    pub programs: u64,
    /// Their static instructions, callees included.
    pub instructions: u64,
    /// Inputs that were compared.
    pub executions: u64,
    /// Programs that were not compared.
    pub skipped: u64,
    /// Inputs that had no outcome in the reference.
    pub dropped_inputs: u64,
    /// Inputs of compared programs that the executor could not run.
    pub unsupported_inputs: u64,
    /// The skipped programs by cause.
    pub skips: BTreeMap<String, u64>,
    /// For each pass, the programs that it changed and a proof was tried on, by verdict.
    pub proofs: BTreeMap<String, BTreeMap<String, u64>>,
    pub findings: Vec<Finding>,
}

impl Summary {
    /// The findings that the user has not listed.
    pub fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.known)
    }

    pub fn count_skip(&mut self, cause: &str) {
        self.skipped += 1;
        *self.skips.entry(cause.into()).or_default() += 1;
    }

    pub fn count_proofs(&mut self, pass: &str, verdict: &str, count: u64) {
        *self.proofs.entry(pass.into()).or_default().entry(verdict.into()).or_default() += count;
    }

    /// Counts everything about a verdict but its finding.
    pub fn count(&mut self, case: &Case, instructions: usize, verdict: &Verdict) {
        self.dropped_inputs += u64::from(case.dropped_inputs);
        if let Some(cause) = verdict.skip_cause() {
            return self.count_skip(cause);
        }
        self.programs += 1;
        self.instructions += instructions as u64;
        self.executions += u64::from(verdict.compared);
        if verdict.problem.is_none() {
            self.unsupported_inputs += case.trials.len() as u64 - u64::from(verdict.compared);
        }
    }

    /// Of two findings with one signature, the earlier is kept, with the count of both.
    pub fn merge(&mut self, other: Summary) {
        self.programs += other.programs;
        self.instructions += other.instructions;
        self.executions += other.executions;
        self.skipped += other.skipped;
        self.dropped_inputs += other.dropped_inputs;
        self.unsupported_inputs += other.unsupported_inputs;
        for (cause, count) in other.skips {
            *self.skips.entry(cause).or_default() += count;
        }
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
