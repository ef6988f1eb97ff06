//! Edits that make a case smaller, for the reducer and the mutator.
//!
//! An edit need not keep the program right. [`settle`] then tells whether it is valid, and on which
//! of its inputs it is defined.

mod apply;
mod constants;
pub(crate) mod control;
pub(crate) mod interface;
mod lanes;
pub mod outline;
pub mod plan;
mod profile;
pub(crate) mod retype;
pub(crate) mod tidy;

use phizz_ir::reference::Interpreter;
use phizz_ir::{ownership, validate};

pub use self::apply::{Change, Edit, apply};
use crate::case::{Case, Trial};

/// What an edited case's entry needs, if that is valid, with the trials on which it is defined.
pub fn settle(draft: &Case, most_steps: u64) -> Option<Case> {
    let (module, entry) = draft.module.extract(draft.entry);
    validate(&module).and_then(|()| ownership::verify(&module)).ok()?;
    let mut interpreter = Interpreter::new(&module).with_vector_length(draft.headers.vector_length);
    interpreter.limits.steps = most_steps;
    let mut trials = Vec::<Trial>::with_capacity(draft.trials.len());
    for Trial { input, .. } in &draft.trials {
        let expected = match trials.last() {
            Some(last) if last.input == *input => Ok(last.expected.clone()),
            _ => interpreter.run(entry, input),
        };
        trials.extend(expected.map(|expected| Trial { input: input.clone(), expected }));
    }
    Some(Case { headers: draft.headers.clone(), module, entry, trials, ..*draft })
}

/// The case after a few neighbouring edits, which `choice` picks. It is yet to be settled.
pub fn random_edit(case: &Case, choice: u64) -> Option<Case> {
    let [step, start, length, round] =
        [0, 16, 32, 48].map(|shift| usize::from((choice >> shift) as u16));
    let steps = Vec::from_iter(plan::STRUCTURE.iter().chain(plan::DETAIL).chain([&plan::TRIALS]));
    let step = steps[step % steps.len()];
    let edits = (step.edits)(case, round as u64);
    let edits = &edits[start.checked_rem(edits.len())?..];
    apply(case, &edits[..edits.len().min(if step.is_grouped { 1 << (length % 4) } else { 1 })])
}
