//! Proofs of what an `opt` makes of a user's file. It gets the file as it is.

use std::sync::Arc;

use phizz_harness::compiler::Compiler;
use phizz_harness::compiler::proofs::{
    Outcome, Prover, Request, convict, judge, outside_subset, roots,
};
use phizz_harness::verdict::{Pass, Problem};
use phizz_harness::{Error, Target};
use phizz_ir::text::{self, Context};
use phizz_ir::{Function, Program, Triple};
use phizz_verify::{Judgement, Verdict};
use rustc_hash::FxHashMap;

use super::{Llvm, settings};
use crate::outside::output_of;

impl Llvm {
    /// What `opt` makes of a user's file, with `passes` if there are any. Without
    /// a target, the text must name one.
    fn optimise_file(
        &self,
        text: &[u8],
        target: Option<Target>,
        passes: &[String],
    ) -> Result<Vec<u8>, Problem> {
        let extra =
            if passes.is_empty() { Vec::new() } else { settings::pass_flags(self.release, passes) };
        let seconds = self.limits.seconds_for([text.len() / 30].into_iter());
        let mut flags = target.map(|it| self.target_flags(it, None)).unwrap_or_default();
        if self.release.0 < 19 {
            // It does not take the layout from the triple.
            let layout = target.map(|target| settings::layout(self.release, target));
            let read = text::parse_in(text, &text::Context { layout, release: self.release });
            flags.extend(read.ok().map(|it| format!("-data-layout={}", it.module.types.layout())));
        }
        output_of(self.run(text, [&flags, &extra], seconds))
    }
}

impl Prover for Llvm {
    fn prove_file(&self, request: &Request) -> Result<(Arc<Program>, Vec<Outcome>), Error> {
        let &Request { source, passes, effort, .. } = request;
        if passes.is_empty() && self.flags.is_empty() {
            let problem = "name the passes to prove, with --passes or with flags after `--`".into();
            return Err(Error::Compiler { name: self.program.clone(), problem });
        }
        let triple = &source.program.module.preamble.triple;
        let has_triple = triple.as_ref().is_some_and(Triple::has_architecture);
        let target = request
            .target
            .or(self.chosen_targets().first().copied())
            .or((!has_triple).then_some(Target::X86_64));
        let output = (self.optimise_file(&source.bytes, target, passes))
            .map_err(|problem| source.refuse(format!("{} fails on it: {problem}", self.program)))?;

        let target = target.unwrap_or(Target::X86_64);
        let context = self.support(target).context(target);
        let after = match text::parse_in(&output, &context) {
            Ok(after) => after.module,
            Err(error) => {
                let unknown =
                    |_| Verdict::Unknown(format!("phizz cannot read the output: {error}"));
                let outcomes = source.program.module.functions.keys().map(unknown);
                return Ok((
                    source.program.clone().into(),
                    outcomes.map(Outcome::Decided).collect(),
                ));
            }
        };
        // The compiler's flags may have chosen the layout of a file that leaves it open.
        let before =
            source.read_as(&Context { layout: Some(after.types.layout().clone()), ..context })?;
        let pass =
            Pass::named(if passes.is_empty() { self.flags.join(" ") } else { passes.join(",") });
        let lost: FxHashMap<String, String> =
            after.skipped.iter().map(|it| (it.function.clone(), it.construct.clone())).collect();
        let judgements = judge(before.module.clone(), after, &roots(&before), effort);
        let outcome =
            |(function, judgement): (&Function, _)| match (lost.get(&function.name), judgement) {
                (_, Judgement::Internal) => Outcome::Internal,
                (Some(construct), _) => Outcome::Decided(outside_subset(construct)),
                (_, Judgement::Unchanged) => Outcome::Unchanged,
                (_, Judgement::Changed(verdict)) => Outcome::Decided(convict(verdict, Some(&pass))),
            };
        let outcomes = before.module.functions.values().zip(judgements).map(outcome).collect();
        Ok((before, outcomes))
    }
}
