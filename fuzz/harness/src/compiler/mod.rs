//! What phizz asks of a compiler under test. Only `name`, `support` and `compile` are required.

mod baseline;
mod blame;
mod lit;
#[cfg(feature = "verify")]
pub mod proofs;
mod recipe;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use phizz_ir::float::Format;
use phizz_ir::opaque::IntrinsicOracle;
use phizz_ir::text::Context;
use phizz_ir::{DataLayout, Function, Module, Program, Release, Triple};
pub use phizz_programs::case::link;
use phizz_programs::features::Selection;
use phizz_programs::generate::{Features, Repertoire, Settings};

pub use self::baseline::Baseline;
pub use self::blame::{Certainty, Culprit, Diagnosis, Inquiry, Tracer};
pub use self::lit::{LitSettings, LitTool};
pub use self::recipe::{Exhibit, INPUT, OUTPUT, Recipe, without_layout};
use crate::Target;
use crate::case::Case;
use crate::loader::Producer;
pub use crate::source::{HSA, Kernels};
use crate::verdict::{Pass, Problem};

/// What a compiler takes and promises on one target.
#[derive(Clone, Debug)]
pub struct Support {
    pub widest_integer: u16,
    /// Unless it is the one that LLVM has for the target.
    pub layout: Option<DataLayout>,
    /// The release of LLVM whose text it reads, and whose meaning a program then has.
    pub release: Option<Release>,
    /// What the generator may put in its programs.
    pub features: Features,
    /// The formats that it does not take, although LLVM has them on the target.
    pub lacking_formats: Vec<Format>,
    pub fixed_vectors: bool,
    /// If it takes scalable vectors, the lengths that its code is made for. On `sve` it gets them anyway.
    pub vector_lengths: Option<RangeInclusive<u32>>,
    /// The values of the `registers` header that make a difference to it.
    pub registers: Option<RangeInclusive<u32>>,
    /// Whether it is worth giving it many programs at once.
    pub takes_batches: bool,
    /// Whether it takes the address spaces other than the default one.
    pub takes_address_spaces: bool,
    pub kernels: Kernels,
    /// Whether it writes LLVM IR, which the reference then runs, in place of an object.
    pub writes_ir: bool,
    /// Whether its code and constants may hold no absolute address.
    pub is_position_independent: bool,
    /// Whether its output may depend on more than its input, so that a failure must show twice.
    pub may_vary: bool,
    /// Whether it may use instructions on which the first executor was not tested.
    pub needs_second_executor: bool,
    /// The width to which it extends a `signext` or `zeroext` result that is narrower.
    pub extended_result_width: u32,
    /// What decides how its code passes floats to a library.
    pub producer: Producer,
}

impl Support {
    /// What it lacks of the address spaces and of a GPU's constructs that a module has.
    pub fn lack(&self, module: &Module) -> Option<&'static str> {
        let functions = || module.functions.values().filter(|_| self.kernels == Kernels::Never);
        let space = (!self.takes_address_spaces).then(|| module.address_spaces().next()).flatten();
        (space.map(|_| "another address space"))
            .or_else(|| functions().any(Function::is_kernel).then_some("a kernel"))
            .or_else(|| functions().flat_map(Function::grid_indices).next().map(|it| it.name()))
    }

    /// Whether it takes only scalable vectors whose length is a power of two.
    pub fn has_power_of_two_vectors(&self) -> bool {
        self.release.is_some_and(Release::has_power_of_two_vectors)
    }

    pub fn layout_on(&self, target: Target) -> DataLayout {
        let triple = Triple::new(target.triple);
        let machine = triple.layout(self.release.unwrap_or_default());
        let machine = machine.expect("each target's triple has a layout");
        self.layout.clone().map_or(machine.clone(), |layout| layout.running_on(&machine))
    }

    /// How a file is to be read for the compiler.
    pub fn context(&self, target: Target) -> Context {
        Context { layout: Some(self.layout_on(target)), release: self.release.unwrap_or_default() }
    }

    /// What the generator may make for the compiler.
    pub fn settings(self, target: Target) -> Settings {
        Settings {
            target,
            power_of_two_vectors: self.has_power_of_two_vectors(),
            layout: self.layout_on(target),
            features: self.features,
            release: self.release.unwrap_or_default(),
            widest_integer: self.widest_integer,
            registers: self.registers,
            lacking_formats: self.lacking_formats,
            fixed_vectors: self.fixed_vectors,
            scalable_vectors: self.vector_lengths.is_some() || target.llvm.required.is_some(),
            kernels: self.kernels == Kernels::Always,
            ..Settings::default()
        }
    }
}

impl Default for Support {
    /// Scalar programs of up to 64 bits, one at a time, under the platform's C convention.
    fn default() -> Support {
        Support {
            widest_integer: 64,
            layout: None,
            release: None,
            features: Settings::default().features,
            registers: None,
            lacking_formats: Vec::new(),
            fixed_vectors: false,
            vector_lengths: None,
            takes_batches: false,
            takes_address_spaces: false,
            kernels: Kernels::Never,
            writes_ir: false,
            is_position_independent: false,
            may_vary: true,
            needs_second_executor: true,
            extended_result_width: 0,
            producer: Producer::default(),
        }
    }
}

/// How often a compiler applied each of its rules, by numbers of its own.
pub type Counters = Vec<u64>;

pub trait Compiler: Sync {
    /// What `--compiler` calls it.
    fn name(&self) -> &str;

    /// The options that choose it again, before `--`.
    fn options(&self) -> Vec<String> {
        vec!["--compiler".into(), self.name().into()]
    }

    /// What follows `--` on the command line.
    fn flags(&self) -> &[String] {
        &[]
    }

    /// Its release, for reports.
    fn version(&self) -> String {
        "unknown version".into()
    }

    /// The programs that it runs. A campaign resumes only while they stay as they were.
    fn files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Tells it, before anything is asked of it, that it will get generated programs of this selection.
    fn expect(&mut self, _selection: Selection) {}

    /// The settings that a campaign gives program number `index`, if it rotates through several.
    /// Their `flags` must choose them again. Number 0 has the most usual ones.
    fn variant(&self, _index: u64, _target: Target) -> Option<&dyn Compiler> {
        None
    }

    /// The part of it that its settings choose, where each such part has bugs of its own.
    fn mode(&self, _target: Target) -> Option<&str> {
        None
    }

    /// The targets that its flags choose, if they choose any.
    fn chosen_targets(&self) -> Vec<Target> {
        Vec::new()
    }

    /// Why it cannot be used on a target at all.
    fn refusal(&self, _target: Target) -> Option<String> {
        None
    }

    /// Why it no longer works on a target that it took at first. It is tried afresh each time.
    fn breakdown(&self, _target: Target) -> Option<String> {
        None
    }

    fn support(&self, target: Target) -> Support;

    /// A program as text that both it and phizz read.
    fn text(&self, program: &Program) -> String {
        program.to_string()
    }

    /// Compiles cases that share no symbol into one relocatable ELF object. A problem with a batch
    /// of several is traced to its cause by calling this again on smaller ones.
    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Result<Vec<u8>, Problem>;

    /// Compiles LLVM's text as it stands, which phizz need not understand. The target is for a text
    /// that has no triple.
    fn compile_text(&self, _text: &[u8], _target: Option<Target>) -> Result<Vec<u8>, Problem> {
        Err(Problem::unsupported("the compiler takes only what phizz reads"))
    }

    /// The code that it makes of a case, for a report.
    fn disassembly(&self, _case: &Case, _target: Target) -> Option<String> {
        None
    }

    /// Further files for a finding's folder, by name.
    fn attachments(&self, _case: &Case, _target: Target) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// How a script can compile a case. Without one, a finding's script calls phizz.
    fn recipe(&self, _case: &Case, _target: Target) -> Option<Recipe> {
        None
    }

    /// A case as its maintainers would have it. It has no output unless the compiler `finishes`.
    fn exhibit(&self, _case: &Case, _target: Target, _finishes: bool) -> Option<Exhibit> {
        None
    }

    /// States in a module what it would otherwise need flags for, to compile it at all.
    fn make_standalone(&self, _module: &mut Module, _target: Target) {}

    /// Each of its rules, with the number of times that `counters` saw it.
    fn rules(&self, _target: Target, _counters: &Counters) -> Vec<(String, u64)> {
        Vec::new()
    }

    /// Its other releases and settings, on which a finding is tried too.
    fn relatives(&self, _target: Target) -> Vec<Box<dyn Compiler>> {
        Vec::new()
    }

    /// Itself with flags that are a step nearer to its defaults, or to running only the `culprit`.
    /// The longest step comes first.
    fn plainer(&self, _target: Target, _culprit: Option<&Pass>) -> Vec<Box<dyn Compiler>> {
        Vec::new()
    }

    /// The pass to name in a report. It is asked of small cases, and may take many tests.
    fn culprit(&self, inquiry: &mut Inquiry) -> Option<Culprit> {
        inquiry.failure.pass.clone().map(|pass| Culprit::new(pass, None))
    }

    /// If it has one, its failures are grouped by pass and rule, and not by symptom and operation.
    fn tracer(&self) -> Option<&dyn Tracer> {
        None
    }

    /// What the reference asks about the targets' intrinsics in its programs.
    fn intrinsic_oracle(&self) -> Option<Arc<dyn IntrinsicOracle>> {
        None
    }

    /// The target's own intrinsics that generated programs may call.
    fn repertoire(&self, _target: Target) -> Option<Arc<Repertoire>> {
        None
    }

    /// If the `RUN` lines of LLVM's tests can choose its flags.
    fn lit(&self) -> Option<&dyn LitTool> {
        None
    }

    /// The means of proving its passes.
    #[cfg(feature = "verify")]
    fn prover(&self) -> Option<&dyn proofs::Prover> {
        None
    }
}

impl<'a> dyn Compiler + 'a {
    /// Its variant of this number, or else itself.
    pub fn numbered(&self, index: u64, target: Target) -> &dyn Compiler {
        self.variant(index, target).unwrap_or(self)
    }
}
