//! LLVM's `llc` and `opt`, or a wrapper that takes their options, as compilers under test.

mod amdgpu;
mod blame;
mod input;
#[cfg(feature = "verify")]
mod proofs;
mod settings;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Counters, Inquiry, Support};
use phizz_harness::tool::{self, End, Limits, Run};
use phizz_harness::verdict::{Pass, Problem};
use phizz_harness::{Error, Target};
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::text::{self, Release};
use phizz_ir::{Preamble, Program};

pub(super) use self::input::Reader;
use self::input::names_sve;
use super::outside::{is_position_independent, output_of};

/// The releases that are looked for, by names such as `llc-22`.
const RELEASES: std::ops::RangeInclusive<u32> = Release::OLDEST.0..=Release::NEWEST.0 + 8;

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
    refusals: [OnceLock<Option<String>>; Target::COUNT],
    rotations: [OnceLock<Vec<Llvm>>; Target::COUNT],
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
        Ok(Llvm {
            program: program.into(),
            tool: if is_opt { Tool::Opt } else { Tool::Llc },
            release,
            version: format!("LLVM {version}"),
            limits: limits.scaled_by(|| drop(ask("--version"))),
            flags: flags.to_vec(),
            refusals: Default::default(),
            rotations: Default::default(),
        })
    }

    /// The releases of a tool that are on the path.
    pub fn installed(tool: Tool) -> &'static [Llvm] {
        static FOUND: [OnceLock<Vec<Llvm>>; 2] = [const { OnceLock::new() }; 2];
        let find = |release| Llvm::new(&format!("{tool}-{release}"), &[], Limits::default()).ok();
        FOUND[tool as usize].get_or_init(|| RELEASES.filter_map(find).collect())
    }

    fn with_flags(&self, flags: Vec<String>) -> Llvm {
        let (program, version) = (self.program.clone(), self.version.clone());
        Llvm {
            program,
            version,
            flags,
            refusals: Default::default(),
            rotations: Default::default(),
            ..*self
        }
    }

    fn rotation(&self, target: Target) -> &[Llvm] {
        self.rotations[target.index()].get_or_init(|| {
            let lines = match self.tool {
                Tool::Llc => settings::llc_rotation(self.release, target)
                    .into_iter()
                    .map(String::from)
                    .collect(),
                Tool::Opt => settings::opt_rotation(self.release),
            };
            lines
                .iter()
                .map(|line| self.with_flags(line.split(' ').map(String::from).collect()))
                .collect()
        })
    }

    pub fn release(&self) -> Release {
        self.release
    }

    /// The flags that make a tool take a text for a target, if the text has this preamble.
    fn target_flags(&self, target: Target, preamble: &Preamble) -> Vec<String> {
        let own = preamble.triple.as_ref().filter(|it| it.has_architecture() && !target.is_wave());
        let triple = own.map_or(target.triple.into(), ToString::to_string);
        [format!("-mtriple={triple}")]
            .into_iter()
            .chain(settings::features(target, &self.flags))
            .collect()
    }

    /// The user's flags come after `before`, and before `after`.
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
            words.extend(self.flags.iter().chain(after).map(OsString::from));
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
        let has_sve =
            target == Target::SVE || target == Target::AARCH64 && settings::names_sve(&self.flags);
        let reader = Reader { release: self.release, target, layout, has_sve };
        let mut module = reader.module(batch)?;
        let mut flags = self.target_flags(target, &module.preamble);
        if target == Target::SVE && module.functions.values().any(names_sve) {
            // A flag would add to the features that those functions have chosen.
            for features in
                flags.split_off(1).iter().filter_map(|flag| flag.strip_prefix("-mattr="))
            {
                let text = format!("\"target-features\"=\"{features}\"");
                let plain = module.functions.values_mut().filter(|it| !names_sve(it));
                for function in plain {
                    let is_chosen =
                        function.annotations.iter().any(|it| it.name() == "\"target-features\"");
                    function.annotations.extend(
                        (!is_chosen)
                            .then(|| Annotation::new(Slot::Function, Meaning::Processor, &text)),
                    );
                }
            }
        }
        let text = reader.text(module)?;
        Ok(self.run(text.as_bytes(), [&flags, extra], self.limits.seconds(batch)))
    }

    fn probe(&self, target: Target) -> Option<String> {
        if self.tool == Tool::Opt && target.is_wave() {
            return Some(format!("an opt is not tested for {target}"));
        }
        let text = b"define void @f() {\n  ret void\n}\n";
        let said = match self.run(
            text,
            [&self.target_flags(target, &Preamble::default()), &[]],
            self.limits.seconds(&[]),
        ) {
            Ok(Run { end: End::Success(Some(_)), messages })
                if !messages.contains("is not a recognized") =>
            {
                return None;
            }
            Ok(Run { end: End::Late(_), .. }) => "it does not finish".into(),
            Ok(Run { messages, .. }) => {
                messages.lines().next().unwrap_or("it writes nothing").into()
            }
            Err(cause) => cause.to_string(),
        };
        Some(format!("it fails on an empty function for {target}: {said}"))
    }
}

/// What the first of these `llvm-objdump`s that exists makes of an object.
pub(super) fn disassemble(
    object: &[u8],
    target: Target,
    programs: impl IntoIterator<Item = String>,
) -> Option<String> {
    let program = programs.into_iter().find_map(|name| tool::locate(&name))?;
    let processor = match target {
        Target::X86_64 => None,
        Target::AARCH64 | Target::SVE => Some("--mattr=+sve2,+v8.4a,+dotprod"),
        Target::WAVE32 => Some("--mcpu=gfx1030"),
        _ => Some("--mattr=+wavefrontsize64"),
    };
    let options = ["-dr", "--no-show-raw-insn"].into_iter().chain(processor).map(OsString::from);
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
        (self.tool == Tool::Llc).then(|| settings::selector(target, &self.flags))
    }

    fn refusal(&self, target: Target) -> Option<String> {
        self.refusals[target.index()].get_or_init(|| self.probe(target)).clone()
    }

    fn breakdown(&self, target: Target) -> Option<String> {
        self.probe(target)
    }

    fn support(&self, target: Target) -> Support {
        Support {
            widest_integer: if target.is_wave() { 64 } else { 128 },
            fixed_vectors: target.has_fixed_vectors,
            is_position_independent: is_position_independent(self),
            release: Some(self.release),
            takes_batches: true,
            writes_ir: self.tool == Tool::Opt,
            // On x86-64 it extends a boolean to a byte, and leaves bytes and words as they are.
            extended_result_width: match target {
                Target::X86_64 => |width| width.max(8),
                _ => |width| width.max(32),
            },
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
