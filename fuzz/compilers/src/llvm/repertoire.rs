//! Finds which of a target's listed intrinsics the generator may call, for one release and its flags.
//!
//! The host has no say, so that a seed gives the same programs everywhere. One that lacks an instruction
//! skips the programs that run it.

use std::sync::Arc;

use phizz_harness::Target;
use phizz_harness::tool::{End, Run};
use phizz_ir::opaque::{IntrinsicOracle, Probe, Unanswered};
use phizz_ir::{Module, Program, text};
use phizz_platform::fits;
use phizz_programs::generate::Repertoire;

use super::intrinsics::culprit;
use super::{Llvm, Tool};

/// A function that passes its parameters to what a line declares.
fn caller(declaration: &str) -> Option<String> {
    let (head, types) = declaration.strip_prefix("declare ")?.strip_suffix(')')?.split_once('(')?;
    let (result, name) = head.split_once(" @")?;
    let parameters = types.split(", ").enumerate().map(|(index, ty)| format!("{ty} %p{index}"));
    let parameters = Vec::from_iter(parameters).join(", ");
    let body = format!("%r = call {head}({parameters}) ret {result} %r");
    Some(format!("define {result} @call.{name}({parameters}) {{ {body} }}\n"))
}

fn callers(paragraph: &str) -> Module {
    let text = String::from_iter(paragraph.lines().filter_map(caller));
    text::parse(&text).expect("each paragraph declares intrinsics").module
}

impl Llvm {
    /// Each paragraph of the list needs further features, so one call stands for it, and the first
    /// that fails ends the repertoire. An `opt` fails on none, and stops at what many hosts lack.
    pub(super) fn find_repertoire(&self, target: Target) -> Option<Arc<Repertoire>> {
        let list = target.llvm.listed_intrinsics?;
        let is_scarce = |line: &str| {
            line.strip_prefix("; ").is_some_and(|it| fits(target.llvm.scarce_features, it))
        };
        let is_usable =
            |paragraph: &&str| self.tool == Tool::Llc || !paragraph.lines().any(is_scarce);
        let paragraphs = Vec::from_iter(list.split("\n\n").take_while(is_usable).map(callers));
        self.prober.expect(paragraphs.iter().flat_map(Module::probes).collect());
        let is_answered = |probe: &Probe| {
            let lanes = probe.passed().map(|ty| ty.fixed_lanes().unwrap_or(1)).sum();
            let answer = self.prober.run(probe, 1, &vec![0; lanes]);
            matches!(answer, Ok(_) | Err(Unanswered::NoInstruction))
        };
        let (mut witnesses, mut answered) = (Module::default(), Vec::new());
        for module in paragraphs {
            let probes = module.functions.iter().flat_map(|(id, function)| {
                function.probes(&module.types).filter(is_answered).map(move |probe| (id, probe))
            });
            let (callers, probes): (Vec<_>, Vec<_>) = probes.unzip();
            if let Some(&first) = callers.first() {
                witnesses.append(module.extract(first).0);
                answered.push(probes);
            }
        }
        let intended = self.with_flags(self.intended_flags.as_ref().unwrap_or(&self.flags).clone());
        answered.truncate(intended.compiled_functions(witnesses, target));
        let (probes, oracle) = (answered.concat(), self.prober.clone());
        (!probes.is_empty()).then(|| Arc::new(Repertoire { probes, oracle }))
    }

    /// How many of a module's functions it compiles before it fails.
    fn compiled_functions(&self, mut module: Module, target: Target) -> usize {
        module.types.set_layout(super::layout(self.release, target));
        let program = Program { module, ..Program::default() };
        let (text, flags) =
            (text::for_release(&program, self.release), self.target_flags(target, None));
        match self.run(
            text.as_bytes(),
            [&flags, &[]],
            self.limits.seconds_for_text(text.as_bytes()),
        ) {
            Ok(Run { end: End::Success(_), .. }) => program.module.functions.len(),
            Ok(Run { messages, .. }) => {
                culprit(&messages, &program.module).map_or(0, |id| id.as_u32() as usize)
            }
            Err(_) => 0,
        }
    }
}
