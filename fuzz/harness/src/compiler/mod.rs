//! The compilers under test.

mod amdgpu;
mod engine;
mod llc;
mod panic;

use std::ops::RangeInclusive;

use phizz_engine::{Counters, Target};
use phizz_ir::{DataLayout, Module, Program};

pub use self::engine::{Engine, PlantedEngine, engine_options};
pub use self::llc::Llc;
use crate::Error;
use crate::case::Case;
use crate::verdict::Problem;

/// What a compiler takes and promises on one target.
#[derive(Clone, Debug)]
pub struct Support {
    pub widest_integer: u8,
    pub layout: DataLayout,
    /// Whether it takes references and their operations.
    pub ownership: bool,
    /// The values of the `registers` header that make a difference to it.
    pub registers: Option<RangeInclusive<u32>>,
    /// Whether it is worth giving it many programs at once.
    pub takes_batches: bool,
    /// The width to which it extends a `signext` or `zeroext` result of a given width.
    pub extended_result_width: fn(u32) -> u32,
}

pub trait Compiler: Sync {
    /// What `--compiler` calls it.
    fn name(&self) -> &str;

    /// What follows `--` on the command line.
    fn flags(&self) -> &[String] {
        &[]
    }

    /// The built-in engine, if this is it.
    fn as_engine(&self) -> Option<PlantedEngine> {
        None
    }

    fn support(&self, target: Target) -> Support;

    /// Compiles cases that share no symbol into one relocatable ELF object. A problem with a batch
    /// of several is traced to its cause by calling this again on smaller ones.
    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Result<Vec<u8>, Problem>;

    /// The rules of this compiler that `counters` never saw.
    fn unreached_rules(&self, _target: Target, _counters: &Counters) -> Vec<String> {
        Vec::new()
    }
}

/// The compiler that `--compiler NAME -- FLAGS` stands for, once it is seen to work on `targets`.
pub fn named(name: &str, flags: &[String], targets: &[Target]) -> Result<Box<dyn Compiler>, Error> {
    if name != Engine.name() {
        Ok(Box::new(Llc::new(name, flags, targets)?))
    } else if flags.is_empty() {
        Ok(Box::new(Engine))
    } else {
        let problem = "it takes no flags after `--`; they are for an outside --compiler".into();
        Err(Error::Compiler { name: name.into(), problem })
    }
}

/// One module of all the cases in a batch that is not empty.
pub fn link(batch: &[Case]) -> Module {
    let program = |case: &Case| Program { module: case.module.clone(), ..Program::default() };
    let mut whole = program(&batch[0]);
    batch[1..].iter().for_each(|case| whole.append(program(case)));
    whole.module
}
