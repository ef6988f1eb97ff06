//! LLVM's `llc` and `opt`, or a wrapper that takes their options, as compilers under test.

mod amdgpu;
mod blame;
mod exhibit;
pub(super) mod floats;
mod hsa;
mod input;
mod intrinsics;
mod lit;
mod passes;
#[cfg(feature = "verify")]
mod proofs;
mod repertoire;
mod settings;
mod targets;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use phizz_harness::case::Case;
use phizz_harness::compiler::{
    Compiler, Counters, Culprit, Exhibit, HSA, Inquiry, Kernels, LitTool, Recipe, Support,
};
use phizz_harness::loader::Producer;
use phizz_harness::prober::Prober;
use phizz_harness::tool::{self, Limits, Run};
use phizz_harness::verdict::{Pass, Problem};
use phizz_harness::workers::locked;
use phizz_harness::{Error, Target};
use phizz_ir::opaque::IntrinsicOracle;
use phizz_ir::text::{self, Release};
use phizz_ir::{Module, Program, Triple};
use phizz_programs::generate::{Features, Repertoire};

pub(super) use self::input::{Reader, misreading, older_texts, words};
pub use self::intrinsics::default_oracle;
pub(super) use self::settings::layout;
use self::targets::Learnt;
pub(super) use self::targets::SCALABLE_PROBE;
use super::outside::{is_position_independent, output_of};

/// The releases that are looked for, by names such as `llc-22`.
const RELEASES: std::ops::RangeInclusive<u32> = Release::OLDEST.0..=Release::NEWEST.0 + 8;
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Tool {
    Llc,
    Opt,
}

impl Tool {
    /// Has it write what phizz judges.
    fn output_flag(self) -> &'static str {
        if self == Tool::Llc { "-filetype=obj" } else { "-S" }
    }
}

#[derive(Clone)]
pub struct Llvm {
    program: String,
    tool: Tool,
    release: Release,
    version: String,
    limits: Limits,
    flags: Vec<String>,
    /// Those that its turn in a rotation has on a host that runs every setting.
    intended_flags: Option<Vec<String>>,
    learnt: Arc<[Learnt; Target::COUNT]>,
    /// Whether it is one of the many of an audit, for which each probe would cost as much as the work.
    /// It is then probed only once something fails.
    is_probed_late: bool,
    /// The same for all its flags.
    prober: Arc<Prober>,
    /// Likewise: itself under each set of flags that a finding has needed, so that each is probed once.
    remembered: Arc<Mutex<BTreeMap<Vec<String>, Llvm>>>,
}

impl Llvm {
    /// Fails unless `program` runs, and says which release it belongs to.
    pub fn new(program: &str, flags: &[String], limits: Limits) -> Result<Llvm, Error> {
        let error = |problem: String| Error::Compiler { name: program.into(), problem };
        let Some(path) = tool::locate(program) else {
            return Err(error(super::not_found(program)));
        };
        let ask = |option: &str| {
            let run = tool::run(|_, _| vec![program.into(), option.into()], &[], 20, limits);
            run.map(|run| run.messages).map_err(|cause| error(cause.to_string()))
        };
        let banner = ask("--version")?;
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
        let is_opt = !name.starts_with("llc") && ask("--help")?.contains("modular optimizer");
        let llvm = Llvm {
            program: program.into(),
            tool: if is_opt { Tool::Opt } else { Tool::Llc },
            release,
            version: format!("LLVM {version}"),
            limits: limits.scaled_by(|| drop(ask("--version"))),
            flags: flags.to_vec(),
            intended_flags: None,
            learnt: Default::default(),
            is_probed_late: false,
            prober: Arc::new(Prober::new(|| None)),
            remembered: Arc::default(),
        };
        if let Some(triple) = llvm.triple_in_flags().filter(|_| llvm.chosen_targets().is_empty()) {
            let targets = Vec::from_iter(Target::all().map(|it| format!("{it} ({})", it.triple)));
            let targets = targets.join(", ");
            return Err(error(format!(
                "no target runs code for `{triple}`. The targets are {targets}"
            )));
        }
        Ok(Llvm { prober: intrinsics::oracle_beside(llvm.clone()), ..llvm })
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
            intended_flags: None,
            learnt: Default::default(),
            is_probed_late: false,
            prober: self.prober.clone(),
            remembered: self.remembered.clone(),
            ..*self
        }
    }

    /// As [`Llvm::with_flags`], with all that earlier calls have learnt.
    fn remembering(&self, flags: &[String]) -> Llvm {
        let fresh = || Llvm { remembered: Arc::default(), ..self.with_flags(flags.into()) };
        let known = locked(&self.remembered).entry(flags.into()).or_insert_with(fresh).clone();
        Llvm { remembered: self.remembered.clone(), ..known }
    }

    /// With further flags that change nothing of what it takes.
    fn with_more(&self, flags: &[String]) -> Llvm {
        Llvm { flags: [&self.flags, flags].concat(), ..self.clone() }
    }

    pub fn release(&self) -> Release {
        self.release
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
            words.extend([self.tool.output_flag(), "-o"].map(String::from));
            let mut words = Vec::from_iter(
                words.into_iter().map(OsString::from).chain([output.into(), input.into()]),
            );
            let own = settings::split(&self.flags, "mtriple").1;
            words.extend(own.into_iter().chain(after).map(OsString::from));
            words
        };
        tool::run_llvm(command, text, seconds, self.limits)
    }

    fn has_hsa_in_flags(&self) -> bool {
        self.triple_in_flags().is_some_and(|triple| is_hsa(&Triple::new(triple)))
    }

    fn is_for_hsa(&self, module: &Module, target: Target) -> bool {
        target.is_wave()
            && (self.has_hsa_in_flags()
                || module.needs_kernels()
                || module.preamble.triple.as_ref().is_some_and(is_hsa))
    }

    fn run_batch(
        &self,
        batch: &[Case],
        target: Target,
        extra: &[String],
    ) -> Result<std::io::Result<Run>, Problem> {
        let (reader, module, flags) = self.prepare(batch, target)?;
        let text = reader.text(module)?;
        Ok(self.run(text.as_bytes(), [&flags, extra], self.limits.seconds(batch)))
    }

    /// One module of a batch, what prints it, and the flags that choose its target.
    fn prepare(
        &self,
        batch: &[Case],
        target: Target,
    ) -> Result<(Reader<'_>, Module, Vec<String>), Problem> {
        let layout = (self.tool == Tool::Llc).then(|| settings::layout(self.release, target));
        let (has_scalable_vectors, vector_lengths) =
            (self.has_scalable_vectors(target), self.vector_lengths(batch, target));
        let (release, loosening) = (self.release, floats::loosening(&self.flags));
        let is_for_hsa = batch.iter().any(|case| self.is_for_hsa(&case.module, target));
        let reader = Reader {
            release,
            target,
            layout,
            has_scalable_vectors,
            vector_lengths,
            loosening,
            is_for_hsa,
        };
        let batch = self.with_defaults(batch, target);
        let compiles = |text: &str, has_chosen| self.compiles(text, has_chosen, target);
        if !floats::has_evident_sse2(&batch, target, &self.flags) {
            self.learnt[target.index()].sse2.check(&batch, target, &compiles)?;
        }
        let module = reader.module(&batch)?;
        let mut flags = self.target_flags(target, module.preamble.triple.as_ref());
        flags.truncate(if let Cow::Owned(_) = batch { 1 } else { usize::MAX });
        if is_for_hsa {
            flags[0] = format!("-mtriple={HSA}");
        }
        Ok((reader, module, flags))
    }
}

fn is_hsa(triple: &Triple) -> bool {
    triple.platform().any(|part| part == "amdhsa")
}

/// The triple of a text, if it is for this target.
fn stated_triple(text: &[u8], target: Target) -> Option<Triple> {
    phizz_harness::source::stated_triple(text).filter(|it| target.has_processor_of(&it.to_string()))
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
        Some(match self.tool {
            Tool::Llc => &rotation[index as usize % rotation.len()],
            Tool::Opt => &rotation[passes::turn(index)],
        })
    }

    fn mode(&self, target: Target) -> Option<&str> {
        (self.tool == Tool::Llc).then(|| settings::selector(target, &self.flags).into())
    }

    fn chosen_targets(&self) -> Vec<Target> {
        Target::all().filter(|&target| self.triple_for(target).is_some()).collect()
    }

    fn refusal(&self, target: Target) -> Option<String> {
        if self.is_probed_late { self.evident_refusal(target) } else { self.learnt_refusal(target) }
    }

    fn breakdown(&self, target: Target) -> Option<String> {
        self.learnt_refusal(target).map_or_else(|| self.probe(target), |_| None)
    }

    fn support(&self, target: Target) -> Support {
        let is_wide = target.llvm.wide_integers_since.is_some_and(|since| self.release.0 >= since);
        let mut features = Support::default().features | Features::OPTIONAL;
        features.set(Features::SCALABLE_EXPANSIONS, self.release.0 >= 16);
        features.set(Features::WIDE_INTEGERS, is_wide);
        let compiles = |text: &str, has_chosen| self.compiles(text, has_chosen, target);
        let is_exact = floats::loosening(&self.flags).is_none()
            && (self.is_probed_late
                || self.learnt[target.index()].sse2.is_exact(String::new(), target, &compiles));
        features.set(Features::FLOATS | Features::FLOAT_ARITHMETIC, is_exact);
        Support {
            features,
            widest_integer: if is_wide { 128 } else { 64 },
            fixed_vectors: target.has_fixed_vectors,
            is_position_independent: is_position_independent(self),
            release: Some(self.release),
            takes_batches: true,
            takes_address_spaces: true,
            kernels: match target.is_wave() {
                false => Kernels::Never,
                true if self.has_hsa_in_flags() => Kernels::Always,
                true => Kernels::OnRequest,
            },
            writes_ir: self.tool == Tool::Opt,
            extended_result_width: target.llvm.extended_result_width,
            producer: Producer {
                releases: self.release.0..=self.release.0,
                words: words(&self.flags).map(String::from).collect(),
                keeps_library_calls: true,
            },
            vector_lengths: self
                .has_scalable_vectors(target)
                .then(|| self.vector_lengths(&[], target)),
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
        if let Some(Some(cause)) =
            self.learnt[target.index()].refusal.get().filter(|_| self.is_probed_late)
        {
            return Err(Problem::refused(cause));
        }
        let run = self.run_batch(batch, target, &[])?;
        let is_suspect = self.is_probed_late && !run.as_ref().is_ok_and(targets::is_clean);
        let output = output_of(run);
        if let Some(cause) = is_suspect.then(|| self.learnt_refusal(target)).flatten() {
            return Err(Problem::refused(cause));
        }
        output.map_err(|problem| match problem {
            Problem::Failure(failure) if hsa::is_markers_fault(&failure, batch) => {
                Problem::unsupported(
                    "a marker that asks for a scalar register, of a value in a vector one",
                )
            }
            Problem::Failure(failure) => self.excuse_features(failure, batch, target),
            skip => skip,
        })
    }

    fn compile_text(&self, text: &[u8], target: Option<Target>) -> Result<Vec<u8>, Problem> {
        let mut flags = match target {
            Some(target) => self.target_flags(target, stated_triple(text, target).as_ref()),
            None => Vec::from_iter(self.triple_in_flags().map(|it| format!("-mtriple={it}"))),
        };
        // Defaults would add to the features that its functions have chosen.
        let has_chosen = String::from_utf8_lossy(text).contains("\"target-features\"");
        flags.truncate(if has_chosen { 1 } else { usize::MAX });
        output_of(self.run(text, [&flags, &[]], self.limits.seconds_for_text(text)))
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
        let make =
            if self.is_for_hsa(&case.module, target) { hsa::kernels } else { amdgpu::shaders };
        let shader = target.lanes.and_then(|_| make(case.module.clone(), self.release).ok());
        shader.map(|text| (exhibit::SHADER, text)).into_iter().collect()
    }

    fn recipe(&self, case: &Case, target: Target) -> Option<Recipe> {
        self.recipe_for(case, target)
    }

    fn exhibit(&self, case: &Case, target: Target, finishes: bool) -> Option<Exhibit> {
        self.exhibit_of(case, target, finishes)
    }

    fn make_standalone(&self, module: &mut Module, target: Target) {
        self.make_self_contained(module, target)
    }

    fn relatives(&self, target: Target) -> Vec<Box<dyn Compiler>> {
        blame::relatives::all(self, target).into_iter().map(|it| Box::new(it) as _).collect()
    }

    fn plainer(&self, target: Target, culprit: Option<&Pass>) -> Vec<Box<dyn Compiler>> {
        let all = blame::relatives::plainer(self, target, culprit);
        all.iter().map(|flags| Box::new(self.remembering(flags)) as _).collect()
    }

    fn culprit(&self, inquiry: &mut Inquiry) -> Option<Culprit> {
        blame::culprit(self, inquiry)
    }

    fn intrinsic_oracle(&self) -> Option<Arc<dyn IntrinsicOracle>> {
        Some(self.prober.clone())
    }

    fn repertoire(&self, target: Target) -> Option<Arc<Repertoire>> {
        self.learnt[target.index()].repertoire.get_or_init(|| self.find_repertoire(target)).clone()
    }

    fn lit(&self) -> Option<&dyn LitTool> {
        Some(self)
    }

    #[cfg(feature = "verify")]
    fn prover(&self) -> Option<&dyn phizz_harness::compiler::proofs::Prover> {
        (self.tool == Tool::Opt).then_some(self)
    }
}
