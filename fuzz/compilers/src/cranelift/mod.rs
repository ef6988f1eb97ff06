//! Cranelift, in this process, as a compiler under test.

mod filetest;
mod object;
mod settings;
mod translate;

use phizz_harness::Target;
use phizz_harness::case::Case;
use phizz_harness::compiler::{Compiler, Counters, Support, link};
use phizz_harness::verdict::{Failure, Kind, Problem};
use phizz_ir::Module;

use self::object::{NoRule, Unit};
use self::settings::{Settings, TARGETS};

pub struct Cranelift {
    flags: Vec<String>,
    /// For each of its targets: the back end or what is wrong with the flags, and the rotation.
    back_ends: Vec<(Result<Settings, String>, Vec<Cranelift>)>,
}

impl Cranelift {
    pub fn new(flags: &[String]) -> Cranelift {
        let variant = |line: &&str| Cranelift::new(&words(line));
        let back_end = |target| {
            let rotation = settings::rotation(target).iter().filter(|_| flags.is_empty());
            (Settings::new(flags, target), rotation.map(variant).collect())
        };
        Cranelift { flags: flags.to_vec(), back_ends: TARGETS.map(back_end).into() }
    }

    fn back_end(&self, target: Target) -> Option<&(Result<Settings, String>, Vec<Cranelift>)> {
        self.back_ends.get(TARGETS.iter().position(|&own| Ok(own) == super::engine::isa(target))?)
    }

    fn settings(&self, target: Target) -> Result<&Settings, String> {
        let lacking = || format!("it has no {target} target; give --target x86-64 or aarch64");
        self.back_end(target).ok_or_else(lacking)?.0.as_ref().map_err(String::clone)
    }
}

/// One module of a batch, without the annotations that Cranelift has no words for.
fn plain(batch: &[Case]) -> Module {
    let mut module = link(batch);
    module.strip();
    module
}

/// A missing rule is a bug if another of the usual settings compiles the program.
fn object(module: &Module, settings: &Settings) -> Result<Vec<u8>, Problem> {
    let mut unit = Unit::new(module, settings);
    let object = unit.object();
    let compiles = |line: &&&str| {
        let other = Settings::new(&words(line), settings.target);
        other.is_ok_and(|other| Unit::new(module, &other).object().is_ok())
    };
    if let Some(NoRule { opcode, message }) = unit.without_rule
        && let Some(line) = settings::rotation(settings.target).iter().find(compiles)
    {
        let detail = format!("{message}\nIt compiles this program with `{line}`.");
        return Err(Failure::new(Kind::Crash, format!("no rule for {opcode}"), detail).into());
    }
    object
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(String::from).collect()
}

impl Compiler for Cranelift {
    fn name(&self) -> &str {
        super::CRANELIFT
    }

    fn flags(&self) -> &[String] {
        &self.flags
    }

    fn version(&self) -> String {
        format!("Cranelift {}", cranelift_codegen::VERSION)
    }

    fn variant(&self, index: u64, target: Target) -> Option<&dyn Compiler> {
        let rotation = &self.back_end(target)?.1;
        Some(&rotation[(index as usize).checked_rem(rotation.len())?])
    }

    fn refusal(&self, target: Target) -> Option<String> {
        self.settings(target).err()
    }

    fn support(&self, _: Target) -> Support {
        Support { widest_integer: 128, ..Support::default() }
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        _: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        let settings = self.settings(target).map_err(Problem::refused)?;
        object(&plain(batch), settings)
    }

    fn disassembly(&self, case: &Case, target: Target) -> Option<String> {
        Unit::new(&plain(std::slice::from_ref(case)), self.settings(target).ok()?).disassembly()
    }

    fn attachments(&self, case: &Case, target: Target) -> Vec<(&'static str, String)> {
        let text = self.settings(target).ok().and_then(|settings| {
            let module = plain(std::slice::from_ref(case));
            filetest::write(&Case { module, ..case.clone() }, settings)
        });
        text.map(|text| ("reduced.clif", text)).into_iter().collect()
    }
}
