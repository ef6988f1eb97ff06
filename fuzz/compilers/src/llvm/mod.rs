//! LLVM's `llc` and `opt`, or a wrapper that takes their options, as compilers under test.

mod amdgpu;
mod blame;
mod input;
#[cfg(feature = "verify")]
mod proofs;
mod settings;

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Counters, Inquiry, Support};
use phizz_harness::source::has_feature;
use phizz_harness::tool::{self, End, Limits, Run};
use phizz_harness::verdict::{Pass, Problem};
use phizz_harness::{Error, Target};
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::text::{self, Release};
use phizz_ir::{Function, Program, Triple};
use phizz_programs::generate::Features;

pub(super) use self::input::Reader;
pub(super) use self::settings::layout;
use super::outside::{is_position_independent, output_of};

/// The releases that are looked for, by names such as `llc-22`.
const RELEASES: std::ops::RangeInclusive<u32> = Release::OLDEST.0..=Release::NEWEST.0 + 8;
pub(super) const SCALABLE_PROBE: &str = "define <vscale x 4 x i32> @f(<vscale x 4 x i32> %x) {
    %y = mul <vscale x 4 x i32> %x, %x\nret <vscale x 4 x i32> %y\n}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tool {
    Llc,
    Opt,
}

#[derive(Clone)]
pub struct Llvm {
    program: String,
    tool: Tool,
    release: Release,
    version: String,
    limits: Limits,
    flags: Vec<String>,
    learnt: [Learnt; Target::COUNT],
}

/// What is found out about one target when it is first needed.
#[derive(Clone, Default)]
struct Learnt {
    refusal: OnceLock<Option<String>>,
    has_scalable_vectors: OnceLock<bool>,
    rotation: OnceLock<Vec<Llvm>>,
}

impl Llvm {
    /// Fails unless `program` runs, and says which release it belongs to.
    pub fn new(program: &str, flags: &[String], limits: Limits) -> Result<Llvm, Error> {
        let error = |problem: String| Error::Compiler { name: program.into(), problem };
        let Some(path) = tool::locate(program) else {
            return Err(error(super::NOT_FOUND.into()));
        };
        let ask = |option: &str| {
            let run = tool::run(|_, _| vec![program.into(), option.into()], &[], 20, limits);
            run.map_or_else(|cause| cause.to_string(), |run| run.messages)
        };
        let banner = ask("--version");
        let version = banner.split_once("LLVM version ").and_then(|(_, rest)| rest.lines().next());
        let release =
            version.and_then(|version| version.split('.').next()?.parse().ok()).map(Release);
        let (Some(version), Some(release)) = (version, release) else {
            let said = banner.lines().next().unwrap_or("nothing");
            return Err(error(format!(
                "it is no llc or opt: to `--version` it says `{said:.200}`. {}",
                super::OTHER_COMMANDS
            )));
        };
        if release < Release::OLDEST {
            return Err(error(format!(
                "LLVM {version} is older than release {}",
                Release::OLDEST.0
            )));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_opt = !name.starts_with("llc") && ask("--help").contains("modular optimizer");
        let llvm = Llvm {
            program: program.into(),
            tool: if is_opt { Tool::Opt } else { Tool::Llc },
            release,
            version: format!("LLVM {version}"),
            limits: limits.scaled_by(|| drop(ask("--version"))),
            flags: flags.to_vec(),
            learnt: Default::default(),
        };
        if let Some(triple) = llvm.triple_in_flags().filter(|_| llvm.chosen_targets().is_empty()) {
            let targets = Vec::from_iter(Target::all().map(|it| format!("{it} ({})", it.triple)));
            let targets = targets.join(", ");
            return Err(error(format!(
                "no target runs code for `{triple}`. The targets are {targets}"
            )));
        }
        Ok(llvm)
    }

    /// The releases of a tool that are on the path.
    pub fn installed(tool: Tool) -> &'static [Llvm] {
        static FOUND: [OnceLock<Vec<Llvm>>; 2] = [const { OnceLock::new() }; 2];
        let find = |release| Llvm::new(&format!("{tool}-{release}"), &[], Limits::default()).ok();
        FOUND[tool as usize].get_or_init(|| RELEASES.filter_map(find).collect())
    }

    fn with_flags(&self, flags: Vec<String>) -> Llvm {
        let (program, version) = (self.program.clone(), self.version.clone());
        Llvm { program, version, flags, learnt: Default::default(), ..*self }
    }

    fn rotation(&self, target: Target) -> &[Llvm] {
        self.learnt[target.index()].rotation.get_or_init(|| {
            let rotation = match self.tool {
                Tool::Llc => {
                    target.llvm.rotation.iter().map(|it| it.flags(self.release.0)).collect()
                }
                Tool::Opt => settings::opt_rotation(self.release),
            };
            rotation.into_iter().map(|flags| self.with_flags(flags)).collect()
        })
    }

    pub fn release(&self) -> Release {
        self.release
    }

    fn triple_in_flags(&self) -> Option<&str> {
        settings::split(&self.flags, "mtriple").0.pop()
    }

    /// The triple that stands for the one in its flags, if that is for this target.
    fn triple_for(&self, target: Target) -> Option<String> {
        let triple = self.triple_in_flags().filter(|it| target.has_processor_of(it))?;
        let is_any_system = self.tool == Tool::Opt || target.is_wave();
        if is_any_system { Some(triple.into()) } else { target.runnable_form_of(triple) }
    }

    /// The flags that make it take a text for a target, if the text has this triple. The triple's is first.
    fn target_flags(&self, target: Target, own: Option<&Triple>) -> Vec<String> {
        let own =
            own.filter(|it| it.has_architecture() && !target.is_wave()).map(Triple::to_string);
        let triple = self.triple_for(target).or(own).unwrap_or(target.triple.into());
        let [processor, features] = settings::defaults(target, self.release, &self.flags);
        let flags = [("mtriple", Some(triple)), ("mcpu", processor), ("mattr", features)];
        flags.into_iter().filter_map(|(name, value)| Some(format!("-{name}={}", value?))).collect()
    }

    /// Flags would add to the features that a program's functions have chosen. So if any has chosen,
    /// the others get the target's defaults as attributes, and the flags must leave those out.
    fn with_defaults<'a>(&self, batch: &'a [Case], target: Target) -> Cow<'a, [Case]> {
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

    /// The user's flags come after `before`, which stands for their triple, and before `after`.
    fn run(
        &self,
        text: &[u8],
        [before, after]: [&[String]; 2],
        seconds: u64,
    ) -> std::io::Result<Run> {
        let command = |input: &Path, output: &Path| {
            let mut words = [std::slice::from_ref(&self.program), before].concat();
            words.extend(
                [if self.tool == Tool::Llc { "-filetype=obj" } else { "-S" }, "-o"]
                    .map(String::from),
            );
            let mut words = Vec::from_iter(
                words.into_iter().map(OsString::from).chain([output.into(), input.into()]),
            );
            let own = settings::split(&self.flags, "mtriple").1;
            words.extend(own.into_iter().chain(after).map(OsString::from));
            words
        };
        tool::run(command, text, seconds, self.limits)
    }

    fn run_batch(
        &self,
        batch: &[Case],
        target: Target,
        extra: &[String],
    ) -> Result<std::io::Result<Run>, Problem> {
        let layout = (self.tool == Tool::Llc).then(|| settings::layout(self.release, target));
        let has_scalable_vectors = self.has_scalable_vectors(target);
        let reader = Reader { release: self.release, target, layout, has_scalable_vectors };
        let batch = self.with_defaults(batch, target);
        let module = reader.module(&batch)?;
        let mut flags = self.target_flags(target, module.preamble.triple.as_ref());
        flags.truncate(if let Cow::Owned(_) = batch { 1 } else { usize::MAX });
        let text = reader.text(module)?;
        Ok(self.run(text.as_bytes(), [&flags, extra], self.limits.seconds(&batch)))
    }

    /// What it says if it does not take a small text.
    fn complaint(&self, text: &str, target: Target) -> Option<String> {
        let flags = self.target_flags(target, None);
        match self.run(text.as_bytes(), [&flags, &[]], self.limits.seconds(&[])) {
            Ok(Run { end: End::Success(Some(_)), messages })
                if !messages.contains("is not a recognized") =>
            {
                None
            }
            Ok(Run { end: End::Late(_), .. }) => Some("it does not finish".into()),
            Ok(Run { messages, .. }) => {
                Some(messages.lines().next().unwrap_or("it writes nothing").into())
            }
            Err(cause) => Some(cause.to_string()),
        }
    }

    fn probe(&self, target: Target) -> Option<String> {
        if self.tool == Tool::Opt && target.is_wave() {
            return Some(format!("an opt is not tested for {target}"));
        } else if let Some(triple) =
            self.triple_in_flags().filter(|_| self.triple_for(target).is_none())
        {
            return Some(format!("its flags choose `{triple}`, which is not for {target}"));
        }
        let said = self.complaint("define void @f() {\n  ret void\n}\n", target)?;
        Some(format!("it fails on an empty function for {target}: {said}"))
    }

    /// Only a trial tells whether a processor that the flags name has them.
    fn has_scalable_vectors(&self, target: Target) -> bool {
        let learn = || match target.scalable_vectors {
            Some(_) => {
                target.llvm.required.is_some() || self.complaint(SCALABLE_PROBE, target).is_none()
            }
            None => target.relatives().filter_map(|it| it.scalable_vectors).any(|vectors| {
                let lists = settings::split(&self.flags, "mattr").0;
                lists
                    .iter()
                    .flat_map(|it| it.split(','))
                    .any(|it| phizz_platform::fits(vectors.features, it))
            }),
        };
        *self.learnt[target.index()].has_scalable_vectors.get_or_init(learn)
    }
}

/// What the first of these `llvm-objdump`s that exists makes of an object.
pub(super) fn disassemble(
    object: &[u8],
    target: Target,
    programs: impl IntoIterator<Item = String>,
) -> Option<String> {
    let program = programs.into_iter().find_map(|name| tool::locate(&name))?;
    let options = ["-dr", "--no-show-raw-insn"]
        .iter()
        .chain(target.llvm.disassembly_flags)
        .map(OsString::from);
    let command = |input: &Path, _: &Path| {
        [program.clone().into(), input.into()].into_iter().chain(options.clone()).collect()
    };
    let listing = tool::run(command, object, 20, Limits::default()).ok()?.messages;
    Some(listing[listing.find("Disassembly")?..].into())
}

pub(super) fn objdumps() -> impl Iterator<Item = String> {
    RELEASES.rev().map(|release| format!("llvm-objdump-{release}")).chain(["llvm-objdump".into()])
}

impl Compiler for Llvm {
    fn name(&self) -> &str {
        &self.program
    }

    fn flags(&self) -> &[String] {
        &self.flags
    }

    fn version(&self) -> String {
        self.version.clone()
    }

    fn files(&self) -> Vec<PathBuf> {
        tool::locate(&self.program).into_iter().collect()
    }

    fn variant(&self, index: u64, target: Target) -> Option<&dyn Compiler> {
        let rotation = self.flags.is_empty().then(|| self.rotation(target))?;
        Some(&rotation[index as usize % rotation.len()])
    }

    fn mode(&self, target: Target) -> Option<&str> {
        (self.tool == Tool::Llc).then(|| settings::selector(target, &self.flags).into())
    }

    fn chosen_targets(&self) -> Vec<Target> {
        Target::all().filter(|&target| self.triple_for(target).is_some()).collect()
    }

    fn refusal(&self, target: Target) -> Option<String> {
        self.learnt[target.index()].refusal.get_or_init(|| self.probe(target)).clone()
    }

    fn breakdown(&self, target: Target) -> Option<String> {
        self.probe(target)
    }

    fn support(&self, target: Target) -> Support {
        let is_wide = target.llvm.wide_integers_since.is_some_and(|since| self.release.0 >= since);
        let mut features = Support::default().features;
        features.set(Features::SCALABLE_EXPANSIONS, self.release.0 >= 16);
        Support {
            features,
            widest_integer: if is_wide { 128 } else { 64 },
            fixed_vectors: target.has_fixed_vectors,
            is_position_independent: is_position_independent(self),
            release: Some(self.release),
            takes_batches: true,
            writes_ir: self.tool == Tool::Opt,
            extended_result_width: target.llvm.extended_result_width,
            scalable_vectors: self.has_scalable_vectors(target),
            ..Support::default()
        }
    }

    fn text(&self, program: &Program) -> String {
        text::for_release(program, self.release)
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        _: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        output_of(self.run_batch(batch, target, &[])?)
    }

    fn disassembly(&self, case: &Case, target: Target) -> Option<String> {
        let output =
            self.compile(std::slice::from_ref(case), target, &mut Counters::default()).ok()?;
        if self.tool == Tool::Opt {
            // Its first two lines name the temporary file.
            return String::from_utf8(output).ok()?.splitn(3, '\n').last().map(String::from);
        }
        let own = tool::locate(&self.program)?.canonicalize().ok()?.with_file_name("llvm-objdump");
        disassemble(&output, target, [own.to_string_lossy().into()].into_iter().chain(objdumps()))
    }

    fn attachments(&self, case: &Case, target: Target) -> Vec<(&'static str, String)> {
        let shader =
            target.lanes.and_then(|_| amdgpu::shaders(case.module.clone(), self.release).ok());
        shader.map(|text| ("shader.ll", text)).into_iter().collect()
    }

    fn relatives(&self, target: Target) -> Vec<Box<dyn Compiler>> {
        blame::relatives(self, target).into_iter().map(|it| Box::new(it) as _).collect()
    }

    fn culprit(&self, inquiry: &mut Inquiry) -> Option<Pass> {
        inquiry.failure.pass.clone().or_else(|| blame::bisect(self, inquiry))
    }

    #[cfg(feature = "verify")]
    fn prover(&self) -> Option<&dyn phizz_harness::compiler::proofs::Prover> {
        (self.tool == Tool::Opt).then_some(self)
    }
}
