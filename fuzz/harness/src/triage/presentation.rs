//! Makes a finding of a minimal program: in its plainest form, with its blame, and with all the files
//! that a maintainer needs.

use phizz_programs::wrap::callable;

use super::MOST_VARIANTS;
use super::sighting::{Minimal, reduce};
use crate::blame::{self, Attribution, junk, pair};
use crate::case::Case;
use crate::compiler::{Compiler, Exhibit};
use crate::finding::draft::PAIR;
use crate::finding::{DISASSEMBLY, Excerpt, Folder, Form, Oddity, Outcomes, REDUCED};
use crate::reduce::{Failing, SameFailure};
use crate::reproduce::Reproduction;
use crate::setup::{Setup, quoted};
use crate::tester::Tester;
use crate::tool::Haste;
use crate::{Error, Target, targets};

const LIT_TEST: &str = "test.ll";
/// Every reproducer is tried on these too, so that campaigns on different targets can be merged.
const COMMON_TARGETS: [Target; 2] = [Target::X86_64, Target::AARCH64];

#[derive(Clone, Copy)]
pub struct Presentation<'a> {
    /// With the compiler under which the failure was met.
    pub setup: &'a Setup<'a>,
    /// All its variants come from this one.
    pub family: &'a dyn Compiler,
    pub targets: &'a [Target],
    pub original: &'a Case,
    pub owner: &'a str,
}

impl Presentation<'_> {
    pub fn of(&self, minimal: Minimal, form: Form, tester: &mut Tester) -> Result<Folder, Error> {
        let Minimal { failing, is_reduced, is_finished, .. } = minimal;
        let mut folder = match is_reduced {
            true => self.plainest(failing, form, tester)?,
            false => self.described(failing, form, None, tester),
        };
        folder.record.finding.assessment.reduced = Some(is_reduced && is_finished);
        Ok(folder)
    }

    fn plainest(&self, failing: Failing, form: Form, tester: &mut Tester) -> Result<Folder, Error> {
        let haste = Haste::ForInquiries.against(&failing.failure);
        let families = Haste::during_any(haste, || self.on_other_targets(&failing, tester.target));
        if let Some((compiler, case)) =
            Haste::during_any(haste, || failing.under_plainer_flags(tester))
        {
            let setup = &Setup { compiler: &*compiler, ..self.setup.clone() };
            let tester = &mut Tester::of(setup, tester.target)?;
            if let Some(mut plain) = failing.replaced_by(case, tester) {
                // A single pass does without what only led other passes to it.
                if compiler.support(tester.target).writes_ir && haste.is_none() {
                    plain = reduced_again(plain, tester)?;
                }
                let mut folder =
                    Presentation { setup, ..*self }.described(plain, form, Some(families), tester);
                folder.record.met_under = Some(self.setup.compiler.flags().into());
                return Ok(folder);
            }
        }
        Ok(self.described(failing, form, Some(families), tester))
    }

    /// A failure that was reduced has `families`.
    fn described(
        &self,
        failing: Failing,
        mut form: Form,
        families: Option<Outcomes>,
        tester: &mut Tester,
    ) -> Folder {
        let (haste, target) = (Haste::ForInquiries.against(&failing.failure), tester.target);
        let mut shown = Haste::during_any(haste, || failing.clone().standing_alone(tester));
        if haste.is_some() {
            shown.failure = failing.failure;
        }
        let attribution =
            Haste::during_any(haste, || Attribution::of(&shown.case, &shown.failure, tester));
        let Failing { case, failure } = &shown;
        if let Some(families) = families.filter(|_| self.family.tracer().is_none()) {
            form.marks.trail.follow(&attribution, families);
        }
        let mut folder =
            Folder::new(self.original, case, failure, target, form, self.setup, self.owner);
        folder.record.finding.attribute(&attribution, failure, &case.module);
        let name = &case.module.functions[case.entry].name;
        let change = attribution.culprit.and_then(|culprit| pair::of(&culprit.change?, name));
        folder.files.extend(change.map(|module| {
            (PAIR.into(), tester.compiler.text(&phizz_ir::Program { module, ..Default::default() }))
        }));
        attach(&mut folder, &shown, tester);
        folder
    }

    /// Whether it fails on one target of each family, under the same selector.
    fn on_other_targets(&self, Failing { case, failure }: &Failing, own: Target) -> Outcomes {
        let mut outcomes = Outcomes::from([(own.family.into(), true)]);
        let is_portable = self.family.tracer().is_none() && !case.module.needs_kernels();
        for &target in self.targets.iter().chain(&COMMON_TARGETS).filter(|_| is_portable) {
            let chosen = self.family.chosen_targets();
            if outcomes.contains_key(target.family)
                || !chosen.is_empty() && !chosen.contains(&target)
                || target.is_wave() != own.is_wave()
                || targets::obstacle(self.family, target).is_some()
            {
                continue;
            }
            let mut variants = (0..MOST_VARIANTS).map(|index| self.family.numbered(index, target));
            let own_compiler = self.setup.compiler;
            let alike = variants.clone().find(|it| {
                it.flags() == own_compiler.flags() && it.mode(target) == own_compiler.mode(own)
            });
            let mut moved = case.clone();
            moved.module.preamble.triple = None;
            moved.headers.target = Some(target.to_string());
            let fails = alike
                .or(variants.find(|it| it.mode(target) == own_compiler.mode(own)))
                .and_then(|compiler| {
                    blame::fails_with(
                        &moved,
                        failure,
                        compiler,
                        &mut Tester::new(compiler, target).ok()?,
                    )
                });
            outcomes.extend(fails.map(|fails| (target.family.into(), fails)));
        }
        outcomes
    }
}

fn reduced_again(failing: Failing, tester: &mut Tester) -> Result<Failing, Error> {
    let Some(mut judge) = SameFailure::of(&failing.case, tester) else { return Ok(failing) };
    let (case, _) = reduce(failing.case.clone(), &mut judge, Haste::ForSmallPrograms)?;
    Ok(failing.replaced_by(case, tester).unwrap_or(failing))
}

/// Adds what the compiler makes of the reproducer, and the means to see that without phizz.
fn attach(folder: &mut Folder, Failing { case, failure }: &Failing, tester: &mut Tester) {
    let (compiler, target, tested) = (tester.compiler, tester.target, callable(case));
    let finishes = !failure.is_compilers_hang() && failure.kind != crate::verdict::Kind::Crash;
    let listing = finishes.then(|| compiler.disassembly(&tested, target)).flatten();
    let files = listing
        .map(|text| (DISASSEMBLY, text))
        .into_iter()
        .chain(compiler.attachments(&tested, target));
    folder.files.extend(files.map(|(name, text)| (name.into(), text)));

    let finding = &mut folder.record.finding;
    if let Some((words, detail)) = junk::needed(&tested, failure, compiler, tester) {
        (finding.assessment.junk, finding.detail) = (Some(words), detail);
    }
    finding.assessment.junk =
        finding.assessment.junk.take().or_else(|| junk::above_lanes(&tested, failure));
    if let Some(exhibit) =
        compiler.exhibit(if target.is_wave() { &tested } else { case }, target, finishes)
    {
        let Exhibit { program, file, mut command, has_default_flags, output, link, test } = exhibit;
        finding.assessment.oddities.extend((!has_default_flags).then_some(Oddity::Flags));
        command.extend([file.unwrap_or(REDUCED), "-o", "-"].map(String::from));
        let output = output.map(|(text, language)| (text, language.into()));
        folder.record.excerpt = Some(Excerpt { program, command: quoted(&command), output, link });
        folder.files.insert(LIT_TEST.into(), test);
    }
    let (replay, reduced) = (&folder.record.command, &folder.files[REDUCED]);
    let files = Reproduction { tested: &tested, failure, compiler, replay, reduced }.files(tester);
    folder.files.extend(files.into_iter().flatten());
}
