//! How much of some files was compared.
//!
//! A function counts once, however many targets and `RUN` lines it is listed under.

use std::collections::BTreeMap;

use serde::Serialize;

use super::lines::NO_TARGET;
use crate::files::FunctionReport;
use crate::verdict::Skip;

#[derive(Debug, Default, Serialize)]
pub struct Shares {
    /// The functions that the files define, and those that were compared at least once.
    pub distinct_functions: u64,
    pub compared_functions: u64,
    /// The others, by cause.
    pub uncompared_functions: BTreeMap<String, u64>,
    /// The blocks of those that were compared, and the ones that some input executes.
    pub blocks: u64,
    pub executed_blocks: u64,
}

impl Shares {
    /// Each file's reports are next to each other.
    pub(super) fn of(reports: &[FunctionReport]) -> Shares {
        let mut shares = Shares::default();
        for file in reports.chunk_by(|left, right| left.file == right.file) {
            let mut file = Vec::from_iter(file);
            file.sort_by_key(|it| &it.function);
            file.chunk_by(|left, right| left.function == right.function)
                .for_each(|function| shares.count(function));
        }
        shares
    }

    fn count(&mut self, reports: &[&FunctionReport]) {
        self.distinct_functions += 1;
        let compared = reports.iter().filter(|it| it.is_compared());
        if let Some(best) = compared.max_by_key(|it| it.executed_blocks) {
            self.compared_functions += 1;
            self.blocks += best.blocks;
            self.executed_blocks += best.executed_blocks;
            return;
        }
        // A line that is not honoured says nothing of the function.
        let telling = reports.iter().find(|it| it.target != NO_TARGET).unwrap_or(&reports[0]);
        let cause = telling.reason.clone().unwrap_or_else(|| Skip::CompilerFailed.to_string());
        *self.uncompared_functions.entry(cause).or_default() += 1;
    }
}
