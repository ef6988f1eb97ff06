//! How an LLVM tool is set up for each target, and what it is found to take there.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use phizz_harness::Target;
use phizz_harness::case::Case;
use phizz_harness::loader::{self, LoadError};
use phizz_harness::source::has_feature;
use phizz_harness::tool::{End, Run};
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::{Function, Triple};
use phizz_platform::{Setting, fits};
use phizz_programs::generate::Repertoire;

use super::input::{misreading, words};
use super::{Llvm, Tool, floats, passes, settings};

const EMPTY_PROBE: &str = "define void @f() {\n  ret void\n}\n";
pub const SCALABLE_PROBE: &str = "define <vscale x 4 x i32> @f(<vscale x 4 x i32> %x) {
    %y = mul <vscale x 4 x i32> %x, %x\nret <vscale x 4 x i32> %y\n}";

/// What is found out about one target when it is first needed.
#[derive(Clone, Default)]
pub struct Learnt {
    pub refusal: OnceLock<Option<String>>,
    has_scalable_vectors: OnceLock<bool>,
    /// What it makes of an empty function, by flags.
    objects: Arc<Mutex<BTreeMap<Vec<String>, Vec<u8>>>>,
    pub sse2: floats::Sse2,
    rotation: OnceLock<Vec<Llvm>>,
    pub repertoire: OnceLock<Option<Arc<Repertoire>>>,
}

/// Whether the tool wrote its output, and knew each processor and feature.
pub fn is_clean(run: &Run) -> bool {
    matches!(run.end, End::Success(Some(_))) && !run.messages.contains("is not a recognized")
}

impl Llvm {
    pub(super) fn rotation(&self, target: Target) -> &[Llvm] {
        self.learnt[target.index()].rotation.get_or_init(|| {
            let of_setting = |setting: &Setting| Llvm {
                intended_flags: Some(setting.intended_flags(self.release.0)),
                ..self.with_flags(setting.flags(self.release.0))
            };
            match self.tool {
                Tool::Llc => target.llvm.rotation.iter().map(of_setting).collect(),
                Tool::Opt => passes::rotation(self.release)
                    .into_iter()
                    .map(|it| self.with_flags(it))
                    .collect(),
            }
        })
    }

    pub(super) fn triple_in_flags(&self) -> Option<&str> {
        settings::split(&self.flags, "mtriple").0.pop()
    }

    /// The triple that stands for the one in its flags, if that is for this target.
    pub(super) fn triple_for(&self, target: Target) -> Option<String> {
        let triple = self.triple_in_flags().filter(|it| target.has_processor_of(it))?;
        let is_any_system = self.tool == Tool::Opt || target.is_wave();
        if is_any_system { Some(triple.into()) } else { target.runnable_form_of(triple) }
    }

    /// The flags that make it take a text for a target, if the text has this triple. The triple's is first.
    pub(super) fn target_flags(&self, target: Target, own: Option<&Triple>) -> Vec<String> {
        let own =
            own.filter(|it| it.has_architecture() && !target.is_wave()).map(Triple::to_string);
        let triple = self.triple_for(target).or(own).unwrap_or(target.triple.into());
        let [processor, features] = settings::defaults(target, self.release, &self.flags);
        let flags = [("mtriple", Some(triple)), ("mcpu", processor), ("mattr", features)];
        flags.into_iter().filter_map(|(name, value)| Some(format!("-{name}={}", value?))).collect()
    }

    /// Flags would add to the features that a program's functions have chosen. So if any has chosen,
    /// the others get the target's defaults as attributes, and the flags must leave those out.
    pub(super) fn with_defaults<'a>(&self, batch: &'a [Case], target: Target) -> Cow<'a, [Case]> {
        let has_chosen = |function: &Function| match target.llvm.required {
            Some(required) => has_feature(function, &[required.pattern]),
            None => function.annotations.has(&Meaning::Processor),
        };
        let is_open = |case: &Case| !case.module.functions.values().any(has_chosen);
        if target.is_wave() || batch.iter().all(is_open) {
            return batch.into();
        }
        let (mut batch, defaults) =
            (batch.to_vec(), settings::defaults(target, self.release, &self.flags));
        for case in batch.iter_mut().filter(|it| is_open(it) || target.llvm.required.is_some()) {
            for (name, value) in
                ["\"target-cpu\"", "\"target-features\""].into_iter().zip(&defaults)
            {
                let Some(text) = value.as_ref().map(|value| format!("{name}=\"{value}\"")) else {
                    continue;
                };
                let functions = case.module.functions.values_mut();
                for function in
                    functions.filter(|it| it.annotations.iter().all(|it| it.name() != name))
                {
                    function.annotations.extend([Annotation::new(
                        Slot::Function,
                        Meaning::Processor,
                        &text,
                    )]);
                }
            }
        }
        batch.into()
    }

    /// Its output for a small text, or else what it says.
    fn try_on(&self, text: &str, target: Target) -> Result<Vec<u8>, String> {
        self.try_with(text, &self.target_flags(target, None))
    }

    fn try_with(&self, text: &str, flags: &[String]) -> Result<Vec<u8>, String> {
        let run = self.run(text.as_bytes(), [flags, &[]], self.limits.seconds(&[]));
        let run = run.map_err(|cause| cause.to_string())?;
        match (is_clean(&run), run.end) {
            (true, End::Success(Some(output))) => Ok(output),
            (_, End::Late(_)) => Err("it does not finish".into()),
            _ => Err(run.messages.lines().next().unwrap_or("it writes nothing").into()),
        }
    }

    pub(super) fn learnt_refusal(&self, target: Target) -> Option<String> {
        self.learnt[target.index()].refusal.get_or_init(|| self.probe(target)).clone()
    }

    /// What its flags rule out by themselves.
    pub(super) fn evident_refusal(&self, target: Target) -> Option<String> {
        if self.tool == Tool::Opt && target.is_wave() {
            return Some(format!("an opt is not tested for {target}"));
        } else if let Some(triple) =
            self.triple_in_flags().filter(|_| self.triple_for(target).is_none())
        {
            return Some(format!("its flags choose `{triple}`, which is not for {target}"));
        }
        misreading(target, words(&self.flags)).filter(|_| self.tool == Tool::Llc)
    }

    pub(super) fn probe(&self, target: Target) -> Option<String> {
        if let cause @ Some(_) = self.evident_refusal(target) {
            return cause;
        }
        let said = match self.try_on(EMPTY_PROBE, target) {
            // A flag such as `-march` may choose another machine.
            Ok(object) if self.tool == Tool::Llc => match loader::load(&object, target) {
                Err(error @ LoadError::Unsupported(_)) => error.to_string(),
                _ => return None,
            },
            tried => tried.err()?,
        };
        Some(format!("it fails on an empty function for {target}: {said}"))
    }

    /// Whether its flags give every function scalable vectors. Only a trial tells what a processor has.
    pub(super) fn has_scalable_vectors(&self, target: Target) -> bool {
        let learn = || match target.scalable_vectors {
            Some(_) => {
                target.llvm.required.is_some()
                    || self.may_name_vectors() && self.try_on(SCALABLE_PROBE, target).is_ok()
            }
            None => (target.relatives().filter_map(|it| it.scalable_vectors))
                .any(|vectors| words(&self.flags).any(|word| fits(vectors.features, word))),
        };
        *self.learnt[target.index()].has_scalable_vectors.get_or_init(learn)
    }

    /// False if the flags replace the default features, and none of theirs could imply vectors. The
    /// name of each that does has a `v`.
    fn may_name_vectors(&self) -> bool {
        let [processors, features] = ["mcpu", "mattr"].map(|it| settings::split(&self.flags, it).0);
        !processors.is_empty() || features.is_empty() || features.iter().any(|it| it.contains('v'))
    }

    /// Defaults among the flags would add to the features that a function has chosen.
    pub(super) fn compiles(&self, text: &str, has_chosen: bool, target: Target) -> bool {
        let mut flags = self.target_flags(target, None);
        flags.truncate(if has_chosen { 1 } else { usize::MAX });
        self.try_with(text, &flags).is_ok()
    }

    /// The vector lengths that its flags promise, and the processors that these cases name.
    pub(super) fn vector_lengths(&self, batch: &[Case], target: Target) -> RangeInclusive<u32> {
        let Some(vectors) = target.relatives().find_map(|it| it.scalable_vectors) else {
            return 0..=u32::MAX;
        };
        let functions = batch.iter().flat_map(|case| case.module.functions.values());
        let attributes = functions.flat_map(|it| it.annotations.with(&Meaning::Processor));
        let named = attributes.filter_map(|it| it.text().strip_prefix("\"target-cpu\"="));
        let choices = named.map(|name| vec![format!("-mcpu={}", name.trim_matches('"'))]);
        let mut said = self.flags.join(" ").replace("-min ", "-min=").replace("-max ", "-max=");
        // An object says what it was made for.
        let mut objects =
            self.learnt[target.index()].objects.lock().unwrap_or_else(PoisonError::into_inner);
        let is_open = |_: &_| target.scalable_vectors.is_some() && target.llvm.required.is_none();
        for flags in BTreeSet::from_iter(
            choices.chain(self.may_name_vectors().then(|| self.flags.clone())).filter(is_open),
        ) {
            let make =
                |flags: &Vec<String>| self.with_flags(flags.clone()).try_on(EMPTY_PROBE, target);
            let object =
                objects.entry(flags).or_insert_with_key(|flags| make(flags).unwrap_or_default());
            said += &String::from_utf8_lossy(object);
        }
        vectors.promised_by(&said)
    }
}
