//! The command line. The comments on its items are the text of `--help`.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use phizz_compilers::{Engine, engine};
use phizz_engine::{Fault, Pass, Switch};
use phizz_harness::Target;
use phizz_harness::campaign::Shard;
use phizz_harness::compiler::{Baseline, Compiler};
use phizz_harness::features::{Conflict, Feature, FeatureSet, Selection};
use phizz_harness::finding::DEFAULT_FOLDER;
use phizz_harness::setup::Setup;
use phizz_harness::targets::Targets;
use phizz_harness::tool::Limits;
use strum::VariantNames;

const EXIT_STATUSES: &str = "Exit status: 0, nothing wrong. 1, a finding, a failed run line or a refuted proof. \
    2, bad usage, bad input, a missing tool or a failing machine. 3, nothing could be checked, a \
    campaign skipped over a tenth of a target's programs, or a proof is bounded or unknown.";

/// Finds wrong code in compiler back ends
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUSES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Generate or mutate programs, compile and run them, and compare with the reference
    Fuzz(Fuzz),
    /// Make the same comparison on your own LLVM IR
    Check(Check),
    /// Check `run` lines with the reference interpreter alone
    Run(Run),
    /// Print the programs that `fuzz` would try
    Gen(Gen),
    /// Compile a file with the built-in engine
    Compile(Compile),
    /// Shrink a failing program to a few lines
    Reduce(Reduce),
    /// Prove that @tgt refines @src, or that the passes keep each function's meaning
    Verify(Verify),
    /// Merge the output folders of campaigns, and write HTML, Markdown and JUnit reports
    Report(Report),
    /// List the features that --only and --without take
    Features,
    /// List the faults that --plant can put in the engine
    Faults,
    /// Show which emulators and compilers work here
    Doctor,
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Fuzz {
    /// A target to test; may be repeated [default: all]
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',', value_parser = target())]
    pub targets: Vec<Target>,
    #[command(flatten)]
    pub series: Series,
    #[command(flatten)]
    pub features: FeatureNames,
    /// Stop after this many programs for each target, counted over all shards
    #[arg(long, value_name = "N", conflicts_with = "time")]
    pub programs: Option<u64>,
    /// Stop after this long, such as 90s, 10m or 8h
    #[arg(long, default_value = "10s", value_parser = duration)]
    pub time: Duration,
    /// Take only part I of N, counting from 0
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
    /// Also prove the engine's promotion with Z3, on one program in N
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", value_parser = value_parser!(u64).range(1..))]
    pub prove: Option<u64>,
    #[command(flatten)]
    pub baseline: BaselineName,
    /// Follow the compiler's coverage with --programs too, whose programs then vary from run to run
    #[arg(long, overrides_with = "no_feedback")]
    pub feedback: bool,
    /// Keep no programs, and steer by neither coverage nor changes from the baseline
    #[arg(long, overrides_with = "feedback")]
    pub no_feedback: bool,
    /// The folder of programs that campaigns keep and mutate [default: corpus, in --out]
    #[arg(long, value_name = "DIR", conflicts_with = "no_feedback")]
    pub corpus: Option<PathBuf>,
    /// The folder for findings, and for the state from which the same command resumes
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    pub out: PathBuf,
    /// Keep failures as they are, and group them by pass alone
    #[arg(long)]
    pub no_reduce: bool,
    #[command(flatten)]
    pub known: KnownPaths,
    #[command(flatten)]
    pub junit: Junit,
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub struct Report {
    /// The --out folders of campaigns, or folders that hold those
    #[arg(required = true, value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// The folder for the merged findings and the reports
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub known: KnownPaths,
}

#[derive(Args)]
pub struct KnownPaths {
    /// Bugs that fail no job: a folder that holds findings, or a file of signatures; may be repeated
    #[arg(long = "known", id = "known", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct BaselineName {
    /// The compiler before a change, under the same flags. A failure that it shares fails no job
    #[arg(long = "baseline", id = "baseline", value_name = "COMPILER")]
    name: Option<String>,
}

#[derive(Args)]
pub struct Junit {
    /// Also write the result to this file, as JUnit XML
    #[arg(long = "junit", id = "junit", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Check {
    /// Files, folders of .ll files, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// A target to test; may be repeated [default: the file's header or triple, or else all]
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',', value_parser = target())]
    pub targets: Vec<Target>,
    /// Check each file under the flags of each of its lit RUN lines for this llc or opt
    #[arg(long)]
    pub lit: bool,
    /// Reduce the failures, group them into bugs and save those, as `fuzz` does; --known implies it
    #[arg(long)]
    pub reduce: bool,
    #[command(flatten)]
    pub baseline: BaselineName,
    /// The folder for reduced findings, and for a batch of functions that fails only as a whole
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    pub out: PathBuf,
    #[command(flatten)]
    pub known: KnownPaths,
    #[command(flatten)]
    pub junit: Junit,
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub struct Reduce {
    /// A .ll file, an artifact of `cargo fuzz`, or - for standard input
    pub file: PathBuf,
    /// The file that holds the best result so far
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The target [default: the file's header or triple, or else the first that fails]
    #[arg(long, value_parser = target())]
    pub target: Option<Target>,
    /// A program that takes a candidate's path, and exits with 0 if that still fails
    #[arg(long, value_name = "SCRIPT", conflicts_with_all = ["compiler", "plant", "no_checkers", "flags"])]
    pub test: Option<PathBuf>,
    /// An argument for the script, before the path; may be repeated
    #[arg(long, value_name = "ARGUMENT", requires = "test", allow_hyphen_values = true)]
    pub test_arg: Vec<String>,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub struct Run {
    /// Files, folders of .ll files, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub length: VectorLength,
}

#[derive(Args)]
pub struct Verify {
    /// Files, folders of .ll files, or - for standard input
    #[arg(required_unless_present = "exhaustive", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// In place of files, prove the lane masks of every graph with up to this many edges
    /// [default: 5], or with `--target sve` every use of movprfx
    #[arg(long, value_name = "EDGES", num_args = 0..=1, default_missing_value = "5")]
    #[arg(conflicts_with_all = ["paths", "passes"], value_parser = value_parser!(u32).range(..=12))]
    pub exhaustive: Option<u32>,
    /// Take only part I of N of those graphs, counting from 0
    #[arg(long, value_name = "I/N", value_parser = shard, conflicts_with = "paths")]
    pub shard: Option<Shard>,
    /// The target that the passes work for [default: the file's header, or with an opt its triple,
    /// or else x86-64]
    #[arg(long, value_parser = target())]
    pub target: Option<Target>,
    /// Run and prove only these passes of the engine or of an opt, in this order [default:
    /// memopt,fold,promote,dce]
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub passes: Vec<String>,
    /// The most units of Z3's resource count for one question [default: 20000000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub effort: Option<u32>,
    /// The folder for counterexamples
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    pub out: PathBuf,
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub struct Gen {
    /// The target that the programs are for
    #[arg(long, default_value_t = Target::X86_64, value_parser = target())]
    pub target: Target,
    #[command(flatten)]
    pub series: Series,
    #[command(flatten)]
    pub features: FeatureNames,
    /// How many programs to put in the module
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    pub programs: u64,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub struct Compile {
    /// A file, or - for standard input
    pub file: PathBuf,
    /// One of the engine's targets [default: the file's header or triple]
    #[arg(long, value_parser = target())]
    pub target: Option<Target>,
    /// What to write [default: ir with --passes, or else asm]
    #[arg(long)]
    pub emit: Option<Emit>,
    /// Write to this file in place of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Run only these IR passes, in this order
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = one_of::<Pass>())]
    pub passes: Option<Vec<Pass>>,
    /// Print counts of the code, which is then written only with -o
    #[arg(long)]
    pub stats: bool,
    #[command(flatten)]
    pub engine: EngineOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// LLVM IR, after the IR passes
    Ir,
    /// Assembly that llvm-mc takes
    Asm,
    /// A relocatable ELF object
    Obj,
}

#[derive(Args)]
pub struct Series {
    /// Chooses the programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The mean number of IR instructions in a program
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub size: u32,
    /// Mutate the functions in this .ll file or folder; may be repeated
    #[arg(long, value_name = "PATH")]
    pub from: Vec<PathBuf>,
    /// Give the mutants of each file the flags of its lit RUN lines for this llc or opt
    #[arg(long, requires = "from")]
    pub lit: bool,
}

#[derive(Args)]
pub struct FeatureNames {
    /// Give programs these features, what they need, and no others. `phizz features` lists them
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = feature(), hide_possible_values = true)]
    only: Vec<Feature>,
    /// Give no program these features
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = feature(), hide_possible_values = true)]
    without: Vec<Feature>,
}

impl FeatureNames {
    pub fn selection(&self) -> Result<Selection, Conflict> {
        Selection::new(&self.only, &self.without)
    }
}

#[derive(Args)]
pub struct Jobs {
    /// The number of workers [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Jobs {
    pub fn count(&self) -> usize {
        self.jobs.map_or_else(cores, usize::from)
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[derive(Args)]
pub struct VectorLength {
    /// The length of scalable vectors [default: the file's header, or else 128; generated programs
    /// have each length that the compiler takes]
    #[arg(long = "vector-length", value_name = "BITS", value_parser = vector_length)]
    pub bits: Option<u32>,
}

#[derive(Args, Default)]
pub struct EngineOptions {
    /// Let the engine allocate at most this many registers of a class
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    registers: Option<u32>,
    /// Turn off one of the engine's improvements; may be repeated
    #[arg(long, value_name = "SWITCH", value_delimiter = ',', value_parser = one_of::<Switch>())]
    disable: Vec<Switch>,
    /// Plant a fault in the engine; may be repeated. `phizz faults` lists them
    #[arg(long, value_name = "FAULT", value_delimiter = ',', value_parser = one_of::<Fault>(), hide_possible_values = true)]
    plant: Vec<Fault>,
    /// Turn off the engine's checks of its own work, so that only execution finds a fault
    #[arg(long)]
    no_checkers: bool,
}

impl EngineOptions {
    pub fn engine(&self) -> Engine {
        Engine {
            planted: self.plant.iter().copied().collect(),
            is_unchecked: self.no_checkers,
            passes: None,
        }
    }

    pub fn setup<'a>(&self, compiler: &'a dyn Compiler) -> Setup<'a> {
        let mut setup = Setup {
            registers: self.registers,
            disabled: self.disable.iter().map(Switch::to_string).collect(),
            ..Setup::new(compiler)
        };
        if let Some(command) = std::env::args_os().next() {
            setup.command = command.to_string_lossy().into();
        }
        setup
    }
}

/// What is under test.
#[derive(Args)]
pub struct Subject {
    /// `engine`, `cranelift`, the name or path of an llc or opt, or a command with {in} and {out}
    #[arg(long, default_value = engine::NAME)]
    compiler: String,
    /// The most memory that an outside compiler may take, or 0 for no limit
    #[arg(long, value_name = "GIB", default_value_t = 4)]
    compiler_memory: u16,
    #[command(flatten)]
    pub engine: EngineOptions,
    #[command(flatten)]
    length: VectorLength,
    /// Flags for an outside compiler
    #[arg(last = true)]
    flags: Vec<String>,
}

impl Subject {
    pub fn setup<'a>(&self, compiler: &'a dyn Compiler) -> Setup<'a> {
        let mut setup = Setup { vector_length: self.length.bits, ..self.engine.setup(compiler) };
        setup.keep_promised_length(Target::all());
        setup
    }

    pub fn is_engine(&self) -> bool {
        self.compiler == engine::NAME
    }

    /// That the engine has only some targets is no news.
    pub fn targets(&self, compiler: &dyn Compiler, named: &[Target]) -> anyhow::Result<Targets> {
        let own = (self.is_engine() && named.is_empty()).then(engine::targets);
        let mut targets = Targets::choose(compiler, own.as_deref().unwrap_or(named))?;
        let lacking = |target: &Target| target.lacks_vector_length(self.length.bits?);
        targets
            .dropped
            .extend(targets.taken.iter().filter_map(|it| Some((it.to_string(), lacking(it)?))));
        targets.taken.retain(|target| lacking(target).is_none());
        anyhow::ensure!(!targets.taken.is_empty(), "no target has vectors of that length");
        Ok(targets)
    }

    fn limits(&self) -> Limits {
        let memory_bytes =
            (self.compiler_memory > 0).then(|| u64::from(self.compiler_memory) << 30);
        Limits { memory_bytes, ..Limits::default() }
    }

    /// Fails unless it can stand beside the compiler on the targets that are `taken`.
    pub fn baseline(
        &self,
        BaselineName { name }: &BaselineName,
        compiler: &dyn Compiler,
        [named, taken]: [&[Target]; 2],
        selection: Option<Selection>,
    ) -> anyhow::Result<Option<Baseline>> {
        let Some(name) = name.clone() else { return Ok(None) };
        let (named, limits) = (named.to_vec(), self.limits());
        let make = move |flags: &[String]| {
            let mut compiler = phizz_compilers::named(&name, flags, &named, limits)?;
            selection.into_iter().for_each(|selection| compiler.expect(selection));
            Ok(compiler)
        };
        let baseline = Baseline::new(&self.flags, make).context("--baseline")?;
        baseline.check(compiler, taken).context("--baseline")?;
        Ok(Some(baseline))
    }

    /// Fails unless the compiler takes all the `targets`.
    pub fn compiler(&self, targets: &[Target]) -> anyhow::Result<Box<dyn Compiler>> {
        self.compiler_for(None, targets)
    }

    /// The same, for generated programs if there is a selection.
    pub fn compiler_for(
        &self,
        selection: Option<Selection>,
        targets: &[Target],
    ) -> anyhow::Result<Box<dyn Compiler>> {
        let engine = self.engine.engine();
        let has_engine_options = self.engine.registers.is_some()
            || !self.engine.disable.is_empty()
            || engine != Engine::default();
        anyhow::ensure!(
            self.is_engine() || !has_engine_options,
            "--registers, --disable, --plant and --no-checkers are for the engine alone"
        );
        let mut named =
            phizz_compilers::named(&self.compiler, &self.flags, targets, self.limits())?;
        selection.into_iter().for_each(|selection| named.expect(selection));
        if let Some(problem) = targets
            .iter()
            .find_map(|&it| named.refusal(it).or_else(|| it.lacks_vector_length(self.length.bits?)))
        {
            return Err(
                phizz_harness::Error::Compiler { name: self.compiler.clone(), problem }.into()
            );
        }
        if let Some(bits) = self.length.bits.filter(|bits| !bits.is_power_of_two()) {
            anyhow::ensure!(
                !named
                    .support(targets.first().copied().unwrap_or(Target::X86_64))
                    .has_power_of_two_vectors(),
                "--vector-length {bits}: LLVM 16 and later take only powers of two"
            );
        }
        Ok(if self.is_engine() { Box::new(engine) } else { named })
    }
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

fn target() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::all().map(|target| target.name)).try_map(|name| name.parse())
}

fn feature() -> impl TypedValueParser<Value = Feature> {
    PossibleValuesParser::new(FeatureSet::all().iter().map(<&str>::from))
        .try_map(|name| name.parse())
}

/// A bare number is in seconds.
fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

fn vector_length(text: &str) -> Result<u32, &'static str> {
    let bits = text.parse().ok().filter(|&bits| phizz_ir::vector::is_vector_length(bits));
    bits.ok_or("expected a multiple of 128, from 128 to 2048")
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    match numbers {
        Some((index, count)) if index < count => Ok(Shard { index, count }),
        Some(_) => Err("shards count from 0, so I must be below N"),
        None => Err("expected two numbers, such as 0/4"),
    }
}
