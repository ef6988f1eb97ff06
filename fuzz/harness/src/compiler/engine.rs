//! The built-in engine as a compiler under test.

use phizz_engine::{Counters, Faults, Options, Target, Trace};
use phizz_ir::Headers;

use super::{Compiler, Support, link, panic};
use crate::case::Case;
use crate::generate::Features;
use crate::verdict::{Failure, Kind, Problem};

pub struct Engine;

/// The engine with faults planted in it, or without its structural checkers. Only the command line
/// asks for this: no file can.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlantedEngine {
    pub planted: Faults,
    pub is_unchecked: bool,
}

impl PlantedEngine {
    /// As [`engine_options`], for this engine.
    pub fn options(&self, headers: &Headers, target: Target) -> Result<Options, String> {
        let options = engine_options(headers, target)?;
        Ok(Options { planted: self.planted, is_checked: !self.is_unchecked, ..options })
    }
}

/// The options that a program's headers ask for, or what is wrong with them.
pub fn engine_options(headers: &Headers, target: Target) -> Result<Options, String> {
    let switch = |name: &String| name.parse().map_err(|_| format!("the unknown switch `{name}`"));
    let disabled = headers.disable.iter().map(switch).collect::<Result<_, _>>()?;
    Ok(Options { registers: headers.registers, disabled, ..Options::new(target) })
}

impl Engine {
    /// Runs the engine so that a refusal is a skip, and a panic or a broken invariant a failure.
    pub fn guard<T>(
        trace: &mut Trace,
        work: impl FnOnce(&mut Trace) -> Result<T, phizz_engine::Error>,
    ) -> Result<T, Problem> {
        match panic::catch(|| work(trace)) {
            Ok(Ok(result)) => Ok(result),
            Ok(Err(phizz_engine::Error::Unsupported { construct, .. })) => {
                Err(Problem::Skip(format!("the engine lacks {construct}")))
            }
            Ok(Err(phizz_engine::Error::Invariant { pass, message })) => {
                Err(Failure::from_message(Kind::Invariant, &message).in_pass(pass).into())
            }
            Err(failure) => Err(failure.in_pass(trace.pass).into()),
        }
    }
}

impl Compiler for Engine {
    fn name(&self) -> &str {
        "engine"
    }

    fn version(&self) -> String {
        format!("built into phizz {}", env!("CARGO_PKG_VERSION"))
    }

    fn as_engine(&self) -> Option<PlantedEngine> {
        Some(PlantedEngine::default())
    }

    fn disassembly(&self, case: &Case, target: Target) -> Option<String> {
        PlantedEngine::default().disassembly(case, target)
    }

    fn support(&self, target: Target) -> Support {
        let mut support = Support {
            registers: Some(target.register_range()),
            extended_result_width: |width| width.max(32),
            ..Support::default()
        };
        support.features.set(Features::OWNERSHIP, target.lanes().is_none());
        support
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        PlantedEngine::default().compile(batch, target, counters)
    }

    fn rules(&self, target: Target, counters: &Counters) -> Vec<(String, u64)> {
        PlantedEngine::default().rules(target, counters)
    }
}

impl Compiler for PlantedEngine {
    fn name(&self) -> &str {
        Engine.name()
    }

    fn version(&self) -> String {
        Engine.version()
    }

    fn as_engine(&self) -> Option<PlantedEngine> {
        Some(*self)
    }

    fn disassembly(&self, case: &Case, target: Target) -> Option<String> {
        // The code that a checker rejects is worth seeing too.
        let options = Options { is_checked: false, ..self.options(&case.headers, target).ok()? };
        let compile = |trace: &mut Trace| {
            Ok(phizz_engine::compile(case.module.clone(), &options, trace)?.assembly())
        };
        Engine::guard(&mut Trace::default(), compile).ok()
    }

    fn support(&self, target: Target) -> Support {
        Engine.support(target)
    }

    fn compile(
        &self,
        batch: &[Case],
        target: Target,
        counters: &mut Counters,
    ) -> Result<Vec<u8>, Problem> {
        let options = self.options(&batch[0].headers, target).map_err(Problem::Skip)?;
        let module = link(batch);
        let mut trace = Trace::default();
        std::mem::swap(&mut trace.counters, counters);
        let object = Engine::guard(&mut trace, |trace| {
            phizz_engine::compile(module, &options, trace).map(|compiled| compiled.object())
        });
        *counters = trace.counters;
        object
    }

    fn rules(&self, target: Target, counters: &Counters) -> Vec<(String, u64)> {
        counters.iter(target).map(|(name, count)| (name.into(), count)).collect()
    }
}
