//! Shrinks a failing case.
//!
//! Each step lists edits of one sort, and tries them in ever smaller groups. An edit need not keep
//! the program right: a candidate reaches the judge only if it is valid, and defined on each of its
//! inputs. So the reducer knows little of any operation and nothing of any target. The result
//! depends on the case and the judge's answers alone, never on time.

mod file;
mod judge;
mod plain;
#[cfg(feature = "verify")]
mod proof;
mod text;

use std::hash::BuildHasher;

use phizz_ir::outcome::{Outcome, Scalar};
use phizz_ir::{Function, Type, Value, mask};
use phizz_programs::edit::plan::{self, Step};
use phizz_programs::edit::{self, Edit, settle};
use rustc_hash::{FxBuildHasher, FxHashSet};

pub use self::file::{Reduced, Reduction};
pub use self::judge::{Judge, SameFailure, Script};
pub use self::plain::Failing;
use crate::Error;
use crate::case::Case;

type Progress<'a> = &'a dyn Fn(&Case) -> Result<(), Error>;

/// A case that fails, and the search for a smaller one.
pub struct Reducer<'a> {
    judge: &'a mut dyn Judge,
    /// The best so far. Its handles hold for one step, so it may have functions that nothing calls.
    draft: Case,
    /// The best so far, as the judge saw it.
    best: Case,
    /// The hashes of all candidates so far. None is offered twice, so the search cannot cycle.
    seen: FxHashSet<u64>,
    most_steps: u64,
    /// Whether the first case's results, and its memory, have bits that LLVM leaves open.
    openness: [bool; 2],
    round: u64,
    /// The instructions that the judge may still be given.
    pub budget: u64,
    /// Whether that ran out before the edits did.
    pub is_cut_short: bool,
    /// The candidates that the judge was given.
    pub tests: u64,
    /// Hears of each better case.
    pub progress: Option<Progress<'a>>,
}

impl<'a> Reducer<'a> {
    /// `case` must be one that `judge` accepts.
    pub fn new(case: Case, judge: &'a mut dyn Judge) -> Reducer<'a> {
        let [result, memory] = openness(&case, judge.knows_open_bits());
        Reducer {
            openness: [result, memory || judge.knows_open_bits()],
            judge,
            seen: FxHashSet::from_iter([fingerprint(&case)]),
            most_steps: 2 * case.most_steps() + 1000,
            draft: case.clone(),
            best: case,
            round: 0,
            budget: u64::MAX,
            is_cut_short: false,
            tests: 0,
            progress: None,
        }
    }

    /// `shown_by` is the trial that shows the failure, if that is known.
    pub fn run(&mut self, shown_by: Option<usize>) -> Result<Case, Error> {
        self.isolate(shown_by)?;
        let mut parts = 4;
        while self.budget > 0 {
            self.round += 1;
            let size = self.best.module.instruction_count();
            let changed = self.run_steps(plan::STRUCTURE, parts)?;
            if parts < 2 * size {
                // Coarse steps go on for as long as they pay.
                parts *= if 4 * self.best.module.instruction_count() < 3 * size { 1 } else { 4 };
            } else if !changed && !self.run_steps(plan::DETAIL, usize::MAX)? {
                break;
            }
        }
        self.is_cut_short = self.budget == 0;
        self.budget = self.budget.max(1000);
        self.run_steps(&[plan::TRIALS], usize::MAX)?;
        Ok(self.best.clone())
    }

    /// The case without some instructions, if the judge accepts that. It takes one test at most.
    pub fn without(
        mut self,
        is_unwanted: impl Fn(&Function, Value) -> bool,
    ) -> Result<Option<Case>, Error> {
        let functions = &self.draft.module.functions;
        if !functions
            .values()
            .any(|function| function.all_instructions().any(|value| is_unwanted(function, value)))
        {
            return Ok(None);
        }
        let mut edits = plan::values_to_parameters(&self.draft, 1);
        edits.extend(plan::stores(&self.draft));
        edits.retain(
            |edit| !matches!(*edit, Edit::At(id, value, _) if !is_unwanted(&functions[id], value)),
        );
        let length = edits.len();
        Ok(self.try_groups(&mut edits, length, length)?.then_some(self.best))
    }

    /// Keeps only the inputs that are needed. A lone one is repeated, because each repeat meets
    /// other junk in the machine, on which the failure may depend.
    fn isolate(&mut self, shown_by: Option<usize>) -> Result<(), Error> {
        if self.draft.trials.is_empty() {
            return Ok(());
        }
        let copies = if self.judge.knows_open_bits() && shown_by.is_some() { 4 } else { 1 };
        let trial = shown_by.unwrap_or(0);
        if !self.try_groups(&mut vec![Edit::OnlyTrial { trial, copies }], 1, 1)? {
            self.run_steps(&[plan::TRIALS], usize::MAX)?;
        }
        Ok(())
    }

    /// Runs each step down to groups of one in `parts` of its edits. Tells whether any applied.
    fn run_steps(&mut self, steps: &[Step], parts: usize) -> Result<bool, Error> {
        let mut changed = false;
        for step in steps {
            let mut edits = (step.edits)(&self.draft, self.round);
            let finest = edits.len().div_ceil(parts).max(1);
            let (mut length, mut applied) = (edits.len(), false);
            while step.is_grouped && length > finest {
                applied |= self.try_groups(&mut edits, length, length)?;
                length = length.min(edits.len()).div_ceil(2);
            }
            applied |=
                self.try_groups(&mut edits, if step.is_grouped { finest } else { 1 }, finest)?;
            if applied {
                self.draft = compacted(&self.best);
                changed = true;
            }
        }
        Ok(changed)
    }

    /// Tries `length` edits from every `stride`, and drops those that apply from the list.
    fn try_groups(
        &mut self,
        edits: &mut Vec<Edit>,
        length: usize,
        stride: usize,
    ) -> Result<bool, Error> {
        let (mut start, mut applied) = (0, false);
        while start < edits.len() && self.budget > 0 {
            let (mut drafts, mut candidates, mut size) = (Vec::new(), Vec::new(), 0);
            while start < edits.len() && size <= self.judge.batch_instructions() {
                let group = start..edits.len().min(start + length);
                start += stride;
                let Some((draft, candidate)) = self.candidate(&edits[group.clone()]) else {
                    continue;
                };
                let hash = fingerprint(&candidate);
                if self.seen.insert(hash) {
                    size += candidate.module.instruction_count() + 1;
                    drafts.push((group, draft, hash));
                    candidates.push(candidate);
                }
            }
            self.tests += candidates.len() as u64;
            self.budget = self.budget.saturating_sub(size as u64);
            let Some(index) = self.judge.first_failing(&candidates)? else { continue };
            drafts.drain(index + 1..).for_each(|(.., hash)| _ = self.seen.remove(&hash));
            let (group, draft, _) = drafts.swap_remove(index);
            (self.draft, self.best) = (draft, candidates.swap_remove(index));
            self.progress.map_or(Ok(()), |progress| progress(&self.best))?;
            let later = edits.split_off(group.end);
            edits.truncate(group.start);
            edits.retain(|edit| edit.has_subject(&self.draft));
            start = edits.len();
            edits.extend(later.into_iter().filter(|edit| edit.has_subject(&self.draft)));
            applied = true;
        }
        Ok(applied)
    }

    /// The edited draft, and what the judge may see of it.
    fn candidate(&self, edits: &[Edit]) -> Option<(Case, Case)> {
        let draft = edit::apply(&self.draft, edits)?;
        let candidate = settle(&draft, self.most_steps)
            .filter(|case| case.trials.len() == draft.trials.len())?;
        let openness = openness(&candidate, self.judge.knows_open_bits());
        let is_as_definite = openness.iter().zip(self.openness).all(|(&is, was)| is <= was);
        is_as_definite.then_some((draft, candidate))
    }
}

fn fingerprint(case: &Case) -> u64 {
    FxBuildHasher.hash_one(case.to_program().to_string())
}

/// Whether some result, and some written memory, has bits that LLVM leaves open. With `takes_sets`,
/// a result such as "a NaN" has none.
fn openness(case: &Case, takes_sets: bool) -> [bool; 2] {
    let result = case.module.functions[case.entry].signature.result.ty;
    let types = case.module.types.scalars(result);
    let is_nan = |ty: Type, bits| ty.as_float().is_some_and(|format| format.is_nan(bits));
    let in_result = |outcome: &Outcome| {
        let mut scalars = outcome.result.iter().zip(types.iter().cycle()).enumerate();
        scalars.any(|(position, (scalar, ty))| match *scalar {
            _ if takes_sets && outcome.alternatives_at(position).is_some() => false,
            Scalar::Bits { bits, defined } if takes_sets && is_nan(*ty, bits & defined) => false,
            Scalar::Bits { defined, .. } => defined != mask(case.module.types.bits(*ty)),
            Scalar::Address(_) => false,
            Scalar::Poison => true,
        })
    };
    let in_memory = |outcome: &Outcome| {
        outcome.written.iter().any(|contents| {
            let open = contents.defined.iter().filter(|&&defined| defined == 0).count();
            open > 8 * contents.addresses.len()
        })
    };
    let outcomes = || case.trials.iter().map(|trial| &trial.expected);
    [outcomes().any(in_result), outcomes().any(in_memory)]
}

/// The same case without the nodes that edits left behind, which every copy would pay for.
fn compacted(case: &Case) -> Case {
    let context = phizz_ir::text::Context { layout: None, release: case.module.release };
    let Ok(mut program) = phizz_ir::text::parse_in(case.module.to_string().as_bytes(), &context)
    else {
        return case.clone();
    };
    program.module.oracle.clone_from(&case.module.oracle);
    program.module.preamble = case.module.preamble.clone();
    program.module.types.set_layout(case.module.types.layout().clone());
    match program.module.function_named(&case.module.functions[case.entry].name) {
        Some(entry) => {
            let (headers, trials) = (case.headers.clone(), case.trials.clone());
            Case { headers, module: program.module, entry, trials, ..*case }
        }
        None => case.clone(),
    }
}
