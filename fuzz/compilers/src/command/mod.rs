//! Any command that turns the LLVM IR in `{in}` into a relocatable ELF object `{out}`.
//!
//! What it takes is found by trial, once for each target: its release's text, its layout, and
//! whether it has wide integers, floats and vectors. No [probe](probes) has what the user ruled out.

mod probes;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::OnceLock;

use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Counters, INPUT, OUTPUT, Recipe, Support};
use phizz_harness::tool::{self, End, Limits, Run};
use phizz_harness::verdict::Problem;
use phizz_harness::{Error, Target, loader};
use phizz_ir::float::Format;
use phizz_ir::opaque::IntrinsicOracle;
use phizz_ir::text::{self, Release};
use phizz_ir::{Module, Program, Type};
use phizz_programs::features::{Feature, Selection};
use phizz_programs::generate::Features;
use strum::VariantArray;

use super::llvm;
use super::llvm::floats::{Sse2, loosening};
use super::outside::{NOT_RUN, is_position_independent, output_of};

pub struct Command {
    line: String,
    words: Vec<String>,
    flags: Vec<String>,
    limits: Limits,
    /// The targets that the user named. Nothing in an object tells some targets apart.
    named: Vec<Target>,
    /// `None` unless it is to get generated programs.
    selection: Option<Selection>,
    abilities: [OnceLock<Result<Abilities, String>>; Target::COUNT],
}

struct Abilities {
    first_probe: &'static str,
    release: Release,
    limits: Limits,
    support: Support,
    /// A flag that loosens arithmetic on floats.
    loosening: Option<String>,
    sse2: Sse2,
}

impl Command {
    /// `line` is split as a shell would split it, but is not given to one. `flags` follow it.
    pub fn new(
        line: &str,
        flags: &[String],
        named: &[Target],
        limits: Limits,
    ) -> Result<Command, Error> {
        let error =
            |problem: &str| Err(Error::Compiler { name: line.into(), problem: problem.into() });
        let Some(words) = shlex::split(line) else { return error("a quote is not closed") };
        if !line.contains(INPUT) || !line.contains(OUTPUT) {
            return error("a command needs both {in} and {out}");
        } else if words.is_empty() {
            return error("it is only a comment");
        } else if tool::locate(&words[0]).is_none() && Path::new(&words[0]).is_file() {
            return error(&super::not_found(&words[0]));
        } else if tool::locate(&words[0]).is_none() {
            return error("its program is neither a file nor on the path");
        }
        let (flags, named) = (flags.to_vec(), named.to_vec());
        Ok(Command {
            line: line.into(),
            words,
            flags,
            limits,
            named,
            selection: None,
            abilities: Default::default(),
        })
    }

    /// Only its input and its output are left to fill in.
    fn words_for(&self, target: Target) -> impl Iterator<Item = String> {
        let fill = move |word: &String| {
            word.replace("{target}", target.name).replace("{triple}", target.triple)
        };
        self.words.iter().chain(&self.flags).map(fill)
    }

    fn run(&self, text: &str, target: Target, seconds: u64) -> std::io::Result<Run> {
        let command = |input: &Path, output: &Path| {
            let fill = |word: String| {
                OsString::from(
                    word.replace(INPUT, &input.to_string_lossy())
                        .replace(OUTPUT, &output.to_string_lossy()),
                )
            };
            self.words_for(target).map(fill).collect()
        };
        tool::run(command, text.as_bytes(), seconds, self.limits)
    }

    /// One module of a batch, and its text.
    fn prepare(&self, batch: &[Case], target: Target) -> Result<(Module, String), Problem> {
        let abilities = self.abilities(target).map_err(Problem::refused)?;
        let reader = llvm::Reader {
            release: abilities.release,
            target,
            layout: Some(abilities.support.layout_on(target)),
            has_scalable_vectors: abilities.support.vector_lengths.is_some(),
            vector_lengths: abilities.support.vector_lengths.clone().unwrap_or(0..=u32::MAX),
            loosening: abilities.loosening.as_deref(),
            is_for_hsa: false,
        };
        let compiles = |text: &str, _| output_of(self.run(text, target, 20)).is_ok();
        abilities.sse2.check(batch, target, &compiles)?;
        let module = reader.module(batch)?;
        Ok((module.clone(), reader.text(module)?))
    }

    /// A probe as the command gets it.
    fn spelt(source: &str, release: Release, target: Target) -> Result<String, Problem> {
        let mut module = text::parse(source).expect("a probe is valid").module;
        module.types.set_layout(llvm::layout(release, target));
        let reader = llvm::Reader {
            release,
            target,
            layout: None,
            has_scalable_vectors: false,
            vector_lengths: 0..=u32::MAX,
            loosening: None,
            is_for_hsa: false,
        };
        reader.text(module)
    }

    /// The object that it makes of a probe.
    fn attempt(&self, source: &str, release: Release, target: Target) -> Result<Vec<u8>, String> {
        let compile = |text: String| match self.run(&text, target, 20) {
            // It may run another program for each target, and lack only this one.
            Ok(Run { end: End::Status(status), messages }) if NOT_RUN.contains(&status) => {
                Err(Problem::refused(messages))
            }
            run => output_of(run),
        };
        let object = Command::spelt(source, release, target).and_then(compile);
        let object = object.map_err(|problem| {
            problem.to_string().lines().take(4).collect::<Vec<_>>().join("\n")
        })?;
        loader::load(&object, target).map_err(|error| error.to_string())?;
        Ok(object)
    }

    /// What went wrong with a probe, and then the probe.
    fn with_program(problem: String, source: &str, release: Release, target: Target) -> String {
        let text = Command::spelt(source, release, target).unwrap_or_else(|_| source.into());
        format!("{}\nThe program was:\n{}", problem.trim_end(), text.trim_end())
    }

    /// The release whose text it reads, and the selection under which it took the first probe.
    /// For a user's files, such as a finding of a restricted campaign, the plainest form will do.
    fn first_probe(&self, target: Target) -> Result<(Release, Selection), String> {
        let selections = self.selection.map_or(probes::plainer_selections().into(), |it| vec![it]);
        let mut first_failure = None;
        for selection in selections {
            let source = probes::first(selection);
            for release in probes::releases(source) {
                match self.attempt(source, release, target) {
                    Ok(_) => return Ok((release, selection)),
                    Err(problem) => _ = first_failure.get_or_insert((problem, source, release)),
                }
            }
        }
        let (mut problem, source, release) = first_failure.expect("there is a release");
        // Among targets that nobody named, once is enough.
        if self.named.contains(&target) || Target::all().next() == Some(target) {
            problem = Command::with_program(problem, source, release, target);
            problem +=
                "\nIf it lacks a part of that, rule it out with --without; see `phizz features`.";
        }
        Err(format!("it makes no {target} object of a small function: {problem}"))
    }

    fn abilities(&self, target: Target) -> Result<&Abilities, &String> {
        self.abilities[target.index()].get_or_init(|| self.probe(target)).as_ref()
    }

    fn probe(&self, target: Target) -> Result<Abilities, String> {
        let is_plain = target.llvm.required.is_none();
        if !is_plain && !self.named.contains(&target) {
            return Err(format!("a command is tested for {target} only if --target names it"));
        }
        let words = llvm::words(&self.words).chain(llvm::words(&self.flags));
        llvm::misreading(target, words.clone()).map_or(Ok(()), Err)?;
        let (release, selection) = self.first_probe(target)?;
        let first_probe = probes::first(selection);
        let attempt = |forms| self.attempt(probes::form(forms, selection)?, release, target).ok();
        let mut support = Support {
            takes_batches: true,
            takes_address_spaces: !target.is_wave(),
            is_position_independent: is_position_independent(self),
            release: Some(release),
            // It may be newer than the text that it reads.
            producer: loader::Producer {
                releases: release.0..=u32::MAX,
                words: words.map(String::from).collect(),
                keeps_library_calls: false,
            },
            ..Support::default()
        };
        if let Some(object) = attempt(probes::WIDE)
            && let Ok(data) = loader::load(&object, target).map(|linked| linked.image.globals)
        {
            let places = [1, 2].map(|value| data.iter().position(|&byte| byte == value));
            if let [Some(first), Some(second)] = places {
                let (usual, bytes) = (llvm::layout(release, target), second.abs_diff(first) as u64);
                support.layout =
                    format!("{usual}-i128:{}", 8 * bytes.next_power_of_two()).parse().ok();
            }
            if support.layout.is_some() || !selection.allows(Feature::Memory) {
                support.widest_integer = 128;
            }
        }
        support.fixed_vectors = target.has_fixed_vectors && attempt(probes::VECTORS).is_some();
        support.vector_lengths = target.scalable_vectors.and_then(|vectors| {
            let object = attempt(probes::SCALABLE)?;
            Some(vectors.promised_by(&String::from_utf8_lossy(&object)))
        });
        let has_vectors = support.fixed_vectors || support.vector_lengths.is_some();
        for (feature, forms, is_tried) in [
            (Features::WIDE_INTEGERS, probes::WIDER, support.widest_integer == 128),
            (Features::OUTSIDE_CALLS, probes::OUTSIDE_CALL, true),
            (Features::FIXED_POINT, probes::FIXED_POINT, true),
            (Features::ATOMICS, probes::ATOMICS, true),
            (Features::DYNAMIC_ALLOCAS, probes::DYNAMIC_ALLOCAS, true),
            (Features::INVOKES, probes::INVOKES, true),
            (Features::STRINGS, probes::STRINGS, true),
            (Features::VECTOR_INTRINSICS, probes::VECTOR_INTRINSICS, has_vectors),
            (Features::POINTER_VECTORS, probes::POINTER_VECTORS, has_vectors),
        ] {
            support.features.set(feature, is_tried && attempt(forms).is_some());
        }
        let words = [&self.words[..], &self.flags].concat();
        let loosening = loosening(&words).map(String::from);
        let sse2 = match probes::SSE2_FEATURES.into_iter().all(|feature| selection.allows(feature))
        {
            true => Sse2::default(),
            false => Sse2::presumed(target, &words),
        };
        let compiles = |text: &str, _| output_of(self.run(text, target, 20)).is_ok();
        if !selection.allows(Feature::Floats)
            || loosening.is_some()
            || !sse2.is_exact(String::new(), target, &compiles)
        {
            support.features.remove(Features::FLOATS);
        } else if let Some(source) = probes::form(probes::FLOATS, selection) {
            self.probe_floats(source, &mut support, target);
        }
        Ok(Abilities {
            first_probe,
            release,
            support,
            loosening,
            sse2,
            limits: self.limits.scaled_by(|| drop(self.attempt(first_probe, release, target))),
        })
    }

    /// Tries each format that LLVM has on the target. Arithmetic needs `float` and `double`.
    fn probe_floats(&self, source: &str, support: &mut Support, target: Target) {
        let settings = support.clone().settings(target);
        let fails = |&format: &Format| {
            let source = source.replace("double", format.into());
            self.attempt(&source, settings.release, target).is_err()
        };
        let usual = [Format::Single, Format::Double];
        if !usual.iter().any(fails) {
            let is_tried =
                |it: &Format| !usual.contains(it) && settings.takes_floats(Type::Float(*it));
            support.lacking_formats =
                Format::VARIANTS.iter().copied().filter(is_tried).filter(fails).collect();
            support.features.insert(Features::FLOAT_ARITHMETIC);
        }
    }
}

impl Compiler for Command {
    fn name(&self) -> &str {
        &self.line
    }

    fn flags(&self) -> &[String] {
        &self.flags
    }

    fn intrinsic_oracle(&self) -> Option<Arc<dyn IntrinsicOracle>> {
        Some(crate::llvm::default_oracle())
    }

    fn files(&self) -> Vec<PathBuf> {
        self.words
            .iter()
            .filter_map(|word| tool::locate(word).or(tool::locate(&format!("./{word}"))))
            .collect()
    }

    fn refusal(&self, target: Target) -> Option<String> {
        self.abilities(target).err().cloned()
    }

    fn breakdown(&self, target: Target) -> Option<String> {
        let &Abilities { first_probe, release, .. } = self.abilities(target).ok()?;
        let problem = self.attempt(first_probe, release, target).err()?;
        Some(Command::with_program(problem, first_probe, release, target))
    }

    fn expect(&mut self, selection: Selection) {
        self.selection = Some(selection);
    }

    fn support(&self, target: Target) -> Support {
        self.abilities(target)
            .map_or_else(|_| Support::default(), |abilities| abilities.support.clone())
    }

    fn text(&self, program: &Program) -> String {
        let releases =
            self.abilities.iter().filter_map(|probed| Some(probed.get()?.as_ref().ok()?.release));
        text::for_release(program, releases.min().unwrap_or(Release::NEWEST))
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        _: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        let abilities = self.abilities(target).map_err(Problem::refused)?;
        let (_, text) = self.prepare(batch, target)?;
        output_of(self.run(&text, target, abilities.limits.seconds(batch)))
    }

    fn compile_text(&self, text: &[u8], target: Option<Target>) -> Result<Vec<u8>, Problem> {
        let target = target.ok_or_else(|| Problem::unsupported("a command needs a target"))?;
        let limits = self.abilities(target).map_or(self.limits, |it| it.limits);
        output_of(self.run(&String::from_utf8_lossy(text), target, limits.seconds_for_text(text)))
    }

    fn recipe(&self, case: &Case, target: Target) -> Option<Recipe> {
        let (abilities, batch) = (self.abilities(target).ok()?, std::slice::from_ref(case));
        let (module, text) = self.prepare(batch, target).ok()?;
        Some(Recipe {
            words: self.words_for(target).collect(),
            older_texts: llvm::older_texts(&module, &text, abilities.release, target),
            text,
            seconds: abilities.limits.seconds(batch),
            back_end: None,
        })
    }

    fn disassembly(&self, case: &Case, target: Target) -> Option<String> {
        let object =
            self.compile(std::slice::from_ref(case), target, &mut Counters::default()).ok()?;
        llvm::disassemble(&object, target, llvm::objdumps())
    }
}
