//! Blame in LLVM: the pass that brings a failure in, and the releases and settings that share it.

use crate::case::Case;
use crate::compiler::{Compiler, Llvm};
use crate::finding::Elsewhere;
use crate::reduce::settle;
use crate::tester::Tester;
use crate::verdict::Kind;
use crate::wrap::callable;

/// `None` if the case cannot be compared there.
fn fails(compiler: &Llvm, case: &Case, kind: Kind, tester: &mut Tester) -> Option<bool> {
    let verdict = tester.test_with(compiler, case);
    match verdict.failure() {
        Some(failure) if failure.kind == kind => Some(true),
        _ => verdict.skip_cause().is_none().then_some(verdict.problem.is_some()),
    }
}

/// The first optional pass with which the case fails. There is none if it fails without them all.
pub fn bisect(case: &Case, kind: Kind, tester: &mut Tester) -> Option<String> {
    let compiler = tester.compiler.as_llvm()?;
    let mut passes = compiler.optional_passes(case, tester.target);
    let mut fails_with = |count| fails(&compiler.limited(count), case, kind, tester) == Some(true);
    if passes.is_empty() || fails_with(0) {
        return None;
    }
    let (mut right, mut wrong) = (0, passes.len());
    while wrong - right > 1 {
        let middle = right.midpoint(wrong);
        *if fails_with(middle) { &mut wrong } else { &mut right } = middle;
    }
    Some(passes.swap_remove(wrong - 1))
}

pub fn elsewhere(case: &Case, kind: Kind, tester: &mut Tester) -> Vec<Elsewhere> {
    let relatives = tester.compiler.as_llvm().map(|compiler| compiler.relatives(tester.target));
    let try_on = |other: Llvm| {
        let mut draft = case.clone();
        draft.module.types.set_layout(other.support(tester.target).layout);
        let case = settle(&draft, phizz_ir::reference::Limits::default().steps);
        let fails = case.and_then(|case| fails(&other, &callable(&case), kind, tester));
        Elsewhere { compiler: other.name().into(), flags: other.flags().to_vec(), fails }
    };
    relatives.into_iter().flatten().map(try_on).collect()
}
