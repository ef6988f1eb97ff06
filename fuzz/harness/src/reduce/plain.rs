//! Takes a reduced case the last steps to what a maintainer wants: default flags, one pass, and a file
//! that stands alone. A step counts only if the case then fails as it did.

use std::collections::HashSet;

use phizz_ir::{Linkage, Op, Triple};
use phizz_programs::edit::settle;
use phizz_programs::wrap::callable;

use crate::blame::Attribution;
use crate::case::Case;
use crate::compiler::{Compiler, Culprit, HSA, Kernels};
use crate::oracle::refines::usual_steps;
use crate::tester::{Compilation, Tester};
use crate::verdict::{Failure, Problem};

/// A case, and how it fails.
#[derive(Clone)]
pub struct Failing {
    pub case: Case,
    pub failure: Failure,
}

impl Failing {
    /// Whether the case of another failure could take its place.
    fn is_shown_by(&self, other: &Failure) -> bool {
        self.failure.is_of_sort(other) && (other.trial.is_some() || self.failure.is_like(other))
    }

    /// Another case, if the tester's compiler fails on that as it does on this one.
    pub fn replaced_by(&self, case: Case, tester: &mut Tester) -> Option<Failing> {
        let failure = tester.test(&callable(&case)).failure()?.clone();
        let is_same = self.is_shown_by(&failure) && failure.is_shared == self.failure.is_shared;
        is_same.then_some(Failing { case, failure })
    }

    /// The tester's compiler under the plainest flags with which it fails, and the case for those.
    pub fn under_plainer_flags(&self, tester: &mut Tester) -> Option<(Box<dyn Compiler>, Case)> {
        let own = tester.compiler;
        if own.support(tester.target).writes_ir {
            return self.in_one_pass(tester);
        }
        let mut tried = HashSet::from([own.flags().to_vec()]);
        let mut step = |from: &dyn Compiler| {
            let others = from.plainer(tester.target, None).into_iter();
            let others = others.filter(|other| tried.insert(other.flags().to_vec()));
            self.first_to_fail(&self.case, others, tester)
        };
        let mut plainest = step(own)?;
        while let Some(plainer) = step(&*plainest) {
            plainest = plainer;
        }
        Some((plainest, self.case.clone()))
    }

    /// With only the blamed pass, on the case or else on what that pass got.
    fn in_one_pass(&self, tester: &mut Tester) -> Option<(Box<dyn Compiler>, Case)> {
        let Culprit { pass, change, .. } = Attribution::culprit(&self.case, &self.failure, tester)?;
        let input = change.and_then(|[before, _]| {
            let name = &self.case.module.functions[self.case.entry].name;
            let (module, entry) = before.extract(before.function_named(name)?);
            let steps = usual_steps(self.case.most_steps());
            settle(&Case { module, entry, ..self.case.clone() }, steps)
        });
        [self.case.clone()].into_iter().chain(input).find_map(|case| {
            let others = tester.compiler.plainer(tester.target, Some(&pass));
            Some((self.first_to_fail(&case, others.into_iter(), tester)?, case))
        })
    }

    /// Of those with the tester's own selector.
    fn first_to_fail(
        &self,
        case: &Case,
        mut others: impl Iterator<Item = Box<dyn Compiler>>,
        tester: &mut Tester,
    ) -> Option<Box<dyn Compiler>> {
        let (target, tested) = (tester.target, callable(case));
        others.find(|other| {
            other.mode(target) == tester.compiler.mode(target)
                && other.refusal(target).is_none()
                && tester
                    .test_with(&**other, &tested)
                    .failure()
                    .is_some_and(|it| self.is_shown_by(it))
        })
    }

    /// With its triple, all that the compiler needs to take it, and its wrapper if that is at fault.
    pub fn standing_alone(mut self, tester: &mut Tester) -> Failing {
        let (compiler, target) = (tester.compiler, tester.target);
        if self.needs_wrapper(tester) {
            let mut whole = callable(&self.case).into_owned();
            whole.module.functions[whole.entry].is_artificial = false;
            self = self.replaced_by(whole, tester).unwrap_or(self);
        }
        let mut stated = self.case.clone();
        let is_for_hsa =
            compiler.support(target).kernels == Kernels::Always || stated.module.needs_kernels();
        let triple = Triple::new(if is_for_hsa { HSA } else { target.triple });
        stated.module.preamble.triple.get_or_insert(triple);
        let mut standalone = stated.clone();
        compiler.make_standalone(&mut standalone.module, target);
        [standalone, stated]
            .into_iter()
            .find_map(|case| self.replaced_by(case, tester))
            .unwrap_or(self)
    }

    /// Code that only passes values on can go wrong only together with its caller.
    fn needs_wrapper(&self, tester: &Tester) -> bool {
        let Failing { case, failure } = self;
        let function = &case.module.functions[case.entry];
        if phizz_programs::wrap::is_callable(function) || tester.compiler.tracer().is_some() {
            return false;
        } else if failure.trial.is_some() {
            let only_passes = |value| {
                matches!(function[value].op, Op::Return | Op::ExtractValue(_) | Op::InsertValue(_))
            };
            return function.linkage != Linkage::External
                || function.all_instructions().all(only_passes);
        }
        let batch = std::slice::from_ref(case);
        let alone = Compilation::of(tester.compiler, batch, tester.target, &mut Vec::new());
        failure.kind != crate::verdict::Kind::IllegalCode
            && !matches!(alone.output, Err(Problem::Failure(_)))
    }
}
