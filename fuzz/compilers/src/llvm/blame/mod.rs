//! Blame in LLVM: the pass that is wrong, and how sure that is.
//!
//! The strongest evidence that can be had counts: the reference's run of the IR after each pass,
//! then the machine verifier, then bisection, and last the switches that replace a mandatory pass.

mod dumps;
pub(super) mod relatives;
mod switches;

use phizz_harness::case::Case;
use phizz_harness::compiler::{Certainty, Culprit, Inquiry};
use phizz_harness::oracle::refines;
use phizz_harness::verdict::{Kind, Pass};
use phizz_ir::{Function, Module};
use phizz_platform::Selector;

use self::dumps::Dumps;
use super::{Llvm, Tool, settings};

const SIMPLIFIER: &str = "instsimplify";

pub fn culprit(llvm: &Llvm, inquiry: &mut Inquiry) -> Option<Culprit> {
    if let Some(pass) = inquiry.failure.pass.clone() {
        return Some(Culprit::new(pass, Certainty::Shown));
    }
    let mut search = Search { llvm, inquiry };
    match llvm.tool {
        Tool::Llc => search.in_back_end(),
        Tool::Opt => search.in_optimiser(),
    }
}

struct Search<'s, 'a> {
    llvm: &'s Llvm,
    inquiry: &'s mut Inquiry<'a>,
}

fn limit(count: isize) -> [String; 1] {
    [format!("-opt-bisect-limit={count}")]
}

impl Search<'_, '_> {
    fn in_optimiser(&mut self) -> Option<Culprit> {
        let (pass, count) = self.bisect()?;
        let change = self.output_after(count - 1).zip(self.output_after(count));
        let is_shown = change.as_ref().is_some_and(|(before, _)| self.holds(before) == Some(true));
        let certainty = if is_shown { Certainty::Shown } else { Certainty::Needed };
        let change = change.filter(|_| is_shown);
        let simplified = change.as_ref().and_then(|(before, _)| self.by_simplifier(before));
        let change = change.map(Into::into);
        simplified.or(Some(Culprit { change, ..Culprit::new(Pass::named(pass), certainty) }))
    }

    /// Many passes call on the simplifier, and its bug is none of theirs.
    fn by_simplifier(&self, before: &Module) -> Option<Culprit> {
        let (Inquiry { case, target, .. }, pass) = (&*self.inquiry, Pass::named(SIMPLIFIER));
        let entry = before.function_named(&case.module.functions[case.entry].name)?;
        let input = [Case { module: before.clone(), entry, ..(*case).clone() }];
        let flags = relatives::plainer(self.llvm, *target, Some(&pass)).pop();
        let alone = self.llvm.remembering(flags.as_ref().unwrap_or(&self.llvm.flags));
        let output = crate::outside::output_of(alone.run_batch(&input, *target, &[]).ok()?).ok()?;
        let after = self.read(&output).filter(|after| self.holds(after) == Some(false))?;
        Some(Culprit {
            change: Some([before.clone(), after]),
            ..Culprit::new(pass, Certainty::Shown)
        })
    }

    fn in_back_end(&mut self) -> Option<Culprit> {
        let printed = self.messages_with(&dumps::FLAGS);
        let dumps = Dumps::read(&printed);
        let (shown, sound) = self.through_ir_passes(&dumps);
        let culprit = shown.or_else(|| self.by_verifier(&dumps)).or_else(|| {
            let pass = self.bisect().map(|(name, _)| dumps.argument_of(&name).to_owned());
            // A pass that is right has only brought out the bug of a mandatory one.
            let pass = pass.filter(|pass| !sound.contains(&pass.as_str()))?;
            Some(Culprit::new(self.name_of(&pass), Certainty::Needed))
        });
        let is_ir_sound = dumps.ir().all(|(pass, _)| sound.contains(&pass)) && !sound.is_empty();
        let Some(culprit) = culprit else { return self.by_replacement(is_ir_sound) };
        let switches = switches::against(&culprit.pass, self.llvm.release);
        let mut cures = Vec::from_iter(switches.into_iter().filter(|it| self.is_cured_by(it)));
        if culprit.pass == Pass::named(<&str>::from(self.selector())) {
            cures.extend(self.curing_selectors());
        }
        Some(Culprit { cures, ..culprit })
    }

    /// The first pass whose output the reference finds wrong, and those whose work it finds right.
    fn through_ir_passes<'d>(&self, dumps: &Dumps<'d>) -> (Option<Culprit>, Vec<&'d str>) {
        let (mut sound, mut doubtful) = (Vec::new(), Vec::new());
        let mut last_right =
            self.read(dumps.input.as_bytes()).filter(|it| self.holds(it) == Some(true));
        for (pass, text) in dumps.ir() {
            let module = text.map(|text| self.read(text.as_bytes()));
            match module.as_ref().map(|it| it.as_ref().and_then(|it| self.holds(it))) {
                None if last_right.is_none() => doubtful.push(pass),
                None => sound.push(pass),
                Some(Some(true)) => {
                    sound.push(pass);
                    last_right = module.flatten();
                }
                Some(None) => {
                    doubtful.push(pass);
                    last_right = None;
                }
                // Its input may have been wrong already.
                Some(Some(false)) if last_right.is_none() => break,
                Some(Some(false)) => {
                    let change = last_right.zip(module.flatten()).map(Into::into);
                    let culprit = Culprit::new(Pass::named(pass), Certainty::Shown);
                    return (Some(Culprit { change, ..culprit }), sound);
                }
            }
        }
        sound.retain(|pass| !doubtful.contains(pass));
        (None, sound)
    }

    fn by_verifier(&self, dumps: &Dumps) -> Option<Culprit> {
        let messages = self.messages_with(&["-verify-machineinstrs"]);
        let (before, _) = messages.split_once("*** Bad machine code")?;
        let name = before.lines().find_map(|line| line.strip_prefix("# After "))?;
        Some(Culprit::new(self.name_of(dumps.argument_of(name)), Certainty::Rejected))
    }

    /// The first optional pass with which the case fails, and its number. There is none if it fails
    /// without them all.
    fn bisect(&mut self) -> Option<(String, usize)> {
        let name = |line: &str| {
            let named = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?.1;
            Some(named.split_once(" on ").map_or(named, |parts| parts.0).to_owned())
        };
        let listed = self.messages_with(&[&limit(-1)[0]]);
        let mut passes = Vec::from_iter(listed.lines().filter_map(name));
        let mut fails_with = |count: usize| {
            self.inquiry.fails_with(&self.llvm.with_more(&limit(count as isize))) == Some(true)
        };
        if passes.is_empty() || fails_with(0) {
            return None;
        }
        let (mut right, mut wrong) = (0, passes.len());
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            *if fails_with(middle) { &mut wrong } else { &mut right } = middle;
        }
        (wrong < passes.len() || fails_with(wrong)).then(|| (passes.swap_remove(wrong - 1), wrong))
    }

    /// Another allocator seldom cures a selector's bug, but another selector may well cure an allocator's.
    /// If neither helps and the IR was right, what the selectors share is the likeliest place.
    fn by_replacement(&mut self, is_ir_sound: bool) -> Option<Culprit> {
        let allocator = switches::allocator(&self.llvm.flags);
        let suspect = |name: &str, cures| Culprit {
            cures,
            ..Culprit::new(Pass::named(name), Certainty::Suspected)
        };
        if self.inquiry.failure.kind == Kind::WrongCode && self.is_cured_by(&allocator) {
            return Some(suspect("regalloc", vec![allocator]));
        }
        let cures = self.curing_selectors();
        (is_ir_sound || !cures.is_empty()).then(|| suspect(self.selector().into(), cures))
    }

    fn selector(&self) -> Selector {
        settings::selector(self.inquiry.target, &self.llvm.flags)
    }

    fn curing_selectors(&mut self) -> Vec<String> {
        let plain = self.llvm.remembering(&settings::without_selector(&self.llvm.flags));
        let cures = switches::selectors(self.selector()).filter(|switch| {
            self.inquiry.fails_with(&plain.with_more(&words(switch))) == Some(false)
        });
        cures.map(String::from).collect()
    }

    /// Each back end has its own name for the pass that runs SelectionDAG and FastISel.
    fn name_of(&self, pass: &str) -> Pass {
        let is_selector = pass.contains("Instruction Selection")
            || pass.ends_with("-isel") && pass != "finalize-isel";
        match self.selector() {
            _ if !is_selector => Pass::named(pass),
            Selector::GlobalISel => Pass::named(<&str>::from(Selector::SelectionDAG)),
            selector => Pass::named(<&str>::from(selector)),
        }
    }

    fn is_cured_by(&mut self, switch: &str) -> bool {
        self.inquiry.fails_with(&self.llvm.with_more(&words(switch))) == Some(false)
    }

    fn run_with(&self, flags: &[String]) -> Option<phizz_harness::tool::Run> {
        let Inquiry { case, target, .. } = *self.inquiry;
        self.llvm.run_batch(std::slice::from_ref(case), target, flags).ok()?.ok()
    }

    fn messages_with(&self, flags: &[&str]) -> String {
        let flags = Vec::from_iter(flags.iter().map(|&flag| flag.to_owned()));
        self.run_with(&flags).map(|run| run.messages).unwrap_or_default()
    }

    fn output_after(&self, passes: usize) -> Option<Module> {
        let run = self.run_with(&limit(passes as isize))?;
        self.read(&crate::outside::output_of(Ok(run)).ok()?)
    }

    fn read(&self, text: &[u8]) -> Option<Module> {
        refines::read(text, self.llvm.release, &self.inquiry.case.module).ok()
    }

    /// Whether a module still does what the case does. `None` if the reference cannot tell.
    fn holds(&self, module: &Module) -> Option<bool> {
        let case = self.inquiry.case;
        // A wave's function has become a shader, which takes other arguments.
        let own = &case.module.functions[case.entry];
        let types = |it: &Function| Vec::from_iter(it.signature.passed().map(|it| it.ty));
        (types(&module.functions[module.function_named(&own.name)?]) == types(own)).then_some(())?;
        let verdict = refines::judge(case, module);
        verdict.skip().is_none().then_some(verdict.problem.is_none())
    }
}

fn words(switch: &str) -> Vec<String> {
    switch.split(' ').map(String::from).collect()
}
