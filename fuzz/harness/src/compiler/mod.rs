//! The compilers under test.

mod command;
#[cfg(feature = "cranelift")]
mod cranelift;
mod diagnose;
mod engine;
mod keeper;
mod llvm;
pub(crate) mod panic;
mod processes;
pub(crate) mod tool;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use phizz_engine::{Counters, Target};
use phizz_ir::{DataLayout, Module, Program, Release};

pub use self::command::Command;
#[cfg(feature = "cranelift")]
pub use self::cranelift::Cranelift;
pub use self::engine::{Engine, PlantedEngine, engine_options};
pub use self::llvm::{Llvm, Tool};
pub use self::tool::Limits;
use crate::Error;
use crate::case::Case;
use crate::generate::Features;
use crate::verdict::Problem;

pub const CRANELIFT: &str = "cranelift";
pub const WITHOUT_CRANELIFT: &str = "this phizz was built without the feature `cranelift`";
const NOT_FOUND: &str = "it is neither a file nor on the path. Give `engine`, `cranelift`, an llc or opt \
    (on Debian, `apt-get install llvm-22` gives `llc-22`), or a command with {in} and {out}";
const OTHER_COMMANDS: &str = "Any other compiler needs a command with {in} and {out}";

/// What a compiler takes and promises on one target.
#[derive(Clone, Debug)]
pub struct Support {
    pub widest_integer: u8,
    pub layout: DataLayout,
    /// The release of LLVM whose text it reads, and whose meaning a program then has.
    pub release: Option<Release>,
    /// What the generator may put in its programs.
    pub features: Features,
    pub fixed_vectors: bool,
    /// The values of the `registers` header that make a difference to it.
    pub registers: Option<RangeInclusive<u32>>,
    /// Whether it is worth giving it many programs at once.
    pub takes_batches: bool,
    /// Whether it writes LLVM IR, which the reference then runs, in place of an object.
    pub writes_ir: bool,
    /// The width to which it extends a `signext` or `zeroext` result of a given width.
    pub extended_result_width: fn(u32) -> u32,
}

impl Support {
    /// Whether it takes only scalable vectors whose length is a power of two.
    pub fn has_power_of_two_vectors(&self) -> bool {
        self.release.is_some_and(Release::has_power_of_two_vectors)
    }
}

impl Default for Support {
    /// Scalar programs of up to 64 bits, one at a time, under the platform's C convention.
    fn default() -> Support {
        Support {
            widest_integer: 64,
            layout: DataLayout::default(),
            release: None,
            features: crate::generate::Settings::default().features,
            registers: None,
            fixed_vectors: false,
            takes_batches: false,
            writes_ir: false,
            extended_result_width: |width| width,
        }
    }
}

pub trait Compiler: Sync {
    /// What `--compiler` calls it.
    fn name(&self) -> &str;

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

    /// The settings that a campaign gives program number `index`, if it rotates through several.
    /// Their `flags` must choose them again. Number 0 has the most usual ones.
    fn variant(&self, _index: u64, _target: Target) -> Option<&dyn Compiler> {
        None
    }

    /// The part of it that its settings choose, where each such part has bugs of its own.
    fn mode(&self, _target: Target) -> Option<&str> {
        None
    }

    /// The built-in engine, if this is it.
    fn as_engine(&self) -> Option<PlantedEngine> {
        None
    }

    /// LLVM's `llc` or `opt`, if this is one.
    fn as_llvm(&self) -> Option<&Llvm> {
        None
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

    /// The code that it makes of a case, for a report.
    fn disassembly(&self, _case: &Case, _target: Target) -> Option<String> {
        None
    }

    /// Further files for a finding's folder, by name.
    fn attachments(&self, _case: &Case, _target: Target) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// Each of its rules, with the number of times that `counters` saw it.
    fn rules(&self, _target: Target, _counters: &Counters) -> Vec<(String, u64)> {
        Vec::new()
    }
}

impl<'a> dyn Compiler + 'a {
    /// Its variant of this number, or else itself.
    pub fn numbered(&self, index: u64, target: Target) -> &dyn Compiler {
        self.variant(index, target).unwrap_or(self)
    }
}

/// The compiler that `--compiler NAME -- FLAGS` stands for. `named` are the targets that the user chose.
pub fn named(
    name: &str,
    flags: &[String],
    named: &[Target],
    limits: Limits,
) -> Result<Box<dyn Compiler>, Error> {
    let error = |problem: &str| Err(Error::Compiler { name: name.into(), problem: problem.into() });
    match name {
        _ if name == Engine.name() && flags.is_empty() => Ok(Box::new(Engine)),
        _ if name == Engine.name() => {
            error("it takes no flags after `--`; they are for an outside --compiler")
        }
        #[cfg(feature = "cranelift")]
        CRANELIFT => Ok(Box::new(Cranelift::new(flags))),
        #[cfg(not(feature = "cranelift"))]
        CRANELIFT => error(WITHOUT_CRANELIFT),
        _ if name.contains(command::INPUT) || name.contains(command::OUTPUT) => {
            Ok(Box::new(Command::new(name, flags, named, limits)?))
        }
        _ => Ok(Box::new(Llvm::new(name, flags, limits)?)),
    }
}

/// The `named` targets once each, if the compiler takes them all. With none named, all that it takes.
pub fn targets_for(compiler: &dyn Compiler, named: &[Target]) -> Result<Vec<Target>, Error> {
    let is_wanted = |target: &Target| named.is_empty() || named.contains(target);
    let wanted = Target::DEFAULT.iter().copied().filter(is_wanted);
    let taken = Vec::from_iter(wanted.clone().filter(|&target| compiler.refusal(target).is_none()));
    match wanted.into_iter().find_map(|target| compiler.refusal(target)) {
        Some(problem) if taken.is_empty() || !named.is_empty() => {
            Err(Error::Compiler { name: compiler.name().into(), problem })
        }
        _ => Ok(taken),
    }
}

/// The targets that are left out if none is named, because the compiler does not take them.
pub fn dropped_targets(compiler: &dyn Compiler, named: &[Target]) -> BTreeMap<String, String> {
    let dropped = |target: &Target| Some((target.to_string(), compiler.refusal(*target)?));
    Target::DEFAULT.iter().filter(|_| named.is_empty()).filter_map(dropped).collect()
}

/// One module of all the cases in a batch that is not empty.
pub fn link(batch: &[Case]) -> Module {
    let program = |case: &Case| Program { module: case.module.clone(), ..Program::default() };
    let mut whole = program(&batch[0]);
    batch[1..].iter().for_each(|case| whole.append(program(case)));
    whole.module
}
